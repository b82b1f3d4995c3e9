//! A reduced model, compiled: its residual, its slopes, its start and what is observed of it.

use hcpinn_core::{Binary, Lookup, Op, Unary};
use hcpinn_model::device::{Reading, Reduced};
use hcpinn_problem::expr::{Expr, Graph, Leaf, Node, Program};

use crate::dense::{Rows, add_outer, add_rows, add_scaled, dot, times};

/// With more, they are those of a field's points, whose narrow features the elements look for.
const MOST_LEVELS: usize = 32;

/// A reduced model's tape as expressions, whose inputs are the tape's.
#[derive(Clone, Default)]
pub struct Parts {
    pub terms: Vec<Expr>,
    pub loads: Vec<Expr>,
    pub starts: Vec<Expr>,
    /// The least and the largest of what each limit bounds.
    pub bounded: Vec<Expr>,
    pub observed: Vec<Expr>,
}

impl Parts {
    pub fn of(graph: &Graph, reduced: &Reduced) -> Self {
        let mut roots = graph.decompile(&reduced.tape).into_iter();
        let mut take = |count: usize| Vec::from_iter(roots.by_ref().take(count));
        Self {
            terms: take(reduced.terms.len()),
            loads: take(reduced.loads.len()),
            starts: take(reduced.starts.len()),
            bounded: take(2 * reduced.limits.len()),
            observed: take(usize::MAX),
        }
    }

    /// In the tape's order.
    pub fn all(&self) -> Vec<Expr> {
        [&self.terms, &self.loads, &self.starts, &self.bounded, &self.observed]
            .into_iter()
            .flatten()
            .copied()
            .collect()
    }

    pub fn map(&self, change: impl Fn(Expr) -> Expr) -> Self {
        let each = |roots: &[Expr]| roots.iter().copied().map(&change).collect();
        Self {
            terms: each(&self.terms),
            loads: each(&self.loads),
            starts: each(&self.starts),
            bounded: each(&self.bounded),
            observed: each(&self.observed),
        }
    }
}

pub struct Equations {
    pub reduced: Reduced,
    /// Those of the terms, and then of the loads.
    factors: Program,
    /// The terms' factors, and then the slope of one factor by one reading for each of the pairs.
    slopes: Program,
    pairs: Vec<(usize, usize)>,
    /// For each reading, whether a factor holds it. A maximum has many that none does.
    is_in_a_factor: Vec<bool>,
    starts: Program,
    /// What the limits bound, and then what is observed.
    watched: Program,
    /// The levels, which pass zero at a switch or a peak; and then the piece of each table that is read.
    features: Program,
    /// How many of those are levels.
    levels: usize,
    /// Whether it is linear in the states, for inputs that are held.
    pub is_linear: bool,
}

/// What is read of a state.
pub struct Watched {
    /// The least and the largest of what each limit bounds.
    pub bounded: Vec<f64>,
    /// The outputs, and then the sensors.
    pub observed: Vec<f64>,
}

/// Whether it is linear in its states and its inputs together, and so right at any size.
pub fn is_affine(graph: &Graph, reduced: &Reduced) -> bool {
    let (parts, all) = (Parts::of(graph, reduced), Vec::from_iter(0..reduced.tape.inputs));
    parts.terms.iter().all(|&it| graph.as_constant(it).is_some())
        && parts.loads.iter().chain(&parts.observed).all(|&it| graph.is_affine(it, &all))
}

/// At one point, where `Program::run` would spend most of its time on its lanes.
pub fn run(program: &Program, variables: &[f64]) -> Vec<f64> {
    let mut slots: Vec<f64> = Vec::with_capacity(program.ops.len());
    for op in &program.ops {
        let at = |slot: u32| slots[slot as usize];
        slots.push(match *op {
            Op::Binary(Binary::Multiply, a, b) => at(a) * at(b),
            Op::Binary(Binary::Add, a, b) => at(a) + at(b),
            Op::Binary(function, a, b) => function.apply(at(a), at(b)),
            Op::Constant(value) => value,
            Op::Input(input) => variables[input as usize],
            Op::Unary(function, a) => function.apply(at(a)),
            Op::Lookup(lookup, column, a) => lookup.apply(&program.tables, column, at(a)),
            _ => unreachable!("nothing here makes {op:?}"),
        });
    }
    program.outputs.iter().map(|&slot| slots[slot as usize]).collect()
}

/// A tape's inputs: those of the model, and then the readings.
pub fn variables(readings: &[Reading], inputs: &[f64], state: &[f64], rate: &[f64]) -> Vec<f64> {
    let readings =
        readings.iter().map(|it| dot(&it.weights, if it.is_of_rates { rate } else { state }));
    inputs.iter().copied().chain(readings).collect()
}

/// The readings that some roots hold, by their places after so many inputs.
pub fn readings_in(graph: &Graph, roots: &[Expr], inputs: usize) -> Vec<usize> {
    let reading = |leaf| if let Leaf::Input(at) = leaf { at.checked_sub(inputs) } else { None };
    graph.leaves(roots).into_iter().filter_map(reading).collect()
}

impl Equations {
    /// `graph` has the problem's tables.
    pub fn new(graph: &Graph, reduced: Reduced) -> Self {
        let (parts, inputs) = (Parts::of(graph, &reduced), reduced.inputs());
        let variables = graph.coordinates(reduced.tape.inputs);
        let readings_in = |root: Expr| readings_in(graph, &[root], inputs).into_iter();
        let factors = [&parts.terms[..], &parts.loads].concat();
        let each = factors.iter().enumerate();
        let pairs =
            Vec::from_iter(each.flat_map(|(at, &root)| readings_in(root).map(move |it| (at, it))));
        let slope = |&(at, reading): &(usize, usize)| {
            graph.partial(factors[at], Leaf::Input(inputs + reading))
        };
        let slopes = Vec::from_iter(parts.terms.iter().copied().chain(pairs.iter().map(slope)));
        let moves = |root: &Expr| readings_in(*root).next().is_some();
        let mut levels = Vec::from_iter(levels(graph, &factors).into_iter().filter(moves));
        let searches = graph.searches_in(&factors).into_iter().filter(|found| moves(&found.1));
        let mut pieces =
            Vec::from_iter(searches.map(|(column, it)| graph.lookup(Lookup::Find, column, it)));
        let is_linear = !slopes.iter().any(moves) && levels.is_empty();
        for list in [&mut levels, &mut pieces].into_iter().filter(|list| list.len() > MOST_LEVELS) {
            list.clear();
        }
        Self {
            factors: graph.compile(&factors, &variables),
            slopes: graph.compile(&slopes, &variables),
            starts: graph.compile(&parts.starts, &variables),
            watched: graph.compile(&[parts.bounded, parts.observed].concat(), &variables),
            features: graph.compile(&[&levels[..], &pieces].concat(), &variables),
            levels: levels.len(),
            is_linear,
            is_in_a_factor: (0..reduced.readings.len())
                .map(|at| pairs.iter().any(|pair| pair.1 == at))
                .collect(),
            pairs,
            reduced,
        }
    }

    /// The inputs, and then the readings.
    pub fn variables(&self, inputs: &[f64], state: &[f64], rate: &[f64]) -> Vec<f64> {
        variables(&self.reduced.readings, inputs, state, rate)
    }

    /// The same, with zero for each reading that no factor holds.
    fn of_the_factors(&self, inputs: &[f64], state: &[f64], rate: &[f64]) -> Vec<f64> {
        let read = |(it, &is_held): (&Reading, &bool)| {
            if is_held { dot(&it.weights, if it.is_of_rates { rate } else { state }) } else { 0.0 }
        };
        inputs
            .iter()
            .copied()
            .chain(self.reduced.readings.iter().zip(&self.is_in_a_factor).map(read))
            .collect()
    }

    pub fn start(&self, inputs: &[f64]) -> Vec<f64> {
        let mut state = vec![0.0; self.reduced.states()];
        let factors = run(&self.starts, &self.variables(inputs, &state, &state));
        self.reduced
            .starts
            .iter()
            .zip(factors)
            .for_each(|(start, it)| add_scaled(&mut state, it, start));
        state
    }

    /// Of the terms, and then of the loads.
    pub fn factors(&self, variables: &[f64]) -> Vec<f64> {
        run(&self.factors, variables)
    }

    pub fn residual(&self, inputs: &[f64], state: &[f64], rate: &[f64]) -> Vec<f64> {
        let Reduced { terms, loads, .. } = &self.reduced;
        let factors = self.factors(&self.of_the_factors(inputs, state, rate));
        let mut sums = vec![0.0; state.len()];
        for (term, factor) in terms.iter().zip(&factors) {
            let vector = if term.is_of_rates { rate } else { state };
            sums.iter_mut()
                .zip(&term.rows)
                .for_each(|(sum, row)| *sum += factor * dot(row, vector));
        }
        let each = loads.iter().zip(&factors[terms.len()..]);
        each.for_each(|(load, &factor)| add_scaled(&mut sums, factor, &load.weights));
        sums
    }

    /// The residual's, by the states and by their rates.
    pub fn slopes(&self, inputs: &[f64], state: &[f64], rate: &[f64]) -> [Rows; 2] {
        let Reduced { terms, loads, readings, .. } = &self.reduced;
        let found = run(&self.slopes, &self.of_the_factors(inputs, state, rate));
        let mut both = [(); 2].map(|()| vec![vec![0.0; state.len()]; state.len()]);
        for (term, &factor) in terms.iter().zip(&found) {
            add_rows(&mut both[usize::from(term.is_of_rates)], factor, &term.rows);
        }
        // The root of a zero has a value, and a step can still be taken from there.
        let each = self.pairs.iter().zip(&found[terms.len()..]).filter(|found| found.1.is_finite());
        for (&(at, reading), &slope) in each {
            let column = match terms.get(at) {
                Some(term) => &times(&term.rows, if term.is_of_rates { rate } else { state }),
                None => &loads[at - terms.len()].weights,
            };
            let reading = &readings[reading];
            add_outer(&mut both[usize::from(reading.is_of_rates)], slope, column, &reading.weights);
        }
        both
    }

    pub fn watched(&self, inputs: &[f64], state: &[f64], rate: &[f64]) -> Watched {
        let mut bounded = run(&self.watched, &self.variables(inputs, state, rate));
        let observed = bounded.split_off(2 * self.reduced.limits.len());
        Watched { bounded, observed }
    }

    /// Whether a straight way between two states may pass a narrow feature: a switch, a peak, or a whole piece of a table.
    pub fn may_pass_a_feature(&self, inputs: &[f64], ends: [&[f64]; 2], rate: &[f64]) -> bool {
        if self.features.outputs.is_empty() {
            return false;
        }
        let [from, to] =
            ends.map(|state| run(&self.features, &self.variables(inputs, state, rate)));
        let passes = |at: usize| {
            if at < self.levels { from[at] * to[at] < 0.0 } else { (to[at] - from[at]).abs() > 1.0 }
        };
        (0..from.len()).any(passes)
    }

    /// Of the residual, in multiply-adds.
    pub fn work(&self) -> f64 {
        const WORK_AN_OPERATION: usize = 25;
        let Reduced { terms, loads, readings, .. } = &self.reduced;
        let states = self.reduced.states() + 8;
        let products = states
            * (states * (terms.len() + 1) + loads.len() + self.pairs.len().min(readings.len()));
        (2 * products + WORK_AN_OPERATION * self.factors.ops.len()) as f64
    }
}

/// The switches' levels, and what is squared in an exponent or a denominator, as in a bell.
fn levels(graph: &Graph, roots: &[Expr]) -> Vec<Expr> {
    let inner = graph.walk(roots).into_iter().filter_map(|part| match graph.node(part) {
        Node::Unary(Unary::Negate | Unary::Sqrt, _) => None,
        Node::Unary(_, a) | Node::Binary(Binary::Divide, _, a) => Some(a),
        _ => None,
    });
    let squared =
        graph.walk(&Vec::from_iter(inner)).into_iter().filter_map(|part| match graph.node(part) {
            Node::Binary(Binary::Multiply, a, b) if a == b => Some(a),
            Node::Unary(Unary::Abs, a) => Some(a),
            _ => None,
        });
    let steep = graph.walk(roots).into_iter().filter_map(|part| match graph.node(part) {
        Node::Unary(Unary::Tanh | Unary::Cosh | Unary::Atan | Unary::Erf, a) => Some(a),
        _ => None,
    });
    let mut all = graph.switches(roots);
    all.extend(squared.chain(steep));
    all.into_iter().collect()
}
