//! The functions that every patch has, and the points at which most are tested.

use std::sync::Arc;

use hcpinn_model::tiled::Family;
use hcpinn_problem::ids::{Id, UnknownId};

use super::sample::Sample;
use crate::geometry::{Cloud, Rules};
use crate::interpolation::{Line, transform};

/// A product of functions is solved for if its degrees, each over the highest, are within this length.
const RADIUS: f64 = 1.1;

pub struct Basis {
    pub degrees: Vec<usize>,
    pub lines: Vec<Line>,
    families: Vec<Family>,
    orders: Vec<usize>,
    /// The functions that are solved for, by their places in the grid of all products. Those in
    /// its far corner are left out, as a smooth solution has next to nothing of them.
    pub solved: Vec<usize>,
    /// For each of those, its degree beside the highest, from 0 to 1.
    pub relative_degrees: Vec<f64>,
    /// For each axis, the outermost of them in its direction.
    pub tails: Vec<Vec<usize>>,
    pub rules: Rules,
    pub inside: Arc<Sample>,
    /// For each axis, on its low and its high face.
    pub faces: Vec<[Arc<Sample>; 2]>,
}

impl Basis {
    /// `orders` are those of the highest derivatives along each axis.
    pub fn new(degrees: Vec<usize>, orders: &[usize]) -> Self {
        let lines = Vec::from_iter(degrees.iter().map(|&degree| Line::new(degree)));
        let families = Vec::from_iter(lines.iter().map(|line| line.family.clone()));
        let rules = Rules::new(&degrees);
        let grid = Cloud::grid(&Vec::from_iter(
            degrees
                .iter()
                .map(|&highest| (0..=highest).map(|degree| (degree as f64, 1.0)).collect()),
        ));
        let relative_degree = |function: usize, more: Option<usize>| {
            let each = grid.point(function).zip(&degrees).enumerate();
            let shares = Vec::from_iter(each.map(|(axis, (degree, &most))| {
                (degree + if more == Some(axis) { 2.0 } else { 0.0 }) / most as f64
            }));
            let length = shares.iter().map(|share| share * share).sum::<f64>().sqrt();
            shares.into_iter().fold(length / RADIUS, f64::max)
        };
        let solved = Vec::from_iter(
            (0..grid.count()).filter(|&function| relative_degree(function, None) <= 1.0),
        );
        let is_tail = |function: usize, axis: usize| {
            let share = |axis: usize| grid.axes[axis][function] / degrees[axis] as f64;
            relative_degree(function, Some(axis)) > 1.0
                && (0..degrees.len()).all(|other| share(other) <= share(axis))
        };
        let sample = |flat: Option<(usize, f64)>| {
            let along = |axis: usize| match flat {
                Some((flat, place)) if flat == axis => vec![(place, 1.0)],
                Some(_) => rules.along(axis, 1).clone(),
                None => rules.along(axis, 2).clone(),
            };
            Arc::new(Sample::new(
                &families,
                orders,
                Cloud::grid(&Vec::from_iter((0..degrees.len()).map(along))),
            ))
        };
        Self {
            relative_degrees: solved
                .iter()
                .map(|&function| relative_degree(function, None))
                .collect(),
            tails: (0..degrees.len())
                .map(|axis| {
                    solved.iter().copied().filter(|&function| is_tail(function, axis)).collect()
                })
                .collect(),
            inside: sample(None),
            faces: (0..degrees.len())
                .map(|axis| [-1.0, 1.0].map(|place| sample(Some((axis, place)))))
                .collect(),
            orders: orders.to_vec(),
            degrees,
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

    /// An unknown's among a patch's weights.
    pub fn of_unknown<'a>(&self, weights: &'a [f64], unknown: UnknownId) -> &'a [f64] {
        &weights[unknown.position() * self.functions()..][..self.functions()]
    }

    /// The degree along an axis of each of a patch's weights.
    pub fn degree_along(&self, axis: usize) -> impl Fn(usize) -> usize + use<> {
        let counts = self.counts();
        let stride: usize = counts[axis + 1..].iter().product();
        move |index| index / stride % counts[axis]
    }

    /// The weights that give these values on the grid of the lines' nodes.
    pub fn interpolate(&self, values: &[f64]) -> Vec<f64> {
        transform(values, self.lines.iter().map(Line::cardinals))
    }

    /// With zero for each function that is not solved for.
    pub fn truncate(&self, weights: Vec<f64>) -> Vec<f64> {
        let mut kept = vec![0.0; weights.len()];
        for first in (0..weights.len()).step_by(self.functions()) {
            self.solved
                .iter()
                .for_each(|&function| kept[first + function] = weights[first + function]);
        }
        kept
    }

    pub fn sample(&self, places: Cloud) -> Sample {
        Sample::new(&self.families, &self.orders, places)
    }
}
