//! What every export says of itself: its inputs and outputs, and how wrong it may be.

use hcpinn_core::Outside;
use hcpinn_model::{Assessment, Verdict, VerdictWords};
use hcpinn_problem::format::exact;
use hcpinn_problem::{Axis, Role};

use crate::counted::AROUND_A_JUMP;
use crate::names;

const OF_THE_SCALE: &str = "of the smaller of size and range";

/// The solution that an export stands for.
#[derive(Clone)]
pub struct Origin {
    pub assessment: Assessment,
    /// Of its model's file.
    pub sha256: String,
    /// What the export is to be called. It may be any text.
    pub name: String,
}

/// The largest errors of one output.
#[derive(Clone)]
pub struct OutputError {
    /// What they count against, in its own units: the smaller of its size and its range.
    pub scale: f64,
    /// Over that: the estimate for the solution, and what the export adds.
    pub of_solution: f64,
    pub of_export: f64,
    /// Where the latter is, in words.
    pub place: Option<String>,
}

impl OutputError {
    pub(crate) fn of_solution(scale: f64, of_solution: f64) -> Self {
        Self { scale, of_solution, of_export: 0.0, place: None }
    }

    pub fn total(&self) -> f64 {
        self.of_solution + self.of_export
    }
}

pub struct Steps {
    pub length: f64,
    /// Whether its error holds for any signals. Otherwise it is estimated on some.
    pub is_bounded: bool,
    /// What it aims at where no bound is given.
    pub usual_error: f64,
    /// So many of its last outputs are tracked values.
    pub tracked: usize,
    /// Those of its observer, if it has one.
    pub sensors: Vec<String>,
}

pub struct Heading {
    pub origin: Origin,
    pub inputs: Vec<Axis>,
    pub outputs: Vec<String>,
    pub errors: Vec<OutputError>,
    pub outside: Outside,
    /// Of a model with signals, which are then the inputs.
    pub step: Option<Steps>,
    /// Whether it has a parameter that someone may be tempted to change as time goes on.
    pub has_time_and_ranges: bool,
    /// Whether two conditions disagree at a corner, round which no error counts.
    pub has_a_jump: bool,
    pub has_a_shape: bool,
}

impl Heading {
    /// For a model with signals, whose export has no space or time among its inputs.
    pub(crate) fn of_steps(
        origin: Origin,
        signals: &[Axis],
        outputs: Vec<String>,
        errors: Vec<OutputError>,
        outside: Outside,
        steps: Steps,
    ) -> Self {
        Self {
            origin,
            inputs: signals.to_vec(),
            outputs,
            errors,
            outside,
            step: Some(steps),
            has_time_and_ranges: false,
            has_a_jump: false,
            has_a_shape: false,
        }
    }

    /// As it stands in source.
    pub fn name(&self) -> String {
        names::identifier(&self.origin.name)
    }

    fn worst(&self, figure: impl Fn(&OutputError) -> f64) -> f64 {
        self.errors.iter().map(figure).fold(0.0, f64::max)
    }

    /// The solution's error.
    pub fn estimate(&self) -> f64 {
        self.worst(|error| error.of_solution)
    }

    pub fn export_error(&self) -> f64 {
        self.worst(|error| error.of_export)
    }

    pub fn has_failed(&self) -> bool {
        self.origin.assessment.verdict == Verdict::Failed
    }

    /// Against the true solution. The estimate for a failed one has no standing.
    pub fn total_error(&self) -> f64 {
        if self.has_failed() { f64::INFINITY } else { self.worst(OutputError::total) }
    }

    /// The same for each output, in its own units.
    pub fn absolute_errors(&self) -> impl Iterator<Item = f64> {
        let absolute = |error: &OutputError| error.total() * error.scale;
        self.errors
            .iter()
            .map(move |error| if self.has_failed() { f64::INFINITY } else { absolute(error) })
    }

    /// The verdict and the errors by name, for people to read.
    pub fn error_facts(&self) -> [(&'static str, String); 4] {
        let verdict = self.origin.assessment.verdict;
        let shown = |error: f64| match error {
            0.0 => "0".to_owned(),
            _ if error.is_finite() => format!("{error:.1e}"),
            _ => "unbounded".to_owned(),
        };
        let solution = match shown(self.estimate()) {
            unbounded if !self.estimate().is_finite() => unbounded,
            estimate if self.has_failed() => format!("{estimate} {OF_THE_SCALE}, or far more"),
            estimate => format!("{estimate} {OF_THE_SCALE}, estimated"),
        };
        let mut total = shown(self.total_error());
        if self.total_error().is_finite() {
            let each = self.outputs.iter().zip(self.output_names()).zip(self.absolute_errors());
            let each =
                each.take(self.outputs.len() - self.step.as_ref().map_or(0, |steps| steps.tracked));
            let each = each.map(|((name, in_source), error)| {
                // This goes into source too, where a name must be plain.
                let kind = if *name == in_source { "" } else { "output " };
                format!("{} in {kind}{in_source}", shown(error))
            });
            total += &format!(", which is {}", Vec::from_iter(each).join(", "));
        }
        let caution = if verdict == Verdict::Failed {
            format!(": {}", verdict.meaning())
        } else {
            String::new()
        };
        let how = if let Some(steps) = &self.step {
            match steps.is_bounded {
                true => "for any signals within their ranges".into(),
                false => {
                    "estimated on jumps across the signals' ranges that it was not made from".into()
                }
            }
        } else if self.has_a_jump {
            format!(
                "measured against the model in f64, except within {AROUND_A_JUMP:e} of the box from a corner where the solution jumps"
            )
        } else {
            "measured against the model in f64".into()
        };
        [
            ("verdict", format!("{}{caution}", verdict.name())),
            ("solution's error", solution),
            ("export's error", format!("{}, {how}", shown(self.export_error()))),
            ("total error", total),
        ]
    }

    /// The lines of the comment that heads a file.
    pub(crate) fn lines(&self) -> Vec<String> {
        let version = env!("CARGO_PKG_VERSION");
        let mut lines = vec![format!(
            "Written by `hcpinn export`, version {version}; to change it, export again."
        )];
        let facts =
            [("model's SHA-256", self.origin.sha256.clone())].into_iter().chain(self.error_facts());
        lines.extend(facts.map(|(name, value)| format!("  {name:<18}{value}")));
        lines.extend(self.step.as_ref().map(|steps| {
            format!(
                "Each step holds the signals for a time of {}, and gives the outputs at its end.",
                exact(steps.length)
            )
        }));
        lines.push(
            match self.outside {
                Outside::Clamp => "Outside these ranges it saturates:",
                Outside::Extrapolate
                    if self.step.as_ref().is_some_and(|steps| steps.is_bounded) =>
                {
                    "Outside these ranges it goes on, as it is linear:"
                }
                Outside::Extrapolate => "Outside these ranges it extrapolates:",
                _ => "Outside these ranges it gives NaN:",
            }
            .into(),
        );
        let ranges = self.input_names().into_iter().zip(&self.inputs);
        lines.extend(ranges.map(|(name, axis)| {
            format!("  {name} in [{}, {}]", exact(axis.low), exact(axis.high))
        }));
        if self.has_a_shape && self.outside != Outside::Extrapolate {
            lines.push("In floats it gives NaN outside the problem's shape. In integers, the caller must keep within that.".into());
        }
        if self.step.is_some() || self.inputs.iter().any(|axis| axis.role == Role::Parameter) {
            lines.push(match (&self.step, self.has_time_and_ranges) {
                (Some(_), _) => "Only these signals may change as it runs: every other parameter is constant in time.",
                (None, true) => "A ranged parameter is constant in time, from the start on. Changing one between calls gives wrong results: make it a signal.",
                (None, false) => "A ranged parameter is constant in time: this is where things settle. One that keeps changing is a signal.",
            }.into());
        }
        lines
    }

    /// As they stand in source.
    pub(crate) fn input_names(&self) -> Vec<String> {
        names::suffixes(self.inputs.iter().map(|axis| axis.name.as_str()))
    }

    /// `INPUT`, `SIGNAL`, `OUTPUT` or `SENSOR`, the name in source and the index, for each input, output and sensor.
    pub(crate) fn indices(&self) -> impl Iterator<Item = (&'static str, String, usize)> {
        let each = |kind, names: Vec<String>| {
            names.into_iter().enumerate().map(move |(index, name)| (kind, name, index))
        };
        let sensors =
            names::suffixes(self.step.iter().flat_map(|it| &it.sensors).map(String::as_str));
        let outputs = each("OUTPUT", self.output_names());
        each(self.kind_of_input(), self.input_names()).chain(outputs).chain(each("SENSOR", sensors))
    }

    fn output_names(&self) -> Vec<String> {
        names::suffixes(self.outputs.iter().map(String::as_str))
    }

    pub(crate) fn kind_of_input(&self) -> &'static str {
        if self.step.is_some() { "SIGNAL" } else { "INPUT" }
    }
}
