//! What training does next. It only decides, from a state that it is handed, so it is tested without a solve.
//!
//! Work is counted in multiply-adds, never in seconds, so that every machine takes the same steps.

use std::ops::RangeInclusive;

pub struct Tuning {
    /// What Gauss–Newton may spend, with up to two inputs and with more: a few seconds on two cores.
    pub budget: f64,
    pub budget_with_more_inputs: f64,
    /// Where no tiles can take over, a residual above `hard` may draw on this too: under a minute.
    pub reserve: f64,
    pub hard: f64,
    /// The held-out residual at which `lm` has done its part for `banded`, and the one that is enough.
    pub handover: f64,
    pub goal: f64,
    /// Above this residual, a long plateau may still end in a fall.
    pub plateau: f64,
    /// Held-out residuals this many times the training ones show that the points are too few. While
    /// the residual is under `rough`, only `clear_overfit` is worth breaking off for.
    pub overfit: f64,
    pub clear_overfit: f64,
    pub rough: f64,
    /// The steps that the budget may allow a stage.
    pub lm_steps: RangeInclusive<usize>,
    pub banded_steps: RangeInclusive<usize>,
    /// Growing is worth it while the budget has this many steps of `banded` left at the new size.
    pub steps_worth_growing: f64,
    /// A wider network must cut the held-out residual this many times, or no wider one is tried.
    pub gain_worth_widening: f64,
    /// With this many points for each weight, what a network lacks is neurons.
    pub most_points_per_weight: usize,
    pub most_rounds: usize,
}

pub const TUNING: Tuning = Tuning {
    budget: 9e10,
    budget_with_more_inputs: 1.5e11,
    reserve: 1e12,
    hard: 1e-6,
    handover: 1e-6,
    goal: 1e-11,
    plateau: 1e-3,
    overfit: 5.0,
    clear_overfit: 15.0,
    rough: 1e-4,
    lm_steps: 100..=1500,
    banded_steps: 30..=200,
    steps_worth_growing: 14.0,
    gain_worth_widening: 4.0,
    most_points_per_weight: 6,
    most_rounds: 16,
};

/// The held-out residual that is as good as this precision reliably gets.
pub fn goal(epsilon: f64) -> f64 {
    TUNING.goal.max(100.0 * epsilon)
}

/// A held-out residual that is rounding and nothing else.
pub fn floor(epsilon: f64) -> f64 {
    8.0 * epsilon
}

/// How long it is since a residual last halved.
#[derive(Clone, Copy)]
pub struct Halving {
    mark: f64,
    pub idle: usize,
}

impl Halving {
    pub const START: Self = Self { mark: f64::INFINITY, idle: 0 };

    pub fn after(self, residual: f64) -> Self {
        if residual < self.mark / 2.0 {
            Self { mark: residual, idle: 0 }
        } else {
            Self { idle: self.idle + 1, ..self }
        }
    }
}

/// Where training stands after a round of its stages.
#[derive(Clone, Copy)]
pub struct Round {
    /// The best held-out residual, the one that would be enough, and the one before the network was last widened.
    pub best: f64,
    pub goal: f64,
    pub before_widening: f64,
    /// The rounds in a row that have not halved it.
    pub idle: usize,
    /// The held-out residual over the training one.
    pub overfit: f64,
    /// Whether the user's settings and the budget allow each.
    pub may_add_points: bool,
    pub may_widen: bool,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Finish,
    /// Half as many again, where the residual is large.
    AddPoints,
    /// A third more neurons, and more points.
    Widen,
}

pub fn next(round: Round) -> Action {
    match round {
        _ if round.best < round.goal || round.idle >= 2 => Action::Finish,
        _ if round.may_add_points && round.overfit > TUNING.overfit => Action::AddPoints,
        _ if round.may_widen && TUNING.gain_worth_widening * round.best < round.before_widening => {
            Action::Widen
        }
        _ => Action::Finish,
    }
}

/// When a stage ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// It takes all its steps.
    Fixed,
    /// When the training residual stops halving.
    Descend,
    /// The same, but sooner, as `banded` is next; though later if that gained nothing when it last ran.
    HandOver { has_banded_failed: bool },
    /// The same, soon, as the data is about to count less.
    Approach,
    /// When the best held-out residual stops halving; the loss itself rises and falls.
    LastDigits,
}

/// The residuals after a step.
#[derive(Clone, Copy)]
pub struct Residuals {
    /// Root mean squares, in training's units.
    pub training: f64,
    pub held_out: f64,
    /// The best relative held-out residual so far.
    pub best: f64,
}

pub struct Stop {
    pub most_steps: usize,
    rule: Rule,
    may_add_points: bool,
    goal: f64,
    watched: Halving,
    /// In `LastDigits`, the training residual first rises and then falls.
    training: Halving,
}

impl Stop {
    pub fn new(rule: Rule, most_steps: usize, may_add_points: bool, epsilon: f64) -> Self {
        Self {
            most_steps,
            rule,
            may_add_points,
            goal: goal(epsilon),
            watched: Halving::START,
            training: Halving::START,
        }
    }

    pub fn is_due(&mut self, residuals: Residuals) -> bool {
        let needs_points =
            self.may_add_points && residuals.held_out > TUNING.clear_overfit * residuals.training;
        self.watched = self.watched.after(if self.rule == Rule::LastDigits {
            residuals.best
        } else {
            residuals.training
        });
        if self.rule == Rule::LastDigits && !needs_points && residuals.best >= self.goal {
            self.training = self.training.after(residuals.training);
            self.watched.idle *= usize::from(self.training.idle > 0);
        }
        self.watched.idle >= self.most_idle_steps(residuals.best, needs_points)
    }

    /// The steps without a halving that end the stage. A share of `most_steps` is a share of the work.
    fn most_idle_steps(&self, best: f64, needs_points: bool) -> usize {
        match self.rule {
            Rule::Fixed => usize::MAX,
            Rule::Approach if best > TUNING.plateau && !needs_points => 40,
            Rule::Approach => 12,
            Rule::HandOver { .. } if needs_points || best < TUNING.handover => 0,
            Rule::HandOver { .. } | Rule::Descend if best > TUNING.plateau => self.most_steps / 3,
            Rule::HandOver { has_banded_failed } => {
                (self.most_steps / 30).max(if has_banded_failed { 40 } else { 8 })
            }
            Rule::Descend => 60,
            Rule::LastDigits if best < self.goal => 2,
            Rule::LastDigits if needs_points => 3,
            Rule::LastDigits => 12,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STALLED: Round = Round {
        best: 1e-5,
        goal: 1e-11,
        before_widening: f64::INFINITY,
        idle: 0,
        overfit: 1.0,
        may_add_points: true,
        may_widen: true,
    };

    #[test]
    fn a_round_is_followed_by_what_it_lacked() {
        assert_eq!(next(STALLED), Action::Widen);
        assert_eq!(next(Round { overfit: 9.0, ..STALLED }), Action::AddPoints);
        assert_eq!(next(Round { overfit: 9.0, may_add_points: false, ..STALLED }), Action::Widen);
    }

    #[test]
    fn training_ends_when_it_is_good_or_gains_nothing() {
        for round in [
            Round { best: 1e-12, overfit: 9.0, ..STALLED },
            Round { idle: 2, overfit: 9.0, ..STALLED },
            Round { before_widening: 2e-5, ..STALLED },
            Round { may_widen: false, ..STALLED },
        ] {
            assert_eq!(next(round), Action::Finish);
        }
    }

    fn steps_taken(rule: Rule, residual: impl Fn(f64) -> f64) -> Option<usize> {
        let mut stop = Stop::new(rule, 300, false, f64::EPSILON);
        (1..=300).find(|&step| {
            let residual = residual(step as f64);
            stop.is_due(Residuals { training: residual, held_out: residual, best: residual })
        })
    }

    #[test]
    fn a_stage_waits_longest_on_a_plateau() {
        let hand_over = Rule::HandOver { has_banded_failed: false };
        assert_eq!(steps_taken(hand_over, |_| 0.1), Some(101));
        assert_eq!(steps_taken(hand_over, |_| 1e-4), Some(11));
        assert_eq!(steps_taken(hand_over, |step| libm::exp10(-step / 2.0 - 0.1)), Some(12));
        assert_eq!(steps_taken(Rule::Descend, |step| libm::exp10(-step / 50.0)), None);
        assert_eq!(steps_taken(Rule::LastDigits, |_| 1e-13), Some(3));
        assert_eq!(steps_taken(Rule::Fixed, |_| 0.1), None);
    }
}
