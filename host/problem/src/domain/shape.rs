//! The part of the box that `inside`, `polygon` and the voids keep or that a mesh fills, and the borders round it.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Bounding, Composite, Domain, Face, Level, Polygon, Set, Side, TOUCHING, TYPED_SLACK};
use crate::error::Place;
use crate::expr::{Expr, Graph, Interval};
use crate::mesh::ElementMesh;
use crate::points::Points;

#[derive(Clone)]
pub struct Shape {
    /// The inputs that it varies along.
    pub axes: Vec<usize>,
    pub polygon: Option<Polygon>,
    /// Each inequality as written, and as a level that is positive where it holds.
    pub(crate) curves: Vec<(String, Level)>,
    /// In their place, where the shape is more than all of them holding at once.
    pub(crate) composite: Option<Composite>,
    /// In the place of all those.
    pub(crate) mesh: Option<Arc<ElementMesh>>,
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
    /// In a composite shape.
    pub(crate) bounding: Option<Bounding>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BorderKind {
    /// The polygon's edge from this vertex to the next.
    Edge(usize),
    Curve(usize),
    /// The mesh's border of the same index. Its level is 1 everywhere.
    Mesh,
}

impl Border {
    /// Zero on the border, and rising inwards.
    pub fn level(&self) -> Expr {
        self.level.expr
    }
}

impl Composite {
    /// One for each side of a surface that has the solid on that side alone, somewhere.
    pub fn borders(&self, graph: &Graph, the_box: &Domain) -> Vec<Border> {
        let Self { surfaces, solid, .. } = self;
        let outside = solid.complement();
        let border = |side: Side| {
            let extent = surfaces.facing(solid, &outside, side);
            let cover = surfaces.cover(extent.clone(), surfaces.locus(side.surface));
            cover.is_occupied(surfaces).then(|| Border {
                name: surfaces.list[side.surface].name.clone(),
                kind: BorderKind::Curve(side.surface),
                level: Level::new(graph, surfaces.level(graph, side), the_box),
                bounding: Some(Bounding {
                    side,
                    extent,
                    cover,
                    cuts_the_solid: solid.beside(side.opposite()) != Set::NOTHING,
                }),
            })
        };
        solid.surfaces().into_iter().flat_map(Side::both).filter_map(border).collect()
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

    /// Drops the polygon's edges that a void takes away. They are all the borders so far.
    pub(crate) fn keep_edges_that_bound(&mut self, the_box: &Domain, probes: &Points) {
        let bounds = |&index: &usize| {
            let mut points = self.onto_border(the_box, index, probes.clone());
            self.borders[index].level.step_in(&mut points, 100.0 * TOUCHING);
            self.depths(&points).into_iter().any(|depth| depth > 0.0)
        };
        let kept = (0..self.borders.len()).filter(bounds);
        self.borders = kept.map(|index| self.borders[index].clone()).collect();
    }

    /// About how far inside each point is, beside the box; negative outside.
    pub fn depths(&self, points: &Points) -> Vec<f64> {
        if let Some(mesh) = &self.mesh {
            return depths_in_mesh(mesh, points);
        }
        let in_polygon =
            |point| self.polygon.as_ref().map_or(f64::INFINITY, |polygon| polygon.depth(point));
        let mut depths: Vec<f64> = points.iter().map(in_polygon).collect();
        for (_, level) in &self.curves {
            depths
                .iter_mut()
                .zip(level.distances(points))
                .for_each(|(depth, distance)| *depth = depth.min(distance));
        }
        if let Some(Composite { surfaces, solid, .. }) = &self.composite {
            let in_solid = surfaces.depths(solid, points);
            depths.iter_mut().zip(in_solid).for_each(|(depth, other)| *depth = depth.min(other));
        }
        depths
    }

    /// If it is made by unions or voids: what is positive in it, once it is widened by `slack`, beside the box. The polygon is left out.
    pub fn composite_margin(&self, graph: &Graph, slack: f64) -> Option<Expr> {
        let Composite { surfaces, solid, .. } = self.composite.as_ref()?;
        Some(surfaces.margin(graph, solid, slack))
    }

    /// The borders that may run through a box.
    pub fn borders_through(&self, bounds: &[Interval]) -> Vec<usize> {
        let undecided = self.composite.as_ref().map(|Composite { surfaces, solid, .. }| {
            solid.given(&|surface| surfaces.is_positive_in(surface, bounds)).surfaces()
        });
        let may_cut = |&index: &usize| match (&self.borders[index].bounding, &undecided) {
            (Some(bounding), Some(undecided)) => undecided.contains(&bounding.side.surface),
            _ => self.borders[index].level.bounds(bounds).contains(0.0),
        };
        (0..self.borders.len()).filter(may_cut).collect()
    }

    /// Names what a point is outside of by more than `slack`.
    pub(crate) fn broken_by(&self, point: &[f64], slack: f64) -> Option<String> {
        if self.polygon.as_ref().is_some_and(|polygon| polygon.depth(point) < -slack) {
            return Some("the polygon".into());
        }
        let point = Points::new(point.len(), point.to_vec());
        let broken = self.curves.iter().find(|(_, level)| level.distances(&point)[0] < -slack);
        let is_outside = || self.depths(&point)[0] < -slack;
        broken
            .map(|(text, _)| format!("`{text}`"))
            .or_else(|| is_outside().then(|| "the solid".into()))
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
        level.zeros_near(&domain.axes, points)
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

/// 1 inside and −1 well outside. In between, it is the distance, beside the box.
fn depths_in_mesh(mesh: &ElementMesh, points: &Points) -> Vec<f64> {
    let depth = |index: usize| match mesh.located(mesh.place_of(points.point(index))) {
        Some(found) if found.distance == 0.0 => 1.0,
        Some(found) => -(found.distance / mesh.bounds.diagonal()).min(TYPED_SLACK),
        None => -1.0,
    };
    (0..points.count()).into_par_iter().with_min_len(256).map(depth).collect()
}
