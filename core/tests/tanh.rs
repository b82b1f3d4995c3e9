//! Holds `tanh` to the error that its documentation states.

use hcpinn_core::tanh;

/// tanh of a positive x as an unevaluated sum of two doubles, from the series of e^2x − 1.
fn precise_tanh(x: f64) -> (f64, f64) {
    type Pair = (f64, f64);
    let renormalise = |high: f64, low: f64| (high + low, low - ((high + low) - high));
    let add = |a: Pair, b: Pair| {
        let sum = a.0 + b.0;
        let from_b = sum - a.0;
        renormalise(sum, (a.0 - (sum - from_b)) + (b.0 - from_b) + a.1 + b.1)
    };
    let scale = |a: Pair, b: f64| renormalise(a.0 * b, libm::fma(a.0, b, -(a.0 * b)) + a.1 * b);
    let divide = |a: Pair, b: Pair| renormalise(a.0 / b.0, add(a, scale(b, -a.0 / b.0)).0 / b.0);

    let mut term = (1.0, 0.0);
    let mut sum = (0.0, 0.0);
    let mut order = 1.0;
    while term.0 > 1e-25 * sum.0 {
        term = divide(scale(term, 2.0 * x), (order, 0.0));
        sum = add(sum, term);
        order += 1.0;
    }
    divide(sum, add(sum, (2.0, 0.0)))
}

fn assert_within_budget(errors: impl Iterator<Item = f64>) {
    let errors: Vec<f64> = errors.collect();
    let worst = errors.iter().copied().fold(0.0, f64::max);
    let mean = errors.iter().sum::<f64>() / errors.len() as f64;
    assert!(worst <= 6.0 && mean <= 0.7, "worst {worst} ulp, mean {mean} ulp");
}

#[test]
fn single_precision_is_within_six_ulp() {
    assert_within_budget((1e-6f32.to_bits()..12f32.to_bits()).step_by(29).map(|bits| {
        let x = f32::from_bits(bits);
        let exact = libm::tanh(x.into());
        let rounded = exact as f32;
        (f64::from(tanh(x)) - exact).abs() / f64::from(rounded - rounded.next_down())
    }));
}

#[test]
fn double_precision_is_within_six_ulp() {
    assert_within_budget((1e-9f64.to_bits()..24f64.to_bits()).step_by(400_000_000_003).map(
        |bits| {
            let x = f64::from_bits(bits);
            let (high, low) = precise_tanh(x);
            (tanh(x) - high - low).abs() / (high - high.next_down())
        },
    ));
}

#[test]
fn it_is_odd_bounded_and_exact_at_the_ends() {
    for step in 0..30_000 {
        let x = f64::from(step) * 1e-3;
        assert_eq!(tanh(-x), -tanh(x));
        assert!(tanh(x) <= 1.0 && tanh(x as f32) <= 1.0);
    }
    assert_eq!((tanh(f64::INFINITY), tanh(f32::NEG_INFINITY)), (1.0, -1.0));
    assert_eq!((tanh(0.0f64), tanh(1e-300f64)), (0.0, 1e-300));
    assert!(tanh(f64::NAN).is_nan() && tanh(f32::NAN).is_nan());
}
