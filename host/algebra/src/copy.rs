//! Copies a matrix, which may be transposed.

use super::{Float, Lanes, Routine, View, ViewMut, dispatch};

impl<T: Float> ViewMut<'_, T> {
    #[inline]
    pub fn copy_from(&mut self, source: View<T>) {
        assert_eq!((self.rows, self.columns), (source.rows, source.columns));
        if source.column_stride == 1 {
            (0..self.rows).for_each(|row| self.row(row).copy_from_slice(source.row(row)));
        } else {
            run_transpose(Transpose { target: self.reborrow(), source: source.transposed() });
        }
    }
}

compiled! { fn run_transpose<'a, T>(routine: Transpose<'a, T>) -> () { dispatch(routine) } }

/// The target's rows become the source's columns.
struct Transpose<'a, T> {
    target: ViewMut<'a, T>,
    source: View<'a, T>,
}

impl<T: Float> Routine<T> for Transpose<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(mut self) {
        let rows = self.target.rows;
        let columns = self.target.columns;
        if rows.min(columns) < T::LINE {
            return self.one_by_one();
        }
        // The last square along each side steps back to fit, and so writes some entries again.
        for column in (0..columns).step_by(T::LINE) {
            for row in (0..rows).step_by(T::LINE) {
                self.square::<V>(row.min(rows - T::LINE), column.min(columns - T::LINE));
            }
        }
    }
}

impl<T: Float> Transpose<'_, T> {
    #[inline(always)]
    fn one_by_one(&mut self) {
        for column in 0..self.target.columns {
            for (row, &entry) in self.source.row(column).iter().enumerate() {
                self.target.row(row)[column] = entry;
            }
        }
    }

    /// Shuffling a square's two halves together, once for each bit of its side, transposes it.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "plain indices unroll into registers")]
    fn square<V: Lanes<T>>(&mut self, row: usize, column: usize) {
        let source = self.source.part(column..column + T::LINE, row..row + T::LINE);
        let mut lines = [V::splat(T::ZERO); 16];
        for line in 0..T::LINE {
            lines[line] = V::load(source.row(line), 0);
        }
        lines = shuffled(shuffled(shuffled(lines)));
        if T::LINE == 16 {
            lines = shuffled(lines);
        }
        let mut target = self.target.reborrow().part(row..row + T::LINE, column..column + T::LINE);
        for line in 0..T::LINE {
            lines[line].store(target.row(line), 0);
        }
    }
}

#[inline(always)]
fn shuffled<T: Float, V: Lanes<T>>(lines: [V; 16]) -> [V; 16] {
    let mut next = lines;
    for line in 0..T::LINE / 2 {
        [next[2 * line], next[2 * line + 1]] = lines[line].interleave(lines[line + T::LINE / 2]);
    }
    next
}
