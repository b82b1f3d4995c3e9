//! Keeps the function of a network that was made elsewhere. It expects the coordinates as they are and
//! gives N itself, while a trial function maps the coordinates to features and scales N.

use hcpinn_model::Networks;
use hcpinn_problem::Problem;
use hcpinn_problem::expr::{Derivative, Expr, Graph, Leaf};

use crate::trial::Trial;

/// A feature that is `slope` times a coordinate, plus `offset`.
struct Affine {
    slope: f64,
    offset: f64,
}

impl Affine {
    fn of(graph: &Graph, feature: Expr) -> Option<Self> {
        let [Leaf::Input(axis)] = Vec::from_iter(graph.leaves(&[feature]))[..] else { return None };
        Some(Self {
            slope: graph.as_constant(graph.derivative(feature, Derivative::First(axis)))?,
            offset: graph.as_constant(graph.restrict(feature, axis, 0.0))?,
        })
    }
}

/// Undoes the scale and each affine feature in the weights. Returns a warning for each network with other features.
pub fn keep_function(
    problem: &Problem,
    trial: &Trial,
    networks: &Networks,
    weights: &mut [f64],
) -> Vec<String> {
    let graph = problem.graph();
    let mut warnings = Vec::new();
    for (unknown, part) in trial.parts.entries() {
        networks.scale_output(weights, part.network, 1.0 / part.scale);
        let first = networks.each[part.network].layer(0);
        let layer = &mut weights[networks.weights_of(part.network)][first.all()];
        let (matrix, biases) = layer.split_at_mut(first.matrix().len());
        let features = &trial.features[part.network];
        let mut others = Vec::new();
        for (input, &feature) in features.iter().enumerate() {
            let Some(Affine { slope, offset }) = Affine::of(graph, feature) else {
                let text = graph.print(feature, [&problem.domain.names(), &[]]);
                let text = text.map_or("a feature of the shape".into(), |text| format!("`{text}`"));
                others.push(format!("input {} is {text}", input + 1));
                continue;
            };
            for (row, bias) in matrix.chunks_mut(first.inputs).zip(&mut *biases) {
                row[input] /= slope;
                *bias -= row[input] * offset;
            }
        }
        if !others.is_empty() {
            let fix = if features.len() == problem.domain.dimension() {
                "to give it the coordinates, add `--set network.inputs=raw`"
            } else {
                "it keeps its function only if it was trained on those"
            };
            warnings.push(format!(
                "the state dict's network for `{}` does not get the plain coordinates: {}; {fix}",
                problem.unknowns()[unknown],
                others.join(", and ")
            ));
        }
    }
    warnings
}
