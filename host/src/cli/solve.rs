//! `hcpinn solve`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use hcpinn_model::{Verdict, VerdictWords};
use hcpinn_problem::Budget;
use hcpinn_problem::error::Result;
use hcpinn_problem::format::exact;
use hcpinn_solver::Solution;

use super::output::{Output, listing, location};
use super::progress::Progress;
use super::{Exit, console};
use crate::files::Input;
use crate::runs::{Case, solve};

/// Solve a problem, and write the model, the solution and a report
#[derive(Args)]
#[command(
    after_help = "Example:\n  hcpinn solve examples/diffusion2d.toml --set training.seed=3 --require converged"
)]
pub struct Solve {
    /// A problem file (TOML)
    problem: PathBuf,
    /// Start from a model, or from the state dict of a PyTorch nn.Sequential
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Exit with 1 unless the verdict is at least this
    #[arg(long, value_name = "VERDICT", default_value = "approximate", value_parser = ["approximate", "converged"])]
    require: String,
    /// End after this long as an interrupt does: save the best model, with its verdict, and exit with 130
    #[arg(long, value_name = "S", value_parser = super::positive_number)]
    max_seconds: Option<f64>,
    /// Allow this many times the usual work
    #[arg(long, value_name = "N", value_parser = super::positive_number)]
    effort: Option<f64>,
    /// Keep the whole process under this much memory, such as 500M or 6G [default: 2G]
    #[arg(long, value_name = "SIZE", value_parser = Budget::parse_bytes)]
    max_memory: Option<f64>,
    /// Override a key of the problem file; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    #[command(flatten)]
    output: Output,
}

impl Solve {
    pub(super) fn run(self) -> Result<Exit> {
        let started = Instant::now();
        let mut overrides = self.overrides.clone();
        overrides.extend(self.effort.map(|effort| format!("training.effort={}", exact(effort))));
        overrides.extend(
            self.max_memory.map(|bytes| format!("training.max_memory=\"{}M\"", exact(bytes / 1e6))),
        );
        let mut case = Case::read(&self.problem, overrides)?;
        case.weights = self.weights.as_deref().map(Input::model).transpose()?;
        let out = self.output.folder(&case.name, "solve");
        let deadline = self
            .max_seconds
            .and_then(|seconds| started.checked_add(Duration::try_from_secs_f64(seconds).ok()?));
        let (summary, solution, placed) =
            solve::run(&case, &out, &Progress::start(self.output.quiet).until(deadline))?;
        placed.warning.iter().for_each(|warning| console::warn(warning));
        self.output.print(&summary, &describe(&solution, &placed.folder, started))?;
        Ok(self.exit(&solution))
    }

    fn exit(&self, solution: &Solution) -> Exit {
        let verdict = solution.judgement.verdict;
        if solution.course.was_interrupted {
            return Exit::Interrupted;
        }
        if verdict == Verdict::Converged || verdict.name() == self.require {
            return Exit::Done;
        }
        if self.output.quiet || self.output.json || verdict != Verdict::Failed {
            let advice = solution.judgement.advice.as_deref().unwrap_or_default();
            console::tell(&format!(
                "error: the verdict is `{}`\n  = help: {advice}",
                verdict.name()
            ));
        }
        Exit::CheckFailed
    }
}

fn describe(solution: &Solution, out: &Path, started: Instant) -> String {
    let verdict = solution.judgement.verdict;
    let mut rows = solution.facts();
    rows.push(("time", format!("{:.2} s", started.elapsed().as_secs_f64())));
    rows.extend([
        location("model", out, crate::files::MODEL),
        location("report", out, "report.html"),
    ]);
    rows.extend(solution.judgement.advice.clone().map(|advice| ("what to try", advice)));
    format!("{}: {}\n{}", verdict.name(), verdict.meaning(), listing(&rows))
}
