//! `hcpinn export`.

use std::path::{Path, PathBuf};

use clap::Args;
use hcpinn_chip::{Arithmetic, Project, Target, dependency_line};
use hcpinn_problem::error::{Error, Result};

use super::chip::Chip;
use super::output::{Output, listing};
use super::{Exit, console};
use crate::files::{CacheFolder, Input};
use crate::runs::export::{self, Settings};

/// Write a model for a microcontroller, as Rust, C or bytes; or for a simulator
#[derive(Args)]
#[command(
    after_help = "Example:\n  hcpinn export out/heat-solve/model.safetensors --to c --name heat --max-error 1e-4 --smallest"
)]
pub struct Export {
    /// A model.safetensors that `solve` wrote
    model: PathBuf,
    /// What to write
    #[arg(long, value_parser = super::choices::target())]
    to: Target,
    /// The name of the files, and the prefix of the C functions
    #[arg(long, default_value = "model")]
    name: String,
    /// The precision to compute in
    #[arg(long, default_value = "f32", value_parser = super::choices::precision())]
    precision: Arithmetic,
    /// `fast` takes the elementary functions from micromath, to two or three digits
    #[arg(long, default_value = "exact", value_parser = ["exact", "fast"])]
    math: String,
    /// For Rust: one file that needs libm at most
    #[arg(long)]
    standalone: bool,
    /// Also write what makes the folder a library of that kind
    #[arg(long, value_name = "KIND", value_parser = super::choices::project())]
    project: Option<Project>,
    /// For a state space: the signals whose settled state it is about, as in fan=0.5,current=10. Others are in the middle of their ranges
    #[arg(long, value_name = "NAME=VALUE", value_delimiter = ',', value_parser = named_value)]
    at: Vec<(String, f64)>,
    /// Write it even if the model's verdict is `failed`, or the export's own error is above 5e-2
    #[arg(long)]
    allow_failed: bool,
    #[command(flatten)]
    chip: Chip,
    #[command(flatten)]
    output: Output,
}

fn named_value(text: &str) -> std::result::Result<(String, f64), &'static str> {
    let named = text
        .split_once('=')
        .and_then(|(name, value)| Some((name.trim().into(), value.trim().parse().ok()?)));
    named.ok_or("give a signal and its value, as in `fan=0.5`")
}

impl Export {
    pub(super) fn run(self) -> Result<Exit> {
        let settings = Settings {
            to: match self.to {
                Target::Rust
                    if self.standalone || (self.project.is_some() && self.math != "fast") =>
                {
                    Target::Standalone
                }
                Target::Blob if self.standalone => {
                    return Err(Error::input("a blob cannot stand alone, as the core reads it")
                        .help("use `--to rust` or `--to c`"));
                }
                other => other,
            },
            name: self.name,
            request: self.chip.request(self.precision),
            fast_math: self.math == "fast",
            allow_failed: self.allow_failed,
            project: self.project,
            at: self.at.into_iter().collect(),
        };
        let out = self
            .output
            .folder(&self.model.file_stem().unwrap_or_default().to_string_lossy(), "export");
        let mut finished = export::run(
            &Input::model(&self.model)?,
            &settings,
            &out,
            &CacheFolder::beside(&self.model),
        )?;
        // Built from a checkout, the core that matches is the one beside it. No file may say where that is.
        let core = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("core");
        if let Some(fact) = finished.facts.iter_mut().find(|fact| fact.1 == dependency_line(None)) {
            fact.1 = dependency_line(core.to_str().filter(|_| core.join("Cargo.toml").is_file()));
        }
        self.output.print(&finished.summary, &listing(&finished.facts))?;
        let Some(refusal) = finished.refusal else { return Ok(Exit::Done) };
        console::tell(&refusal.error("add `--allow-failed`").to_string());
        Ok(Exit::CheckFailed)
    }
}
