//! Products of Legendre's polynomials, of some total degree.
//!
//! They are orthonormal in the mean over [−1, 1] along each axis, and ordered by degree, so those of a lower degree are a prefix.

use hcpinn_algebra::{Matrix, add_scaled, dot};
pub use hcpinn_model::tiled::function_count as count;

/// A function's degree along each axis.
pub type Index = [usize; 3];

/// No space has this degree.
pub const DEGREES: usize = 16;

/// The degree of a polynomial with so many weights.
pub fn degree_of(variables: usize, weights: usize) -> usize {
    (0..DEGREES).take_while(|&degree| count(variables, degree) < weights).count()
}

/// Those of each degree up to the highest, at one ξ.
pub fn legendre(place: f64, highest: usize) -> impl Iterator<Item = f64> {
    let (mut before, mut now) = (0.0, 1.0);
    (0..=highest).map(move |degree| {
        let degree = degree as f64;
        let value = now * (2.0 * degree + 1.0).sqrt();
        (before, now) =
            (now, ((2.0 * degree + 1.0) * place * now - degree * before) / (degree + 1.0));
        value
    })
}

/// Those that vary only along some axes.
pub fn indices(varies_along: impl Fn(usize) -> bool, degree: usize) -> Vec<Index> {
    let highest = |axis: usize| if varies_along(axis) { degree } else { 0 };
    let pairs = (0..=highest(0)).flat_map(|a| (0..=highest(1)).map(move |b| (a, b)));
    let mut indices =
        Vec::from_iter(pairs.flat_map(|(a, b)| (0..=highest(2)).map(move |c| [a, b, c])));
    indices.retain(|index| index.iter().sum::<usize>() <= degree);
    indices.sort_by_key(|index| index.iter().sum::<usize>());
    indices
}

/// Among all the products with so many degrees along each axis, the last one fastest.
pub fn place_in_grid(index: &[usize], degrees: usize) -> usize {
    index.iter().fold(0, |place, degree| place * degrees + degree)
}

/// A row for each function, at points that have a list of ξ for each axis.
pub fn products(indices: &[Index], axes: &[Vec<f64>]) -> Matrix<f64> {
    let highest = indices.last().map_or(0, |last| last.iter().sum());
    let along = |places: &Vec<f64>| {
        let mut rows = vec![vec![1.0; places.len()], places.clone()];
        for degree in 1..highest {
            let [rise, fall] = [2 * degree + 1, degree].map(|it| it as f64 / (degree + 1) as f64);
            let each = places.iter().zip(&rows[degree]).zip(&rows[degree - 1]);
            rows.push(each.map(|((at, now), before)| rise * at * now - fall * before).collect());
        }
        for (degree, row) in rows.iter_mut().enumerate() {
            let norm = ((2 * degree + 1) as f64).sqrt();
            row.iter_mut().for_each(|value| *value *= norm);
        }
        rows
    };
    let factors = Vec::from_iter(axes.iter().map(along));
    let mut table = Matrix::zeros(indices.len(), axes[0].len());
    for (function, index) in indices.iter().enumerate() {
        let row = table.row_mut(function);
        row.copy_from_slice(&factors[0][index[0]]);
        for (factors, &degree) in factors.iter().zip(index).skip(1).filter(|found| *found.1 > 0) {
            row.iter_mut().zip(&factors[degree]).for_each(|(value, factor)| *value *= factor);
        }
    }
    table
}

/// From a polynomial's weights to the first `rows` of its derivative by ξ.
pub fn derivative(indices: &[Index], axis: usize, rows: usize) -> Matrix<f64> {
    Matrix::from_fn(rows, indices.len(), |row, column| {
        let (lower, index) = (indices[row], indices[column]);
        let is_coupled = lower[axis] < index[axis]
            && (index[axis] - lower[axis]) % 2 == 1
            && (0..3).all(|other| other == axis || lower[other] == index[other]);
        let square = (2 * lower[axis] + 1) * (2 * index[axis] + 1);
        if is_coupled { (square as f64).sqrt() } else { 0.0 }
    })
}

pub fn times(matrix: &Matrix<f64>, vector: &[f64]) -> Vec<f64> {
    (0..matrix.rows()).map(|row| dot(&matrix.row(row)[..vector.len()], vector)).collect()
}

/// `sum += factor · matrixᵀ · vector`, as far as the sum and the vector go.
pub fn add_transposed(sum: &mut [f64], factor: f64, matrix: &Matrix<f64>, vector: &[f64]) {
    let count = sum.len();
    for (row, &entry) in vector.iter().enumerate().filter(|found| *found.1 != 0.0) {
        add_scaled(sum, factor * entry, &matrix.row(row)[..count]);
    }
}

/// `matrixᵀ · vector`, as far as the vector goes.
pub fn transposed_times(matrix: &Matrix<f64>, vector: &[f64]) -> Vec<f64> {
    let mut sum = vec![0.0; matrix.columns()];
    add_transposed(&mut sum, 1.0, matrix, vector);
    sum
}
