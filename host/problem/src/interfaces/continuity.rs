//! What the equations keep continuous across a surface.
//!
//! With smooth coefficients, that is each unknown and its derivatives across the surface, below
//! the equations' order. Where the argument of a `diff` jumps, it is that argument instead: the flux.

use std::collections::BTreeSet;

use hcpinn_core::Unary;

use super::jumps::jumps_with_solution;
use crate::domain::Normal;
use crate::error::Result;
use crate::expr::{Derivative, Expr, Graph, Leaf, Node};
use crate::ids::{Each, UnknownId};
use crate::problem::Problem;
use crate::scope::Differentiation;

/// An expression that jumps, and that an equation differentiates.
pub(super) struct Flux {
    pub argument: Expr,
    pub axis: usize,
    derivative: Expr,
}

impl Problem {
    /// Expressions that have the same value on both sides.
    pub fn continuous_across(&self, normal: &Normal) -> Vec<Expr> {
        let graph = self.graph();
        let part = |axis: usize| normal.iter().find(|part| part.0 == axis).map(|part| part.1);
        let order =
            |derivative: Derivative| derivative.axes().filter(|&axis| part(axis).is_some()).count();
        let mut fluxes = self.fluxes();
        fluxes.retain(|flux| part(flux.axis).is_some());

        // How many derivatives of each unknown are continuous, with the value as the first.
        let mut smooth: Each<UnknownId, usize> = self.unknowns().map(|_| 0);
        let mut need = |root: Expr, fewer: usize| {
            for (unknown, derivative) in graph.derivatives_in(&[root]) {
                smooth[unknown] = smooth[unknown].max(order(derivative).saturating_sub(fewer));
            }
        };
        let mut traces = Vec::new();
        let mut balances = Vec::new();
        for &residual in &self.residuals {
            let (marked, outer) = with_marks(graph, residual, &fluxes);
            need(marked, usize::from(!outer.is_empty()));
            let mut pending = outer.clone();
            while let Some(flux) = pending.pop() {
                let (rest, inner) = with_marks(graph, fluxes[flux].argument, &fluxes);
                need(rest, 0);
                traces.extend(inner.iter().map(|&flux| fluxes[flux].argument));
                pending.extend(inner);
            }
            balances.extend((!outer.is_empty()).then_some((marked, outer)));
        }
        for (marked, outer) in balances {
            // What multiplies the whole equation may jump too, and has no part in the flux.
            let common = graph.partial(marked, Leaf::Channel(outer[0]));
            let share = |leaf| match graph.partial(marked, leaf) {
                factor if factor == common => graph.constant(1.0),
                factor => unmarked(graph, graph.div(factor, common), &fluxes),
            };
            let written = outer
                .iter()
                .map(|&flux| (Leaf::Channel(flux), fluxes[flux].axis, fluxes[flux].argument));
            // A term such as `p_x` is the derivative of something that nothing else keeps continuous.
            let plain =
                graph.derivatives_in(&[marked]).into_iter().filter_map(|(unknown, derivative)| {
                    let axis = derivative.axes().find(|&axis| part(axis).is_some())?;
                    let lower = derivative.with_order(axis, derivative.order_along(axis) - 1);
                    let argument = graph.leaf(Leaf::Unknown(unknown, lower));
                    (order(lower) >= smooth[unknown]).then_some((
                        Leaf::Unknown(unknown, derivative),
                        axis,
                        argument,
                    ))
                });
            let terms = written.chain(plain).filter_map(|(leaf, axis, argument)| {
                Some(graph.product([share(leaf), part(axis)?, argument]))
            });
            traces.push(graph.sum(terms));
        }
        let plain = smooth.entries().flat_map(|(unknown, &count)| {
            (0..count).map(move |times| across(graph, unknown, normal, times, Derivative::Value))
        });
        BTreeSet::from_iter(plain.chain(traces)).into_iter().collect()
    }

    fn fluxes(&self) -> Vec<Flux> {
        let graph = self.graph();
        self.fluxes_among(|used| {
            // The slope of a table jumps at its rows.
            let is_tabulated =
                graph.searches_in(&[used.argument]).iter().any(|found| graph.is_given(found.1));
            is_tabulated || !graph.jumps_in(&[used.argument]).is_empty()
        })
    }

    pub(super) fn fluxes_among(&self, counts: impl Fn(&Differentiation) -> bool) -> Vec<Flux> {
        let graph = self.graph();
        let all = self.scope.differentiations().into_iter();
        let counted = all.filter(|used| graph.as_constant(used.result).is_none() && counts(used));
        // Two minus signs cancel, so a derivative that starts with one may not be in the equation as it is.
        let flux = counted.map(|used| match graph.node(used.result) {
            Node::Unary(Unary::Negate, derivative) => {
                Flux { argument: graph.neg(used.argument), axis: used.axis, derivative }
            }
            _ => Flux { argument: used.argument, axis: used.axis, derivative: used.result },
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
