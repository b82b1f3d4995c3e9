//! The core's network on many points side by side: the same operations in the same order, so the same bits.

use std::mem::swap;

use hcpinn_algebra::vectorised;
use hcpinn_core::{Activation, Real};

use crate::Architecture;

pub const POINTS: usize = 32;
pub type Batch<T> = [T; POINTS];

/// The network's output. `layer` holds its inputs, and is then overwritten, as `next` is.
pub fn forward<T: Real>(
    architecture: &Architecture,
    weights: &[T],
    layer: &mut Vec<Batch<T>>,
    next: &mut Vec<Batch<T>>,
) -> Batch<T> {
    vectorised(
        #[inline(always)]
        || {
            let mut total = [T::ZERO; POINTS];
            add_shortcut(&mut total, layer, architecture.has_shortcut(0));
            for (index, shape) in architecture.layers().enumerate() {
                next.clear();
                for (row, &bias) in
                    weights[shape.matrix()].chunks_exact(shape.inputs).zip(&weights[shape.biases()])
                {
                    let mut sums = [bias; POINTS];
                    for (&weight, inputs) in row.iter().zip(&*layer) {
                        sums.iter_mut().zip(inputs).for_each(|(sum, &z)| *sum = *sum + z * weight);
                    }
                    next.push(sums);
                }
                match architecture.activation {
                    _ if index == architecture.output_index() => {}
                    // Spelt out, so that its loop holds no branch.
                    Activation::Tanh => activate(Activation::Tanh, next),
                    other => activate(other, next),
                }
                swap(layer, next);
                add_shortcut(&mut total, layer, architecture.has_shortcut(index + 1));
            }
            architecture
                .shortcut_factor::<T>()
                .map_or(layer[0], |factor| total.map(|sum| sum * factor))
        },
    )
}

#[inline(always)]
fn add_shortcut<T: Real>(total: &mut Batch<T>, layer: &[Batch<T>], has_shortcut: bool) {
    for values in layer.iter().filter(|_| has_shortcut) {
        total.iter_mut().zip(values).for_each(|(sum, &z)| *sum = *sum + z);
    }
}

#[inline(always)]
fn activate<T: Real>(activation: Activation, sums: &mut [Batch<T>]) {
    for sum in sums.as_flattened_mut() {
        *sum = activation.apply(*sum);
    }
}
