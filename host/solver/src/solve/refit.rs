//! What tiles add to one network's fit to data: a deeper minimum to train from again, and the doubt in its outputs.

use hcpinn_problem::Problem;
use hcpinn_tiles::Statement;

use crate::method::MOST_TILED_COORDINATES;
use crate::tiled::Run;
use crate::train::{self, Setup};
use crate::trial::Trial;
use crate::{Observer, Solution};

/// A network can miss the minimum that it starts in, so it is drawn up to so many times.
const DRAWS: u64 = 4;

/// `best` was trained from the `setup`. Weights that the caller gave are not started anew.
pub fn refitted(
    problem: &Problem,
    trial: &Trial,
    setup: Setup,
    mut best: Solution,
    observer: &dyn Observer,
) -> Solution {
    let may_search = best.judgement.fits.is_suspect
        && setup.is_fresh
        && problem.domain.coordinates() <= MOST_TILED_COORDINATES
        && !best.course.was_interrupted;
    let Some(Ok(statement)) = may_search.then(|| Statement::new(problem)) else { return best };
    let mut tiles = Run::new(problem, &statement, &setup.measurements, observer);
    let values = tiles.better_than(best.model.problem.fitted_values());
    for (values, draw) in
        values.iter().flat_map(|values| (0..DRAWS).map(move |draw| (values, draw)))
    {
        let seed = problem.training.seed.wrapping_add(draw);
        let mut weights = train::draw(&setup.networks, problem.network.init, seed);
        weights
            .extend(values.iter().zip(&problem.fitted).map(|(value, fitted)| value / fitted.unit));
        let training = train::prepare(problem, trial, Setup { weights, ..setup.clone() }, true);
        let Some(training) = training.ok().filter(|_| !observer.is_interrupted()) else { break };
        let next = Solution::of_networks(training.train(observer));
        if !best.judgement.fits.is_as_close_as(&next.judgement.fits) {
            best = next;
            if !best.judgement.fits.is_suspect {
                break;
            }
        }
    }
    best.course.was_interrupted |= observer.is_interrupted();
    best
}

/// Only tiles carry the data's scatter into the outputs. So the network's are off by as much as theirs, and by the difference.
pub fn count_the_scatter(problem: &Problem, solution: &mut Solution, observer: &dyn Observer) {
    if !problem.has_a_fit() || solution.results.outputs.is_empty() {
        return;
    }
    let may_tile =
        problem.domain.coordinates() <= MOST_TILED_COORDINATES && !solution.course.was_interrupted;
    let statement = may_tile.then(|| Statement::new(problem).ok()).flatten();
    let tiled = statement
        .map(|it| Run::new(problem, &it, &solution.course.measurements, observer).finish());
    for (at, (_, output)) in solution.results.outputs.iter_mut().enumerate() {
        let theirs = tiled.as_ref().and_then(|it| it.results.outputs.get(at)).map(|it| it.1);
        let error =
            theirs.map(|it| it.error + (it.value - output.value).abs()).filter(|it| !it.is_nan());
        output.error = output.error.max(error.unwrap_or(f64::INFINITY));
    }
}
