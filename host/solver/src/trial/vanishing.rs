//! Checks that a chosen B vanishes just where it should.

use hcpinn_problem::error::{Place, Result};
use hcpinn_problem::expr::Expr;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Problem, Site, format, sampling, scan_lines};

use super::checks::{GIVEN_SLACK, check_periodic, check_smooth};
use super::constraints::Constraints;
use super::tolerance::{first_nonzero, largest, with_rounding};

pub(super) fn check_b(
    problem: &Problem,
    constraints: &Constraints,
    given @ (b, place): &(Expr, Place),
) -> Result<Expr> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let inside = sampling::held_out(domain, 64);
    let is_held = |site: &Site| {
        constraints.built.iter().any(|built| built.site == *site && built.form.slope.is_none())
    };
    for built in &constraints.built {
        let applied = built.form.applied_to(graph, *b);
        let allowed = GIVEN_SLACK * largest(problem, applied, &inside);
        if let Some((point, value)) =
            first_nonzero(problem, applied, &sampling::on_site(domain, &built.site), allowed)
        {
            let (what, rule) = match built.form.slope {
                None => ("B", "be zero wherever a value is set"),
                Some((_, h)) if graph.is_zero(h) => {
                    ("B's slope", "be flat wherever a slope is set")
                }
                Some(_) => ("B_n + h·B", "meet a Robin condition with zero data"),
            };
            return Err(place
                .error(format!("{what} does not vanish on {}", domain.describe_site(&built.site)))
                .label(format!(
                    "it is {} at {point}, so the network would break `{}`",
                    format::rounded(value, 3),
                    problem.conditions[built.index].text.value
                ))
                .help(format!("B must {rule}; remove `b` to have one built")));
        }
    }
    let free = domain.sites().filter(|site| !is_held(site));
    let probes = free.map(|site| sampling::on_site(domain, &site)).chain([inside]);
    let zero = probes.into_iter().find_map(|points| zero_throughout(problem, *b, &points));
    if let Some(point) = zero.or_else(|| zero_inside(problem, *b)) {
        return Err(place
            .error(format!(
                "B vanishes at {}, where no condition sets the value",
                domain.describe_point(&point)
            ))
            .label("u would be pinned to A there")
            .help("B must be zero only where a value is built in; remove it to have one built"));
    }
    check_periodic(problem, given, "B")?;
    check_smooth(problem, constraints.unknown, given, "B")
}

fn zero_throughout(problem: &Problem, b: Expr, points: &Points) -> Option<Vec<f64>> {
    let is_zero = |(value, rounding): (f64, f64)| value.abs() <= rounding;
    with_rounding(problem, b, points).into_iter().all(is_zero).then(|| points.point(0).to_vec())
}

/// Looks along lines for a dip of |B| that goes all the way down.
fn zero_inside(problem: &Problem, b: Expr) -> Option<Vec<f64>> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let program = graph.compile(&[b], &graph.coordinates(domain.dimension()));
    let lines = (0..domain.dimension()).flat_map(|axis| scan_lines(graph, b, axis, domain, 200));
    lines.into_iter().find_map(|line| {
        let sizes: Vec<f64> = domain
            .blank_outside(&line, program.evaluate(&line))
            .into_iter()
            .map(f64::abs)
            .collect();
        let is_dip = |&i: &usize| {
            sizes[i] <= sizes[i + 1]
                && sizes[i] < 0.9 * sizes[i - 1].max(sizes[i + 1])
                && sizes[i] <= sizes[i - 1]
        };
        (1..sizes.len() - 1).filter(is_dip).find_map(|dip| {
            let between = |t: f64| {
                line.point(dip - 1)
                    .iter()
                    .zip(line.point(dip + 1))
                    .map(|(a, b)| a + t * (b - a))
                    .collect()
            };
            let size = |t| program.evaluate(&Points::new(domain.dimension(), between(t)))[0].abs();
            let mut low = 0.0;
            let mut high = 1.0;
            for _ in 0..80 {
                let third = (high - low) / 3.0;
                (low, high) = if size(low + third) < size(high - third) {
                    (low, high - third)
                } else {
                    (low + third, high)
                };
            }
            (size(low) <= 1e-5 * sizes[dip - 1].max(sizes[dip + 1])).then(|| between(low))
        })
    })
}
