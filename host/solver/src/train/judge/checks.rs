//! Compares a solution with its conditions, and with `exact`.

use hcpinn_algebra::root_mean_square;
use hcpinn_problem::expr::Expr;
use hcpinn_problem::ids::{Each, UnknownId};
use hcpinn_problem::{Face, Role, Site, sampling};

use super::Probe;
use crate::Field;
use crate::trial::Constraints;

const ERROR_POINTS: usize = 4096;

/// The largest violation of a condition in its own units; and for each unknown, the largest of a
/// built one in the units of that unknown.
pub fn condition_errors(probe: Probe) -> (f64, Each<UnknownId, f64>) {
    let problem = probe.problem;
    let graph = probe.problem.graph();
    let domain = &probe.problem.domain;
    let largest = |gaps: Vec<f64>| {
        gaps.into_iter()
            .map(|gap| if gap.is_nan() { f64::INFINITY } else { gap.abs() })
            .fold(0.0, f64::max)
    };
    let on_site =
        |gap: Expr, site: &Site| largest(probe.values(gap, &sampling::on_site(domain, site)));
    let imposed = probe.trial.imposed().map(|index| &problem.conditions[index]);
    let mut error = imposed
        .map(|set| {
            largest(
                probe.values(set.mismatch, &sampling::held_out_on(domain, &set.site, ERROR_POINTS)),
            )
        })
        .fold(0.0, f64::max);

    let mut of_unknown = |(unknown, own): (UnknownId, &Constraints)| {
        let u = graph.unknown(unknown);
        let built = own.built.iter().map(|built| {
            let found = built.form.slope.map_or(u, |(axis, h)| {
                graph.add(graph.along(u, axis).unwrap_or(u), graph.mul(h, u))
            });
            let data = match built.site {
                Site::Face(face) => {
                    graph.restrict(built.form.data, face.axis, domain.position(face))
                }
                _ => built.form.data,
            };
            (on_site(graph.sub(found, data), &built.site), built.form.length(domain))
        });
        let seams = (0..domain.dimension())
            .filter(|&axis| domain.axes[axis].role == Role::Periodic)
            .map(|axis| {
                let low = sampling::on_site(domain, &Site::Face(Face { axis, is_high: false }));
                let high =
                    probe.values(u, &low.clone().with_coordinate(axis, domain.axes[axis].high));
                (
                    largest(
                        probe
                            .values(u, &low)
                            .iter()
                            .zip(high)
                            .map(|(low, high)| high - low)
                            .collect(),
                    ),
                    1.0,
                )
            });
        built.chain(seams).fold(0.0, |shift, (gap, length)| {
            error = error.max(gap);
            f64::max(shift, gap * length)
        })
    };
    let shifts = probe.trial.constraints.entries().map(&mut of_unknown).collect();
    (error, shifts)
}

/// The worst relative L2 error among the unknowns that have an `exact`. One that is zero in a system
/// counts against its entry in `sizes`.
pub fn against_exact(
    field: &dyn Field,
    sizes: &Each<UnknownId, f64>,
    warnings: &mut Vec<String>,
) -> Option<f64> {
    let graph = field.problem().graph();
    let domain = &field.problem().domain;
    let mut errors = Vec::new();
    for (unknown, exact) in
        field.problem().exact.entries().filter_map(|(unknown, exact)| Some((unknown, (*exact)?)))
    {
        let points = sampling::held_out(domain, ERROR_POINTS);
        let expected = field.values(exact, &points);
        let found = field.values(graph.unknown(unknown), &points);
        if let Some(broken) = expected.iter().position(|value| !value.is_finite()) {
            warnings.push(format!(
                "`exact` has no value at {}, so no error is reported",
                domain.describe_point(points.point(broken))
            ));
            return None;
        }
        let error =
            root_mean_square(found.iter().zip(&expected).map(|(found, expected)| found - expected));
        let size = root_mean_square(expected.into_iter());
        errors.push(if error == 0.0 {
            0.0
        } else if size == 0.0 && sizes.len() > 1 {
            error / sizes[unknown]
        } else {
            error / size
        });
    }
    errors.into_iter().max_by(|a, b| a.abs().total_cmp(&b.abs()))
}
