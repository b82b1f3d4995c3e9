//! Builds A from the conditions' data on the boundary.

use hcpinn_problem::expr::Expr;
use hcpinn_problem::{Face, Problem};

use super::constraints::{Built, Constraints, Singularity};
use super::faces::on_face;
use super::{ends, many_axes, singular};

pub(super) fn build(problem: &Problem, constraints: &Constraints) -> Expr {
    let graph = problem.graph();
    let mut faces = constraints.whole_faces(problem);
    let sum = |start, faces: &[(Built, Face)]| boolean_sum(problem, constraints, start, faces);
    if problem.domain.has_many_coordinates() {
        let (start, others) = many_axes::start(problem, constraints);
        return sum(start, &others);
    }

    if let Some(corner) =
        constraints.corners.iter().find(|corner| !matches!(corner.kind, Singularity::Steady { .. }))
    {
        // What the initial value adds to the rest is smoothed at once by diffusion, wherever the two disagree.
        let initial = corner.second.form.data;
        let start = corner.face;
        faces.retain(|(_, face)| *face != start);
        let sides = sum(constraints.blend.a, &faces);
        let added = on_face(problem, graph.sub(initial, sides), start);
        let (added, roundings) = singular::diffused(problem, constraints, added);
        for (built, _) in &mut faces {
            let of_condition = roundings
                .iter()
                .filter(|rounding| rounding.0 == built.index)
                .map(|rounding| rounding.1);
            built.form.data = graph.sub(built.form.data, graph.sum(of_condition));
        }
        return sum(graph.add(sides, added), &faces);
    }

    // With each corner's singular part taken out of the data, what is left agrees there.
    let mut parts = Vec::new();
    for corner in &constraints.corners {
        let (part, jump) = singular::steady(problem, corner);
        for (built, _) in faces.iter_mut().filter(|(built, _)| built.index != corner.first.index) {
            let share = if built.index == corner.second.index {
                jump
            } else {
                built.form.applied_to(graph, part)
            };
            built.form.data = graph.sub(built.form.data, share);
        }
        parts.push(part);
    }
    graph.add(graph.sum(parts), sum(constraints.blend.a, &faces))
}

/// For each axis in turn, A ← A + Σ pⱼ·(gⱼ − LⱼA), where Lⱼu = gⱼ are that axis's conditions.
fn boolean_sum(
    problem: &Problem,
    constraints: &Constraints,
    start: Expr,
    faces: &[(Built, Face)],
) -> Expr {
    let graph = problem.graph();
    faces.chunk_by(|a, b| a.1.axis == b.1.axis).fold(start, |a, conditions| {
        let corrections = conditions.iter().map(|(built, face)| {
            let missing = on_face(
                problem,
                graph.sub(built.form.data, built.form.applied_to(graph, a)),
                *face,
            );
            graph.mul(ends::cardinal(problem, constraints, built, *face), missing)
        });
        graph.add(a, graph.sum(corrections))
    })
}
