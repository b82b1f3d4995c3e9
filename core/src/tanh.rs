//! The hyperbolic tangent from + − × ÷ alone, so that it vectorises and ports bit for bit.

use crate::Real;
use crate::rational::Rational;

/// The hyperbolic tangent, within 6 ulp (0.6 on average) in `f32` and in `f64`.
///
/// It is odd, never leaves [−1, 1], reaches ±1 exactly, and passes a NaN on.
#[inline(always)]
pub fn tanh<T: Real>(x: T) -> T {
    let Rational { numerator, denominator, limit } = T::TANH;
    let x = if T::fabs(x) > limit { if x > T::ZERO { limit } else { -limit } } else { x };
    let p = x * horner(numerator, x * x);
    let q = horner(denominator, x * x);
    // 2pq / (p² + q²), arranged so that the denominator is never below the numerator.
    let twice = (p + p) * q;
    let gap = q - T::fabs(p);
    twice / (T::fabs(twice) + gap * gap)
}

#[inline(always)]
fn horner<T: Real>(coefficients: &[T], z: T) -> T {
    coefficients.iter().copied().reduce(|sum, next| sum * z + next).unwrap_or(T::ZERO)
}
