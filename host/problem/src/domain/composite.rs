//! A shape that is made by unions or by voids, so that a surface may bound it in one place and run through it in another.

use std::sync::Arc;

use super::cover::{Cover, Locus};
use super::{Axis, Domain, Face, Role, Set, Side, Site, Surfaces};
use crate::expr::{Expr, Graph, Interval};

#[derive(Clone)]
pub(crate) struct Composite {
    pub surfaces: Arc<Surfaces>,
    pub solid: Set,
    pub volume: Cover,
    /// Those of the box's faces that the solid reaches.
    pub faces: Vec<(Face, Cover)>,
}

/// The part of a surface that bounds a composite shape.
#[derive(Clone)]
pub(crate) struct Bounding {
    /// The solid's.
    pub side: Side,
    pub extent: Set,
    pub cover: Cover,
    /// Whether the solid lies on its other side too, anywhere.
    pub cuts_the_solid: bool,
}

impl Composite {
    pub fn new(surfaces: Arc<Surfaces>, solid: Set, the_box: &Domain) -> Self {
        let on_face = |face: Face| {
            (face, surfaces.cover(solid.clone(), Locus::Plane(face.axis, the_box.position(face))))
        };
        let faces = the_box.faces().map(on_face).filter(|(_, cover)| cover.is_occupied(&surfaces));
        let faces = faces.collect();
        Self { volume: surfaces.cover(solid.clone(), Locus::Volume), faces, surfaces, solid }
    }

    /// The boxes round each piece of the solid. Pieces that a curved gap parts by less than a box count as one.
    pub fn components(&self) -> Vec<Vec<&[Interval]>> {
        let mut left = Vec::from_iter(self.volume.boxes.iter().map(Vec::as_slice));
        let mut components = Vec::new();
        while let Some(seed) = left.pop() {
            let (mut component, mut next) = (vec![seed], 0);
            while let Some(&bounds) = component.get(next) {
                let is_beside =
                    |other: &mut &[Interval]| share_a_face(&self.surfaces.axes, bounds, other);
                component.extend(left.extract_if(.., is_beside));
                next += 1;
            }
            components.push(component);
        }
        components
    }
}

fn share_a_face(axes: &[Axis], a: &[Interval], b: &[Interval]) -> bool {
    let mut touching = 0;
    let meets = axes.iter().zip(a.iter().zip(b)).all(|(axis, (a, b))| {
        let overlap = a.high.min(b.high) - a.low.max(b.low);
        touching += usize::from(overlap <= 0.0);
        overlap >= 0.0 || (axis.role == Role::Periodic && a.hull(*b) == axis.span())
    });
    meets && touching <= 1
}

impl Domain {
    pub(crate) fn composite(&self) -> Option<&Composite> {
        self.shape.as_ref()?.composite.as_ref()
    }

    pub(crate) fn bounding(&self, site: &Site) -> Option<&Bounding> {
        let &Site::Border(index) = site else { return None };
        self.shape.as_ref()?.borders[index].bounding.as_ref()
    }

    /// `root`, but zero where the surface of a border runs on through the solid.
    pub fn only_on_the_boundary(&self, graph: &Graph, site: &Site, root: Expr) -> Expr {
        match self.composite().zip(self.bounding(site).filter(|it| it.cuts_the_solid)) {
            Some((composite, bounding)) => {
                graph.gate(composite.surfaces.indicator(graph, &bounding.extent), root)
            }
            None => root,
        }
    }

    /// That of a face or a border of a composite shape.
    pub(crate) fn cover_of(&self, site: &Site) -> Option<&Cover> {
        match *site {
            Site::Face(face) => {
                self.composite()?.faces.iter().find(|kept| kept.0 == face).map(|kept| &kept.1)
            }
            _ => self.bounding(site).map(|bounding| &bounding.cover),
        }
    }
}
