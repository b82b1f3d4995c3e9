//! Compares a solution with its conditions, and with `exact`.

use hcpinn_algebra::root_mean_square;
use hcpinn_problem::ids::{Each, UnknownId};
use hcpinn_problem::{Face, Role, Site, sampling};

use crate::Field;

pub const ERROR_POINTS: usize = 4096;

/// The largest absolute value; infinite if any is NaN.
pub fn largest_gap(gaps: Vec<f64>) -> f64 {
    gaps.into_iter()
        .map(|gap| if gap.is_nan() { f64::INFINITY } else { gap.abs() })
        .fold(0.0, f64::max)
}

/// The largest difference in an unknown between the two ends of any periodic axis.
pub fn periodic_gap(field: &dyn Field, unknown: UnknownId) -> f64 {
    let domain = &field.problem().domain;
    let u = field.problem().graph().unknown(unknown);
    let periodic = (0..domain.dimension()).filter(|&axis| domain.axes[axis].role == Role::Periodic);
    let gaps = periodic.flat_map(|axis| {
        let low = sampling::on_site(domain, &Site::Face(Face { axis, is_high: false }));
        let high = field.values(u, &low.clone().with_coordinate(axis, domain.axes[axis].high));
        field.values(u, &low).into_iter().zip(high).map(|(low, high)| high - low)
    });
    largest_gap(gaps.collect())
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
