//! Whether a fit's misfit is noise. Noise is uncorrelated between neighbouring rows, and the misfit of a wrong fit is not.

use hcpinn_algebra::{Matrix, Qr, dot, mean_square, root_mean_square};
use hcpinn_problem::expr::Interval;
use hcpinn_problem::points::Points;

use crate::{Field, Measured};

/// Autocorrelations, in standard deviations of that of noise: one that starts a search for a better fit, and one that is not chance.
const SUSPECT: f64 = 2.0;
const SIGNIFICANT: f64 = 3.5;
/// These are shares of the data's spread. A misfit under the first may be the error of the solve, or of the one that made the data.
const NEGLIGIBLE: f64 = 1e-4;
/// Above this, a pattern matters; and above that, it rules the fit out.
const NOTABLE: f64 = 1e-2;
const GROSS: f64 = 0.1;
/// So does a notable one that is this many times the noise.
const ABOVE_THE_NOISE: f64 = 3.0;
/// A misfit this large may hide a better fit between rows that lie too far apart to show it.
const LARGE: f64 = 0.05;
/// So may one that is this share of what a cubic along each input leaves of the data, as a trend hides a ripple in the spread.
const OF_THE_RIPPLE: f64 = 0.5;
const DEGREE: usize = 3;
/// The bits of each input that place a row along a Z-order curve.
const BITS: usize = 10;

/// What the misfit of one measured unknown is made of.
#[derive(Clone, Copy)]
pub struct Pattern {
    /// Its root mean square, over the data's spread.
    pub misfit: f64,
    /// The data without their trend, likewise.
    ripple: f64,
    /// Between neighbouring rows, in the order that shows most of it.
    correlation: f64,
    rows: usize,
    /// About how many rows err together.
    together: f64,
}

impl Pattern {
    pub fn of(measured: &Measured, field: &dyn Field) -> Self {
        Self::of_misfits(measured, &measured.misfits(field))
    }

    pub fn of_misfits(measured: &Measured, misfits: &[f64]) -> Self {
        let variance = mean_square(misfits).max(f64::MIN_POSITIVE);
        let rows = misfits.len();
        let misfit = variance.sqrt() / measured.spread();
        let mut pattern = Self {
            misfit,
            ripple: ripple(measured) / measured.spread(),
            correlation: 0.0,
            rows,
            together: 1.0,
        };
        for order in orders(measured) {
            let ordered = Vec::from_iter(order.into_iter().map(|row| misfits[row]));
            let correlation = dot(&ordered[1..], &ordered[..rows - 1]) / (variance * rows as f64);
            pattern.correlation = pattern.correlation.max(correlation);
            // The method of batch means. The fit has taken up some of the slowest errors, so they count twice.
            let lengths =
                (1..).map(|doublings| 1 << doublings).take_while(|length| 4 * length <= rows);
            for length in lengths {
                let sums = ordered.chunks_exact(length).map(|batch| batch.iter().sum());
                let together = mean_square(&Vec::from_iter(sums)) / (variance * length as f64);
                pattern.together = pattern.together.max(2.0 * together);
            }
        }
        pattern
    }

    fn exceeds(&self, deviations: f64) -> bool {
        self.correlation * (self.rows as f64).sqrt() > deviations
    }

    /// The root mean squares of the pattern and of the noise, over the data's spread.
    pub fn parts(&self) -> [f64; 2] {
        [self.correlation, 1.0 - self.correlation].map(|share| self.misfit * share.sqrt())
    }

    /// Whether other values may fit better.
    pub fn is_suspect(&self) -> bool {
        let is_large = self.misfit > LARGE.min(OF_THE_RIPPLE * self.ripple);
        self.misfit > NEGLIGIBLE && (is_large || self.exceeds(SUSPECT))
    }

    pub fn is_significant(&self) -> bool {
        self.misfit > NEGLIGIBLE && self.exceeds(SIGNIFICANT)
    }

    pub fn is_notable(&self) -> bool {
        self.is_significant() && self.parts()[0] > NOTABLE
    }

    /// Whether no standard error could be honest.
    pub fn rules_out_the_fit(&self) -> bool {
        let [pattern, noise] = self.parts();
        self.is_notable() && (pattern > GROSS || pattern > ABOVE_THE_NOISE * noise)
    }

    /// What standard errors are multiplied by, as rows that err together count as one.
    pub fn widening(&self) -> f64 {
        let by_neighbours = (1.0 + self.correlation) / (1.0 - self.correlation);
        let together = self.together.max(by_neighbours).min(self.rows as f64);
        if self.exceeds(SIGNIFICANT) { together.sqrt() } else { 1.0 }
    }
}

/// The largest of any measured unknown.
pub fn widening(patterns: &[Pattern]) -> f64 {
    patterns.iter().map(Pattern::widening).fold(1.0, f64::max)
}

fn ranges(points: &Points) -> Vec<Interval> {
    let inputs = 0..points.dimension() - 1;
    inputs.map(|axis| Interval::of(points.iter().map(|point| point[axis]))).collect()
}

/// The root mean square of what a sum of cubics, one along each input, leaves of the data.
fn ripple(measured: &Measured) -> f64 {
    let points = &measured.points;
    let ranges = ranges(points);
    let terms = Matrix::from_fn(1 + DEGREE * ranges.len(), points.count(), |term, row| {
        let Some(term) = term.checked_sub(1) else { return 1.0 };
        let range = ranges[term / DEGREE];
        let share =
            (points.point(row)[term / DEGREE] - range.low) / range.width().max(f64::MIN_POSITIVE);
        libm::pow(2.0 * share - 1.0, (1 + term % DEGREE) as f64)
    });
    let mut left = Vec::from_iter(measured.values());
    let qr = Qr::pivoted(terms.view(), 1e-8);
    qr.to_basis(&mut left);
    left[..qr.rank()].fill(0.0);
    root_mean_square(left.into_iter())
}

/// Orders in which each row is near the next: along each input in turn, and for scattered rows along a Z-order curve.
fn orders(measured: &Measured) -> Vec<Vec<usize>> {
    let points = &measured.points;
    let inputs = points.dimension() - 1;
    let all = || Vec::from_iter(0..points.count());
    let along = |axis: usize| {
        let key =
            |row: usize| (1..=inputs).map(move |step| points.point(row)[(axis + step) % inputs]);
        let mut order = all();
        order.sort_by(|&a, &b| key(a).partial_cmp(key(b)).expect("the inputs are finite"));
        order
    };
    let ranges = ranges(points);
    let place_on_the_curve = |&row: &usize| {
        let cells = Vec::from_iter(ranges.iter().zip(points.point(row)).map(|(range, value)| {
            ((value - range.low) / range.width() * ((1 << BITS) - 1) as f64) as u128
        }));
        let bits = (0..BITS).rev().flat_map(|bit| cells.iter().map(move |cell| cell >> bit & 1));
        bits.fold(0, |place, bit| place << 1 | bit)
    };
    let curve = (inputs > 1).then(|| {
        let mut order = all();
        order.sort_by_cached_key(place_on_the_curve);
        order
    });
    (0..inputs).map(along).chain(curve).collect()
}

#[cfg(test)]
mod tests {
    use hcpinn_algebra::random::Random;
    use hcpinn_problem::ids::{Id, UnknownId};

    use super::*;

    #[test]
    fn scattered_rows_show_a_pattern_and_noise_shows_none() {
        let mut random = Random::new(3);
        let points = Points::new(3, (0..3 * 400).map(|_| random.within(1.0)).collect());
        let measured = Measured { unknown: UnknownId::FIRST, points };
        let mut pattern = |size: f64| {
            let misfits = measured.points.iter().map(|point| {
                size * libm::sin(5.0 * point[0]) * libm::sin(5.0 * point[1])
                    + 0.01 * random.normal()
            });
            Pattern::of_misfits(&measured, &Vec::from_iter(misfits))
        };
        assert_eq!(pattern(0.0).widening(), 1.0);
        let faint = pattern(0.02);
        assert!(faint.widening() > 2.0 && !faint.rules_out_the_fit());
        assert!(pattern(0.3).rules_out_the_fit());
    }
}
