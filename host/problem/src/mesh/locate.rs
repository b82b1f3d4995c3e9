//! Which element a point is in, and where in it.

use super::ElementMesh;
use super::affine::{difference, length, sum};

/// How far outside a typed point may be, beside the mesh.
const SLACK: f64 = 1e-5;
/// A parabola misses the arc that it stands for by less than this share of its bulge.
const BULGE_SLACK: f64 = 0.05;
const MOST_NEWTON_STEPS: usize = 30;
const ROUGHLY: f64 = 0.1;

/// A point as one element sees it.
#[derive(Clone, Copy, Debug)]
pub struct Located {
    pub element: usize,
    /// Outside the reference figure, if the point is outside the element.
    pub point: [f64; 3],
    /// From the element, or a little more. It is 0 inside.
    pub distance: f64,
}

impl ElementMesh {
    /// Where a point lies, which may have time or ranged parameters after its coordinates of space.
    pub fn place_of(&self, point: &[f64]) -> [f64; 3] {
        super::affine::padded(&point[..self.dimension])
    }

    /// The element that holds a point, and its reference coordinates. A point a little outside takes the nearest
    /// element: within 1e-5 of the mesh's size, or as far as a curved face may miss the true surface.
    pub fn locate(&self, point: [f64; 3]) -> Option<(usize, [f64; 3])> {
        self.located(point).map(|found| (found.element, found.point))
    }

    /// The same, with the distance.
    pub fn located(&self, point: [f64; 3]) -> Option<Located> {
        let slack = |bulge: f64| (SLACK * self.bounds.diagonal()).max(BULGE_SLACK * bulge);
        let found = self.nearest_within(point, 0.0);
        let found = found.or_else(|| self.nearest_within(point, slack(self.largest_bulge)));
        found.filter(|found| found.distance <= slack(self.elements[found.element].bulge))
    }

    /// However far away it is. `None` for a point that is not finite.
    pub fn nearest(&self, point: [f64; 3]) -> Option<Located> {
        self.nearest_within(point, 0.0).or_else(|| self.nearest_within(point, f64::INFINITY))
    }

    /// The nearest element, if any is within this reach, which may be infinite.
    fn nearest_within(&self, point: [f64; 3], reach: f64) -> Option<Located> {
        if !point.iter().all(|at| at.is_finite()) {
            return None;
        }
        let (mut best, mut least, rounding) = (None, reach, self.plane_slack());
        self.tree.search(point, &mut { reach }, &mut |element| {
            if self.elements[element].hull.iter().any(|side| side.height(point) > least + rounding)
            {
                return least;
            }
            let found = self.in_element(element, point);
            if found.distance <= least {
                (best, least) = (Some(found), found.distance);
            }
            // The first element that holds it ends the search.
            if found.distance == 0.0 { -1.0 } else { least }
        });
        best
    }

    /// Newton's method, kept within the figure, where the map is known to have an inverse.
    pub fn in_element(&self, element: usize, place: [f64; 3]) -> Located {
        let figure = self.elements[element].figure;
        let (mut inside, mut point) = (figure.centre(), figure.centre());
        for _ in 0..if self.is_affine(element) { 1 } else { MOST_NEWTON_STEPS } {
            let map = self.map(element, inside);
            point = sum(inside, map.inverse().apply_to_vector(difference(place, map.origin)));
            let before = std::mem::replace(&mut inside, figure.clamp(point));
            // Outside, it converges slowly, and only a rough distance is needed.
            let excess = length(difference(point, inside));
            if length(difference(inside, before)) < (ROUGHLY * excess).max(1e-9) {
                break;
            }
        }
        let distance = length(difference(place, self.map(element, inside).origin));
        let is_rounding = distance <= 1e-14 * (self.bounds.diagonal() + length(place));
        Located { element, point, distance: if is_rounding { 0.0 } else { distance } }
    }
}
