//! Time, transformed away: V = s·∫ u·exp(−st) dt, at s = iω.
//!
//! V meets the same relations as u does under sources that are held from the start, with s·(V − u₀) in the place of u_t.

use super::{Expr, Graph, Leaf};
use crate::ids::{Id, UnknownId};

#[derive(Clone)]
pub struct Frequency {
    /// That of time. It is one beyond the domain's, unless time is the only coordinate.
    pub axis: usize,
    /// ω. At 0 the unknowns are real, and are where u settles.
    pub radians: f64,
    /// For each unknown as it is written: its value at the start, and then its rate.
    pub starts: Vec<Vec<Expr>>,
}

impl Frequency {
    pub fn transformed(&self, graph: &Graph, root: Expr) -> Expr {
        graph.substitute_throughout(root, &|leaf| match leaf {
            Leaf::Input(axis) if axis == self.axis => Some(graph.constant(f64::INFINITY)),
            Leaf::Unknown(_, derivative) if derivative.order_along(self.axis) == 0 => None,
            Leaf::Unknown(..) if self.radians == 0.0 => Some(graph.constant(0.0)),
            Leaf::Unknown(unknown, derivative) => {
                let in_space = derivative.with_order(self.axis, 0);
                let written = unknown.position() / 2;
                let parts = [0, 1].map(|part| {
                    graph.leaf(Leaf::Unknown(UnknownId::at(2 * written + part), in_space))
                });
                let starts = self.starts[written].iter().take(derivative.order_along(self.axis));
                let rate = starts.fold(parts, |[re, im], &start| {
                    let change = graph.sub(re, graph.derivative(start, in_space));
                    [graph.scale(-self.radians, im), graph.scale(self.radians, change)]
                });
                Some(rate[unknown.position() % 2])
            }
            _ => None,
        })
    }

    /// What `root` is at the start, as far as the conditions there say.
    pub fn at_the_start(&self, graph: &Graph, root: Expr) -> Option<Expr> {
        let start = |unknown: UnknownId, derivative: super::Derivative| {
            let start = self.starts[unknown.position()].get(derivative.order_along(self.axis))?;
            Some(graph.derivative(*start, derivative.with_order(self.axis, 0)))
        };
        let held = graph.derivatives_in(&graph.with_bodies(&[root]));
        held.into_iter().all(|(unknown, derivative)| start(unknown, derivative).is_some()).then(
            || {
                graph.substitute_throughout(root, &|leaf| match leaf {
                    Leaf::Unknown(unknown, derivative) => start(unknown, derivative),
                    _ => None,
                })
            },
        )
    }
}
