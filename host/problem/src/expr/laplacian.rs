//! What `laplacian` means in each geometry.

use hcpinn_core::Unary;

use super::{Expr, Scope};
use crate::error::{Place, Result};

const POLAR_ANGLES: [&str; 2] = ["theta", "θ"];
const AZIMUTHS: [&str; 2] = ["phi", "φ"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Geometry {
    Cartesian,
    Cylindrical,
    Spherical,
}

impl Geometry {
    pub const NAMES: &[(&str, Self)] = &[
        ("cartesian", Self::Cartesian),
        ("cylindrical", Self::Cylindrical),
        ("spherical", Self::Spherical),
    ];
    pub const RADIUS: &str = "r";

    pub fn is_polar(coordinate: &str) -> bool {
        POLAR_ANGLES.contains(&coordinate)
    }

    pub fn is_angle(self, coordinate: &str) -> bool {
        self != Self::Cartesian
            && (POLAR_ANGLES.contains(&coordinate) || AZIMUTHS.contains(&coordinate))
    }
}

impl Scope {
    pub(super) fn laplacian(&self, root: Expr, place: &Place) -> Result<Expr> {
        self.has_laplacian.set(true);
        let spatial = (0..self.coordinates).filter(|&axis| !Self::is_time(self.input_name(axis)));
        let terms = spatial
            .map(|axis| self.laplacian_along(root, axis, place))
            .collect::<Result<Vec<_>>>()?;
        if terms.is_empty() {
            let error = place.error("`laplacian` has no spatial coordinate to act on");
            return Err(
                error.help("`t` is time; for its second derivative, write `diff(..., t, 2)`")
            );
        }
        Ok(self.graph.sum(terms))
    }

    fn named(&self, names: &[&str]) -> Option<Expr> {
        let axis = (0..self.coordinates).find(|&axis| names.contains(&self.input_name(axis)));
        axis.map(|axis| self.graph.input(axis))
    }

    /// The length of a step of 1 along a coordinate.
    pub fn step_length(&self, axis: usize) -> Expr {
        let graph = &self.graph;
        let name = self.input_name(axis);
        match (
            self.named(&[Geometry::RADIUS]).filter(|_| self.geometry.is_angle(name)),
            self.named(&POLAR_ANGLES),
        ) {
            (Some(r), Some(theta))
                if self.geometry == Geometry::Spherical && AZIMUTHS.contains(&name) =>
            {
                graph.mul(r, graph.unary(Unary::Sin, theta))
            }
            (r, _) => r.unwrap_or(graph.constant(1.0)),
        }
    }

    fn laplacian_along(&self, root: Expr, axis: usize, place: &Place) -> Result<Expr> {
        let graph = &self.graph;
        let name = self.input_name(axis);
        let second = self.differentiate(root, axis, 2, place)?;
        let Some(r) =
            self.named(&[Geometry::RADIUS]).filter(|_| self.geometry != Geometry::Cartesian)
        else {
            return Ok(second);
        };
        let first = self.differentiate(root, axis, 1, place)?;
        let stretched = |term| graph.div(term, graph.power(self.step_length(axis), 2.0));
        match (self.geometry, self.named(&POLAR_ANGLES)) {
(Geometry::Cylindrical, _) if name == Geometry::RADIUS => Ok(graph.add(second, graph.div(first, r))),
(Geometry::Cylindrical, _) => Ok(stretched(second)),
_ if name == Geometry::RADIUS => Ok(graph.add(second, graph.div(graph.scale(2.0, first), r))),
(_, Some(theta)) if Geometry::is_polar(name) => Ok(stretched(graph.add(second, graph.div(first, graph.unary(Unary::Tan, theta))))),
(_, Some(_)) if AZIMUTHS.contains(&name) => Ok(stretched(second)),
_ => Err(place.error(format!("in a sphere, `laplacian` has no meaning along `{name}`"))
                .help("the coordinates are `r`, the polar angle `theta`, and with it the azimuth `phi`")),
        }
    }
}
