//! Solves a problem by the method that `choice` puts first, and by another if that falls short.

mod choice;
mod refit;

use hcpinn_model::Verdict;
use hcpinn_problem::Problem;
use hcpinn_problem::error::Result;
use hcpinn_tiles::Statement;

use crate::method::{MOST_TILED_COORDINATES, Method};
use crate::tiled::Run;
use crate::train::{self, Setup, Training};
use crate::trial::Trial;
use crate::{Observer, Solution, signals};
use choice::Traits;

/// A solve that has passed every check, so that nothing more can be wrong with its input.
pub struct Prepared<'a> {
    problem: &'a Problem,
    trial: &'a Trial,
    setup: Setup,
    methods: Methods<'a>,
}

/// The methods that the problem and the call allow.
enum Methods<'a> {
    NetworkOnly(Box<Training<'a>>),
    Any(Box<Statement>),
}

/// `may_tile` is false where `training.adapt` was turned off on purpose.
pub fn prepare<'a>(
    problem: &'a Problem,
    trial: &'a Trial,
    setup: Setup,
    may_tile: bool,
) -> Result<Prepared<'a>> {
    let methods = if may_tile && choice::allows_tiles(problem, &setup) {
        Methods::Any(Box::new(Statement::new(problem)?))
    } else {
        Methods::NetworkOnly(Box::new(train::prepare(problem, trial, setup.clone(), true)?))
    };
    Ok(Prepared { problem, trial, setup, methods })
}

impl Prepared<'_> {
    pub fn solve(self, observer: &dyn Observer) -> Solution {
        let Self { problem, trial, setup, methods } = self;
        let mut solution = match methods {
            Methods::NetworkOnly(training) => {
                let first = Solution::of_networks(training.train(observer));
                let mut solution = refit::refitted(problem, trial, setup, first, observer);
                check_uniqueness(problem, &mut solution, observer);
                solution
            }
            Methods::Any(statement) => by_any_method(problem, trial, &setup, &statement, observer),
        };
        solution.model.warnings = solution.warnings().map(String::from).collect();
        solution
    }
}

fn by_any_method(
    problem: &Problem,
    trial: &Trial,
    setup: &Setup,
    statement: &Statement,
    observer: &dyn Observer,
) -> Solution {
    let mut tiles = Run::new(problem, statement, &setup.measurements, observer);
    let traits = Traits::of(problem, trial, setup, statement);
    let network = match traits.first_method(|| tiles.first_look()) {
        Method::Network => trained(problem, trial, setup, observer),
        Method::Tiles => None,
    };
    let network = match network {
        Some(network) if network.course.was_interrupted || traits.is_final(&network.judgement) => {
            return network;
        }
        network => network,
    };
    let mut tiled = tiles.finish();
    signals::add_dynamics(&mut tiled, observer);
    tiled.course.warnings.extend(trial.start_warnings.iter().cloned());
    let is_ill_posed = tiles.objection().is_some();
    match network {
        Some(mut network)
            if traits.keeps_network(&network.judgement, &tiled.judgement, is_ill_posed) =>
        {
            network.course.was_interrupted = tiled.course.was_interrupted;
            network
        }
        _ => tiled,
    }
}

/// One network, trained with the modest work that suits a method with another behind it.
fn trained(
    problem: &Problem,
    trial: &Trial,
    setup: &Setup,
    observer: &dyn Observer,
) -> Option<Solution> {
    let training = train::prepare(problem, trial, setup.clone(), false).ok()?;
    Some(Solution::of_networks(training.train(observer)))
}

/// One network's estimate cannot see that a steady problem has other solutions, and a rough pass on tiles can.
fn check_uniqueness(problem: &Problem, solution: &mut Solution, observer: &dyn Observer) {
    let is_in_doubt = solution.judgement.verdict != Verdict::Failed
        && solution.course.measurements.is_empty()
        && problem.domain.coordinates() < MOST_TILED_COORDINATES
        && hcpinn_tiles::evolution(problem).is_none();
    let Some(Ok(statement)) = is_in_doubt.then(|| Statement::new(problem)) else { return };
    let mut tiles = Run::new(problem, &statement, &[], observer);
    tiles.examine_problem();
    if let Some(doubt) = tiles.objection() {
        solution.refute(doubt);
    } else if tiles.other_solutions().is_some() {
        solution.judgement.warnings.push(
            "the problem has an unstable solution, so it may have several. One network finds the one nearest to its start, which an `a` under [trial] sets".into(),
        );
    }
}
