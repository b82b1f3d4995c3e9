//! Matrices of a few dozen rows.

use std::ops::Range;

use hcpinn_algebra::{Matrix, cholesky, eigenvalues, invert_upper};

pub type Rows = Vec<Vec<f64>>;

/// Over so few entries, choosing a SIMD path for each call would take longer than the sum. Four sums side by side fill any CPU's lanes.
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let count = a.len().min(b.len());
    let ((a, last_of_a), (b, last_of_b)) =
        (a[..count].as_chunks::<4>(), b[..count].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        sums = [
            sums[0] + a[0] * b[0],
            sums[1] + a[1] * b[1],
            sums[2] + a[2] * b[2],
            sums[3] + a[3] * b[3],
        ];
    }
    let mut rest = 0.0;
    for (a, b) in last_of_a.iter().zip(last_of_b) {
        rest += a * b;
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest
}

#[inline]
pub fn add_scaled(sum: &mut [f64], factor: f64, term: &[f64]) {
    for (sum, term) in sum.iter_mut().zip(term) {
        *sum += factor * term;
    }
}

pub fn unit(length: usize, place: usize) -> Vec<f64> {
    (0..length).map(|other| f64::from(other == place)).collect()
}

pub fn identity(size: usize) -> Rows {
    (0..size).map(|row| unit(size, row)).collect()
}

pub fn scaled(vector: &[f64], factor: f64) -> Vec<f64> {
    vector.iter().map(|entry| factor * entry).collect()
}

pub fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

pub fn times(rows: &[Vec<f64>], vector: &[f64]) -> Vec<f64> {
    rows.iter().map(|row| dot(row, vector)).collect()
}

/// The sum of some rows, each times its amount.
pub fn combined(rows: &[Vec<f64>], amounts: &[f64]) -> Vec<f64> {
    let mut sum = vec![0.0; rows.first().map_or(0, Vec::len)];
    rows.iter().zip(amounts).for_each(|(row, &amount)| add_scaled(&mut sum, amount, row));
    sum
}

pub fn product(left: &[Vec<f64>], right: &[Vec<f64>]) -> Rows {
    left.iter().map(|row| combined(right, row)).collect()
}

pub fn transposed(rows: &[Vec<f64>]) -> Rows {
    let columns = 0..rows.first().map_or(0, Vec::len);
    columns.map(|column| rows.iter().map(|row| row[column]).collect()).collect()
}

/// V·A·Vᵀ: a bilinear form, for some vectors.
pub fn projected(form: &[Vec<f64>], vectors: &[Vec<f64>]) -> Rows {
    product(vectors, form).iter().map(|row| times(vectors, row)).collect()
}

pub fn add_rows(sum: &mut [Vec<f64>], factor: f64, rows: &[Vec<f64>]) {
    sum.iter_mut().zip(rows).for_each(|(sum, row)| add_scaled(sum, factor, row));
}

/// Adds `factor`·left·rightᵀ.
pub fn add_outer(sum: &mut [Vec<f64>], factor: f64, left: &[f64], right: &[f64]) {
    let each = sum.iter_mut().zip(left).filter(|(_, entry)| **entry != 0.0);
    each.for_each(|(sum, entry)| add_scaled(sum, factor * entry, right));
}

pub fn symmetric_part(rows: &[Vec<f64>]) -> Rows {
    let row = |a: usize| (0..rows.len()).map(|b| (rows[a][b] + rows[b][a]) / 2.0).collect();
    (0..rows.len()).map(row).collect()
}

/// The symmetric part of the diagonal block of some states.
pub fn symmetric_block(rows: &[Vec<f64>], states: Range<usize>) -> Rows {
    symmetric_part(&Vec::from_iter(
        rows[states.clone()].iter().map(|row| row[states.clone()].to_vec()),
    ))
}

/// A block's entries from `first` on, among zeros.
pub fn embedded(entries: &[f64], first: usize, length: usize) -> Vec<f64> {
    let mut vector = vec![0.0; length];
    vector[first..][..entries.len()].copy_from_slice(entries);
    vector
}

fn matrix(rows: &[Vec<f64>]) -> Matrix<f64> {
    Matrix::from_fn(rows.len(), rows.len(), |row, column| rows[row][column])
}

/// A symmetric matrix's eigenvalues in descending order, and its eigenvectors.
pub fn eigen(symmetric: &[Vec<f64>]) -> Option<(Vec<f64>, Rows)> {
    let mut vectors = identity(symmetric.len());
    let values = eigenvalues(matrix(symmetric).view(), &mut vectors).ok()?;
    Some((values, transposed(&vectors)))
}

/// The modes of M·a′ + K·a = 0, for two symmetric matrices with which K + `shift`·M is positive definite. Each has its
/// mass m, and the stiffness 1 − `shift`·m. The slowest comes first.
pub fn modes(mass: &[Vec<f64>], stiffness: &[Vec<f64>], shift: f64) -> Option<(Vec<f64>, Rows)> {
    let mut both = stiffness.to_vec();
    add_rows(&mut both, shift, mass);
    let mut factor = matrix(&both);
    cholesky(&mut factor).ok()?;
    let inverse = invert_upper(factor.view());
    let frame = transposed(&Vec::from_iter((0..mass.len()).map(|row| inverse.row(row).to_vec())));
    let (masses, vectors) = eigen(&symmetric_part(&projected(mass, &frame)))?;
    Some((masses, product(&vectors, &frame)))
}

/// With the least shift, from one over a time on, that outweighs whatever grows.
pub fn modes_at_any_shift(
    mass: &[Vec<f64>],
    stiffness: &[Vec<f64>],
    time: f64,
) -> Option<(Vec<f64>, Rows)> {
    (0..20).find_map(|tries| modes(mass, stiffness, libm::pow(4.0, tries.into()) / time))
}

/// Gauss's elimination with partial pivoting. Each row is scaled first, as the equations are in any units.
pub struct Lu {
    rows: Rows,
    /// For each row of the factors, the row that it was, and what scaled that.
    origins: Vec<(usize, f64)>,
}

impl Lu {
    /// `None` if the matrix is singular, or not finite.
    pub fn new(mut rows: Rows) -> Option<Self> {
        let scale = |(origin, row): (usize, &mut Vec<f64>)| {
            let scale = 1.0 / row.iter().fold(0.0, |largest, entry| entry.abs().max(largest));
            row.iter_mut().for_each(|entry| *entry *= scale);
            (origin, scale)
        };
        let mut origins = Vec::from_iter(rows.iter_mut().enumerate().map(scale));
        for column in 0..rows.len() {
            let size = |row: usize| rows[row][column].abs();
            let pivot = (column..rows.len()).max_by(|&a, &b| size(a).total_cmp(&size(b)))?;
            size(pivot).is_normal().then_some(())?;
            rows.swap(column, pivot);
            origins.swap(column, pivot);
            let (done, rest) = rows.split_at_mut(column + 1);
            for row in rest {
                let factor = row[column] / done[column][column];
                row[column] = factor;
                add_scaled(&mut row[column + 1..], -factor, &done[column][column + 1..]);
            }
        }
        Some(Self { rows, origins })
    }

    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let mut x = Vec::from_iter(self.origins.iter().map(|&(row, scale)| scale * right[row]));
        for (index, row) in self.rows.iter().enumerate() {
            x[index] -= dot(&row[..index], &x[..index]);
        }
        for (index, row) in self.rows.iter().enumerate().rev() {
            x[index] = (x[index] - dot(&row[index + 1..], &x[index + 1..])) / row[index];
        }
        x
    }

    /// A⁻¹·B.
    pub fn solve_rows(&self, right: &[Vec<f64>]) -> Rows {
        transposed(&Vec::from_iter(transposed(right).iter().map(|column| self.solve(column))))
    }
}

#[cfg(test)]
mod tests {
    use hcpinn_testing::assert_close;

    use super::*;

    #[test]
    fn a_zero_pivot_and_rows_in_other_units_are_solved() {
        let rows = vec![vec![0.0, 2e-20, 1e-20], vec![1.0, 0.0, 1.0], vec![3e9, 1e9, 0.0]];
        let x = [1.0, -2.0, 3.0];
        assert_close(&Lu::new(rows.clone()).unwrap().solve(&times(&rows, &x)), &x, 1e-14);
        assert!(Lu::new(vec![vec![1.0, 2.0], vec![2.0, 4.0]]).is_none());
    }

    #[test]
    fn two_masses_on_a_spring_have_a_mode_at_rest() {
        let (mass, stiffness) = (identity(2), vec![vec![1.0, -1.0], vec![-1.0, 1.0]]);
        let (masses, vectors) = modes(&mass, &stiffness, 0.5).unwrap();
        let rates = Vec::from_iter(masses.iter().map(|mass| 1.0 / mass - 0.5));
        assert_close(&rates, &[0.0, 2.0], 1e-14);
        assert!((vectors[0][0] - vectors[0][1]).abs() < 1e-14);
    }
}
