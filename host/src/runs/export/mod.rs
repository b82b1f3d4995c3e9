//! Runs `export`.

mod checks;
mod made;
mod record;
mod simulators;

pub use checks::doubt;
pub use made::Made;
pub use record::{Record, Settings};

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use hcpinn_model::Model;
use hcpinn_problem::error::{Error, Result};
use hcpinn_solver::{FitCache, NoCache};
use serde_json::{Value as Json, json};

use super::copies::MODEL_COPY;
use crate::files::{Folder, Input, sha256};
use record::SUMMARY;

pub struct Finished {
    pub summary: Json,
    /// The main figures by name, for people to read.
    pub facts: Vec<(&'static str, String)>,
    /// Why nothing was written.
    pub refusal: Option<checks::Refusal>,
}

/// Makes each export of a record again, from the copies of their models. It fits every network anew, as a cached one would prove nothing.
pub fn repeat(record: &Record, copies: &BTreeMap<String, Input>, out: &Path) -> Result<()> {
    let missing = || Error::input("it records no model");
    for earlier in &record.earlier {
        let model = copies.values().find(|copy| sha256(&copy.bytes) == earlier.model_sha256);
        run(model.ok_or_else(missing)?, &earlier.settings, out, &NoCache)?;
    }
    run(copies.get(MODEL_COPY).ok_or_else(missing)?, &record.latest, out, &NoCache).map(drop)
}

pub fn run(
    file: &Input,
    settings: &Settings,
    out: &Path,
    cache: &dyn FitCache,
) -> Result<Finished> {
    let started = Instant::now();
    let model = Model::from_bytes(&file.bytes, &file.name)?;
    let Made { files, mut summary, mut facts, refusal } =
        Made::new(&model, &file.bytes, settings, cache)?;
    if refusal.is_some() {
        summary["files"] = json!([]);
        return Ok(Finished { summary, facts, refusal });
    }

    let names = Vec::from_iter(files.iter().map(|file| file.0.clone()));
    let claimed = Vec::from_iter(names.iter().map(String::as_str).chain([SUMMARY]));
    let mut folder = Folder::claim(out, "export", &claimed)?;
    for (name, bytes) in &files {
        folder.add(name, bytes)?;
        facts.push(("wrote", out.join(name).display().to_string()));
    }
    let summary = folder.add_summary(summary, started)?;
    let record = record::carry_over(&mut folder, file, settings, &names)?;
    folder.commit(json!(record))?;
    Ok(Finished { summary, facts, refusal })
}
