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
                    _ if index + 1 == architecture.layers().len() => {}
                    // Spelt out, so that its loop holds no branch.
                    Activation::Tanh => activate(Activation::Tanh, next),
                    other => activate(other, next),
                }
                swap(layer, next);
            }
            layer[0]
        },
    )
}

#[inline(always)]
fn activate<T: Real>(activation: Activation, sums: &mut [Batch<T>]) {
    for sum in sums.as_flattened_mut() {
        *sum = activation.apply(*sum);
    }
}
