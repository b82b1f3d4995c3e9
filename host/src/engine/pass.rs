//! One block of points through the networks and back, on one thread.

use std::ops::Range;

use hcpinn_core::Real;

use super::activation::{Forward, Jets, Reverse};
use super::layout::Layout;
use super::record::{Factors, Record, Rows};
use super::section::Path;
use super::{Plan, tail};
use crate::expr::Program;
use crate::linalg::{Float, Update, View, ViewMut, dispatch, product, vectorised};

/// A layer with this many weights costs more than packing a last block's lines does.
const WORTH_SQUEEZING: usize = 1 << 14;

/// What a pass works in, beside its record.
#[derive(Default)]
pub(super) struct Scratch<T> {
    /// For the networks that it does not differentiate by.
    others: Record<T>,
    /// A line for each channel of each network.
    channels: Vec<f64>,
    slots: Vec<f64>,
}

impl<T: Float> Scratch<T> {
    pub fn fit(&mut self, plan: &Plan) {
        self.channels.resize(plan.channels() * T::LINE, 0.0);
        self.slots.resize(plan.values.ops.len().max(plan.seeds.ops.len()) * T::LINE, 0.0);
    }
}

pub(super) struct Pass<'a, T> {
    own: Layers<'a, T>,
    scratch: &'a mut Scratch<T>,
}

/// One network at work on one block.
struct Layers<'a, T> {
    path: Path<'a, T>,
    /// Of all the networks.
    weights: &'a [T],
    /// One block of a record: a row for each neuron, with a line for each channel.
    record: ViewMut<'a, T>,
    block: usize,
}

impl<'a, T: Float> Pass<'a, T> {
    pub fn new(
        path: Path<'a, T>,
        weights: &'a [T],
        record: ViewMut<'a, T>,
        scratch: &'a mut Scratch<T>,
    ) -> Self {
        Self { own: Layers { path, weights, record, block: 0 }, scratch }
    }

    /// Writes the plan's outputs for a block, point by point, as far as `outputs` reaches.
    pub fn forward<U: Real>(&mut self, block: usize, outputs: &mut [U]) {
        let Layers { path: own, weights, .. } = self.own;
        self.own.block = block;
        self.own.forward(&mut self.scratch.channels);
        for path in own.section.paths().filter(|other| other.branch.unknown != own.branch.unknown) {
            Layers { path, weights, record: self.scratch.others.blocks(path, 1), block }
                .forward(&mut self.scratch.channels);
        }
        let values = &own.section.plan.values;
        self.run(values);
        for (lane, outputs) in outputs.chunks_exact_mut(values.outputs.len()).enumerate() {
            for (index, output) in outputs.iter_mut().enumerate() {
                *output = U::from_f64(values.output(index, T::LINE, &self.scratch.slots)[lane]);
            }
        }
    }

    /// After `forward`: finds the output's derivative by each channel and fitted parameter.
    pub fn seed(&mut self) {
        self.run(&self.own.path.section.plan.seeds);
    }

    /// After `seed`: a line of one of those.
    pub fn seeds(&self, variable: usize) -> &[f64] {
        self.own.path.section.plan.seeds.output(variable, T::LINE, &self.scratch.slots)
    }

    /// After `forward`: carries the output's derivative back, times `cotangent(lane, channel)`.
    pub fn reverse(&mut self, cotangent: impl Fn(usize, usize) -> f64) {
        self.seed();
        let (Path { section, branch, architecture, .. }, lanes) = (self.own.path, self.own.lanes());
        let seeded = self
            .own
            .record
            .row(Rows::of(architecture, architecture.layers().len() - 1).adjoints.start);
        for (channel, line) in seeded.chunks_exact_mut(T::LINE).enumerate() {
            let seeds = section.plan.seeds.output(
                branch.first_channel + channel,
                T::LINE,
                &self.scratch.slots,
            );
            for (lane, adjoint) in line.iter_mut().enumerate() {
                *adjoint = if lane < lanes {
                    T::from_f64(seeds[lane] * cotangent(lane, channel))
                } else {
                    T::ZERO
                };
            }
        }
        self.own.reverse();
    }

    /// A layer's inputs and adjoints, after `reverse`.
    pub fn factors(&self, layer: usize) -> Factors<'_, T> {
        Factors::of(self.own.record.view(), self.own.path.architecture, layer)
    }

    /// Runs a program of the channels, the fitted parameters and this block's coefficients.
    fn run(&mut self, program: &Program) {
        let (section, Scratch { channels, slots, .. }) =
            (self.own.path.section, &mut *self.scratch);
        let coefficients =
            &section.sample.coefficients[self.own.block * section.plan.coefficients() * T::LINE..];
        let (first_fitted, first_coefficient) =
            (channels.len() / T::LINE, channels.len() / T::LINE + section.fitted.len());
        vectorised(
            #[inline(always)]
            || {
                program.run(
                    T::LINE,
                    slots,
                    #[inline(always)]
                    |input, lanes| match input {
                        _ if input < first_fitted => {
                            lanes.copy_from_slice(&channels[input * T::LINE..][..T::LINE])
                        }
                        _ if input < first_coefficient => lanes
                            .fill(self.own.weights[section.fitted[input - first_fitted]].to_f64()),
                        _ => lanes.copy_from_slice(
                            &coefficients[(input - first_coefficient) * T::LINE..][..T::LINE],
                        ),
                    },
                )
            },
        );
    }
}

impl<'a, T: Float> Layers<'a, T> {
    /// Writes this network's share of `channels`.
    fn forward(&mut self, channels: &mut [f64]) {
        let Path { branch, inputs, architecture, weights, .. } = self.path;
        let (weights, jets, all) =
            (&self.weights[weights.clone()], self.jets(), 0..self.record.columns());
        let features = inputs
            .features
            .view()
            .part(self.block * branch.features..(self.block + 1) * branch.features, all.clone());
        self.record.reborrow().part(0..branch.features, all.clone()).copy_from(features);
        for (index, layer) in architecture.layers().enumerate() {
            let (rows, biases) = (Rows::of(architecture, index), &weights[layer.biases()]);
            self.multiply(
                rows.outputs.clone(),
                View::new(&weights[layer.matrix()], layer.inputs),
                rows.inputs,
            );
            let mut sums = self.record.reborrow().part(rows.outputs, all.clone());
            if index + 1 == architecture.layers().len() {
                sums.row(0)[..T::LINE].iter_mut().for_each(|sum| *sum = *sum + biases[0]);
                channels[branch.first_channel * T::LINE..]
                    .iter_mut()
                    .zip(sums.row(0))
                    .for_each(|(wide, sum)| *wide = sum.to_f64());
            } else {
                dispatch(Forward { jets, biases, sums });
            }
        }
    }

    /// Carries the last layer's adjoints back through the others.
    fn reverse(&mut self) {
        let (architecture, weights, jets) =
            (self.path.architecture, &self.weights[self.path.weights.clone()], self.jets());
        for (index, layer) in architecture.layers().enumerate().rev() {
            let rows = Rows::of(architecture, index);
            let (ones, zeros) = self.record.row(rows.inputs.end).split_at_mut(T::LINE);
            ones.fill(T::ONE);
            zeros.fill(T::ZERO);
            let Some(before) = index.checked_sub(1) else { break };
            let target = Rows::of(architecture, before).adjoints;
            self.multiply(
                target.clone(),
                View::new(&weights[layer.matrix()], layer.inputs).transposed(),
                rows.adjoints,
            );
            let (adjoints, outputs) = two_parts(&mut self.record, target, rows.inputs);
            dispatch(Reverse { jets, outputs: outputs.view(), adjoints });
        }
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
        T::LINE.min(self.path.section.rows.len() - self.block * T::LINE)
    }

    fn jets(&self) -> Jets<'a, T> {
        let Path { branch, inputs, architecture, .. } = self.path;
        Jets {
            activation: architecture.activation,
            layout: Layout::of(branch),
            pair_weights: inputs.pair_weights.row(self.block),
        }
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
