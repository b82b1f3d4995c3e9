//! What a plan needs at each point that no weight can change, computed once and laid out by block.

use super::Plan;
use crate::linalg::{Float, Matrix};
use crate::points::Points;

pub(super) struct Sample<T> {
    pub points: usize,
    /// For each block, a row for each feature, with a line for each channel.
    pub features: Matrix<T>,
    /// For each block, a row with a line for each pair.
    pub pair_weights: Matrix<T>,
    /// For each block, a line's worth of each coefficient. The equation is always evaluated in
    /// `f64`, so that large offsets and odd units cost an `f32` network nothing.
    pub coefficients: Vec<f64>,
}

impl<T: Float> Sample<T> {
    pub fn new(plan: &Plan, points: &Points) -> Self {
        let (channels, blocks) = (plan.channels(), points.count().div_ceil(T::LINE));
        let mut sample = Self {
            points: points.count(),
            features: Matrix::zeros(blocks * plan.features, channels * T::LINE),
            pair_weights: Matrix::zeros(blocks, plan.pairs.len() * T::LINE),
            coefficients: vec![0.0; blocks * plan.coefficients() * T::LINE],
        };
        let values = plan.per_point.evaluate(points);
        for index in 0..blocks * T::LINE {
            let (block, lane) = (index / T::LINE, index % T::LINE);
            // The last point fills the spare lanes, so they hold nothing that could be NaN.
            let values = &values[index.min(points.count() - 1) * plan.numbers_per_point()..];
            let (features, rest) = values.split_at(plan.features * channels);
            let (weights, coefficients) = rest.split_at(plan.pairs.len());
            for (feature, jet) in features.chunks(channels).enumerate() {
                spread(
                    sample.features.row_mut(block * plan.features + feature),
                    lane,
                    T::LINE,
                    jet,
                );
            }
            spread(sample.pair_weights.row_mut(block), lane, T::LINE, weights);
            let target = &mut sample.coefficients[block * plan.coefficients() * T::LINE..];
            spread(target, lane, T::LINE, &coefficients[..plan.coefficients()]);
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
