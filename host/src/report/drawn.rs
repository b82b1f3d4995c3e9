//! Reads drawings back, for the tests of their geometry.

use super::contours::Pixel;
use crate::space::{GridLine, Mesh};

/// The pixels to a unit of length in `square`.
pub const UNIT: f64 = 100.0;

/// Triangles over [−1, 1]², and where their corners lie on the page.
pub fn square(steps: u32) -> (Mesh, Vec<Pixel>) {
    let places =
        Vec::from_iter((0..=steps).map(|step| f64::from(2 * step) / f64::from(steps) - 1.0));
    let lines = [0, 1].map(|axis| GridLine { axis, places: places.clone() });
    let mesh = Mesh::of_simplices(&lines, &[0.0; 2]);
    let pixels = mesh
        .points
        .iter()
        .map(|point| (UNIT * (point[0] + 1.0), UNIT * (point[1] + 1.0)))
        .collect();
    (mesh, pixels)
}

/// The lines of a path, in the coordinates of `square`.
pub fn lines(path: &str) -> Vec<Vec<[f64; 2]>> {
    let line = |text: &str| {
        let numbers = text.split(' ').map(|number| number.parse::<f64>().unwrap() / UNIT - 1.0);
        Vec::from_iter(numbers).as_chunks().0.to_vec()
    };
    path.split('M').skip(1).map(line).collect()
}
