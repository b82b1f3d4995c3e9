//! `hcpinn advise`.

use std::path::PathBuf;

use clap::Args;
use hcpinn_problem::error::Result;
use hcpinn_problem::table::Table;

use super::Exit;
use super::output::Output;
use super::progress::Progress;
use crate::runs::{Case, advise};

/// Rank boundary functions before training, and print the [trial] to paste
#[derive(Args)]
#[command(after_help = "Example:\n  hcpinn advise examples/diffusion2d.toml")]
pub struct Advise {
    /// A problem file (TOML); its own choice of B joins the candidates
    problem: PathBuf,
    /// How many seeds each B is judged on
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(2..=100))]
    seeds: u8,
    /// Override a key of the problem file; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    #[command(flatten)]
    output: Output,
}

impl Advise {
    pub(super) fn run(self) -> Result<Exit> {
        let case = Case::read(&self.problem, self.overrides)?;
        let out = self.output.folder(&case.name, "advise");
        let (summary, advice) =
            advise::run(&case, self.seeds.into(), &out, &Progress::start(self.output.quiet))?;

        let ranking = Table::of(&advice.candidates)
            .count("rank", 1)
            .column("B", |candidate| candidate.name.as_str())
            .column("why", |candidate| candidate.reason.as_str());
        let ranking = super::console::table(&ranking.finish());
        let report = out.join("report.html");
        let text = format!(
            "{ranking}\n{}\nThe report is {}. To use the first, paste:\n\n{}",
            advice.finding,
            report.display(),
            advice.to_paste
        );
        self.output.print(&summary, &text)?;
        Ok(Exit::Done)
    }
}
