//! What the passes ask of a discretisation, and what each comes to.

use hcpinn_model::tiled::Tiled;
use hcpinn_problem::Budget;

use super::estimate::Estimate;
use super::solution::{Slab, Solution};
use crate::hybrid::Template;
use crate::policy::budget::{self, Allowances};
use crate::policy::passes::{CONVERGED, FREE_GAIN, Summary, is_growing};
use crate::ranges::Instances;
use crate::weights::Sizes;
use crate::work::{Ending, Watcher, Work};

/// One solve of every instance.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub instances: &'a Instances,
    pub tolerance: f64,
    pub work: &'a Work,
    /// It ends when the work reaches this.
    pub most_work: f64,
    /// What its errors are worth, and what multiplies that.
    pub allowances: Allowances,
    pub effort: f64,
    /// The points at which some outputs need more accuracy.
    pub places: &'a [Vec<f64>],
    pub watcher: &'a dyn Watcher,
    /// In a later window of time, the solution at the end of the one before. It stands for the initial values.
    pub inherited: Option<&'a Slab>,
}

impl Task<'_> {
    pub fn check(self) -> Result<(), Ending> {
        self.work.check(self.most_work, self.watcher)
    }
}

pub trait Discretisation: Sync {
    fn allowances(&self) -> Allowances;

    /// The power of the tolerance by which the work is expected to grow.
    fn work_exponent(&self) -> f64;

    /// The weights that one instance has, and the points at which its equations are read.
    fn weights_and_points(&self, solution: &Solution) -> (usize, usize);

    /// As a model stores it: one for each mode, or else just one.
    fn tiled(&self, solution: &Solution, instances: &Instances) -> Vec<Tiled>;

    /// Solves a steady problem, from the guess or from an earlier pass.
    fn solve(&self, task: Task, earlier: Option<&Pass>) -> Solution;

    /// Solves a steady problem from the tiles of one that differs only in its coefficients.
    fn solve_like(&self, task: Task, other: &Solution) -> Solution;

    /// Solves an initial-value problem. The unknowns count as at least `least_sizes`, however small
    /// they are at some time, and the errors in space are planned to be `margin` times under the tolerance.
    fn march(
        &self,
        task: Task,
        earlier: Option<&Pass>,
        least_sizes: &Sizes,
        margin: f64,
    ) -> Solution;

    /// Solves for other instances, and changes no tile.
    fn on_same_tiles(&self, task: Task, solution: &Solution) -> Result<Solution, Ending>;

    fn estimate(&self, task: Task, solution: &Solution) -> Result<Estimate, Ending>;

    /// As in `Pass`.
    fn resonance(&self, task: Task, solution: &Solution) -> Option<(usize, f64)>;

    /// A solution's elements, if other designs of its family can share them.
    fn template(&self, _solution: &Solution) -> Option<Template> {
        None
    }

    /// Tells it of the residual that the user asks for, in case it can end a pass there.
    fn be_content_with(&mut self, _residual: f64) {}

    /// Whether the next method should be tried, where this pass is its best and no other is worth its work.
    fn gives_way(&self, best: &Pass) -> bool {
        best.error() > CONVERGED
    }
}

/// A solution to one tolerance, and what is known of it.
pub struct Pass {
    pub solution: Solution,
    pub instances: Instances,
    pub tolerance: f64,
    pub points: usize,
    pub estimate: Option<Estimate>,
    /// A ranged parameter, by its place among those, and a value of it at which the solution is not unique.
    pub resonance: Option<(usize, f64)>,
}

impl Pass {
    pub fn error(&self) -> f64 {
        self.estimate.as_ref().map_or(f64::INFINITY, |estimate| estimate.error)
    }

    /// Whether the gain may be on its way to infinity.
    pub fn is_doubtful(&self) -> bool {
        self.estimate
            .as_ref()
            .is_some_and(|estimate| is_growing(estimate.gain, self.solution.gain()))
    }

    /// Whether some function can be added to the solution at no cost.
    pub fn is_free(&self) -> bool {
        self.resonance.is_some()
            || self.solution.has_a_free_function
            || self.estimate.as_ref().is_some_and(|estimate| estimate.gain > FREE_GAIN)
    }

    /// How many solves like it fit in the memory at once.
    pub fn side_by_side(&self, limits: Budget) -> usize {
        budget::side_by_side(limits.bytes, self.solution.bytes)
    }

    pub(super) fn summary(&self, work: f64) -> Summary {
        let Self { solution, tolerance, .. } = self;
        let has_estimate = self.estimate.is_some();
        Summary {
            tolerance: *tolerance,
            reached: if has_estimate { tolerance.min(solution.worst_error()) } else { *tolerance },
            ending: solution.ending,
            ended_at: solution.ended_at,
            has_estimate,
            error: self.error(),
            is_doubtful: self.is_doubtful(),
            is_free: self.is_free(),
            instances: self.instances.all.len(),
            work,
        }
    }
}
