//! Tells a function that vanishes, up to rounding, from one that does not.

use hcpinn_problem::expr::{Derivative, Expr};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Problem, Role, sampling};

/// The largest finite absolute value of a function at the points.
pub(super) fn largest(problem: &Problem, function: Expr, points: &Points) -> f64 {
    let values = problem.graph().values(function, points).into_iter();
    values.filter(|value| value.is_finite()).fold(0.0, |largest, value| largest.max(value.abs()))
}

/// The function's value at each point, with what rounding the point's coordinates can add to it.
/// That is why sin(πx) at x = 1, which is 1e-16, counts as zero.
pub(super) fn with_rounding(problem: &Problem, function: Expr, points: &Points) -> Vec<(f64, f64)> {
    let graph = problem.graph();
    let axes = &problem.domain.axes;
    let mut values: Vec<_> =
        graph.values(function, points).into_iter().map(|value| (value, 0.0)).collect();
    for (index, axis) in axes.iter().enumerate() {
        let shift = 16.0 * f64::EPSILON * axis.low.abs().max(axis.high.abs());
        let slopes = graph.values(graph.derivative(function, Derivative::First(index)), points);
        for ((_, rounding), slope) in
            values.iter_mut().zip(slopes).filter(|(_, slope)| slope.is_finite())
        {
            *rounding += shift * slope.abs();
        }
    }
    values
}

/// The first point at which a function is farther from zero than `allowed` and rounding, with its
/// value there.
pub(super) fn first_nonzero(
    problem: &Problem,
    function: Expr,
    points: &Points,
    allowed: f64,
) -> Option<(String, f64)> {
    let mut values = points.iter().zip(with_rounding(problem, function, points));
    let (point, (value, _)) =
        values.find(|(_, (value, rounding))| value.is_nan() || value.abs() > allowed + rounding)?;
    Some((problem.domain.describe_point(point), value))
}

/// The least value of a function over the domain and the ends of its ranges; NaN if it has none somewhere.
pub(super) fn least(problem: &Problem, function: Expr) -> f64 {
    let graph = problem.graph();
    let domain = &problem.domain;
    let mut points = sampling::held_out(domain, 64);
    for (index, axis) in
        domain.axes.iter().enumerate().filter(|(_, axis)| axis.role == Role::Parameter)
    {
        for end in [axis.low, axis.high] {
            points.append(&points.clone().with_coordinate(index, end));
        }
    }
    graph.values(function, &points).into_iter().fold(f64::INFINITY, |least, value| {
        if value.is_nan() || value < least { value } else { least }
    })
}
