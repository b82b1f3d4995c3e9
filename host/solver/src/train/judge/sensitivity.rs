//! The standard errors of parameters that were fitted beside a network.
//!
//! When a parameter changes, the networks must follow so that the equations still hold. What that
//! does to the predicted data is the parameter's sensitivity: its column of the Jacobian, less the
//! projection on the columns of the networks' weights.

use hcpinn_algebra::{Matrix, Qr};
use hcpinn_problem::ids::{Id, NetworkId};
use hcpinn_problem::sampling;

use crate::train::Probe;
use crate::train::objective::Objective;
use crate::verdict::fit::{from_sensitivities, orthogonal_part};

/// The data counts little beside the equations, so that the networks follow those.
const DATA_WEIGHT: f64 = 1e-3;
/// The equations are taken at twice as many points as a network has weights, within these bounds.
const FEWEST_POINTS: usize = 1024;
const MOST_POINTS: usize = 4096;
const MOST_ENTRIES: usize = 50_000_000;
/// Directions of the networks this much weaker than the strongest are rounding.
const WEAKEST: f64 = 1e-10;

/// `measured` is the number of measured unknowns.
pub fn standard_errors(
    probe: Probe,
    objective: &Objective,
    measured: usize,
) -> Vec<Result<f64, &'static str>> {
    let domain = &probe.problem.domain;
    let networks = probe.networks;
    let fitted = probe.networks.fitted_weights();
    let points = sampling::held_out_near_faces(
        domain,
        (2 * networks.weights_of(NetworkId::FIRST).len()).clamp(FEWEST_POINTS, MOST_POINTS),
    )
    .0;
    let engine = objective.engine::<f64>(networks, domain, &points, DATA_WEIGHT);
    let groups = Vec::from_iter(
        (engine.plans() - measured..engine.plans()).map(|plan| engine.rows_of(plan)),
    );
    if engine.rows() * fitted.end > MOST_ENTRIES {
        return vec![Err("the network is too large to find a standard error"); fitted.len()];
    }

    let mut residuals = vec![0.0; engine.rows()];
    let mut jacobian = Matrix::default();
    engine.jacobian(probe.weights, &mut residuals, &mut jacobian);
    let qr = Qr::pivoted(jacobian.view().part(0..fitted.start, 0..engine.rows()), WEAKEST);
    let sensitivities = Vec::from_iter(fitted.clone().map(|weight| {
        let left = orthogonal_part(&qr, jacobian.row(weight).to_vec());
        Vec::from_iter(groups.iter().flat_map(|rows| &left[rows.clone()]).copied())
    }));
    // A row that changes by the data's spread is this long.
    let spread = DATA_WEIGHT * (points.count() as f64).sqrt();
    let misfits = Vec::from_iter(groups.iter().map(|rows| &residuals[rows.clone()]));
    from_sensitivities(&sensitivities, &misfits, &probe.weights[fitted], spread)
}
