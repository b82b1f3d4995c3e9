//! From the error of each tile to a finer mesh.

use hcpinn_problem::expr::Interval;

use crate::geometry::{FINEST, Layout, Mesh, Tile};
use crate::policy::marking::{LONG_SIDE, axes_to_cut, levels};

/// The second solution halves the singular tiles whose errors are within this share of the worst.
const WORST_SINGULARITIES: f64 = 0.1;

/// A tile's error, along each axis.
pub struct TileError {
    /// Over the tolerance.
    pub sizes: Vec<f64>,
    /// Whether it seems to have a singularity at its high end or at its low one.
    pub singular_ends: Vec<Option<bool>>,
    /// The places at which a switch changes, in order, where a cut there would serve better than one in the middle.
    pub events: Vec<Vec<f64>>,
}

/// For each tile of a layout.
pub struct Indicators(pub Vec<TileError>);

impl TileError {
    /// With no singularity and no event.
    pub fn smooth(sizes: Vec<f64>) -> Self {
        Self { singular_ends: vec![None; sizes.len()], events: Vec::new(), sizes }
    }

    /// What takes the tile's place.
    fn refined(&self, mut axes: Vec<usize>, tile: &[Interval], whole: &[Interval]) -> Mesh {
        if let [axis] = axes[..]
            && self.events.get(axis).is_some_and(|places| !places.is_empty())
        {
            let mut planes = vec![Vec::new(); tile.len()];
            planes[axis].clone_from(&self.events[axis]);
            return Mesh::along(&planes, tile);
        }
        // The shortest cut first, which keeps the joins' unknowns few.
        let length = |axis: usize| tile[axis].width() / whole[axis].width();
        axes.sort_by(|&a, &b| length(b).total_cmp(&length(a)));
        self.graded(&axes, levels(self.sizes.iter().copied().fold(0.0, f64::max)), tile)
    }

    /// Halves a tile, and then the half at its singular end, and so on.
    fn graded(&self, axes: &[usize], levels: usize, tile: &[Interval]) -> Mesh {
        let mut mesh = Mesh::halved(axes, tile);
        let ends = &self.singular_ends;
        let has_room = |axis: usize| tile[axis].width() > 8.0 * FINEST * tile[axis].low.abs();
        let singular = Vec::from_iter(
            axes.iter().copied().filter(|&axis| ends[axis].is_some() && has_room(axis)),
        );
        if levels > 1 && !singular.is_empty() {
            mesh.refine(tile, &mut |part| {
                let holds_it =
                    |&axis: &usize| ends[axis] == Some(part[axis].high == tile[axis].high);
                if singular.iter().all(holds_it) {
                    self.graded(&singular, levels - 1, part)
                } else {
                    Mesh::Tile
                }
            });
        }
        mesh
    }
}

impl Indicators {
    pub fn largest(&self) -> f64 {
        self.largest_along(|_| true)
    }

    pub fn largest_along(&self, counts: impl Fn(usize) -> bool) -> f64 {
        let all = self.0.iter().flat_map(|tile| tile.sizes.iter().enumerate());
        all.filter(|&(axis, _)| counts(axis)).fold(0.0, |largest, (_, size)| size.max(largest))
    }

    /// Halves each tile whose error is above a threshold, along the axes that account for it.
    pub fn refined(&self, layout: &Layout, threshold: f64) -> Mesh {
        self.refined_along(layout, threshold, |_| true)
    }

    pub fn refined_along(
        &self,
        layout: &Layout,
        threshold: f64,
        may_cut: impl Fn(usize) -> bool,
    ) -> Mesh {
        let mut mesh = layout.mesh.clone();
        let mut errors = self.0.iter();
        mesh.refine(&layout.bounds, &mut |tile| {
            let Some(error) = errors.next() else { return Mesh::Tile };
            let axes = axes_to_cut(&error.sizes, threshold).filter(|&axis| may_cut(axis));
            error.refined(axes.collect(), tile, &layout.bounds)
        });
        mesh
    }

    /// Halves the worst tiles where they hold a singularity, against which a higher degree does little.
    pub fn at_singularities(&self, layout: &Layout) -> Mesh {
        let worst = self.largest();
        let of_tile = |TileError { sizes, singular_ends, .. }: &TileError| {
            let each = sizes.iter().zip(singular_ends);
            let sizes = each.map(|(size, end)| f64::from(end.is_some()) * size / worst).collect();
            TileError { sizes, singular_ends: singular_ends.clone(), events: Vec::new() }
        };
        Self(self.0.iter().map(of_tile).collect()).refined(layout, WORST_SINGULARITIES)
    }
}

/// A free function is spread over the domain, so it is least resolved on the largest tiles.
pub fn halved_where_largest(layout: &Layout) -> Mesh {
    let lengths = |tile: &Tile| {
        let sides = tile.bounds.iter().zip(&layout.bounds);
        TileError::smooth(sides.map(|(side, whole)| side.width() / whole.width()).collect())
    };
    let lengths = Indicators(layout.tiles.iter().map(lengths).collect());
    lengths.refined(layout, LONG_SIDE * lengths.largest())
}
