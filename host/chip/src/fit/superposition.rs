//! Where a root is linear in some ranges, what A leaves of it is a sum of a few functions of the other inputs, each times an amount
//! that is affine in those ranges. A small network for each gets digits that one network of all the inputs does not.

use hcpinn_algebra::{LeastSquares, Matrix, add_scaled};
use hcpinn_core::Unary;
use hcpinn_problem::Role;
use hcpinn_problem::expr::{Expr, Graph};
use hcpinn_problem::points::Points;

use super::check::{Check, Checked};
use super::chip::{Chip, largest};
use super::frame::Frame;
use super::minimax::Effort;
use super::network::Network;
use super::sizes::Tried;
use super::{MOST_REFITS, WORK_OF_A_REFIT, with_search};
use crate::reference::Reference;

/// The share of the goal that the networks may take together. The root may miss being such a sum by that share.
const OF_THE_GOAL: f64 = 0.9;
const NEGLIGIBLE: f64 = 0.03;

/// A root as its value at the middle of the linear ranges, and its change from there to the high end of each. These are its parts.
pub struct Superposition<'a> {
    reference: &'a Reference<'a>,
    root: usize,
    plain: &'a Frame,
    chip: Chip<'a>,
    /// The chip's inputs that it is linear in.
    linear: Vec<usize>,
    /// The plain frame's A, its B, and those of its features that have none of those inputs.
    a: Expr,
    b: Expr,
    features: Vec<Expr>,
    terms: Vec<Term>,
}

/// A part that gets a network.
struct Term {
    part: usize,
    /// How much of it each part holds.
    shares: Vec<f64>,
}

impl<'a> Superposition<'a> {
    /// `None` unless the root is such a sum, where it has these `values` in the `pool`.
    pub fn new(
        (reference, root): (&'a Reference<'a>, usize),
        plain: &'a Frame,
        (pool, values): (&Points, &[f64]),
        chip: Chip<'a>,
    ) -> Option<Self> {
        let graph = reference.model.problem.graph();
        let parts = graph.decompile(&plain.trial);
        let (a, b, features) = (parts[0], parts[1], parts[2..].to_vec());
        let (linear, terms) = (Vec::new(), Vec::new());
        let mut found = Self { reference, root, plain, chip, linear, a, b, features, terms };
        let is_linear = |&input: &usize| {
            let [low, middle, high] = [0.0, 0.5, 1.0].map(|it| found.values(pool, &[(input, it)]));
            (0..low.len()).all(|at| found.is_near((low[at] + high[at]) / 2.0, middle[at]))
        };
        let ranges = (0..chip.axes.len()).filter(|&it| chip.axes[it].role == Role::Parameter);
        let linear = Vec::from_iter(ranges.filter(is_linear));
        let is_free = |part: &Expr| linear.iter().all(|&input| !graph.varies_along(*part, input));
        found.features.retain(is_free);
        (!linear.is_empty() && !found.features.is_empty() && is_free(&b)).then_some(())?;
        found.linear = linear;
        let parts = Vec::from_iter((0..=found.linear.len()).map(|part| found.part(part, pool)));
        let mut sums = vec![0.0; values.len()];
        for (part, values) in parts.iter().enumerate() {
            let amounts = graph.values(found.amount_of(part), chip.points);
            sums.iter_mut().zip(amounts).zip(values).for_each(|((sum, a), b)| *sum += a * b);
        }
        sums.iter().zip(values).all(|(&sum, &value)| found.is_near(sum, value)).then_some(())?;
        found.terms = found.independent_terms(parts);
        (!found.terms.is_empty()).then_some(found)
    }

    /// A network for each term. Where their sum fails its check at points that the pool lacks, the pool gains those.
    pub fn fit(&self, pool: &Points, effort: Effort) -> Option<(Vec<Network>, Checked)> {
        let (mut pool, mut best) = (pool.clone(), None::<(Vec<Network>, Checked)>);
        let mut networks = Vec::new();
        for round in 0..=MOST_REFITS {
            let share = if round == 0 { 1.0 } else { WORK_OF_A_REFIT };
            networks = self.fit_each(
                &networks,
                &pool,
                Effort { most_work: share * effort.most_work, ..effort },
            )?;
            let checked = self.check(&networks);
            for place in checked.worst.0.iter() {
                let mut point = pool.point(0).to_vec();
                self.reference.inputs.iter().zip(place).for_each(|(&axis, &at)| point[axis] = at);
                pool.extend(&point);
            }
            let passes = checked.found.error <= self.chip.goal;
            if best.as_ref().is_none_or(|best| checked.found.error < best.1.found.error) {
                best = Some((networks.clone(), checked));
            }
            if passes {
                break;
            }
        }
        best
    }

    pub fn terms(&self) -> usize {
        self.terms.len()
    }

    pub fn features(&self) -> usize {
        self.features.len()
    }

    /// The last term's network stays the frame's N. The others go into its A.
    pub fn check(&self, networks: &[Network]) -> Checked {
        let graph = self.graph();
        let (last, others) = networks.split_last().expect("there is a term");
        let factor = |term: &Term| {
            let each = term.shares.iter().enumerate();
            graph.mul(
                self.b,
                graph.sum(each.map(|(part, &it)| graph.scale(it, self.amount_of(part)))),
            )
        };
        let folded = self.terms.iter().zip(others).map(|(term, network)| {
            graph.mul(factor(term), expression(graph, network, &self.features))
        });
        let products =
            |it: &Network| it.to_core().0.layers().map(|layer| layer.matrix().len()).sum::<usize>();
        let frame = Frame {
            folded: [others.iter().map(Network::count).sum(), others.iter().map(products).sum()],
            ..self.frame(graph.add(self.a, graph.sum(folded)), factor(&self.terms[others.len()]))
        };
        Check::new(self.reference, self.root, &frame).of(self.chip, last)
    }

    /// Each takes an equal share of the error that those before it have left. It goes on from its `earlier` network, if it has one.
    fn fit_each(&self, earlier: &[Network], pool: &Points, effort: Effort) -> Option<Vec<Network>> {
        let points = &self.reference.projected(pool);
        let whole = OF_THE_GOAL * effort.goal - self.chip.last_digit;
        let (mut left, mut networks) = (whole, Vec::new());
        for (index, Term { part, shares }) in self.terms.iter().enumerate() {
            let gain: f64 = shares.iter().map(|share| share.abs()).sum();
            let goal = (left / (self.terms.len() - index) as f64).max(NEGLIGIBLE * whole) / gain;
            let chip = Chip { points, goal, last_digit: 0.0, ..self.chip };
            let frame = self.frame(self.part_of_a(*part), self.b);
            let values = self.part(*part, pool);
            let Tried { network, error } = with_search(
                &frame,
                chip,
                &values,
                Effort { goal, ..effort },
                |search| match earlier.get(index) {
                    Some(network) => search.refit(network, usize::MAX),
                    None => search.run(true).swap_remove(0),
                },
            )?;
            left -= gain * error;
            networks.push(network);
        }
        Some(networks)
    }

    /// The fewest parts of which, beside A, all the others are sums. The largest come first.
    fn independent_terms(&self, mut parts: Vec<Vec<f64>>) -> Vec<Term> {
        for (part, values) in parts.iter_mut().enumerate() {
            add_scaled(values, -1.0, &self.graph().values(self.part_of_a(part), self.chip.points));
            values.iter_mut().filter(|it| !it.is_finite()).for_each(|it| *it = 0.0);
        }
        let mut terms: Vec<Term> = Vec::new();
        loop {
            let rows =
                Matrix::from_fn(terms.len(), parts[0].len(), |row, at| parts[terms[row].part][at]);
            let mut worst =
                (NEGLIGIBLE * self.chip.goal * self.chip.scale / parts.len() as f64, None);
            for (part, values) in parts.iter().enumerate() {
                let shares = match terms.is_empty() {
                    true => Vec::new(),
                    false => LeastSquares::by_qr(rows.view(), values).amounts,
                };
                let mut misses = values.clone();
                for (row, (term, share)) in terms.iter_mut().zip(shares).enumerate() {
                    add_scaled(&mut misses, -share, rows.row(row));
                    term.shares[part] = share;
                }
                let miss = largest(&Vec::from_iter(misses.into_iter().map(f64::abs)));
                worst = if miss > worst.0 { (miss, Some(part)) } else { worst };
            }
            match worst.1.filter(|_| terms.len() < parts.len()) {
                Some(part) => terms.push(Term { part, shares: vec![0.0; parts.len()] }),
                None => return terms,
            }
        }
    }

    fn graph(&self) -> &'a Graph {
        self.reference.model.problem.graph()
    }

    fn is_near(&self, a: f64, b: f64) -> bool {
        (a - b).abs() <= NEGLIGIBLE * self.chip.goal * self.chip.scale || (a.is_nan() && b.is_nan())
    }

    fn frame(&self, a: Expr, b: Expr) -> Frame {
        let inputs = self.graph().coordinates(self.chip.axes.len());
        let trial = self.graph().compile(&[&[a, b], &self.features[..]].concat(), &inputs);
        Frame { trial, drops_conditions: self.plain.drops_conditions, folded: [0; 2] }
    }

    /// The root's, with some inputs each at a share of its range.
    fn values(&self, points: &Points, held: &[(usize, f64)]) -> Vec<f64> {
        let moved = held.iter().fold(points.clone(), |points, &(input, share)| {
            points.with_coordinate(self.reference.inputs[input], self.chip.axes[input].at(share))
        });
        self.reference.column(self.root, &moved)
    }

    /// The linear inputs, all at their middles but for a part's own.
    fn held_for(&self, part: usize) -> Vec<(usize, f64)> {
        let each = self.linear.iter().enumerate();
        each.map(|(index, &input)| (input, if index + 1 == part { 1.0 } else { 0.5 })).collect()
    }

    fn part(&self, part: usize, points: &Points) -> Vec<f64> {
        let mut values = self.values(points, &self.held_for(part));
        if part > 0 {
            add_scaled(&mut values, -1.0, &self.values(points, &self.held_for(0)));
        }
        values
    }

    fn part_of_a(&self, part: usize) -> Expr {
        let graph = self.graph();
        let at = |part: usize| {
            self.held_for(part).into_iter().fold(self.a, |a, (input, share)| {
                graph.restrict(a, input, self.chip.axes[input].at(share))
            })
        };
        if part > 0 { graph.sub(at(part), at(0)) } else { at(0) }
    }

    /// 1 for the middle, and from −1 to 1 along its range for any other part.
    fn amount_of(&self, part: usize) -> Expr {
        let graph = self.graph();
        let Some(input) = part.checked_sub(1).map(|index| self.linear[index]) else {
            return graph.constant(1.0);
        };
        let axis = &self.chip.axes[input];
        graph.scale(2.0 / axis.length(), graph.shift(-axis.at(0.5), graph.input(input)))
    }
}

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
