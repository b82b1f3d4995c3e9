//! Draws a network's first weights.

use hcpinn_algebra::random::Random;
use hcpinn_model::{Architecture, Networks};
use hcpinn_problem::Init;

/// The networks' weights, without the fitted parameters.
pub fn draw(networks: &Networks, init: Init, seed: u64) -> Vec<f64> {
    let mut random = Random::new(seed);
    networks
        .each
        .iter()
        .flat_map(|architecture| draw_one(architecture, init, &mut random))
        .collect()
}

fn draw_one(architecture: &Architecture, init: Init, random: &mut Random) -> Vec<f64> {
    let last = architecture.output_index();
    let mut weights = Vec::with_capacity(architecture.weight_count());
    for (index, layer) in architecture.layers().enumerate() {
        let by_fan_in = 1.0 / (layer.inputs as f64).sqrt();
        let (weight_bound, bias_bound) = match init {
            Init::Pytorch => (by_fan_in, by_fan_in),
            // One input alone must spread the neurons' bends over the whole range.
            Init::Auto if index == 0 && layer.inputs == 1 => (4.0, 3.0),
            Init::Auto if index == 0 => (1.5 * by_fan_in, 1.0),
            // A small last layer leaves u near A.
            Init::Auto if index == last => (0.3 * by_fan_in, 0.0),
            Init::Auto => (1.5 * by_fan_in, 0.3),
        };
        weights.extend(layer.matrix().map(|_| random.within(weight_bound)));
        weights.extend(layer.biases().map(|_| random.within(bias_bound)));
    }
    weights
}

/// Weights for a wider network that computes the same function: the new neurons have fresh
/// weights, and the weights that lead out of them are zero.
pub fn widen(
    narrow: &Networks,
    weights: &[f64],
    wide: &Networks,
    init: Init,
    seed: u64,
) -> Vec<f64> {
    let mut all = draw(wide, init, seed);
    for network in wide.each.ids() {
        let widened = &mut all[wide.weights_of(network)];
        let weights = &weights[narrow.weights_of(network)];
        for (old, new) in narrow.each[network].layers().zip(wide.each[network].layers()) {
            let rows = widened[new.matrix()].chunks_mut(new.inputs);
            for (row, kept) in rows.zip(weights[old.matrix()].chunks(old.inputs)) {
                row.fill(0.0);
                row[..old.inputs].copy_from_slice(kept);
            }
            widened[new.biases()][..old.outputs].copy_from_slice(&weights[old.biases()]);
        }
    }
    [&all, &weights[narrow.fitted_weights()]].concat()
}

#[cfg(test)]
mod tests {
    use hcpinn_core::{Activation, Mlp};

    use hcpinn_problem::ids::{Id, NetworkId};

    use super::*;

    #[test]
    fn widening_keeps_the_function() {
        let [narrow, wide] = [[5, 3], [8, 7]].map(|hidden| Networks {
            each: vec![Architecture::new(2, &hidden, Activation::Tanh); 2].into(),
            fitted: 0,
        });
        let value = |networks: &Networks, weights: &[f64]| {
            let network = Mlp::new(
                &networks.each[NetworkId::at(1)].sizes,
                &weights[networks.weights_of(NetworkId::at(1))],
                Activation::Tanh,
            )
            .unwrap();
            network.forward([0.3, -0.8].into_iter(), &mut [0.0; 16]).unwrap()[0]
        };
        let weights = draw(&narrow, Init::Pytorch, 1);
        assert_eq!(
            value(&wide, &widen(&narrow, &weights, &wide, Init::Auto, 2)),
            value(&narrow, &weights)
        );
    }
}
