//! When Newton's method takes a step, shortens it, factors again, or stops.
//!
//! A step is judged by its contraction: the length of the step that would follow it, over its
//! length. No scaling of the rows changes that (Deuflhard's natural monotonicity test).

/// A step is not cut to less than this share.
const SHORTEST_SHARE: f64 = 1e-9;
/// Above this contraction, a new factorisation gains more than further steps with the old one.
const SLOW_CONTRACTION: f64 = 0.3;
/// A step this short that is followed by no shorter one is rounding. So is one of that many last bits of an offset.
const ROUNDING: f64 = 1e-11;
const LAST_BITS: f64 = 100.0;
/// The share of its length by which a step misses in a linear problem, at most.
const EXACT: f64 = 1e-7;
/// Where the mesh is too coarse to meet the rows, their least is found only to this share of them.
const OF_THE_MISMATCH: f64 = 1e-3;
/// The weights are found to this share of the tolerance, so that the tiles do not follow what is left.
const OF_THE_TOLERANCE: f64 = 1e-4;
/// The rows' scaling rests on the unknowns' sizes, whose ratios may drift by this before it is renewed.
pub const MOST_DRIFT: f64 = 30.0;

/// A steady solve may start far off. A step in time starts close, and is better shortened. The second solution starts from the first.
pub const STEADY_FACTORISATIONS: usize = 12;
pub const STEP_FACTORISATIONS: usize = 4;
pub const ESTIMATE_FACTORISATIONS: usize = 5;
/// The first step has only the initial values to start from, and a fit's solve only those of other parameters.
pub const RESTART_FACTORISATIONS: usize = 8;

/// How near the best weights it should come, beside the unknowns' sizes.
pub fn aim(tolerance: f64) -> f64 {
    (OF_THE_TOLERANCE * tolerance).max(1e-16)
}

/// Whether no step is needed after one of this length, from rows of this size.
pub fn is_last_step(length: f64, mismatch: f64, aim: f64) -> bool {
    length <= aim.max(OF_THE_MISMATCH * mismatch.min(1.0))
}

/// The same in a linear problem.
pub fn is_exact_enough(length: f64, aim: f64) -> bool {
    EXACT * length < aim
}

/// The length of a step that is rounding, where an offset makes the unknowns this many times their sizes.
pub fn rounding(offset: f64) -> f64 {
    ROUNDING.max(LAST_BITS * f64::EPSILON * offset)
}

/// Whether a step that fails is so short that the rows may be at their least.
pub fn may_be_at_a_minimum(length: f64, mismatch: f64) -> bool {
    length < mismatch.min(OF_THE_MISMATCH)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Settled,
    /// It needs a new factorisation.
    Slowed,
    Stuck,
}

/// The steps that one factorisation takes.
pub struct Damping {
    /// The share of the step that is tried.
    pub share: f64,
    is_first: bool,
}

impl Damping {
    pub const UNDAMPED: Self = Self { share: 1.0, is_first: true };

    /// Whether the step is taken, and the outcome if no other follows it.
    pub fn judge(
        &mut self,
        contraction: f64,
        is_rounding: bool,
        is_at_a_minimum: impl FnOnce() -> bool,
    ) -> (bool, Option<Outcome>) {
        if contraction < 1.0 - self.share / 4.0 || is_rounding {
            self.is_first = false;
            let outcome = if is_rounding { Outcome::Settled } else { Outcome::Slowed };
            (true, (contraction > SLOW_CONTRACTION || self.share < 1.0).then_some(outcome))
        } else if !self.is_first {
            (false, Some(Outcome::Slowed))
        } else if is_at_a_minimum() {
            (false, Some(Outcome::Settled))
        } else {
            self.share /= 3.0;
            (false, (self.share <= SHORTEST_SHARE).then_some(Outcome::Stuck))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;

    fn judged<const N: usize>(contractions: [f64; N]) -> (bool, Option<Outcome>) {
        let mut damping = Damping::UNDAMPED;
        contractions.map(|contraction| damping.judge(contraction, false, || false))[N - 1]
    }

    #[test]
    fn a_factorisation_serves_while_its_steps_contract_fast() {
        assert_eq!(judged([0.1, 0.2]), (true, None));
        assert_eq!(judged([0.1, 0.5]), (true, Some(Slowed)));
        assert_eq!(judged([0.1, 2.0]), (false, Some(Slowed)));
    }

    #[test]
    fn a_first_step_that_fails_is_shortened_unless_it_is_rounding_or_at_a_minimum() {
        assert_eq!([judged([2.0]), judged([2.0, 0.9])], [(false, None), (true, Some(Slowed))]);
        assert_eq!(judged([2.0; 19]), (false, Some(Stuck)));
        let mut dampings = [Damping::UNDAMPED, Damping::UNDAMPED];
        assert_eq!(dampings[0].judge(2.0, true, || false), (true, Some(Settled)));
        assert_eq!(dampings[1].judge(2.0, false, || true), (false, Some(Settled)));
    }

    #[test]
    fn rows_that_cannot_be_met_are_not_minimised_closely() {
        assert!(is_last_step(1e-6, 1e-2, aim(1e-8)) && !is_last_step(1e-6, 1e-6, aim(1e-8)));
    }
}
