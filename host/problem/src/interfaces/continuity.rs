//! What the equations keep continuous across a surface.
//!
//! With smooth coefficients, that is each unknown and its derivatives across the surface, below
//! the equations' order. Where the argument of a `diff` jumps, it is that argument instead: the flux.

use std::collections::BTreeSet;

use hcpinn_core::Unary;

use super::jumps::jumps_with_solution;
use crate::domain::Normal;
use crate::error::{Place, Result};
use crate::expr::{Derivative, Expr, Graph, Leaf, Node};
use crate::ids::{Each, UnknownId};
use crate::problem::Problem;
use crate::scope::Differentiation;

/// An expression that jumps, and that an equation differentiates.
pub(super) struct Flux {
    pub argument: Expr,
    pub axis: usize,
    pub derivative: Expr,
    pub place: Place,
    rate: Option<Expr>,
}

/// What a surface keeps continuous.
pub(super) struct Continuity {
    /// How many derivatives of each unknown, with the value as the first.
    pub smooth: Each<UnknownId, usize>,
    /// The fluxes within fluxes.
    pub inner: Vec<Expr>,
    pub balances: Vec<Balance>,
}

/// An equation that differentiates a flux. The sum of its terms is continuous.
pub(super) struct Balance {
    /// Each is a factor, the normal's part, and what the equation differentiates.
    pub terms: Vec<[Expr; 3]>,
    /// Of its first flux.
    pub place: Place,
    pub has_a_given_jump: bool,
}

impl Problem {
    /// Expressions that have the same value on both sides.
    pub fn continuous_across(&self, normal: &Normal) -> Vec<Expr> {
        let graph = self.graph();
        let Continuity { smooth, inner, balances } = self.continuity(normal);
        let sums = balances.into_iter().map(|balance| {
            graph.sum(balance.terms.into_iter().map(|factors| graph.product(factors)))
        });
        let traces = Vec::from_iter(inner.into_iter().chain(sums));
        let plain = smooth.entries().flat_map(|(unknown, &count)| {
            (0..count).map(move |times| across(graph, unknown, normal, times, Derivative::Value))
        });
        BTreeSet::from_iter(plain.chain(traces)).into_iter().collect()
    }

    pub(super) fn continuity(&self, normal: &Normal) -> Continuity {
        let graph = self.graph();
        let part = |axis: usize| normal.iter().find(|part| part.0 == axis).map(|part| part.1);
        let order =
            |derivative: Derivative| derivative.axes().filter(|&axis| part(axis).is_some()).count();
        let crosses = |flux: &Flux| part(flux.axis).is_some();
        let fluxes = with_slopes_of_spikes(graph, self.fluxes(), crosses);
        // The others are marked too, and put back, as a term within one of them may look like a flux's derivative.
        let with_marks = |root: Expr| {
            let (marked, mut found) = with_marks(graph, root, &fluxes);
            found.retain(|&flux| crosses(&fluxes[flux]));
            let put_back = |leaf| match leaf {
                Leaf::Channel(flux) if !found.contains(&flux) => Some(fluxes[flux].derivative),
                _ => None,
            };
            (graph.substitute(marked, put_back), found)
        };

        let mut smooth: Each<UnknownId, usize> = self.unknowns().map(|_| 0);
        let mut need = |root: Expr, fewer: usize| {
            for (unknown, derivative) in graph.derivatives_in(&[root]) {
                smooth[unknown] = smooth[unknown].max(order(derivative).saturating_sub(fewer));
            }
        };
        let mut traces = Vec::new();
        let mut marked_equations = Vec::new();
        for &residual in &self.residuals {
            let (marked, outer) = with_marks(residual);
            need(marked, usize::from(!outer.is_empty()));
            let mut pending = outer.clone();
            while let Some(flux) = pending.pop() {
                let (rest, inner) = with_marks(fluxes[flux].argument);
                need(rest, 0);
                traces.extend(inner.iter().map(|&flux| fluxes[flux].argument));
                pending.extend(inner);
            }
            marked_equations.extend((!outer.is_empty()).then_some((marked, outer)));
        }
        let balance = |(marked, outer): (Expr, Vec<usize>)| {
            let written = outer.iter().map(|&index| {
                let Flux { argument, axis, rate, .. } = fluxes[index];
                let factor = graph.partial(marked, Leaf::Channel(index));
                (rate.map_or(factor, |rate| graph.mul(factor, rate)), axis, argument)
            });
            // A term such as `p_x` is the derivative of something that nothing else keeps continuous.
            let plain =
                graph.derivatives_in(&[marked]).into_iter().filter_map(|(unknown, derivative)| {
                    let axis = derivative.axes().find(|&axis| part(axis).is_some())?;
                    let lower = derivative.with_order(axis, derivative.order_along(axis) - 1);
                    let argument = graph.leaf(Leaf::Unknown(unknown, lower));
                    let factor = || graph.partial(marked, Leaf::Unknown(unknown, derivative));
                    (order(lower) >= smooth[unknown]).then(|| (factor(), axis, argument))
                });
            let terms = Vec::from_iter(
                written
                    .chain(plain)
                    .filter_map(|(factor, axis, argument)| Some([factor, part(axis)?, argument])),
            );
            // What multiplies the whole equation may jump too, and has no part in the flux. A source's factor may vanish, and so may an unknown.
            let doubts = |term: &&[Expr; 3]| (graph.is_given(term[2]), !graph.is_given(term[0]));
            let common = terms.iter().min_by_key(doubts).expect("it has a flux")[0];
            let share = |factor: Expr| match factor == common {
                true => graph.constant(1.0),
                false => unmarked(graph, graph.div(factor, common), &fluxes),
            };
            let terms =
                terms.iter().map(|&[factor, part, argument]| [share(factor), part, argument]);
            let has_a_given_jump = outer
                .iter()
                .any(|&flux| graph.switches_along(fluxes[flux].argument, fluxes[flux].axis));
            Balance {
                terms: terms.collect(),
                place: fluxes[outer[0]].place.clone(),
                has_a_given_jump,
            }
        };
        let balances = marked_equations.into_iter().map(balance).collect();
        Continuity { smooth, inner: traces, balances }
    }

    pub(super) fn fluxes(&self) -> Vec<Flux> {
        let graph = self.graph();
        self.fluxes_among(|used| {
            // The slope of a table jumps at its rows.
            let is_tabulated =
                graph.searches_in(&[used.argument]).iter().any(|found| graph.is_given(found.1));
            (is_tabulated || !graph.jumps_in(&[used.argument]).is_empty())
                && !self.only_kinks(used.argument, used.axis)
        })
    }

    pub(super) fn fluxes_among(&self, counts: impl Fn(&Differentiation) -> bool) -> Vec<Flux> {
        let graph = self.graph();
        let all = self.scope.differentiations().into_iter();
        let counted = all.filter(|used| graph.as_constant(used.result).is_none() && counts(used));
        // Two minus signs cancel, so a derivative that starts with one may not be in the equation as it is.
        let flux = counted.map(|Differentiation { argument, axis, result, place, rate }| {
            let (argument, derivative) = match graph.node(result) {
                Node::Unary(Unary::Negate, derivative) => (graph.neg(argument), derivative),
                _ => (argument, result),
            };
            Flux { argument, axis, derivative, place, rate }
        });
        flux.collect()
    }

    /// Refuses a derivative across a jump whose place is not known before the solve.
    pub fn check_interfaces(&self) -> Result<()> {
        let graph = self.graph();
        for used in self.scope.differentiations() {
            let moves = |&level: &Expr| {
                self.domain.fixed_axes(graph, level).is_none()
                    && (!graph.is_given(level) || graph.varies_along(level, used.axis))
            };
            // `sign(u)*u^2` is continuous, whatever it is made of.
            let is_fixed = !graph.jumps_in(&[used.argument]).iter().any(moves);
            if !is_fixed && jumps_with_solution(self, used.argument) {
                let error = used.place.error("this differentiates across a jump that can move");
                return Err(error.label("its place depends on an unknown, or on a ranged or fitted parameter")
                    .help("give the place as a constant, or smooth the step, as in `tanh((u - 0.5)/0.02)`"));
            }
        }
        Ok(())
    }

    /// `root`, less its derivatives of fluxes that the user has spelt out, such as `diff(k*u_x, x)`.
    pub(super) fn outside_fluxes(&self, root: Expr) -> Expr {
        let graph = self.graph();
        let is_spelt_out = |used: &Differentiation| {
            !matches!(graph.node(used.argument), Node::Leaf(_))
                && !used.place.text().starts_with("laplacian")
        };
        with_marks(graph, root, &self.fluxes_among(is_spelt_out)).0
    }
}

/// In `diff(diff(m, x), y)`, the spike across x is the slope of the jump of m. So it stands for `diff(diff(m, y), x)`.
fn with_slopes_of_spikes(
    graph: &Graph,
    mut fluxes: Vec<Flux>,
    crosses: impl Fn(&Flux) -> bool,
) -> Vec<Flux> {
    for index in 0..fluxes.len() {
        let (before, [flux, ..]) = fluxes.split_at_mut(index) else { continue };
        let (marked, mut inner) = with_marks(graph, flux.argument, before);
        inner.retain(|&inner| crosses(&before[inner]));
        let Some(first) = inner.first().map(|&it| &before[it]).filter(|_| !crosses(flux)) else {
            continue;
        };
        let spike = inner.iter().map(|&inner| {
            let factor = unmarked(graph, graph.partial(marked, Leaf::Channel(inner)), before);
            graph.mul(factor, before[inner].argument)
        });
        if let Some(slope) = graph.along(graph.sum(spike), flux.axis) {
            flux.argument = flux.rate.map_or(slope, |rate| graph.mul(rate, slope));
            (flux.axis, flux.rate) = (first.axis, first.rate);
        }
    }
    fluxes
}

/// `root` with a `Leaf::Channel` in the place of each flux's derivative, and which fluxes those are.
pub(super) fn with_marks(graph: &Graph, root: Expr, fluxes: &[Flux]) -> (Expr, Vec<usize>) {
    if fluxes.is_empty() {
        return (root, Vec::new());
    }
    let mark = |part| {
        Some(graph.leaf(Leaf::Channel(fluxes.iter().position(|flux| flux.derivative == part)?)))
    };
    let marked = graph.replace(root, mark);
    let found = graph.leaves(&[marked]).into_iter();
    (
        marked,
        found
            .filter_map(|leaf| if let Leaf::Channel(flux) = leaf { Some(flux) } else { None })
            .collect(),
    )
}

fn unmarked(graph: &Graph, root: Expr, fluxes: &[Flux]) -> Expr {
    graph.substitute(root, |leaf| {
        if let Leaf::Channel(flux) = leaf { Some(fluxes[flux].derivative) } else { None }
    })
}

/// A derivative of an unknown, differentiated so many more times in the normal's direction.
fn across(
    graph: &Graph,
    unknown: UnknownId,
    normal: &Normal,
    times: usize,
    derivative: Derivative,
) -> Expr {
    let Some(fewer) = times.checked_sub(1) else {
        return graph.leaf(Leaf::Unknown(unknown, derivative));
    };
    graph.sum(normal.iter().map(|&(axis, part)| {
        graph.mul(part, across(graph, unknown, normal, fewer, derivative.then(axis)))
    }))
}
