//! Looks for flaws in a condition's data: a missing value, a jump, a kink, or a seam across a period.

use hcpinn_problem::error::Result;
use hcpinn_problem::expr::{Derivative, Expr};
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Condition, Face, Problem, Role, find_jump, sampling};

use super::faces::on_face;
use super::tolerance::{first_nonzero, largest};

/// Data that was typed to six digits may differ this much from other data, beside its size.
pub(super) const DATA_SLACK: f64 = 2e-6;

pub(super) fn check_finite(
    problem: &Problem,
    condition: &Condition,
    data: Expr,
    points: &Points,
) -> Result<()> {
    let graph = problem.graph();
    let Some(broken) = graph.values(data, points).iter().position(|value| !value.is_finite())
    else {
        return Ok(());
    };
    let point = points.point(broken);
    let cause = graph.blame(data, &graph.coordinates(point.len()), point);
    let message =
        format!("this condition has no value at {}", problem.domain.describe_point(point));
    let error = condition.text.place.error(message).label(cause.unwrap_or_default());
    Err(error.help("give data that is finite on the whole face, with its edges"))
}

/// "a kink at x = 0.5". A jump in a part of u, or in a slope that an equation differentiates again,
/// would stay in the answer, unseen by the residual.
pub(super) fn roughness(problem: &Problem, unknown: UnknownId, function: Expr) -> Option<String> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let inside = sampling::held_out(domain, 64);
    if let Some(broken) =
        graph.values(function, &inside).iter().position(|value| !value.is_finite())
    {
        return Some(format!("no value at {}", domain.describe_point(inside.point(broken))));
    }
    let size = largest(problem, function, &inside);
    domain.axes.iter().enumerate().find_map(|(index, axis)| {
        let slope = graph.derivative(function, Derivative::First(index));
        let orders = [("jump", function, size), ("kink", slope, size / axis.length())];
        orders.into_iter().take(problem.order_along(unknown, index)).find_map(
            |(flaw, function, size)| {
                let point = find_jump(graph, function, index, domain, size)?;
                Some(format!(
                    "a {flaw} at {}",
                    domain.describe_along(&point, |axis| graph.varies_along(function, axis))
                ))
            },
        )
    })
}

/// A periodic axis at whose two ends a function has different values or slopes.
pub(super) fn seam(problem: &Problem, function: Expr, points: &Points) -> Option<usize> {
    let graph = problem.graph();
    let axes = &problem.domain.axes;
    (0..axes.len()).filter(|&axis| axes[axis].role == Role::Periodic).find(|&axis| {
        let allowed = DATA_SLACK * largest(problem, function, points);
        let slope = graph
            .scale(axes[axis].length() / 10.0, graph.derivative(function, Derivative::First(axis)));
        [function, slope].into_iter().any(|function| {
            let [low, high] =
                [false, true].map(|is_high| on_face(problem, function, Face { axis, is_high }));
            first_nonzero(problem, graph.sub(high, low), points, allowed).is_some()
        })
    })
}
