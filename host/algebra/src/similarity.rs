//! Measures of kernels that need no spectrum. Centred kernel alignment (CKA) is the cosine between two, once each is centred.

use crate::statistics::mean;
use crate::{View, dot, norm, root_mean_square};

/// HKH for the centring matrix H, with its entries in one vector.
fn centred(kernel: View<f64>) -> Vec<f64> {
    let means: Vec<f64> = (0..kernel.rows()).map(|row| mean(kernel.row(row))).collect();
    let overall = mean(&means);
    let means = &means;
    let row = |i: usize| {
        kernel
            .row(i)
            .iter()
            .zip(means)
            .map(move |(entry, column)| entry - column - means[i] + overall)
    };
    (0..kernel.rows()).flat_map(row).collect()
}

/// The size of the centred kernel over that of the kernel; 0 for a constant one.
pub fn variation(kernel: View<f64>) -> f64 {
    root_mean_square(centred(kernel).into_iter())
        / root_mean_square((0..kernel.rows()).flat_map(|row| kernel.row(row)).copied())
            .max(f64::MIN_POSITIVE)
}

/// The centred kernel as a vector of length 1.
pub fn normalised(kernel: View<f64>) -> Vec<f64> {
    let mut centred = centred(kernel);
    let length = root_mean_square(centred.iter().copied()) * kernel.rows() as f64;
    centred.iter_mut().for_each(|entry| *entry /= length);
    centred
}

pub fn alignment(a: View<f64>, b: View<f64>) -> f64 {
    dot(&normalised(a), &normalised(b))
}

pub fn trace(kernel: View<f64>) -> f64 {
    (0..kernel.rows()).map(|row| kernel.row(row)[row]).sum()
}

/// tr(K)²/‖K‖²_F
pub fn effective_rank(kernel: View<f64>) -> f64 {
    let frobenius = norm(&Vec::from_iter((0..kernel.rows()).map(|row| norm(kernel.row(row)))));
    let root = trace(kernel) / frobenius;
    root * root
}
