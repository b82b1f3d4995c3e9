//! What the fit to a log and the fit of a dimension share: scaled Gauss–Newton steps.
//!
//! A step is in units of the values' scales, and J has a column for each value: what a change by its scale does to the misfits r.

use hcpinn_algebra::dot;
use hcpinn_device::dense::{Lu, Rows};
use hcpinn_problem::Fitted;

/// A value near zero has this share of its unit as its scale.
const LEAST_SCALE: f64 = 0.05;
pub const UNSETTLED: &str = "the fit has not settled; try guesses nearer to the truth";

/// What a change in a fitted value counts against.
pub fn scale(value: f64, fitted: &Fitted) -> f64 {
    value.abs().max(LEAST_SCALE * fitted.unit)
}

/// (JᵀJ + λ·d·I)·δ = −Jᵀr, with d the largest diagonal entry of JᵀJ.
pub struct NormalEquations {
    gram: Rows,
    largest_diagonal: f64,
    /// −Jᵀr.
    descent: Vec<f64>,
}

impl NormalEquations {
    pub fn new(columns: &[Vec<f64>], misfits: &[f64]) -> Self {
        let gram =
            Rows::from_iter(columns.iter().map(|a| columns.iter().map(|b| dot(a, b)).collect()));
        Self {
            largest_diagonal: (0..gram.len())
                .map(|at| gram[at][at])
                .fold(f64::MIN_POSITIVE, f64::max),
            descent: columns.iter().map(|column| -dot(column, misfits)).collect(),
            gram,
        }
    }

    /// The δ for this λ; `None` if the matrix is singular.
    pub fn step(&self, damping: f64) -> Option<Vec<f64>> {
        let mut damped = self.gram.clone();
        (0..damped.len()).for_each(|at| damped[at][at] += damping * self.largest_diagonal);
        Some(Lu::new(damped)?.solve(&self.descent))
    }

    /// −δᵀJᵀr: how far a lightly damped step would lower ‖r‖², if r were linear.
    pub fn predicted_decrease(&self, step: &[f64]) -> f64 {
        dot(step, &self.descent)
    }
}

/// The share of a step that leaves none of these entries above `longest`.
pub fn allowed_share(step: &[f64], longest: f64) -> f64 {
    step.iter().fold(1.0, |share: f64, entry| share.min(longest / entry.abs()))
}

/// The values after a share of a step.
pub fn moved(values: &[f64], scales: &[f64], share: f64, step: &[f64]) -> Vec<f64> {
    (0..step.len()).map(|at| values[at] + share * step[at] * scales[at]).collect()
}

#[cfg(test)]
mod tests {
    use hcpinn_testing::assert_close;

    use super::*;

    #[test]
    fn an_undamped_step_removes_all_of_a_linear_misfit() {
        let misfits = [-3.0, -2.0, -2.0];
        let equations = NormalEquations::new(&[vec![1.0, 0.0, 2.0], vec![1.0, 1.0, 0.0]], &misfits);
        let step = equations.step(0.0).unwrap();
        assert_close(&step, &[1.0, 2.0], 1e-14);
        assert_close(&[equations.predicted_decrease(&step)], &[dot(&misfits, &misfits)], 1e-13);
    }
}
