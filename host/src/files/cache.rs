//! The folder beside a model that keeps the networks fitted to it.

use std::fs;
use std::path::{Path, PathBuf};

use hcpinn_model::Model;
use hcpinn_solver::FitCache;

use super::{Input, sha256, write_whole};

const NAME: &str = ".hcpinn-cache";

/// An entry is named by the hash of all that its fit depends on. It holds a checksum, and then numbers.
pub struct CacheFolder {
    /// A model that comes through a pipe has none.
    folder: Option<PathBuf>,
    program: String,
}

impl CacheFolder {
    pub fn beside(model: &Path) -> Self {
        let model = fs::canonicalize(model).ok().filter(|model| model.is_file());
        // Two builds from source may have one version, and fit differently.
        let build = std::env::current_exe().and_then(fs::metadata).ok();
        let build = build.map(|file| (file.len(), file.modified().ok()));
        Self {
            folder: model.map(|model| model.with_file_name(NAME)),
            program: format!("{} {build:?}", env!("CARGO_PKG_VERSION")),
        }
    }

    fn entry_name(&self, model: &Model, settings: &str) -> String {
        sha256(format!("{} {} {settings}", self.program, sha256(&model.to_bytes())).as_bytes())
    }
}

/// It covers the name, so that an entry is of no use under another.
fn checksum(name: &str, numbers: &[u8]) -> String {
    sha256(&[name.as_bytes(), numbers].concat())
}

impl FitCache for CacheFolder {
    fn read(&self, model: &Model, settings: &str) -> Option<Vec<f64>> {
        let name = self.entry_name(model, settings);
        let entry = Input::model(&self.folder.as_ref()?.join(&name)).ok()?;
        let (stored, numbers) = entry.bytes.split_at_checked(name.len())?;
        (stored == checksum(&name, numbers).as_bytes())
            .then(|| numbers.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
    }

    /// A failure only costs the next call its time, and so is not reported.
    fn write(&self, model: &Model, settings: &str, numbers: &[f64]) {
        let Some(folder) = &self.folder else { return };
        let name = self.entry_name(model, settings);
        let numbers = Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes()));
        if fs::create_dir(folder).is_ok() {
            write_whole(folder, ".gitignore", b"*\n").ok();
        }
        write_whole(folder, &name, &[checksum(&name, &numbers).as_bytes(), &numbers].concat()).ok();
    }
}
