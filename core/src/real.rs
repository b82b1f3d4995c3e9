//! The two floating-point types behind one trait.

use core::fmt::Debug;
use core::ops::{Add, Div, Mul, Neg, Sub};

use crate::rational::{self, Rational};

mod sealed {
    pub trait Sealed {}
}

macro_rules! real {
    ($($function:ident),*) => {
        /// `f32` or `f64`. Its elementary functions come from `libm`, never from the platform.
        pub trait Real:
            sealed::Sealed
            + Copy
            + Debug
            + Default
            + PartialOrd
            + Add<Output = Self>
            + Sub<Output = Self>
            + Mul<Output = Self>
            + Div<Output = Self>
            + Neg<Output = Self>
            + Send
            + Sync
            + 'static
        {
            /// Zero.
            const ZERO: Self;
            /// One.
            const ONE: Self;
            /// The distance from 1 to the next number.
            const EPSILON: f64;
            /// The least number that keeps all its digits.
            #[doc(hidden)]
            const TINY: Self;
            #[doc(hidden)]
            const TANH: Rational<Self>;

            /// Rounds to this precision.
            fn from_f64(value: f64) -> Self;
            /// Widens exactly.
            fn to_f64(self) -> f64;

            $(#[doc(hidden)] fn $function(x: Self) -> Self;)*
            #[doc(hidden)]
            fn pow(base: Self, exponent: Self) -> Self;
            #[doc(hidden)]
            fn atan2(y: Self, x: Self) -> Self;
        }

        real!(@impl f32, rational::SINGLE, $($function),*);
        real!(@impl f64, rational::DOUBLE, $($function),*);
    };
    (@impl $float:ty, $tanh:expr, $($function:ident),*) => {
        impl sealed::Sealed for $float {}

        impl Real for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const EPSILON: f64 = <$float>::EPSILON as f64;
            const TINY: Self = <$float>::MIN_POSITIVE;
            const TANH: Rational<Self> = $tanh;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            $(#[inline] fn $function(x: Self) -> Self { libm::Libm::<Self>::$function(x) })*

            fn pow(base: Self, exponent: Self) -> Self {
                libm::Libm::<Self>::pow(base, exponent)
            }

            fn atan2(y: Self, x: Self) -> Self {
                libm::Libm::<Self>::atan2(y, x)
            }
        }
    };
}

real!(sin, cos, tan, asin, acos, atan, sinh, cosh, exp, expm1, log, sqrt, fabs, erf, erfc);
