//! Decides which derivatives of the network to carry, and splits off what no weight can change.

use std::collections::BTreeSet;

use crate::expr::{Derivative, Expr, Graph, Leaf, Program};
use crate::trial::Trial;

/// One term w·∂ᵢ∂ⱼ of a second-order channel, by channel numbers. Its weight w varies by point.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pair {
    pub channel: usize,
    pub left: usize,
    pub right: usize,
}

/// Channel 0 is the network's value. Its first derivatives follow, and then the second-order
/// channels, each a weighted sum of second derivatives.
#[derive(Clone)]
pub struct Plan {
    pub(super) first_order: usize,
    pub(super) second_order: usize,
    pub(super) pairs: Vec<Pair>,
    pub(super) features: usize,
    /// From the coordinates: each feature's channels, each pair's weight, then the coefficients.
    pub(super) per_point: Program,
    /// From the channels and the coefficients: the outputs.
    pub(super) values: Program,
    /// From the same: the output's derivative by each channel. Empty unless `for_training`.
    pub(super) seeds: Program,
}

impl Plan {
    /// Evaluates any expressions in the network's derivatives.
    pub fn for_values(graph: &Graph, trial: &Trial, outputs: &[Expr]) -> Self {
        let seconds = second_derivatives(graph, outputs);
        let channels = Channels::new(
            graph,
            outputs,
            seconds.iter().map(|&second| vec![(second, graph.constant(1.0))]).collect(),
        );
        let outputs: Vec<_> =
            outputs.iter().map(|&output| channels.rewrite(graph, output)).collect();
        channels.compile(graph, trial, &outputs, &[])
    }

    /// Evaluates one expression, and its derivatives by the weights.
    pub fn for_training(graph: &Graph, trial: &Trial, output: Expr) -> Self {
        let weighted = |second| (second, graph.partial(output, Leaf::Network(second)));
        let terms: Vec<_> =
            second_derivatives(graph, &[output]).into_iter().map(weighted).collect();
        let (channels, output) =
            if !terms.is_empty() && terms.iter().all(|&(_, weight)| graph.is_known(weight)) {
                // The second derivatives enter as one sum, as in a Laplacian: one channel carries it.
                let channels = Channels::new(graph, &[output], vec![terms]);
                let is_second = |leaf| matches!(leaf, Leaf::Network(Derivative::Second(..)));
                let rest =
                    graph.substitute(output, |leaf| is_second(leaf).then(|| graph.constant(0.0)));
                let output = graph.add(
                    channels.rewrite(graph, rest),
                    graph.leaf(Leaf::Channel(channels.count() - 1)),
                );
                (channels, output)
            } else {
                let channels = Channels::new(
                    graph,
                    &[output],
                    terms.iter().map(|&(second, _)| vec![(second, graph.constant(1.0))]).collect(),
                );
                let output = channels.rewrite(graph, output);
                (channels, output)
            };
        let seeds: Vec<_> = (0..channels.count())
            .map(|channel| graph.partial(output, Leaf::Channel(channel)))
            .collect();
        let output = if seeds.iter().all(|&seed| graph.is_known(seed)) {
            collect_linear(graph, output, &seeds)
        } else {
            output
        };
        channels.compile(graph, trial, &[output], &seeds)
    }

    pub fn channels(&self) -> usize {
        1 + self.first_order + self.second_order
    }

    /// The order of the derivatives that a channel carries.
    pub(super) fn order_of(&self, channel: usize) -> usize {
        usize::from(channel > 0) + usize::from(channel > self.first_order)
    }

    pub fn outputs(&self) -> usize {
        self.values.outputs.len()
    }

    /// The numbers that an engine keeps for each point.
    pub fn numbers_per_point(&self) -> usize {
        self.per_point.outputs.len()
    }

    pub(super) fn coefficients(&self) -> usize {
        self.values.inputs - self.channels()
    }
}

/// A linear output as r₀ + Σ seed·channel, so that all its known parts are added up just once.
fn collect_linear(graph: &Graph, output: Expr, seeds: &[Expr]) -> Expr {
    let at_rest = graph
        .substitute(output, |leaf| matches!(leaf, Leaf::Channel(_)).then(|| graph.constant(0.0)));
    let terms = seeds
        .iter()
        .enumerate()
        .map(|(channel, &seed)| graph.mul(seed, graph.leaf(Leaf::Channel(channel))));
    graph.add(at_rest, graph.sum(terms))
}

fn network_derivatives(graph: &Graph, roots: &[Expr]) -> impl Iterator<Item = Derivative> + use<> {
    let as_derivative =
        |leaf| if let Leaf::Network(derivative) = leaf { Some(derivative) } else { None };
    graph.leaves(roots).into_iter().filter_map(as_derivative)
}

fn second_derivatives(graph: &Graph, roots: &[Expr]) -> Vec<Derivative> {
    network_derivatives(graph, roots)
        .filter(|derivative| matches!(derivative, Derivative::Second(..)))
        .collect()
}

/// Each channel as a weighted sum of the network's derivatives.
struct Channels {
    sums: Vec<Vec<(Derivative, Expr)>>,
    first_order: usize,
}

impl Channels {
    /// A second derivative needs the first derivatives along its axes, so those are carried too.
    fn new(graph: &Graph, roots: &[Expr], second_order: Vec<Vec<(Derivative, Expr)>>) -> Self {
        let axes: BTreeSet<usize> =
            network_derivatives(graph, roots).flat_map(Derivative::axes).collect();
        let plain =
            [Derivative::Value].into_iter().chain(axes.iter().map(|&axis| Derivative::First(axis)));
        let sums =
            plain.map(|derivative| vec![(derivative, graph.constant(1.0))]).chain(second_order);
        Self { sums: sums.collect(), first_order: axes.len() }
    }

    fn count(&self) -> usize {
        self.sums.len()
    }

    fn carrying(&self, derivative: Derivative) -> Option<usize> {
        self.sums.iter().position(|sum| sum[0].0 == derivative)
    }

    fn rewrite(&self, graph: &Graph, root: Expr) -> Expr {
        graph.substitute(root, |leaf| {
            let Leaf::Network(derivative) = leaf else { return None };
            Some(graph.leaf(Leaf::Channel(self.carrying(derivative)?)))
        })
    }

    fn compile(&self, graph: &Graph, trial: &Trial, outputs: &[Expr], seeds: &[Expr]) -> Plan {
        let of_feature = |feature: Expr, sum: &[(Derivative, Expr)]| {
            graph.sum(sum.iter().map(|&(derivative, weight)| {
                graph.mul(
                    weight,
                    graph.scale(trial.stretch(derivative), graph.derivative(feature, derivative)),
                )
            }))
        };
        let mut per_point: Vec<Expr> = trial
            .features
            .iter()
            .flat_map(|&feature| self.sums.iter().map(move |sum| of_feature(feature, sum)))
            .collect();

        let mut pairs = Vec::new();
        for (channel, sum) in self.sums.iter().enumerate() {
            for &(derivative, weight) in sum {
                let firsts: Vec<_> = derivative
                    .axes()
                    .filter_map(|axis| self.carrying(Derivative::First(axis)))
                    .collect();
                if let [left, right] = firsts[..] {
                    pairs.push(Pair { channel, left, right });
                    per_point.push(weight);
                }
            }
        }

        let parts = graph.walk_until(&[outputs, seeds].concat(), |part| graph.is_known(part));
        let coefficients = parts
            .into_iter()
            .filter(|&part| graph.is_known(part) && graph.as_constant(part).is_none());
        let channels = (0..self.count()).map(|channel| graph.leaf(Leaf::Channel(channel)));
        let inputs: Vec<Expr> = channels.chain(coefficients).collect();
        per_point.extend(&inputs[self.count()..]);
        Plan {
            first_order: self.first_order,
            second_order: self.count() - 1 - self.first_order,
            pairs,
            features: trial.features.len(),
            per_point: graph.compile(&per_point, &graph.coordinates(trial.half_lengths.len())),
            values: graph.compile(outputs, &inputs),
            seeds: graph.compile(seeds, &inputs),
        }
    }
}
