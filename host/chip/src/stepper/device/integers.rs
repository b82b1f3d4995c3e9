//! A step in integers, for a model that is linear but for factors that the signals set.
//!
//! All that is linear is multiplied out on the host. What is left is a list of sums, products, and curves of one signal.

use std::collections::{BTreeMap, HashMap};

use hcpinn_core::{Binary, Unary};
use hcpinn_problem::expr::{Expr, Interval, Leaf, Node};
use hcpinn_problem::points::Points;

use super::layout::{Layout, Limit, Load};
use super::scheme::{EULER, Stages};
use crate::integers::Scale;
use crate::stepper::run_program::{CURVE, FLAG, OUTPUT, PRODUCT, STATE, SUM};

/// Every value is under 2 to this power.
const BITS: i32 = 29;
/// A curve may miss its value by this share of the goal, with at most so many pieces.
const FOR_A_CURVE: f64 = 0.03;
const MOST_PIECES: usize = 400;
const SAMPLES: usize = 33;
/// It settles in so many steps, each of that share of the range of time.
const SETTLING_STEPS: usize = 4000;
const SETTLING_STEP: f64 = 0.03;

/// By value, with 0 for the constant 1.
type Sum = BTreeMap<usize, f64>;

#[derive(Clone)]
pub struct IntegerProgram {
    /// Of one substep and of one towards where it settles, each with how often it runs.
    pub words: [(Vec<i32>, usize); 2],
    /// The most values that either has: 1, the signals, the states, and its results.
    pub values: usize,
    pub start: Vec<i64>,
    /// Of the signals, and of the outputs and the sensors.
    pub signals: Vec<Scale>,
    pub outputs: Vec<Scale>,
    /// What a state's integer is, for each unit of it.
    pub factors: Vec<f64>,
}

/// What is known of one of the program's values.
#[derive(Clone, Copy)]
struct Register {
    scale: Scale,
    range: Interval,
}

struct Writer<'a> {
    layout: &'a Layout<'a>,
    goal: f64,
    words: Vec<i32>,
    values: Vec<Register>,
    /// Those that hold signals alone.
    driven: HashMap<Expr, Sum>,
}

fn plus(a: &Sum, factor: f64, b: &Sum) -> Sum {
    let mut sum = a.clone();
    b.iter()
        .filter(|it| factor * it.1 != 0.0)
        .for_each(|(&value, weight)| *sum.entry(value).or_default() += factor * weight);
    sum
}

fn times(factor: f64, sum: &Sum) -> Sum {
    plus(&Sum::new(), factor, sum)
}

fn constant(sum: &Sum) -> Option<f64> {
    sum.keys().all(|&value| value == 0).then(|| sum.get(&0).copied().unwrap_or(0.0))
}

impl IntegerProgram {
    /// Or else what integers cannot take.
    pub fn new(layout: &Layout, stages: Stages, goal: f64) -> Result<Self, &'static str> {
        let obstacles = [
            (!layout.is_linear, "a term that is not linear in its unknowns"),
            (!layout.masses.is_empty(), "a capacity that varies"),
            (!layout.tracked.is_empty() || layout.noises.iter().any(|&it| it > 0.0), "an observer"),
        ];
        if let Some((_, obstacle)) = obstacles.into_iter().find(|&(applies, _)| applies) {
            return Err(obstacle);
        }
        let ranges = layout.ranges;
        let (mut stepping, mut settling) = (Writer::new(layout, goal), Writer::new(layout, goal));
        let states = stepping.substep(
            stages,
            ranges.briefest / stages.substeps as f64,
            &vec![false; layout.decays.len()],
        )?;
        settling.substep(
            Stages { scheme: EULER, substeps: 1 },
            SETTLING_STEP * ranges.span,
            &layout.is_integrator,
        )?;
        let outputs = stepping.observe(&states)?;
        let first = 1 + ranges.signals;
        let factors = Vec::from_iter(
            stepping.values[first..][..layout.decays.len()]
                .iter()
                .map(|it| libm::ldexp(it.scale.factor(), BITS)),
        );
        Ok(Self {
            values: stepping.values.len().max(settling.values.len()),
            start: layout
                .start
                .iter()
                .zip(&factors)
                .map(|(start, factor)| (start * factor) as i64)
                .collect(),
            signals: stepping.values[1..first].iter().map(|it| it.scale).collect(),
            outputs,
            factors,
            words: [(stepping.words, stages.substeps), (settling.words, SETTLING_STEPS)],
        })
    }
}

impl<'a> Writer<'a> {
    fn new(layout: &'a Layout<'a>, goal: f64) -> Self {
        let signals = layout.ranges.inputs[..layout.ranges.signals]
            .iter()
            .map(|&range| Register { scale: Scale::within(range.magnitude(), 27), range });
        let states = layout.bounds.iter().map(|&bound| {
            let scale = Scale::within(bound, BITS);
            Register {
                scale,
                range: Interval::of([-1.0, 1.0].map(|it| it * scale.value(1 << BITS))),
            }
        });
        let values = [Register { scale: Scale(BITS - 1), range: Interval::of([1.0]) }]
            .into_iter()
            .chain(signals)
            .chain(states);
        Self { layout, goal, words: Vec::new(), values: values.collect(), driven: HashMap::new() }
    }

    fn range(&self, sum: &Sum) -> Interval {
        sum.iter().fold(Interval::of([0.0]), |so_far, (&value, weight)| {
            let Interval { low, high } = self.values[value].range;
            let term = Interval::of([weight * low, weight * high]);
            Interval { low: so_far.low + term.low, high: so_far.high + term.high }
        })
    }

    /// A count, a shift, and each value with its factor. No sum of the products passes 62 bits.
    fn write_sum(&mut self, kind: i32, sum: &Sum, result: Scale) {
        let factors = Vec::from_iter(sum.iter().map(|(&value, &weight)| {
            (value, libm::ldexp(weight, result.0 - self.values[value].scale.0))
        }));
        let shift = Scale::within(factors.iter().map(|it| it.1.abs()).sum(), 31).0.clamp(-30, 62);
        let factors = Vec::from_iter(
            factors
                .into_iter()
                .map(|(value, it)| [value as i32, Scale(shift).integer(it)])
                .filter(|it| it[1] != 0),
        );
        self.words.extend([kind, factors.len() as i32, shift].into_iter().chain(factors.concat()));
    }

    fn new_value(&mut self, range: Interval) -> (usize, Scale) {
        let scale = Scale::within(1.001 * range.magnitude(), BITS);
        self.values.push(Register { scale, range });
        (self.values.len() - 1, scale)
    }

    /// One value, and what multiplies it.
    fn single(&mut self, sum: &Sum) -> (usize, f64) {
        if let [(&value, &weight)] = Vec::from_iter(sum)[..] {
            return (value, weight);
        }
        let (value, scale) = self.new_value(self.range(sum));
        self.write_sum(SUM, sum, scale);
        (value, 1.0)
    }

    fn product(&mut self, a: &Sum, b: &Sum) -> Sum {
        if let Some((factor, other)) =
            constant(a).map(|it| (it, b)).or(constant(b).map(|it| (it, a)))
        {
            return times(factor, other);
        }
        let [(a, of_a), (b, of_b)] = [a, b].map(|it| self.single(it));
        let [Register { scale: first, range: x }, Register { scale: second, range: y }] =
            [self.values[a], self.values[b]];
        let (value, scale) = self.new_value(Interval::of([
            x.low * y.low,
            x.low * y.high,
            x.high * y.low,
            x.high * y.high,
        ]));
        self.words.extend([
            PRODUCT,
            a as i32,
            b as i32,
            (first.0 + second.0 - scale.0).clamp(0, 62),
        ]);
        Sum::from([(value, of_a * of_b)])
    }

    /// Straight pieces, each halved until it is near enough. Each has its start, its value there, and its rise.
    fn curve(&mut self, root: Expr, signal: usize) -> Result<Sum, &'static str> {
        let (graph, Register { scale, range }) = (self.layout.graph, self.values[1 + signal]);
        let program = graph.compile(&[root], &[graph.input(signal)]);
        let along = |[low, high]: [i32; 2]| {
            let place = |at: usize| {
                scale.value(low) + scale.value(high - low) * at as f64 / (SAMPLES - 1) as f64
            };
            program.evaluate(&Points::from_fn(1, SAMPLES, |at, _| {
                place(at).clamp(range.low, range.high)
            }))
        };
        let ends = [range.low, range.high].map(|end| scale.integer(end));
        let (mut pending, mut pieces, swing) =
            (vec![ends], Vec::new(), Interval::of(along(ends)).magnitude());
        while let Some(ends @ [low, high]) = pending.pop() {
            let values = along(ends);
            let [first, last] = [values[0], values[SAMPLES - 1]];
            if !(first + last + swing).is_finite() {
                return Err("a function of a signal that has no bound");
            }
            let gaps = values.iter().enumerate().map(|(at, value)| {
                value - first - (last - first) * at as f64 / (SAMPLES - 1) as f64
            });
            let is_near = Interval::of(gaps).magnitude()
                <= FOR_A_CURVE * self.goal * first.abs().max(0.1 * swing);
            match is_near || high - low < 2 || pieces.len() + pending.len() >= MOST_PIECES {
                true => pieces.push((ends, [first, last])),
                false => pending.extend([[low.midpoint(high), high], [low, low.midpoint(high)]]),
            }
        }
        let (value, result) = self.new_value(Interval::of(pieces.iter().flat_map(|it| it.1)));
        self.words.extend([CURVE, 1 + signal as i32, pieces.len() as i32]);
        for ([low, high], [first, last]) in pieces {
            let slope = libm::ldexp(last - first, result.0) / f64::from(high - low);
            let shift = Scale::within(slope.abs(), 31).0.clamp(0, 62);
            self.words.extend([low, result.integer(first), Scale(shift).integer(slope), shift]);
        }
        Ok(Sum::from([(value, 1.0)]))
    }

    fn expression(
        &mut self,
        root: Expr,
        states: &[Sum],
        known: &mut HashMap<Expr, Sum>,
    ) -> Result<Sum, &'static str> {
        let (graph, layout) = (self.layout.graph, self.layout);
        if let Some(found) = known.get(&root).or(self.driven.get(&root)) {
            return Ok(found.clone());
        }
        let lone = |part| match Vec::from_iter(graph.leaves(&[part]))[..] {
            [Leaf::Input(signal)] if signal < layout.ranges.signals => Some(signal),
            _ => None,
        };
        let mut of = |part| self.expression(part, states, known);
        let sum = match (graph.node(root), lone(root)) {
            (Node::Constant(bits), _) => Sum::from([(0, f64::from_bits(bits))]),
            (Node::Leaf(_), Some(signal)) => Sum::from([(1 + signal, 1.0)]),
            (Node::Leaf(_), _) => {
                let port = layout
                    .ports
                    .iter()
                    .find(|port| port.leaf == root && !port.is_of_rates)
                    .ok_or("an output that is a rate")?;
                states
                    .iter()
                    .zip(&port.weights)
                    .fold(Sum::new(), |sum, (state, &weight)| plus(&sum, weight, state))
            }
            (Node::Unary(Unary::Negate, a), _) => times(-1.0, &of(a)?),
            (Node::Binary(Binary::Add, a, b), _) => plus(&of(a)?, 1.0, &of(b)?),
            (Node::Binary(Binary::Subtract, a, b), _) => plus(&of(a)?, -1.0, &of(b)?),
            (Node::Binary(Binary::Multiply, a, b), _) => {
                let both = [of(a)?, of(b)?];
                self.product(&both[0], &both[1])
            }
            (Node::Binary(Binary::Divide, a, b), signal)
                if signal.is_none() || graph.as_constant(b).is_some() =>
            {
                let inverse = Some(graph.div(graph.constant(1.0), b))
                    .filter(|&it| graph.as_constant(it).is_some() || lone(it).is_some());
                let both = [
                    of(a)?,
                    of(inverse.ok_or("a division by more than a function of one signal")?)?,
                ];
                self.product(&both[0], &both[1])
            }
            (_, Some(signal)) => self.curve(root, signal)?,
            (Node::Binary(Binary::Gate, a, b), _) if lone(a).is_some() => {
                of(graph.mul(graph.gate(a, graph.constant(1.0)), b))?
            }
            _ if layout.is_driven(root) => return Err("a function of several signals at once"),
            _ => return Err("an output that is not linear in its unknowns"),
        };
        if layout.is_driven(root) { &mut self.driven } else { known }.insert(root, sum.clone());
        Ok(sum)
    }

    /// Returns the states at its end. Those that `is_kept` marks do not move.
    fn substep(
        &mut self,
        Stages { scheme, .. }: Stages,
        length: f64,
        is_kept: &[bool],
    ) -> Result<Vec<Sum>, &'static str> {
        let layout = self.layout;
        let first = 1 + layout.ranges.signals;
        let start =
            Vec::from_iter((0..layout.decays.len()).map(|mode| Sum::from([(first + mode, 1.0)])));
        let coefficients =
            Vec::from_iter(layout.decays.iter().map(|&decay| scheme.coefficients(decay, length)));
        let (mut stage, mut changes, mut rates, mut next) =
            (start.clone(), Vec::new(), Vec::<Vec<Sum>>::new(), 0);
        for terms in scheme.0 {
            let (mut known, mut rate) = (
                HashMap::new(),
                Vec::from_iter(
                    start.iter().zip(&layout.decays).map(|(it, decay)| times(-decay, it)),
                ),
            );
            for Load { factor, weights } in &layout.loads {
                let factor = self.expression(*factor, &stage, &mut known)?;
                rate.iter_mut()
                    .zip(weights)
                    .for_each(|(rate, &weight)| *rate = plus(rate, weight, &factor));
            }
            rates.push(rate);
            let change = |mode: usize| {
                let each = terms.iter().zip(&coefficients[mode][next..]).filter(|_| !is_kept[mode]);
                each.fold(Sum::new(), |sum, (&(stage, _), &coefficient)| {
                    plus(&sum, coefficient, &rates[stage][mode])
                })
            };
            changes = (0..start.len()).map(change).collect();
            stage = start
                .iter()
                .zip(&changes)
                .map(|(state, change)| plus(state, 1.0, change))
                .collect();
            next += terms.len();
        }
        for (mode, change) in changes.iter().enumerate() {
            let Register { scale, range } = self.values[first + mode];
            (self.range(change).magnitude() < 24.0 * range.high)
                .then_some(())
                .ok_or("couplings so strong that one step could overflow")?;
            self.write_sum(STATE, change, Scale(scale.0 + BITS));
        }
        Ok(stage)
    }

    /// Returns the outputs' scales.
    fn observe(&mut self, states: &[Sum]) -> Result<Vec<Scale>, &'static str> {
        let (layout, graph, mut known) = (self.layout, self.layout.graph, HashMap::new());
        for &Limit { root, range } in &layout.watched {
            let is_extreme =
                |part| matches!(graph.node(part), Node::Binary(Binary::Min | Binary::Max, ..));
            for part in graph
                .walk_until(&[root], |it| !is_extreme(it))
                .into_iter()
                .filter(|&it| !is_extreme(it))
            {
                let sum = self.expression(part, states, &mut known)?;
                let scale = Scale::within(range.magnitude(), BITS);
                self.write_sum(FLAG, &sum, scale);
                self.words.extend([range.low, range.high].map(|end| scale.integer(end)));
            }
        }
        let output = |&root: &Expr| {
            let sum = self.expression(root, states, &mut known)?;
            let scale = Scale::within(self.range(&sum).magnitude(), 31);
            self.write_sum(OUTPUT, &sum, scale);
            Ok(scale)
        };
        layout.observed.iter().map(output).collect()
    }
}
