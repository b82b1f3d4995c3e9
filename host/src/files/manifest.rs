//! run.json: what wrote a folder, and which of its files are that run's.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use hcpinn_problem::error::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

const FORMAT: u64 = 1;

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Whether a name is that of an entry in a folder, and no path to elsewhere.
pub fn is_bare_name(name: &str) -> bool {
    Path::new(name).file_name().is_some_and(|last| last == name)
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    format: u64,
    #[serde(default)]
    pub version: String,
    pub command: String,
    #[serde(default)]
    pub settings: Json,
    /// By the name of each one's copy.
    #[serde(default)]
    pub inputs: BTreeMap<String, InputRecord>,
    /// The hash of each file, taken without `seconds`.
    #[serde(default)]
    pub outputs: BTreeMap<String, String>,
    /// Files of earlier runs that were left in place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<String>,
    /// The hash of each of those, as it was written.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub kept_sha256: BTreeMap<String, String>,
    /// Inputs that the user had put where their copies go. They stay the user's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub originals: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct InputRecord {
    pub sha256: String,
    /// Where it was read, if it was too large to copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

impl Manifest {
    pub const NAME: &str = "run.json";

    pub(super) fn new(command: &str) -> Self {
        Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            command: command.into(),
            settings: Json::Null,
            inputs: BTreeMap::new(),
            outputs: BTreeMap::new(),
            kept: Vec::new(),
            kept_sha256: BTreeMap::new(),
            originals: Vec::new(),
        }
    }

    /// The folder's manifest, if it has one.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(Self::NAME);
        match fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map(Some).map_err(|_| {
                Error::input(format!("`{}` was not written by hcpinn", path.display()))
            }),
            Err(cause)
                if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&cause.kind()) =>
            {
                Ok(None)
            }
            Err(cause) => {
                Err(Error::surroundings(format!("cannot read `{}`: {cause}", path.display())))
            }
        }
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        format!("{:#}\n", serde_json::json!(self)).into_bytes()
    }

    /// The files that belong to the run. A manifest can claim only what lies beside it.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let copies =
            self.inputs.iter().filter(|(_, input)| input.path.is_none()).map(|(name, _)| name);
        let names = copies.chain(self.outputs.keys()).chain(&self.kept).map(String::as_str);
        names.filter(|name| is_bare_name(name))
    }

    /// Those files, each with its hash if that is recorded.
    pub(super) fn hashes(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.files().map(|name| {
            let hash = self.outputs.get(name).or(self.kept_sha256.get(name));
            (name, hash.or(self.inputs.get(name).map(|input| &input.sha256)).map(String::as_str))
        })
    }
}
