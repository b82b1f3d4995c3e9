//! The patches of one mesh.

use hcpinn_model::tiled::{Node, Patch, Tiling};
use hcpinn_problem::expr::Interval;
use rayon::prelude::*;

use super::curves::Geometry;
use super::mesh::Mesh;

#[derive(Clone)]
pub struct Layout {
    pub mesh: Mesh,
    pub bounds: Vec<Interval>,
    pub tiling: Tiling,
    pub tiles: Vec<Tile>,
    /// For each patch, its tile.
    tile_indices: Vec<usize>,
}

#[derive(Clone)]
pub struct Tile {
    pub bounds: Vec<Interval>,
    pub patches: std::ops::Range<usize>,
    /// Whether a curve runs through it.
    pub is_cut: bool,
}

impl Layout {
    pub fn new(geometry: &Geometry, mesh: Mesh, bounds: Vec<Interval>) -> Self {
        let (boxes, mut nodes) = mesh.flattened(&bounds);
        let found: Vec<_> =
            boxes.par_iter().with_min_len(4).map(|tile| geometry.patches(tile)).collect();
        let mut patches: Vec<Patch> = Vec::new();
        let mut tiles = Vec::new();
        let mut tile_indices = Vec::new();
        for (bounds, (of_tile, is_cut)) in boxes.into_iter().zip(found) {
            tile_indices.extend(of_tile.iter().map(|_| tiles.len()));
            tiles.push(Tile {
                bounds,
                patches: patches.len()..patches.len() + of_tile.len(),
                is_cut,
            });
            patches.extend(of_tile);
        }
        for node in &mut nodes {
            if let Node::Tile(range) = node {
                *range = tiles[range.start].patches.clone();
            }
        }
        Self { mesh, bounds, tiling: Tiling { nodes, patches }, tiles, tile_indices }
    }

    /// The same box, with another mesh.
    pub fn remeshed(&self, geometry: &Geometry, mesh: Mesh) -> Self {
        Self::new(geometry, mesh, self.bounds.clone())
    }

    pub fn patches(&self) -> &[Patch] {
        &self.tiling.patches
    }

    /// Whether any tile of the domain has no curve through it.
    pub fn has_whole_tiles(&self) -> bool {
        self.tiles.iter().any(|tile| !tile.is_cut && !tile.patches.is_empty())
    }

    pub fn tile_index(&self, patch: usize) -> usize {
        self.tile_indices[patch]
    }

    pub fn tile_of(&self, patch: usize) -> &Tile {
        &self.tiles[self.tile_indices[patch]]
    }

    /// The patches whose tiles overlap a box. Along an axis where it is flat, those just above it.
    pub fn overlapping(&self, region: &[Interval]) -> Vec<usize> {
        let mut pending = vec![0];
        let mut found = Vec::new();
        while let Some(node) = pending.pop() {
            match self.tiling.nodes[node] {
                Node::Tile(ref patches) => found.extend(patches.clone()),
                Node::Cut { axis, at, high } => {
                    pending
                        .extend((region[axis].high > at || region[axis].low >= at).then_some(high));
                    pending.extend((region[axis].low < at).then_some(node + 1));
                }
            }
        }
        found
    }
}

/// A box's share of another.
pub fn share(part: &[Interval], whole: &[Interval]) -> f64 {
    part.iter().zip(whole).map(|(part, whole)| part.width() / whole.width()).product()
}
