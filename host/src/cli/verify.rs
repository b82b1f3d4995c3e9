//! `hcpinn verify`.

use std::path::PathBuf;

use clap::Args;
use hcpinn_problem::error::Result;
use serde_json::json;

use super::progress::Progress;
use super::{Exit, console};
use crate::verify::Recorded;

/// Run again what wrote a folder, and check that every file comes out the same
#[derive(Args)]
#[command(after_help = "Example:\n  hcpinn verify out/diffusion2d-solve")]
pub struct Verify {
    /// The output folder of any command
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[arg(from_global)]
    quiet: bool,
}

impl Verify {
    pub(super) fn run(self) -> Result<Exit> {
        let recorded = Recorded::read(&self.folder)?;
        let shown = self.folder.display();
        let version = &recorded.manifest.version;
        let ours = env!("CARGO_PKG_VERSION");
        if version != ours {
            console::warn(&format!(
                "`{shown}` is from version {version}, and this is {ours}; only one version promises the same bits"
            ));
        }
        let difference = recorded.first_difference(&Progress::start(self.quiet))?;
        if let Some(difference) = &difference {
            console::tell(&format!("error: `{shown}` differs from a new run: {difference}"));
        }
        if self.json {
            let result = json!({ "same": difference.is_none(), "difference": difference, "version": version });
            console::print(format!("{result:#}\n").as_bytes())?;
        } else if difference.is_none() && !self.quiet {
            console::print(
                format!(
                    "verified: a new run of `{}` gives the same files as `{shown}`\n",
                    recorded.manifest.command
                )
                .as_bytes(),
            )?;
        }
        Ok(if difference.is_none() { Exit::Done } else { Exit::CheckFailed })
    }
}
