//! Gives each connected component of a shape separate tiles. In one tile they would share their
//! weights, and the conditions on one would seem to fix the other.

use hcpinn_problem::expr::Interval;

use super::curves::Geometry;
use super::mesh::Mesh;

/// A tile is looked at in this many cells along each axis, and halved at most so many times.
const CELLS: usize = 32;
const MOST_HALVINGS: usize = 5;

pub fn separate_components(geometry: &Geometry, mesh: &mut Mesh, bounds: &[Interval]) {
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

/// Whether any cell of the shape is left after a flood fill from the first.
fn has_several(geometry: &Geometry, tile: &[Interval]) -> bool {
    let strides = Vec::from_iter((0..geometry.axes.len() as u32).map(|power| CELLS.pow(power)));
    let middle = |cell: usize, axis: usize| {
        let shaped = geometry.axes.iter().position(|&other| other == axis);
        let step = shaped.map_or(CELLS / 2, |shaped| cell / strides[shaped] % CELLS);
        tile[axis].low + (step as f64 + 0.5) / CELLS as f64 * tile[axis].width()
    };
    let mut unvisited = geometry.classes(CELLS.pow(strides.len() as u32), middle);
    let mut front = Vec::from_iter(unvisited.iter().position(Option::is_some));
    while let Some(cell) = front.pop() {
        if unvisited[cell].take().is_some() {
            for &stride in &strides {
                let step = cell / stride % CELLS;
                front.extend((step > 0).then(|| cell - stride));
                front.extend((step + 1 < CELLS).then_some(cell + stride));
            }
        }
    }
    unvisited.iter().any(Option::is_some)
}
