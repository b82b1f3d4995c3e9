//! The inputs that all the programs of a line share.

use std::collections::HashMap;

use hcpinn_core::{Binary, Unary};
use hcpinn_problem::Problem;
use hcpinn_problem::expr::{Derivative, Expr, Graph, Leaf, Node, Program};
use hcpinn_problem::ids::{Id, UnknownId};

/// The place of the first unknown's value among the inputs.
pub const FIRST_VALUE: usize = 7;

/// Their values at some points. A column that is empty is zero, and one with a single entry is the same at all.
#[derive(Clone, Copy, Default)]
pub struct Inputs<'a> {
    pub places: &'a [f64],
    pub time: f64,
    /// Of the element that each point lies in: its width, and −1 or 1 for the end whose half holds the point.
    pub spacings: &'a [f64],
    pub sides: &'a [f64],
    /// How fast a value, a rate and an acceleration change with what a step solves for.
    pub gains: [f64; 3],
    /// By unknown.
    pub values: &'a [Vec<f64>],
    pub slopes: &'a [Vec<f64>],
    pub rates: &'a [Vec<f64>],
    pub accelerations: &'a [Vec<f64>],
    /// By unknown, the change of it over which a switch becomes a ramp.
    pub ramps: &'a [f64],
}

impl Inputs<'_> {
    pub fn columns(&self, unknowns: usize) -> Vec<&[f64]> {
        let mut columns =
            vec![self.places, std::slice::from_ref(&self.time), self.spacings, self.sides];
        columns.extend(self.gains.chunks(1));
        for term in [self.values, self.slopes, self.rates, self.accelerations] {
            columns.extend(
                (0..unknowns).map(|unknown| term.get(unknown).map_or(&[][..], Vec::as_slice)),
            );
        }
        columns.extend(
            (0..unknowns).map(|unknown| self.ramps.get(unknown..=unknown).unwrap_or_default()),
        );
        columns
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Term {
    Value,
    Slope,
    Rate,
    Acceleration,
}

pub struct Symbols<'a> {
    pub problem: &'a Problem,
    pub graph: &'a Graph,
    pub spacing: Expr,
    pub side: Expr,
    pub gains: [Expr; 3],
    /// By term, and then by unknown.
    terms: [Vec<Leaf>; 4],
    ramps: Vec<Expr>,
    all: Vec<Expr>,
}

impl<'a> Symbols<'a> {
    /// Of a problem that `in_space` has made, for so many unknowns. With no space, the place and the slopes stand in nothing.
    pub fn new(problem: &'a Problem, unknowns: usize) -> Self {
        let (graph, time) = (problem.graph(), problem.domain.coordinates());
        let mut channels = 0..;
        let mut another = || Leaf::Channel(channels.next().unwrap_or_default());
        let each = |by| Vec::from_iter(UnknownId::all(unknowns).map(|it| Leaf::Unknown(it, by)));
        let mut terms = [
            Derivative::Value,
            Derivative::First(0),
            Derivative::First(time),
            Derivative::Second(time, time),
        ]
        .map(each);
        let mut place = Leaf::Input(0);
        if time == 0 {
            terms[Term::Slope as usize]
                .iter_mut()
                .chain([&mut place])
                .for_each(|leaf| *leaf = another());
        }
        let [spacing, side, gains @ ..] = [(); 5].map(|()| graph.leaf(another()));
        let ramps = Vec::from_iter((0..unknowns).map(|_| graph.leaf(another())));
        let mut all =
            [[graph.leaf(place), graph.input(time), spacing, side].as_slice(), &gains].concat();
        all.extend(
            terms.iter().flatten().map(|&leaf| graph.leaf(leaf)).chain(ramps.iter().copied()),
        );
        Self { problem, graph, spacing, side, gains, terms, ramps, all }
    }

    pub fn compiled(&self, roots: &[Expr]) -> Program {
        self.graph.compile(roots, &self.all)
    }

    /// Whether the roots hold nothing else.
    pub fn cover(&self, roots: &[Expr]) -> bool {
        self.graph.leaves(roots).into_iter().all(|leaf| self.all.contains(&self.graph.leaf(leaf)))
    }

    pub fn holds(&self, roots: &[Expr], term: Term) -> bool {
        self.graph.leaves(roots).iter().any(|leaf| self.terms[term as usize].contains(leaf))
    }

    /// By unknown.
    pub fn of(&self, term: Term) -> Vec<Expr> {
        self.terms[term as usize].iter().map(|&leaf| self.graph.leaf(leaf)).collect()
    }

    /// By that term of each unknown.
    pub fn partials(&self, root: Expr, term: Term) -> Vec<Expr> {
        self.terms[term as usize].iter().map(|&leaf| self.graph.partial(root, leaf)).collect()
    }

    pub fn without(&self, root: Expr, term: Term) -> Expr {
        self.graph.without(root, |leaf| self.terms[term as usize].contains(&leaf))
    }

    /// The part of a root that holds a term, and the rest. `None` unless that part is linear, with coefficients that hold no derivative.
    pub fn linear_part(&self, root: Expr, term: Term) -> Option<[Expr; 2]> {
        let (graph, factors) = (self.graph, self.partials(root, term));
        let is_plain = [Term::Slope, Term::Rate, Term::Acceleration]
            .iter()
            .all(|&it| !self.holds(&factors, it));
        let products =
            factors.iter().zip(self.of(term)).map(|(&factor, term)| graph.mul(factor, term));
        (is_plain && !self.holds(&graph.jumps_in(&[root]), term))
            .then(|| [graph.sum(products), self.without(root, term)])
    }

    /// A switch's level over the width of its ramp, if it is one on the unknowns' values.
    fn ramp(&self, level: Expr) -> Option<Expr> {
        let graph = self.graph;
        let is_on_values = graph.highest_order(level) == 0 && self.holds(&[level], Term::Value);
        let each = self.partials(level, Term::Value).into_iter().zip(&self.ramps);
        let width = graph
            .sum(each.map(|(slope, &change)| graph.mul(graph.unary(Unary::Abs, slope), change)));
        is_on_values.then(|| graph.div(level, graph.shift(f64::MIN_POSITIVE.sqrt(), width)))
    }

    pub fn ramps_in(&self, roots: &[Expr]) -> Vec<Expr> {
        self.graph.jumps_in(roots).into_iter().filter_map(|level| self.ramp(level)).collect()
    }

    /// With a steep ramp for each switch on the unknowns. A solution that the switch throws back from either side then rests on
    /// that ramp, with just the share of each side that keeps it there (Filippov's solution).
    pub fn ramped(&self, root: Expr) -> Expr {
        let graph = self.graph;
        let at_most_one = |share| graph.binary(Binary::Min, share, graph.constant(1.0));
        let mut made = HashMap::<Expr, Expr>::new();
        for part in graph.walk(&[root]) {
            let new = match graph.node(part) {
                Node::Unary(Unary::Sign, level) => self
                    .ramp(level)
                    .map_or(part, |ramp| graph.max(at_most_one(ramp), graph.constant(-1.0))),
                Node::Binary(Binary::Gate, a, b) if made[&a] != a => {
                    graph.gate(made[&a], graph.mul(at_most_one(made[&a]), made[&b]))
                }
                Node::Unary(function, a) => graph.unary(function, made[&a]),
                Node::Binary(function, a, b) => graph.binary(function, made[&a], made[&b]),
                Node::Lookup(lookup, column, a) => graph.lookup(lookup, column, made[&a]),
                Node::Constant(_) | Node::Leaf(_) => part,
            };
            made.insert(part, new);
        }
        made[&root]
    }
}
