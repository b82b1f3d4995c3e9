//! `hcpinn export`.

use std::path::{Path, PathBuf};

use clap::Args;
use hcpinn_chip::{Arithmetic, Target, dependency_line};
use hcpinn_problem::error::{Error, Result};

use super::chip::Chip;
use super::output::{Output, listing};
use super::{Exit, console};
use crate::files::{CacheFolder, Input};
use crate::runs::export::{self, Settings};

/// Write a model as Rust, as C or as bytes, for a microcontroller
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
    /// Write it even if the model's verdict is `failed`, or the export's own error is above 5e-2
    #[arg(long)]
    allow_failed: bool,
    #[command(flatten)]
    chip: Chip,
    #[command(flatten)]
    output: Output,
}

impl Export {
    pub(super) fn run(self) -> Result<Exit> {
        let settings = Settings {
            to: match self.to {
                Target::Rust if self.standalone => Target::Standalone,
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
