//! An owned matrix whose rows start on cache lines.

use std::marker::PhantomData;
use std::slice;

use super::lanes::LINE_BYTES;
use super::{Float, View, ViewMut};

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Line([u8; LINE_BYTES]);

impl Line {
    pub(super) const ZERO: Self = Self([0; LINE_BYTES]);

    pub(super) fn floats<T: Float>(lines: &mut [Self]) -> &mut [T] {
        // SAFETY: a line is aligned for a float and holds `T::LINE` of them; any bits are valid.
        unsafe { slice::from_raw_parts_mut(lines.as_mut_ptr().cast(), lines.len() * T::LINE) }
    }
}

/// A row-major matrix. Each row is padded with zeros to whole lines.
#[derive(Clone, Default)]
pub struct Matrix<T> {
    lines: Vec<Line>,
    rows: usize,
    columns: usize,
    stride: usize,
    entry: PhantomData<T>,
}

impl<T: Float> From<View<'_, T>> for Matrix<T> {
    fn from(source: View<T>) -> Self {
        let mut matrix = Self::default();
        matrix.assign(source);
        matrix
    }
}

impl<T: Float> Matrix<T> {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let mut matrix = Self::default();
        matrix.reset(rows, columns);
        matrix
    }

    pub fn from_fn(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> T) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        (0..rows).for_each(|row| {
            matrix
                .row_mut(row)
                .iter_mut()
                .enumerate()
                .for_each(|(column, slot)| *slot = entry(row, column))
        });
        matrix
    }

    /// Becomes a matrix of zeros, in the memory that it already has where that is enough.
    pub fn reset(&mut self, rows: usize, columns: usize) {
        let lines = columns.div_ceil(T::LINE);
        // An odd stride spreads a column over all of the cache's sets.
        let lines = if lines > 4 { lines | 1 } else { lines.max(1) };
        self.lines.clear();
        self.lines.resize(rows * lines, Line::ZERO);
        (self.rows, self.columns, self.stride) = (rows, columns, lines * T::LINE);
    }

    /// Becomes a copy of `source`.
    pub fn assign(&mut self, source: View<T>) {
        if (self.rows, self.columns) != (source.rows(), source.columns()) || self.stride == 0 {
            self.reset(source.rows(), source.columns());
        }
        self.view_mut().copy_from(source);
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline]
    fn floats(&self) -> &[T] {
        // SAFETY: as in `Line::floats`.
        unsafe { slice::from_raw_parts(self.lines.as_ptr().cast(), self.lines.len() * T::LINE) }
    }

    /// The matrix with its padding, whose rows a kernel can take in whole lines.
    #[inline]
    pub fn padded(&self) -> View<'_, T> {
        let columns = self.columns.next_multiple_of(T::LINE);
        View::new(self.floats(), self.stride).part(0..self.rows, 0..columns)
    }

    #[inline]
    pub fn padded_mut(&mut self) -> ViewMut<'_, T> {
        let columns = self.columns.next_multiple_of(T::LINE);
        ViewMut::new(Line::floats(&mut self.lines), self.stride).part(0..self.rows, 0..columns)
    }

    #[inline]
    pub fn view(&self) -> View<'_, T> {
        self.padded().part(0..self.rows, 0..self.columns)
    }

    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        let rows = self.rows;
        let columns = self.columns;
        self.padded_mut().part(0..rows, 0..columns)
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        &self.floats()[row * self.stride..][..self.columns]
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut Line::floats(&mut self.lines)[row * self.stride..][..self.columns]
    }

    /// Row by row.
    pub fn entries(&self) -> Vec<T> {
        (0..self.rows).flat_map(|row| self.row(row)).copied().collect()
    }

    /// Copies the upper triangle onto the lower.
    pub fn mirror_upper(&mut self) {
        for row in 1..self.rows {
            let (above, below) = self.view_mut().split_rows(row);
            below
                .part(0..1, 0..row)
                .copy_from(above.view().part(0..row, row..row + 1).transposed());
        }
    }

    pub fn swap_rows(&mut self, upper: usize, lower: usize) {
        if upper < lower {
            let (mut above, mut below) = self.view_mut().split_rows(lower);
            above.row(upper).swap_with_slice(below.row(0));
        }
    }
}
