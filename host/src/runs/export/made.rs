//! An export's files, and what is said of them.

use hcpinn_chip::{
    Arithmetic, Exported, Footprint, Function, Heading, Matrices, Origin, Stepper, Surrogate,
    Target, instructions_saved,
};
use hcpinn_core::Real;
use hcpinn_model::{Model, Verdict, VerdictWords};
use hcpinn_problem::error::Result;
use hcpinn_problem::format::{exact, rounded};
use hcpinn_solver::{FitCache, stored};
use serde_json::{Value as Json, json};

use super::Settings;
use super::checks::{self, Cause, Refusal};
use crate::files::sha256;

pub struct Made {
    /// Each one's name and contents.
    pub files: Vec<(String, Vec<u8>)>,
    pub summary: Json,
    /// The main figures by name, for people to read.
    pub facts: Vec<(&'static str, String)>,
    /// Why it may not be written.
    pub refusal: Option<Refusal>,
}

/// `file` holds the bytes of `model`, which is judged if it has no verdict.
fn origin(model: &Model, file: &[u8], name: &str) -> Result<Origin> {
    Ok(Origin { assessment: stored::assessment(model)?, sha256: sha256(file), name: name.into() })
}

impl Made {
    pub fn new(
        model: &Model,
        file: &[u8],
        settings: &Settings,
        cache: &dyn FitCache,
    ) -> Result<Self> {
        let settings = &settings.completed(model)?;
        let origin = origin(model, file, &settings.name)?;
        let verdict = origin.assessment.verdict;
        let mut made = if verdict == Verdict::Failed && !settings.allow_failed {
            let summary =
                json!({ "verdict": verdict.name(), "model_sha256": origin.sha256, "warnings": [] });
            Self {
                files: Vec::new(),
                summary,
                facts: Vec::new(),
                refusal: Some(checks::failed_model()),
            }
        } else {
            Self::of_model(model, origin, settings, cache)?
        };
        if verdict == Verdict::Failed && made.refusal.is_none() {
            made.warn(Verdict::WARNING_OF_FAILURE.into());
        }
        if let Some(project) = settings.project.filter(|_| !made.files.is_empty()) {
            let summary = &made.summary;
            made.files.extend(project.files(
                summary["name"].as_str().unwrap_or_default(),
                summary["dependency"].as_str(),
            ));
            made.summary["files"] = json!(Vec::from_iter(made.files.iter().map(|file| &file.0)));
        }
        model.warnings_of_solve().for_each(|warning| made.warn(warning));
        Ok(made)
    }

    fn of_model(
        model: &Model,
        origin: Origin,
        settings: &Settings,
        cache: &dyn FitCache,
    ) -> Result<Self> {
        let request = &settings.request;
        if settings.to == Target::StateSpace {
            return Ok(Self::of_matrices(
                &Matrices::new(model, request, &settings.at, origin)?,
                settings,
            ));
        }
        if let Some(signals) = &model.problem.signals {
            let stepper = Stepper::new(model, request, origin)?;
            return Ok(match settings.to {
                Target::Fmu => Self::of_fmu(&stepper, signals.time.span(), settings),
                target => Self::of_steps(&stepper, target.export_steps(&stepper), settings),
            });
        }
        let function = Function::new(model, request, settings.math(), origin.assessment, cache)?;
        let mut made = match request.precision {
            Arithmetic::F32 => Self::of_floats::<f32>(&function, origin, settings)?,
            Arithmetic::F64 => Self::of_floats::<f64>(&function, origin, settings)?,
            Arithmetic::Fixed => {
                let integers = function.integers()?;
                let heading = function.heading(origin);
                let mut made = Self::of(
                    &heading,
                    settings.to.export_integers(&integers, &function, &heading),
                    settings,
                    Cause::Integers,
                );
                made.add_scales(&heading, integers.scales());
                made
            }
        };
        function.without_conditions().for_each(|name| made.warn(checks::without_conditions(name)));
        if request.is_searched() {
            made.add_search(&function, settings);
        }
        Ok(made)
    }

    pub(super) fn of(
        heading: &Heading,
        exported: Exported,
        settings: &Settings,
        cause: Cause,
    ) -> Self {
        let files = exported
            .files
            .into_iter()
            .map(|(extension, bytes)| (format!("{}.{extension}", heading.name()), bytes));
        let files = Vec::from_iter(files);
        let assessment = heading.origin.assessment;
        let mut summary = json!({
            "name": heading.name(),
            "to": if settings.to == Target::Standalone { Target::Rust } else { settings.to },
            "precision": settings.request.precision,
            "math": if settings.fast_math { "fast" } else { "exact" },
            "files": Vec::from_iter(files.iter().map(|file| &file.0)),
            "inputs": Vec::from_iter(heading.inputs.iter().map(|axis| json!({ "name": axis.name, "low": axis.low, "high": axis.high }))),
            "outputs": heading.outputs,
            "model_sha256": heading.origin.sha256,
            "verdict": assessment.verdict.name(),
            "estimated_error": assessment.estimated_error,
            "estimated_max_error": heading.estimate(),
            "max_error": heading.export_error(),
            "total_error": heading.total_error(),
            "error": heading.total_error(),
            "difference_from_core": exported.difference,
            "bytes": exported.footprint,
            "warnings": [],
        });
        for ((name, error), absolute) in
            heading.outputs.iter().zip(&heading.errors).zip(heading.absolute_errors())
        {
            summary["output_errors"][name] = json!(absolute);
            summary["error_scales"][name] = json!(error.scale);
        }
        let ranges = heading
            .inputs
            .iter()
            .map(|axis| format!("{} in [{}, {}]", axis.name, exact(axis.low), exact(axis.high)));
        let mut facts = vec![(
            if heading.step.is_some() { "signals" } else { "inputs" },
            Vec::from_iter(ranges).join(", "),
        )];
        facts.push(("outputs", heading.outputs.join(", ")));
        facts.extend(heading.error_facts());
        facts.extend(exported.footprint.into_iter().flat_map(sizes));
        for (name, bytes) in exported.bytes {
            summary["bytes"][name] = bytes.into();
            facts.push((name, format!("{bytes} B")));
        }
        exported.usage.iter().for_each(|(key, text)| summary[key] = text.as_str().into());
        facts.extend(exported.usage);
        let request = &settings.request;
        let refusal = checks::missed_bound(request, heading, cause).or_else(|| {
            checks::failed_export(request, heading, cause).filter(|_| !settings.allow_failed)
        });
        let rough = checks::rough(request, heading, cause).filter(|_| refusal.is_none());
        let mut made = Self { files, summary, facts, refusal };
        checks::renamed(heading).into_iter().chain(rough).for_each(|warning| made.warn(warning));
        made
    }

    pub(super) fn warn(&mut self, warning: String) {
        self.summary["warnings"]
            .as_array_mut()
            .into_iter()
            .for_each(|all| all.push(warning.as_str().into()));
    }

    fn of_floats<T: Real>(
        function: &Function,
        origin: Origin,
        settings: &Settings,
    ) -> Result<Self> {
        let surrogate = Surrogate::<T>::of(function, origin, settings.math());
        let mut made = Self::of(
            &surrogate.heading,
            settings.to.export(&surrogate)?,
            settings,
            Cause::in_floats(&surrogate, settings.fast_math),
        );
        let accuracy = surrogate.accuracy;
        made.summary[if settings.request.smallest { "errors" } else { "error" }] = json!(accuracy);
        let [value, gradient, hessian] =
            [accuracy.value, accuracy.gradient, accuracy.hessian].map(|error| rounded(error, 2));
        made.facts.insert(6, ("derivatives", format!("the export's errors are {gradient} in the gradient, and {hessian} in the Hessian")));
        if settings.fast_math {
            let [m0, m4] = instructions_saved(&surrogate);
            let without = surrogate.sensitivity.value;
            made.summary["fast_math"] = json!({ "max_error_without": without, "instructions_saved": { "cortex_m0": m0, "cortex_m4f": m4 } });
            let gain = format!(
                "a value takes about {m0} fewer instructions on a Cortex-M0, and {m4} on an M4F"
            );
            made.facts.push((
                "fast math",
                format!("the error goes from {} to {value}; {gain}", rounded(without, 2)),
            ));
        }
        // Whoever asks for the smallest has said what error will do.
        checks::lost_derivatives(&surrogate)
            .filter(|_| !settings.request.smallest)
            .into_iter()
            .for_each(|loss| made.warn(loss));
        Ok(made)
    }

    pub(super) fn of_steps(stepper: &Stepper, exported: Exported, settings: &Settings) -> Self {
        let heading = &stepper.heading;
        let mut made = Self::of(
            heading,
            exported,
            settings,
            match heading.step.as_ref().is_some_and(|steps| steps.is_bounded) {
                true => Cause::Steps(stepper.precision),
                false => Cause::Shrinking,
            },
        );
        made.summary["step"] = json!(settings.request.step);
        made.summary["states"] = stepper.states.into();
        made.facts.insert(2, ("states", stepper.states.to_string()));
        stepper.scales().into_iter().for_each(|scales| made.add_scales(heading, scales));
        made
    }

    /// What each input and then each output is multiplied by, to make its integer.
    fn add_scales(&mut self, heading: &Heading, scales: Vec<f64>) {
        let names = heading.inputs.iter().map(|axis| &axis.name).chain(&heading.outputs);
        names
            .clone()
            .zip(&scales)
            .for_each(|(name, scale)| self.summary["scales"][name] = json!(scale));
        let each =
            names.zip(scales).map(|(name, scale)| format!("{name} × 2^{}", libm::ilogb(scale)));
        self.facts.push(("integers", Vec::from_iter(each).join(", ")));
    }

    fn add_search(&mut self, function: &Function, settings: &Settings) {
        let entry_bytes = match settings.request.precision {
            Arithmetic::Fixed => 2.0,
            Arithmetic::F32 => 4.0,
            Arithmetic::F64 => 8.0,
        };
        let table_bytes =
            entry_bytes * function.table_entries(self.summary["max_error"].as_f64().unwrap_or(1.0));
        self.summary["hidden"] = json!(function.hidden_layers());
        self.summary["weights"] = function.weights().into();
        self.summary["multiply_adds"] = function.multiply_adds().into();
        self.summary["table_bytes"] = (table_bytes as u64).into();
        let layers =
            Vec::from_iter(function.hidden_layers().iter().map(|hidden| format!("{hidden:?}")))
                .join(" and ");
        let network = format!(
            "{} weights and {} multiply-adds, in hidden layers {layers}",
            function.weights(),
            function.multiply_adds()
        );
        self.facts.insert(2, ("network", network));
        self.facts.insert(
            3,
            (
                "as a table",
                format!("about {} B, multilinear, for the same error", rounded(table_bytes, 3)),
            ),
        );
    }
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
