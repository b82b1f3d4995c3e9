//! What a plan needs at each point that no weight can change, computed once and laid out by block.

use hcpinn_algebra::{Float, Matrix};
use hcpinn_problem::points::Points;

use super::plan::Plan;

pub(super) struct Sample<T> {
    /// By branch.
    pub inputs: Vec<Inputs<T>>,
    /// For each block, a line's worth of each coefficient. The equation is always evaluated in
    /// `f64`, so that large offsets and odd units cost an `f32` network nothing.
    pub coefficients: Vec<f64>,
}

pub(super) struct Inputs<T> {
    /// For each block, a row for each feature, with a line for each channel.
    pub features: Matrix<T>,
    /// For each block, a row with a line for each pair.
    pub pair_weights: Matrix<T>,
}

impl<T: Float> Sample<T> {
    pub fn new(plan: &Plan, points: &Points) -> Self {
        let blocks = points.count().div_ceil(T::LINE);
        let inputs = plan.branches.iter().map(|branch| Inputs {
            features: Matrix::zeros(blocks * branch.features, branch.channels() * T::LINE),
            pair_weights: Matrix::zeros(blocks, branch.pairs.len() * T::LINE),
        });
        let mut sample = Self {
            inputs: inputs.collect(),
            coefficients: Vec::with_capacity(blocks * plan.coefficients() * T::LINE),
        };
        // The last point fills the spare lanes, so they hold nothing that could be NaN.
        let values = match T::LINE {
            8 => plan.per_point.evaluate_by_blocks::<8>(points),
            _ => plan.per_point.evaluate_by_blocks::<16>(points),
        };
        for (block, mut rest) in values.chunks(plan.numbers_per_point() * T::LINE).enumerate() {
            let mut fill = |row: &mut [T]| {
                let values = rest.split_off(..row.len()).unwrap_or_default();
                row.iter_mut().zip(values).for_each(|(entry, &value)| *entry = T::from_f64(value));
            };
            for (branch, inputs) in plan.branches.iter().zip(&mut sample.inputs) {
                for feature in 0..branch.features {
                    fill(inputs.features.row_mut(block * branch.features + feature));
                }
                fill(inputs.pair_weights.row_mut(block));
            }
            sample.coefficients.extend_from_slice(rest);
        }
        sample
    }
}
