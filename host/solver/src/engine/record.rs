//! Each layer's inputs Z and adjoints G, for blocks side by side. A pass works in a record, and
//! the gradient and the kernel are products of what it leaves there, so neither needs the Jacobian.

use std::ops::Range;

use hcpinn_algebra::{Float, Matrix, View, ViewMut};
use hcpinn_model::Architecture;

use super::tail;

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
        let rows = Rows::of(architecture, layer);
        let all = 0..record.columns();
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
        let middle = first + sizes[layer] + 1;
        let count = sizes[layer + 1];
        Self {
            inputs: first..middle - 1,
            adjoints: middle..middle + count,
            outputs: middle + count..middle + 2 * count,
        }
    }

    pub fn count(architecture: &Architecture) -> usize {
        Self::of(architecture, architecture.output_index()).outputs.end
    }
}

#[derive(Default)]
pub(super) struct Record<T>(Matrix<T>);

impl<T: Float> Record<T> {
    /// Room for this many columns of a network.
    pub fn room(&mut self, architecture: &Architecture, columns: usize) -> ViewMut<'_, T> {
        let rows = Rows::count(architecture);
        if self.0.rows() < rows || self.0.columns() < columns {
            self.0.reset(rows.max(self.0.rows()), columns.max(self.0.columns()));
        }
        self.0.view_mut().part(0..rows, 0..columns)
    }
}

/// A record of this many points without the columns that none of them uses.
pub(super) fn without_spare_lanes<T: Float>(
    mut record: ViewMut<T>,
    points: usize,
    span: usize,
) -> ViewMut<T> {
    let rows = 0..record.rows();
    let start = points / T::LINE * span;
    let last = start..record.columns();
    let used = tail::squeeze(record.reborrow().part(rows.clone(), last), points % T::LINE);
    record.part(rows, 0..start + used)
}

/// What a pass works in, beside its record.
#[derive(Default)]
pub(super) struct Scratch<T> {
    /// For the networks that it does not differentiate by.
    pub others: Record<T>,
    /// For each block, a line for each channel of each network.
    pub channels: Vec<f64>,
    pub slots: Vec<f64>,
}

/// What one group of points adds up its gradient in.
#[derive(Default)]
pub(super) struct Group<T> {
    pub record: Record<T>,
    /// Empty in the first group, which works in the result.
    pub gradient: Vec<T>,
}
