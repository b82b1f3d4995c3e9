//! Reads tables. A tape makes a piecewise polynomial of these two steps and plain arithmetic.

use crate::number::unreachable_nan;
use crate::{Number, Real};

/// A step function that is given by a column of numbers. Its derivatives are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Lookup {
    /// The place of the last entry of an ascending column that is at most the argument, or else 0.
    Find,
    /// The entry at a place, counted from 0.
    Pick,
}

impl Lookup {
    /// The column is at `start` of `tables`: its length, and then its entries. A NaN is passed on.
    pub fn apply<N: Number>(self, tables: &[N::Real], start: u32, argument: N) -> N {
        let argument = argument.value();
        let entries = Self::column(tables, start).filter(|_| !argument.to_f64().is_nan());
        let found = entries.and_then(|entries| match self {
            Self::Find => {
                let passed = entries.partition_point(|&entry| entry <= argument);
                Some(Real::from_f64(passed.saturating_sub(1) as f64))
            }
            Self::Pick => entries.get(argument.to_f64() as usize).copied(),
        });
        found.map_or_else(unreachable_nan, N::constant)
    }

    /// The entries of the column at `start`, if there is a whole one.
    pub fn column<T: Real>(tables: &[T], start: u32) -> Option<&[T]> {
        let (length, rest) = tables.get(start as usize..)?.split_first()?;
        rest.get(..length.to_f64() as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_found_and_its_entry_picked() {
        let tables = [3.0, 1.0, 2.0, 4.0, 3.0, 10.0, 20.0, 40.0];
        let at = |x: f64| Lookup::Pick.apply(&tables, 4, Lookup::Find.apply(&tables, 0, x));
        assert_eq!([0.0, 1.0, 1.9, 2.0, 4.0, 1e9].map(at), [10.0, 10.0, 10.0, 20.0, 40.0, 40.0]);
        assert!(at(f64::NAN).is_nan() && Lookup::Find.apply(&tables, 6, 1.0).is_nan());
    }
}
