//! Whether the conditions fix the solution at all. Where they do not, nothing bounds the error.

use hcpinn_model::tiled::Elements;
use hcpinn_problem::format::{exact, rounded};
use hcpinn_problem::sampling;

use super::{free_faces, ill_posed};
use crate::{Doubt, Field, Measured};

pub const KEEP_FINITE: &str = "keep that term finite over the whole domain: guard it with `max` or `abs`, \
    or give an `a` under [trial] that starts the solution in its range";

pub fn not_unique() -> Doubt {
    let warning = "the conditions do not fix the solution, which is not unique, or so sensitive that rounding decides it: very different functions have almost the same residual";
    (warning.into(), "look for a resonance, a missing condition or total, or a part that has fluxes only and is cut off from the rest, by the shape or by a high barrier".into())
}

/// Looks for what the equations and the conditions leave open.
pub fn check(field: &dyn Field, measurements: &[Measured]) -> Result<(), Doubt> {
    let problem = field.problem();
    let domain = &problem.domain;
    if let Some(site) = free_faces::missing_condition(field).filter(|_| measurements.is_empty()) {
        let site = domain.describe_site(&site);
        return Err((
            format!("too few conditions to fix the solution: the equation needs another on {site}"),
            format!(
                "add a condition on {site}, or for an initial-value problem, the initial slope"
            ),
        ));
    }
    if let Some(unknown) =
        problem.floating_unknown(measurements.iter().map(|measured| measured.unknown))
    {
        let name = &problem.unknowns()[unknown];
        let point = sampling::held_out(domain, 1);
        let spatial = domain.axes.iter().zip(point.point(0)).filter(|(axis, _)| axis.is_spatial());
        let place = Vec::from_iter(spatial.map(|(axis, &inside)| {
            let at = if domain.shape.is_some() { rounded(inside, 4) } else { exact(axis.low) };
            format!("{} = {at}", axis.name)
        }));
        let pin = format!(
            "set its value at one point, as in `\"{}\" = \"{name} = 0\"`",
            place.join(", ")
        );
        return Err((
            format!(
                "the conditions fix the solution only up to a constant: only derivatives of `{name}` appear, as in a purely Neumann problem"
            ),
            if place.len() > 1 && domain.mesh().is_none() {
                pin
            } else {
                format!("set the value of `{name}` on one face, in place of its slope")
            },
        ));
    }
    // Finite volumes cannot converge where short waves grow, and their tiles ripple round a coefficient that vanishes.
    match field.tiled().is_some_and(|tiled| tiled.elements == Elements::Volumes) {
        true => Ok(()),
        false => ill_posed::check(field, &sampling::held_out(domain, 32)),
    }
}
