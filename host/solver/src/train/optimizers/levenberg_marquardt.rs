//! Levenberg–Marquardt on the engine's residuals.

use hcpinn_algebra::{Damping, Float, LevenbergMarquardt, Linearised};

use super::Optimizer;
use super::damped::{Damped, Form};
use crate::engine::Engine;

/// The geodesic correction counts while it is at most this share of the step.
const MOST_BEND: f64 = 0.4;

pub struct OnEngine<T> {
    optimizer: LevenbergMarquardt<T>,
    system: Damped<T>,
    residuals: Vec<T>,
}

impl<T: Float> OnEngine<T> {
    pub(super) fn new(engine: &Engine<T>) -> Self {
        // As a fraction of the trace of JJᵀ. With the most, a step is lost in rounding.
        let damping = Damping {
            value: 1e-4,
            least: T::EPSILON / 100.0,
            most: 1e6,
            easing: 5.0,
            growth: 2.0,
            escalation: 2.0,
        };
        Self {
            optimizer: LevenbergMarquardt::new(damping, MOST_BEND),
            system: Damped::new(engine, Form::cheapest(engine).0),
            residuals: vec![T::ZERO; engine.rows()],
        }
    }
}

impl<T: Float> Optimizer<T> for OnEngine<T> {
    fn step(&mut self, engine: &mut Engine<T>, weights: &mut [T]) -> Option<f64> {
        let trace = self.system.linearise(engine, weights, &mut self.residuals);
        let loss = engine.loss(&self.residuals);
        let mut problem = AtWeights { system: &mut self.system, engine, weights, trace };
        let (next, loss) = self.optimizer.step(&mut problem, weights, &self.residuals, loss)?;
        weights.copy_from_slice(next);
        Some(loss)
    }
}

struct AtWeights<'a, T: Float> {
    system: &'a mut Damped<T>,
    engine: &'a mut Engine<T>,
    weights: &'a [T],
    trace: f64,
}

impl<T: Float> Linearised<T> for AtWeights<'_, T> {
    fn damp(&mut self, damping: f64) -> bool {
        self.system.damp(damping * self.trace)
    }

    fn solve(&mut self, b: &mut [T], step: &mut [T]) {
        self.system.solve(self.engine, self.weights, b, step);
    }

    fn evaluate(&mut self, weights: &[T], residuals: &mut [T]) {
        self.engine.evaluate(weights, residuals);
    }

    fn loss(&self, residuals: &[T]) -> f64 {
        self.engine.loss(residuals)
    }
}
