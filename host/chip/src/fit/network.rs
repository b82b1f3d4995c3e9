//! A small tanh network on many points at once, and how it gains and loses neurons.

use hcpinn_algebra::random::Random;
use hcpinn_algebra::{Float, LeastSquares, Matrix, add_scaled, tanh_of_each};
use hcpinn_core::Activation;
use hcpinn_model::Architecture;

/// The instructions of a tanh on a Cortex-M4F, over those of a multiply-add.
const COST_OF_TANH: usize = 10;

/// For each layer and neuron: its weights, and then its bias.
#[derive(Clone)]
pub struct Network(Vec<Vec<Vec<f64>>>);

/// A row for each neuron of a layer, and a column for each point.
pub type Values = Vec<Vec<f64>>;

impl Network {
    /// It gives 0.
    pub fn new(inputs: usize, hidden: &[usize], random: &mut Random) -> Self {
        let mut network = Self(vec![Vec::new(); hidden.len()]);
        network.0.push(vec![vec![0.0; 1 + if hidden.is_empty() { inputs } else { 0 }]]);
        for (layer, &width) in hidden.iter().enumerate() {
            (0..width).for_each(|_| {
                network.add_neuron(
                    layer,
                    if layer == 0 { inputs } else { hidden[layer - 1] },
                    random,
                )
            });
        }
        network
    }

    pub fn hidden(&self) -> Vec<usize> {
        self.0[..self.0.len() - 1].iter().map(Vec::len).collect()
    }

    pub fn count(&self) -> usize {
        self.0.iter().flatten().map(Vec::len).sum()
    }

    /// In multiply-adds.
    pub fn cost(&self) -> usize {
        self.count() + (COST_OF_TANH - 1) * self.hidden().iter().sum::<usize>()
    }

    pub fn weights(&self) -> Vec<f64> {
        self.0.iter().flatten().flatten().copied().collect()
    }

    pub fn set_weights(&mut self, weights: &[f64]) {
        self.0
            .iter_mut()
            .flatten()
            .flatten()
            .zip(weights)
            .for_each(|(slot, &weight)| *slot = weight);
    }

    /// The widths of its hidden layers, a zero, and its weights.
    pub fn to_numbers(&self) -> Vec<f64> {
        let widths = self.hidden().into_iter().map(|width| width as f64);
        widths.chain([0.0]).chain(self.weights()).collect()
    }

    pub fn from_numbers(inputs: usize, numbers: &[f64]) -> Option<Self> {
        let end = numbers.iter().position(|&number| number == 0.0)?;
        let (widths, weights) = (&numbers[..end], &numbers[end + 1..]);
        let sizes = [&[inputs as f64], widths, &[1.0]].concat();
        let count: f64 = sizes.windows(2).map(|pair| (pair[0] + 1.0) * pair[1]).sum();
        let are_counts = widths.iter().all(|width| *width >= 1.0 && width.fract() == 0.0);
        (are_counts && count == weights.len() as f64).then(|| {
            let hidden = Vec::from_iter(widths.iter().map(|&width| width as usize));
            let mut network = Self::new(inputs, &hidden, &mut Random::new(0));
            network.set_weights(weights);
            network
        })
    }

    /// As the core lays it out.
    pub fn to_core(&self) -> (Architecture, Vec<f64>) {
        let layer = |rows: &Vec<Vec<f64>>| {
            let (biases, matrix): (Vec<f64>, Vec<_>) =
                rows.iter().filter_map(|row| row.split_last()).unzip();
            [matrix.concat(), biases].concat()
        };
        (
            Architecture::new(self.0[0][0].len() - 1, &self.hidden(), Activation::Tanh),
            self.0.iter().flat_map(layer).collect(),
        )
    }

    /// Those of each layer.
    pub fn forward(&self, features: &Values) -> Vec<Values> {
        let mut layers: Vec<Values> = Vec::new();
        for (index, rows) in self.0.iter().enumerate() {
            let inputs = layers.last().unwrap_or(features);
            let neuron = |row: &Vec<f64>| {
                let mut sums = Vec::with_capacity(features[0].len().next_multiple_of(f64::LINE));
                sums.resize(features[0].len(), row[inputs.len()]);
                row.iter()
                    .zip(inputs)
                    .for_each(|(&weight, input)| add_scaled(&mut sums, weight, input));
                if index + 1 < self.0.len() { tanh_of_each(sums) } else { sums }
            };
            layers.push(rows.iter().map(neuron).collect());
        }
        layers
    }

    pub fn output(&self, features: &Values) -> Vec<f64> {
        self.forward(features).concat().pop().unwrap_or_default()
    }

    /// Fills a row for each weight with the output's slope by it at each point, times `factors`.
    pub fn jacobian(&self, features: &Values, factors: Vec<f64>, jacobian: &mut Matrix<f64>) {
        let layers = self.forward(features);
        let mut adjoints = vec![factors];
        let mut end = self.count();
        for (index, rows) in self.0.iter().enumerate().rev() {
            let inputs = index.checked_sub(1).map_or(features, |before| &layers[before]);
            end -= rows.len() * (inputs.len() + 1);
            for (adjoint, first) in adjoints.iter().zip((end..).step_by(inputs.len() + 1)) {
                for (input, row) in inputs.iter().zip(first..) {
                    let entries = jacobian.row_mut(row).iter_mut().zip(input.iter().zip(adjoint));
                    entries.for_each(|(entry, (input, adjoint))| *entry = input * adjoint);
                }
                jacobian.row_mut(first + inputs.len()).copy_from_slice(adjoint);
            }
            let back = |(place, input): (usize, &Vec<f64>)| {
                let mut sums = vec![0.0; input.len()];
                rows.iter()
                    .zip(&adjoints)
                    .for_each(|(row, adjoint)| add_scaled(&mut sums, row[place], adjoint));
                sums.iter_mut().zip(input).for_each(|(sum, z)| *sum *= 1.0 - z * z);
                sums
            };
            adjoints = inputs.iter().enumerate().filter(|_| index > 0).map(back).collect();
        }
    }

    fn add_neuron(&mut self, layer: usize, inputs: usize, random: &mut Random) {
        let bound = 1.5 / (inputs as f64).sqrt();
        self.0[layer].push((0..=inputs).map(|_| random.within(bound)).collect());
        self.0[layer + 1].iter_mut().for_each(|row| row.insert(row.len() - 1, 0.0));
    }

    /// The same function, with about a fifth more neurons: the narrowest layers get them.
    pub fn grown(&self, random: &mut Random) -> Self {
        let mut grown = self.clone();
        for _ in 0..self.hidden().iter().sum::<usize>().div_ceil(5) {
            let layer = grown
                .hidden()
                .into_iter()
                .enumerate()
                .min_by_key(|found| found.1)
                .map_or(0, |found| found.0);
            grown.add_neuron(layer, grown.0[layer][0].len() - 1, random);
        }
        grown
    }

    /// Each network with one neuron fewer, in which the rest of its layer stands in for it as well as they can.
    pub fn pruned(&self, features: &Values) -> Vec<Self> {
        let layers = self.forward(features);
        let count = features[0].len();
        let without = |layer: usize, neuron: usize| {
            let values = &layers[layer];
            let rest = Vec::from_iter(
                values.iter().enumerate().filter(|found| found.0 != neuron).map(|found| found.1),
            );
            // Each is held back a little, so that no weight grows large.
            let vectors = Matrix::from_fn(values.len(), count + values.len(), |row, column| {
                match column.checked_sub(count) {
                    Some(held) => 1e-3 * f64::from(held == row),
                    None => rest.get(row).map_or(1.0, |values| values[column]),
                }
            });
            let amounts = LeastSquares::new(
                vectors.view(),
                &[&values[neuron][..], &vec![0.0; values.len()]].concat(),
            )
            .amounts;
            let mut pruned = self.clone();
            pruned.0[layer].remove(neuron);
            for row in &mut pruned.0[layer + 1] {
                let weight = row.remove(neuron);
                add_scaled(row, weight, &amounts);
            }
            pruned
        };
        let neurons = self.hidden().into_iter().enumerate().filter(|found| found.1 > 1);
        neurons
            .flat_map(|(layer, width)| (0..width).map(move |neuron| without(layer, neuron)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_jacobian_is_the_slope_and_growing_keeps_the_function() {
        let mut random = Random::new(3);
        let features =
            Vec::from_iter((0..2).map(|_| Vec::from_iter((0..5).map(|_| random.within(1.0)))));
        let mut network = Network::new(2, &[3, 2], &mut random);
        network.set_weights(&Vec::from_iter((0..network.count()).map(|_| random.within(1.0))));
        let mut jacobian = Matrix::zeros(network.count(), 5);
        network.jacobian(&features, vec![1.0; 5], &mut jacobian);
        for weight in 0..network.count() {
            let [high, low] = [1e-6, -1e-6].map(|step| {
                let mut numbers = network.to_numbers();
                numbers[3 + weight] += step;
                Network::from_numbers(2, &numbers).unwrap().output(&features)
            });
            (0..5).for_each(|point| {
                assert!(
                    ((high[point] - low[point]) / 2e-6 - jacobian.row(weight)[point]).abs() < 1e-8
                )
            });
        }
        assert!(Network::from_numbers(3, &network.to_numbers()).is_none());
        let grown = network.grown(&mut random);
        assert_eq!(
            (grown.hidden(), grown.output(&features)),
            (vec![3, 3], network.output(&features))
        );
    }
}
