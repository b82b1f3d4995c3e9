//! Whether another pass is worth its work, what it aims at, and which pass is kept.

use std::ops::Range;

use super::budget::{Allowances, OVERRUN, SECOND, allowance};
use super::ranges;
use crate::ranges::Division;
use crate::work::Ending;

/// Under this error, and that tolerance, rounding decides.
pub const GOAL: f64 = 1e-13;
const LEAST_TOLERANCE: f64 = 1e-15;
/// Under this error, the verdict is `converged`.
pub const CONVERGED: f64 = 3e-5;
/// A tile with this error is at its rounding already.
pub const ROUNDING: f64 = 1e-14;
/// The first two for an eigenproblem. Its modes have more rounding in them, which finer tiles only make worse.
const FOR_MODES: (f64, f64) = (1e-10, 1e-11);
/// However loose the user's tolerance, passes go on to this error, which is `approximate`.
const USABLE: f64 = 1e-2;
/// Nor does a residual suffice while the error is this many times as large, and above that.
const BESIDE_THE_RESIDUAL: (f64, f64) = (1e3, 1e-8);
/// A pass aims at this share of the error that would do, since one that just misses costs a whole further pass.
pub const SAFETY: f64 = 0.3;
/// It may go a further decade beyond that, unless it is in time and would take more work than this.
const CHEAP: f64 = 3.0 * SECOND;
/// The most decades from one pass's tolerance to the next's. The work cannot be foreseen over more.
const LONGEST_STRIDE: i32 = 6;
/// An output's error follows the field's only loosely, so it is looked at again before the work has grown by more than this.
const WORK_FOR_OUTPUTS: f64 = 3.0;
/// These errors are just short of an answer to use, so half a decade is worth an overrun where a whole one costs too much.
const NEAR_MISSES: Range<f64> = 1e-4..1e-3;
/// A finer grid of a range is tried for these gains in accuracy, the largest that is affordable.
const GAINS_ALONG_RANGES: [f64; 4] = [1e8, 1e6, 1e4, 1e2];
/// A doubt whether the solution is unique gets as much work as this error would.
const WORTH_OF_A_DOUBT: f64 = 1e-6;
/// With a wider margin, the tiles would follow what Newton's method leaves.
const WIDEST_MARGIN: f64 = 300.0;
/// Above this error, a pass that is no better than the one before is not yet at its rounding.
const ROUNDING_OF_EVENTS: f64 = 1e-7;

/// A gain above this, which a higher degree multiplies by that, may belong to a free function that is not resolved yet.
const NOTABLE_GAIN: f64 = 1e4;
const GROWING_GAIN: f64 = 8.0;
/// With this gain, the conditions do not fix the solution. Rounding keeps it under about 1e10.
pub const FREE_GAIN: f64 = 2e9;

/// What a pass came to.
#[derive(Clone, Copy, Debug)]
pub struct Summary {
    /// What it aimed at, and what its worst tile reached, if that is less.
    pub tolerance: f64,
    pub reached: f64,
    pub ending: Ending,
    /// The time that it did not get past.
    pub ended_at: Option<f64>,
    pub has_estimate: bool,
    /// Infinite with no estimate.
    pub error: f64,
    /// Whether the solution may not be unique, and whether it surely is not.
    pub is_doubtful: bool,
    pub is_free: bool,
    pub instances: usize,
    /// With that of its estimate.
    pub work: f64,
}

/// All that the choice of the next pass rests on.
#[derive(Clone, Copy, Default)]
pub struct Outlook<'a> {
    pub passes: &'a [Summary],
    pub spent: f64,
    pub allowances: Allowances,
    pub evolves: bool,
    pub has_modes: bool,
    /// As in `degrees::work_exponent`.
    pub exponent: f64,
    /// The held-out residual of the latest pass, and the one that the user asks for.
    pub residual: f64,
    pub enough_residual: f64,
    pub wanted_error: Option<f64>,
    /// How many times its range an unknown's offset makes it, at least 1.
    pub offset: f64,
    pub ranges: ranges::Solved<'a>,
}

#[derive(Debug, PartialEq)]
pub struct Plan {
    pub tolerance: f64,
    pub divisions: Vec<Division>,
}

/// What kept the passes from going on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    Work,
    Memory,
}

/// Rough enough to be quick, and fine enough to foresee the work of the next pass.
pub fn first_tolerance(coordinates: usize) -> f64 {
    if coordinates > 2 { 2e-3 } else { 1e-4 }
}

/// Whether a system's gain, on finer tiles or at a higher degree, may be on its way to infinity.
pub fn is_growing(gain: f64, coarser_gain: f64) -> bool {
    gain > NOTABLE_GAIN.max(GROWING_GAIN * coarser_gain)
}

/// Whether the residual that the user asks for ends the passes at this one.
pub fn meets_tolerance(pass: &Summary, residual: f64, enough_residual: f64) -> bool {
    let (ratio, least) = BESIDE_THE_RESIDUAL;
    let is_accurate = pass.error < (ratio * enough_residual.max(least)).min(USABLE);
    residual <= enough_residual && !pass.is_doubtful && is_accurate && pass.ending.is_usable()
}

impl Outlook<'_> {
    /// The next pass, if one is worth its work.
    pub fn next_pass(&self) -> Option<Plan> {
        let latest = self.passes.last()?;
        (latest.has_estimate && latest.ending.is_usable() && !latest.is_free).then_some(())?;
        // The residual is taken at the instances, and does not show what lies between them.
        let residual = self.residual.max(self.ranges.tail());
        if meets_tolerance(latest, residual, self.enough_residual) {
            return None;
        } else if latest.is_doubtful
            && !self.evolves
            && self.spent < self.allowances.of(WORTH_OF_A_DOUBT)
        {
            let divisions = self.ranges.divisions.to_vec();
            return Some(Plan { tolerance: latest.tolerance / 2.0, divisions });
        }
        let (least_error, least_tolerance) = self.floors();
        let asked = SAFETY * latest.error * self.enough_residual / residual;
        let goal = least_error.max(self.wanted_error.unwrap_or(asked.min(SAFETY * USABLE)));
        if has_levelled_off(self.passes, goal) {
            return None;
        } else if self.ranges.tail() > 10.0 * latest.reached.max(ROUNDING) {
            return self.along_ranges_alone(latest);
        }
        let longest = libm::pow(WORK_FOR_OUTPUTS, -1.0 / self.exponent);
        let for_outputs = (self.wanted_error)
            .map_or(0.0, |wanted| latest.reached * (wanted / latest.error).max(longest));
        let tolerance = self.next_tolerance(latest, goal)?.max(least_tolerance).max(for_outputs);
        (tolerance < latest.tolerance).then(|| Plan {
            tolerance,
            divisions: self.divisions_for(latest, latest.reached / tolerance),
        })
    }

    /// The error and the tolerance that no pass need go under. An offset brings its own rounding.
    fn floors(&self) -> (f64, f64) {
        let (error, tolerance) = if self.has_modes { FOR_MODES } else { (GOAL, 0.0) };
        let rounding = (self.offset - 1.0) * LEAST_TOLERANCE;
        (error.max(rounding), tolerance.max(rounding))
    }

    /// For an error that is `gain` times smaller. One above a tenth says nothing of the ranges.
    fn divisions_for(&self, latest: &Summary, gain: f64) -> Vec<Division> {
        self.ranges.divided_for(latest.error.min(0.1) / gain)
    }

    /// How many times as many instances those have.
    fn more_instances(&self, latest: &Summary, gain: f64) -> f64 {
        ranges::instances(&self.divisions_for(latest, gain)) as f64 / latest.instances as f64
    }

    /// Where the ranges account for the error, finer tiles would gain nothing.
    fn along_ranges_alone(&self, latest: &Summary) -> Option<Plan> {
        let is_affordable = |&gain: &f64| {
            self.spent + latest.work * self.more_instances(latest, gain)
                < self.allowances.of(latest.error)
        };
        let [.., least] = GAINS_ALONG_RANGES;
        let gains =
            GAINS_ALONG_RANGES.map(|most| (latest.error / latest.reached).min(most).max(least));
        let divisions = self.divisions_for(latest, gains.into_iter().find(is_affordable)?);
        let mut pairs = self.ranges.divisions.iter().zip(&divisions);
        let is_finer = pairs.any(|(old, new)| new.values() > old.values());
        is_finer.then_some(Plan { tolerance: latest.tolerance, divisions })
    }

    /// The finest one for which each decade on the way is worth its work.
    fn next_tolerance(&self, latest: &Summary, goal: f64) -> Option<f64> {
        let exponent = match self.passes {
            [.., before, _] => (libm::log(latest.work / before.work)
                / libm::log(before.reached / latest.reached))
            .clamp(self.exponent / 2.0, 1.0),
            _ => self.exponent,
        };
        let total_work = |gain: f64| {
            self.spent + latest.work * libm::pow(gain, exponent) * self.more_instances(latest, gain)
        };
        let is_worth_it = |&gain: &f64| {
            let error_a_decade_before = latest.error.min(1.0) * 10.0 / gain;
            let is_costly = self.evolves && gain > 10.0 && total_work(gain) > CHEAP;
            !(latest.reached / gain < 0.9 * LEAST_TOLERANCE
                || error_a_decade_before < if is_costly { goal } else { goal / 10.0 }
                || total_work(gain) > self.allowances.of(error_a_decade_before))
        };
        let gains = (1..=LONGEST_STRIDE).map(|decades| libm::exp10(f64::from(decades)));
        let half = 10f64.sqrt();
        let is_worth_half = NEAR_MISSES.contains(&latest.error)
            && latest.reached > half * LEAST_TOLERANCE
            && total_work(half) < OVERRUN * self.allowances.of(latest.error);
        let gain = gains.take_while(is_worth_it).last().or(is_worth_half.then_some(half))?;
        Some(latest.reached / gain)
    }
}

/// The tolerance with which to try again, when no pass has reached the end of time.
pub fn second_try(passes: &[Summary], spent: f64) -> Option<f64> {
    const MOST_TRIES: usize = 3;
    const SAME_TIME: f64 = 1e-3;
    let (latest, earlier) = passes.split_last()?;
    (passes.len() < MOST_TRIES && spent < 2.0 * allowance(1.0)).then_some(())?;
    let mut times = earlier.iter().filter_map(|pass| pass.ended_at.zip(latest.ended_at));
    let has_recurred = times.any(|(before, now)| (before - now).abs() <= SAME_TIME * now.abs());
    match latest.ending {
        // Its errors may have blown up. If the solution does, that is at the same time again.
        Ending::Stalled if !has_recurred => Some(latest.reached * 1e-4),
        // A rough answer is better than none.
        Ending::OutOfMemory | Ending::OutOfWork => Some(latest.reached * 20.0),
        _ => None,
    }
}

/// Whether the goal is met, or the latest passes have not halved the error.
fn has_levelled_off(passes: &[Summary], goal: f64) -> bool {
    let Some(latest) = passes.last() else { return false };
    let best_but_for = |count: usize| {
        let earlier = &passes[..passes.len().saturating_sub(count)];
        earlier.iter().map(|pass| pass.error).fold(f64::INFINITY, f64::min)
    };
    // A rough pass can be lucky, and an orbit is lost by several passes before one follows it.
    let idle_passes = match latest.error {
        ..1e-9 => 1,
        ..USABLE => 2,
        _ => 4,
    };
    best_but_for(0) <= goal || best_but_for(0) > best_but_for(idle_passes) / 2.0
}

/// What ended the passes, if they were still gaining.
pub fn limit(passes: &[Summary]) -> Option<Limit> {
    let latest = passes.last()?;
    let was_gaining = latest.tolerance > ROUNDING && !has_levelled_off(passes, GOAL);
    match latest.ending {
        Ending::OutOfMemory => Some(Limit::Memory),
        Ending::OutOfWork | Ending::Enough => Some(Limit::Work),
        Ending::Reached if was_gaining => Some(Limit::Work),
        _ => None,
    }
}

/// Whether the best pass so far stays the best.
pub fn keeps_earlier(earlier: &Summary, latest: &Summary) -> bool {
    // What a finer pass finds wrong holds for the rougher ones too. Three times the error is past chance.
    let shows_more_of_a_range = latest.ending == Ending::Reached
        && latest.instances > earlier.instances
        && latest.has_estimate
        && latest.error > 3.0 * earlier.error.max(10.0 * GOAL);
    let shows_a_blow_up =
        latest.ending == Ending::Stalled && latest.ended_at.is_some() && earlier.error > USABLE;
    let is_refuted = latest.is_free || shows_more_of_a_range || shows_a_blow_up;
    !is_refuted
        && earlier.error <= latest.error
        && (earlier.has_estimate || latest.ending == Ending::Interrupted)
        && (!earlier.is_doubtful || !latest.has_estimate)
}

/// Rounding moves an event, and the equation amplifies that. A finer pass that is no better shows
/// how much, and this is what the error of the pass that is kept must gain.
pub fn rounding_of_events(kept_error: f64, latest: &Summary) -> f64 {
    const SCATTER: f64 = 4.0;
    let is_rounding = latest.ending == Ending::Reached && latest.error < ROUNDING_OF_EVENTS;
    if is_rounding { (SCATTER * latest.error - kept_error).max(0.0) } else { 0.0 }
}

/// How many times under its tolerance a pass in time should keep its errors in space.
///
/// A slab's errors in time nearly vanish at its end, but those in space are handed on, and grow as the earlier passes
/// show. They also cost far less to shrink, as a tile has about twice the degree along space.
pub fn margin_in_space(passes: &[Summary], tolerance: f64) -> f64 {
    let growths = passes.iter().map(|pass| pass.error / pass.reached);
    let growth = growths.filter(|growth| growth.is_finite()).fold(0.0, f64::max);
    growth.min(WIDEST_MARGIN).min(tolerance / GOAL).max(1.0)
}

#[cfg(test)]
mod tests;
