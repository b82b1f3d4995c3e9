//! Borrowed rectangles of a matrix.

use std::marker::PhantomData;
use std::ops::Range;
use std::slice;

use rayon::prelude::*;

/// A matrix to read, with any strides.
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    pub(super) start: *const T,
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) row_stride: usize,
    pub(super) column_stride: usize,
    borrow: PhantomData<&'a T>,
}

/// A matrix to write, whose rows are contiguous.
pub struct ViewMut<'a, T> {
    pub(super) start: *mut T,
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) row_stride: usize,
    borrow: PhantomData<&'a mut T>,
}

// SAFETY: a view stands for shared references to its entries.
unsafe impl<T: Sync> Send for View<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for View<'_, T> {}
// SAFETY: a mutable view stands for exclusive references to its entries.
unsafe impl<T: Send> Send for ViewMut<'_, T> {}
// SAFETY: a shared reference to it gives no safe way to write.
unsafe impl<T: Send + Sync> Sync for ViewMut<'_, T> {}

#[inline]
fn assert_inside(range: &Range<usize>, len: usize) {
    assert!(range.start <= range.end && range.end <= len, "{range:?} is outside 0..{len}");
}

impl<'a, T: Copy> View<'a, T> {
    /// Rows of `columns` entries, one after another.
    pub fn new(data: &'a [T], columns: usize) -> Self {
        let start = data.as_ptr();
        let rows = data.len() / columns;
        Self { start, rows, columns, row_stride: columns, column_stride: 1, borrow: PhantomData }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
            ..self
        }
    }

    #[inline]
    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert_inside(&rows, self.rows);
        assert_inside(&columns, self.columns);
        let offset = rows.start * self.row_stride + columns.start * self.column_stride;
        let start = self.start.wrapping_add(offset);
        Self { start, rows: rows.len(), columns: columns.len(), ..self }
    }

    #[inline]
    pub fn row(&self, row: usize) -> &'a [T] {
        assert!(row < self.rows && self.column_stride == 1);
        // SAFETY: the row exists and is contiguous.
        unsafe { slice::from_raw_parts(self.start.add(row * self.row_stride), self.columns) }
    }
}

impl<'a, T: Copy + Send + Sync> ViewMut<'a, T> {
    /// Rows of `columns` entries, one after another.
    pub fn new(data: &'a mut [T], columns: usize) -> Self {
        let start = data.as_mut_ptr();
        let rows = data.len() / columns;
        Self { start, rows, columns, row_stride: columns, borrow: PhantomData }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn reborrow(&mut self) -> ViewMut<'_, T> {
        ViewMut { borrow: PhantomData, ..*self }
    }

    pub fn view(&self) -> View<'_, T> {
        ViewMut { borrow: PhantomData, ..*self }.into_view()
    }

    pub fn into_view(self) -> View<'a, T> {
        let Self { start, rows, columns, row_stride, .. } = self;
        View { start, rows, columns, row_stride, column_stride: 1, borrow: PhantomData }
    }

    /// # Safety
    /// Parts that are in use together must not overlap, and `self` must rest meanwhile.
    #[inline]
    unsafe fn alias(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert_inside(&rows, self.rows);
        assert_inside(&columns, self.columns);
        let start = self.start.wrapping_add(rows.start * self.row_stride + columns.start);
        Self { start, rows: rows.len(), columns: columns.len(), ..*self }
    }

    #[inline]
    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        // SAFETY: one part, and `self` is consumed.
        unsafe { self.alias(rows, columns) }
    }

    pub fn split_rows(self, at: usize) -> (Self, Self) {
        let all = 0..self.columns;
        // SAFETY: the parts share no row, and `self` is consumed.
        unsafe { (self.alias(0..at, all.clone()), self.alias(at..self.rows, all)) }
    }

    pub fn split_columns(self, at: usize) -> (Self, Self) {
        let all = 0..self.rows;
        // SAFETY: the parts share no column, and `self` is consumed.
        unsafe { (self.alias(all.clone(), 0..at), self.alias(all, at..self.columns)) }
    }

    /// Tiles of up to `height` × `width`, row by row, each with its first row and column.
    pub fn par_tiles(
        self,
        height: usize,
        width: usize,
    ) -> impl IndexedParallelIterator<Item = (usize, usize, Self)> {
        let across = self.columns.div_ceil(width);
        (0..self.rows.div_ceil(height) * across).into_par_iter().with_max_len(1).map(move |tile| {
            let row = tile / across * height;
            let column = tile % across * width;
            let rows = row..self.rows.min(row + height);
            // SAFETY: each index comes once and names a tile of its own; `self` is consumed.
            (row, column, unsafe { self.alias(rows, column..self.columns.min(column + width)) })
        })
    }

    #[inline]
    pub fn row(&mut self, row: usize) -> &mut [T] {
        assert!(row < self.rows);
        // SAFETY: the row exists, and `self` stays borrowed.
        unsafe { slice::from_raw_parts_mut(self.start.add(row * self.row_stride), self.columns) }
    }

    pub fn fill(&mut self, value: T) {
        (0..self.rows).for_each(|row| self.row(row).fill(value));
    }
}
