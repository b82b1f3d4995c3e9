//! Compares two solutions on the second one's points, slab by slab.

use std::cell::LazyCell;

use hcpinn_problem::expr::Interval;
use hcpinn_problem::ids::{Each, Id, UnknownId};

use crate::features::MovingFeatures;
use crate::least_squares::discretisation::{
    ByBlock, Case, Evaluated, Scaling, System, size_of_terms,
};
use crate::least_squares::solving::{Solved, balance, capacity, remaining_steps, residuals};
use crate::policy::estimate::{self as policy, NEGLIGIBLE};
use crate::refinement::Estimate;
use crate::statement::Evolution;
use crate::weights::{Weights, add_weights, worse};

/// A switch on an unknown is placed to this share of its level.
const ROUNDING_OF_A_LEVEL: f64 = 64.0 * f64::EPSILON;
/// The time at which it is thrown is placed to about this share of the span, over which the unknown moves by about its size.
const ROUNDING_OF_AN_EVENT: f64 = 2e-12;

/// The sums that an unknown's error is made of.
#[derive(Clone, Copy)]
struct Totals {
    difference: f64,
    norm: f64,
    size: f64,
    largest_difference: f64,
    span: Interval,
}

/// The two solutions, compared so far.
pub struct Comparison {
    pub found: Estimate,
    totals: Each<UnknownId, Totals>,
    /// The size of the equations' terms, what is left of the rows and the most on one patch, and the share of the domain.
    terms: f64,
    unmet: f64,
    most_unmet: f64,
    most_leaked: f64,
    volume: f64,
}

impl Comparison {
    pub fn new(unknowns: usize) -> Self {
        let span = Interval::of([]);
        let totals =
            Totals { difference: 0.0, norm: 0.0, size: 0.0, largest_difference: 0.0, span };
        Self {
            found: Estimate::default(),
            totals: UnknownId::all(unknowns).map(|_| totals).collect(),
            terms: 0.0,
            unmet: 0.0,
            most_unmet: -1.0,
            most_leaked: -1.0,
            volume: 0.0,
        }
    }

    /// Adds one instance of a slab, which is this `part` of all that is compared. Returns its relative error.
    pub fn add(
        &mut self,
        system: &System,
        case: &Case,
        first: Weights,
        second: &Solved,
        part: f64,
    ) -> f64 {
        let evaluated =
            &LazyCell::new(|| system.work.aside(|| system.evaluate(case, &second.weights)));
        self.add_residual(system, case, &first, second, part);
        self.add_unmet(system, case, second, || evaluated, part);
        if system.statement.evolution.is_none() && system.statement.modes.is_none() {
            self.add_leaks(system, case, second, evaluated);
            self.add_remaining_steps(system, case, second, part);
        }
        self.add_difference(system, first, second, part)
    }

    /// What the first solution leaves on the second's points.
    fn add_residual(
        &mut self,
        system: &System,
        case: &Case,
        first: &Weights,
        second: &Solved,
        part: f64,
    ) {
        let evaluated = system.evaluate(case, first);
        let scalings = system.scale(&evaluated, &second.sizes);
        let offsets = system
            .spreads(first)
            .map(|&(norm, span)| if span.error_scale(norm) < norm { span.middle() } else { 0.0 });
        // With a second derivative in time, an error of the rate goes on growing after its slab.
        let statement = system.statement;
        let growth = statement.evolution.map_or(1.0, |Evolution { axis, .. }| {
            let slabs = statement.domain.axes[axis].length() / system.layout.bounds[axis].width();
            libm::pow(slabs, statement.orders[axis].saturating_sub(1) as f64)
        });
        // Both solutions cross a switch at the same last bits of its level, and a latent heat multiplies what those miss.
        let remoteness =
            offsets.iter().zip(&second.sizes).map(|(offset, size)| offset.abs() / size);
        if statement.equations.moving.as_ref().is_some_and(MovingFeatures::has_events) {
            let gain =
                capacity::amplification(system, &case.instance, &second.weights, &second.sizes);
            let of_the_level = ROUNDING_OF_A_LEVEL * remoteness.fold(0.0, f64::max);
            let missed = (of_the_level + ROUNDING_OF_AN_EVENT) * (gain - 1.0);
            self.found.rounding = self.found.rounding.max(missed);
        }
        let found = &mut self.found;
        for (patch, residual) in
            residuals(system, case, &evaluated, &second.sizes).iter().enumerate()
        {
            let root = (part * system.volume(patch)).sqrt();
            let inside = &system.blocks.each[patch][0];
            let terms = size_of_terms(inside, &evaluated[patch][0], &offsets);
            let terms = scalings[patch].mismatch(inside, 0, &terms);
            found.residual =
                libm::hypot(found.residual, root * residual.inside / residual.amplification);
            self.terms = libm::hypot(self.terms, root * terms / residual.amplification);
            let noise = rounding_of_sources(system, patch, &evaluated[patch][0], &scalings[patch]);
            found.rounding = libm::hypot(found.rounding, noise * growth);
            found.join_error =
                found.join_error.max(residual.between_patches / residual.amplification);
        }
    }

    /// Conditions that cannot all hold leave a mismatch in both solutions, which may hide in a thin tile or a tiny one.
    fn add_unmet<'a>(
        &mut self,
        system: &System,
        case: &Case,
        second: &Solved,
        evaluated: impl FnOnce() -> &'a ByBlock<Evaluated>,
        part: f64,
    ) {
        let statement = system.statement;
        let whole = statement.bounds();
        let is_steady = statement.evolution.is_none();
        let patches = system.layout.patches();
        let mut worst = None;
        for (patch, residual) in second.residuals.iter().enumerate() {
            let widths = patches[patch].bounds.iter().zip(&whole);
            let thinnest =
                widths.map(|(side, whole)| side.width() / whole.width()).fold(1.0, f64::min);
            let root = (part * system.volume(patch)).sqrt();
            let left = residual.mismatch / residual.amplification * root * root
                / if is_steady { thinnest } else { 1.0 };
            self.unmet += worse(0.0, left) * policy::weight_of_unmet_rows(second.has_settled);
            if worse(0.0, left + residual.missed.imbalance) > self.most_unmet {
                (self.most_unmet, worst) =
                    (worse(0.0, left + residual.missed.imbalance), Some(patch));
            }
        }
        self.found.gain = self.found.gain.max(second.gain);
        if let Some(patch) = worst {
            let missed = &second.residuals[patch].missed;
            self.found.worst_place = match missed.imbalance > second.residuals[patch].mismatch {
                true => missed.place.clone(),
                false => {
                    let point = system.worst_point(case, evaluated(), &second.sizes, patch);
                    [point, case.instance.ranged.clone()].concat()
                }
            };
        }
    }

    fn add_leaks(
        &mut self,
        system: &System,
        case: &Case,
        second: &Solved,
        evaluated: &ByBlock<Evaluated>,
    ) {
        let patches = system.layout.patches();
        let leaks = balance::leaks(system, case, second, evaluated);
        self.found.leak = self.found.leak.max(leaks.iter().sum());
        if let Some((patch, &leak)) = leaks.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))
            && leak > self.most_leaked
        {
            let middle = patches[patch].bounds.iter().map(|span| span.middle());
            self.found.leak_place = middle.chain(case.instance.ranged.iter().copied()).collect();
            self.most_leaked = leak;
        }
    }

    /// The second solution starts from the first, so it shares what Newton's method leaves. Only a line's factors are cheap enough to check that.
    fn add_remaining_steps(&mut self, system: &System, case: &Case, second: &Solved, part: f64) {
        let statement = system.statement;
        if statement.is_a_line() && !statement.is_linear() && statement.equations.moving.is_some() {
            let length = system.work.aside(|| remaining_steps(system, case, second));
            self.found.imbalance += part * worse(0.0, length);
        }
    }

    /// Returns the relative error in this slab alone.
    fn add_difference(
        &mut self,
        system: &System,
        mut first: Weights,
        second: &Solved,
        part: f64,
    ) -> f64 {
        let values = system.measures(&first);
        add_weights(&mut first, -1.0, &second.weights);
        let mut local = self.totals.map(|_| 0.0);
        for (patch, differences) in system.measures(&first).into_iter().enumerate() {
            let root = (part * system.volume(patch)).sqrt();
            self.volume += root * root;
            for (unknown, (difference, value)) in
                local.ids().zip(differences.into_iter().zip(&values[patch]))
            {
                let totals = &mut self.totals[unknown];
                let error = difference.root_mean_square;
                totals.difference = libm::hypot(totals.difference, root * error);
                totals.norm = libm::hypot(totals.norm, root * value.root_mean_square);
                totals.size = libm::hypot(totals.size, root * second.sizes[unknown]);
                totals.largest_difference = worse(totals.largest_difference, difference.largest);
                totals.span = totals.span.hull(value.span);
                local[unknown] = libm::hypot(
                    local[unknown],
                    system.volume(patch).sqrt() * error / second.sizes[unknown],
                );
            }
        }
        local.iter().copied().fold(0.0, worse)
    }

    pub fn conclude(self) -> Estimate {
        let Self { mut found, totals, .. } = self;
        let root = self.volume.sqrt();
        found.sizes = totals
            .map(|of| policy::scale(of.norm / root, of.span, of.size / root, totals.len() > 1));
        found.norms =
            totals.map(|of| if of.norm > NEGLIGIBLE * of.size { of.norm } else { of.size } / root);
        found.errors = totals.map(|of| of.difference / root);
        let over = |error: f64, size: f64| if error == 0.0 { 0.0 } else { error / size };
        let largest_value = |of: &Totals| of.span.high.max(-of.span.low);
        // No solution is nearer than the rounding of its offset.
        let offsets = totals.iter().zip(&found.sizes).map(|(of, &size)| over(of.norm / root, size));
        let floor = self.unmet + found.imbalance + offsets.fold(1.0, f64::max) * f64::EPSILON / 2.0;
        let errors = found.errors.iter().zip(&found.sizes).map(|(&error, &size)| over(error, size));
        found.error = errors.chain(found.by_mode.iter().copied()).fold(0.0, worse) + floor;
        let largest = totals.iter().zip(&found.sizes).map(|(of, &size)| {
            over(of.largest_difference, of.span.error_scale(largest_value(of)).max(size))
        });
        found.largest_error = largest.fold(0.0, worse) + floor;
        found.residual /= self.terms.max(NEGLIGIBLE * root);
        found
    }
}

/// What the last bit of a patch's points changes in its sources, beside what the unknowns' sizes would move through the slab.
fn rounding_of_sources(system: &System, patch: usize, found: &Evaluated, scaling: &Scaling) -> f64 {
    let inside = &system.blocks.each[patch][0];
    let remoteness = inside.remoteness(&system.layout.patches()[patch].bounds);
    let variations =
        found.relations.iter().zip(&inside.relations.held).flat_map(|(relation, held)| {
            let source = |point: usize| {
                let terms = relation.slopes.iter().zip(held);
                relation.values[point]
                    - terms
                        .map(|(slopes, &term)| slopes[point] * found.terms[term][point])
                        .sum::<f64>()
            };
            vec![
                Interval::of((0..inside.sample.count()).map(source)).width();
                inside.sample.count()
            ]
        });
    let variation =
        scaling.mismatch(inside, 0, &Vec::from_iter(variations)) / scaling.amplification;
    let order = system.statement.orders.iter().copied().max().unwrap_or(0);
    let waves = libm::pow(system.basis.degrees[0] as f64 / 2.0, order as f64);
    let noise =
        f64::EPSILON * remoteness * variation * waves * scaling.importance * scaling.importance;
    if noise.is_finite() { noise / (inside.sample.count() as f64).sqrt() } else { 0.0 }
}
