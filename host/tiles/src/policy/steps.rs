//! The length of each step in time. A step is solved as one slab of tiles.

use crate::work::Ending;

/// A slab passes with errors up to this many times the tolerance. The next is planned for that share of it.
const SLACK: f64 = 4.0;
const PLANNED_ERROR: f64 = 0.3;
/// The factors by which a step may change, after a slab that failed and after one that passed.
/// The error is foreseen from its leading term alone, which holds only nearby.
const AFTER_FAILURE: [f64; 2] = [0.1, 0.7];
const AFTER_SUCCESS: [f64; 2] = [0.5, 3.0];
/// The error in space shows in the tail along time too, at up to this share.
const POLLUTION: f64 = 0.1;
/// A step may be this many times as long as planned, to end on a switch.
const STRETCH: f64 = 1.1;
/// How many slabs in a row may be as short as can be. A kink takes a few, and a blow-up never ends.
const MOST_SHORTEST: usize = 30;
/// A solution slides along a switch, once so many slabs have crossed it that are shorter than that
/// share of the time. Each short slab that lies clear of it takes back some of the count.
const MOST_CHATTER: f64 = 100.0;
const CHATTER: f64 = 1e-4;
const FORGIVEN: f64 = 0.1;
/// An event within this share of a slab's start has put the whole slab on the wrong side, and is misplaced itself.
const TOO_EARLY: f64 = 0.02;
/// After so many tries at ending a slab on an event, it is halved instead.
const MOST_AIMS: usize = 3;
/// Errors count against an unknown's size in the whole slab, so with more growth than this they could swamp its start.
const MOST_GROWTH: f64 = 100.0;
/// For the next slab, two tiles are joined under this error, and one is halved above that. The gap keeps them from flickering.
pub const TOO_FINE: f64 = 0.1;
pub const TOO_COARSE: f64 = 0.5;

/// A slab that has been solved. Lengths have the sign of the direction of time.
#[derive(Clone, Copy)]
pub struct Trial {
    pub length: f64,
    /// The largest errors along time and along space, over the tolerance.
    pub in_time: f64,
    pub in_space: f64,
    pub degree_in_time: usize,
    /// From its start to the first place at which a switch changes.
    pub to_event: Option<f64>,
}

impl Trial {
    pub fn worst(self) -> f64 {
        self.in_time.max(self.in_space)
    }

    pub fn is_too_rough(self) -> bool {
        self.worst() > SLACK
    }

    /// What its length should be multiplied by.
    fn change(self) -> f64 {
        libm::pow(PLANNED_ERROR / self.in_time, 1.0 / (self.degree_in_time - 1) as f64)
    }
}

pub struct StepControl {
    /// The length planned for the next slab.
    pub length: f64,
    /// The tries in a row at ending on an event.
    aims: usize,
    chatter: f64,
    shortest_in_a_row: usize,
}

impl StepControl {
    pub fn new(length: f64) -> Self {
        Self { length, aims: 0, chatter: 0.0, shortest_in_a_row: 0 }
    }

    /// Where the next slab ends: never past the next stop, and with no sliver left before it.
    pub fn end(&self, now: f64, stop: f64) -> f64 {
        match (stop - now) / self.length {
            ..=STRETCH => stop,
            ..2.0 => now + (stop - now) / 2.0,
            _ => now + self.length,
        }
    }

    /// Not by a power of two, so that the next try's samples fall elsewhere.
    pub fn after_a_hidden_feature(&mut self, length: f64) {
        self.length = length / 2.5;
    }

    pub fn after_no_solution(&mut self, trial: Trial) {
        self.length = trial.to_event.map_or(trial.length / 4.0, |to| self.aim(to, trial.length));
    }

    /// Only the error that leads is acted on, so the length stays where that is the one in space.
    pub fn after_a_rough_slab(&mut self, trial: Trial) {
        self.length = match trial.to_event {
            _ if trial.in_time <= (POLLUTION * trial.worst()).max(1.0) => trial.length,
            Some(to_event) => self.aim(to_event, trial.length),
            None => trial.length * trial.change().clamp(AFTER_FAILURE[0], AFTER_FAILURE[1]),
        };
    }

    /// `duration` is that of all of time, and `can_slide` whether a relation jumps with an unknown.
    pub fn after_a_good_slab(&mut self, trial: Trial, duration: f64, can_slide: bool) {
        let is_within = |to: f64| (TOO_EARLY..1.0 - TOO_EARLY).contains(&(to / trial.length));
        self.chatter = match (trial.length / duration).abs() < CHATTER {
            true if can_slide && trial.to_event.is_some_and(is_within) => self.chatter + 1.0,
            true => (self.chatter - FORGIVEN).max(0.0),
            false => 0.0,
        };
        self.aims = 0;
        // A slab that a switch cut short says little of how long the next can be.
        let was_cut_short = trial.change() > 2.0 && self.length / trial.length > 2.0;
        if !was_cut_short {
            self.length = trial.length * trial.change().clamp(AFTER_SUCCESS[0], AFTER_SUCCESS[1]);
        }
    }

    /// After each good slab, whether the steps still lead anywhere.
    pub fn check(&mut self, could_be_shorter: bool) -> Result<(), Ending> {
        self.shortest_in_a_row = if could_be_shorter { 0 } else { self.shortest_in_a_row + 1 };
        match () {
            _ if self.shortest_in_a_row > MOST_SHORTEST => Err(Ending::Stalled),
            _ if self.chatter > MOST_CHATTER => Err(Ending::Sliding),
            _ => Ok(()),
        }
    }

    /// The next try's length, after a slab that held an event.
    fn aim(&mut self, to_event: f64, length: f64) -> f64 {
        self.aims += 1;
        match to_event / length {
            ..TOO_EARLY => length / 10.0,
            _ if self.aims.is_multiple_of(MOST_AIMS + 1) => to_event / 2.0,
            _ => to_event,
        }
    }
}

/// Given an unknown's largest value early in a slab and in all of it, and the size that its errors
/// count against. That is harmless where the size comes from elsewhere, such as from its `least_size`.
pub fn has_grown_too_much(early: f64, largest: f64, size: f64, least_size: f64) -> bool {
    largest > MOST_GROWTH * early && largest > 0.1 * size && 2.0 * least_size < size
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trial(in_time: f64, in_space: f64) -> Trial {
        Trial { length: 1.0, in_time, in_space, degree_in_time: 9, to_event: None }
    }

    fn length_after(planned: f64, act: impl Fn(&mut StepControl)) -> f64 {
        let mut control = StepControl::new(planned);
        act(&mut control);
        control.length
    }

    #[test]
    fn a_step_leaves_no_sliver_before_a_stop() {
        assert_eq!(
            [1.05, 1.5, 3.0].map(|stop| StepControl::new(1.0).end(0.0, stop)),
            [1.05, 0.75, 1.0]
        );
        assert_eq!(StepControl::new(-1.0).end(0.0, -1.5), -0.75);
    }

    #[test]
    fn the_length_follows_the_error_in_time_within_bounds() {
        let rough = |trial| length_after(1.0, |control| control.after_a_rough_slab(trial));
        assert_eq!(
            [trial(0.3 * 256.0, 0.0), trial(1e30, 0.0), trial(5.0, 500.0)].map(rough),
            [0.5, 0.1, 1.0]
        );
        let good = |planned| {
            length_after(planned, |control| {
                control.after_a_good_slab(trial(1e-30, 0.0), 1.0, false)
            })
        };
        assert_eq!([1.0, 10.0].map(good), [3.0, 10.0]);
    }

    #[test]
    fn a_step_aims_at_an_event_and_halves_when_that_keeps_failing() {
        let mut control = StepControl::new(1.0);
        let lengths = [0.4, 0.4, 0.4, 0.4, 0.001].map(|to_event| {
            control.after_no_solution(Trial { to_event: Some(to_event), ..trial(0.0, 0.0) });
            control.length
        });
        assert_eq!(lengths, [0.4, 0.4, 0.4, 0.2, 0.1]);
    }

    #[test]
    fn short_steps_end_a_pass_at_a_blow_up_or_along_a_switch() {
        let ending = |can_slide, could_be_shorter| {
            let mut control = StepControl::new(1.0);
            (0..200).try_for_each(|_| {
                control.after_a_good_slab(
                    Trial { to_event: Some(0.5), ..trial(1.0, 0.0) },
                    1e6,
                    can_slide,
                );
                control.check(could_be_shorter)
            })
        };
        assert_eq!([ending(false, true), ending(true, true)], [Ok(()), Err(Ending::Sliding)]);
        assert_eq!(ending(false, false), Err(Ending::Stalled));
    }

    #[test]
    fn growth_within_a_slab_matters_only_where_it_sets_the_size() {
        assert!(has_grown_too_much(1e-3, 1.0, 0.5, 0.0));
        assert!(
            !has_grown_too_much(0.1, 1.0, 0.5, 0.0) && !has_grown_too_much(1e-3, 1.0, 0.5, 0.5)
        );
    }
}
