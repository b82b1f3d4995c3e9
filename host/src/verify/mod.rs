//! Runs again what a folder records.

mod compare;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::error::{Error, Fault, Result};
use crate::files::{Input, Manifest, sha256};
use crate::runs::{self, Case};
use crate::study::{self, Study};
use crate::train::Observer;

pub struct Recorded {
    folder: PathBuf,
    pub manifest: Manifest,
}

impl Recorded {
    pub fn read(folder: &Path) -> Result<Self> {
        let manifest = Manifest::read(folder)?.ok_or_else(|| {
            Error::input(format!("`{}` has no {}", folder.display(), Manifest::NAME))
                .help("give a folder that hcpinn wrote")
        })?;
        Ok(Self { folder: folder.into(), manifest })
    }

    /// Says where the folder first differs from a new run, which is made in a temporary one.
    pub fn first_difference(&self, observer: &dyn Observer) -> Result<Option<String>> {
        if self.manifest.outputs.is_empty() {
            return Err(self
                .unrepeatable("it is not finished")
                .help("run its command again, without `--shard`"));
        } else if self.manifest.settings["interrupted"] == true {
            return Err(self
                .unrepeatable("it was interrupted")
                .help("verify a run that went to its end"));
        }
        let mut inputs = BTreeMap::new();
        for (copy, record) in &self.manifest.inputs {
            let path = record.path.as_ref().map_or(self.folder.join(copy), PathBuf::from);
            let input = Input::table(&path).map_err(|_| {
                self.unrepeatable(&format!("its input `{}` cannot be read", path.display()))
            })?;
            if sha256(&input.bytes) != record.sha256 {
                return Ok(Some(format!("its input `{}` has changed", path.display())));
            }
            inputs.insert(copy.clone(), input);
        }
        let scratch = tempfile::tempdir().map_err(|cause| {
            self.unrepeatable(&format!("there is no room for a temporary folder ({cause})"))
        })?;
        self.repeat(inputs, scratch.path(), observer).map_err(|error| match error.fault() {
            Fault::Input => self.unrepeatable(&error.brief()),
            _ => error,
        })?;
        observer.check()?;
        compare::folders(&self.folder, scratch.path())
    }

    fn repeat(
        &self,
        inputs: BTreeMap<String, Input>,
        out: &Path,
        observer: &dyn Observer,
    ) -> Result<()> {
        let settings = &self.manifest.settings;
        let case =
            |inputs| Case::recorded(field(&settings["name"])?, field(&settings["set"])?, inputs);
        match self.manifest.command.as_str() {
            "solve" if study::is_run(&self.manifest) => {
                study::repeat_run(case(inputs)?, out, observer)
            }
            "solve" => runs::solve::run(&case(inputs)?, out, observer).map(drop),
            "kernel" => runs::kernel::run(&case(inputs)?, field(&settings["rate"])?, out).map(drop),
            "advise" => runs::advise::run(&case(inputs)?, out, observer).map(drop),
            "sweep" => study::sweep(
                &case(inputs)?,
                &field::<Vec<_>>(&settings["vary"])?,
                out,
                None,
                observer,
            )
            .map(drop),
            "study" => Study::named(&field::<String>(&settings["name"])?)?
                .run(
                    field(&settings["quick"])?,
                    field::<Option<PathBuf>>(&settings["data"])?.as_deref(),
                    out,
                    None,
                    observer,
                )
                .map(drop),
            "depth" => runs::depth::run(&field(settings)?, &inputs, out, observer).map(drop),
            "export" => {
                let model = inputs
                    .into_values()
                    .next()
                    .ok_or_else(|| Error::input("it records no model"))?;
                runs::export::run(&model, &field(settings)?, out).map(drop)
            }
            command => Err(Error::input(format!("this version has no command `{command}`"))),
        }
    }

    fn unrepeatable(&self, why: &str) -> Error {
        Error::surroundings(format!("cannot repeat the run in `{}`: {why}", self.folder.display()))
    }
}

fn field<T: DeserializeOwned>(json: &Json) -> Result<T> {
    T::deserialize(json)
        .map_err(|cause| Error::input(format!("its settings are damaged ({cause})")))
}
