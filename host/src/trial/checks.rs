//! Checks that the conditions can be built in, and that a given A meets them.

use super::tolerance::{first_nonzero, largest};
use crate::error::{Place, Result};
use crate::expr::{Derivative, Expr};
use crate::format;
use crate::points::Points;
use crate::problem::{Condition, Problem, find_jump, sampling};

/// Data that was typed to six digits may differ this much at a corner, beside its size.
const CORNER_SLACK: f64 = 2e-6;
/// How far a given A or B may miss a condition, beside its size.
pub(super) const GIVEN_SLACK: f64 = 1e-12;

pub(super) fn check_data(problem: &Problem) -> Result<()> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    for (index, condition) in problem.conditions.iter().enumerate() {
        let on_face =
            graph.restrict(condition.data, condition.face.axis, domain.position(condition.face));
        check_finite(problem, condition, &sampling::on_face(domain, condition.face))?;
        if problem.trial.a.is_none() {
            check_smooth(problem, on_face, "this condition's data", &condition.text.place)?;
        }
        let mut crossing = problem.conditions[..index]
            .iter()
            .filter(|other| other.face.axis != condition.face.axis);
        crossing.try_for_each(|other| check_corner(problem, other, condition))?;
    }
    Ok(())
}

fn check_finite(problem: &Problem, condition: &Condition, points: &Points) -> Result<()> {
    let graph = problem.graph();
    let Some(broken) =
        graph.values(condition.data, points).iter().position(|value| !value.is_finite())
    else {
        return Ok(());
    };
    let point = points.point(broken);
    let cause = graph.blame(condition.data, &graph.coordinates(point.len()), point);
    let message =
        format!("this condition has no value at {}", problem.domain.describe_point(point));
    let error = condition.text.place.error(message).label(cause.unwrap_or_default());
    Err(error.help("give data that is finite on the whole face, with its edges"))
}

/// The size that u has by the conditions, in the units of this derivative of it.
fn size_by_conditions(problem: &Problem, derivatives: &[Derivative]) -> f64 {
    let length = |derivative: &Derivative| {
        derivative.axes().map(|axis| problem.domain.axes[axis].length()).product::<f64>()
    };
    let sizes = problem.conditions.iter().map(|condition| {
        largest(problem, condition.data, &sampling::on_face(&problem.domain, condition.face))
            * length(&condition.derivative)
    });
    sizes.fold(0.0, f64::max) / derivatives.iter().map(length).product::<f64>()
}

fn check_corner(problem: &Problem, first: &Condition, second: &Condition) -> Result<()> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let edge = sampling::on_face(domain, first.face)
        .with_coordinate(second.face.axis, domain.position(second.face));
    [first, second]
        .into_iter()
        .try_for_each(|condition| check_finite(problem, condition, &edge))?;
    let gap = graph.sub(second.applied_to(graph, first.data), first.applied_to(graph, second.data));
    if graph.is_zero(gap) {
        return Ok(());
    }
    let allowed =
        CORNER_SLACK * size_by_conditions(problem, &[first.derivative, second.derivative]);
    let Some((point, gap)) = first_nonzero(problem, gap, &edge, allowed) else { return Ok(()) };
    Err(second
        .text
        .place
        .error(format!("two conditions disagree at the corner {point}"))
        .label(format!("this differs there by {} from {}", format::rounded(gap.abs(), 3), first.describe(domain)))
        .help("no continuous function meets both; make the data agree, for example with a factor like `tanh(50*x)`"))
}

/// A jump in a part of u, or in a slope that the equation differentiates again, would stay in the
/// answer, unseen by the residual.
pub(super) fn check_smooth(
    problem: &Problem,
    function: Expr,
    what: &str,
    place: &Place,
) -> Result<()> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let size = largest(problem, function, &sampling::held_out(domain, 64));
    for (index, axis) in domain.axes.iter().enumerate() {
        let slope = graph.derivative(function, Derivative::First(index));
        let orders = [("jump", function, size), ("kink", slope, size / axis.length())];
        for (flaw, function, size) in orders.into_iter().take(problem.order_along(index)) {
            if let Some(point) = find_jump(graph, function, index, domain, size) {
                return Err(place
                    .error(format!("{what} has a {flaw} at {}", domain.describe_point(&point)))
                    .label("the residual cannot see it, so the answer would be wrong with a loss of zero")
                    .help("round it off: `sqrt(s^2 + 1e-4)` for `abs(s)`, and `tanh(s/0.02)` for a step"));
            }
        }
    }
    Ok(())
}

pub(super) fn check_a(problem: &Problem, (a, place): &(Expr, Place)) -> Result<Expr> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    for condition in &problem.conditions {
        let applied = condition.applied_to(graph, *a);
        let size = size_by_conditions(problem, &[condition.derivative]).max(largest(
            problem,
            applied,
            &sampling::held_out(domain, 64),
        ));
        let points = sampling::on_face(domain, condition.face);
        if let Some((point, gap)) =
            first_nonzero(problem, graph.sub(applied, condition.data), &points, GIVEN_SLACK * size)
        {
            return Err(place
                .error(format!("A breaks the condition {}", condition.describe(domain)))
                .label(format!("it is off by {} at {point}", format::rounded(gap, 3)))
                .help("A must meet every condition; remove `a` to have one built"));
        }
    }
    check_smooth(problem, *a, "A", place).map(|()| *a)
}
