//! How well a trained network meets its conditions.

use hcpinn_problem::ids::{Each, UnknownId};
use hcpinn_problem::{Site, sampling};

use crate::train::Probe;
use crate::verdict::checks::{ERROR_POINTS, largest_gap, periodic_gap};

/// The largest violation of any condition, in that condition's units; and for each unknown, the
/// largest of a built one in the units of that unknown.
pub fn errors(probe: Probe) -> (f64, Each<UnknownId, f64>) {
    let problem = probe.problem;
    let graph = problem.graph();
    let domain = &problem.domain;
    let imposed = probe.trial.imposed().map(|index| {
        let condition = &problem.conditions[index];
        let points = sampling::held_out_on(domain, &condition.site, ERROR_POINTS);
        largest_gap(probe.values(condition.mismatch, &points))
    });
    let mut error = imposed.fold(0.0, f64::max);
    let mut shifts = probe.trial.constraints.map(|_| 0.0);
    for (unknown, constraints) in probe.trial.constraints.entries() {
        let u = graph.unknown(unknown);
        let built = constraints.built.iter().map(|built| {
            let found = built.form.slope.map_or(u, |(axis, h)| {
                graph.add(graph.along(u, axis).unwrap_or(u), graph.mul(h, u))
            });
            let data = match built.site {
                Site::Face(face) => {
                    graph.restrict(built.form.data, face.axis, domain.position(face))
                }
                _ => built.form.data,
            };
            let points = sampling::on_site(domain, &built.site);
            (largest_gap(probe.values(graph.sub(found, data), &points)), built.form.length(domain))
        });
        for (gap, length) in built.chain([(periodic_gap(&probe, unknown), 1.0)]) {
            error = error.max(gap);
            shifts[unknown] = f64::max(shifts[unknown], gap * length);
        }
    }
    (error, shifts)
}
