//! Runs `export`.

use std::path::Path;
use std::time::Instant;

use hcpinn_core::{Math, Real};
use hcpinn_model::Model;
use hcpinn_model::export::{Accuracy, Surrogate, Target, identifier, instructions_saved};
use hcpinn_problem::Precision;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::format::{exact, rounded};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::copies::MODEL_COPY;
use crate::files::{Folder, Input};

/// An error above this share of the solution's variation earns a warning.
const LOST: f64 = 1e-3;
/// So does one above this share of the largest derivative.
const LOST_DERIVATIVES: f64 = 1e-2;

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub to: Target,
    pub name: String,
    pub precision: Precision,
    pub fast_math: bool,
}

pub struct Finished {
    pub summary: Json,
    pub accuracy: Accuracy,
    /// The main figures by name, for people to read.
    pub facts: Vec<(&'static str, String)>,
}

pub fn run(file: &Input, settings: &Settings, out: &Path) -> Result<Finished> {
    match settings.precision {
        Precision::F64 if settings.fast_math => {
            Err(Error::input("fast math has too few digits for f64")
                .help("leave out `--precision f64`, or `--math fast`"))
        }
        Precision::F64 => run_in::<f64>(file, settings, out),
        Precision::F32 => run_in::<f32>(file, settings, out),
    }
}

fn run_in<T: Real>(file: &Input, settings: &Settings, out: &Path) -> Result<Finished> {
    let started = Instant::now();
    let model = Model::from_bytes(&file.bytes, &file.name)?;
    let math = if settings.fast_math { Math::Fast } else { Math::Exact };
    let surrogate = Surrogate::<T>::of(&model, &identifier(&settings.name), math);
    let exported = settings.to.export(&surrogate)?;
    let accuracy = surrogate.accuracy;
    let axes = &model.problem.domain.axes;
    let footprint = exported.footprint;
    let names: Vec<String> = exported
        .files
        .iter()
        .map(|(extension, _)| format!("{}.{extension}", surrogate.name))
        .collect();

    let mut summary = json!({
        "name": surrogate.name,
        "to": settings.to,
        "precision": settings.precision,
        "math": if settings.fast_math { "fast" } else { "exact" },
        "files": names,
        "inputs": Vec::from_iter(axes.iter().map(|axis| json!({ "name": axis.name, "low": axis.low, "high": axis.high }))),
        "outputs": **model.problem.unknowns(),
        "max_error": accuracy.value,
        "error": accuracy,
        "difference_from_core": exported.difference,
        "bytes": footprint,
    });
    let ranges = axes
        .iter()
        .map(|axis| format!("{} in [{}, {}]", axis.name, exact(axis.low), exact(axis.high)));
    let [value, absolute, gradient, hessian] =
        [accuracy.value, accuracy.absolute, accuracy.gradient, accuracy.hessian]
            .map(|error| rounded(error, 2));
    let mut facts = vec![
        ("inputs", ranges.collect::<Vec<_>>().join(", ")),
        (
            "error against f64",
            format!(
                "{value} of the largest value ({absolute} absolute); gradient {gradient}, Hessian {hessian}"
            ),
        ),
        (
            "flash",
            format!(
                "about {} B, of which {} B are weights; the maths library is extra",
                footprint.flash, footprint.weights
            ),
        ),
        (
            "RAM",
            format!(
                "{} B static; a stack of about {} B, or {} B with derivatives",
                footprint.static_ram, footprint.stack_for_value, footprint.stack_for_derivatives
            ),
        ),
    ];
    if settings.fast_math {
        let [m0, m4] = instructions_saved(&surrogate);
        let without = surrogate.sensitivity.value;
        summary["fast_math"] = json!({ "max_error_without": without, "instructions_saved": { "cortex_m0": m0, "cortex_m4f": m4 } });
        let gain = format!(
            "a value takes about {m0} fewer instructions on a Cortex-M0, and {m4} on an M4F"
        );
        facts.push((
            "fast math",
            format!("the error goes from {} to {value}; {gain}", rounded(without, 2)),
        ));
    }
    exported.usage.iter().for_each(|(key, text)| summary[key] = text.as_str().into());
    facts.extend(exported.usage);
    summary["warnings"] = json!(warnings(settings, &surrogate));

    let mut folder = Folder::claim(
        out,
        "export",
        &Vec::from_iter(names.iter().map(String::as_str).chain(["summary.json"])),
    )?;
    folder.add_input(MODEL_COPY, file)?;
    for (name, (_, bytes)) in names.iter().zip(&exported.files) {
        folder.add(name, bytes)?;
        facts.push(("wrote", out.join(name).display().to_string()));
    }
    let summary = folder.add_summary(summary, started)?;
    // Several exports may share a folder, to be built into one program.
    folder.keep_earlier();
    folder.commit(json!(settings))?;
    Ok(Finished { summary, accuracy, facts })
}

fn warnings<T: Real>(settings: &Settings, surrogate: &Surrogate<T>) -> Vec<String> {
    let mut warnings = Vec::new();
    if surrogate.name != settings.name {
        warnings.push(format!(
            "that name cannot stand in source code, so the export is called `{}`",
            surrogate.name
        ));
    }
    let lost = surrogate.accuracy.of_variation;
    if lost > LOST {
        let (cause, fix) = match surrogate.sensitivity.of_variation > LOST {
            true => (
                "f32",
                "use `--precision f64`, or solve in units with no large offset, or with `--set training.precision=f32`",
            ),
            false => ("fast math", "use `--math exact`"),
        };
        let size = if lost.is_finite() {
            format!("its error is {} of the solution's variation", rounded(lost, 2))
        } else {
            "it overflows".into()
        };
        warnings.push(format!("{cause} loses the answer: {size}; {fix}"));
    } else if surrogate.accuracy.gradient.max(surrogate.accuracy.hessian) > LOST_DERIVATIVES {
        let [gradient, hessian] = [surrogate.accuracy.gradient, surrogate.accuracy.hessian]
            .map(|error| rounded(error, 2));
        warnings.push(format!("the value is kept, but the errors of the gradient and the Hessian are {gradient} and {hessian}; if you need them, use `--precision f64`"));
    }
    warnings
}
