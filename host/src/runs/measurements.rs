//! Reads a problem's `data`.

use hcpinn_problem::Problem;
use hcpinn_problem::error::{Error, Place, Result};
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
