//! The leading eigenvalues of a small matrix that is not symmetric, with an orthonormal basis for them.

use crate::complex::{Complex, length, times};
use crate::random::Random;
use crate::{Matrix, Qr, add_scaled, dot, norm};

const MOST_SWEEPS: usize = 60;

/// The first `count` eigenvalues by descending `rank` of their real parts. The first k vectors span the space that belongs
/// to the first k of them, as far as those are real.
pub fn partial_schur(
    matrix: &Matrix<f64>,
    count: usize,
    rank: impl Fn(f64) -> f64,
) -> (Vec<Complex>, Vec<Vec<f64>>) {
    let size = matrix.rows();
    let mut values = all_eigenvalues(matrix);
    values.sort_by(|a, b| rank(b[0]).total_cmp(&rank(a[0])));
    values.truncate(count);
    let mut random = Random::new(0);
    let mut deflated = Matrix::from_fn(size, size, |row, column| matrix.row(row)[column]);
    let mut vectors: Vec<Vec<f64>> = Vec::new();
    for &[value, _] in &values {
        let near = value * (1.0 + 1e-11);
        let shifted = Matrix::from_fn(size, size, |column, row| {
            deflated.row(row)[column] - f64::from(row == column) * near
        });
        let qr = Qr::factor(shifted, vec![size; size]);
        let mut vector = Vec::from_iter((0..size).map(|_| random.within(1.0)));
        for _ in 0..3 {
            qr.to_basis(&mut vector);
            qr.solve(&mut vector, &[]);
            orthonormalise(&mut vector, &vectors);
        }
        // From here on, the matrix gives nothing along this vector.
        let mut along = vec![0.0; size];
        (0..size).for_each(|row| add_scaled(&mut along, vector[row], deflated.row(row)));
        (0..size).for_each(|row| add_scaled(deflated.row_mut(row), -vector[row], &along));
        vectors.push(vector);
    }
    (values, vectors)
}

/// The real and the imaginary part of the unit vector that belongs to an eigenvalue, by inverse iteration.
pub fn eigenvector(matrix: &Matrix<f64>, value: Complex) -> [Vec<f64>; 2] {
    let size = matrix.rows();
    let [re, im] = value.map(|part| part * (1.0 + 1e-11));
    let shifted = Matrix::from_fn(2 * size, 2 * size, |column, row| {
        let diagonal = f64::from(row % size == column % size);
        match (row < size, column < size) {
            (true, false) => diagonal * im,
            (false, true) => -diagonal * im,
            _ => matrix.row(row % size)[column % size] - diagonal * re,
        }
    });
    let qr = Qr::factor(shifted, vec![2 * size; 2 * size]);
    let mut random = Random::new(0);
    let mut vector = Vec::from_iter((0..2 * size).map(|_| random.within(1.0)));
    for _ in 0..2 {
        qr.to_basis(&mut vector);
        qr.solve(&mut vector, &[]);
        orthonormalise(&mut vector, &[]);
    }
    let imaginary = vector.split_off(size);
    [vector, imaginary]
}

/// Takes from a vector what some orthonormal ones have of it, and scales it to 1. Returns the length that was left.
pub fn orthonormalise(vector: &mut [f64], others: &[Vec<f64>]) -> f64 {
    for other in others.iter().chain(others) {
        let overlap = dot(other, vector);
        add_scaled(vector, -overlap, other);
    }
    let length = norm(vector);
    vector.iter_mut().for_each(|entry| *entry /= length.max(f64::MIN_POSITIVE));
    length
}

fn plus(a: Complex, factor: f64, b: Complex) -> Complex {
    [a[0] + factor * b[0], a[1] + factor * b[1]]
}

/// The plane rotation that turns (a, b) into (r, 0).
#[derive(Clone, Copy)]
struct Rotation([Complex; 2]);

impl Rotation {
    fn of(a: Complex, b: Complex) -> Self {
        match libm::hypot(length(a), length(b)) {
            0.0 => Self([[1.0, 0.0], [0.0; 2]]),
            whole => Self([a, b].map(|entry| [entry[0] / whole, -entry[1] / whole])),
        }
    }

    fn conjugate(self) -> Self {
        Self(self.0.map(|entry| [entry[0], -entry[1]]))
    }

    fn applied(self, x: Complex, y: Complex) -> [Complex; 2] {
        let [c, s] = self.0;
        let [c_bar, s_bar] = self.conjugate().0;
        [plus(times(c, x), 1.0, times(s, y)), plus(times(c_bar, y), -1.0, times(s_bar, x))]
    }

    /// Turns a row and the one below it, and then the same two columns back, within the leading `size` of both.
    fn turn(self, matrix: &mut [Vec<Complex>], upper: usize, first_column: usize, size: usize) {
        let (above, below) = matrix.split_at_mut(upper + 1);
        for (x, y) in
            above[upper][first_column..size].iter_mut().zip(&mut below[0][first_column..size])
        {
            [*x, *y] = self.applied(*x, *y);
        }
        for row in &mut matrix[..size] {
            [row[upper], row[upper + 1]] = self.conjugate().applied(row[upper], row[upper + 1]);
        }
    }
}

/// By Hessenberg's form and shifted QR, in complex numbers.
pub fn all_eigenvalues(matrix: &Matrix<f64>) -> Vec<Complex> {
    let size = matrix.rows();
    let mut h = Vec::from_iter(
        (0..size).map(|row| Vec::from_iter(matrix.row(row).iter().map(|&entry| [entry, 0.0]))),
    );
    for column in 0..size {
        for upper in (column + 1..size.saturating_sub(1)).rev() {
            Rotation::of(h[upper][column], h[upper + 1][column]).turn(&mut h, upper, column, size);
        }
    }
    let of_row = |last: usize| {
        for sweep in 0..MOST_SWEEPS {
            let is_joined = |row: &usize| {
                length(h[*row][row - 1])
                    > f64::EPSILON * (length(h[*row][*row]) + length(h[row - 1][row - 1]))
            };
            let Some(second) = (1..=last).rev().take_while(is_joined).last() else { break };
            let first = second - 1;
            // A real shift cannot part a complex pair, and any shift can stall.
            let nudge = if sweep % 10 == 9 { length(h[last][last - 1]) } else { 0.0 };
            let shift = plus(wilkinson(&h, last), nudge, [0.6, 0.8]);
            Rotation::of(plus(h[first][first], -1.0, shift), h[second][first]).turn(
                &mut h,
                first,
                first,
                last + 1,
            );
            for upper in second..last {
                Rotation::of(h[upper][upper - 1], h[upper + 1][upper - 1]).turn(
                    &mut h,
                    upper,
                    upper - 1,
                    last + 1,
                );
            }
        }
        h[last][last]
    };
    (0..size).rev().map(of_row).collect()
}

/// The eigenvalue of the last two rows and columns that is nearer to the last entry.
fn wilkinson(h: &[Vec<Complex>], last: usize) -> Complex {
    let half = plus(h[last - 1][last - 1], -1.0, h[last][last]).map(|part| part / 2.0);
    let square = plus(times(half, half), 1.0, times(h[last - 1][last], h[last][last - 1]));
    let [real, imaginary] =
        [1.0, -1.0].map(|sign| ((length(square) + sign * square[0]) / 2.0).sqrt());
    let root = [real, imaginary.copysign(square[1])];
    let [a, b] = [1.0, -1.0].map(|sign| plus(half, sign, root));
    plus(h[last][last], 1.0, if length(a) < length(b) { a } else { b })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triangle_in_another_basis_gives_its_diagonal_with_repeats_and_a_complex_pair() {
        let size = 9;
        let mut random = Random::new(1);
        let mut basis: Vec<Vec<f64>> = Vec::new();
        for _ in 0..size {
            let mut vector = Vec::from_iter((0..size).map(|_| random.within(1.0)));
            orthonormalise(&mut vector, &basis);
            basis.push(vector);
        }
        let diagonal = [5.0, 3.0, 3.0, 2.0, 1.0, 1.0, 0.5, -4.0, 0.1];
        let inner = |row: usize, column: usize| match (row, column) {
            _ if row == column => diagonal[row],
            (1, 2) => 0.0,
            (5, 4) => -0.3,
            _ => f64::from(row < column) * 0.3,
        };
        let entry = |row: usize, column: usize| {
            (0..size * size)
                .map(|k| basis[k / size][row] * inner(k / size, k % size) * basis[k % size][column])
                .sum()
        };
        let matrix = Matrix::from_fn(size, size, entry);
        let (values, vectors) = partial_schur(&matrix, 6, |value| value);
        for (value, expected) in values.iter().zip(diagonal) {
            assert!((value[0] - expected).abs() < 1e-12, "{values:?}");
        }
        assert!((values[4][1].abs() - 0.3).abs() < 1e-12 && values[2][1].abs() < 1e-12);
        let [re, im] = eigenvector(&matrix, values[4]);
        for row in 0..size {
            let image = [&re, &im].map(|part| dot(matrix.row(row), part));
            assert!(length(plus(image, -1.0, times(values[4], [re[row], im[row]]))) < 1e-10);
        }
        for vector in &vectors[..4] {
            let mut image = Vec::from_iter((0..size).map(|row| dot(matrix.row(row), vector)));
            assert!(orthonormalise(&mut image, &vectors[..4]) < 1e-10);
        }
    }
}
