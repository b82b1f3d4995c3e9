//! A model in the precision of its export, with only names that are safe in source code.

use hcpinn_core::{Math, Op, Real};
use hcpinn_problem::expr::Program;
use hcpinn_problem::sampling;

use super::{Accuracy, names};
use crate::{Architecture, Columns, Model};

const GOLDEN_POINTS: usize = 3;

pub struct Surrogate<T> {
    pub name: String,
    pub math: Math,
    pub inputs: Vec<String>,
    pub ranges: Vec<[T; 2]>,
    pub outputs: Vec<Output<T>>,
    /// Each row is a point, and then for each output its value, gradient and Hessian there.
    pub golden: Vec<Vec<T>>,
    pub accuracy: Accuracy,
    /// Its errors in `f32` with exact math, which show how much the model magnifies rounding.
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
    /// `name` must be an identifier.
    pub fn of(model: &Model, name: &str, math: Math) -> Self {
        let domain = &model.problem.domain;
        let outputs = names::suffixes(model.problem.unknowns().iter().map(String::as_str))
            .into_iter()
            .zip(model.unknowns.ids())
            .map(|(name, unknown)| {
                let (trial, architecture, weights) = model.parts(unknown);
                Output { name, trial, architecture, weights }
            });
        let points = sampling::held_out(domain, GOLDEN_POINTS);
        let jets = Columns::<T>::jet(model, 2, math).evaluate(&points);
        let row = |(point, jet): (&[f64], &[T])| {
            point.iter().map(|&x| T::from_f64(x)).chain(jet.iter().copied()).collect()
        };
        let accuracy = Accuracy::of::<T>(model, math);
        Self {
            name: name.into(),
            math,
            inputs: names::suffixes(domain.names()),
            ranges: domain.axes.iter().map(|axis| [axis.low, axis.high].map(T::from_f64)).collect(),
            outputs: outputs.collect(),
            golden: points.iter().zip(jets.chunks(jets.len() / GOLDEN_POINTS)).map(row).collect(),
            accuracy,
            sensitivity: if size_of::<T>() == 4 && math == Math::Exact {
                accuracy
            } else {
                Accuracy::of::<f32>(model, Math::Exact)
            },
        }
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
