//! Keeps each layer's inputs Z and adjoints G for many blocks side by side. The gradient and the
//! kernel are both products of these, so neither needs the Jacobian.

use std::ops::Range;

use rayon::prelude::*;

use super::{Architecture, Shared};
use crate::linalg::{Float, Matrix, View};

/// One layer's rows of a record, with a column for each channel of each point.
#[derive(Clone, Copy)]
pub(super) struct Factors<'a, T> {
    /// Z, and below it what the bias multiplies: 1 in the value channel, and 0 in the others.
    pub inputs: View<'a, T>,
    pub adjoints: View<'a, T>,
}

#[derive(Default)]
pub(super) struct Record<T>(Matrix<T>);

/// The rows that the first `layers` layers take.
fn rows_of(architecture: &Architecture, layers: usize) -> usize {
    architecture.layers().take(layers).map(|layer| layer.inputs + 1 + layer.outputs).sum()
}

impl<T: Float> Record<T> {
    pub fn rows(architecture: &Architecture) -> usize {
        rows_of(architecture, usize::MAX)
    }

    /// Records the blocks from `first` on, as far as `outputs` reaches, and writes those outputs.
    /// Each point's adjoints are multiplied by `cotangent(point, output)`.
    pub fn fill(
        &mut self,
        shared: &Shared<T>,
        weights: &[T],
        first: usize,
        outputs: &mut [T],
        cotangent: impl Fn(usize, T) -> f64 + Sync,
    ) {
        let (span, task) = (shared.span(), shared.blocks_per_task());
        let (rows, columns) =
            (Self::rows(&shared.architecture), outputs.len().div_ceil(T::LINE) * span);
        if self.0.columns() < columns {
            self.0.reset(rows, columns);
        }
        let tiles = self.0.view_mut().part(0..rows, 0..columns).par_tiles(rows, task * span);
        tiles.zip(outputs.par_chunks_mut(task * T::LINE)).for_each(
            |((_, column, mut tile), outputs)| {
                shared.with_pass(weights, |pass| {
                    for (offset, outputs) in outputs.chunks_mut(T::LINE).enumerate() {
                        let block = first + column / span + offset;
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

    /// A layer's part, for some of the recorded blocks.
    pub fn factors(
        &self,
        shared: &Shared<T>,
        index: usize,
        blocks: Range<usize>,
    ) -> Factors<'_, T> {
        let (layer, first) =
            (shared.architecture.layer(index), rows_of(&shared.architecture, index));
        let (middle, span) = (first + layer.inputs + 1, shared.span());
        let rows = |rows| self.0.view().part(rows, blocks.start * span..blocks.end * span);
        Factors { inputs: rows(first..middle), adjoints: rows(middle..middle + layer.outputs) }
    }
}
