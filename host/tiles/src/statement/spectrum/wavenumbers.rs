//! First tiles that could hold any low mode. One that they cannot hold has no eigenvalue on them, and no search would find it.

use hcpinn_problem::Site;
use hcpinn_problem::expr::Interval;

use crate::geometry::Mesh;

/// Tiles take no more coordinates.
pub const AXES: usize = 3;
/// By the number of coordinates: from this many tiles on, no more are made for modes that may not exist.
const MOST_TILES: [usize; AXES] = [1024, 64, 8];
/// Beside a well, no tile is more than this many times as wide as one that it touches.
const GRADING: f64 = 4.0;

/// Along each axis, the largest wavenumber that a low mode may have.
#[derive(Clone, Copy, Default)]
pub struct Wavenumbers {
    pub within: [f64; AXES],
    /// Where it dies away beside a well.
    pub tails: [f64; AXES],
    at_faces: [[f64; 2]; AXES],
}

impl Wavenumbers {
    pub fn add_layer(&mut self, site: &Site, steepness: f64) {
        let raised = match *site {
            Site::Face(face) if face.axis < AXES => {
                &mut self.at_faces[face.axis][usize::from(face.is_high)..][..1]
            }
            _ => &mut self.within[..],
        };
        raised.iter_mut().for_each(|wavenumber| *wavenumber = steepness.max(*wavenumber));
    }

    /// Halves each tile that has more radians across it than its degree.
    pub fn resolve(&self, mesh: &mut Mesh, bounds: &[Interval], degrees: &[usize]) {
        let mut tiles = mesh.flattened(bounds).0;
        while tiles.len() < MOST_TILES[bounds.len() - 1] {
            mesh.refine(bounds, &mut |tile| {
                let is_too_wide = |&axis: &usize| {
                    self.wavenumber(tile, axis, &tiles, bounds) * tile[axis].width()
                        > degrees[axis] as f64
                };
                Mesh::halved(&Vec::from_iter((0..bounds.len()).filter(is_too_wide)), tile)
            });
            let before = std::mem::replace(&mut tiles, mesh.flattened(bounds).0);
            if tiles.len() == before.len() {
                break;
            }
        }
    }

    fn wavenumber(
        &self,
        tile: &[Interval],
        axis: usize,
        tiles: &[Vec<Interval>],
        bounds: &[Interval],
    ) -> f64 {
        let is_beside_a_narrow_one = tiles.iter().any(|other| {
            GRADING * other[axis].width() < tile[axis].width()
                && other.iter().zip(tile).all(|(a, b)| a.low <= b.high && b.low <= a.high)
        });
        let places = [
            (tile[axis].low == bounds[axis].low, self.at_faces[axis][0]),
            (tile[axis].high == bounds[axis].high, self.at_faces[axis][1]),
            (is_beside_a_narrow_one, self.tails[axis]),
        ];
        places
            .into_iter()
            .filter(|place| place.0)
            .fold(self.within[axis], |largest, place| largest.max(place.1))
    }
}
