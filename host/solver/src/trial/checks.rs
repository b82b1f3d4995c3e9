//! Checks that a given A meets the conditions.

use hcpinn_problem::error::{Place, Result};
use hcpinn_problem::expr::Expr;
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::{Problem, format, sampling};

use super::constraints::Constraints;
use super::data::{roughness, seam};
use super::tolerance::{first_nonzero, largest};

/// How far a given A or B may miss a condition, beside its size.
pub(super) const GIVEN_SLACK: f64 = 1e-12;

pub(super) fn check_smooth(
    problem: &Problem,
    unknown: UnknownId,
    (function, place): &(Expr, Place),
    what: &str,
) -> Result<Expr> {
    let Some(flaw) = roughness(problem, unknown, *function) else { return Ok(*function) };
    Err(place
        .error(format!("{what} has {flaw}"))
        .label("the residual cannot see it, so the answer would be wrong with a loss of zero")
        .help("round it off: `sqrt(s^2 + 1e-4)` for `abs(s)`, and `tanh(s/0.02)` for a step"))
}

pub(super) fn check_a(
    problem: &Problem,
    constraints: &Constraints,
    given: &(Expr, Place),
) -> Result<Expr> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let size = constraints.size(problem);
    for built in &constraints.built {
        let applied = built.form.applied_to(graph, given.0);
        let size = largest(problem, applied, &sampling::held_out(domain, 64))
            .max(size / built.form.length(domain));
        let points = sampling::on_site(domain, &built.site);
        if let Some((point, gap)) =
            first_nonzero(problem, graph.sub(applied, built.form.data), &points, GIVEN_SLACK * size)
        {
            return Err(given
                .1
                .error(format!("A breaks the condition {}", built.describe(problem)))
                .label(format!("it is off by {} at {point}", format::rounded(gap, 3)))
                .help("A must meet every condition; remove `a` to have one built"));
        }
    }
    check_periodic(problem, given, "A")?;
    check_smooth(problem, constraints.unknown, given, "A")
}

pub(super) fn check_periodic(
    problem: &Problem,
    (function, place): &(Expr, Place),
    what: &str,
) -> Result<()> {
    let inside = sampling::held_out(&problem.domain, 64);
    let Some(axis) = seam(problem, *function, &inside) else { return Ok(()) };
    Err(place
        .error(format!("{what} is not periodic in `{}`", problem.domain.axes[axis].name))
        .help("its value and its slope must be the same at both ends; remove it to have one built"))
}
