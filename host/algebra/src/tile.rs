//! The inner matrix product: tiles of the result held in registers, on one thread.

use std::array;
use std::hint::black_box;

use super::{Float, Lanes, Routine, View, ViewMut, dispatch};

/// Where `a`'s columns lie this far apart, each is in another page, and the processor keeps track
/// of only so many pages at a time. Such a product goes in slices of this depth.
const FAR_BYTES: usize = 1024;
const STRIDED_DEPTH: usize = 48;

/// What a product does to its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Replace,
    Add,
    Subtract,
}

/// Updates `c` with `a`·`b`, reading `b` in place, so `b` should fit the second-level cache.
///
/// The rows of `b` must be contiguous, and reach to the end of the last line of `c`'s columns.
#[inline]
pub fn product<T: Float>(mut c: ViewMut<T>, update: Update, a: View<T>, b: View<T>) {
    assert!(c.rows == a.rows && a.columns == b.rows && b.column_stride == 1);
    assert!(b.columns >= c.columns.next_multiple_of(T::LINE));
    if a.column_stride * size_of::<T>() < FAR_BYTES
        || a.rows < STRIDED_DEPTH
        || a.columns <= STRIDED_DEPTH
    {
        return run_product(Product { c, update, a, b });
    }
    // Each sum goes on from where it stood, so the slices change no bit.
    for first in (0..a.columns).step_by(STRIDED_DEPTH) {
        let slice = first..a.columns.min(first + STRIDED_DEPTH);
        let update = if first > 0 && update == Update::Replace { Update::Add } else { update };
        let a = a.part(0..a.rows, slice.clone());
        let b = b.part(slice, 0..b.columns);
        run_product(Product { c: c.reborrow(), update, a, b });
    }
}

compiled! { fn run_product<'a, T>(routine: Product<'a, T>) -> () { dispatch(routine) } }

/// Made only by `product`, whose checks the unsafe code below relies on.
struct Product<'a, T> {
    c: ViewMut<'a, T>,
    update: Update,
    a: View<'a, T>,
    b: View<'a, T>,
}

impl<T: Float> Routine<T> for Product<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(mut self) {
        let mut row = 0;
        while row < self.c.rows {
            row += match self.c.rows - row {
                // Eight rows go better as four and four than as six and two.
                6 | 7 | 9.. => self.band::<V, 6>(row),
                4 | 5 | 8 => self.band::<V, 4>(row),
                2 | 3 => self.band::<V, 2>(row),
                _ => self.band::<V, 1>(row),
            };
        }
    }
}

impl<T: Float> Product<'_, T> {
    /// Computes `ROWS` whole rows, and returns `ROWS`.
    #[inline(always)]
    fn band<V: Lanes<T>, const ROWS: usize>(&mut self, row: usize) -> usize {
        // Seeing through these, the compiler would chain them into one slow run of additions.
        let a_rows =
            black_box(array::from_fn(|i| self.a.start.wrapping_add((row + i) * self.a.row_stride)));
        let widest = if ROWS == 1 { 4 } else { V::TILE_LINES };
        let mut line = 0;
        let lines = self.c.columns.div_ceil(T::LINE);
        while line < lines {
            line += match lines - line {
                4 | 7.. if widest >= 4 => self.tile::<V, ROWS, 4>(row, line, a_rows),
                3.. if widest >= 3 => self.tile::<V, ROWS, 3>(row, line, a_rows),
                2.. if widest >= 2 => self.tile::<V, ROWS, 2>(row, line, a_rows),
                _ => self.tile::<V, ROWS, 1>(row, line, a_rows),
            };
        }
        ROWS
    }

    /// Computes `ROWS` rows by `LINES` lines, and returns `LINES`.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "plain indices unroll into registers")]
    fn tile<V: Lanes<T>, const ROWS: usize, const LINES: usize>(
        &mut self,
        row: usize,
        line: usize,
        a_rows: [*const T; ROWS],
    ) -> usize {
        let a = self.a;
        let b = self.b;
        let column = line * T::LINE;
        let c = self.c.start.wrapping_add(row * self.c.row_stride + column);
        let c_stride = self.c.row_stride;
        // The last line may overhang the last column.
        let last_lanes = self.c.columns - column - (LINES - 1) * T::LINE;
        let is_whole = |line: usize| line + 1 < LINES || last_lanes >= T::LINE;
        // c − ab is −(−c + ab), to the bit.
        let sign = if self.update == Update::Subtract { -T::ONE } else { T::ONE };
        let mut sums = [[V::splat(T::ZERO); LINES]; ROWS];

        // SAFETY: `band` asks only for rows and lines of the target, the last of which is cut to
        // its columns, and `product` checked that `a` has those rows and `b` those lines.
        unsafe {
            if self.update != Update::Replace {
                for i in 0..ROWS {
                    for j in 0..LINES {
                        let source = c.add(i * c_stride + j * T::LINE);
                        let line = if is_whole(j) {
                            V::read(source)
                        } else {
                            V::read_first(source, last_lanes)
                        };
                        sums[i][j] = line * V::splat(sign);
                    }
                }
            }
            let mut along = 0;
            let mut b_row = b.start.wrapping_add(column);
            for _ in 0..a.columns {
                let mut right = [V::splat(T::ZERO); LINES];
                for j in 0..LINES {
                    right[j] = V::read(b_row.add(j * T::LINE));
                }
                for i in 0..ROWS {
                    let left = V::splat(*a_rows[i].add(along));
                    for j in 0..LINES {
                        sums[i][j] = left.mul_add(right[j], sums[i][j]);
                    }
                }
                along += a.column_stride;
                b_row = b_row.wrapping_add(b.row_stride);
            }
            for i in 0..ROWS {
                for j in 0..LINES {
                    let line = sums[i][j] * V::splat(sign);
                    let target = c.add(i * c_stride + j * T::LINE);
                    if is_whole(j) {
                        line.write(target)
                    } else {
                        line.write_first(target, last_lanes)
                    }
                }
            }
        }
        LINES
    }
}
