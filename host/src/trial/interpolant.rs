//! Builds A from the conditions' data on the faces.

use super::Fractions;
use crate::expr::{Derivative, Expr, Leaf};
use crate::problem::{Condition, Problem};

/// For each axis in turn, A ← A + Σ pⱼ·(gⱼ − LⱼA), where Lⱼu = gⱼ are that axis's conditions.
pub(super) fn boolean_sum(problem: &Problem) -> Expr {
    let graph = problem.graph();
    let axes = problem.conditions.chunk_by(|a, b| a.face.axis == b.face.axis);
    axes.fold(graph.constant(0.0), |a, conditions| {
        let corrections = conditions.iter().map(|condition| {
            let missing = graph.sub(condition.data, condition.applied_to(graph, a));
            let on_face = graph.restrict(
                missing,
                condition.face.axis,
                problem.domain.position(condition.face),
            );
            graph.mul(cardinal(problem, condition), on_face)
        });
        graph.add(a, graph.sum(corrections))
    })
}

/// The lowest polynomial that this condition takes to 1, and the others of its axis to 0.
fn cardinal(problem: &Problem, condition: &Condition) -> Expr {
    let (graph, face) = (problem.graph(), condition.face);
    if condition.derivative != Derivative::Value {
        graph.sub(graph.leaf(Leaf::Input(face.axis)), graph.constant(problem.domain.position(face)))
    } else if problem.conditions_on(face.opposite()).next().is_some() {
        Fractions::of(problem, face.axis).away_from(face.opposite().is_high)
    } else {
        graph.constant(1.0)
    }
}
