//! What `laplacian`, `grad`, `div` and an integral's measure mean in each geometry.

use std::f64::consts::PI;

use hcpinn_core::Unary;

use super::Scope;
use super::tensors::Rank;
use crate::domain::MOST_INPUTS;
use crate::error::{Place, Result};
use crate::expr::{AZIMUTHS, Expr, Geometry, Leaf, POLAR_ANGLES};

const SPHERICAL_NAMES: &str =
    "the coordinates are `r`, the polar angle `theta`, and with it the azimuth `phi`";

/// The directions of the two angles, where they are no coordinates. A tensor has entries along them, such as the hoop stress.
const LEFT_OUT_POLAR: usize = MOST_INPUTS + 1;
const LEFT_OUT_AZIMUTH: usize = MOST_INPUTS + 2;

impl Scope {
    pub(crate) fn space(&self) -> impl Iterator<Item = usize> {
        (0..self.coordinates).filter(|&axis| !Self::is_time(self.input_name(axis)))
    }

    /// Those of a tensor's rows and columns: the axes of space, and the angles that the geometry leaves out.
    pub(super) fn directions(&self) -> Vec<usize> {
        let [has_polar, has_azimuth] = [POLAR_ANGLES, AZIMUTHS].map(|it| self.named(&it).is_some());
        let left_out = match self.geometry {
            Geometry::Cartesian => [false; 2],
            Geometry::Cylindrical => [!has_polar && !has_azimuth, false],
            Geometry::Spherical => [!has_polar, !has_azimuth],
        };
        let angles = [LEFT_OUT_POLAR, LEFT_OUT_AZIMUTH].into_iter().zip(left_out);
        self.space()
            .chain(angles.filter_map(|(angle, is_left_out)| is_left_out.then_some(angle)))
            .collect()
    }

    pub(super) fn direction_name(&self, direction: usize) -> &str {
        match direction {
            LEFT_OUT_POLAR => POLAR_ANGLES[0],
            LEFT_OUT_AZIMUTH => AZIMUTHS[0],
            axis => self.input_name(axis),
        }
    }

    /// ∂ ln(h_across)/∂s_along, where h is a step's length: the curvature of the lines of `across`, towards `along`.
    fn curvature(&self, along: usize, across: usize) -> Expr {
        let graph = &self.graph;
        let [along_name, across_name] = [along, across].map(|it| self.direction_name(it));
        let radius =
            self.named(&[Geometry::RADIUS]).filter(|_| self.geometry.is_angle(across_name));
        let is_meridian = self.geometry == Geometry::Spherical
            && Geometry::is_polar(along_name)
            && AZIMUTHS.contains(&across_name);
        match (radius, self.named(&POLAR_ANGLES)) {
            (Some(r), _) if along_name == Geometry::RADIUS => graph.div(graph.constant(1.0), r),
            (Some(r), Some(theta)) if is_meridian => {
                graph.div(graph.constant(1.0), graph.mul(r, graph.unary(Unary::Tan, theta)))
            }
            _ => graph.constant(0.0),
        }
    }

    /// `diff`. Along an angle the unit vectors turn, so a vector's components are not all that changes.
    pub(super) fn differentiate_any(
        &self,
        root: Expr,
        axis: usize,
        order: usize,
        place: &Place,
    ) -> Result<Expr> {
        if self.geometry.is_angle(self.input_name(axis)) {
            self.refuse_vector(root, place)?;
        }
        self.by_components(root, place, |component| {
            self.differentiate(component, axis, order, place)
        })
    }

    pub(super) fn sum_over_space(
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
        if self.rank(root) != Rank::Number {
            return self.divergence(self.gradient(root, place)?, place);
        }
        self.has_laplacian.set(true);
        self.sum_over_space("laplacian", place, |axis| self.laplacian_along(root, axis, place))
    }

    pub(super) fn gradient(&self, root: Expr, place: &Place) -> Result<Expr> {
        let graph = &self.graph;
        if self.rank(root) != Rank::Number {
            return self.gradient_of_vector(root, place);
        }
        self.sum_over_space("grad", place, |axis| {
            let slope =
                graph.div(self.differentiate(root, axis, 1, place)?, self.step_length(axis));
            Ok(graph.mul(graph.leaf(Leaf::Unit(axis)), slope))
        })
    }

    /// The last index differentiates.
    fn gradient_of_vector(&self, vector: Expr, place: &Place) -> Result<Expr> {
        let graph = &self.graph;
        let component = |direction| self.component(vector, direction, place);
        self.tensor(|[row, along]| {
            let slope = match along < MOST_INPUTS {
                true => graph.div(
                    self.differentiate(component(row)?, along, 1, place)?,
                    self.step_length(along),
                ),
                false => graph.constant(0.0),
            };
            if row != along {
                return Ok(
                    graph.sub(slope, graph.mul(self.curvature(row, along), component(along)?))
                );
            }
            self.space().try_fold(slope, |sum, other| {
                Ok(graph.add(sum, graph.mul(self.curvature(other, along), component(other)?)))
            })
        })
    }

    /// That of each row, and what the turning of the unit vectors adds.
    fn divergence_of_tensor(&self, tensor: Expr, place: &Place) -> Result<Expr> {
        let graph = &self.graph;
        self.vector(|row| {
            let of_row = self.divergence(self.indexed(tensor, &[row], place)?, place)?;
            self.directions().into_iter().try_fold(of_row, |sum, other| {
                let gained =
                    graph.mul(self.curvature(other, row), self.entry(tensor, [other, row], place)?);
                let lost =
                    graph.mul(self.curvature(row, other), self.entry(tensor, [other; 2], place)?);
                Ok(graph.add(sum, graph.sub(gained, lost)))
            })
        })
    }

    pub(super) fn divergence(&self, vector: Expr, place: &Place) -> Result<Expr> {
        let graph = &self.graph;
        if self.rank(vector) == Rank::Tensor {
            return self.divergence_of_tensor(vector, place);
        }
        self.has_laplacian.set(true);
        self.sum_over_space("div", place, |axis| {
            let component = self.component(vector, axis, place)?;
            let widening = graph.mul(self.widening(axis), component);
            let change = graph.add(self.differentiate(component, axis, 1, place)?, widening);
            Ok(graph.div(change, self.step_length(axis)))
        })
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
