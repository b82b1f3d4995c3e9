//! From the evidence to the verdict.

use hcpinn_model::Verdict;

/// The errors that `converged` and `approximate` promise to stay under.
const CONVERGED_ERROR: f64 = 1e-4;
const APPROXIMATE_ERROR: f64 = 5e-2;
/// The estimate must be this many times under a promise.
const MARGIN: f64 = 3.0;
/// Held-out residuals above these are too large for an estimate that linearises the problem.
const CONVERGED_RESIDUAL: f64 = 1e-2;
const APPROXIMATE_RESIDUAL: f64 = 0.2;

pub struct Evidence {
    pub estimated_error: f64,
    pub holdout_residual: f64,
    /// Whether a tolerance was missed, or the data leaves a doubt.
    pub has_reservation: bool,
}

impl Evidence {
    pub fn verdict(&self) -> Verdict {
        let meets = |error: f64, residual: f64| {
            MARGIN * self.estimated_error < error && self.holdout_residual < residual
        };
        if meets(CONVERGED_ERROR, CONVERGED_RESIDUAL) && !self.has_reservation {
            Verdict::Converged
        } else if meets(APPROXIMATE_ERROR, APPROXIMATE_RESIDUAL) {
            Verdict::Approximate
        } else {
            Verdict::Failed
        }
    }
}
