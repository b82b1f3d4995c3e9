//! Builds the trial function u = A + B·N(φ) for a problem.

mod checks;
mod family;
mod interpolant;
mod scale;
#[cfg(test)]
mod tests;
mod tolerance;
mod vanishing;

pub use vanishing::built_boundary;

use hcpinn_core::Binary;

use crate::error::Result;
use crate::expr::{Derivative, Expr, Graph, Leaf, Node, Program};
use crate::problem::{Boundary, Inputs, Problem};

#[derive(Clone)]
pub struct Trial {
    pub a: Expr,
    /// Includes `scale`.
    pub b: Expr,
    pub features: Vec<Expr>,
    /// The power of two that puts the network's output near 1.
    pub scale: f64,
    /// The power of two by which training divides the residual.
    pub residual_unit: f64,
    /// Half of each axis's length: `Leaf::Network` is differentiated by the coordinates over these.
    pub half_lengths: Vec<f64>,
}

impl Trial {
    /// Builds what the problem leaves out, and checks the whole against the conditions.
    pub fn build(problem: &Problem) -> Result<Self> {
        let (graph, axes) = (problem.graph(), &problem.domain.axes);
        checks::check_data(problem)?;
        let a = match &problem.trial.a {
            Some(given) => checks::check_a(problem, given)?,
            None => interpolant::boolean_sum(problem),
        };
        let b = match &problem.trial.b {
            Boundary::Built => built_boundary(problem),
            Boundary::Given(given) => vanishing::check_b(problem, given)?,
            Boundary::Family { name, alphas } => vanishing::check_b(
                problem,
                &(family::boundary(problem, name, alphas.as_ref())?, name.place.clone()),
            )?,
        };
        let feature = |index| match problem.network.inputs {
            Inputs::Raw => graph.leaf(Leaf::Input(index)),
            Inputs::Scaled => graph
                .sub(graph.scale(2.0, Fractions::of(problem, index).from_low), graph.constant(1.0)),
        };
        let features = (0..axes.len()).map(feature).collect();
        let half_lengths = problem.domain.half_lengths();
        let mut trial = Self { a, b, features, scale: 1.0, residual_unit: 1.0, half_lengths };
        if problem.network.inputs == Inputs::Scaled {
            (trial.scale, trial.residual_unit) = scale::choose(problem, &trial);
            trial.b = graph.scale(trial.scale, b);
        }
        Ok(trial)
    }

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

    /// What a derivative gains when it is taken by the scaled coordinates.
    pub fn stretch(&self, derivative: Derivative) -> f64 {
        derivative.axes().map(|axis| self.half_lengths[axis]).product()
    }

    /// An expression in u and its derivatives, rewritten in those of the network.
    pub fn lower(&self, graph: &Graph, root: Expr) -> Expr {
        let network = |derivative| {
            graph.scale(1.0 / self.stretch(derivative), graph.leaf(Leaf::Network(derivative)))
        };
        graph.substitute(root, |leaf| {
            let Leaf::Unknown(derivative) = leaf else { return None };
            let terms = derivative
                .product_rule()
                .map(|(of_b, of_n)| graph.mul(graph.derivative(self.b, of_b), network(of_n)));
            Some(graph.add(graph.derivative(self.a, derivative), graph.sum(terms)))
        })
    }

    /// What training makes small, in terms of the network.
    pub fn residual(&self, problem: &Problem) -> Expr {
        let graph = problem.graph();
        graph.scale(1.0 / self.residual_unit, self.lower(graph, problem.residual))
    }

    /// A, B and φ, as the core runs them.
    pub fn program(&self, graph: &Graph) -> Program {
        let outputs = [&[self.a, self.b], self.features.as_slice()].concat();
        graph.compile(&outputs, &graph.coordinates(self.half_lengths.len()))
    }
}

/// How far a point is from each end of an axis, as a fraction of its length. Each is exactly 0 at
/// its own end, and exactly 1 at the other.
#[derive(Clone, Copy)]
struct Fractions {
    from_low: Expr,
    from_high: Expr,
}

impl Fractions {
    fn of(problem: &Problem, index: usize) -> Self {
        let (graph, axis) = (problem.graph(), &problem.domain.axes[index]);
        let (x, length) = (graph.leaf(Leaf::Input(index)), graph.constant(axis.length()));
        Self {
            from_low: graph.div(graph.sub(x, graph.constant(axis.low)), length),
            from_high: graph.div(graph.sub(graph.constant(axis.high), x), length),
        }
    }

    fn away_from(self, is_high: bool) -> Expr {
        if is_high { self.from_high } else { self.from_low }
    }
}
