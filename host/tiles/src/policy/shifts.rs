//! Where the shift of an eigenproblem goes, and how many eigenvalues one shift is trusted with.
//!
//! The eigenvalues are signed so that the wanted ones are the lowest.

/// The shift lies this share of the wanted eigenvalues' spread below the first: near enough for fast
/// convergence, and far enough that the first does not swamp the others.
pub const BELOW: f64 = 0.2;
/// A move leaves at least this share of the distance to the lowest eigenvalue, which is still rough.
const LEAST_KEPT: f64 = 1.0 / 8.0;
/// With a residual under this, a Ritz value is near a true eigenvalue.
const ROUGHLY_KNOWN: f64 = 1e-2;
/// Eigenvalues that are this many times further from the shift than from each other need a shift of their own.
const CLUSTERED: f64 = 300.0;
/// Eigenvalues that differ by less than some share of their spread count as one. That is so many tolerances, within those bounds.
const CLOSE: (f64, [f64; 2]) = (30.0, [1e-10, 1e-3]);

/// The eigenvalues that a search space shows, the nearest to the shift first.
pub struct RitzValues {
    pub eigenvalues: Vec<f64>,
    /// So many of the first are real.
    pub real: usize,
    /// How much of each vector's image lies outside the space.
    pub residuals: Vec<f64>,
}

/// The residual that the modes are solved to: well under the tolerance, and above rounding.
pub fn aim(tolerance: f64) -> f64 {
    (1e-2 * tolerance).max(1e-14)
}

/// The least rounding mixes the modes of close eigenvalues, so an estimate takes the widest share.
pub fn closeness(tolerance: f64, is_an_estimate: bool) -> f64 {
    let (tolerances, [least, most]) = CLOSE;
    if is_an_estimate { most } else { (tolerances * tolerance).clamp(least, most) }
}

impl RitzValues {
    pub fn lowest(&self) -> f64 {
        self.eigenvalues.iter().copied().fold(f64::INFINITY, f64::min)
    }

    /// The first `count`, and any repeats of the last of those.
    pub fn with_repeats(&self, count: usize, close: f64) -> usize {
        let values = &self.eigenvalues;
        (0..values.len())
            .take_while(|&at| at < count || values[at] - values[count - 1] < close)
            .count()
    }

    /// How many of the first `count` lie before a wide gap, beyond which this shift cannot tell them apart.
    pub fn before_a_cluster(&self, count: usize, scale: f64, shift: f64) -> Option<usize> {
        let values = self.eigenvalues.get(..count)?;
        (1..count).find(|&next| {
            let distance = values[next] - shift;
            next < self.real
                && self.residuals[next] < ROUGHLY_KNOWN
                && 3.0 * (values[next] - values[next - 1]) > distance
                && distance > CLUSTERED * scale.max(values[count - 1] - values[next])
        })
    }

    /// How many of the first `count` have converged, where the next is a hundred times further from that.
    pub fn before_a_stall(&self, count: usize, aim: f64, close: f64) -> Option<usize> {
        let is_stalled = |&residual: &f64| residual > 100.0 * aim.max(1e-12);
        let stalled = self.residuals.iter().take(count).position(is_stalled)?;
        (1..=stalled).filter(|&next| next < self.real).rfind(|&next| {
            (close..f64::INFINITY).contains(&(self.eigenvalues[next] - self.eigenvalues[next - 1]))
        })
    }
}

/// How the shift has moved.
#[derive(Clone, Copy)]
pub enum Approach {
    Free,
    /// Up from a shift, towards an eigenvalue that was seen from there.
    Rising {
        from: f64,
        towards: f64,
    },
    /// A near shift can push the eigenvalue of a rough mode away, so it has gone back, and stays.
    Held,
}

impl Approach {
    /// A better shift for the first `count` eigenvalues, if there is one.
    pub fn next(
        &mut self,
        ritz: &RitzValues,
        count: usize,
        spread: f64,
        shift: f64,
    ) -> Option<f64> {
        let lowest = ritz.lowest();
        // With a wide gap above them, they converge from further below.
        let guard =
            ritz.eigenvalues.get(count).filter(|guard| guard.is_finite() && count < ritz.real);
        let spread = guard.map_or(spread, |guard| spread.max((guard - lowest) / 2.0));
        let nearer = lowest - (BELOW * spread).max(LEAST_KEPT * (lowest - shift));
        let mut pairs = ritz.eigenvalues.iter().zip(&ritz.residuals);
        let is_passed = pairs.any(|(&value, &residual)| value < shift && residual < ROUGHLY_KNOWN);
        let next;
        (*self, next) = match *self {
            _ if is_passed => (Self::Free, nearer),
            Self::Rising { from, towards } if lowest - towards > (towards - shift) / 2.0 => {
                (Self::Held, from)
            }
            Self::Free | Self::Rising { .. } if lowest - shift > 2.0 * spread => {
                (Self::Rising { from: shift, towards: lowest }, nearer)
            }
            _ => return None,
        };
        Some(next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ritz(eigenvalues: &[f64]) -> RitzValues {
        let real = eigenvalues.len();
        RitzValues { eigenvalues: eigenvalues.to_vec(), real, residuals: vec![1e-13; real] }
    }

    #[test]
    fn the_shift_rises_to_the_spectrum_and_goes_back_if_that_recedes() {
        let mut approach = Approach::Free;
        assert_eq!(approach.next(&ritz(&[80.0, 81.0]), 2, 1.0, 79.0), None);
        assert_eq!(approach.next(&ritz(&[80.0, 81.0]), 2, 1.0, 0.0), Some(70.0));
        assert_eq!(approach.next(&ritz(&[90.0, 91.0]), 2, 1.0, 70.0), Some(0.0));
        assert_eq!(approach.next(&ritz(&[80.0, 81.0]), 2, 1.0, 0.0), None);
        assert_eq!(approach.next(&ritz(&[-5.0, 80.0]), 2, 85.0, 0.0), Some(-22.0));
    }

    #[test]
    fn a_far_cluster_or_a_stalled_mode_is_left_to_another_shift_but_a_repeat_is_not() {
        assert_eq!(ritz(&[1.0, 1e4, 1e4 + 1.0]).before_a_cluster(3, 1.0, 0.0), Some(1));
        assert_eq!(ritz(&[1.0, 4.0, 9.0]).before_a_cluster(3, 1.0, 0.0), None);
        let stalled = RitzValues { residuals: vec![0.0, 0.0, 1e-3], ..ritz(&[1.0, 4.0, 4.0]) };
        assert_eq!(stalled.before_a_stall(3, 1e-10, 1e-6), Some(1));
        assert_eq!(stalled.with_repeats(2, 1e-6), 3);
    }
}
