//! When a steady pass ends. Each of its rounds solves, and then halves the worst tiles.

use super::budget::steady_allowance;
use super::estimate::NOTABLE_LEAK;
use super::passes::ROUNDING;
use crate::work::Ending;

/// A round halves the tiles whose errors are within this share of the worst. The others' may only be polluted by it.
const WORST_SHARE: f64 = 0.03;
/// One more round and the estimate after it cost this many times the last round.
const ROUND_AND_ESTIMATE: f64 = 6.0;

/// How many rounds in a row may fail to halve the worst error. From a poor start, a few show a false minimum.
/// From a good one it takes more, and from a solution only very many show that no tiles will do.
pub const IDLE_FROM_A_POOR_START: usize = 3;
pub const IDLE_FROM_A_GOOD_START: usize = 12;
pub const IDLE_IF_LINEARISED: usize = 24;
pub const IDLE_FROM_A_SOLUTION: usize = 40;
/// A mode of a continuous spectrum is never resolved.
pub const IDLE_FOR_MODES: usize = 4;

/// What a round came to.
#[derive(Clone, Copy)]
pub struct Round {
    /// The largest error of a tile, over the tolerance.
    pub worst: f64,
    /// Whether Newton's method converged.
    pub has_settled: bool,
    /// It takes many rounds to close in on a narrow feature, and none of them lessens the error.
    pub is_closing_in: bool,
    /// Whether a mode is the real part of a complex pair.
    pub has_a_pair: bool,
    /// What the solution fails to conserve, where that is watched.
    pub leak: Option<f64>,
    /// A limit that the pass has met.
    pub limit: Option<Ending>,
    pub is_worth_another: bool,
}

impl Round {
    /// With nothing to remark.
    pub fn settled(worst: f64) -> Self {
        Self {
            worst,
            has_settled: true,
            is_closing_in: false,
            has_a_pair: false,
            leak: None,
            limit: None,
            is_worth_another: true,
        }
    }
}

/// What the rounds so far have shown.
pub struct Rounds {
    most_idle: usize,
    least_error: f64,
    idle: usize,
    with_a_pair: usize,
    leaks: Vec<f64>,
}

impl Rounds {
    pub fn new(most_idle: usize) -> Self {
        Self { most_idle, least_error: f64::INFINITY, idle: 0, with_a_pair: 0, leaks: Vec::new() }
    }

    /// `None` if there is to be another round.
    pub fn ending_after(&mut self, round: Round) -> Option<Ending> {
        let Round { worst, has_settled, .. } = round;
        self.with_a_pair += usize::from(round.has_a_pair);
        self.leaks.extend(round.leak);
        if worst < self.least_error / 2.0 || (round.is_closing_in && has_settled) {
            (self.least_error, self.idle) = (worst, 0);
        } else {
            self.idle += 1;
        }
        // Finer tiles may still let Newton's method converge, as long as each round gains.
        let is_lost = !has_settled && (worst <= 1.0 || self.idle > 0);
        let is_idle = self.idle.max(self.with_a_pair) >= self.most_idle;
        match () {
            _ if worst.is_infinite() || is_idle || is_lost => Some(Ending::Stalled),
            _ if worst <= 1.0 => Some(Ending::Reached),
            _ if round.limit.is_some() => round.limit,
            _ if self.leak_persists() => Some(Ending::Unbalanced),
            _ => (!round.is_worth_another).then_some(Ending::Enough),
        }
    }

    /// A leak that comes from coarse tiles falls by far more than this in three rounds.
    fn leak_persists(&self) -> bool {
        matches!(self.leaks[..], [.., before, _, _, last] if last > NOTABLE_LEAK.max(0.7 * before))
    }
}

/// How far the rounds have got that ended short: in time, or in the share of the nonlinear terms. Coarse elements may be the cause.
#[derive(Default)]
pub struct DeadEnds {
    farthest: f64,
    idle: usize,
}

impl DeadEnds {
    pub fn may_be_passed(&mut self, reached: f64) -> bool {
        const GAIN: f64 = 1.02;
        const MOST_IDLE: usize = 4;
        self.idle = if reached > GAIN * self.farthest { 0 } else { self.idle + 1 };
        self.farthest = self.farthest.max(reached);
        self.idle < MOST_IDLE
    }
}

/// `last_round` is that round's work, and `error` the one that the pass is expected to have by now.
pub fn is_worth_another(spent: f64, last_round: f64, error: f64) -> bool {
    spent + ROUND_AND_ESTIMATE * last_round < steady_allowance(error)
}

/// The error, over the tolerance, above which the next round halves a tile.
pub fn threshold(worst: f64) -> f64 {
    (WORST_SHARE * worst).max(1.0)
}

/// The same for the first round of a finer pass.
pub fn threshold_of_the_next_pass(worst: f64, tolerance: f64) -> f64 {
    WORST_SHARE * worst.max(ROUNDING / tolerance)
}

/// The steps by which continuation brings in the nonlinear terms, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Continuation {
    pub done: f64,
    step: f64,
}

impl Continuation {
    /// Most problems need no continuation, so the first step goes all the way.
    pub const START: Self = Self { done: 0.0, step: 1.0 };
    /// The steps only lead to a start for the last, so they may be this rough.
    pub const TOLERANCE: f64 = 3e-3;
    /// Where a step this short fails, the branch of solutions has turned back.
    const SHORTEST_STEP: f64 = 1e-4;

    /// Where the whole way from there has been tried.
    pub fn after_a_failure_from(done: f64) -> Self {
        Self { done, step: if done > 0.0 { done } else { 1.0 / 16.0 } }
    }

    pub fn next(self) -> f64 {
        (self.done + self.step).min(1.0)
    }

    pub fn most_idle(self) -> usize {
        let is_long = self.step > Self::SHORTEST_STEP.sqrt();
        if is_long { IDLE_FROM_A_POOR_START } else { IDLE_FROM_A_GOOD_START }
    }

    pub fn after_success(self) -> Self {
        Self { done: self.next(), step: 2.0 * self.step }
    }

    pub fn after_failure(self) -> Option<Self> {
        let step = (self.next() - self.done) / 4.0;
        (self.step > Self::SHORTEST_STEP).then_some(Self { step, ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many rounds are taken, and the ending.
    fn run(each: impl Fn(i32) -> Round) -> Option<(i32, Ending)> {
        let mut rounds = Rounds::new(5);
        (1..100).find_map(|count| Some((count, rounds.ending_after(each(count))?)))
    }

    #[test]
    fn rounds_go_on_while_they_gain_or_close_in_on_a_feature() {
        let falling = |count| Round::settled(libm::ldexp(1e3, -2 * count));
        assert_eq!(run(falling), Some((5, Ending::Reached)));
        assert_eq!(run(|_| Round::settled(1e3)), Some((6, Ending::Stalled)));
        assert_eq!(run(|_| Round { is_closing_in: true, ..Round::settled(1e3) }), None);
        assert_eq!(
            run(|_| Round { has_settled: false, ..Round::settled(1e3) }),
            Some((2, Ending::Stalled))
        );
        assert_eq!(run(|at| Round { has_a_pair: true, ..falling(at) }), Some((5, Ending::Stalled)));
    }

    #[test]
    fn a_limit_ends_only_a_pass_that_has_not_reached_its_tolerance() {
        let limit = Some(Ending::OutOfWork);
        assert_eq!(run(|_| Round { limit, ..Round::settled(0.5) }), Some((1, Ending::Reached)));
        assert_eq!(run(|_| Round { limit, ..Round::settled(2.0) }), Some((1, Ending::OutOfWork)));
        let is_worth_another = is_worth_another(0.0, steady_allowance(1.0) / 5.0, 1.0);
        assert_eq!(
            run(|_| Round { is_worth_another, ..Round::settled(2.0) }),
            Some((1, Ending::Enough))
        );
    }

    #[test]
    fn a_leak_ends_the_pass_only_if_it_is_notable_and_does_not_fall() {
        let with =
            |leak: fn(i32) -> f64| run(|at| Round { leak: Some(leak(at)), ..Round::settled(1e3) });
        assert_eq!(with(|_| 0.05), Some((4, Ending::Unbalanced)));
        assert_eq!(with(|at| libm::ldexp(0.05, -at)), Some((6, Ending::Stalled)));
        assert_eq!(with(|_| 1e-7), Some((6, Ending::Stalled)));
    }

    #[test]
    fn continuation_closes_in_on_a_fold_and_then_gives_up() {
        let step = |last: &Continuation| match last.next() {
            ..0.3 => Some(last.after_success()),
            _ => last.after_failure(),
        };
        let steps = Vec::from_iter(std::iter::successors(Some(Continuation::START), step).take(50));
        assert!(steps.len() < 50 && (0.2999..0.3).contains(&steps[steps.len() - 1].done));
    }
}
