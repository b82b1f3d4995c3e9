//! A short run that shows how well a trial function suits its problem.

use super::schedule::Schedule;
use super::{Observer, Setup};
use crate::error::Result;
use crate::problem::Problem;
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
    let network = match setup.weights.len() {
        ..=MOST_WEIGHTS => (setup.architecture.clone(), setup.weights.clone()),
        _ => Setup::default_network(problem),
    };
    let points = (setup.points.count() <= MOST_POINTS).then(|| setup.points.clone());
    let points = points.unwrap_or_else(|| Setup::default_points(problem));
    let mut schedule =
        Schedule::<f64>::new(problem, trial, Setup::new(problem, Some(network), Some(points)))?;
    schedule.cut_short(WORK);
    Ok(schedule.solve(observer).judgement.estimated_error)
}
