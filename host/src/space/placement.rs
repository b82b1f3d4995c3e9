//! Where a point of any geometry lies in Cartesian space, and where its axes point.

use std::f64::consts::FRAC_PI_2;

use hcpinn_problem::Domain;
use hcpinn_problem::expr::Geometry;

const CARTESIAN: [&str; 3] = ["x", "y", "z"];

/// A rod's axis and a sphere's poles lie along z. Without the angle round z, either lies in the plane y = 0.
pub struct Placement {
    radius: Option<usize>,
    /// From z, in a sphere.
    polar: Option<usize>,
    /// Round z.
    azimuth: Option<usize>,
    /// The input that is x, y or z itself.
    straight: [Option<usize>; 3],
}

impl Placement {
    /// `shown` are sure of a direction, if there is one left. The rest of space takes what remains.
    pub fn new(domain: &Domain, shown: &[usize]) -> Self {
        let name = |axis: usize| domain.axes[axis].name.as_str();
        let space = (0..domain.dimension()).filter(|&axis| domain.axes[axis].is_spatial());
        let radius = domain.radius();
        let angles = space.clone().filter(|&axis| domain.geometry.is_angle(name(axis)));
        let polar = angles
            .clone()
            .find(|&axis| domain.geometry == Geometry::Spherical && Geometry::is_polar(name(axis)));
        let azimuth = angles.clone().find(|&axis| Some(axis) != polar);
        let free: &[usize] = match (radius, polar, azimuth) {
            (None, ..) => &[0, 1, 2],
            (_, None, None) => &[2, 1],
            (_, None, Some(_)) => &[2],
            (_, Some(_), None) => &[1],
            (_, Some(_), Some(_)) => &[],
        };
        let mut axes = Vec::from_iter(shown.iter().copied());
        axes.extend(space.filter(|axis| !shown.contains(axis)));
        axes.retain(|&axis| ![radius, polar, azimuth].contains(&Some(axis)));
        axes.truncate(free.len());
        let mut straight = [None; 3];
        for &slot in free {
            let named = axes.iter().position(|&axis| name(axis) == CARTESIAN[slot]);
            straight[slot] = named.map(|index| axes.remove(index));
        }
        let unnamed = Vec::from_iter(free.iter().filter(|&&slot| straight[slot].is_none()));
        unnamed.into_iter().zip(axes).for_each(|(&slot, axis)| straight[slot] = Some(axis));
        Self { radius, polar, azimuth, straight }
    }

    pub fn has(&self, axis: usize) -> bool {
        [self.radius, self.polar, self.azimuth]
            .iter()
            .chain(&self.straight)
            .any(|&known| known == Some(axis))
    }

    pub fn position(&self, point: &[f64]) -> [f64; 3] {
        let radial = self.radius.map_or([0.0; 3], |radius| {
            self.direction(point, radius).map(|part| part * point[radius])
        });
        [0, 1, 2].map(|slot| radial[slot] + self.straight[slot].map_or(0.0, |axis| point[axis]))
    }

    /// The unit vector along an axis.
    pub fn direction(&self, point: &[f64], axis: usize) -> [f64; 3] {
        let axis = Some(axis);
        let (sin, cos) = libm::sincos(self.azimuth.map_or(0.0, |azimuth| point[azimuth]));
        let (out, up) = self.polar.map_or((1.0, 0.0), |polar| libm::sincos(point[polar]));
        match axis {
            _ if axis == self.radius => [out * cos, out * sin, up],
            _ if axis == self.polar => [up * cos, up * sin, -out],
            _ if axis == self.azimuth => [-sin, cos, 0.0],
            _ => self.straight.map(|known| f64::from(known == axis)),
        }
    }

    /// A vector in x, y and z, from its component along each of some axes.
    pub fn vector(&self, point: &[f64], parts: impl Iterator<Item = (usize, f64)>) -> [f64; 3] {
        parts.fold([0.0; 3], |sum, (axis, part)| {
            let direction = self.direction(point, axis);
            // One component that is not finite leaves the others as they are.
            [0, 1, 2]
                .map(|k| if direction[k] == 0.0 { sum[k] } else { sum[k] + part * direction[k] })
        })
    }

    /// Whether three axes, in this order, are left-handed.
    pub fn is_mirrored(&self, axes: [usize; 3]) -> bool {
        let point = [FRAC_PI_2; hcpinn_problem::MOST_INPUTS];
        let [a, b, c] = axes.map(|axis| self.direction(&point, axis));
        let cross = |i: usize, j: usize| b[i] * c[j] - b[j] * c[i];
        a[0] * cross(1, 2) + a[1] * cross(2, 0) + a[2] * cross(0, 1) < 0.0
    }
}
