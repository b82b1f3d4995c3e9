//! The small, dense system that a linear problem in time is projected onto: M·a′ + K·a + F·c(t) = 0.

use std::collections::BTreeMap;

use hcpinn_algebra::{Matrix, add_scaled, dot, partial_lu};

use super::forcing::Forcing;
use super::legendre::times;
use crate::marching::{Evolving, Solved};
use crate::ranges::Step;
use crate::refinement::{Course, Moment, Task};
use crate::weights::{Weights, worse};
use crate::work::Ending;

/// Rates within this share of each other take the same factors, and so many of those are kept.
const SAME_RATE: f64 = 1e-9;
const MOST_FACTORS: usize = 64;
/// What a step takes beside its products, and what each of their terms does, in the multiply-adds of the allowances.
const WORK_A_STEP: f64 = 1e5;
const WORK_A_TERM: f64 = 3.0;

pub struct Reduced<'a> {
    pub mass: Matrix<f64>,
    pub stiffness: Matrix<f64>,
    /// A column for each of the forcing's times.
    pub loads: Matrix<f64>,
    pub forcing: &'a Forcing<'a>,
    /// For each unknown: the mean products of the fields, a step's tolerance, and whether it has a rate.
    pub norms: Vec<(Matrix<f64>, f64, bool)>,
    pub task: Task<'a>,
    /// By the bits of their rates.
    pub factors: BTreeMap<u64, Matrix<f64>>,
    /// Each moment has two lists of amounts: of the fields, and of the forcing's times.
    pub course: Course,
}

impl Reduced<'_> {
    /// The root mean square of each unknown, in a sum of some first fields.
    pub fn norms_of(&self, amounts: &[f64]) -> impl Iterator<Item = f64> {
        self.norms.iter().map(|(products, ..)| {
            dot(&times(products, amounts)[..amounts.len()], amounts).max(0.0).sqrt()
        })
    }

    fn factors_for(&mut self, rate: f64) -> Option<&Matrix<f64>> {
        let [low, high] =
            [1.0 - SAME_RATE, 1.0 + SAME_RATE].map(|factor| (factor * rate).to_bits());
        let key = self.factors.range(low..high).next().map_or(rate.to_bits(), |(&key, _)| key);
        if !self.factors.contains_key(&key) {
            let count = self.mass.rows();
            let mut matrix = self.stiffness.clone();
            (0..count).for_each(|row| add_scaled(matrix.row_mut(row), rate, self.mass.row(row)));
            partial_lu(&mut matrix, count).ok()?;
            self.task.work.add((count * count * count) as f64);
            if self.factors.len() >= MOST_FACTORS {
                self.factors.clear();
            }
            self.factors.insert(key, matrix);
        }
        self.factors.get(&key)
    }
}

impl Evolving for Reduced<'_> {
    fn solve(
        &mut self,
        time: f64,
        Step { rate, past }: &Step,
        mut forecast: Weights,
    ) -> Result<Option<Weights>, Ending> {
        self.task.check()?;
        let amounts = &mut forecast[0];
        self.task.work.add(WORK_A_STEP + WORK_A_TERM * (8 * amounts.len() * amounts.len()) as f64);
        let rates =
            Vec::from_iter(amounts.iter().zip(&past[0]).map(|(now, past)| rate * (now - past)));
        let mut left = times(&self.loads, &self.forcing.shares(time));
        add_scaled(&mut left, 1.0, &times(&self.mass, &rates));
        add_scaled(&mut left, 1.0, &times(&self.stiffness, amounts));
        let Some(factors) = self.factors_for(*rate) else { return Ok(None) };
        for row in 0..left.len() {
            left[row] -= dot(&factors.row(row)[..row], &left[..row]);
        }
        for row in (0..left.len()).rev() {
            left[row] = (left[row] - dot(&factors.row(row)[row + 1..], &left[row + 1..]))
                / factors.row(row)[row];
        }
        add_scaled(amounts, -1.0, &left);
        Ok(Some(forecast))
    }

    fn length(&self, change: &Weights, only_stored: bool) -> f64 {
        let each = self
            .norms_of(&change[0])
            .zip(&self.norms)
            .filter(|(_, (.., is_stored))| *is_stored || !only_stored);
        let length = each.map(|(norm, (_, tolerance, _))| norm / tolerance).fold(0.0, worse);
        if change[0].iter().all(|amount| amount.is_finite()) { length } else { f64::INFINITY }
    }

    fn keep(
        &mut self,
        Solved { time, read_at, weights, .. }: &Solved,
        order: usize,
    ) -> Result<(), Ending> {
        let amounts = vec![weights[0].clone(), self.forcing.shares(*read_at)];
        self.course.0.push(Moment { time: *time, order, amounts });
        Ok(())
    }
}
