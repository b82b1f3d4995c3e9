//! The transfer function from a linear problem's signals to its outputs, as a sum of decaying modes. A part's come from its
//! reduced operator. Any other's are fitted to steady solves at some frequencies, which also serves waves and unbounded axes.

mod poles;
mod projected;
mod sample;
mod sweep;
mod transient;

use hcpinn_model::dynamics::{Dynamics, Response};
use hcpinn_model::{Kind, Verdict};
use hcpinn_problem::format::rounded;
use hcpinn_problem::{Problem, Signals};

use crate::observer::INTERRUPTED;
use crate::verdict::rule::Evidence;
use crate::{Observer, Solution};
use sample::Sampler;
use sweep::FrequencySweep;
use transient::{Miss, Transient};

/// In multiply-adds: about forty seconds on two cores.
const MOST_WORK: f64 = 5e11;
/// With this error, the sweep goes on only while it has used an eighth of that.
const GOOD_ENOUGH: f64 = 3e-5;
/// A larger misfit shows a response that grows, which no stable modes fit.
const UNSTABLE_MISFIT: f64 = 1e-2;
/// The solve in time may take this share of the frequencies' work, or that much if it is more.
const TRANSIENT_SHARE: f64 = 0.08;
const LEAST_TRANSIENT_WORK: f64 = 2e9;
/// With a larger residual, its second solution may share its error.
const TRUSTED_RESIDUAL: f64 = 1e-3;
/// So many times are frequencies added where the modes miss that solve.
const MOST_CORRECTIONS: usize = 3;

struct Modes {
    dynamics: Dynamics,
    error: f64,
    /// What to try, if that error lowers the verdict.
    shortfall: String,
}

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
    let can_go_on =
        judgement.verdict != Verdict::Failed && settled.concat().into_iter().all(f64::is_finite);
    let Modes { mut dynamics, error, shortfall } = match projected::dynamics(
        &model.problem,
        observer,
    ) {
        Some((dynamics, step)) => {
            let error = dynamics.error(step);
            let shortfall = "it reached the limit of its work; allow more with `--effort 10`, or shorten the range of `t`";
            Modes { dynamics, error, shortfall: shortfall.into() }
        }
        None => by_frequencies(
            &model.problem,
            signals,
            steady,
            continuous,
            judgement.estimated_error,
            can_go_on,
            observer,
        ),
    };
    let after_no_time = dynamics.response.at(0.0);
    let start = given.into_iter().zip(after_no_time.chunks(dynamics.response.columns));
    dynamics.start = start.flat_map(|(given, fitted)| given.unwrap_or(fitted.to_vec())).collect();
    let verdict =
        Evidence { estimated_error: error, holdout_residual: 0.0, has_reservation: false }
            .verdict();
    if observer.is_interrupted() && !std::mem::replace(&mut course.was_interrupted, true) {
        course.warnings.push(INTERRUPTED.into());
    }
    if verdict < judgement.verdict {
        judgement.verdict = verdict;
        judgement.advice = Some(if course.was_interrupted {
            "run it again with more time".into()
        } else {
            shortfall
        });
    }
    judgement.estimated_error = judgement.estimated_error.max(error);
    judgement.estimated_max_error = error;
    model.assessment = Some(judgement.assessment());
    let Kind::Tiles(settled) = &model.kind else { unreachable!("only tiles solve for signals") };
    model.kind = Kind::Signals { settled: settled.clone(), dynamics: dynamics.into() };
}

/// Fits the modes to steady solves at some frequencies, and checks them by a solve in time. Unless it `can_go_on`, it solves at none.
fn by_frequencies(
    problem: &Problem,
    signals: &Signals,
    steady: Response,
    continuous: Vec<Option<f64>>,
    steady_error: f64,
    can_go_on: bool,
    observer: &dyn Observer,
) -> Modes {
    let mut sampler = Sampler::new(signals, &steady, observer);
    let mut sweep = FrequencySweep::new(steady, continuous, signals.time.length(), steady_error);
    if can_go_on {
        complete(&mut sweep, &mut sampler, observer);
    }
    let miss = check_in_time(problem, &mut sweep, &mut sampler, observer);
    let mut dynamics = sweep.dynamics();
    // One course shows only part of what the worst would.
    dynamics.noise += miss.as_ref().map_or(0.0, |miss| 3.0 * miss.share);
    let error =
        if sweep.count() == 0 { f64::INFINITY } else { dynamics.error(sweep.shortest_step()) };
    let shortfall = match miss {
        Some(Miss { output, time, share }) => format!(
            "a solve in time differs from the modes by {} of `{}`, {} after a jump, and more frequencies did not help; look for a delay, or for ringing that is hardly damped",
            rounded(share, 1),
            signals.followed[output],
            rounded(time, 2)
        ),
        None => advice(&sweep, sampler.work),
    };
    Modes { dynamics, error, shortfall }
}

/// Adds frequencies where the modes miss a solve in time. Returns the miss that remains.
fn check_in_time(
    problem: &Problem,
    sweep: &mut FrequencySweep,
    sampler: &mut Sampler,
    observer: &dyn Observer,
) -> Option<Miss> {
    let transient = contradicting_transient(problem, sweep, sampler.work, observer)?;
    for correction in 0..MOST_CORRECTIONS {
        let time = transient.miss(&sweep.dynamics(), sweep.shortest_step())?.time;
        sweep.resolve_step(time / 10.0);
        let frequencies = [0.4, 1.3, 4.0].map(|radians| (radians + 0.1 * correction as f64) / time);
        sweep.take(frequencies.into_iter().zip(sampler.at(&frequencies)));
        complete(sweep, sampler, observer);
    }
    transient.miss(&sweep.dynamics(), sweep.shortest_step())
}

/// A solve in time that contradicts the modes. A rough one can be wrong itself, so a finer one must bear it out.
fn contradicting_transient(
    problem: &Problem,
    sweep: &FrequencySweep,
    work: f64,
    observer: &dyn Observer,
) -> Option<Transient> {
    let (step, dynamics) = (sweep.shortest_step(), sweep.dynamics());
    let work = (TRANSIENT_SHARE * work).max(LEAST_TRANSIENT_WORK);
    let contradiction = |residual: f64, work: f64| {
        Transient::solve(problem, sweep.duration(), step, residual, work, observer)
            .filter(|transient| transient.miss(&dynamics, step).is_some())
    };
    (sweep.count() > 0 && sweep.misfit < UNSTABLE_MISFIT)
        .then(|| contradiction(f64::INFINITY, work))??;
    contradiction(TRUSTED_RESIDUAL, 10.0 * work)
}

/// By what most of the error comes from.
fn advice(sweep: &FrequencySweep, work: f64) -> String {
    let count = sweep.count();
    if count == 0 || sweep.misfit > UNSTABLE_MISFIT {
        "no stable modes follow the outputs, so the solution seems to grow or to ring for ever, \
        or an output is zero but for rounding; check the signs, and add the damping that the real thing has".into()
    } else if work >= MOST_WORK {
        format!(
            "it reached the limit of its work after {count} frequencies; use the problem's symmetry, or smooth its sharpest features"
        )
    } else if 2.0 * sweep.error_beyond_the_top() > sweep.error() {
        format!(
            "the outputs are not known well over steps as short as {}; `export --step` gives the error for yours, which is less for a longer one",
            rounded(sweep.shortest_step(), 2)
        )
    } else {
        format!(
            "the fits to {count} frequencies do not agree, as the solves there are too rough or the response needs too many modes; \
            look for a corner where two conditions disagree, a delay, or ringing that is hardly damped"
        )
    }
}

/// Takes the frequencies that the sweep asks for, while they are worth their work.
fn complete(sweep: &mut FrequencySweep, sampler: &mut Sampler, observer: &dyn Observer) {
    let is_worth_more = |sweep: &FrequencySweep, work: f64| {
        work < MOST_WORK / 8.0 || (work < MOST_WORK && sweep.error() >= GOOD_ENOUGH)
    };
    while is_worth_more(sweep, sampler.work) && !observer.is_interrupted() {
        let frequencies = sweep.next();
        if frequencies.is_empty() {
            break;
        }
        sweep.take(frequencies.iter().copied().zip(sampler.at(&frequencies)));
    }
}
