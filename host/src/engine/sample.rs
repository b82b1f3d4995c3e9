//! What a plan needs at each point that no weight can change, computed once and laid out by block.

use super::Plan;
use crate::linalg::{Float, Matrix};
use crate::points::Points;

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
            coefficients: vec![0.0; blocks * plan.coefficients() * T::LINE],
        };
        let values = plan.per_point.evaluate(points);
        for index in 0..blocks * T::LINE {
            let (block, lane) = (index / T::LINE, index % T::LINE);
            // The last point fills the spare lanes, so they hold nothing that could be NaN.
            let mut rest = &values[index.min(points.count() - 1) * plan.numbers_per_point()..];
            let mut next = |count: usize| rest.split_off(..count).unwrap_or_default();
            for (branch, inputs) in plan.branches.iter().zip(&mut sample.inputs) {
                for feature in 0..branch.features {
                    spread(
                        inputs.features.row_mut(block * branch.features + feature),
                        lane,
                        T::LINE,
                        next(branch.channels()),
                    );
                }
                spread(inputs.pair_weights.row_mut(block), lane, T::LINE, next(branch.pairs.len()));
            }
            spread(
                &mut sample.coefficients[block * plan.coefficients() * T::LINE..],
                lane,
                T::LINE,
                next(plan.coefficients()),
            );
        }
        sample
    }
}

/// Puts one value into the same lane of each line.
fn spread<U: Float>(lines: &mut [U], lane: usize, line: usize, values: &[f64]) {
    for (index, &value) in values.iter().enumerate() {
        lines[index * line + lane] = U::from_f64(value);
    }
}
