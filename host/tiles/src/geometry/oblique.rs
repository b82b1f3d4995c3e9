//! The surfaces that tiles cannot follow by their faces.

use hcpinn_model::formula::Level;
use hcpinn_problem::Problem;
use hcpinn_problem::expr::Expr;

/// A surface that is square to no axis.
pub struct Oblique {
    pub(super) level: Level,
    /// Whether only a condition switches on it.
    pub(super) is_a_gate: bool,
}

impl Oblique {
    /// Of the curves, and then of the switches in the conditions. A multiple of an earlier level is left out.
    pub fn all(problem: &Problem, curves: impl Iterator<Item = Expr>) -> Vec<Self> {
        let (graph, domain) = (problem.graph(), &problem.domain);
        let gates = graph
            .jumps_in(&problem.conditions_on_their_sites())
            .into_iter()
            .map(|level| (level, true));
        let all = curves.map(|level| (level, false)).chain(gates);
        let mut kept: Vec<(Expr, bool)> = Vec::new();
        for (level, is_a_gate) in all {
            let is_multiple =
                |&(other, _): &(Expr, bool)| domain.are_one_surface(graph, [level, other]);
            if domain.is_oblique(graph, level) && !kept.iter().any(is_multiple) {
                kept.push((level, is_a_gate));
            }
        }
        let inputs = graph.coordinates(domain.dimension());
        let compiled = |(level, is_a_gate)| Self {
            level: Level::new(graph, level, inputs.len(), &inputs),
            is_a_gate,
        };
        kept.into_iter().map(compiled).collect()
    }
}
