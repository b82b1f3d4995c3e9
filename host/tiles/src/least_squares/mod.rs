//! Least-squares spectral elements: the equations, the conditions and the joins are all rows of one weighted sum of squares.
//!
//! `discretisation` makes the rows and factors them, and `solving` takes Gauss–Newton steps on them. `modes` stands in
//! for those in an eigenproblem. A pass is `steady`, or goes slab by slab in `time`, and then gets its `estimate`.

mod discretisation;
mod estimate;
mod modes;
mod solving;
mod steady;
mod time;

use hcpinn_model::tiled::Tiled;

use crate::policy::budget::{self, Allowances};
use crate::policy::degrees;
use crate::ranges::Instances;
use crate::refinement::{Discretisation, Estimate, Pass, Solution, Task};
use crate::statement::Statement;
use crate::weights::Sizes;
use crate::work::Ending;
use discretisation::{Basis, Context};

pub struct LeastSquares<'a> {
    statement: &'a Statement,
    basis: Basis,
    /// That of the second solution.
    finer: Basis,
}

impl<'a> LeastSquares<'a> {
    pub fn new(statement: &'a Statement) -> Self {
        let Statement { orders, unknowns, .. } = statement;
        let time = statement.evolution.map(|time| time.axis);
        let degrees = degrees::of_a_solution(orders, time, *unknowns);
        let finer = Basis::new(degrees::of_the_estimate(&degrees, time), orders);
        Self { statement, basis: Basis::new(degrees, orders), finer }
    }

    fn context<'b>(
        &'b self,
        Task { instances, tolerance, work, most_work, watcher, .. }: Task<'b>,
    ) -> Context<'b> {
        let Self { statement, basis, finer } = self;
        let most_bytes = budget::most_bytes_at_first(
            statement.budget.bytes,
            basis.solved.len(),
            finer.solved.len(),
        );
        let instances = &instances.all;
        Context {
            statement,
            basis,
            instances,
            tolerance,
            work,
            most_work,
            most_bytes,
            error_ratio: None,
            linearised_about: None,
            watcher,
        }
    }
}

impl Discretisation for LeastSquares<'_> {
    fn allowances(&self) -> Allowances {
        budget::FOR_TEN_DIGITS
    }

    fn work_exponent(&self) -> f64 {
        degrees::work_exponent(&self.basis.degrees)
    }

    fn weights_and_points(&self, solution: &Solution) -> (usize, usize) {
        let weights = self.statement.unknowns * self.basis.solved.len();
        (solution.patches() * weights, solution.patches() * self.basis.inside.count())
    }

    fn tiled(&self, solution: &Solution, instances: &Instances) -> Vec<Tiled> {
        solution.to_tiled(self.statement, &self.basis.degrees, instances)
    }

    fn solve(&self, task: Task, earlier: Option<&Pass>) -> Solution {
        match earlier {
            None => steady::first_pass(self.context(task)),
            Some(earlier) => steady::next_pass(self.context(task), task.instances, earlier),
        }
    }

    fn solve_like(&self, task: Task, other: &Solution) -> Solution {
        steady::refine(self.context(task), other.clone(), None, usize::MAX)
    }

    fn march(&self, task: Task, _: Option<&Pass>, least_sizes: &Sizes, margin: f64) -> Solution {
        time::march(self.context(task), least_sizes, margin)
    }

    fn on_same_tiles(&self, task: Task, solution: &Solution) -> Result<Solution, Ending> {
        solving::on_same_tiles(self.context(task), solution)
    }

    fn estimate(&self, task: Task, solution: &Solution) -> Result<Estimate, Ending> {
        estimate::estimate(self.context(task), &self.finer, task.instances, solution)
    }

    fn resonance(&self, task: Task, solution: &Solution) -> Option<(usize, f64)> {
        steady::resonance::find(self.context(task), task.instances, solution)
    }
}

#[cfg(test)]
mod tests;
