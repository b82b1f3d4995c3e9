//! Gauss–Newton by bands of modes, for the last digits. The idea is from ScimBa's RATATAM.
//!
//! With Q a basis of the directions that J can resolve, and JQ = UT, the columns of U are modes
//! of the residual from the strongest to the weakest. A step along the weak ones is long, and
//! disturbs the strong ones far more than it gains. So the weakest band goes first, and is judged
//! with the stronger ones projected out, since their turn comes next. The loss may rise for a
//! while before it falls to rounding.

use std::ops::Range;

use hcpinn_algebra::{Float, Matrix, Qr, norm, solve_upper};

use super::{Cost, Optimizer, move_along};
use crate::engine::Engine;

/// For each band, the strongest first: how often it is cleared in a row, at most.
const REPEATS: [usize; 4] = [8, 3, 3, 1];
/// A band that keeps more than this share of its residual is not cleared again.
const WORTH_REPEATING: f64 = 0.9;
/// How often a step is halved, on a band's first clearing and on the later ones.
const FIRST_HALVINGS: usize = 11;
const LATER_HALVINGS: usize = 2;
/// Directions this much weaker than the strongest are rounding, in `f64`.
const WEAKEST: f64 = 1e-12;

pub fn cost<T: Float>(engine: &Engine<T>) -> Cost {
    let points = engine.rows() as f64;
    let weights = engine.weight_count() as f64;
    let rank = points.min(weights);
    let numbers = 2.0 * points * weights + rank * (weights + 2.0 * points + rank) + 80.0 * weights;
    Cost { bytes: numbers * size_of::<T>() as f64, work: rank * points * (weights + rank / 2.0) }
}

pub struct Banded<T> {
    /// Jᵀ.
    jacobian: Matrix<T>,
    /// JᵀΠ = QR.
    directions: Qr<T>,
    /// ΠᵀJQ = Rᵀ = UT.
    modes: Qr<T>,
    triangle: Matrix<T>,
    residuals: Vec<T>,
    candidate_residuals: Vec<T>,
    projected: Vec<T>,
    step: Vec<T>,
    candidate: Vec<T>,
}

impl<T: Float> Banded<T> {
    pub(super) fn new(engine: &Engine<T>) -> Self {
        let by_point = || vec![T::ZERO; engine.rows()];
        let by_weight = || vec![T::ZERO; engine.weight_count()];
        Self {
            jacobian: Matrix::default(),
            directions: Qr::default(),
            modes: Qr::default(),
            triangle: Matrix::default(),
            residuals: by_point(),
            candidate_residuals: by_point(),
            projected: by_point(),
            step: by_weight(),
            candidate: by_weight(),
        }
    }

    /// Writes the candidate's residuals to `projected`, the first `count` entries as coordinates
    /// along the modes.
    fn project(&mut self, count: usize) {
        let permuted = self.directions.order().iter().map(|&point| self.candidate_residuals[point]);
        self.projected.iter_mut().zip(permuted).for_each(|(entry, residual)| *entry = residual);
        self.modes.to_leading_basis(&mut self.projected, count);
    }

    /// Takes the best fraction of the step that would clear one band; and returns what
    /// part of the residual outside the stronger bands is left; `None` if no fraction helps.
    fn clear(
        &mut self,
        band: Range<usize>,
        halvings: usize,
        engine: &Engine<T>,
        weights: &mut [T],
    ) -> Option<f64> {
        self.candidate_residuals.copy_from_slice(&self.residuals);
        self.project(band.end);
        self.step.fill(T::ZERO);
        self.step[band.clone()].copy_from_slice(&self.projected[band.clone()]);
        solve_upper(self.triangle.view(), &mut self.step[..band.end]);
        self.directions.out_of_basis(&mut self.step);

        let before = norm(&self.projected[band.start..]);
        let mut least = before;
        let mut best = None;
        let mut length = -1.0;
        for _ in 0..=halvings {
            move_along(&mut self.candidate, weights, length, &self.step);
            engine.evaluate(&self.candidate, &mut self.candidate_residuals);
            self.project(band.start);
            let left = norm(&self.projected[band.start..]);
            if left < least {
                (least, best) = (left, Some(length));
                self.residuals.copy_from_slice(&self.candidate_residuals);
            } else if best.is_some() {
                break;
            }
            length /= 2.0;
        }
        move_along(&mut self.candidate, weights, best?, &self.step);
        weights.copy_from_slice(&self.candidate);
        Some(least / before)
    }

    /// Clears a band and then the stronger ones, again and again while that pays. A repeat costs a
    /// hundredth of a new factorisation, and what it leaves would spoil the next one's weak modes.
    fn settle(&mut self, band: usize, engine: &Engine<T>, weights: &mut [T]) -> bool {
        let bands = REPEATS.len();
        let modes =
            band * self.directions.rank() / bands..(band + 1) * self.directions.rank() / bands;

        let mut has_moved = false;
        for repeat in 0..REPEATS[band] {
            let left = self.clear(
                modes.clone(),
                if repeat == 0 { FIRST_HALVINGS } else { LATER_HALVINGS },
                engine,
                weights,
            );
            has_moved |= left.is_some();
            has_moved |= band > 0 && self.settle(band - 1, engine, weights);
            if left.is_none_or(|left| left > WORTH_REPEATING) {
                break;
            }
        }
        has_moved
    }
}

impl<T: Float> Optimizer<T> for Banded<T> {
    fn step(&mut self, engine: &mut Engine<T>, weights: &mut [T]) -> Option<f64> {
        engine.jacobian(weights, &mut self.residuals, &mut self.jacobian);
        let tolerance = WEAKEST.max(30.0 * T::EPSILON);
        self.directions = Qr::pivoted(self.jacobian.view().transposed(), tolerance);
        self.modes = Qr::dense(self.directions.r().view());
        self.triangle = self.modes.r();
        self.settle(REPEATS.len() - 1, engine, weights).then(|| engine.loss(&self.residuals))
    }
}
