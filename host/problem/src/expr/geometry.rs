//! The coordinate systems, and the names that their coordinates have.

pub(crate) const POLAR_ANGLES: [&str; 2] = ["theta", "θ"];
pub(crate) const AZIMUTHS: [&str; 2] = ["phi", "φ"];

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
