//! A part of the box, as unions and intersections of the sides of some surfaces.

use std::collections::BTreeSet;

/// One side of one of the `Surfaces`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Side {
    pub surface: usize,
    /// Whether the surface's level is positive there.
    pub is_positive: bool,
}

impl Side {
    pub fn both(surface: usize) -> [Self; 2] {
        [true, false].map(|is_positive| Self { surface, is_positive })
    }

    pub fn opposite(self) -> Self {
        Self { is_positive: !self.is_positive, ..self }
    }

    pub fn sign(self) -> f64 {
        if self.is_positive { 1.0 } else { -1.0 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Set {
    Side(Side),
    All(Vec<Set>),
    Any(Vec<Set>),
}

impl Set {
    pub const EVERYTHING: Self = Self::All(Vec::new());
    pub const NOTHING: Self = Self::Any(Vec::new());

    pub fn constant(holds: bool) -> Self {
        if holds { Self::EVERYTHING } else { Self::NOTHING }
    }

    pub fn all(sets: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = Vec::new();
        for set in sets {
            match set {
                Self::All(inner) => parts.extend(inner),
                _ if set == Self::NOTHING => return set,
                _ => parts.push(set),
            }
        }
        if parts.len() == 1 { parts.remove(0) } else { Self::All(parts) }
    }

    pub fn any(sets: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = Vec::new();
        for set in sets {
            match set {
                Self::Any(inner) => parts.extend(inner),
                _ if set == Self::EVERYTHING => return set,
                _ => parts.push(set),
            }
        }
        if parts.len() == 1 { parts.remove(0) } else { Self::Any(parts) }
    }

    pub fn complement(&self) -> Self {
        match self {
            Self::Side(side) => Self::Side(side.opposite()),
            Self::All(parts) => Self::Any(parts.iter().map(Self::complement).collect()),
            Self::Any(parts) => Self::All(parts.iter().map(Self::complement).collect()),
        }
    }

    /// What is left to decide, where it is known whether some levels are positive.
    pub fn given(&self, is_positive: &impl Fn(usize) -> Option<bool>) -> Self {
        match self {
            Self::Side(side) => is_positive(side.surface)
                .map_or(self.clone(), |known| Self::constant(known == side.is_positive)),
            Self::All(parts) => Self::all(parts.iter().map(|part| part.given(is_positive))),
            Self::Any(parts) => Self::any(parts.iter().map(|part| part.given(is_positive))),
        }
    }

    /// The part of a surface that has this set on that side of it.
    pub fn beside(&self, side: Side) -> Self {
        self.given(&|surface| (surface == side.surface).then_some(side.is_positive))
    }

    /// The part of a surface that has this set on that side, and `other` on the opposite one.
    pub fn facing(&self, other: &Self, side: Side) -> Self {
        Self::all([self.beside(side), other.beside(side.opposite())])
    }

    pub fn surfaces(&self) -> BTreeSet<usize> {
        let (mut pending, mut found) = (vec![self], BTreeSet::new());
        while let Some(set) = pending.pop() {
            match set {
                Self::Side(side) => found.extend([side.surface]),
                Self::All(parts) | Self::Any(parts) => pending.extend(parts),
            }
        }
        found
    }

    /// From the signed distance to each surface: positive inside, and no larger than the distance to its boundary.
    pub fn depth(&self, distance: &impl Fn(usize) -> f64) -> f64 {
        match self {
            Self::Side(side) => side.sign() * distance(side.surface),
            Self::All(parts) => {
                parts.iter().fold(f64::INFINITY, |least, part| least.min(part.depth(distance)))
            }
            Self::Any(parts) => {
                parts.iter().fold(f64::NEG_INFINITY, |most, part| most.max(part.depth(distance)))
            }
        }
    }
}
