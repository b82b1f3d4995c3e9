//! Runs again what a folder records.

mod compare;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hcpinn_problem::error::{Error, Fault, Result};
use hcpinn_solver::{NoCache, Observer};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::files::{Input, Manifest, is_bare_name, sha256};
use crate::runs::{self, Case};
use crate::study::{self, Study};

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
                self.unrepeatable(&format!("its input `{}` cannot be read", path.display())).help(
                    "an input too large to copy is sought from the folder that the command ran in",
                )
            })?;
            if sha256(&input.bytes) != record.sha256 {
                return Ok(Some(format!("its input `{}` has changed", path.display())));
            }
            inputs.insert(copy.clone(), input);
        }
        let scratch = tempfile::tempdir().map_err(|cause| {
            self.unrepeatable(&format!("there is no room for a temporary folder ({cause})"))
        })?;
        for run in self.runs() {
            let Ok(recorded) = Self::read(&self.folder.join(&run)) else {
                return Ok(Some(format!("{run} is missing")));
            };
            if let Some(difference) = recorded.first_difference(observer)? {
                let is_older = recorded.manifest.version != self.manifest.version;
                let version = if is_older {
                    format!(" (from version {})", recorded.manifest.version)
                } else {
                    String::new()
                };
                return Ok(Some(format!("in {run}{version}, {difference}")));
            }
            recorded
                .copy_to(&scratch.path().join(&run))
                .map_err(|cause| self.unrepeatable(&format!("cannot copy {run}: {cause}")))?;
        }
        self.repeat(inputs, scratch.path(), observer).map_err(|error| match error.fault() {
            Fault::Input => self.unrepeatable(&error.brief()),
            _ => error,
        })?;
        observer.check()?;
        let difference = compare::folders(&self.folder, scratch.path())?;
        let is_unchecked =
            |name: &&String| self.folder.join(name).exists() && !scratch.path().join(name).exists();
        match self.manifest.kept.iter().find(is_unchecked) {
            Some(name) if difference.is_none() => Err(self
                .unrepeatable(&format!("it has no record of the export that wrote `{name}`"))
                .help("make that export again, or delete its files")),
            _ => Ok(difference),
        }
    }

    /// The runs behind a sweep's or a study's table. An earlier call may have made them, so each is
    /// verified from its own record, and the tables are then made from those.
    fn runs(&self) -> BTreeSet<String> {
        let table = csv::Reader::from_path(self.folder.join("runs.csv"))
            .ok()
            .filter(|_| self.manifest.outputs.contains_key("runs.csv"));
        let names = table
            .into_iter()
            .flat_map(csv::Reader::into_records)
            .flatten()
            .filter_map(|row| row.get(0).map(String::from));
        names.filter(|name| is_bare_name(name)).collect()
    }

    fn copy_to(&self, folder: &Path) -> std::io::Result<()> {
        std::fs::create_dir(folder)?;
        self.manifest
            .files()
            .chain([Manifest::NAME])
            .try_for_each(|name| std::fs::copy(self.folder.join(name), folder.join(name)).map(drop))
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
                study::repeat_run(case(inputs)?, settings, out, observer)
            }
            "solve" => runs::solve::run(&case(inputs)?, out, observer).map(drop),
            "kernel" => runs::kernel::run(&case(inputs)?, field(&settings["rate"])?, out, &NoCache)
                .map(drop),
            "advise" => {
                // An earlier release took one seed, and did not say so.
                let seeds = field::<Option<usize>>(&settings["seeds"])?.unwrap_or(1);
                runs::advise::run(&case(inputs)?, seeds, out, observer).map(drop)
            }
            "sweep" => study::sweep(
                &case(inputs)?,
                &field::<Vec<_>>(&settings["vary"])?,
                field::<Option<String>>(&settings["over"])?.as_deref(),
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
            "export" => runs::export::repeat(&field(settings)?, &inputs, out),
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
