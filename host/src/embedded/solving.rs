//! A solve in the background, which its caller watches and may stop.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use hcpinn_problem::error::{Error, Result};
use hcpinn_solver::Observer;

use super::guarded;
use crate::cli::Progress;
use crate::files::{Input, sha256};
use crate::report::solve_report;
use crate::runs::{Case, solve};

/// How a problem is given.
pub enum Given {
    Path(PathBuf),
    /// The text of a problem file.
    Text(String),
}

/// The arguments of `hcpinn solve`.
pub struct Request {
    pub problem: Given,
    pub overrides: Vec<String>,
    /// CSV that stands in for the files of these names.
    pub tables: Vec<Input>,
    pub weights: Option<Input>,
    pub max_seconds: Option<f64>,
    pub threads: Option<usize>,
}

/// The contents of the files that the command would write.
#[derive(Clone)]
pub struct Solved {
    pub model: Vec<u8>,
    pub summary: String,
    pub report: String,
    pub was_interrupted: bool,
}

pub struct Solving {
    progress: Arc<Progress>,
    outcome: Mutex<Outcome>,
}

enum Outcome {
    Awaited(Receiver<Result<Solved>>),
    Known(Result<Solved>),
}

impl Solving {
    pub fn start(request: Request) -> Result<Self> {
        let deadline = request.max_seconds.and_then(|seconds| {
            Instant::now().checked_add(Duration::try_from_secs_f64(seconds).ok()?)
        });
        let progress = Arc::new(Progress::polled().until(deadline));
        let observer = progress.clone();
        let (sender, receiver) = channel();
        // The caller may have left by the end.
        let work = move || drop(sender.send(guarded(request.threads, || run(request, &*observer))));
        std::thread::Builder::new()
            .spawn(work)
            .map_err(|cause| Error::surroundings(format!("cannot start a thread: {cause}")))?;
        Ok(Self { progress, outcome: Outcome::Awaited(receiver).into() })
    }

    /// The result, if it comes within this time. It can be asked for again, in case a signal made the caller lose it.
    pub fn wait(&self, time: Duration) -> Result<Option<Solved>> {
        let mut outcome = self.outcome.lock().unwrap_or_else(PoisonError::into_inner);
        let result = match &*outcome {
            Outcome::Known(result) => return result.clone().map(Some),
            Outcome::Awaited(receiver) => match receiver.recv_timeout(time) {
                Ok(result) => result,
                Err(RecvTimeoutError::Timeout) => return Ok(None),
                Err(RecvTimeoutError::Disconnected) => {
                    Err(Error::surroundings("the solve's thread ended with no result"))
                }
            },
        };
        *outcome = Outcome::Known(result.clone());
        result.map(Some)
    }

    pub fn progress(&self) -> String {
        self.progress.line()
    }

    /// Asks it to end with the best model so far.
    pub fn stop(&self) {
        self.progress.stop();
    }
}

fn run(request: Request, observer: &dyn Observer) -> Result<Solved> {
    let started = Instant::now();
    let case = match &request.problem {
        Given::Path(path) => Case::read(path, request.overrides)?,
        Given::Text(text) => Case::built_in("problem", text, request.overrides),
    };
    let mut case = case.with_tables(request.tables);
    case.weights = request.weights;
    let loaded = case.load()?;
    let solution = loaded.prepare()?.solve(observer);
    let report = solve_report(&case.name, &solution, &loaded.trial);
    let model = solution.model.to_bytes();
    let mut summary = solve::summary(&solution, &sha256(&model));
    summary["seconds"] = (started.elapsed().as_millis() as f64 / 1e3).into();
    let was_interrupted = solution.course.was_interrupted;
    Ok(Solved { model, summary: summary.to_string(), report, was_interrupted })
}
