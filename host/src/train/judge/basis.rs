//! Smooth functions that meet the conditions with zero data, independent of any network: the
//! built B times products of Legendre polynomials.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::expr::Derivative;
use crate::linalg::Matrix;
use crate::points::Points;
use crate::problem::Problem;
use crate::trial::built_boundary;

const MOST_FUNCTIONS: usize = 240;
const HIGHEST_DEGREE: usize = 128;

pub struct Basis<'a> {
    problem: &'a Problem,
    points: &'a Points,
    /// For each function, its degree along each axis.
    degrees: Vec<Vec<usize>>,
    /// By axis and order of derivative: a row for each degree, and a column for each point.
    tables: Vec<[Matrix<f64>; 3]>,
}

impl<'a> Basis<'a> {
    pub fn new(problem: &'a Problem, points: &'a Points) -> Self {
        let dimension = points.dimension();
        let count =
            |degree: usize| (1..=dimension).fold(1, |count, axis| count * (degree + axis) / axis);
        let highest =
            (0..=HIGHEST_DEGREE).take_while(|&degree| count(degree) <= MOST_FUNCTIONS).count() - 1;
        let degrees = (0..dimension).fold(vec![Vec::new()], |partial: Vec<Vec<usize>>, _| {
            let extend = |so_far: Vec<usize>| {
                (0..=highest - so_far.iter().sum::<usize>())
                    .map(move |next| [&so_far[..], &[next]].concat())
            };
            partial.into_iter().flat_map(extend).collect()
        });
        let tables = problem.domain.axes.iter().enumerate().map(|(index, axis)| {
            let scaled: Vec<f64> = points
                .iter()
                .map(|point| 2.0 * (point[index] - axis.low) / axis.length() - 1.0)
                .collect();
            legendre(&scaled, highest, 2.0 / axis.length())
        });
        Self { problem, points, degrees, tables: tables.collect() }
    }

    /// A row for each function: Σ coefficient·derivative of it, at each point.
    pub fn apply(&self, operator: &[(Derivative, Vec<f64>)]) -> Matrix<f64> {
        let (graph, boundary) = (self.problem.graph(), built_boundary(self.problem));
        let mut on_polynomial = BTreeMap::new();
        for (derivative, coefficients) in operator {
            for (of_boundary, of_polynomial) in derivative.product_rule() {
                let factors = graph.values(graph.derivative(boundary, of_boundary), self.points);
                let sums =
                    on_polynomial.entry(of_polynomial).or_insert_with(|| vec![0.0; factors.len()]);
                sums.iter_mut()
                    .zip(coefficients.iter().zip(factors))
                    .for_each(|(sum, (c, factor))| *sum += c * factor);
            }
        }
        let (degrees, tables) = (&self.degrees, &self.tables);
        let mut rows = Matrix::zeros(degrees.len(), self.points.count());
        rows.view_mut().par_tiles(1, self.points.count()).for_each_init(
            Vec::new,
            |term, (function, _, mut row)| {
                for (derivative, coefficients) in &on_polynomial {
                    term.clone_from(coefficients);
                    for (axis, &degree) in degrees[function].iter().enumerate() {
                        let order = derivative.axes().filter(|&along| along == axis).count();
                        term.iter_mut()
                            .zip(tables[axis][order].row(degree))
                            .for_each(|(term, factor)| *term *= factor);
                    }
                    row.row(0).iter_mut().zip(&*term).for_each(|(sum, term)| *sum += term);
                }
            },
        );
        rows
    }
}

/// Pₖ(s) and its first two derivatives by x, where ds/dx is `rate`.
fn legendre(s: &[f64], highest: usize, rate: f64) -> [Matrix<f64>; 3] {
    let mut tables = [0; 3].map(|_| Matrix::zeros(highest + 1, s.len()));
    for (point, &s) in s.iter().enumerate() {
        let (mut before, mut now) = ([0.0; 3], [1.0, 0.0, 0.0]);
        for degree in 0..=highest {
            tables
                .iter_mut()
                .zip(now)
                .for_each(|(table, value)| table.row_mut(degree)[point] = value);
            let (k, odd) = (degree as f64, (2 * degree + 1) as f64);
            let value = (odd * s * now[0] - k * before[0]) / (k + 1.0);
            (before, now) =
                (now, [value, before[1] + odd * rate * now[0], before[2] + odd * rate * now[1]]);
        }
    }
    tables
}
