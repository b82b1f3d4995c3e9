//! Estimates a pass's error from two rougher solutions: one with each degree one less, and one of an earlier round.
//!
//! The first costs a quarter of a solve, where a higher degree would cost three, and the other is there already.
//! The indicators show how much rougher each is, and so what share of its difference the solution still lacks.
//! They are also the least that the error can be, since by symmetry a degree may add nothing to a tile.

use hcpinn_model::tiled::Patch;

use super::cell::squared;
use super::system::Spread;
use super::{Hybrid, polynomials};
use crate::policy::hp;
use crate::refinement::{Discretisation, Estimate, Slab, Solution, Task};
use crate::weights::{add_weights, worse};
use crate::work::Ending;

/// No pass aims at more than this error, since a rougher one cannot show whether the rounds converge.
pub(super) const ROUGHEST: f64 = 1e-3;
/// They do not if twice that is left when the worst tile is under this share of the box along two axes.
const TINY: f64 = 1e-4;

/// As where two good conductors touch along an edge. The differences between rounds then say nothing of the error.
pub(super) fn has_stalled(solution: &Solution) -> bool {
    let layout = &solution.slabs[0].layout;
    let is_tiny = |patch: &Patch| {
        let sides = patch.bounds.iter().zip(&layout.bounds);
        sides.filter(|(side, whole)| side.width() < TINY * whole.width()).count() >= 2
    };
    let each = solution.errors.iter().zip(layout.patches());
    let worst = each.max_by(|a, b| a.0.error.total_cmp(&b.0.error));
    solution.worst > 2.0 * ROUGHEST && worst.is_some_and(|(_, patch)| is_tiny(patch))
}

fn coarser(solution: &Solution) -> Option<&Solution> {
    solution.earlier.first().filter(|earlier| earlier.worst > hp::COARSER * solution.worst)
}

impl Hybrid<'_> {
    /// The relative error that the earlier rounds and the indicators show.
    pub(super) fn error_by_rounds(&self, solution: &Solution) -> f64 {
        let Some(coarser) = coarser(solution) else { return solution.worst_error() };
        let each =
            self.errors_from(solution, coarser).into_iter().zip(&solution.slabs[0].least_sizes);
        each.map(|([mean, _], size)| mean / size).fold(solution.worst_error(), worse)
    }

    /// The root mean square of each unknown's error and its largest, as a rougher solution shows them.
    fn errors_from(&self, solution: &Solution, rougher: &Solution) -> Vec<[f64; 2]> {
        let slab @ Slab { layout, .. } = &solution.slabs[0];
        let degrees = polynomials::degrees(&self.spaces, slab);
        let mut differences =
            polynomials::projected(&self.spaces, &rougher.slabs[0], layout, &degrees);
        add_weights(&mut differences, -1.0, &slab.weights[0]);
        let share = hp::share_of_the_difference(solution.worst / rougher.worst);
        let of_unknown = |unknown| {
            self.sizes_of(layout.patches(), &differences, unknown).map(|size| share * size)
        };
        (0..self.statement.unknowns).map(of_unknown).collect()
    }

    pub(super) fn compare_with_rougher_solutions(
        &self,
        task: Task,
        first: &Solution,
    ) -> Result<Estimate, Ending> {
        // A pass that solved nothing holds only the guess.
        let each = first.errors.iter().zip(first.slabs[0].layout.patches());
        let (_, worst) = each.max_by(|a, b| a.0.error.total_cmp(&b.0.error)).ok_or(first.ending)?;
        let slab @ Slab { layout, .. } = &first.slabs[0];
        let degrees = polynomials::degrees(&self.spaces, slab);
        let lower = Vec::from_iter(degrees.iter().map(|degree| degree - 1));
        let system = self.system(task, &self.checking_spaces, layout, &lower)?;
        let second = self.solved(&system, layout, slab, &lower)?;
        let spreads = system.spreads(&second.slabs[0].weights[0]);
        let coarser = coarser(first);
        let mut errors = self.errors_from(first, &second);
        for (errors, by_rounds) in errors
            .iter_mut()
            .zip(coarser.iter().flat_map(|coarser| self.errors_from(first, coarser)))
        {
            *errors = [0, 1].map(|kind| worse(errors[kind], by_rounds[kind]));
        }
        let each = || errors.iter().zip(&spreads);
        let of_the_largest =
            |spread: &Spread| spread.span.error_scale(spread.span.magnitude()).max(spread.size);
        let stored = |solution| {
            if self.statement.has_outputs {
                self.tiled(solution, task.instances)
            } else {
                Vec::new()
            }
        };
        let mut found = Estimate {
            error: each().map(|([mean, _], spread)| mean / spread.size).fold(first.worst, worse),
            largest_error: each()
                .map(|([_, largest], spread)| largest / of_the_largest(spread))
                .fold(first.worst, worse),
            residual: first.worst,
            join_error: first.errors.iter().map(|cell| cell.jump).fold(0.0, f64::max),
            gain: if self.is_well_posed { 0.0 } else { f64::INFINITY },
            sizes: spreads.iter().map(|spread| spread.size).collect(),
            norms: spreads.iter().map(|spread| spread.norm.max(spread.size)).collect(),
            errors: errors.iter().map(|[mean, _]| *mean).collect(),
            worst_place: worst.bounds.iter().map(|span| span.middle()).collect(),
            second: stored(&second),
            coarser: coarser.and_then(|coarser| stored(coarser).pop()),
            ..Estimate::default()
        };
        let rounding = spreads.iter().map(|spread| spread.norm / spread.size).fold(1.0, f64::max)
            * f64::EPSILON;
        found.widen(if has_stalled(first) || self.may_step_over_a_feature(task, &spreads) {
            f64::INFINITY
        } else {
            rounding
        });
        Ok(found)
    }

    /// The root mean square of one unknown's polynomials, and their largest value.
    fn sizes_of(&self, patches: &[Patch], weights: &[Vec<f64>], unknown: usize) -> [f64; 2] {
        let [mut squares, mut whole, mut largest] = [0.0; 3];
        for (patch, weights) in patches.iter().zip(weights) {
            let count = weights.len() / self.statement.unknowns;
            let weights = &weights[unknown * count..][..count];
            let volume: f64 = patch.bounds.iter().map(|span| span.width()).product();
            squares += volume * squared(weights);
            whole += volume;
            let values = self.spaces.on_box(self.spaces.degree_of(count)).values(weights);
            largest = values.into_iter().map(f64::abs).fold(largest, worse);
        }
        [(squares / whole).sqrt(), largest]
    }
}
