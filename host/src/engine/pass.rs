//! One block of points through the network and back, on one thread.

use std::ops::Range;

use hcpinn_core::Real;

use super::activation::{Forward, Jets, Reverse};
use super::record::{Factors, Rows};
use super::{Shared, tail};
use crate::expr::Program;
use crate::linalg::{Float, Update, View, ViewMut, dispatch, product};

/// A layer with this many weights costs more than packing a last block's lines does.
const WORTH_SQUEEZING: usize = 1 << 14;

pub(super) struct Pass<'a, T> {
    shared: &'a Shared<T>,
    weights: &'a [T],
    /// One block of a record: a row for each neuron, with a line for each channel.
    record: ViewMut<'a, T>,
    slots: &'a mut [f64],
    block: usize,
}

impl<'a, T: Float> Pass<'a, T> {
    pub fn new(
        shared: &'a Shared<T>,
        weights: &'a [T],
        record: ViewMut<'a, T>,
        slots: &'a mut [f64],
    ) -> Self {
        Self { shared, weights, record, slots, block: 0 }
    }

    /// Writes the plan's outputs for a block, point by point, as far as `outputs` reaches.
    pub fn forward<U: Real>(&mut self, block: usize, outputs: &mut [U]) {
        self.block = block;
        let Shared { architecture, plan, sample, .. } = self.shared;
        let (jets, all) = (self.jets(), 0..self.record.columns());
        let features = sample
            .features
            .view()
            .part(block * plan.features..(block + 1) * plan.features, all.clone());
        self.record.reborrow().part(0..plan.features, all.clone()).copy_from(features);
        for (index, layer) in architecture.layers().enumerate() {
            let (rows, biases) = (Rows::of(architecture, index), &self.weights[layer.biases()]);
            let matrix = View::new(&self.weights[layer.matrix()], layer.inputs);
            self.multiply(rows.outputs.clone(), matrix, rows.inputs);
            let mut sums = self.record.reborrow().part(rows.outputs, all.clone());
            if index + 1 == architecture.layers().len() {
                sums.row(0)[..T::LINE].iter_mut().for_each(|sum| *sum = *sum + biases[0]);
            } else {
                dispatch(Forward { jets, biases, sums });
            }
        }
        self.run(&plan.values);
        for (lane, outputs) in outputs.chunks_exact_mut(plan.outputs()).enumerate() {
            for (index, output) in outputs.iter_mut().enumerate() {
                *output = U::from_f64(plan.values.output(index, T::LINE, self.slots)[lane]);
            }
        }
    }

    /// After `forward`: carries the output's derivative back, times `cotangent(lane, channel)`.
    pub fn reverse(&mut self, cotangent: impl Fn(usize, usize) -> f64) {
        let Shared { architecture, plan, .. } = self.shared;
        let (jets, lanes, last) = (self.jets(), self.lanes(), architecture.layers().len() - 1);
        self.run(&plan.seeds);
        let seeded = self.record.row(Rows::of(architecture, last).adjoints.start);
        for (channel, line) in seeded.chunks_exact_mut(T::LINE).enumerate() {
            let seeds = plan.seeds.output(channel, T::LINE, self.slots);
            for (lane, adjoint) in line.iter_mut().enumerate() {
                *adjoint = if lane < lanes {
                    T::from_f64(seeds[lane] * cotangent(lane, channel))
                } else {
                    T::ZERO
                };
            }
        }
        for (index, layer) in architecture.layers().enumerate().rev() {
            let rows = Rows::of(architecture, index);
            let (ones, zeros) = self.record.row(rows.inputs.end).split_at_mut(T::LINE);
            ones.fill(T::ONE);
            zeros.fill(T::ZERO);
            let Some(before) = index.checked_sub(1) else { break };
            let target = Rows::of(architecture, before).adjoints;
            let matrix = View::new(&self.weights[layer.matrix()], layer.inputs);
            self.multiply(target.clone(), matrix.transposed(), rows.adjoints);
            let (adjoints, outputs) = two_parts(&mut self.record, target, rows.inputs);
            dispatch(Reverse { jets, outputs: outputs.view(), adjoints });
        }
    }

    /// A layer's inputs and adjoints, after `reverse`.
    pub fn factors(&self, layer: usize) -> Factors<'_, T> {
        Factors::of(self.record.view(), &self.shared.architecture, layer)
    }

    /// The rows `target` become `matrix` times the rows `source`.
    fn multiply(&mut self, target: Range<usize>, matrix: View<T>, source: Range<usize>) {
        let (lanes, rows) = (self.lanes(), 0..target.len());
        let (mut target, mut source) = two_parts(&mut self.record, target, source);
        if 2 * lanes > T::LINE || matrix.rows() * matrix.columns() < WORTH_SQUEEZING {
            return product(target, Update::Replace, matrix, source.view());
        }
        let used = tail::squeeze(source.reborrow(), lanes).next_multiple_of(T::LINE);
        product(target.reborrow().part(rows, 0..used), Update::Replace, matrix, source.view());
        tail::spread(source, lanes);
        tail::spread(target, lanes);
    }

    /// The points in this block.
    fn lanes(&self) -> usize {
        T::LINE.min(self.shared.sample.points - self.block * T::LINE)
    }

    fn jets(&self) -> Jets<'a, T> {
        let Shared { architecture, plan, sample, .. } = self.shared;
        Jets {
            activation: architecture.activation,
            plan,
            pair_weights: sample.pair_weights.row(self.block),
        }
    }

    /// Runs a program of the network's channels and this block's coefficients.
    fn run(&mut self, program: &Program) {
        let Shared { plan, sample, .. } = self.shared;
        let channels = self.record.view().row(self.record.rows() - 1);
        let coefficients = &sample.coefficients[self.block * plan.coefficients() * T::LINE..];
        program.run(T::LINE, self.slots, |input, lanes| match input.checked_sub(plan.channels()) {
            Some(coefficient) => {
                lanes.copy_from_slice(&coefficients[coefficient * T::LINE..][..T::LINE])
            }
            None => lanes
                .iter_mut()
                .zip(&channels[input * T::LINE..][..T::LINE])
                .for_each(|(lane, n)| *lane = n.to_f64()),
        });
    }
}

/// Two ranges of rows that do not overlap.
fn two_parts<'a, T: Float>(
    record: &'a mut ViewMut<T>,
    first: Range<usize>,
    second: Range<usize>,
) -> (ViewMut<'a, T>, ViewMut<'a, T>) {
    let (all, split) = (0..record.columns(), first.start.max(second.start));
    let (above, below) = record.reborrow().split_rows(split);
    if first.start < split {
        (above.part(first, all.clone()), below.part(0..second.len(), all))
    } else {
        (below.part(0..first.len(), all.clone()), above.part(second, all))
    }
}
