//! A stored model, and what can be asked of it.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use hcpinn_analysis::{Kernels, Kind};
use hcpinn_core::Math;
use hcpinn_model::{Columns, Model, VerdictWords};
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::sampling;
use hcpinn_solver::stored;
use serde_json::{Map, json};

use super::{Column, guarded};
use crate::files::{Input, sha256, write_whole};
use crate::report::leading_picture;
use crate::runs::Case;

pub struct Opened {
    pub file: Input,
    /// Each input's name and ends.
    pub inputs: Vec<(String, (f64, f64))>,
    /// As they were written, so a complex one is one.
    pub unknowns: Vec<String>,
    pub has_signals: bool,
    /// For whoever evaluates it.
    pub warnings: Vec<String>,
    /// Its expressions grow as they are read, so one thread has it at a time.
    model: Mutex<Model>,
}

impl Opened {
    pub fn new(file: Input) -> Result<Self> {
        let model = guarded(Some(1), || Model::from_bytes(&file.bytes, &file.name))?;
        let axes = model.problem.domain.axes.iter();
        let inputs = axes.map(|axis| (axis.name.clone(), (axis.whole().low, axis.whole().high)));
        Ok(Self {
            file,
            inputs: inputs.collect(),
            unknowns: model.problem.scope.written_unknowns().to_vec(),
            has_signals: model.problem.signals.is_some(),
            warnings: model.warnings_for_use(),
            model: model.into(),
        })
    }

    fn with_model<R: Send>(
        &self,
        threads: Option<usize>,
        work: impl FnOnce(&Model) -> Result<R> + Send,
    ) -> Result<R> {
        guarded(threads, || work(&self.model.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Writes its file, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        let name = path.file_name().and_then(|name| name.to_str()).filter(|_| !path.is_dir());
        let name = name.ok_or_else(|| {
            Error::input(format!("`{}` is not the name of a file", path.display()))
                .help("give one such as `model.safetensors`")
        })?;
        write_whole(&Path::new(".").join(path).with_file_name(""), name, &self.file.bytes)
            .map_err(|error| error.help("check that the folder exists, and can be written to"))
    }

    pub fn mode(&self, number: usize) -> Result<Self> {
        let bytes =
            self.with_model(Some(1), |model| Ok(model.numbered_mode(number)?.to_bytes()))?;
        Self::new(Input { name: self.file.name.clone(), bytes })
    }

    pub fn column(&self, expression: &str) -> Result<Column> {
        self.with_model(Some(1), |model| Column::new(model, expression))
    }

    /// The keys of summary.json that the file alone can give.
    pub fn summary(&self, threads: Option<usize>) -> Result<String> {
        self.with_model(threads, |model| {
            let problem = &model.problem;
            let assessment = stored::assessment(model)?;
            let fitted = problem.fitted.iter().zip(problem.fitted_values());
            let fitted = fitted.map(|(parameter, value)| {
                (parameter.name.value.clone(), json!({ "value": value }))
            });
            let mut summary = json!({
                "verdict": assessment.verdict.name(),
                "method": hcpinn_solver::method_name(model),
                "estimated_error": assessment.estimated_error,
                "estimated_max_error": assessment.estimated_max_error,
                "tiles": model.tile_count(),
                "warnings": model.warnings,
                "fitted": Map::from_iter(fitted),
                "model_sha256": sha256(&self.file.bytes),
            });
            let (names, roots): (Vec<_>, Vec<_>) = problem.scalar_outputs().cloned().unzip();
            if !roots.is_empty() {
                let outputs = Columns::<f64>::compile(model, problem.graph(), &roots, Math::Exact);
                let values = outputs.evaluate(&sampling::centre(&problem.domain));
                summary["outputs"] = names.into_iter().zip(values).collect();
            }
            if !model.modes().is_empty() {
                summary["eigenvalues"] = model.modes().iter().map(|mode| mode.eigenvalue).collect();
            }
            Ok(summary.to_string())
        })
    }

    /// As SVG.
    pub fn picture(&self, threads: Option<usize>) -> Result<Option<String>> {
        self.with_model(threads, |model| {
            Ok(model.check_field().ok().and_then(|()| leading_picture(model)))
        })
    }

    /// Kn, Kt, Kr and any Kd, each row by row, on the points in some CSV or else on the training points.
    pub fn kernels(&self, points: Option<Input>, threads: Option<usize>) -> Result<Vec<Vec<f64>>> {
        let mut case = Case::at(Path::new(&self.file.name), self.file.clone(), Vec::new());
        case.points = points;
        guarded(threads, || {
            let loaded = case.load()?;
            loaded.problem.check_jumps()?;
            let kernels = Kernels { probe: loaded.probe(), points: &loaded.setup.points };
            let entries = |kind| Ok(kernels.matrix(kind)?.0.entries());
            let depth = hcpinn_analysis::depth::depth_kernel(kernels.probe, kernels.points);
            Kind::ALL.into_iter().map(entries).chain(depth.map(|it| Ok(it.entries()))).collect()
        })
    }
}
