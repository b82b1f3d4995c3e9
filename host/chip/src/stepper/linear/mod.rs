//! A linear model as a few modes that a chip steps exactly.

mod balance;
mod routines;
mod rows;

use hcpinn_model::dynamics::{Dynamics, Response, length, worst_share};
use hcpinn_problem::Axis;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::format::exact;

use super::{Floats, Form, Made};
use crate::integers::Scale;
use crate::{Arithmetic, OutputError, Request};
use balance::Balanced;
use rows::Rows;

/// The goal where none is given.
pub const USUAL_ERROR: f64 = 1e-5;
/// An output's terms have each been rounded about this many times.
const ROUNDINGS: f64 = 4.0;
/// No step may be shorter than this share of the slowest time constant: the states' last bits would stall.
const SHORTEST_STEP: f64 = 1e-11;
/// A mode stands still if it moves by less than this share in the range of time.
const STILL: f64 = 1e-8;

pub struct IntegerSteps {
    pub table: Vec<i32>,
    /// The same for a step in which every mode settles.
    pub settling: Vec<i32>,
    pub starts: Vec<i64>,
    pub signals: Vec<Scale>,
    pub outputs: Vec<Scale>,
}

pub fn make(
    dynamics: &Dynamics,
    axes: &[Axis],
    request: &Request,
    (outputs, names): (&[usize], &[String]),
    [step, span]: [f64; 2],
) -> Result<Made> {
    let mut whole = dynamics.response.only(outputs);
    // A fit may leave a mode that never moves, and so is a constant.
    for still in whole.modes.extract_if(.., |mode| length(mode.pole) * span < STILL) {
        whole.settled.iter_mut().zip(still.amounts).for_each(|(sum, amount)| *sum += amount.re);
    }
    check_step(&whole, step)?;
    let mut errors = errors_of_dynamics(dynamics, outputs, step);
    let (goal, weights) = goal_and_weights(request.allowances(names, &errors)?, &errors);
    let sizes = whole.largest(step);
    let scales = Vec::from_iter(
        sizes.iter().zip(&errors).map(|(&size, error)| Scale::of_output(size, error.scale, 27)),
    );
    let last_places =
        Vec::from_iter(sizes.iter().zip(&scales).map(|(size, scale)| match request.precision {
            Arithmetic::Fixed => scale.value(1),
            precision => epsilon(precision) * size,
        }));
    let (rows, added) =
        fewest_states(&whole, step, axes, request.precision, &last_places, &weights, goal)
            .ok_or_else(|| {
                Error::input("this model's outputs have no finite values")
                    .help("solve again; `solve` says what to try")
            })?;
    errors.iter_mut().zip(added).for_each(|(error, added)| error.of_export = added / error.scale);
    let form = match request.precision {
        Arithmetic::Fixed => Form::Table(IntegerSteps {
            table: rows.table(axes, &scales, false),
            settling: rows.table(axes, &scales, true),
            starts: rows.integer_starts(),
            signals: axes.iter().map(Scale::of).collect(),
            outputs: scales,
        }),
        precision => {
            let is_wide = precision == Arithmetic::F64;
            let start = [rows.starts.clone(), vec![0.0; rows.starts.len()]].concat();
            Form::Floats(Floats {
                code: routines::code(&rows, axes, step, is_wide),
                start,
                is_wide,
            })
        }
    };
    Ok(Made { form, states: rows.starts.len(), errors, is_affine: true })
}

fn check_step(response: &Response, step: f64) -> Result<()> {
    let slowest = response.modes.iter().map(|mode| -1.0 / mode.pole.re).fold(0.0, f64::max);
    if step < SHORTEST_STEP * slowest {
        let step = exact(step);
        let message = format!(
            "a step of {step} is too short beside the slowest time constant, {slowest:.1e}"
        );
        return Err(Error::input(message)
            .help("give it in the problem's unit of time, and call the model less often"));
    }
    Ok(())
}

/// The tightest goal, and what each output's error counts against. One that may be further off counts as that much larger.
fn goal_and_weights(allowances: Option<Vec<f64>>, errors: &[OutputError]) -> (f64, Vec<f64>) {
    let goals = allowances
        .unwrap_or_else(|| errors.iter().map(|error| USUAL_ERROR.max(error.of_solution)).collect());
    // With a bound that nothing can meet, the usual will do to say so.
    let goals = goals.into_iter().map(|goal| if goal > 0.0 { goal.min(1.0) } else { USUAL_ERROR });
    let tightest = goals.clone().fold(1.0, f64::min);
    (tightest, goals.zip(errors).map(|(goal, error)| error.scale * goal / tightest).collect())
}

/// The solution's error in some outputs of a model with signals, at the ends of steps of this length.
pub fn errors_of_dynamics(dynamics: &Dynamics, outputs: &[usize], step: f64) -> Vec<OutputError> {
    let [sizes, scales] = dynamics.response.only(outputs).sizes_and_scales(step);
    let doubts = dynamics.doubt.only(outputs).largest(step);
    let error = |output: usize| {
        let scale = scales[output];
        OutputError::of_solution(scale, (dynamics.noise * sizes[output] + doubts[output]) / scale)
    };
    (0..outputs.len()).map(error).collect()
}

/// The most that one rounding changes a value by, over its size.
fn epsilon(precision: Arithmetic) -> f64 {
    match precision {
        Arithmetic::F32 => f64::from(f32::EPSILON) / 2.0,
        Arithmetic::F64 => f64::EPSILON,
        Arithmetic::Fixed => libm::ldexp(1.0, -25),
    }
}

/// The first whose errors over the `scales` meet the goal, or else the best; with each output's largest error.
fn fewest_states(
    whole: &Response,
    step: f64,
    signals: &[Axis],
    precision: Arithmetic,
    last_places: &[f64],
    scales: &[f64],
    goal: f64,
) -> Option<(Rows, Vec<f64>)> {
    // A signal is rounded by its size, which may be far more than its range.
    let offset =
        signals.iter().map(|axis| axis.at(0.5).abs() / (axis.length() / 2.0)).fold(0.0, f64::max);
    let balanced = Balanced::new(whole, step, scales);
    let mut best: Option<(Rows, Vec<f64>)> = None;
    // One state at least keeps the chip's arrays from being empty.
    for count in 1..=balanced.states().max(1) {
        let modes = if balanced.states() == 0 {
            vec![balance::Mode::idle(whole)]
        } else {
            balanced.modes(count)
        };
        let Some(rows) = Rows::new(&modes, whole, signals) else { continue };
        let missed = whole.less(&rows::response(&modes, whole, step)).largest(step);
        // The constant is rounded, and so is the sum with it.
        let errors = Vec::from_iter(missed.iter().zip(&rows.sensitivities).zip(last_places).map(
            |((missed, size), last_place)| {
                missed + (ROUNDINGS + 2.0 * offset) * epsilon(precision) * size + 2.0 * last_place
            },
        ));
        let error = worst_share(&errors, scales);
        if error <= goal {
            return Some((rows, errors));
        } else if error
            < best.as_ref().map_or(f64::INFINITY, |best| 0.9 * worst_share(&best.1, scales))
        {
            best = Some((rows, errors));
        }
    }
    best
}
