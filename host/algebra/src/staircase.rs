//! Householder QR in place, of a matrix whose columns reach ever further down.

use std::ops::Range;

use rayon::prelude::*;

use super::{Float, Matrix, Update, ViewMut, add_scaled, dot, norm, product};

/// Columns that take a block's reflections together.
const SHARE: usize = 24;
/// Fewer multiply-adds than this are not worth another thread.
const LEAST_SHARED_WORK: usize = 1 << 21;
/// A pivot this small beside its column is rounding, and its unknown is left at zero.
const LOST_PIVOT: f64 = 1e-15;

/// The factors of A = Q R.
pub struct Staircase {
    /// A row for each column of A. It has R's entries above the diagonal, and from there on v, where Hᵢ = I − vvᵀ.
    columns: Matrix<f64>,
    diagonal: Vec<f64>,
    heights: Vec<usize>,
    is_lost: Vec<bool>,
}

impl Staircase {
    /// Each row of `columns` is a column of A, and is zero from its height on. The heights must not fall.
    pub fn factor(columns: Matrix<f64>, mut heights: Vec<usize>) -> Self {
        let length = columns.columns();
        heights
            .iter_mut()
            .zip(1..)
            .for_each(|(height, least)| *height = least.max(*height).min(length));
        let rank = columns.rows().min(length);
        let mut qr =
            Self { columns, diagonal: Vec::with_capacity(rank), heights, is_lost: Vec::new() };
        let mut scratch = Scratch::default();
        let size = if rank > 400 { 32 } else { 16 };
        for first in (0..rank).step_by(size) {
            let block = first..rank.min(first + size);
            for first in block.clone().step_by(f64::LINE) {
                // A last few columns, or a small matrix, are quicker one reflection at a time.
                let panel = first..block.end.min(first + f64::LINE);
                let reach = if qr.columns.rows() <= 3 * size {
                    qr.columns.rows()
                } else if size > 16 {
                    panel.end
                } else {
                    block.end
                };
                panel.clone().for_each(|index| qr.eliminate(index, reach));
                qr.update(panel, reach..block.end, &mut scratch);
            }
            if qr.columns.rows() > 3 * size {
                qr.update(block.clone(), block.end..qr.columns.rows(), &mut scratch);
            }
        }
        qr
    }

    /// About how many multiply-adds it took.
    pub fn work(&self) -> f64 {
        let of_column =
            |index: usize| 2 * (self.heights[index] - index) * (self.columns.rows() - index);
        (0..self.rank()).map(of_column).sum::<usize>() as f64
    }

    /// How many rows R has.
    pub fn rank(&self) -> usize {
        self.diagonal.len()
    }

    pub fn rows(&self) -> usize {
        self.columns.columns()
    }

    /// Whether one of the first `count` columns adds nothing to those before it.
    pub fn is_singular(&self, count: usize) -> bool {
        self.is_lost[..count].contains(&true)
    }

    /// A column of R, from one row down to the diagonal.
    pub fn column(&self, index: usize, first_row: usize) -> impl Iterator<Item = f64> {
        let above = &self.columns.row(index)[first_row..index.min(self.rank())];
        above.iter().chain(self.diagonal.get(index)).copied()
    }

    /// b ← Qᵀb.
    pub fn to_basis(&self, b: &mut [f64]) {
        for index in 0..self.rank() {
            let rows = index..self.heights[index];
            reflect(&self.columns.row(index)[rows.clone()], &mut b[rows]);
        }
    }

    /// Solves R's first rows for the first unknowns, given the others. `first` holds those rows of Qᵀb, and then the result.
    pub fn solve(&self, first: &mut [f64], others: &[f64]) {
        let count = first.len();
        for (index, &known) in (count..).zip(others) {
            add_scaled(first, -known, &self.columns.row(index)[..count]);
        }
        for index in (0..count).rev() {
            let known = if self.is_lost[index] { 0.0 } else { first[index] / self.diagonal[index] };
            first[index] = known;
            add_scaled(&mut first[..index], -known, &self.columns.row(index)[..index]);
        }
    }

    /// Makes one column's reflection, and applies it to the later ones before `reach`.
    fn eliminate(&mut self, index: usize, reach: usize) {
        let rows = index..self.heights[index];
        let (mut done, mut later) = self.columns.view_mut().split_rows(index + 1);
        let (above, tail) = done.row(index)[..rows.end].split_at_mut(index);
        let size = norm(tail);
        let head = tail[0];
        let diagonal = -size.copysign(head);
        let scale = if size > 0.0 { 1.0 / (size.sqrt() * (size + head.abs()).sqrt()) } else { 0.0 };
        tail[0] -= diagonal;
        tail.iter_mut().for_each(|entry| *entry *= scale);
        self.diagonal.push(diagonal);
        self.is_lost.push(size <= LOST_PIVOT * norm(above));
        (0..reach - index - 1)
            .for_each(|column| reflect(tail, &mut later.row(column)[rows.clone()]));
    }

    /// Applies a block's reflections to other columns, as two products.
    fn update(&mut self, block: Range<usize>, targets: Range<usize>, scratch: &mut Scratch) {
        if targets.is_empty() {
            return;
        }
        let rows = block.start..self.heights[block.end - 1].next_multiple_of(f64::LINE);
        let Scratch { left, right, overlaps } = scratch;
        right.assign(self.columns.padded().part(block.clone(), rows.clone()));
        (0..block.len()).for_each(|row| right.row_mut(row)[..row].fill(0.0));
        left.assign(right.view().transposed());
        // The reflections multiply to I − left·right, once each row of `right` has taken the later ones.
        overlaps.reset(block.len(), block.len());
        product(overlaps.padded_mut(), Update::Replace, right.view(), left.padded());
        for row in (0..block.len() - 1).rev() {
            let (upper, lower) = right.padded_mut().split_rows(row + 1);
            let overlaps = overlaps.view().part(row..row + 1, row + 1..block.len());
            product(upper.split_rows(row).1, Update::Subtract, overlaps, lower.view());
        }
        let apply = |mut share: ViewMut<f64>| {
            let mut projections = [0.0; SHARE * 32];
            let width = left.padded().columns();
            let mut projections = ViewMut::new(&mut projections[..share.rows() * width], width);
            product(projections.reborrow(), Update::Replace, share.view(), left.padded());
            let projections = projections.view().part(0..share.rows(), 0..block.len());
            product(share.reborrow(), Update::Subtract, projections, right.padded());
        };
        let mut rest = self.columns.padded_mut().part(targets.clone(), rows.clone());
        if targets.len() * rows.len() * block.len() > LEAST_SHARED_WORK {
            return rest.par_tiles(SHARE, rows.len()).for_each(|(_, _, share)| apply(share));
        }
        while rest.rows() > 0 {
            let count = rest.rows().min(SHARE);
            let share;
            (share, rest) = rest.split_rows(count);
            apply(share);
        }
    }
}

#[derive(Default)]
struct Scratch {
    left: Matrix<f64>,
    right: Matrix<f64>,
    overlaps: Matrix<f64>,
}

#[inline]
fn reflect(v: &[f64], x: &mut [f64]) {
    add_scaled(x, -dot(v, x), v);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn it_solves_least_squares_at_ragged_sizes() {
        let mut random = Random::new(0);
        for (count, length) in [(1, 1), (5, 9), (47, 47), (49, 83), (131, 200), (421, 515)] {
            let heights =
                Vec::from_iter((0..count).map(|column| length.min(length / 2 + 1 + column)));
            let mut a = Matrix::zeros(count, length);
            (0..count).for_each(|column| {
                a.row_mut(column)[..heights[column]].fill_with(|| random.within(1.0))
            });
            let b = Vec::from_iter((0..length).map(|_| random.within(1.0)));
            let qr = Staircase::factor(a.clone(), heights);
            let mut x = b.clone();
            qr.to_basis(&mut x);
            let (first, last) = x[..count].split_at_mut(count - 1);
            last[0] /= qr.diagonal[count - 1];
            qr.solve(first, last);
            let mut left = b;
            (0..count).for_each(|column| add_scaled(&mut left, -x[column], a.row(column)));
            assert!(
                (0..count).all(|column| dot(a.row(column), &left).abs() < 1e-9),
                "{count} by {length}"
            );
            assert!(!qr.is_singular(count));
        }
    }

    #[test]
    fn a_repeated_column_is_singular() {
        let a = Matrix::from_fn(3, 4, |column, row| (column % 2 * row + 1) as f64);
        assert!(Staircase::factor(a, vec![4; 3]).is_singular(3));
    }
}
