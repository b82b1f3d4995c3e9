//! Maps [0, 1] onto a stretch of a line, which may be unbounded.

use hcpinn_problem::Domain;
use hcpinn_problem::expr::Interval;

/// A stretch of a line, as a function of a fraction in [0, 1].
#[derive(Clone, Copy)]
pub struct Segment {
    pub span: Interval,
    /// Where it is unbounded, the length that the first half or so of the fractions covers.
    pub scale: f64,
    /// Whether the fractions crowd towards its ends, which makes a root's singularity there smooth.
    pub is_graded: bool,
}

impl Segment {
    pub fn scale_in(domain: &Domain) -> f64 {
        domain.axes.iter().find_map(|axis| axis.open).map_or(1.0, |open| open.scale)
    }

    /// The place, and its derivative by the fraction.
    pub fn at(&self, fraction: f64) -> (f64, f64) {
        let Interval { low, high } = self.span;
        let graded = |s: f64| if self.is_graded { s * s * (3.0 - 2.0 * s) } else { s };
        let [done, left] = [fraction, 1.0 - fraction].map(graded);
        let rate = if self.is_graded { 6.0 * fraction * (1.0 - fraction) } else { 1.0 };
        let scale = |end: f64| self.scale.max(end.abs());
        let (place, length) = match (low.is_finite(), high.is_finite()) {
            (true, true) if done < left => (low + done * (high - low), high - low),
            (true, true) => (high - left * (high - low), high - low),
            (true, false) => (low + scale(low) * done / left, scale(low) / (left * left)),
            (false, true) => (high - scale(high) * left / done, scale(high) / (done * done)),
            (false, false) => (
                self.scale * (1.0 / left - 1.0 / done),
                self.scale * (1.0 / (left * left) + 1.0 / (done * done)),
            ),
        };
        (place, rate * length)
    }
}
