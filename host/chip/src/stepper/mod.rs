//! A model with signals as a few states that a chip steps exactly.

mod balance;
mod rows;

use hcpinn_core::{Real, step_integers};
use hcpinn_model::dynamics::{Dynamics, Response, worst_share};
use hcpinn_model::{Kind, Model};
use hcpinn_problem::Axis;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::expr::Program;
use hcpinn_problem::format::exact;

use crate::integers::Scale;
use crate::{Arithmetic, Heading, Origin, OutputError, Request, chosen};
use balance::Balanced;
use rows::Rows;

/// The goal where none is given.
const USUAL_ERROR: f64 = 1e-5;
/// An output's terms have each been rounded about this many times.
const ROUNDINGS: f64 = 4.0;
/// No step may be shorter than this share of the slowest time constant: the states' last bits would stall.
const SHORTEST_STEP: f64 = 1e-11;
const GOLDEN_STEPS: usize = 3;

pub struct Stepper {
    pub heading: Heading,
    pub precision: Arithmetic,
    /// The model's, among those that it follows.
    pub outputs: Vec<usize>,
    pub(crate) starts: Vec<f64>,
    pub(crate) tape: Program,
    pub(crate) integers: IntegerSteps,
}

pub(crate) struct IntegerSteps {
    pub table: Vec<i32>,
    pub starts: Vec<i64>,
    pub signals: Vec<Scale>,
    pub outputs: Vec<Scale>,
}

/// Each set of signals, with the steps for which it is held.
pub type Holds<'a> = &'a [(Vec<f64>, u64)];

impl Stepper {
    pub fn new(model: &Model, request: &Request, origin: Origin) -> Result<Self> {
        request.check(model)?;
        let (Some(signals), Kind::Signals { dynamics, .. }, Some(step)) =
            (&model.problem.signals, &model.kind, request.step)
        else {
            return Err(Error::input("there is nothing to step")
                .help("give a model with signals, and `--step DT`"));
        };
        let outputs = chosen(&request.outputs, &signals.followed)?;
        let whole = dynamics.response.only(&outputs);
        check_step(&whole, step)?;
        let axes = &model.problem.domain.axes[model.problem.domain.coordinates()..];
        let names = Vec::from_iter(outputs.iter().map(|&output| signals.followed[output].clone()));
        let mut errors = errors_of_dynamics(dynamics, &outputs, step);
        let (goal, weights) = goal_and_weights(request.allowances(&names, &errors)?, &errors);
        let sizes = whole.largest(step);
        let scales = Vec::from_iter(
            sizes.iter().zip(&errors).map(|(&size, error)| Scale::of_output(size, error.scale, 27)),
        );
        let last_places =
            Vec::from_iter(sizes.iter().zip(&scales).map(
                |(size, scale)| match request.precision {
                    Arithmetic::Fixed => scale.value(1),
                    precision => epsilon(precision) * size,
                },
            ));
        let (rows, added) =
            fewest_states(&whole, step, axes, request.precision, &last_places, &weights, goal)
                .ok_or_else(|| {
                    Error::input("this model's outputs have no finite values")
                        .help("solve again; `solve` says what to try")
                })?;
        errors
            .iter_mut()
            .zip(added)
            .for_each(|(error, added)| error.of_export = added / error.scale);
        let table = rows.table(axes, &scales);
        Ok(Self {
            heading: Heading {
                origin,
                inputs: axes.to_vec(),
                outputs: names,
                errors,
                outside: request.outside(),
                step: Some(step),
                has_time_and_ranges: false,
                has_a_jump: false,
                has_a_shape: false,
            },
            precision: request.precision,
            outputs,
            tape: rows.tape(axes),
            integers: IntegerSteps {
                table,
                starts: rows.integer_starts(),
                signals: axes.iter().map(Scale::of).collect(),
                outputs: scales,
            },
            starts: rows.starts,
        })
    }

    pub fn states(&self) -> usize {
        self.starts.len()
    }

    /// In fixed point, what each signal and then each output is multiplied by.
    pub fn scales(&self) -> Option<Vec<f64>> {
        let scales = self.integers.signals.iter().chain(&self.integers.outputs);
        (self.precision == Arithmetic::Fixed).then(|| scales.map(|scale| scale.factor()).collect())
    }

    /// The outputs at the end of each hold, from the start on, with a chip's bits.
    pub fn run(&self, holds: Holds) -> Vec<Vec<f64>> {
        match self.precision {
            Arithmetic::F32 => self.run_in::<f32>(holds),
            Arithmetic::F64 => self.run_in::<f64>(holds),
            Arithmetic::Fixed => self.integers.run(holds),
        }
    }

    fn run_in<T: Real>(&self, holds: Holds) -> Vec<Vec<f64>> {
        let program = self.tape.cast::<T>();
        let tape = program.tape().expect("it was built in order");
        let signals = self.heading.inputs.len();
        let mut inputs = vec![T::ZERO; tape.inputs()];
        inputs[signals..]
            .iter_mut()
            .zip(&self.starts)
            .for_each(|(state, &start)| *state = T::from_f64(start));
        let mut slots = vec![T::ZERO; tape.scratch_len()];
        let mut results = Vec::new();
        let hold = |(values, steps): &(Vec<f64>, u64)| {
            for ((input, &value), axis) in inputs.iter_mut().zip(values).zip(&self.heading.inputs) {
                let range = [axis.low, axis.high].map(T::from_f64);
                let admitted = self.heading.outside.admit(T::from_f64(value), range);
                *input = admitted.unwrap_or(T::from_f64(f64::NAN));
            }
            for _ in 0..*steps {
                results.clear();
                results.extend(
                    tape.run(&inputs, &mut slots).expect("the slices have the right sizes"),
                );
                // As on a chip, a step that is not finite changes nothing.
                if results.iter().any(|result| !result.to_f64().is_finite()) {
                    return vec![f64::NAN; self.outputs.len()];
                }
                inputs[signals..].copy_from_slice(&results[self.outputs.len()..]);
            }
            results.iter().take(self.outputs.len()).map(|output| output.to_f64()).collect()
        };
        holds.iter().map(hold).collect()
    }

    /// Each row is the signals of one step from the start on, and then its outputs.
    pub(crate) fn golden(&self) -> Vec<Vec<f64>> {
        let signals = |step: usize| {
            let each = self.heading.inputs.iter().enumerate();
            (
                each.map(|(signal, axis)| {
                    axis.at((0.9 + 0.618 * (step + 2 * signal) as f64).fract())
                })
                .collect(),
                1,
            )
        };
        let holds = Vec::from_iter((0..GOLDEN_STEPS).map(signals));
        self.run(&holds)
            .into_iter()
            .zip(holds)
            .map(|(outputs, hold)| [hold.0, outputs].concat())
            .collect()
    }
}

impl IntegerSteps {
    fn run(&self, holds: Holds) -> Vec<Vec<f64>> {
        let mut states = self.starts.clone();
        let mut scratch = vec![0; self.signals.len() + 2 * states.len()];
        let mut outputs = vec![0; self.outputs.len()];
        let hold = |(values, steps): &(Vec<f64>, u64)| {
            let signals = Vec::from_iter(
                values.iter().zip(&self.signals).map(|(&value, scale)| scale.integer(value)),
            );
            for _ in 0..*steps {
                step_integers(&self.table, &mut states, &signals, &mut scratch, &mut outputs)
                    .expect("the slices have the right sizes");
            }
            outputs
                .iter()
                .zip(&self.outputs)
                .map(|(&integer, scale)| scale.value(integer))
                .collect()
        };
        holds.iter().map(hold).collect()
    }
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
