//! The rounds of a pass: solve, cut the worst tiles or raise their degrees, and again.

use hcpinn_problem::expr::Interval;

use super::estimate::ROUGHEST;
use super::indicators::errors;
use super::system::System;
use super::{Hybrid, polynomials};
use crate::geometry::{Layout, Mesh, can_halve};
use crate::policy::hp::{self, Change, End, MARKED_SHARES};
use crate::policy::rounds::{IDLE_FROM_A_GOOD_START, Round, Rounds};
use crate::refinement::{Slab, Solution, Task};
use crate::statement::Statement;
use crate::work::{Ending, Progress};

/// One more round and the estimate after it cost this many times the last round.
const ROUND_AND_ESTIMATE: f64 = 2.5;

impl Hybrid<'_> {
    /// The errors that the rounds show are multiplied by `correction`, where an estimate has found more.
    pub(super) fn refine(&self, task: Task, mut solution: Solution, correction: f64) -> Solution {
        let task = Task { tolerance: task.tolerance.min(ROUGHEST), ..task };
        let mut rounds = Rounds::new(IDLE_FROM_A_GOOD_START);
        let mut error = correction * self.error_by_rounds(&solution);
        loop {
            let before = task.work.spent();
            let to_converge = Some(task.allowances.first_goal() / error)
                .filter(|&share| share < 1.0)
                .unwrap_or(0.0);
            let share = hp::marked_share(to_converge.max(task.tolerance / solution.worst));
            let taken = match self.take_round(task, &mut solution, share) {
                Err(Ending::OutOfMemory) if share > MARKED_SHARES[0] => {
                    self.take_round(task, &mut solution, MARKED_SHARES[0])
                }
                taken => taken,
            };
            error = correction * self.error_by_rounds(&solution);
            let to_come = ROUND_AND_ESTIMATE * (task.work.spent() - before);
            let allowance = task.effort * task.allowances.of(error);
            let round = Round {
                limit: task.check().err(),
                is_worth_another: task.work.spent() + to_come < allowance,
                ..Round::settled(solution.worst / task.tolerance)
            };
            if let Some(ending) = taken.err().or_else(|| rounds.ending_after(round)) {
                return Solution { ending, ..solution };
            }
        }
    }

    /// Refines the tiles that hold this share of the solution's error, if that is known, and solves.
    fn take_round(&self, task: Task, solution: &mut Solution, share: f64) -> Result<(), Ending> {
        let (layout, degrees) = self.refined(solution, share);
        let system = self.system(task, &self.spaces, &layout, &degrees)?;
        let latest = self.solved(&system, &layout, &solution.slabs[0], &degrees)?;
        task.watcher.progress(Progress {
            tiles: degrees.len(),
            tolerance: task.tolerance,
            time: None,
        });
        let mut last = std::mem::replace(solution, latest);
        solution.earlier = std::mem::take(&mut last.earlier);
        solution.earlier.extend((!last.errors.is_empty()).then_some(last));
        let is_coarse = |earlier: &Solution| earlier.worst > hp::COARSER * solution.worst;
        solution.earlier.drain(..solution.earlier.iter().rposition(is_coarse).unwrap_or(0));
        Ok(())
    }

    /// With its errors, from a start on tiles that are no finer.
    pub(super) fn solved(
        &self,
        system: &System,
        layout: &Layout,
        start: &Slab,
        degrees: &[usize],
    ) -> Result<Solution, Ending> {
        let solved = system.solve(&polynomials::projected(&self.spaces, start, layout, degrees))?;
        let sizes =
            Vec::from_iter(system.spreads(&solved.weights).into_iter().map(|spread| spread.size));
        let (errors, worst) =
            errors(self.form, &system.cells, &solved.weights, &solved.energies, &sizes);
        Ok(Solution {
            errors,
            worst,
            ..system.solution(layout, solved.weights, sizes.into_iter().collect())
        })
    }

    /// The next layout, with each patch's degree.
    fn refined(&self, solution: &Solution, share: f64) -> (Layout, Vec<usize>) {
        let Statement { domain, geometry, unknowns, .. } = self.statement;
        let slab @ Slab { layout, .. } = &solution.slabs[0];
        let mut degrees = polynomials::degrees(&self.spaces, slab);
        let threshold = hp::threshold(&solution.errors, share);
        let highest = hp::highest_degree(layout.bounds.len(), degrees.len(), *unknowns);
        let mut patches = layout.tiles.iter().map(|tile| tile.patches.clone().next());
        let mut mesh = layout.mesh.clone();
        mesh.refine(&layout.bounds, &mut |tile| {
            let with_error = patches
                .next()
                .flatten()
                .and_then(|patch| Some((patch, solution.errors.get(patch)?)));
            let Some((patch, error)) = with_error.filter(|(_, cell)| cell.error > threshold) else {
                return Mesh::Tile;
            };
            let Change::Cut { cuts, degree } =
                error.change(degrees[patch], highest, &self.ends(tile))
            else {
                degrees[patch] += 1;
                return Mesh::Tile;
            };
            degrees[patch] = degree;
            let place = |(axis, share): (usize, Option<f64>)| {
                let share = share.filter(|_| can_halve(domain, tile, axis));
                Vec::from_iter(share.map(|share| tile[axis].low + share * tile[axis].width()))
            };
            Mesh::along(&Vec::from_iter(cuts.into_iter().enumerate().map(place)), tile)
        });
        let finer = layout.remeshed(geometry, mesh);
        let degrees = polynomials::parents(layout, &finer)
            .into_iter()
            .map(|parent| degrees[parent])
            .collect();
        (finer, degrees)
    }

    /// What each end of a tile lies on.
    pub(super) fn ends(&self, tile: &[Interval]) -> Vec<[End; 2]> {
        let Statement { planes, domain, .. } = self.statement;
        let end = |axis: usize, place: f64| match () {
            _ if [domain.axes[axis].low, domain.axes[axis].high].contains(&place) => End::Outer,
            _ if planes[axis].contains(&place) => End::Inner,
            _ => End::Free,
        };
        tile.iter()
            .enumerate()
            .map(|(axis, span)| [end(axis, span.low), end(axis, span.high)])
            .collect()
    }
}
