//! Offsets and scales. A case is made in numbers of about one, and written in these units.

use super::draw::Draw;
use super::expr::{Expr, name};
use super::features::Feature::*;
use super::features::{Features, RADIAL};

/// What a problem file calls `name` is `offset + scale × (a number of about one)`.
#[derive(Clone, Copy)]
pub struct Unit {
    pub name: &'static str,
    pub offset: f64,
    pub scale: f64,
}

impl Unit {
    pub fn new(name: &'static str, offset: f64, scale: f64) -> Self {
        Self { name, offset, scale }
    }

    pub fn physical(self, scaled: f64) -> f64 {
        self.offset + self.scale * scaled
    }

    pub fn to_scaled(self, physical: f64) -> f64 {
        (physical - self.offset) / self.scale
    }

    pub fn scaled(self) -> Expr {
        (name(self.name) - self.offset) / self.scale
    }

    /// Such as `x = 0.25`.
    pub fn equals(self, scaled: f64) -> String {
        format!("{} = {:?}", self.name, self.physical(scaled))
    }

    /// Such as `x = [0.0, 0.25]`.
    pub fn spans(self, high: f64) -> String {
        format!("{} = [{:?}, {:?}]", self.name, self.offset, self.physical(high))
    }
}

#[derive(Clone, Copy)]
pub struct Units {
    /// The first coordinate: x, r or t.
    pub along: Unit,
    pub y: Unit,
    pub time: Unit,
    pub range: Unit,
    pub unknowns: [Unit; 2],
    /// What both sides of an equation are multiplied by.
    pub equation: f64,
}

impl Units {
    pub fn new(features: &Features, seed: u64) -> Self {
        let draw = &mut Draw::new(seed.rotate_left(32) ^ 1);
        let [length, duration, range, first, second, equation] = std::array::from_fn(|_| {
            if features.has(SiUnits) { draw.magnitude(1e-9, 1e9) } else { 1.0 }
        });
        let origin = if features.has(FarOrigin) { draw.magnitude(10.0, 1e4) } else { 0.0 };
        let time = Unit::new("t", origin * duration, duration);
        let along = match features.layout() {
            Time => time,
            Pipe => Unit::new("r", 0.25 * length, length),
            _ if features.has_any(RADIAL) => Unit::new("r", 0.0, length),
            _ => Unit::new("x", origin * length, length),
        };
        let first = if features.has(Kelvin) {
            Unit::new("u", 300.0, draw.magnitude(0.01, 100.0))
        } else {
            Unit::new("u", 0.0, first)
        };
        Self {
            along,
            y: Unit::new("y", 0.0, length),
            time,
            range: Unit::new("m", range, 2.0 * range),
            unknowns: [first, Unit::new("w", 0.0, second)],
            equation,
        }
    }

    /// How far rounding in the file's numbers can move a scaled result from the reference.
    pub fn rounding(&self) -> f64 {
        let offsets = [self.along, self.unknowns[0]].map(|unit| unit.offset / unit.scale);
        1e-11 + 1e-13 * (offsets[0] + offsets[1])
    }
}
