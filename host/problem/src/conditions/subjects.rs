//! Which unknown a condition is about, where it couples several, as each component of a traction does.

use super::Condition;
use crate::domain::{Domain, sampling};
use crate::error::Result;
use crate::expr::{Derivative, Leaf};
use crate::ids::UnknownId;
use crate::scope::{Scope, normal};

const POINTS: usize = 16;
/// A weight this small, beside the largest, is rounding.
const NEGLIGIBLE: f64 = 1e-9;

/// How strongly a condition holds each unknown's outward derivative, or its value if it has no derivative.
fn weights(set: &Condition, scope: &Scope, domain: &Domain) -> Vec<(UnknownId, f64)> {
    let graph = &scope.graph;
    let held = graph.derivatives_in(&[set.relation]);
    let order = held.iter().map(|found| found.1.order()).max().unwrap_or(0);
    let outward = normal(scope, &set.site, domain).unwrap_or_default();
    if order > 1 || held.iter().all(|found| found.0 == set.unknown) {
        return vec![(set.unknown, 1.0)];
    }
    let points = sampling::held_out_on(domain, &set.site, POINTS);
    let weight = |unknown| {
        let factor = |derivative| graph.partial(set.relation, Leaf::Unknown(unknown, derivative));
        let factor = match order {
            0 => factor(Derivative::Value),
            _ => graph.sum(
                outward
                    .iter()
                    .map(|&(axis, part)| graph.mul(part, factor(Derivative::First(axis)))),
            ),
        };
        // Any values of the unknowns serve.
        let factor = graph.substitute(factor, |leaf| {
            (!graph.is_given(graph.leaf(leaf))).then(|| graph.constant(0.61))
        });
        let values = graph.values(factor, &points).into_iter().filter(|value| value.is_finite());
        (unknown, values.map(f64::abs).sum())
    };
    let mut weights = Vec::from_iter(scope.unknowns().ids().map(weight));
    let largest = weights.iter().map(|found| found.1).fold(0.0, f64::max);
    weights.retain(|found| found.1 > NEGLIGIBLE * largest);
    weights
}

/// Gives the components of one relation an unknown each, the largest weight first. A traction's weights are
/// positive definite, so the largest is always on the diagonal.
pub(super) fn assign(components: &mut [Condition], scope: &Scope, domain: &Domain) {
    let mut choices = Vec::from_iter(components.iter().enumerate().flat_map(|(index, set)| {
        weights(set, scope, domain)
            .into_iter()
            .map(move |(unknown, weight)| (index, unknown, weight))
    }));
    choices.sort_by(|(.., a), (.., b)| b.total_cmp(a));
    while let Some(&(index, unknown, _)) = choices.first() {
        components[index].unknown = unknown;
        choices.retain(|&(other, taken, _)| other != index && taken != unknown);
    }
}

/// Refuses a condition along a slanted direction that takes the place of some components of a vector's condition.
/// The others would hold along the axes, and not at right angles to it.
pub(super) fn refuse_mixing(
    specific: &[Condition],
    replaced: &[Condition],
    kept: &[Condition],
    scope: &Scope,
    domain: &Domain,
) -> Result<()> {
    let is_split = |old: &&Condition| kept.iter().any(|set| set.text.value == old.text.value);
    for old in replaced.iter().filter(|_| scope.has_tensors()).filter(is_split) {
        let mut taking =
            specific.iter().filter(|set| (&set.site, set.unknown) == (&old.site, old.unknown));
        if let Some(new) = taking.find(|set| weights(set, scope, domain).len() > 1) {
            let error = new.text.error(format!(
                "this cannot be completed by components of `{}` on {}",
                old.text.value,
                domain.describe_site(&old.site)
            ));
            return Err(error.label("it holds along no one axis").help(
                "list the conditions along the surface here too, as in `dot(dot(stress, n), [-n_y, n_x]) = 0`",
            ));
        }
    }
    Ok(())
}
