//! The last block, whose lines may be mostly empty. On a wide layer it pays to pack them.

use hcpinn_algebra::{Float, ViewMut};

/// Moves the first `lanes` entries of each line to the front of its row, and counts them.
pub(super) fn squeeze<T: Float>(mut block: ViewMut<T>, lanes: usize) -> usize {
    let lines = block.columns() / T::LINE;
    for row in 0..block.rows() {
        let row = block.row(row);
        (1..lines)
            .for_each(|line| row.copy_within(line * T::LINE..line * T::LINE + lanes, line * lanes));
    }
    lines * lanes
}

/// Undoes `squeeze`, with zeros in the spare lanes.
pub(super) fn spread<T: Float>(mut block: ViewMut<T>, lanes: usize) {
    for row in 0..block.rows() {
        let row = block.row(row);
        for line in (0..row.len() / T::LINE).rev() {
            row.copy_within(line * lanes..(line + 1) * lanes, line * T::LINE);
            row[line * T::LINE + lanes..(line + 1) * T::LINE].fill(T::ZERO);
        }
    }
}
