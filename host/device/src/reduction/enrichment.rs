//! Finds the fields of a reduced model on one grid.
//!
//! The model so far follows some new courses. At a few of their moments, an implicit step of the whole operator corrects it,
//! and those corrections become its next fields. For a linear problem that makes rational Krylov spaces.

use hcpinn_algebra::{add_scaled, dot, norm};
use hcpinn_problem::ids::Id;
use hcpinn_tiles::{Ending, Factored, FieldState, Operator, Watcher};

use super::assembly::Assembled;
use super::basis::Snapshot;
use super::training::Training;
use crate::courses::Ranges;
use crate::dense::difference;
use crate::equations::Equations;

const COURSES: usize = 4;
/// So many moments are corrected at a time, and so many are kept to choose points on.
const CORRECTED: usize = 14;
const KEPT: usize = 56;
/// A correction becomes a field if it is at least this share of the largest, and that share of the aim.
const OF_THE_LARGEST: f64 = 0.03;
const OF_THE_AIM: f64 = 0.25;
/// It ends after so many turns that have not halved the corrections.
const IDLE_TURNS: usize = 3;
const MOST_TURNS: usize = 30;
const MOST_FIELDS: usize = 150;
/// The paces of two successive factors are about this far apart.
const BETWEEN_PACES: f64 = 25.0;

/// The largest of some corrections, over their fields' sizes.
struct Largest {
    root_mean_square: f64,
    /// The geometric mean of a correction's root mean square and its peak.
    miss: f64,
}

impl Training<'_> {
    /// Adds fields until the corrections meet the aim. Returns the root mean square of the last ones, over the fields' sizes.
    pub fn enrich(&mut self, watcher: &dyn Watcher) -> Result<f64, Ending> {
        let Some(operator) = self.operator else {
            let equations = Equations::new(self.symbols.graph, self.assembled(&[]).reduced);
            self.follow(&equations, COURSES);
            return Ok(0.0);
        };
        let (mut factors, mut least, mut idle) = (Vec::new(), f64::INFINITY, 0);
        let mut has_met_the_aim = false;
        for turn in 0.. {
            self.work.check(f64::INFINITY, watcher)?;
            let assembled = self.assembled(&[]);
            if self.symbols.obstacle.borrow().is_some() {
                return Err(Ending::Stalled);
            }
            let equations = Equations::new(self.symbols.graph, assembled.reduced.clone());
            if factors.is_empty() {
                factors = self.factors_at_each_pace(
                    operator,
                    &self.field_state(&assembled, &equations, &self.basis.snapshots[0]),
                )?;
            }
            let courses = self.follow(&equations, COURSES);
            let mut snapshots = self.chosen(&courses, CORRECTED);
            snapshots.extend(self.basis.snapshots.iter().filter(|_| turn == 0).cloned());
            let corrections =
                self.corrections(operator, &assembled, &equations, &factors, &mut snapshots);
            let Largest { root_mean_square, miss } =
                self.add_corrections(operator, snapshots, corrections);
            idle = if miss < least / 2.0 { 0 } else { idle + 1 };
            least = if idle == 0 { miss } else { least };
            let is_spent =
                idle >= IDLE_TURNS || turn >= MOST_TURNS || self.basis.fields.len() >= MOST_FIELDS;
            // One turn sees only some corners, so it must be well under the aim to be the last by itself.
            let is_done =
                turn > 0 && miss < if has_met_the_aim { 2.0 * self.aim } else { self.aim / 2.0 };
            has_met_the_aim = miss < 2.0 * self.aim;
            if is_done || is_spent {
                return Ok(root_mean_square);
            }
        }
        unreachable!("the last turn returns")
    }

    /// The factored matrices of implicit steps, each with its pace: one over its length.
    fn factors_at_each_pace(
        &self,
        operator: &Operator,
        start: &FieldState,
    ) -> Result<Vec<(f64, Factored)>, Ending> {
        let Ranges { span, briefest, .. } = *self.ranges;
        let [slowest, fastest] = [3.0 / span, 1.0 / briefest];
        let wanted = (libm::log(fastest / slowest) / libm::log(BETWEEN_PACES)).round() as usize + 1;
        let count = wanted.min(operator.factors_that_fit());
        let mut factors = Vec::new();
        for at in 0..count {
            let pace = slowest
                * libm::pow(
                    fastest / slowest,
                    if count > 1 { at as f64 / (count - 1) as f64 } else { 0.4 },
                );
            let state = FieldState {
                ranged: start.ranged.clone(),
                fitted: start.fitted.clone(),
                values: start.values.clone(),
                rates: start.rates.clone(),
                pace,
            };
            match operator.factor(&state) {
                // A source that feeds on itself may outweigh a slow pace.
                Err(Ending::Stalled) => {}
                found => factors.push((pace, found?)),
            }
        }
        if factors.is_empty() { Err(Ending::Stalled) } else { Ok(factors) }
    }

    /// What one implicit step of the whole operator would take from each snapshot's fields. Each gets that step's pace.
    fn corrections(
        &self,
        operator: &Operator,
        assembled: &Assembled,
        equations: &Equations,
        factors: &[(f64, Factored)],
        snapshots: &mut [Snapshot],
    ) -> Vec<Vec<f64>> {
        for snapshot in snapshots.iter_mut() {
            let gap = |pace: f64| libm::log(pace / snapshot.pace).abs();
            snapshot.pace = factors
                .iter()
                .map(|it| it.0)
                .min_by(|&a, &b| gap(a).total_cmp(&gap(b)))
                .unwrap_or(0.0);
        }
        snapshots.sort_by(|a, b| a.pace.total_cmp(&b.pace));
        let of_pace = |(pace, factors): &(f64, Factored)| {
            let each = snapshots.iter().filter(|it| it.pace == *pace);
            let residuals = Vec::from_iter(
                each.map(|it| operator.residual(&self.field_state(assembled, equations, it))),
            );
            if residuals.is_empty() { residuals } else { operator.solve(factors, &residuals) }
        };
        factors.iter().flat_map(of_pace).collect()
    }

    /// Makes fields of the corrections, and keeps the corrected snapshots.
    fn add_corrections(
        &mut self,
        operator: &Operator,
        snapshots: Vec<Snapshot>,
        corrections: Vec<Vec<f64>>,
    ) -> Largest {
        let (snapshots, corrections): (Vec<_>, Vec<_>) = snapshots
            .into_iter()
            .zip(corrections)
            .filter(|(_, correction)| norm(correction).is_finite())
            .unzip();
        let least = if snapshots.is_empty() { f64::INFINITY } else { 0.0 };
        let mut worst = Largest { root_mean_square: least, miss: least };
        let first = self.basis.snapshots.len();
        self.basis.snapshots.extend(snapshots);
        for slot in 0..self.basis.slots.iter().take_while(|slot| slot.order.is_none()).count() {
            let unknown = self.basis.slots[slot].unknown.position();
            let parts = Vec::from_iter(corrections.iter().map(|it| operator.part_of(it, unknown)));
            let extents = Vec::from_iter(parts.iter().map(|part| operator.extent(part, unknown)));
            let size = extents
                .iter()
                .map(|(_, span)| span.magnitude())
                .fold(self.basis.slots[slot].size(), f64::max)
                .max(f64::MIN_POSITIVE);
            for (mean, span) in extents {
                worst.root_mean_square = worst.root_mean_square.max(mean / size);
                worst.miss = worst.miss.max((mean * span.magnitude()).sqrt() / size);
            }
            self.add_largest_parts(slot, parts, size);
        }
        self.work
            .add(20.0 * (corrections.len() * self.basis.fields.len() * operator.weights()) as f64);
        for (at, mut correction) in (first..).zip(corrections) {
            let amounts = self.basis.take_out_of(&mut correction);
            let snapshot = &mut self.basis.snapshots[at];
            snapshot.state = difference(&snapshot.state, &amounts);
            add_scaled(&mut snapshot.rate, -snapshot.pace, &amounts);
        }
        self.basis.snapshots.drain(..self.basis.snapshots.len().saturating_sub(KEPT));
        worst
    }

    /// Gram–Schmidt with pivoting: the largest of what the basis misses of some parts becomes a field, until all are small.
    fn add_largest_parts(&mut self, slot: usize, mut parts: Vec<Vec<f64>>, size: f64) {
        for part in &mut parts {
            self.basis.take_out_of(part);
        }
        let largest = parts.iter().map(|part| norm(part)).fold(0.0, f64::max);
        let enough =
            (OF_THE_LARGEST * largest).max(OF_THE_AIM * self.aim * size * self.basis.length(slot));
        while let Some(next) =
            parts.iter().max_by(|a, b| norm(a).total_cmp(&norm(b))).filter(|it| norm(it) > enough)
        {
            let field = self.basis.add(slot, next.clone());
            for part in &mut parts {
                let along = dot(field, part) / dot(field, field);
                add_scaled(part, -along, field);
            }
        }
    }
}
