//! What a few rough solves show of a problem: whether these elements can be trusted with it, and whether they are needed.

use hcpinn_algebra::random::Random;
use hcpinn_problem::expr::{Derivative, Interval, Leaf};
use hcpinn_problem::ids::Id;

use super::estimate::ROUGHEST;
use super::system::Spread;
use super::{Hybrid, polynomials};
use crate::policy::hp::End;
use crate::ranges::Instances;
use crate::refinement::{Discretisation, Task};
use crate::weights::add_weights;
use crate::work::{Ending, Unwatched, Work};

/// A solution is unique if a disturbance of this share of its size dies away to that share of itself.
const DISTURBANCE: f64 = 1e-2;
const DIES_AWAY: f64 = 1e-3;
/// The search for a singularity goes to this tolerance, or this much work. It finds one where a tile
/// at a corner is under that share of the box along each axis.
const TOLERANCE: f64 = 3e-5;
const MOST_WORK: f64 = 1e9;
const GRADED: f64 = 0.02;

impl Hybrid<'_> {
    fn with_a_task<R>(&self, fitted: &[f64], tolerance: f64, run: impl FnOnce(Task) -> R) -> R {
        let instances = &Instances::new(&self.statement.domain, &[], fitted);
        let work = &Work::default();
        run(Task {
            instances,
            tolerance,
            work,
            most_work: MOST_WORK,
            allowances: self.allowances(),
            effort: 1.0,
            watcher: &Unwatched,
        })
    }

    /// Whether the first tiles' solution recovers from a disturbance, and whether one step does that.
    /// A positive definite matrix shows that it is stable, but rounding can make a singular one pass for that.
    pub(super) fn disturb(&self, fitted: &[f64]) -> Result<[bool; 2], Ending> {
        self.with_a_task(fitted, DISTURBANCE * DIES_AWAY, |task| {
            let slab = self.start(task);
            let system = self.system(
                task,
                &self.spaces,
                &slab.layout,
                &polynomials::degrees(&self.spaces, &slab),
            )?;
            let solution = system.solve(&slab.weights[0])?.weights;
            let spreads = system.spreads(&solution);
            let mut disturbed = solution.clone();
            let mut random = Random::new(0);
            for (cell, weights) in system.cells.iter().zip(&mut disturbed) {
                for (unknown, spread) in spreads.iter().enumerate() {
                    // The constant and the slopes, which make up every rigid motion.
                    for weight in &mut weights[cell.of_unknown(unknown)][..=self.spaces.dimension] {
                        *weight += DISTURBANCE * spread.size * (1.0 + random.within(1.0));
                    }
                }
            }
            let mut left = system.solve(&disturbed)?.weights;
            add_weights(&mut left, -1.0, &solution);
            let has_recovered = |(unknown, spread): (usize, &Spread)| {
                system.norm(&left, unknown) < task.tolerance * spread.size
            };
            let is_sound = spreads.iter().enumerate().all(has_recovered)
                && !self.may_step_over_a_feature(task, &spreads);
            Ok([is_sound, self.statement.is_linear() && system.is_solved_by_one_step(&disturbed)?])
        })
    }

    /// Whether a relation has a narrow feature among the values that the unknowns take. No tile here follows one.
    pub(super) fn may_step_over_a_feature(&self, task: Task, spreads: &[Spread]) -> bool {
        let span = |leaf: Leaf| match leaf {
            Leaf::Unknown(unknown, Derivative::Value) => Some(spreads[unknown.position()].span),
            Leaf::Fitted(index) => Some(Interval::of([task.instances.all[0].fitted[index]])),
            _ => None,
        };
        self.statement
            .moving_features()
            .any(|features| features.may_be_narrow(&self.statement.bounds(), span))
    }

    /// Whether the tiles close in on a corner, and the error falls as they do. It does not where a held value jumps.
    pub fn resolves_a_singularity(&self, fitted: &[f64]) -> bool {
        let solution = self.with_a_task(fitted, TOLERANCE, |task| self.solve(task, None));
        let layout = &solution.slabs[0].layout;
        solution.worst < 2.0 * ROUGHEST
            && layout.patches().iter().any(|patch| {
                let is_small = patch
                    .bounds
                    .iter()
                    .zip(&layout.bounds)
                    .all(|(side, whole)| side.width() < GRADED * whole.width());
                is_small
                    && self
                        .ends(&patch.bounds)
                        .iter()
                        .all(|ends| (ends[0] == End::Free) != (ends[1] == End::Free))
            })
    }
}
