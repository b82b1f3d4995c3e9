//! An equation of the first order that is not linear in its slopes holds on both sides of many kinks. Only those at which two
//! fronts meet belong to its solution (in the sense of viscosity). Any other must open into a fan.

use hcpinn_model::tiled::Elements;
use hcpinn_problem::expr::{Derivative, Leaf};
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Pieces, Role, sampling};

use super::{Finding, Gauge, Scales};
use crate::Field;

const POINTS: usize = 32;
const MOST_PLANES: usize = 64;
/// The two sides are read this share of the axis from a plane, and a kink counts from that share of the equation's terms.
const ASIDE: f64 = 1e-9;
const NOTABLE: f64 = 1e-4;

/// Tiles can keep a kink only on a plane where they meet.
pub fn kept_wrongly(field: &dyn Field, scales: &Scales) -> Option<Finding> {
    let (problem, unknown) = (field.problem(), UnknownId::FIRST);
    let (graph, domain) = (problem.graph(), &problem.domain);
    let [residual] = problem.residuals.to_vec()[..] else { return None };
    let by = |axis| graph.partial(residual, Leaf::Unknown(unknown, Derivative::First(axis)));
    let is_local = graph.highest_order(residual) == 1 && graph.nonlocals_in(&[residual]).is_empty();
    (is_local && domain.coordinates() > 1 && field.tiled()?.elements == Elements::LeastSquares)
        .then_some(())?;
    let terms = graph.coordinates_and(0, &problem.derivatives());
    let slope = |axis| graph.leaf(Leaf::Unknown(unknown, Derivative::First(axis)));
    // The residual's sign is taken such that it grows with the rate, or else with the steepness.
    let growth = domain.time().map_or_else(
        || graph.sum((0..domain.coordinates()).map(|it| graph.mul(by(it), slope(it)))),
        by,
    );
    let program = graph
        .compile(&[residual], &[graph.coordinates(domain.dimension()), terms.clone()].concat());
    let (planes, gauge) = (Pieces::of(problem).ok()?.planes, Gauge::new(field, scales, residual));
    let bent = (0..planes.len())
        .filter(|&axis| domain.axes[axis].is_spatial() && graph.highest_order(by(axis)) == 1);
    let mut places = bent.flat_map(|axis| {
        let seam = (domain.axes[axis].role == Role::Periodic)
            .then_some([domain.axes[axis].high, domain.axes[axis].low]);
        planes[axis]
            .iter()
            .take(MOST_PLANES)
            .map(|&at| [at; 2])
            .chain(seam)
            .map(move |sides| (axis, sides))
    });
    places.find_map(|(axis, [below, above])| {
        let aside = ASIDE * domain.axes[axis].length();
        let sides = [below - aside, above + aside]
            .map(|at| sampling::held_out(domain, POINTS).with_coordinate(axis, at));
        let [low, high] = sides
            .each_ref()
            .map(|points| field.columns(&[&terms[..], &[slope(axis), growth]].concat(), points));
        let (count, inputs) = (terms.len(), domain.dimension());
        let between = |points: &Points| {
            let mean = |at: usize, term: usize| (low[term][at] + high[term][at]) / 2.0;
            program.evaluate(&Points::from_fn(inputs + count, POINTS, |at, input| {
                match input.checked_sub(inputs) {
                    Some(term) => mean(at, term),
                    None => points.point(at)[input],
                }
            }))
        };
        let (residuals, readings) = (sides.each_ref().map(between), gauge.at(&sides[0]));
        let is_wrong = |&at: &usize| {
            let sign = (high[count][at] - low[count][at]).signum() * low[count + 1][at].signum();
            residuals
                .iter()
                .all(|residuals| sign * residuals[at] < -NOTABLE * readings[at].strength)
        };
        let place = domain.describe_point(sides[0].point((0..POINTS).find(is_wrong)?));
        let cause = format!("the solution keeps a kink near {place}, which should open into a fan");
        Some(Finding {
            error: f64::INFINITY,
            doubt: (
                cause,
                "round that kink off in the data, as `sqrt(x^2 + 1e-4)` does for `abs(x)`".into(),
            ),
        })
    })
}
