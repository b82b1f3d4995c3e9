//! Builds the trial function u = A + B·N(φ) for each unknown of a problem.

mod blend;
mod checks;
mod constraints;
mod corners;
mod ends;
mod family;
mod interpolant;
mod scale;
mod singular;
#[cfg(test)]
mod tests;
mod tolerance;
mod vanishing;

pub use constraints::Constraints;
pub use ends::End;

use std::collections::BTreeSet;

use hcpinn_core::Binary;

use crate::error::Result;
use crate::expr::{Derivative, Expr, Graph, Leaf, Node, Program};
use crate::problem::{Boundary, Face, Inputs, Problem};

#[derive(Clone)]
pub struct Trial {
    /// By unknown.
    pub parts: Vec<Part>,
    pub constraints: Vec<Constraints>,
    /// The powers of two by which training divides each equation's residual, and then the
    /// mismatch of each imposed condition.
    pub units: Vec<f64>,
    /// What training multiplies the residuals by: 1, but less where the solution is singular.
    pub emphasis: Expr,
    /// Half of each axis's length: `Leaf::Network` is differentiated by the inputs over these.
    pub half_lengths: Vec<f64>,
    fitted_units: Vec<f64>,
}

/// One unknown's share.
#[derive(Clone)]
pub struct Part {
    pub a: Expr,
    /// Includes `scale`.
    pub b: Expr,
    pub features: Vec<Expr>,
    /// The power of two that puts the network's output near 1.
    pub scale: f64,
}

impl Trial {
    /// Builds what the problem leaves out, and checks the whole against the conditions.
    pub fn build(problem: &Problem) -> Result<Self> {
        let mut trial = Self::restore(problem, Vec::new(), Vec::new())?;
        trial.parts =
            trial.constraints.iter().map(|own| Part::build(problem, own)).collect::<Result<_>>()?;
        trial.units = vec![1.0; problem.residuals.len() + trial.imposed().count()];
        if problem.network.inputs == Inputs::Scaled {
            let scales;
            (scales, trial.units) = scale::choose(problem, &trial);
            for (part, scale) in trial.parts.iter_mut().zip(scales) {
                (part.scale, part.b) = (scale, problem.graph().scale(scale, part.b));
            }
        }
        Ok(trial)
    }

    /// From the parts and the equations' units that a model stored.
    pub fn restore(problem: &Problem, parts: Vec<Part>, units: Vec<f64>) -> Result<Self> {
        let constraints =
            (0..problem.unknowns().len()).map(|unknown| Constraints::of(problem, unknown));
        let constraints = constraints.collect::<Result<Vec<_>>>()?;
        let mut factors =
            BTreeSet::from_iter(constraints.iter().flat_map(|own| own.emphasis.iter().copied()));
        // With an angle, the Laplacian grows as 1/r² towards the centre.
        let centre = problem.domain.centre().filter(|_| problem.domain.has_angle());
        factors.extend(centre.map(|face| problem.graph().power(away_from(problem, face), 2.0)));
        Ok(Self {
            parts,
            constraints,
            units,
            emphasis: problem.graph().product(factors),
            half_lengths: problem.domain.half_lengths(),
            fitted_units: problem.fitted.iter().map(|fitted| fitted.unit).collect(),
        })
    }

    /// The conditions that are left to least squares, by their places in the problem.
    pub fn imposed(&self) -> impl Iterator<Item = usize> {
        self.constraints.iter().flat_map(|own| own.imposed.iter().copied())
    }

    /// The problem's own warnings, and how its conditions are met where that is not plain.
    pub fn warnings(&self, problem: &Problem) -> Vec<String> {
        let own = self.constraints.iter().flat_map(|own| own.warnings.iter().cloned());
        problem.warnings().into_iter().chain(own).collect()
    }

    /// What a derivative gains when it is taken by the scaled inputs.
    pub fn stretch(&self, derivative: Derivative) -> f64 {
        derivative.axes().map(|axis| self.half_lengths[axis]).product()
    }

    /// An expression in the unknowns and their derivatives, rewritten in those of the networks.
    pub fn lower(&self, graph: &Graph, root: Expr) -> Expr {
        graph.substitute(root, |leaf| {
            let Leaf::Unknown(unknown, derivative) = leaf else { return None };
            let Part { a, b, .. } = self.parts[unknown];
            let network = |order| {
                graph.scale(1.0 / self.stretch(order), graph.leaf(Leaf::Network(unknown, order)))
            };
            let terms = derivative
                .product_rule()
                .map(|(of_b, of_n)| graph.mul(graph.derivative(b, of_b), network(of_n)));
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
            Some(graph.scale(self.fitted_units[index], graph.leaf(leaf)))
        })
    }

    /// A term of an equation as training counts it: in that equation's unit, and with the emphasis.
    pub fn weigh(&self, graph: &Graph, equation: usize, term: Expr) -> Expr {
        graph.scale(1.0 / self.units[equation], graph.mul(self.emphasis, term))
    }

    /// What training makes small for an equation.
    pub fn residual(&self, problem: &Problem, equation: usize) -> Expr {
        let graph = problem.graph();
        self.weigh(graph, equation, self.in_weights(graph, problem.residuals[equation]))
    }
}

impl Part {
    fn build(problem: &Problem, constraints: &Constraints) -> Result<Self> {
        let settings = &problem.trial[constraints.unknown];
        let a = match &settings.a {
            Some(given) => checks::check_a(problem, constraints, given)?,
            None => interpolant::build(problem, constraints),
        };
        let chosen = match &settings.b {
            Boundary::Built => None,
            Boundary::Given(given) => Some(given.clone()),
            Boundary::Family { name, alphas, is_shared } => {
                let b = family::boundary(problem, constraints, name, alphas.as_ref(), *is_shared)?;
                b.map(|b| (b, name.place.clone()))
            }
        };
        let b = match chosen {
            Some(chosen) => vanishing::check_b(problem, constraints, &chosen)?,
            None => constraints.boundary(problem),
        };
        Ok(Self { a, b, features: ends::features(problem, constraints)?, scale: 1.0 })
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

    /// A, B and φ, as the core runs them.
    pub fn program(&self, graph: &Graph, inputs: usize) -> Program {
        graph.compile(
            &[&[self.a, self.b], self.features.as_slice()].concat(),
            &graph.coordinates(inputs),
        )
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
        let (x, length) = (graph.input(index), graph.constant(axis.length()));
        Self {
            from_low: graph.div(graph.sub(x, graph.constant(axis.low)), length),
            from_high: graph.div(graph.sub(graph.constant(axis.high), x), length),
        }
    }
}

/// How far a point is from a face, as a fraction of that axis.
fn away_from(problem: &Problem, face: Face) -> Expr {
    let fractions = Fractions::of(problem, face.axis);
    if face.is_high { fractions.from_high } else { fractions.from_low }
}

/// A function's values on a face.
fn on_face(problem: &Problem, function: Expr, face: Face) -> Expr {
    problem.graph().restrict(function, face.axis, problem.domain.position(face))
}
