//! The core's tanh on whole lines, with fused multiply-adds.

use super::{Float, Lanes, Routine, dispatch};

/// Replaces each value by its tanh, within 6 ulp. The length must be whole lines.
pub fn tanh_in_place<T: Float>(values: &mut [T]) {
    assert!(values.len().is_multiple_of(T::LINE));
    run_tanh(Tanh(values));
}

/// The same for any length.
pub fn tanh_of_each(mut values: Vec<f64>) -> Vec<f64> {
    let count = values.len();
    values.resize(count.next_multiple_of(f64::LINE), 0.0);
    tanh_in_place(&mut values);
    values.truncate(count);
    values
}

compiled! { fn run_tanh<'a, T>(routine: Tanh<'a, T>) -> () { dispatch(routine) } }

struct Tanh<'a, T>(&'a mut [T]);

impl<T: Float> Routine<T> for Tanh<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        for line in self.0.chunks_exact_mut(T::LINE) {
            tanh(V::load(line, 0)).store(line, 0);
        }
    }
}

#[inline(always)]
pub fn tanh<T: Float, V: Lanes<T>>(x: V) -> V {
    let zero = V::splat(T::ZERO);
    let x = V::splat(-T::TANH.limit).max(V::splat(T::TANH.limit).min(x));
    let p = x * horner(T::TANH.numerator, x * x);
    let q = horner(T::TANH.denominator, x * x);
    let size = p.max(zero - p);
    let twice_q = q + q;
    let gap = q - size;
    p * twice_q / gap.mul_add(gap, size * twice_q)
}

#[inline(always)]
fn horner<T: Float, V: Lanes<T>>(coefficients: &[T], z: V) -> V {
    let mut sum = V::splat(coefficients[0]);
    for &next in &coefficients[1..] {
        sum = sum.mul_add(z, V::splat(next));
    }
    sum
}
