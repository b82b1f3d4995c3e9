//! A piecewise N: the domain is cut into tiles, and each has small tanh networks of its own.

mod corrections;
mod family;
mod jets;
mod source;
pub(crate) mod stored;
mod tiling;

pub use corrections::{Plane, built_in, plane_of};
pub use family::{Family, Scale, WIDE_RANGE, contract};
pub use jets::Jets;
pub use source::{OnTiles, TileReader};
pub use tiling::{Materials, Node, Patch, Tiling};

/// Every unknown of a problem, on tiles.
#[derive(Clone)]
pub struct Tiled {
    pub tiling: Tiling,
    pub materials: Materials,
    /// How many neurons a patch has along each input.
    pub neurons: Vec<usize>,
    /// By patch, then by unknown, and then by function along each input, the last one fastest.
    pub weights: Vec<f64>,
}

impl Tiled {
    /// The weights that one unknown has on one patch.
    pub fn functions(&self) -> usize {
        self.neurons.iter().map(|neurons| neurons + 1).product()
    }
}
