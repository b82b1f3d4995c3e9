//! One input's range, and its two ends.

use super::document::{Kind, Value};
use super::domain::RESERVED;
use crate::error::{Result, Text};
use crate::expr::Scope;
use crate::format;

/// A range narrower than this, beside its bounds, has too few floats in it to sample.
const NARROWEST: f64 = 1e-10;

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub name: String,
    pub low: f64,
    pub high: f64,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A coordinate with two faces.
    Bounded,
    Periodic,
    /// A ranged parameter.
    Parameter,
}

impl Axis {
    pub fn length(&self) -> f64 {
        self.high - self.low
    }

    pub fn is_time(&self) -> bool {
        self.role != Role::Parameter && Scope::is_time(&self.name)
    }

    pub fn is_spatial(&self) -> bool {
        self.role != Role::Parameter && !self.is_time()
    }

    /// The coordinate at a fraction of the way up, exact at both ends.
    pub fn at(&self, fraction: f64) -> f64 {
        if fraction == 1.0 { self.high } else { self.low + fraction * self.length() }
    }

    /// How far a coordinate that was typed or computed may miss a bound and still mean it.
    pub fn slack(&self) -> f64 {
        1e-12 * self.length() + 4.0 * f64::EPSILON * self.low.abs().max(self.high.abs())
    }

    pub fn contains(&self, value: f64) -> bool {
        (self.low - self.slack()..=self.high + self.slack()).contains(&value)
    }
}

/// One end of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Face {
    pub axis: usize,
    pub is_high: bool,
}

impl Face {
    pub fn opposite(self) -> Self {
        Self { is_high: !self.is_high, ..self }
    }

    /// +1 where the outward direction is that of the axis, else −1.
    pub fn outward(self) -> f64 {
        if self.is_high { 1.0 } else { -1.0 }
    }
}

pub(super) fn read_axis(name: &Text, range: &Value, role: Role, scope: &Scope) -> Result<Axis> {
    let (Kind::List(_), [low, high]) = (&range.kind, range.one_or_many()) else {
        let error = range.place.error(format!("expected the range of `{}`", name.value));
        let fallback = format!(
            "write `{} = [low, high]`, with points in decimals; a constant is one number under [parameters]",
            name.value
        );
        return Err(error.suggest(&name.value, RESERVED, fallback));
    };
    let axis = Axis {
        name: name.value.clone(),
        low: low.constant(scope)?,
        high: high.constant(scope)?,
        role,
    };
    let refuse = |why: &str, help: &str| {
        Err(range.place.error(format!("the range of `{}` is {why}", axis.name)).help(help))
    };
    if axis.low > axis.high {
        refuse(
            "reversed",
            &format!(
                "put the lower bound first: `[{}, {}]`",
                format::exact(axis.high),
                format::exact(axis.low)
            ),
        )
    } else if axis.low == axis.high {
        refuse("empty", "widen it, or make this a constant under [parameters]")
    } else if axis.length() < NARROWEST * axis.low.abs() {
        refuse(
            "too narrow for its distance from zero",
            "measure this coordinate from the start of its range",
        )
    } else if !(1e-100..=1e100).contains(&axis.length()) {
        refuse(
            "too long or too short to differentiate twice",
            "choose units that put its length between 1e-100 and 1e100",
        )
    } else {
        Ok(axis)
    }
}
