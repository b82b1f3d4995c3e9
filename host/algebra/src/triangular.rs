//! Solving with an upper triangle R. Entries below the diagonal are never read.

use super::{Float, Matrix, Update, View, add_scaled, dot, gemm};

/// Rows of an inverse that are found between two matrix products.
const BLOCK: usize = 64;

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

/// R⁻¹, with zeros below its diagonal.
pub fn invert_upper<T: Float>(r: View<T>) -> Matrix<T> {
    let size = r.rows();
    let mut inverse = Matrix::zeros(size, size);
    for first in (0..size).step_by(BLOCK).rev() {
        let end = size.min(first + BLOCK);
        let (above, below) = inverse.view_mut().split_rows(end);
        gemm(
            above.part(first..end, end..size),
            Update::Subtract,
            r.part(first..end, end..size),
            below.view().part(0..size - end, end..size),
        );
        for i in (first..end).rev() {
            let (mut above, below) = inverse.view_mut().split_rows(i + 1);
            let row = above.row(i);
            row[i] = T::ONE;
            (i + 1..end).for_each(|k| {
                add_scaled(&mut row[k..], -r.row(i)[k], &below.view().row(k - i - 1)[k..])
            });
            let pivot = T::ONE / r.row(i)[i];
            row[i..].iter_mut().for_each(|entry| *entry = *entry * pivot);
        }
    }
    inverse
}
