//! Kd: the depth-induced kernel of a trial function's networks, if they have shortcuts.

use hcpinn_algebra::Matrix;
use hcpinn_problem::points::Points;
use hcpinn_solver::train::Probe;
use hcpinn_solver::trial::Part;

use super::{Factors, Network, Scaling};

/// Its rows are those of Kn, and as there N includes its scale. It is taken over the features.
pub fn depth_kernel(probe: Probe, points: &Points) -> Option<Matrix<f64>> {
    let spacing = probe.networks.spacing()?;
    let of_part = |part: &Part| {
        let architecture = &probe.networks.each[part.network];
        let mut weights = probe.weights[probe.networks.weights_of(part.network)].to_vec();
        // Training's weights are the paper's Ŵ = W/√n.
        for layer in architecture.layers() {
            let root = (layer.outputs as f64).sqrt();
            weights[layer.matrix()].iter_mut().for_each(|weight| *weight *= root);
        }
        let sizes = &architecture.sizes[..=architecture.output_index()];
        let network = Network::with_shortcuts(
            sizes,
            weights,
            spacing,
            Scaling::Root,
            architecture.activation,
        );
        let features = probe.columns(&probe.trial.features[part.network], points);
        let inputs = Points::from_fn(features.len(), points.count(), |point, feature| {
            features[feature][point]
        });
        (Factors::of(&network, &inputs).gram(), part.scale * part.scale)
    };
    let each = Vec::from_iter(probe.trial.parts.iter().map(of_part));
    let unknowns = each.len();
    let rows = unknowns * points.count();
    Some(Matrix::from_fn(rows, rows, |i, j| {
        let (kernel, square) = &each[i % unknowns];
        if i % unknowns == j % unknowns {
            square * kernel.row(i / unknowns)[j / unknowns]
        } else {
            0.0
        }
    }))
}
