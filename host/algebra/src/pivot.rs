//! Chooses a block of QR's pivots from a short random sketch of each vector.
//!
//! Classical pivoting reads the whole matrix once for each pivot. A random projection keeps
//! lengths and angles well enough to choose by, and leaves the heavy work to matrix products
//! (Martinsson, Quintana-Ortí, Heavner and van de Geijn's HQRRP).

use super::{Float, Lanes, Matrix, Routine, Update, View, dispatch, gemm, norm};
use crate::random::Random;

/// The length of a sketch; a third more than the pivots that one sketch chooses.
const SKETCH: usize = 32;
/// Lines taken side by side, to hide the latency of each one's sums.
const LINES: usize = 4;

pub struct PivotChooser<T> {
    /// The random projection.
    sketcher: Matrix<T>,
    /// A row for each vector.
    sketches: Matrix<T>,
    /// A column for each vector, and a last row of their squared lengths.
    columns: Matrix<T>,
}

impl<T: Float> PivotChooser<T> {
    /// For vectors of at most this length.
    pub fn new(length: usize) -> Self {
        let mut random = Random::new(0);
        let mut sketcher = Matrix::zeros(length, SKETCH);
        for row in 0..length {
            sketcher.row_mut(row).fill_with(|| T::from_f64(random.within(1.0)));
        }
        Self { sketcher, sketches: Matrix::default(), columns: Matrix::default() }
    }

    /// For each of the first `count` places in turn, the row of `tails` to swap into it: the one that then reaches
    /// farthest out of the span of those before it.
    pub fn choose(&mut self, tails: View<T>, count: usize) -> Vec<usize> {
        let (vectors, length) = (tails.rows(), self.sketcher.rows());
        let sketcher = self.sketcher.view().part(length - tails.columns()..length, 0..SKETCH);
        self.sketches.reset(vectors, SKETCH);
        gemm(self.sketches.view_mut(), Update::Replace, tails, sketcher);
        self.columns.reset(SKETCH + 1, vectors.next_multiple_of(LINES * T::LINE));
        self.columns
            .view_mut()
            .part(0..SKETCH, 0..vectors)
            .copy_from(self.sketches.view().transposed());
        let mut pivots = Vec::new();
        let mut direction = [T::ZERO; SKETCH];
        for place in 0..count {
            dispatch(ProjectOut { columns: &mut self.columns, direction: &direction });
            let lengths = self.columns.row(SKETCH);
            let greatest =
                lengths[place..vectors].iter().fold(T::ZERO, |a, &b| if b > a { b } else { a });
            let longest =
                (place..vectors).find(|&vector| lengths[vector] == greatest).unwrap_or(place);
            pivots.push(longest);
            for (row, entry) in direction.iter_mut().enumerate() {
                self.columns.row_mut(row).swap(place, longest);
                *entry = self.columns.row(row)[place];
            }
            let length = norm(&direction);
            let scale = T::from_f64(if length > 0.0 { 1.0 / length } else { 0.0 });
            direction.iter_mut().for_each(|entry| *entry = *entry * scale);
        }
        pivots
    }
}

/// Removes a unit direction from every column, and measures what is left.
struct ProjectOut<'a, T> {
    columns: &'a mut Matrix<T>,
    direction: &'a [T; SKETCH],
}

impl<T: Float> Routine<T> for ProjectOut<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let mut columns = self.columns.view_mut();
        for first in (0..columns.columns() / T::LINE).step_by(LINES) {
            let mut along = [V::splat(T::ZERO); LINES];
            let mut lengths = [V::splat(T::ZERO); LINES];
            for (row, &entry) in self.direction.iter().enumerate() {
                let lines = &columns.row(row)[first * T::LINE..][..LINES * T::LINE];
                for (line, along) in along.iter_mut().enumerate() {
                    *along = V::splat(entry).mul_add(V::load(lines, line), *along);
                }
            }
            for (row, &entry) in self.direction.iter().enumerate() {
                let lines = &mut columns.row(row)[first * T::LINE..][..LINES * T::LINE];
                for (line, length) in lengths.iter_mut().enumerate() {
                    let rest = V::splat(-entry).mul_add(along[line], V::load(lines, line));
                    rest.store(lines, line);
                    *length = rest.mul_add(rest, *length);
                }
            }
            for (line, length) in lengths.into_iter().enumerate() {
                length.store(columns.row(SKETCH), first + line);
            }
        }
    }
}
