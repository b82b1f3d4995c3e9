//! Checks a condition's data, and that a given A meets the conditions.

use super::constraints::Constraints;
use super::tolerance::{first_nonzero, largest};
use crate::error::{Place, Result};
use crate::expr::{Derivative, Expr};
use crate::format;
use crate::points::Points;
use crate::problem::{Condition, Problem, find_jump, sampling};

/// How far a given A or B may miss a condition, beside its size.
pub(super) const GIVEN_SLACK: f64 = 1e-12;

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
pub(super) fn roughness(problem: &Problem, unknown: usize, function: Expr) -> Option<String> {
    let (graph, domain) = (problem.graph(), &problem.domain);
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

pub(super) fn check_smooth(
    problem: &Problem,
    unknown: usize,
    (function, place): &(Expr, Place),
    what: &str,
) -> Result<Expr> {
    let Some(flaw) = roughness(problem, unknown, *function) else { return Ok(*function) };
    Err(place
        .error(format!("{what} has {flaw}"))
        .label("the residual cannot see it, so the answer would be wrong with a loss of zero")
        .help("round it off: `sqrt(s^2 + 1e-4)` for `abs(s)`, and `tanh(s/0.02)` for a step"))
}

pub(super) fn check_a(
    problem: &Problem,
    constraints: &Constraints,
    given: &(Expr, Place),
) -> Result<Expr> {
    let (graph, domain, size) = (problem.graph(), &problem.domain, constraints.size(problem));
    for built in &constraints.built {
        let applied = built.form.applied_to(graph, given.0);
        let size = largest(problem, applied, &sampling::held_out(domain, 64))
            .max(size / built.form.length(domain));
        let points = sampling::on_site(domain, &built.site);
        if let Some((point, gap)) =
            first_nonzero(problem, graph.sub(applied, built.form.data), &points, GIVEN_SLACK * size)
        {
            return Err(given
                .1
                .error(format!("A breaks the condition {}", built.describe(problem)))
                .label(format!("it is off by {} at {point}", format::rounded(gap, 3)))
                .help("A must meet every condition; remove `a` to have one built"));
        }
    }
    check_periodic(problem, given, "A")?;
    check_smooth(problem, constraints.unknown, given, "A")
}

pub(super) fn check_periodic(
    problem: &Problem,
    (function, place): &(Expr, Place),
    what: &str,
) -> Result<()> {
    let inside = sampling::held_out(&problem.domain, 64);
    let Some(axis) = super::constraints::seam(problem, *function, &inside) else { return Ok(()) };
    Err(place
        .error(format!("{what} is not periodic in `{}`", problem.domain.axes[axis].name))
        .help("its value and its slope must be the same at both ends; remove it to have one built"))
}
