//! Reads a CSV file of points in parts, so that its size does not decide the memory.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytes;
use hcpinn_problem::error::{Error, Place, Result, Source};
use hcpinn_problem::points::Points;

use super::input::{Input, unreadable};
use super::numerals::Numerals;
use super::table_header::Header;

const PART_BYTES: usize = 2 << 20;
const WHAT: &str = "CSV file";

/// Gives `visit` the named columns as points, part by part, once the whole file is known to be
/// sound. `check` sees each point once, with its row, before the first visit.
pub fn stream_points(
    path: &Path,
    names: &[&str],
    mut check: impl FnMut(&[f64], &dyn Fn() -> Place) -> Result<()>,
    mut visit: impl FnMut(Points) -> Result<()>,
) -> Result<()> {
    // What is small, or is a pipe that can be read only once, is read whole.
    if !path.metadata().is_ok_and(|file| file.is_file() && file.len() > PART_BYTES as u64) {
        let points = super::read_points(&Input::table(path)?.text()?, names, check)?;
        return points.parts().try_for_each(visit);
    }
    each_part(path, names, &mut check, |_| Ok(()))?;
    each_part(path, names, |_, _| Ok(()), |points| points.parts().try_for_each(&mut visit))
}

fn each_part(
    path: &Path,
    names: &[&str],
    mut check: impl FnMut(&[f64], &dyn Fn() -> Place) -> Result<()>,
    mut visit: impl FnMut(Points) -> Result<()>,
) -> Result<()> {
    let mut parts = Parts::open(path)?;
    let first = parts.next()?;
    let header = Header::find(&first, names)?;
    let mut numerals = Numerals::new();
    let mut count = 0;
    let mut part = first.clone();
    while !part.text.is_empty() {
        let points = header.points_in(
            &part,
            Arc::ptr_eq(&part, &first),
            names,
            &mut numerals,
            &mut check,
        )?;
        count += points.count();
        visit(points)?;
        part = parts.next()?;
    }
    header.finish(numerals, count)
}

struct Parts {
    name: String,
    /// UTF-16 comes out as UTF-8, so that a line break is one byte.
    file: DecodeReaderBytes<File, Vec<u8>>,
    /// Read, and not yet given out.
    rest: Vec<u8>,
    line: usize,
}

impl Parts {
    fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|cause| unreadable(WHAT, &name, cause))?;
        Ok(Self { name, file: DecodeReaderBytes::new(file), rest: Vec::new(), line: 1 })
    }

    /// The next whole rows; none at the end of the file.
    fn next(&mut self) -> Result<Arc<Source>> {
        let read = (&mut self.file)
            .take(PART_BYTES as u64)
            .read_to_end(&mut self.rest)
            .map_err(|cause| unreadable(WHAT, &self.name, cause))?;
        let end =
            if read < PART_BYTES { Some(self.rest.len()) } else { end_of_last_row(&self.rest) };
        let end = end.ok_or_else(|| {
            let message = format!(
                "`{}` has a row of more than {} MB, after line {}",
                self.name,
                PART_BYTES >> 20,
                self.line
            );
            Error::input(message)
                .help("check that it is the right file, and that no quote is left open")
        })?;
        let text = super::text::decode(&self.rest[..end], &self.name)?;
        let first_line = self.line;
        self.rest.drain(..end);
        self.line += text.bytes().filter(|&byte| byte == b'\n').count();
        Ok(Arc::new(Source { name: self.name.clone(), text, first_line }))
    }
}

/// The byte after the last line break that is outside quotes. A carriage return counts once it is
/// known that no line feed follows.
fn end_of_last_row(bytes: &[u8]) -> Option<usize> {
    let mut is_quoted = false;
    let mut before = b'\n';
    let mut end = None;
    for (index, &byte) in bytes.iter().enumerate() {
        match byte {
            b'\n' if !is_quoted => end = Some(index + 1),
            _ if before == b'\r' && !is_quoted => end = Some(index),
            _ => {}
        }
        // A quote opens a cell only at its start, or right after one that closed.
        is_quoted ^= byte == b'"' && (is_quoted || b",;\t\r\n\"".contains(&before));
        before = byte;
    }
    end
}
