//! Holds dual numbers to the `num-dual` crate, to closed forms and to finite differences.

use hcpinn_core::{Activation, Binary, Dual, Number, Unary};
use num_dual::{DualNum, HyperDual64};

type Jet = Dual<f64, 2>;

const POINTS: [[f64; 2]; 3] = [[0.3, 0.7], [0.9, 0.2], [0.55, 0.35]];

fn assert_matches(
    ours: impl Fn(Jet, Jet) -> Jet,
    oracle: impl Fn([HyperDual64; 2]) -> HyperDual64,
) {
    for (point, (i, j)) in POINTS.into_iter().flat_map(|p| [(p, (0, 0)), (p, (0, 1)), (p, (1, 1))])
    {
        let [x, y] = Dual::variables(point);
        let found = ours(x, y);
        let mut inputs = point.map(HyperDual64::from);
        inputs[i].eps1 = 1.0;
        inputs[j].eps2 = 1.0;
        let expected = oracle(inputs);
        let pairs = [
            (found.value, expected.re),
            (found.gradient[i], expected.eps1),
            (found.hessian[j][i], expected.eps1eps2),
        ];
        for (found, expected) in pairs {
            assert!((found - expected).abs() <= 1e-13 * (1.0 + expected.abs()), "{pairs:?}");
        }
    }
}

#[test]
fn functions_of_one_number_match_num_dual() {
    type Oracle = fn(&HyperDual64) -> HyperDual64;
    let functions: [(Unary, Oracle); 14] = [
        (Unary::Negate, |x| -*x),
        (Unary::Sin, DualNum::sin),
        (Unary::Cos, DualNum::cos),
        (Unary::Tan, DualNum::tan),
        (Unary::Asin, DualNum::asin),
        (Unary::Acos, DualNum::acos),
        (Unary::Atan, DualNum::atan),
        (Unary::Sinh, DualNum::sinh),
        (Unary::Cosh, DualNum::cosh),
        (Unary::Tanh, DualNum::tanh),
        (Unary::Exp, DualNum::exp),
        (Unary::Log, DualNum::ln),
        (Unary::Sqrt, DualNum::sqrt),
        (Unary::Abs, |x| *x),
    ];
    for (ours, oracle) in functions {
        assert_matches(|x, y| ours.apply(x * y + y * y), |[x, y]| oracle(&(x * y + y * y)));
    }
}

#[test]
fn functions_of_two_numbers_match_num_dual() {
    assert_matches(|x, y| (x * x - y) / (x * y), |[x, y]| (x * x - y) / (x * y));
    assert_matches(|x, y| Binary::Power.apply(x, x * y), |[x, y]| x.powd(x * y));
    assert_matches(
        |x, y| Binary::Power.apply(-x * y, Jet::constant(3.0)),
        |[x, y]| (-x * y).powi(3),
    );
    assert_matches(|x, y| Binary::Atan2.apply(y, -x), |[x, y]| y.atan2(-x));
    assert_matches(|x, y| Binary::Min.apply(x * y, x), |[x, y]| x * y);
    assert_matches(|x, y| Binary::Max.apply(x * y, x), |[x, _]| x);
}

#[test]
fn min_and_max_pass_a_nan_on() {
    for function in [Binary::Min, Binary::Max] {
        assert!(function.apply(f64::NAN, 1.0).is_nan() && function.apply(1.0, f64::NAN).is_nan());
    }
}

fn assert_matches_differences(function: impl Fn(Dual<f64, 1>) -> Dual<f64, 1>) {
    let at = |x: f64| function(Dual::variables([x])[0]);
    for x in [-1.3, -0.2, 0.4, 2.1] {
        let below = at(x - 1e-6);
        let above = at(x + 1e-6);
        assert!((at(x).gradient[0] - (above.value - below.value) / 2e-6).abs() < 1e-8);
        assert!(
            (at(x).hessian[0][0] - (above.gradient[0] - below.gradient[0]) / 2e-6).abs() < 1e-8
        );
    }
}

#[test]
fn the_rest_match_finite_differences() {
    for function in [Unary::Erf, Unary::Erfc, Unary::Abs, Unary::Sign] {
        assert_matches_differences(|x| function.apply(x));
    }
}

#[test]
fn activations_have_their_textbook_values_and_slopes() {
    let expected = [
        (Activation::Tanh, -0.761_594_155_955_764_9, 0.964_027_580_075_816_9),
        (Activation::Sigmoid, 0.268_941_421_369_995_1, 0.880_797_077_977_882_3),
        (Activation::Relu, 0.0, 2.0),
        (Activation::LeakyRelu, -0.01, 2.0),
        (Activation::Elu, -0.632_120_558_828_557_7, 2.0),
        (Activation::Selu, -1.111_330_737_812_562_8, 2.101_401_974_710_961),
    ];
    for (activation, at_minus_one, at_two) in expected {
        assert!((activation.apply(-1.0f64) - at_minus_one).abs() < 1e-15, "{activation:?}");
        assert!((activation.apply(2.0f64) - at_two).abs() < 1e-15, "{activation:?}");
        assert_matches_differences(|x| activation.apply(x));
    }
}
