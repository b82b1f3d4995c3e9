//! Linear least squares, by the faster of Cholesky and QR that is accurate enough.

use super::{
    Matrix, Qr, Update, View, add_scaled, cholesky, cholesky_solve, dot, norm, solve_upper, syrk,
};
use crate::random::Random;

/// Cholesky does half the work of QR, but squares the condition number. With the vectors scaled to
/// length 1, this least eigenvalue of their Gram matrix still leaves it about four digits.
const LEAST_EIGENVALUE: f64 = 1e-10;
const INVERSE_ITERATIONS: usize = 3;

/// The combination of the rows of V that comes nearest to a target.
pub struct LeastSquares {
    /// The upper triangle R with RᵀR = VVᵀ. The rest is undefined.
    pub triangle: Matrix<f64>,
    /// How much of each row.
    pub amounts: Vec<f64>,
    /// The distance that remains.
    pub left_over: f64,
}

impl LeastSquares {
    /// V must have no more rows than columns.
    pub fn new(vectors: View<f64>, target: &[f64]) -> Self {
        Self::by_cholesky(vectors, target).unwrap_or_else(|| Self::by_qr(vectors, target))
    }

    pub fn by_cholesky(vectors: View<f64>, target: &[f64]) -> Option<Self> {
        let rows = 0..vectors.rows();
        let mut triangle = Matrix::zeros(vectors.rows(), vectors.rows());
        syrk(triangle.view_mut(), Update::Replace, vectors);
        let lengths = Vec::from_iter(rows.clone().map(|row| triangle.row(row)[row].sqrt()));
        cholesky(&mut triangle).ok()?;
        (least_eigenvalue(triangle.view(), &lengths) > LEAST_EIGENVALUE).then(|| {
            let mut amounts = Vec::from_iter(rows.clone().map(|row| dot(vectors.row(row), target)));
            cholesky_solve(triangle.view(), &mut amounts);
            let mut rest = target.to_vec();
            rows.for_each(|row| add_scaled(&mut rest, -amounts[row], vectors.row(row)));
            Self { triangle, amounts, left_over: norm(&rest) }
        })
    }

    pub fn by_qr(vectors: View<f64>, target: &[f64]) -> Self {
        let qr = Qr::dense(vectors);
        let triangle = qr.r();
        let mut amounts = target.to_vec();
        qr.to_basis(&mut amounts);
        let left_over = norm(&amounts.split_off(qr.rank()));
        solve_upper(triangle.view(), &mut amounts);
        Self { triangle, amounts, left_over }
    }
}

/// Of RᵀR with each column of R divided by its length. R's diagonal alone would not show it.
fn least_eigenvalue(triangle: View<f64>, lengths: &[f64]) -> f64 {
    let mut random = Random::new(0);
    let mut x = Vec::from_iter(lengths.iter().map(|_| random.within(1.0)));
    for _ in 0..INVERSE_ITERATIONS {
        let size = norm(&x);
        x.iter_mut().zip(lengths).for_each(|(entry, length)| *entry *= length / size);
        cholesky_solve(triangle, &mut x);
        x.iter_mut().zip(lengths).for_each(|(entry, length)| *entry *= length);
    }
    1.0 / norm(&x)
}
