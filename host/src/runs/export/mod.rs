//! Runs `export`.

mod checks;
mod record;

pub use record::{Record, Settings};

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use hcpinn_core::{Math, Real};
use hcpinn_model::export::{Footprint, Origin, Surrogate, identifier, instructions_saved};
use hcpinn_model::{Model, VerdictWords};
use hcpinn_problem::Precision;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::format::{exact, rounded};
use hcpinn_solver::stored;
use serde_json::{Value as Json, json};

use super::copies::MODEL_COPY;
use crate::files::{Folder, Input, sha256};
use record::SUMMARY;

pub struct Finished {
    pub summary: Json,
    /// The main figures by name, for people to read.
    pub facts: Vec<(&'static str, String)>,
    /// Why it missed its bound. Nothing was written then.
    pub refusal: Option<Error>,
}

/// `file` holds the bytes of `model`, which is judged if it has no verdict. `name` may be any text.
pub fn surrogate<T: Real>(
    model: &Model,
    file: &[u8],
    name: &str,
    math: Math,
) -> Result<Surrogate<T>> {
    let origin = Origin { assessment: stored::assessment(model)?, sha256: sha256(file) };
    let fitted = stored::network_for_tiles(
        model,
        if size_of::<T>() == 4 { Precision::F32 } else { Precision::F64 },
    )?;
    Ok(Surrogate::of(fitted.as_ref().unwrap_or(model), model, origin, &identifier(name), math))
}

/// Makes each export of a record again, from the copies of their models.
pub fn repeat(record: &Record, copies: &BTreeMap<String, Input>, out: &Path) -> Result<()> {
    let missing = || Error::input("it records no model");
    for earlier in &record.earlier {
        let model = copies.values().find(|copy| sha256(&copy.bytes) == earlier.model_sha256);
        run(model.ok_or_else(missing)?, &earlier.settings, None, out)?;
    }
    run(copies.get(MODEL_COPY).ok_or_else(missing)?, &record.latest, None, out).map(drop)
}

pub fn run(
    file: &Input,
    settings: &Settings,
    max_error: Option<f64>,
    out: &Path,
) -> Result<Finished> {
    match settings.precision {
        Precision::F64 if settings.fast_math => {
            Err(Error::input("fast math has too few digits for f64")
                .help("leave out `--precision f64`, or `--math fast`"))
        }
        Precision::F64 => run_in::<f64>(file, settings, max_error, out),
        Precision::F32 => run_in::<f32>(file, settings, max_error, out),
    }
}

fn run_in<T: Real>(
    file: &Input,
    settings: &Settings,
    max_error: Option<f64>,
    out: &Path,
) -> Result<Finished> {
    let started = Instant::now();
    let model = Model::from_bytes(&file.bytes, &file.name)?;
    let math = if settings.fast_math { Math::Fast } else { Math::Exact };
    let surrogate = surrogate::<T>(&model, &file.bytes, &settings.name, math)?;
    let exported = settings.to.export(&surrogate)?;
    let accuracy = surrogate.accuracy;
    let assessment = surrogate.origin.assessment;
    let axes = &model.problem.domain.axes;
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
        "model_sha256": surrogate.origin.sha256,
        "verdict": assessment.verdict.name(),
        "estimated_error": assessment.estimated_error,
        "estimated_max_error": assessment.estimated_max_error,
        "max_error": accuracy.value,
        "total_error": surrogate.total_error(),
        "error": accuracy,
        "difference_from_core": exported.difference,
        "bytes": exported.footprint,
    });
    let ranges = axes
        .iter()
        .map(|axis| format!("{} in [{}, {}]", axis.name, exact(axis.low), exact(axis.high)));
    let mut facts = vec![("inputs", ranges.collect::<Vec<_>>().join(", "))];
    facts.extend(surrogate.error_facts());
    let [value, gradient, hessian] =
        [accuracy.value, accuracy.gradient, accuracy.hessian].map(|error| rounded(error, 2));
    facts.push((
        "derivatives",
        format!("the export's errors are {gradient} in the gradient, and {hessian} in the Hessian"),
    ));
    facts.extend(sizes(exported.footprint));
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
    summary["warnings"] = json!(checks::warnings(settings, &surrogate));
    let refusal = max_error.and_then(|allowed| checks::missed_bound(settings, &surrogate, allowed));
    if refusal.is_some() {
        summary["files"] = json!([]);
        return Ok(Finished { summary, facts, refusal });
    }

    let claimed = Vec::from_iter(names.iter().map(String::as_str).chain([SUMMARY]));
    let mut folder = Folder::claim(out, "export", &claimed)?;
    for (name, (_, bytes)) in names.iter().zip(&exported.files) {
        folder.add(name, bytes)?;
        facts.push(("wrote", out.join(name).display().to_string()));
    }
    let summary = folder.add_summary(summary, started)?;
    let record = record::carry_over(&mut folder, file, settings, &names)?;
    folder.commit(json!(record))?;
    Ok(Finished { summary, facts, refusal })
}

fn sizes(bytes: Footprint) -> Vec<(&'static str, String)> {
    let functions = [
        ("for the value", Some((bytes.flash, bytes.stack_for_value))),
        ("for derivatives", Some((bytes.flash_for_derivatives, bytes.stack_for_derivatives))),
        ("for the self-test", bytes.flash_for_self_test.zip(bytes.stack_for_self_test)),
    ];
    let on_avr =
        bytes.static_ram_on_avr.map(|ram| format!("; {ram} B on an AVR")).unwrap_or_default();
    let mut facts = vec![
        ("weights", format!("{} B", bytes.weights)),
        ("static RAM", format!("{} B{on_avr}", bytes.static_ram)),
    ];
    facts.extend(functions.into_iter().filter_map(|(name, sizes)| {
        let (flash, stack) = sizes?;
        Some((
            name,
            format!("about {flash} B of flash in all, and {stack} B of stack, on a Cortex-M4F"),
        ))
    }));
    facts
}
