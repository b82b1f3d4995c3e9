//! The way from the guess to a first solution, by continuation where the problem is nonlinear.

use hcpinn_problem::ids::{Id, UnknownId};

use super::rounds::refine;
use super::{kirchhoff, missed_modes};
use crate::geometry::{Layout, Mesh, separate_components};
use crate::least_squares::discretisation::{Context, guess};
use crate::policy::rounds::{Continuation, IDLE_FROM_A_GOOD_START, IDLE_IF_LINEARISED};
use crate::ranges::Instance;
use crate::refinement::{Slab, Solution, halved_where_largest};
use crate::work::Ending;

/// The first tiles of an eigenproblem have at least this many weights for each mode.
const WEIGHTS_A_MODE: usize = 12;
/// With this gain, the linearised problem is too near to singular to start from.
const SINGULAR_GAIN: f64 = 1e9;

pub fn from_the_guess(context: Context) -> Solution {
    let Context { statement, basis, instances, .. } = context;
    let layout = first_layout(context);
    let least_sizes = UnknownId::all(statement.unknowns).map(|_| 0.0).collect();
    let weights =
        instances.iter().map(|instance| guess(statement, basis, &layout, instance)).collect();
    let mut found = Solution::of(vec![Slab { layout, start: None, weights, least_sizes }]);
    if !statement.is_linear() {
        found = continuation(context, found);
    }
    if found.ending == Ending::Reached {
        found = refine(context, found, None, usize::MAX);
    }
    statement
        .modes
        .iter()
        .fold(found, |found, bounds| missed_modes::completed(context, bounds, found))
}

/// Fine enough to see every component, every narrow feature and every low mode.
fn first_layout(Context { statement, basis, .. }: Context) -> Layout {
    let bounds = statement.bounds();
    let mut mesh = Mesh::along(&statement.planes, &bounds);
    separate_components(&statement.geometry, &mut mesh, &bounds);
    statement.features.resolve(&statement.domain, &mut mesh, &bounds, None);
    if let Some(modes) = &statement.modes {
        modes.wavenumbers.resolve(&mut mesh, &bounds, &basis.degrees);
    }
    let wanted = statement.modes.map_or(0, |modes| modes.count * WEIGHTS_A_MODE);
    let mut layout = Layout::new(&statement.geometry, mesh, bounds);
    while (1..wanted).contains(&(layout.patches().len() * basis.solved.len())) {
        layout = layout.remeshed(&statement.geometry, halved_where_largest(&layout));
    }
    layout
}

/// Brings in the nonlinear terms by steps, each from the solution of the last.
fn continuation(context: Context, guess: Solution) -> Solution {
    let at = |nonlinearity: f64, from: &Solution, most_idle: usize| {
        let blended = |instance: &Instance| Instance { nonlinearity, ..instance.clone() };
        let instances = &Vec::from_iter(context.instances.iter().map(blended));
        let tolerance = Continuation::TOLERANCE.max(context.tolerance);
        refine(Context { instances, tolerance, ..context }, from.clone(), None, most_idle)
    };
    // The linearised problem may have no solution, as where a coefficient vanishes with the guess.
    let mut reached = Some(at(0.0, &guess, IDLE_IF_LINEARISED))
        .filter(|linear| linear.ending == Ending::Reached && linear.gain() < SINGULAR_GAIN)
        .unwrap_or(guess);
    let mut steps = Continuation::START;
    loop {
        let tried = at(steps.next(), &reached, steps.most_idle());
        if tried.ending == Ending::Stalled
            && steps == Continuation::START
            && let Some(found) = by_kirchhoff(context)
        {
            return found;
        }
        match (tried.ending, steps.after_failure()) {
            (Ending::Reached, _) if steps.next() == 1.0 => return tried,
            (Ending::Reached, _) => (reached, steps) = (tried, steps.after_success()),
            (Ending::Stalled, Some(shorter)) => steps = shorter,
            (ending, _) => return Solution { ending, ended_at: Some(steps.done), ..reached },
        }
    }
}

/// Solves for Kirchhoff's unknown, if there is one, and then for u from there.
fn by_kirchhoff(context: Context) -> Option<Solution> {
    let (statement, inverse) = context.statement.kirchhoff.as_ref()?;
    let tolerance = kirchhoff::tolerance(statement.orders.len());
    let transformed = from_the_guess(Context { statement, tolerance, ..context });
    transformed.ending.is_usable().then_some(())?;
    let start = kirchhoff::start_from(context, inverse, &transformed.slabs[0])?;
    Some(refine(context, Solution::of(vec![start]), None, IDLE_FROM_A_GOOD_START))
        .filter(|found| found.ending == Ending::Reached)
}
