//! The part of the box that `inside` and `polygon` keep, and the borders round it.

use super::{Domain, Face, Level, Polygon};
use crate::error::Place;
use crate::expr::{Expr, Graph};
use crate::points::Points;

/// Borders this close, beside the box, are one.
pub(crate) const TOUCHING: f64 = 1e-9;

#[derive(Clone)]
pub struct Shape {
    /// The inputs that it varies along.
    pub axes: Vec<usize>,
    pub polygon: Option<Polygon>,
    /// Each inequality as written, and as a level that is positive where it holds.
    pub(crate) curves: Vec<(String, Level)>,
    /// The polygon's edges and the curves, as far as they bound the domain.
    pub borders: Vec<Border>,
    /// The faces of the box that still bound it.
    pub faces: Vec<Face>,
    /// Its share of the box.
    pub filled: f64,
    /// Of its key in the file.
    pub place: Place,
}

#[derive(Clone)]
pub struct Border {
    pub name: String,
    pub kind: BorderKind,
    pub(crate) level: Level,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BorderKind {
    /// The polygon's edge from this vertex to the next.
    Edge(usize),
    Curve(usize),
}

impl Border {
    /// Zero on the border, and rising inwards.
    pub fn level(&self) -> Expr {
        self.level.expr
    }
}

impl Shape {
    /// Drops the borders and the faces that lie outside the shape, only touch it, or repeat another.
    pub(crate) fn keep_what_bounds(&mut self, the_box: &Domain, probes: &Points) {
        let bounds = |points: &Points, earlier: &[Border]| {
            let depths = self.depths(points);
            let mut is_new = vec![true; points.count()];
            for border in earlier {
                let distances = border.level.distances(points);
                is_new
                    .iter_mut()
                    .zip(distances)
                    .for_each(|(is_new, distance)| *is_new &= distance.abs() > TOUCHING);
            }
            depths.into_iter().zip(is_new).any(|(depth, is_new)| depth >= -TOUCHING && is_new)
        };
        let is_kept = |index: usize| {
            // Two edges on one line do not repeat each other.
            let earlier =
                if let BorderKind::Curve(_) = self.borders[index].kind { index } else { 0 };
            bounds(&self.onto_border(the_box, index, probes.clone()), &self.borders[..earlier])
        };
        let borders: Vec<_> = (0..self.borders.len())
            .filter(|&index| is_kept(index))
            .map(|index| self.borders[index].clone())
            .collect();
        let faces = the_box.faces().filter(|&face| {
            bounds(&probes.clone().with_coordinate(face.axis, the_box.position(face)), &borders)
        });
        (self.faces, self.borders) = (faces.collect(), borders);
    }

    /// About how far inside each point is, beside the box; negative outside.
    pub fn depths(&self, points: &Points) -> Vec<f64> {
        let in_polygon =
            |point| self.polygon.as_ref().map_or(f64::INFINITY, |polygon| polygon.depth(point));
        let mut depths: Vec<f64> = points.iter().map(in_polygon).collect();
        for (_, level) in &self.curves {
            depths
                .iter_mut()
                .zip(level.distances(points))
                .for_each(|(depth, distance)| *depth = depth.min(distance));
        }
        depths
    }

    /// Names what a point is outside of by more than `slack`.
    pub(crate) fn broken_by(&self, point: &[f64], slack: f64) -> Option<String> {
        if self.polygon.as_ref().is_some_and(|polygon| polygon.depth(point) < -slack) {
            return Some("the polygon".into());
        }
        let point = Points::new(point.len(), point.to_vec());
        let broken = self.curves.iter().find(|(_, level)| level.distances(&point)[0] < -slack);
        broken.map(|(text, _)| format!("`{text}`"))
    }

    /// Moves points of the box onto a border, and drops those that do not arrive within the box.
    pub(crate) fn onto_border(&self, domain: &Domain, border: usize, mut points: Points) -> Points {
        let Border { kind, level, .. } = &self.borders[border];
        if let (&BorderKind::Edge(edge), Some(polygon)) = (kind, &self.polygon) {
            let first = &domain.axes[0];
            for point in points.iter_mut() {
                [point[0], point[1]] = polygon.along(edge, (point[0] - first.low) / first.length());
            }
            return points;
        }
        level.project(&mut points);
        let distances = level.distances(&points);
        let is_in_box = |point: &[f64]| {
            domain.axes.iter().zip(point).all(|(axis, &value)| axis.contains(value))
        };
        points.filter(|index| distances[index].abs() < 1e-13 && is_in_box(points.point(index)))
    }

    /// A point of the domain where two levels are both zero, sought from each of `starts`.
    pub fn meeting(
        graph: &Graph,
        domain: &Domain,
        levels: [Expr; 2],
        mut starts: Points,
    ) -> Points {
        let levels = levels.map(|level| Level::new(graph, level, domain));
        (0..100).for_each(|_| levels.iter().for_each(|level| level.step_onto(&mut starts)));
        let distances = levels.map(|level| level.distances(&starts));
        let has_met =
            |index: usize| distances.iter().all(|distances| distances[index].abs() < TOUCHING);
        starts.filter(|index| {
            has_met(index) && domain.describe_outside(starts.point(index)).is_none()
        })
    }
}
