//! Blocked Householder QR, plain or rank-revealing.

use std::ops::Range;

use rayon::prelude::*;

use super::pivot::{PivotChooser, SKETCH};
use super::{Float, Matrix, Update, View, add_scaled, dot, norm, product};
use crate::random::Random;

/// Reflections made between two updates of the remaining vectors.
const BLOCK: usize = 24;
/// Vectors in one thread's share of such an update.
const SHARE: usize = 36;

/// The factors of A Π = Q R. The columns of A come in, and those of R go out, as the rows of a
/// matrix, so that each is contiguous. A value keeps its memory from one factoring to the next.
#[derive(Default)]
pub struct Qr<T> {
    /// Aᵀ at first, and Rᵀ in the first `rank` columns afterwards.
    vectors: Matrix<T>,
    /// Q = H₀H₁…, where Hᵢ = I − vᵢvᵢᵀ and vᵢ is row i.
    reflections: Matrix<T>,
    order: Vec<usize>,
    rank: usize,
    /// A block's reflections multiply to I − `block_left` · `block_right`.
    block_left: Matrix<T>,
    block_right: Matrix<T>,
    overlaps: Matrix<T>,
    /// A row for each vector: its products with a block's reflections, then its sketch.
    projections: Matrix<T>,
    sketcher: Matrix<T>,
    chooser: PivotChooser<T>,
}

impl<T: Float> Qr<T> {
    /// Factors the matrix whose columns are the rows of `vectors`, without pivoting.
    pub fn factor(&mut self, vectors: View<T>) {
        T::run_qr(self, vectors, None);
    }

    /// Factors with pivoting, until R's diagonal falls to `tolerance` times its first entry.
    pub fn factor_pivoted(&mut self, vectors: View<T>, tolerance: f64) {
        if self.sketcher.rows() != vectors.columns() {
            let mut random = Random::new(0);
            self.sketcher.reset(vectors.columns(), SKETCH);
            for row in 0..vectors.columns() {
                self.sketcher.row_mut(row).fill_with(|| T::from_f64(random.within(1.0)));
            }
        }
        T::run_qr(self, vectors, Some(tolerance));
    }

    /// How many columns of Q were made.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// Column i of R belongs to vector `order()[i]`.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// R, with `rank` rows and a column for each vector.
    pub fn r(&self) -> View<'_, T> {
        self.vectors.view().part(0..self.vectors.rows(), 0..self.rank).transposed()
    }

    /// Applies the first `count` reflections: x's first `count` entries become its coordinates
    /// along those columns of Q, and the other entries have the length of what is left of it.
    pub fn to_basis(&self, x: &mut [T], count: usize) {
        (0..count).for_each(|index| reflect(&self.reflections, index, x));
    }

    /// x ← Q x.
    pub fn out_of_basis(&self, x: &mut [T]) {
        (0..self.rank).rev().for_each(|index| reflect(&self.reflections, index, x));
    }

    pub(super) fn run(&mut self, vectors: View<T>, tolerance: Option<f64>) {
        let count = vectors.rows();
        let length = vectors.columns();
        let most = count.min(length);
        self.vectors.assign(vectors);
        if (self.reflections.rows(), self.reflections.columns()) != (most, length) || most == 0 {
            self.reflections.reset(most, length);
        }
        self.projections.reset(count, SKETCH);
        self.order.clear();
        self.order.extend(0..count);
        self.rank = 0;
        self.update_rest(0..0, tolerance.is_some());

        let mut floor = None;
        for first in (0..most).step_by(BLOCK) {
            let block = first..most.min(first + BLOCK);
            if tolerance.is_some() {
                let sketches = self.projections.view().part(first..count, 0..SKETCH);
                self.chooser.choose(sketches, block.len(), |i, j| {
                    self.vectors.swap_rows(first + i, first + j);
                    self.order.swap(first + i, first + j);
                });
            }
            for index in block.clone() {
                let size = norm(&self.vectors.row(index)[index..]);
                let is_spent = |tolerance: f64| size <= *floor.get_or_insert(tolerance * size);
                if tolerance.is_some_and(is_spent) {
                    return self.update_rest_from(first..index, block.end, false);
                }
                self.make_reflection(index, size);
                for later in index + 1..block.end {
                    reflect(&self.reflections, index, self.vectors.row_mut(later));
                }
                self.rank += 1;
            }
            self.update_rest(block, tolerance.is_some());
        }
    }

    /// The reflection that folds the tail of a vector, of length `size`, onto its first entry.
    fn make_reflection(&mut self, index: usize, size: f64) {
        let tail = &mut self.vectors.row_mut(index)[index..];
        let head = tail[0].to_f64();
        let diagonal = -size.copysign(head);
        let scale = if size > 0.0 { 1.0 / (size.sqrt() * (size + head.abs()).sqrt()) } else { 0.0 };
        tail[0] = T::from_f64(head - diagonal);
        for (target, entry) in self.reflections.row_mut(index)[index..].iter_mut().zip(&mut *tail) {
            (*target, *entry) = (*entry * T::from_f64(scale), T::ZERO);
        }
        tail[0] = T::from_f64(diagonal);
    }

    fn update_rest(&mut self, block: Range<usize>, sketch: bool) {
        self.update_rest_from(block.clone(), block.end, sketch);
    }

    /// Makes the block's two factors: Vᵀ, and the rows uᵢ = vᵢ − Σ (vᵢ·vⱼ) uⱼ over j after i.
    fn combine(&mut self, block: Range<usize>) {
        let count = block.len();
        let length = self.reflections.columns();
        let reflections = self.reflections.view().part(block, 0..length);
        self.block_left.assign(reflections.transposed());
        self.block_right.assign(reflections);
        self.overlaps.reset(count, count);
        product(self.overlaps.padded_mut(), Update::Replace, reflections, self.block_left.padded());
        for row in (0..count).rev() {
            let (upper, lower) = self.block_right.padded_mut().split_rows(row + 1);
            let overlaps = self.overlaps.view().part(row..row + 1, row + 1..count);
            product(upper.split_rows(row).1, Update::Subtract, overlaps, lower.view());
        }
    }

    /// Applies a block's reflections to the vectors from `first_vector` on, and sketches them.
    fn update_rest_from(&mut self, block: Range<usize>, first_vector: usize, sketch: bool) {
        let count = self.vectors.rows();
        let length = self.vectors.columns();
        self.combine(block.clone());
        let left = self.block_left.padded();
        let right = self.block_right.padded();
        let start = block.start - block.start % T::LINE;
        let end = right.columns();
        let sketcher = &self.sketcher;
        let vectors = self.vectors.padded_mut().part(first_vector..count, 0..end);
        let projections = self.projections.view_mut().part(first_vector..count, 0..SKETCH);
        let shares = vectors.par_tiles(SHARE, end).zip(projections.par_tiles(SHARE, SKETCH));
        shares.for_each(|((_, _, mut vectors), (_, _, mut projections))| {
            let rows = 0..vectors.rows();
            product(
                projections.reborrow().part(rows.clone(), 0..left.columns()),
                Update::Replace,
                vectors.view().part(rows.clone(), block.start..length),
                left.part(block.start..length, 0..left.columns()),
            );
            product(
                vectors.reborrow().part(rows.clone(), start..end),
                Update::Subtract,
                projections.view().part(rows.clone(), 0..block.len()),
                right.part(0..block.len(), start..end),
            );
            if sketch {
                let tails = vectors.view().part(rows, block.end..length);
                let sketcher = sketcher.view().part(block.end..length, 0..SKETCH);
                product(projections, Update::Replace, tails, sketcher);
            }
        });
    }
}

fn reflect<T: Float>(reflections: &Matrix<T>, index: usize, x: &mut [T]) {
    // The reflection is zero before `index`, so starting on a line changes nothing but speed.
    let start = index - index % T::LINE;
    let v = &reflections.row(index)[start..];
    let x = &mut x[start..];
    add_scaled(x, -dot(v, x), v);
}
