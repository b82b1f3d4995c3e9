//! The shape of a network, and where each layer's weights lie in one flat vector.

use std::ops::Range;

use hcpinn_core::{Activation, Real};
use hcpinn_problem::ids::{Each, Id, NetworkId};

#[derive(Clone, Debug, PartialEq)]
pub struct Architecture {
    /// From the inputs to the one output.
    pub sizes: Vec<usize>,
    pub activation: Activation,
}

/// One layer: its matrix (`[out][in]`) and then its biases, as the core lays them out.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    pub inputs: usize,
    pub outputs: usize,
    offset: usize,
}

impl Layer {
    /// The layers between these sizes, in time proportional to their number.
    pub fn chain(sizes: &[usize]) -> Vec<Self> {
        let next = |offset: &mut usize, pair: &[usize]| {
            let layer = Self { inputs: pair[0], outputs: pair[1], offset: *offset };
            *offset = layer.all().end;
            Some(layer)
        };
        sizes.windows(2).scan(0, next).collect()
    }

    /// Whether it has so few inputs or outputs that a matrix product would leave most lanes idle.
    pub fn is_thin(self) -> bool {
        self.inputs.min(self.outputs) <= 6
    }

    pub fn matrix(self) -> Range<usize> {
        self.offset..self.offset + self.inputs * self.outputs
    }

    pub fn biases(self) -> Range<usize> {
        self.matrix().end..self.matrix().end + self.outputs
    }

    pub fn all(self) -> Range<usize> {
        self.offset..self.biases().end
    }
}

impl Architecture {
    pub fn new(inputs: usize, hidden: &[usize], activation: Activation) -> Self {
        Self { sizes: [&[inputs], hidden, &[1]].concat(), activation }
    }

    pub fn hidden(&self) -> &[usize] {
        &self.sizes[1..self.sizes.len() - 1]
    }

    pub fn layer(&self, index: usize) -> Layer {
        let offset = self.sizes[..=index].windows(2).map(|layer| (layer[0] + 1) * layer[1]).sum();
        Layer { inputs: self.sizes[index], outputs: self.sizes[index + 1], offset }
    }

    pub fn layers(&self) -> impl DoubleEndedIterator<Item = Layer> + ExactSizeIterator {
        (0..self.sizes.len() - 1).map(|index| self.layer(index))
    }

    pub fn output_layer(&self) -> Layer {
        self.layer(self.sizes.len() - 2)
    }

    pub fn weight_count(&self) -> usize {
        self.output_layer().all().end
    }
}

/// The networks of a problem. One flat vector holds their weights in turn, and then the fitted parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Networks {
    pub each: Each<NetworkId, Architecture>,
    pub fitted: usize,
}

/// Networks with their weights.
pub type Weighted = (Networks, Vec<f64>);

impl Networks {
    /// Where one network's weights lie.
    pub fn weights_of(&self, network: NetworkId) -> Range<usize> {
        let start = self.each.iter().take(network.position()).map(Architecture::weight_count).sum();
        start..start + self.each[network].weight_count()
    }

    pub fn fitted_weights(&self) -> Range<usize> {
        let start = self.each.iter().map(Architecture::weight_count).sum();
        start..start + self.fitted
    }

    pub fn weight_count(&self) -> usize {
        self.fitted_weights().end
    }

    /// The widths of the hidden layers, which the networks share.
    pub fn hidden(&self) -> &[usize] {
        self.each[NetworkId::FIRST].hidden()
    }

    /// The same networks with other hidden layers.
    pub fn with_hidden(&self, hidden: &[usize]) -> Self {
        let each = self
            .each
            .iter()
            .map(|network| Architecture::new(network.sizes[0], hidden, network.activation));
        Self { each: each.collect(), ..*self }
    }

    /// Multiplies one network's output by a factor.
    pub fn scale_output<T: Real>(&self, weights: &mut [T], network: NetworkId, factor: T) {
        let last = &mut weights[self.weights_of(network)][self.each[network].output_layer().all()];
        last.iter_mut().for_each(|weight| *weight = *weight * factor + T::ZERO);
    }
}
