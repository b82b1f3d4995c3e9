//! What a few rough solves show of a problem: whether these elements can be trusted with it, and whether they are needed.

use hcpinn_algebra::add_scaled;
use hcpinn_algebra::random::Random;

use super::frontal::Factors;
use super::modes::is_self_adjoint;
use super::system::{Iterate, System};
use super::transfer::degrees;
use super::{Hybrid, cutting};
use crate::policy::hp::{End, ROUGHEST};
use crate::ranges::{Instance, Instances, Step};
use crate::refinement::{Discretisation, Task};
use crate::weights::{Spread, Weights, add_weights};
use crate::work::{Ending, Watcher, Work};

/// A solution is unique if a disturbance of this share of its size dies away to that share of itself.
const DISTURBANCE: f64 = 1e-2;
const DIES_AWAY: f64 = 1e-3;
/// The search for a singularity goes to this tolerance: for one unknown, and for several, whose clamped corners are milder.
/// It takes at most this much work, and finds one where a tile at a corner is under that share of the box along each axis.
const TOLERANCES: [f64; 2] = [3e-5, 1e-6];
const MOST_WORK: f64 = 1e9;
const GRADED: f64 = 0.02;
/// The matrix of a step in time is tried for one of so many. A solution in time is smooth if so few tiles hold it roughly.
const STEPS: f64 = 1000.0;
const FEW_TILES: usize = 4;
/// A shape that takes so many is too costly with time as a further axis.
const MANY_TILES: usize = 32;

/// What a rough solve is given.
#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub fitted: &'a [f64],
    pub watcher: &'a dyn Watcher,
}

impl Hybrid<'_> {
    /// Whether least squares cannot take the problem at all.
    pub fn is_needed(&self) -> bool {
        !self.form.contacts.is_empty() || self.splitter.is_some() || self.whole.orders.len() > 3
    }

    pub(super) fn with_a_task<R>(
        &self,
        Probe { fitted, watcher }: Probe,
        tolerance: f64,
        run: impl FnOnce(Task) -> R,
    ) -> R {
        let instances = &Instances::new(&self.statement.domain, &[], fitted);
        let work = &Work::default();
        run(Task {
            instances,
            tolerance,
            work,
            most_work: MOST_WORK,
            allowances: self.allowances(),
            effort: 1.0,
            places: &[],
            inherited: None,
            watcher,
        })
    }

    /// Finds the cheapest matrix with which the first elements have one stable solution.
    ///
    /// Where least squares can take over, the symmetric part must be positive definite. That rules out a resonance, and a solution that is unstable.
    pub(super) fn choose_the_matrix(&mut self, probe: Probe) {
        let all_diffuse = (0..self.statement.unknowns).all(|unknown| self.form.has_faces(unknown));
        for is_symmetric in [true, false].into_iter().skip(usize::from(!all_diffuse)) {
            self.is_symmetric = is_symmetric;
            let of_probe = |ranged: Vec<f64>| {
                self.with_a_task(probe, DISTURBANCE * DIES_AWAY, |task| {
                    self.try_the_matrix(task, self.instance(&ranged, probe.fitted))
                })
            };
            let Ok(found) = self.probes().into_iter().map(of_probe).collect::<Result<Vec<_>, _>>()
            else {
                [self.is_well_posed, self.is_exact] = [false; 2];
                // No stability is at stake in a step in time, nor in a linear problem such as a driven vibration.
                let is_driven = self.statement.is_linear() && self.statement.modes.is_none();
                if self.form.timetable.is_some() || (is_driven && self.is_needed()) {
                    continue;
                } else {
                    return;
                }
            };
            [self.is_well_posed, self.is_exact] =
                [0, 1].map(|kind| found.iter().all(|found| found[kind]));
            // Where the other terms are strong, Picard's steps would be many. In time, they are seldom weak between two unknowns.
            let is_coupled = self.form.has_a_drift
                || (self.form.timetable.is_some() && self.statement.unknowns > 1);
            if self.is_well_posed && (self.is_exact || !is_coupled) {
                return;
            }
        }
    }

    /// Whether the solution recovers from a disturbance, and whether one step does that. An error if the matrix has no factors.
    /// A positive definite matrix shows that it is stable, but rounding can make a singular one pass for that.
    fn try_the_matrix(&self, task: Task, mut instance: Instance) -> Result<[bool; 2], Ending> {
        let slab = self.start(&instance);
        let system = self.system(task, &self.spaces, &slab.layout, &degrees(&slab))?;
        let guess = system.projected(&slab).remove(0);
        if let Some(bounds) = &self.statement.modes {
            return is_self_adjoint(&system, bounds).then_some([true; 2]).ok_or(Ending::Stalled);
        }
        instance.totals = self.totals_in(&slab, &instance);
        let is_exact = |instance: &Instance, disturbed: &Weights, factors: &Factors| {
            self.statement.is_linear() && system.is_solved_by_one_step(instance, disturbed, factors)
        };
        if let Some(timetable) = &self.form.timetable {
            let past = system.with_faces(&guess);
            instance.ranged[0] = timetable.span.middle();
            instance.step = Some(Step { rate: STEPS / timetable.span.width(), past: past.clone() });
            let disturbed = disturbed(&system, guess.clone(), &system.spreads(&guess));
            return Ok([true, is_exact(&instance, &disturbed, &system.factor(&instance, &past)?)]);
        }
        // The first elements are too coarse for a flow, so they try it with no inertia.
        instance.nonlinearity = f64::from(self.form.pressures().next().is_none());
        let mut factors = None;
        let Ok((Iterate { weights: solution, .. }, instance)) =
            self.solve_system(&system, (instance, &guess), &mut factors)
        else {
            return factors.map(|_| [false; 2]).ok_or(Ending::Stalled);
        };
        let spreads = system.spreads(&solution);
        let disturbed = disturbed(&system, solution.clone(), &spreads);
        let is_exact =
            factors.as_ref().is_some_and(|factors| is_exact(&instance, &disturbed, factors));
        let Ok(Iterate { weights: mut left, .. }) =
            system.solve(&instance, &disturbed, &mut factors)
        else {
            return Ok([false; 2]);
        };
        add_weights(&mut left, -1.0, &solution);
        let is_sound = system.length(&left, &spreads) < task.tolerance
            && !self.may_step_over_a_feature(
                task,
                &spreads,
                &self.spans(&system, &instance, &solution),
            );
        Ok([is_sound, is_exact])
    }

    /// Whether the solution in time has more detail than a few tiles hold, and none that these elements would step over.
    pub fn follows_detail_in_time(&self, probe: Probe) -> bool {
        let first_tiles = self.first_layout.patches().len();
        if first_tiles > MANY_TILES && self.statement.moving_features().next().is_none() {
            return true;
        }
        self.with_a_task(probe, ROUGHEST, |task| {
            let solution = self.solve(task, None);
            let is_seen = match solution.spreads.first() {
                Some(spreads) => !self.may_step_over_a_feature(task, spreads, &solution.spans),
                None => solution.ending == Ending::OutOfWork,
            };
            is_seen
                && solution.ended_at.is_none()
                && (solution.tiles() > FEW_TILES.max(first_tiles) || !solution.ending.is_usable())
        })
    }

    /// Whether it is a flow with layers that a few tiles cannot hold, and whose error falls as they are refined.
    pub fn follows_a_strong_flow(&self, probe: Probe) -> bool {
        self.form.pressures().next().is_some() && !self.statement.is_linear() && {
            let solution = self.with_a_task(probe, ROUGHEST, |task| {
                self.solve(Task { most_work: f64::INFINITY, ..task }, None)
            });
            solution.ending == Ending::Reached && solution.tiles() > FEW_TILES
        }
    }

    /// Whether the tiles close in on a corner, and the error falls as they do. It does not where a held value jumps.
    pub fn resolves_a_singularity(&self, probe: Probe) -> bool {
        let tolerance = TOLERANCES[usize::from(self.statement.unknowns > 1)];
        let solution = self.with_a_task(probe, tolerance, |task| self.solve(task, None));
        let layout = &solution.slabs[0].layout;
        solution.worst < 2.0 * ROUGHEST
            && layout.patches().iter().any(|patch| {
                let is_small = patch
                    .bounds
                    .iter()
                    .zip(&layout.bounds)
                    .all(|(side, whole)| side.width() < GRADED * whole.width());
                is_small
                    && cutting::ends(self.statement, &patch.bounds)
                        .iter()
                        .all(|ends| (ends[0] == End::Free) != (ends[1] == End::Free))
            })
    }
}

/// Adds some linear function to each unknown. Those make up every rigid motion, of each piece of the solid.
fn disturbed(system: &System, mut weights: Weights, spreads: &[Spread]) -> Weights {
    let mut random = Random::new(0);
    for (unknown, spread) in spreads.iter().enumerate() {
        let size = DISTURBANCE * spread.size;
        let whole = &system.layout.bounds;
        let slopes = Vec::from_iter(
            whole.iter().map(|span| size * (1.0 + random.within(0.9)) / span.width()),
        );
        for (cell, weights) in system.cells.iter().zip(&mut weights) {
            let space = &cell.element.space;
            let mut values = vec![size; space.places.count()];
            for ((places, slope), span) in
                cell.element.locate(&space.places).0.points.iter().zip(&slopes).zip(whole)
            {
                values
                    .iter_mut()
                    .zip(places)
                    .for_each(|(value, at)| *value += slope * (at - span.low));
            }
            add_scaled(
                &mut weights[cell.of_unknown(unknown)],
                1.0,
                &space.moments(&values, space.functions()),
            );
        }
    }
    weights
}
