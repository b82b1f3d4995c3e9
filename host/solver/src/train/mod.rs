//! Trains a network on a problem, and judges the result.

mod history;
mod holdout;
mod init;
mod judge;
mod objective;
mod optimizers;
mod pilot;
mod refine;
mod schedule;
mod session;
mod setup;
mod stop;

pub use history::{Observer, Record, Unobserved};
pub use init::draw;
pub use judge::{Judgement, Probe};
pub use objective::Measured;
pub use optimizers::{Moments, start_optimizer};
pub use pilot::pilot;
pub use setup::Setup;

use hcpinn_model::{Networks, Weighted};
use hcpinn_problem::error::Result;
use hcpinn_problem::format::rounded;
use hcpinn_problem::{Precision, Problem, sampling};

use crate::trial::Trial;
use objective::Objective;
use schedule::Schedule;
use session::{Ending, Session};

/// The networks as training left them.
pub struct Trained {
    pub networks: Networks,
    pub weights: Vec<f64>,
    pub measurements: Vec<Measured>,
    pub points: usize,
    pub loss: f64,
    pub holdout_residual: f64,
    /// The held-out residual over the training one.
    pub overfit: f64,
    /// The start, and then each step.
    pub history: Vec<Record>,
    pub was_interrupted: bool,
    pub warnings: Vec<String>,
}

pub struct Solution {
    pub trained: Trained,
    pub judgement: Judgement,
}

impl Solution {
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.trained.warnings.iter().chain(&self.judgement.warnings).map(String::as_str)
    }

    /// The main figures by name, for people to read.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let trained = &self.trained;
        let judgement = &self.judgement;
        let figures = [
            ("relative L2 error", judgement.relative_l2_error),
            ("estimated error", Some(judgement.estimated_error)),
            ("estimated maximum", Some(judgement.estimated_max_error)),
            ("held-out residual", Some(trained.holdout_residual)),
            ("condition error", Some(judgement.condition_error)),
        ];
        let show = |figure: f64| match figure {
            0.0 => "0".to_owned(),
            _ if figure.is_finite() => format!("{figure:.1e}"),
            _ => "unknown".to_owned(),
        };
        let iterations = trained.history.len() - 1;
        let hidden = trained.networks.hidden();
        let training =
            format!("{iterations} iterations, {} points, hidden layers {hidden:?}", trained.points);
        let fits = judgement.fits.each.iter().map(|fit| {
            let error = fit
                .standard_error
                .map_or(", undetermined".into(), |error| format!(" ± {}", rounded(error, 2)));
            ("fitted", format!("{} = {}{error}", fit.name, rounded(fit.value, 6)))
        });
        let misfits =
            judgement.fits.misfits.iter().map(|(name, misfit)| {
                ("misfit to data", format!("{} in {name}", rounded(*misfit, 2)))
            });
        fits.chain(misfits)
            .chain(figures.into_iter().filter_map(|(name, figure)| Some((name, show(figure?)))))
            .chain([("training", training)])
            .collect()
    }
}

/// A run that has passed every check, so that nothing more can be wrong with its input.
pub struct Training<'a>(InPrecision<'a>);

enum InPrecision<'a> {
    Single(Schedule<'a, f32>),
    Double(Schedule<'a, f64>),
}

pub fn prepare<'a>(problem: &'a Problem, trial: &'a Trial, setup: Setup) -> Result<Training<'a>> {
    Ok(Training(match problem.training.precision {
        Precision::F32 => InPrecision::Single(Schedule::new(problem, trial, setup)?),
        Precision::F64 => InPrecision::Double(Schedule::new(problem, trial, setup)?),
    }))
}

impl<'a> Training<'a> {
    pub fn train(self, observer: &dyn Observer) -> Unjudged<'a> {
        match self.0 {
            InPrecision::Single(schedule) => schedule.train(observer),
            InPrecision::Double(schedule) => schedule.train(observer),
        }
    }

    pub fn solve(self, observer: &dyn Observer) -> Solution {
        self.train(observer).judge()
    }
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

    pub fn judge(self) -> Solution {
        Solution { judgement: self.judgement(), trained: self.trained }
    }
}
