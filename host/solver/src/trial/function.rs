//! The trial function, and how it rewrites the unknowns in terms of the networks.

use hcpinn_core::Binary;
use hcpinn_problem::Problem;
use hcpinn_problem::expr::{Derivative, Expr, Graph, Leaf, Node, Program};
use hcpinn_problem::ids::{Each, EquationId, NetworkId, UnknownId};

use super::constraints::Constraints;

#[derive(Clone)]
pub struct Trial {
    pub parts: Each<UnknownId, Part>,
    /// φ: what each network takes as its inputs.
    pub features: Each<NetworkId, Vec<Expr>>,
    pub constraints: Each<UnknownId, Constraints>,
    /// The powers of two by which training divides each equation's residual.
    pub units: Each<EquationId, f64>,
    /// The same for the mismatch of each imposed condition.
    pub imposed_units: Vec<f64>,
    /// What training multiplies the residuals by: 1, tapering to 0 where the solution is singular.
    pub taper: Expr,
    /// Half of each axis's length: `Leaf::Network` is differentiated by the inputs over these.
    pub half_lengths: Vec<f64>,
    pub(super) fitted_units: Vec<f64>,
    /// What to tell the user of the networks that were given as a start.
    pub start_warnings: Vec<String>,
}

/// One unknown's share.
#[derive(Clone)]
pub struct Part {
    pub a: Expr,
    /// Includes `scale`.
    pub b: Expr,
    pub network: NetworkId,
    /// The power of two that puts the network's output near 1.
    pub scale: f64,
}

impl Trial {
    /// The conditions that are left to least squares, by their places in the problem.
    pub fn imposed(&self) -> impl Iterator<Item = usize> {
        self.constraints.iter().flat_map(|constraints| constraints.imposed.iter().copied())
    }

    /// Whether A carries a singular corner, towards which tiles would have to be refined.
    pub fn carries_a_corner(&self) -> bool {
        self.constraints.iter().any(|constraints| !constraints.corners.is_empty())
    }

    /// How the conditions are met, where that is not plain.
    pub fn warnings(&self) -> Vec<String> {
        let warnings =
            self.constraints.iter().flat_map(|constraints| constraints.warnings.iter().cloned());
        warnings.chain(self.start_warnings.clone()).collect()
    }

    /// An unknown's A, B and φ, as the core runs them.
    pub fn program(&self, graph: &Graph, unknown: UnknownId) -> Program {
        let Part { a, b, network, .. } = self.parts[unknown];
        let outputs = [&[a, b], self.features[network].as_slice()].concat();
        graph.compile(&outputs, &graph.coordinates(self.half_lengths.len()))
    }

    /// What a derivative gains when it is taken by the scaled inputs.
    pub fn stretch(&self, derivative: Derivative) -> f64 {
        derivative.axes().map(|axis| self.half_lengths[axis]).product()
    }

    /// An expression in the unknowns and their derivatives, rewritten in those of the networks.
    pub fn lower(&self, graph: &Graph, root: Expr) -> Expr {
        graph.substitute(root, |leaf| {
            let Leaf::Unknown(unknown, derivative) = leaf else { return None };
            let Part { a, b, network, .. } = self.parts[unknown];
            let of_network = |order| {
                graph.scale(1.0 / self.stretch(order), graph.leaf(Leaf::Network(network, order)))
            };
            let terms = derivative
                .product_rule()
                .map(|(of_b, of_n)| graph.mul(graph.derivative(b, of_b), of_network(of_n)));
            Some(graph.add(graph.derivative(a, derivative), graph.sum(terms)))
        })
    }

    /// The same for the engine, to which a fitted parameter is a weight, in that parameter's unit.
    pub fn in_weights(&self, graph: &Graph, root: Expr) -> Expr {
        let lowered = self.lower(graph, root);
        if self.fitted_units.is_empty() {
            return lowered;
        }
        graph.substitute(lowered, |leaf| {
            let Leaf::Fitted(index) = leaf else { return None };
            Some(graph.scale(*self.fitted_units.get(index)?, graph.leaf(leaf)))
        })
    }

    /// A term of an equation as training counts it: in that equation's unit, and with the taper.
    pub fn weigh(&self, graph: &Graph, equation: EquationId, term: Expr) -> Expr {
        graph.scale(1.0 / self.units[equation], graph.mul(self.taper, term))
    }

    /// What training makes small for an equation.
    pub fn residual(&self, problem: &Problem, equation: EquationId) -> Expr {
        let graph = problem.graph();
        self.weigh(graph, equation, self.in_weights(graph, problem.residuals[equation]))
    }
}

impl Part {
    /// B without the network's scale.
    pub fn unscaled_b(&self, graph: &Graph) -> Expr {
        let is_scale = |part| graph.as_constant(part) == Some(self.scale);
        match graph.node(self.b) {
            Node::Binary(Binary::Multiply, scale, b) | Node::Binary(Binary::Multiply, b, scale)
                if is_scale(scale) =>
            {
                b
            }
            _ => graph.scale(1.0 / self.scale, self.b),
        }
    }
}
