//! Chooses a block of QR's pivots from a short random sketch of each vector.
//!
//! Classical pivoting reads the whole matrix once for each pivot. A random projection keeps
//! lengths and angles well enough to choose by, and leaves the heavy work to matrix products
//! (Martinsson, Quintana-Ortí, Heavner and van de Geijn's HQRRP).

use super::{Float, Kernel, Lanes, Matrix, View, dispatch, norm};

/// The length of a sketch; a third more than the pivots that one sketch chooses.
pub const SKETCH: usize = 32;

#[derive(Default)]
pub struct PivotChooser<T> {
    /// A column for each vector, and a last row of their squared lengths.
    columns: Matrix<T>,
}

impl<T: Float> PivotChooser<T> {
    /// Calls `swap(i, j)` for i in `0..count`, where j ≥ i is then the vector that reaches
    /// farthest out of the span of those before i. `sketches` has a row for each vector.
    pub fn choose(&mut self, sketches: View<T>, count: usize, mut swap: impl FnMut(usize, usize)) {
        let vectors = sketches.rows();
        self.columns.reset(SKETCH + 1, vectors);
        self.columns.view_mut().part(0..SKETCH, 0..vectors).copy_from(sketches.transposed());
        let mut direction = [T::ZERO; SKETCH];
        for place in 0..count {
            dispatch(ProjectOut { columns: &mut self.columns, direction: &direction });
            let lengths = self.columns.row(SKETCH);
            let longer =
                |best: usize, next| if lengths[next] > lengths[best] { next } else { best };
            let longest = (place..vectors).fold(place, longer);
            swap(place, longest);
            for (row, entry) in direction.iter_mut().enumerate() {
                self.columns.row_mut(row).swap(place, longest);
                *entry = self.columns.row(row)[place];
            }
            let length = norm(&direction);
            let scale = T::from_f64(if length > 0.0 { 1.0 / length } else { 0.0 });
            direction.iter_mut().for_each(|entry| *entry = *entry * scale);
        }
    }
}

/// Removes a unit direction from every column, and measures what is left.
struct ProjectOut<'a, T> {
    columns: &'a mut Matrix<T>,
    direction: &'a [T; SKETCH],
}

impl<T: Float> Kernel<T> for ProjectOut<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let mut columns = self.columns.padded_mut();
        for line in 0..columns.columns() / T::LINE {
            let (mut along, mut length) = (V::splat(T::ZERO), V::splat(T::ZERO));
            for (row, &entry) in self.direction.iter().enumerate() {
                along = V::splat(entry).mul_add(V::load(columns.row(row), line), along);
            }
            for (row, &entry) in self.direction.iter().enumerate() {
                let rest = V::splat(-entry).mul_add(along, V::load(columns.row(row), line));
                rest.store(columns.row(row), line);
                length = rest.mul_add(rest, length);
            }
            length.store(columns.row(SKETCH), line);
        }
    }
}
