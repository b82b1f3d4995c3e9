//! An integral over space or a surface, cell by cell. Each takes Gauss's rules of two orders, and those where they
//! disagree most take more points, and are then halved.

use hcpinn_algebra::gauss_in_unit;
use rayon::prelude::*;

use super::cells::{Cell, Cells, Sample};
use super::cut_rule::halves;
use super::line::{DIVERGENT, ROUGH};
use super::progress::Progress;
use super::rule::{Sum, legendre};

/// Beside the integral of the absolute value, in two coordinates of space and in more.
const TOLERANCE_IN_A_PLANE: f64 = 1e-11;
const TOLERANCE_IN_SPACE: f64 = 1e-8;
/// A cell takes up to this many more points along an axis than the solution's degree, or than the least degree here.
const SPARE_POINTS: usize = 4;
const LEAST_DEGREE: usize = 6;
/// How many points may follow the first two rules.
const MOST_POINTS: usize = 4_000_000;
const MOST_ROUNDS: usize = 200;
/// So many rounds that hardly lessen a small error show that it is rounding.
const IDLE_ROUNDS: usize = 5;
/// A cell is halved down to this share of the box.
const NARROWEST: f64 = 1e-10;
const CELLS_PER_TASK: usize = 16;

/// For each sample, the values at its points.
pub type Body<'a> = &'a (dyn Fn(&[&Sample]) -> Vec<Vec<f64>> + Sync);

pub struct Cubature<'a> {
    pub cells: &'a Cells<'a>,
    pub body: Body<'a>,
    /// The solution's.
    pub degree: usize,
    /// The box's, along each input.
    pub lengths: Vec<f64>,
    pub tolerance: f64,
    pub is_check: bool,
}

struct Piece {
    cell: Cell,
    /// Along an axis, in the finer of its rules.
    points: usize,
    /// That of a coarser rule, if it has had one.
    earlier: Option<f64>,
    sum: Sum,
    /// How many points that rule had.
    cost: usize,
    /// Where it would be halved, once it has the most points.
    roughest: Option<usize>,
}

impl Piece {
    fn new(cell: Cell, points: usize) -> Self {
        Self { cell, points, earlier: None, sum: Sum::default(), cost: 0, roughest: None }
    }

    /// With more points, or else in halves.
    fn refined(self, most: usize) -> Vec<Self> {
        match self.roughest {
            Some(axis) => halves(&self.cell.bounds, axis)
                .map(|bounds| Self::new(self.cell.with_bounds(bounds), most))
                .into(),
            None => vec![Self {
                points: most.min(self.points + 2),
                earlier: Some(self.sum.value),
                ..self
            }],
        }
    }
}

fn total(pieces: &[Piece]) -> Sum {
    pieces.iter().fold(Sum::default(), |total, Piece { sum, .. }| Sum {
        value: total.value + sum.value,
        size: total.size + sum.size,
        error: total.error + sum.error,
    })
}

pub fn tolerance(space: usize) -> f64 {
    if space > 2 { TOLERANCE_IN_SPACE } else { TOLERANCE_IN_A_PLANE }
}

impl Cubature<'_> {
    /// The coarser of the first two rules is exact for the solution itself.
    pub fn integral(&self, cells: Vec<Cell>) -> f64 {
        let first = self.degree / 2 + 2 + usize::from(self.is_check);
        let most = self.degree.max(LEAST_DEGREE) + SPARE_POINTS + usize::from(self.is_check);
        let rules = Vec::from_iter((0..=most).map(gauss_in_unit));
        let mut fresh = Vec::from_iter(cells.into_iter().map(|cell| Piece::new(cell, first)));
        let (mut pieces, mut spent) = (Vec::new(), 0);
        let mut progress = Progress::NONE;
        for round in 1.. {
            fresh.par_chunks_mut(CELLS_PER_TASK).for_each(|batch| self.measure(batch, &rules));
            spent += fresh.iter().filter(|_| round > 1).map(|piece| piece.cost).sum::<usize>();
            pieces.append(&mut fresh);
            let Sum { size, error, .. } = total(&pieces);
            let is_rounding =
                progress.idle_rounds_with(error) >= IDLE_ROUNDS && error < ROUGH * size;
            if error > self.tolerance * size
                && !is_rounding
                && spent < MOST_POINTS
                && round < MOST_ROUNDS
            {
                let largest = pieces.iter().map(|piece| piece.sum.error).fold(0.0, f64::max);
                let bad = (0.02 * largest).max(self.tolerance * size / pieces.len() as f64);
                let worst = pieces.extract_if(.., |piece| {
                    piece.sum.error >= bad && (piece.points < most || piece.roughest.is_some())
                });
                fresh.extend(worst.flat_map(|piece| piece.refined(most)));
            }
            if fresh.is_empty() {
                break;
            }
        }
        // A check is off by what is left unsettled, or by all of its size if it may diverge.
        match total(&pieces) {
            Sum { value, size, error } if !self.is_check || error <= self.tolerance * size => value,
            Sum { value, size, error } if error > DIVERGENT * size => value + size.copysign(value),
            Sum { value, error, .. } => value + error.copysign(value),
        }
    }

    fn measure(&self, batch: &mut [Piece], rules: &[Vec<(f64, f64)>]) {
        let mut samples = Vec::new();
        for piece in batch.iter() {
            let counts = piece.points - usize::from(piece.earlier.is_none())..=piece.points;
            samples.extend(counts.map(|count| self.cells.sample(&piece.cell, &rules[count])));
        }
        let values = (self.body)(&Vec::from_iter(samples.iter().map(|sample| &sample.0)));
        let mut each = samples.iter().zip(values).map(|((sample, weights), mut terms)| {
            terms.iter_mut().zip(weights).for_each(|(term, weight)| *term *= weight);
            (sample, terms)
        });
        for piece in batch {
            let earlier = piece.earlier.or_else(|| Some(each.next()?.1.iter().sum()));
            let Some((earlier, (sample, terms))) = earlier.zip(each.next()) else { return };
            let value: f64 = terms.iter().sum();
            let size = terms.iter().map(|term| term.abs()).sum();
            piece.sum = Sum { value, size, error: (value - earlier).abs() };
            piece.cost = terms.len();
            if piece.points + 1 == rules.len() {
                piece.roughest = self.roughest(&piece.cell, sample, &terms, &rules[piece.points]);
            }
        }
    }

    /// On a grid, the axis along which Legendre's last two coefficients are largest. Else the longest.
    fn roughest(
        &self,
        cell: &Cell,
        sample: &Sample,
        terms: &[f64],
        rule: &[(f64, f64)],
    ) -> Option<usize> {
        let share = |axis: usize| cell.bounds[axis].width() / self.lengths[axis];
        let roughness = |axis: usize| {
            let Sample::Grid(grid) = sample else { return share(axis) };
            let run: usize = grid.axes[axis + 1..].iter().map(Vec::len).product();
            let coefficient = |degree: usize| {
                let factors =
                    rule.iter().filter_map(|node| legendre(2.0 * node.0 - 1.0).nth(degree));
                let sums = terms.chunks(run).map(|terms| terms.iter().sum::<f64>());
                sums.zip(factors.cycle()).map(|(sum, factor)| sum * factor).sum::<f64>().abs()
            };
            coefficient(rule.len() - 1) + coefficient(rule.len() - 2)
        };
        let axes = self.cells.free().iter().copied().filter(|&axis| share(axis) > NARROWEST);
        axes.map(|axis| (axis, roughness(axis)))
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|found| found.0)
    }
}
