//! A file that the user gave, in whichever encoding it was saved.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;

use hcpinn_problem::error::{Error, Result, Source};

#[derive(Clone)]
pub struct Input {
    /// The path as it was given.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn problem(path: &Path) -> Result<Self> {
        Self::read(path, "problem file", 1)
    }

    pub fn table(path: &Path) -> Result<Self> {
        Self::read(path, "CSV file", 2000)
    }

    pub fn model(path: &Path) -> Result<Self> {
        Self::read(path, "model", 400)
    }

    pub fn problem_or_model(path: &Path) -> Result<Self> {
        let input = Self::read(path, "problem file or model", 400)?;
        if input.is_model() || input.bytes.len() <= 1 << 20 {
            Ok(input)
        } else {
            Self::problem(path)
        }
    }

    /// Whether it starts as safetensors does: with a length in eight bytes, and then JSON.
    pub fn is_model(&self) -> bool {
        matches!(self.bytes[..], [_, _, _, _, 0, 0, 0, 0, b'{', ..])
    }

    fn read(path: &Path, what: &str, most_megabytes: u64) -> Result<Self> {
        let name = path.display().to_string();
        let limit = most_megabytes << 20;
        let mut bytes = Vec::new();
        let fits = File::open(path).and_then(|file| {
            Ok(file.metadata()?.len() <= limit
                && file.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit)
        });
        if !fits.map_err(|cause| unreadable(what, &name, cause))? {
            let error = Error::input(format!(
                "`{name}` is larger than the {most_megabytes} MB that a {what} may have"
            ));
            return Err(error.help("check that it is the right file"));
        }
        Ok(Self { name, bytes })
    }

    pub fn text(&self) -> Result<Arc<Source>> {
        Ok(Source::new(&self.name, Encoding::of(&self.bytes).decode(&self.bytes, &self.name)?))
    }
}

pub(super) fn unreadable(what: &str, name: &str, cause: io::Error) -> Error {
    let message = format!("cannot read the {what} `{name}`: {cause}");
    match cause.kind() {
        ErrorKind::NotFound
        | ErrorKind::NotADirectory
        | ErrorKind::InvalidFilename
        | ErrorKind::InvalidInput => Error::input(message).help("check the path"),
        ErrorKind::IsADirectory => Error::input(message).help("name the file in that folder"),
        _ => Error::surroundings(message),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Bytes,
    LittleEndian,
    BigEndian,
}

impl Encoding {
    pub fn of(start: &[u8]) -> Self {
        match start {
            [0xff, 0xfe, ..] | [1..=255, 0, 1..=255, 0, ..] => Self::LittleEndian,
            [0xfe, 0xff, ..] | [0, 1..=255, 0, 1..=255, ..] => Self::BigEndian,
            _ => Self::Bytes,
        }
    }

    /// The bytes in one unit.
    pub fn width(self) -> usize {
        if self == Self::Bytes { 1 } else { 2 }
    }

    pub fn unit(self, bytes: &[u8]) -> u16 {
        match self {
            Self::Bytes => bytes[0].into(),
            Self::LittleEndian => u16::from_le_bytes([bytes[0], bytes[1]]),
            Self::BigEndian => u16::from_be_bytes([bytes[0], bytes[1]]),
        }
    }

    /// The text, with no byte-order mark and with `\n` at the end of each line.
    pub fn decode(self, bytes: &[u8], name: &str) -> Result<String> {
        let text = match self {
            // What is not UTF-8 was saved in a Windows code page, whose letters are Latin-1's.
            Self::Bytes => str::from_utf8(bytes).map_or_else(
                |_| bytes.iter().map(|&byte| char::from(byte)).collect(),
                str::to_owned,
            ),
            _ => String::from_utf16_lossy(&Vec::from_iter(
                bytes.chunks_exact(2).map(|unit| self.unit(unit)),
            )),
        };
        if text.contains('\0') {
            let error = Error::input(format!("`{name}` is not a text file"));
            return Err(
                error.help("check that it is the right file; from a spreadsheet, save as CSV")
            );
        }
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
        Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
    }
}
