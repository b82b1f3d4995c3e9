//! Gradients by the weights: for each layer, G Zᵀ.
//!
//! The points are split into a few groups, each with a gradient of its own, so that a core mostly
//! reads what it wrote itself. The split depends on the problem alone, and the groups are added in
//! order. Idle threads still share the work within a group.

use std::array;
use std::mem::replace;

use hcpinn_algebra::{Float, Update, ViewMut, add_scaled, dots, gemm};
use rayon::prelude::*;

use super::record::{Factors, Group, without_spare_lanes};
use super::section::Route;
use super::stack::Engine;

const MOST_GROUPS: usize = 16;
/// The most memory that the groups' own gradients may take.
const MOST_GROUP_BYTES: usize = 128 << 20;
/// A group records this many blocks at a time, so memory does not grow with the points.
const BATCH: usize = 8;

/// Weights in one thread's share of the groups' sum.
const SHARE: usize = 1 << 16;

impl<T: Float> Engine<T> {
    /// Writes the residuals and the gradient of their loss.
    pub fn gradient(&mut self, weights: &[T], residuals: &mut [T], gradient: &mut [T]) {
        let factor = 2.0 / self.rows_of(0).len() as f64;
        self.pull_back(weights, residuals, gradient, |_, residual| factor * residual.to_f64());
    }

    /// Writes the residuals and Jᵀc, where c is `cotangent(row, residual)`.
    pub fn pull_back(
        &mut self,
        weights: &[T],
        residuals: &mut [T],
        result: &mut [T],
        cotangent: impl Fn(usize, T) -> f64 + Sync,
    ) {
        let mut is_begun = self.networks.each.map(|_| false);
        for section in &self.sections {
            let cotangent = |point, residual| cotangent(section.rows.start + point, residual);
            for route in section.routes() {
                let update = if replace(&mut is_begun[route.branch.network], true) {
                    Update::Add
                } else {
                    Update::Replace
                };
                let residuals = &mut residuals[section.rows.clone()];
                let result = &mut result[route.weights.clone()];
                pull_back_along(
                    route,
                    &mut self.groups,
                    weights,
                    residuals,
                    (result, update),
                    cotangent,
                );
            }
        }
        for network in self.networks.each.ids().filter(|&network| !is_begun[network]) {
            result[self.networks.weights_of(network)].fill(T::ZERO);
        }
        result[self.networks.fitted_weights()].fill(T::ZERO);
        for section in &self.sections {
            section.visit_fitted(weights, |row, weight, slope| {
                result[weight] =
                    result[weight] + T::from_f64(slope * cotangent(row, residuals[row]))
            });
        }
    }
}

/// One section's share of one network's weights, which replaces the result or is added to it.
fn pull_back_along<T: Float>(
    route: Route<T>,
    groups: &mut Vec<Group<T>>,
    weights: &[T],
    residuals: &mut [T],
    (result, first_update): (&mut [T], Update),
    cotangent: impl Fn(usize, T) -> f64 + Sync,
) {
    let blocks = route.section.blocks();
    let length = result.len();
    let wanted = (blocks * route.span() / 64).isqrt().min(MOST_GROUP_BYTES / size_of_val(result));
    let count = blocks.min(1 << wanted.clamp(1, MOST_GROUPS).ilog2());
    groups.resize_with(count.max(groups.len()), Group::default);
    let mut rest = residuals;
    // The last group gets the odd block, which is often nearly empty.
    let shares: [_; MOST_GROUPS] = array::from_fn(|group| {
        let [first, end] = [group, group + 1].map(|edge| edge * blocks / count);
        let length = rest.len().min((end - first) * T::LINE);
        (first, rest.split_off_mut(..length).unwrap_or_default())
    });
    let (first, others) = groups[..count].split_at_mut(1);

    let results = rayon::iter::once((&mut first[0].record, &mut *result, first_update)).chain(
        others.par_iter_mut().map(|group| {
            group.gradient.resize(length.max(group.gradient.len()), T::ZERO);
            (&mut group.record, &mut group.gradient[..length], Update::Replace)
        }),
    );
    results.zip(shares).with_max_len(1).for_each(
        |((record, result, update), (first, residuals))| {
            let blocks = residuals.len().div_ceil(T::LINE);
            let batch = blocks.div_ceil(blocks.div_ceil(BATCH));
            let together = route.blocks_per_pass(batch * count);
            for (index, residuals) in residuals.chunks_mut(batch * T::LINE).enumerate() {
                let filled = record.fill(
                    route,
                    weights,
                    (first + index * batch, together),
                    residuals,
                    &cotangent,
                );
                let filled = without_spare_lanes(filled, residuals.len(), route.span());
                let update = if index == 0 { update } else { Update::Add };
                for (index, layer) in route.architecture.layers().enumerate() {
                    let (matrix, biases) = result[layer.all()].split_at_mut(layer.matrix().len());
                    add_layer(
                        Factors::of(filled.view(), route.architecture, index),
                        layer.is_thin(),
                        matrix,
                        biases,
                        update,
                    );
                }
            }
        },
    );
    result.par_chunks_mut(SHARE).enumerate().for_each(|(index, sums)| {
        for group in &*others {
            add_scaled(sums, T::ONE, &group.gradient[index * SHARE..][..sums.len()]);
        }
    });
}

fn add_layer<T: Float>(
    Factors { inputs, adjoints }: Factors<T>,
    is_thin: bool,
    matrix: &mut [T],
    biases: &mut [T],
    update: Update,
) {
    let width = inputs.rows() - 1;
    let all = 0..inputs.columns();
    dots(ViewMut::new(biases, 1), update, adjoints, inputs.part(width..width + 1, all.clone()));
    let matrix = ViewMut::new(matrix, width);
    let inputs = inputs.part(0..width, all);
    if is_thin {
        dots(matrix, update, adjoints, inputs);
    } else {
        gemm(matrix, update, adjoints, inputs.transposed());
    }
}
