//! `hcpinn study`.

use clap::Args;
use hcpinn_problem::error::Result;

use super::output::Output;
use super::progress::Progress;
use super::sweep::print_outcome;
use super::{Exit, console};
use crate::study::{STUDIES, Shard};

/// Reproduce a study from the papers, and set its claims beside what is measured
#[derive(Args)]
#[command(after_help = "Example:\n  hcpinn study residual-kernel")]
pub struct Study {
    /// The study; without one, they are listed
    name: Option<String>,
    /// Run the same code at small sizes, and leave the claims that need the full ones unjudged
    #[arg(long, requires = "name")]
    quick: bool,
    /// Do only the I-th of N shares of the work; a last call without this merges them
    #[arg(long, value_name = "I/N", requires = "name")]
    shard: Option<Shard>,
    /// For depth-images: the folder of the four IDX files [default: Debian's dataset-fashion-mnist]
    #[arg(long, value_name = "DIR", requires = "name")]
    data: Option<std::path::PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Study {
    pub(super) fn run(self) -> Result<Exit> {
        let Some(name) = &self.name else { return self.list() };
        let study = crate::study::Study::named(name)?;
        let out = self.output.folder(study.name, "study");
        let outcome = study.run(
            self.quick,
            self.data.as_deref(),
            &out,
            self.shard,
            &Progress::start(self.output.quiet),
        )?;
        print_outcome(&self.output, outcome, &out, ("claims", "claims.csv"))
    }

    fn list(&self) -> Result<Exit> {
        let text = if self.output.json {
            let studies = STUDIES
                .iter()
                .map(|study| serde_json::json!({ "name": study.name, "about": study.about }));
            format!("{:#}\n", serde_json::json!({ "studies": Vec::from_iter(studies) }))
        } else {
            STUDIES.iter().map(|study| format!("{:<18}{}\n", study.name, study.about)).collect()
        };
        console::print(text.as_bytes())?;
        Ok(Exit::Done)
    }
}
