//! Follows a log of signals, each row held until the next.

mod on_a_chip;

use hcpinn_chip::{Arithmetic, Request, errors_of_dynamics};
use hcpinn_core::Outside;
use hcpinn_device::courses::Ranges;
use hcpinn_device::{Equations, Stepping, Watched};
use hcpinn_model::device::{Device, Limit};
use hcpinn_model::dynamics::{Course, Dynamics, shares};
use hcpinn_model::{Kind, Model, error_scale};
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::expr::Interval;
use hcpinn_problem::format::{exact, rounded};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, Signals};
use hcpinn_solver::stored;

/// An error above this share of an output's scale earns a warning.
const ROUGH: f64 = 1e-3;
/// A device's steps in time aim at this share of its own error, within these.
const OF_THE_ERROR: f64 = 0.1;
const LEAST_TOLERANCE: f64 = 1e-10;
const MOST_TOLERANCE: f64 = 1e-6;

pub struct Followed {
    pub names: Vec<String>,
    /// Row by row.
    pub values: Vec<f64>,
    pub warnings: Vec<String>,
}

pub fn of(model: &Model) -> Result<&Signals> {
    model.problem.signals.as_ref().ok_or_else(|| {
        Error::input("this model has no signals")
            .help("give points with `--at`; or declare what changes, as in `power = { signal = [0, 5] }`, and solve again")
    })
}

/// The first row is the problem's start. In `f64` with no step, bound or reading, it is the whole model; else, the export of that request.
pub fn follow(model: &Model, log: &Points, request: Request) -> Result<Followed> {
    let (signals, (axes, _)) = (of(model)?, model.problem.signals_and_tracked());
    // Only a linear model is right for signals of any size. Any other takes them at the ends of their ranges, and gives NaN.
    let is_affine = signals.is_linear()
        || model
            .device()
            .is_some_and(|it| hcpinn_device::is_affine(model.problem.graph(), &it.reduced));
    let outside = match request.outside() {
        _ if request.outside.is_some() || request.precision == Arithmetic::Fixed => {
            request.outside()
        }
        _ if is_affine => Outside::Extrapolate,
        _ => Outside::Nan,
    };
    let clamps = outside != Outside::Extrapolate;
    let used = Points::from_fn(log.dimension(), log.count(), |row, column| {
        let value = log.point(row)[column];
        let axis = column.checked_sub(1).filter(|_| clamps).and_then(|signal| axes.get(signal));
        axis.map_or(value, |axis| value.clamp(axis.low, axis.high))
    });
    let has_readings = log.iter().any(|row| row[1 + axes.len()..].iter().any(|it| !it.is_nan()));
    let is_whole = request.precision == Arithmetic::F64
        && request.step.is_none()
        && !request.has_bounds()
        && !has_readings
        && signals.drifts.is_empty();
    let (outputs, names) = request.followed(signals)?;
    let mut followed = Followed { names, values: Vec::new(), warnings: Vec::new() };
    let error = match &model.kind {
        Kind::Signals { dynamics, .. } if is_whole => {
            followed.by_modes(dynamics, axes, &used, &outputs)
        }
        Kind::Device(device) if is_whole => followed.by_steps(model, device, &used, &outputs)?,
        _ => followed.on_a_chip(model, &used, request, has_readings)?,
    };
    if error > ROUGH && stored::assessment(model)?.estimated_error < error {
        followed.warnings.push(format!("with rows this close, an output may be off by {} of its range; shorten the range of `t`, and solve again", rounded(error, 1)));
    }
    let rows = followed.values.chunks_mut(followed.names.len()).skip(1).zip(log.iter());
    let is_outside =
        |row: &[f64]| axes.iter().zip(&row[1..]).any(|(axis, &value)| !axis.contains(value));
    rows.filter(|(_, before)| outside == Outside::Nan && is_outside(before))
        .for_each(|(row, _)| row.fill(f64::NAN));
    followed.warnings.extend(first_outside(axes, log, outside, is_affine));
    Ok(followed)
}

/// Each row but the last, with the time for which it is held.
fn holds(log: &Points) -> impl Iterator<Item = (&[f64], f64)> + Clone {
    log.iter().zip(log.iter().skip(1)).map(|(row, next)| (&row[1..], next[0] - row[0]))
}

/// Each of these returns the relative error of the solution on this log.
impl Followed {
    fn by_modes(
        &mut self,
        dynamics: &Dynamics,
        axes: &[Axis],
        log: &Points,
        outputs: &[usize],
    ) -> f64 {
        let start = dynamics.outputs_at_the_start(&shares(axes, &log.point(0)[1..]));
        self.values.extend(outputs.iter().map(|&output| start[output]));
        let response = dynamics.response.only(outputs);
        let mut course = Course::new(&response);
        for (signals, time) in holds(log) {
            match time > 0.0 {
                true => self.values.extend(course.hold(shares(axes, signals), time)),
                false => self.values.extend_from_within(self.values.len() - outputs.len()..),
            }
        }
        let shortest = holds(log).map(|hold| hold.1).filter(|&time| time > 0.0).reduce(f64::min);
        let errors =
            shortest.into_iter().flat_map(|time| errors_of_dynamics(dynamics, outputs, time));
        errors.map(|error| error.of_solution).fold(0.0, f64::max)
    }

    /// Its rougher model follows the log beside it.
    fn by_steps(
        &mut self,
        model: &Model,
        device: &Device,
        log: &Points,
        outputs: &[usize],
    ) -> Result<f64> {
        let (ranges, graph) = (Ranges::of_fitted(&model.problem), model.problem.graph());
        let tolerance = (OF_THE_ERROR * stored::assessment(model)?.estimated_error)
            .clamp(LEAST_TOLERANCE, MOST_TOLERANCE);
        let follow = |equations: &Equations, tolerance: f64| {
            let inputs = |signals: &[f64]| {
                [&signals[..ranges.signals], &ranges.middles()[ranges.signals..]].concat()
            };
            let mut stepping = Stepping::new(equations, &inputs(&log.point(0)[1..]), tolerance);
            let (mut values, mut passed) = (Vec::new(), None);
            for (row, hold) in log.iter().zip([None].into_iter().chain(holds(log).map(Some))) {
                if hold
                    .is_some_and(|(signals, time)| stepping.hold(&inputs(signals), time).is_none())
                {
                    break;
                }
                let Watched { bounded, observed } = stepping.watched();
                values.extend(outputs.iter().map(|&output| observed[output]));
                passed =
                    passed.or_else(|| past_a_limit(&equations.reduced.limits, &bounded, row[0]));
            }
            (values, passed)
        };
        let [fine, rough] =
            [&device.reduced, &device.rougher].map(|it| Equations::new(graph, it.clone()));
        let ((values, passed), (rougher, _)) =
            rayon::join(|| follow(&fine, tolerance), || follow(&rough, 1e-5));
        self.warnings.extend(passed);
        if let Some(row) = Some(values.len() / outputs.len()).filter(|&row| row < log.count()) {
            self.warnings.push(format!("the solution runs away, or is stuck at a switch, before t = {}; the rows from there on are NaN", exact(log.point(row)[0])));
        }
        let scales =
            outputs.iter().map(|&output| error_scale(Interval::of(device.spans[output]))).cycle();
        let error = values
            .iter()
            .zip(rougher)
            .zip(scales)
            .map(|((a, b), scale)| (a - b).abs() / scale)
            .fold(0.0, f64::max);
        self.values = values;
        self.values.resize(log.count() * outputs.len(), f64::NAN);
        Ok(error)
    }
}

fn past_a_limit(limits: &[Limit], bounded: &[f64], time: f64) -> Option<String> {
    let (limit, _) = limits.iter().zip(bounded.chunks(2)).find(|(limit, ends)| {
        let slack = 1e-6 * (limit.range[1] - limit.range[0]);
        ends[0] < limit.range[0] - slack || ends[1] > limit.range[1] + slack
    })?;
    let [low, high] = limit.range.map(|end| rounded(end, 4));
    let fix = if limit.is_declared {
        ""
    } else {
        "; lengthen the range of `t`, or give [limits], and solve again"
    };
    Some(format!(
        "{} leaves [{low}, {high}] at t = {}, and the model was made and tested only within that{fix}",
        limit.name,
        exact(time)
    ))
}

/// A warning of the first signal that leaves its range.
fn first_outside(axes: &[Axis], log: &Points, beyond: Outside, is_linear: bool) -> Option<String> {
    let outside = log.iter().find_map(|row| {
        Some((row[0], axes.iter().zip(&row[1..]).find(|(axis, value)| !axis.contains(**value))?))
    });
    outside.map(|(time, (axis, &value))| {
        let [time, value, low, high] = [time, value, axis.low, axis.high].map(exact);
        let consequence = match () {
            _ if beyond == Outside::Clamp => "each is held at the end of its range",
            _ if beyond == Outside::Nan => "the row after each is NaN; `--outside clamp` holds them at the ends of their ranges",
            _ if is_linear => "the model is linear, so it goes on, and its error grows in proportion",
            _ => "the model goes on, but its error is not known there",
        };
        format!("{} = {value} at t = {time} is outside [{low}, {high}], and perhaps more are; {consequence}", axis.name)
    })
}
