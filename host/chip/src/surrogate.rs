//! A function in the floats of its export.

use hcpinn_core::{Math, Op, Outside, Real};
use hcpinn_model::{Architecture, Unknown};
use hcpinn_problem::expr::{Derivative, Graph, Program};

use crate::shape::confined;
use crate::{Accuracy, Function, Heading, Origin};

pub struct Surrogate<T> {
    pub heading: Heading,
    pub math: Math,
    pub ranges: Vec<[T; 2]>,
    pub outputs: Vec<Output<T>>,
    /// Each row is a point, and then for each output its value, gradient and Hessian there.
    pub golden: Vec<Vec<T>>,
    /// Whether it is other networks than the model's own.
    pub is_fitted: bool,
    /// Against the model.
    pub accuracy: Accuracy,
    /// How much it magnifies the rounding of `f32`.
    pub sensitivity: Accuracy,
}

pub struct Output<T> {
    /// A, B and the features.
    pub trial: Program<T>,
    /// From the inputs, N and its slope by each feature: the features, the value and the gradient.
    pub gradient: Program<T>,
    pub architecture: Architecture,
    pub weights: Vec<T>,
}

/// With N's slopes from one pass back through the network, the cost does not grow with the inputs.
fn gradient(graph: &Graph, network: &Unknown) -> Program {
    let inputs = network.trial.inputs;
    let parts = graph.decompile(&network.trial);
    let (&[a, b], features) = parts.split_first_chunk().expect("a trial function has A and B");
    let value = graph.add(a, graph.mul(b, graph.input(inputs)));
    let slope = |input: usize| {
        let by_input = |root| graph.derivative(root, Derivative::First(input));
        let through = features
            .iter()
            .zip(inputs + 1..)
            .map(|(&feature, slope)| graph.mul(graph.input(slope), by_input(feature)));
        graph.add(by_input(value), graph.mul(b, graph.sum(through)))
    };
    let roots =
        Vec::from_iter(features.iter().copied().chain([value]).chain((0..inputs).map(slope)));
    graph.compile(&roots, &graph.coordinates(inputs + 1 + features.len()))
}

impl<T: Real> Surrogate<T> {
    pub fn of(function: &Function, origin: Origin, math: Math) -> Self {
        let problem = &function.reference.model.problem;
        let domain = function.domain();
        let outputs = function.networks.iter().map(|network| {
            let network = &match function.outside {
                Outside::Extrapolate => network.clone(),
                _ => confined(network, problem.graph(), &domain),
            };
            let (trial, architecture, weights) = network.parts();
            Output {
                trial,
                gradient: gradient(problem.graph(), network).cast(),
                architecture,
                weights,
            }
        });
        let points = function.golden_points();
        let jets = function.jets::<T>(2, math, &points);
        let row = |(point, jet): (&[f64], &[T])| {
            point.iter().map(|&x| T::from_f64(x)).chain(jet.iter().copied()).collect()
        };
        let accuracy = Accuracy::of::<T>(function, math);
        Self {
            heading: function.heading(origin),
            math,
            ranges: function
                .inputs()
                .iter()
                .map(|axis| [axis.low, axis.high].map(T::from_f64))
                .collect(),
            outputs: outputs.collect(),
            golden: points.iter().zip(jets.chunks(jets.len() / points.count())).map(row).collect(),
            is_fitted: function.is_fitted,
            accuracy,
            sensitivity: Accuracy::of_rounding(function),
        }
    }

    /// The largest value, first derivative and second derivative at the golden points.
    pub fn golden_sizes(&self) -> [f64; 3] {
        let inputs = self.ranges.len();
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
    /// The operations of `gradient` that come before the network, and those that need it.
    pub fn around_the_network(&self) -> (Vec<usize>, Vec<usize>) {
        let mut is_late: Vec<bool> = Vec::new();
        for op in &self.gradient.ops {
            is_late.push(match *op {
                Op::Input(input) => input as usize >= self.trial.inputs,
                Op::Unary(_, a) | Op::Lookup(_, _, a) => is_late[a as usize],
                Op::Binary(_, a, b) => is_late[a as usize] || is_late[b as usize],
                _ => false,
            });
        }
        (0..is_late.len()).partition(|&slot| !is_late[slot])
    }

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
