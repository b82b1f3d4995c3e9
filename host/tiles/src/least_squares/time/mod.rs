//! An initial-value problem, solved slab by slab. Each starts from the end of the last, so the work is linear in the time.

mod next_slab;

use hcpinn_problem::expr::{Derivative, Interval};
use hcpinn_problem::ids::{Each, UnknownId};

use super::discretisation::{Context, System, guess};
use super::solving::{Solved, Stopping, imbalance, indicators, solve_instances};
use crate::geometry::{Layout, Mesh, can_halve};
use crate::policy::newton::{RESTART_FACTORISATIONS, STEP_FACTORISATIONS};
use crate::policy::steps::{self, StepControl, Trial};
use crate::policy::{budget, rounds};
use crate::refinement::{Indicators, Slab, Solution};
use crate::statement::Evolution;
use crate::weights::{Sizes, Weights};
use crate::work::{Ending, Progress};

/// An unknown that dies away is followed down to this share of its largest size. Left to underflow, it would come back as rounding.
const FAINTEST: f64 = 1e-250;
/// The points before this ξ, in the direction of time, stand for a slab's start.
const EARLY: f64 = -0.7;

pub fn march(context: Context, least_sizes: &Sizes, margin: f64) -> Solution {
    let statement = context.statement;
    let Evolution { axis, origin } = statement.evolution.expect("the problem evolves");
    let bounds = statement.bounds();
    let mut planes = statement.planes.clone();
    let switches = &std::mem::take(&mut planes[axis]);
    let mut solution = Solution::of(Vec::new());
    for end in [bounds[axis].high, bounds[axis].low].into_iter().filter(|&end| end != origin) {
        let mut march = March {
            context,
            axis,
            least_sizes: least_sizes.clone(),
            margin,
            switches,
            end,
            now: origin,
            control: StepControl::new(end - origin),
            mesh: Mesh::along(&planes, &bounds),
            done: Solution { gains: vec![0.0], ..Solution::of(Vec::new()) },
            spans: least_sizes.map(|_| Interval::of([])),
            beside_offsets: least_sizes.map(|_| 0.0),
        };
        if let Err(ending) = march.run() {
            (solution.ending, solution.ended_at) = (ending, solution.ended_at.or(Some(march.now)));
            march.hold();
        }
        solution.gains.extend(march.done.gains);
        solution.worst = solution.worst.max(march.done.worst);
        solution.imbalance += march.done.imbalance;
        solution.bytes = solution.bytes.max(march.done.bytes);
        solution.slabs.extend(march.done.slabs);
    }
    solution
}

/// The steps from the initial conditions to one end of time.
struct March<'a> {
    context: Context<'a>,
    axis: usize,
    least_sizes: Sizes,
    margin: f64,
    switches: &'a [f64],
    end: f64,
    now: f64,
    control: StepControl,
    /// That of the next slab.
    mesh: Mesh,
    done: Solution,
    /// The values that each unknown has taken.
    spans: Each<UnknownId, Interval>,
    /// What its errors count against where it stands still, far from zero: its range, as far as that is known.
    beside_offsets: Sizes,
}

impl March<'_> {
    fn run(&mut self) -> Result<(), Ending> {
        let statement = self.context.statement;
        let mut bytes = 0.0;
        let (from, before) = (self.now, self.context.work.spent());
        let may_have_a_front = !statement.is_a_line() && !statement.is_linear();
        while self.now != self.end {
            self.context.check()?;
            let [spent, here] =
                [0.0, before].map(|it| (self.context.work.spent() - it) / statement.budget.effort);
            if may_have_a_front
                && budget::is_hopeless([spent, here], (self.now - from) / (self.end - from))
            {
                return Err(Ending::OutOfWork);
            }
            let until = self.control.end(self.now, self.next_stop());
            let can_shorten = can_halve(&statement.domain, &self.bounds(until), self.axis);
            let Some(slab) = self.attempt(until, can_shorten)? else { continue };
            bytes += budget::bytes_kept(slab.weights.iter().flatten().map(Vec::len));
            self.done.slabs.push(slab);
            self.now = until;
            self.control.check(can_shorten)?;
            if bytes > statement.budget.bytes {
                return Err(Ending::OutOfMemory);
            }
        }
        Ok(())
    }

    /// The next switch, or the end.
    fn next_stop(&self) -> f64 {
        let next = if self.control.length > 0.0 {
            self.switches.get(self.switches.partition_point(|&time| time <= self.now))
        } else {
            self.switches[..self.switches.partition_point(|&time| time < self.now)].last()
        };
        next.copied().unwrap_or(self.end)
    }

    fn bounds(&self, until: f64) -> Vec<Interval> {
        let mut bounds = self.context.statement.bounds();
        bounds[self.axis] = Interval::of([self.now, until]);
        bounds
    }

    /// Solves a slab, and plans the next. If this one does not pass, that is another try at it.
    fn attempt(&mut self, until: f64, can_shorten: bool) -> Result<Option<Slab>, Ending> {
        let Self { context: context @ Context { statement, basis, .. }, axis, .. } = *self;
        let length = until - self.now;
        let bounds = self.bounds(until);
        if !statement.features.resolve(&statement.domain, &mut self.mesh, &bounds, Some(axis)) {
            self.control.after_a_hidden_feature(length);
            return Ok(None);
        }
        let layout = Layout::new(&statement.geometry, self.mesh.clone(), bounds);
        let start = self.done.slabs.last().map(|_| (axis, self.now));
        let system = System::new(context, &layout, start)?;
        let least_sizes = self.least_sizes.iter().zip(&self.beside_offsets).map(|(a, b)| a.max(*b));
        let least_sizes = Sizes::from_iter(least_sizes);
        let all = self.solve(&system, &least_sizes, until)?;
        let errors = indicators(&system, &all, context.tolerance);
        let trial = Trial {
            length,
            in_time: errors.largest_along(|other| other == axis),
            in_space: errors.largest_along(|other| other != axis),
            degree_in_time: basis.degrees[axis],
            to_event: self.to_first_event(&all, &errors, length),
        };
        if !all.iter().all(Solved::is_sound) {
            self.control.after_no_solution(trial);
            return if can_shorten { Ok(None) } else { Err(Ending::Stalled) };
        } else if can_shorten
            && (0..all.len()).any(|at| self.has_grown_too_much(&system, at, &all[at]))
        {
            self.control.length = length / 2.0;
            return Ok(None);
        } else if trial.is_too_rough() {
            self.control.after_a_rough_slab(trial);
            self.mesh = errors
                .refined_along(&layout, rounds::threshold(trial.worst()), |other| other != axis);
            let is_finer = self.mesh != layout.mesh;
            if self.control.length == length && !is_finer {
                self.control.length = length / 2.0;
            }
            return if can_shorten || is_finer { Ok(None) } else { Err(Ending::Stalled) };
        }
        self.mesh = next_slab::mesh(&system, &all, &errors, axis, self.margin);
        self.accept(&system, &all, trial, until);
        let weights = all.into_iter().map(|solved| solved.weights).collect();
        Ok(Some(Slab { layout, start, weights, least_sizes }))
    }

    fn solve(
        &self,
        system: &System,
        least_sizes: &Sizes,
        until: f64,
    ) -> Result<Vec<Solved>, Ending> {
        let Self { context, axis, .. } = *self;
        let earlier = &self.done.slabs;
        let guess = |instance: usize| match earlier.last() {
            Some(slab) => next_slab::extrapolated(system, slab, instance, axis, until),
            None => self.initial_guess(system.layout, instance),
        };
        let most_factorisations =
            if earlier.is_empty() { RESTART_FACTORISATIONS } else { STEP_FACTORISATIONS };
        let stopping = Stopping { most_factorisations, finds_gain: earlier.is_empty() };
        let all = solve_instances(context, system, earlier, least_sizes, stopping, guess);
        if context.watcher.is_interrupted() { Err(Ending::Interrupted) } else { Ok(all) }
    }

    fn initial_guess(&self, layout: &Layout, instance: usize) -> Weights {
        let Context { statement, basis, instances, .. } = self.context;
        guess(statement, basis, layout, &instances[instance])
    }

    /// Takes note of a slab that has passed.
    fn accept(&mut self, system: &System, all: &[Solved], trial: Trial, until: f64) {
        let Context { statement, tolerance, watcher, .. } = self.context;
        let range = statement.bounds()[self.axis];
        self.control.after_a_good_slab(trial, range.width(), statement.jumps_with_an_unknown);
        let done = &mut self.done;
        done.imbalance += imbalance(all);
        done.bytes = done.bytes.max(system.bytes());
        done.gains[0] = all.iter().map(|solved| solved.gain).fold(done.gains[0], f64::max);
        done.worst = done.worst.max(trial.worst() * tolerance);
        let time = Some((until, (until - range.low) / range.width()));
        watcher.progress(Progress { tiles: system.layout.tiling.tiles(), tolerance, time });
        let spreads = Vec::from_iter(all.iter().map(|solved| system.spreads(&solved.weights)));
        for unknown in self.spans.ids() {
            let span = spreads.iter().fold(Interval::of([]), |span, of| span.hull(of[unknown].1));
            self.spans[unknown] = self.spans[unknown].hull(span);
            let from_zero = span.low.max(-span.high).max(0.0);
            let range = self.spans[unknown].width().max(statement.sizes_of_data[unknown]);
            self.beside_offsets[unknown] = from_zero.min(range);
            let faintest = all.iter().map(|solved| FAINTEST * solved.sizes[unknown]);
            self.least_sizes[unknown] = faintest.fold(self.least_sizes[unknown], f64::max);
        }
    }

    /// From now to the first place at which a switch changes.
    fn to_first_event(&self, all: &[Solved], errors: &Indicators, length: f64) -> Option<f64> {
        let residuals = all.iter().flat_map(|solved| &solved.residuals);
        let can_cut = |at: &&f64| errors.0.iter().any(|tile| tile.events[self.axis].contains(at));
        let events = residuals.flat_map(|residual| &residual.missed.events).filter(can_cut);
        events.map(|at| at - self.now).min_by(|a, b| (a / length).total_cmp(&(b / length)))
    }

    fn has_grown_too_much(&self, system: &System, instance: usize, solved: &Solved) -> bool {
        let basis = system.basis;
        let direction = self.control.length.signum();
        let has_grown = |&unknown: &UnknownId| {
            let [mut early, mut largest] = [0.0, 0.0];
            for (blocks, weights) in system.blocks.each.iter().zip(&solved.weights) {
                let sample = &blocks[0].sample;
                let values = sample.values(basis.of_unknown(weights, unknown), Derivative::Value);
                for (value, place) in values.into_iter().zip(&sample.places.axes[self.axis]) {
                    largest = value.abs().max(largest);
                    early = if direction * place < EARLY { value.abs().max(early) } else { early };
                }
            }
            steps::has_grown_too_much(
                early,
                largest,
                solved.sizes[unknown],
                self.least_sizes[unknown],
            )
        };
        // What starts from nothing grows by any factor, however short the slab.
        let has_a_start = |unknown: UnknownId| {
            let start = match self.done.slabs.last() {
                Some(slab) => &slab.weights[instance],
                None => &self.initial_guess(system.layout, instance),
            };
            start
                .iter()
                .flat_map(|weights| basis.of_unknown(weights, unknown))
                .any(|&weight| weight != 0.0)
        };
        solved.sizes.ids().filter(has_grown).any(has_a_start)
    }

    /// Covers the time that is left with the last values, so that there is a model all the same.
    fn hold(&mut self) {
        let Context { statement, basis, instances, .. } = self.context;
        if self.now == self.end {
            return;
        }
        let before = self.done.slabs.last();
        let mesh = before.map_or(&self.mesh, |slab| &slab.layout.mesh);
        let layout = Layout::new(&statement.geometry, mesh.clone(), self.bounds(self.end));
        let of_instance = |instance| match before {
            None => self.initial_guess(&layout, instance),
            Some(slab) => next_slab::held(&layout, slab, basis, instance, (self.axis, self.now)),
        };
        let weights = (0..instances.len()).map(of_instance).collect();
        let start = before.map(|_| (self.axis, self.now));
        self.done.slabs.push(Slab {
            start,
            layout,
            weights,
            least_sizes: self.least_sizes.clone(),
        });
    }
}
