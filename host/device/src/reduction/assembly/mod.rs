//! From a basis to its reduced model.

mod limits;
mod sampled;

use std::collections::{BTreeSet, HashMap};

use hcpinn_algebra::{Matrix, add_scaled};
use hcpinn_model::device::{Load, Reading, Reduced, Term};
use hcpinn_problem::expr::{Expr, Leaf, Program};

use super::basis::{Basis, Snapshot};
use super::integrands::{Factors, Integrands};
use super::sampled_totals::Sampler;
use super::sums::{Galerkin, Snapshots, Sums};
use super::symbols::{Symbols, Wanted};
use super::training::Training;
use crate::dense::{Rows, add_rows, scaled, transposed, unit};
use crate::equations::{Parts, run, variables};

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
    /// What stands for each total that is not linear.
    sampled_totals: HashMap<Leaf, Expr>,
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
            sampled_totals: sampled,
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
                (Some(Wanted::Sampled(_)), _) => self.resolved(self.sampled_totals[&leaf]),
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
        let weights = scaled(&self.padded(weights), scale);
        match self.loads.iter_mut().find(|(known, load)| *known == factor && load.point == point) {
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
                    Some(_) if is_of_rates => 0.0,
                    Some(lifting) => lifted[row][lifting],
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
                    .position(|(known, term)| (*known, term.is_of_rates) == (factor, is_of_rates));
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
}
