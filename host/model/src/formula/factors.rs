//! The few functions of time through which an expression varies.

use std::collections::{BTreeMap, BTreeSet};

use hcpinn_core::{Binary, Unary};
use hcpinn_problem::Domain;
use hcpinn_problem::expr::{Expr, Graph, Leaf, Node, Over};

const MOST_FACTORS: usize = 24;

/// Where the relations are sums of products of a function of time and of something with no time in it: those functions, with the constant 1.
/// `None` if time is bound up with a place, as in a source that moves, or there are too many.
pub fn factors_in_time(
    graph: &Graph,
    domain: &Domain,
    relations: &[Expr],
    time: usize,
) -> Option<Vec<Expr>> {
    let one = graph.constant(1.0);
    let is_uniform = |leaf: &Leaf| {
        matches!(*leaf, Leaf::Input(axis) if domain.axes.get(axis).is_none_or(|it| !it.is_spatial()))
            || matches!(leaf, Leaf::Fitted(_))
    };
    let mut factors = BTreeMap::<Expr, BTreeSet<Expr>>::new();
    for part in graph.walk(relations) {
        let leaves = graph.leaves(&[part]);
        let known = &factors;
        let pairs = |a: Expr, b: Expr| {
            known[&a].iter().flat_map(move |&a| known[&b].iter().map(move |&b| (a, b)))
        };
        let found: BTreeSet<Expr> = match graph.node(part) {
            _ if !leaves.contains(&Leaf::Input(time)) => [one].into(),
            _ if leaves.iter().all(is_uniform) => [part].into(),
            Node::Unary(Unary::Negate, a) => factors[&a].clone(),
            Node::Binary(Binary::Add | Binary::Subtract, a, b) => &factors[&a] | &factors[&b],
            Node::Binary(Binary::Multiply, a, b) => {
                pairs(a, b).map(|(a, b)| graph.mul(a, b)).collect()
            }
            Node::Binary(by @ Binary::Divide, a, b) if factors[&b].len() == 1 => {
                pairs(a, b).map(|(a, b)| graph.binary(by, a, b)).collect()
            }
            Node::Binary(Binary::Gate, a, b) => {
                pairs(a, b).map(|(a, b)| graph.gate(a, graph.mul(a, b))).collect()
            }
            _ => return None,
        };
        (found.len() <= MOST_FACTORS).then_some(())?;
        factors.insert(part, found);
    }
    let all =
        BTreeSet::from_iter(relations.iter().flat_map(|root| &factors[root]).copied().chain([one]));
    (all.len() <= MOST_FACTORS).then(|| all.into_iter().collect())
}

/// The same, if the roots also are affine in the solution at their own time, with coefficients that stay as they are.
pub fn affine_factors(graph: &Graph, domain: &Domain, roots: &[Expr]) -> Option<Vec<Expr>> {
    let time = domain.time()?;
    let is_of_space = |axis: usize| domain.axes[axis].is_spatial();
    // The solution varies with time, so nothing that reads it passes.
    let is_fixed =
        |root| !graph.variables_of(root, domain.dimension()).contains(&Leaf::Input(time));
    let is_a_term = |leaf: Leaf| {
        matches!(leaf, Leaf::Unknown(..) | Leaf::Nonlocal(_)) && !is_fixed(graph.leaf(leaf))
    };
    let is_plain = |leaf: Leaf| match leaf {
        Leaf::Unknown(_, by) => by.axes().all(is_of_space),
        Leaf::Normal(_) | Leaf::Jump(_) => false,
        _ => true,
    };
    let is_affine = |&root: &Expr| {
        let leaves = graph.leaves(&[root]);
        let switched = graph.leaves(&Vec::from_iter(graph.switches(&[root])));
        !switched.into_iter().any(is_a_term)
            && leaves.into_iter().all(|leaf| {
                is_plain(leaf) && (!is_a_term(leaf) || is_fixed(graph.partial(root, leaf)))
            })
    };
    let all = graph.with_bodies(roots);
    let is_a_fixed_sum = graph.nonlocals_in(&all).into_iter().all(|(_, term)| {
        term.places().into_iter().all(is_fixed)
            && match &term.over {
                Over::Point(held) => held.iter().all(|held| is_of_space(held.0)),
                Over::Line(line) => {
                    matches!(line.variable, Leaf::Input(axis) if is_of_space(axis))
                        && line.level.is_none_or(is_fixed)
                }
                _ => !term.is_search(),
            }
    });
    (is_a_fixed_sum && all.iter().all(is_affine))
        .then(|| factors_in_time(graph, domain, &all, time))?
}
