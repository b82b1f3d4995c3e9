//! Evaluates expressions in u for fixed weights, in `f64` whatever trained them.

use crate::engine::{Architecture, Engine, Plan};
use crate::expr::{Expr, Leaf};
use crate::points::Points;
use crate::problem::Problem;
use crate::trial::Trial;

#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub problem: &'a Problem,
    pub trial: &'a Trial,
    pub architecture: &'a Architecture,
    pub weights: &'a [f64],
}

impl<'a> Probe<'a> {
    pub fn new(
        problem: &'a Problem,
        trial: &'a Trial,
        architecture: &'a Architecture,
        weights: &'a [f64],
    ) -> Self {
        Self { problem, trial, architecture, weights }
    }

    /// A column of values for each expression.
    pub fn columns(&self, expressions: &[Expr], points: &Points) -> Vec<Vec<f64>> {
        let graph = self.problem.graph();
        let lowered: Vec<Expr> =
            expressions.iter().map(|&expr| self.trial.lower(graph, expr)).collect();
        let engine = Engine::<f64>::new(
            self.architecture,
            Plan::for_values(graph, self.trial, &lowered),
            points,
        );
        let values = engine.outputs(self.weights);
        (0..lowered.len())
            .map(|column| values[column..].iter().step_by(lowered.len()).copied().collect())
            .collect()
    }

    pub fn values(&self, expression: Expr, points: &Points) -> Vec<f64> {
        self.columns(&[expression], points).swap_remove(0)
    }

    /// Names the term and the point at which the residual first fails to be finite.
    pub fn first_not_finite(&self, points: &Points) -> Option<String> {
        let (problem, graph) = (self.problem, self.problem.graph());
        let index = self
            .values(problem.residual, points)
            .iter()
            .position(|residual| !residual.is_finite())?;
        let point = Points::new(points.dimension(), points.point(index).to_vec());

        let unknowns: Vec<Expr> = problem
            .derivatives()
            .into_iter()
            .map(|order| graph.leaf(Leaf::Unknown(order)))
            .collect();
        let jet = self.columns(&unknowns, &point).concat();
        let coordinates = graph.coordinates(point.dimension());
        let cause = if jet.iter().all(|value| value.is_finite()) {
            graph.blame(
                problem.residual,
                &[coordinates, unknowns].concat(),
                &[point.point(0), &jet].concat(),
            )
        } else {
            let orders = problem
                .derivatives()
                .into_iter()
                .flat_map(|order| order.product_rule().map(|(part, _)| part));
            let mut parts = orders.flat_map(|order| {
                [("A", self.trial.a), ("B", self.trial.b)]
                    .map(|(name, part)| (name, graph.derivative(part, order)))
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
