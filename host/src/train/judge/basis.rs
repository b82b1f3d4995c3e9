//! Smooth functions that meet the built conditions with zero data, independent of any network: the
//! built B times products of polynomials, or of waves along a periodic axis.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use rayon::prelude::*;

use super::Probe;
use crate::expr::Derivative;
use crate::linalg::{Matrix, ViewMut};
use crate::points::Points;
use crate::problem::Role;
use crate::trial::End;

/// For one unknown, and for all together.
const MOST_FUNCTIONS: (usize, usize) = (240, 720);
/// On a box, and on a shape, where the box's higher polynomials can hardly be told apart.
const HIGHEST_DEGREES: (usize, usize) = (128, 20);

/// A function of s in [−1, 1], with its first two derivatives.
type Jet = [f64; 3];

pub struct Basis<'a> {
    probe: Probe<'a>,
    /// For each function, its degree along each axis.
    degrees: Vec<Vec<usize>>,
    highest: usize,
}

impl<'a> Basis<'a> {
    pub fn new(probe: Probe<'a>) -> Self {
        let dimension = probe.problem.domain.dimension();
        let most = MOST_FUNCTIONS.0.min(MOST_FUNCTIONS.1 / probe.problem.unknowns().len());
        let count =
            |degree: usize| (1..=dimension).fold(1, |count, axis| count * (degree + axis) / axis);
        let limit = if probe.problem.domain.shape.is_some() {
            HIGHEST_DEGREES.1
        } else {
            HIGHEST_DEGREES.0
        };
        let highest = (0..=limit).take_while(|&degree| count(degree) <= most).count() - 1;
        let degrees = (0..dimension).fold(vec![Vec::new()], |partial: Vec<Vec<usize>>, _| {
            let extend = |so_far: Vec<usize>| {
                (0..=highest - so_far.iter().sum::<usize>())
                    .map(move |next| [&so_far[..], &[next]].concat())
            };
            partial.into_iter().flat_map(extend).collect()
        });
        Self { probe, degrees, highest }
    }

    /// For each unknown.
    pub fn functions(&self) -> usize {
        self.degrees.len()
    }

    /// Adds to a row for each of an unknown's functions: Σ coefficient·derivative of it, at each point.
    pub fn apply(
        &self,
        unknown: usize,
        operator: &[(Derivative, Vec<f64>)],
        points: &Points,
        rows: ViewMut<f64>,
    ) {
        let (problem, graph) = (self.probe.problem, self.probe.problem.graph());
        let boundary = self.probe.settled(self.probe.trial.constraints[unknown].boundary(problem));
        let mut on_polynomial = BTreeMap::new();
        for (derivative, coefficients) in operator {
            for (of_boundary, of_polynomial) in derivative.product_rule() {
                let factors = graph.values(graph.derivative(boundary, of_boundary), points);
                let sums =
                    on_polynomial.entry(of_polynomial).or_insert_with(|| vec![0.0; factors.len()]);
                sums.iter_mut()
                    .zip(coefficients.iter().zip(factors))
                    .for_each(|(sum, (c, factor))| *sum += c * factor);
            }
        }
        let (degrees, tables) = (
            &self.degrees,
            Vec::from_iter(
                (0..problem.domain.dimension()).map(|axis| self.table(unknown, axis, points)),
            ),
        );
        rows.par_tiles(1, points.count()).for_each_init(
            Vec::new,
            |term, (function, _, mut row)| {
                for (derivative, coefficients) in &on_polynomial {
                    term.clone_from(coefficients);
                    for (axis, &degree) in degrees[function].iter().enumerate() {
                        let factors = tables[axis][derivative.order_along(axis)].row(degree);
                        term.iter_mut().zip(factors).for_each(|(term, factor)| *term *= factor);
                    }
                    row.row(0).iter_mut().zip(&*term).for_each(|(sum, term)| *sum += term);
                }
            },
        );
    }

    /// By order of derivative: a row for each degree, and a column for each point.
    fn table(&self, unknown: usize, index: usize, points: &Points) -> [Matrix<f64>; 3] {
        let axis = &self.probe.problem.domain.axes[index];
        let flat =
            self.probe.trial.constraints[unknown].ends(self.probe.problem, index).map(End::is_flux);
        let (rate, mut tables) =
            (2.0 / axis.length(), [0; 3].map(|_| Matrix::zeros(self.highest + 1, points.count())));
        let mut polynomials = Vec::new();
        for (column, point) in points.iter().enumerate() {
            let s = rate * (point[index] - axis.low) - 1.0;
            polynomials.clear();
            polynomials.extend(legendre(s, self.highest + 2));
            for degree in 0..=self.highest {
                let jet = if axis.role == Role::Periodic {
                    wave(s, degree)
                } else {
                    flattened(&polynomials, degree, flat)
                };
                for ((table, value), factor) in
                    tables.iter_mut().zip(jet).zip([1.0, rate, rate * rate])
                {
                    table.row_mut(degree)[column] = factor * value;
                }
            }
        }
        tables
    }
}

fn legendre(s: f64, highest: usize) -> impl Iterator<Item = Jet> {
    let next = move |(before, now): &mut (Jet, Jet), degree: usize| {
        let (k, odd) = (degree as f64, (2 * degree + 1) as f64);
        let value = (odd * s * now[0] - k * before[0]) / (k + 1.0);
        (*before, *now) = (*now, [value, before[1] + odd * now[0], before[2] + odd * now[1]]);
        Some(*before)
    };
    (0..=highest).scan(([0.0; 3], [1.0, 0.0, 0.0]), next)
}

/// A Legendre polynomial, with as much of a higher one as takes its slope to zero at the flat ends.
fn flattened(polynomials: &[Jet], degree: usize, flat: [bool; 2]) -> Jet {
    let (higher, sign) = match flat {
        [false, false] => return polynomials[degree],
        [true, true] => (degree + 2, -1.0),
        [is_low, _] => (degree + 1, if is_low { 1.0 } else { -1.0 }),
    };
    let share = sign * (degree * (degree + 1)) as f64 / (higher * (higher + 1)) as f64;
    [0, 1, 2].map(|order| polynomials[degree][order] + share * polynomials[higher][order])
}

/// 1, sin πs, cos πs, sin 2πs, and so on.
fn wave(s: f64, degree: usize) -> Jet {
    let rate = PI * degree.div_ceil(2) as f64;
    let (sine, cosine) = libm::sincos(rate * s);
    let (value, slope) = if degree % 2 == 1 { (sine, cosine) } else { (cosine, -sine) };
    [value, rate * slope, -rate * rate * value]
}
