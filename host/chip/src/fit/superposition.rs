//! Where a root is linear in some ranges, its slope along each is a function of fewer inputs. A small network for each of those
//! goes into A, which gets digits that one network of all the inputs does not.

use hcpinn_core::Unary;
use hcpinn_problem::Role;
use hcpinn_problem::expr::{Expr, Graph};
use hcpinn_problem::points::Points;

use super::chip::Chip;
use super::frame::Frame;
use super::minimax::Effort;
use super::network::Network;
use super::with_search;
use crate::reference::Reference;

/// The shares of the goal that the slopes may take together and that the middle may, and by which the root may miss being linear.
const OF_THE_SLOPES: f64 = 0.6;
const OF_THE_MIDDLE: f64 = 0.15;
const NONLINEAR: f64 = 0.1;
/// The share of the usual work that each slope may take.
const WORK_OF_A_SLOPE: f64 = 0.6;

fn expression(graph: &Graph, network: &Network, features: &[Expr]) -> Expr {
    let ((architecture, weights), mut values) = (network.to_core(), features.to_vec());
    for (depth, layer) in architecture.layers().enumerate() {
        let rows = weights[layer.matrix()].chunks(layer.inputs).zip(&weights[layer.biases()]);
        let sums = rows.map(|(row, &bias)| {
            graph.shift(
                bias,
                graph.sum(
                    row.iter().zip(&values).map(|(&weight, &value)| graph.scale(weight, value)),
                ),
            )
        });
        values = sums
            .map(|sum| {
                if depth < architecture.hidden().len() {
                    graph.unary(Unary::Tanh, sum)
                } else {
                    sum
                }
            })
            .collect();
    }
    values[0]
}

/// A frame with the slopes in it, and its own network, which follows the middle of those ranges. `values` are the root's in the `pool`.
pub fn frame(
    reference: &Reference,
    root: usize,
    plain: &Frame,
    (pool, values): (&Points, &[f64]),
    chip: Chip,
    effort: Effort,
) -> Option<(Frame, Network)> {
    let (graph, axes) = (reference.model.problem.graph(), chip.axes);
    let at_shares = |shares: &[(usize, f64)]| {
        let mut points = pool.clone();
        points.iter_mut().for_each(|point| {
            shares
                .iter()
                .for_each(|&(input, share)| point[reference.inputs[input]] = axes[input].at(share))
        });
        reference.column(root, &points)
    };
    let is_near = |a: f64, b: f64| {
        (a - b).abs() <= NONLINEAR * chip.goal * chip.scale || (a.is_nan() && b.is_nan())
    };
    let is_linear = |&input: &usize| {
        let [low, middle, high] = [0.0, 0.5, 1.0].map(|share| at_shares(&[(input, share)]));
        (0..low.len()).all(|at| is_near((low[at] + high[at]) / 2.0, middle[at]))
    };
    let linear = Vec::from_iter(
        (0..axes.len()).filter(|&input| axes[input].role == Role::Parameter).filter(is_linear),
    );
    let with_one_high = |high: Option<usize>| {
        Vec::from_iter(
            linear.iter().map(|&input| (input, if Some(input) == high { 1.0 } else { 0.5 })),
        )
    };
    let middle = at_shares(&with_one_high(None));
    let slopes = Vec::from_iter(linear.iter().map(|&input| {
        Vec::from_iter(
            at_shares(&with_one_high(Some(input)))
                .into_iter()
                .zip(&middle)
                .map(|(high, middle)| high - middle),
        )
    }));
    let place =
        |input: usize, value: f64| 2.0 * (value - axes[input].at(0.5)) / axes[input].length();
    let superposed = |at: usize| {
        linear.iter().zip(&slopes).fold(middle[at], |sum, (&input, slope)| {
            sum + place(input, chip.points.point(at)[input]) * slope[at]
        })
    };

    let parts = graph.decompile(&plain.trial);
    let is_free = |&part: &Expr| linear.iter().all(|&input| !graph.varies_along(part, input));
    let (b, features) = (parts[1], Vec::from_iter(parts[2..].iter().copied().filter(is_free)));
    (!linear.is_empty()
        && !features.is_empty()
        && is_free(&b)
        && (0..values.len()).all(|at| is_near(superposed(at), values[at])))
    .then_some(())?;
    let a_with = |high| {
        with_one_high(high)
            .into_iter()
            .fold(parts[0], |a, (input, share)| graph.restrict(a, input, axes[input].at(share)))
    };
    let around = |a: Expr, folded| Frame {
        trial: graph.compile(&[&[a, b], &features[..]].concat(), &graph.coordinates(axes.len())),
        drops_conditions: plain.drops_conditions,
        folded,
    };
    let (share, mut a, mut folded) = (OF_THE_SLOPES / linear.len() as f64, a_with(None), [0; 2]);
    let effort = Effort {
        goal: share * effort.goal,
        most_work: WORK_OF_A_SLOPE * effort.most_work,
        ..effort
    };
    for (&input, slope) in linear.iter().zip(&slopes) {
        let own = graph.sub(a_with(Some(input)), a_with(None));
        let chip = Chip { goal: share * chip.goal, last_digit: 0.0, ..chip };
        let network =
            with_search(&around(own, folded), chip, slope, effort, |search| search.run(true))?
                .swap_remove(0)
                .network;
        let amount = graph.scale(
            2.0 / axes[input].length(),
            graph.shift(-axes[input].at(0.5), graph.input(input)),
        );
        a = graph.add(
            a,
            graph.mul(amount, graph.add(own, graph.mul(b, expression(graph, &network, &features)))),
        );
        folded = [
            folded[0] + network.count(),
            folded[1]
                + network.to_core().0.layers().map(|layer| layer.matrix().len()).sum::<usize>(),
        ];
    }
    // Fitted to the whole, it would take up all that the slopes have left, on the pool alone.
    let (frame, chip) = (
        around(a_with(None), folded),
        Chip { goal: OF_THE_MIDDLE * chip.goal, last_digit: 0.0, ..chip },
    );
    let effort = Effort { goal: chip.goal, ..effort };
    let network = with_search(&frame, chip, &middle, effort, |search| search.run(false))?
        .swap_remove(0)
        .network;
    Some((around(a, folded), network))
}
