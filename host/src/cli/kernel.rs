//! `hcpinn kernel`.

use std::path::PathBuf;

use clap::Args;
use hcpinn_problem::error::Result;

use super::Exit;
use super::output::{Output, listing, location};
use crate::files::{CacheFolder, Input};
use crate::runs::{Case, kernel};

/// Take the kernels Kn, Kt and Kr with their spectra, and predict how training will go
#[derive(Args)]
#[command(
    after_help = "Example:\n  hcpinn kernel examples/poisson1d.toml --set trial.family=tanh --set trial.alpha=3"
)]
pub struct KernelCommand {
    /// A problem file, for the untrained network, or a model.safetensors
    #[arg(value_name = "PROBLEM-or-MODEL")]
    input: PathBuf,
    /// Take the network from a model, or from the state dict of a PyTorch nn.Sequential
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// A CSV file with a column for each coordinate [default: the training points]
    #[arg(long, value_name = "CSV")]
    at: Option<PathBuf>,
    /// The rate of gradient descent to predict for [default: the `sgd` stage's, or a stable one]
    #[arg(long, value_parser = super::positive_number)]
    rate: Option<f64>,
    /// Override a key of the problem file; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    #[command(flatten)]
    output: Output,
}

impl KernelCommand {
    pub(super) fn run(self) -> Result<Exit> {
        let mut case = Case::read_problem_or_model(&self.input, self.overrides)?;
        case.weights = self.weights.as_deref().map(Input::model).transpose()?;
        case.points = self.at.as_deref().map(Input::table).transpose()?;
        let out = self.output.folder(&case.name, "kernel");
        let (summary, explanation) =
            kernel::run(&case, self.rate, &out, &CacheFolder::beside(&self.input))?;

        let mut rows = explanation.facts();
        rows.push(location("report", &out, "report.html"));
        self.output.print(
            &summary,
            &format!("{}\n{}", super::console::table(&explanation.table()), listing(&rows)),
        )?;
        Ok(Exit::Done)
    }
}
