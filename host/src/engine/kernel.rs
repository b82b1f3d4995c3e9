//! The kernel J Jᵀ without J: a layer's share is Σ (Z_c Z_c′ᵀ) ∘ (G_c G_c′ᵀ) over channels c, c′.

use rayon::prelude::*;

use super::Engine;
use super::record::{Factors, Rows};
use crate::linalg::{Float, Matrix, Update, View, ViewMut, product};

impl<T: Float> Engine<T> {
    /// The bytes that `kernel` needs beside its result.
    pub fn kernel_bytes(&self) -> usize {
        Rows::count(&self.shared.architecture)
            * self.shared.blocks()
            * self.shared.span()
            * size_of::<T>()
    }

    /// The multiply-adds that `kernel` spends on one entry.
    pub fn kernel_work_per_entry(&self) -> usize {
        Rows::count(&self.shared.architecture) * self.shared.plan.channels().pow(2)
    }

    /// Writes the residuals, and the upper triangle of J Jᵀ.
    pub fn kernel(&mut self, weights: &[T], residuals: &mut [T], kernel: &mut Matrix<T>) {
        let (points, span) = (self.points(), self.shared.span());
        let shared = &self.shared;
        let record = self.record.fill(shared, weights, 0, residuals, |_, _| 1.0);
        let factors = |layer, block: usize| {
            let own = record.view().part(0..record.rows(), block * span..(block + 1) * span);
            Factors::of(own, &shared.architecture, layer)
        };
        kernel.reset(points, points);

        kernel.view_mut().par_tiles(points, T::LINE).rev().for_each(|(_, column, mut strip)| {
            let block = column / T::LINE;
            let (mut inputs, mut adjoints) = (Gram::new(span), Gram::new(span));
            for layer in 0..shared.architecture.layers().len() {
                let right = factors(layer, block);
                inputs.right.assign(right.inputs);
                adjoints.right.assign(right.adjoints);
                for other in 0..=block {
                    let left = factors(layer, other);
                    let (rows, columns) =
                        (other * T::LINE..points.min((other + 1) * T::LINE), 0..strip.columns());
                    let tile = strip.reborrow().part(rows, columns);
                    add_channel_pairs(tile, inputs.with(left.inputs), adjoints.with(left.adjoints));
                }
            }
        });
    }
}

/// Products of one block's columns with those of others.
struct Gram<T> {
    right: Matrix<T>,
    left: Matrix<T>,
    result: Matrix<T>,
}

impl<T: Float> Gram<T> {
    fn new(span: usize) -> Self {
        Self {
            right: Matrix::default(),
            left: Matrix::default(),
            result: Matrix::zeros(span, span),
        }
    }

    fn with(&mut self, left: View<T>) -> View<'_, T> {
        self.left.assign(left);
        product(
            self.result.view_mut(),
            Update::Replace,
            self.left.view().transposed(),
            self.right.view(),
        );
        self.result.view()
    }
}

fn add_channel_pairs<T: Float>(mut tile: ViewMut<T>, inputs: View<T>, adjoints: View<T>) {
    for lane in 0..tile.rows() {
        let target = tile.row(lane);
        for row in (lane..inputs.rows()).step_by(T::LINE) {
            for (z, g) in
                inputs.row(row).chunks_exact(T::LINE).zip(adjoints.row(row).chunks_exact(T::LINE))
            {
                target
                    .iter_mut()
                    .zip(z.iter().zip(g))
                    .for_each(|(sum, (&z, &g))| *sum = *sum + z * g);
            }
        }
    }
}
