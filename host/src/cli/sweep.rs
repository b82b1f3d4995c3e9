//! `hcpinn sweep`.

use std::path::PathBuf;

use clap::Args;
use hcpinn_problem::error::Result;

use super::output::{Output, listing, location};
use super::progress::Progress;
use super::{Exit, console};
use crate::runs::Case;
use crate::study::{self, Outcome, Shard};

/// The most rows that are printed; runs.csv has them all.
const PRINTED_ROWS: usize = 40;

/// Solve a problem for every combination of some settings; a second call resumes the first
#[derive(Args)]
#[command(
    after_help = "Example:\n  hcpinn sweep examples/poisson1d.toml --vary trial.family=power,tanh --vary training.seed=0..4"
)]
pub struct Sweep {
    /// A problem file (TOML)
    problem: PathBuf,
    /// A key and its values, split on commas outside brackets and quotes; `0..9` is a range; repeatable
    #[arg(long, required = true, value_name = "KEY=V1,V2...")]
    vary: Vec<String>,
    /// A varied key to take the median and the quartiles over, in table.csv and table.tex
    #[arg(long, value_name = "KEY")]
    over: Option<String>,
    /// Do only the I-th of N shares of the runs; a last call without this merges them
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Override a key of the problem file in every run; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    #[command(flatten)]
    output: Output,
}

impl Sweep {
    pub(super) fn run(self) -> Result<Exit> {
        let case = Case::read(&self.problem, self.overrides)?;
        let out = self.output.folder(&case.name, "sweep");
        let outcome = study::sweep(
            &case,
            &self.vary,
            self.over.as_deref(),
            &out,
            self.shard,
            &Progress::start(self.output.quiet),
        )?;
        let main = if self.over.is_some() { ("table", "table.csv") } else { ("runs", "runs.csv") };
        print_outcome(&self.output, outcome, &out, main)
    }
}

/// `main` names the table that says most.
pub(super) fn print_outcome(
    output: &Output,
    outcome: Outcome,
    out: &std::path::Path,
    main: (&str, &str),
) -> Result<Exit> {
    let Outcome { summary, table, tally, warnings } = outcome;
    warnings.iter().for_each(|warning| console::warn(warning));
    let text = match table {
        Some(mut table) => {
            let hidden = table.rows.len().saturating_sub(PRINTED_ROWS);
            table.rows.truncate(PRINTED_ROWS);
            let more = if hidden > 0 { format!("  and {hidden} more\n") } else { String::new() };
            let rows = [
                ("work", tally),
                location(main.0, out, main.1),
                location("report", out, "report.html"),
            ];
            format!("{}{more}\n{}", console::table(&table), listing(&rows))
        }
        None => format!(
            "This shard is done: {tally}. Once all are, call again without `--shard` to merge them.\n"
        ),
    };
    output.print(&summary, &text)?;
    Ok(Exit::Done)
}
