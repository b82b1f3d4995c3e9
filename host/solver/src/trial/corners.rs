//! Finds the corners at which two conditions disagree, and decides what to do about each.

use hcpinn_problem::error::Result;
use hcpinn_problem::expr::{Derivative, Expr, Leaf};
use hcpinn_problem::ids::{EquationId, Id, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Face, Problem, Site, sampling};

use super::constraints::{Built, Constraints, Corner, Singularity};
use super::data::{DATA_SLACK, check_finite};
use super::faces::{away_from, on_face};
use super::tolerance::{first_nonzero, largest, least};

/// The taper falls to zero over this share of the box round a corner.
const REACH: f64 = 0.1;

/// Gives each disagreement a singular part of A, or else leaves one of its conditions to least squares.
pub(super) fn settle(problem: &Problem, constraints: &mut Constraints) -> Result<()> {
    let size = constraints.size(problem);
    let mut clashes = Vec::new();
    for (first, second, face) in meetings(problem, constraints) {
        if let Some(place) = disagreement(problem, &first, &second, face, size)? {
            clashes.push((first, second, face, place));
        }
    }
    let is_given = problem.trial[constraints.unknown].a.is_some();
    let is_built = |constraints: &Constraints, built: &Built| {
        constraints.built.iter().any(|kept| kept.index == built.index)
    };
    for (first, second, face, place) in &clashes {
        if !(is_built(constraints, first) && is_built(constraints, second)) {
            continue;
        }
        let is_implied = |built: &Built| problem.conditions[built.index].is_implied;
        if is_implied(first)
            || is_implied(second)
            || !(is_given || treatment(problem, constraints, first, second, *face).is_some())
        {
            // A flux gives way to a value, a side to the start, and any other value to zero.
            let yielding = |built: &Built| {
                let is_start = matches!(built.site, Site::Face(face) if problem.domain.axes[face.axis].is_time());
                (
                    is_implied(built),
                    built.form.slope.is_some(),
                    !is_start,
                    !problem.graph().is_zero(built.form.data),
                )
            };
            let (loser, winner) =
                if yielding(first) > yielding(second) { (first, second) } else { (second, first) };
            constraints.impose(
                problem,
                loser.index,
                &format!("it and {} disagree at the corner {place}", winner.describe(problem)),
            );
            constraints.taper.extend(taper(problem, first, *face));
        }
    }
    for (first, second, face, place) in clashes {
        if !(is_built(constraints, &first) && is_built(constraints, &second)) {
            continue;
        }
        let how = if is_given { "the given A must carry" } else { "A carries" };
        constraints.warnings.push(format!("{} and {} disagree at the corner {place}; {how} the singularity there, and both hold everywhere else", first.describe(problem), second.describe(problem)));
        constraints.taper.extend(taper(problem, &first, face));
        constraints.corners.extend(treatment(problem, constraints, &first, &second, face));
    }
    let rates = meetings(problem, constraints)
        .into_iter()
        .filter_map(|(first, second, face)| rate(problem, constraints, first, second, face));
    constraints.corners.extend(Vec::from_iter(rates));
    Ok(())
}

/// Each pair of built conditions that meet, with the second on a whole face, and on time if either is.
fn meetings(problem: &Problem, constraints: &Constraints) -> Vec<(Built, Built, Face)> {
    let rank = |built: &Built| {
        built.whole_face(problem).map(|face| (problem.domain.axes[face.axis].is_time(), face.axis))
    };
    let pairs = constraints
        .built
        .iter()
        .flat_map(|second| constraints.built.iter().map(move |first| (first, second)));
    let pairs = pairs.filter(|(first, second)| rank(first) < rank(second));
    pairs
        .filter_map(|(first, second)| {
            Some((first.clone(), second.clone(), second.whole_face(problem)?))
        })
        .collect()
}

fn edge(problem: &Problem, first: &Built, face: Face) -> Points {
    sampling::on_site(&problem.domain, &first.site)
        .with_coordinate(face.axis, problem.domain.position(face))
}

/// A point at which no smooth function meets both.
fn disagreement(
    problem: &Problem,
    first: &Built,
    second: &Built,
    face: Face,
    size: f64,
) -> Result<Option<String>> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let edge = edge(problem, first, face);
    [first, second].into_iter().try_for_each(|built| {
        check_finite(problem, &problem.conditions[built.index], built.form.data, &edge)
    })?;
    let gap = graph.sub(
        second.form.applied_to(graph, first.form.data),
        first.form.applied_to(graph, second.form.data),
    );
    let gain = |built: &Built| {
        1.0 / built.form.length(domain)
            + built.form.slope.map_or(0.0, |(_, h)| largest(problem, h, &edge))
    };
    Ok(first_nonzero(problem, gap, &edge, DATA_SLACK * size * gain(first) * gain(second))
        .map(|found| found.0))
}

fn taper(problem: &Problem, first: &Built, face: Face) -> Option<Expr> {
    let graph = problem.graph();
    // Heat spreads as the root of the time.
    let square = |face: Face| {
        graph.power(
            away_from(problem, face),
            if problem.domain.axes[face.axis].is_time() { 1.0 } else { 2.0 },
        )
    };
    let across = match first.site {
        Site::Face(face) => square(face),
        Site::Border(_) => graph.power(super::blend::distance(problem, first, &|_| true), 2.0),
        Site::Point(_) => return None,
    };
    let distance = graph.add(across, square(face));
    Some(graph.sqrt(graph.div(distance, graph.shift(REACH * REACH, distance))))
}

fn treatment(
    problem: &Problem,
    constraints: &Constraints,
    first: &Built,
    second: &Built,
    face: Face,
) -> Option<Corner> {
    let is_alone = |built: &Built| {
        constraints.built.iter().filter(|other| other.site == built.site).count() == 1
    };
    if !(is_alone(first) && is_alone(second)) {
        return None;
    }
    if let Some((k, drift)) = diffusion(problem, constraints, first, second, face) {
        return Some(Corner {
            first: first.clone(),
            second: second.clone(),
            face,
            kind: Singularity::Quench { k, drift },
        });
    }
    let (first, second) =
        if first.form.slope.is_none() { (first, second) } else { (second, first) };
    let held = first.whole_face(problem)?;
    let face = second.whole_face(problem)?;
    // Along a third axis, the singular part would disagree with the conditions there.
    let is_of_the_two = |built: &Built| {
        built.whole_face(problem).is_some_and(|side| [held.axis, face.axis].contains(&side.axis))
    };
    if first.form.slope.is_some() || !constraints.built.iter().all(is_of_the_two) {
        return None;
    }
    let orders = [held.axis, face.axis].map(|axis| Derivative::Second(axis, axis));
    let [across_held, across_other] = coefficients(problem, constraints, orders, first.form.data)?
        .map(|c| on_face(problem, on_face(problem, c, held), face));
    let ratio = problem.graph().div(across_other, across_held);
    let kind = Singularity::Steady { stretch: problem.graph().sqrt(ratio) };
    (least(problem, ratio) > 0.0
        && least(problem, problem.graph().div(across_held, across_other)) > 0.0)
        .then(|| Corner { first: first.clone(), second: second.clone(), face, kind })
}

/// k and the drift, if the second condition is the start of a diffusion across the first.
fn diffusion(
    problem: &Problem,
    constraints: &Constraints,
    first: &Built,
    second: &Built,
    start: Face,
) -> Option<(Expr, Expr)> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let is_start = problem.evolution_axis() == Some(start.axis)
        && problem.order_along(constraints.unknown, start.axis) == 1;
    if !is_start || second.form.slope.is_some() {
        return None;
    }
    let side = first.whole_face(problem);
    let axis = side
        .map(|face| face.axis)
        .or((0..domain.dimension()).find(|&axis| domain.is_shaped(axis)))?;
    let typical = graph.scale(
        0.5,
        graph.add(
            second.form.data,
            if first.form.slope.is_none() { first.form.data } else { second.form.data },
        ),
    );
    let orders =
        [Derivative::First(start.axis), Derivative::Second(axis, axis), Derivative::First(axis)];
    let at_corner =
        |c| side.into_iter().chain([start]).fold(c, |c, face| on_face(problem, c, face));
    let [rate, spread, flow] = coefficients(problem, constraints, orders, typical)?.map(at_corner);
    let k = graph.neg(graph.div(spread, rate));
    let drift = graph.scale(side.map_or(0.0, Face::outward), graph.div(flow, rate));
    let is_finite = least(problem, drift).is_finite();
    (least(problem, k) > 0.0 && least(problem, k).is_finite())
        .then(|| (k, if is_finite { drift } else { graph.constant(0.0) }))
}

/// The coefficients of some derivatives in the first equation that has the first two, where the unknown is `typical`.
fn coefficients<const N: usize>(
    problem: &Problem,
    constraints: &Constraints,
    orders: [Derivative; N],
    typical: Expr,
) -> Option<[Expr; N]> {
    let graph = problem.graph();
    let in_equation = |&residual: &Expr| {
        orders.map(|order| {
            graph.partial(graph.local_part(residual), Leaf::Unknown(constraints.unknown, order))
        })
    };
    let found = problem
        .residuals
        .iter()
        .map(in_equation)
        .find(|found| !found[..2].iter().any(|&c| graph.is_zero(c)))?;
    Some(found.map(|coefficient| {
        graph.substitute(coefficient, |leaf| match leaf {
            Leaf::Unknown(unknown, Derivative::Value) if unknown == constraints.unknown => {
                Some(typical)
            }
            Leaf::Unknown(..) => Some(graph.constant(0.0)),
            _ => None,
        })
    }))
}

/// The corner of a bar whose end is held at its initial value, while the equation moves the rest.
fn rate(
    problem: &Problem,
    constraints: &Constraints,
    first: Built,
    second: Built,
    face: Face,
) -> Option<Corner> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let side = first.whole_face(problem)?;
    let is_bar = problem.residuals.len() == 1
        && problem.beyond_one_network().is_none()
        && domain.axes.iter().filter(|axis| axis.is_spatial()).count() == 1;
    if !is_bar
        || first.form.slope.is_some()
        || constraints.corners.iter().any(|corner| corner.first.index == first.index)
    {
        return None;
    }
    let (k, _) = diffusion(problem, constraints, &first, &second, face)?;
    let at_corner = |expr| {
        let filled = graph.substitute(expr, |leaf| {
            let Leaf::Unknown(_, order) = leaf else { return None };
            Some(graph.derivative(
                if order.order_along(face.axis) > 0 { first.form.data } else { second.form.data },
                order,
            ))
        });
        on_face(problem, on_face(problem, filled, side), face)
    };
    let coefficient = at_corner(graph.partial(
        problem.residuals[EquationId::FIRST],
        Leaf::Unknown(UnknownId::FIRST, Derivative::First(face.axis)),
    ));
    let excess = graph.neg(graph.div(at_corner(problem.residuals[EquationId::FIRST]), coefficient));
    let edge = edge(problem, &first, face);
    let length = domain.axes[side.axis].length();
    let usual = constraints.size(problem)
        * (1.0 / domain.axes[face.axis].length() + largest(problem, k, &edge) / (length * length));
    let is_sudden =
        least(problem, excess).is_finite() && largest(problem, excess, &edge) > DATA_SLACK * usual;
    is_sudden.then_some(Corner { first, second, face, kind: Singularity::Rate { k, excess } })
}
