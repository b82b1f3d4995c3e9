//! A function in fixed point: a program for the core's `run_integers`.

mod builder;
mod tape;

use hcpinn_core::run_integers;
use hcpinn_model::Unknown;
use hcpinn_problem::Axis;
use hcpinn_problem::points::Points;
use rayon::prelude::*;

use builder::{Builder, Input};

/// So many points show how large each value gets.
const RANGE_POINTS: usize = 2048;
/// The share of the goal that a curve may miss by.
const FOR_A_CURVE: f64 = 0.05;
const POINTS_PER_TASK: usize = 1024;

/// An integer is its value times 2 to this power.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale(pub i32);

impl Scale {
    /// The finest that keeps this size under 2 to that power.
    pub fn within(size: f64, bits: i32) -> Self {
        Self(bits - 1 - if size > 0.0 { libm::ilogb(size).clamp(-900, 900) } else { 0 })
    }

    /// Values sixteen times beyond the range still fit, and so saturate as they should.
    pub fn of(axis: &Axis) -> Self {
        Self::within(axis.low.abs().max(axis.high.abs()), 27)
    }

    /// It gives so many bits to how far an output swings, as long as its size leaves a word some room.
    pub fn of_output(size: f64, swing: f64, bits: i32) -> Self {
        let swing = if swing > 0.0 { swing } else { size };
        Self(Self::within(swing, bits).0.min(Self::within(size.max(swing), 30).0))
    }

    pub fn factor(self) -> f64 {
        libm::ldexp(1.0, self.0)
    }

    pub fn integer(self, value: f64) -> i32 {
        libm::ldexp(value, self.0).round() as i32
    }

    pub fn value(self, integer: i32) -> f64 {
        libm::ldexp(integer.into(), -self.0)
    }

    /// The ends of an input's range.
    pub fn ends(axis: &Axis) -> [i32; 2] {
        [axis.low, axis.high].map(|end| Self::of(axis).integer(end))
    }
}

/// One output's operations.
#[derive(Clone)]
pub struct Code {
    words: Vec<i16>,
    slots: usize,
    scale: Scale,
    /// What is added to their result.
    offset: i32,
}

impl Code {
    /// `None` if A, B or a feature holds what integers cannot do.
    pub fn new(network: &Unknown, axes: &[Axis], points: &Points, goal: f64) -> Option<Self> {
        let builder = Builder::new(
            axes,
            &points.part(0..points.count().min(RANGE_POINTS)),
            FOR_A_CURVE * goal,
        );
        tape::compile(builder, network)
    }

    pub fn values(&self, axes: &[Axis], points: &Points) -> Vec<f64> {
        Integers::of(axes, &[self]).values(points)
    }
}

pub struct Integers {
    pub(crate) program: Vec<i16>,
    pub(crate) slots: usize,
    pub(crate) inputs: Vec<Scale>,
    pub(crate) outputs: Vec<Scale>,
    pub(crate) offsets: Vec<i32>,
}

impl Integers {
    pub(crate) fn of(axes: &[Axis], codes: &[&Code]) -> Self {
        let tanh = (0..=96)
            .map(|node| (f64::from(i16::MAX) * libm::tanh(f64::from(node) / 16.0)).round() as i16);
        let inputs = axes.iter().flat_map(|axis| Input::of(axis).words());
        Self {
            program: tanh
                .chain(inputs)
                .chain(codes.iter().flat_map(|code| code.words.iter().copied()))
                .collect(),
            slots: codes.iter().map(|code| code.slots).max().unwrap_or(0),
            inputs: axes.iter().map(Scale::of).collect(),
            outputs: codes.iter().map(|code| code.scale).collect(),
            offsets: codes.iter().map(|code| code.offset).collect(),
        }
    }

    /// What each input and then each output is multiplied by.
    pub fn scales(&self) -> Vec<f64> {
        self.inputs.iter().chain(&self.outputs).map(|scale| scale.factor()).collect()
    }

    /// The integers of the inputs, and then those of the outputs.
    fn run(&self, point: &[f64], slots: &mut [i32]) -> Vec<i32> {
        let mut row = Vec::from_iter(
            point.iter().zip(&self.inputs).map(|(&value, scale)| scale.integer(value)),
        );
        row.resize(point.len() + self.outputs.len(), 0);
        let (inputs, outputs) = row.split_at_mut(point.len());
        run_integers(&self.program, inputs, slots, outputs)
            .expect("the builder has counted the slots");
        for (output, &offset) in outputs.iter_mut().zip(&self.offsets) {
            *output = output.wrapping_add(offset);
        }
        row
    }

    /// Point by point, in the problem's units.
    pub fn values(&self, points: &Points) -> Vec<f64> {
        let task = |first: usize| {
            let mut slots = vec![0; self.slots];
            let mut values = Vec::new();
            for point in points.iter().skip(first).take(POINTS_PER_TASK) {
                let outputs = self.run(point, &mut slots).into_iter().skip(point.len());
                values.extend(
                    outputs.zip(&self.outputs).map(|(integer, scale)| scale.value(integer)),
                );
            }
            values
        };
        (0..points.count()).into_par_iter().step_by(POINTS_PER_TASK).flat_map_iter(task).collect()
    }

    /// Each row is an input, and then the outputs there.
    pub(crate) fn golden(&self, points: &Points) -> Vec<Vec<i32>> {
        points.iter().map(|point| self.run(point, &mut vec![0; self.slots])).collect()
    }
}
