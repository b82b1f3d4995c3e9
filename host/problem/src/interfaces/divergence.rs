//! Second-order equations in divergence form, −div F + s = 0, which is what a weak form needs.

use super::continuity::with_marks;
use super::jumps::jumps_with_solution;
use crate::expr::{Derivative, Expr, Leaf, Node};
use crate::problem::Problem;

/// One equation. Neither part holds a second derivative.
pub struct Conservation {
    /// F, along each coordinate.
    pub flux: Vec<Expr>,
    /// s.
    pub source: Expr,
}

impl Problem {
    /// `None` unless each equation is a sum of derivatives of fluxes, whose factors are smooth and given but for a common one.
    /// One with no second derivative is all source.
    pub fn in_divergence_form(&self) -> Option<Vec<Conservation>> {
        self.residuals.iter().map(|&residual| self.conservation(residual, false)).collect()
    }

    /// The same, where that common factor may depend on the unknowns too.
    pub fn divided_into_divergence_form(&self) -> Option<Vec<Conservation>> {
        self.residuals.iter().map(|&residual| self.conservation(residual, true)).collect()
    }

    fn conservation(&self, residual: Expr, may_divide: bool) -> Option<Conservation> {
        let graph = self.graph();
        // The derivative of a source that jumps is a source on that surface, which no term here would hold.
        let jumping = self.fluxes_among(|used| {
            let (given, moving): (Vec<_>, Vec<_>) = graph
                .jumps_in(&[used.argument])
                .into_iter()
                .partition(|&level| graph.is_given(level));
            let jumps = match used.axis < self.domain.coordinates() {
                _ if !moving.is_empty() && jumps_with_solution(self, used.argument) => true,
                true => !given.is_empty() || graph.differs_by_group(used.argument),
                false => given.into_iter().any(|level| graph.varies_along(level, used.axis)),
            };
            graph.highest_order(used.argument) == 0 && jumps
        });
        if !with_marks(graph, residual, &jumping).1.is_empty() {
            return None;
        }
        // The flux that the user wrote decides what is continuous, and what a free surface means.
        let written = self.fluxes_among(|used| {
            graph.highest_order(used.argument) == 1
                && used.axis < self.domain.coordinates()
                && !matches!(graph.node(used.argument), Node::Leaf(_))
        });
        let (marked, found) = with_marks(graph, residual, &written);
        // Each leading term, with what it adds to the flux along each axis.
        let mut terms = Vec::from_iter(found.into_iter().map(|index| {
            (Leaf::Channel(index), vec![(written[index].axis, written[index].argument)])
        }));
        for (unknown, derivative) in graph.derivatives_in(&[marked]) {
            let half = |axis| {
                graph.scale(0.5, graph.leaf(Leaf::Unknown(unknown, Derivative::First(axis))))
            };
            match Vec::from_iter(derivative.axes())[..] {
                [] | [_] => {}
                // Where time is stepped through, a derivative by it is no part of a flux.
                [_, b] if b >= self.domain.coordinates() => {}
                [a, b] => terms
                    .push((Leaf::Unknown(unknown, derivative), vec![(a, half(b)), (b, half(a))])),
                _ => return None,
            }
        }
        let mut flux = vec![graph.constant(0.0); self.domain.coordinates()];
        if terms.is_empty() {
            return Some(Conservation { flux, source: residual });
        }
        let factors = Vec::from_iter(terms.iter().map(|term| graph.partial(marked, term.0)));
        let constant = factors.iter().find(|&&factor| graph.as_constant(factor).is_some());
        let is_plain = |&&common: &&Expr| {
            let is_leading = |leaf: &Leaf| terms.iter().any(|term| term.0 == *leaf);
            graph.is_given(common)
                || (may_divide && !graph.leaves(&[common]).iter().any(is_leading))
        };
        let common = *constant.or(factors.first()).filter(is_plain)?;
        let rest = graph.without(marked, |leaf| terms.iter().any(|term| term.0 == leaf));
        let mut source = graph.neg(graph.div(rest, common));
        for ((_, parts), factor) in terms.iter().zip(factors) {
            let share =
                if factor == common { graph.constant(1.0) } else { graph.div(factor, common) };
            (graph.is_given(share) && graph.jumps_in(&[share]).is_empty()).then_some(())?;
            for &(axis, part) in parts {
                flux[axis] = graph.add(*flux.get(axis)?, graph.mul(share, part));
                let slope = graph.derivative(share, Derivative::First(axis));
                source = graph.add(source, graph.mul(slope, part));
            }
        }
        Some(Conservation { flux, source })
    }

    /// The same equation, times the volume for a step along each coordinate. In a rod or a sphere, its flux is then what is conserved.
    pub fn times_the_measure(&self, Conservation { flux, source }: Conservation) -> Conservation {
        let (graph, measure) = (self.graph(), self.scope.measure());
        let widening = flux.iter().enumerate().map(|(axis, &part)| {
            graph.mul(graph.derivative(measure, Derivative::First(axis)), part)
        });
        Conservation {
            source: graph.add(graph.mul(measure, source), graph.sum(widening)),
            // None passes through the axis, where a hoop strain such as u/r has no value.
            flux: flux.iter().map(|&part| graph.gate(measure, graph.mul(measure, part))).collect(),
        }
    }
}
