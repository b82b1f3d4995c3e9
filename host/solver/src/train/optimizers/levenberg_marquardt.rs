//! Levenberg–Marquardt with geodesic acceleration (Transtrum and Sethna).

use hcpinn_algebra::{Float, add_scaled, norm};

use super::damped::{Damped, Form};
use super::{Optimizer, move_along};
use crate::engine::Engine;

/// The fraction of a step at which the residuals' curvature along it is measured.
const PROBE: f64 = 0.1;
/// The correction for that curvature counts while it is at most this share of the step.
const MOST_BEND: f64 = 0.4;
const FIRST_DAMPING: f64 = 1e-4;
/// With this much damping the step is lost in rounding.
const MOST_DAMPING: f64 = 1e6;
/// What a step that succeeds divides the damping by.
const EASING: f64 = 5.0;

pub struct LevenbergMarquardt<T> {
    system: Damped<T>,
    /// λ, as a fraction of the trace of JJᵀ.
    damping: f64,
    residuals: Vec<T>,
    predicted: Vec<T>,
    moved: Vec<T>,
    velocity: Vec<T>,
    acceleration: Vec<T>,
    candidate: Vec<T>,
}

impl<T: Float> LevenbergMarquardt<T> {
    pub(super) fn new(engine: &Engine<T>) -> Self {
        let by_point = || vec![T::ZERO; engine.rows()];
        let by_weight = || vec![T::ZERO; engine.weight_count()];
        Self {
            system: Damped::new(engine, Form::cheapest(engine).0),
            damping: FIRST_DAMPING,
            residuals: by_point(),
            predicted: by_point(),
            moved: by_point(),
            velocity: by_weight(),
            acceleration: by_weight(),
            candidate: by_weight(),
        }
    }

    /// The loss at the candidate that the present damping gives.
    fn propose(&mut self, engine: &mut Engine<T>, weights: &[T]) -> f64 {
        self.predicted.copy_from_slice(&self.residuals);
        self.system.solve(engine, weights, &mut self.predicted, &mut self.velocity);

        move_along(&mut self.candidate, weights, PROBE, &self.velocity);
        engine.evaluate(&self.candidate, &mut self.moved);
        // Half the residuals' second derivative along the velocity.
        let inverse = T::from_f64(1.0 / PROBE);
        for ((moved, &residual), &predicted) in
            self.moved.iter_mut().zip(&self.residuals).zip(&self.predicted)
        {
            *moved = ((*moved - residual) * inverse - predicted) * inverse;
        }
        self.system.solve(engine, weights, &mut self.moved, &mut self.acceleration);
        let is_straight = norm(&self.acceleration) <= MOST_BEND * norm(&self.velocity);

        move_along(&mut self.candidate, weights, 1.0, &self.velocity);
        // Where the correction is large it is no guide: either the step is too long, which the
        // loss will show, or it is so short that the curvature is rounding noise.
        if is_straight {
            add_scaled(&mut self.candidate, T::ONE, &self.acceleration);
        }
        engine.evaluate(&self.candidate, &mut self.moved);
        engine.loss(&self.moved)
    }
}

impl<T: Float> Optimizer<T> for LevenbergMarquardt<T> {
    fn step(&mut self, engine: &mut Engine<T>, weights: &mut [T]) -> Option<f64> {
        let trace = self.system.linearise(engine, weights, &mut self.residuals);
        let loss = engine.loss(&self.residuals);
        let mut growth = 2.0;
        while self.damping < MOST_DAMPING {
            if self.system.damp(self.damping * trace)
                && let new_loss = self.propose(engine, weights)
                && new_loss < loss
            {
                weights.copy_from_slice(&self.candidate);
                self.damping = (self.damping / EASING).max(T::EPSILON / 100.0);
                return Some(new_loss);
            }
            self.damping *= growth;
            growth *= 2.0;
        }
        None
    }
}
