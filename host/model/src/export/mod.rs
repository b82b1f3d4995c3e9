//! A model as source or as bytes, for a microcontroller.

mod accuracy;
mod blob;
mod c;
mod footprint;
mod names;
mod rust;
mod savings;
mod source;
mod surrogate;

pub use accuracy::Accuracy;
pub use footprint::Footprint;
pub use names::identifier;
pub use savings::instructions_saved;
pub use surrogate::{Origin, Surrogate};

use hcpinn_core::Real;
use hcpinn_problem::error::Result;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// A no_std module on hcpinn-core
    Rust,
    /// C99 with no dependencies
    C,
    /// Bytes that hcpinn-core loads at run time
    Blob,
}

/// What a target makes of a model.
pub struct Exported {
    /// Each file's extension, and its contents.
    pub files: Vec<(&'static str, Vec<u8>)>,
    pub footprint: Footprint,
    /// What a project needs in order to use the files, by name.
    pub usage: Vec<(&'static str, String)>,
    /// How far its results may be from the core's, over the largest value.
    pub difference: f64,
}

impl Target {
    pub fn export<T: Real>(self, surrogate: &Surrogate<T>) -> Result<Exported> {
        match self {
            Self::Rust => Ok(rust::export(surrogate)),
            Self::C => c::export(surrogate),
            Self::Blob => blob::export(surrogate),
        }
    }
}

/// The line for a firmware's Cargo.toml, with the core from a folder or else from the registry.
pub fn dependency_line(folder: Option<&str>) -> String {
    let version = concat!(env!("CARGO_PKG_VERSION_MAJOR"), ".", env!("CARGO_PKG_VERSION_MINOR"));
    let path =
        folder.map(|folder| format!("path = {}, ", serde_json::json!(folder))).unwrap_or_default();
    format!("hcpinn-core = {{ version = \"{version}\", {path}default-features = false }}")
}
