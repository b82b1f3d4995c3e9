//! Finds a face or a border that needs a condition, from the equation linearised about the answer.

use hcpinn_problem::expr::{Derivative, Leaf};
use hcpinn_problem::ids::{EquationId, Id, UnknownId};
use hcpinn_problem::{Face, Problem, Site, normal, sampling};

use crate::Field;

/// A coefficient this small on a face, beside its size inside, counts as zero there.
const NEGLIGIBLE: f64 = 1e-6;

/// A system's conditions may stand on any of its unknowns, so on a face only its gain shows what it lacks.
pub fn missing_condition(field: &dyn Field) -> Option<Site> {
    let problem = field.problem();
    let domain = &problem.domain;
    // Conditions inside an interval stand in for those at its ends, and only the gain shows what they lack.
    if domain.coordinates() == 1
        && problem.conditions.iter().any(|set| matches!(set.site, Site::Point(_)))
    {
        return None;
    }
    if problem.derivatives().iter().any(|found| found.1.order() > 2) {
        return short_axis(problem);
    }
    let diffusing = problem
        .unknowns()
        .ids()
        .filter(|&unknown| {
            domain.shaped_space().all(|axis| problem.order_along(unknown, axis) == 2)
        })
        .count();
    let is_transport = problem.unknowns().len() == 1
        && domain.shaped_space().all(|axis| problem.order_along(UnknownId::FIRST, axis) < 2);
    let lacks = |site: &Site| match problem.fewest_conditions_on(site) {
        _ if is_transport => {
            !problem.conditions.iter().any(|set| set.site == *site)
                && is_crossed_both_ways(field, site)
        }
        count => count < diffusing,
    };
    let border = domain.sites().filter(|site| matches!(site, Site::Border(_))).find(lacks);
    border.or_else(|| (problem.unknowns().len() == 1).then(|| free_face(field).map(Site::Face))?)
}

/// Whether the flow of a first-order equation both enters and leaves by a border.
fn is_crossed_both_ways(field: &dyn Field, site: &Site) -> bool {
    let problem = field.problem();
    let graph = problem.graph();
    let along = |(axis, part)| {
        graph.mul(
            part,
            graph.partial(
                problem.residuals[EquationId::FIRST],
                Leaf::Unknown(UnknownId::FIRST, Derivative::First(axis)),
            ),
        )
    };
    let outflow =
        graph.sum(normal(&problem.scope, site, &problem.domain).into_iter().flatten().map(along));
    let flows = field.values(outflow, &sampling::on_site(&problem.domain, site));
    let least = NEGLIGIBLE * flows.iter().fold(1e-9, |largest: f64, flow| largest.max(flow.abs()));
    flows.iter().any(|&flow| flow > least) && flows.iter().any(|&flow| flow < -least)
}

fn free_face(field: &dyn Field) -> Option<Face> {
    let problem = field.problem();
    // A flow needs a condition only on the part of a face that it enters by.
    let count_on = |face: Face| match problem.order_along(UnknownId::FIRST, face.axis) {
        2 => problem.fewest_conditions_on(&Site::Face(face)),
        _ => problem.conditions.iter().filter(|set| set.site == Site::Face(face)).count(),
    };
    let free: Vec<Face> = problem
        .domain
        .faces()
        .filter(|&face| {
            count_on(face) == 0
                && !(problem.domain.is_within(face)
                    && problem.order_along(UnknownId::FIRST, face.axis) == 2)
        })
        .collect();
    let of_order = |order| {
        free.iter()
            .copied()
            .filter(move |face: &Face| problem.order_along(UnknownId::FIRST, face.axis) == order)
    };

    // A second derivative needs two conditions, unless it dies out or a singular term outweighs
    // it at the face, as at the centre of a rod.
    let lacks_second = |face: &Face| {
        let signs = |derivative| coefficient_signs(field, *face, derivative);
        count_on(face.opposite()) < 2
            && signs(Derivative::Second(face.axis, face.axis))
                .is_some_and(|signs| !signs.is_empty())
            && [Derivative::First(face.axis), Derivative::Value]
                .into_iter()
                .all(|lower| signs(lower).is_some())
    };
    if let Some(face) = of_order(2).find(lacks_second) {
        return Some(face);
    }

    // A first derivative is a flow, which may leave by the free faces but not also enter by them.
    let flows = of_order(1).flat_map(|face| {
        let signs =
            coefficient_signs(field, face, Derivative::First(face.axis)).unwrap_or_default();
        signs.into_iter().map(move |sign| (face, sign * face.outward()))
    });
    let flows: Vec<(Face, f64)> = flows.collect();
    let is_end_of_time =
        |(face, _): &&(Face, f64)| face.is_high && problem.domain.axes[face.axis].is_time();
    let &(_, leaving) = flows.iter().find(is_end_of_time).or(flows.last())?;
    flows.into_iter().find(|&(_, sign)| sign != leaving).map(|(face, _)| face)
}

/// The signs of a derivative's coefficient where it is not negligible on a face; `None` if singular.
fn coefficient_signs(field: &dyn Field, face: Face, derivative: Derivative) -> Option<Vec<f64>> {
    let problem = field.problem();
    let domain = &problem.domain;
    let coefficient = problem
        .graph()
        .partial(problem.residuals[EquationId::FIRST], Leaf::Unknown(UnknownId::FIRST, derivative));
    let inside = field.values(coefficient, &sampling::held_out(domain, 64));
    let least = NEGLIGIBLE * inside.into_iter().map(f64::abs).fold(0.0, f64::max);
    let on_face = field.values(coefficient, &sampling::on_site(domain, &Site::Face(face)));
    let is_regular = on_face.iter().all(|value| value.is_finite());
    is_regular
        .then(|| on_face.into_iter().filter(|value| value.abs() > least).map(f64::signum).collect())
}

/// Above the second order, how many conditions each face takes depends on the signs of the terms. Their sum is the order.
fn short_axis(problem: &Problem) -> Option<Site> {
    let count_on = |face| problem.fewest_conditions_on(&Site::Face(face));
    let is_plain = problem.unknowns().len() == 1
        && problem.domain.shape.is_none()
        && !problem.is_unbounded()
        && problem.domain.centre().is_none();
    let is_short = |face: &Face| {
        count_on(*face) + count_on(face.opposite())
            < problem.order_along(UnknownId::FIRST, face.axis)
    };
    let has_points = problem.conditions.iter().any(|set| matches!(set.site, Site::Point(_)));
    problem
        .domain
        .faces()
        .filter(|face| is_plain && !has_points && is_short(face))
        .min_by_key(|&face| count_on(face))
        .map(Site::Face)
}
