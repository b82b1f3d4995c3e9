//! Counts the rounds of an adaptive rule that have hardly lessened its error.

/// A round is idle unless it leaves under this share of the least error so far.
const GAIN: f64 = 0.6;

#[derive(Clone, Copy)]
pub struct Progress {
    least_error: f64,
    idle_rounds: usize,
}

impl Progress {
    pub const NONE: Self = Self { least_error: f64::INFINITY, idle_rounds: 0 };

    /// Takes in a round's error, and returns how many rounds in a row have now been idle.
    pub fn idle_rounds_with(&mut self, error: f64) -> usize {
        match error < GAIN * self.least_error {
            true => *self = Self { least_error: error, idle_rounds: 0 },
            false => self.idle_rounds += 1,
        }
        self.idle_rounds
    }
}
