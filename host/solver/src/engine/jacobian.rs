//! The Jacobian of the residuals by the weights, for networks small enough to form it.

use std::ops::Range;

use hcpinn_algebra::{Float, Lanes, Matrix, Routine, ViewMut, dispatch};
use rayon::prelude::*;

use super::record::Factors;
use super::section::Route;
use super::stack::Engine;

impl<T: Float> Engine<T> {
    /// Writes the residuals and Jᵀ, which has a row for each weight and a column for each residual.
    pub fn jacobian(&self, weights: &[T], residuals: &mut [T], transposed: &mut Matrix<T>) {
        // What one engine leaves at zero stays so from call to call.
        if (transposed.rows(), transposed.columns()) != (self.weight_count(), self.rows()) {
            transposed.reset(self.weight_count(), self.rows());
        }
        for section in &self.sections {
            let Range { start, end } = section.rows;
            for route in section.routes() {
                let target = transposed
                    .padded_mut()
                    .part(route.weights.clone(), start..end.next_multiple_of(T::LINE));
                fill(route, weights, &mut residuals[start..end], target);
            }
            section.visit_fitted(weights, |row, weight, slope| {
                transposed.row_mut(weight)[row] = T::from_f64(slope)
            });
        }
    }
}

fn fill<T: Float>(route: Route<T>, weights: &[T], residuals: &mut [T], target: ViewMut<T>) {
    let together = route.blocks_per_pass(route.section.blocks());
    let width = route.blocks_per_task().next_multiple_of(together) * T::LINE;
    let tiles = target.par_tiles(route.weights.len(), width);
    tiles.zip(residuals.par_chunks_mut(width)).for_each(|((_, column, mut tile), residuals)| {
        for (residuals, offset) in
            residuals.chunks_mut(together * T::LINE).zip((0..).step_by(together))
        {
            let first = column / T::LINE + offset;
            route.with_pass(weights, first..first + residuals.len().div_ceil(T::LINE), |pass| {
                pass.forward(residuals);
                pass.reverse(|_, _| 1.0);
                for (index, layer) in route.architecture.layers().enumerate() {
                    for (factors, line) in pass.factors(index).zip(offset..) {
                        let target =
                            tile.reborrow().part(layer.all(), line * T::LINE..(line + 1) * T::LINE);
                        dispatch(LayerRows { factors, target });
                    }
                }
            });
        }
    });
}

/// One line of each of a layer's rows: for a weight, its adjoint times its input over all channels.
pub(super) struct LayerRows<'a, T> {
    pub factors: Factors<'a, T>,
    pub target: ViewMut<'a, T>,
}

impl<T: Float> Routine<T> for LayerRows<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(mut self) {
        let inputs = self.factors.inputs.rows() - 1;
        let neurons = self.factors.adjoints.rows();
        for neuron in 0..neurons {
            let adjoint = self.factors.adjoints.row(neuron);
            for input in 0..inputs {
                let mut sum = V::splat(T::ZERO);
                for (g, z) in adjoint
                    .chunks_exact(T::LINE)
                    .zip(self.factors.inputs.row(input).chunks_exact(T::LINE))
                {
                    sum = V::load(g, 0).mul_add(V::load(z, 0), sum);
                }
                sum.store(self.target.row(neuron * inputs + input), 0);
            }
            V::load(adjoint, 0).store(self.target.row(neurons * inputs + neuron), 0);
        }
    }
}
