//! What many designs gave, as polynomials in the ranges.
//!
//! Along each range the basis is Newton's, on one list of nodes in [−1, 1]. Each design adds one product of those.

use std::sync::Arc;

use hcpinn_core::Unary;
use hcpinn_problem::error::Result;
use hcpinn_problem::expr::{Expr, Graph};
use hcpinn_problem::{Axis, Designs, Problem};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Interpolants {
    pub nodes: Vec<f64>,
    /// For each range, whether the nodes are spread over its logarithm.
    pub is_logarithmic: Vec<bool>,
    /// For each product, its order along each range.
    pub orders: Vec<Vec<usize>>,
    /// A term that has no value in some design has none.
    pub terms: Vec<Option<Interpolant>>,
    /// For each output: its least and its largest value, and its estimated largest error, where those are finite.
    pub outputs: Vec<Option<[f64; 3]>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Interpolant {
    /// Unless this is zero, the term is this sign times the exponential of the polynomial.
    pub sign: f64,
    pub amounts: Vec<f64>,
}

impl Interpolants {
    /// A range's value at a place in [−1, 1].
    pub fn value_at(&self, range: usize, axis: &Axis, place: f64) -> f64 {
        match (place + 1.0) / 2.0 {
            0.0 => axis.low,
            1.0 => axis.high,
            share if self.is_logarithmic[range] => {
                axis.low * libm::pow(axis.high / axis.low, share)
            }
            share => axis.at(share),
        }
    }

    /// The inverse of that, for each range.
    pub fn places(&self, graph: &Graph, axes: &[Axis], ranges: &[Expr]) -> Vec<Expr> {
        let place = |((axis, &range), &is_logarithmic): ((&Axis, &Expr), &bool)| {
            let twice_the_share = match is_logarithmic {
                true => graph.scale(
                    2.0 / libm::log(axis.high / axis.low),
                    graph.unary(Unary::Log, graph.scale(1.0 / axis.low, range)),
                ),
                false => graph.scale(2.0 / axis.length(), graph.shift(-axis.low, range)),
            };
            graph.shift(-1.0, twice_the_share)
        };
        axes.iter().zip(ranges).zip(&self.is_logarithmic).map(place).collect()
    }

    /// What the basis function of an order is divided by, to be 1 at its own node.
    pub fn divisor(&self, order: usize) -> f64 {
        self.nodes[..order].iter().map(|node| self.nodes[order] - node).product()
    }

    pub fn term(&self, graph: &Graph, places: &[Expr], term: usize) -> Expr {
        let Some(Interpolant { sign, amounts }) = &self.terms[term] else {
            return graph.constant(f64::NAN);
        };
        let product = |(orders, amount): (&Vec<usize>, &f64)| {
            let along = orders.iter().zip(places).map(|(&order, &place)| {
                graph.product(self.nodes[..order].iter().map(|node| graph.shift(-node, place)))
            });
            graph.scale(
                amount / orders.iter().map(|&order| self.divisor(order)).product::<f64>(),
                graph.product(along),
            )
        };
        let sum = graph.sum(self.orders.iter().zip(amounts).map(product));
        if *sign == 0.0 { sum } else { graph.scale(*sign, graph.unary(Unary::Exp, sum)) }
    }

    /// The problem whose outputs are made of them.
    pub fn answers(&self, designs: &Arc<Designs>) -> Result<Problem> {
        designs.answers(&|graph, ranges, term| {
            self.term(graph, &self.places(graph, &designs.ranges, ranges), term)
        })
    }

    pub(crate) fn is_sound(&self, designs: &Designs, outputs: usize) -> bool {
        const MOST_NODES: usize = 200;
        let has_nodes = |orders: &Vec<usize>| {
            orders.len() == designs.ranges.len()
                && orders.iter().all(|&order| order < self.nodes.len())
        };
        [self.is_logarithmic.len(), self.terms.len(), self.outputs.len()]
            == [designs.ranges.len(), designs.terms.len(), outputs]
            && self.nodes.len() <= MOST_NODES
            && self.orders.iter().all(has_nodes)
    }
}
