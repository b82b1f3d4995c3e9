//! What `laplacian`, `grad`, `div` and an integral's measure mean in each geometry.
//!
//! A vector is a sum over the unit vectors, which are leaves.

use std::f64::consts::PI;

use hcpinn_core::Unary;

use super::Scope;
use crate::error::{Place, Result};
use crate::expr::{AZIMUTHS, Expr, Geometry, Leaf, POLAR_ANGLES};

const SPHERICAL_NAMES: &str =
    "the coordinates are `r`, the polar angle `theta`, and with it the azimuth `phi`";

impl Scope {
    pub(crate) fn space(&self) -> impl Iterator<Item = usize> {
        (0..self.coordinates).filter(|&axis| !Self::is_time(self.input_name(axis)))
    }

    fn sum_over_space(
        &self,
        operator: &str,
        place: &Place,
        term: impl Fn(usize) -> Result<Expr>,
    ) -> Result<Expr> {
        let terms = self.space().map(term).collect::<Result<Vec<_>>>()?;
        if terms.is_empty() {
            let error = place.error(format!("`{operator}` has no spatial coordinate to act on"));
            return Err(
                error.help("`t` is time; for its second derivative, write `diff(..., t, 2)`")
            );
        }
        Ok(self.graph.sum(terms))
    }

    pub(super) fn laplacian(&self, root: Expr, place: &Place) -> Result<Expr> {
        self.has_laplacian.set(true);
        self.sum_over_space("laplacian", place, |axis| self.laplacian_along(root, axis, place))
    }

    pub(super) fn gradient(&self, root: Expr, place: &Place) -> Result<Expr> {
        let graph = &self.graph;
        self.sum_over_space("grad", place, |axis| {
            let slope =
                graph.div(self.differentiate(root, axis, 1, place)?, self.step_length(axis));
            Ok(graph.mul(graph.leaf(Leaf::Unit(axis)), slope))
        })
    }

    pub(super) fn divergence(&self, vector: Expr, place: &Place) -> Result<Expr> {
        let graph = &self.graph;
        self.has_laplacian.set(true);
        self.sum_over_space("div", place, |axis| {
            let component = self.component(vector, axis, place)?;
            let widening = graph.mul(self.widening(axis), component);
            let change = graph.add(self.differentiate(component, axis, 1, place)?, widening);
            Ok(graph.div(change, self.step_length(axis)))
        })
    }

    pub(super) fn dot(&self, a: Expr, b: Expr, place: &Place) -> Result<Expr> {
        self.sum_over_space("dot", place, |axis| {
            Ok(self.graph.mul(self.component(a, axis, place)?, self.component(b, axis, place)?))
        })
    }

    pub fn is_vector(&self, root: Expr) -> bool {
        self.graph.leaves(&[root]).iter().any(|leaf| matches!(leaf, Leaf::Unit(_)))
    }

    /// Those of a vector, or else the number itself.
    pub fn components(&self, root: Expr, place: &Place) -> Result<Vec<Expr>> {
        if self.is_vector(root) {
            self.space().map(|axis| self.component(root, axis, place)).collect()
        } else {
            Ok(vec![root])
        }
    }

    fn component(&self, vector: Expr, axis: usize, place: &Place) -> Result<Expr> {
        let graph = &self.graph;
        let component = graph.partial(vector, Leaf::Unit(axis));
        let rest = graph.without(vector, |leaf| matches!(leaf, Leaf::Unit(_)));
        if self.is_vector(component) || !graph.is_zero(rest) {
            return Err(place.error("this needs a vector").help(
                "a vector is `grad(u)` or the normal `n`, times numbers, or a sum of such; the product of two is `dot(a, b)`",
            ));
        }
        Ok(component)
    }

    /// The rate at which the area across an axis grows along it.
    fn widening(&self, axis: usize) -> Expr {
        let graph = &self.graph;
        let name = self.input_name(axis);
        let over = |above: f64, below: Expr| graph.div(graph.constant(above), below);
        match self.geometry {
            Geometry::Cylindrical if name == Geometry::RADIUS => over(1.0, graph.input(axis)),
            Geometry::Spherical if name == Geometry::RADIUS => over(2.0, graph.input(axis)),
            Geometry::Spherical if Geometry::is_polar(name) => {
                over(1.0, graph.unary(Unary::Tan, graph.input(axis)))
            }
            _ => graph.constant(0.0),
        }
    }

    /// The volume for a step of 1 along each coordinate of space. An angle that is left out counts in full.
    pub(crate) fn measure(&self) -> Expr {
        let graph = &self.graph;
        let polar = self.named(&POLAR_ANGLES);
        let azimuth = self.named(&AZIMUTHS);
        let turn = |angle: Option<Expr>| if angle.is_some() { 1.0 } else { 2.0 * PI };
        match (self.geometry, self.named(&[Geometry::RADIUS])) {
            (Geometry::Cylindrical, Some(r)) => graph.scale(turn(polar.or(azimuth)), r),
            (Geometry::Spherical, Some(r)) => {
                let band =
                    polar.map_or(graph.constant(2.0), |theta| graph.unary(Unary::Sin, theta));
                graph.scale(turn(azimuth), graph.product([r, r, band]))
            }
            _ => graph.constant(1.0),
        }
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
        let is_polar = Geometry::is_polar(name);
        match (self.geometry, self.named(&POLAR_ANGLES)) {
            (Geometry::Cylindrical, _) if name == Geometry::RADIUS => {
                Ok(graph.add(second, graph.div(first, r)))
            }
            (Geometry::Cylindrical, _) => Ok(stretched(second)),
            _ if name == Geometry::RADIUS => {
                Ok(graph.add(second, graph.div(graph.scale(2.0, first), r)))
            }
            (_, Some(theta)) if is_polar => {
                Ok(stretched(graph.add(second, graph.div(first, graph.unary(Unary::Tan, theta)))))
            }
            (_, Some(_)) if AZIMUTHS.contains(&name) => Ok(stretched(second)),
            _ => {
                let error =
                    place.error(format!("in a sphere, `laplacian` has no meaning along `{name}`"));
                Err(error.help(SPHERICAL_NAMES))
            }
        }
    }
}
