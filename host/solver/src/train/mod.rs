//! Trains a network on a problem, and judges the result.

mod holdout;
mod init;
mod judge;
mod objective;
mod optimizers;
mod pilot;
mod policy;
mod probe;
mod refine;
mod schedule;
mod session;
mod setup;
mod watch;

pub use init::draw;
pub use optimizers::{Moments, start_optimizer};
pub use pilot::{pilot, stand_ins};
pub use probe::Probe;
pub use setup::Setup;
pub(crate) use setup::drawn;
pub use watch::{KernelMetrics, thinned};

use hcpinn_model::{Networks, Weighted};
use hcpinn_problem::error::Result;
use hcpinn_problem::{Precision, Problem, sampling};

use crate::method::MOST_TILED_COORDINATES;
use crate::trial::Trial;
use crate::verdict::Judgement;
use crate::{Course, Observer};
use objective::Objective;
use schedule::Schedule;
use session::{Ending, Session};

/// The networks as training left them.
pub struct Trained {
    pub networks: Networks,
    pub weights: Vec<f64>,
    /// The held-out residual over the training one.
    pub overfit: f64,
    pub course: Course,
}

/// The verdict on networks as they stand, from the equations and the conditions alone.
pub fn judge_as_they_are(
    problem: &Problem,
    trial: &Trial,
    networks: Weighted,
) -> Result<Judgement> {
    // The verdict reads no training point.
    let setup = Setup::new(problem, trial, Some(networks), Some(sampling::centre(&problem.domain)));
    let (trained, objective) =
        Session::<f64>::new(problem, trial, setup, 0.0)?.finish(Ending::Spent);
    Ok(judge::judge(problem, trial, &objective, &trained))
}

/// A run that has passed every check, so that nothing more can be wrong with its input.
pub struct Training<'a>(InPrecision<'a>);

enum InPrecision<'a> {
    Single(Schedule<'a, f32>),
    Double(Schedule<'a, f64>),
}

/// `is_last_resort` says that tiles will not take over if it falls short, so that it may work far longer.
pub fn prepare<'a>(
    problem: &'a Problem,
    trial: &'a Trial,
    setup: Setup,
    is_last_resort: bool,
) -> Result<Training<'a>> {
    let is_last_resort = is_last_resort && !is_only_watched(problem, &setup);
    Ok(Training(match problem.training.precision {
        Precision::F32 => {
            InPrecision::Single(Schedule::new(problem, trial, setup, is_last_resort)?)
        }
        Precision::F64 => {
            InPrecision::Double(Schedule::new(problem, trial, setup, is_last_resort)?)
        }
    }))
}

/// Whether only `kernel_every` rules out tiles. The run must then take the steps that it would without that key.
fn is_only_watched(problem: &Problem, setup: &Setup) -> bool {
    problem.keys_for_one_network() == ["training.kernel_every"]
        && setup.is_fresh
        && problem.domain.coordinates() <= MOST_TILED_COORDINATES
        && (setup.measurements.is_empty() || problem.has_a_fit())
}

impl<'a> Training<'a> {
    pub fn train(self, observer: &dyn Observer) -> Unjudged<'a> {
        match self.0 {
            InPrecision::Single(schedule) => schedule.train(observer),
            InPrecision::Double(schedule) => schedule.train(observer),
        }
    }
}

/// A run that has ended, and waits for its verdict.
pub struct Unjudged<'a> {
    pub problem: &'a Problem,
    pub trial: &'a Trial,
    pub trained: Trained,
    objective: Objective,
}

impl Unjudged<'_> {
    pub fn judgement(&self) -> Judgement {
        judge::judge(self.problem, self.trial, &self.objective, &self.trained)
    }
}
