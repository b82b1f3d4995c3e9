//! Standard output and standard error, without the panic of `println!` on a closed pipe.

use std::io::{self, Write};

use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::table::{Cell, Table};

pub fn print(bytes: &[u8]) -> Result<()> {
    let mut output = io::stdout().lock();
    let written = output.write_all(bytes).and_then(|()| output.flush());
    written
        .map_err(|cause| Error::surroundings(format!("cannot write to standard output: {cause}")))
}

/// Writes a line to standard error. If that fails, there is nobody left to tell.
pub fn tell(line: &str) {
    writeln!(io::stderr(), "{line}").ok();
}

pub fn warn(warning: &str) {
    tell(&format!("warning: {warning}"));
}

/// A table in aligned columns, with its numbers rounded.
pub fn table(table: &Table) -> String {
    let rows = table.rows.iter().map(|row| row.iter().map(Cell::rounded).collect());
    let rows: Vec<Vec<String>> = [table.columns.clone()].into_iter().chain(rows).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..table.columns.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:<width$}")).collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().to_owned() + "\n").collect()
}
