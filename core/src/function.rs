//! The value and the derivatives of each operation of a tape.

use core::f64::consts::FRAC_2_SQRT_PI;

use crate::{Binary, Math, Number, Real, Unary, tanh};

impl Unary {
    /// The function of `argument`.
    #[inline]
    pub fn apply<T: Real, N: Number<Real = T>>(self, argument: N) -> N {
        self.apply_with(Math::Exact, argument)
    }

    /// The same, with a choice of math.
    // Always inlined, so that firmware links only the functions that it names.
    #[inline(always)]
    pub fn apply_with<T: Real, N: Number<Real = T>>(self, math: Math, argument: N) -> N {
        if self == Self::Negate {
            return -argument;
        }
        let x = argument.value();
        let f = self.value(math, x);
        argument.chain(
            f,
            #[inline(always)]
            || self.slopes(math, x, f),
        )
    }

    #[inline(always)]
    fn value<T: Real>(self, math: Math, x: T) -> T {
        if let Some(value) = math.approximate(self, x) {
            return value;
        }
        match self {
            Self::Negate => -x,
            Self::Sin => T::sin(x),
            Self::Cos => T::cos(x),
            Self::Tan => T::tan(x),
            Self::Asin => T::asin(x),
            Self::Acos => T::acos(x),
            Self::Atan => T::atan(x),
            Self::Sinh => T::sinh(x),
            Self::Cosh => T::cosh(x),
            Self::Tanh => tanh(x),
            Self::Exp => T::exp(x),
            Self::Log => T::log(x),
            Self::Sqrt => T::sqrt(x),
            Self::Abs => T::fabs(x),
            Self::Sign if x > T::ZERO => T::ONE,
            Self::Sign if x < T::ZERO => -T::ONE,
            Self::Sign => x,
            Self::Erf => T::erf(x),
            Self::Erfc => T::erfc(x),
        }
    }

    /// (f′, f″) at `x`, where the function's value is `f`.
    #[inline(always)]
    fn slopes<T: Real>(self, math: Math, x: T, f: T) -> (T, T) {
        let zero = T::ZERO;
        let one = T::ONE;
        // Most second derivatives are a simple multiple of the first.
        let with_ratio = |slope: T, ratio: T| (slope, slope * ratio);
        let below_one = || (one - x) * (one + x);
        let bell = || T::from_f64(FRAC_2_SQRT_PI) * Self::Exp.value(math, -x * x);
        match self {
            Self::Negate => (-one, zero),
            Self::Sin => (Self::Cos.value(math, x), -f),
            Self::Cos => (-Self::Sin.value(math, x), -f),
            Self::Tan => with_ratio(one + f * f, f + f),
            Self::Asin => with_ratio(one / Self::Sqrt.value(math, below_one()), x / below_one()),
            Self::Acos => with_ratio(-one / Self::Sqrt.value(math, below_one()), x / below_one()),
            Self::Atan => with_ratio(one / (one + x * x), -(x + x) / (one + x * x)),
            Self::Sinh => (Self::Cosh.value(math, x), f),
            Self::Cosh => (Self::Sinh.value(math, x), f),
            Self::Tanh => with_ratio(one - f * f, -(f + f)),
            Self::Exp => (f, f),
            Self::Log => with_ratio(one / x, -one / x),
            Self::Sqrt => with_ratio(one / (f + f), -one / (x + x)),
            Self::Abs => (Self::Sign.value(math, x), zero),
            Self::Sign => (zero, zero),
            Self::Erf => with_ratio(bell(), -(x + x)),
            Self::Erfc => with_ratio(-bell(), -(x + x)),
        }
    }
}

impl Binary {
    /// The function of `a` and `b`.
    #[inline]
    pub fn apply<T: Real, N: Number<Real = T>>(self, a: N, b: N) -> N {
        self.apply_with(Math::Exact, a, b)
    }

    /// The same, with a choice of math.
    #[inline(always)]
    pub fn apply_with<T: Real, N: Number<Real = T>>(self, math: Math, a: N, b: N) -> N {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power => power(math, a, b),
            Self::Atan2 => atan2(math, a, b),
            Self::Min if a.value() <= b.value() => a,
            Self::Min if b.value() < a.value() => b,
            Self::Max if a.value() >= b.value() => a,
            Self::Max if b.value() > a.value() => b,
            Self::Min | Self::Max => a + b,
            Self::Gate if a.value() > T::ZERO => b,
            Self::Gate if a.value() <= T::ZERO => N::constant(T::ZERO),
            Self::Gate => a,
        }
    }
}

#[inline(always)]
fn power<T: Real, N: Number<Real = T>>(math: Math, base: N, exponent: N) -> N {
    let x = base.value();
    let p = exponent.value();
    let f = math.pow(x, p);
    if exponent.is_constant() {
        // No logarithm here, so the base may be zero or negative.
        let lower = p - T::ONE;
        base.chain(f, || (p * math.pow(x, lower), p * lower * math.pow(x, lower - T::ONE)))
    } else {
        (exponent * Unary::Log.apply_with(math, base)).chain(f, || (f, f))
    }
}

#[inline(always)]
fn atan2<T: Real, N: Number<Real = T>>(math: Math, y: N, x: N) -> N {
    N::with_derivatives_of(math.atan2(y.value(), x.value()), || {
        if T::fabs(x.value()) >= T::fabs(y.value()) {
            Unary::Atan.apply_with(math, y / x)
        } else {
            -Unary::Atan.apply_with(math, x / y)
        }
    })
}
