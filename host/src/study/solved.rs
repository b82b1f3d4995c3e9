//! One run of a sweep or a study: a folder that `solve` could have written, and the untrained Kr.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Instant;

use hcpinn_analysis::{Kernels, Kind, Summary, thinned};
use hcpinn_model::{Verdict, VerdictWords};
use hcpinn_problem::Value;
use hcpinn_problem::error::{Error, Fault, Result};
use hcpinn_problem::table::{Cell, Columns};
use hcpinn_solver::Observer;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::batch::{Batch, Halt, Job};
use crate::files::{Folder, Manifest, sha256};
use crate::runs::{Case, Loaded, solve};

const PREFIX: &str = "run-";
const UNTRAINED: &str = "untrained.json";
/// The setting that stands for `Case::is_swept`.
const SWEPT: &str = "may_tile";
const HASH_DIGITS: usize = 12;
const LONGEST_LABEL: usize = 48;
const KERNEL_POINTS: usize = 2500;
const SUMMARY_KEYS: [&str; 12] = [
    "verdict",
    "loss",
    "holdout_residual",
    "estimated_error",
    "estimated_max_error",
    "condition_error",
    "relative_l2_error",
    "iterations",
    "tiles",
    "join_error",
    "model_sha256",
    "seconds",
];

pub struct Run {
    pub case: Case,
    /// The folder's name. It ends in a hash of everything that decides the result.
    name: String,
}

/// What was known before training.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Untrained {
    kr: Option<Summary>,
    /// Why the run could not start.
    refusal: Option<String>,
}

#[derive(Clone)]
pub struct Solved {
    pub name: String,
    /// Of the program that ran it.
    pub version: String,
    summary: Json,
    untrained: Untrained,
}

impl Run {
    /// `label` tells people which run this is. Unless the case says otherwise, its network does not adapt.
    /// `may_tile` lets it use tiles all the same.
    pub fn new(mut case: Case, label: &str, may_tile: bool) -> Result<Self> {
        let document = |case: &Case| Value::read(&case.file.text()?, &case.overrides);
        let training = &document(&case)?.to_json()["training"];
        if training["adapt"].is_null() && (training.is_null() || training.is_object()) {
            case.overrides.push("training.adapt=false".into());
            case.is_swept |= may_tile;
        }
        let document = document(&case)?;
        let mut identity = canonical(document.to_json()).to_string().into_bytes();
        // A problem that cannot be read is refused when its turn comes.
        if let Ok((problem, tables)) = case.problem() {
            let files = [case.points_file(&problem), case.data_file(&problem)]
                .into_iter()
                .flatten()
                .flatten();
            identity.extend(
                files.chain(tables.into_iter().map(|table| table.1)).flat_map(|file| file.bytes),
            );
        }
        let words = label
            .split(|c: char| !(c.is_ascii_alphanumeric() || ".-".contains(c)))
            .filter(|word| !word.is_empty());
        let mut label = words.collect::<Vec<_>>().join("_").to_lowercase();
        label.truncate(LONGEST_LABEL);
        Ok(Self { name: format!("{PREFIX}{label}-{}", &sha256(&identity)[..HASH_DIGITS]), case })
    }

    /// Makes every check that comes before training.
    pub fn check(&self) -> Result<Loaded> {
        let loaded = self.case.load()?;
        loaded.prepare()?;
        Ok(loaded)
    }

    fn read(&self, folder: &Path) -> Option<Solved> {
        let folder = folder.join(&self.name);
        let manifest = Manifest::read(&folder).ok()??;
        manifest.files().all(|name| folder.join(name).is_file()).then_some(())?;
        let untrained: Untrained =
            serde_json::from_slice(&fs::read(folder.join(UNTRAINED)).ok()?).ok()?;
        let summary = match untrained.refusal {
            Some(_) => json!({ "verdict": Verdict::Failed.name() }),
            None => serde_json::from_slice(&fs::read(folder.join("summary.json")).ok()?).ok()?,
        };
        Some(Solved { name: self.name.clone(), version: manifest.version, summary, untrained })
    }

    fn write(&self, out: &Path, observer: &dyn Observer) -> Result<()> {
        match self.check() {
            Ok(loaded) => self.solve(loaded, out, observer),
            Err(error) if error.fault() == Fault::Input => {
                let mut folder = Folder::claim(out, "solve", &[])?;
                self.case.copy_to(&mut folder)?;
                self.finish(folder, Untrained { kr: None, refusal: Some(error.brief()) }, json!({}))
            }
            Err(error) => Err(error),
        }
    }

    fn solve(&self, loaded: Loaded, out: &Path, observer: &dyn Observer) -> Result<()> {
        let started = Instant::now();
        let mut folder = loaded.claim(out, "solve", &solve::OUTPUTS)?;
        let points = thinned(&loaded.setup.points, KERNEL_POINTS / loaded.problem.unknowns().len());
        let solution = loaded.prepare()?.solve(observer);
        if solution.course.was_interrupted {
            return Err(Error::interrupted());
        }
        let kernels = Kernels { probe: loaded.probe(), points: &points };
        let kr = loaded.problem.check_jumps().and_then(|()| kernels.spectrum(Kind::Residual)).ok();
        let mut settings =
            solve::write(&mut folder, &self.case.name, &solution, &loaded.trial, started)?.settings;
        if self.case.is_swept {
            settings[SWEPT] = true.into();
        }
        self.finish(folder, Untrained { kr: kr.map(|kr| kr.summary), refusal: None }, settings)
    }

    fn finish(&self, mut folder: Folder, untrained: Untrained, settings: Json) -> Result<()> {
        folder.add(UNTRAINED, format!("{:#}\n", json!(untrained)))?;
        folder.commit(self.case.settings(settings))
    }
}

/// The document with its keys sorted, but for the tables whose order names the inputs.
fn canonical(document: Json) -> Json {
    let mut sorted = document.clone();
    sorted.sort_all_objects();
    for ordered in ["domain", "parameters"].into_iter().filter(|&key| document.get(key).is_some()) {
        sorted[ordered] = document[ordered].clone();
    }
    sorted
}

fn hash_in(name: &str) -> &str {
    name.rsplit('-').next().unwrap_or(name)
}

/// The names of the runs in a folder, in order.
pub fn runs_in(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let mut names = Vec::from_iter(names.filter(|name| {
        name.starts_with(PREFIX) && folder.join(name).join(Manifest::NAME).exists()
    }));
    names.sort();
    names
}

impl Job for &Run {
    type Result = Solved;

    fn recall(&self, folder: &Path) -> Option<Solved> {
        // What was refused is checked anew, as a missing file or feature may be there by now.
        let is_current =
            |refusal: &String| self.check().is_err_and(|error| error.brief() == *refusal);
        self.read(folder).filter(|solved| solved.untrained.refusal.as_ref().is_none_or(is_current))
    }

    fn work(&self, folder: &Path, observer: &dyn Observer) -> Result<Solved> {
        let out = folder.join(&self.name);
        self.write(&out, observer)?;
        self.read(folder)
            .ok_or_else(|| Error::surroundings(format!("cannot read back `{}`", out.display())))
    }
}

/// Whether a folder of `solve` is a run of a sweep or a study.
pub fn is_run(manifest: &Manifest) -> bool {
    manifest.outputs.contains_key(UNTRAINED)
}

pub fn repeat_run(
    mut case: Case,
    settings: &Json,
    out: &Path,
    observer: &dyn Observer,
) -> Result<()> {
    case.is_swept = settings[SWEPT] == true;
    Run::new(case, "", false)?.write(out, observer)
}

/// The result of each run. Runs that are the same are solved once, whatever their labels.
pub fn solve_all(batch: &Batch, runs: &mut [Run]) -> std::result::Result<Vec<Solved>, Halt> {
    let mut names = BTreeMap::from_iter(
        runs_in(batch.folder.path()).into_iter().map(|name| (hash_in(&name).to_owned(), name)),
    );
    for run in &mut *runs {
        run.name = names.entry(hash_in(&run.name).to_owned()).or_insert(run.name.clone()).clone();
    }
    let runs = &*runs;
    let mut places = BTreeMap::new();
    let mut distinct = Vec::new();
    for run in runs {
        places.entry(&run.name).or_insert_with(|| {
            distinct.push(run);
            distinct.len() - 1
        });
    }
    let results = batch.run(&distinct, usize::MAX)?;
    Ok(runs.iter().map(|run| results[places[&run.name]].clone()).collect())
}

impl Solved {
    pub fn verdict(&self) -> &str {
        self.summary["verdict"].as_str().unwrap_or_default()
    }

    /// A number in the summary, or NaN.
    pub fn number(&self, key: &str) -> f64 {
        self.summary[key].as_f64().unwrap_or(f64::NAN)
    }

    /// What the problem asked for, under the name of its column: fitted parameters, outputs and eigenvalues, each with its error.
    pub fn results(&self) -> Vec<(String, f64)> {
        let summary = &self.summary;
        let entries = |key: &str| summary[key].as_object().into_iter().flatten();
        let mut fitted = Vec::from_iter(entries("fitted"));
        fitted.sort_by_key(|fit| fit.0);
        let fitted = fitted.into_iter().flat_map(|(name, fit)| {
            ["value", "standard_error"].map(|key| (format!("fitted.{name}.{key}"), &fit[key]))
        });
        let outputs = entries("outputs").flat_map(|(name, _)| {
            ["outputs", "output_errors"].map(|key| (format!("{key}.{name}"), &summary[key][name]))
        });
        let spans = entries("output_ranges").flat_map(|(name, ends)| {
            let ends = [("least", &ends[0]), ("largest", &ends[1])];
            let error = (format!("output_errors.{name}"), &summary["output_errors"][name]);
            ends.map(|(end, value)| (format!("outputs.{name}.{end}"), value))
                .into_iter()
                .chain([error])
        });
        let modes = (0..summary["eigenvalues"].as_array().map_or(0, Vec::len)).flat_map(|mode| {
            ["eigenvalues", "eigenvalue_errors"]
                .map(|key| (format!("{key}.{}", mode + 1), &summary[key][mode]))
        });
        fitted
            .chain(outputs)
            .chain(spans)
            .chain(modes)
            .map(|(column, value)| (column, value.as_f64().unwrap_or(f64::NAN)))
            .collect()
    }

    /// One of the untrained Kr's metrics, or NaN.
    pub fn kr(&self, key: &str) -> f64 {
        self.untrained.kr.map_or(f64::NAN, |summary| summary.get(key))
    }

    /// Why the run failed; empty if it did not.
    pub fn reason(&self) -> String {
        let warnings = self.summary["warnings"].as_array().into_iter().flatten();
        let words = warnings.chain([&self.summary["advice"]]).filter_map(Json::as_str);
        let words = self.untrained.refusal.as_deref().into_iter().chain(words);
        if self.verdict() == Verdict::Failed.name() {
            words.collect::<Vec<_>>().join("; ")
        } else {
            String::new()
        }
    }

    /// Adds the columns that runs.csv has for every run.
    pub fn columns<'a, T>(table: Columns<'a, T>, solved: fn(&T) -> &Self) -> Columns<'a, T> {
        let cell = |item, key: &str| {
            solved(item).summary[key].as_str().map_or(solved(item).number(key).into(), Cell::from)
        };
        table
            .columns("", &SUMMARY_KEYS, cell)
            .columns("kr_", &Summary::KEYS, |item, key| solved(item).kr(key))
            .column("reason", |item| solved(item).reason())
    }
}
