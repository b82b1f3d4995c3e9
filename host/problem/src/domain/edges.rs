//! Tells a sharp inner edge of a shape from the rest of its boundary.

use super::{Domain, sampling};
use crate::points::Points;

/// An edge is looked at from this share of the box away, by so many pairs of points, of which so many must show it.
const NEAR: f64 = 1e-6;
const PAIRS: usize = 4096;
const FEWEST_SHOWING: usize = 3;

impl Domain {
    /// Whether the solid is not convex, however close to a point it is looked at. A slope has no bound at such an edge.
    pub fn is_reentrant(&self, place: &[f64]) -> bool {
        let spread = sampling::held_out(&Domain { shape: None, ..self.clone() }, PAIRS);
        let others = sampling::in_box(self, PAIRS);
        let [first, middle, second] = [0.0, 0.5, 1.0].map(|share| {
            self.in_shape(&Points::from_fn(place.len(), PAIRS, |index, axis| {
                let range = &self.axes[axis];
                let [from, to] = [&spread, &others].map(|points| points.point(index)[axis]);
                let way = from + share * (to - from) - range.at(0.5);
                place[axis] + if range.is_spatial() { NEAR * way } else { 0.0 }
            }))
        });
        (0..PAIRS).filter(|&at| first[at] && second[at] && !middle[at]).count() >= FEWEST_SHOWING
    }
}
