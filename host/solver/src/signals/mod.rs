//! How a problem's outputs answer its signals: steady solves at some frequencies, and the modes that pass through them.

mod poles;
mod sample;
mod survey;

use hcpinn_model::Verdict;
use hcpinn_model::dynamics::{Dynamics, Response};
use hcpinn_problem::format::rounded;

use crate::Solution;
use crate::train::Observer;
use crate::train::judge::rule::Evidence;
use sample::Sampler;
use survey::Survey;

/// In multiply-adds: about forty seconds on two cores.
const MOST_WORK: f64 = 5e11;
/// With this error, further digits must come cheap.
const GOOD_ENOUGH: f64 = 3e-5;
/// No stable modes fit a response that grows.
const HOPELESS_MISFIT: f64 = 1e-2;

/// `solution` is that of where the problem settles. Its verdict becomes that of the whole.
pub fn add_dynamics(solution: &mut Solution, observer: &dyn Observer) {
    let Solution { model, judgement, course, .. } = solution;
    let Some(signals) = &model.problem.signals else { return };
    let finite = |value: f64| if value.is_finite() { value } else { 0.0 };
    let settled = sample::entries(model, &model.problem.followed());
    let steady = Response {
        columns: settled[0].len(),
        settled: settled.concat().into_iter().map(finite).collect(),
        modes: Vec::new(),
    };
    let mut survey = Survey::new(steady, signals.time.length(), judgement.estimated_error);
    let mut sampler = Sampler::new(signals, observer);
    let is_unsettled =
        judgement.verdict == Verdict::Failed || !settled.concat().into_iter().all(f64::is_finite);
    let most_work = |survey: &Survey| {
        if survey.error() < GOOD_ENOUGH { MOST_WORK / 8.0 } else { MOST_WORK }
    };
    while !is_unsettled && sampler.work < most_work(&survey) && !observer.is_interrupted() {
        let frequencies = survey.next();
        if frequencies.is_empty() {
            break;
        }
        survey.take(frequencies.iter().copied().zip(sampler.at(&frequencies)));
    }
    let has_failed = survey.count() == 0;

    let given = model.problem.followed_at_the_start();
    let after_no_time = survey.best.at(0.0);
    let start = given.into_iter().zip(after_no_time.chunks(survey.best.columns)).flat_map(
        |(given, fitted)| {
            let exact = given.map(|root| sample::entries(model, &[root]).concat());
            exact
                .filter(|exact| exact.iter().all(|value| value.is_finite()))
                .unwrap_or(fitted.to_vec())
        },
    );
    let step = survey.shortest_step();
    let dynamics = Dynamics { start: start.collect(), ..survey.dynamics() };
    let error = survey.error();
    let verdict =
        Evidence { estimated_error: error, holdout_residual: 0.0, has_reservation: false }
            .verdict();
    if observer.is_interrupted() && !std::mem::replace(&mut course.was_interrupted, true) {
        course.warnings.push("interrupted; the best model so far was saved".into());
    }
    if verdict < judgement.verdict {
        judgement.verdict = verdict;
        judgement.advice = Some(match () {
            _ if course.was_interrupted => "run it again with more time".into(),
            _ if has_failed || survey.misfit > HOPELESS_MISFIT => "no stable modes follow the outputs, so the solution seems to grow or to ring for ever, \
                or an output is zero but for rounding; check the signs, and add the damping that the real thing has".into(),
            _ => format!(
                "the outputs are not known well over steps as short as {}; `export --step` gives the error for yours, which is less for a longer one",
                rounded(step, 2)
            ),
        });
    }
    judgement.estimated_error = judgement.estimated_error.max(error);
    judgement.estimated_max_error = error;
    model.assessment = Some(judgement.assessment());
    model.dynamics = Some(dynamics);
}
