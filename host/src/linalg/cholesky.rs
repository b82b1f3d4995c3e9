//! The Cholesky factorisation.

use super::{Float, Matrix, Update, View, product, solve_upper, solve_upper_transposed, syrk};

/// Rows factored between two updates of the rest. A multiple of every line length.
const BLOCK: usize = 32;

/// The matrix is not positive definite, to rounding.
#[derive(Debug, PartialEq, Eq)]
pub struct NotPositive {
    pub pivot: usize,
}

/// Replaces the upper triangle of a symmetric A by R, where A = RᵀR. The rest is left undefined.
pub fn cholesky<T: Float>(matrix: &mut Matrix<T>) -> Result<(), NotPositive> {
    let size = matrix.rows();
    for first in (0..size).step_by(BLOCK) {
        let end = size.min(first + BLOCK);
        for pivot in first..end {
            factor_row(matrix, first, pivot)?;
        }
        let (done, rest) = matrix.view_mut().split_rows(end);
        let panel = done.view().part(first..end, end..size);
        syrk(rest.part(0..size - end, end..size), Update::Subtract, panel.transposed());
    }
    Ok(())
}

/// Finishes a row that lacks only the updates from the rows `first..pivot`.
fn factor_row<T: Float>(
    matrix: &mut Matrix<T>,
    first: usize,
    pivot: usize,
) -> Result<(), NotPositive> {
    let (above, below) = matrix.padded_mut().split_rows(pivot);
    let columns = pivot - pivot % T::LINE..above.columns();
    let weights = above.view().part(first..pivot, pivot..pivot + 1).transposed();
    let rows = above.view().part(first..pivot, columns.clone());
    product(below.part(0..1, columns), Update::Subtract, weights, rows);

    let row = &mut matrix.row_mut(pivot)[pivot..];
    if !(row[0] > T::ZERO && row[0].to_f64().is_finite()) {
        return Err(NotPositive { pivot });
    }
    let inverse = T::ONE / row[0].root();
    row.iter_mut().for_each(|entry| *entry = *entry * inverse);
    Ok(())
}

/// x ← A⁻¹x, given the factor that [`cholesky`] made of A.
pub fn cholesky_solve<T: Float>(factor: View<T>, x: &mut [T]) {
    solve_upper_transposed(factor, x);
    solve_upper(factor, x);
}
