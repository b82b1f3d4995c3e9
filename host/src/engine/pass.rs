//! One block of points through the network and back, on one thread.

use hcpinn_core::Real;

use super::Shared;
use super::activation::{Forward, Jets, Reverse};
use crate::expr::Program;
use crate::linalg::{Float, Matrix, Update, View, dispatch, product};

/// For each layer, a row for each neuron with a line for each channel.
pub(super) struct Workspace<T> {
    outputs: Vec<Matrix<T>>,
    /// The derivatives of the plan's output by the layer's sums.
    adjoints: Vec<Matrix<T>>,
    slots: Vec<f64>,
}

impl<T: Float> Workspace<T> {
    pub fn new(shared: &Shared<T>) -> Self {
        let by_layer = || {
            shared
                .architecture
                .layers()
                .map(|layer| Matrix::zeros(layer.outputs, shared.span()))
                .collect()
        };
        let operations = shared.plan.values.ops.len().max(shared.plan.seeds.ops.len());
        Self { outputs: by_layer(), adjoints: by_layer(), slots: vec![0.0; operations * T::LINE] }
    }
}

pub(super) struct Pass<'a, T> {
    shared: &'a Shared<T>,
    weights: &'a [T],
    workspace: &'a mut Workspace<T>,
    block: usize,
}

impl<'a, T: Float> Pass<'a, T> {
    pub fn new(shared: &'a Shared<T>, weights: &'a [T], workspace: &'a mut Workspace<T>) -> Self {
        assert_eq!(weights.len(), shared.architecture.weight_count());
        Self { shared, weights, workspace, block: 0 }
    }

    /// Writes the plan's outputs for a block, point by point, as far as `outputs` reaches.
    pub fn forward<U: Real>(&mut self, block: usize, outputs: &mut [U]) {
        self.block = block;
        let (jets, features) = (self.jets(), self.features());
        for (index, layer) in self.shared.architecture.layers().enumerate() {
            let (earlier, rest) = self.workspace.outputs.split_at_mut(index);
            let inputs = earlier.last().map_or(features, Matrix::view);
            product(
                rest[0].view_mut(),
                Update::Replace,
                View::new(&self.weights[layer.matrix()], layer.inputs),
                inputs,
            );
            let biases = &self.weights[layer.biases()];
            if let [last] = rest {
                last.row_mut(0)[..T::LINE].iter_mut().for_each(|sum| *sum = *sum + biases[0]);
            } else {
                dispatch(Forward { jets, biases, sums: rest[0].view_mut() });
            }
        }
        let program = &self.shared.plan.values;
        self.run(program);
        for (lane, outputs) in outputs.chunks_exact_mut(program.outputs.len()).enumerate() {
            for (index, output) in outputs.iter_mut().enumerate() {
                *output = U::from_f64(program.output(index, T::LINE, &self.workspace.slots)[lane]);
            }
        }
    }

    /// After `forward`: carries the output's derivative back, times `cotangent(lane)`.
    pub fn reverse(&mut self, cotangent: impl Fn(usize) -> f64) {
        let (jets, program) = (self.jets(), &self.shared.plan.seeds);
        self.run(program);
        let Workspace { outputs, adjoints, slots } = &mut *self.workspace;
        let lanes = T::LINE.min(self.shared.sample.points - self.block * T::LINE);
        let last = adjoints.len() - 1;
        for (channel, line) in adjoints[last].row_mut(0).chunks_exact_mut(T::LINE).enumerate() {
            let seeds = program.output(channel, T::LINE, slots);
            for (lane, adjoint) in line.iter_mut().enumerate() {
                *adjoint =
                    if lane < lanes { T::from_f64(seeds[lane] * cotangent(lane)) } else { T::ZERO };
            }
        }
        for (index, layer) in self.shared.architecture.layers().enumerate().skip(1).rev() {
            let (earlier, rest) = adjoints.split_at_mut(index);
            let matrix = View::new(&self.weights[layer.matrix()], layer.inputs);
            product(
                earlier[index - 1].view_mut(),
                Update::Replace,
                matrix.transposed(),
                rest[0].view(),
            );
            dispatch(Reverse {
                jets,
                outputs: outputs[index - 1].view(),
                adjoints: earlier[index - 1].view_mut(),
            });
        }
    }

    /// A layer's inputs, after `forward`.
    pub fn inputs(&self, layer: usize) -> View<'_, T> {
        layer.checked_sub(1).map_or(self.features(), |before| self.workspace.outputs[before].view())
    }

    /// The adjoints of a layer's sums, after `reverse`.
    pub fn adjoints(&self, layer: usize) -> View<'_, T> {
        self.workspace.adjoints[layer].view()
    }

    fn features(&self) -> View<'a, T> {
        let count = self.shared.plan.features;
        self.shared
            .sample
            .features
            .view()
            .part(self.block * count..(self.block + 1) * count, 0..self.shared.span())
    }

    fn jets(&self) -> Jets<'a, T> {
        let Shared { architecture, plan, sample, .. } = self.shared;
        Jets {
            activation: architecture.activation,
            plan,
            pair_weights: sample.pair_weights.row(self.block),
        }
    }

    /// Runs a program of the network's channels and this block's coefficients.
    fn run(&mut self, program: &Program) {
        let Shared { plan, sample, .. } = self.shared;
        let Workspace { outputs, slots, .. } = &mut *self.workspace;
        let channels = outputs[outputs.len() - 1].row(0);
        let coefficients = &sample.coefficients[self.block * plan.coefficients() * T::LINE..];
        program.run(T::LINE, slots, |input, lanes| match input.checked_sub(plan.channels()) {
            Some(coefficient) => {
                lanes.copy_from_slice(&coefficients[coefficient * T::LINE..][..T::LINE])
            }
            None => lanes
                .iter_mut()
                .zip(&channels[input * T::LINE..][..T::LINE])
                .for_each(|(lane, n)| *lane = n.to_f64()),
        });
    }
}
