//! The shape of a network, and where each layer's weights lie in one flat vector.

use std::ops::Range;

use hcpinn_core::{Activation, Error, Mlp, Real};
use hcpinn_problem::ids::{Each, Id, NetworkId};

#[derive(Clone, Debug, PartialEq)]
pub struct Architecture {
    /// From the inputs to the one output.
    pub sizes: Vec<usize>,
    pub activation: Activation,
    /// The layers from one shortcut to the next. With shortcuts, the output is their sum, and has no weights.
    pub spacing: Option<usize>,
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
        Self { sizes: [&[inputs], hidden, &[1]].concat(), activation, spacing: None }
    }

    /// The network as the core runs it.
    pub fn with_weights<'a, T: Real>(&'a self, weights: &'a [T]) -> Result<Mlp<'a, T>, Error> {
        match self.spacing {
            None => Mlp::new(&self.sizes, weights, self.activation),
            Some(spacing) => Mlp::with_shortcuts(&self.sizes, weights, self.activation, spacing),
        }
    }

    /// The place of the output's own step among the layers, whether or not it has weights.
    pub fn output_index(&self) -> usize {
        self.sizes.len() - 2
    }

    /// Whether the values after this many layers go straight to the output.
    pub fn has_shortcut(&self, depth: usize) -> bool {
        self.spacing.is_some_and(|spacing| depth.is_multiple_of(spacing))
    }

    /// Those depths, from the inputs' 0 on.
    pub fn shortcuts(&self) -> impl Iterator<Item = usize> {
        (0..=self.output_index()).filter(|&depth| self.has_shortcut(depth))
    }

    /// What multiplies their sum, with the core's bits.
    pub fn shortcut_factor<T: Real>(&self) -> Option<T> {
        let count: usize = self.shortcuts().map(|depth| self.sizes[depth]).sum();
        self.spacing.map(|_| T::ONE / T::sqrt(T::from_f64(count as f64)))
    }

    pub fn hidden(&self) -> &[usize] {
        &self.sizes[1..self.sizes.len() - 1]
    }

    pub fn layer(&self, index: usize) -> Layer {
        let offset = self.sizes[..=index].windows(2).map(|layer| (layer[0] + 1) * layer[1]).sum();
        Layer { inputs: self.sizes[index], outputs: self.sizes[index + 1], offset }
    }

    /// Those that have weights.
    pub fn layers(&self) -> impl DoubleEndedIterator<Item = Layer> + ExactSizeIterator {
        (0..self.output_index() + usize::from(self.spacing.is_none()))
            .map(|index| self.layer(index))
    }

    pub fn weight_count(&self) -> usize {
        self.layers().next_back().map_or(0, |last| last.all().end)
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

    /// The layers from one shortcut to the next, which they share too.
    pub fn spacing(&self) -> Option<usize> {
        self.each[NetworkId::FIRST].spacing
    }

    /// Plain networks with other hidden layers.
    pub fn with_hidden(&self, hidden: &[usize]) -> Self {
        let each = self
            .each
            .iter()
            .map(|network| Architecture::new(network.sizes[0], hidden, network.activation));
        Self { each: each.collect(), ..*self }
    }

    /// Multiplies one network's output by a factor. It must have no shortcuts.
    pub fn scale_output<T: Real>(&self, weights: &mut [T], network: NetworkId, factor: T) {
        let architecture = &self.each[network];
        let last = architecture.layer(architecture.output_index());
        let last = &mut weights[self.weights_of(network)][last.all()];
        last.iter_mut().for_each(|weight| *weight = *weight * factor + T::ZERO);
    }
}
