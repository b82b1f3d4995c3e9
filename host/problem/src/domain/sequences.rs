//! Sequences that fill the unit cube evenly.

use std::sync::OnceLock;

use super::MOST_INPUTS;

const PRIMES: [usize; 16] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53];

pub(super) fn halton(index: usize, axis: usize) -> f64 {
    radical_inverse(index + 1, PRIMES[axis])
}

fn radical_inverse(mut index: usize, base: usize) -> f64 {
    let mut sum = 0.0;
    let mut place = 1.0;
    while index > 0 {
        place /= base as f64;
        sum += place * (index % base) as f64;
        index /= base;
    }
    sum
}

/// Multiples of the powers of 1/φ, where φᵈ⁺¹ = φ + 1: even, and irrational on every axis.
pub(super) struct Kronecker([f64; MOST_INPUTS]);

impl Kronecker {
    pub fn new(dimension: usize) -> Self {
        static RATIOS: [OnceLock<f64>; MOST_INPUTS] = [const { OnceLock::new() }; MOST_INPUTS];
        let closer = |ratio: f64, _| libm::pow(ratio + 1.0, 1.0 / (dimension + 1) as f64);
        let ratio = *RATIOS[dimension - 1].get_or_init(|| (0..64).fold(2.0, closer));
        Self(std::array::from_fn(|axis| libm::pow(ratio, -((axis + 1) as f64))))
    }

    #[inline]
    pub fn at(&self, index: usize, axis: usize) -> f64 {
        wrapped(0.5 + (index + 1) as i64 as f64 * self.0[axis])
    }
}

/// `fract` of a positive number, which on some processors would be a call to the maths library.
#[inline]
pub(super) fn wrapped(value: f64) -> f64 {
    value - value as i64 as f64
}
