//! Tells the files that hcpinn may replace from those that are the user's.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use super::{Manifest, fmu, sha256, staging};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    /// There is no such file.
    Nobody,
    /// It is as hcpinn wrote it.
    Program,
    /// The user has changed it since.
    Editor,
    /// The user wrote it.
    Author,
}

pub(super) struct Ownership {
    folder: PathBuf,
    /// Each fingerprint that a file may have. Early releases recorded none for a file that they kept.
    written: BTreeMap<String, Vec<Option<String>>>,
}

impl Ownership {
    pub fn of(folder: &Path, earlier: Option<&Manifest>) -> Self {
        // A run that was killed amid its renames left some files of the run before, and its manifest.
        let replaced = Vec::from_iter(
            staging::leftovers(folder).filter(|file| staging::was_being_replaced(file)).filter_map(
                |file| serde_json::from_reader(BufReader::new(File::open(file).ok()?)).ok(),
            ),
        );
        let mut written = BTreeMap::<_, Vec<_>>::new();
        for (name, hash) in earlier.into_iter().chain(&replaced).flat_map(Manifest::hashes) {
            written.entry(name.into()).or_default().push(hash.map(String::from));
        }
        written.retain(|name, _| earlier.is_none_or(|earlier| !earlier.originals.contains(name)));
        Self { folder: folder.into(), written }
    }

    /// Of the files that hcpinn wrote, whatever has become of them.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.written.keys().map(String::as_str)
    }

    pub fn owner(&self, name: &str) -> Owner {
        let path = self.folder.join(name);
        if path.symlink_metadata().is_err() {
            return Owner::Nobody;
        }
        let Some(hashes) = self.written.get(name) else { return Owner::Author };
        let bytes = path.is_file().then(|| fs::read(&path).ok()).flatten();
        let is_intact = bytes.is_some_and(|bytes| {
            hashes.contains(&None) || hashes.contains(&Some(fingerprint(name, &bytes)))
        });
        if is_intact { Owner::Program } else { Owner::Editor }
    }
}

/// A file's hash, taken without its `seconds` or what a C compiler made, so that run.json never varies.
pub(super) fn fingerprint(name: &str, bytes: &[u8]) -> String {
    let timeless = match name {
        "summary.json" => summary_without_seconds(bytes),
        "runs.csv" => table_without_seconds(bytes),
        _ if name.ends_with(".fmu") => fmu::without_binaries(bytes),
        _ => None,
    };
    sha256(timeless.as_deref().unwrap_or(bytes))
}

/// Cut from the text, since another release may lay out the other numbers differently.
fn summary_without_seconds(bytes: &[u8]) -> Option<Vec<u8>> {
    let (before, rest) = str::from_utf8(bytes).ok()?.rsplit_once(",\n  \"seconds\": ")?;
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    Some([before, after].concat().into_bytes())
}

fn table_without_seconds(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(bytes);
    let timed = reader.byte_headers().ok()?.iter().position(|name| name == b"seconds")?;
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in reader.byte_records() {
        let row = row.ok()?;
        let cells = row.iter().enumerate().filter(|&(column, _)| column != timed);
        writer.write_record(cells.map(|(_, cell)| cell)).ok()?;
    }
    writer.into_inner().ok()
}
