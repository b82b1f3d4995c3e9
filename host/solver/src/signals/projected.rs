//! The modes of a linear part, from its reduced operator. In two and three coordinates that is far less work than solves at
//! many frequencies, and needs no fit.

use hcpinn_device::courses::Ranges;
use hcpinn_device::{Equations, Plan, modal};
use hcpinn_model::dynamics::Dynamics;
use hcpinn_problem::Problem;

use crate::Observer;
use crate::tiled::Watching;

/// With the shortest step that it is made for, and no start yet. `None` unless it only conducts and stores.
pub fn dynamics(problem: &Problem, observer: &dyn Observer) -> Option<(Dynamics, f64)> {
    let signals = problem.signals.as_ref().filter(|_| problem.domain.coordinates() > 1)?;
    let plan = Plan::new(problem).ok().filter(Plan::is_symmetric)?;
    let ranges = Ranges::of(problem, &[]);
    let reduction =
        plan.reduce(&ranges, problem.training.tolerance.unwrap_or(0.0), &Watching(observer));
    reduction.error.is_finite().then_some(())?;
    let [response, rougher] = [reduction.device.reduced, reduction.device.rougher].map(|reduced| {
        let equations = Equations::new(problem.graph(), reduced);
        modal::response(&equations, &ranges.inputs, signals.followed.len(), ranges.span)
    });
    let (response, noise) = (response?, reduction.rounds.last()?.correction.min(reduction.error));
    let doubt = response.less(&rougher?);
    Some((
        Dynamics { response, start: Vec::new(), doubt, noise, is_projected: true },
        ranges.briefest,
    ))
}
