//! A short run that shows how well a trial function suits its problem.

use hcpinn_algebra::Float;
use hcpinn_problem::error::Result;
use hcpinn_problem::{Precision, Problem};

use super::Setup;
use super::schedule::Schedule;
use crate::Observer;
use crate::trial::Trial;

/// About a second's multiply-adds.
const WORK: f64 = 1e10;
/// A larger network would leave too few steps, so the default one stands in for it.
const MOST_WEIGHTS: usize = 1500;
const MOST_POINTS: usize = 2500;

/// Says so, if pilots would not take the setup as it is.
pub fn stand_ins(setup: &Setup) -> Option<String> {
    (setup.weights.len() > MOST_WEIGHTS || setup.points.count() > MOST_POINTS).then(|| {
        format!("pilots take at most {MOST_WEIGHTS} weights and {MOST_POINTS} points, so the defaults stood in for more; to compare at full size, use `sweep --over training.seed`")
    })
}

/// The estimated error after the problem's own stages, or else after the default ones, cut short.
pub fn pilot(
    problem: &Problem,
    trial: &Trial,
    setup: &Setup,
    observer: &dyn Observer,
) -> Result<f64> {
    let mut setup = Setup { is_fresh: false, ..setup.clone() };
    if setup.weights.len() > MOST_WEIGHTS {
        (setup.networks, setup.weights) = Setup::default_networks(problem, trial);
    }
    if setup.points.count() > MOST_POINTS {
        setup.points = Setup::default_points(problem);
    }
    match (&problem.training.stages, problem.training.precision) {
        (Some(_), Precision::F32) => run::<f32>(problem, trial, setup, observer),
        _ => run::<f64>(problem, trial, setup, observer),
    }
}

fn run<T: Float>(
    problem: &Problem,
    trial: &Trial,
    setup: Setup,
    observer: &dyn Observer,
) -> Result<f64> {
    let mut schedule = Schedule::<T>::new(problem, trial, setup, false)?;
    if problem.training.stages.as_ref().is_none_or(Vec::is_empty) {
        schedule.cut_short(WORK);
    }
    Ok(schedule.train(observer).judgement().estimated_error)
}
