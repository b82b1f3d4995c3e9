//! Centred kernel alignment (CKA): the cosine between two kernels, once each is centred.

use super::statistics::mean;
use crate::linalg::{View, dot, root_mean_square};

/// HKH for the centring matrix H, with its entries in one vector of length 1.
pub fn normalised(kernel: View<f64>) -> Vec<f64> {
    let means: Vec<f64> = (0..kernel.rows()).map(|row| mean(kernel.row(row))).collect();
    let (means, overall) = (&means, mean(&means));
    let row = |i: usize| {
        kernel
            .row(i)
            .iter()
            .zip(means)
            .map(move |(entry, column)| entry - column - means[i] + overall)
    };
    let mut centred: Vec<f64> = (0..kernel.rows()).flat_map(row).collect();
    let length = root_mean_square(centred.iter().copied()) * kernel.rows() as f64;
    centred.iter_mut().for_each(|entry| *entry /= length);
    centred
}

pub fn alignment(a: View<f64>, b: View<f64>) -> f64 {
    dot(&normalised(a), &normalised(b))
}
