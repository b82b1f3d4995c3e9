//! How a problem's outputs answer its signals: steady solves at some frequencies, and the modes that pass through them.

mod poles;
mod sample;
mod survey;

use hcpinn_model::Verdict;
use hcpinn_model::dynamics::{Dynamics, Response};
use hcpinn_problem::format::rounded;
use rayon::prelude::*;

use crate::Solution;
use crate::train::Observer;
use crate::train::judge::rule::Evidence;
use survey::Survey;

/// No error is worth chasing below this, or below so many times the solves' own.
const GOAL: f64 = 1e-7;
const ABOVE_THE_SOLVES: f64 = 10.0;
const MOST_SAMPLES: usize = 80;
/// In multiply-adds: about half a minute on two cores.
const MOST_WORK: f64 = 4e11;
/// The verdict is on steps of this share of the time that matters, or longer.
const SHORTEST_STEP: f64 = 1e-3;
/// No stable modes fit a response that grows.
const HOPELESS_MISFIT: f64 = 1e-2;
/// It stands for an error that nothing bounds, which JSON cannot hold.
const UNBOUNDED: f64 = 1e100;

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
    let mut survey = Survey::new(steady, signals.time.length());
    let mut errors = vec![judgement.estimated_error];
    let mut work = 0.0;
    let mut has_failed =
        judgement.verdict == Verdict::Failed || !settled.concat().into_iter().all(f64::is_finite);
    let typical = |errors: &[f64]| hcpinn_algebra::root_mean_square(errors.iter().copied());
    let goal = |errors: &[f64]| GOAL.max(ABOVE_THE_SOLVES * typical(errors));
    while !has_failed && work < MOST_WORK && survey.count() < MOST_SAMPLES {
        let frequencies = survey.next(goal(&errors));
        let samples: Vec<_> = frequencies
            .par_iter()
            .map(|&radians| sample::solve(signals, radians, observer))
            .collect();
        let Some(samples) =
            samples.into_iter().collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
        else {
            has_failed = survey.count() == 0;
            break;
        };
        if std::env::var_os("DBG").is_some() {
            eprintln!(
                "{:?} misfit {:.1e} poles {}",
                Vec::from_iter(frequencies.iter().zip(&samples).map(|(w, s)| format!(
                    "{w:.2e}: {:.1e} {:.2}",
                    s.error,
                    s.work / 1.3e10
                ))),
                survey.misfit,
                survey.best.modes.len()
            );
        }
        errors.extend(samples.iter().map(|sample| sample.error));
        work += samples.iter().map(|sample| sample.work).sum::<f64>();
        survey.take(
            frequencies.into_iter().zip(samples.into_iter().map(|sample| sample.entries)),
            goal(&errors),
        );
    }
    let noise = if has_failed {
        UNBOUNDED
    } else {
        (survey.misfit + 3.0 * typical(&errors)).min(UNBOUNDED)
    };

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
    let step = SHORTEST_STEP * survey.time_that_matters();
    let dynamics =
        Dynamics { start: start.collect(), doubt: survey.doubt(), response: survey.best, noise };
    let error = if has_failed { f64::INFINITY } else { dynamics.error(step) };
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
