//! Reads a function from two columns of a table, or a log from a time and more.

use std::sync::Arc;

use hcpinn_problem::TableFile;
use hcpinn_problem::error::{Error, Result, Source};
use hcpinn_problem::points::Points;
use jiff::Timestamp;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use super::table_header::Header;
use super::table_layout::line_at;

const MOST_ROWS: usize = 200_000;
const MOST_ROWS_OF_A_LOG: usize = 20_000_000;

/// An ISO 8601 time, and whether it says its offset from UTC.
pub(super) fn as_time(text: &str) -> Option<(Timestamp, bool)> {
    // Eight digits alone are a number, though the standard reads them as a date.
    let pieces = Pieces::parse(text).ok().filter(|_| text.parse::<f64>().is_err())?;
    let offset = pieces.to_numeric_offset();
    let time = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    Some((offset.unwrap_or(Offset::UTC).to_timestamp(time).ok()?, offset.is_some()))
}

/// Each row's argument and value.
pub fn read_function(source: &Arc<Source>, file: &TableFile) -> Result<Vec<[f64; 2]>> {
    let header = match &file.columns {
        Some(names) => Header::find(source, &names.each_ref().map(|name| name.value.as_str()))?,
        None => Header::of_the_first_two(source)?,
    };
    let rows = ascending(source, &header, MOST_ROWS)?;
    if rows.count() < 2 {
        return Err(Error::input(format!("`{}` has only one row", source.name))
            .help("add another, or make this a constant"));
    }
    Ok(rows.iter().map(|row| [row[0], row[1]]).collect())
}

/// The named columns, of which the first is time.
pub fn read_log(source: &Arc<Source>, names: &[&str]) -> Result<Points> {
    ascending(source, &Header::find(source, names)?, MOST_ROWS_OF_A_LOG)
}

/// Times count seconds from the first row.
fn ascending(source: &Arc<Source>, header: &Header, most_rows: usize) -> Result<Points> {
    let names = Vec::from_iter(header.columns.iter().map(|&column| header.cells[column].as_str()));
    let mut rows = Vec::new();
    let mut first_time = None;
    header.each_row(source, &names, |row| {
        let start = row.start;
        let refuse = |message: String, help: &str| Err(line_at(source, start).error(message).help(help));
        let time = as_time(row.text(0));
        first_time = if rows.is_empty() { time } else { first_time };
        let argument = match (first_time, time) {
            (None, _) if row.text(0).contains([':', '/']) && row.text(0).contains(char::is_numeric) => {
                return refuse(format!("the cell in column `{}` is neither a number nor an ISO 8601 time", names[0]), TIMES);
            }
            (None, _) => row.number(0)?,
            (Some(first), Some(time)) if first.1 == time.1 => time.0.duration_since(first.0).as_secs_f64(),
            _ => return refuse(format!("the cell in column `{}` is not a time like the first row's", names[0]), TIMES),
        };
        match rows.len().checked_sub(names.len()).map(|last| rows[last]) {
            Some(last) if argument == last => refuse(
                format!("this row repeats the `{}` of the one before", names[0]),
                "keep one of them; for a step, move one a little, or use `if`",
            ),
            Some(last) if argument < last => refuse(
                format!("this row is out of order: its `{}` is below that of the one before", names[0]),
                "sort the rows in ascending order; if a clock was put back, give the times with their offsets",
            ),
            _ if rows.len() == most_rows * names.len() => refuse(format!("the table has more than {most_rows} rows"), "average neighbouring rows, or keep fewer"),
            _ => {
                rows.push(argument);
                (1..names.len()).try_for_each(|column| row.number(column).map(|value| rows.push(value)))
            }
        }
    })?;
    Ok(Points::new(names.len(), rows))
}

const TIMES: &str = "write each time like `2024-03-31T14:30:00` or `2024-03-31 14:30`, and either all with an offset such as `+02:00` or none";
