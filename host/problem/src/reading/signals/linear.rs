//! Whether a problem with signals is linear and settles, so that its outputs are sums of decaying modes.

use super::checks::relations_of;
use crate::problem::{MOST_UNKNOWNS, Problem, Signals};

/// Each is complex at a frequency.
const MOST_LINEAR: usize = MOST_UNKNOWNS / 2;

/// What it has that rules that out, if anything.
pub fn obstacle(problem: &Problem, signals: &Signals, time: usize) -> Option<String> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let inputs = Vec::from_iter(domain.coordinates()..domain.dimension());
    let relations = Vec::from_iter(relations_of(problem, time).into_iter().map(|found| found.1));
    let followed = problem.outputs.iter().filter(|output| signals.followed.contains(&output.0));
    let all = Vec::from_iter(relations.iter().copied().chain(followed.map(|output| output.1)));
    let held = graph.derivatives_in(&graph.with_bodies(&relations));
    let orders = Vec::from_iter(held.iter().map(|found| found.1.order_along(time)));
    let has_value = |unknown| held.iter().any(|found| found.0 == unknown && found.1.order() == 0);
    if let Some((_, name)) = problem.unknowns().entries().find(|found| !has_value(found.0)) {
        return Some(format!("nothing that holds `{name}` back"));
    }
    let obstacles = [
        (!all.iter().all(|&root| graph.is_affine(root, &[])), "a term that is not linear"),
        (
            !all.iter().all(|&root| graph.is_affine(root, &inputs)),
            "a signal that is more than an added term",
        ),
        (
            orders.iter().any(|&order| order > 0) && orders.iter().all(|order| order % 2 == 0),
            "nothing that damps it",
        ),
        (!signals.sensors.is_empty() || !signals.drifts.is_empty(), "a sensor or a tracked value"),
        (signals.limits.iter().any(Option::is_some), "limits"),
        (!problem.contacts.is_empty() || domain.mesh().is_some(), "a contact or a mesh"),
        (problem.unknowns().len() > MOST_LINEAR, "more than four unknowns"),
    ];
    obstacles.into_iter().find(|obstacle| obstacle.0).map(|obstacle| obstacle.1.into())
}
