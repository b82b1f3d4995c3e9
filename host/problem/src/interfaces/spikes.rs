//! The derivative of a step is a spike. Tiles hold one as a jump in what crosses their edge, and whatever that cannot express is refused.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::Pieces;
use super::continuity::{Balance, Continuity, Flux, with_marks};
use super::jumps::{
    SuddenChange, is_of_the_place, is_plainly_smooth, sudden_changes, with_stand_ins,
};
use crate::domain::Site;
use crate::error::Result;
use crate::expr::{Derivative, Expr, Leaf, Over};
use crate::ids::UnknownId;
use crate::points::Points;
use crate::problem::Problem;
use crate::scope::Differentiation;

/// The share of a sudden change that stays, however near one looks. Less is a steep slope, and more is a pole.
const OF_A_STEP: Range<f64> = 0.1..10.0;
const SMOOTH_IT: &str = "smooth the step, as in `tanh((x - 0.5)/0.001)`";

impl Problem {
    pub fn check_spikes(&self) -> Result<()> {
        self.check_unwritten_steps()?;
        self.check_first_moment()?;
        let mut spikes = self.fluxes();
        if spikes.is_empty() {
            return Ok(());
        }
        spikes.retain(|flux| self.is_a_step(flux.argument, flux.axis));
        for (index, spike) in spikes.iter().enumerate() {
            let misuse = if self.is_differentiated(spike) {
                "is differentiated again"
            } else if self.is_nonlinear_in(&spikes, index) {
                "is multiplied by a spike, or stands in a function"
            } else if self.is_integrated(spike) {
                "stands in an integral"
            } else if self.is_in_a_condition(spike) {
                "stands in a condition"
            } else {
                continue;
            };
            let error =
                spike.place.error(format!("this derivative of a step is a spike, and it {misuse}"));
            return Err(error.help(format!("{SMOOTH_IT}; or write out the slope beside it")));
        }
        self.check_balances()
    }

    /// Refuses a derivative across a jump that no switch makes, as in `x/abs(x)`. No tile's edge would take each side's value.
    fn check_unwritten_steps(&self) -> Result<()> {
        let graph = self.graph();
        let mut seen = HashSet::new();
        for used in self.scope.differentiations() {
            let argument = with_stand_ins(graph, used.argument);
            let selectors = graph.given_selectors(argument);
            let may_jump = |part: Expr| {
                graph.is_given(part)
                    && graph.varies_along(part, used.axis)
                    && !graph.has_given_jumps(part)
                    && !is_plainly_smooth(graph, part)
            };
            if !seen.insert((argument, used.axis))
                || !graph
                    .walk_until(&[argument], |it| selectors.contains(&it))
                    .into_iter()
                    .any(may_jump)
                || !self.is_in_an_equation(&used)
                || !is_of_the_place(graph, argument)
            {
                continue;
            }
            // The middle line may run through a singular corner.
            let is_unwritten = |change: &SuddenChange| {
                let ends = Points::new(self.domain.dimension(), change.ends.concat());
                let stays = |&selector: &Expr| matches!(graph.values(selector, &ends)[..], [a, b] if a == b);
                !change.is_on_the_middle_line
                    && OF_A_STEP.contains(&change.share)
                    && selectors.iter().all(stays)
            };
            let found =
                sudden_changes(graph, argument, used.axis, &self.domain, 0.0).find(is_unwritten);
            if let Some(SuddenChange { ends: [point, _], .. }) = found {
                let place = self.domain.describe_point(&point);
                let error = used.place.error(format!(
                    "this differentiates across a jump at {place}, where nothing switches"
                ));
                return Err(
                    error.help("write the step with `if` or `sign`, as in `if(x < 0.5, 1, 2)`")
                );
            }
        }
        Ok(())
    }

    /// Refuses an impulse at the very start, since the initial values may be from before it or after it.
    fn check_first_moment(&self) -> Result<()> {
        let graph = self.graph();
        let Some(time) = self.evolution_axis() else { return Ok(()) };
        let start = &self.domain.axes[time];
        for used in self.scope.differentiations().iter().filter(|used| used.axis == time) {
            let is_written = !graph.jumps_in(&[used.argument]).is_empty();
            if is_written
                && self.joins_at(used.argument, time, &[start.low]) == Some(false)
                && self.is_in_an_equation(used)
            {
                let error = used.place.error("this makes an impulse at the very start");
                return Err(error.help(
                    "put its effect into the initial values, or start the range a little earlier",
                ));
            }
        }
        Ok(())
    }

    /// A derivative that is zero has left no trace of where it stood.
    pub(super) fn is_in_an_equation(&self, used: &Differentiation) -> bool {
        let graph = self.graph();
        let parts = graph.walk(&self.residuals);
        graph.is_zero(used.result)
            || [used.result, graph.neg(used.result)].iter().any(|it| parts.contains(it))
    }

    fn is_a_step(&self, function: Expr, axis: usize) -> bool {
        let graph = self.graph();
        // `fluxes` has left out those of one coordinate that only kink.
        self.is_alone_in(function, axis)
            || graph.is_given(function) && self.jumps_along(function, axis)
    }

    /// In an equation, across any jump.
    fn is_differentiated(&self, spike: &Flux) -> bool {
        let graph = self.graph();
        let in_equations = graph.walk(&self.residuals);
        self.fluxes_among(|_| true).iter().any(|outer| {
            in_equations.contains(&outer.derivative)
                && graph.walk(&[outer.argument]).contains(&spike.derivative)
                && graph.switches_along(outer.argument, outer.axis)
        })
    }

    fn is_nonlinear_in(&self, spikes: &[Flux], index: usize) -> bool {
        let graph = self.graph();
        self.residuals.iter().any(|&residual| {
            let factor = graph.partial(with_marks(graph, residual, spikes).0, Leaf::Channel(index));
            graph.leaves(&[factor]).iter().any(|leaf| matches!(leaf, Leaf::Channel(_)))
        })
    }

    fn is_in_a_condition(&self, spike: &Flux) -> bool {
        self.conditions.iter().any(|set| {
            let runs_across = match &set.site {
                Site::Face(face) => face.axis != spike.axis,
                Site::Border(_) => true,
                Site::Point(held) => held.iter().all(|held| held.0 != spike.axis),
            };
            runs_across && self.graph().walk(&[set.relation]).contains(&spike.derivative)
        })
    }

    fn is_integrated(&self, spike: &Flux) -> bool {
        let graph = self.graph();
        let mut roots = self.relations();
        roots.extend(self.outputs.iter().map(|output| output.1));
        graph.nonlocals_in(&graph.with_bodies(&roots)).iter().any(|(_, nonlocal)| {
            !matches!(nonlocal.over, Over::Point(_))
                && !nonlocal.is_search()
                && nonlocal.binds(Leaf::Input(spike.axis))
                && graph.walk(&graph.with_bodies(&[nonlocal.body])).contains(&spike.derivative)
        })
    }

    /// Refuses a spike that is weighed against a term whose factor jumps too. The equation does not say which side's factor counts.
    fn check_balances(&self) -> Result<()> {
        let graph = self.graph();
        let coordinates = 0..self.domain.coordinates();
        let across_a_curve = |&level: &Expr| {
            let axes = coordinates.clone().filter(|&axis| graph.varies_along(level, axis));
            Vec::from_iter(axes.filter(|&axis| self.domain.axes[axis].is_spatial()))
        };
        let curves = Pieces::of(self)?.curves;
        let across_planes = coordinates.clone().map(|axis| vec![axis]);
        for axes in BTreeSet::from_iter(across_planes.chain(curves.iter().map(across_a_curve))) {
            let normal = Vec::from_iter(axes.iter().map(|&axis| (axis, graph.constant(1.0))));
            let Continuity { smooth, mut inner, balances } = self.continuity(&normal);
            inner.retain(|&flux| axes.iter().any(|&axis| self.jumps_along(flux, axis)));
            let asked =
                smooth.iter().sum::<usize>() + BTreeSet::from_iter(&inner).len() + balances.len();
            if !inner.is_empty() && asked > self.orders_across(&axes) {
                let error = balances[0].place.error("this differentiates twice across a jump, and the other terms leave no room for that");
                return Err(error.help(format!(
                    "gather what is differentiated twice into one `diff` or `laplacian`, as in `diff((1 + k)*u, x, 2)`; or {SMOOTH_IT}"
                )));
            }
            for Balance { terms, place, has_a_given_jump } in balances {
                let may_jump = |(unknown, derivative): (UnknownId, Derivative)| {
                    derivative.axes().filter(|axis| axes.contains(axis)).count() >= smooth[unknown]
                };
                let jumps = |factor: Expr| {
                    axes.iter().any(|&axis| self.jumps_along(factor, axis))
                        || graph.jumps_in(&[factor]).iter().any(|&level| !graph.is_given(level))
                        || has_a_given_jump
                            && graph.derivatives_in(&[factor]).into_iter().any(may_jump)
                };
                if terms.iter().any(|&[factor, ..]| jumps(factor)) {
                    let error = place.error("this differentiates across a jump, beside a derivative whose factor may jump too");
                    return Err(error.label("so the equation does not say what passes through the jump").help(format!(
                        "differentiate what is conserved, as in `diff(u + u^2/2, t)` for `(1 + u)*u_t`; or {SMOOTH_IT}"
                    )));
                }
            }
        }
        Ok(())
    }

    /// How many things a surface across these axes can keep continuous.
    fn orders_across(&self, axes: &[usize]) -> usize {
        let mut orders = self.unknowns().map(|_| 0);
        for (unknown, derivative) in self.graph().derivatives_in(&self.residuals) {
            let order = derivative.axes().filter(|axis| axes.contains(axis)).count();
            orders[unknown] = order.max(orders[unknown]);
        }
        orders.iter().sum()
    }
}
