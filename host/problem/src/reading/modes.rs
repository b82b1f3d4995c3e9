//! An eigenproblem: every relation is linear in the unknowns, with no other term, and linear in a power of the eigenvalue.

use crate::domain::{Role, sampling};
use crate::error::Result;
use crate::expr::{Expr, Graph, Leaf};
use crate::lowering::with_eigenvalue;
use crate::points::Points;
use crate::problem::{EIGENVALUE, Modes, Problem};

pub const MOST_MODES: usize = 50;
/// Refuses what an eigenproblem cannot have.
pub(super) fn check(problem: &Problem, modes: &Modes) -> Result<()> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let name = &modes.name.value;
    let refuse = |what: &str, help: &str| {
        Err(modes.name.error(format!("an eigenproblem cannot have {what}")).help(help))
    };
    if domain.axes.iter().any(|axis| axis.role == Role::Parameter) {
        return refuse(
            "a ranged parameter, as modes cross and swap within a range",
            "give it one value, and vary that with `hcpinn sweep`",
        );
    } else if problem.data.is_some() || graph.fitted_values().len() > 1 {
        return refuse(
            "`data`, or anything fitted",
            "give each parameter a value, and vary that with `hcpinn sweep`",
        );
    } else if problem.scope.is_complex() {
        return refuse(
            "complex unknowns",
            "remove `complex = true`; only real eigenvalues and real modes are found",
        );
    } else if !graph.nonlocals_in(&problem.relations()).is_empty() {
        return refuse(
            "a nonlocal term (`integral`, `mean` or `at`)",
            "make the integral an unknown, with an equation of its own",
        );
    } else if problem.derivatives().iter().all(|term| term.1.order() == 0) {
        return refuse("equations with no derivative", "check their coefficients for a zero");
    } else if !graph.leaves(&problem.relations()).contains(&EIGENVALUE) {
        return refuse(
            &format!("equations and conditions without `{name}`"),
            "use it, as in `-u_xx = lambda*u`, or remove it",
        );
    }
    Ok(())
}

/// The power of the eigenvalue in which every relation is linear.
pub(super) fn power(problem: &Problem, modes: &Modes) -> Result<f64> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let name = &modes.name.value;
    let inside = sampling::held_out(domain, 64);
    let equations = problem.written_equations().map(|(text, root)| (text, root, inside.clone()));
    let conditions = problem.all_conditions();
    let conditions =
        conditions.map(|set| (&set.text, set.mismatch, sampling::on_site(domain, &set.site)));
    let mut powers = vec![1.0, 2.0, 4.0];
    for (text, root, points) in equations.chain(conditions) {
        let refuse = |why: String, help: &str| {
            Err(text.error(format!("with the eigenvalue `{name}`, {why}")).help(help))
        };
        let terms = graph.derivatives_in(&[root]).into_iter();
        let slopes = Vec::from_iter(
            terms.map(|(unknown, order)| graph.partial(root, Leaf::Unknown(unknown, order))),
        );
        let rest = graph
            .without(with_eigenvalue(graph, root, 1.0), |leaf| matches!(leaf, Leaf::Unknown(..)));
        if slopes.iter().any(|&slope| !graph.is_given(slope)) {
            return refuse(
                "this must be linear in the unknowns".into(),
                "linearise it about the state whose modes you want",
            );
        } else if graph.values(rest, &points).iter().any(|value| value.abs() > 0.0) {
            return refuse(
                "every term of this must hold an unknown".into(),
                "remove the source, or set the boundary value to 0",
            );
        }
        powers.retain(|&power| slopes.iter().all(|&slope| goes_as(graph, slope, power, &points)));
        if powers.is_empty() {
            return refuse(
                format!("each term must hold `{name}` in the same power, 1, 2 or 4, or not at all"),
                "for a damped vibration, add an unknown `v` with the equation `v = lambda*u`; only real eigenvalues are found",
            );
        }
    }
    Ok(powers[0])
}

/// Whether a coefficient is a + b·λ^power.
fn goes_as(graph: &Graph, coefficient: Expr, power: f64, points: &Points) -> bool {
    let slope = graph.partial(coefficient, EIGENVALUE);
    let [near, far] =
        [1.0, 3.0].map(|value| graph.values(with_eigenvalue(graph, slope, value), points));
    near.into_iter()
        .zip(far)
        .all(|(near, far)| (far - libm::pow(3.0, power - 1.0) * near).abs() <= 1e-9 * far.abs())
}
