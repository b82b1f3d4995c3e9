//! Solves a problem by the method that `choice` puts first, and by another if that falls short.

mod choice;
mod refit;

use hcpinn_model::{Model, Verdict};
use hcpinn_problem::Problem;
use hcpinn_problem::error::Result;
use hcpinn_problem::points::Points;
use hcpinn_tiles::{Statement, Template};

use crate::designs::PreparedDesigns;
use crate::device::PreparedDevice;
use crate::method::{MOST_TILED_COORDINATES, Method};
use crate::tiled::{Run, accuracy};
use crate::train::{self, Setup, Training};
use crate::trial::Trial;
use crate::{Observer, Solution, Unobserved, signals};
use choice::Traits;

/// A solve that has passed every check, so that nothing more can be wrong with its input.
pub struct Prepared<'a>(Either<'a>);

enum Either<'a> {
    Field(Box<PreparedField<'a>>),
    Device(Box<PreparedDevice<'a>>),
    Designs(PreparedDesigns<'a>),
}

struct PreparedField<'a> {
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
    if let Some(designs) = &problem.designs {
        return Ok(Prepared(Either::Designs(PreparedDesigns::new(
            problem,
            designs,
            setup.measurements,
        )?)));
    }
    let statement = (may_tile && choice::allows_tiles(problem, &setup))
        .then(|| Statement::new(problem))
        .transpose()?;
    let can_tile = |statement: &Statement| {
        problem.domain.coordinates() <= MOST_TILED_COORDINATES
            || statement.can_be_stepped()
            || statement.spectral_form.is_some()
    };
    let methods = match statement.filter(can_tile) {
        Some(statement) => Methods::Any(Box::new(statement)),
        None => {
            Methods::NetworkOnly(Box::new(train::prepare(problem, trial, setup.clone(), true)?))
        }
    };
    Ok(Prepared(Either::Field(Box::new(PreparedField { problem, trial, setup, methods }))))
}

/// One design of many, with its elements if others can share them. Training a network for each would take far longer.
pub(crate) fn on_tiles(
    problem: &Problem,
    observer: &dyn Observer,
) -> Result<(Solution, Option<Template>)> {
    let (trial, statement) = (Trial::build(problem)?, Statement::new(problem)?);
    let mut run = Run::new(problem, &statement, &[], observer).thrifty();
    let mut solution = refined(&mut run, &trial, observer);
    solution.course.warnings.extend(accuracy::unmet(problem, &solution.results));
    Ok((solution, run.template()))
}

/// For a problem that `is_a_device`. Each row of a log has the time, the signals and the readings.
pub fn prepare_device<'a>(problem: &'a Problem, log: Option<&'a Points>) -> Result<Prepared<'a>> {
    Ok(Prepared(Either::Device(Box::new(PreparedDevice::new(problem, log)?))))
}

impl Prepared<'_> {
    pub fn solve(self, observer: &dyn Observer) -> Solution {
        match self.0 {
            Either::Field(prepared) => prepared.solve(observer),
            Either::Device(prepared) => prepared.solve(observer),
            Either::Designs(prepared) => prepared.solve(observer),
        }
    }
}

impl PreparedField<'_> {
    fn solve(self, observer: &dyn Observer) -> Solution {
        let Self { problem, trial, setup, methods } = self;
        let mut solution = match methods {
            Methods::NetworkOnly(training) => {
                let first = Solution::of_networks(training.train(observer));
                let mut solution = refit::refitted(problem, trial, setup, first, observer);
                check_uniqueness(problem, &mut solution, observer);
                refit::count_the_scatter(problem, &mut solution, observer);
                solution
            }
            Methods::Any(statement) => by_any_method(problem, trial, &setup, &statement, observer),
        };
        solution.course.warnings.extend(accuracy::unmet(problem, &solution.results));
        solution.course.warnings.extend(crate::results::optima_at_ends(&solution.model));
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
    let (mut network, mut tiled) = (None, None);
    let mut was_interrupted = false;
    for method in traits.methods(|| tiles.first_look()) {
        let solution = match method {
            Method::Network => {
                network = trained(problem, trial, setup, observer);
                &network
            }
            Method::Tiles => {
                tiled = Some(refined(&mut tiles, trial, observer));
                &tiled
            }
        };
        let Some(Solution { judgement, course, .. }) = solution else { continue };
        was_interrupted = course.was_interrupted;
        if was_interrupted || traits.is_final(judgement) {
            break;
        }
    }
    let is_ill_posed = tiles.objection().is_some();
    let network = network.filter(|network| {
        let is_better = |tiled: &Solution| {
            traits.keeps_network(&network.judgement, &tiled.judgement, is_ill_posed)
        };
        tiled.as_ref().is_none_or(is_better)
    });
    let mut best = network.or(tiled).expect("the tiles run unless a network is final");
    best.course.was_interrupted = was_interrupted;
    best
}

/// Takes the passes on tiles that are still to come.
fn refined(tiles: &mut Run, trial: &Trial, observer: &dyn Observer) -> Solution {
    let mut tiled = tiles.finish();
    signals::add_dynamics(&mut tiled, observer);
    tiled.course.warnings.extend(trial.start_warnings.iter().cloned());
    tiled
}

/// For a model on tiles that one network would have solved as well, only more slowly: that network.
/// Training it takes a tenth of the work of a fit to the tiles, and gives better derivatives.
pub(crate) fn deferred_network(model: &Model) -> Option<Model> {
    let problem = &model.problem.clone();
    let trial = Trial::build(problem).ok().filter(|_| !problem.has_a_fit())?;
    let setup = Setup::new(problem, &trial, None, None);
    let statement = Statement::new(problem).ok()?;
    let traits = Traits::of(problem, &trial, &setup, &statement);
    let methods = traits.methods(|| Run::new(problem, &statement, &[], &Unobserved).first_look());
    let network = (methods == choice::TILES_FIRST)
        .then(|| trained(problem, &trial, &setup, &Unobserved))??;
    traits
        .is_final(&network.judgement)
        .then_some(Model { assessment: model.assessment, ..network.model })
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
