//! When a stage ends.

/// The held-out residual at which `lm` has done its part for `banded`.
const HANDOVER: f64 = 1e-6;
/// Above this residual, a long plateau may still end in a fall.
pub const PLATEAU: f64 = 1e-3;
/// Held-out residuals this many times the training ones show that the points are too few.
pub const OVERFIT: f64 = 5.0;
/// At this many times, there is no use in going on with them.
pub const CLEAR_OVERFIT: f64 = 15.0;

/// The held-out residual that is as good as this precision reliably gets.
pub fn goal(epsilon: f64) -> f64 {
    f64::max(1e-11, 100.0 * epsilon)
}

/// A held-out residual that is rounding and nothing else.
pub fn floor(epsilon: f64) -> f64 {
    8.0 * epsilon
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// Takes all its steps.
    Fixed,
    /// Ends when the training residual stops halving.
    Descend,
    /// The same, but sooner, as `banded` is next: after no fewer than this many steps of waiting.
    HandOver(usize),
    /// Ends at this held-out residual, or soon after the training residual stops halving.
    Approach(f64),
    /// Ends when the best held-out residual stops halving; the loss itself rises and falls.
    LastDigits,
}

/// Where a stage stands after a step.
#[derive(Clone, Copy)]
pub struct Standing {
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
    /// The watched residual when it last halved, and the steps since.
    mark: f64,
    idle: usize,
    /// The same for the training residual in `LastDigits`, which first climbs and then falls.
    training_mark: f64,
}

impl Stop {
    pub fn new(rule: Rule, most_steps: usize, may_add_points: bool, epsilon: f64) -> Self {
        Self {
            most_steps,
            rule,
            may_add_points,
            goal: goal(epsilon),
            mark: f64::INFINITY,
            idle: 0,
            training_mark: f64::INFINITY,
        }
    }

    pub fn is_due(&mut self, standing: Standing) -> bool {
        let watched = if self.rule == Rule::LastDigits { standing.best } else { standing.training };
        (self.mark, self.idle) =
            if watched < self.mark / 2.0 { (watched, 0) } else { (self.mark, self.idle + 1) };
        let needs_points =
            self.may_add_points && standing.held_out > CLEAR_OVERFIT * standing.training;
        if self.rule == Rule::LastDigits
            && !needs_points
            && standing.best >= self.goal
            && standing.training < self.training_mark / 2.0
        {
            (self.training_mark, self.idle) = (standing.training, 0);
        }
        // Cheap steps are allowed in greater number, so a share of that is patience in kind.
        let patience = match self.rule {
            Rule::Fixed => return false,
            Rule::Approach(enough) if standing.best < enough => 0,
            Rule::Approach(_) if standing.best > PLATEAU && !needs_points => 40,
            Rule::Approach(_) => 12,
            Rule::HandOver(_) if needs_points || standing.best < HANDOVER => 0,
            Rule::HandOver(_) | Rule::Descend if standing.best > PLATEAU => self.most_steps / 3,
            Rule::HandOver(least) => (self.most_steps / 30).max(least),
            Rule::Descend => 60,
            Rule::LastDigits if standing.best < self.goal => 2,
            Rule::LastDigits if needs_points => 3,
            Rule::LastDigits => 12,
        };
        self.idle >= patience
    }
}
