//! Evaluates expressions in the unknowns for fixed weights, in `f64` whatever trained them.

use hcpinn_model::Networks;
use hcpinn_problem::Problem;
use hcpinn_problem::expr::{Expr, Leaf};
use hcpinn_problem::points::Points;
use rayon::prelude::*;

use crate::Field;
use crate::engine::{Engine, Plan};
use crate::trial::Trial;

/// Points go to the engine this many at a time, so that what it keeps of them stays in the cache.
const PART: usize = 256;

#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub problem: &'a Problem,
    pub trial: &'a Trial,
    pub networks: &'a Networks,
    pub weights: &'a [f64],
}

impl<'a> Probe<'a> {
    pub fn new(
        problem: &'a Problem,
        trial: &'a Trial,
        networks: &'a Networks,
        weights: &'a [f64],
    ) -> Self {
        Self { problem, trial, networks, weights }
    }

    /// The fitted parameters' values.
    pub fn fitted(&self) -> Vec<f64> {
        self.problem.fitted_from(&self.weights[self.networks.fitted_weights()])
    }

    /// An expression with those values in place of the fitted parameters.
    pub fn settled(&self, expression: Expr) -> Expr {
        let graph = self.problem.graph();
        let values = self.fitted();
        if values.is_empty() {
            return expression;
        }
        graph.substitute(expression, |leaf| {
            if let Leaf::Fitted(index) = leaf { Some(graph.constant(values[index])) } else { None }
        })
    }

    /// A column of values for each expression.
    pub fn columns(&self, expressions: &[Expr], points: &Points) -> Vec<Vec<f64>> {
        let graph = self.problem.graph();
        let lowered: Vec<Expr> =
            expressions.iter().map(|&expr| self.settled(self.trial.lower(graph, expr))).collect();
        let plan = Plan::for_values(graph, self.trial, &lowered);
        let networks = self.networks;
        let weights = self.weights;
        let parts: Vec<_> = (0..points.count())
            .into_par_iter()
            .step_by(PART)
            .map(|first| {
                let part = points.part(first..points.count().min(first + PART));
                Engine::<f64>::new(networks, plan.clone(), &part).outputs(weights)
            })
            .collect();
        let of_column = |column: usize| {
            let mut values = Vec::with_capacity(points.count());
            parts.iter().for_each(|part| {
                values.extend(part.chunks_exact(lowered.len()).map(|row| row[column]))
            });
            values
        };
        (0..lowered.len()).map(of_column).collect()
    }

    pub fn values(&self, expression: Expr, points: &Points) -> Vec<f64> {
        self.columns(&[expression], points).swap_remove(0)
    }

    /// Names the term and the point at which the residual first fails to be finite.
    pub fn first_not_finite(&self, points: &Points) -> Option<String> {
        let problem = self.problem;
        let graph = self.problem.graph();
        let mut residuals = problem.residuals.iter().map(|&residual| self.settled(residual));
        let (residual, index) = residuals.find_map(|residual| {
            Some((
                residual,
                self.values(residual, points).iter().position(|value| !value.is_finite())?,
            ))
        })?;
        let point = Points::new(points.dimension(), points.point(index).to_vec());
        let held = graph.derivatives_in(&[residual]);
        let unknowns = Vec::from_iter(
            held.iter().map(|&(unknown, order)| graph.leaf(Leaf::Unknown(unknown, order))),
        );
        let jet = self.columns(&unknowns, &point).concat();
        let coordinates = graph.coordinates(point.dimension());
        let cause = if jet.iter().all(|value| value.is_finite()) {
            graph.blame(
                residual,
                &[coordinates, unknowns].concat(),
                &[point.point(0), &jet].concat(),
            )
        } else {
            let orders = held.iter().flat_map(|&(unknown, order)| {
                order.product_rule().map(move |(order, _)| (&self.trial.parts[unknown], order))
            });
            let mut parts = orders.flat_map(|(part, order)| {
                [("A", part.a), ("B", part.b)]
                    .map(|(name, part)| (name, graph.derivative(self.settled(part), order)))
            });
            let broken = parts.find(|&(_, part)| !graph.values(part, &point)[0].is_finite());
            Some(broken.map_or("the network has diverged".into(), |(name, part)| {
                let term = graph.blame(part, &coordinates, point.point(0));
                term.map_or(format!("a derivative of {name} is not finite"), |term| {
                    format!("in {name}, {term}")
                })
            }))
        };
        let cause = cause.unwrap_or("the residual is not finite".into());
        Some(format!("{cause} at {}", problem.domain.describe_point(point.point(0))))
    }
}

impl Field for Probe<'_> {
    fn problem(&self) -> &Problem {
        self.problem
    }

    fn columns(&self, expressions: &[Expr], points: &Points) -> Vec<Vec<f64>> {
        Probe::columns(self, expressions, points)
    }
}
