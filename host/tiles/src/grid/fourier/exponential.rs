//! One step of Krogstad's exponential Runge–Kutta method, which is of the fourth order and exact for the linear part.

use hcpinn_algebra::complex::{Complex, length, times};
use hcpinn_algebra::{add_scaled, vectorised};
use rayon::prelude::*;

use super::modes::{Modes, Spectrum};
use crate::work::Work;

/// So many modes make a thread's task.
const MODES: usize = 4096;
/// 1/(k + 3)!. Within the unit circle, so many terms give φ₃ to rounding.
const SERIES: [f64; 17] = {
    let (mut terms, mut power) = ([1.0 / 6.0; 17], 1);
    while power < terms.len() {
        terms[power] = terms[power - 1] / (power + 3) as f64;
        power += 1;
    }
    terms
};
/// Most of what a parabola misses on a step's first half, it makes up for on the second.
const OF_THE_MISS: f64 = 0.25;
const WORK_A_COEFFICIENT: f64 = 1000.0;
const WORK_A_MODE: f64 = 200.0;

/// For steps of one length.
pub struct Exponential {
    pub length: f64,
    /// What each stage multiplies the amplitudes and the earlier stages' rates by.
    factors: [Spectrum; 10],
}

/// The amplitudes at a step's end, N's rates there, and the step's difference from one of the third order.
pub struct Stepped {
    pub amplitudes: Spectrum,
    pub rates: Spectrum,
    pub error: Spectrum,
}

/// exp z, and φ₁ to φ₃, where φₖ₊₁ = (φₖ − 1/k!)/z.
fn phis(z: Complex) -> [Complex; 4] {
    let plus = |a: Complex, b: f64| [a[0] + b, a[1]];
    if length(z) < 1.0 {
        let third = SERIES.iter().rev().fold([0.0; 2], |sum, &term| plus(times(sum, z), term));
        let second = plus(times(third, z), 0.5);
        let first = plus(times(second, z), 1.0);
        return [plus(times(first, z), 1.0), first, second, third];
    }
    let (growth, (sin, cos)) = (libm::exp(z[0]), libm::sincos(z[1]));
    let inverse = [z[0], -z[1]].map(|part| part / (z[0] * z[0] + z[1] * z[1]));
    let mut all = [[growth * cos, growth * sin]; 4];
    for (order, constant) in [1.0, 1.0, 0.5].into_iter().enumerate() {
        all[order + 1] = times(plus(all[order], -constant), inverse);
    }
    all
}

impl Exponential {
    /// `rates` are L's.
    pub fn new(rates: &Spectrum, length: f64, work: &Work) -> Self {
        let of_mode = |rate: &Complex| {
            let [half, whole] =
                [length / 2.0, length].map(|time| phis(rate.map(|part| time * part)));
            let sum = |of: [Complex; 4], shares: [f64; 3]| {
                [0, 1].map(|part| {
                    length * (0..3).map(|it| shares[it] * of[it + 1][part]).sum::<f64>()
                })
            };
            [
                half[0],
                sum(half, [0.5, 0.0, 0.0]),
                sum(half, [0.5, -1.0, 0.0]),
                sum(half, [0.0, 1.0, 0.0]),
                whole[0],
                sum(whole, [1.0, -2.0, 0.0]),
                sum(whole, [0.0, 2.0, 0.0]),
                sum(whole, [1.0, -3.0, 4.0]),
                sum(whole, [0.0, 2.0, -4.0]),
                sum(whole, [0.0, -1.0, 4.0]),
            ]
        };
        work.add(WORK_A_COEFFICIENT * rates.len() as f64);
        let all: Vec<_> = rates.par_iter().with_min_len(MODES / 4).map(of_mode).collect();
        Self {
            length,
            factors: std::array::from_fn(|factor| {
                all.iter().map(|of_mode| of_mode[factor]).collect()
            }),
        }
    }

    /// From some amplitudes and N's rates at those. The data are read at the step's start, its middle and its end.
    pub fn step(
        &self,
        modes: &Modes,
        [start, middle, end]: [f64; 3],
        [now, first]: [&Spectrum; 2],
        work: &Work,
    ) -> Stepped {
        let [half, a1, b1, b2, whole, c1, c3, w1, w2, w4] = &self.factors;
        let second = &modes.other_rates(middle, &combination(&[(half, now), (a1, first)]));
        let third =
            &modes.other_rates(middle, &combination(&[(half, now), (b1, first), (b2, second)]));
        let mut fourth =
            modes.other_rates(end, &combination(&[(whole, now), (c1, first), (c3, third)]));
        let amplitudes =
            combination(&[(whole, now), (w1, first), (w2, second), (w2, third), (w4, &fourth)]);
        let rates = modes.other_rates(end, &amplitudes);
        add_scaled(fourth.as_flattened_mut(), -1.0, rates.as_flattened());
        work.add(WORK_A_MODE * now.len() as f64);
        let mut error = combination(&[(w4, &fourth)]);
        if modes.has_data_in_time() {
            // Both orders take the data for a parabola in time, so what that misses is added.
            let mut miss = vec![[0.0; 2]; now.len()];
            let mut add = |share: f64, rates: &Spectrum| {
                add_scaled(miss.as_flattened_mut(), OF_THE_MISS * share, rates.as_flattened())
            };
            add(0.125, &rates);
            for (share, time) in [(-0.375, start), (1.0, (start + middle) / 2.0), (-0.75, middle)] {
                add(share, &modes.other_rates(time, &amplitudes));
            }
            add_scaled(error.as_flattened_mut(), 1.0, combination(&[(w2, &miss)]).as_flattened());
        }
        Stepped { amplitudes, rates, error }
    }
}

/// A sum of products, mode by mode.
fn combination(terms: &[(&Spectrum, &Spectrum)]) -> Spectrum {
    let mut sums = vec![[0.0; 2]; terms[0].0.len()];
    let of_part = |(part, sums): (usize, &mut [Complex])| {
        vectorised(
            #[inline(always)]
            || {
                for (a, b) in terms {
                    for (sum, (&a, &b)) in
                        sums.iter_mut().zip(a[part * MODES..].iter().zip(&b[part * MODES..]))
                    {
                        let product = times(a, b);
                        *sum = [sum[0] + product[0], sum[1] + product[1]];
                    }
                }
            },
        )
    };
    match sums.len() > MODES {
        true => sums.par_chunks_mut(MODES).enumerate().for_each(of_part),
        false => of_part((0, &mut sums)),
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_and_the_recurrence_meet_on_the_unit_circle() {
        let [inner, outer] =
            [1.0 - 1e-15, 1.0 + 1e-15].map(|radius| phis([-0.6 * radius, 0.8 * radius]));
        assert!(
            inner
                .as_flattened()
                .iter()
                .zip(outer.as_flattened())
                .all(|(a, b)| (a - b).abs() < 1e-14)
        );
    }
}
