//! Polynomials of some total degree on a box or on one of its faces, as products of Legendre's.
//!
//! They are orthonormal in the mean, and ordered by degree, so those of a lower degree are a prefix.

use std::sync::OnceLock;

use hcpinn_algebra::{Matrix, Rule, Update, add_scaled, dot, gauss, gemm};
use hcpinn_model::tiled::Patch;
use hcpinn_problem::expr::Interval;

use crate::geometry::Cloud;

/// A function's degree along each axis.
pub type Index = [usize; 3];

/// No space has this degree.
const DEGREES: usize = 16;

/// How many polynomials of up to this degree there are in so many variables.
pub fn count(variables: usize, degree: usize) -> usize {
    (1..=variables).fold(1, |count, variable| count * (degree + variable) / variable)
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

/// The polynomials on a box or a face, with a Gauss rule for their products.
pub struct Space {
    pub indices: Vec<Index>,
    /// Each point's ξ, which is 0 across a face, and its share.
    pub places: Cloud,
    /// A row for each function, and the same times the shares.
    table: Matrix<f64>,
    weighted: Matrix<f64>,
    /// For each axis, the entries of the derivative by ξ: its row, its column and its value.
    pub derivatives: Vec<Vec<(usize, usize, f64)>>,
}

/// A coefficient between two spaces.
pub enum Mass {
    Constant(f64),
    Varying(Matrix<f64>),
}

impl Space {
    fn new(dimension: usize, flat: Option<usize>, degree: usize, points: usize) -> Self {
        let highest = |axis: usize| if axis < dimension && Some(axis) != flat { degree } else { 0 };
        let pairs = (0..=highest(0)).flat_map(|a| (0..=highest(1)).map(move |b| (a, b)));
        let mut indices =
            Vec::from_iter(pairs.flat_map(|(a, b)| (0..=highest(2)).map(move |c| [a, b, c])));
        indices.retain(|index| index.iter().sum::<usize>() <= degree);
        indices.sort_by_key(|index| index.iter().sum::<usize>());
        let rule = |axis| if Some(axis) == flat { vec![(0.0, 1.0)] } else { gauss(points) };
        let places = Cloud::grid(&Vec::from_iter((0..dimension).map(rule)));
        let along = |places: &Vec<f64>| {
            Vec::from_iter(places.iter().map(|&at| Vec::from_iter(legendre(at, degree))))
        };
        let factors = Vec::from_iter(places.axes.iter().map(along));
        let value = |function: usize, point: usize| -> f64 {
            factors
                .iter()
                .zip(indices[function])
                .map(|(factors, degree)| factors[point][degree])
                .product()
        };
        let table = Matrix::from_fn(indices.len(), places.count(), value);
        Self {
            weighted: Matrix::from_fn(indices.len(), places.count(), |row, point| {
                table.row(row)[point] * places.weights[point]
            }),
            derivatives: (0..dimension).map(|axis| derivative(&indices, axis)).collect(),
            table,
            indices,
            places,
        }
    }

    /// At each point, of the polynomial with these first weights.
    pub fn values(&self, weights: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; self.places.count()];
        weights
            .iter()
            .enumerate()
            .for_each(|(row, &weight)| add_scaled(&mut values, weight, self.table.row(row)));
        values
    }

    /// The first weights of a function with these values.
    pub fn moments(&self, values: &[f64], count: usize) -> Vec<f64> {
        (0..count).map(|row| dot(self.weighted.row(row), values)).collect()
    }

    pub fn mean(&self, values: &[f64]) -> f64 {
        dot(&self.places.weights, values)
    }

    /// The means of a coefficient times each two of the first functions.
    pub fn mass(&self, coefficient: &[f64], count: usize) -> Mass {
        if coefficient.iter().all(|&value| value == coefficient[0]) {
            return Mass::Constant(coefficient[0]);
        }
        let scaled = Matrix::from_fn(count, coefficient.len(), |row, point| {
            self.weighted.row(row)[point] * coefficient[point]
        });
        let mut mass = Matrix::zeros(count, count);
        let functions = self.table.view().part(0..count, 0..coefficient.len());
        gemm(mass.view_mut(), Update::Replace, scaled.view(), functions.transposed());
        Mass::Varying(mass)
    }

    /// The first weights of a polynomial's derivative along an axis, on which the box has this width.
    pub fn slope(&self, weights: &[f64], axis: usize, width: f64, count: usize) -> Vec<f64> {
        let mut slope = vec![0.0; count];
        for &(row, column, value) in &self.derivatives[axis] {
            slope[row] += 2.0 / width * value * weights[column];
        }
        slope
    }
}

fn derivative(indices: &[Index], axis: usize) -> Vec<(usize, usize, f64)> {
    let entries = indices.iter().enumerate().flat_map(|(column, &index)| {
        (0..index[axis]).rev().step_by(2).filter_map(move |degree| {
            let mut lower = index;
            lower[axis] = degree;
            let row = indices.iter().position(|&other| other == lower)?;
            Some((row, column, (((2 * degree + 1) * (2 * index[axis] + 1)) as f64).sqrt()))
        })
    });
    entries.collect()
}

/// Every space in one dimension, each made when it is first needed.
pub struct Spaces {
    pub dimension: usize,
    least_points: usize,
    made: Vec<[OnceLock<Space>; 4]>,
    rules: Vec<Rule>,
}

impl Spaces {
    /// A space has a point more along each axis than its degree, and at least so many.
    pub fn new(dimension: usize, least_points: usize) -> Self {
        let made = (0..DEGREES).map(|_| Default::default()).collect();
        Self { dimension, least_points, made, rules: (1..=DEGREES).map(gauss).collect() }
    }

    pub fn on_box(&self, degree: usize) -> &Space {
        self.space(degree, None)
    }

    pub fn on_face(&self, degree: usize, axis: usize) -> &Space {
        self.space(degree, Some(axis))
    }

    fn space(&self, degree: usize, flat: Option<usize>) -> &Space {
        let points = self.least_points.max(degree + 1);
        self.made[degree][flat.unwrap_or(3)]
            .get_or_init(|| Space::new(self.dimension, flat, degree, points))
    }

    /// The degree of a polynomial with so many weights.
    pub fn degree_of(&self, weights: usize) -> usize {
        (0..DEGREES).take_while(|&degree| count(self.dimension, degree) < weights).count()
    }

    /// Projects the polynomials of a patch onto some functions of a box or a face within it. It has a row for each of those.
    pub fn restriction(
        &self,
        patch: &Patch,
        degree: usize,
        part: &[Interval],
        onto: &[Index],
    ) -> Matrix<f64> {
        let size = onto.last().map_or(0, |last| last.iter().sum::<usize>()).max(degree) + 1;
        let along = |axis: usize| {
            let mut map = [[0.0; DEGREES]; DEGREES];
            if part.get(axis) == patch.bounds.get(axis) {
                (0..size).for_each(|degree| map[degree][degree] = 1.0);
                return map;
            }
            let [low, high] =
                [part[axis].low, part[axis].high].map(|end| patch.place_of(axis, end));
            for &(place, share) in &self.rules[if low == high { 0 } else { size - 1 }] {
                let outer = Vec::from_iter(legendre(
                    (low + high) / 2.0 + place * (high - low) / 2.0,
                    degree,
                ));
                // A function has no part of a higher degree.
                for (row, inner) in legendre(place, degree).enumerate() {
                    add_scaled(&mut map[row][row..=degree], share * inner, &outer[row..]);
                }
            }
            map
        };
        let [x, y, z] = [0, 1, 2].map(along);
        let from = &self.on_box(degree).indices;
        let mut matrix = Matrix::zeros(onto.len(), from.len());
        for (row, to) in onto.iter().enumerate() {
            let (x, y, z) = (&x[to[0]], &y[to[1]], &z[to[2]]);
            matrix
                .row_mut(row)
                .iter_mut()
                .zip(from)
                .for_each(|(entry, from)| *entry = x[from[0]] * y[from[1]] * z[from[2]]);
        }
        matrix
    }
}

pub fn times(matrix: &Matrix<f64>, vector: &[f64]) -> Vec<f64> {
    (0..matrix.rows()).map(|row| dot(&matrix.row(row)[..vector.len()], vector)).collect()
}

/// `sum += factor · matrixᵀ · vector`, as far as the sum and the vector go.
pub fn add_transposed(sum: &mut [f64], factor: f64, matrix: &Matrix<f64>, vector: &[f64]) {
    let count = sum.len();
    vector
        .iter()
        .enumerate()
        .for_each(|(row, &entry)| add_scaled(sum, factor * entry, &matrix.row(row)[..count]));
}
