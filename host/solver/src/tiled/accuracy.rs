//! Stops the passes once the outputs under `[accuracy]` are as good as is asked, and goes on until they are.

use hcpinn_problem::Problem;
use hcpinn_problem::format::rounded;

use super::{ParameterFit, Run};
use crate::Results;

/// A pass aims at this share of the error that would just do, since an output's error does not follow the field's closely.
const SAFETY: f64 = 0.4;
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
    /// Whether the best pass so far meets every bound. Otherwise the next pass is told what error would.
    pub(super) fn is_accurate_enough(&mut self) -> bool {
        let best = self
            .refinement
            .best()
            .filter(|pass| !self.problem.accuracy.is_empty() && !pass.is_doubtful());
        let Some(error) = best.map(|pass| pass.error()).filter(|&error| error < ROUGHEST) else {
            return false;
        };
        let mut model = super::modes::normalised(self.model());
        model.assessment = Some(self.judge(&model, &ParameterFit::default()).assessment());
        let results = self.results(&model, ParameterFit::default());
        let excess =
            bounded(self.problem, &results).map(|(_, error, bound)| error / bound).reduce(f64::max);
        self.refinement.wanted_error = excess
            .filter(|&excess| excess > 1.0 && excess.is_finite())
            .map(|excess| SAFETY * error / excess);
        self.has_met_accuracy = excess.is_some_and(|excess| excess <= 1.0);
        self.has_met_accuracy
    }
}
