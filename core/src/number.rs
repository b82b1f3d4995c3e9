//! What a tape or a network computes with: a plain float, or one that carries derivatives.

use core::ops::{Add, Div, Mul, Neg, Sub};

use crate::Real;

pub(crate) mod sealed {
    pub trait Sealed {}
}

/// A plain float, or a [`Dual`](crate::Dual). Both give the same bits for the value.
pub trait Number:
    sealed::Sealed
    + Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// The precision.
    type Real: Real;

    /// A number that depends on no input.
    fn constant(value: Self::Real) -> Self;

    /// The number without its derivatives.
    fn value(&self) -> Self::Real;

    /// The product with a constant.
    fn scale(self, factor: Self::Real) -> Self;

    /// f(self), given f and, on demand, (f′, f″) at this number's value.
    fn chain(self, f: Self::Real, slopes: impl FnOnce() -> (Self::Real, Self::Real)) -> Self;

    /// A number with this `value`, and the derivatives of `like()`.
    fn with_derivatives_of(value: Self::Real, like: impl FnOnce() -> Self) -> Self;

    /// Whether every derivative is zero.
    fn is_constant(&self) -> bool;
}

impl<T: Real> sealed::Sealed for T {}

impl<T: Real> Number for T {
    type Real = T;

    fn constant(value: T) -> T {
        value
    }

    fn value(&self) -> T {
        *self
    }

    fn scale(self, factor: T) -> T {
        self * factor
    }

    fn chain(self, f: T, _: impl FnOnce() -> (T, T)) -> T {
        f
    }

    fn with_derivatives_of(value: T, _: impl FnOnce() -> T) -> T {
        value
    }

    fn is_constant(&self) -> bool {
        true
    }
}

/// Stands where a constructor has ruled a case out, to keep a panic out of firmware.
pub(crate) fn unreachable_nan<N: Number>() -> N {
    N::constant(Real::from_f64(f64::NAN))
}
