//! Reads a device's log: a time, its signals, and any readings of its sensors.

use std::sync::Arc;

use hcpinn_problem::Problem;
use hcpinn_problem::error::{Result, Source, quoted_list};
use hcpinn_problem::points::Points;

use super::clock::{Clock, TimeColumn};
use super::function_table::check_order;
use super::numerals::is_missing;
use super::table_header::Header;
use super::table_layout::line_at;

const MOST_ROWS: usize = 20_000_000;

/// The columns of a log: time and the signals, and the sensors.
pub fn log_columns(problem: &Problem) -> [Vec<&str>; 2] {
    let Some(signals) = &problem.signals else { return Default::default() };
    let axes = [&signals.time].into_iter().chain(problem.signals_and_tracked().0);
    [
        axes.map(|axis| axis.name.as_str()).collect(),
        signals.sensors.iter().map(|it| it.name.as_str()).collect(),
    ]
}

/// Each row has all the `log_columns`, with NaN where a sensor has no reading. Dates count seconds from the first row.
///
/// Loggers write a row when any value comes in. So a signal's empty cell holds the one above, and a time may repeat.
pub fn read_log(source: &Arc<Source>, problem: &Problem) -> Result<Points> {
    let [needed, sensors] = log_columns(problem);
    let all = [&needed[..], &sensors].concat();
    let header = Header::find_timed(source, &needed)?;
    let present = Vec::from_iter(
        (0..all.len())
            .filter(|&at| at < needed.len() || !header.columns_named(all[at], &all).is_empty()),
    );
    let names = Vec::from_iter(present.iter().map(|&at| all[at]));
    let mut clock = Clock::of(&problem.document)?.restarted();
    let (mut times, mut rows) = (TimeColumn::new(&mut clock), Vec::new());
    let mut first = None;
    Header::find_timed(source, &names)?.each_row(source, &names, |row| {
        if (0..names.len()).all(|column| is_missing(row.text(column))) {
            return Ok(());
        }
        let (time, last) = (times.read(row, 0)?, rows.len().checked_sub(all.len()));
        first.get_or_insert(row.start);
        if let Some(last) = last {
            check_order(
                source,
                row,
                names[0],
                [rows[last], time],
                (rows.len() / all.len(), MOST_ROWS),
            )?;
            rows.extend_from_within(last..last + needed.len());
        }
        let at = last.map_or(0, |last| last + all.len());
        rows.resize(at + all.len(), f64::NAN);
        rows[at] = time;
        for (column, place) in present.iter().enumerate().skip(1) {
            if !is_missing(row.text(column)) {
                rows[at + place] = row.number_or_boolean(column)?;
            }
        }
        Ok(())
    })?;
    // The signals' first values may come in several rows of the first time.
    let at_the_start = rows.chunks(all.len()).take_while(|row| row[0] == rows[0]).count();
    for at in (0..at_the_start.saturating_sub(1) * all.len())
        .rev()
        .filter(|at| at % all.len() < needed.len())
    {
        rows[at] = if rows[at].is_nan() { rows[at + all.len()] } else { rows[at] };
    }
    check_start(source, first.unwrap_or(header.end), &needed, &rows)?;
    Ok(Points::new(all.len(), rows))
}

fn check_start(source: &Arc<Source>, start: usize, needed: &[&str], rows: &[f64]) -> Result<()> {
    let lacking =
        Vec::from_iter((0..needed.len()).filter(|&at| rows.get(at).is_none_or(|it| it.is_nan())));
    if lacking.is_empty() {
        return Ok(());
    }
    let names = quoted_list(lacking.into_iter().map(|at| needed[at]));
    let error = line_at(source, start).error(format!("the log starts with no value of {names}"));
    Err(error.help("fill in the first row, or start the log later; after that, an empty cell holds the value above it"))
}
