//! How far a load moves the fields' states in one implicit step. The cubature's errors are measured by that.

use hcpinn_algebra::add_scaled;
use hcpinn_model::device::{Block, Term, state_scales};

use crate::dense::Lu;

/// (K + pace·M)⁻¹ over the states' scales, with K and M the sums of the terms. The loads' slopes are left out.
pub struct LoadResponse {
    /// `None` if that is singular. A load then counts as it is.
    lu: Option<Lu>,
    scales: Vec<f64>,
}

impl LoadResponse {
    /// Each term has one of the `factors`. It covers the first `states`, which are the fields'.
    pub fn new(
        terms: &[&Term],
        factors: &[f64],
        pace: f64,
        blocks: &[Block],
        states: usize,
    ) -> Self {
        let mut matrix = vec![vec![0.0; states]; states];
        for (term, factor) in terms.iter().zip(factors) {
            let factor = if term.is_of_rates { pace * factor } else { *factor };
            matrix
                .iter_mut()
                .zip(&term.rows)
                .for_each(|(sum, row)| add_scaled(sum, factor, &row[..states]));
        }
        Self { lu: Lu::new(matrix), scales: state_scales(blocks) }
    }

    pub fn to(&self, load: &[f64]) -> Vec<f64> {
        let change = self.lu.as_ref().map_or_else(|| load.to_vec(), |lu| lu.solve(load));
        change.iter().zip(&self.scales).map(|(change, scale)| change / scale).collect()
    }
}
