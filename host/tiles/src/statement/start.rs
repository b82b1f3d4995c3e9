//! Where a solve starts: the axis that the solution evolves along, if there is one, and the first guess.

use hcpinn_model::tiled::plane_of;
use hcpinn_problem::expr::{Derivative, Expr, Interval, Leaf};
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::{Face, Form, Problem, Role, Site, sampling};

/// An axis along which the solution evolves from conditions at one place.
#[derive(Clone, Copy)]
pub struct Evolution {
    pub axis: usize,
    pub origin: f64,
}

/// The places along an axis at which the relations' integrals start and end, and their values at other points are taken.
fn times_read(problem: &Problem, axis: usize) -> Vec<Expr> {
    let graph = problem.graph();
    let roots = graph
        .nonlocals_in(&[problem.residuals.to_vec(), problem.conditions_on_their_sites()].concat());
    let reads = roots.into_iter().flat_map(|found| {
        graph.reads(found.0, problem.domain.coordinates(), &|line| line.limits.into())
    });
    reads.map(|read| read[axis]).collect()
}

/// Whether the relations read the unknowns only between the origin and their own time.
fn is_causal(problem: &Problem, Evolution { axis, origin }: Evolution) -> bool {
    let range = &problem.domain.axes[axis];
    times_read(problem, axis).into_iter().all(|time| {
        let points = sampling::spanning(&problem.domain);
        problem.graph().values(time, &points).into_iter().zip(points.iter()).all(|(time, point)| {
            let past = Interval::of([origin, point[axis]]);
            (past.low - range.slack()..=past.high + range.slack())
                .contains(&time.clamp(range.low, range.high))
        })
    })
}

/// Time, or the only coordinate, if all its conditions are at one place and nothing looks ahead.
pub fn evolution(problem: &Problem) -> Option<Evolution> {
    let domain = &problem.domain;
    let axis = domain
        .time()
        .or((domain.coordinates() == 1).then_some(0))
        .filter(|_| problem.modes.is_none())?;
    if domain.time().is_none()
        && problem.conditions.iter().any(|set| matches!(set.site, Site::Border(_)))
    {
        return None;
    }
    let mut places = problem.conditions.iter().filter_map(|set| match &set.site {
        &Site::Face(face) => (face.axis == axis).then(|| domain.position(face)),
        Site::Point(held) => held.iter().find(|held| held.0 == axis).map(|held| held.1),
        Site::Border(_) => None,
    });
    let has_rates = problem.unknowns().ids().any(|unknown| problem.order_along(unknown, axis) > 0);
    // Volterra's equations evolve with no derivative, and so from no condition.
    let only_remembers = !has_rates
        && !times_read(problem, axis).iter().all(|&time| time == problem.graph().input(axis));
    let origin = places.next().or(only_remembers.then_some(domain.axes[axis].low))?;
    let evolves = has_rates || only_remembers;
    // In one coordinate, a single condition may rely on regularity at the other end.
    let needed: usize =
        problem.unknowns().ids().map(|unknown| problem.order_along(unknown, axis)).sum();
    let is_complete = domain.time().is_some() || problem.conditions.len() >= needed;
    (evolves
        && is_complete
        && domain.axes[axis].role == Role::Bounded
        && places.all(|place| place == origin))
    .then_some(Evolution { axis, origin })
    .filter(|&evolution| is_causal(problem, evolution))
}

/// Where Newton's method starts: `trial.a`, the initial value, or the mean of the values that are set.
pub fn guess(problem: &Problem, unknown: UnknownId, evolution: Option<Evolution>) -> Expr {
    let graph = problem.graph();
    let domain = &problem.domain;
    let start = problem.starts.iter().find(|start| start.0 == unknown).map(|start| start.1);
    if let Some(given) = start.or(problem.trial[unknown].a.as_ref().map(|given| given.0)) {
        return given;
    }
    if let Some(front) = advancing_front(problem) {
        return front;
    }
    let mut means = Vec::new();
    for set in problem.conditions.iter().filter(|set| set.unknown == unknown) {
        let data = match (set.form, &graph.derivatives_in(&[set.relation])[..]) {
            (Ok(Form { slope: None, data }), _) => data,
            (Ok(Form { slope: Some((_, h)), data }), _) if !graph.is_zero(h) => graph.div(data, h),
            (Err(_), [(_, Derivative::Value)]) => root_of(problem, set.relation, unknown),
            // With a conductivity that varies, a film is in no plain form. Hybrid elements still need its fluid's
            // temperature as the guess, since they have no continuation to lead them there from a poor one.
            (Err(_), [_, _, ..]) if evolution.is_none() && domain.coordinates() > 1 => {
                let is_a_slope =
                    |leaf| matches!(leaf, Leaf::Unknown(_, by) if by != Derivative::Value);
                let level = graph.without(set.relation, is_a_slope);
                let is_a_film = graph.derivatives_in(&[level]) == [(unknown, Derivative::Value)]
                    && graph.is_linear(&[level]);
                if is_a_film { root_of(problem, level, unknown) } else { continue }
            }
            _ => continue,
        };
        if let Some(Evolution { axis, origin }) = evolution
            && plane_of(domain, &set.site).is_some_and(|plane| plane.axis == axis)
        {
            return graph.restrict(data, axis, origin);
        }
        let values = graph.values(data, &sampling::on_site(domain, &set.site));
        means.extend(
            Some(values.iter().sum::<f64>() / values.len() as f64).filter(|mean| mean.is_finite()),
        );
    }
    let is_floating = means.is_empty() && problem.unknowns().len() == 1;
    // 1 keeps a root or a quotient finite, but may overflow an exponential in small units.
    let is_finite_at_one = || {
        let at_one = |leaf| match leaf {
            Leaf::Unknown(_, derivative) => {
                Some(graph.constant(f64::from(derivative == Derivative::Value)))
            }
            Leaf::Nonlocal(_) => Some(graph.constant(1.0)),
            _ => None,
        };
        let point = sampling::held_out(domain, 1);
        problem
            .residuals
            .iter()
            .all(|&root| graph.values(graph.substitute(root, at_one), &point)[0].is_finite())
    };
    graph.constant(if is_floating && is_finite_at_one() {
        1.0
    } else {
        means.iter().sum::<f64>() / means.len().max(1) as f64
    })
}

/// For a steady equation that is not linear in its slopes and has no higher derivative, such as the eikonal. No step leads away from
/// a constant there. So the guess has the values that are held on a face of each axis, and grows away from a lone face as the equation asks.
pub fn advancing_front(problem: &Problem) -> Option<Expr> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let [residual] = problem.residuals.to_vec()[..] else { return None };
    let is_by_slopes = |&(unknown, by): &(UnknownId, Derivative)| {
        graph.highest_order(graph.partial(residual, Leaf::Unknown(unknown, by))) == 1
            && by.order() == 1
    };
    let is_steady =
        domain.time().is_none() && domain.coordinates() > 1 && problem.starts.is_empty();
    (is_steady
        && graph.highest_order(residual) == 1
        && problem.derivatives().iter().any(is_by_slopes))
    .then_some(())?;
    let (mut guess, mut faces) = (graph.constant(0.0), Vec::<Face>::new());
    for set in &problem.conditions {
        let (&Site::Face(face), Ok(Form { slope: None, data })) = (&set.site, set.form) else {
            return None;
        };
        faces.iter().all(|other| other.axis != face.axis).then(|| faces.push(face))?;
        guess = graph
            .add(guess, graph.restrict(graph.sub(data, guess), face.axis, domain.position(face)));
    }
    let [face] = faces[..] else { return faces.first().map(|_| guess) };
    let depth =
        graph.scale(-face.outward(), graph.shift(-domain.position(face), graph.input(face.axis)));
    let with_slope = |slope: f64| graph.add(guess, graph.scale(slope, depth));
    let sign_with = |slope: f64| {
        let guessed = graph.substitute(graph.settled(graph.local_part(residual)), |leaf| {
            let Leaf::Unknown(_, by) = leaf else { return None };
            Some(graph.derivative(graph.settled(with_slope(slope)), by))
        });
        graph.values(guessed, &sampling::centre(domain))[0].signum()
    };
    let (mut slopes, at_rest) = ((-60..60).map(|power| libm::ldexp(1.0, power)), sign_with(0.0));
    slopes.find(|&slope| sign_with(slope) == -at_rest).map(with_slope)
}

/// One of Newton's steps from zero, for a relation that holds only an unknown's value.
fn root_of(problem: &Problem, relation: Expr, unknown: UnknownId) -> Expr {
    let (graph, leaf) = (problem.graph(), Leaf::Unknown(unknown, Derivative::Value));
    let at_zero =
        |root| graph.substitute(root, |other| (other == leaf).then(|| graph.constant(0.0)));
    let local = graph.local_part(relation);
    graph.neg(graph.div(at_zero(local), at_zero(graph.partial(local, leaf))))
}
