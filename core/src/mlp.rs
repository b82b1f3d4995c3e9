//! A multilayer perceptron over borrowed weights.

use core::mem::swap;
use core::slice::Windows;

use crate::{Activation, Error, Number, Real};

/// A multilayer perceptron whose last layer is linear, or whose output is a sum of
/// [shortcuts](Self::with_shortcuts). It borrows its weights, so they can stay in flash.
#[derive(Clone, Copy, Debug)]
pub struct Mlp<'a, T> {
    pub(crate) sizes: &'a [usize],
    pub(crate) weights: &'a [T],
    pub(crate) activation: Activation,
    /// The layers from one shortcut to the next, or 0 if it has none.
    pub(crate) spacing: usize,
}

impl<'a, T: Real> Mlp<'a, T> {
    /// `sizes` runs from the inputs to the outputs. `weights` holds, layer by layer, the matrix
    /// (`[out][in]`) and then the biases.
    pub fn new(
        sizes: &'a [usize],
        weights: &'a [T],
        activation: Activation,
    ) -> Result<Self, Error> {
        Self::checked(sizes, weights, activation, 0)
    }

    /// The deep, narrow network of arXiv 2511.05585. Its one output has no weights: it is the sum
    /// of the inputs and of every `spacing`-th hidden layer, times 1/√M for those M values.
    ///
    /// `sizes` ends in 1, and `spacing` divides the number of hidden layers.
    pub fn with_shortcuts(
        sizes: &'a [usize],
        weights: &'a [T],
        activation: Activation,
        spacing: usize,
    ) -> Result<Self, Error> {
        match sizes {
            [_, hidden @ .., 1] if !hidden.is_empty() && hidden.len().is_multiple_of(spacing) => {
                Self::checked(sizes, weights, activation, spacing)
            }
            _ => Err(Error::Layers),
        }
    }

    fn checked(
        sizes: &'a [usize],
        weights: &'a [T],
        activation: Activation,
        spacing: usize,
    ) -> Result<Self, Error> {
        if sizes.len() < 2 || sizes.contains(&0) {
            return Err(Error::Layers);
        }
        let network = Self { sizes, weights, activation, spacing };
        let count = network.layers().try_fold(0usize, |count, layer| {
            count.checked_add(layer[0].checked_add(1)?.checked_mul(layer[1])?)
        });
        if count == Some(weights.len()) { Ok(network) } else { Err(Error::Weights) }
    }

    /// The inputs and the outputs of each layer that has weights.
    pub(crate) fn layers(&self) -> Windows<'a, usize> {
        let before_the_sum = self.sizes.split_last().filter(|_| self.spacing > 0);
        before_the_sum.map_or(self.sizes, |(_, sizes)| sizes).windows(2)
    }

    /// Whether the values after this many layers go straight to the output.
    pub(crate) fn has_shortcut(&self, depth: usize) -> bool {
        depth.checked_rem(self.spacing) == Some(0)
    }

    /// What multiplies the sum of the shortcuts, if it has any.
    pub fn shortcut_factor(&self) -> Option<T> {
        let (_, sizes) = self.sizes.split_last().filter(|_| self.spacing > 0)?;
        let summed = sizes.iter().enumerate().filter(|&(depth, _)| self.has_shortcut(depth));
        let count: usize = summed.map(|(_, &size)| size).sum();
        // By way of `f32`, which keeps the routines for `f64` off a chip.
        let count = T::from_f64((count as f32).into());
        Some(T::ONE / T::sqrt(count))
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.sizes.first().copied().unwrap_or(0)
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.sizes.last().copied().unwrap_or(0)
    }

    /// How many numbers [`forward`](Self::forward) needs as scratch: twice the widest layer.
    pub fn scratch_len(&self) -> usize {
        2 * self.sizes.iter().copied().max().unwrap_or(0)
    }

    /// The network's outputs, as a part of `scratch`. Each sum starts from its bias and runs over
    /// the inputs in order.
    pub fn forward<'s, N: Number<Real = T>>(
        &self,
        inputs: impl ExactSizeIterator<Item = N>,
        scratch: &'s mut [N],
    ) -> Result<&'s [N], Error> {
        if inputs.len() != self.inputs() {
            return Err(Error::Inputs);
        }
        let needed = self.scratch_len();
        let scratch = scratch.get_mut(..needed).ok_or(Error::Scratch(needed))?;
        let (mut current, mut next) = scratch.split_at_mut(needed / 2);
        current.iter_mut().zip(inputs).for_each(|(slot, input)| *slot = input);

        let mut rest = self.weights;
        let mut total = N::constant(T::ZERO);
        let mut add_shortcut = |depth: usize, values: &[N], count: usize| {
            if self.has_shortcut(depth) {
                total = values.iter().take(count).fold(total, |total, &z| total + z);
            }
        };
        add_shortcut(0, current, self.inputs());
        for (layer, depth) in self.layers().zip(1..) {
            let (matrix, tail) =
                rest.split_at_checked(layer[0] * layer[1]).ok_or(Error::Weights)?;
            let (biases, tail) = tail.split_at_checked(layer[1]).ok_or(Error::Weights)?;
            rest = tail;
            let done = if size_of::<N>() == size_of::<T>() {
                sum_in_fours(matrix, biases, current, next)
            } else {
                0
            };
            let neurons = matrix.chunks_exact(layer[0]).zip(biases).zip(&mut *next);
            for ((row, &bias), output) in neurons.skip(done) {
                let terms = row.iter().zip(&*current);
                *output = terms.fold(N::constant(bias), |sum, (&w, &z)| sum + z.scale(w));
            }
            if !rest.is_empty() || self.spacing > 0 {
                next.iter_mut().take(layer[1]).for_each(|z| *z = self.activation.apply(*z));
            }
            swap(&mut current, &mut next);
            add_shortcut(depth, current, layer[1]);
        }
        if let Some((factor, output)) = self.shortcut_factor().zip(current.first_mut()) {
            *output = total.scale(factor);
        }
        current.get(..self.outputs()).ok_or(Error::Scratch(needed))
    }
}

/// Sums four neurons side by side, which hides the latency of each addition. Returns how many it did.
fn sum_in_fours<T: Real, N: Number<Real = T>>(
    matrix: &[T],
    biases: &[T],
    inputs: &[N],
    outputs: &mut [N],
) -> usize {
    let width = matrix.len() / biases.len().max(1);
    let fours = biases.as_chunks::<4>().0;
    let blocks =
        matrix.chunks_exact((4 * width).max(1)).zip(fours).zip(outputs.as_chunks_mut::<4>().0);
    for ((block, biases), outputs) in blocks {
        let mut rows = block.chunks_exact(width.max(1));
        let [a, b, c, d] = [(); 4].map(|()| rows.next().unwrap_or_default());
        let terms = a.iter().zip(b).zip(c).zip(d).zip(inputs);
        *outputs = terms.fold(biases.map(N::constant), |sums, ((((&a, &b), &c), &d), &z)| {
            [sums[0] + z.scale(a), sums[1] + z.scale(b), sums[2] + z.scale(c), sums[3] + z.scale(d)]
        });
    }
    4 * fours.len()
}
