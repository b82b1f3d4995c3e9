//! One network's layers on a few blocks of points, forward and in reverse.

use std::ops::Range;

use hcpinn_algebra::{Float, Update, View, ViewMut, add_scaled, dispatch, product};

use super::activation::{Forward, Jets, Reverse};
use super::layout::Layout;
use super::record::Rows;
use super::section::Route;
use super::tail;

/// A layer with this many weights costs more than packing a last block's lines does.
const WORTH_SQUEEZING: usize = 1 << 14;

pub(super) struct Layers<'a, T> {
    pub route: Route<'a, T>,
    /// Of all the networks.
    pub weights: &'a [T],
    /// A row for each neuron, with a line for each channel of each block.
    pub record: ViewMut<'a, T>,
    pub blocks: Range<usize>,
}

impl<'a, T: Float> Layers<'a, T> {
    /// Writes this network's share of `channels`, which has all the networks' for each block in turn.
    pub fn forward(&mut self, channels: &mut [f64]) {
        let Route { section, branch, inputs, architecture, weights } = self.route;
        let weights = &self.weights[weights.clone()];
        let jets = self.jets();
        for (block, columns) in self.by_block() {
            let features = block * branch.features..(block + 1) * branch.features;
            let features = inputs.features.view().part(features, 0..columns.len());
            self.record.reborrow().part(0..branch.features, columns).copy_from(features);
        }
        for (index, layer) in architecture.layers().enumerate() {
            let rows = Rows::of(architecture, index);
            let biases = &weights[layer.biases()];
            self.multiply(
                rows.outputs.clone(),
                View::new(&weights[layer.matrix()], layer.inputs),
                rows.inputs,
            );
            for (block, columns) in self.by_block() {
                let mut sums = self.record.reborrow().part(rows.outputs.clone(), columns);
                if index < architecture.output_index() {
                    dispatch(Forward { jets: jets(block), biases, sums });
                } else {
                    sums.row(0)[..T::LINE].iter_mut().for_each(|sum| *sum = *sum + biases[0]);
                }
            }
        }
        let output = Rows::of(architecture, architecture.output_index()).outputs.start;
        if let Some(factor) = architecture.shortcut_factor() {
            self.record.row(output).fill(T::ZERO);
            let shortcuts = architecture.shortcuts();
            for row in shortcuts.flat_map(|depth| Rows::of(architecture, depth).inputs) {
                self.add_row(output, factor, row);
            }
        }
        for (block, columns) in self.by_block() {
            let first =
                (block - self.blocks.start) * section.plan.channels() + branch.first_channel;
            channels[first * T::LINE..]
                .iter_mut()
                .zip(&self.record.row(output)[columns])
                .for_each(|(wide, sum)| *wide = sum.to_f64());
        }
    }

    /// Carries the output's adjoints back through the layers.
    pub fn reverse(&mut self) {
        let architecture = self.route.architecture;
        let weights = &self.weights[self.route.weights.clone()];
        let jets = self.jets();
        let output = Rows::of(architecture, architecture.output_index()).adjoints.start;
        let factor = architecture.shortcut_factor();
        for index in (0..=architecture.output_index()).rev() {
            let rows = Rows::of(architecture, index);
            let for_biases = self.record.row(rows.inputs.end);
            for_biases.fill(T::ZERO);
            for_biases
                .chunks_exact_mut(self.route.span())
                .for_each(|block| block[..T::LINE].fill(T::ONE));
            let Some(before) = index.checked_sub(1) else { break };
            let target = Rows::of(architecture, before).adjoints;
            if index < architecture.layers().len() {
                let layer = architecture.layer(index);
                let matrix = View::new(&weights[layer.matrix()], layer.inputs);
                self.multiply(target.clone(), matrix.transposed(), rows.adjoints);
            } else {
                target.clone().for_each(|row| self.record.row(row).fill(T::ZERO));
            }
            if let Some(factor) = factor.filter(|_| architecture.has_shortcut(index)) {
                target.clone().for_each(|row| self.add_row(row, factor, output));
            }
            for (block, columns) in self.by_block() {
                let (adjoints, outputs) =
                    two_parts(&mut self.record, [target.clone(), rows.inputs.clone()], columns);
                dispatch(Reverse { jets: jets(block), outputs: outputs.view(), adjoints });
            }
        }
    }

    /// The row `target` gains `factor` times the row `source`.
    fn add_row(&mut self, target: usize, factor: T, source: usize) {
        let columns = 0..self.record.columns();
        let rows = [target..target + 1, source..source + 1];
        let (mut target, mut source) = two_parts(&mut self.record, rows, columns);
        add_scaled(target.row(0), factor, source.row(0));
    }

    /// Each block, with its columns of the record.
    pub fn by_block(&self) -> impl Iterator<Item = (usize, Range<usize>)> + use<T> {
        let span = self.route.span();
        self.blocks
            .clone()
            .enumerate()
            .map(move |(index, block)| (block, index * span..(index + 1) * span))
    }

    /// The points in a block.
    pub fn lanes(&self, block: usize) -> usize {
        T::LINE.min(self.route.section.rows.len() - block * T::LINE)
    }

    /// The rows `target` become `matrix` times the rows `source`.
    fn multiply(&mut self, target: Range<usize>, matrix: View<T>, source: Range<usize>) {
        let lanes = self.lanes(self.blocks.end - 1);
        let columns = self.record.columns();
        let (mut target, mut source) = two_parts(&mut self.record, [target, source], 0..columns);
        if 2 * lanes > T::LINE || matrix.rows() * matrix.columns() < WORTH_SQUEEZING {
            return product(target, Update::Replace, matrix, source.view());
        }
        let last = columns - self.route.span();
        let used = last + tail::squeeze(source.reborrow().split_columns(last).1, lanes);
        let filled = target.reborrow().split_columns(used.next_multiple_of(T::LINE)).0;
        product(filled, Update::Replace, matrix, source.view());
        tail::spread(source.split_columns(last).1, lanes);
        tail::spread(target.split_columns(last).1, lanes);
    }

    /// By block.
    fn jets(&self) -> impl Fn(usize) -> Jets<'a, T> + use<'a, T> {
        let Route { branch, inputs, architecture, .. } = self.route;
        let activation = architecture.activation;
        let layout = Layout::of(branch);
        move |block| Jets { activation, layout, pair_weights: inputs.pair_weights.row(block) }
    }
}

/// Two ranges of rows that do not overlap.
#[inline]
fn two_parts<'a, T: Float>(
    record: &'a mut ViewMut<T>,
    [first, second]: [Range<usize>; 2],
    columns: Range<usize>,
) -> (ViewMut<'a, T>, ViewMut<'a, T>) {
    let split = first.start.max(second.start);
    let (above, below) = record.reborrow().split_rows(split);
    if first.start < split {
        (above.part(first, columns.clone()), below.part(0..second.len(), columns))
    } else {
        (below.part(0..first.len(), columns.clone()), above.part(second, columns))
    }
}
