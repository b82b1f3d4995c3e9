//! Reduces a symmetric matrix to a tridiagonal one, by blocks of Householder reflections.

use rayon::prelude::*;

use super::gemm::gemm_upper;
use super::{Matrix, Update, View, add_scaled, dot, norm};

/// Reflections made between two updates of the rest.
const BLOCK: usize = 32;
/// Rows in one thread's share of a product with a vector.
const SHARE: usize = 128;
/// Beside entries near 1, a length below this is nothing, and its square would lose digits.
const NEGLIGIBLE: f64 = 1e-100;

/// The diagonal of QᵀAQ and, padded with a zero, the entries beside it. Each of `vectors` is
/// multiplied by Qᵀ. Only A's upper triangle is read, and its entries must not be far from 1.
pub fn tridiagonalise(matrix: &mut Matrix<f64>, vectors: &mut [Vec<f64>]) -> (Vec<f64>, Vec<f64>) {
    let size = matrix.rows();
    let mut diagonal = vec![0.0; size];
    let mut beside = vec![0.0; size];
    // A reflection I − vvᵀ takes vwᵀ + wvᵀ from A. These keep the rows v, w and the rows w, v.
    let mut left = Matrix::<f64>::zeros(2 * BLOCK, size);
    let mut right = Matrix::zeros(2 * BLOCK, size);
    for first in (0..size).step_by(BLOCK) {
        let end = size.min(first + BLOCK);
        for k in first..end {
            let pending = 2 * (k - first);
            let rest = k + 1..size;
            let row = &mut matrix.row_mut(k)[k..];
            (0..pending).for_each(|j| add_scaled(row, -left.row(j)[k], &right.row(j)[k..]));
            let mut v = row[1..].to_vec();
            (diagonal[k], beside[k]) = (row[0], make_reflection(&mut v));

            let mut w = symmetric_product(matrix.view().part(rest.clone(), rest.clone()), &v);
            for j in 0..pending {
                add_scaled(&mut w, -dot(&left.row(j)[k + 1..], &v), &right.row(j)[k + 1..]);
            }
            let along = dot(&w, &v);
            add_scaled(&mut w, -along / 2.0, &v);
            for (offset, pair) in [[&v, &w], [&w, &v]].into_iter().enumerate() {
                left.row_mut(pending + offset)[k + 1..].copy_from_slice(pair[0]);
                right.row_mut(pending + offset)[k + 1..].copy_from_slice(pair[1]);
            }
            for tail in vectors.iter_mut().map(|vector| &mut vector[k + 1..]) {
                add_scaled(tail, -dot(tail, &v), &v);
            }
        }
        let [left, right] = [&left, &right].map(|rows| rows.view().part(0..2 * BLOCK, end..size));
        gemm_upper(
            matrix.view_mut().part(end..size, end..size),
            Update::Subtract,
            left.transposed(),
            right,
        );
    }
    (diagonal, beside)
}

/// Turns x into the v that folds it onto its first entry, and returns what that entry becomes.
fn make_reflection(x: &mut [f64]) -> f64 {
    let length = norm(x);
    if length < NEGLIGIBLE {
        x.fill(0.0);
        return 0.0;
    }
    let folded = -length.copysign(x[0]);
    let scale = 1.0 / (length * (length + x[0].abs())).sqrt();
    x[0] -= folded;
    x.iter_mut().for_each(|entry| *entry *= scale);
    folded
}

/// A·x from A's upper triangle, which is read once.
fn symmetric_product(upper: View<f64>, x: &[f64]) -> Vec<f64> {
    let share = |first: usize| {
        let mut sums = vec![0.0; x.len() - first];
        for i in first..x.len().min(first + SHARE) {
            let row = &upper.row(i)[i..];
            sums[i - first] += dot(row, &x[i..]);
            add_scaled(&mut sums[i - first + 1..], x[i], &row[1..]);
        }
        sums
    };
    let shares: Vec<_> =
        (0..x.len()).into_par_iter().step_by(SHARE).with_max_len(1).map(share).collect();
    let mut product = vec![0.0; x.len()];
    shares.iter().for_each(|sums| add_scaled(&mut product[x.len() - sums.len()..], 1.0, sums));
    product
}
