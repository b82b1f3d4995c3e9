//! Reads a function from two columns of a table.

use std::sync::Arc;

use hcpinn_problem::TableFile;
use hcpinn_problem::error::{Error, Result, Source};

use super::clock::{Clock, TimeColumn};
use super::first_columns::first_two_columns;
use super::numerals::may_have_groups;
use super::table_header::Header;
use super::table_layout::line_at;
use super::table_row::Row;

const MOST_ROWS: usize = 200_000;

/// Each row's argument and value.
pub fn read_function(
    source: &Arc<Source>,
    file: &TableFile,
    clock: &mut Clock,
) -> Result<Vec<[f64; 2]>> {
    let header = match &file.columns {
        Some(names) => Header::find(source, &names.each_ref().map(|name| name.value.as_str()))?,
        None => first_two_columns(source)?,
    };
    let rows = ascending(source, &header, clock)?;
    if rows.len() < 2 {
        return Err(Error::input(format!("`{}` has only one row", source.name))
            .help("add another, or make this a constant"));
    }
    Ok(rows)
}

/// Refuses a row whose argument is below that of the one before, or that has so many before it as there may be.
pub(super) fn check_order(
    source: &Arc<Source>,
    row: &Row,
    name: &str,
    [last, argument]: [f64; 2],
    (before, most_rows): (usize, usize),
) -> Result<()> {
    let refuse =
        |message: String, help: &str| Err(line_at(source, row.start).error(message).help(help));
    match () {
        _ if argument < last => refuse(
            format!("this row is out of order: its `{name}` is below that of the one before"),
            match may_have_groups(row.text(0)) {
                true => {
                    "sort the rows in ascending order, and save the numbers with no marks between thousands"
                }
                false => {
                    "sort the rows in ascending order; if a clock was put back, give the times with their offsets"
                }
            },
        ),
        _ if before == most_rows => refuse(
            format!("the table has more than {most_rows} rows"),
            "average neighbouring rows, or keep fewer",
        ),
        _ => Ok(()),
    }
}

fn ascending(source: &Arc<Source>, header: &Header, clock: &mut Clock) -> Result<Vec<[f64; 2]>> {
    let names = Vec::from_iter(header.columns.iter().map(|&column| header.name(column)));
    let mut rows = Vec::<[f64; 2]>::new();
    let mut arguments = TimeColumn::new(clock);
    header.each_row(source, &names, |row| {
        let (argument, last) = (arguments.read(row, 0)?, rows.last().map_or(f64::NAN, |last| last[0]));
        if argument == last {
            let error = line_at(source, row.start).error(format!("this row repeats the `{}` of the one before", names[0]));
            return Err(error.help("keep one of them; for steps, give the table `interpolation = \"previous\"`; if a clock was put back, give the times with their offsets"));
        }
        check_order(source, row, names[0], [last, argument], (rows.len(), MOST_ROWS))?;
        rows.push([argument, row.number_or_boolean(1)?]);
        Ok(())
    })?;
    Ok(rows)
}
