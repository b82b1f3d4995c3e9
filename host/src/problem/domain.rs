//! The box on which a problem is posed.

use super::document::{Kind, Table, Value};
use super::unsupported;
use crate::error::{Error, Result, Text};
use crate::expr::Scope;
use crate::format;

pub const MOST_COORDINATES: usize = 6;
const RESERVED: [&str; 3] = ["geometry", "inside", "polygon"];
/// A range narrower than this, beside its bounds, has too few floats in it to sample.
const NARROWEST: f64 = 1e-10;

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub name: String,
    pub low: f64,
    pub high: f64,
}

impl Axis {
    pub fn length(&self) -> f64 {
        self.high - self.low
    }

    pub fn is_time(&self) -> bool {
        Scope::is_time(&self.name)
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

#[derive(Clone, Debug, PartialEq)]
pub struct Domain {
    pub axes: Vec<Axis>,
}

impl Domain {
    pub(super) fn read(table: Table, scope: &Scope) -> Result<Self> {
        if let Some(shape) = table.get("inside").or(table.get("polygon")) {
            return Err(unsupported(
                shape,
                "shapes other than a box",
                "remove this line to solve on the whole box",
            ));
        }
        if let Some(geometry) = table.get("geometry")
            && !geometry.choice(
                "geometry",
                &[("cartesian", true), ("cylindrical", false), ("spherical", false)],
            )?
        {
            return Err(unsupported(
                geometry,
                "curved geometries",
                "write the operator out, as in `u_rr + u_r/r`",
            ));
        }
        let axes =
            coordinates(table)?.into_iter().map(|(name, range)| read_axis(name, range, scope));
        Ok(Self { axes: axes.collect::<Result<_>>()? })
    }

    pub fn dimension(&self) -> usize {
        self.axes.len()
    }

    pub fn names(&self) -> Vec<&str> {
        self.axes.iter().map(|axis| axis.name.as_str()).collect()
    }

    pub fn half_lengths(&self) -> Vec<f64> {
        self.axes.iter().map(|axis| axis.length() / 2.0).collect()
    }

    pub fn faces(&self) -> impl Iterator<Item = Face> + use<> {
        (0..self.dimension()).flat_map(|axis| [false, true].map(|is_high| Face { axis, is_high }))
    }

    pub fn position(&self, face: Face) -> f64 {
        self.axes[face.axis].at(f64::from(face.is_high))
    }

    /// "x = 1".
    pub fn describe_face(&self, face: Face) -> String {
        format!("{} = {}", self.axes[face.axis].name, format::exact(self.position(face)))
    }

    /// "x = 0.5, y = 1".
    pub fn describe_point(&self, point: &[f64]) -> String {
        let part = |(axis, &value): (&Axis, &f64)| {
            let leading = libm::log10(axis.low.abs().max(axis.length()) / axis.length()) as usize;
            let value = if value.abs() < 1e-9 * axis.length() { 0.0 } else { value };
            format!("{} = {}", axis.name, format::rounded(value, 4 + leading))
        };
        self.axes.iter().zip(point).map(part).collect::<Vec<_>>().join(", ")
    }

    /// Says how a point lies outside, if it does.
    pub fn describe_outside(&self, point: &[f64]) -> Option<String> {
        let (axis, &value) =
            self.axes.iter().zip(point).find(|(axis, value)| !axis.contains(**value))?;
        let [value, low, high] = [value, axis.low, axis.high].map(format::exact);
        Some(format!("{} = {value} is outside [{low}, {high}]", axis.name))
    }
}

/// The entries of `[domain]` that declare a coordinate.
pub(super) fn coordinates(table: Table<'_>) -> Result<Vec<&(Text, Value)>> {
    let found: Vec<_> =
        table.0.iter().filter(|(key, _)| !RESERVED.contains(&key.value.as_str())).collect();
    if let Some((extra, _)) = found.get(MOST_COORDINATES) {
        let error =
            extra.place.error(format!("a domain has at most {MOST_COORDINATES} coordinates"));
        return Err(error.help("make the others constants under [parameters]"));
    }
    if found.is_empty() {
        return Err(Error::input("the problem has no coordinates")
            .help("add `[domain]`, and below it `x = [0, 1]`"));
    }
    Ok(found)
}

fn read_axis(name: &Text, range: &Value, scope: &Scope) -> Result<Axis> {
    let (Kind::List(_), [low, high]) = (&range.kind, range.one_or_many()) else {
        let error =
            range.place.error(format!("expected the range of the coordinate `{}`", name.value));
        let fallback = format!(
            "write `{} = [low, high]`, with points in decimals; constants go under [parameters]",
            name.value
        );
        return Err(error.suggest(&name.value, RESERVED, fallback));
    };
    let axis =
        Axis { name: name.value.clone(), low: low.constant(scope)?, high: high.constant(scope)? };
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
