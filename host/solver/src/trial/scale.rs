//! Finds the units of a problem, so that training sees numbers near 1 and no equation drowns another.

use hcpinn_algebra::root_mean_square;
use hcpinn_problem::expr::{Expr, Leaf, Program};
use hcpinn_problem::ids::{Each, EquationId, NetworkId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Problem, sampling};

use super::function::Trial;
use super::tolerance::largest;

const PROBES: usize = 128;
const WIDEST_EXPONENT: i32 = 900;

/// Each network's scale and each relation's unit, all powers of two so that they cost no rounding.
pub(super) struct Units {
    pub networks: Each<NetworkId, f64>,
    pub equations: Each<EquationId, f64>,
    pub imposed: Vec<f64>,
}

/// A scale is the largest at which a network whose value or slope or curvature is 1 changes no
/// equation by more than A and the other networks could make up for. A unit is the largest such change.
pub(super) fn choose(problem: &Problem, trial: &Trial) -> Units {
    let graph = problem.graph();
    let inside = sampling::held_out(&problem.domain, PROBES);
    let equations = problem.residuals.iter().map(|&residual| {
        Response::new(problem, graph.mul(trial.taper, trial.lower(graph, residual)), &inside)
    });
    let imposed = trial.imposed().map(|index| &problem.conditions[index]);
    let imposed = imposed.map(|set| {
        Response::new(
            problem,
            trial.lower(graph, set.mismatch),
            &sampling::on_site(&problem.domain, &set.site),
        )
    });
    let equations = Vec::from_iter(equations);
    let imposed = Vec::from_iter(imposed);

    let scales = network_scales(problem, trial, &inside, &equations, &imposed);
    let unit = |relation: &Response| {
        let unit = scales
            .entries()
            .map(|(network, &scale)| relation.to(network, scale))
            .fold(relation.left, f64::max);
        if unit > 0.0 { libm::ldexp(1.0, exponent(unit)) } else { 1.0 }
    };
    Units {
        equations: equations.iter().map(unit).collect(),
        imposed: imposed.iter().map(unit).collect(),
        networks: scales,
    }
}

fn network_scales(
    problem: &Problem,
    trial: &Trial,
    inside: &Points,
    equations: &[Response],
    imposed: &[Response],
) -> Each<NetworkId, f64> {
    let mut sizes = trial.features.map(|_| [0.0; 2]);
    // In a system that builds nothing in, each scale would raise the others without end, so all are tightened.
    let is_unanchored = problem.has_soft_constraints()
        || (trial.parts.len() > 1 && trial.constraints.iter().all(|set| set.built.is_empty()));
    let mut has_conditions = trial.features.map(|_| false);
    for (unknown, part) in trial.parts.entries() {
        sizes[part.network] = [part.a, part.b].map(|function| largest(problem, function, inside));
        has_conditions[part.network] =
            is_unanchored || !trial.constraints[unknown].built.is_empty();
    }
    // A network far smaller than A would be lost in A's rounding.
    let least = |network: NetworkId| exponent(1e-8 * sizes[network][0] / sizes[network][1]);
    let mut found = trial.features.map(|_| None);
    for round in 0..2 * found.len() {
        for network in found.ids() {
            let fitting = |relation: &Response| {
                relation.largest_within(network, relation.without(network, &found), least(network))
            };
            let limits = equations.iter().filter_map(fitting);
            // The first rounds find something for every unknown, and the others tighten that. An unknown
            // with no conditions may be far larger than one equation shows.
            let limit = match found[network] {
                Some(_) if round < found.len() => continue,
                Some(_) if has_conditions[network] => limits.min(),
                _ => limits.max(),
            };
            let asked = imposed
                .iter()
                .filter_map(|set| set.largest_within(network, set.left, least(network)))
                .max();
            found[network] = limit.max(asked);
        }
    }

    let unmoved = |network: NetworkId| {
        if sizes[network][0] > 0.0 { least(network) } else { exponent(1.0 / sizes[network][1]) }
    };
    found
        .entries()
        .map(|(network, found)| libm::ldexp(1.0, found.unwrap_or(unmoved(network))))
        .collect()
}

/// How a relation responds to the networks.
struct Response {
    /// From its known parts, and then each of the networks' derivatives.
    program: Program,
    /// Each such part at every point.
    known: Vec<Vec<f64>>,
    points: usize,
    /// The network of each such derivative.
    owners: Vec<NetworkId>,
    at_rest: Vec<f64>,
    /// What A alone leaves of it.
    left: f64,
}

impl Response {
    fn new(problem: &Problem, lowered: Expr, points: &Points) -> Self {
        let graph = problem.graph();
        let lowered = graph.local_part(lowered);
        let of_network = |leaf| {
            if let Leaf::Network(network, _) = leaf {
                Some((network, graph.leaf(leaf)))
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
    fn to(&self, network: NetworkId, size: f64) -> f64 {
        let derivatives = Vec::from_iter(
            (0..self.owners.len()).filter(|&derivative| self.owners[derivative] == network),
        );
        let changes = derivatives
            .iter()
            .flat_map(|&probed| self.values(probed, size).into_iter().zip(&self.at_rest));
        let changes: Vec<f64> = changes
            .filter(|(_, rest)| rest.is_finite())
            .map(|(moved, rest)| moved - rest)
            .collect();
        root_mean_square(changes.into_iter()) * (derivatives.len() as f64).sqrt()
    }

    /// What A and all the networks but one come to.
    fn without(&self, network: NetworkId, exponents: &Each<NetworkId, Option<i32>>) -> f64 {
        let others = exponents.entries().filter(|&(other, _)| other != network);
        others
            .filter_map(|(other, found)| Some(self.to(other, libm::ldexp(1.0, (*found)?))))
            .fold(self.left, f64::max)
    }

    /// The exponent of the largest size that changes it by at most `allowed`, if there is such a limit.
    fn largest_within(&self, network: NetworkId, allowed: f64, least: i32) -> Option<i32> {
        if !(allowed > 0.0 && self.owners.contains(&network)) {
            return None;
        }
        let mut low = least;
        let mut high = WIDEST_EXPONENT + 1;
        while high - low > 1 {
            let middle = (low + high) / 2;
            (low, high) = if self.to(network, libm::ldexp(1.0, middle)) <= allowed {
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
