//! Gradients by the weights: for each layer, G Zᵀ.

use rayon::prelude::*;

use super::Engine;
use super::record::Factors;
use crate::linalg::{Float, Update, ViewMut, dot, gemm};

/// Points go in batches whose record is about this large, so memory does not grow with them.
const BATCH_BYTES: usize = 32 << 20;
const BLOCKS_PER_BATCH: std::ops::RangeInclusive<usize> = 8..=128;
/// A layer with no more inputs or outputs than this would leave most of a tile's lanes idle.
const THIN: usize = 6;
/// Multiply-adds in one thread's share of a layer's dot products.
const DOT_WORK: usize = 100_000;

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
        let batch = (BATCH_BYTES / self.record_bytes_per_block())
            .clamp(*BLOCKS_PER_BATCH.start(), *BLOCKS_PER_BATCH.end());
        for (index, residuals) in residuals.chunks_mut(batch * T::LINE).enumerate() {
            let blocks = residuals.len().div_ceil(T::LINE);
            self.record(weights, index * batch..index * batch + blocks, residuals, &cotangent);
            self.add_layers(
                0,
                blocks,
                result,
                if index == 0 { Update::Replace } else { Update::Add },
            );
        }
    }

    /// Updates the gradient of the layers from `index` on, side by side.
    fn add_layers(&self, index: usize, blocks: usize, result: &mut [T], update: Update) {
        if result.is_empty() {
            return;
        }
        let layer = self.shared.architecture.layer(index);
        let (own, later) = result.split_at_mut(layer.all().len());
        let (matrix, biases) = own.split_at_mut(layer.matrix().len());
        rayon::join(
            || add_layer(self.factors(index, 0..blocks), matrix, biases, update),
            || self.add_layers(index + 1, blocks, later, update),
        );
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
        entries.par_iter_mut().with_min_len(DOT_WORK.div_ceil(columns)).enumerate().for_each(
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
