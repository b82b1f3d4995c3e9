//! What a study has to work with.

use std::path::Path;

use hcpinn_problem::error::Result;
use hcpinn_solver::Observer;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::batch::{Batch, Halt, Job};
use super::images::Images;
use crate::files::{sha256, write_whole};

pub struct Lab<'a> {
    pub batch: Batch<'a>,
    pub is_quick: bool,
    pub images: Option<Images>,
}

impl Lab<'_> {
    /// A size for the paper's scale, or for `--quick`.
    pub fn size<T>(&self, full: T, quick: T) -> T {
        if self.is_quick { quick } else { full }
    }

    /// Takes a measurement for each setting, one after another, and keeps each in a file.
    pub fn measure_all<S: Serialize + Sync, R: Serialize + DeserializeOwned + Send>(
        &self,
        settings: &[S],
        measure: impl Fn(&S, &dyn Observer) -> Result<R> + Sync,
    ) -> std::result::Result<Vec<R>, Halt> {
        self.batch.run(
            &Vec::from_iter(settings.iter().map(|setting| Part { setting, measure: &measure })),
            1,
        )
    }
}

type Measure<'a, S, R> = dyn Fn(&S, &dyn Observer) -> Result<R> + Sync + 'a;

struct Part<'a, S, R> {
    setting: &'a S,
    measure: &'a Measure<'a, S, R>,
}

impl<S: Serialize, R> Part<'_, S, R> {
    /// Another version measures again, so that these files need no stable format.
    fn name(&self) -> String {
        let identity = json!([env!("CARGO_PKG_VERSION"), self.setting]).to_string();
        format!("part-{}.json", &sha256(identity.as_bytes())[..12])
    }
}

impl<S: Serialize + Sync, R: Serialize + DeserializeOwned + Send> Job for Part<'_, S, R> {
    type Result = R;

    fn recall(&self, folder: &Path) -> Option<R> {
        serde_json::from_slice(&std::fs::read(folder.join(self.name())).ok()?).ok()
    }

    fn work(&self, folder: &Path, observer: &dyn Observer) -> Result<R> {
        let result = (self.measure)(self.setting, observer)?;
        write_whole(folder, &self.name(), json!(result).to_string().as_bytes())?;
        Ok(result)
    }
}
