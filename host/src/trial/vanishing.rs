//! B: builds the default one, and checks that another vanishes just where it should.

use super::Fractions;
use super::checks::{GIVEN_SLACK, check_smooth};
use super::tolerance::{first_nonzero, largest, with_rounding};
use crate::error::{Place, Result};
use crate::expr::{Derivative, Expr};
use crate::format;
use crate::points::Points;
use crate::problem::{Problem, sampling, scan_lines};

/// The lowest polynomial that every condition takes to zero.
pub fn built_boundary(problem: &Problem) -> Expr {
    problem.graph().product((0..problem.domain.dimension()).map(|axis| built_factor(problem, axis)))
}

/// Vanishes at each end of the axis to the order of the number of conditions there.
pub(super) fn built_factor(problem: &Problem, axis: usize) -> Expr {
    let conditions = problem.conditions.iter().filter(|condition| condition.face.axis == axis);
    problem.graph().product(
        conditions.map(|condition| Fractions::of(problem, axis).away_from(condition.face.is_high)),
    )
}

pub(super) fn check_b(problem: &Problem, (b, place): &(Expr, Place)) -> Result<Expr> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let inside = sampling::held_out(domain, 64);
    for condition in &problem.conditions {
        let applied = condition.applied_to(graph, *b);
        let allowed = GIVEN_SLACK * largest(problem, applied, &inside);
        if let Some((point, value)) =
            first_nonzero(problem, applied, &sampling::on_face(domain, condition.face), allowed)
        {
            let what = if condition.derivative == Derivative::Value { "B" } else { "B's slope" };
            return Err(place
                .error(format!(
                    "{what} does not vanish on {}",
                    domain.describe_face(condition.face)
                ))
                .label(format!(
                    "it is {} at {point}, so the network would break `{}`",
                    format::rounded(value, 3),
                    condition.text.value
                ))
                .help("B must be zero wherever a condition is set; remove `b` to have one built"));
        }
    }
    let free_faces = domain.faces().filter(|&face| problem.conditions_on(face).next().is_none());
    let probes = free_faces.map(|face| sampling::on_face(domain, face)).chain([inside]);
    let zero = probes.into_iter().find_map(|points| zero_throughout(problem, *b, &points));
    if let Some(point) = zero.or_else(|| zero_inside(problem, *b)) {
        return Err(place
            .error(format!(
                "B vanishes at {}, where no condition is set",
                domain.describe_point(&point)
            ))
            .label("u would be pinned to A there")
            .help("B must be zero only where a condition is set; remove it to have one built"));
    }
    check_smooth(problem, *b, "B", place).map(|()| *b)
}

fn zero_throughout(problem: &Problem, b: Expr, points: &Points) -> Option<Vec<f64>> {
    let is_zero = |(value, rounding): (f64, f64)| value.abs() <= rounding;
    with_rounding(problem, b, points).into_iter().all(is_zero).then(|| points.point(0).to_vec())
}

/// Looks along lines for a dip of |B| that goes all the way down.
fn zero_inside(problem: &Problem, b: Expr) -> Option<Vec<f64>> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let program = graph.compile(&[b], &graph.coordinates(domain.dimension()));
    let lines = (0..domain.dimension()).flat_map(|axis| scan_lines(graph, b, axis, domain, 200));
    lines.into_iter().find_map(|line| {
        let sizes: Vec<f64> = program.evaluate(&line).into_iter().map(f64::abs).collect();
        let is_dip = |&i: &usize| {
            sizes[i] <= sizes[i + 1]
                && sizes[i] < 0.9 * sizes[i - 1].max(sizes[i + 1])
                && sizes[i] <= sizes[i - 1]
        };
        (1..sizes.len() - 1).filter(is_dip).find_map(|dip| {
            let between = |t: f64| {
                line.point(dip - 1)
                    .iter()
                    .zip(line.point(dip + 1))
                    .map(|(a, b)| a + t * (b - a))
                    .collect()
            };
            let size = |t| program.evaluate(&Points::new(domain.dimension(), between(t)))[0].abs();
            let (mut low, mut high) = (0.0, 1.0);
            for _ in 0..80 {
                let third = (high - low) / 3.0;
                (low, high) = if size(low + third) < size(high - third) {
                    (low, high - third)
                } else {
                    (low + third, high)
                };
            }
            (size(low) <= 1e-5 * sizes[dip - 1].max(sizes[dip + 1])).then(|| between(low))
        })
    })
}
