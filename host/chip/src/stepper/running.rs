//! A stepper as it runs on the host, with a chip's bits.

use hcpinn_core::{Real, step_integers};

use super::code::{Machine, NOT_FINITE, OUTSIDE};
use super::device::IntegerProgram;
use super::linear::IntegerSteps;
use super::run_program::run_program;
use super::{Floats, Form};
use crate::integers::Scale;

/// The routines that a host may run, in the order of `InFloats::machines`.
const ENTRIES: [&str; 5] = ["step", "step_by", "settle", "correct", "deviations"];

/// The values that a call gives, and its status. It takes signals that are finite, as the export has admitted them.
pub type Outcome = (Vec<f64>, u32);

#[derive(Clone)]
pub struct InFloats<T> {
    machines: Vec<Option<Machine<T>>>,
    numbers: Vec<T>,
    outputs: usize,
}

#[derive(Clone)]
pub enum Running<'a> {
    Narrow(InFloats<f32>),
    Wide(InFloats<f64>),
    Table(&'a IntegerSteps, Vec<i64>),
    Program(&'a IntegerProgram, Vec<i64>),
}

impl<T: Real> InFloats<T> {
    /// With so many of the entries.
    fn new(Floats { code, start, .. }: &Floats, entries: usize) -> Self {
        let step = code.routine("step").expect("every stepper has one");
        Self {
            machines: ENTRIES[..entries].iter().map(|name| Machine::new(code, name)).collect(),
            numbers: start.iter().copied().map(T::from_f64).collect(),
            outputs: code.arrays[step.parameters[2]].length,
        }
    }

    /// So many times, or until it refuses. Its arguments stand between the numbers and the outputs.
    fn call(&mut self, entry: &str, arguments: &[&[f64]], count: u64) -> Outcome {
        let machine = ENTRIES
            .iter()
            .zip(&mut self.machines)
            .find_map(|(name, machine)| machine.as_mut().filter(|_| *name == entry));
        let machine = machine.expect("it is called only where it is written");
        let mut arguments = Vec::from_iter(
            arguments.iter().map(|it| Vec::from_iter(it.iter().copied().map(T::from_f64))),
        );
        let (mut outputs, mut status) = (vec![T::ZERO; self.outputs], 0);
        let mut all = Vec::from_iter(
            [&mut self.numbers]
                .into_iter()
                .chain(&mut arguments)
                .chain([&mut outputs])
                .map(Vec::as_mut_slice),
        );
        for _ in 0..count {
            status |= machine.run(&mut all);
            if status & NOT_FINITE != 0 {
                return (vec![f64::NAN; self.outputs], status);
            }
        }
        (outputs.into_iter().map(T::to_f64).collect(), status)
    }
}

fn integers(values: &[f64], scales: &[Scale]) -> impl Iterator<Item = i32> {
    values.iter().zip(scales).map(|(&value, scale)| scale.integer(value))
}

fn values(integers: &[i32], scales: &[Scale]) -> Vec<f64> {
    integers.iter().zip(scales).map(|(&integer, scale)| scale.value(integer)).collect()
}

impl Form {
    /// With `Running::ALL` of its routines, or only its step.
    pub fn running(&self, entries: usize) -> Running<'_> {
        match self {
            Self::Floats(floats) if floats.is_wide => Running::Wide(InFloats::new(floats, entries)),
            Self::Floats(floats) => Running::Narrow(InFloats::new(floats, entries)),
            Self::Table(table) => Running::Table(table, table.starts.clone()),
            Self::Program(program) => Running::Program(program, program.start.clone()),
        }
    }
}

impl Running<'_> {
    pub(super) const BARE: usize = 1;
    pub(super) const ALL: usize = ENTRIES.len();

    /// About the instructions of a step.
    pub(super) fn cost(&self) -> usize {
        match self {
            Self::Narrow(it) => it.machines[0].as_ref().map_or(0, Machine::cost),
            Self::Wide(it) => it.machines[0].as_ref().map_or(0, Machine::cost),
            Self::Table(table, _) => 4 * table.table.len(),
            Self::Program(program, _) => 4 * program.words[0].0.len() * program.words[0].1,
        }
    }

    /// The first so many, in a device's units.
    pub(super) fn states(&self, count: usize) -> Vec<f64> {
        match self {
            Self::Narrow(it) => it.numbers[..count].iter().copied().map(f64::from).collect(),
            Self::Wide(it) => it.numbers[..count].to_vec(),
            Self::Program(program, states) => states
                .iter()
                .zip(&program.factors)
                .map(|(&state, factor)| state as f64 / factor)
                .collect(),
            Self::Table(..) => unreachable!("a linear model has a bound, and needs no trial"),
        }
    }

    pub(super) fn set_states(&mut self, values: &[f64]) {
        for (at, &value) in values.iter().enumerate() {
            match self {
                Self::Narrow(it) => it.numbers[at] = value as f32,
                Self::Wide(it) => it.numbers[at] = value,
                Self::Program(program, states) => states[at] = (value * program.factors[at]) as i64,
                Self::Table(..) => unreachable!("a linear model has a bound, and needs no trial"),
            }
        }
    }

    /// One of the routines in floats.
    pub fn call(&mut self, entry: &str, arguments: &[&[f64]]) -> Option<Outcome> {
        match self {
            Self::Narrow(it) => Some(it.call(entry, arguments, 1)),
            Self::Wide(it) => Some(it.call(entry, arguments, 1)),
            Self::Table(..) | Self::Program(..) => None,
        }
    }

    /// So many, of which there is at least one.
    pub fn step(&mut self, signals: &[f64], count: u64) -> Outcome {
        const SIZES: &str = "the slices have the right sizes";
        match self {
            Self::Narrow(it) => it.call("step", &[signals], count),
            Self::Wide(it) => it.call("step", &[signals], count),
            Self::Table(steps, states) => {
                let (signals, mut outputs) = (
                    Vec::from_iter(integers(signals, &steps.signals)),
                    vec![0; steps.outputs.len()],
                );
                let mut scratch = vec![0; signals.len() + 2 * states.len()];
                (0..count).for_each(|_| {
                    step_integers(&steps.table, states, &signals, &mut scratch, &mut outputs)
                        .expect(SIZES)
                });
                (values(&outputs, &steps.outputs), 0)
            }
            Self::Program(program, states) => {
                let (mut known, mut outputs) = (
                    Vec::from_iter([0].into_iter().chain(integers(signals, &program.signals))),
                    vec![0; program.outputs.len()],
                );
                known.resize(program.values, 0);
                let ((words, substeps), mut status) = (&program.words[0], 0);
                for _ in 0..count * *substeps as u64 {
                    status |= OUTSIDE
                        * u32::from(
                            run_program(words, signals.len(), &mut known, states, &mut outputs)
                                .expect(SIZES),
                        );
                }
                (values(&outputs, &program.outputs), status)
            }
        }
    }
}
