//! Triangles over two inputs, laid out on the page. A radius and an angle make a disc or a sector.

use hcpinn_problem::expr::Geometry;
use hcpinn_problem::{Domain, Role};

use super::contours;
use super::quantity::Quantity;
use crate::space::{Mesh, Placement};

pub struct Sheet<'a> {
    domain: &'a Domain,
    pub axes: [usize; 2],
    pub mesh: Mesh,
    pub rim: Vec<[usize; 2]>,
    /// For a radius and an angle: how they are placed, and which of x, y and z is up the page.
    round: Option<(Placement, usize)>,
}

impl<'a> Sheet<'a> {
    pub fn new(quantity: &Quantity<'a>, axes: [usize; 2]) -> Self {
        let domain = quantity.domain();
        let angle = &domain.axes[axes[1]].name;
        let is_round = domain.radius() == Some(axes[0]) && domain.geometry.is_angle(angle);
        let is_meridian = domain.geometry == Geometry::Spherical && Geometry::is_polar(angle);
        let round = is_round.then(|| (Placement::new(domain, &axes), 1 + usize::from(is_meridian)));
        let mesh = quantity.mesh_over(axes);
        Self { domain, axes, rim: contours::rim(&mesh), mesh, round }
    }

    /// Of what lies across the page and up it.
    pub fn names(&self) -> [String; 2] {
        let [first, second] = self.axes.map(|axis| self.domain.axes[axis].name.clone());
        let part = |function| format!("{first} {function}({second})");
        match self.round {
            Some((_, 1)) => ["cos", "sin"].map(part),
            Some(_) => ["sin", "cos"].map(part),
            None => [first, second],
        }
    }

    /// Whether both of those are lengths.
    pub fn is_space(&self) -> bool {
        let is_length = |&axis: &usize| {
            let range = &self.domain.axes[axis];
            range.is_spatial() && !self.domain.geometry.is_angle(&range.name)
        };
        self.round.is_some() || self.axes.iter().all(is_length)
    }

    pub fn positions(&self) -> Vec<[f64; 2]> {
        let position = |point: &[f64]| {
            let [first, second] = self.axes.map(|axis| point[axis]);
            if self.round.is_some() { self.vector(point, [first, 0.0]) } else { [first, second] }
        };
        self.mesh.points.iter().map(position).collect()
    }

    /// A vector on the page, from its components along the two axes.
    pub fn vector(&self, point: &[f64], parts: [f64; 2]) -> [f64; 2] {
        let Some((placement, up)) = &self.round else { return parts };
        // A meridian is turned to face the reader.
        let mut turned = [0.0; hcpinn_problem::MOST_INPUTS];
        self.axes.iter().for_each(|&axis| turned[axis] = point[axis]);
        let vector = placement.vector(&turned, self.axes.into_iter().zip(parts));
        [vector[0], vector[*up]]
    }

    /// The rim, less the seam where a disc closes.
    pub fn borders(&self) -> impl Iterator<Item = [usize; 2]> {
        let angle = &self.domain.axes[self.axes[1]];
        let is_closed = self.round.is_some()
            && angle.role == Role::Periodic
            && angle.length() > std::f64::consts::TAU - 1e-3;
        self.rim.iter().copied().filter(move |edge| {
            let ends = edge.map(|point| self.mesh.points.point(point)[self.axes[1]]);
            !(is_closed && (ends == [angle.low; 2] || ends == [angle.high; 2]))
        })
    }
}
