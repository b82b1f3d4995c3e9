//! Second-order dual numbers: a value with its gradient and Hessian.

#![expect(
    clippy::suspicious_arithmetic_impl,
    reason = "the product and quotient rules mix operators"
)]

use core::array;
use core::ops::{Add, Div, Mul, Neg, Sub};

use crate::number::sealed::Sealed;
use crate::{Number, Real};

/// A value with its first and second derivatives by `D` inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dual<T, const D: usize> {
    /// The value.
    pub value: T,
    /// The first derivatives.
    pub gradient: [T; D],
    /// The second derivatives, symmetric to the bit.
    pub hessian: [[T; D]; D],
}

impl<T: Real, const D: usize> Dual<T, D> {
    /// The coordinates of a point, each as the variable that it is.
    pub fn variables(point: [T; D]) -> [Self; D] {
        array::from_fn(|axis| {
            Self::build(point[axis], |i| if i == axis { T::ONE } else { T::ZERO }, |_, _| T::ZERO)
        })
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "each entry is written to two places")]
    fn build(value: T, first: impl Fn(usize) -> T, second: impl Fn(usize, usize) -> T) -> Self {
        let mut hessian = [[T::ZERO; D]; D];
        for i in 0..D {
            for j in i..D {
                hessian[i][j] = second(i, j);
                hessian[j][i] = hessian[i][j];
            }
        }
        Self { value, gradient: array::from_fn(first), hessian }
    }

    #[inline(always)]
    fn zip(self, other: Self, f: impl Fn(T, T) -> T) -> Self {
        Self::build(
            f(self.value, other.value),
            |i| f(self.gradient[i], other.gradient[i]),
            |i, j| f(self.hessian[i][j], other.hessian[i][j]),
        )
    }
}

impl<T: Real, const D: usize> Sealed for Dual<T, D> {}

impl<T: Real, const D: usize> Number for Dual<T, D> {
    type Real = T;

    #[inline(always)]
    fn constant(value: T) -> Self {
        Self::build(value, |_| T::ZERO, |_, _| T::ZERO)
    }

    fn value(&self) -> T {
        self.value
    }

    #[inline(always)]
    fn scale(self, factor: T) -> Self {
        self.zip(self, |entry, _| entry * factor)
    }

    #[inline(always)]
    fn chain(self, f: T, slopes: impl FnOnce() -> (T, T)) -> Self {
        let (slope, curvature) = slopes();
        let g = self.gradient;
        Self::build(
            f,
            |i| slope * g[i],
            |i, j| slope * self.hessian[i][j] + curvature * g[i] * g[j],
        )
    }

    fn with_derivatives_of(value: T, like: impl FnOnce() -> Self) -> Self {
        Self { value, ..like() }
    }

    fn is_constant(&self) -> bool {
        self.gradient.iter().chain(self.hessian.as_flattened()).all(|&entry| entry == T::ZERO)
    }
}

impl<T: Real, const D: usize> Add for Dual<T, D> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.zip(other, |a, b| a + b)
    }
}

impl<T: Real, const D: usize> Sub for Dual<T, D> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| a - b)
    }
}

impl<T: Real, const D: usize> Neg for Dual<T, D> {
    type Output = Self;

    fn neg(self) -> Self {
        self.zip(self, |entry, _| -entry)
    }
}

impl<T: Real, const D: usize> Mul for Dual<T, D> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let a = self;
        let b = other;
        Self::build(
            a.value * b.value,
            |i| a.gradient[i] * b.value + a.value * b.gradient[i],
            |i, j| {
                let cross = a.gradient[i] * b.gradient[j] + a.gradient[j] * b.gradient[i];
                a.hessian[i][j] * b.value + cross + a.value * b.hessian[i][j]
            },
        )
    }
}

impl<T: Real, const D: usize> Div for Dual<T, D> {
    type Output = Self;

    /// Solves a = q·b for q order by order, which never forms 1/b² and so overflows late.
    fn div(self, other: Self) -> Self {
        let a = self;
        let b = other;
        let q = a.value / b.value;
        let g: [T; D] = array::from_fn(|i| (a.gradient[i] - q * b.gradient[i]) / b.value);
        Self::build(
            q,
            |i| g[i],
            |i, j| {
                let cross = g[i] * b.gradient[j] + g[j] * b.gradient[i];
                (a.hessian[i][j] - cross - q * b.hessian[i][j]) / b.value
            },
        )
    }
}
