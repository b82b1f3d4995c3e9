//! Where a problem is posed: a box of coordinates and ranged parameters, and a shape within it.

mod axis;
mod composite;
mod cover;
mod edges;
mod level;
mod mesh;
mod polygon;
mod regions;
pub mod sampling;
mod sequences;
mod set;
mod shape;
mod surfaces;

pub(crate) use axis::TIME;
pub use axis::{Axis, Face, Open, Role};
pub(crate) use composite::{Bounding, Composite};
pub(crate) use cover::Locus;
pub(crate) use level::{Level, TOUCHING};
pub(crate) use mesh::{may_be_nonzero, spelling};
pub use polygon::Polygon;
pub use regions::Region;
pub(crate) use regions::{Facet, Regions};
pub(crate) use set::{Set, Side};
pub(crate) use shape::Border;
pub use shape::{BorderKind, Shape};
pub(crate) use surfaces::{Surface, Surfaces};

use std::sync::Arc;

use crate::expr::{Derivative, Expr, Geometry, Graph, Interval, Leaf};
use crate::format;
use crate::points::Points;

pub(crate) const MOST_COORDINATES: usize = 12;
pub(crate) const MOST_RANGED: usize = 12;
/// Both together. A derivative counts its orders along so many axes, and the box's corners are still few enough to visit.
pub const MOST_INPUTS: usize = 16;
const FEW_COORDINATES: usize = 6;
/// How far outside a shape a point on its boundary may be, beside the box: if it was computed, and if it was typed.
const COMPUTED_SLACK: f64 = 1e-12;
pub(crate) const TYPED_SLACK: f64 = 1e-5;

/// Where a condition can be set.
#[derive(Clone, Debug, PartialEq)]
pub enum Site {
    Face(Face),
    /// One of the shape's borders.
    Border(usize),
    /// Where each of these coordinates has its value.
    Point(Vec<(usize, f64)>),
}

/// A surface's unit normal: each axis that it has a part along, with that part.
pub type Normal = [(usize, Expr)];

impl Site {
    /// An expression as it is on a face. On any other site, it stays as it is.
    pub fn restricted(&self, graph: &Graph, domain: &Domain, root: Expr) -> Expr {
        match *self {
            Self::Face(face) => graph.restrict(root, face.axis, domain.position(face)),
            _ => root,
        }
    }
}

#[derive(Clone)]
pub struct Domain {
    /// The coordinates, and then the ranged parameters.
    pub axes: Vec<Axis>,
    pub geometry: Geometry,
    pub shape: Option<Arc<Shape>>,
}

impl Domain {
    /// Whether nearly all of its box lies close to a face, and nothing can be afforded for each corner.
    pub fn has_many_coordinates(&self) -> bool {
        self.coordinates() > FEW_COORDINATES
    }

    /// The axis `r` of a rod or a sphere.
    pub fn radius(&self) -> Option<usize> {
        self.axes
            .iter()
            .position(|axis| axis.name == Geometry::RADIUS)
            .filter(|_| self.geometry != Geometry::Cartesian)
    }

    /// The face r = 0 of a rod or a sphere.
    pub fn centre(&self) -> Option<Face> {
        self.radius()
            .filter(|&axis| self.axes[axis].low == 0.0)
            .map(|axis| Face { axis, is_high: false })
    }

    /// Whether a face is no boundary, but the centre of a rod or a sphere, or a sphere's polar axis.
    pub fn is_within(&self, face: Face) -> bool {
        let is_polar =
            self.geometry == Geometry::Spherical && Geometry::is_polar(&self.axes[face.axis].name);
        Some(face) == self.centre() || (is_polar && libm::sin(self.position(face)).abs() < 1e-9)
    }

    pub fn has_angle(&self) -> bool {
        self.axes.iter().any(|axis| self.geometry.is_angle(&axis.name))
    }

    pub fn time(&self) -> Option<usize> {
        self.axes.iter().position(Axis::is_time)
    }

    /// Whether the shape varies along an axis.
    pub fn is_shaped(&self, axis: usize) -> bool {
        self.shape.as_ref().is_some_and(|shape| shape.axes.contains(&axis))
    }

    /// The axes of space along which the shape varies.
    pub fn shaped_space(&self) -> impl Iterator<Item = usize> {
        (0..self.dimension()).filter(|&axis| self.is_shaped(axis) && self.axes[axis].is_spatial())
    }

    /// The length of a function's gradient, with every axis scaled to a length of 1.
    pub fn steepness(&self, graph: &Graph, function: Expr) -> Expr {
        let slopes = self.axes.iter().enumerate().map(|(index, axis)| {
            graph.scale(axis.length(), graph.derivative(function, Derivative::First(index)))
        });
        graph.sqrt(graph.sum_of_squares(slopes))
    }

    /// The coordinates that a level depends on, unless a parameter or an unknown can move its zeros.
    pub fn fixed_axes(&self, graph: &Graph, level: Expr) -> Option<Vec<usize>> {
        let as_axis = |leaf| match leaf {
            Leaf::Input(axis) if axis < self.coordinates() => Some(axis),
            _ => None,
        };
        graph.leaves(&[level]).into_iter().map(as_axis).collect()
    }

    /// Whether a level's zeros are a fixed surface that is square to no axis.
    pub fn is_oblique(&self, graph: &Graph, level: Expr) -> bool {
        self.fixed_axes(graph, level).is_some_and(|axes| axes.len() > 1)
    }

    /// Whether one level is a multiple of the other, as when `r < 1` is also written `r > 1`.
    pub fn are_one_surface(&self, graph: &Graph, [first, second]: [Expr; 2]) -> bool {
        let ratios =
            Interval::of(graph.values(graph.div(first, second), &sampling::in_box(self, 16)));
        ratios.width() < 1e-9 * ratios.low.abs()
    }

    /// The number of inputs.
    pub fn dimension(&self) -> usize {
        self.axes.len()
    }

    /// How many of them are coordinates. They come first.
    pub fn coordinates(&self) -> usize {
        self.axes.iter().filter(|axis| axis.role != Role::Parameter).count()
    }

    pub fn names(&self) -> Vec<&str> {
        self.axes.iter().map(|axis| axis.name.as_str()).collect()
    }

    pub fn half_lengths(&self) -> Vec<f64> {
        self.axes.iter().map(|axis| axis.length() / 2.0).collect()
    }

    /// Whether a point is in the box, and clear of its faces.
    pub fn surrounds(&self, point: &[f64]) -> bool {
        self.axes.iter().zip(point).all(|(axis, &x)| axis.low < x && x < axis.high)
    }

    fn ends(&self) -> impl Iterator<Item = Face> {
        let axes = (0..self.dimension()).filter(|&axis| self.axes[axis].role == Role::Bounded);
        axes.flat_map(|axis| [false, true].map(|is_high| Face { axis, is_high }))
    }

    /// The faces that bound the domain, of which a shape may leave none.
    pub fn faces(&self) -> impl Iterator<Item = Face> {
        let is_kept =
            |face: &Face| self.shape.as_ref().is_none_or(|shape| shape.faces.contains(face));
        self.ends().filter(move |face| !self.is_open(*face) && is_kept(face))
    }

    /// Whether it lies at infinity.
    pub fn is_open(&self, face: Face) -> bool {
        self.axes[face.axis].open.is_some_and(|open| open.ends[usize::from(face.is_high)])
    }

    pub fn open_faces(&self) -> impl Iterator<Item = Face> {
        self.ends().filter(|&face| self.is_open(face))
    }

    /// The range of each coordinate.
    pub fn bounds(&self) -> Vec<Interval> {
        self.axes[..self.coordinates()].iter().map(Axis::span).collect()
    }

    /// The range of each input: the coordinates, and then the ranged parameters.
    pub fn spans(&self) -> Vec<Interval> {
        self.axes.iter().map(Axis::span).collect()
    }

    /// Every piece of the boundary.
    pub fn sites(&self) -> impl Iterator<Item = Site> {
        let borders = self.shape.as_ref().map_or(0, |shape| shape.borders.len());
        self.faces().map(Site::Face).chain((0..borders).map(Site::Border))
    }

    pub fn position(&self, face: Face) -> f64 {
        self.axes[face.axis].at(f64::from(face.is_high))
    }

    /// "x = 1".
    pub fn describe_face(&self, face: Face) -> String {
        let whole = self.axes[face.axis].whole();
        format!(
            "{} = {}",
            self.axes[face.axis].name,
            format::exact(if face.is_high { whole.high } else { whole.low })
        )
    }

    pub fn describe_site(&self, site: &Site) -> String {
        match (site, &self.shape) {
            (&Site::Face(face), _) => self.describe_face(face),
            (&Site::Border(index), shape) => {
                shape.as_ref().map(|shape| shape.borders[index].name.clone()).unwrap_or_default()
            }
            (Site::Point(held), _) => {
                let part = |&(axis, value): &(usize, f64)| {
                    format!("{} = {}", self.axes[axis].name, format::exact(value))
                };
                Vec::from_iter(held.iter().map(part)).join(", ")
            }
        }
    }

    /// "x = 0.5, y = 1".
    pub fn describe_point(&self, point: &[f64]) -> String {
        self.describe_along(point, |_| true)
    }

    /// The same with only some of its coordinates.
    pub fn describe_along(&self, point: &[f64], matters: impl Fn(usize) -> bool) -> String {
        let part = |(axis, &value): (&Axis, &f64)| {
            let leading = libm::log10(axis.low.abs().max(axis.length()) / axis.length()) as usize;
            let value = if value.abs() < 1e-9 * axis.length() { 0.0 } else { value };
            format!("{} = {}", axis.name, format::rounded(value, 4 + leading))
        };
        let axes = self.axes.iter().zip(point).enumerate().filter(|(index, _)| matters(*index));
        Vec::from_iter(axes.map(|(_, axis)| part(axis))).join(", ")
    }

    /// For each point, whether it is in the shape or on its boundary.
    pub fn in_shape(&self, points: &Points) -> Vec<bool> {
        match &self.shape {
            Some(shape) => {
                shape.depths(points).into_iter().map(|depth| depth >= -COMPUTED_SLACK).collect()
            }
            None => vec![true; points.count()],
        }
    }

    /// The values at some points, with NaN for those outside the shape.
    pub fn blank_outside(&self, points: &Points, values: Vec<f64>) -> Vec<f64> {
        values
            .into_iter()
            .zip(self.in_shape(points))
            .map(|(value, is_in)| if is_in { value } else { f64::NAN })
            .collect()
    }

    /// Says how a point that the user gave lies outside, if it does.
    pub fn describe_outside(&self, point: &[f64]) -> Option<String> {
        if let Some((axis, &value)) =
            self.axes.iter().zip(point).find(|(axis, value)| !axis.contains(**value))
        {
            let [value, low, high] =
                [value, axis.whole().low, axis.whole().high].map(format::exact);
            return Some(format!("{} = {value} is outside [{low}, {high}]", axis.name));
        }
        let rule = self.shape.as_ref()?.broken_by(point, TYPED_SLACK)?;
        Some(format!("{} is outside {rule}", self.describe_point(point)))
    }
}
