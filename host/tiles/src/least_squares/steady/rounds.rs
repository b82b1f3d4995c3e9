//! The rounds of a steady pass: solve, halve the worst tiles, and again.

use crate::geometry::{Layout, Mesh};
use crate::least_squares::discretisation::{Case, Context, Interpolant, System};
use crate::least_squares::modes::{self, Found};
use crate::least_squares::solving::{Stopping, balance, imbalance, indicators, solve_instances};
use crate::policy::newton::STEADY_FACTORISATIONS;
use crate::policy::rounds::{self, IDLE_FOR_MODES, Round, Rounds};
use crate::refinement::{Slab, Solution};
use crate::work::{Ending, Progress};

/// Goes on from a solution, first on this mesh if there is one. It gives up after `most_idle` rounds that gain nothing.
pub fn refine(
    context: Context,
    mut solution: Solution,
    mut mesh: Option<Mesh>,
    most_idle: usize,
) -> Solution {
    let statement = context.statement;
    let mut rounds = Rounds::new(statement.modes.map_or(most_idle, |_| IDLE_FOR_MODES));
    loop {
        let last = &solution.slabs[0].layout;
        let layout = mesh.take().map_or_else(
            || last.clone(),
            |mut mesh| {
                statement.features.resolve(&statement.domain, &mut mesh, &last.bounds, None);
                last.remeshed(&statement.geometry, mesh)
            },
        );
        let ending =
            take_round(context, &mut solution, layout).map_or_else(Some, |(round, finer)| {
                mesh = Some(finer);
                rounds.ending_after(round)
            });
        if let Some(ending) = ending {
            return Solution { ending, ..solution };
        }
    }
}

/// Replaces the solution by that on this layout. Also returns the mesh for another round.
fn take_round(
    context: Context,
    solution: &mut Solution,
    layout: Layout,
) -> Result<(Round, Mesh), Ending> {
    let Context { statement, tolerance, work, .. } = context;
    let before = work.spent();
    let system = System::new(context, &layout, None)?;
    let Found { solved: all, eigenvalues, has_a_pair } = solve(context, &system, solution)?;
    let least_sizes = solution.slabs[0].least_sizes.clone();
    let errors = indicators(&system, &all, tolerance);
    let worst = errors.largest();
    // A condition at a point can hide a missing balance, at which the tiles would split without end.
    let leak =
        (statement.has_point_condition && statement.modes.is_none() && worst > 1.0).then(|| {
            let case = Case::alone(&context.instances[0], &least_sizes);
            let evaluated = work.aside(|| system.evaluate(&case, &all[0].weights));
            balance::leaks(&system, &case, &all[0], &evaluated).iter().sum()
        });
    solution.eigenvalues = eigenvalues;
    solution.worst = worst * tolerance;
    solution.imbalance = imbalance(&all);
    solution.bytes = system.bytes();
    solution.gains = all.iter().map(|solved| solved.gain).collect();
    solution.next_mesh =
        Some(errors.refined(&layout, rounds::threshold_of_the_next_pass(worst, tolerance)));
    solution.estimate_mesh = Some(errors.at_singularities(&layout));
    context.watcher.progress(Progress { tiles: layout.tiling.tiles(), tolerance, time: None });
    let mut missed =
        all.iter().flat_map(|solved| &solved.residuals).map(|residual| &residual.missed);
    let error = context.error_ratio.map_or(1.0, |ratio| ratio * solution.worst);
    let round = Round {
        worst,
        has_settled: all.iter().all(|solved| solved.has_settled),
        is_closing_in: missed
            .any(|missed| missed.imbalance > tolerance && missed.events.is_empty()),
        has_a_pair,
        leak,
        limit: context.check().err(),
        is_worth_another: rounds::is_worth_another(work.spent(), work.spent() - before, error),
    };
    let finer = errors.refined(&layout, rounds::threshold(worst));
    let weights = all.into_iter().map(|solved| solved.weights).collect();
    solution.slabs[0] = Slab { layout, weights, start: None, least_sizes };
    Ok((round, finer))
}

/// Each instance or each mode, starting from the last round's.
fn solve(context: Context, system: &System, last: &Solution) -> Result<Found, Ending> {
    let slab = &last.slabs[0];
    let guess = |instance| Interpolant::of(slab, context.basis, instance).onto_system(system);
    if let Some(bounds) = &context.statement.modes {
        let guesses = Vec::from_iter((0..last.eigenvalues.len()).map(guess));
        return Ok(modes::solve(context, bounds, system, &guesses, &last.eigenvalues));
    }
    let stopping = Stopping { most_factorisations: STEADY_FACTORISATIONS, finds_gain: true };
    let solved = solve_instances(context, system, &[], &slab.least_sizes, stopping, guess);
    if context.watcher.is_interrupted() {
        Err(Ending::Interrupted)
    } else {
        Ok(Found { solved, ..Found::default() })
    }
}
