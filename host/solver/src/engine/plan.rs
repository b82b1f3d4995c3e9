//! Decides which derivatives of the network to carry, and splits off what no weight can change.

use std::collections::{BTreeMap, BTreeSet};

use hcpinn_problem::expr::{Derivative, Expr, Graph, Leaf, Program};
use hcpinn_problem::ids::{Id, NetworkId};

use crate::trial::Trial;

/// One term w·∂ᵢ∂ⱼ of a second-order channel, by channel numbers. Its weight w varies by point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pair {
    pub channel: usize,
    pub left: usize,
    pub right: usize,
}

/// Expressions in the networks' derivatives and the fitted parameters, ready for the engine.
#[derive(Clone)]
pub struct Plan {
    /// One for each network that has a part in them.
    pub(super) branches: Vec<Branch>,
    pub(super) fitted: Vec<usize>,
    /// From a point: for each branch its features' channels and its pairs' weights; then the coefficients.
    pub(super) per_point: Program,
    /// From the branches' channels, the fitted parameters and the coefficients: the outputs.
    pub(super) values: Program,
    /// From the same: the output's derivative by each channel and parameter. Empty unless `for_training`.
    pub(super) seeds: Program,
}

/// What is carried through one network. Channel 0 is its value. Its first derivatives follow, and
/// then the second-order channels, each a weighted sum of second derivatives.
#[derive(Clone)]
pub(super) struct Branch {
    pub network: NetworkId,
    /// Where its channels start among those of all the branches.
    pub first_channel: usize,
    pub first_order: usize,
    pub second_order: usize,
    pub pairs: Vec<Pair>,
    pub features: usize,
}

impl Branch {
    pub fn channels(&self) -> usize {
        1 + self.first_order + self.second_order
    }

    /// The order of the derivatives that a channel carries.
    pub fn order_of(&self, channel: usize) -> usize {
        usize::from(channel > 0) + usize::from(channel > self.first_order)
    }
}

impl Plan {
    /// A point may have this many more columns after the inputs, such as a measured value.
    const SPARE_COLUMNS: usize = 2;

    /// Evaluates any expressions.
    pub fn for_values(graph: &Graph, trial: &Trial, outputs: &[Expr]) -> Self {
        let all =
            Channels::for_each_network(graph, outputs, |_, seconds| separately(graph, seconds));
        let outputs = Vec::from_iter(outputs.iter().map(|&output| {
            all.iter().fold(output, |output, channels| channels.rewrite(graph, output))
        }));
        Self::compile(graph, trial, &all, &outputs, &[])
    }

    /// Evaluates one expression, and its derivatives by the weights.
    pub fn for_training(graph: &Graph, trial: &Trial, output: Expr) -> Self {
        let all = Channels::for_each_network(graph, &[output], |network, seconds| {
            let terms =
                Vec::from_iter(seconds.iter().map(|&second| {
                    (second, graph.partial(output, Leaf::Network(network, second)))
                }));
            // Where the second derivatives enter as one sum, as in a Laplacian, one channel carries it.
            let is_sum =
                !terms.is_empty() && terms.iter().all(|&(_, weight)| graph.is_known(weight));
            if is_sum { (vec![terms], true) } else { separately(graph, seconds) }
        });
        let output = all.iter().fold(output, |output, channels| channels.rewrite(graph, output));
        let variables = variables(graph, &all, &[output]);
        let seeds =
            Vec::from_iter(variables.iter().map(|&variable| graph.partial(output, variable)));
        let is_linear = seeds.iter().all(|&seed| graph.is_known(seed));
        let output =
            if is_linear { collect_linear(graph, output, &variables, &seeds) } else { output };
        Self::compile(graph, trial, &all, &[output], &seeds)
    }

    fn compile(
        graph: &Graph,
        trial: &Trial,
        all: &[Channels],
        outputs: &[Expr],
        seeds: &[Expr],
    ) -> Self {
        let mut per_point = Vec::new();
        let branches =
            all.iter().map(|channels| channels.branch(graph, trial, &mut per_point)).collect();
        let roots = [outputs, seeds].concat();
        let variables = variables(graph, all, outputs);
        let coefficients = graph.known_parts(&roots);
        let inputs = Vec::from_iter(
            variables.iter().map(|&variable| graph.leaf(variable)).chain(coefficients),
        );
        per_point.extend(&inputs[variables.len()..]);
        Self {
            branches,
            fitted: variables
                .iter()
                .filter_map(|&leaf| if let Leaf::Fitted(index) = leaf { Some(index) } else { None })
                .collect(),
            per_point: graph.compile(
                &per_point,
                &graph.coordinates(trial.half_lengths.len() + Self::SPARE_COLUMNS),
            ),
            values: graph.compile(outputs, &inputs),
            seeds: graph.compile(seeds, &inputs),
        }
    }

    /// The channels of all the branches.
    pub(super) fn channels(&self) -> usize {
        self.branches.iter().map(Branch::channels).sum()
    }

    pub(super) fn outputs(&self) -> usize {
        self.values.outputs.len()
    }

    /// The numbers that an engine keeps for each point.
    pub fn numbers_per_point(&self) -> usize {
        self.per_point.outputs.len()
    }

    pub(super) fn coefficients(&self) -> usize {
        self.values.inputs - self.channels() - self.fitted.len()
    }
}

/// Every channel, and then the fitted parameters that the roots hold.
fn variables(graph: &Graph, all: &[Channels], roots: &[Expr]) -> Vec<Leaf> {
    let fitted = graph.leaves(roots).into_iter().filter(|leaf| matches!(leaf, Leaf::Fitted(_)));
    (0..all.iter().map(|channels| channels.sums.len()).sum())
        .map(Leaf::Channel)
        .chain(fitted)
        .collect()
}

/// A linear output as r₀ + Σ seed·channel, so that all its known parts are added up just once.
fn collect_linear(graph: &Graph, output: Expr, variables: &[Leaf], seeds: &[Expr]) -> Expr {
    let at_rest =
        graph.substitute(output, |leaf| variables.contains(&leaf).then(|| graph.constant(0.0)));
    let terms =
        seeds.iter().zip(variables).map(|(&seed, &variable)| graph.mul(seed, graph.leaf(variable)));
    graph.add(at_rest, graph.sum(terms))
}

/// A channel, as a weighted sum of a network's derivatives.
type Sum = Vec<(Derivative, Expr)>;

/// A channel for each second derivative.
fn separately(graph: &Graph, seconds: &[Derivative]) -> (Vec<Sum>, bool) {
    (seconds.iter().map(|&second| vec![(second, graph.constant(1.0))]).collect(), false)
}

/// One network's channels.
struct Channels {
    network: NetworkId,
    first_channel: usize,
    sums: Vec<Sum>,
    first_order: usize,
    /// Whether the last one is the output's whole share of second derivatives.
    is_summed: bool,
}

impl Channels {
    /// `second_order` gives a network's channels for its second derivatives, and `is_summed`.
    fn for_each_network(
        graph: &Graph,
        roots: &[Expr],
        second_order: impl Fn(NetworkId, &[Derivative]) -> (Vec<Sum>, bool),
    ) -> Vec<Self> {
        let mut wanted = BTreeMap::<NetworkId, Vec<Derivative>>::new();
        for leaf in graph.leaves(roots) {
            if let Leaf::Network(network, derivative) = leaf {
                wanted.entry(network).or_default().push(derivative);
            }
        }
        if wanted.is_empty() {
            wanted.insert(NetworkId::FIRST, Vec::new());
        }
        let mut first_channel = 0;
        let of_network = |(network, mut derivatives): (NetworkId, Vec<Derivative>)| {
            // A second derivative needs the first derivatives along its axes, so those are carried too.
            let axes: BTreeSet<usize> =
                derivatives.iter().copied().flat_map(Derivative::axes).collect();
            derivatives.retain(|derivative| matches!(derivative, Derivative::Second(..)));
            let (seconds, is_summed) = second_order(network, &derivatives);
            let plain = [Derivative::Value]
                .into_iter()
                .chain(axes.iter().map(|&axis| Derivative::First(axis)));
            let sums = Vec::from_iter(
                plain.map(|derivative| vec![(derivative, graph.constant(1.0))]).chain(seconds),
            );
            first_channel += sums.len();
            Self {
                network,
                first_channel: first_channel - sums.len(),
                sums,
                first_order: axes.len(),
                is_summed,
            }
        };
        wanted.into_iter().map(of_network).collect()
    }

    fn carrying(&self, derivative: Derivative) -> Option<usize> {
        self.sums.iter().position(|sum| sum[0].0 == derivative)
    }

    /// `root`, with this network's derivatives replaced by channels.
    fn rewrite(&self, graph: &Graph, root: Expr) -> Expr {
        let channel = |index: usize| graph.leaf(Leaf::Channel(self.first_channel + index));
        let rest = graph.substitute(root, |leaf| match leaf {
            Leaf::Network(network, Derivative::Second(..))
                if network == self.network && self.is_summed =>
            {
                Some(graph.constant(0.0))
            }
            Leaf::Network(network, derivative) if network == self.network => {
                self.carrying(derivative).map(channel)
            }
            _ => None,
        });
        if self.is_summed { graph.add(rest, channel(self.sums.len() - 1)) } else { rest }
    }

    /// Adds to `per_point` what the branch needs at each point.
    fn branch(&self, graph: &Graph, trial: &Trial, per_point: &mut Vec<Expr>) -> Branch {
        let features = &trial.features[self.network];
        let of_feature = |feature: Expr, sum: &Sum| {
            graph.sum(sum.iter().map(|&(derivative, weight)| {
                graph.mul(
                    weight,
                    graph.scale(trial.stretch(derivative), graph.derivative(feature, derivative)),
                )
            }))
        };
        per_point.extend(
            features
                .iter()
                .flat_map(|&feature| self.sums.iter().map(move |sum| of_feature(feature, sum))),
        );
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
        Branch {
            network: self.network,
            first_channel: self.first_channel,
            first_order: self.first_order,
            second_order: self.sums.len() - 1 - self.first_order,
            pairs,
            features: features.len(),
        }
    }
}
