//! The functions that every patch has, and the points at which most are tested.

use std::f64::consts::PI;
use std::sync::Arc;

use hcpinn_algebra::{Matrix, Staircase, Update, View, add_scaled, product};
use hcpinn_model::tiled::Family;

use crate::quadrature::{Cloud, Rule, gauss};
use crate::sample::Sample;

/// A product of functions is solved for if its degrees, each over the highest, are within this length.
const RADIUS: f64 = 1.1;

/// One axis's functions, and how to find their weights from values.
pub struct Line {
    pub family: Family,
    /// Chebyshev's points, one for each function.
    pub nodes: Vec<f64>,
    /// For each node, the weights of the function that is 1 there and 0 at the others.
    cardinals: Matrix<f64>,
}

impl Line {
    pub fn new(neurons: usize) -> Self {
        let family = Family::new(neurons);
        let count = family.functions();
        let nodes = Vec::from_iter(
            (0..count).map(|node| -libm::cos(PI * (node as f64 + 0.5) / count as f64)),
        );
        let qr = Staircase::factor(family.at(&nodes, 0), vec![count; count]);
        let mut cardinals = Matrix::zeros(count, count);
        for node in 0..count {
            let row = cardinals.row_mut(node);
            row[node] = 1.0;
            qr.to_basis(row);
            qr.solve(row, &[]);
        }
        Self { family, nodes, cardinals }
    }

    pub fn cardinals(&self) -> &Matrix<f64> {
        &self.cardinals
    }

    /// For each row of values at the nodes, the weights that give them.
    pub fn weights_of(&self, values: &Matrix<f64>) -> Matrix<f64> {
        let mut weights = Matrix::zeros(values.rows(), self.nodes.len());
        for row in 0..values.rows() {
            values.row(row).iter().enumerate().for_each(|(node, &value)| {
                add_scaled(weights.row_mut(row), value, self.cardinals.row(node))
            });
        }
        weights
    }
}

pub struct Basis {
    pub neurons: Vec<usize>,
    pub lines: Vec<Line>,
    families: Vec<Family>,
    orders: Vec<usize>,
    /// The functions that are solved for, by their places in the grid of all products. Those in
    /// its far corner are left out, as a smooth solution has next to nothing of them.
    pub solved: Vec<usize>,
    /// For each of those, how far out it lies, from 0 to about 1.
    pub reach: Vec<f64>,
    /// For each axis, the outermost of them in its direction.
    pub tails: Vec<Vec<usize>>,
    /// Gauss's rules, by their numbers of points.
    rules: Vec<Rule>,
    pub inside: Arc<Sample>,
    /// For each axis, on its low and its high face.
    pub faces: Vec<[Arc<Sample>; 2]>,
}

impl Basis {
    /// `orders` are those of the highest derivatives along each axis.
    pub fn new(neurons: Vec<usize>, orders: &[usize]) -> Self {
        let lines = Vec::from_iter(neurons.iter().map(|&neurons| Line::new(neurons)));
        let families = Vec::from_iter(lines.iter().map(|line| line.family.clone()));
        let rules = Vec::from_iter((0..=neurons.iter().max().unwrap_or(&0) + 2).map(gauss));
        let degrees = Cloud::grid(&Vec::from_iter(
            neurons
                .iter()
                .map(|&neurons| (0..=neurons).map(|degree| (degree as f64, 1.0)).collect()),
        ));
        let reach_with = |function: usize, more: Option<usize>| {
            let each = degrees.point(function).zip(&neurons).enumerate();
            let shares = Vec::from_iter(each.map(|(axis, (degree, &most))| {
                (degree + if more == Some(axis) { 2.0 } else { 0.0 }) / most as f64
            }));
            let length = shares.iter().map(|share| share * share).sum::<f64>().sqrt();
            shares.into_iter().fold(length / RADIUS, f64::max)
        };
        let solved = Vec::from_iter(
            (0..degrees.count()).filter(|&function| reach_with(function, None) <= 1.0),
        );
        let is_tail = |function: usize, axis: usize| {
            let share = |axis: usize| degrees.axes[axis][function] / neurons[axis] as f64;
            reach_with(function, Some(axis)) > 1.0
                && (0..neurons.len()).all(|other| share(other) <= share(axis))
        };
        let sample = |flat: Option<(usize, f64)>| {
            let along = |(axis, &neurons): (usize, &usize)| match flat {
                Some((flat, place)) if flat == axis => vec![(place, 1.0)],
                Some(_) => rules[neurons + 1].clone(),
                None => rules[neurons + 2].clone(),
            };
            Arc::new(Sample::new(
                &families,
                orders,
                Cloud::grid(&Vec::from_iter(neurons.iter().enumerate().map(along))),
            ))
        };
        Self {
            reach: solved.iter().map(|&function| reach_with(function, None)).collect(),
            tails: (0..neurons.len())
                .map(|axis| {
                    solved.iter().copied().filter(|&function| is_tail(function, axis)).collect()
                })
                .collect(),
            inside: sample(None),
            faces: (0..neurons.len())
                .map(|axis| [-1.0, 1.0].map(|place| sample(Some((axis, place)))))
                .collect(),
            orders: orders.to_vec(),
            neurons,
            lines,
            families,
            solved,
            rules,
        }
    }

    /// How many weights an unknown has on a patch.
    pub fn functions(&self) -> usize {
        self.counts().iter().product()
    }

    pub fn counts(&self) -> Vec<usize> {
        self.families.iter().map(Family::functions).collect()
    }

    pub fn rule(&self, points: usize) -> &Rule {
        &self.rules[points]
    }

    pub fn sample(&self, places: Cloud) -> Sample {
        Sample::new(&self.families, &self.orders, places)
    }
}

/// Changes a grid of numbers along each axis in turn, where a map has a row for each old entry.
pub fn transform<'a>(grid: &[f64], maps: impl IntoIterator<Item = &'a Matrix<f64>>) -> Vec<f64> {
    // Each step takes the slowest axis and makes it the fastest, so the order comes round again.
    maps.into_iter().fold(grid.to_vec(), |old, map| {
        let rest = old.len() / map.rows();
        let mut new = Matrix::zeros(rest, map.columns());
        let old = View::new(&old, rest).transposed();
        product(new.padded_mut(), Update::Replace, old, map.padded());
        new.entries()
    })
}
