//! Sums and products of vectors.

use super::{Float, Lanes, Routine, Update, View, ViewMut, dispatch};

/// Σ aᵢbᵢ, in an order that depends on the length alone.
#[inline]
pub fn dot<T: Float>(a: &[T], b: &[T]) -> T {
    assert_eq!(a.len(), b.len());
    run_dot(Dot(a, b))
}

compiled! { fn run_dot<'a, T>(routine: Dot<'a, T>) -> T { dispatch(routine) } }

struct Dot<'a, T>(&'a [T], &'a [T]);

impl<T: Float> Routine<T> for Dot<'_, T> {
    type Output = T;

    #[inline(always)]
    fn run<V: Lanes<T>>(self) -> T {
        // Four running sums hide the latency of one.
        let mut sums = [V::splat(T::ZERO); 4];
        let mut a = self.0.chunks_exact(4 * T::LINE);
        let mut b = self.1.chunks_exact(4 * T::LINE);
        for (a, b) in a.by_ref().zip(b.by_ref()) {
            for (line, sum) in sums.iter_mut().enumerate() {
                *sum = V::load(a, line).mul_add(V::load(b, line), *sum);
            }
        }
        let mut a = a.remainder().chunks_exact(T::LINE);
        let mut b = b.remainder().chunks_exact(T::LINE);
        for (a, b) in a.by_ref().zip(b.by_ref()) {
            sums[0] = V::load(a, 0).mul_add(V::load(b, 0), sums[0]);
        }
        let mut tail = T::ZERO;
        for (&a, &b) in a.remainder().iter().zip(b.remainder()) {
            tail = V::mul_add_one(a, b, tail);
        }
        ((sums[0] + sums[1]) + (sums[2] + sums[3])).sum() + tail
    }
}

/// Updates `c` with `a`·`b`ᵀ, each entry as [`dot`] finds it. It suits a `c` too narrow for `product`.
pub fn dots<T: Float>(c: ViewMut<T>, update: Update, a: View<T>, b: View<T>) {
    assert!(c.rows == a.rows && c.columns == b.rows && a.columns == b.columns);
    run_dots(Dots { c, update, a, b });
}

compiled! { fn run_dots<'a, T>(routine: Dots<'a, T>) -> () { dispatch(routine) } }

struct Dots<'a, T> {
    c: ViewMut<'a, T>,
    update: Update,
    a: View<'a, T>,
    b: View<'a, T>,
}

impl<T: Float> Routine<T> for Dots<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(mut self) {
        for row in 0..self.a.rows {
            for (column, entry) in self.c.row(row).iter_mut().enumerate() {
                let sum = Dot(self.a.row(row), self.b.row(column)).run::<V>();
                *entry = match self.update {
                    Update::Replace => sum,
                    Update::Add => *entry + sum,
                    Update::Subtract => *entry - sum,
                };
            }
        }
    }
}

/// target += factor · source.
#[inline]
pub fn add_scaled<T: Float>(target: &mut [T], factor: T, source: &[T]) {
    assert_eq!(target.len(), source.len());
    run_add_scaled(AddScaled(target, factor, source));
}

compiled! { fn run_add_scaled<'a, T>(routine: AddScaled<'a, T>) -> () { dispatch(routine) } }

struct AddScaled<'a, T>(&'a mut [T], T, &'a [T]);

impl<T: Float> Routine<T> for AddScaled<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let mut target = self.0.chunks_exact_mut(T::LINE);
        let mut source = self.2.chunks_exact(T::LINE);
        for (target, source) in target.by_ref().zip(source.by_ref()) {
            V::splat(self.1).mul_add(V::load(source, 0), V::load(target, 0)).store(target, 0);
        }
        for (target, &source) in target.into_remainder().iter_mut().zip(source.remainder()) {
            *target = V::mul_add_one(self.1, source, *target);
        }
    }
}

/// The Euclidean length.
pub fn norm<T: Float>(vector: &[T]) -> f64 {
    dot(vector, vector).to_f64().sqrt()
}

pub fn mean_square(values: &[f64]) -> f64 {
    dot(values, values) / values.len() as f64
}

/// The root mean square of values in any units: no square overflows or underflows.
pub fn root_mean_square(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = values.clone().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
    if largest.is_infinite() {
        return largest;
    }
    let (count, sum) = values
        .map(|value| value / largest)
        .fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value * value));
    largest * (sum / f64::max(count, 1.0)).sqrt()
}

/// The root mean square about the mean, but at least a thousandth of the mean, so that a constant has a size.
pub fn spread(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let mean = values.clone().sum::<f64>() / values.clone().count() as f64;
    root_mean_square(values.map(move |value| value - mean)).max(1e-3 * mean.abs())
}
