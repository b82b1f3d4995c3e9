//! Lines as plain arrays, for any processor. Without an FMA unit, the fusing is done in software.

use std::array;
use std::ops::{Add, Div, Mul, Sub};

use hcpinn_core::Real;

use super::Lanes;

pub trait Fused: Real {
    /// a·b + c, rounded once. It is `libm`'s, as std's may go to a C library that rounds twice, such as MinGW's.
    const FMA: fn(Self, Self, Self) -> Self;
}

impl Fused for f32 {
    const FMA: fn(Self, Self, Self) -> Self = libm::fmaf;
}

impl Fused for f64 {
    const FMA: fn(Self, Self, Self) -> Self = libm::fma;
}

#[derive(Clone, Copy)]
pub struct Portable<T, const N: usize>([T; N]);

impl<T: Fused, const N: usize> Portable<T, N> {
    #[inline(always)]
    fn zip(self, other: Self, f: impl Fn(T, T) -> T) -> Self {
        Self(array::from_fn(|lane| f(self.0[lane], other.0[lane])))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {
        $(impl<T: Fused, const N: usize> $trait for Portable<T, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, T::$method)
            }
        })*
    };
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl<T: Fused, const N: usize> Lanes<T> for Portable<T, N> {
    const TILE_LINES: usize = 1;

    #[inline(always)]
    fn splat(value: T) -> Self {
        const { assert!(N == Self::LINE) };
        Self([value; N])
    }

    #[inline(always)]
    unsafe fn read(source: *const T) -> Self {
        // SAFETY: the array is one line, which the caller vouches for.
        Self(unsafe { source.cast::<[T; N]>().read() })
    }

    #[inline(always)]
    unsafe fn write(self, target: *mut T) {
        // SAFETY: the array is one line, which the caller vouches for.
        unsafe { target.cast::<[T; N]>().write(self.0) }
    }

    #[inline]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(array::from_fn(|lane| T::FMA(self.0[lane], factor.0[lane], addend.0[lane])))
    }

    #[inline(always)]
    fn mul_add_one(number: T, factor: T, addend: T) -> T {
        T::FMA(number, factor, addend)
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.zip(other, |a, b| if a < b { a } else { b })
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.zip(other, |a, b| if a > b { a } else { b })
    }
}
