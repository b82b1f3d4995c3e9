//! The families of B's factor, for an axis with values at both ends.

use std::f64::consts::FRAC_PI_2;

use hcpinn_core::Unary;
use hcpinn_problem::error::{Place, Result, Text};
use hcpinn_problem::expr::{Expr, Graph};
use hcpinn_problem::{Problem, choose};

use super::constraints::Constraints;
use super::ends::{self, End};
use super::faces::Fractions;

#[derive(Clone, Copy)]
struct Family {
    factor: fn(&Graph, Fractions, f64) -> Expr,
    /// α must be above this.
    least_alpha: f64,
}

const FAMILIES: &[(&str, Family)] = &[
    ("power", Family { factor: power, least_alpha: 0.0 }),
    ("sine", Family { factor: sine, least_alpha: 0.0 }),
    ("rational", Family { factor: rational, least_alpha: -4.0 }),
    ("exponential", Family { factor: exponential, least_alpha: f64::NEG_INFINITY }),
    ("tanh", Family { factor: tanh, least_alpha: 0.0 }),
];

/// q = x(1 − x).
fn bubble(graph: &Graph, x: Fractions) -> Expr {
    graph.mul(x.from_low, x.from_high)
}

fn power(graph: &Graph, x: Fractions, alpha: f64) -> Expr {
    graph.power(bubble(graph, x), alpha)
}

/// sin(πx)^α, as (2·sin(πx/2)·sin(π(1 − x)/2))^α, which is exactly zero at both ends.
fn sine(graph: &Graph, x: Fractions, alpha: f64) -> Expr {
    let halves =
        [x.from_low, x.from_high].map(|end| graph.unary(Unary::Sin, graph.scale(FRAC_PI_2, end)));
    graph.power(graph.scale(2.0, graph.product(halves)), alpha)
}

fn rational(graph: &Graph, x: Fractions, alpha: f64) -> Expr {
    let q = bubble(graph, x);
    graph.div(q, graph.add(graph.constant(1.0), graph.scale(alpha, q)))
}

fn exponential(graph: &Graph, x: Fractions, alpha: f64) -> Expr {
    let q = bubble(graph, x);
    graph.mul(q, graph.unary(Unary::Exp, graph.scale(-alpha, q)))
}

fn tanh(graph: &Graph, x: Fractions, alpha: f64) -> Expr {
    graph.product(
        [x.from_low, x.from_high].map(|end| graph.unary(Unary::Tanh, graph.scale(alpha, end))),
    )
}

/// B with a family's factor on each axis that has values at both ends, and the built one elsewhere.
/// A family that `is_shared` gives none to an unknown that has no such axis.
pub(super) fn boundary(
    problem: &Problem,
    constraints: &Constraints,
    name: &Text,
    alphas: Option<&(Vec<f64>, Place)>,
    is_shared: bool,
) -> Result<Option<Expr>> {
    let family = choose(name, "family", FAMILIES)?;
    let dimension = problem.domain.dimension();
    let held: Vec<usize> = (0..dimension)
        .filter(|&axis| constraints.ends(problem, axis) == [End::Held(1); 2])
        .collect();
    if held.is_empty() && is_shared {
        return Ok(None);
    } else if held.is_empty() {
        let error = name
            .place
            .error("a family shapes the axes that have values at both ends, and there is none");
        return Err(error.help("remove `family`, or give `b`"));
    }
    let (alphas, place) = alphas.cloned().unwrap_or((vec![1.0], name.place.clone()));
    if ![1, held.len(), dimension].contains(&alphas.len()) {
        let help = format!(
            "give one number, or one for each of the {} axes with values at both ends",
            held.len()
        );
        return Err(place.error(format!("`alpha` has {} numbers", alphas.len())).help(help));
    }
    let factor = |axis: usize| {
        let Some(rank) = held.iter().position(|&other| other == axis) else {
            return Ok(ends::factor(problem, constraints, axis));
        };
        let alpha =
            alphas[if alphas.len() == dimension { axis } else { rank.min(alphas.len() - 1) }];
        if alpha <= family.least_alpha {
            let error = place
                .error(format!("with this `alpha`, the {} family gives no usable B", name.value));
            return Err(error.help(format!("choose one above {}", family.least_alpha)));
        }
        Ok((family.factor)(problem.graph(), Fractions::of(problem, axis), alpha))
    };
    let factors = (0..dimension).map(factor).collect::<Result<Vec<_>>>()?;
    Ok(Some(problem.graph().mul(constraints.blend.b, problem.graph().product(factors))))
}
