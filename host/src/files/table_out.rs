//! Writes CSV.

use std::borrow::Cow;

use hcpinn_algebra::View;
use hcpinn_core::Real;
use hcpinn_problem::format::{exact, push_exact};
use hcpinn_problem::points::Points;
use hcpinn_problem::table::{Cell, Table};
use rayon::prelude::*;

const ROWS_PER_TASK: usize = 1024;
/// In bytes, with its comma.
const LONGEST_CELL: usize = 25;

/// A row of text. A cell that a spreadsheet would run as a formula gets a leading apostrophe.
pub fn header<'a>(cells: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
    let as_text = |cell: &'a str| match cell.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && cell.parse::<f64>().is_err()
    {
        true => Cow::Owned(format!("'{cell}").into_bytes()),
        false => Cow::Borrowed(cell.as_bytes()),
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells.into_iter().map(as_text)).expect("memory takes any record");
    writer.into_inner().expect("memory needs no flushing")
}

pub fn to_csv(table: &Table) -> Vec<u8> {
    let text = |cell: &Cell| match *cell {
        Cell::Text(ref text) => text.clone(),
        Cell::Number(number) if number.is_nan() => String::new(),
        Cell::Number(number) => exact(number),
    };
    let rows = table.rows.iter().map(|row| row.iter().map(text).collect());
    let rows = [table.columns.clone()].into_iter().chain(rows);
    rows.flat_map(|row: Vec<String>| header(row.iter().map(String::as_str))).collect()
}

/// A matrix with no header.
pub fn bare_matrix(matrix: View<f64>) -> Vec<u8> {
    let line = |row| {
        let mut text = String::new();
        push_row(&mut text, matrix.row(row));
        text
    };
    (0..matrix.rows()).into_par_iter().map(line).collect::<Vec<_>>().concat().into_bytes()
}

fn push_row<T: Real>(text: &mut String, values: &[T]) {
    for (column, &value) in values.iter().enumerate() {
        push_exact(text, value);
        text.push(if column + 1 < values.len() { ',' } else { '\n' });
    }
}

/// A row for each point: its coordinates, then its share of `values`.
pub fn rows<T: Real>(points: &Points, values: &[T]) -> Vec<u8> {
    let columns = values.len() / points.count();
    let parts = values.par_chunks(ROWS_PER_TASK * columns).enumerate().map(|(task, values)| {
        // On a grid, most coordinates are those of the row before.
        let mut last = vec![(f64::NAN, String::new()); points.dimension()];
        let mut text =
            String::with_capacity(LONGEST_CELL * ROWS_PER_TASK * (points.dimension() + columns));
        for (offset, values) in values.chunks(columns).enumerate() {
            for (&coordinate, (value, digits)) in
                points.point(task * ROWS_PER_TASK + offset).iter().zip(&mut last)
            {
                if coordinate.to_bits() != value.to_bits() || digits.is_empty() {
                    *value = coordinate;
                    digits.clear();
                    push_exact(digits, coordinate);
                }
                text.push_str(digits);
                text.push(',');
            }
            push_row(&mut text, values);
        }
        text
    });
    parts.collect::<Vec<_>>().concat().into_bytes()
}
