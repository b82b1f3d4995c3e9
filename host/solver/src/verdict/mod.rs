//! The verdict on a solution, whichever method found it. A method brings its error estimate as
//! `Findings`; the checks here read only the problem, its data and the solution's values.

pub mod checks;
pub mod determined;
pub mod fit;
mod free_faces;
pub mod ill_posed;
pub mod pattern;
pub mod rule;

use hcpinn_model::{Assessment, Verdict};
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::{Each, UnknownId};

use crate::Field;
use crate::audit::audit;
use fit::DataFit;
use rule::Evidence;

pub const MISSED_TOLERANCE: &str = "the held-out residual did not reach the tolerance";

pub struct Judgement {
    pub verdict: Verdict,
    /// In the L2 norm, over the smaller of an unknown's size and its range; infinite where nothing bounds it.
    pub estimated_error: f64,
    /// The same for the largest error and the largest value.
    pub estimated_max_error: f64,
    pub condition_error: f64,
    /// Against `exact`, which has no part in the verdict.
    pub relative_l2_error: Option<f64>,
    pub fits: DataFit,
    pub warnings: Vec<String>,
    /// What to try, unless the verdict is `converged`.
    pub advice: Option<String>,
}

impl Judgement {
    /// Keeps the fit, and lowers the verdict: to `failed` if the fit is ruled out or has another `failure`, and to
    /// `approximate` if it is doubtful.
    pub(crate) fn add_fit(
        &mut self,
        fits: DataFit,
        failure: Option<String>,
        advice_if_doubtful: &str,
    ) {
        let failure = fits.ruled_out.map(String::from).or(failure);
        if failure.is_some() && self.verdict != Verdict::Failed {
            (self.verdict, self.advice) = (Verdict::Failed, failure);
        } else if fits.is_doubtful && self.verdict == Verdict::Converged {
            (self.verdict, self.advice) = (Verdict::Approximate, Some(advice_if_doubtful.into()));
        }
        self.fits = fits;
    }

    /// The part that a model keeps.
    pub fn assessment(&self) -> Assessment {
        let Self { verdict, estimated_error, estimated_max_error, .. } = *self;
        Assessment { verdict, estimated_error, estimated_max_error }
    }
}

/// What is known of a solution, before its verdict.
pub struct Findings {
    pub estimated_error: f64,
    pub estimated_max_error: f64,
    pub holdout_residual: f64,
    pub condition_error: f64,
    /// What each unknown's error counts against.
    pub sizes: Each<UnknownId, f64>,
    pub fits: DataFit,
    pub warnings: Vec<String>,
    pub advice: String,
}

impl Findings {
    pub fn conclude(self, field: &dyn Field) -> Judgement {
        let Self { mut estimated_error, mut estimated_max_error, holdout_residual, .. } = self;
        let Self { condition_error, sizes, mut fits, mut warnings, mut advice, .. } = self;
        let problem = field.problem();
        fits.allow_for(estimated_error, &sizes);
        if fits.is_doubtful && estimated_error.is_finite() {
            advice = "add measurements, give a value to each parameter that they cannot determine, or try other guesses".into();
        }

        let finding = estimated_error
            .is_finite()
            .then(|| audit(field, &sizes, estimated_max_error))
            .flatten();
        if let Some(finding) = finding.filter(|finding| finding.error > estimated_error) {
            let is_refuted = finding.refutes(estimated_error);
            estimated_error = if is_refuted { f64::INFINITY } else { finding.error };
            estimated_max_error = estimated_max_error.max(estimated_error);
            warnings.extend(is_refuted.then_some(finding.doubt.0));
            advice = if is_refuted { finding.doubt.1 } else { advice };
        }

        let missed_tolerance =
            problem.training.tolerance.filter(|&tolerance| holdout_residual > tolerance);
        if let Some(tolerance) = missed_tolerance {
            warnings.push(format!("{MISSED_TOLERANCE} of {}", rounded(tolerance, 3)));
        }
        let has_reservation = missed_tolerance.is_some() || fits.is_doubtful;
        let mut verdict = Evidence { estimated_error, holdout_residual, has_reservation }.verdict();
        if let Some(cause) = fits.ruled_out.filter(|_| estimated_error.is_finite()) {
            (verdict, advice) = (Verdict::Failed, cause.into());
        }
        let relative_l2_error = checks::against_exact(field, &sizes, &mut warnings);
        let advice = (verdict != Verdict::Converged).then_some(advice);
        Judgement {
            verdict,
            estimated_error,
            estimated_max_error,
            condition_error,
            relative_l2_error,
            fits,
            warnings,
            advice,
        }
    }
}
