//! One row of a CSV file, read cell by cell with errors that show their line.

use std::sync::Arc;

use hcpinn_problem::error::{Error, Place, Result, Source};

use super::numerals::{Numerals, Refusal, as_boolean};
use super::table_layout::{Record, line_at};

/// A cell's row, and its column's name.
pub(super) type Cell<'a> = (Place, &'a str);

/// A row, whose cells go by the index of their names.
pub(super) struct Row<'a, 'b> {
    /// Its first byte.
    pub start: usize,
    pub source: &'b Arc<Source>,
    pub names: &'b [&'a str],
    pub columns: &'b [usize],
    pub record: &'b Record,
    pub numerals: &'b mut Numerals<Cell<'a>>,
}

impl<'b> Row<'_, 'b> {
    pub fn text(&self, index: usize) -> &'b str {
        self.record.cell(self.columns[index])
    }

    pub fn number(&mut self, index: usize) -> Result<f64> {
        let cell = || (line_at(self.source, self.start), self.names[index]);
        self.numerals.read(self.text(index), cell).map_err(|refusal| refuse(cell(), refusal))
    }

    pub fn number_or_boolean(&mut self, index: usize) -> Result<f64> {
        as_boolean(self.text(index)).map_or_else(|| self.number(index), Ok)
    }

    pub fn refuse(&self, index: usize, refusal: Refusal) -> Error {
        refuse((line_at(self.source, self.start), self.names[index]), refusal)
    }
}

pub(super) fn refuse((row, name): Cell, Refusal { cause, help }: Refusal) -> Error {
    row.error(format!("the cell in column `{name}` {cause}")).help(help)
}
