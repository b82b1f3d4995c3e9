//! Limited-memory BFGS with a strong Wolfe search.

use std::collections::VecDeque;

use hcpinn_algebra::{Float, add_scaled, dot, norm};

use super::wolfe::{self, Probe};
use super::{Optimizer, Slope, move_along};
use crate::engine::Engine;

/// It remembers as many steps as fit in `MEMORY_BYTES`, within these bounds.
const FEWEST_REMEMBERED: usize = 4;
const MOST_REMEMBERED: usize = 100;
const MEMORY_BYTES: usize = 256 << 20;
/// Vectors of the weights' size that it needs at the least.
pub const FEWEST_VECTORS: usize = 2 * FEWEST_REMEMBERED + 6;

/// Slopes find some step even at a minimum, so this many with no clear fall end the stage.
const PATIENCE: usize = 30;

/// A step s, the change y that it made in the gradient, and s·y.
struct Secant<T> {
    step: Vec<T>,
    change: Vec<T>,
    product: f64,
    /// Scratch for the two-loop recursion.
    share: f64,
}

pub struct Lbfgs<T> {
    slope: Slope<T>,
    /// Oldest first.
    memory: VecDeque<Secant<T>>,
    /// The next secant is made here, in the buffers of the last one forgotten.
    spare: Option<Secant<T>>,
    direction: Vec<T>,
    /// In `f32`, rounding hides the loss's fall long before it hides the slopes. Once a search has
    /// failed there, small changes in the loss are taken from the slopes (Hager and Zhang, 2005).
    trusts_slopes: bool,
    /// The loss when it last fell clearly, and the steps by slopes since.
    standing: (f64, usize),
}

impl<T: Float> Lbfgs<T> {
    pub(super) fn new(slope: Slope<T>) -> Self {
        Self {
            direction: slope.gradient.clone(),
            slope,
            memory: VecDeque::new(),
            spare: None,
            trusts_slopes: false,
            standing: (f64::INFINITY, 0),
        }
    }

    /// The two-loop recursion: direction ← −H·gradient.
    fn choose_direction(&mut self) {
        let direction = &mut self.direction;
        direction
            .iter_mut()
            .zip(&self.slope.gradient)
            .for_each(|(entry, &gradient)| *entry = -gradient);
        for secant in self.memory.iter_mut().rev() {
            secant.share = dot(&secant.step, direction).to_f64() / secant.product;
            add_scaled(direction, T::from_f64(-secant.share), &secant.change);
        }
        let scale = match self.memory.back() {
            Some(latest) => latest.product / dot(&latest.change, &latest.change).to_f64(),
            None => 0.1 / norm(direction),
        };
        direction.iter_mut().for_each(|entry| *entry = *entry * T::from_f64(scale));
        for secant in &self.memory {
            let back = dot(&secant.change, direction).to_f64() / secant.product;
            add_scaled(direction, T::from_f64(secant.share - back), &secant.step);
        }
    }

    fn remember(&mut self, secant: Secant<T>) {
        let capacity = (MEMORY_BYTES / (2 * size_of_val(secant.step.as_slice())))
            .clamp(FEWEST_REMEMBERED, MOST_REMEMBERED);
        if secant.product > 0.0 {
            self.memory.push_back(secant);
            self.spare = if self.memory.len() > capacity { self.memory.pop_front() } else { None };
        } else {
            self.spare = Some(secant);
        }
    }
}

impl<T: Float> Optimizer<T> for Lbfgs<T> {
    fn step(&mut self, engine: &mut Engine<T>, weights: &mut [T]) -> Option<f64> {
        if self.standing.1 >= PATIENCE {
            return None;
        }
        self.choose_direction();
        let fresh = || Secant {
            step: weights.to_vec(),
            change: weights.to_vec(),
            product: 0.0,
            share: 0.0,
        };
        let mut secant = self.spare.take().unwrap_or_else(fresh);
        // Until the search ends, these hold the weights and the gradient where it began.
        secant.step.copy_from_slice(weights);
        secant.change.copy_from_slice(&self.slope.gradient);

        let along = |slope: &Slope<T>, length| Probe {
            length,
            value: slope.loss,
            slope: dot(&slope.gradient, &self.direction).to_f64(),
        };
        let start = along(&self.slope, 0.0);
        let found = wolfe::search(start, 1.0, |length| {
            move_along(weights, &secant.step, length, &self.direction);
            self.slope.update(engine, weights);
            let probe = along(&self.slope, length);
            if self.trusts_slopes { probe.smoothed_from(start) } else { probe }
        });
        if found.is_none() {
            weights.copy_from_slice(&secant.step);
            self.slope.update(engine, weights);
            let is_noise_to_blame =
                T::EPSILON > f64::EPSILON && !std::mem::replace(&mut self.trusts_slopes, true);
            // Or else stale curvature may be, so try once more, straight downhill.
            let may_retry = is_noise_to_blame || !std::mem::take(&mut self.memory).is_empty();
            return if may_retry { self.step(engine, weights) } else { None };
        }
        for (old, new) in
            [(&mut secant.step, &*weights), (&mut secant.change, &self.slope.gradient)]
        {
            old.iter_mut().zip(new).for_each(|(old, &new)| *old = new - *old);
        }
        secant.product = dot(&secant.step, &secant.change).to_f64();
        self.remember(secant);
        let (mark, idle) = self.standing;
        let is_idle = self.trusts_slopes && self.slope.loss > (1.0 - wolfe::NEAR) * mark;
        self.standing = if is_idle { (mark, idle + 1) } else { (self.slope.loss, 0) };
        Some(self.slope.loss)
    }
}
