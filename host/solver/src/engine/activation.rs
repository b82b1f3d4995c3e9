//! The activation's effect on every channel of a block, forward and in reverse.
//!
//! With z = σ(h), write the slope as a function of the output: σ′ = s(z). Then
//!
//! ```text
//! zᵢ = s·hᵢ        z_q = s·(h_q + s′·Σ w hᵢhⱼ)
//! ```
//!
//! for a first derivative i and a second-order channel q. Reversed, these need only the outputs:
//!
//! ```text
//! h̄ = s·z̄ + s′·Σ z̄_c z_c + s″·Σ z̄_q w zᵢzⱼ     h̄ᵢ = s·z̄ᵢ + s′·Σ z̄_q w zⱼ     h̄_q = s·z̄_q
//! ```

use hcpinn_algebra::{Float, Lanes, Routine, View, ViewMut, tanh};
use hcpinn_core::Activation;

use super::layout::{COMMON, Layout};

/// What both directions share, for one block.
#[derive(Clone, Copy)]
pub(super) struct Jets<'a, T> {
    pub activation: Activation,
    pub layout: Layout<'a>,
    pub pair_weights: &'a [T],
}

/// Compiles `$work` once more for tanh with each common layout, whose loops then unroll into registers.
macro_rules! specialised {
    ($given:expr, |$jets:ident| $work:expr) => {
        specialised!($given, $jets, $work, 0 1 2 3)
    };
    ($given:expr, $jets:ident, $work:expr, $($index:literal)*) => {{
        let $jets = $given;
        match $jets.layout.common.filter(|_| $jets.activation == Activation::Tanh) {
            $(Some($index) => {
                let $jets = Jets { activation: Activation::Tanh, layout: COMMON[$index], ..$jets };
                $work
            })*
            _ => $work,
        }
    }};
}

impl<T: Float> Jets<'_, T> {
    /// [s, s′, s″] at the outputs in the first line of `row`.
    #[inline(always)]
    fn slopes<V: Lanes<T>>(self, row: &[T]) -> [V; 3] {
        if self.activation == Activation::Tanh {
            let z = V::load(row, 0);
            let minus_two = V::splat(-T::ONE - T::ONE);
            return [
                (V::splat(T::ZERO) - z).mul_add(z, V::splat(T::ONE)),
                minus_two * z,
                minus_two,
            ];
        }
        let mut lines = [[T::ZERO; 16]; 3];
        for lane in 0..T::LINE {
            [lines[0][lane], lines[1][lane], lines[2][lane]] =
                self.activation.slope_by_output(row[lane]);
        }
        [V::load(&lines[0], 0), V::load(&lines[1], 0), V::load(&lines[2], 0)]
    }
}

/// Turns a layer's sums, which lack their biases, into its outputs.
pub(super) struct Forward<'a, T> {
    pub jets: Jets<'a, T>,
    pub biases: &'a [T],
    pub sums: ViewMut<'a, T>,
}

impl<T: Float> Routine<T> for Forward<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(mut self) {
        let activation = self.jets.activation;
        // The values go first, on their own, so that the long chains of many tanhs overlap.
        for (neuron, &bias) in self.biases.iter().enumerate() {
            let row = self.sums.row(neuron);
            if activation == Activation::Tanh {
                tanh(V::load(row, 0) + V::splat(bias)).store(row, 0);
            } else {
                row[..T::LINE].iter_mut().for_each(|sum| *sum = activation.apply(*sum + bias));
            }
        }
        specialised!(self.jets, |jets| self.derivatives::<V>(jets));
    }
}

impl<T: Float> Forward<'_, T> {
    #[inline(always)]
    fn derivatives<V: Lanes<T>>(mut self, jets: Jets<T>) {
        let layout = jets.layout;
        let pair_weights = &jets.pair_weights[..jets.layout.pairs.len() * T::LINE];
        for neuron in 0..self.biases.len() {
            let row = &mut self.sums.row(neuron)[..layout.channels * T::LINE];
            let [slope, ratio, _] = jets.slopes::<V>(row);
            for (index, pair) in layout.pairs.iter().enumerate() {
                let bend = V::load(pair_weights, index)
                    * V::load(row, pair.left)
                    * V::load(row, pair.right);
                ratio.mul_add(bend, V::load(row, pair.channel)).store(row, pair.channel);
            }
            for line in row[T::LINE..].chunks_exact_mut(T::LINE) {
                (slope * V::load(line, 0)).store(line, 0);
            }
        }
    }
}

/// Turns the adjoints of a layer's outputs into those of its sums.
pub(super) struct Reverse<'a, T> {
    pub jets: Jets<'a, T>,
    pub outputs: View<'a, T>,
    pub adjoints: ViewMut<'a, T>,
}

impl<T: Float> Routine<T> for Reverse<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        specialised!(self.jets, |jets| self.adjoints::<V>(jets));
    }
}

impl<T: Float> Reverse<'_, T> {
    #[inline(always)]
    fn adjoints<V: Lanes<T>>(mut self, jets: Jets<T>) {
        let layout = jets.layout;
        let pair_weights = &jets.pair_weights[..jets.layout.pairs.len() * T::LINE];
        let span = layout.channels * T::LINE;
        for neuron in 0..self.outputs.rows() {
            let z = &self.outputs.row(neuron)[..span];
            let adjoint = &mut self.adjoints.row(neuron)[..span];
            let [slope, ratio, ratio_slope] = jets.slopes::<V>(z);
            let mut linear = V::splat(T::ZERO);
            let mut quadratic = V::splat(T::ZERO);
            for channel in 1..1 + layout.first_order {
                linear = V::load(adjoint, channel).mul_add(V::load(z, channel), linear);
                (slope * V::load(adjoint, channel)).store(adjoint, channel);
            }
            for (index, pair) in layout.pairs.iter().enumerate() {
                let weighted = V::load(adjoint, pair.channel) * V::load(pair_weights, index);
                let left = weighted * V::load(z, pair.left);
                let right = weighted * V::load(z, pair.right);
                quadratic = left.mul_add(V::load(z, pair.right), quadratic);
                ratio.mul_add(right, V::load(adjoint, pair.left)).store(adjoint, pair.left);
                ratio.mul_add(left, V::load(adjoint, pair.right)).store(adjoint, pair.right);
            }
            for channel in 1 + layout.first_order..layout.channels {
                linear = V::load(adjoint, channel).mul_add(V::load(z, channel), linear);
                (slope * V::load(adjoint, channel)).store(adjoint, channel);
            }
            slope
                .mul_add(V::load(adjoint, 0), ratio.mul_add(linear, ratio_slope * quadratic))
                .store(adjoint, 0);
        }
    }
}
