//! Finds the units of a problem, so that training sees numbers near 1.

use super::Trial;
use super::tolerance::largest;
use crate::expr::Leaf;
use crate::linalg::root_mean_square;
use crate::points::Points;
use crate::problem::{Problem, sampling};

const PROBES: usize = 128;
const WIDEST_EXPONENT: i32 = 900;

/// The network's scale and the residual's unit, both powers of two so that they cost no rounding.
///
/// The unit is the residual that A leaves. The scale is the largest at which a network whose value
/// or slope or curvature is 1 changes the residual by no more than that.
pub(super) fn choose(problem: &Problem, trial: &Trial) -> (f64, f64) {
    let (graph, dimension) = (problem.graph(), problem.domain.dimension());
    let residual = trial.lower(graph, problem.residual);
    let mut inputs = graph.coordinates(dimension);
    let leaves =
        graph.leaves(&[residual]).into_iter().filter(|leaf| matches!(leaf, Leaf::Network(_)));
    inputs.extend(leaves.map(|leaf| graph.leaf(leaf)));
    let (program, points) =
        (graph.compile(&[residual], &inputs), sampling::held_out(&problem.domain, PROBES));
    let residuals = |probed: usize, size: f64| {
        program.evaluate(&Points::from_fn(inputs.len(), PROBES, |point, input| match input {
            _ if input < dimension => points.point(point)[input],
            _ if input == probed => size,
            _ => 0.0,
        }))
    };
    let at_rest = residuals(0, 0.0);
    let response = |size: f64| {
        let changes = (dimension..inputs.len())
            .flat_map(|probed| residuals(probed, size).into_iter().zip(&at_rest));
        let changes: Vec<f64> = changes
            .filter(|(_, rest)| rest.is_finite())
            .map(|(moved, rest)| moved - rest)
            .collect();
        root_mean_square(changes.into_iter()) * ((inputs.len() - dimension) as f64).sqrt()
    };

    let left_by_a = root_mean_square(at_rest.iter().copied().filter(|value| value.is_finite()));
    // A network far smaller than A would be lost in A's rounding.
    let size_of_a = largest(problem, trial.a, &points);
    let least = if size_of_a > 0.0 || left_by_a > 0.0 { 1e-8 * size_of_a } else { 1.0 };
    let least = exponent(least / largest(problem, trial.b, &points));
    let (mut low, mut high) = (least, WIDEST_EXPONENT + 1);
    while high - low > 1 {
        let middle = (low + high) / 2;
        let is_gentle = left_by_a > 0.0 && response(libm::ldexp(1.0, middle)) <= left_by_a;
        (low, high) = if is_gentle { (middle, high) } else { (low, middle) };
    }
    let scale = libm::ldexp(1.0, low);
    let unit = left_by_a.max(response(scale));
    (scale, if unit > 0.0 { libm::ldexp(1.0, exponent(unit)) } else { 1.0 })
}

/// The exponent of the power of two at or below `value`, within limits.
fn exponent(value: f64) -> i32 {
    libm::ilogb(value).clamp(-WIDEST_EXPONENT, WIDEST_EXPONENT)
}
