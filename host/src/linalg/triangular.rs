//! Solving with an upper triangle R. Entries below the diagonal are never read.

use super::{Float, View, add_scaled, dot};

/// x ← R⁻¹x.
pub fn solve_upper<T: Float>(r: View<T>, x: &mut [T]) {
    for i in (0..x.len()).rev() {
        let row = &r.row(i)[..x.len()];
        x[i] = (x[i] - dot(&row[i + 1..], &x[i + 1..])) / row[i];
    }
}

/// x ← R⁻ᵀx.
pub fn solve_upper_transposed<T: Float>(r: View<T>, x: &mut [T]) {
    for i in 0..x.len() {
        let row = &r.row(i)[..x.len()];
        x[i] = x[i] / row[i];
        let known = x[i];
        add_scaled(&mut x[i + 1..], -known, &row[i + 1..]);
    }
}
