//! From a basis to its reduced model.

use std::collections::{BTreeSet, HashMap};

use hcpinn_algebra::{Matrix, add_scaled, dot};
use hcpinn_core::Binary;
use hcpinn_model::device::{Limit, Load, Reading, Reduced, Term};
use hcpinn_problem::expr::{Expr, Interval, Leaf, Program};
use hcpinn_problem::ids::Id;
use rayon::prelude::*;

use super::basis::{Basis, Snapshot};
use super::integrands::{self, Factors, Integrands};
use super::sampled_totals::Sampler;
use super::sums::{Candidate, Galerkin, Snapshots, Sums};
use super::symbols::{Symbols, Wanted};
use super::training::Training;
use crate::cubature;
use crate::dense::{Lu, Rows, add_rows, transposed, unit};
use crate::equations::{Parts, run, variables};

/// The cubature may add this share of the aim, with at most so many points.
const OF_THE_AIM: f64 = 0.05;
const MOST_POINTS: usize = 400;
/// What a sum takes for each entry, beside its product, in the multiply-adds of the allowances.
const WORK_A_TERM: f64 = 1.5;

pub struct Assembled {
    pub reduced: Reduced,
    /// From its inputs and readings, what the fields' relations exchange with all else.
    pub exchanged: Program,
}

/// A reduced model so far. Its expressions are in the tape's inputs.
struct Assembly<'a> {
    symbols: &'a Symbols<'a>,
    basis: &'a Basis,
    readings: Vec<Reading>,
    terms: Vec<(Expr, Term)>,
    loads: Vec<(Expr, Load)>,
    /// What each number is.
    numbers: HashMap<Leaf, Expr>,
}

impl Training<'_> {
    /// It observes these lowered expressions.
    pub fn assembled(&mut self, observed: &[Expr]) -> Assembled {
        let (symbols, graph) = (self.symbols, self.symbols.graph);
        let exchanged =
            Vec::from_iter(symbols.form.exchanged.iter().map(|&root| symbols.lowered(root)));
        let lumped =
            Vec::from_iter(symbols.form.lumped.iter().map(|found| symbols.lowered(found.1)));
        let sampled = self.take_totals(&[&exchanged[..], &lumped, observed].concat());
        let mut assembly = Assembly {
            symbols,
            basis: &self.basis,
            readings: Vec::new(),
            terms: Vec::new(),
            loads: Vec::new(),
            numbers: sampled,
        };
        let exchanged = Vec::from_iter(exchanged.into_iter().map(|root| assembly.resolved(root)));
        let observed = Vec::from_iter(observed.iter().map(|&root| assembly.resolved(root)));
        assembly.add_lumped(&lumped);
        let candidates = self.operator.map_or(Vec::new(), |operator| {
            let Factors { of_products, of_liftings } = &self.factors;
            let [of_products, of_liftings] = [of_products, of_liftings]
                .map(|all| Vec::from_iter(all.iter().map(|&it| assembly.resolved(it))));
            let snapshots = &assembly.snapshots(&self.kinds, &of_liftings);
            let (fields, kinds) = (&self.basis.fields[..], &self.kinds[..]);
            let sums = Galerkin {
                operator,
                fields,
                kinds,
                factors: of_products.len(),
                liftings: of_liftings.len(),
                snapshots,
            }
            .sums();
            assembly.add_fixed(&sums, &of_products, &of_liftings);
            let points = assembly.add_sampled(&sums, kinds, &of_liftings, self.aim);
            let of_the_cubature =
                sums.candidates.len() * self.basis.snapshots.len() * fields.len() * points;
            self.work.add(
                WORK_A_TERM
                    * (of_the_cubature + 4 * operator.weights() * fields.len() * fields.len())
                        as f64,
            );
            sums.candidates
        });
        let Assembly { terms, loads, .. } = &assembly;
        let roots = Vec::from_iter(
            terms.iter().map(|it| it.0).chain(loads.iter().map(|it| it.0)).chain(observed.clone()),
        );
        let (limits, bounded): (_, Vec<_>) =
            assembly.limits(self.limits, &candidates, &roots).into_iter().unzip();
        let (factors, starts): (Vec<_>, _) = self
            .basis
            .starts
            .iter()
            .map(|(it, start)| (assembly.resolved(*it), start.clone()))
            .unzip();
        let Assembly { readings, terms, loads, .. } = assembly;
        let ((of_terms, terms), (of_loads, loads)) =
            (terms.into_iter().unzip(), loads.into_iter().unzip());
        let parts = Parts {
            terms: of_terms,
            loads: of_loads,
            starts: factors,
            bounded: bounded.concat(),
            observed,
        };
        let variables = graph.coordinates(symbols.inputs + readings.len());
        let tape = graph.compile(&parts.all(), &variables);
        Assembled {
            reduced: Reduced {
                blocks: self.basis.blocks(),
                readings,
                terms,
                loads,
                starts,
                limits,
                tape,
            },
            exchanged: graph.compile(&exchanged, &variables),
        }
    }

    /// Takes each linear total that some roots need. Returns what stands for each of the others, in terms of those.
    fn take_totals(&mut self, roots: &[Expr]) -> HashMap<Leaf, Expr> {
        let (symbols, graph) = (self.symbols, self.symbols.graph);
        let Some(operator) = self.operator else { return HashMap::new() };
        let sampler =
            Sampler { symbols, operator, basis: &self.basis, places: &self.places, aim: self.aim };
        let (mut sampled, mut linear, mut pending) =
            (HashMap::new(), BTreeSet::new(), Vec::from_iter(graph.leaves(roots)));
        while let Some(leaf) = pending.pop() {
            match symbols.wanted(leaf) {
                Some(Wanted::Linear { total, .. }) => drop(linear.insert(total)),
                Some(Wanted::Sampled(total)) if !sampled.contains_key(&leaf) => {
                    let points = sampler.sampled(total);
                    pending.extend(graph.leaves(&[points]));
                    sampled.insert(leaf, points);
                }
                _ => {}
            }
        }
        self.basis.take_totals(symbols, operator, &Vec::from_iter(linear));
        sampled
    }
}

impl Assembly<'_> {
    /// `weights` may end with the fields'.
    fn reading(&mut self, weights: &[f64], is_of_rates: bool) -> Expr {
        let weights = self.padded(weights);
        if weights.iter().all(|&weight| weight == 0.0) {
            return self.symbols.graph.constant(0.0);
        }
        let known = self
            .readings
            .iter()
            .position(|it| it.is_of_rates == is_of_rates && it.weights == weights);
        let at = known.unwrap_or_else(|| {
            self.readings.push(Reading { is_of_rates, weights });
            self.readings.len() - 1
        });
        self.symbols.graph.input(self.symbols.inputs + at)
    }

    fn padded(&self, of_fields: &[f64]) -> Vec<f64> {
        of_fields.iter().copied().chain(std::iter::repeat(0.0)).take(self.basis.states()).collect()
    }

    /// A lowered expression, with the inputs and the readings for its numbers.
    fn resolved(&mut self, root: Expr) -> Expr {
        let (graph, basis) = (self.symbols.graph, self.basis);
        let mut found = HashMap::new();
        for leaf in graph.leaves(&[root]) {
            let value = match (self.symbols.wanted(leaf), leaf) {
                (Some(Wanted::Sampled(_)), _) => self.resolved(self.numbers[&leaf]),
                (Some(Wanted::Linear { total, is_of_rates }), _) => {
                    let (at_zero, gains) = basis.total(total);
                    graph.shift(
                        if is_of_rates { 0.0 } else { at_zero },
                        self.reading(&gains, is_of_rates),
                    )
                }
                (Some(Wanted::Lumped(unknown, order)), _) => {
                    let of_a_rate =
                        || Some((basis.lumped_state(unknown, order.checked_sub(1)?)?, true));
                    match basis
                        .lumped_state(unknown, order)
                        .map(|state| (state, false))
                        .or_else(of_a_rate)
                    {
                        Some((state, is_of_rates)) => {
                            self.reading(&unit(basis.states(), state), is_of_rates)
                        }
                        None => self.symbols.refuse("more than two derivatives in time"),
                    }
                }
                (None, Leaf::Channel(input)) => graph.input(input),
                _ => continue,
            };
            found.insert(leaf, value);
        }
        graph.substitute(root, |leaf| found.get(&leaf).copied())
    }

    /// Of some resolved expressions, for each snapshot.
    fn values(&self, roots: &[Expr]) -> Rows {
        let graph = self.symbols.graph;
        let program =
            graph.compile(roots, &graph.coordinates(self.symbols.inputs + self.readings.len()));
        let at = |it: &Snapshot| {
            run(&program, &variables(&self.readings, &it.inputs, &it.state, &it.rate))
        };
        self.basis.snapshots.iter().map(at).collect()
    }

    fn add_load(&mut self, factor: Expr, weights: &[f64], point: Option<usize>) {
        let graph = self.symbols.graph;
        let (factor, scale) = graph
            .as_constant(factor)
            .filter(|_| point.is_none())
            .map_or((factor, 1.0), |it| (graph.constant(1.0), it));
        let weights = crate::dense::scaled(&self.padded(weights), scale);
        match self.loads.iter_mut().find(|it| it.0 == factor && it.1.point == point) {
            _ if graph.is_zero(factor) || weights.iter().all(|&weight| weight == 0.0) => {}
            Some((_, load)) => add_scaled(&mut load.weights, 1.0, &weights),
            None => self.loads.push((factor, Load { weights, point })),
        }
    }

    /// Each is solved for its highest rate, so that a chip needs no solve for it.
    fn add_lumped(&mut self, equations: &[Expr]) {
        let (symbols, graph, basis) = (self.symbols, self.symbols.graph, self.basis);
        for (&(unknown, _), &equation) in symbols.form.lumped.iter().zip(equations) {
            let states =
                Vec::from_iter((0..2).filter_map(|order| basis.lumped_state(unknown, order)));
            let (equation, row) =
                (self.resolved(equation), unit(basis.states(), states[states.len() - 1]));
            let rate = self.reading(&row, true);
            let leaf = graph.leaves(&[rate]).pop_first().expect("it is a reading");
            let factor = graph.partial(equation, leaf);
            let is_explicit = !graph.is_zero(factor) && !graph.leaves(&[factor]).contains(&leaf);
            let explicit =
                || graph.add(rate, graph.div(graph.without(equation, |it| it == leaf), factor));
            self.add_load(if is_explicit { explicit() } else { equation }, &row, None);
            if let [value, _] = states[..] {
                let of_the_value = unit(basis.states(), value);
                let gap = graph.sub(self.reading(&of_the_value, true), self.reading(&row, false));
                self.add_load(gap, &of_the_value, None);
            }
        }
    }

    fn snapshots(&mut self, kinds: &[Integrands], liftings: &[Expr]) -> Snapshots {
        let (fields, all) = (self.basis.fields.len(), &self.basis.snapshots);
        let lifted = self.values(liftings);
        let amounts = [false, true].map(|is_of_rates| {
            Matrix::from_fn(all.len(), fields + liftings.len(), |row, column| {
                match column.checked_sub(fields) {
                    None if is_of_rates => all[row].rate[column],
                    None => all[row].state[column],
                    Some(lifting) => {
                        if is_of_rates {
                            0.0
                        } else {
                            lifted[row][lifting]
                        }
                    }
                }
            })
        });
        let numbers = kinds.iter().map(|kind| {
            let roots = Vec::from_iter(kind.numbers.iter().map(|&it| self.resolved(it)));
            transposed(&self.values(&roots))
        });
        Snapshots { amounts, numbers: numbers.collect() }
    }

    fn add_fixed(&mut self, sums: &Sums, factors: &[Expr], liftings: &[Expr]) {
        let (graph, fields, states) =
            (self.symbols.graph, self.basis.fields.len(), self.basis.states());
        let column = |matrix: &Matrix<f64>, at: usize| {
            Vec::from_iter((0..fields).map(|row| matrix.row(row)[at]))
        };
        factors
            .iter()
            .enumerate()
            .for_each(|(at, &factor)| self.add_load(factor, &column(&sums.loads, at), None));
        for (both, &factor) in
            sums.matrices.iter().zip(factors.iter().chain([&graph.constant(1.0)]))
        {
            for (at, &lifting) in liftings.iter().enumerate() {
                self.add_load(graph.mul(factor, lifting), &column(&both[0], fields + at), None);
            }
            let (factor, scale) =
                graph.as_constant(factor).map_or((factor, 1.0), |it| (graph.constant(1.0), it));
            for (matrix, is_of_rates) in both.iter().zip([false, true]) {
                let rows =
                    Vec::from_iter((0..fields).map(|row| self.padded(&matrix.row(row)[..fields])));
                if rows.iter().flatten().all(|&entry| entry == 0.0) {
                    continue;
                }
                let known = self
                    .terms
                    .iter()
                    .position(|it| (it.0, it.1.is_of_rates) == (factor, is_of_rates));
                let at = known.unwrap_or_else(|| {
                    self.terms.push((
                        factor,
                        Term { is_of_rates, rows: vec![vec![0.0; states]; states] },
                    ));
                    self.terms.len() - 1
                });
                add_rows(&mut self.terms[at].1.rows, scale, &rows);
            }
        }
    }

    /// Chooses the points whose loads move each snapshot's states as the whole integrals would. Returns their number.
    fn add_sampled(
        &mut self,
        sums: &Sums,
        kinds: &[Integrands],
        liftings: &[Expr],
        aim: f64,
    ) -> usize {
        let (graph, basis, fields) = (self.symbols.graph, self.basis, self.basis.fields.len());
        let candidates = Vec::from_iter(
            sums.candidates
                .iter()
                .filter(|it| it.sampled.iter().flat_map(|it| &it.1).any(|&it| it != 0.0)),
        );
        if candidates.is_empty() {
            return 0;
        }
        let factors = self.values(&Vec::from_iter(self.terms.iter().map(|it| it.0)));
        let terms = Vec::from_iter(self.terms.iter().map(|it| &it.1));
        let responses =
            Vec::from_iter(basis.snapshots.iter().zip(factors).map(|(snapshot, factors)| {
                Response::new(&terms, &factors, snapshot.pace, &basis.blocks(), fields)
            }));
        let column = |candidate: &&Candidate| {
            let of_snapshot = |(at, response): (usize, &Response)| {
                let mut load = vec![0.0; fields];
                for ((test, _), (_, left)) in
                    kinds[candidate.kind].sampled.iter().zip(&candidate.sampled)
                {
                    add_scaled(
                        &mut load,
                        left[at],
                        &candidate.terms[test.unknown][test.part][..fields],
                    );
                }
                response.to(&load)
            };
            Vec::from_iter(responses.iter().enumerate().flat_map(of_snapshot))
        };
        let columns: Rows = candidates.par_iter().map(column).collect();
        let whole = |(at, response): (usize, &Response)| {
            response.to(&Vec::from_iter((0..fields).map(|row| sums.sampled.row(row)[at])))
        };
        let target = Vec::from_iter(responses.iter().enumerate().flat_map(whole));
        let rule = cubature::choose(
            &columns,
            &target,
            OF_THE_AIM * aim * (responses.len() as f64).sqrt(),
            MOST_POINTS,
        );
        for &(at, weight) in &rule {
            let (candidate, kind, point) =
                (candidates[at], &kinds[candidates[at].kind], self.loads.len());
            let mut term = |term: integrands::Term| {
                let values = &candidate.terms[term.unknown][term.part];
                let lifted = liftings.iter().zip(&values[fields..]).filter(|_| !term.is_of_rates);
                graph.add(
                    self.reading(&values[..fields], term.is_of_rates),
                    graph.sum(lifted.map(|(&it, &gain)| graph.scale(gain, it))),
                )
            };
            let mut known: HashMap<Expr, Expr> =
                kind.terms.iter().map(|&(it, leaf)| (leaf, term(it))).collect();
            let leading = Vec::from_iter(kind.sampled.iter().zip(&candidate.sampled).map(
                |((test, _), &(slope, _))| {
                    if slope > 0.0 {
                        graph.scale(slope, term(test.leading()))
                    } else {
                        graph.constant(0.0)
                    }
                },
            ));
            known.extend(
                self.symbols
                    .place()
                    .into_iter()
                    .zip(candidate.place.iter().map(|&it| graph.constant(it))),
            );
            known.extend(kind.numbers.iter().map(|&number| (number, self.resolved(number))));
            for (&(test, integrand), fixed) in kind.sampled.iter().zip(leading) {
                let factor = graph.sub(
                    graph.substitute(integrand, |leaf| known.get(&graph.leaf(leaf)).copied()),
                    fixed,
                );
                let weights = crate::dense::scaled(
                    &candidate.terms[test.unknown][test.part][..fields],
                    weight,
                );
                self.add_load(factor, &weights, Some(point));
            }
        }
        rule.len()
    }

    /// One for each slot, and one for each table that the roots read with no leave to pass its ends. Each has its two ends.
    fn limits(
        &mut self,
        declared: &[Option<Interval>],
        candidates: &[Candidate],
        roots: &[Expr],
    ) -> Vec<(Limit, [Expr; 2])> {
        let (graph, basis, problem) = (self.symbols.graph, self.basis, &self.symbols.form.fields);
        let ends = |values: &[Expr]| {
            [Binary::Min, Binary::Max].map(|it| {
                values
                    .iter()
                    .fold(values[0], |a, &b| if a == b { a } else { graph.binary(it, a, b) })
            })
        };
        let limit = |name: String, range: Option<Interval>| Limit {
            name,
            range: range.map_or([f64::MIN, f64::MAX], |it| [it.low, it.high]),
            is_declared: range.is_some(),
        };
        let mut limits = Vec::new();
        for (index, slot) in basis.slots.iter().enumerate() {
            let (unknown, fields) = (slot.unknown.position(), basis.fields.len());
            let mut extreme = BTreeSet::new();
            for snapshot in basis.snapshots.iter().filter(|_| slot.order.is_none()) {
                let values = Vec::from_iter(
                    candidates
                        .iter()
                        .map(|it| dot(&it.terms[unknown][0][..fields], &snapshot.state[..fields])),
                );
                let order = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
                extreme.extend(
                    (0..values.len())
                        .min_by(order)
                        .into_iter()
                        .chain((0..values.len()).max_by(order)),
                );
            }
            let values = match slot.order {
                None => Vec::from_iter(
                    extreme
                        .into_iter()
                        .map(|at| self.reading(&candidates[at].terms[unknown][0][..fields], false)),
                ),
                Some(_) => vec![self.reading(&unit(basis.states(), basis.first_of(index)), false)],
            };
            let is_a_rate = slot.order == Some(1);
            let name = format!(
                "`{}{}`",
                problem.unknowns()[slot.unknown],
                if is_a_rate { "_t" } else { "" }
            );
            limits.push((limit(name, declared[unknown].filter(|_| !is_a_rate)), ends(&values)));
        }
        for (name, table) in problem.scope.tables().filter(|(_, table)| !table.may_be_exceeded) {
            let mut arguments = table.arguments_in(graph, roots);
            arguments.retain(|&it| {
                graph.leaves(&[it]).last() >= Some(&Leaf::Input(self.symbols.inputs))
            });
            if !arguments.is_empty() {
                limits.push((
                    limit(format!("what the table `{name}` is read at"), Some(table.range())),
                    ends(&arguments),
                ));
            }
        }
        limits
    }
}

/// How far a load moves the fields' states in some time, beside their sizes.
pub struct Response {
    factors: Option<Lu>,
    sizes: Vec<f64>,
}

impl Response {
    /// By the fixed matrices alone, which have these factors, on the first states.
    pub fn new(
        terms: &[&Term],
        factors: &[f64],
        pace: f64,
        blocks: &[hcpinn_model::device::Block],
        states: usize,
    ) -> Self {
        let mut matrix = vec![vec![0.0; states]; states];
        for (term, factor) in terms.iter().zip(factors) {
            let factor = if term.is_of_rates { pace * factor } else { *factor };
            matrix
                .iter_mut()
                .zip(&term.rows)
                .for_each(|(sum, row)| add_scaled(sum, factor, &row[..states]));
        }
        let sizes = blocks
            .iter()
            .flat_map(|block| vec![if block.size > 0.0 { block.size } else { 1.0 }; block.states]);
        Self { factors: Lu::new(matrix), sizes: sizes.collect() }
    }

    pub fn to(&self, load: &[f64]) -> Vec<f64> {
        let change =
            self.factors.as_ref().map_or_else(|| load.to_vec(), |factors| factors.solve(load));
        change.iter().zip(&self.sizes).map(|(change, size)| change / size).collect()
    }
}
