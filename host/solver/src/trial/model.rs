//! From a trial function and its networks to a model that can be stored.

use hcpinn_model::{Kind, Model, Networks, Unknown};
use hcpinn_problem::Problem;

use super::function::Trial;

/// The model has no assessment yet.
pub fn to_model(
    mut problem: Problem,
    trial: &Trial,
    networks: &Networks,
    weights: &[f64],
) -> Model {
    let fitted = problem.fitted_from(&weights[networks.fitted_weights()]);
    problem.scope.graph.set_fitted(fitted);
    let unknowns = trial.parts.entries().map(|(unknown, part)| Unknown {
        trial: trial.program(problem.graph(), unknown),
        scale: part.scale,
        architecture: networks.each[part.network].clone(),
        weights: weights[networks.weights_of(part.network)].to_vec(),
    });
    let kind = Kind::Networks { unknowns: unknowns.collect(), residual_units: trial.units.clone() };
    Model::new(problem, kind)
}
