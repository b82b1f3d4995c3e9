//! A model in the precision of its export, with only names that are safe in source code.

use hcpinn_core::{Math, Op, Real};
use hcpinn_problem::expr::Program;
use hcpinn_problem::sampling;

use super::{Accuracy, names};
use crate::{Architecture, Assessment, Columns, Model, Verdict, VerdictWords};

const GOLDEN_POINTS: usize = 3;

/// The solution that an export stands for.
pub struct Origin {
    pub assessment: Assessment,
    /// Of its model's file.
    pub sha256: String,
}

pub struct Surrogate<T> {
    pub name: String,
    pub math: Math,
    pub origin: Origin,
    pub inputs: Vec<String>,
    pub ranges: Vec<[T; 2]>,
    pub outputs: Vec<Output<T>>,
    /// Each row is a point, and then for each output its value, gradient and Hessian there.
    pub golden: Vec<Vec<T>>,
    /// Whether it is another model than the reference, fitted to that.
    pub is_fitted: bool,
    /// Against the reference.
    pub accuracy: Accuracy,
    /// The exported model in `f32` with exact math against itself in `f64`: how much it magnifies rounding.
    pub sensitivity: Accuracy,
}

pub struct Output<T> {
    pub name: String,
    /// A, B and the features.
    pub trial: Program<T>,
    pub architecture: Architecture,
    pub weights: Vec<T>,
}

impl<T: Real> Surrogate<T> {
    /// `exported` is written out, and measured against `reference`, of which `origin` speaks. The two
    /// may be one model. `name` must be an identifier.
    pub fn of(exported: &Model, reference: &Model, origin: Origin, name: &str, math: Math) -> Self {
        let domain = &exported.problem.domain;
        let outputs = names::suffixes(exported.problem.unknowns().iter().map(String::as_str))
            .into_iter()
            .zip(exported.unknowns.ids())
            .map(|(name, unknown)| {
                let (trial, architecture, weights) = exported.parts(unknown);
                Output { name, trial, architecture, weights }
            });
        let points = sampling::held_out(domain, GOLDEN_POINTS);
        let jets = Columns::<T>::jet(exported, 2, math).evaluate(&points);
        let row = |(point, jet): (&[f64], &[T])| {
            point.iter().map(|&x| T::from_f64(x)).chain(jet.iter().copied()).collect()
        };
        let accuracy = Accuracy::of::<T>(exported, reference, math);
        let is_fitted = !std::ptr::eq(exported, reference);
        let is_only_rounded = size_of::<T>() == 4 && math == Math::Exact && !is_fitted;
        Self {
            name: name.into(),
            math,
            origin,
            inputs: names::suffixes(domain.names()),
            ranges: domain.axes.iter().map(|axis| [axis.low, axis.high].map(T::from_f64)).collect(),
            outputs: outputs.collect(),
            golden: points.iter().zip(jets.chunks(jets.len() / GOLDEN_POINTS)).map(row).collect(),
            is_fitted,
            accuracy,
            sensitivity: if is_only_rounded {
                accuracy
            } else {
                Accuracy::of::<f32>(exported, exported, Math::Exact)
            },
        }
    }

    /// The solution's largest error over its largest value. The estimate for a failed one has no standing.
    pub fn solution_error(&self) -> f64 {
        match self.origin.assessment.verdict {
            Verdict::Failed => f64::INFINITY,
            _ => self.origin.assessment.estimated_max_error,
        }
    }

    /// The largest error against the true solution, over the largest value.
    pub fn total_error(&self) -> f64 {
        self.solution_error() + self.accuracy.value
    }

    /// The verdict and the errors by name, for people to read.
    pub fn error_facts(&self) -> [(&'static str, String); 4] {
        let Assessment { verdict, estimated_max_error, .. } = self.origin.assessment;
        let shown = |error: f64| match error {
            0.0 => "0".to_owned(),
            _ if error.is_finite() => format!("{error:.1e}"),
            _ => "unbounded".to_owned(),
        };
        let solution = match shown(estimated_max_error) {
            estimate if self.solution_error().is_finite() => {
                format!("{estimate} of the largest value, estimated")
            }
            estimate if estimated_max_error.is_finite() => {
                format!("{estimate} of the largest value, or far more")
            }
            unbounded => unbounded,
        };
        let [own, absolute] = [self.accuracy.value, self.accuracy.absolute].map(shown);
        let caution = if verdict == Verdict::Failed {
            format!(": {}", verdict.meaning())
        } else {
            String::new()
        };
        [
            ("verdict", format!("{}{caution}", verdict.name())),
            ("solution's error", solution),
            (
                "export's error",
                format!(
                    "{own} of the largest value ({absolute} absolute), measured against the model in f64"
                ),
            ),
            ("total error", shown(self.total_error())),
        ]
    }

    /// The largest value, first derivative and second derivative at the golden points.
    pub fn golden_sizes(&self) -> [f64; 3] {
        let inputs = self.inputs.len();
        let mut sizes = [0.0; 3];
        for jet in
            self.golden.iter().flat_map(|row| row[inputs..].chunks(1 + inputs + inputs * inputs))
        {
            for (index, entry) in jet.iter().enumerate() {
                let order = usize::from(index > 0) + usize::from(index > inputs);
                sizes[order] = entry.to_f64().abs().max(sizes[order]);
            }
        }
        sizes
    }

    /// What the outputs' lookups read.
    pub fn tables(&self) -> &[T] {
        let each = self.outputs.iter().map(|output| &output.trial.tables[..]);
        each.max_by_key(|tables| tables.len()).unwrap_or_default()
    }

    pub fn ops(&self) -> impl Iterator<Item = &Op<T>> {
        self.outputs.iter().flat_map(|output| &output.trial.ops)
    }
}

impl<T: Real> Output<T> {
    /// For each layer, a row for each neuron: its bias, and then its weights.
    pub fn layers(&self) -> impl Iterator<Item = Vec<Vec<T>>> {
        self.architecture.layers().map(|layer| {
            let rows = self.weights[layer.matrix()]
                .chunks(layer.inputs)
                .zip(&self.weights[layer.biases()]);
            rows.map(|(row, &bias)| [&[bias], row].concat()).collect()
        })
    }
}
