//! Keeps a solve that went badly from costing the better model that its folder holds.

use std::fs;
use std::path::{Path, PathBuf};

use hcpinn_model::{Verdict, VerdictWords};
use hcpinn_problem::error::Result;
use hcpinn_solver::Solution;
use serde_json::Value as Json;

use crate::files::{Folder, MODEL};

/// Where a run's files went.
pub struct Placed {
    pub folder: PathBuf,
    /// Says where the earlier model is, if that was the better one.
    pub warning: Option<String>,
}

/// Commits a solve's files, in a subfolder if they are worthless beside those that are there.
pub fn commit(folder: Folder, settings: Json, solution: &Solution) -> Result<Placed> {
    let out = folder.path().to_owned();
    let is_better = |folder: &Path| {
        format!("the earlier model is better, and is kept as `{}`", folder.join(MODEL).display())
    };
    Ok(match placement(Standing::in_folder(&out), Standing::of(solution), ending(solution)) {
        Placement::Replace => {
            folder.commit(settings)?;
            Placed { folder: out, warning: None }
        }
        Placement::BackUp => {
            let backup = folder.commit_with_backup(settings)?;
            Placed { folder: out, warning: Some(is_better(&backup)) }
        }
        Placement::Aside => {
            let aside = folder.commit_aside(settings, "diverged")?;
            let warning = format!("{}; this run is in `{}`", is_better(&out), aside.display());
            Placed { folder: aside, warning: Some(warning) }
        }
    })
}

/// Orders runs from the worst to the best.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Standing {
    verdict: Verdict,
    /// The held-out residual, negated; none if it is not finite.
    closeness: Option<f64>,
}

impl Standing {
    fn new(verdict: Verdict, holdout_residual: f64) -> Self {
        Self { verdict, closeness: holdout_residual.is_finite().then_some(-holdout_residual) }
    }

    fn of(solution: &Solution) -> Self {
        Self::new(solution.judgement.verdict, solution.course.holdout_residual)
    }

    /// A model that has lost its summary is taken to be good.
    fn in_folder(folder: &Path) -> Option<Self> {
        let summary = fs::read(folder.join("summary.json")).unwrap_or_default();
        let summary: Json = serde_json::from_slice(&summary).unwrap_or_default();
        let mut lesser = [Verdict::Failed, Verdict::Approximate].into_iter();
        let verdict = lesser.find(|verdict| summary["verdict"] == verdict.name());
        let residual = summary["holdout_residual"].as_f64().unwrap_or(f64::NAN);
        folder
            .join(MODEL)
            .exists()
            .then(|| Self::new(verdict.unwrap_or(Verdict::Converged), residual))
    }
}

#[derive(Clone, Copy)]
enum Ending {
    Whole,
    Interrupted,
    /// It failed on a loss that is not finite.
    Diverged,
}

fn ending(solution: &Solution) -> Ending {
    let has_overflowed = solution.course.history.iter().any(|record| !record.loss.is_finite());
    if has_overflowed && solution.judgement.verdict == Verdict::Failed {
        Ending::Diverged
    } else if solution.course.was_interrupted {
        Ending::Interrupted
    } else {
        Ending::Whole
    }
}

#[derive(Debug, PartialEq)]
enum Placement {
    Replace,
    /// Replace the earlier run, and keep a copy of it.
    BackUp,
    /// Leave the earlier run in place.
    Aside,
}

fn placement(earlier: Option<Standing>, new: Standing, ending: Ending) -> Placement {
    match (earlier, ending) {
        (Some(earlier), Ending::Whole) if new.verdict < earlier.verdict => Placement::BackUp,
        (Some(earlier), Ending::Interrupted) if new < earlier => Placement::BackUp,
        (Some(earlier), Ending::Diverged) if new < earlier => Placement::Aside,
        _ => Placement::Replace,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_better_model_outlives_a_run_that_went_badly() {
        let best = Standing::new(Verdict::Converged, 1e-12);
        let good = Standing::new(Verdict::Converged, 1e-6);
        let rough = Standing::new(Verdict::Approximate, 1e-7);
        let started = Standing::new(Verdict::Failed, 0.3);
        let broken = Standing::new(Verdict::Failed, f64::NAN);
        let cases = [
            (None, broken, Ending::Diverged, Placement::Replace),
            (Some(broken), broken, Ending::Diverged, Placement::Replace),
            (Some(started), broken, Ending::Diverged, Placement::Aside),
            (Some(good), started, Ending::Diverged, Placement::Aside),
            (Some(best), good, Ending::Whole, Placement::Replace),
            (Some(good), rough, Ending::Whole, Placement::BackUp),
            (Some(best), good, Ending::Interrupted, Placement::BackUp),
            (Some(rough), good, Ending::Interrupted, Placement::Replace),
        ];
        for (index, (earlier, new, ending, expected)) in cases.into_iter().enumerate() {
            assert_eq!(placement(earlier, new, ending), expected, "case {index}");
        }
    }
}
