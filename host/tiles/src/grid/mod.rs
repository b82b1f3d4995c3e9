//! Methods that step through time on a grid. Each solve is repeated on a finer grid with shorter steps, and the differences show its error.
//!
//! `volumes` follows fronts on a line, and `fourier` takes smooth problems on a periodic box.

mod columns;
mod comparison;
mod fourier;
mod volumes;

pub use fourier::Fourier;
pub use volumes::Volumes;

use std::sync::Arc;

use hcpinn_model::tiled::Tiled;

use crate::policy::budget::{Allowances, OVERRUN};
use crate::policy::grids::{self, Pace};
use crate::policy::passes::CONVERGED;
use crate::ranges::Instances;
use crate::refinement::{Discretisation, Estimate, Gridded, Level, Pass, Solution, Task};
use crate::statement::{InTime, Statement};
use crate::weights::Sizes;
use crate::work::Ending;

pub trait Scheme: Sync {
    const PACE: Pace;

    fn in_time(&self) -> &InTime;

    /// Solves on a grid that is finer than a level's, or on the first.
    fn finer(&self, task: Task, coarser: Option<&Level>) -> Gridded;

    /// Whether the equations say how fast a shock would go, if it can follow one.
    fn conserves(&self) -> bool {
        true
    }

    /// Whether another method may do better than its latest pass.
    fn gives_way(&self, latest: &Pass) -> bool;
}

pub struct Grids<'a, S> {
    statement: &'a Statement,
    scheme: S,
    /// The error at which a pass ends, whatever it aims at. Each further level would cost more than all before it.
    enough: f64,
}

impl<'a, S> Grids<'a, S> {
    pub fn new(statement: &'a Statement, scheme: S) -> Self {
        Self { statement, scheme, enough: 0.0 }
    }
}

impl<S: Scheme> Discretisation for Grids<'_, S> {
    fn allowances(&self) -> Allowances {
        S::PACE.allowances
    }

    fn work_exponent(&self) -> f64 {
        S::PACE.work_exponent
    }

    fn weights_and_points(&self, solution: &Solution) -> (usize, usize) {
        let nodes = solution.levels.last().map_or(0, |level| level.solved.points());
        (self.statement.unknowns * nodes, nodes)
    }

    fn tiled(&self, solution: &Solution, _: &Instances) -> Vec<Tiled> {
        Vec::from_iter(solution.levels.last().map(|level| level.solved.tiled.clone()))
    }

    fn solve(&self, task: Task, earlier: Option<&Pass>) -> Solution {
        let mut levels = earlier.map_or(Vec::new(), |pass| pass.solution.levels.clone());
        // A pass after that one has been asked for all the same.
        let enough = if error_of::<S>(&levels) > self.enough { self.enough } else { 0.0 };
        let task = Task { tolerance: task.tolerance.max(enough), ..task };
        let ending = loop {
            let error = error_of::<S>(&levels);
            let work = levels.last().map_or(0.0, |level| level.work);
            if error <= task.tolerance {
                break Ending::Reached;
            } else if error.is_finite()
                && task.work.spent() + S::PACE.growth * work
                    > task.effort * task.allowances.of(error)
            {
                break Ending::Enough;
            }
            let (before, coarser) = (task.work.spent(), levels.last().map(Arc::as_ref));
            let most_work = task.most_work.min(OVERRUN * task.effort * task.allowances.of(error));
            let solved = self.scheme.finer(Task { most_work, ..task }, coarser);
            let (ended, points) = (solved.ended, solved.points());
            let may_go_finer =
                points < S::PACE.most_points_in_vain && solved.aim >= grids::FINEST_AIM;
            let level =
                Level::beside(self.scheme.in_time(), solved, coarser, task.work.spent() - before);
            match ended {
                Some((_, ending)) if ending != Ending::Stalled && error.is_finite() => {
                    break ending;
                }
                _ => levels.push(Arc::new(level)),
            }
            levels.drain(..levels.len().saturating_sub(grids::LEVELS_COMPARED));
            match ended {
                Some((_, Ending::Stalled)) if may_go_finer => {}
                Some((_, ending)) => break ending,
                None => {}
            }
        };
        let ended_at = levels.last().and_then(|level| level.solved.ended).map(|ended| ended.0);
        Solution {
            ending,
            ended_at,
            worst: error_of::<S>(&levels).min(1.0),
            levels,
            ..Solution::of(Vec::new())
        }
    }

    fn solve_like(&self, task: Task, _: &Solution) -> Solution {
        self.solve(task, None)
    }

    fn march(&self, task: Task, earlier: Option<&Pass>, _: &Sizes, _: f64) -> Solution {
        self.solve(task, earlier.filter(|pass| pass.solution.ended_at.is_none()))
    }

    /// Nothing is fitted on a grid.
    fn on_same_tiles(&self, _: Task, solution: &Solution) -> Result<Solution, Ending> {
        Ok(solution.clone())
    }

    fn estimate(&self, _: Task, solution: &Solution) -> Result<Estimate, Ending> {
        let (levels, error) = (&solution.levels, error_of::<S>(&solution.levels));
        let ([.., second, latest], true) = (&levels[..], error.is_finite()) else {
            return Err(solution.ending);
        };
        let spreads = &latest.spreads[..self.statement.unknowns];
        let sizes = Sizes::from_iter(spreads.iter().map(|spread| spread.size));
        let stored =
            |level: &Arc<Level>| self.statement.has_outputs.then(|| level.solved.tiled.clone());
        let mut estimate = Estimate {
            error,
            largest_error: error
                .max(latest.largest_difference * (error / latest.difference).min(1.0)),
            residual: error,
            norms: spreads.iter().map(|spread| spread.norm.max(spread.size)).collect(),
            errors: sizes.map(|size| size * error),
            sizes,
            // Where the two agree more closely than each was solved, their difference shows an output too little.
            rounding: Some(latest.solved.least_error)
                .filter(|&it| it > latest.difference)
                .unwrap_or(0.0),
            worst_place: latest.worst_place.clone(),
            second: Vec::from_iter(stored(second)),
            // On a grid, an output can lie still from one level to the next by chance.
            coarser: Some(&levels[0]).filter(|_| S::PACE.is_algebraic).and_then(stored),
            ..Estimate::default()
        };
        let is_blind = self.scheme.in_time().may_step_over_a_feature(&latest.solved.spans);
        let differences = [second.difference, latest.difference];
        estimate.has_a_shock_with_no_speed =
            !self.scheme.conserves() && error > CONVERGED && grids::may_have_a_shock(differences);
        estimate.widen(if is_blind || estimate.has_a_shock_with_no_speed {
            f64::INFINITY
        } else {
            0.0
        });
        Ok(estimate)
    }

    fn resonance(&self, _: Task, _: &Solution) -> Option<(usize, f64)> {
        None
    }

    fn be_content_with(&mut self, residual: f64) {
        self.enough = residual.min(CONVERGED);
    }

    fn gives_way(&self, latest: &Pass) -> bool {
        self.scheme.gives_way(latest)
    }
}

/// That of the last.
fn error_of<S: Scheme>(levels: &[Arc<Level>]) -> f64 {
    let differences = Vec::from_iter(levels.iter().map(|level| level.difference));
    S::PACE.error(&differences).max(levels.last().map_or(0.0, |level| level.least_error()))
}
