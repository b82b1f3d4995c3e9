//! Gradients by the weights: for each layer, G Zᵀ.
//!
//! The points are split into a few groups, each with a gradient of its own, so that a core mostly
//! reads what it wrote itself. The split depends on the problem alone, and the groups are added in
//! order. Idle threads still share the work within a group.

use std::array;

use rayon::prelude::*;

use super::Engine;
use super::record::{Factors, Record, without_spare_lanes};
use crate::linalg::{Float, Update, ViewMut, add_scaled, dot, gemm};

const MOST_GROUPS: usize = 16;
/// The most memory that the groups' own gradients may take.
const MOST_GROUP_BYTES: usize = 128 << 20;
/// A group records this many blocks at a time, so memory does not grow with the points.
const BATCH: usize = 8;
/// A layer with no more inputs or outputs than this would leave most of a tile's lanes idle.
const THIN: usize = 6;
/// Multiply-adds in one thread's share of a layer's dot products, or of the groups' sum.
const SHARE: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Group<T> {
    record: Record<T>,
    /// Empty in the first group, which writes to the result.
    gradient: Vec<T>,
}

impl<T: Float> Engine<T> {
    /// Writes the residuals and the gradient of their mean square.
    pub fn gradient(&mut self, weights: &[T], residuals: &mut [T], gradient: &mut [T]) {
        let factor = 2.0 / self.points() as f64;
        self.pull_back(weights, residuals, gradient, |_, residual| factor * residual.to_f64());
    }

    /// Writes the residuals and Jᵀc, where c is `cotangent(point, residual)`.
    pub fn pull_back(
        &mut self,
        weights: &[T],
        residuals: &mut [T],
        result: &mut [T],
        cotangent: impl Fn(usize, T) -> f64 + Sync,
    ) {
        let shared = &self.shared;
        let wanted = (shared.blocks() * shared.span() / 64)
            .isqrt()
            .min(MOST_GROUP_BYTES / size_of_val(weights));
        let count = shared.blocks().min(1 << wanted.clamp(1, MOST_GROUPS).ilog2());
        self.groups.resize_with(count, Group::default);
        let mut rest = residuals;
        // The last group gets the odd block, which is often nearly empty.
        let shares: [_; MOST_GROUPS] = array::from_fn(|group| {
            let [first, end] = [group, group + 1].map(|edge| edge * shared.blocks() / count);
            let length = rest.len().min((end - first) * T::LINE);
            (first, rest.split_off_mut(..length).unwrap_or_default())
        });
        let (first, others) = self.groups.split_at_mut(1);

        let results = rayon::iter::once((&mut first[0].record, &mut *result)).chain(
            others.par_iter_mut().map(|group| {
                group.gradient.resize(weights.len(), T::ZERO);
                (&mut group.record, group.gradient.as_mut_slice())
            }),
        );
        results.zip(shares).with_max_len(1).for_each(|((record, result), (first, residuals))| {
            let blocks = residuals.len().div_ceil(T::LINE);
            let batch = blocks.div_ceil(blocks.div_ceil(BATCH));
            for (index, residuals) in residuals.chunks_mut(batch * T::LINE).enumerate() {
                let filled =
                    record.fill(shared, weights, first + index * batch, residuals, &cotangent);
                let filled = without_spare_lanes(filled, residuals.len(), shared.span());
                let update = if index == 0 { Update::Replace } else { Update::Add };
                for (index, layer) in shared.architecture.layers().enumerate() {
                    let (matrix, biases) = result[layer.all()].split_at_mut(layer.matrix().len());
                    add_layer(
                        Factors::of(filled.view(), &shared.architecture, index),
                        matrix,
                        biases,
                        update,
                    );
                }
            }
        });
        result.par_chunks_mut(SHARE).enumerate().for_each(|(index, sums)| {
            for group in &*others {
                add_scaled(sums, T::ONE, &group.gradient[index * SHARE..][..sums.len()]);
            }
        });
    }
}

fn add_layer<T: Float>(
    Factors { inputs, adjoints }: Factors<T>,
    matrix: &mut [T],
    biases: &mut [T],
    update: Update,
) {
    let (width, columns) = (inputs.rows() - 1, inputs.columns());
    // Updates each entry with the product of the row of adjoints and the row of inputs it names.
    let by_dots = |entries: &mut [T], rows: &(dyn Fn(usize) -> (usize, usize) + Sync)| {
        entries.par_iter_mut().with_min_len(SHARE.div_ceil(columns)).enumerate().for_each(
            |(index, entry)| {
                let (neuron, input) = rows(index);
                let sum = dot(adjoints.row(neuron), inputs.row(input));
                *entry = if update == Update::Add { *entry + sum } else { sum };
            },
        );
    };
    by_dots(biases, &|neuron| (neuron, width));
    if width.min(adjoints.rows()) <= THIN {
        by_dots(matrix, &|index| (index / width, index % width));
    } else {
        gemm(
            ViewMut::new(matrix, width),
            update,
            adjoints,
            inputs.part(0..width, 0..columns).transposed(),
        );
    }
}
