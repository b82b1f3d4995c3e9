//! Where one patch lies, and its polynomials: on a box, on what curved surfaces leave of one, or on a leaf of a mesh.
//!
//! A leaf's equations are pulled back to its reference figure, where its map is only a coefficient that varies.

use std::sync::Arc;

use hcpinn_model::tiled::{Leaf, Patch};
use hcpinn_problem::mesh::{Affine, ElementMesh, Figure, affine};

use super::space::Space;
use super::spaces::{Spaces, reference_point};
use crate::geometry::{Cloud, Geometry, Layout};
use crate::statement::Located;

/// A leaf's switches are read this share of the way towards its centre.
const INWARDS: f64 = 1e-5;

#[derive(Clone, Copy)]
pub enum Outline<'a> {
    Box,
    Cut,
    Leaf(&'a ElementMesh, &'a Leaf),
}

pub struct Element<'a> {
    pub patch: &'a Patch,
    pub outline: Outline<'a>,
    /// That of its gradient.
    pub degree: usize,
    pub space: Arc<Space>,
    pub volume: f64,
}

/// A leaf's map at some points.
pub struct Metric {
    /// The slope of each reference coordinate along each axis of space.
    pub inverse: Vec<Vec<Vec<f64>>>,
    /// The Jacobian's determinant, over its mean.
    pub density: Vec<f64>,
}

impl<'a> Outline<'a> {
    pub fn of(layout: &'a Layout, patch: usize) -> Self {
        match &layout.subdivision {
            Some(subdivision) => Self::Leaf(subdivision.mesh(), &subdivision.leaves()[patch]),
            None if layout.tile_of(patch).is_cut => Self::Cut,
            None => Self::Box,
        }
    }

    pub fn figure(self) -> Option<Figure> {
        let Self::Leaf(mesh, leaf) = self else { return None };
        Some(mesh.elements[leaf.element].figure)
    }

    /// Which of the weak form's equations hold in it.
    pub fn group(self) -> usize {
        if let Self::Leaf(mesh, leaf) = self { mesh.elements[leaf.element].group } else { 0 }
    }
}

/// A patch's ξ at the points of a rule for polynomials of this degree, each with the volume that it stands for.
pub fn rule(
    geometry: &Geometry,
    spaces: &Spaces,
    layout: &Layout,
    patch: usize,
    degree: usize,
) -> Cloud {
    let whole = &layout.patches()[patch];
    match Outline::of(layout, patch) {
        Outline::Box => {
            let mut cloud = spaces.on_box(degree).places.clone();
            cloud.weights.iter_mut().for_each(|share| *share *= whole.volume());
            cloud
        }
        Outline::Cut => {
            // The surfaces take up one point along each axis.
            let points = spaces.points(degree + 1, false);
            let mut clouds = geometry.volumes(&layout.tile_of(patch).bounds, points);
            let cloud = clouds.remove(&Some(whole.material));
            let cloud = cloud.unwrap_or_else(|| Cloud::empty(spaces.dimension));
            cloud.map(|axis, at| whole.place_of(axis, at))
        }
        Outline::Leaf(mesh, leaf) => {
            let figure = mesh.elements[leaf.element].figure;
            let mut cloud = spaces.on_figure(figure, degree).places.clone();
            let maps = tangents(mesh, leaf, &cloud);
            for (share, map) in cloud.weights.iter_mut().zip(maps) {
                *share *= figure.measure() * map.determinant().abs();
            }
            cloud
        }
    }
}

/// From a leaf's reference coordinates to space, near each of some places.
fn tangents(mesh: &ElementMesh, leaf: &Leaf, places: &Cloud) -> Vec<Affine> {
    (0..places.count()).map(|point| leaf.map(mesh, reference_point(places, point))).collect()
}

impl<'a> Element<'a> {
    /// `None` if a cut has left too little of it.
    pub fn new(
        geometry: &Geometry,
        spaces: &Spaces,
        layout: &'a Layout,
        index: usize,
        degree: usize,
    ) -> Option<Self> {
        let (patch, outline) = (&layout.patches()[index], Outline::of(layout, index));
        let rule = || rule(geometry, spaces, layout, index, degree + 1);
        let (space, volume) = match (outline, outline.figure()) {
            (Outline::Box, _) => (spaces.on_box(degree + 1).clone(), patch.volume()),
            (_, Some(figure)) => (spaces.on_figure(figure, degree + 1).clone(), rule().measure()),
            (_, None) => {
                let (places, volume) = rule().in_shares();
                (Space::on_figure(places, degree + 1)?.into(), volume)
            }
        };
        Some(Self { patch, outline, degree, space, volume })
    }

    pub fn dimension(&self) -> usize {
        self.patch.bounds.len()
    }

    /// What ξ spans along an axis, in the coordinates that its equations are written in.
    pub fn width(&self, axis: usize) -> f64 {
        if let Outline::Leaf(..) = self.outline { 1.0 } else { self.patch.bounds[axis].width() }
    }

    /// How many weights a component of the gradient has.
    pub fn gradient_count(&self) -> usize {
        self.space.derivatives[0].rows()
    }

    /// The weights of a polynomial's derivative along an axis.
    pub fn slope(&self, weights: &[f64], axis: usize) -> Vec<f64> {
        let mut slope = super::legendre::times(&self.space.derivatives[axis], weights);
        slope.iter_mut().for_each(|weight| *weight *= 2.0 / self.width(axis));
        slope
    }

    /// From some places' ξ.
    pub fn locate(&self, places: &Cloud) -> (Located, Option<Metric>) {
        let Outline::Leaf(mesh, leaf) = self.outline else {
            return (Located::in_patch(self.patch, places), None);
        };
        let figure = mesh.elements[leaf.element].figure;
        let maps = tangents(mesh, leaf, places);
        let by_axis = |points: Vec<[f64; 3]>| {
            Vec::from_iter(
                (0..mesh.dimension).map(|axis| points.iter().map(|it| it[axis]).collect()),
            )
        };
        let inside = maps.iter().enumerate().map(|(point, map)| {
            let way = affine::difference(figure.centre(), reference_point(places, point));
            map.apply(affine::scaled(INWARDS, way))
        });
        let located = Located {
            sides: by_axis(inside.collect()),
            points: by_axis(maps.iter().map(|map| map.origin).collect()),
        };
        // Rounding must not make a constant coefficient vary.
        let distinct = if mesh.is_affine(leaf.element) { 1 } else { maps.len() };
        let inverses = Vec::from_iter(maps[..distinct].iter().map(Affine::inverse));
        let slopes = |along: usize, axis: usize| {
            inverses.iter().cycle().take(maps.len()).map(|it| it.columns[axis][along]).collect()
        };
        let axes = || 0..mesh.dimension;
        let density = |map: &Affine| match distinct {
            1 => 1.0,
            _ => figure.measure() * map.determinant().abs() / self.volume,
        };
        let metric = Metric {
            inverse: axes().map(|along| axes().map(|axis| slopes(along, axis)).collect()).collect(),
            density: maps.iter().map(density).collect(),
        };
        (located, Some(metric))
    }
}

impl Metric {
    /// One part in space of a gradient or a normal, from its parts along the reference coordinates.
    pub fn in_space(&self, parts: &[Vec<f64>], axis: usize) -> Vec<f64> {
        sum_of_products(self.inverse.iter().zip(parts).map(|(slopes, part)| (&slopes[axis], part)))
    }

    /// What the square of a slope along a reference coordinate counts for in that of the gradient, at each point.
    pub fn stretch(&self, along: usize) -> Vec<f64> {
        let squares = sum_of_products(self.inverse[along].iter().map(|slopes| (slopes, slopes)));
        sum_of_products([(&squares, &self.density)])
    }
}

/// At each point. There is at least one pair.
pub fn sum_of_products<A: AsRef<[f64]>, B: AsRef<[f64]>>(
    pairs: impl IntoIterator<Item = (A, B)>,
) -> Vec<f64> {
    let mut sums = Vec::new();
    for (a, b) in pairs {
        sums.resize(a.as_ref().len(), 0.0);
        sums.iter_mut().zip(a.as_ref()).zip(b.as_ref()).for_each(|((sum, a), b)| *sum += a * b);
    }
    sums
}
