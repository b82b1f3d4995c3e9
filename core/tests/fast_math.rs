//! Fast math gives a number or NaN for any argument, and never a panic.

use hcpinn_core::{Binary, Dual, Math, Unary};

#[test]
fn it_is_nan_outside_a_function_s_domain_and_panics_nowhere() {
    let edges =
        [0.0, 1.0, 1.5, 2_147_483_648.0, f32::MIN_POSITIVE, f32::MAX, f32::INFINITY, f32::NAN];
    let spread = (0..300).map(|step| f32::from_bits(step * 7_158_277));
    let numbers = Vec::from_iter(edges.into_iter().chain(spread).flat_map(|x| [x, -x]));
    for &x in &numbers {
        use Unary::*;
        let [jet] = Dual::variables([x]);
        for function in [Sin, Cos, Tan, Asin, Acos, Atan, Log, Sqrt] {
            let found = function.apply_with(Math::Fast, jet).value;
            assert!(
                found.is_nan() || !(x.is_finite() && function.apply(x).is_nan()),
                "{function:?} of {x} is {found}"
            );
        }
        for &y in &numbers {
            for function in [Binary::Power, Binary::Atan2] {
                std::hint::black_box(function.apply_with(Math::Fast, x, y));
            }
        }
    }
}

/// A stored blob and an export with fast math rely on them.
#[test]
fn its_bits_are_those_of_the_pinned_version() {
    use Unary::*;
    let mut hash = 0u64;
    for x in (1..1000).map(|step| step as f32 / 1000.0) {
        let unary = [Sin, Cos, Tan, Asin, Acos, Atan, Log, Sqrt]
            .map(|function| function.apply_with(Math::Fast, x));
        let binary = [Binary::Power, Binary::Atan2]
            .map(|function| function.apply_with(Math::Fast, 3.0 * x, 1.5f32));
        for value in unary.into_iter().chain(binary) {
            hash = hash.wrapping_mul(31).wrapping_add(value.to_bits().into());
        }
    }
    assert_eq!(hash, 8_871_737_207_657_446_675);
}
