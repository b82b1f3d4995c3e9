//! Reads images and labels in the IDX format of MNIST, gzipped or not.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::points::Points;

const GZIP: [u8; 2] = [0x1f, 0x8b];
const UNSIGNED_BYTES: u8 = 0x08;
const MOST_PIXELS: usize = 1 << 16;

/// The first `count` images of a set, `train` or `t10k`, with pixels from 0 to 1; and their labels.
pub fn read_images(folder: &Path, set: &str, count: usize) -> Result<(Points, Vec<usize>)> {
    let pixels = read_file(folder, &format!("{set}-images"), 3, count)?;
    let labels = read_file(folder, &format!("{set}-labels"), 1, count)?;
    let points = Points::new(
        pixels.len() / count,
        pixels.iter().map(|&pixel| f64::from(pixel) / 255.0).collect(),
    );
    Ok((points, labels.into_iter().map(usize::from).collect()))
}

fn read_file(folder: &Path, stem: &str, rank: u8, count: usize) -> Result<Vec<u8>> {
    let names = [('-', ".gz"), ('-', ""), ('.', ".gz"), ('.', "")]
        .map(|(mark, end)| format!("{stem}{mark}idx{rank}-ubyte{end}"));
    let Some(path) = names.iter().map(|name| folder.join(name)).find(|path| path.is_file()) else {
        return Err(Error::input(format!("there is no `{}` in `{}`", names[0], folder.display())).help(
            "on Debian, run `apt-get install dataset-fashion-mnist`; or download the four IDX files from \
             github.com/zalandoresearch/fashion-mnist, and give their folder with `--data`",
        ));
    };
    let file = File::open(&path).map_err(|cause| {
        Error::surroundings(format!("cannot read `{}`: {cause}", path.display()))
    })?;
    items(BufReader::new(file), rank, count).map_err(|cause| {
        Error::input(format!("`{}` cannot be used: {cause}", path.display()))
            .help("get the file again")
    })
}

/// The bytes of the first `count` items of an array with `rank` dimensions.
pub fn items(
    mut file: impl BufRead,
    rank: u8,
    count: usize,
) -> std::result::Result<Vec<u8>, String> {
    let is_gzipped = file.fill_buf().is_ok_and(|start| start.starts_with(&GZIP));
    let mut reader: Box<dyn Read> = if is_gzipped {
        Box::new(flate2::bufread::MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    let mut take = |length: usize| {
        let mut bytes = Vec::new();
        match reader.by_ref().take(length as u64).read_to_end(&mut bytes) {
            Ok(read) if read == length => Ok(bytes),
            _ => Err("it is cut off or damaged".to_owned()),
        }
    };
    if take(4)? != [0, 0, UNSIGNED_BYTES, rank] {
        return Err(format!("it is not an IDX array of bytes in {rank} dimensions"));
    }
    let sizes: Vec<usize> = take(4 * usize::from(rank))?
        .as_chunks()
        .0
        .iter()
        .map(|&size| u32::from_be_bytes(size) as usize)
        .collect();
    let length = sizes[1..].iter().fold(1usize, |length, &size| length.saturating_mul(size));
    if !(1..=MOST_PIXELS).contains(&length) {
        Err(format!("its images must have from 1 to {MOST_PIXELS} pixels"))
    } else if sizes[0] < count {
        Err(format!("it holds {} items, and {count} are needed", sizes[0]))
    } else {
        take(count * length)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use proptest::prelude::*;

    use super::*;

    const IMAGES: [u8; 22] = [0, 0, 8, 3, 0, 0, 0, 3, 0, 0, 0, 1, 0, 0, 0, 2, 1, 2, 3, 4, 5, 6];

    #[test]
    fn it_reads_the_first_items_gzipped_or_not() {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&IMAGES).unwrap();
        for file in [&IMAGES[..], &gzip.finish().unwrap()] {
            assert_eq!(items(file, 3, 2).unwrap(), [1, 2, 3, 4]);
            assert!(items(file, 3, 4).unwrap_err().contains("holds 3"));
            assert!(items(&file[..18], 3, 3).unwrap_err().contains("cut off"));
            assert!(items(file, 1, 1).unwrap_err().contains("not an IDX"));
        }
    }

    proptest! {
        #![proptest_config(hcpinn_testing::seeded(2000))]

        #[test]
        fn a_changed_header_gives_an_error_or_whole_items(place in 0..16usize, byte: u8) {
            let mut file = IMAGES;
            file[place] = byte;
            prop_assert!(items(&file[..], 3, 2).ok().is_none_or(|bytes| !bytes.is_empty() && bytes.len() % 2 == 0));
        }
    }
}
