//! Support for the unit tests.

use hcpinn_algebra::random::Random;
use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}

pub fn random_vector(length: usize, seed: u64) -> Vec<f64> {
    let mut random = Random::new(seed);
    (0..length).map(|_| random.within(1.0)).collect()
}

/// Asserts that the values agree to `tolerance` times the largest expected one.
#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    let allowed = tolerance * expected.iter().fold(0.0, |largest, x| x.abs().max(largest));
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= allowed, "entry {index}: {found}, not {expected}");
    }
}
