//! Lines as plain arrays, for any processor. Without an FMA unit, the fusing is done in software.

use std::array;
use std::ops::{Add, Div, Mul, Sub};

use super::{Float, Lanes};

#[derive(Clone, Copy)]
pub struct Portable<T, const N: usize>([T; N]);

impl<T: Float, const N: usize> Portable<T, N> {
    #[inline(always)]
    fn zip(self, other: Self, f: impl Fn(T, T) -> T) -> Self {
        Self(array::from_fn(|lane| f(self.0[lane], other.0[lane])))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {
        $(impl<T: Float, const N: usize> $trait for Portable<T, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, T::$method)
            }
        })*
    };
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl<T: Float, const N: usize> Lanes<T> for Portable<T, N> {
    const TILE_LINES: usize = 1;

    #[inline(always)]
    fn splat(value: T) -> Self {
        const { assert!(N == T::LINE) };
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
        Self(array::from_fn(|lane| self.0[lane].mul_add(factor.0[lane], addend.0[lane])))
    }

    #[inline(always)]
    fn mul_add_one(number: T, factor: T, addend: T) -> T {
        number.mul_add(factor, addend)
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
