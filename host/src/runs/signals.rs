//! Follows a log of signals, each row held until the next.

use hcpinn_chip::{Arithmetic, Beyond, Origin, Request, Stepper, chosen, errors_of_dynamics};
use hcpinn_model::dynamics::{Course, shares};
use hcpinn_model::{Kind, Model};
use hcpinn_problem::Axis;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::format::{exact, rounded};
use hcpinn_problem::points::Points;
use hcpinn_solver::stored;

/// An error above this share of an output's scale earns a warning.
const ROUGH: f64 = 1e-3;
/// A gap between rows may miss a whole number of steps by this share of one.
const JITTER: f64 = 1e-3;
const MOST_STEPS: f64 = 1e9;

pub struct Followed {
    pub names: Vec<String>,
    /// Row by row.
    pub values: Vec<f64>,
    pub warnings: Vec<String>,
}

/// Those that a log must have: time, and then the signals.
pub fn columns(model: &Model) -> Result<Vec<&str>> {
    let domain = &model.problem.domain;
    let signals = model.problem.signals.as_ref().ok_or_else(|| {
        Error::input("this model has no signals")
            .help("give points with `--at`; or declare what changes, as in `power = { signal = [0, 5] }`, and solve again")
    })?;
    Ok([signals.time.name.as_str()]
        .into_iter()
        .chain(domain.names().into_iter().skip(domain.coordinates()))
        .collect())
}

/// The first row is the problem's start. In `f64` with no step or bound, it is the whole model; else, the export of that request.
pub fn follow(model: &Model, log: &Points, request: Request) -> Result<Followed> {
    let (Some(signals), Kind::Signals { dynamics, .. }) = (&model.problem.signals, &model.kind)
    else {
        return columns(model).and(Err(Error::input("this model has not been solved")));
    };
    let axes = &model.problem.domain.axes[model.problem.domain.coordinates()..];
    let outputs = chosen(&request.outputs, &signals.followed)?;
    let clamps = request.outside == Some(Beyond::Clamp) || request.precision == Arithmetic::Fixed;
    let used = Points::from_fn(log.dimension(), log.count(), |row, column| {
        let value = log.point(row)[column];
        let axis = column.checked_sub(1).filter(|_| clamps).map(|signal| &axes[signal]);
        axis.map_or(value, |axis| value.clamp(axis.low, axis.high))
    });
    let holds =
        || used.iter().zip(used.iter().skip(1)).map(|(row, next)| (&row[1..], next[0] - row[0]));
    let shortest = holds().map(|hold| hold.1).reduce(f64::min);
    let start = dynamics.outputs_at_the_start(&shares(axes, &used.point(0)[1..]));
    let mut values = Vec::from_iter(outputs.iter().map(|&output| start[output]));
    let assessment = stored::assessment(model)?;
    let is_whole =
        request.precision == Arithmetic::F64 && request.step.is_none() && !request.has_bounds();
    let mut warnings = Vec::new();
    let error = match shortest {
        None => 0.0,
        Some(shortest) if is_whole => {
            let response = dynamics.response.only(&outputs);
            let mut course = Course::new(&response);
            values.extend(
                holds().flat_map(|(signals, time)| course.hold(shares(axes, signals), time)),
            );
            let errors = errors_of_dynamics(dynamics, &outputs, shortest);
            errors.iter().map(|error| error.of_solution).fold(0.0, f64::max)
        }
        Some(shortest) => {
            let step =
                request.step.unwrap_or_else(|| rounded(shortest, 8).parse().unwrap_or(shortest));
            let counted = count_steps(&used, step)?;
            let origin = Origin { assessment, sha256: String::new(), name: String::new() };
            let request = Request { step: Some(step), ..request };
            let stepper = Stepper::new(model, &request, origin)?;
            warnings.extend(super::export::doubt(&request, &stepper.heading));
            values.extend(stepper.run(&counted).concat());
            stepper.heading.estimate()
        }
    };

    if error > ROUGH {
        warnings.push(format!("with rows this close, an output may be off by {} of its range; shorten the range of `t`, and solve again", rounded(error, 1)));
    }
    warnings.extend(first_outside(axes, log, clamps));
    Ok(Followed {
        names: outputs.iter().map(|&output| signals.followed[output].clone()).collect(),
        values,
        warnings,
    })
}

/// A warning of the first signal that leaves its range.
fn first_outside(axes: &[Axis], log: &Points, clamps: bool) -> Option<String> {
    let outside = log.iter().find_map(|row| {
        Some((row[0], axes.iter().zip(&row[1..]).find(|(axis, value)| !axis.contains(**value))?))
    });
    outside.map(|(time, (axis, &value))| {
        let [time, value, low, high] = [time, value, axis.low, axis.high].map(exact);
        let consequence = if clamps { "each is held at the end of its range" } else { "the model is linear, so it goes on, and its error grows in proportion" };
        format!("{} = {value} at t = {time} is outside [{low}, {high}], and perhaps more are; {consequence}", axis.name)
    })
}

/// Each row's signals, with the number of steps for which they are held.
fn count_steps(log: &Points, step: f64) -> Result<Vec<(Vec<f64>, u64)>> {
    let counted = log
        .iter()
        .zip(log.iter().skip(1))
        .map(|(row, next)| Ok((row[1..].to_vec(), steps(next[0] - row[0], step, row[0])?)));
    let counted = counted.collect::<Result<Vec<_>>>()?;
    if counted.iter().map(|hold| hold.1 as f64).sum::<f64>() > MOST_STEPS {
        return Err(Error::input(format!("the log is more than {MOST_STEPS:e} steps long"))
            .help("take a longer `--step`, or leave that and `--precision` out"));
    }
    Ok(counted)
}

/// How many make up the time from one row to the next.
fn steps(time: f64, step: f64, from: f64) -> Result<u64> {
    let count = (time / step).round();
    if count >= 1.0 && (time / step - count).abs() <= JITTER {
        return Ok(count as u64);
    }
    let error = Error::input(format!(
        "the row at t = {} is held for {}, which is no whole number of steps of {}",
        exact(from),
        rounded(time, 8),
        exact(step)
    ));
    Err(error.help(
        "give a `--step` that divides every gap; or leave that and `--precision` out, for any gaps",
    ))
}
