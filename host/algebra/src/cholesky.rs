//! The Cholesky factorisation.

use std::ops::Range;

use super::gemm::gemm_upper;
use super::{
    Float, Matrix, Update, View, add_scaled, product, solve_upper, solve_upper_transposed,
};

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
    partial_cholesky(matrix, matrix.rows())
}

/// The same for the first `count` rows. The upper triangle of the others becomes the Schur complement.
pub fn partial_cholesky<T: Float>(matrix: &mut Matrix<T>, count: usize) -> Result<(), NotPositive> {
    run_cholesky(matrix, count)
}

compiled! {
    fn run_cholesky<'a, T>(matrix: &'a mut Matrix<T>, count: usize) -> Result<(), NotPositive> {
        by_halves(matrix, 0..count).map(|()| subtract(matrix, count..matrix.rows(), 0..count))
    }
}

/// Factors rows that have had the updates of all those before them. Halving keeps the products deep.
fn by_halves<T: Float>(matrix: &mut Matrix<T>, rows: Range<usize>) -> Result<(), NotPositive> {
    if rows.len() > BLOCK {
        let middle = rows.start + (rows.len() / 2).next_multiple_of(BLOCK);
        by_halves(matrix, rows.start..middle)?;
        subtract(matrix, middle..rows.end, rows.start..middle);
        return by_halves(matrix, middle..rows.end);
    }
    for band in rows.clone().step_by(BAND) {
        let pivots = band..rows.end.min(band + BAND);
        update(matrix, pivots.clone(), rows.start);
        for pivot in pivots {
            update(matrix, pivot..pivot + 1, band);
            scale(matrix, pivot)?;
        }
    }
    Ok(())
}

/// Updates some rows by the finished ones just above them, on all threads.
fn subtract<T: Float>(matrix: &mut Matrix<T>, rows: Range<usize>, done: Range<usize>) {
    if rows.is_empty() || done.is_empty() {
        return;
    }
    let columns = rows.start..matrix.columns();
    let (above, below) = matrix.view_mut().split_rows(rows.start);
    // Read in place, each entry of a row would lie in another page.
    let mut weights = Matrix::default();
    weights.assign(above.view().part(done.clone(), rows.clone()).transposed());
    gemm_upper(
        below.part(0..rows.len(), columns.clone()),
        Update::Subtract,
        weights.view(),
        above.view().part(done, columns),
    );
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

/// Vectors whose outer products add up to the Gram matrix of some items, by Cholesky's method with diagonal pivoting.
/// The matrix may be singular: there are only as many vectors as its rank, and only so many of its columns are formed.
pub fn pivoted_cholesky<I>(items: &[I], entry: impl Fn(&I, &I) -> f64) -> Vec<Vec<f64>> {
    let mut left = Vec::from_iter(items.iter().map(|item| entry(item, item)));
    let floors = Vec::from_iter(left.iter().map(|diagonal| 1e-14 * diagonal));
    let mut vectors: Vec<Vec<f64>> = Vec::new();
    while let Some(pivot) = (0..items.len())
        .filter(|&index| left[index] > floors[index])
        .max_by(|&a, &b| left[a].total_cmp(&left[b]))
    {
        let mut vector = Vec::from_iter(items.iter().map(|item| entry(item, &items[pivot])));
        vectors.iter().for_each(|earlier| add_scaled(&mut vector, -earlier[pivot], earlier));
        let root = left[pivot].sqrt();
        for (entry, left) in vector.iter_mut().zip(&mut left) {
            *entry /= root;
            *left -= *entry * *entry;
        }
        left[pivot] = 0.0;
        vectors.push(vector);
    }
    vectors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gram_matrix_of_rank_two_takes_two_vectors() {
        let items = [[1.0, 0.0], [2.0, 0.0], [3.0, 4.0]];
        let vectors = pivoted_cholesky(&items, |a, b| crate::dot(a, b));
        assert_eq!(vectors.len(), 2);
        hcpinn_testing::assert_close(&vectors.concat(), &[0.6, 1.2, 5.0, 0.8, 1.6, 0.0], 1e-15);
    }
}
