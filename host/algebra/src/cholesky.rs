//! The Cholesky factorisation.

use std::ops::Range;

use super::{Float, Matrix, Update, View, product, solve_upper, solve_upper_transposed, syrk};

/// Rows factored between two updates of the rest. A multiple of every line length.
const BLOCK: usize = 32;
/// Rows of a block that take its earlier rows' updates together.
const BAND: usize = 4;

/// The matrix is not positive definite, to rounding.
#[derive(Debug, PartialEq, Eq)]
pub struct NotPositive {
    pub pivot: usize,
}

/// Replaces the upper triangle of a symmetric A by R, where A = RᵀR. The rest is left undefined.
pub fn cholesky<T: Float>(matrix: &mut Matrix<T>) -> Result<(), NotPositive> {
    T::run_cholesky(matrix)
}

pub(super) fn by_blocks<T: Float>(matrix: &mut Matrix<T>) -> Result<(), NotPositive> {
    let size = matrix.rows();
    for first in (0..size).step_by(BLOCK) {
        let end = size.min(first + BLOCK);
        for band in (first..end).step_by(BAND) {
            let rows = band..end.min(band + BAND);
            update(matrix, rows.clone(), first);
            for pivot in rows {
                update(matrix, pivot..pivot + 1, band);
                scale(matrix, pivot)?;
            }
        }
        let (done, rest) = matrix.view_mut().split_rows(end);
        let panel = done.view().part(first..end, end..size);
        syrk(rest.part(0..size - end, end..size), Update::Subtract, panel.transposed());
    }
    Ok(())
}

/// Updates some rows by the finished ones from `first` up to them.
fn update<T: Float>(matrix: &mut Matrix<T>, rows: Range<usize>, first: usize) {
    if first == rows.start {
        return;
    }
    let (above, below) = matrix.padded_mut().split_rows(rows.start);
    let done = first..rows.start;
    let columns = rows.start - rows.start % T::LINE..above.columns();
    let weights = above.view().part(done.clone(), rows.clone()).transposed();
    let finished = above.view().part(done, columns.clone());
    product(below.part(0..rows.len(), columns), Update::Subtract, weights, finished);
}

/// Finishes a row that has had every update.
fn scale<T: Float>(matrix: &mut Matrix<T>, pivot: usize) -> Result<(), NotPositive> {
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
