//! Gauss–Newton on one system. A factorisation serves for as many steps as it makes shorter.

use hcpinn_algebra::add_scaled;
use hcpinn_problem::expr::Interval;

use crate::blocks::Kind;
use crate::coupling::Coupling;
use crate::moving::Missed;
use crate::rows::{Evaluated, Sizes, size_of_terms, worse};
use crate::system::{ByBlock, Case, Linearisation, System, Weights};

/// A step is not cut to less than this share.
const SHORTEST_SHARE: f64 = 1e-9;
/// Steps with one factorisation must each be this much shorter than the last.
const CONTRACTION: f64 = 0.3;
/// A step this short that is followed by no shorter one is rounding.
const ROUNDING: f64 = 1e-11;
/// The share of its length by which a step misses in a linear problem, at most.
const EXACT: f64 = 1e-7;
/// The share of a step over which the slope of the mismatch is taken.
const PROBE: f64 = 1e-2;

#[derive(Clone, Copy)]
pub struct Effort {
    /// How near the best weights it should come, beside the unknowns' sizes.
    pub aim: f64,
    pub most_factorisations: usize,
    pub finds_gain: bool,
}

pub struct Solved {
    pub weights: Weights,
    pub has_settled: bool,
    pub sizes: Sizes,
    pub fits: Vec<Fit>,
    /// As `System::gain` finds it, or 0 if that was not asked for.
    pub gain: f64,
}

/// How well a patch meets its rows, as relative errors.
#[derive(Clone, Default)]
pub struct Fit {
    /// In its worst block, and in its equations.
    pub mismatch: f64,
    pub inside: f64,
    /// Its worst disagreement with a neighbour.
    pub between_patches: f64,
    /// What rounding alone would leave.
    pub rounding: f64,
    /// As in `Weighing`. The others include it.
    pub zoom: f64,
    pub missed: Missed,
}

/// With the factors that it settled on.
pub fn solve(
    system: &System,
    case: &Case,
    mut weights: Weights,
    effort: Effort,
) -> (Solved, Option<Linearisation>) {
    let mut evaluated = system.evaluate(case, &weights);
    let mut sizes = system.sizes(case, &weights, &evaluated);
    let mut settled_at = None;
    let mut gain = 0.0;
    for round in 1..=effort.most_factorisations {
        if system.watcher.is_interrupted() {
            break;
        }
        let at = system.linearise(&evaluated, sizes);
        let coupling = Coupling::new(system, case, &at, &weights);
        let outcome =
            descend(system, case, &at, &coupling, &mut weights, &mut evaluated, effort.aim);
        sizes = system.sizes(case, &weights, &evaluated);
        if outcome == Outcome::Settled && (suits(&at, &sizes) || round > 2) {
            if effort.finds_gain {
                gain = system.gain(&at, |change| coupling.completed(change));
            }
            drop(coupling);
            settled_at = Some(at);
            break;
        } else if outcome == Outcome::Stuck {
            break;
        }
    }
    let fits = fits(system, case, &evaluated, &sizes);
    (Solved { fits, weights, has_settled: settled_at.is_some(), sizes, gain }, settled_at)
}

/// With the factors and the gain of a case that differs only in its sources, if those serve.
pub fn solve_with(
    system: &System,
    case: &Case,
    mut weights: Weights,
    effort: Effort,
    at: &Linearisation,
    gain: f64,
) -> Option<Solved> {
    let mut evaluated = system.evaluate(case, &weights);
    let coupling = Coupling::new(system, case, at, &weights);
    let outcome = descend(system, case, at, &coupling, &mut weights, &mut evaluated, effort.aim);
    let sizes = system.sizes(case, &weights, &evaluated);
    (outcome == Outcome::Settled && suits(at, &sizes)).then(|| Solved {
        fits: fits(system, case, &evaluated, &sizes),
        weights,
        has_settled: true,
        sizes,
        gain,
    })
}

/// The rows' weights rest on the sizes, so those must have been about right beside each other.
fn suits(at: &Linearisation, sizes: &Sizes) -> bool {
    let changes = Interval::of(sizes.iter().zip(&at.sizes).map(|(new, old)| new / old));
    changes.high < 30.0 * changes.low
}

#[derive(PartialEq)]
enum Outcome {
    Settled,
    /// It needs a new factorisation.
    Slowed,
    Stuck,
}

/// A step is judged by the length of the one that would follow it, which no weighing of the rows changes (Deuflhard's test).
fn descend(
    system: &System,
    case: &Case,
    at: &Linearisation,
    coupling: &Coupling,
    weights: &mut Weights,
    evaluated: &mut ByBlock<Evaluated>,
    aim: f64,
) -> Outcome {
    let is_linear = system.statement.is_linear()
        || (case.instance.nonlinearity == 0.0 && !system.statement.is_nonlocal());
    let step_from = |weights: &Weights, evaluated: &ByBlock<Evaluated>| {
        let (rows, mismatch) = system.rows(case, weights, evaluated, at);
        let change = coupling.completed(system.solve(at, &rows));
        let length = system
            .norms(&change)
            .iter()
            .zip(&at.sizes)
            .map(|(norm, size)| norm / size)
            .fold(0.0, worse);
        // Where the mesh is too coarse to meet the rows, their least is not worth finding closely.
        Step { change, length, is_enough: length <= aim.max(1e-3 * mismatch.min(1.0)), mismatch }
    };
    // A short step that fails may only show that the rows cannot be met. But a coefficient that changes
    // sharply with an unknown makes it fail too, and then the rows still fall steeply along it.
    let is_least = |step: &Step, weights: &Weights| {
        let mut moved = weights.clone();
        moved
            .iter_mut()
            .zip(&step.change)
            .for_each(|(own, change)| add_scaled(own, -PROBE, change));
        let mismatch = system.rows(case, &moved, &system.evaluate(case, &moved), at).1;
        mismatch > (1.0 - PROBE / 2.0) * step.mismatch
    };
    // An offset brings its own rounding.
    let norms = system.norms(weights);
    let offsets = norms.iter().zip(&at.sizes).map(|(norm, size)| norm / size);
    let rounding = ROUNDING.max(100.0 * f64::EPSILON * offsets.fold(0.0, f64::max));
    let mut step = step_from(weights, evaluated);
    let mut share = 1.0;
    let mut is_fresh = true;
    while step.length.is_finite() && share > SHORTEST_SHARE {
        let mut moved = weights.clone();
        moved
            .iter_mut()
            .zip(&step.change)
            .for_each(|(own, change)| add_scaled(own, -share, change));
        let found = system.evaluate(case, &moved);
        if step.is_enough
            || (is_linear && !system.statement.is_nonlocal() && EXACT * step.length < aim)
        {
            (*weights, *evaluated) = (moved, found);
            return Outcome::Settled;
        }
        let next = step_from(&moved, &found);
        let contraction = next.length / step.length;
        let is_rounding = (is_linear || step.length < rounding) && contraction.is_finite();
        if contraction < 1.0 - share / 4.0 || is_rounding {
            (*weights, *evaluated) = (moved, found);
            if contraction > CONTRACTION || share < 1.0 {
                return if is_rounding { Outcome::Settled } else { Outcome::Slowed };
            }
            step = Step { is_enough: next.is_enough || next.length * contraction < aim, ..next };
            is_fresh = false;
        } else if !is_fresh {
            return Outcome::Slowed;
        } else if step.length < step.mismatch.min(1e-3) && is_least(&step, weights) {
            return Outcome::Settled;
        } else {
            share /= 3.0;
        }
    }
    Outcome::Stuck
}

struct Step {
    change: Weights,
    /// Beside the unknowns' sizes.
    length: f64,
    /// The size of the rows that it starts from.
    mismatch: f64,
    /// Whether none is needed after it.
    is_enough: bool,
}

pub fn fits(
    system: &System,
    case: &Case,
    evaluated: &ByBlock<Evaluated>,
    sizes: &Sizes,
) -> Vec<Fit> {
    let weighings = system.weigh(evaluated, sizes);
    let left = system.left_over(case, evaluated, &weighings);
    let zeros = sizes.map(|_| 0.0);
    system.each_patch(|patch| {
        let weighing = &weighings[patch];
        let bounds = &system.layout.patches()[patch].bounds;
        let mut fit = Fit { zoom: weighing.zoom, ..Fit::default() };
        for (index, block) in system.blocks.each[patch].iter().enumerate() {
            let mismatch = weighing.mismatch(block, index, &left[patch][index]);
            let terms = weighing.mismatch(
                block,
                index,
                &size_of_terms(block, &evaluated[patch][index], &zeros),
            );
            // A point is rounded too, which a steep coefficient feels.
            let steepness: f64 = block
                .relations
                .varies_along
                .iter()
                .map(|&axis| {
                    bounds[axis].low.abs().max(bounds[axis].high.abs()) / bounds[axis].width()
                })
                .sum();
            fit.rounding = fit.rounding.max(f64::EPSILON * terms.min(1e6) * (1.0 + steepness));
            fit.mismatch = fit.mismatch.max(mismatch);
            match block.kind {
                Kind::Inside => fit.inside = mismatch,
                Kind::Condition | Kind::Start => {}
                Kind::Join(_) => fit.between_patches = fit.between_patches.max(mismatch),
            }
        }
        fit
    })
}
