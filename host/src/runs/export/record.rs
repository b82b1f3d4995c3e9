//! What run.json keeps of each export in a folder, so that `verify` can repeat them all. Several may
//! share one, to be built into one program.

use std::path::Path;

use hcpinn_chip::{Request, Target};
use hcpinn_core::Math;
use hcpinn_problem::error::Result;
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
}

impl Settings {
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
