//! What every export says of itself: its inputs and outputs, and how wrong it may be.

use hcpinn_model::{Assessment, Verdict, VerdictWords};
use hcpinn_problem::format::exact;
use hcpinn_problem::{Axis, Role};

use crate::names;

/// The solution that an export stands for.
#[derive(Clone)]
pub struct Origin {
    pub assessment: Assessment,
    /// Of its model's file.
    pub sha256: String,
    /// What the export is to be called. It may be any text.
    pub name: String,
}

pub struct Heading {
    pub origin: Origin,
    pub inputs: Vec<Axis>,
    pub outputs: Vec<String>,
    /// The estimate for the solution, and what the export adds: the largest error over the largest value.
    pub estimate: f64,
    pub own_error: f64,
    /// The latter, in its own units.
    pub absolute_error: f64,
    /// Of a model with signals, which are then the inputs.
    pub step: Option<f64>,
    /// Whether it has a parameter that someone may be tempted to change as time goes on.
    pub has_time_and_ranges: bool,
}

impl Heading {
    /// As it stands in source.
    pub fn name(&self) -> String {
        names::identifier(&self.origin.name)
    }

    /// The estimate for a failed solution has no standing.
    pub fn solution_error(&self) -> f64 {
        if self.origin.assessment.verdict == Verdict::Failed {
            f64::INFINITY
        } else {
            self.estimate
        }
    }

    /// The largest error against the true solution, over the largest value.
    pub fn total_error(&self) -> f64 {
        self.solution_error() + self.own_error
    }

    /// The verdict and the errors by name, for people to read.
    pub fn error_facts(&self) -> [(&'static str, String); 4] {
        let verdict = self.origin.assessment.verdict;
        let shown = |error: f64| match error {
            0.0 => "0".to_owned(),
            _ if error.is_finite() => format!("{error:.1e}"),
            _ => "unbounded".to_owned(),
        };
        let solution = match shown(self.estimate) {
            estimate if self.solution_error().is_finite() => {
                format!("{estimate} of the largest value, estimated")
            }
            estimate if self.estimate.is_finite() => {
                format!("{estimate} of the largest value, or far more")
            }
            unbounded => unbounded,
        };
        let [own, absolute] = [self.own_error, self.absolute_error].map(shown);
        let caution = if verdict == Verdict::Failed {
            format!(": {}", verdict.meaning())
        } else {
            String::new()
        };
        let how = if self.step.is_some() {
            "for any signals within their ranges"
        } else {
            "measured against the model in f64"
        };
        [
            ("verdict", format!("{}{caution}", verdict.name())),
            ("solution's error", solution),
            ("export's error", format!("{own} of the largest value ({absolute} absolute), {how}")),
            ("total error", shown(self.total_error())),
        ]
    }

    /// The lines of the comment that heads a file.
    pub(crate) fn lines(&self, saturates: bool) -> Vec<String> {
        let version = env!("CARGO_PKG_VERSION");
        let mut lines = vec![format!(
            "Written by `hcpinn export`, version {version}; to change it, export again."
        )];
        let facts =
            [("model's SHA-256", self.origin.sha256.clone())].into_iter().chain(self.error_facts());
        lines.extend(facts.map(|(name, value)| format!("  {name:<18}{value}")));
        lines.extend(self.step.map(|step| {
            format!(
                "Each step holds the signals for a time of {}, and gives the outputs at its end.",
                exact(step)
            )
        }));
        lines.push(format!(
            "Outside these ranges it {}:",
            if saturates { "saturates" } else { "extrapolates" }
        ));
        let ranges = self.input_names().into_iter().zip(&self.inputs);
        lines.extend(ranges.map(|(name, axis)| {
            format!("  {name} in [{}, {}]", exact(axis.low), exact(axis.high))
        }));
        if self.step.is_some() || self.inputs.iter().any(|axis| axis.role == Role::Parameter) {
            lines.push(match (self.step, self.has_time_and_ranges) {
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

    /// `INPUT` or `SIGNAL` or `OUTPUT`, the name in source and the index, for each input and then each output.
    pub(crate) fn indices(&self) -> impl Iterator<Item = (&'static str, String, usize)> {
        let each = |kind, names: Vec<String>| {
            names.into_iter().enumerate().map(move |(index, name)| (kind, name, index))
        };
        each(self.kind_of_input(), self.input_names())
            .chain(each("OUTPUT", names::suffixes(self.outputs.iter().map(String::as_str))))
    }

    pub(crate) fn kind_of_input(&self) -> &'static str {
        if self.step.is_some() { "SIGNAL" } else { "INPUT" }
    }
}
