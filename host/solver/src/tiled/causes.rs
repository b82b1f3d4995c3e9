//! Causes of a failure that the problem itself shows.

use hcpinn_problem::expr::Derivative;
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::{Condition, Problem, Site};
use hcpinn_tiles::Statement;

use crate::Doubt;

/// For a flow in time whose velocity is held all round, and whose pressure is held on a surface too.
pub fn overheld_pressure(problem: &Problem, statement: &Statement) -> Option<Doubt> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let form = statement.in_space.as_ref()?.weak_form.as_ref().ok()?;
    let is_a_surface = |set: &&Condition| match set.site {
        Site::Face(face) => domain.axes[face.axis].is_spatial() && !set.is_implied,
        Site::Border(_) => true,
        Site::Point(_) => false,
    };
    let on_surfaces = Vec::from_iter(problem.conditions.iter().filter(is_a_surface));
    let holds = |set: &Condition, unknown: usize| {
        graph.derivatives_in(&[set.relation]) == [(UnknownId::at(unknown), Derivative::Value)]
    };
    form.pressures().find_map(|pressure| {
        let held = on_surfaces.iter().find(|set| holds(set, pressure))?;
        let is_held_on = |site: &Site, velocity: usize| {
            let each = || on_surfaces.iter().filter(|set| set.site == *site && set.unknown.position() == velocity);
            each().any(|set| set.part.is_none()) && each().all(|set| holds(set, velocity))
        };
        let velocities = &form.companions[pressure];
        let is_closed = on_surfaces.iter().all(|set| velocities.iter().all(|it| is_held_on(&set.site, it.0)));
        (is_closed && !velocities.is_empty()).then(|| {
            let site = domain.describe_site(&held.site);
            (
                format!("{site} has a condition too many: it holds the pressure, though the whole velocity is held there and all round"),
                "at an open end, leave the velocity across it free: `boundary` applies to each unknown that has no other condition there, so name the walls instead. In a closed vessel, set the pressure at one point".into(),
            )
        })
    })
}

/// For an equation of the first order whose flux is not linear, and jumps with the place.
pub fn jumping_flux(problem: &Problem, statement: &Statement) -> Option<Doubt> {
    let (graph, axes) = (problem.graph(), &problem.domain.axes);
    (problem.domain.time().is_some() && statement.orders.iter().all(|&order| order < 2))
        .then_some(())?;
    let parts = graph.walk(&problem.residuals);
    problem.scope.differentiations().into_iter().find_map(|used| {
        (axes[used.axis].is_spatial() && parts.contains(&used.result) && !graph.is_linear(&[used.argument])).then_some(())?;
        let mut planes = graph.jumps_in(&[used.argument]).into_iter().filter_map(|level| graph.plane_of(level));
        let (axis, at) = planes.find(|&(axis, at)| axis == used.axis && axes[axis].contains(at))?;
        let (name, width) = (&axes[axis].name, rounded(axes[axis].length() / 100.0, 1));
        let distance = match at {
            0.0 => name.clone(),
            _ => format!("({name} {} {})", if at > 0.0 { '-' } else { '+' }, rounded(at.abs(), 6)),
        };
        let at = rounded(at + 0.0, 6);
        Some((
            format!("a flux of the first order jumps at {name} = {at}, and no method here follows the shock that forms at such a jump"),
            format!("spread that jump over a short distance, as with `tanh({distance}/{width})`"),
        ))
    })
}
