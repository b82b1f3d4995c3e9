//! The elementary functions, from arithmetic alone and with a fixed cost. Each is within a few roundings, but for `erfc`, whose error is that of `erf`.

use std::f64::consts::{FRAC_1_PI, FRAC_2_SQRT_PI, FRAC_PI_2, LN_2, LOG2_E, PI, SQRT_2};

use hcpinn_core::{Binary, Unary};

use super::{Node, Value};

/// Each is a short first part, whose multiples are exact, and the rest.
const LN_2_IN_PARTS: [f64; 2] = [0.693_359_375, -2.121_944_400_546_905_8e-4];
const PI_IN_PARTS: [f64; 2] = [3.140_625, 9.676_535_897_932_385e-4];

impl Value<'_> {
    /// The first is for `f32`.
    fn by_precision<T: Copy>(self, both: [T; 2]) -> T {
        both[usize::from(self.builder.is_wide)]
    }

    fn reciprocal(self) -> Self {
        self.builder.constant(1.0) / self
    }

    /// 1 + x·r₁·(1 + x·r₂·(…)), with so many ratios by precision.
    fn series(self, terms: [usize; 2], ratio: impl Fn(f64) -> f64) -> Self {
        let mut coefficients = vec![1.0];
        (1..=self.by_precision(terms))
            .for_each(|k| coefficients.push(coefficients[k - 1] * ratio(k as f64)));
        let (x, last) = (self.kept(), self.builder.constant(coefficients.pop().unwrap_or(1.0)));
        coefficients.into_iter().rfold(last, |sum, coefficient| (sum * x + coefficient).kept())
    }

    fn rounded(self) -> Self {
        let shifter = 1.5 * self.by_precision([libm::ldexp(1.0, 23), libm::ldexp(1.0, 52)]);
        ((self + shifter).kept() - shifter).kept()
    }

    /// NaN where it is negative, and else the other.
    fn unless_negative(self, other: Self) -> Self {
        self.if_less(0.0, f64::NAN, other)
    }

    pub fn exp(self) -> Self {
        self.builder.function("exp", self, |x| {
            let [least, most] = x.by_precision([[-87.0, 88.0], [-708.0, 709.0]]);
            let held = x.within(least, most);
            let power = (held * LOG2_E).rounded();
            let rest = held - power * LN_2_IN_PARTS[0] - power * LN_2_IN_PARTS[1];
            rest.series([6, 13], |k| 1.0 / k) * power.mapped(Node::PowerOfTwo)
        })
    }

    /// exp(x) − 1.
    pub fn expm1(self) -> Self {
        self.builder.function("expm1", self, |x| {
            x.abs().if_less(0.5, x * x.series([7, 15], |k| 1.0 / (k + 1.0)), x.exp() - 1.0)
        })
    }

    /// φ₁, φ₂ and φ₃, where φₖ₊₁ = (φₖ − 1/k!)/x and φ₀ is the exponential.
    pub fn phis(self) -> [Self; 3] {
        let x = self.kept();
        let (size, near) = (x.abs(), x.within(-1.0, 1.0));
        let third = (near.series([8, 17], |k| 1.0 / (k + 3.0)) / 6.0).kept();
        let second = (near * third + 0.5).kept();
        let inverse = size.if_less(1.0, 1.0, x).reciprocal().kept();
        let mut far = x.exp();
        [(near * second + 1.0, 1.0), (second, 1.0), (third, 0.5)].map(|(near, constant)| {
            far = ((far - constant) * inverse).kept();
            size.if_less(1.0, near, far).kept()
        })
    }

    fn least_normal(self) -> f64 {
        self.by_precision([f64::from(f32::MIN_POSITIVE), f64::MIN_POSITIVE])
    }

    fn log(self) -> Self {
        self.builder.function("log", self, |x| {
            let held = x.within(x.least_normal(), 0.25 / x.least_normal());
            let power = (held * SQRT_2).mapped(Node::Exponent).kept();
            let near_one = (held * (-power).mapped(Node::PowerOfTwo)).kept();
            let ratio = ((near_one - 1.0) / (near_one + 1.0)).kept();
            x.unless_negative(
                power * LN_2
                    + (ratio + ratio)
                        * ratio.squared().series([4, 10], |k| (2.0 * k - 1.0) / (2.0 * k + 1.0)),
            )
        })
    }

    /// By Heron's steps.
    pub fn sqrt(self) -> Self {
        self.builder.function("sqrt", self, |x| {
            let half = (x.mapped(Node::Exponent) * 0.5 - 0.25).rounded();
            let unit = half.mapped(Node::PowerOfTwo).kept();
            let first = (x / unit * 0.343 + unit * 0.686).kept();
            let root =
                (0..x.by_precision([2, 4])).fold(first, |root, _| ((root + x / root) * 0.5).kept());
            x.if_less(x.least_normal(), x.unless_negative(x * 0.0), root)
        })
    }

    /// sin(x + turns·π).
    fn sine(self, turns: f64) -> Self {
        let whole = (self * FRAC_1_PI + turns).rounded();
        let taken = (whole - turns).kept();
        let rest = (self - taken * PI_IN_PARTS[0] - taken * PI_IN_PARTS[1]).kept();
        let parity = (whole - (whole * 0.5).rounded() * 2.0).squared();
        (-parity * 2.0 + 1.0)
            * rest
            * rest.squared().series([6, 11], |k| -1.0 / (2.0 * k * (2.0 * k + 1.0)))
    }

    pub fn sin(self) -> Self {
        self.builder.function("sin", self, |x| x.sine(0.0))
    }

    pub fn cos(self) -> Self {
        self.builder.function("cos", self, |x| x.sine(0.5))
    }

    /// The angle is halved three times.
    fn atan(self) -> Self {
        self.builder.function("atan", self, |x| {
            let small = (0..3).fold(x.within(-1e17, 1e17), |x, _| {
                (x / ((x.squared() + 1.0).sqrt() + 1.0)).kept()
            });
            small * 8.0 * small.squared().series([5, 11], |k| (1.0 - 2.0 * k) / (2.0 * k + 1.0))
        })
    }

    fn atan2(self, x: Self) -> Self {
        let turn = self.if_less(0.0, -PI, PI).kept();
        let off_the_axis = (self / x).atan() + x.if_less(0.0, turn, 0.0);
        self.builder.constant(0.0).if_less(
            x.abs(),
            off_the_axis,
            self.unary(Unary::Sign) * FRAC_PI_2,
        )
    }

    fn erf(self) -> Self {
        self.builder.function("erf", self, |x| {
            let reach = x.by_precision([4.0, 6.0]);
            let held = x.within(-reach, reach);
            // In this unit, no coefficient of the series leaves the range of `f32`.
            let series = (held / reach)
                .squared()
                .series([48, 110], |k| 2.0 * reach * reach / (2.0 * k + 1.0));
            held * FRAC_2_SQRT_PI * (-held.squared()).exp() * series
        })
    }

    pub(super) fn unary(self, function: Unary) -> Self {
        let x = self.kept();
        let beside = || ((-x + 1.0) * (x + 1.0)).sqrt();
        match function {
            Unary::Sin => x.sin(),
            Unary::Cos => x.cos(),
            Unary::Tan => x.sin() / x.cos(),
            Unary::Asin => x.atan2(beside()) + beside() * 0.0,
            Unary::Acos => beside().atan2(x),
            Unary::Atan => x.atan(),
            Unary::Sinh => (x.expm1() - (-x).expm1()) * 0.5,
            Unary::Cosh => (x.exp() + (-x).exp()) * 0.5,
            Unary::Tanh => {
                let grown = (x + x).expm1();
                grown / (grown + 2.0)
            }
            Unary::Exp => x.exp(),
            Unary::Log => x.log(),
            Unary::Sqrt => x.sqrt(),
            Unary::Abs => x.abs(),
            Unary::Sign => x.if_less(0.0, -1.0, (-x).if_less(0.0, 1.0, x)),
            Unary::Erf => x.erf(),
            Unary::Erfc => -x.erf() + 1.0,
            _ => unreachable!("{function:?} has no name, so no expression holds it"),
        }
    }

    pub(super) fn binary(self, function: Binary, other: Self) -> Self {
        let (a, b) = (self.kept(), other.kept());
        match function {
            Binary::Power => a.abs().if_less(
                a.least_normal(),
                (-b).if_less(0.0, 0.0, (b * -100.0).exp()),
                (b * a.log()).exp(),
            ),
            Binary::Atan2 => a.atan2(b),
            Binary::Min => b.if_less(a, b, a),
            Binary::Max => a.if_less(b, b, a),
            Binary::Gate => (-a).if_less(0.0, b, 0.0),
            _ => unreachable!("{function:?} is arithmetic, or has no name"),
        }
    }
}

#[cfg(test)]
mod tests {
    use hcpinn_core::Real;
    use hcpinn_problem::expr::{BINARY_NAMES, UNARY_NAMES};

    use super::super::{Builder, Machine};
    use super::*;

    /// The largest error, in roundings of the larger of the result and a floor.
    fn worst<T: Real>(
        write: impl for<'a> Fn([Value<'a>; 2]) -> Value<'a>,
        exact: impl Fn(f64, f64) -> f64,
        floor: f64,
    ) -> f64 {
        let builder = Builder::new(size_of::<T>() == 8);
        builder.routine("it", [("both", 2), ("result", 1)], |[both, result]| {
            result.set(0, write([both.at(0), both.at(1)]))
        });
        let mut machine = Machine::<T>::new(&builder.finish(), "it").unwrap();
        let error = |count: i32| {
            let size = libm::exp(f64::from(count % 500) / 50.0 - 8.0)
                * if count < 500 { 1.0 } else { -1.0 };
            let (mut both, mut result) =
                ([size, libm::sin(count.into()) * 2.0].map(T::from_f64), [T::ZERO]);
            machine.run(&mut [&mut both, &mut result]);
            let (found, exact) = (result[0].to_f64(), exact(both[0].to_f64(), both[1].to_f64()));
            if exact.is_nan() && found.is_nan() {
                0.0
            } else {
                (found - exact).abs() / exact.abs().max(floor) / T::EPSILON
            }
        };
        (0..1000)
            .map(error)
            .fold(0.0, |worst, it| if it.is_nan() { f64::INFINITY } else { worst.max(it) })
    }

    fn each_is_right<T: Real>() {
        for &(name, function) in UNARY_NAMES.iter().filter(|it| it.1 != Unary::Negate) {
            let floor = if matches!(
                function,
                Unary::Erfc | Unary::Cos | Unary::Sin | Unary::Tan | Unary::Log
            ) {
                1.0
            } else {
                1e-30
            };
            let roundings = worst::<T>(|[x, _]| x.unary(function), |x, _| function.apply(x), floor);
            assert!(roundings < 30.0, "{name}: {roundings}");
        }
        let is_arithmetic = |function| {
            matches!(function, Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide)
        };
        for &(name, function) in BINARY_NAMES.iter().filter(|it| !is_arithmetic(it.1)) {
            let exact = |a: f64, b| {
                if function == Binary::Power && a < 0.0 { f64::NAN } else { function.apply(a, b) }
            };
            let roundings = worst::<T>(|[a, b]| a.binary(function, b), exact, 1e-30);
            assert!(roundings < 30.0, "{name}: {roundings}");
        }
        assert!(worst::<T>(|[x, _]| x.phis()[0], |x, _| libm::expm1(x) / x, 1e-30) < 10.0);
    }

    #[test]
    fn each_function_is_within_a_few_roundings() {
        each_is_right::<f32>();
        each_is_right::<f64>();
    }
}
