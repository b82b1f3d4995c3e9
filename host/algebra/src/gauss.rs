//! Gauss's points.

use std::f64::consts::PI;

/// Places in [−1, 1], each with its share of the interval.
pub type Rule = Vec<(f64, f64)>;

pub fn gauss(count: usize) -> Rule {
    let n = count as f64;
    let root = |index: usize| {
        let mut x = -libm::cos(PI * (index as f64 + 0.75) / (n + 0.5));
        let mut slope = 1.0;
        for _ in 0..6 {
            let [before, value] = (1..count).fold([1.0, x], |[before, now], k| {
                [now, ((2 * k + 1) as f64 * x * now - k as f64 * before) / (k + 1) as f64]
            });
            slope = n * (x * value - before) / (x * x - 1.0);
            x -= value / slope;
        }
        (x, 1.0 / ((1.0 - x * x) * slope * slope))
    };
    (0..count).map(root).collect()
}

/// The same in [0, 1].
pub fn gauss_in_unit(count: usize) -> Rule {
    gauss(count).into_iter().map(|(place, share)| ((1.0 + place) / 2.0, share)).collect()
}
