//! A line search for the strong Wolfe conditions, by bracketing and cubic interpolation.

const SUFFICIENT_DECREASE: f64 = 1e-4;
const CURVATURE: f64 = 0.9;
const MOST_TRIALS: usize = 25;
/// A relative change in the value that may be rounding alone.
pub const NEAR: f64 = 1e-3;

/// The function and its slope at a distance along the line.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    pub length: f64,
    pub value: f64,
    pub slope: f64,
}

impl Probe {
    /// If the value is near the start's, this probe with the value that the two slopes imply.
    pub fn smoothed_from(self, start: Self) -> Self {
        let is_near = (self.value - start.value).abs() <= NEAR * start.value;
        let implied = start.value + self.length * (start.slope + self.slope) / 2.0;
        if is_near { Self { value: implied, ..self } } else { self }
    }
}

/// A length that meets both conditions, or else the best that met the first. The last call of
/// `probe` is always at the length that is returned.
pub fn search(
    start: Probe,
    first_length: f64,
    mut probe: impl FnMut(f64) -> Probe,
) -> Option<Probe> {
    // `low` is the best so far. Once there is a `high`, a good length lies between the two.
    let mut low = start;
    let mut high = None::<Probe>;
    let mut length = first_length;
    for _ in 0..MOST_TRIALS {
        let trial = probe(length);
        let has_fallen = trial.value <= start.value + SUFFICIENT_DECREASE * length * start.slope
            && trial.value < low.value;
        if !has_fallen {
            high = Some(trial);
        } else if trial.slope.abs() <= -CURVATURE * start.slope {
            return Some(trial);
        } else {
            if trial.slope * (trial.length - low.length) >= 0.0 {
                high = Some(low);
            }
            low = trial;
        }
        length = high.map_or(4.0 * length, |high| interpolate(low, high));
    }
    (low.length > 0.0).then(|| probe(low.length))
}

/// The minimum of the cubic through two probes, kept clear of both.
fn interpolate(a: Probe, b: Probe) -> f64 {
    let width = b.length - a.length;
    let mixed = a.slope + b.slope - 3.0 * (b.value - a.value) / width;
    let root = (mixed * mixed - a.slope * b.slope).sqrt().copysign(width);
    let fraction = 1.0 - (b.slope + root - mixed) / (b.slope - a.slope + 2.0 * root);
    a.length + width * if fraction.is_finite() { fraction.clamp(0.1, 0.9) } else { 0.25 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_meets_both_conditions_from_any_first_length() {
        // Falls to a minimum near 1.6, and is NaN beyond 50.
        let at = |length: f64| {
            let wall = if length > 50.0 { f64::NAN } else { 0.0 };
            Probe {
                length,
                value: libm::exp(length) - 5.0 * length + wall,
                slope: libm::exp(length) - 5.0 + wall,
            }
        };
        for first_length in [1e-6, 0.3, 1.0, 2.6, 40.0, 1e6] {
            let found = search(at(0.0), first_length, at).unwrap();
            assert!(
                found.value <= 1.0 - 4e-4 * found.length && found.slope.abs() <= 3.6,
                "{found:?}"
            );
        }
    }

    #[test]
    fn slopes_find_a_minimum_that_noise_hides() {
        let at = |length: f64| Probe {
            length,
            value: 1.0 + 1e-6 * length.min(1e-9).sqrt(),
            slope: 1e-12 * (length - 30.0),
        };
        assert!(search(at(0.0), 1.0, at).is_none());
        let found = search(at(0.0), 1.0, |length| at(length).smoothed_from(at(0.0))).unwrap();
        assert!((3.0..57.0).contains(&found.length), "{found:?}");
    }

    #[test]
    fn it_gives_up_where_nothing_falls() {
        let start = Probe { length: 0.0, value: 1.0, slope: -1e-30 };
        assert!(search(start, 1.0, |length| Probe { length, ..start }).is_none());
    }
}
