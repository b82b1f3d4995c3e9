//! A B's pilot runs over several seeds, and whether they beat another's by more than chance.

use hcpinn_algebra::statistics::{deviation, mean};

/// Pilots that end below this error have nothing left to tell apart, and neither have those that end above 1.
pub const ROUNDING: f64 = 1e-12;
/// How many times the scatter a gain must be, from two seeds on; with more, once. Few seeds show the
/// scatter poorly, so each is Student's t at 99% over the root of the seeds.
const MARGINS: [f64; 5] = [4.9, 2.2, 1.6, 1.3, 1.1];

/// The estimated error after each seed's run.
#[derive(Clone)]
pub struct Pilots(pub Vec<f64>);

impl Pilots {
    fn logarithms(&self) -> Vec<f64> {
        self.0.iter().map(|error| libm::log10(error.clamp(ROUNDING, 1.0))).collect()
    }

    /// The geometric mean, within those limits.
    pub fn error(&self) -> f64 {
        libm::exp10(mean(&self.logarithms()))
    }

    pub fn are_at_rounding(&self) -> bool {
        self.0.iter().all(|&error| error <= ROUNDING)
    }

    /// The geometric standard deviation: the factor by which a seed's error strays from that mean.
    pub fn scatter(&self) -> f64 {
        libm::exp10(sample_deviation(&self.logarithms()))
    }

    /// Whether its errors are smaller by more than one seed's would differ from another's.
    pub fn beat(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(Self::logarithms);
        let margin = MARGINS.get(ours.len().saturating_sub(2)).unwrap_or(&1.0);
        let scatter = libm::hypot(sample_deviation(&ours), sample_deviation(&theirs));
        mean(&theirs) - mean(&ours) > margin * scatter
    }
}

/// NaN for one value.
pub fn sample_deviation(values: &[f64]) -> f64 {
    deviation(values) * (values.len() as f64 / (values.len() - 1) as f64).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gain_counts_only_beyond_the_scatter() {
        let built = Pilots(vec![1e-5, 4e-5, 2e-5, 8e-5, 1e-5]);
        let times = |factor: f64| Pilots(built.0.iter().map(|error| factor * error).collect());
        assert!(times(0.1).beat(&built));
        assert!(!times(0.4).beat(&built) && !times(1.0).beat(&built) && !built.beat(&times(0.1)));
    }

    #[test]
    fn neither_rounding_nor_one_lucky_seed_is_a_gain() {
        assert!(!Pilots(vec![1e-15; 3]).beat(&Pilots(vec![1e-13; 3])));
        assert!(!Pilots(vec![1e-11, 1e-4, f64::INFINITY]).beat(&Pilots(vec![1e-3; 3])));
        assert!(!Pilots(vec![1e-9]).beat(&Pilots(vec![1e-3])));
    }
}
