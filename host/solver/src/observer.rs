//! What a solve reports as it goes, and of its course at the end.

use hcpinn_problem::Method;
use hcpinn_problem::error::{Error, Result};

use crate::Measured;
use crate::train::KernelMetrics;

/// The warning of a solve that its observer ended.
pub(crate) const INTERRUPTED: &str = "interrupted; the best model so far was saved";

/// The state after one step of training or one pass on tiles, or at the start.
#[derive(Clone, Copy, Debug, Default)]
pub struct Record {
    /// The optimizer. `None` on tiles, and at the start of a run that has no stages.
    pub method: Option<Method>,
    /// Whether it is a whole pass on tiles.
    pub is_tiled: bool,
    pub loss: f64,
    pub holdout_residual: Option<f64>,
    pub points: usize,
    pub weights: usize,
    /// The time up to which it trains.
    pub time_window: Option<f64>,
    /// At the steps that `training.kernel_every` asks for.
    pub kr: Option<KernelMetrics>,
}

impl Record {
    pub fn optimizer(&self) -> Option<&'static str> {
        self.method.map(Method::name).or(self.is_tiled.then_some("tiles"))
    }
}

/// How the solve went.
pub struct Course {
    /// The start, and then each step.
    pub history: Vec<Record>,
    pub points: usize,
    pub loss: f64,
    pub holdout_residual: f64,
    /// The largest mismatch across a join of tiles, beside the unknowns' sizes.
    pub join_error: f64,
    pub measurements: Vec<Measured>,
    pub was_interrupted: bool,
    pub warnings: Vec<String>,
}

/// Watches a run, and can end it early.
pub trait Observer: Sync {
    /// A stage has taken `step` steps, of at most `most_steps`.
    fn progress(&self, _record: &Record, _step: usize, _most_steps: usize) {}

    fn tiles(&self, _progress: hcpinn_tiles::Progress) {}

    /// So many of a batch's jobs are done.
    fn finished(&self, _done: usize, _all: usize) {}

    fn is_interrupted(&self) -> bool {
        false
    }

    /// For work that has nothing to save when it is interrupted.
    fn check(&self) -> Result<()> {
        if self.is_interrupted() { Err(Error::interrupted()) } else { Ok(()) }
    }
}

pub struct Unobserved;

impl Observer for Unobserved {}
