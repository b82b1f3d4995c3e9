//! Looks for a narrow feature that the model has stepped over, in an unknown or along a range.
//!
//! Tiles do so as they solve, but only for the values of the ranges that they solve for, and only in
//! what depends on no other point.

use hcpinn_problem::expr::{Expr, Interval};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Problem, Site};
use hcpinn_tiles::{Candidate, Cloud, Missed, MovingFeatures, Residual};

use super::{Finding, Gauge, Reading, Scales};
use crate::Field;

pub fn stepped_over(field: &dyn Field, scales: &Scales) -> Option<Finding> {
    let problem = field.problem();
    let domain = &problem.domain;
    let on_faces = problem.conditions.iter().filter_map(|set| match set.site {
        Site::Face(face) => Some((set.mismatch, Some((face.axis, domain.position(face))))),
        _ => None,
    });
    let relations = problem.residuals.iter().map(|&residual| (residual, None)).chain(on_faces);
    let worst = relations
        .filter_map(|(relation, held)| missed_in(field, scales, relation, held))
        .max_by(|a, b| a.imbalance.total_cmp(&b.imbalance))?;
    let cause = format!(
        "the solution steps over a narrow feature or a switch near {}, and does not meet the equation there",
        domain.describe_point(&worst.place)
    );
    let advice = match worst.axes.iter().find(|&&axis| axis >= domain.coordinates()) {
        Some(&axis) => {
            format!("solve that part of the range of `{}` on its own", domain.axes[axis].name)
        }
        None => "widen that feature, or smooth the switch, as in `tanh((u - 0.5)/0.02)`".into(),
    };
    Some(Finding { error: worst.imbalance, doubt: (cause, advice) })
}

/// `held` is the face that a condition stands on.
fn missed_in(
    field: &dyn Field,
    scales: &Scales,
    relation: Expr,
    held: Option<(usize, f64)>,
) -> Option<Missed> {
    let problem = field.problem();
    let graph = problem.graph();
    let domain = &problem.domain;
    let regions = regions(field, relation);
    regions.first()?;
    let features = MovingFeatures::across_ranges(problem, &[relation])?;
    let leaves = field.reader(features.leaves.iter().map(|&leaf| graph.leaf(leaf)).collect());
    let gauge = Gauge::new(field, scales, relation);
    let points = |cloud: &Cloud| {
        Points::from_fn(domain.dimension(), cloud.count(), |at, axis| cloud.axes[axis][at])
    };
    let residuals = |cloud: &Cloud| {
        let points = points(cloud);
        let readings = gauge.at(&points);
        // A small tile meets its equation only as closely as its own large terms allow.
        let scaled = |(reading, is_in): (&Reading, bool)| {
            if is_in { reading.value * reading.strength / reading.local_strength } else { 0.0 }
        };
        vec![Residual {
            values: readings.iter().zip(domain.in_shape(&points)).map(scaled).collect(),
            rounding: 0.0,
            strengths: readings.iter().map(|reading| reading.strength).collect(),
        }]
    };
    let in_region = |mut region: Vec<Interval>| {
        if let Some((axis, place)) = held {
            region[axis].contains(place).then(|| region[axis] = Interval::of([place]))?;
        }
        Some(features.worst_outlier(Candidate {
            region: &region,
            whole: &domain.bounds(),
            terms: &|cloud| leaves(&points(cloud)),
            residuals: &residuals,
        }))
    };
    let each = Vec::from_iter(regions.into_iter().filter_map(in_region));
    let imbalance = each.iter().map(|missed| missed.imbalance).sum();
    let worst = each.into_iter().max_by(|a, b| a.imbalance.total_cmp(&b.imbalance))?;
    (imbalance > 0.0).then_some(Missed { imbalance, ..worst })
}

/// The boxes to search, in the user's coordinates.
fn regions(field: &dyn Field, relation: Expr) -> Vec<Vec<Interval>> {
    let Problem { domain, .. } = field.problem();
    match field.tiled() {
        Some(tiled) if tiled.breaks.is_empty() => {
            let is_local = field.problem().graph().nonlocals_in(&[relation]).is_empty();
            let shown = |(span, axis): (&Interval, &hcpinn_problem::Axis)| {
                Interval::of(
                    [span.low, span.high].map(|end| axis.of_tiles(end).clamp(axis.low, axis.high)),
                )
            };
            let patches = tiled.tiling.patches.iter().filter(|_| !is_local);
            patches
                .map(|patch| patch.bounds.iter().zip(&domain.axes).map(shown).collect())
                .collect()
        }
        _ => vec![domain.spans()],
    }
}
