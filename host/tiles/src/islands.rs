//! Gives the separate pieces of a shape tiles of their own. In one tile they would share a network,
//! and the conditions on one would seem to fix the other.

use hcpinn_problem::expr::Interval;

use crate::geometry::Geometry;
use crate::mesh::Mesh;

/// A tile is looked at in this many cells along each axis, and halved at most so many times.
const CELLS: usize = 32;
const MOST_HALVINGS: usize = 5;

pub fn separate(geometry: &Geometry, mesh: &mut Mesh, bounds: &[Interval]) {
    mesh.refine(bounds, &mut |tile| separated(geometry, tile, MOST_HALVINGS));
}

fn separated(geometry: &Geometry, tile: &[Interval], halvings: usize) -> Mesh {
    if halvings == 0 || !has_several(geometry, tile) {
        return Mesh::Tile;
    }
    let mut mesh = Mesh::halved(&geometry.axes, tile);
    mesh.refine(tile, &mut |half| separated(geometry, half, halvings - 1));
    mesh
}

/// Whether any cell of the shape is left after a flood from the first.
fn has_several(geometry: &Geometry, tile: &[Interval]) -> bool {
    let strides = Vec::from_iter((0..geometry.axes.len() as u32).map(|power| CELLS.pow(power)));
    let middle = |cell: usize, axis: usize| {
        let own = geometry.axes.iter().position(|&own| own == axis);
        let step = own.map_or(CELLS / 2, |own| cell / strides[own] % CELLS);
        tile[axis].low + (step as f64 + 0.5) / CELLS as f64 * tile[axis].width()
    };
    let mut dry = geometry.classes(CELLS.pow(strides.len() as u32), middle);
    let mut front = Vec::from_iter(dry.iter().position(Option::is_some));
    while let Some(cell) = front.pop() {
        if dry[cell].take().is_some() {
            for &stride in &strides {
                let step = cell / stride % CELLS;
                front.extend((step > 0).then(|| cell - stride));
                front.extend((step + 1 < CELLS).then_some(cell + stride));
            }
        }
    }
    dry.iter().any(Option::is_some)
}
