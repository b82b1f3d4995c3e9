//! Follows a log of signals, each row held until the next.

use hcpinn_chip::{Arithmetic, Origin, Request, Stepper, chosen};
use hcpinn_model::dynamics::{Course, shares};
use hcpinn_model::{Model, Verdict};
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::format::{exact, rounded};
use hcpinn_problem::points::Points;
use hcpinn_solver::stored;

/// An error above this share of an output's largest value earns a warning.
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
    let (Some(signals), Some(dynamics)) = (&model.problem.signals, &model.dynamics) else {
        return columns(model).and(Err(Error::input("this model has not been solved")));
    };
    let axes = &model.problem.domain.axes[model.problem.domain.coordinates()..];
    let outputs = chosen(&request.outputs, &signals.followed)?;
    let holds =
        || log.iter().zip(log.iter().skip(1)).map(|(row, next)| (&row[1..], next[0] - row[0]));
    let shortest = holds().map(|hold| hold.1).reduce(f64::min);
    let start = dynamics.outputs_at_the_start(&shares(axes, &log.point(0)[1..]));
    let mut values = Vec::from_iter(outputs.iter().map(|&output| start[output]));
    let assessment = stored::assessment(model)?;
    let is_whole = request.precision == Arithmetic::F64
        && request.step.is_none()
        && request.max_error.is_none();
    let error = match shortest {
        None => 0.0,
        Some(shortest) if is_whole => {
            let response = dynamics.response.only(&outputs);
            let mut course = Course::new(&response);
            values.extend(
                holds().flat_map(|(signals, time)| course.hold(shares(axes, signals), time)),
            );
            dynamics.error(shortest)
        }
        Some(shortest) => {
            let step =
                request.step.unwrap_or_else(|| rounded(shortest, 8).parse().unwrap_or(shortest));
            let counted = holds()
                .zip(log.iter())
                .map(|((signals, time), row)| Ok((signals.to_vec(), steps(time, step, row[0])?)));
            let counted = counted.collect::<Result<Vec<_>>>()?;
            if counted.iter().map(|hold| hold.1 as f64).sum::<f64>() > MOST_STEPS {
                return Err(Error::input(format!(
                    "the log is more than {MOST_STEPS:e} steps long"
                ))
                .help("take a longer `--step`, or leave that and `--precision` out"));
            }
            let origin = Origin { assessment, sha256: String::new(), name: String::new() };
            let stepper = Stepper::new(model, &Request { step: Some(step), ..request }, origin)?;
            values.extend(stepper.run(&counted).concat());
            stepper.heading.estimate
        }
    };

    let mut warnings = Vec::new();
    if assessment.verdict == Verdict::Failed {
        warnings.push("the model's verdict is `failed`, so nothing bounds its error; do not trust these values".into());
    } else if error > ROUGH {
        warnings.push(format!("with rows this close, an output may be off by {} of its largest value; shorten the range of `t`, and solve again", rounded(error, 1)));
    }
    let outside = log.iter().find_map(|row| {
        Some((row[0], axes.iter().zip(&row[1..]).find(|(axis, value)| !axis.contains(**value))?))
    });
    warnings.extend(outside.map(|(time, (axis, &value))| {
        let [time, value, low, high] = [time, value, axis.low, axis.high].map(exact);
        format!("{} = {value} at t = {time} is outside [{low}, {high}], and perhaps more are; the error grows in proportion there, and integers saturate", axis.name)
    }));
    Ok(Followed {
        names: outputs.iter().map(|&output| signals.followed[output].clone()).collect(),
        values,
        warnings,
    })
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
