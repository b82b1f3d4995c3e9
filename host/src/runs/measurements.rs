//! Reads a problem's `data`.

use hcpinn_problem::error::{Error, Place, Result, quoted_list};
use hcpinn_problem::format::exact;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, Problem};
use hcpinn_solver::Measured;

use crate::files::{self, Clock, Input};

const MOST_ROWS: usize = 100_000;

pub(super) fn read(file: &Input, problem: &Problem) -> Result<Vec<Measured>> {
    let unknowns = Vec::from_iter(problem.unknowns().iter().map(String::as_str));
    let mut clock = Clock::of(&problem.document)?;
    let mut rows = 0;
    let each = files::read_measured(
        &file.text()?,
        &problem.domain.names(),
        &unknowns,
        &mut clock,
        |point, row| {
            rows += 1;
            if rows > MOST_ROWS {
                return Err(row()
                    .error(format!("there are more than {MOST_ROWS} rows of data"))
                    .help("average neighbouring rows, or keep fewer"));
            }
            check_inside(problem, point, row)
        },
    )?;
    let measured =
        problem.unknowns().ids().zip(each).map(|(unknown, points)| Measured { unknown, points });
    match Vec::from_iter(measured.filter(|measured| measured.points.count() > 0)) {
        none if none.is_empty() => Err(Error::input(format!(
            "`{}` has no measurements: those cells are all empty or `NA`",
            file.name
        ))
        .help("fill them in, or remove `data`")),
        measured => Ok(measured),
    }
}

/// A logged signal may pass its range by this share of it.
const BEYOND_A_RANGE: f64 = 0.05;

/// A device's log, which must have some readings.
pub(super) fn read_log(file: &Input, problem: &Problem) -> Result<Points> {
    let (log, [needed, sensors]) =
        (files::read_log(&file.text()?, problem)?, files::log_columns(problem));
    if log.iter().all(|row| row[needed.len()..].iter().all(|reading| reading.is_nan())) {
        let error = Error::input(format!("`{}` has no readings", file.name));
        return Err(error.help(format!("name a column after a sensor: {}", quoted_list(sensors))));
    }
    // A model is right a little beyond its ranges, as noise in a signal needs; but a root has no value below zero.
    let axes = problem.signals_and_tracked().0;
    let is_far = |&(axis, value): &(&Axis, &f64)| {
        (value - axis.at(0.5)).abs() > (0.5 + BEYOND_A_RANGE) * axis.length()
    };
    if let Some((time, (axis, &value))) =
        log.iter().find_map(|row| Some((row[0], axes.iter().zip(&row[1..]).find(is_far)?)))
    {
        let [time, value, low, high] = [time, value, axis.low, axis.high].map(exact);
        let error = Error::input(format!(
            "in `{}`, {} = {value} at t = {time} is outside [{low}, {high}]",
            file.name, axis.name
        ));
        return Err(error.help(
            "widen that signal's range; or if the logger wrote no true value there, empty the cell",
        ));
    }
    Ok(Points::from_fn(log.dimension(), log.count(), |row, column| {
        let starts_at_zero = column
            .checked_sub(1)
            .and_then(|signal| axes.get(signal))
            .is_some_and(|axis| axis.low == 0.0);
        if starts_at_zero { log.point(row)[column].max(0.0) } else { log.point(row)[column] }
    }))
}

pub(super) fn check_inside(
    problem: &Problem,
    point: &[f64],
    row: &dyn Fn() -> Place,
) -> Result<()> {
    let Some(how) = problem.domain.describe_outside(point) else { return Ok(()) };
    Err(row()
        .error("a point lies outside the domain")
        .label(how)
        .help("remove it, or check its units against [domain]"))
}
