//! The verdict on a trained network, from points that it never trained on.

mod basis;
mod checks;
mod estimate;
mod family;
mod fit;
mod free_faces;
mod probe;

pub use probe::Probe;

use super::Trained;
use super::objective::Objective;
use super::stop::{OVERFIT, PLATEAU};
use crate::format::rounded;
use crate::problem::{Boundary, Method, Problem, sampling};
use crate::trial::Trial;
use estimate::Estimate;
use fit::Fits;

/// The errors that `converged` and `approximate` promise to stay under.
const CONVERGED_ERROR: f64 = 1e-4;
const APPROXIMATE_ERROR: f64 = 5e-2;
/// The estimate must be this many times under a promise.
const MARGIN: f64 = 3.0;
/// Held-out residuals above these leave the linearised estimate no standing.
const CONVERGED_RESIDUAL: f64 = 1e-2;
const APPROXIMATE_RESIDUAL: f64 = 0.2;
/// With this gain, rounding alone could account for the whole answer's last digits.
const UNDETERMINED_GAIN: f64 = 1e10;

/// What the evidence says of a solution's relative error, from the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verdict {
    /// Do not trust it.
    Failed,
    /// It is under 5e-2.
    Approximate,
    /// It is under 1e-4, and any `tolerance` was met.
    Converged,
}

impl Verdict {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Approximate => "approximate",
            Self::Converged => "converged",
        }
    }

    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::Failed => "do not trust this result",
            Self::Approximate => "the evidence puts the error under 5e-2",
            Self::Converged => "the evidence puts the error under 1e-4",
        }
    }
}

pub struct Judgement {
    pub verdict: Verdict,
    /// Relative, in the L2 norm; infinite where nothing bounds it.
    pub estimated_error: f64,
    pub condition_error: f64,
    /// Against `exact`, which has no part in the verdict.
    pub relative_l2_error: Option<f64>,
    pub fits: Fits,
    pub warnings: Vec<String>,
    /// What to try, unless the verdict is `converged`.
    pub advice: Option<String>,
}

pub fn judge(
    problem: &Problem,
    trial: &Trial,
    objective: &Objective,
    trained: &Trained,
) -> Judgement {
    let probe = Probe::new(problem, trial, &trained.networks, &trained.weights);
    let (condition_error, shifts) = checks::condition_errors(probe);
    let (estimate, mut warnings) = (estimate::estimate(probe, &trained.measurements), Vec::new());
    let sizes = estimate.as_ref().map(|estimate| estimate.sizes.clone()).unwrap_or_default();
    let (estimated_error, mut advice) = match trusted(probe, trained, estimate) {
        Err((warning, advice)) => {
            warnings.push(warning);
            (f64::INFINITY, advice)
        }
        Ok(error) => {
            let is_real = |unknown: &usize| {
                sizes[*unknown] > 0.0 && shifts[*unknown] > 1e-13 * trial.parts[*unknown].scale
            };
            let shift = (0..sizes.len())
                .filter(is_real)
                .map(|unknown| shifts[unknown] / sizes[unknown])
                .fold(0.0, f64::max);
            if shift > 1e-9 {
                warnings.push(format!("the built conditions hold only to {} of the solution, as their data differ a little where they meet", rounded(shift, 2)));
            }
            if sizes.iter().all(|&size| size == 0.0) {
                warnings.push("the solution found is zero everywhere".into());
            }
            (error + shift, what_to_try(problem, trained))
        }
    };
    let fits = fit::fit(probe, objective, &trained.measurements, &mut warnings);
    if fits.is_doubtful && estimated_error.is_finite() {
        advice = "add measurements, give a value to each parameter that they cannot determine, or try other guesses".into();
    }

    let meets = |error: f64, residual: f64| {
        MARGIN * estimated_error < error && trained.holdout_residual < residual
    };
    let missed_tolerance =
        problem.training.tolerance.filter(|&tolerance| trained.holdout_residual > tolerance);
    if let Some(tolerance) = missed_tolerance {
        warnings.push(format!(
            "the held-out residual did not reach the tolerance of {}",
            rounded(tolerance, 3)
        ));
    }
    let verdict = if meets(CONVERGED_ERROR, CONVERGED_RESIDUAL)
        && missed_tolerance.is_none()
        && !fits.is_doubtful
    {
        Verdict::Converged
    } else if meets(APPROXIMATE_ERROR, APPROXIMATE_RESIDUAL) {
        Verdict::Approximate
    } else {
        Verdict::Failed
    };
    let relative_l2_error = checks::against_exact(probe, &sizes, &mut warnings);
    let advice = (verdict != Verdict::Converged).then_some(advice);
    Judgement {
        verdict,
        estimated_error,
        condition_error,
        relative_l2_error,
        fits,
        warnings,
        advice,
    }
}

/// The estimated error, or else a warning that says why nothing bounds it, and what to try.
fn trusted(
    probe: Probe,
    trained: &Trained,
    estimate: Result<Estimate, String>,
) -> Result<f64, (String, String)> {
    let (problem, domain) = (probe.problem, &probe.problem.domain);
    let advice = "keep that term finite over the whole domain: guard it with `max` or `abs`, \
    or give an `a` under [trial] that starts the solution in its range";
    let estimate = estimate.map_err(|cause| (cause, advice.to_owned()))?;
    if let Some(site) =
        free_faces::missing_condition(probe).filter(|_| trained.measurements.is_empty())
    {
        let site = domain.describe_site(&site);
        return Err((
            format!("too few conditions to fix the solution: the equation needs another on {site}"),
            format!(
                "add a condition on {site}, or for an initial-value problem, the initial slope"
            ),
        ));
    }
    if let Some(unknown) =
        problem.floating_unknown(trained.measurements.iter().map(|measured| measured.unknown))
    {
        let (name, point) = (&problem.unknowns()[unknown], sampling::held_out(domain, 1));
        let spatial = domain.axes.iter().zip(point.point(0)).filter(|(axis, _)| axis.is_spatial());
        let place = Vec::from_iter(spatial.map(|(axis, &inside)| {
            format!(
                "{} = {}",
                axis.name,
                if domain.shape.is_some() {
                    rounded(inside, 4)
                } else {
                    crate::format::exact(axis.low)
                }
            )
        }));
        let pin = format!(
            "set its value at one point, as in `\"{}\" = \"{name} = 0\"`",
            place.join(", ")
        );
        return Err((
            format!(
                "the conditions fix the solution only up to a constant: only derivatives of `{name}` appear, as in a purely Neumann problem"
            ),
            if place.len() > 1 {
                pin
            } else {
                format!("set the value of `{name}` on one face, in place of its slope")
            },
        ));
    }
    if estimate.gain > UNDETERMINED_GAIN {
        let warning = "the conditions do not fix the solution: \
            very different functions have almost the same residual";
        let advice =
            "look for a missing condition, a resonance, or a diffusion run backwards in time";
        return Err((warning.into(), advice.into()));
    }
    Ok(estimate.error)
}

fn what_to_try(problem: &Problem, trained: &Trained) -> String {
    let uses_gauss_newton = trained
        .history
        .iter()
        .any(|record| matches!(record.method, Some(Method::LevenbergMarquardt | Method::Banded)));
    if trained.was_interrupted {
        "go on from this model with `--weights`".into()
    } else if problem
        .training
        .tolerance
        .is_some_and(|tolerance| trained.holdout_residual <= tolerance)
    {
        "training stopped at `training.tolerance`; lower it, or remove it".into()
    } else if problem.training.stages.is_some() && !uses_gauss_newton {
        "remove `training.stages` to use the default optimizers, which reach far more digits; or add steps, or change the rate".into()
    } else if trained.overfit > OVERFIT {
        format!(
            "the residual is far larger between the training points than on them: try `--set training.points={}`",
            4 * trained.points
        )
    } else if problem.trial.iter().any(|own| !matches!(own.b, Boundary::Built)) {
        "remove your choice of B: one that does not vanish in proportion to the distance from a face cannot fit a slope there".into()
    } else if trained.holdout_residual > PLATEAU
        && problem.marching_axis().is_none()
        && problem.is_nonlinear()
    {
        "a nonlinear equation may have a false minimum, or no solution: \
            give an `a` under [trial] that meets the conditions and has roughly the answer's shape"
            .into()
    } else {
        "go on with `--weights`, or try another `training.seed`, a wider `network.hidden` or a shorter range; \
            check too that the conditions are not more than the equation allows".into()
    }
}
