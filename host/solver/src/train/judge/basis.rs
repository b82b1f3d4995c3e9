//! Smooth functions that meet the built conditions with zero data, independent of any network: the
//! built B times products of polynomials, or of waves along a periodic axis.

use std::array;
use std::collections::BTreeMap;

use hcpinn_algebra::{ViewMut, vectorised};
use hcpinn_problem::expr::Derivative;
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::points::Points;
use rayon::prelude::*;

use super::family::{Family, STRIP, Strip};
use crate::train::Probe;
use crate::trial::End;

const MOST_FOR_AN_UNKNOWN: usize = 240;
const MOST_IN_ALL: usize = 720;
const HIGHEST_DEGREE_ON_A_BOX: usize = 128;
/// There the box's higher polynomials can hardly be told apart.
const HIGHEST_DEGREE_ON_A_SHAPE: usize = 20;

pub struct Basis<'a> {
    probe: Probe<'a>,
    /// For each function, its degree along each axis.
    degrees: Vec<Vec<usize>>,
    highest: usize,
}

impl<'a> Basis<'a> {
    pub fn new(probe: Probe<'a>) -> Self {
        let dimension = probe.problem.domain.dimension();
        let most = MOST_FOR_AN_UNKNOWN.min(MOST_IN_ALL / probe.problem.unknowns().len());
        let count =
            |degree: usize| (1..=dimension).fold(1, |count, axis| count * (degree + axis) / axis);
        let limit = if probe.problem.domain.shape.is_some() {
            HIGHEST_DEGREE_ON_A_SHAPE
        } else {
            HIGHEST_DEGREE_ON_A_BOX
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

    /// The operator on B·p as one on the polynomial p alone, by the product rule.
    fn without_b(
        &self,
        unknown: UnknownId,
        operator: &[(Derivative, Vec<f64>)],
        points: &Points,
    ) -> BTreeMap<Derivative, Vec<f64>> {
        let problem = self.probe.problem;
        let graph = problem.graph();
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
        on_polynomial
    }

    /// Writes a row for each of an unknown's functions: Σ coefficient·derivative of it, at each point.
    pub fn apply(
        &self,
        unknown: UnknownId,
        operator: &[(Derivative, Vec<f64>)],
        points: &Points,
        rows: ViewMut<f64>,
    ) {
        let problem = self.probe.problem;
        let on_polynomial = self.without_b(unknown, operator, points);
        let dimension = problem.domain.dimension();
        let degrees = &self.degrees;
        let families =
            Vec::from_iter(problem.domain.axes.iter().enumerate().map(|(index, axis)| Family {
                axis,
                flat: self.probe.trial.constraints[unknown].ends(problem, index).map(End::is_flux),
                highest: self.highest,
            }));
        let orders = Vec::from_iter(on_polynomial.keys().map(|derivative| {
            Vec::from_iter((0..dimension).map(|axis| derivative.order_along(axis)))
        }));
        rows.par_tiles(degrees.len(), STRIP).for_each(|(_, first, mut strip)| {
            let width = strip.columns();
            let index = |lane: usize| first + lane.min(width - 1);
            let terms: Vec<Strip> = on_polynomial
                .values()
                .map(|sums| array::from_fn(|lane| sums[index(lane)]))
                .collect();
            let tables = Vec::from_iter(families.iter().enumerate().map(|(axis, family)| {
                family.at(array::from_fn(|lane| points.point(index(lane))[axis]))
            }));
            vectorised(
                #[inline(always)]
                || {
                    for (function, degrees) in degrees.iter().enumerate() {
                        let mut sums = [0.0; STRIP];
                        for (&(mut term), orders) in terms.iter().zip(&orders) {
                            for ((table, &degree), &order) in tables.iter().zip(degrees).zip(orders)
                            {
                                term.iter_mut()
                                    .zip(&table[degree][order])
                                    .for_each(|(term, factor)| *term *= factor);
                            }
                            sums.iter_mut().zip(&term).for_each(|(sum, term)| *sum += term);
                        }
                        match <&mut Strip>::try_from(strip.row(function)) {
                            Ok(whole) => *whole = sums,
                            Err(_) => strip.row(function).copy_from_slice(&sums[..width]),
                        }
                    }
                },
            );
        });
    }
}
