//! Counts work in multiply-adds, never in seconds, so that every machine takes the same steps.

use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Default)]
pub struct Work(AtomicU64);

impl Work {
    pub fn add(&self, work: f64) {
        self.0.fetch_add(work as u64, Ordering::Relaxed);
    }

    /// Leaves a check out of the count, so that it does not change which passes are taken.
    pub fn aside<R>(&self, check: impl FnOnce() -> R) -> R {
        let before = self.0.load(Ordering::Relaxed);
        let found = check();
        self.0.store(before, Ordering::Relaxed);
        found
    }

    /// Whether a pass that may take `most` can go on.
    pub fn check(&self, most: f64, watcher: &dyn Watcher) -> Result<(), Ending> {
        match () {
            _ if watcher.is_interrupted() => Err(Ending::Interrupted),
            _ if self.spent() > most => Err(Ending::OutOfWork),
            _ => Ok(()),
        }
    }

    pub fn spent(&self) -> f64 {
        self.0.load(Ordering::Relaxed) as f64
    }
}

/// Where a pass stands.
#[derive(Clone, Copy)]
pub struct Progress {
    pub tiles: usize,
    pub tolerance: f64,
    /// The time reached, and its share of the range.
    pub time: Option<(f64, f64)>,
}

/// Watches a solve, and can end it early.
pub trait Watcher: Sync {
    fn progress(&self, progress: Progress);
    fn is_interrupted(&self) -> bool;
}

#[cfg(test)]
pub struct Unwatched;

#[cfg(test)]
impl Watcher for Unwatched {
    fn progress(&self, _: Progress) {}

    fn is_interrupted(&self) -> bool {
        false
    }
}

/// Why a pass ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// Every tile meets the tolerance.
    Reached,
    /// Another round would cost more than the error that is expected is worth.
    Enough,
    /// Newton's method found no solution, or the steps in time became too short.
    Stalled,
    /// The solution stays at a switch, which throws it back from either side.
    Sliding,
    /// The sources and the fluxes do not balance, however fine the tiles are.
    Unbalanced,
    OutOfWork,
    OutOfMemory,
    Interrupted,
}

impl Ending {
    /// Whether a finer pass can go on from its solution.
    pub fn is_usable(self) -> bool {
        matches!(self, Self::Reached | Self::Enough)
    }
}
