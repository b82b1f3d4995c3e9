//! How a problem's outputs answer its signals: steady solves at some frequencies, and the modes that pass through them.

mod poles;
mod sample;
mod survey;
mod transient;

use hcpinn_model::dynamics::{Dynamics, Response};
use hcpinn_model::{Kind, Verdict};
use hcpinn_problem::Problem;
use hcpinn_problem::format::rounded;

use crate::Solution;
use crate::train::Observer;
use crate::train::judge::rule::Evidence;
use sample::Sampler;
use survey::Survey;
use transient::{Miss, Transient};

/// In multiply-adds: about forty seconds on two cores.
const MOST_WORK: f64 = 5e11;
/// With this error, further digits must come cheap.
const GOOD_ENOUGH: f64 = 3e-5;
/// No stable modes fit a response that grows.
const HOPELESS_MISFIT: f64 = 1e-2;
/// The solve in time may take this share of the frequencies' work, or that much if it is more.
const WORK_IN_TIME: (f64, f64) = (0.08, 2e9);
/// With a larger residual, its second solution may share its error.
const TRUSTED_RESIDUAL: f64 = 1e-3;
/// So many times are frequencies added where the modes miss that solve.
const MOST_AMENDMENTS: usize = 3;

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
    let graph = model.problem.graph();
    let given = model.problem.followed_at_the_start().into_iter().map(|root| {
        let exact = sample::entries(model, &[root?]).concat();
        exact.iter().all(|value| value.is_finite()).then_some(exact)
    });
    let given = Vec::from_iter(given);
    // A slope at a face jumps with the signal there.
    let continuous = given.iter().zip(model.problem.followed()).flat_map(|(given, root)| {
        let given = given.as_ref().filter(|_| graph.highest_order(root) == 0);
        (0..steady.columns).map(move |column| Some(given?[column]))
    });
    let continuous = continuous.collect();
    let mut sampler = Sampler::new(signals, &steady, observer);
    let mut survey =
        Survey::new(steady, continuous, signals.time.length(), judgement.estimated_error);
    if judgement.verdict != Verdict::Failed && settled.concat().into_iter().all(f64::is_finite) {
        complete(&mut survey, &mut sampler, observer);
    }

    let in_time = second_route(&model.problem, &survey, sampler.work, observer);
    let missed =
        |survey: &Survey| in_time.as_ref()?.miss(&survey.dynamics(), survey.shortest_step());
    let mut miss = missed(&survey);
    for amendment in 0..MOST_AMENDMENTS {
        let Some(Miss { time, .. }) = miss else { break };
        survey.attend_to(time / 10.0);
        let frequencies = [0.4, 1.3, 4.0].map(|radians| (radians + 0.1 * amendment as f64) / time);
        survey.take(frequencies.into_iter().zip(sampler.at(&frequencies)));
        complete(&mut survey, &mut sampler, observer);
        miss = missed(&survey);
    }

    let after_no_time = survey.best.at(0.0);
    let start = given.into_iter().zip(after_no_time.chunks(survey.best.columns));
    let start = start.flat_map(|(given, fitted)| given.unwrap_or(fitted.to_vec()));
    let step = survey.shortest_step();
    let mut dynamics = Dynamics { start: start.collect(), ..survey.dynamics() };
    // One course shows only part of what the worst would.
    dynamics.noise += miss.as_ref().map_or(0.0, |miss| 3.0 * miss.share);
    let error = if survey.count() == 0 { f64::INFINITY } else { dynamics.error(step) };
    let verdict =
        Evidence { estimated_error: error, holdout_residual: 0.0, has_reservation: false }
            .verdict();
    if observer.is_interrupted() && !std::mem::replace(&mut course.was_interrupted, true) {
        course.warnings.push("interrupted; the best model so far was saved".into());
    }
    if verdict < judgement.verdict {
        judgement.verdict = verdict;
        judgement.advice = Some(match miss {
            _ if course.was_interrupted => "run it again with more time".into(),
            Some(Miss { output, time, share }) => format!(
                "a solve in time differs from the modes by {} of `{}`, {} after a jump, and more frequencies did not mend that; look for a delay, or for ringing that is hardly damped",
                rounded(share, 1),
                signals.followed[output],
                rounded(time, 2)
            ),
            None => advice(&survey, sampler.work),
        });
    }
    judgement.estimated_error = judgement.estimated_error.max(error);
    judgement.estimated_max_error = error;
    model.assessment = Some(judgement.assessment());
    let Kind::Tiles(settled) = &model.kind else { unreachable!("only tiles solve for signals") };
    model.kind = Kind::Signals { settled: settled.clone(), dynamics: dynamics.into() };
}

/// A solve in time that contradicts the modes. A rough one can be wrong itself, so a finer one must bear it out.
fn second_route(
    problem: &Problem,
    survey: &Survey,
    work: f64,
    observer: &dyn Observer,
) -> Option<Transient> {
    let (step, dynamics) = (survey.shortest_step(), survey.dynamics());
    let work = (WORK_IN_TIME.0 * work).max(WORK_IN_TIME.1);
    let contradiction = |residual: f64, work: f64| {
        Transient::solve(problem, survey.duration(), step, residual, work, observer)
            .filter(|transient| transient.miss(&dynamics, step).is_some())
    };
    (survey.count() > 0 && survey.misfit < HOPELESS_MISFIT)
        .then(|| contradiction(f64::INFINITY, work))??;
    contradiction(TRUSTED_RESIDUAL, 10.0 * work)
}

/// By what most of the error comes from.
fn advice(survey: &Survey, work: f64) -> String {
    let count = survey.count();
    if count == 0 || survey.misfit > HOPELESS_MISFIT {
        "no stable modes follow the outputs, so the solution seems to grow or to ring for ever, \
        or an output is zero but for rounding; check the signs, and add the damping that the real thing has".into()
    } else if work >= MOST_WORK {
        format!(
            "it reached the limit of its work after {count} frequencies; use the problem's symmetry, or smooth its sharpest features"
        )
    } else if 2.0 * survey.error_beyond_the_top() > survey.error() {
        format!(
            "the outputs are not known well over steps as short as {}; `export --step` gives the error for yours, which is less for a longer one",
            rounded(survey.shortest_step(), 2)
        )
    } else {
        format!(
            "the fits to {count} frequencies do not agree, as the solves there are too rough or the response needs too many modes; \
            look for a corner where two conditions disagree, a delay, or ringing that is hardly damped"
        )
    }
}

/// Takes the frequencies that the survey asks for, while they are worth their work.
fn complete(survey: &mut Survey, sampler: &mut Sampler, observer: &dyn Observer) {
    let is_worth_more = |survey: &Survey, work: f64| {
        work < MOST_WORK / 8.0 || (work < MOST_WORK && survey.error() >= GOOD_ENOUGH)
    };
    while is_worth_more(survey, sampler.work) && !observer.is_interrupted() {
        let frequencies = survey.next();
        if frequencies.is_empty() {
            break;
        }
        survey.take(frequencies.iter().copied().zip(sampler.at(&frequencies)));
    }
}
