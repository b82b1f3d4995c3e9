//! A short run that shows how well a trial function suits its problem.

use hcpinn_problem::Problem;
use hcpinn_problem::error::Result;

use super::Setup;
use super::schedule::Schedule;
use crate::Observer;
use crate::trial::Trial;

/// About a second's multiply-adds.
const WORK: f64 = 1e10;
/// A larger network would leave too few steps, so the default one stands in for it.
const MOST_WEIGHTS: usize = 1500;
const MOST_POINTS: usize = 2500;

/// The estimated error after the problem's stages, cut short.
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
    let mut schedule = Schedule::<f64>::new(problem, trial, setup, false)?;
    schedule.cut_short(WORK);
    Ok(schedule.train(observer).judgement().estimated_error)
}
