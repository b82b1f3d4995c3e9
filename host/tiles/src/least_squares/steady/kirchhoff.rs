//! Turns a solution for Kirchhoff's unknown w into a start for u itself, on tiles that resolve it.

use hcpinn_problem::expr::Program;
use hcpinn_problem::points::Points;

use crate::interpolation::transform;
use crate::least_squares::discretisation::{Context, Interpolant, System};
use crate::least_squares::solving::indicators_of_weights;
use crate::refinement::Slab;
use crate::weights::Weights;

/// Newton's method needs u to well within the width of the conductivity's peak.
pub fn tolerance(coordinates: usize) -> f64 {
    if coordinates == 1 { 1e-7 } else { 3e-6 }
}

/// With so many halvings, a tile is down to its last digits.
const MOST_ROUNDS: usize = 40;

/// `inverse` gives u of w.
pub fn start_from(context: Context, inverse: &Program, transformed: &Slab) -> Option<Slab> {
    let Context { statement, basis, .. } = context;
    let at_nodes = Vec::from_iter(basis.lines.iter().map(|line| line.family.at(&line.nodes, 0)));
    let of_patch = |weights: Vec<f64>| {
        let values = inverse.evaluate(&Points::new(1, transform(&weights, &at_nodes)));
        basis.truncate(basis.interpolate(&values))
    };
    let mut layout = transformed.layout.clone();
    for _ in 0..MOST_ROUNDS {
        let system = context.check().and_then(|()| System::new(context, &layout, None)).ok()?;
        let of_instance = |instance: usize| -> Weights {
            let weights = Interpolant::of(transformed, basis, instance).onto_system(&system);
            weights.into_iter().map(of_patch).collect()
        };
        let weights = Vec::from_iter((0..transformed.weights.len()).map(of_instance));
        let errors = indicators_of_weights(&system, &weights, tolerance(layout.bounds.len()));
        drop(system);
        if errors.largest() <= 1.0 {
            return Some(Slab { layout, weights, ..transformed.clone() });
        }
        layout = layout.remeshed(&statement.geometry, errors.refined(&layout, 1.0));
    }
    None
}
