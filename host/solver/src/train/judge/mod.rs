//! The findings on a trained network, from points that it never trained on.

mod advice;
mod basis;
mod conditions;
mod estimate;
mod family;
mod linearised;
mod peak;
mod sensitivity;

use hcpinn_problem::Problem;
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::UnknownId;

use super::objective::Objective;
use super::{Probe, Trained};
use crate::trial::Trial;
use crate::verdict::determined::{self, KEEP_FINITE};
use crate::verdict::{Findings, Judgement, fit};
use crate::{Course, Doubt};
use advice::what_to_try;
use estimate::Estimate;

/// With this gain, rounding alone could account for the whole answer's last digits.
const UNDETERMINED_GAIN: f64 = 1e10;

pub fn judge(
    problem: &Problem,
    trial: &Trial,
    objective: &Objective,
    trained: &Trained,
) -> Judgement {
    let course = &trained.course;
    let probe = Probe::new(problem, trial, &trained.networks, &trained.weights);
    let (condition_error, shifts) = conditions::errors(probe);
    let estimate = estimate::estimate(probe, &course.measurements);
    let mut warnings = Vec::new();
    let sizes = estimate.as_ref().map(|estimate| estimate.sizes.clone()).unwrap_or_default();
    let mut estimated_max_error = f64::INFINITY;
    let (estimated_error, advice) = match trusted(probe, course, estimate) {
        Err((warning, advice)) => {
            warnings.push(warning);
            (f64::INFINITY, advice)
        }
        Ok(estimate) => {
            let is_real = |unknown: &UnknownId| {
                sizes[*unknown] > 0.0 && shifts[*unknown] > 1e-13 * trial.parts[*unknown].scale
            };
            let shift = sizes
                .ids()
                .filter(is_real)
                .map(|unknown| shifts[unknown] / sizes[unknown])
                .fold(0.0, f64::max);
            if shift > 1e-9 {
                warnings.push(format!("the built conditions hold only to {} of the solution, as their data differ a little where they meet", rounded(shift, 2)));
            }
            if sizes.iter().all(|&size| size == 0.0) {
                warnings.push("the solution found is zero everywhere".into());
            }
            estimated_max_error = estimate.max_error + shift;
            (estimate.error + shift, what_to_try(problem, trained))
        }
    };
    let fits = fit::fit(&probe, &probe.fitted(), &course.measurements, &mut warnings, || {
        sensitivity::standard_errors(probe, objective, course.measurements.len())
    });
    let findings = Findings {
        estimated_error,
        estimated_max_error,
        holdout_residual: course.holdout_residual,
        condition_error,
        sizes,
        fits,
        warnings,
        advice,
    };
    findings.conclude(&probe)
}

/// The estimate, unless nothing bounds the error.
fn trusted(
    probe: Probe,
    course: &Course,
    estimate: Result<Estimate, String>,
) -> Result<Estimate, Doubt> {
    let estimate = estimate.map_err(|cause| (cause, KEEP_FINITE.to_owned()))?;
    determined::check(&probe, &course.measurements)?;
    if estimate.gain > UNDETERMINED_GAIN {
        return Err(determined::not_unique());
    }
    Ok(estimate)
}
