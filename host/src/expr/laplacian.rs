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

    fn laplacian_along(&self, root: Expr, axis: usize, place: &Place) -> Result<Expr> {
        let (graph, name) = (&self.graph, self.input_name(axis));
        let named = |names: &[&str]| {
            let axis = (0..self.coordinates).find(|&axis| names.contains(&self.input_name(axis)));
            axis.map(|axis| graph.input(axis))
        };
        let second = self.differentiate(root, axis, 2, place)?;
        let Some(r) = named(&[Geometry::RADIUS]).filter(|_| self.geometry != Geometry::Cartesian)
        else {
            return Ok(second);
        };
        let first = self.differentiate(root, axis, 1, place)?;
        let over_square = |term, length| graph.div(term, graph.mul(length, length));
        match (self.geometry, named(&POLAR_ANGLES)) {
            (Geometry::Cylindrical, _) if name == Geometry::RADIUS => Ok(graph.add(second, graph.div(first, r))),
            (Geometry::Cylindrical, _) if self.geometry.is_angle(name) => Ok(over_square(second, r)),
            (Geometry::Cylindrical, _) => Ok(second),
            _ if name == Geometry::RADIUS => Ok(graph.add(second, graph.div(graph.scale(2.0, first), r))),
            (_, Some(theta)) if POLAR_ANGLES.contains(&name) => {
                Ok(over_square(graph.add(second, graph.div(first, graph.unary(Unary::Tan, theta))), r))
            }
            (_, Some(theta)) if AZIMUTHS.contains(&name) => Ok(over_square(second, graph.mul(r, graph.unary(Unary::Sin, theta)))),
            _ => Err(place.error(format!("in a sphere, `laplacian` has no meaning along `{name}`"))
                .help("the coordinates are `r`, the polar angle `theta`, and with it the azimuth `phi`")),
        }
    }
}
