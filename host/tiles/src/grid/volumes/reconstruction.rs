//! From the cells' means to the values at their faces, by WENO-Z (Borges and others) or by minmod.

use hcpinn_algebra::vectorised;

/// The cells beyond each end that the stencil reads.
pub const GHOSTS: usize = 3;

/// The values on the low side of each face, and on the high side.
pub fn reconstructed(padded: &[f64], size: f64, uses_minmod: bool) -> [Vec<f64>; 2] {
    let count = padded.len() + 1 - 2 * GHOSTS;
    let [mut left, mut right] = [vec![0.0; count], vec![0.0; count]];
    let (cells, unit) = ([0, 1, 2, 3, 4, 5].map(|first| &padded[first..first + count]), 1.0 / size);
    vectorised(
        #[inline(always)]
        || {
            for (face, (left, right)) in left.iter_mut().zip(&mut right).enumerate() {
                let rise = |cell: usize| (cells[cell + 1][face] - cells[cell][face]) * unit;
                let [a, b, c, d, e] = [rise(0), rise(1), rise(2), rise(3), rise(4)];
                let rises = if uses_minmod {
                    [minmod(b, c), minmod(d, c)]
                } else {
                    [weno([a, b, c, d]), weno([e, d, c, b])]
                };
                (*left, *right) =
                    (cells[2][face] + size * rises[0], cells[3][face] - size * rises[1]);
            }
        },
    );
    [left, right]
}

/// From a cell's mean to its face, given the rises into that cell and across that face.
#[inline(always)]
fn minmod(into: f64, across: f64) -> f64 {
    (into.min(across).max(0.0) + into.max(across).min(0.0)) / 2.0
}

/// The same, given one more rise on either side.
#[inline(always)]
fn weno([a, b, c, d]: [f64; 4]) -> f64 {
    const LEVEL: f64 = 1e-24;
    let roughness = |bend: f64, slope: f64| 13.0 / 12.0 * bend * bend + slope * slope / 4.0;
    let [far, middle, near] =
        [roughness(b - a, 3.0 * b - a), roughness(c - b, b + c), roughness(d - c, 3.0 * c - d)];
    let weight =
        |share: f64, roughness: f64| share * (1.0 + (far - near).abs() / (roughness + LEVEL));
    let [first, second, third] = [weight(0.1, far), weight(0.6, middle), weight(0.3, near)];
    (first * (5.0 * b - 2.0 * a) + second * (b + 2.0 * c) + third * (4.0 * c - d))
        / (6.0 * (first + second + third))
}
