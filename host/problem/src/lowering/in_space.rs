//! An initial-value problem as one in space alone, for a method that steps through time.

use crate::conditions::Condition;
use crate::domain::{Face, Role, Site, TIME};
use crate::expr::{Derivative, Expr, Leaf};
use crate::ids::UnknownId;
use crate::problem::Problem;

impl Problem {
    /// Time becomes its first ranged parameter, though the relations keep their derivatives by that. The initial conditions become
    /// `starts`. `None` unless they give plainly each value and rate that those need, and the shape stays as it is.
    pub fn in_space(&self) -> Option<Self> {
        let written = self.evolution_axis()?;
        (!self.is_unbounded() && !self.domain.is_shaped(written)).then_some(())?;
        let time = self.domain.coordinates() - 1;
        let mut problem = if written == time { self.clone() } else { self.with_time_last()? };
        let start = Site::Face(Face { axis: time, is_high: false });
        let initial = Vec::from_iter(problem.conditions.extract_if(.., |set| set.site == start));
        let is_at_one_time = |set: &Condition| matches!(&set.site, Site::Point(held) if held.iter().any(|held| held.0 == time));
        (!problem.conditions.iter().any(is_at_one_time)).then_some(())?;
        let mut unused = initial.len();
        for (unknown, order) in problem.unknowns().ids().flat_map(|it| [(it, 0), (it, 1)]) {
            let by = Derivative::Value.with_order(time, order);
            let sets_it = |set: &&Condition| {
                problem.graph().derivatives_in(&[set.relation]) == [(unknown, by)]
            };
            let sets = Vec::from_iter(initial.iter().filter(sets_it).cloned());
            let values =
                sets.iter().map(|set| problem.value_set_by(set, Leaf::Unknown(unknown, by)));
            let value = problem.graph().sum(values.collect::<Option<Vec<_>>>()?);
            let value = start.restricted(problem.graph(), &problem.domain, value);
            let (is_needed, is_set) =
                (problem.order_along(unknown, time) > order, !sets.is_empty());
            unused -= sets.len();
            (!is_needed || (is_set && problem.covers(sets))).then_some(())?;
            let starts = if order == 0 { &mut problem.starts } else { &mut problem.start_rates };
            starts.extend(is_set.then_some((unknown, value)));
        }
        let is_of_a_wave =
            |&(unknown, _): &(UnknownId, Expr)| problem.order_along(unknown, time) > 1;
        (unused == 0 && problem.start_rates.iter().all(is_of_a_wave)).then_some(())?;
        problem.domain.axes[time].role = Role::Parameter;
        Some(problem)
    }

    pub fn start_values(&self) -> impl Iterator<Item = Expr> {
        self.starts.iter().chain(&self.start_rates).map(|&(_, value)| value)
    }

    fn with_time_last(&self) -> Option<Self> {
        let mut document = self.document.clone();
        let (_, domain) =
            document.entries_mut().iter_mut().find(|(key, _)| key.value == "domain")?;
        domain.entries_mut().sort_by_key(|(key, _)| key.value == TIME);
        let mut problem = Self::from_document(document).ok()?;
        problem.scope.graph.set_fitted(self.fitted_values());
        Some(problem)
    }

    /// It is zero off the condition's part.
    fn value_set_by(&self, set: &Condition, leaf: Leaf) -> Option<Expr> {
        let graph = self.graph();
        let [rest, factor] =
            [graph.without(set.relation, |other| other == leaf), graph.partial(set.relation, leaf)];
        let value = graph.neg(graph.div(rest, factor));
        graph.is_given(value).then(|| set.part.map_or(value, |part| graph.gate(part, value)))
    }

    /// Whether some initial conditions leave out no part of the shape.
    fn covers(&self, conditions: Vec<Condition>) -> bool {
        let site = conditions[0].site.clone();
        conditions.iter().any(|set| set.part.is_none())
            || Self { conditions, ..self.clone() }.fewest_conditions_on(&site) > 0
    }
}
