//! One input's range, and its two ends.

use crate::expr::{Expr, Graph, Interval};

/// The name of the coordinate that is time.
pub(crate) const TIME: &str = "t";

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub name: String,
    pub low: f64,
    pub high: f64,
    pub role: Role,
    /// For an unbounded axis. `low` and `high` are then the part of it that is sampled, shown and exported.
    pub open: Option<Open>,
}

/// The tiles cover an unbounded axis in ξ between −1, 0 and 1, where x = origin + scale·ξ/(1 − ξ²).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Open {
    /// Whether the low end is at infinity, and the high one.
    pub ends: [bool; 2],
    pub origin: f64,
    pub scale: f64,
    /// Beyond these, a solution counts as having reached its limit. What is left of it there is its error, which an
    /// integral over all that length would magnify without bound.
    pub horizons: Interval,
}

impl Open {
    fn value_at(&self, place: f64) -> f64 {
        self.origin + self.scale * place / ((1.0 - place) * (1.0 + place))
    }

    pub fn place_of(&self, value: f64) -> f64 {
        let far = ((value - self.origin) / self.scale).clamp(-1e100, 1e100);
        2.0 * far / (1.0 + (1.0 + 4.0 * far * far).sqrt())
    }

    /// The same as `value_at`.
    pub fn value(&self, graph: &Graph, place: Expr) -> Expr {
        graph.shift(self.origin, graph.div(graph.scale(self.scale, place), Self::gap(graph, place)))
    }

    /// dξ/dx.
    pub fn rate(&self, graph: &Graph, place: Expr) -> Expr {
        let below = graph.scale(self.scale, graph.shift(1.0, graph.mul(place, place)));
        graph.div(graph.power(Self::gap(graph, place), 2.0), below)
    }

    fn gap(graph: &Graph, place: Expr) -> Expr {
        graph.mul(graph.not(place), graph.shift(1.0, place))
    }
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
    #[inline]
    pub fn length(&self) -> f64 {
        self.high - self.low
    }

    pub fn is_time(&self) -> bool {
        self.role != Role::Parameter && self.name == TIME
    }

    pub fn is_spatial(&self) -> bool {
        self.role != Role::Parameter && !self.is_time()
    }

    /// The coordinate at a fraction of the way up, exact at both ends.
    #[inline]
    pub fn at(&self, fraction: f64) -> f64 {
        if fraction == 1.0 { self.high } else { self.low + fraction * self.length() }
    }

    /// How far a coordinate that was typed or computed may miss a bound and still mean it.
    pub fn slack(&self) -> f64 {
        1e-12 * self.length() + 4.0 * f64::EPSILON * self.span().magnitude()
    }

    pub fn contains(&self, value: f64) -> bool {
        let Interval { low, high } = self.whole();
        (low - self.slack()..=high + self.slack()).contains(&value)
    }

    /// From `low` to `high`, so finite.
    pub fn span(&self) -> Interval {
        Interval::of([self.low, self.high])
    }

    /// With its infinite ends.
    pub fn whole(&self) -> Interval {
        let [below, above] = self.open.map_or([false; 2], |open| open.ends);
        Interval {
            low: if below { f64::NEG_INFINITY } else { self.low },
            high: if above { f64::INFINITY } else { self.high },
        }
    }

    /// A value as the tiles have it.
    pub fn to_tiles(&self, value: f64) -> f64 {
        self.open.map_or(value, |open| {
            if open.horizons.contains(value) {
                open.place_of(value)
            } else {
                (value - open.origin).signum()
            }
        })
    }

    pub fn of_tiles(&self, place: f64) -> f64 {
        self.open.map_or(place, |open| open.value_at(place))
    }

    /// Shows each open side as far as so many times its scale.
    pub fn show(&mut self, scales: f64) {
        if let Some(Open { ends, origin, scale, .. }) = self.open {
            [self.low, self.high] = [-f64::from(ends[0]), f64::from(ends[1])]
                .map(|side| origin + side * scales * scale);
        }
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
