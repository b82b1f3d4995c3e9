//! Ranged parameters. The problem is solved for a grid of their values, all on one mesh, and
//! those solutions are interpolated along each piece of each range. Two values serve for a
//! parameter that the solution is linear in.

use hcpinn_algebra::{Matrix, dot};
use hcpinn_model::tiled::{Scale, piece_of};
use hcpinn_problem::Domain;
use hcpinn_problem::expr::Expr;

use crate::geometry::Cloud;
use crate::interpolation::{Line, transform};
use crate::weights::{Weights, add_weights, zeros_like};

/// One problem of a family: the values of the parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    pub ranged: Vec<f64>,
    pub fitted: Vec<f64>,
    /// 1, or less on the way from the problem that is linearised about the guess.
    pub nonlinearity: f64,
    /// Whether one source, with a part of every function in it, stands for all the data of a linear problem.
    pub is_probe: bool,
    /// For hybrid elements: each nonlocal term, with the value that it is held at.
    pub totals: Vec<(Expr, f64)>,
    pub step: Option<Step>,
}

/// For an implicit step of hybrid elements, in which u_t = `rate`·(u − `past`).
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub rate: f64,
    pub past: Weights,
}

impl Instance {
    pub fn new(ranged: Vec<f64>, fitted: Vec<f64>) -> Self {
        Self { ranged, fitted, nonlinearity: 1.0, is_probe: false, totals: Vec::new(), step: None }
    }

    /// An eigenproblem holds its eigenvalue as its one fitted parameter.
    pub fn of_eigenvalue(eigenvalue: f64) -> Self {
        Self::new(Vec::new(), vec![eigenvalue])
    }
}

/// How finely a range is solved.
#[derive(Clone, Debug, PartialEq)]
pub struct Division {
    /// On each piece.
    pub degree: usize,
    /// The first value of each piece but the first.
    pub breaks: Vec<f64>,
}

impl Division {
    /// How many values of the parameter it takes.
    pub fn values(&self) -> usize {
        (self.degree + 1) * (self.breaks.len() + 1)
    }
}

pub struct Range {
    pub division: Division,
    pub line: Line,
    /// By piece.
    pub scales: Vec<Scale>,
    /// As the line's, for each piece in turn.
    pub cardinals: Matrix<f64>,
}

impl Range {
    pub fn piece_of(&self, value: f64) -> usize {
        piece_of(&self.division.breaks, value)
    }

    pub fn middles(&self) -> Vec<f64> {
        self.scales.iter().map(|scale| scale.value_at(0.0)).collect()
    }

    fn values(&self) -> impl Iterator<Item = f64> {
        self.scales
            .iter()
            .flat_map(|scale| self.line.nodes.iter().map(|&node| scale.value_at(node)))
    }
}

/// The sizes of a solution's weights along one range.
#[derive(Clone)]
pub struct Spectrum {
    /// For each piece, by degree.
    pub pieces: Vec<Vec<f64>>,
}

impl Spectrum {
    /// For each degree, the largest among the pieces.
    pub fn envelope(&self) -> Vec<f64> {
        let largest = |degree: usize| self.pieces.iter().map(|of| of[degree]).fold(0.0, f64::max);
        (0..self.pieces[0].len()).map(largest).collect()
    }

    /// The last two degrees of each piece.
    pub fn tails(&self) -> impl Iterator<Item = f64> {
        self.pieces.iter().map(|sizes| sizes[sizes.len() - 2..].iter().sum())
    }

    pub fn tail(&self) -> f64 {
        self.tails().fold(0.0, f64::max)
    }

    /// About what the next degrees would add. A few held-out values can all miss the place where that is.
    pub fn remainder(&self) -> f64 {
        const NEXT_DEGREES: f64 = 0.3;
        /// Where the weights keep more than the first share over two degrees, as at a kink, many further degrees add up.
        const SLOW_FALLS: [f64; 2] = [0.25, 0.85];
        let sizes = self.envelope();
        let at = |degree: usize| sizes[degree].max(sizes[degree.saturating_sub(1)]);
        let (half, last) = (sizes.len() / 2, sizes.len() - 1);
        let fall = libm::pow(at(last) / at(half), 2.0 / (last - half).max(1) as f64);
        let further = (1.0 - SLOW_FALLS[0]) / (1.0 - fall.clamp(SLOW_FALLS[0], SLOW_FALLS[1]));
        if at(last) > 0.0 { NEXT_DEGREES * at(last) * fall.min(1.0) * further } else { 0.0 }
    }
}

pub struct Instances {
    pub ranges: Vec<Range>,
    pub all: Vec<Instance>,
}

impl Instances {
    pub fn new(domain: &Domain, divisions: &[Division], fitted: &[f64]) -> Self {
        let range = |(axis, division): (_, &Division)| {
            let line = Line::new(division.degree);
            let count = line.nodes.len();
            let entry = |row: usize, column: usize| match row / count == column / count {
                true => line.cardinals().row(row % count)[column % count],
                false => 0.0,
            };
            Range {
                cardinals: Matrix::from_fn(division.values(), division.values(), entry),
                scales: Scale::of_pieces(axis, &division.breaks, division.degree),
                division: division.clone(),
                line,
            }
        };
        let ranges =
            Vec::from_iter(domain.axes[domain.coordinates()..].iter().zip(divisions).map(range));
        let along = |range: &Range| range.values().map(|value| (value, 1.0)).collect();
        let grid = Cloud::grid(&Vec::from_iter(ranges.iter().map(along)));
        let all = (0..grid.count())
            .map(|index| Instance::new(grid.point(index).collect(), fitted.to_vec()))
            .collect();
        Self { ranges, all }
    }

    pub fn divisions(&self) -> Vec<Division> {
        self.ranges.iter().map(|range| range.division.clone()).collect()
    }

    /// The solution for other values, from those of the grid.
    pub fn between(&self, ranged: &[f64], solutions: &[Weights]) -> Weights {
        let shares = self.ranges.iter().zip(ranged).map(|(range, &value)| {
            let Range { line, scales, .. } = range;
            let piece = range.piece_of(value);
            let functions = line.family.at(&[scales[piece].place_of(value)], 0).entries();
            let share = |node: usize| match node / functions.len() == piece {
                true => dot(line.cardinals().row(node % functions.len()), &functions),
                false => 0.0,
            };
            (0..range.division.values()).map(|node| (0.0, share(node))).collect()
        });
        let mut sum = zeros_like(&solutions[0]);
        let shares = Cloud::grid(&Vec::from_iter(shares)).weights;
        for (share, solution) in shares.into_iter().zip(solutions).filter(|found| found.0 != 0.0) {
            add_weights(&mut sum, share, solution);
        }
        sum
    }

    /// The nearest instance to other values.
    pub fn nearest(&self, ranged: &[f64]) -> usize {
        self.ranges.iter().zip(ranged).fold(0, |index, (range, &value)| {
            let nodes = &range.line.nodes;
            let piece = range.piece_of(value);
            let distance =
                |node: &usize| (nodes[*node] - range.scales[piece].place_of(value)).abs();
            let node = (0..nodes.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            index * range.division.values() + piece * nodes.len() + node.unwrap_or(0)
        })
    }

    /// The weights along the ranges that give these values at the instances.
    pub fn weights_of(&self, by_instance: &[f64]) -> Vec<f64> {
        transform(by_instance, self.ranges.iter().map(|range| &range.cardinals))
    }

    /// From what `add_spectra` has added up. A straight line, along a parameter that `superposes`, leaves nothing out.
    pub fn spectra(&self, squares: Vec<Vec<f64>>, superposes: &[bool]) -> Vec<Spectrum> {
        let each = squares.into_iter().zip(&self.ranges).zip(superposes);
        let spectrum = each.map(|((squares, range), &is_linear)| {
            let size = |square: &f64| if is_linear { 0.0 } else { square.sqrt() };
            let pieces = squares.chunks(range.line.nodes.len());
            Spectrum { pieces: pieces.map(|piece| piece.iter().map(size).collect()).collect() }
        });
        spectrum.collect()
    }

    /// Adds to the squares of each parameter's weights, by function, those of one patch's unknown.
    pub fn add_spectra(&self, by_instance: &[f64], factor: f64, spectra: &mut [Vec<f64>]) {
        let weights = self.weights_of(by_instance);
        let mut stride = self.all.len();
        for spectrum in spectra {
            let count = spectrum.len();
            stride /= count;
            weights.iter().enumerate().for_each(|(index, weight)| {
                spectrum[index / stride % count] += (factor * weight) * (factor * weight)
            });
        }
    }
}
