//! Keeps each layer's inputs Z and adjoints G for many blocks side by side. The gradient and the
//! kernel are both products of these, so neither needs the Jacobian.

use std::ops::Range;

use rayon::prelude::*;

use super::Engine;
use crate::linalg::{Float, View};

/// One layer's rows of the record, with a column for each channel of each point.
#[derive(Clone, Copy)]
pub(super) struct Factors<'a, T> {
    /// Z, and below it what the bias multiplies: 1 in the value channel, and 0 in the others.
    pub inputs: View<'a, T>,
    pub adjoints: View<'a, T>,
}

impl<T: Float> Engine<T> {
    /// The bytes that recording one block takes.
    pub(super) fn record_bytes_per_block(&self) -> usize {
        self.first_row_of(self.shared.architecture.layers().len())
            * self.shared.span()
            * size_of::<T>()
    }

    fn first_row_of(&self, layer: usize) -> usize {
        self.shared
            .architecture
            .layers()
            .take(layer)
            .map(|layer| layer.inputs + 1 + layer.outputs)
            .sum()
    }

    /// Records `blocks`, with each point's adjoints times `cotangent(point, output)`, and writes
    /// the outputs of their points.
    pub(super) fn record(
        &mut self,
        weights: &[T],
        blocks: Range<usize>,
        outputs: &mut [T],
        cotangent: impl Fn(usize, T) -> f64 + Sync,
    ) {
        let (span, task) = (self.shared.span(), self.shared.blocks_per_task());
        let (rows, columns) =
            (self.first_row_of(self.shared.architecture.layers().len()), blocks.len() * span);
        if self.record.columns() < columns {
            self.record.reset(rows, columns);
        }
        let shared = &self.shared;
        let tiles = self.record.view_mut().part(0..rows, 0..columns).par_tiles(rows, task * span);
        tiles.zip(outputs.par_chunks_mut(task * T::LINE)).for_each(
            |((_, column, mut tile), outputs)| {
                shared.with_pass(weights, |pass| {
                    for (offset, outputs) in outputs.chunks_mut(T::LINE).enumerate() {
                        let block = blocks.start + column / span + offset;
                        pass.forward(block, outputs);
                        pass.reverse(|lane| cotangent(block * T::LINE + lane, outputs[lane]));
                        let mut rest =
                            tile.reborrow().part(0..rows, offset * span..(offset + 1) * span);
                        for (index, layer) in shared.architecture.layers().enumerate() {
                            let (mut inputs, mut ones, mut adjoints);
                            (inputs, rest) = rest.split_rows(layer.inputs);
                            (ones, rest) = rest.split_rows(1);
                            (adjoints, rest) = rest.split_rows(layer.outputs);
                            inputs.copy_from(pass.inputs(index));
                            ones.row(0)[..T::LINE].fill(T::ONE);
                            adjoints.copy_from(pass.adjoints(index));
                        }
                    }
                });
            },
        );
    }

    /// A layer's part of the record, for some of the blocks in it.
    pub(super) fn factors(&self, index: usize, blocks: Range<usize>) -> Factors<'_, T> {
        let (layer, first) = (self.shared.architecture.layer(index), self.first_row_of(index));
        let (middle, span) = (first + layer.inputs + 1, self.shared.span());
        let rows = |rows| self.record.view().part(rows, blocks.start * span..blocks.end * span);
        Factors { inputs: rows(first..middle), adjoints: rows(middle..middle + layer.outputs) }
    }
}
