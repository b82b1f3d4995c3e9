//! `hcpinn completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use hcpinn_problem::error::Result;

use super::{Arguments, Exit, console};

/// Print the script that completes commands and flags in a shell
#[derive(Args)]
#[command(after_help = "Example:\n  source <(hcpinn completions bash)")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "hcpinn", &mut script);
        console::print(&script).map(|()| Exit::Done)
    }
}
