//! Solves a problem whose relations hold totals, such as a mean temperature that sets a heater's power.
//!
//! With the totals held, the problem is local. So Newton's method runs on those few numbers alone, with slopes by differences.

use hcpinn_algebra::{Matrix, cholesky, cholesky_solve, dot};
use hcpinn_problem::expr::Expr;

use super::Hybrid;
use super::frontal::Factors;
use super::system::{Iterate, System};
use crate::policy::newton::{self as policy, STEADY_FACTORISATIONS};
use crate::ranges::Instance;
use crate::refinement::{Slab, Solution};
use crate::statement::Totals;
use crate::weights::{Weights, add_weights};
use crate::work::Ending;

/// A total is moved by this share of itself, to find the slopes.
const NUDGE: f64 = 1e-3;
/// Where a change of the totals comes back to within this share of itself, nothing fixes them.
const UNDETERMINED: f64 = 1e-6;
/// An integral's own error keeps the steps from getting shorter than this.
const SHORTEST_STEP: f64 = 1e-10;

impl Hybrid<'_> {
    /// From a guess. It leaves the last factors that it made, and returns the instance with its totals.
    pub(super) fn solve_system(
        &self,
        system: &System,
        (mut instance, guess): (Instance, &Weights),
        factors: &mut Option<Factors>,
    ) -> Result<(Iterate, Instance), Ending> {
        let mut iterate = system.solve(&instance, guess, factors)?;
        let Some(totals) = self.varying_totals() else { return Ok((iterate, instance)) };
        for _ in 0..STEADY_FACTORISATIONS {
            instance =
                self.step_of_totals(system, totals, (&iterate.weights, &instance), factors)?;
            let mut change = iterate.weights;
            iterate = system.solve(&instance, &change, factors)?;
            add_weights(&mut change, -1.0, &iterate.weights);
            let aim = policy::aim(system.task.tolerance).max(SHORTEST_STEP);
            if system.length(&change, &system.spreads(&iterate.weights)) < aim {
                return Ok((iterate, instance));
            }
        }
        Err(Ending::Stalled)
    }

    /// If any of them holds an unknown.
    pub(super) fn varying_totals(&self) -> Option<&Totals> {
        self.form.totals.as_ref().filter(|totals| !totals.of_the_solution.is_empty())
    }

    /// Each nonlocal term, with its value in a slab.
    pub(super) fn totals_in(&self, slab: &Slab, instance: &Instance) -> Vec<(Expr, f64)> {
        let Some(totals) = &self.form.totals else { return Vec::new() };
        let values = self.totals_of(totals, &Solution::of(vec![slab.clone()]), instance);
        totals.leaves.iter().copied().zip(values).collect()
    }

    fn totals_of(&self, totals: &Totals, solution: &Solution, instance: &Instance) -> Vec<f64> {
        totals.values(
            self.stored(solution).swap_remove(0),
            &self.statement.domain,
            [&instance.ranged, &instance.fitted],
        )
    }

    /// From the solution for the totals that an instance holds.
    fn step_of_totals(
        &self,
        system: &System,
        totals: &Totals,
        (weights, instance): (&Weights, &Instance),
        factors: &mut Option<Factors>,
    ) -> Result<Instance, Ending> {
        let varying = &totals.of_the_solution;
        // By how much the totals of a solution exceed those that it was solved with.
        let excess = |instance: &Instance, weights: Weights| {
            let sizes = self.statement.sizes_of_data.clone();
            let solution = system.solution(vec![(instance.clone(), weights)], sizes);
            let found = self.totals_of(totals, &solution, instance);
            Vec::from_iter(varying.iter().map(|&index| found[index] - instance.totals[index].1))
        };
        let base = excess(instance, weights.clone());
        let scales = Vec::from_iter(varying.iter().zip(&base).map(|(&index, excess)| {
            Some(instance.totals[index].1.abs() + excess.abs())
                .filter(|&it| it > 0.0)
                .unwrap_or(1.0)
        }));
        let mut columns = Vec::new();
        for (&index, scale) in varying.iter().zip(&scales) {
            let mut nudged = instance.clone();
            nudged.totals[index].1 += NUDGE * scale;
            let found = excess(&nudged, system.solve(&nudged, weights, factors)?.weights);
            let each = found.iter().zip(&base).zip(&scales);
            columns.push(Vec::from_iter(
                each.map(|((now, before), scale)| (now - before) / (NUDGE * scale)),
            ));
        }
        let mut gram =
            Matrix::from_fn(columns.len(), columns.len(), |a, b| dot(&columns[a], &columns[b]));
        let is_determined = cholesky(&mut gram).is_ok()
            && (0..gram.rows()).all(|it| gram.row(it)[it] > UNDETERMINED);
        is_determined.then_some(()).ok_or(Ending::Stalled)?;
        let scaled = Vec::from_iter(base.iter().zip(&scales).map(|(excess, scale)| excess / scale));
        let mut step = Vec::from_iter(columns.iter().map(|column| dot(column, &scaled)));
        cholesky_solve(gram.view(), &mut step);
        let mut next = instance.clone();
        varying
            .iter()
            .zip(step)
            .zip(scales)
            .for_each(|((&index, step), scale)| next.totals[index].1 -= step * scale);
        Ok(next)
    }
}
