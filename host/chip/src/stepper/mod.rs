//! A model with signals as a few states that a chip steps.

pub(crate) mod code;
mod device;
mod linear;
pub(crate) mod run_program;
mod running;

pub use code::{OUTSIDE, UNEXPLAINED};
pub(crate) use device::IntegerProgram;
pub use device::errors_of_device;
pub(crate) use linear::IntegerSteps;
pub use linear::errors_of_dynamics;
pub use running::Running;

use hcpinn_core::Outside;
use hcpinn_model::{Kind, Model};
use hcpinn_problem::error::{Error, Result};

use crate::heading::Steps;
use crate::integers::Scale;
use crate::{Arithmetic, Heading, Origin, OutputError, Request};
use code::{Builder, Code, Value};

const GOLDEN_STEPS: usize = 3;

pub struct Stepper {
    /// Its outputs end with any tracked values.
    pub heading: Heading,
    pub precision: Arithmetic,
    /// The model's, among those that it follows.
    pub outputs: Vec<usize>,
    pub states: usize,
    pub(crate) form: Form,
}

pub(crate) enum Form {
    Floats(Floats),
    /// In integers: for modes that decay, and for any other model.
    Table(IntegerSteps),
    Program(IntegerProgram),
}

pub(crate) struct Floats {
    pub code: Code,
    pub start: Vec<f64>,
    pub is_wide: bool,
}

struct Made {
    form: Form,
    states: usize,
    /// For each output.
    errors: Vec<OutputError>,
    /// Whether it is right for signals of any size.
    is_affine: bool,
}

/// A tick's time, held to what is not negative. One beyond twice the step is flagged.
fn admitted_time<'a>(builder: &'a Builder, time: Value<'a>, step: f64) -> Value<'a> {
    let time = time.kept();
    builder.refuse_unless_finite(time);
    builder.flag_if_less(OUTSIDE, time, builder.constant(0.0));
    builder.flag_if_less(OUTSIDE, builder.constant(2.000_001 * step), time);
    time.if_less(0.0, 0.0, time).kept()
}

impl Stepper {
    pub fn new(model: &Model, request: &Request, origin: Origin) -> Result<Self> {
        request.check(model)?;
        let nothing = || {
            Error::input("there is nothing to step")
                .help("give a model with signals, and `--step DT`")
        };
        let (signals, step) =
            model.problem.signals.as_ref().zip(request.step).ok_or_else(nothing)?;
        let (axes, tracked) = model.problem.signals_and_tracked();
        let (outputs, mut names) = request.followed(signals)?;
        let Made { form, states, mut errors, is_affine } = match &model.kind {
            Kind::Signals { dynamics, .. } => linear::make(
                dynamics,
                axes,
                request,
                (&outputs, &names),
                [step, signals.time.length()],
            )?,
            Kind::Device(device) => device::make(model, device, request, (&outputs, &names), step)?,
            _ => return Err(nothing()),
        };
        names.extend(tracked.iter().map(|axis| axis.name.clone()));
        errors.extend(tracked.iter().map(|axis| OutputError::of_solution(axis.length(), 0.0)));
        let sensors = signals.sensors.iter().filter(|_| request.precision != Arithmetic::Fixed);
        let steps = Steps {
            length: step,
            is_bounded: signals.is_linear(),
            usual_error: if signals.is_linear() {
                linear::USUAL_ERROR
            } else {
                device::USUAL_ERROR
            },
            tracked: tracked.len(),
            sensors: sensors.map(|sensor| sensor.name.clone()).collect(),
        };
        // By default, only a model that is right for signals of any size extrapolates.
        let outside = match request.outside() {
            Outside::Extrapolate if !is_affine && request.outside.is_none() => Outside::Nan,
            outside => outside,
        };
        let heading = Heading::of_steps(origin, axes, names, errors, outside, steps);
        Ok(Self { heading, precision: request.precision, outputs, states, form })
    }

    /// In fixed point, those of the signals and of the outputs.
    pub(crate) fn integer_scales(&self) -> Option<[&[Scale]; 2]> {
        match &self.form {
            Form::Floats(_) => None,
            Form::Table(steps) => Some([&steps.signals, &steps.outputs]),
            Form::Program(program) => {
                Some([&program.signals, &program.outputs[..self.outputs.len()]])
            }
        }
    }

    /// What each of those is multiplied by.
    pub fn scales(&self) -> Option<Vec<f64>> {
        Some(self.integer_scales()?.concat().into_iter().map(Scale::factor).collect())
    }

    /// A hash (FNV-1a) of all that gives a state its meaning.
    pub(crate) fn identity(&self) -> u32 {
        let meaning = match &self.form {
            Form::Floats(Floats { code, start, .. }) => format!("{start:?} {code:?}"),
            Form::Table(IntegerSteps { table, starts, .. }) => format!("{starts:?} {table:?}"),
            Form::Program(IntegerProgram { words, start, .. }) => format!("{start:?} {words:?}"),
        };
        let all = format!(
            "{:?} {:?} {meaning}",
            self.heading.step.as_ref().map(|steps| steps.length),
            self.precision
        );
        all.bytes()
            .fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
    }

    /// From the start.
    pub fn running(&self) -> Running<'_> {
        self.form.running(Running::ALL)
    }

    /// Each row is the signals of one step from the start on, and then its outputs.
    pub(crate) fn golden(&self) -> Vec<Vec<f64>> {
        let mut running = self.form.running(Running::BARE);
        let row = |step: usize| {
            let each = self.heading.inputs.iter().enumerate();
            let signals = Vec::from_iter(
                each.map(|(at, axis)| axis.at((0.9 + 0.618 * (step + 2 * at) as f64).fract())),
            );
            [&signals[..], &running.step(&signals, 1).0[..self.heading.outputs.len()]].concat()
        };
        (0..GOLDEN_STEPS).map(row).collect()
    }
}
