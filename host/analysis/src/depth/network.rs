//! A deep network with shortcuts to its output, or a plain one; forward and backward.

use std::ops::Range;

use hcpinn_algebra::random::Random;
use hcpinn_algebra::{Float, Matrix, Update, View, product, tanh_in_place};
use hcpinn_core::Activation;
use hcpinn_model::Layer;
use serde::{Deserialize, Serialize};

/// The factor s before the sum of the M values that reach the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scaling {
    /// 1/√M
    Root,
    /// 1/M
    Mean,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shortcuts {
    pub width: usize,
    /// K.
    pub count: usize,
    /// ħ.
    pub spacing: usize,
    pub scaling: Scaling,
}

/// How the weights and the biases are drawn, each from a normal distribution.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Draw {
    /// With these variances.
    Variances(f64, f64),
    /// So that each sum varies by about 1, for any width and any number of standardised inputs.
    Balanced,
}

impl Draw {
    pub const PAPER_DEEP: Self = Self::Variances(0.2, 0.1);
    pub const PAPER_WIDE: Self = Self::Variances(0.02, 0.01);
    const BALANCED_BIAS: f64 = 0.1;
}

#[derive(Clone, Debug)]
pub struct Network {
    layers: Vec<Layer>,
    /// W and not Ŵ: layer by layer, the matrix and then the biases.
    pub weights: Vec<f64>,
    activation: Activation,
    /// ħ and s. Without them, the last layer is linear and is the output.
    shortcuts: Option<(usize, f64)>,
}

/// z⁰ … zᴸ for some points: a row for each neuron, and a column for each point.
pub(super) struct Pass {
    values: Matrix<f64>,
    /// The first row of each z, and then the end.
    starts: Vec<usize>,
    points: usize,
}

/// What the reverse pass knows at one layer, with a column for each point.
pub(super) struct Step<'a> {
    pub index: usize,
    pub inputs: View<'a, f64>,
    /// The output's derivatives by the layer's sums.
    pub adjoints: View<'a, f64>,
    /// Δ: its derivatives by the layer's inputs, through this layer.
    pub deltas: View<'a, f64>,
}

impl Network {
    pub fn deep(
        inputs: usize,
        shape: Shortcuts,
        activation: Activation,
        draw: Draw,
        seed: u64,
    ) -> Self {
        let sizes = [vec![inputs], vec![shape.width; shape.count * shape.spacing]].concat();
        Self::with_shortcuts(&sizes, Vec::new(), shape.spacing, shape.scaling, activation)
            .drawn(draw, seed)
    }

    /// `spacing` must divide the number of layers.
    pub fn with_shortcuts(
        sizes: &[usize],
        weights: Vec<f64>,
        spacing: usize,
        scaling: Scaling,
        activation: Activation,
    ) -> Self {
        let count = sizes.iter().step_by(spacing).sum::<usize>() as f64;
        let scale = 1.0 / if scaling == Scaling::Root { count.sqrt() } else { count };
        Self { layers: Layer::chain(sizes), weights, activation, shortcuts: Some((spacing, scale)) }
    }

    /// Two hidden layers, and no shortcuts.
    pub fn wide(
        inputs: usize,
        width: usize,
        activation: Activation,
        draw: Draw,
        seed: u64,
    ) -> Self {
        Self {
            layers: Layer::chain(&[inputs, width, width, 1]),
            weights: Vec::new(),
            activation,
            shortcuts: None,
        }
        .drawn(draw, seed)
    }

    fn drawn(mut self, draw: Draw, seed: u64) -> Self {
        let mut random = Random::new(seed);
        for &layer in &self.layers {
            let (weight, bias) = match draw {
                Draw::Variances(weight, bias) => (weight.sqrt(), bias.sqrt()),
                Draw::Balanced => (
                    1.0 / (self.scale(layer) * (layer.inputs as f64).sqrt()),
                    Draw::BALANCED_BIAS.sqrt(),
                ),
            };
            self.weights.extend(layer.matrix().map(|_| weight * random.normal()));
            self.weights.extend(layer.biases().map(|_| bias * random.normal()));
        }
        self
    }

    pub(super) fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// Ŵ over W.
    pub(super) fn scale(&self, layer: Layer) -> f64 {
        if self.shortcuts.is_some() { 1.0 / (layer.outputs as f64).sqrt() } else { 1.0 }
    }

    /// s, if zˡ has a shortcut to the output.
    pub(super) fn shortcut_at(&self, l: usize) -> Option<f64> {
        self.shortcuts.filter(|(spacing, _)| l.is_multiple_of(*spacing)).map(|(_, scale)| scale)
    }

    pub(super) fn is_plain(&self) -> bool {
        self.shortcuts.is_none()
    }

    fn is_linear(&self, index: usize) -> bool {
        self.is_plain() && index + 1 == self.layers.len()
    }

    pub(super) fn forward(&self, points: &[&[f64]]) -> Pass {
        let sizes = [0, self.layers[0].inputs]
            .into_iter()
            .chain(self.layers.iter().map(|layer| layer.outputs));
        let starts: Vec<usize> = sizes
            .scan(0, |end, size| {
                *end += size;
                Some(*end)
            })
            .collect();
        let mut values =
            Matrix::zeros(starts[starts.len() - 1], points.len().next_multiple_of(f64::LINE));
        for (column, point) in points.iter().enumerate() {
            point.iter().enumerate().for_each(|(row, &x)| values.row_mut(row)[column] = x);
        }
        let all = 0..values.columns();
        for (index, &layer) in self.layers.iter().enumerate() {
            let (before, after) = values.view_mut().split_rows(starts[index + 1]);
            let mut sums = after.part(0..layer.outputs, all.clone());
            let inputs = before.view().part(starts[index]..starts[index + 1], all.clone());
            product(
                sums.reborrow(),
                Update::Replace,
                View::new(&self.weights[layer.matrix()], layer.inputs),
                inputs,
            );
            let scale = self.scale(layer);
            for (neuron, bias) in self.weights[layer.biases()].iter().enumerate() {
                let row = sums.row(neuron);
                row.iter_mut().for_each(|sum| *sum = scale * *sum + bias);
                match self.activation {
                    _ if self.is_linear(index) => {}
                    Activation::Tanh => tanh_in_place(row),
                    activation => row.iter_mut().for_each(|sum| *sum = activation.apply(*sum)),
                }
            }
        }
        Pass { values, starts, points: points.len() }
    }

    /// f at each point of the pass.
    pub(super) fn outputs(&self, pass: &Pass) -> Vec<f64> {
        let mut outputs = vec![0.0; pass.points];
        for l in 0..=self.layers.len() {
            let Some(scale) = self.weight_in_output(l) else { continue };
            pass.rows(l).for_each(|row| {
                hcpinn_algebra::add_scaled(
                    &mut outputs,
                    scale,
                    &pass.values.row(row)[..pass.points],
                )
            });
        }
        outputs
    }

    fn weight_in_output(&self, l: usize) -> Option<f64> {
        self.shortcut_at(l).or((l > 0 && self.is_linear(l - 1)).then_some(1.0))
    }

    /// Carries f's derivative back from the last layer, times each point's `seed`.
    pub(super) fn reverse(&self, pass: &Pass, seeds: &[f64], mut visit: impl FnMut(Step)) {
        let columns = pass.values.columns();
        let last = self.layers[self.layers.len() - 1];
        let mut adjoints = Matrix::<f64>::zeros(last.outputs, columns);
        let mut deltas = Matrix::default();
        for (index, &layer) in self.layers.iter().enumerate().rev() {
            let direct = self.weight_in_output(index + 1).unwrap_or(0.0);
            for (neuron, row) in pass.rows(index + 1).enumerate() {
                for ((adjoint, &z), seed) in
                    adjoints.row_mut(neuron).iter_mut().zip(pass.values.row(row)).zip(seeds)
                {
                    let slope = if self.is_linear(index) {
                        1.0
                    } else {
                        self.activation.slope_by_output(z)[0]
                    };
                    *adjoint = (*adjoint + direct * seed) * slope;
                }
            }
            deltas.reset(layer.inputs, columns);
            let matrix = View::new(&self.weights[layer.matrix()], layer.inputs);
            let scale = self.scale(layer);
            product(deltas.view_mut(), Update::Replace, matrix.transposed(), adjoints.view());
            (0..layer.inputs)
                .for_each(|row| deltas.row_mut(row).iter_mut().for_each(|delta| *delta *= scale));
            let inputs = pass.values.view().part(pass.rows(index), 0..columns);
            visit(Step { index, inputs, adjoints: adjoints.view(), deltas: deltas.view() });
            std::mem::swap(&mut adjoints, &mut deltas);
        }
    }
}

impl Pass {
    fn rows(&self, l: usize) -> Range<usize> {
        self.starts[l]..self.starts[l + 1]
    }
}
