//! Full-batch gradient descent.

use hcpinn_algebra::{Float, add_scaled};

use super::{Optimizer, Slope};
use crate::engine::Engine;

pub struct Sgd<T> {
    rate: f64,
    slope: Slope<T>,
}

impl<T: Float> Sgd<T> {
    pub(super) fn new(rate: f64, slope: Slope<T>) -> Self {
        Self { rate, slope }
    }
}

impl<T: Float> Optimizer<T> for Sgd<T> {
    fn step(&mut self, engine: &mut Engine<T>, weights: &mut [T]) -> Option<f64> {
        add_scaled(weights, T::from_f64(-self.rate), &self.slope.gradient);
        Some(self.slope.update(engine, weights))
    }
}
