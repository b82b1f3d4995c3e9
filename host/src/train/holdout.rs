//! Measures the residual on points that training never sees.

use crate::engine::{Architecture, Engine, Plan};
use crate::expr::{Derivative, Leaf};
use crate::linalg::{Float, root_mean_square};
use crate::points::Points;
use crate::problem::Problem;
use crate::trial::Trial;

#[derive(Clone, Copy, Debug)]
pub struct Measure {
    /// The root mean square, in training's units. Iterates are compared by this, as dividing by
    /// the size of the terms would reward a solution for blowing up.
    pub absolute: f64,
    /// The same over the size of the equation's terms, so free of units.
    pub relative: f64,
}

const OUTPUTS: usize = 4;

pub struct Holdout<T> {
    engine: Engine<T>,
    /// For each point: the residual, the size of its terms, u, and the residual's gain from u.
    outputs: Vec<f64>,
}

impl<T: Float> Holdout<T> {
    pub fn new(
        problem: &Problem,
        trial: &Trial,
        architecture: &Architecture,
        points: &Points,
    ) -> Self {
        let graph = problem.graph();
        // What the terms would come to if u varied by 1 across the domain.
        let gains = problem
            .derivatives()
            .into_iter()
            .filter(|&derivative| derivative != Derivative::Value)
            .map(|derivative| {
                let coefficient = graph.partial(problem.residual, Leaf::Unknown(derivative));
                graph.scale(1.0 / trial.stretch(derivative), graph.size_of_terms(coefficient))
            });
        let in_units = |expr| graph.scale(1.0 / trial.residual_unit, trial.lower(graph, expr));
        let outputs: [_; OUTPUTS] = [
            in_units(problem.residual),
            in_units(graph.size_of_terms(problem.residual)),
            trial.lower(graph, graph.unknown()),
            in_units(graph.sum(gains)),
        ];
        let engine = Engine::new(architecture, Plan::for_values(graph, trial, &outputs), points);
        Self { engine, outputs: vec![0.0; OUTPUTS * points.count()] }
    }

    pub fn measure(&mut self, weights: &[T]) -> Measure {
        self.engine.evaluate(weights, &mut self.outputs);
        let column =
            |index| self.outputs.chunks_exact(OUTPUTS).map(move |outputs: &[f64]| outputs[index]);
        let (absolute, terms) = (root_mean_square(column(0)), root_mean_square(column(1)));
        // In `u_xx = 0` the one term is the residual itself. Then u's own variation sets the size.
        let size = if terms > 100.0 * absolute {
            terms
        } else {
            let mean = column(2).sum::<f64>() / self.engine.points() as f64;
            let variation = root_mean_square(column(2).map(|u| u - mean)).max(1e-3 * mean.abs());
            terms.max(variation * root_mean_square(column(3)))
        };
        Measure { absolute, relative: if absolute == 0.0 { 0.0 } else { absolute / size } }
    }
}
