//! Where the elementary functions come from.

use micromath::F32;

use crate::{Real, Unary};

/// How a tape's elementary functions are computed. Arithmetic and tanh are the same in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Math {
    /// By `libm`, to about an ulp.
    Exact,
    /// By `micromath`, in `f32`, to two or three digits. `exp`, `sinh`, `cosh`, `erf` and `erfc`
    /// stay exact, as it has no faster form of them.
    Fast,
}

impl Math {
    /// The fast form of a function, where this math uses one.
    #[inline(always)]
    pub(crate) fn approximate<T: Real>(self, function: Unary, x: T) -> Option<T> {
        if self == Self::Exact {
            return None;
        }
        let x = narrow(x);
        Some(widen(match function {
            Unary::Sin => x.sin(),
            Unary::Cos => x.cos(),
            // micromath's `tan` has a path to a panic.
            Unary::Tan => x.sin() / x.cos(),
            // Beyond ±1, micromath's overflows an integer.
            Unary::Asin => {
                if x.0.abs() <= 1.0 {
                    x.asin()
                } else {
                    F32::NAN
                }
            }
            Unary::Acos => F32(micromath::F32Ext::acos(x.0)),
            Unary::Atan => x.atan(),

            Unary::Log => x.ln(),
            // B must still vanish on its faces, and micromath's root of 0 is not 0.
            Unary::Sqrt if x.0 == 0.0 => x,
            Unary::Sqrt => x.sqrt(),
            _ => return None,
        }))
    }

    #[inline(always)]
    pub(crate) fn pow<T: Real>(self, base: T, exponent: T) -> T {
        match self {
            Self::Exact => T::pow(base, exponent),
            Self::Fast if base == T::ZERO && exponent > T::ZERO => T::ZERO,
            Self::Fast => widen(narrow(base).powf(narrow(exponent))),
        }
    }

    #[inline(always)]
    pub(crate) fn atan2<T: Real>(self, y: T, x: T) -> T {
        match self {
            Self::Exact => T::atan2(y, x),
            Self::Fast => widen(narrow(y).atan2(narrow(x))),
        }
    }
}

#[inline(always)]
fn narrow<T: Real>(x: T) -> F32 {
    F32(x.to_f64() as f32)
}

#[inline(always)]
fn widen<T: Real>(x: F32) -> T {
    T::from_f64(x.0.into())
}
