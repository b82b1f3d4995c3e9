//! A piece of an element's boundary, as that element sees it.

use std::ops::Range;
use std::sync::Arc;

use hcpinn_algebra::{Matrix, add_scaled};
use hcpinn_model::tiled::Patch;
use hcpinn_problem::expr::Interval;
use hcpinn_problem::mesh::{Affine, Figure, affine};

use super::element::{Element, Metric, Outline, sum_of_products};
use super::legendre::count;
use super::space::Space;
use super::spaces::{Spaces, moved};
use crate::geometry::Cloud;
use crate::statement::{Contact, Located, Relations};

/// The switches on a curved surface are read this far inside it, beside the element.
const INWARDS: f64 = 1e-6;

/// Where a piece lies. Its normal points out of the first of its elements.
#[derive(Clone)]
pub enum Piece {
    /// Of a tile's face, so flat along the axis. Across a period, the second element has it at another place.
    Rectangle { bounds: Vec<Interval>, axis: usize, outward: f64, beyond: f64 },
    /// A flat or a curved one that is known by its points in space.
    Sampled { space: Arc<Space>, area: f64, normal: Normal },
    /// Of a face in a mesh, as each leaf holds it.
    Mapped { figure: Figure, placements: [Placement; 2] },
}

#[derive(Clone, Copy)]
pub struct Placement {
    /// From the piece's reference figure into the leaf's.
    pub map: Affine,
    /// Outward, and as long as the piece is large there.
    pub normal: [f64; 3],
}

/// Of unit length.
#[derive(Clone)]
pub enum Normal {
    Flat([f64; 3]),
    /// By axis, at each point.
    Curved(Vec<Vec<f64>>),
}

pub struct Side<'a> {
    /// Its area over the element's volume, and the element's thickness across it.
    pub share: f64,
    pub width: f64,
    pub normal: Normal,
    /// The mean square of each part of that.
    pub squares: Vec<f64>,
    /// From the element's polynomial to the face's.
    pub trace: Arc<Matrix<f64>>,
    /// If it is curved: the same, of the polynomial times each part of the normal.
    pub along_the_normal: Vec<Matrix<f64>>,
    /// Where its flux may be read: on the boundary, on either side of a contact, or on a plane that an output names.
    pub rule: Option<Rule>,
    /// Where a join's weights stand among the element's: for each unknown on this side, and then on the other.
    /// One that does not diffuse has none.
    pub columns: Vec<Range<usize>>,
    pub conditions: Option<Conditions<'a>>,
}

pub struct Rule {
    pub space: Arc<Space>,
    /// Its points, in the element's ξ.
    pub places: Cloud,
}

pub struct Conditions<'a> {
    pub relations: &'a Relations,
    pub contact: Option<&'a Contact>,
}

/// A side's points in space.
pub struct OnSurface {
    pub located: Located,
    pub metric: Option<Metric>,
    /// By axis.
    pub normal: Vec<Vec<f64>>,
    /// In a leaf: what turns a flux for each area in space into one for the reference figure.
    pub density: Option<Vec<f64>>,
}

impl Piece {
    /// Those of a face's polynomial of this degree.
    pub fn functions(&self, dimension: usize, degree: usize) -> usize {
        match self {
            Self::Sampled { space, .. } => space.functions(),
            _ => count(dimension - 1, degree),
        }
    }

    /// As its second element sees it.
    pub fn reversed(&self) -> Self {
        let mut piece = self.clone();
        match &mut piece {
            Self::Rectangle { bounds, axis, outward, beyond } => {
                (bounds[*axis], *beyond) = (Interval::of([*beyond]), bounds[*axis].low);
                *outward = -*outward;
            }
            Self::Sampled { normal: Normal::Flat(parts), .. } => *parts = parts.map(|it| -it),
            Self::Sampled { normal: Normal::Curved(parts), .. } => {
                parts.iter_mut().flatten().for_each(|part| *part = -*part)
            }
            Self::Mapped { placements, .. } => placements.reverse(),
        }
        piece
    }

    pub fn plane(&self) -> Option<(usize, f64)> {
        match self {
            Self::Rectangle { bounds, axis, .. } => Some((*axis, bounds[*axis].low)),
            Self::Sampled { space, normal: Normal::Flat(parts), .. } => {
                let axis = parts.iter().position(|&part| part != 0.0)?;
                Some((axis, space.places.axes[axis][0]))
            }
            _ => None,
        }
    }

    /// It is exact for the element's polynomial times one of this degree.
    fn rule(&self, spaces: &Spaces, element: &Element, degree: usize) -> Rule {
        let degree = degree.max(element.degree + 1);
        let in_element = |axis, at| element.patch.place_of(axis, at);
        match self {
            Self::Rectangle { bounds, axis, .. } => {
                let space = spaces.on_face(degree, *axis).clone();
                let piece = Patch { bounds: bounds.clone(), material: 0 };
                let places =
                    space.places.map(|axis, at| in_element(axis, piece.value_at(axis, at)));
                Rule { space, places }
            }
            Self::Sampled { space, .. } => {
                Rule { places: space.places.map(in_element), space: space.clone() }
            }
            Self::Mapped { figure, placements } => {
                let space = spaces.on_figure(*figure, degree).clone();
                Rule { places: moved(&space.places, &placements[0].map, spaces.dimension), space }
            }
        }
    }

    /// In the element's coordinates: its normal, and its area over the element's volume.
    fn normal_and_share(&self, element: &Element) -> (Normal, f64) {
        match self {
            Self::Rectangle { bounds, axis, outward, .. } => {
                let spans = bounds.iter().enumerate().filter(|(other, _)| other != axis);
                let area: f64 = spans.map(|(_, span)| span.width()).product();
                (Normal::across(*axis, *outward), area / element.volume)
            }
            Self::Sampled { area, normal, .. } => (normal.clone(), area / element.volume),
            Self::Mapped { placements: [Placement { normal, .. }, _], .. } => {
                let area = affine::length(*normal);
                let volume = element.outline.figure().map_or(1.0, Figure::measure);
                (Normal::Flat(affine::scaled(1.0 / area, *normal)), area / volume)
            }
        }
    }
}

impl Normal {
    pub fn across(axis: usize, outward: f64) -> Self {
        Self::Flat(std::array::from_fn(|other| if other == axis { outward } else { 0.0 }))
    }
}

impl<'a> Side<'a> {
    /// With a polynomial of this degree. It has a rule if it `is_read`.
    pub fn new(
        spaces: &Spaces,
        element: &Element,
        piece: &Piece,
        degree: usize,
        is_read: bool,
    ) -> Self {
        let (normal, share) = piece.normal_and_share(element);
        let rule = std::cell::LazyCell::new(|| piece.rule(spaces, element, degree));
        let functions = piece.functions(spaces.dimension, degree);
        let mut along_the_normal = Vec::new();
        let trace = match (piece, element.outline, element.outline.figure()) {
            (Piece::Rectangle { bounds, axis, .. }, Outline::Box, _) => {
                let onto = &spaces.on_face(degree, *axis).indices;
                spaces.restriction(element.patch, element.degree + 1, bounds, onto).into()
            }
            (Piece::Mapped { figure, placements }, _, Some(of_the_leaf)) => spaces
                .trace([(of_the_leaf, element.degree + 1), (*figure, degree)], &placements[0].map),
            _ => {
                let values = element.space.at(&rule.places);
                if let Normal::Curved(parts) = &normal {
                    let lower =
                        values.view().part(0..element.gradient_count(), 0..values.columns());
                    let each =
                        parts.iter().map(|it| rule.space.projection(lower, Some(it), functions));
                    along_the_normal = each.collect();
                }
                rule.space.projection(values.view(), None, functions).into()
            }
        };
        let product = |a: usize, b: usize| match &normal {
            Normal::Flat(parts) => parts[a] * parts[b],
            Normal::Curved(parts) => rule.space.mean(&sum_of_products([(&parts[a], &parts[b])])),
        };
        // Of the distance along the normal, over the element.
        let pairs = (0..spaces.dimension).flat_map(|a| (0..spaces.dimension).map(move |b| (a, b)));
        let variance = pairs.filter(|&(a, b)| product(a, b) != 0.0).map(|(a, b)| {
            product(a, b) * element.space.covariance(a, b) * element.width(a) * element.width(b)
                / 4.0
        });
        Self {
            share,
            width: (12.0 * variance.sum::<f64>()).sqrt(),
            squares: (0..spaces.dimension).map(|axis| product(axis, axis)).collect(),
            trace,
            along_the_normal,
            rule: is_read.then(|| Rule { space: rule.space.clone(), places: rule.places.clone() }),
            normal,
            columns: Vec::new(),
            conditions: None,
        }
    }

    /// From a polynomial of the gradient's degree to the face's share of it times the normal's part along an axis:
    /// a factor and a matrix. `None` where that part is 0.
    pub fn lift(&self, axis: usize) -> Option<(f64, &Matrix<f64>)> {
        (self.squares[axis] > 0.0).then(|| match &self.normal {
            Normal::Flat(parts) => (parts[axis] * self.share, &*self.trace),
            Normal::Curved(_) => (self.share, &self.along_the_normal[axis]),
        })
    }

    /// Of a coefficient that has a value for each axis.
    pub fn across(&self, coefficients: &[f64]) -> f64 {
        self.squares.iter().zip(coefficients).map(|(square, along)| square * along).sum()
    }

    /// By axis, at the points of its rule.
    pub fn normal_at(&self, places: &Cloud) -> Vec<Vec<f64>> {
        match &self.normal {
            Normal::Flat(parts) => {
                parts[..places.axes.len()].iter().map(|&part| vec![part; places.count()]).collect()
            }
            Normal::Curved(parts) => parts.clone(),
        }
    }

    pub fn on_surface(&self, element: &Element, rule: &Rule) -> OnSurface {
        let (mut located, metric) = element.locate(&rule.places);
        let mut normal = self.normal_at(&rule.places);
        if let Normal::Curved(parts) = &self.normal {
            for (sides, parts) in located.sides.iter_mut().zip(parts) {
                add_scaled(sides, -INWARDS * self.width, parts);
            }
        }
        let density = metric.as_ref().map(|metric| {
            normal = Vec::from_iter((0..normal.len()).map(|axis| metric.in_space(&normal, axis)));
            let mut lengths = sum_of_products(normal.iter().map(|part| (part, part)));
            lengths.iter_mut().for_each(|square| *square = square.sqrt());
            for part in &mut normal {
                part.iter_mut().zip(&lengths).for_each(|(part, length)| *part /= length);
            }
            sum_of_products([(&lengths, &metric.density)])
        });
        OnSurface { located, metric, normal, density }
    }
}
