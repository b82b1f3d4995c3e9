//! How a small change of the state moves, where the model is linear in its states. That takes half the work of trying each change.

use hcpinn_device::dense::{self, unit};
use hcpinn_problem::expr::{Expr, Node};

use super::layout::Layout;
use super::writer::Writer;
use crate::stepper::code::Slice;

/// A root of a tracked value has no slope at zero.
const STEEPEST: f64 = 1e6;

/// The slopes of some expressions.
pub struct Tangent {
    /// What they read: each port and tracked value, as weights on the whole state.
    weights: Vec<Vec<f64>>,
    /// By expression, and then by what is read.
    pub slopes: Vec<Expr>,
}

impl Tangent {
    /// `None` if they read a rate.
    pub fn of(layout: &Layout, roots: &[Expr]) -> Option<Self> {
        let (graph, [count, all], ports) = (layout.graph, layout.counts(), layout.ports_in(roots));
        let padded = |weights: &[f64]| [weights, &vec![0.0; all - weights.len()]].concat();
        let tracked =
            (count..all).map(|at| (graph.input(layout.ranges.signals + at - count), unit(all, at)));
        let tracked = tracked.filter(|(leaf, _)| graph.walk(roots).contains(leaf));
        let (read, weights): (Vec<_>, Vec<_>) =
            ports.iter().map(|port| (port.leaf, padded(&port.weights))).chain(tracked).unzip();
        let slope = |root: Expr, by: Expr| {
            if let Node::Leaf(leaf) = graph.node(by) {
                Some(graph.partial(root, leaf))
            } else {
                None
            }
        };
        let slopes = roots
            .iter()
            .flat_map(|&root| read.iter().map(move |&by| slope(root, by)))
            .collect::<Option<_>>()?;
        ports.iter().all(|port| !port.is_of_rates).then_some(Self { weights, slopes })
    }

    /// Each expression's gradient in turn, if those are constant.
    pub fn gradients(&self, layout: &Layout) -> Option<Vec<f64>> {
        let slopes = self
            .slopes
            .iter()
            .map(|&slope| layout.graph.as_constant(slope))
            .collect::<Option<Vec<_>>>()?;
        (!slopes.is_empty()).then(|| {
            slopes
                .chunks(self.weights.len())
                .flat_map(|row| dense::combined(&self.weights, row))
                .collect()
        })
    }

    /// As the tangent of the loads, it takes the first columns of some rows through one of Euler's steps.
    pub fn propagate<'a>(
        &self,
        writer: Writer<'a>,
        (rows, width): (Slice<'a>, usize),
        [state, drive, coefficients]: [Slice<'a>; 3],
    ) {
        let Writer { builder, layout, .. } = writer;
        let ([count, all], read, per_mode) =
            (layout.counts(), self.weights.len(), writer.per_mode());
        let loads = layout.state_loads();
        let slopes = Vec::from_iter(
            writer
                .values(&self.slopes, (state, None), drive)
                .into_iter()
                .map(|it| it.within(-STEEPEST, STEEPEST).kept()),
        );
        // For each mode: what it gains from each that is read, and then from itself.
        let (gains, decays) = (builder.scratch("gains", count * (read + 1)), writer.decays());
        let table = builder.table("loads", Layout::by_mode(loads.iter().map(|load| &load.weights)));
        builder.each(count, |mode| {
            let (length, of_mode) = (
                coefficients.at(mode * per_mode + (per_mode - 1)).kept(),
                table.kept(mode * loads.len(), loads.len()),
            );
            for by in 0..read {
                gains.set(
                    mode * (read + 1) + by,
                    builder.sum(
                        of_mode.iter().enumerate().map(|(load, &it)| it * slopes[load * read + by]),
                    ) * length,
                );
            }
            gains.set(mode * (read + 1) + read, -(decays.at(mode) * length) + 1.0);
        });
        builder.each(all, |column| {
            let entries = Vec::from_iter((0..all).map(|row| rows.at(column + row * width).kept()));
            let sum = |weights: &Vec<f64>| {
                builder
                    .sum(
                        entries
                            .iter()
                            .zip(weights)
                            .filter(|&(_, &weight)| weight != 0.0)
                            .map(|(&entry, &weight)| entry * weight),
                    )
                    .kept()
            };
            let changes = Vec::from_iter(self.weights.iter().map(sum));
            builder.each(count, |mode| {
                let entry = rows.at(mode * width + column);
                rows.set(
                    mode * width + column,
                    gains.dot(mode * (read + 1), &[&changes[..], &[entry]].concat()),
                );
            });
        });
    }
}
