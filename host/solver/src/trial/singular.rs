//! The solutions that carry a corner's singularity.

use std::f64::consts::{FRAC_2_PI, FRAC_2_SQRT_PI};

use hcpinn_core::{Binary, Unary};
use hcpinn_problem::expr::{Derivative, Expr, Graph};
use hcpinn_problem::{Face, Form, Problem};

use super::blend;
use super::constraints::{Constraints, Corner, Singularity};
use super::faces::{away_from, on_face};
use super::tolerance::least;

/// A layer starts this thick, beside the box, so that nothing is 0/0 at the start.
const FIRST_DEPTH: f64 = 5e-8;
/// From here on, exp(w²)·erfc(w) comes from so many terms of its continued fraction.
const FRACTION_FROM: f64 = 6.0;
const FRACTION_TERMS: u32 = 13;

fn distance(problem: &Problem, face: Face) -> Expr {
    problem.graph().scale(problem.domain.axes[face.axis].length(), away_from(problem, face))
}

/// The h of u_n + h·u, if the condition is a flux.
fn outward_h(graph: &Graph, form: Form, face: Face) -> Option<Expr> {
    form.slope.map(|(_, h)| graph.scale(face.outward(), h))
}

/// y/√(1 + y²), which starts as y does and stays within ±1.
fn saturated(graph: &Graph, y: Expr) -> Expr {
    graph.div(y, graph.sqrt(graph.shift(1.0, graph.mul(y, y))))
}

/// A function that starts as `initial`, and from then on meets the sides' conditions with zero data
/// where it disagreed with them.
///
/// The slope of a Robin layer is a small difference of large terms at the start. So this also gives,
/// for each such condition, the rounding by which its layer seems to miss it.
pub(super) fn diffused(
    problem: &Problem,
    constraints: &Constraints,
    initial: Expr,
) -> (Expr, Vec<(usize, Expr)>) {
    let graph = problem.graph();
    let mut roundings = Vec::new();
    let axis_of = |corner: &Corner| corner.first.whole_face(problem).map(|face| face.axis);
    let mut corners = Vec::from_iter(&constraints.corners);
    corners.sort_by_key(|corner| axis_of(corner));
    let function = corners.chunk_by(|a, b| axis_of(a).is_some() && axis_of(a) == axis_of(b)).fold(
        initial,
        |so_far, corners| {
            graph.sub(
                so_far,
                graph.sum(
                    corners.iter().map(|corner| layer(problem, corner, so_far, &mut roundings)),
                ),
            )
        },
    );
    (function, roundings)
}

/// √(4kt), which starts at `FIRST_DEPTH` of the box.
fn diffusion_length(problem: &Problem, corner: &Corner, k: Expr, time: Expr) -> Expr {
    let graph = problem.graph();
    let axes = &problem.domain.axes;
    let across = |&axis: &usize| {
        corner
            .first
            .whole_face(problem)
            .map_or(problem.domain.is_shaped(axis), |side| side.axis == axis)
    };
    let first = FIRST_DEPTH
        * (0..axes.len())
            .filter(across)
            .map(|axis| axes[axis].length())
            .fold(f64::INFINITY, f64::min);
    graph.sqrt(graph.shift(first * first, graph.scale(4.0, graph.mul(k, time))))
}

/// What one side takes away from a function as time goes on.
fn layer(
    problem: &Problem,
    corner: &Corner,
    function: Expr,
    roundings: &mut Vec<(usize, Expr)>,
) -> Expr {
    let graph = problem.graph();
    let (Singularity::Quench { k, .. } | Singularity::Rate { k, .. }) = corner.kind else {
        return graph.constant(0.0);
    };
    let time = distance(problem, corner.face);
    let depth = diffusion_length(problem, corner, k, time);
    let Some(side) = corner.first.whole_face(problem) else {
        let level = blend::distance(problem, &corner.first, &|_| true);
        return graph.mul(
            function,
            graph.unary(Unary::Erfc, graph.div(true_distance(problem, level), depth)),
        );
    };

    let d = distance(problem, side);
    let z = graph.div(d, depth);
    let tail = graph.unary(Unary::Erfc, z);
    let bell = graph.unary(Unary::Exp, graph.neg(graph.mul(z, z)));
    // The response to a flux of 1.
    let ramp =
        graph.sub(graph.scale(FRAC_2_SQRT_PI / 2.0, graph.mul(depth, bell)), graph.mul(d, tail));
    let over_twice_k = |term| graph.div(term, graph.scale(2.0, k));
    let amount = on_face(problem, corner.first.form.applied_to(graph, function), side);
    let response = match (corner.kind, outward_h(graph, corner.first.form, side)) {
        (Singularity::Rate { excess, .. }, _) => {
            return graph
                .mul(excess, graph.sub(graph.mul(time, tail), over_twice_k(graph.mul(d, ramp))));
        }
        (Singularity::Quench { drift, .. }, None) => graph.mul(
            tail,
            graph.sub(graph.constant(1.0), saturated(graph, over_twice_k(graph.mul(drift, d)))),
        ),
        (_, Some(h)) => {
            let reach = graph.scale(0.5, graph.mul(h, depth));
            // The exact response divides by h. Where that is nearly zero or less, its leading term serves.
            let is_exact = least(problem, on_face(problem, reach, corner.face.opposite())) > 1e-4;
            if !is_exact {
                return graph.scale(side.outward(), graph.mul(amount, ramp));
            }
            let response = graph
                .div(graph.sub(tail, graph.mul(bell, scaled_erfc(graph, graph.add(z, reach)))), h);
            let layer = graph.scale(side.outward(), graph.mul(amount, response));
            roundings.push((
                corner.first.index,
                graph.sub(corner.first.form.applied_to(graph, layer), amount),
            ));
            return layer;
        }
        (Singularity::Steady { .. }, None) => tail,
    };
    graph.mul(amount, response)
}

/// A level over its slope, which near its zeros is the distance from them.
fn true_distance(problem: &Problem, level: Expr) -> Expr {
    let graph = problem.graph();
    let axes = &problem.domain.axes;
    let shaped = Vec::from_iter(problem.domain.shaped_space());
    let slopes = shaped.iter().map(|&axis| graph.derivative(level, Derivative::First(axis)));
    // The last term keeps it finite where the level is flat.
    let length = shaped.iter().map(|&axis| axes[axis].length()).fold(0.0, f64::max);
    graph.div(
        level,
        graph.sqrt(graph.sum_of_squares(slopes.chain([graph.scale(2.0 / length, level)]))),
    )
}

/// exp(w²)·erfc(w) for w ≥ 0, with no overflow.
fn scaled_erfc(graph: &Graph, w: Expr) -> Expr {
    let edge = graph.constant(FRACTION_FROM);
    let terms = FRACTION_TERMS;
    let denominator = |w| {
        (1..=terms)
            .rev()
            .fold(w, |rest, k| graph.add(w, graph.div(graph.constant(f64::from(k) / 2.0), rest)))
    };
    let near = graph.binary(Binary::Min, w, edge);
    let direct =
        graph.mul(graph.unary(Unary::Exp, graph.mul(near, near)), graph.unary(Unary::Erfc, near));
    graph.mul(direct, graph.div(denominator(edge), denominator(graph.max(w, edge))))
}

/// A harmonic function that is 0 on the corner's first face, and the constant that the second
/// condition makes of it on its own: the amount by which the two disagree.
pub(super) fn steady(problem: &Problem, corner: &Corner) -> (Expr, Expr) {
    let graph = problem.graph();
    let Corner { first, second, face, kind } = corner;
    let (Some(held), &Singularity::Steady { stretch }) = (first.whole_face(problem), kind) else {
        return (graph.constant(0.0), graph.constant(0.0));
    };
    let gap = graph.sub(second.form.data, second.form.applied_to(graph, first.form.data));
    let jump = on_face(problem, on_face(problem, gap, held), *face);
    let x = distance(problem, *face);
    let y = graph.mul(stretch, distance(problem, held));
    let angle = graph.binary(Binary::Atan2, y, x);
    let shape = outward_h(graph, second.form, *face).map_or(angle, |h| {
        // The imaginary part of z·log z, bent to suit h.
        let length = problem.domain.axes[face.axis].length();
        let square =
            graph.shift(1e-30, graph.scale(1.0 / (length * length), graph.sum_of_squares([x, y])));
        let harmonic = graph.add(
            graph.scale(0.5, graph.mul(y, graph.unary(Unary::Log, square))),
            graph.mul(x, angle),
        );
        graph.scale(
            -face.outward(),
            graph.mul(harmonic, graph.shift(1.0, saturated(graph, graph.mul(h, x)))),
        )
    });
    (graph.mul(graph.scale(FRAC_2_PI, jump), shape), jump)
}
