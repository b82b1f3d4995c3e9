//! The verdict on a trained network, from points that it never trained on.

mod basis;
mod estimate;
mod free_faces;
mod probe;

pub use probe::Probe;

use super::Trained;
use super::stop::OVERFIT;
use crate::expr::Leaf;
use crate::format::rounded;
use crate::linalg::root_mean_square;
use crate::problem::{Boundary, Method, Problem, sampling};
use crate::trial::Trial;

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
const ERROR_POINTS: usize = 4096;

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Verdict {
    #[value(skip)]
    Failed,
    Approximate,
    Converged,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Approximate => "approximate",
            Self::Converged => "converged",
        }
    }

    pub fn meaning(self) -> &'static str {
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
    pub warnings: Vec<String>,
    /// What to try, unless the verdict is `converged`.
    pub advice: Option<String>,
}

pub fn judge(problem: &Problem, trial: &Trial, trained: &Trained) -> Judgement {
    let probe = Probe::new(problem, trial, &trained.architecture, &trained.weights);
    let (condition_error, condition_shift) = condition_error(probe);
    let mut warnings = Vec::new();
    let (estimated_error, advice) = match (
        estimate::estimate(probe),
        free_faces::missing_condition(probe),
    ) {
        (Err(cause), _) => {
            warnings.push(cause);
            (
                f64::INFINITY,
                "keep that term finite over the whole domain: guard it with `max` or `abs`, \
                or give an `a` under [trial] that starts the solution in its range"
                    .to_owned(),
            )
        }
        (_, Some(face)) => {
            let face = problem.domain.describe_face(face);
            warnings.push(format!("too few conditions to fix the solution: {face} is free, and the equation needs one there"));
            (
                f64::INFINITY,
                format!(
                    "add a condition on {face}, or for an initial-value problem, the initial slope"
                ),
            )
        }
        (Ok(estimate), None) if estimate.gain > UNDETERMINED_GAIN => {
            warnings.push("the conditions do not fix the solution: very different functions have almost the same residual".into());
            (
                f64::INFINITY,
                "look for a missing condition, a resonance, or a diffusion run backwards in time"
                    .to_owned(),
            )
        }
        (Ok(estimate), None) => {
            let shift = condition_shift / estimate.size.max(f64::MIN_POSITIVE);
            if shift > 1e-11 && condition_shift > 1e-13 * trial.scale {
                warnings.push(format!(
                    "the conditions hold only to {}, as their data differ at a corner",
                    rounded(condition_error, 2)
                ));
            }
            if estimate.size == 0.0 {
                warnings.push("the solution found is zero everywhere".into());
            }
            (
                estimate.error + if estimate.size > 0.0 { shift } else { 0.0 },
                what_to_try(problem, trained),
            )
        }
    };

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
    let verdict = if meets(CONVERGED_ERROR, CONVERGED_RESIDUAL) && missed_tolerance.is_none() {
        Verdict::Converged
    } else if meets(APPROXIMATE_ERROR, APPROXIMATE_RESIDUAL) {
        Verdict::Approximate
    } else {
        Verdict::Failed
    };
    let relative_l2_error = error_against_exact(probe, &mut warnings);
    let advice = (verdict != Verdict::Converged).then_some(advice);
    Judgement { verdict, estimated_error, condition_error, relative_l2_error, warnings, advice }
}

/// The largest violation of a condition, in its own units and in those of u.
fn condition_error(probe: Probe) -> (f64, f64) {
    let (graph, domain) = (probe.problem.graph(), &probe.problem.domain);
    probe.problem.conditions.iter().fold((0.0, 0.0), |(error, shift), condition| {
        let found = graph.leaf(Leaf::Unknown(condition.derivative));
        let data =
            graph.restrict(condition.data, condition.face.axis, domain.position(condition.face));
        let gaps = probe.values(graph.sub(found, data), &sampling::on_face(domain, condition.face));
        let gap = gaps
            .into_iter()
            .map(|gap| if gap.is_nan() { f64::INFINITY } else { gap.abs() })
            .fold(0.0, f64::max);
        (gap.max(error), (gap * probe.trial.stretch(condition.derivative)).max(shift))
    })
}

fn error_against_exact(probe: Probe, warnings: &mut Vec<String>) -> Option<f64> {
    let (exact, graph, domain) =
        (probe.problem.exact?, probe.problem.graph(), &probe.problem.domain);
    let points = sampling::held_out(domain, ERROR_POINTS);
    let (expected, found) = (graph.values(exact, &points), probe.values(graph.unknown(), &points));
    if let Some(broken) = expected.iter().position(|value| !value.is_finite()) {
        warnings.push(format!(
            "`exact` has no value at {}, so no error is reported",
            domain.describe_point(points.point(broken))
        ));
        return None;
    }
    let error =
        root_mean_square(found.iter().zip(&expected).map(|(found, expected)| found - expected));
    Some(if error == 0.0 { 0.0 } else { error / root_mean_square(expected.into_iter()) })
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
    } else if !matches!(problem.trial.b, Boundary::Built) {
        "remove your choice of B: one that does not vanish in proportion to the distance from a face cannot fit a slope there".into()
    } else {
        "go on with `--weights`, or try another `training.seed`, a wider `network.hidden` or a shorter range; \
            check too that the conditions are not more than the equation allows".into()
    }
}
