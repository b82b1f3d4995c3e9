//! Matrix products of any size and layout, on all threads.

use std::cell::RefCell;

use rayon::prelude::*;

use super::matrix::Line;
use super::{Float, Update, View, ViewMut, product};

/// The right factor is copied in panels of this many rows and lines: 128 kB, for the L2 cache.
const PANEL_ROWS: usize = 512;
const PANEL_LINES: usize = 4;
/// Fewer multiply-adds than this are done before another thread would wake.
const LEAST_SHARED_WORK: usize = 1 << 19;

thread_local! {
    static PANEL: RefCell<Vec<Line>> = RefCell::new(vec![Line::ZERO; PANEL_ROWS * PANEL_LINES]);
}

/// Updates `c` with `a`·`b`.
pub fn gemm<T: Float>(c: ViewMut<T>, update: Update, a: View<T>, b: View<T>) {
    run_gemm(c, update, a, b, false);
}

/// Updates the upper triangle of `c` with `a`·`a`ᵀ. Entries below the diagonal are left undefined.
pub fn syrk<T: Float>(c: ViewMut<T>, update: Update, a: View<T>) {
    gemm_upper(c, update, a, a.transposed());
}

/// The same for any product that is symmetric.
pub fn gemm_upper<T: Float>(c: ViewMut<T>, update: Update, a: View<T>, b: View<T>) {
    run_gemm(c, update, a, b, true);
}

compiled! {
    fn run_gemm<'a, T>(c: ViewMut<'a, T>, update: Update, a: View<'a, T>, b: View<'a, T>, upper_only: bool) -> () {
        by_panels(c, update, a, b, upper_only)
    }
}

fn by_panels<T: Float>(c: ViewMut<T>, update: Update, a: View<T>, b: View<T>, upper_only: bool) {
    assert!(c.rows == a.rows && a.columns == b.rows && b.columns == c.columns);
    let work = c.rows * c.columns * a.columns / if upper_only { 2 } else { 1 };
    let threads = if work < LEAST_SHARED_WORK { 1 } else { rayon::current_num_threads() };
    // A product too narrow to give each thread a panel gets narrower panels, then shorter ones.
    let lines = c.columns.div_ceil(T::LINE);
    let width = lines.div_ceil(threads).clamp(2, PANEL_LINES) * T::LINE;
    let run = |(row, column, tile): (usize, usize, ViewMut<T>)| {
        let columns = tile.columns;
        let rows = if upper_only { (column + columns).saturating_sub(row) } else { usize::MAX };
        let rows = rows.min(tile.rows);
        let a = a.part(row..row + rows, 0..a.columns);
        let b = b.part(0..b.rows, column..column + columns);
        if rows > 0 {
            panel_product(tile.part(0..rows, 0..columns), update, a, b);
        }
    };
    if threads == 1 {
        let mut rest = c;
        let mut column = 0;
        while rest.columns > 0 {
            let columns = width.min(rest.columns);
            let tile;
            (tile, rest) = rest.split_columns(columns);
            run((0, column, tile));
            column += columns;
        }
    } else {
        let bands = threads.div_ceil(c.columns.div_ceil(width));
        let height = c.rows.div_ceil(bands).next_multiple_of(6);
        c.par_tiles(height, width).rev().for_each(run);
    }
}

fn panel_product<T: Float>(mut c: ViewMut<T>, update: Update, a: View<T>, b: View<T>) {
    let width = c.columns.next_multiple_of(T::LINE);
    let depth = b.rows.div_ceil(b.rows.div_ceil(PANEL_ROWS).max(1));
    PANEL.with_borrow_mut(|lines| {
        for first in (0..b.rows.max(1)).step_by(depth.max(1)) {
            let rows = first..b.rows.min(first + depth);
            let floats = &mut Line::floats(lines)[..rows.len() * width];
            let (mut used, mut padding) = ViewMut::new(floats, width).split_columns(b.columns);
            used.copy_from(b.part(rows.clone(), 0..b.columns));
            if padding.columns > 0 {
                padding.fill(T::ZERO);
            }
            let update = if first > 0 && update == Update::Replace { Update::Add } else { update };
            product(c.reborrow(), update, a.part(0..a.rows, rows), View::new(floats, width));
        }
    });
}
