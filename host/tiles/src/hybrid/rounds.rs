//! The rounds of a pass: solve, cut the worst tiles or raise their degrees, and again.

use super::indicators::Tally;
use super::modes::lowest_modes;
use super::system::{Iterate, System};
use super::transfer::degrees;
use super::{Hybrid, cutting};
use crate::geometry::Layout;
use crate::policy::bdf::FINEST_AIM;
use crate::policy::hp::{self, CellError, GUARDS, MARKED_SHARES, ROUGHEST};
use crate::policy::rounds::{DeadEnds, IDLE_FROM_A_GOOD_START, Round, Rounds};
use crate::ranges::Instance;
use crate::refinement::{Slab, Solution, Task};
use crate::weights::{Weights, worse};
use crate::work::{Ending, Progress};

/// One more round and the estimate after it cost this many times the last round.
const ROUND_AND_ESTIMATE: f64 = 2.5;

impl Hybrid<'_> {
    /// The errors that the rounds show are multiplied by `correction`, where an estimate has found more.
    pub(super) fn refine(&self, task: Task, solution: Solution, correction: f64) -> Solution {
        let finest = if self.form.timetable.is_some() { FINEST_AIM } else { 0.0 };
        let task = Task { tolerance: task.tolerance.clamp(finest, ROUGHEST), ..task };
        let solution = self.take_rounds(task, solution, correction);
        if task.instances.ranges.is_empty() || !solution.ending.is_usable() {
            return solution;
        }
        match self.for_the_grid(task, &solution) {
            Ok(whole) if whole.ended_at.is_some() => Solution { ending: Ending::Stalled, ..whole },
            Ok(whole) => {
                let Solution { ending, earlier, worst, .. } = solution;
                Solution {
                    ending,
                    earlier,
                    worst: worst.max(whole.worst + self.error_in_time(&whole)),
                    ..whole
                }
            }
            Err(ending) => Solution { ending, ..solution },
        }
    }

    /// On a solution's elements.
    pub(super) fn for_the_grid(&self, task: Task, solution: &Solution) -> Result<Solution, Ending> {
        let slab = &solution.slabs[0];
        let system = self.system(task, &self.spaces, &slab.layout, &degrees(slab))?;
        let grid = if task.instances.ranges.is_empty() { &[] } else { &task.instances.all[..] };
        self.solved_family(&system, solution, grid, task.tolerance)
    }

    fn take_rounds(&self, task: Task, mut solution: Solution, correction: f64) -> Solution {
        // The grid of instances is still to come too.
        let of_the_grid = task.instances.all.len() as f64 / self.probes().len() as f64;
        let rounds_to_come = ROUND_AND_ESTIMATE
            + if task.instances.ranges.is_empty() { 0.0 } else { 1.0 + of_the_grid };
        let mut dead_ends = DeadEnds::default();
        let mut rounds = Rounds::new(IDLE_FROM_A_GOOD_START);
        let mut error = correction * self.error_by_rounds(&solution);
        loop {
            let before = task.work.spent();
            let to_converge = Some(task.allowances.first_goal() / error)
                .filter(|&share| share < 1.0)
                .unwrap_or(0.0);
            let share = match solution.ended_at {
                Some(_) => MARKED_SHARES[1],
                None => hp::marked_share(to_converge.max(task.tolerance / solution.worst)),
            };
            let taken = match self.take_round(task, &mut solution, share) {
                Err(Ending::OutOfMemory) if share > MARKED_SHARES[0] => {
                    // Further small rounds would each cost a whole factorisation, and gain little.
                    self.take_round(task, &mut solution, MARKED_SHARES[0])
                        .and(Err(Ending::OutOfMemory))
                }
                taken => taken,
            };
            if let Some(reached) = solution.ended_at.filter(|_| taken.is_ok()) {
                if !dead_ends.may_be_passed(reached - self.span().low) {
                    return Solution { ending: Ending::Stalled, ..solution };
                }
                continue;
            }
            error = correction * self.error_by_rounds(&solution);
            let to_come = rounds_to_come * (task.work.spent() - before);
            let allowance = task.effort * task.allowances.of(error);
            let round = Round {
                limit: task.check().err(),
                is_worth_another: task.work.spent() + to_come < allowance,
                ..Round::settled(solution.worst / task.tolerance)
            };
            if let Some(ending) = taken.err().or_else(|| rounds.ending_after(round)) {
                let is_stepped = self.form.timetable.is_some() && task.instances.ranges.is_empty();
                let work_of_a_round = is_stepped.then_some(task.work.spent() - before);
                return Solution { ending, work_of_a_round, ..solution };
            }
        }
    }

    /// Refines the tiles that hold this share of the solution's error, if that is known, and solves.
    fn take_round(&self, task: Task, solution: &mut Solution, share: f64) -> Result<(), Ending> {
        let in_time = self.error_in_time(solution);
        let in_space = (!solution.errors.is_empty()).then_some(solution.worst - in_time);
        // Shorter steps may be all that is needed.
        let is_resolved = in_time > 0.0
            && solution.ended_at.is_none()
            && in_space < Some((1.0 - hp::OF_THE_AIM_IN_TIME) * task.tolerance);
        let slab = &solution.slabs[0];
        let elements = if is_resolved {
            (slab.layout.clone(), degrees(slab))
        } else {
            self.refined(solution, share, task)
        };
        let aim = if self.form.timetable.is_some() {
            hp::aim_in_time(in_space, task.tolerance, self.spaces.dimension)
        } else {
            task.tolerance
        };
        let (layout, degrees) = match task.inherited {
            Some(old) => self.fit_for(old, elements, aim),
            None => elements,
        };
        let system = self.system(task, &self.spaces, &layout, &degrees)?;
        let latest = self.solved(&system, solution, aim)?;
        task.watcher.progress(Progress {
            tiles: degrees.len(),
            tolerance: task.tolerance,
            time: None,
        });
        let mut last = std::mem::replace(solution, latest);
        solution.earlier = std::mem::take(&mut last.earlier);
        solution
            .earlier
            .extend((!last.errors.is_empty() && last.ended_at.is_none()).then_some(last));
        let is_coarse = |earlier: &Solution| earlier.worst > hp::COARSER * solution.worst;
        solution.earlier.drain(..solution.earlier.iter().rposition(is_coarse).unwrap_or(0));
        Ok(())
    }

    /// What a solution's steps are taken to add to its `worst`.
    pub(super) fn error_in_time(&self, solution: &Solution) -> f64 {
        let family = solution.family.as_ref().filter(|_| self.form.timetable.is_some());
        family.map_or(0.0, |family| hp::OF_THE_AIM_IN_TIME * family.aim)
    }

    /// With its errors, from a start on elements that are no finer. A family has its probes alone, to this `aim`.
    pub(super) fn solved(
        &self,
        system: &System,
        start: &Solution,
        aim: f64,
    ) -> Result<Solution, Ending> {
        if self.is_a_family() {
            let solution = self.solved_family(system, start, &[], aim)?;
            return Ok(Solution {
                worst: solution.worst + self.error_in_time(&solution),
                ..solution
            });
        }
        let mut guesses = system.projected(&start.slabs[0]);
        let known = [&start.eigenvalues[..], &start.guards].concat();
        let (each, mut eigenvalues): (Vec<_>, _) = match &self.statement.modes {
            Some(bounds) => {
                guesses.truncate(known.len());
                let (modes, eigenvalues) = lowest_modes(system, bounds, guesses, &known)?;
                let each = eigenvalues.iter().copied().map(Instance::of_eigenvalue).zip(modes);
                (
                    each.map(|(instance, mode)| (system.iterate(&instance, mode), instance))
                        .collect(),
                    eigenvalues,
                )
            }
            None => (vec![self.solved_alone(system, start, &guesses[0])?], Vec::new()),
        };
        let guards = eigenvalues.split_off(eigenvalues.len().saturating_sub(GUARDS));
        let mut spreads = Vec::from_iter(each.iter().map(|(it, _)| system.spreads(&it.weights)));
        // In a mode, an unknown may be zero throughout.
        for of_mode in spreads.iter_mut().filter(|_| !guards.is_empty()) {
            let size = of_mode.iter().map(|spread| spread.norm).fold(0.0, f64::max);
            of_mode.iter_mut().for_each(|spread| spread.size = size);
        }
        let (mut errors, mut worst) = (vec![CellError::default(); system.cells.len()], 0.0);
        for (index, ((iterate, _), spreads)) in each.iter().zip(&spreads).enumerate() {
            let weight =
                if index + guards.len() < each.len() { 1.0 } else { hp::WEIGHT_OF_A_GUARD };
            let mut tally = Tally::new(spreads.len(), errors.len());
            tally.add([1.0; 2], self.form, &system.cells, (&iterate.weights, &iterate.energies));
            worst =
                worse(worst, tally.add_to(&mut errors, weight, self.form, &system.cells, spreads));
        }
        worst += system.net_inflow(&each[0].1, &each[0].0.weights);
        let ended_at = Some(each[0].1.nonlinearity).filter(|&share| share < 1.0);
        let spans = self.spans(system, &each[0].1, &each[0].0.weights);
        let each = each.into_iter().map(|(iterate, instance)| (instance, iterate.weights));
        let solution =
            system.solution(each.collect(), spreads[0].iter().map(|it| it.size).collect());
        Ok(Solution { errors, worst, spreads, spans, eigenvalues, guards, ended_at, ..solution })
    }

    /// The one instance of a steady problem. `guess` is the start, on the system's elements.
    pub(super) fn solved_alone(
        &self,
        system: &System,
        start: &Solution,
        guess: &Weights,
    ) -> Result<(Iterate, Instance), Ending> {
        let mut instance = system.setting.instance.clone();
        instance.totals = self.totals_in(&start.slabs[0], &instance);
        match self.varying_totals() {
            Some(_) => self.solve_system(system, (instance, guess), &mut None),
            None => system.solve_by_degrees(
                &instance,
                (guess, start.ended_at.unwrap_or(1.0)),
                &mut None,
            ),
        }
    }

    /// The next layout, with each patch's degree. A value at a point has the error of the field, and beside it that of the
    /// elements round the point. So the worst of those are refined too, at each of some `places`.
    pub(super) fn refined(
        &self,
        solution: &Solution,
        share: f64,
        Task { places, tolerance, .. }: Task,
    ) -> (Layout, Vec<usize>) {
        let slab @ Slab { layout, .. } = &solution.slabs[0];
        let threshold = match self.form.timetable {
            Some(_) => hp::threshold_in_time(&solution.errors, share, tolerance),
            None => hp::threshold(&solution.errors, share),
        };
        let wanted = match self.form.timetable {
            Some(_) => {
                hp::worth_two_degrees(tolerance, solution.errors.len(), self.spaces.dimension)
            }
            None => f64::INFINITY,
        };
        let mut is_marked =
            Vec::from_iter(solution.errors.iter().map(|cell| cell.error > threshold));
        for place in places {
            let each =
                place.iter().zip(&self.whole.domain.axes).filter(|(_, axis)| axis.is_spatial());
            let place = Vec::from_iter(each.map(|(&at, _)| at));
            let each = solution.errors.iter().zip(layout.patches());
            hp::round_a_place(each.map(|(cell, patch)| (cell, &patch.bounds[..])), &place)
                .for_each(|patch| is_marked[patch] = true);
        }
        let marked = |patch: usize| solution.errors.get(patch).filter(|_| is_marked[patch]);
        match layout.subdivision.as_ref().zip(self.splitter.as_ref()) {
            _ if solution.errors.is_empty() => (layout.clone(), degrees(slab)),
            Some((leaves, splitter)) => splitter.refined((layout, leaves), degrees(slab), marked),
            None => cutting::refined(self.statement, layout, degrees(slab), (marked, wanted)),
        }
    }
}
