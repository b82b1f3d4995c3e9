//! The steps of the backward differentiation formulas, up to the fifth order, and the choice among them.
//!
//! A step's u_t is `rate`·(u − past), and its matrix depends on that rate. So the rates come from a short list, the powers of two
//! over the span of time, and each step is just as long as gives it one of those. A factorisation then serves many steps exactly.

use super::hp::ROUNDING_OF_A_FIELD;
use crate::weights::Spread;

pub const HIGHEST_ORDER: usize = 5;
/// A step's error is kept this many times under the error that is wanted of all of them.
const STEPS_TO_AN_ERROR: f64 = 50.0;
/// No solve in time aims lower, as each step's solve has its rounding.
pub const FINEST_AIM: f64 = 1e-9;
/// The start is first tried at this level, and taken at that one whatever its error. It must be so much better than a step.
pub const FIRST_LEVELS: [i32; 2] = [12, 32];
pub const AT_THE_START: f64 = 0.05;
/// Steps beyond this level are lost in the rounding of the time.
pub const LAST_LEVEL: i32 = 44;
/// The error that is foreseen, over the tolerance, up to which a level is kept; and up to which another is taken.
const FORESEEN: [f64; 2] = [0.8, 0.3];
/// With an error of so many times the tolerance, a step after a switch has met a jump, and the formulas start afresh.
pub const AT_A_JUMP: f64 = 1000.0;

const NEWTON_STEPS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pace {
    pub order: usize,
    /// The rate is two to this power, over the span of time.
    pub level: i32,
}

/// The times of the earlier solutions, the latest first, as distances back from that one. All times are shares of the span.
#[derive(Clone, Copy)]
pub struct Past<'a>(pub &'a [f64]);

impl Past<'_> {
    pub fn rate(self, order: usize, step: f64) -> f64 {
        self.0[..order].iter().map(|back| 1.0 / (step + back)).sum()
    }

    /// The step that has a pace's rate.
    pub fn step(self, Pace { order, level }: Pace) -> f64 {
        let rate = libm::ldexp(1.0, level);
        // The rate's inverse is concave in the step, so Newton's method comes up to it from below.
        (0..NEWTON_STEPS).fold(1.0 / rate, |step, _| {
            let squares: f64 =
                self.0[..order].iter().map(|back| 1.0 / ((step + back) * (step + back))).sum();
            let now = self.rate(order, step);
            step + (now - rate) * now / (rate * squares)
        })
    }

    /// Of so many of the solutions, in the polynomial through them at the end of a step.
    pub fn shares_in_the_forecast(self, count: usize, step: f64) -> Vec<f64> {
        let backs = &self.0[..count];
        let share = |its: &f64| {
            backs
                .iter()
                .filter(|&other| other != its)
                .map(|other| (step + other) / (other - its))
                .product()
        };
        backs.iter().map(share).collect()
    }

    /// Of the solutions in a step's `past`.
    pub fn shares_in_the_past(self, order: usize, step: f64) -> Vec<f64> {
        let each = self.shares_in_the_forecast(order, step).into_iter().zip(self.0);
        each.map(|(share, back)| share / ((step + back) * self.rate(order, step))).collect()
    }

    /// What the next divided difference of the solutions is multiplied by: in a forecast's miss, and in a step's error.
    pub fn factors(self, order: usize, step: f64) -> [f64; 2] {
        let product =
            |count: usize| self.0[..count].iter().map(|back| step + back).product::<f64>();
        [product(self.0.len().min(order + 1)), product(order) / self.rate(order, step)]
    }
}

impl Pace {
    /// The step that it comes to once it has been kept for a while.
    fn steady_step(self) -> f64 {
        libm::ldexp((1..=self.order).map(|count| 1.0 / count as f64).sum(), -self.level)
    }

    /// Over the tolerance: the larger of the next step's error and of those that follow. `difference` is the divided one of its order.
    fn error(self, past: Past, difference: f64) -> f64 {
        let even = Vec::from_iter((0..self.order).map(|back| back as f64 * self.steady_step()));
        let [_, later] = Past(&even).factors(self.order, self.steady_step());
        difference * later.max(past.factors(self.order, past.step(self))[1])
    }

    /// The pace with the longest steps that are accurate enough, and no longer than `longest`. `differences` are by order.
    /// The formulas stay stable only if the steps seldom grow, so this must have been `kept` for some.
    pub fn next(self, past: Past, differences: &[(usize, f64)], kept: usize, longest: f64) -> Self {
        let may_grow = kept > self.order;
        let of_order = |&(order, difference): &(usize, f64)| {
            let paces =
                (self.level - i32::from(may_grow)..=LAST_LEVEL).map(|level| Self { order, level });
            let mut fitting = paces.filter(|&pace| {
                let most = FORESEEN[usize::from(pace != self)];
                pace.error(past, difference) <= most
                    && pace.steady_step().max(past.step(pace)) <= longest
            });
            fitting.next().filter(|_| may_grow || order <= self.order)
        };
        let best = differences
            .iter()
            .filter_map(of_order)
            .max_by(|a, b| a.steady_step().total_cmp(&b.steady_step()));
        best.unwrap_or(Self { order: self.order, level: LAST_LEVEL + 1 })
    }
}

/// For a step's error in an unknown, in its own units.
pub fn tolerance(aim: f64, Spread { norm, size, .. }: Spread) -> f64 {
    (aim * size / STEPS_TO_AN_ERROR).max(ROUNDING_OF_A_FIELD * norm)
}

/// The level whose rate is nearest to this one.
pub fn level_of(rate: f64) -> i32 {
    libm::log2(rate).round() as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNEVEN: Past = Past(&[0.0, 0.01, 0.025, 0.03, 0.05, 0.06]);

    #[test]
    fn a_step_has_its_level_s_rate_and_differentiates_a_polynomial_of_its_order() {
        for order in 1..=HIGHEST_ORDER {
            let step = UNEVEN.step(Pace { order, level: 7 });
            assert!((UNEVEN.rate(order, step) / 128.0 - 1.0).abs() < 1e-14);
            let power = |time: f64| libm::pow(1.0 + time, order as f64);
            let shares = UNEVEN.shares_in_the_past(order, step).into_iter().zip(UNEVEN.0);
            let slope = 128.0
                * (power(step) - shares.map(|(share, back)| share * power(-back)).sum::<f64>());
            assert!((slope - order as f64 * power(step) / (1.0 + step)).abs() < 1e-11, "{order}");
        }
    }

    #[test]
    fn a_pace_shortens_at_once_but_grows_only_after_it_has_been_kept() {
        let pace = Pace { order: 3, level: 8 };
        let next = |difference, kept| pace.next(UNEVEN, &[(3, difference)], kept, 1.0).level;
        assert_eq!([next(0.0, 3), next(0.0, 4)], [8, 7]);
        assert!(next(1e12, 0) > 10);
        assert_eq!(pace.next(UNEVEN, &[(3, 0.0)], 4, 0.002).level, 10);
    }
}
