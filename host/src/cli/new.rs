//! `hcpinn new`.

use std::path::{Path, PathBuf};

use clap::Args;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::table::Table;

use super::{Exit, console};
use crate::files::write_new;
use crate::starter;

/// Write a commented problem file to start from; with no name, list the built-in examples
#[derive(Args)]
#[command(after_help = "Example:\n  hcpinn new rod --from heat_convective")]
pub struct New {
    /// The file to write, with or without `.toml`
    name: Option<PathBuf>,
    /// The example to start from [default: the one called NAME, or else diffusion2d]
    #[arg(long, value_name = "EXAMPLE", requires = "name")]
    from: Option<String>,
    #[arg(from_global)]
    quiet: bool,
}

impl New {
    pub(super) fn run(self) -> Result<Exit> {
        let Some(mut path) = self.name else {
            let examples = Vec::from_iter(starter::examples());
            let table = Table::of(&examples)
                .column("example", |row| row.0)
                .column("what it is", |row| row.1);
            return console::print(console::table(&table.finish()).as_bytes()).map(|()| Exit::Done);
        };
        if path.extension().is_none_or(|extension| extension != "toml") {
            path.as_mut_os_string().push(".toml");
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let files = starter::files(&name, self.from.as_deref())?;
        let files = Vec::from_iter(
            files.into_iter().map(|(extension, text)| (path.with_extension(extension), text)),
        );
        if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
            return Err(Error::input(format!("`{}` is there already", taken.display()))
                .help("choose another name, or move that file"));
        }
        files.iter().try_for_each(|(path, text)| write_new(path, text.as_bytes()))?;
        if !self.quiet {
            console::print(next_step(&path).as_bytes())?;
        }
        Ok(Exit::Done)
    }
}

fn next_step(path: &Path) -> String {
    format!("wrote {0}; next, run `hcpinn solve {0}`\n", path.display())
}
