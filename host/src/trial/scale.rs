//! Finds the units of a problem, so that training sees numbers near 1 and no equation drowns another.

use super::Trial;
use super::tolerance::largest;
use crate::expr::{Expr, Leaf, Program};
use crate::linalg::root_mean_square;
use crate::points::Points;
use crate::problem::{Problem, sampling};

const PROBES: usize = 128;
const WIDEST_EXPONENT: i32 = 900;

/// Each network's scale and each relation's unit, all powers of two so that they cost no rounding.
///
/// A scale is the largest at which a network whose value or slope or curvature is 1 changes no
/// equation by more than A and the other networks could make up for. A unit is the largest such change.
pub(super) fn choose(problem: &Problem, trial: &Trial) -> (Vec<f64>, Vec<f64>) {
    let (graph, inside) = (problem.graph(), sampling::held_out(&problem.domain, PROBES));
    let equations = problem.residuals.iter().map(|&residual| {
        Response::new(problem, graph.mul(trial.emphasis, trial.lower(graph, residual)), &inside)
    });
    let imposed = trial.imposed().map(|index| &problem.conditions[index]);
    let imposed = imposed.map(|set| {
        Response::new(
            problem,
            trial.lower(graph, set.mismatch),
            &sampling::on_site(&problem.domain, &set.site),
        )
    });
    let (equations, imposed) = (Vec::from_iter(equations), Vec::from_iter(imposed));

    let sizes = Vec::from_iter(
        trial
            .parts
            .iter()
            .map(|part| [part.a, part.b].map(|function| largest(problem, function, &inside))),
    );
    // A network far smaller than A would be lost in A's rounding.
    let least = |unknown: usize| exponent(1e-8 * sizes[unknown][0] / sizes[unknown][1]);
    let mut found: Vec<Option<i32>> = vec![None; trial.parts.len()];
    for round in 0..2 * found.len() {
        for unknown in 0..found.len() {
            let fitting = |relation: &Response| {
                relation.largest_within(unknown, relation.without(unknown, &found), least(unknown))
            };
            let limits = equations.iter().filter_map(fitting);
            // The first rounds find something for every unknown, and the others tighten that. An unknown
            // with no conditions of its own may be far larger than one equation shows.
            let limit = match found[unknown] {
                Some(_) if round < found.len() => continue,
                Some(_) if !trial.constraints[unknown].built.is_empty() => limits.min(),
                _ => limits.max(),
            };
            let asked = imposed
                .iter()
                .filter_map(|set| set.largest_within(unknown, set.left, least(unknown)))
                .max();
            found[unknown] = limit.max(asked);
        }
    }

    let unmoved = |unknown: usize| {
        if sizes[unknown][0] > 0.0 { least(unknown) } else { exponent(1.0 / sizes[unknown][1]) }
    };
    let scales = Vec::from_iter(
        found
            .iter()
            .enumerate()
            .map(|(unknown, found)| libm::ldexp(1.0, found.unwrap_or(unmoved(unknown)))),
    );
    let unit = |relation: &Response| {
        let unit = scales
            .iter()
            .enumerate()
            .map(|(unknown, &scale)| relation.to(unknown, scale))
            .fold(relation.left, f64::max);
        if unit > 0.0 { libm::ldexp(1.0, exponent(unit)) } else { 1.0 }
    };
    let units = equations.iter().chain(&imposed).map(unit).collect();
    (scales, units)
}

/// How a relation answers to the networks.
struct Response {
    /// From its known parts, and then each of the networks' derivatives.
    program: Program,
    /// Each such part at every point.
    known: Vec<Vec<f64>>,
    points: usize,
    /// The unknown of each such derivative.
    owners: Vec<usize>,
    at_rest: Vec<f64>,
    /// What A alone leaves of it.
    left: f64,
}

impl Response {
    fn new(problem: &Problem, lowered: Expr, points: &Points) -> Self {
        let graph = problem.graph();
        let of_network = |leaf| {
            if let Leaf::Network(unknown, _) = leaf {
                Some((unknown, graph.leaf(leaf)))
            } else {
                None
            }
        };
        let (owners, leaves): (_, Vec<_>) =
            graph.leaves(&[lowered]).into_iter().filter_map(of_network).unzip();
        let parts = graph.known_parts(&[lowered]);
        let values = graph.compile(&parts, &graph.coordinates(points.dimension())).evaluate(points);
        let column = |part| values.iter().skip(part).step_by(parts.len()).copied().collect();
        let mut response = Self {
            known: (0..parts.len()).map(column).collect(),
            program: graph.compile(&[lowered], &[parts, leaves].concat()),
            points: points.count(),
            owners,
            at_rest: Vec::new(),
            left: 0.0,
        };
        response.at_rest = response.values(0, 0.0);
        response.left =
            root_mean_square(response.at_rest.iter().copied().filter(|value| value.is_finite()));
        response
    }

    fn values(&self, probed: usize, size: f64) -> Vec<f64> {
        let mut slots = vec![0.0; self.points * self.program.ops.len()];
        self.program.run(self.points, &mut slots, |input, lanes| match self.known.get(input) {
            Some(values) => lanes.copy_from_slice(values),
            None => lanes.fill(if input - self.known.len() == probed { size } else { 0.0 }),
        });
        self.program.output(0, self.points, &slots).to_vec()
    }

    /// The change that one network of this size makes.
    fn to(&self, unknown: usize, size: f64) -> f64 {
        let own = Vec::from_iter(
            (0..self.owners.len()).filter(|&derivative| self.owners[derivative] == unknown),
        );
        let changes =
            own.iter().flat_map(|&probed| self.values(probed, size).into_iter().zip(&self.at_rest));
        let changes: Vec<f64> = changes
            .filter(|(_, rest)| rest.is_finite())
            .map(|(moved, rest)| moved - rest)
            .collect();
        root_mean_square(changes.into_iter()) * (own.len() as f64).sqrt()
    }

    /// What A and all the networks but one come to.
    fn without(&self, unknown: usize, exponents: &[Option<i32>]) -> f64 {
        let others = exponents.iter().enumerate().filter(|&(other, _)| other != unknown);
        others
            .filter_map(|(other, found)| Some(self.to(other, libm::ldexp(1.0, (*found)?))))
            .fold(self.left, f64::max)
    }

    /// The exponent of the largest size that changes it by at most `allowed`, if there is such a limit.
    fn largest_within(&self, unknown: usize, allowed: f64, least: i32) -> Option<i32> {
        if !(allowed > 0.0 && self.owners.contains(&unknown)) {
            return None;
        }
        let (mut low, mut high) = (least, WIDEST_EXPONENT + 1);
        while high - low > 1 {
            let middle = (low + high) / 2;
            (low, high) = if self.to(unknown, libm::ldexp(1.0, middle)) <= allowed {
                (middle, high)
            } else {
                (low, middle)
            };
        }
        (low < WIDEST_EXPONENT).then_some(low)
    }
}

/// The exponent of the power of two at or below `value`, within limits.
fn exponent(value: f64) -> i32 {
    libm::ilogb(value).clamp(-WIDEST_EXPONENT, WIDEST_EXPONENT)
}
