//! Packs the files of a functional mock-up unit, with a binary where a C compiler is at hand.

use std::env::consts::{ARCH, DLL_EXTENSION, OS};
use std::io::{self, Cursor, Write};
use std::process::Command;
use std::{env, fs};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

const BINARIES: &str = "binaries/";

pub struct Fmu {
    pub bytes: Vec<u8>,
    /// Its platform, or why there is none.
    pub binary: io::Result<String>,
}

impl Fmu {
    /// Whether they differ in their binaries at most.
    pub fn are_alike(both: [&[u8]; 2]) -> bool {
        let [one, other] = both.map(without_binaries);
        one.is_some() && one == other
    }

    /// The last file is the one to compile.
    pub fn pack(name: &str, mut files: Vec<(String, Vec<u8>)>) -> Self {
        let system = match OS {
            "windows" => "win",
            "macos" => "darwin",
            other => other,
        };
        let platform = format!("{system}{}", usize::BITS);
        let binary = compiled(&files).map(|bytes| {
            files.push((format!("{BINARIES}{platform}/{name}.{DLL_EXTENSION}"), bytes));
            format!("{platform}, on {ARCH}")
        });
        Self { bytes: zipped(&files).expect("memory takes any bytes"), binary }
    }
}

fn compiled(files: &[(String, Vec<u8>)]) -> io::Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    fs::create_dir(folder.path().join("sources"))?;
    files.iter().try_for_each(|(path, bytes)| fs::write(folder.path().join(path), bytes))?;
    let compiler = env::var("CC").unwrap_or("cc".into());
    let source = files.last().map_or("", |file| &file.0);
    let flags =
        ["-O2", "-shared", "-fPIC", "-fvisibility=hidden", source, "-o", "binary.out", "-lm"];
    let ran = Command::new(&compiler).args(flags).current_dir(&folder).output();
    let ran =
        ran.map_err(|cause| io::Error::other(format!("`{compiler}` cannot be run: {cause}")))?;
    if !ran.status.success() {
        return Err(io::Error::other(format!(
            "`{compiler}` failed: {}",
            String::from_utf8_lossy(&ran.stderr).trim()
        )));
    }
    fs::read(folder.path().join("binary.out"))
}

fn zipped(files: &[(String, Vec<u8>)]) -> io::Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        archive.start_file(path, SimpleFileOptions::default())?;
        archive.write_all(bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}

/// All that an archive holds but its binary, which each compiler makes otherwise.
pub(super) fn without_binaries(bytes: &[u8]) -> Option<Vec<u8>> {
    let (mut archive, mut all) = (ZipArchive::new(Cursor::new(bytes)).ok()?, Vec::new());
    for at in 0..archive.len() {
        let mut file = archive.by_index(at).ok()?;
        if !file.name_raw().starts_with(BINARIES.as_bytes()) {
            all.extend(file.name_raw());
            io::copy(&mut file, &mut all).ok()?;
        }
    }
    Some(all)
}
