//! The flags that say where a command's results go.

use std::path::{Path, PathBuf};

use clap::Args;
use hcpinn_problem::error::Result;
use serde_json::Value as Json;

use super::console;

#[derive(Args)]
pub struct Output {
    /// The folder for the results [default: out/INPUT-COMMAND]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print summary.json, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
    #[arg(from_global)]
    pub quiet: bool,
}

impl Output {
    pub fn folder(&self, input: &str, command: &str) -> PathBuf {
        self.out.clone().unwrap_or_else(|| Path::new("out").join(format!("{input}-{command}")))
    }

    /// Tells the summary's warnings, and prints it or the text for people, as the flags ask.
    pub fn print(&self, summary: &Json, text: &str) -> Result<()> {
        summary["warnings"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Json::as_str)
            .for_each(console::warn);
        match (self.json, self.quiet) {
            (true, _) => console::print(format!("{summary:#}\n").as_bytes()),
            (false, false) => console::print(text.as_bytes()),
            (false, true) => Ok(()),
        }
    }
}

/// Named values, one to a line.
pub fn listing(rows: &[(&str, String)]) -> String {
    rows.iter().map(|(name, value)| format!("  {name:<19}{value}\n")).collect()
}

/// The row of a listing that says where a file is.
pub fn location<'a>(name: &'a str, folder: &Path, file: &str) -> (&'a str, String) {
    (name, folder.join(file).display().to_string())
}
