//! Where the two ends of a periodic axis meet. What does not join there, or reaches across, has two meanings and is refused.

use super::jumps::{is_of_the_place, with_stand_ins};
use super::pieces::changes;
use crate::domain::{Role, TYPED_SLACK, sampling};
use crate::error::{Error, Result};
use crate::expr::{Expr, Interval, Leaf};
use crate::format::rounded;
use crate::problem::Problem;

/// How many points compare the two ends.
const POINTS: usize = 32;

impl Problem {
    pub(super) fn check_seams(&self) -> Result<()> {
        let is_periodic = |&axis: &usize| self.domain.axes[axis].role == Role::Periodic;
        (0..self.domain.coordinates()).filter(is_periodic).try_for_each(|axis| {
            self.check_fluxes_join(axis)?;
            self.check_nothing_reaches_across(axis)
        })
    }

    /// With k = 1 + x, either `k*u_x` or `u_x` may be meant to join. A flux that switches is known to be one.
    fn check_fluxes_join(&self, axis: usize) -> Result<()> {
        let graph = self.graph();
        for used in self.scope.differentiations().iter().filter(|used| used.axis == axis) {
            if graph.has_given_jumps(used.argument) || graph.is_given(used.argument) {
                continue;
            }
            // In `diff(x + u, x)`, the x is a mean slope and no jump.
            let terms = graph.derivatives_in(&[used.argument]).into_iter();
            let mut parts = Vec::from_iter(
                terms.map(|(unknown, by)| graph.partial(used.argument, Leaf::Unknown(unknown, by))),
            );
            parts.extend((graph.highest_order(used.argument) > 0).then_some(used.argument));
            if parts.into_iter().any(|part| self.differs_at_the_ends(part, axis))
                && self.is_in_an_equation(used)
            {
                let name = &self.domain.axes[axis].name;
                let error = used.place.error(format!(
                    "this differentiates something that jumps where the period of `{name}` closes"
                ));
                return Err(error.help(
                    "make its coefficients periodic. For two materials that meet there, write them with `if`; for a continuous slope, write the derivative out",
                ));
            }
        }
        Ok(())
    }

    fn differs_at_the_ends(&self, part: Expr, axis: usize) -> bool {
        let graph = self.graph();
        let part = with_stand_ins(graph, part);
        if !graph.varies_along(part, axis) || !is_of_the_place(graph, part) {
            return false;
        }
        let Interval { low, high } = self.domain.axes[axis].span();
        let points = sampling::held_out(&self.domain, POINTS);
        let size = Interval::of(graph.values(part, &points)).magnitude();
        let jump = graph.sub(graph.restrict(part, axis, high), graph.restrict(part, axis, low));
        graph.values(jump, &points).iter().any(|jump| jump.abs() > TYPED_SLACK * size)
    }

    /// With theta from 0 to 2π, `abs(theta) < 1` holds on only half of the arc that is meant.
    fn check_nothing_reaches_across(&self, axis: usize) -> Result<()> {
        let graph = self.graph();
        let range = &self.domain.axes[axis];
        let (period, slack) = (range.length(), TYPED_SLACK * range.length());
        let mut roots = self.relations();
        roots.extend(self.conditions.iter().filter_map(|set| set.part));
        let mut levels = graph.jumps_in(&roots);
        levels.extend(self.scope.named_levels());
        levels.retain(|&level| Vec::from_iter(graph.leaves(&[level])) == [Leaf::Input(axis)]);
        // Those of the period so many further on, as places in this one.
        let zeros = |periods: f64| {
            let moved = [(axis, graph.shift(periods * period, graph.input(axis)))];
            let each = levels
                .iter()
                .map(|&it| changes(graph, graph.placed(it, &moved), axis, &self.domain));
            Vec::from_iter(each.flat_map(Result::unwrap_or_default))
        };
        let own = [zeros(0.0), vec![range.low, range.high]].concat();
        for periods in [-1.0, 1.0] {
            let is_lost = |place: &f64| own.iter().all(|zero| (zero - place).abs() > slack);
            if let Some(place) = zeros(periods).into_iter().find(is_lost) {
                let name = &range.name;
                let [beyond, within] = [place + periods * period, place].map(|it| rounded(it, 6));
                let error = Error::input(format!(
                    "an inequality switches at {name} = {beyond}, outside the period of `{name}`"
                ));
                return Err(error.help(format!(
                    "inequalities do not wrap round: write that place as {within}, as in `{name} < a or {name} > b`, or shift the range under [domain]"
                )));
            }
        }
        Ok(())
    }
}
