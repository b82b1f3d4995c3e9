//! Writes CSV.

use std::borrow::Cow;

use hcpinn_core::Real;
use rayon::prelude::*;

use crate::format::push_exact;
use crate::points::Points;

const ROWS_PER_TASK: usize = 1024;

/// A row of names. One that a spreadsheet would run as a formula gets a leading apostrophe.
pub fn header<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
    let as_text = |name: &'a str| match name.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        true => Cow::Owned(format!("'{name}").into_bytes()),
        false => Cow::Borrowed(name.as_bytes()),
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(names.into_iter().map(as_text)).expect("memory takes any record");
    writer.into_inner().expect("memory needs no flushing")
}

/// A row for each point: its coordinates, then its share of `values`.
pub fn rows<T: Real>(points: &Points, values: &[T]) -> Vec<u8> {
    let columns = values.len() / points.count();
    let parts = values.par_chunks(ROWS_PER_TASK * columns).enumerate().map(|(task, values)| {
        let mut text = String::new();
        for (offset, values) in values.chunks(columns).enumerate() {
            for &coordinate in points.point(task * ROWS_PER_TASK + offset) {
                push_exact(&mut text, coordinate);
                text.push(',');
            }
            for (column, &value) in values.iter().enumerate() {
                push_exact(&mut text, value);
                text.push(if column + 1 < columns { ',' } else { '\n' });
            }
        }
        text
    });
    parts.collect::<Vec<_>>().concat().into_bytes()
}
