//! The trial function around a fitted network N: the A, B and features φ of A + B·N(φ).

use hcpinn_core::Unary;
use hcpinn_model::Unknown;
use hcpinn_model::tiled::WIDE_RANGE;
use hcpinn_problem::error::Result;
use hcpinn_problem::expr::{Expr, Interval, Program};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Role, sampling};
use hcpinn_solver::stored::size_of_network;
use hcpinn_solver::trial::Trial;

use super::chip::Chip;
use super::minimax::Data;
use super::network::Network;
use crate::counted::Counted;
use crate::reference::Reference;

pub struct Frame {
    pub trial: Program,
    pub drops_conditions: bool,
    /// The weights and the multiply-adds of any networks within A.
    pub folded: [usize; 2],
}

/// Those worth trying for one root, from the plainest to the last resort.
pub fn frames(reference: &Reference, root: usize) -> Result<Vec<Frame>> {
    let problem = &reference.model.problem;
    let graph = problem.graph();
    let axes = &problem.domain.axes;
    let points = sampling::held_out_near_faces(&problem.domain, reference.affordable(512)).0;
    let values = reference.column(root, &points);
    let centred = |value: Expr, [low, high]: [f64; 2]| {
        graph.scale(2.0 / (high - low), graph.shift(-(low + high) / 2.0, value))
    };
    let plain = |axis: usize| centred(graph.input(axis), [axes[axis].low, axes[axis].high]);
    let is_wide = |axis: usize| {
        axes[axis].role == Role::Parameter
            && axes[axis].low > 0.0
            && axes[axis].high >= WIDE_RANGE * axes[axis].low
    };
    let logarithmic = |axis: usize| match is_wide(axis) {
        true => centred(
            graph.unary(Unary::Log, graph.input(axis)),
            [axes[axis].low, axes[axis].high].map(libm::log),
        ),
        false => plain(axis),
    };
    let frame = |a: Expr, b: Expr, features: Vec<Expr>, drops_conditions| {
        let size = size_of_network(graph, [a, b], &points, &values);
        // N comes out near 1.
        let scale = libm::ldexp(1.0, libm::ilogb(if size.is_normal() { size } else { 1.0 }) + 1);
        let roots = [vec![a, graph.scale(scale, b)], features].concat();
        let inputs = Vec::from_iter(reference.inputs.iter().map(|&axis| graph.input(axis)));
        Frame { trial: graph.compile(&roots, &inputs), drops_conditions, folded: [0; 2] }
    };

    let mut frames = Vec::new();
    let unknown = problem.unknowns().ids().find(|&id| graph.unknown(id) == reference.roots[root]);
    let mut inputs = problem.inputs_of(reference.roots[root]);
    inputs.extend(inputs.is_empty().then_some(reference.inputs[0]));
    let has_wide = inputs.iter().any(|&axis| is_wide(axis));
    if let Some(unknown) = unknown {
        let trial = Trial::for_a_fit(problem)?;
        let part = &trial.parts[unknown];
        let features = &trial.features[part.network];
        let without_logarithm = |&feature: &Expr| match problem.inputs_of(feature)[..] {
            [axis] if is_wide(axis) => plain(axis),
            _ => feature,
        };
        let (a, b) = (part.a, part.unscaled_b(graph));
        frames.push(frame(a, b, features.iter().map(without_logarithm).collect(), false));
        frames.extend(has_wide.then(|| frame(a, b, features.clone(), false)));
    }
    let range = Interval::of(values.iter().copied().filter(|value| value.is_finite()));
    let middle = graph.constant(if range.width().is_finite() { range.middle() } else { 0.0 });
    let bare = |feature: &dyn Fn(usize) -> Expr| {
        let features = inputs.iter().copied().map(feature).collect();
        frame(middle, graph.constant(1.0), features, unknown.is_some())
    };
    frames.push(bare(&plain));
    frames.extend(has_wide.then(|| bare(&logarithmic)));
    Ok(frames)
}

impl Frame {
    pub fn features(&self) -> usize {
        self.trial.outputs.len() - 2
    }

    pub fn around(&self, network: &Network) -> Unknown {
        let (architecture, weights) = network.to_core();
        Unknown { trial: self.trial.clone(), scale: 1.0, architecture, weights }
    }

    /// The points that count, with their values.
    pub fn counted(&self, chip: Chip, points: &Points, values: &[f64]) -> (Points, Vec<f64>) {
        let counts =
            Counted { trial: &self.trial, axes: chip.axes, scale: chip.scale }.at(points, values);
        (
            points.filter(|index| counts[index]),
            (0..values.len()).filter(|&index| counts[index]).map(|index| values[index]).collect(),
        )
    }

    /// All the points must count.
    pub fn data(&self, points: &Points, values: &[f64], scale: f64) -> Data {
        let parts = self.trial.evaluate(points);
        let width = self.trial.outputs.len();
        let column = |part: usize| parts.iter().skip(part).step_by(width).copied();
        Data {
            features: (2..width).map(|feature| column(feature).collect()).collect(),
            b: column(1).map(|b| b / scale).collect(),
            targets: column(0).zip(values).map(|(a, value)| (value - a) / scale).collect(),
        }
    }
}
