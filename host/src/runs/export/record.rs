//! What run.json keeps of each export in a folder, so that `verify` can repeat them all. Several may
//! share one, to be built into one program.

use std::collections::BTreeMap;
use std::path::Path;

use hcpinn_chip::{Project, Request, Target};
use hcpinn_core::Math;
use hcpinn_model::Model;
use hcpinn_problem::error::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::files::{Folder, Input, Manifest, sha256};
use crate::runs::copies::MODEL_COPY;

pub const SUMMARY: &str = "summary.json";

#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    pub to: Target,
    pub name: String,
    #[serde(flatten)]
    pub request: Request,
    pub fast_math: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allow_failed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<Project>,
    /// The signals that a state space is about.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub at: BTreeMap<String, f64>,
}

impl Settings {
    /// Refuses what cannot be made of a model. An FMU takes any step, so it gets one where none is given.
    pub fn completed(&self, model: &Model) -> Result<Self> {
        const STEPS_OF_AN_FMU: f64 = 1000.0;
        let mut settings = self.clone();
        let span = model.problem.signals.as_ref().map(|signals| signals.time.length());
        if self.to != Target::StateSpace && !self.at.is_empty() {
            return Err(Error::input("only a state space is made about some signals")
                .help("leave out `--at`, or use `--to state-space`"));
        }
        if matches!(self.to, Target::StateSpace | Target::Fmu) && span.is_none() {
            return Err(Error::input("this model has no signals, so a simulator has nothing to drive it with")
                .help("declare what changes while the device runs, as in `power = { signal = [0, 5] }`, and solve again"));
        }
        if self.to == Target::Fmu {
            settings.request.step = self.request.step.or(span.map(|span| span / STEPS_OF_AN_FMU));
        }
        self.to.check(&self.name, &settings.request, self.math(), self.project)?;
        if self.to != Target::StateSpace {
            settings.request.check(model)?;
        }
        Ok(settings)
    }

    pub fn math(&self) -> Math {
        if self.fast_math { Math::Fast } else { Math::Exact }
    }
}

/// The `settings` of run.json.
#[derive(Serialize, Deserialize)]
pub struct Record {
    #[serde(flatten)]
    pub latest: Settings,
    /// The oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Earlier>,
}

#[derive(Serialize, Deserialize)]
pub struct Earlier {
    #[serde(flatten)]
    pub settings: Settings,
    pub model_sha256: String,
    pub files: Vec<String>,
}

/// Records the new export's model, and carries over each earlier export that its files do not replace.
pub fn carry_over(
    folder: &mut Folder,
    model: &Input,
    latest: &Settings,
    files: &[String],
) -> Result<Record> {
    folder.add_input(MODEL_COPY, model)?;
    let mut record = Record { latest: latest.clone(), earlier: Vec::new() };
    let Some(manifest) = Manifest::read(folder.path())? else { return Ok(record) };
    for earlier in exports_in(&manifest) {
        let is_replaced = earlier.files.iter().any(|name| files.contains(name));
        let is_deleted = earlier.files.iter().all(|name| !folder.path().join(name).exists());
        if is_replaced || is_deleted {
            continue;
        }
        if earlier.model_sha256 != sha256(&model.bytes) {
            // Without its model it cannot be repeated, and `verify` will say so.
            let Some(its_model) = recorded_model(folder.path(), &manifest, &earlier.model_sha256)
            else {
                continue;
            };
            folder.add_input(
                &format!("input-model-{:.12}.safetensors", earlier.model_sha256),
                &its_model,
            )?;
        }
        record.earlier.push(earlier);
    }
    folder.keep_earlier(|name| !manifest.inputs.contains_key(name));
    Ok(record)
}

/// The oldest first.
fn exports_in(manifest: &Manifest) -> Vec<Earlier> {
    let Ok(Record { latest, mut earlier }) = Record::deserialize(&manifest.settings) else {
        return Vec::new();
    };
    earlier.extend(manifest.inputs.get(MODEL_COPY).map(|model| Earlier {
        settings: latest,
        model_sha256: model.sha256.clone(),
        files: manifest.outputs.keys().filter(|&name| name != SUMMARY).cloned().collect(),
    }));
    earlier
}

fn recorded_model(folder: &Path, manifest: &Manifest, hash: &str) -> Option<Input> {
    let (copy, input) = manifest.inputs.iter().find(|(_, input)| input.sha256 == hash)?;
    let path = input.path.as_ref().map_or(folder.join(copy), Into::into);
    Input::model(&path).ok().filter(|model| sha256(&model.bytes) == hash)
}
