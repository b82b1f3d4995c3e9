//! An equation or a condition, linearised about a trained network's solution.

use hcpinn_problem::expr::{Derivative, Expr, Leaf};
use hcpinn_problem::ids::{Each, UnknownId};
use hcpinn_problem::points::Points;

use crate::train::Probe;

/// The operator is kept at only the first so many points, where the error is fitted.
pub const FITTED_POINTS: usize = 1536;

/// A relation linearised at some points, in rows that are free of units.
pub struct Linearised {
    pub points: Points,
    pub residuals: Vec<f64>,
    /// For each unknown, the coefficient of each of its derivatives.
    pub operators: Each<UnknownId, Vec<(Derivative, Vec<f64>)>>,
}

/// Dividing each row by its coefficients' size makes the estimate blind to how the relation was
/// multiplied through, and makes its residual a share of the unknowns.
pub fn linearise(
    probe: Probe,
    relation: Expr,
    points: &Points,
    weights: &[f64],
    sizes: &Each<UnknownId, f64>,
) -> Linearised {
    let graph = probe.problem.graph();
    let size = |unknown: UnknownId| if sizes[unknown] > 0.0 { sizes[unknown] } else { 1.0 };
    let held = graph.derivatives_in(&[relation]);
    let partials = held.iter().map(|&(unknown, order)| {
        graph.scale(size(unknown), graph.partial(relation, Leaf::Unknown(unknown, order)))
    });
    let columns = probe.columns(&Vec::from_iter([relation].into_iter().chain(partials)), points);
    let strength = |point: usize| -> f64 {
        held.iter()
            .zip(&columns[1..])
            .map(|(&(_, order), column)| column[point].abs() / probe.trial.stretch(order))
            .sum()
    };
    let rows =
        Vec::from_iter(weights.iter().enumerate().map(|(point, weight)| weight / strength(point)));
    let weighted = |column: &[f64]| {
        Vec::from_iter(
            column
                .iter()
                .zip(&rows)
                .map(|(value, &row)| if row.is_finite() && row > 0.0 { value * row } else { 0.0 }),
        )
    };

    let mut operators = sizes.map(|_| Vec::new());
    for (&(unknown, order), column) in held.iter().zip(&columns[1..]) {
        operators[unknown].push((order, weighted(&column[..column.len().min(FITTED_POINTS)])));
    }
    let mut residuals = weighted(&columns[0]);
    residuals
        .iter_mut()
        .zip(&columns[0])
        .filter(|(_, raw)| !raw.is_finite())
        .for_each(|(residual, &raw)| *residual = raw);
    Linearised { points: points.part(0..points.count().min(FITTED_POINTS)), residuals, operators }
}
