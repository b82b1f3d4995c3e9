//! Each layer's inputs Z and adjoints G, for blocks side by side. A pass works in a record, and
//! the gradient and the kernel are products of what it leaves there, so neither needs the Jacobian.

use std::ops::Range;

use rayon::prelude::*;

use super::pass::Pass;
use super::section::Path;
use super::{Architecture, tail};
use crate::linalg::{Float, Matrix, View, ViewMut};

/// One layer's rows of a record, with a column for each channel of each point.
#[derive(Clone, Copy)]
pub(super) struct Factors<'a, T> {
    /// Z, and below it what the bias multiplies: 1 in the value channel, and 0 in the others.
    pub inputs: View<'a, T>,
    /// The derivatives of the plan's output by the layer's sums.
    pub adjoints: View<'a, T>,
}

impl<'a, T: Float> Factors<'a, T> {
    pub fn of(record: View<'a, T>, architecture: &Architecture, layer: usize) -> Self {
        let (rows, all) = (Rows::of(architecture, layer), 0..record.columns());
        Self {
            inputs: record.part(rows.inputs.start..rows.adjoints.start, all.clone()),
            adjoints: record.part(rows.adjoints, all),
        }
    }
}

/// Where a layer lies in a record. Its outputs are the next layer's inputs.
pub(super) struct Rows {
    pub inputs: Range<usize>,
    pub adjoints: Range<usize>,
    pub outputs: Range<usize>,
}

impl Rows {
    pub fn of(architecture: &Architecture, layer: usize) -> Self {
        let sizes = &architecture.sizes;
        let first: usize = sizes[..=layer].windows(2).map(|pair| pair[0] + 1 + pair[1]).sum();
        let (middle, count) = (first + sizes[layer] + 1, sizes[layer + 1]);
        Self {
            inputs: first..middle - 1,
            adjoints: middle..middle + count,
            outputs: middle + count..middle + 2 * count,
        }
    }

    pub fn count(architecture: &Architecture) -> usize {
        Self::of(architecture, architecture.sizes.len() - 2).outputs.end
    }
}

#[derive(Default)]
pub(super) struct Record<T>(Matrix<T>);

impl<T: Float> Record<T> {
    /// Room for this many blocks.
    pub fn blocks(&mut self, path: Path<T>, count: usize) -> ViewMut<'_, T> {
        let (rows, columns) = (Rows::count(path.architecture), count * path.span());
        if self.0.rows() < rows || self.0.columns() < columns {
            self.0.reset(rows.max(self.0.rows()), columns.max(self.0.columns()));
        }
        self.0.view_mut().part(0..rows, 0..columns)
    }

    /// Records the blocks from `first` on, as far as `outputs` reaches, and writes those outputs.
    /// A pass takes `together` of them. Each point's adjoints are multiplied by `cotangent(point, output)`.
    pub fn fill(
        &mut self,
        path: Path<T>,
        weights: &[T],
        (first, together): (usize, usize),
        outputs: &mut [T],
        cotangent: impl Fn(usize, T) -> f64 + Sync,
    ) -> ViewMut<'_, T> {
        let (span, task) = (path.span(), path.blocks_per_task().next_multiple_of(together));
        let mut record = self.blocks(path, outputs.len().div_ceil(T::LINE));
        let rows = record.rows();
        let tiles = record.reborrow().par_tiles(rows, task * span);
        tiles.zip(outputs.par_chunks_mut(task * T::LINE)).for_each(
            |((_, column, mut tile), outputs)| {
                path.section.with_workspace(|_, scratch| {
                    for (outputs, offset) in
                        outputs.chunks_mut(together * T::LINE).zip((0..).step_by(together))
                    {
                        let (block, end) = (
                            first + column / span + offset,
                            offset + outputs.len().div_ceil(T::LINE),
                        );
                        let own = tile.reborrow().part(0..rows, offset * span..end * span);
                        let mut pass = Pass::new(path, weights, block, own, scratch);
                        pass.forward(outputs);
                        pass.reverse(|point, _| cotangent(block * T::LINE + point, outputs[point]));
                    }
                });
            },
        );
        record
    }
}

/// A record of this many points without the columns that none of them uses.
pub(super) fn without_spare_lanes<T: Float>(
    mut record: ViewMut<T>,
    points: usize,
    span: usize,
) -> ViewMut<T> {
    let (rows, start) = (0..record.rows(), points / T::LINE * span);
    let last = start..record.columns();
    let used = tail::squeeze(record.reborrow().part(rows.clone(), last), points % T::LINE);
    record.part(rows, 0..start + used)
}
