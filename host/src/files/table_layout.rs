//! How a table's text divides into rows and cells.

use std::sync::Arc;

use csv::{Reader, ReaderBuilder, StringRecord};
use hcpinn_problem::error::{Place, Source};

/// Stands for any run of spaces.
pub(super) const SPACES: u8 = b' ';
/// Semicolons come first, so that a lone column keeps its decimal commas.
pub(super) const DELIMITERS: [u8; 4] = [b';', b'\t', b',', SPACES];

/// One line, or more if a quoted cell has a line break.
#[derive(Clone, Default)]
pub(super) struct Record {
    /// Its first byte.
    pub start: usize,
    cells: StringRecord,
}

impl Record {
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// Trimmed here, since the reader's own trimming would allocate for each row.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(str::trim)
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    pub fn is_blank(&self) -> bool {
        self.cells().all(str::is_empty)
    }

    pub fn is_numbers(&self) -> bool {
        self.cells().all(|cell| cell.parse::<f64>().is_ok())
    }

    /// A spreadsheet's errors begin with `#` too, in any language: `#N/A`, `#DIV/0!`, `#WERT!`.
    pub fn starts_as_remark(&self) -> bool {
        let is_error = |word: &str| {
            word.starts_with(|c: char| !c.is_whitespace())
                && !word.contains(char::is_lowercase)
                && word.contains(char::is_uppercase)
        };
        let rest = self.cell(0).strip_prefix('#');
        rest.is_some_and(|rest| !is_error(rest) && !rest.starts_with("####"))
    }
}

pub(super) struct Records<'a> {
    reader: Reader<&'a [u8]>,
    /// The byte at which the reader began.
    offset: usize,
    /// Between spaces: the record as read, with an empty cell for each further space.
    padded: Option<StringRecord>,
}

impl<'a> Records<'a> {
    pub fn from(source: &'a Source, offset: usize, delimiter: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(delimiter);
        let reader = builder.from_reader(&source.text.as_bytes()[offset..]);
        Self { reader, offset, padded: (delimiter == SPACES).then(StringRecord::new) }
    }

    /// The byte after the last record that was read.
    pub fn end(&self) -> usize {
        self.offset + self.reader.position().byte() as usize
    }

    /// Reads the next record into one that can serve every row; false at the end.
    pub fn read(&mut self, record: &mut Record) -> bool {
        record.start = self.end();
        // Text in memory, with rows of any length, leaves this reader nothing to fail on.
        let read = self.reader.read_record(self.padded.as_mut().unwrap_or(&mut record.cells));
        if let Some(padded) = &self.padded {
            record.cells.clear();
            record.cells.extend(padded.iter().filter(|cell| !cell.trim().is_empty()));
        }
        read.unwrap_or(false)
    }
}

impl Iterator for Records<'_> {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        let mut record = Record::default();
        self.read(&mut record).then_some(record)
    }
}

/// The first line with anything in it, from a byte on.
pub(super) fn line_at(source: &Arc<Source>, start: usize) -> Place {
    let rest = source.text.get(start..).unwrap_or_default().trim_start_matches('\n');
    let start = source.text.len() - rest.len();
    source.place(start..start + rest.find('\n').unwrap_or(rest.len()))
}
