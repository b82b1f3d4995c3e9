//! The one source of random numbers: SplitMix64, which is the same on every machine.

pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    fn next_bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Uniform on [−bound, bound).
    pub fn within(&mut self, bound: f64) -> f64 {
        bound * ((self.next_bits() >> 11) as f64 * f64::EPSILON - 1.0)
    }

    /// Standard normal, by Box and Muller.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * libm::log(0.5 - self.within(0.5))).sqrt();
        radius * libm::cos(self.within(std::f64::consts::PI))
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len())
            .rev()
            .for_each(|last| items.swap(last, (self.next_bits() % (last as u64 + 1)) as usize));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_published_splitmix64_sequence() {
        let mut random = Random::new(1_234_567);
        let expected =
            [6457827717110365317, 3203168211198807973, 9817491932198370423, 4593380528125082431];
        assert_eq!(expected.map(|_| random.next_bits()), expected);
    }

    #[test]
    fn normal_draws_have_a_gaussian_s_moments() {
        use crate::statistics::{Normality, deviation, mean};
        let mut random = Random::new(0);
        let draws = Vec::from_iter((0..100_000).map(|_| random.normal()));
        assert!(mean(&draws).abs() < 0.01 && (deviation(&draws) - 1.0).abs() < 0.01);
        assert!(Normality::of(&draws).p_value > 0.01);
    }

    #[test]
    fn draws_fill_their_range_evenly() {
        let mut random = Random::new(0);
        let mut quarters = [0; 4];
        (0..40_000).for_each(|_| quarters[(random.within(2.0) + 2.0) as usize] += 1);
        assert!(quarters.iter().all(|count| (9_700..10_300).contains(count)), "{quarters:?}");
    }
}
