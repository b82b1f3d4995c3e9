//! A solution on spectral elements: the domain is cut into tiles, and on each an unknown is a sum of products
//! of basis functions, one along each input. `corrections` then makes its conditions hold exactly.

mod corrections;
mod family;
mod grids;
mod jets;
mod polynomials;
mod separated;
mod source;
pub(crate) mod stored;
pub(crate) mod stored_mesh;
mod stored_separated;
mod subdivision;
mod tiling;
mod windows;

pub use corrections::{Plane, built_in, plane_of};
pub use family::{Contraction, Family, Scale, WIDE_RANGE, piece_of};
pub use jets::Jets;
pub use polynomials::{
    Degrees, HIGHEST_DEGREE, Jet, Polynomials, function_count, indices, legendre,
};
pub(crate) use separated::Amounts;
pub use separated::{Along, Expansion, Separated};
pub use source::{OnTiles, TileReader};
pub use subdivision::{Leaf, Subdivision};
pub use tiling::{Materials, Node, Patch, Tiling};

use serde::{Deserialize, Serialize};

/// Every unknown of a problem, on tiles.
#[derive(Clone)]
pub struct Tiled {
    pub tiling: Tiling,
    pub materials: Materials,
    /// The degree of the basis along each input.
    pub degrees: Vec<usize>,
    /// For each ranged parameter, the first value of each piece but the first. Each piece has that degree.
    pub breaks: Vec<Vec<f64>>,
    /// By patch, then by unknown, and then by piece and function along each input, the last one fastest.
    pub weights: Vec<f64>,
    pub elements: Elements,
    /// On a mesh, the weights are those of these. Each patch is then a box round a leaf, and the tiling has no cuts.
    pub mesh: Option<Polynomials>,
    /// For hybrid elements with time or ranges. It then stands in the place of the weights.
    pub separated: Option<Separated>,
}

/// The method that a model's tiles come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Elements {
    /// Every condition that can be is built in.
    #[default]
    LeastSquares,
    /// Values are built in. Fluxes are part of the weak form, and a correction would spoil their balance.
    Hybrid,
    /// Nothing is built in, since a plane may lie far outside what curved surfaces leave of a tile.
    CutHybrid,
    /// From a grid, with values built in: of finite volumes on a line, or of Fourier modes.
    Volumes,
    Fourier,
}

impl Tiled {
    /// The patch that holds a point of this material, or else the nearest.
    pub fn patch_at(&self, point: &[f64], material: u32) -> usize {
        let Some(Polynomials { subdivision, .. }) = &self.mesh else {
            return self.tiling.locate(point, material);
        };
        let found = subdivision.mesh().nearest(subdivision.mesh().place_of(point));
        found.map_or(0, |found| subdivision.locate(found.element, found.point).0)
    }

    /// The weights that one unknown has on one patch.
    pub fn functions(&self) -> usize {
        self.counts().iter().product()
    }

    /// How many functions there are along each input.
    pub fn counts(&self) -> Vec<usize> {
        let coordinates = self.degrees.len() - self.breaks.len();
        let pieces = std::iter::repeat_n(1, coordinates)
            .chain(self.breaks.iter().map(|breaks| breaks.len() + 1));
        self.degrees.iter().zip(pieces).map(|(degree, pieces)| (degree + 1) * pieces).collect()
    }
}
