//! A on a box of many coordinates.
//!
//! The transfinite interpolant triples in size with each axis. So A starts from the data that most
//! faces share, as it is written, and only the other axes are interpolated.

use hcpinn_problem::expr::Expr;
use hcpinn_problem::{Face, Problem, sampling};

use super::constraints::{Built, Constraints};
use super::data::{roughness, seam};
use super::faces::on_face;

const MOST_INTERPOLATED_AXES: usize = 4;

/// Leaves to least squares what A could not afford.
pub(super) fn impose_the_rest(problem: &Problem, constraints: &mut Constraints) {
    for corner in std::mem::take(&mut constraints.corners) {
        if constraints.built.iter().any(|built| built.index == corner.second.index) {
            let reason = "the solution is singular at its edges, which A cannot carry in so many coordinates";
            constraints.impose(problem, corner.second.index, reason);
        }
    }
    let (_, faces) = start(problem, constraints);
    for (built, _) in
        faces.chunk_by(|a, b| a.1.axis == b.1.axis).skip(MOST_INTERPOLATED_AXES).flatten()
    {
        let reason = "in so many coordinates most faces must share one expression, which is smooth inside the box too";
        constraints.impose(problem, built.index, reason);
    }
}

/// The function that meets the conditions of the most axes, and the conditions of the others.
pub(super) fn start(problem: &Problem, constraints: &Constraints) -> (Expr, Vec<(Built, Face)>) {
    let graph = problem.graph();
    let faces = constraints.whole_faces(problem);
    let mut candidates = vec![constraints.blend.a];
    // Only the blend meets the conditions on a shape.
    if faces.len() == constraints.built.len() {
        let inside = sampling::held_out(&problem.domain, 64);
        let mut values = Vec::from_iter(
            faces
                .iter()
                .filter(|(built, _)| built.form.slope.is_none())
                .map(|(built, _)| built.form.data),
        );
        values.dedup();
        candidates.extend(values.into_iter().filter(|&data| {
            roughness(problem, constraints.unknown, data).is_none()
                && seam(problem, data, &inside).is_none()
        }));
    }
    let with_unmet = |a: Expr| {
        let is_met = |(built, face): &(Built, Face)| {
            let applied = built.form.applied_to(graph, a);
            on_face(problem, applied, *face) == on_face(problem, built.form.data, *face)
        };
        let axes = faces.chunk_by(|a, b| a.1.axis == b.1.axis);
        (a, Vec::from_iter(axes.filter(|axis| !axis.iter().all(is_met)).flatten().cloned()))
    };
    let best = candidates.into_iter().map(with_unmet).min_by_key(|(_, unmet)| unmet.len());
    best.expect("the blend is a candidate")
}
