//! Work that takes many runs: sweeps over a user's settings, and the papers' studies.

mod batch;
mod claims;
mod depth;
mod experiments;
mod findings;
mod hard_constraint;
mod images;
mod lab;
mod latex;
mod over;
mod solved;
mod sweep;
mod sweep_plots;
mod vary;

pub use batch::Shard;
pub use solved::{is_run, repeat_run};
pub use sweep::sweep;

use std::path::Path;
use std::time::Instant;

use hcpinn_problem::error::{Error, Result, quoted_list};
use hcpinn_problem::table::Table;
use hcpinn_solver::Observer;
use serde_json::{Value as Json, json};

use batch::{Batch, Halt};
use findings::Findings;
use hard_constraint::*;
use lab::Lab;

/// What a sweep or a study has to tell when it ends.
pub struct Outcome {
    pub summary: Json,
    /// The main results; a shard has none.
    pub table: Option<Table>,
    /// How much was done now, and how much before.
    pub tally: String,
    /// About the folder and not the results, so they have no place in the summary.
    pub warnings: Vec<String>,
}

pub struct Study {
    pub name: &'static str,
    pub about: &'static str,
    conduct: fn(&Lab) -> std::result::Result<Findings, Halt>,
}

pub const STUDIES: &[Study] = &[
    seeds::STUDY,
    widths::STUDY,
    layers::STUDY,
    activations::STUDY,
    trial_kernel::STUDY,
    residual_kernel::STUDY,
    dynamics::STUDY,
    diffusion::LINE,
    diffusion::SQUARE,
    diffusion::CUBE,
    depth::sine::STUDY,
    depth::gaussian::STUDY,
    depth::spectrum::STUDY,
    depth::invariance::STUDY,
    depth::images::STUDY,
    experiments::soft_constraints::STUDY,
    experiments::deep_or_wide::STUDY,
    experiments::tuned_boundary::STUDY,
];

impl Study {
    pub fn named(name: &str) -> Result<&'static Self> {
        let names = || STUDIES.iter().map(|study| study.name);
        STUDIES.iter().find(|study| study.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            Error::input(format!("unknown study `{name}`")).suggest(
                name,
                names(),
                format!("choose from {}", quoted_list(names())),
            )
        })
    }

    /// `data` is the folder of the images, for the study that has some.
    pub fn run(
        &self,
        is_quick: bool,
        data: Option<&Path>,
        out: &Path,
        shard: Option<Shard>,
        observer: &dyn Observer,
    ) -> Result<Outcome> {
        let started = Instant::now();
        let images = match self.name == depth::images::STUDY.name {
            true => Some(images::Images::read(data, is_quick)?),
            false if data.is_some() => {
                return Err(Error::input(format!("`{}` reads no data", self.name))
                    .help("leave out `--data`"));
            }
            false => None,
        };
        let batch = Batch::open(out, "study", &findings::FILES, shard, observer)?;
        let lab = Lab { batch, is_quick, images };
        let findings = match (self.conduct)(&lab) {
            Ok(findings) => findings,
            Err(halt) => return lab.batch.halted(halt),
        };
        let tally = lab.batch.tally();
        let mut folder = lab.batch.folder;
        let (summary, table) = findings.write(&mut folder, self, is_quick)?;
        let summary = folder.add_summary(summary, started)?;
        folder.commit(json!({ "name": self.name, "quick": is_quick, "data": data.map(Path::to_string_lossy) }))?;
        Ok(Outcome { summary, table: Some(table), tally, warnings: Vec::new() })
    }
}
