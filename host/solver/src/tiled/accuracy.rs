//! Stops the passes once the outputs under `[accuracy]` are as good as is asked, and goes on until they are.

use hcpinn_model::Verdict;
use hcpinn_problem::Problem;
use hcpinn_problem::format::rounded;

use super::{ParameterFit, Run};
use crate::Results;
use crate::verdict::Judgement;

/// A pass aims at this share of the error that would just do, since an output's error does not follow the field's closely.
const SAFETY: f64 = 0.4;
/// The share of the field's error that one more pass aims at.
const FOR_A_ROUGH_OUTPUT: f64 = 0.15;
/// Above this error of the field, its estimate says too little of any output.
const ROUGHEST: f64 = 1e-2;

/// Each output that has a bound and a value, with its error and that bound.
fn bounded<'a>(
    problem: &'a Problem,
    results: &'a Results,
) -> impl Iterator<Item = (&'a str, f64, f64)> {
    problem.accuracy.iter().filter_map(|&(index, bound)| {
        let (name, output) =
            results.outputs.iter().find(|(name, _)| *name == problem.outputs[index].0)?;
        output.value.is_finite().then_some((name.as_str(), output.error, bound))
    })
}

/// A warning for each output that is less accurate than is asked.
pub fn unmet(problem: &Problem, results: &Results) -> Vec<String> {
    let warning = |(name, error, bound): (&str, f64, f64)| {
        let [error, bound] = [error, bound].map(|size| rounded(size, 2));
        format!(
            "the output `{name}` is known only to {error}, and not to the {bound} that [accuracy] asks for"
        )
    };
    bounded(problem, results).filter(|&(_, error, bound)| error > bound).map(warning).collect()
}

impl Run<'_> {
    /// Whether the best pass so far meets every bound. Otherwise the next pass is told what error would, and where those read the solution.
    pub(super) fn is_accurate_enough(&mut self) -> bool {
        let best = self
            .refinement
            .best()
            .filter(|pass| !self.problem.accuracy.is_empty() && !pass.is_doubtful());
        let Some(error) = best.map(|pass| pass.error()).filter(|&error| error < ROUGHEST) else {
            return false;
        };
        let (_, _, results) = self.judged(&ParameterFit::default());
        let excess =
            bounded(self.problem, &results).map(|(_, error, bound)| error / bound).reduce(f64::max);
        self.refinement.wanted_error = excess
            .filter(|&excess| excess > 1.0 && excess.is_finite())
            .map(|excess| SAFETY * error / excess);
        let misses = |output: &str, _| {
            bounded(self.problem, &results)
                .any(|(name, error, bound)| name == output && error > bound)
        };
        self.refinement.wanted_places = results.places_read_by(misses);
        self.has_met_accuracy = excess.is_some_and(|excess| excess <= 1.0);
        self.has_met_accuracy
    }

    /// Takes one more pass where the field has converged but an output is rough, as a peak stress may be. Returns whether it did.
    /// A user who has said when to stop, or whose data limit the outputs, gets none.
    pub(super) fn refines_for(&mut self, results: &Results, judgement: &Judgement) -> bool {
        let is_wanted = judgement.verdict == Verdict::Converged
            && results.outputs.iter().any(|(_, output)| output.is_rough())
            && self.problem.accuracy.is_empty()
            && self.problem.training.tolerance.is_none()
            && self.measurements.is_empty();
        is_wanted && {
            self.refinement.wanted_error = Some(FOR_A_ROUGH_OUTPUT * judgement.estimated_error);
            self.refinement.wanted_places = results.places_read_by(|_, output| output.is_rough());
            self.take_pass()
        }
    }
}
