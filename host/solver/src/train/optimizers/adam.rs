//! Adam, with the defaults of PyTorch and Optax.

use hcpinn_algebra::{Float, vectorised};
use rayon::prelude::*;

use super::{Optimizer, Slope};
use crate::engine::Engine;

const DECAYS: [f64; 2] = [0.9, 0.999];
const EPSILON: f64 = 1e-8;
/// Weights in one thread's share of the update.
const SHARE: usize = 1 << 15;

pub struct Adam<T> {
    slope: Slope<T>,
    moments: Moments<T>,
}

/// What Adam remembers, for a gradient from anywhere.
pub struct Moments<T> {
    rate: f64,
    means: Vec<T>,
    squares: Vec<T>,
    /// Each decay to the power of the steps taken.
    decayed: [f64; 2],
}

impl<T: Float> Adam<T> {
    pub(super) fn new(rate: f64, slope: Slope<T>) -> Self {
        Self { moments: Moments::new(rate, slope.gradient.len()), slope }
    }
}

impl<T: Float> Optimizer<T> for Adam<T> {
    fn step(&mut self, engine: &mut Engine<T>, weights: &mut [T]) -> Option<f64> {
        self.moments.descend(weights, &self.slope.gradient);
        Some(self.slope.update(engine, weights))
    }
}

impl<T: Float> Moments<T> {
    pub fn new(rate: f64, weights: usize) -> Self {
        Self {
            rate,
            means: vec![T::ZERO; weights],
            squares: vec![T::ZERO; weights],
            decayed: [1.0; 2],
        }
    }

    pub fn descend(&mut self, weights: &mut [T], gradient: &[T]) {
        self.decayed = [0, 1].map(|moment| self.decayed[moment] * DECAYS[moment]);
        // Both corrections for the start from zero fold into two constants.
        let spread = (1.0 - self.decayed[1]).sqrt();
        let rate = T::from_f64(self.rate * spread / (1.0 - self.decayed[0]));
        let epsilon = T::from_f64(EPSILON * spread);
        let shares = (
            weights.par_chunks_mut(SHARE),
            self.means.par_chunks_mut(SHARE),
            self.squares.par_chunks_mut(SHARE),
            gradient.par_chunks(SHARE),
        );
        shares.into_par_iter().for_each(|(weights, means, squares, gradient)| {
            vectorised(
                #[inline(always)]
                move || {
                    let keep = DECAYS.map(T::from_f64);
                    let take = DECAYS.map(|decay| T::from_f64(1.0 - decay));
                    let moments = means.iter_mut().zip(squares);
                    for ((weight, &gradient), (mean, square)) in
                        weights.iter_mut().zip(gradient).zip(moments)
                    {
                        *mean = keep[0] * *mean + take[0] * gradient;
                        *square = keep[1] * *square + take[1] * gradient * gradient;
                        *weight = *weight - rate * *mean / (square.root() + epsilon);
                    }
                },
            );
        });
    }
}
