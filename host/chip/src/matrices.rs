//! A model with signals as the matrices of a linear system, for the tools of control engineering.

use std::collections::BTreeMap;

use hcpinn_core::Outside;
use hcpinn_device::courses::Ranges;
use hcpinn_device::{Equations, StateSpace, is_affine};
use hcpinn_model::{Kind, Model};
use hcpinn_problem::Axis;
use hcpinn_problem::error::{Error, Result, Text, quoted_list};
use hcpinn_problem::format::exact;
use serde_json::{Value as Json, json};

use crate::heading::Steps;
use crate::{Heading, Origin, OutputError, Request, errors_of_device, errors_of_dynamics};

/// The goal where none is given.
const USUAL_ERROR: f64 = 1e-4;

pub struct Matrices {
    pub heading: Heading,
    /// Whether they hold only near their offsets, which no stated error counts.
    pub is_linearised: bool,
    system: StateSpace,
    step: Option<f64>,
}

impl Matrices {
    /// About the state that some signals and tracked values settle in. Those not given are in the middle of their ranges.
    pub fn new(
        model: &Model,
        request: &Request,
        at: &BTreeMap<String, f64>,
        origin: Origin,
    ) -> Result<Self> {
        let problem = &model.problem;
        let signals =
            problem.signals.as_ref().expect("only a model with signals has a state space");
        let (axes, tracked) = problem.signals_and_tracked();
        let mut ranges = Ranges::of_fitted(problem);
        let mut inputs = ranges.middles();
        place(at, &[axes, tracked].concat(), &mut inputs)?;
        let (outputs, names) = request.followed(signals)?;
        ranges.briefest = request.step.unwrap_or(ranges.briefest);
        ranges.span = ranges.span.max(ranges.briefest);
        let (whole, mut errors, is_linearised) = match &model.kind {
            Kind::Signals { dynamics, .. } => {
                let system = StateSpace::of_modes(
                    &dynamics.response.only(&outputs),
                    &ranges.inputs,
                    &inputs,
                );
                (system, errors_of_dynamics(dynamics, &outputs, ranges.briefest), false)
            }
            Kind::Device(device) => {
                let equations = Equations::new(problem.graph(), device.reduced.clone());
                let system = StateSpace::linearised(&equations, &ranges, &inputs, &outputs).ok_or_else(|| {
                    Error::input("the model does not settle at these signals, so there is no state to linearise about")
                        .help("choose others, as in `--at power=2`; or use `--to fmu`, which holds the whole model")
                })?;
                (
                    system,
                    errors_of_device(device, &outputs),
                    !is_affine(problem.graph(), &device.reduced),
                )
            }
            _ => unreachable!("it has signals"),
        };
        if is_linearised && request.has_bounds() {
            return Err(Error::input("a linearised model is right only near its offsets, so it cannot meet a `--max-error`").help("leave that out; or use `--to fmu`, which holds the whole model"));
        }
        let goals = request.allowances(&names, &errors)?.unwrap_or_default();
        let allowance = |(at, error): (usize, &OutputError)| {
            error.scale * goals.get(at).copied().filter(|&it| it > 0.0).unwrap_or(USUAL_ERROR)
        };
        let (system, added) =
            whole.truncated(&ranges, &Vec::from_iter(errors.iter().enumerate().map(allowance)));
        errors
            .iter_mut()
            .zip(added)
            .for_each(|(error, added)| error.of_export = added / error.scale);
        let steps = Steps {
            length: ranges.briefest,
            is_bounded: true,
            usual_error: USUAL_ERROR,
            tracked: 0,
            sensors: Vec::new(),
        };
        let heading = Heading::of_steps(origin, axes, names, errors, Outside::Extrapolate, steps);
        let system = match request.step {
            Some(step) => system.stepped(step),
            None => system,
        };
        Ok(Self { heading, is_linearised, system, step: request.step })
    }

    pub fn states(&self) -> usize {
        self.system.a.len()
    }

    /// The signals that it is about.
    pub fn offsets(&self) -> &[f64] {
        &self.system.input_offsets
    }

    pub fn to_json(&self) -> Json {
        let StateSpace { a, b, c, d, drift, input_offsets, output_offsets, start } = &self.system;
        let next = if self.step.is_some() { "x[k + 1]" } else { "dx/dt" };
        json!({
            "form": format!("{next} = A x + B (u - input_offsets) + drift; y = output_offsets + C x + D (u - input_offsets)"),
            "step": self.step,
            "linearised": self.is_linearised,
            "inputs": Vec::from_iter(self.heading.inputs.iter().map(|axis| &axis.name)),
            "outputs": self.heading.outputs,
            "states": Vec::from_iter((1..=self.states()).map(|number| format!("x{number}"))),
            "A": a,
            "B": b,
            "C": c,
            "D": d,
            "input_offsets": input_offsets,
            "output_offsets": output_offsets,
            "drift": drift,
            "x0": start,
            "model_sha256": self.heading.origin.sha256,
        })
    }
}

/// Puts the named values in their places.
fn place(named: &BTreeMap<String, f64>, axes: &[Axis], values: &mut [f64]) -> Result<()> {
    for (name, &value) in named {
        let (names, place) =
            (|| axes.iter().map(|axis| axis.name.as_str()), Text::standalone("--at", name).place);
        let Some(at) = names().position(|known| known == name) else {
            return Err(place.error(format!("`{name}` is not a signal")).suggest(
                name,
                names(),
                format!("give one of {}", quoted_list(names())),
            ));
        };
        let Axis { low, high, .. } = axes[at];
        if !(low..=high).contains(&value) {
            let message = format!(
                "`{name}` = {} is outside its range, [{}, {}]",
                exact(value),
                exact(low),
                exact(high)
            );
            return Err(place
                .error(message)
                .help("choose a value within that, or widen the range and solve again"));
        }
        values[at] = value;
    }
    Ok(())
}
