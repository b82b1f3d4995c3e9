//! Evaluates one network through the core, so with the bits that a microcontroller gives.

use std::array;

use hcpinn_core::{Dual, Math, Number, Real, Tape, Trial};
use hcpinn_problem::MOST_INPUTS;
use hcpinn_problem::expr::{Derivative, Expr, Graph, Interval, Leaf, Program};
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::points::Points;
use rayon::prelude::*;

use crate::formula::Source;
use crate::{Architecture, Unknown, batch};

const POINTS_PER_TASK: usize = 4 * batch::POINTS;
const CHECKED: &str = "a model is checked when it is made";

/// Expressions that hold no integral.
pub struct NetworkColumns<T> {
    /// The unknowns that they hold.
    unknowns: Vec<Wanted<T>>,
    math: Math,
    /// Its inputs are the model's, and then each of those unknowns' derivatives.
    columns: Program<T>,
}

struct Wanted<T> {
    parts: (Program<T>, Architecture, Vec<T>),
    derivatives: Vec<Derivative>,
}

impl<T: Real> NetworkColumns<T> {
    pub(crate) fn new(networks: &[Unknown], graph: &Graph, roots: &[Expr], math: Math) -> Self {
        let held = graph.derivatives_in(roots);
        let inputs = graph.coordinates_and(networks[0].trial.inputs, &held);
        let unknowns = held.chunk_by(|a, b| a.0 == b.0).map(|terms| Wanted {
            parts: networks[terms[0].0.position()].parts(),
            derivatives: terms.iter().map(|found| found.1).collect(),
        });
        Self { unknowns: unknowns.collect(), math, columns: graph.compile(roots, &inputs).cast() }
    }

    /// As `Columns::jet`, for networks that belong to no model.
    pub fn jet(networks: &[Unknown], order: usize, math: Math) -> Self {
        let graph = Graph::default();
        Self::new(
            networks,
            &graph,
            &jets(&graph, networks[0].trial.inputs, networks.len(), order),
            math,
        )
    }

    pub fn evaluate(&self, points: &Points) -> Vec<T> {
        if self.unknowns.iter().all(|wanted| wanted.derivatives == [Derivative::Value]) {
            return self.run_values(points);
        }
        match points.dimension() {
            1 => self.run_with_derivatives::<1>(points),
            2 => self.run_with_derivatives::<2>(points),
            3 => self.run_with_derivatives::<3>(points),
            ..=6 => self.run_with_derivatives::<6>(points),
            _ => self.run_with_derivatives::<MOST_INPUTS>(points),
        }
    }

    fn run_values(&self, points: &Points) -> Vec<T> {
        let dimension = points.dimension();
        let tapes = Vec::from_iter(self.unknowns.iter().map(|wanted| self.tape(wanted)));
        self.run(points, |rows| {
            let mut layer = Vec::new();
            let mut next = Vec::new();
            for (index, (tape, Wanted { parts: (_, architecture, weights), .. })) in
                tapes.iter().zip(&self.unknowns).enumerate()
            {
                let mut slots = vec![T::ZERO; tape.scratch_len()];
                for rows in rows.chunks_mut(batch::POINTS) {
                    layer.resize(tape.outputs(), [T::ZERO; batch::POINTS]);
                    for (lane, row) in rows.iter().enumerate() {
                        let outputs = tape.run(&row[..dimension], &mut slots).expect(CHECKED);
                        layer
                            .iter_mut()
                            .zip(outputs)
                            .for_each(|(lanes, output)| lanes[lane] = output);
                    }
                    let a = layer.remove(0);
                    let b = layer.remove(0);
                    let network = batch::forward(architecture, weights, &mut layer, &mut next);
                    for (lane, row) in rows.iter_mut().enumerate() {
                        row[dimension + index] = a[lane] + b[lane] * network[lane];
                    }
                }
            }
        })
    }

    /// `D` may exceed the dimension: a derivative's bits do not depend on the others.
    fn run_with_derivatives<const D: usize>(&self, points: &Points) -> Vec<T> {
        let trials = Vec::from_iter(self.unknowns.iter().map(
            |wanted @ Wanted { parts: (_, architecture, weights), .. }| {
                let network = architecture.with_weights(weights).expect(CHECKED);
                Trial::new(self.tape(wanted), network).expect(CHECKED)
            },
        ));
        let scratch_len = trials.iter().map(Trial::scratch_len).max().unwrap_or(0);
        self.run(points, |rows| {
            let mut scratch = vec![Dual::<T, D>::constant(T::ZERO); scratch_len];
            for row in rows {
                let (point, jets) = row.split_at_mut(points.dimension());
                let variables = Dual::variables(array::from_fn(|axis| {
                    point.get(axis).copied().unwrap_or(T::ZERO)
                }));
                let mut jets = jets.iter_mut();
                for (trial, wanted) in trials.iter().zip(&self.unknowns) {
                    let u = trial.eval(&variables[..point.len()], &mut scratch).expect(CHECKED);
                    for (&derivative, cell) in wanted.derivatives.iter().zip(&mut jets) {
                        *cell = match derivative {
                            Derivative::Value => u.value,
                            Derivative::First(i) => u.gradient[i],
                            Derivative::Second(i, j) => u.hessian[i][j],
                            Derivative::Higher(_) => unreachable!("`Columns::new` refuses it"),
                        };
                    }
                }
            }
        })
    }

    fn tape<'a>(&self, unknown: &'a Wanted<T>) -> Tape<'a, T> {
        unknown.parts.0.tape().expect(CHECKED).with_math(self.math)
    }

    /// `complete` gets rows of the columns' inputs that hold a point, and adds the unknowns there.
    fn run(&self, points: &Points, complete: impl Fn(&mut [&mut [T]]) + Sync) -> Vec<T> {
        let columns = self.columns.tape().expect(CHECKED);
        let mut values = vec![T::ZERO; points.count() * columns.outputs()];
        values.par_chunks_mut(POINTS_PER_TASK * columns.outputs()).enumerate().for_each(
            |(task, values)| {
                let mut inputs = vec![T::ZERO; values.len() / columns.outputs() * columns.inputs()];
                let mut rows = Vec::from_iter(inputs.chunks_mut(columns.inputs()));
                for (row, point) in rows.iter_mut().zip(points.iter().skip(task * POINTS_PER_TASK))
                {
                    row.iter_mut().zip(point).for_each(|(input, &x)| *input = T::from_f64(x));
                }
                complete(&mut rows);
                let mut slots = vec![T::ZERO; columns.scratch_len()];
                for (row, cells) in rows.iter().zip(values.chunks_mut(columns.outputs())) {
                    let found = columns.run(row, &mut slots).expect(CHECKED);
                    cells.iter_mut().zip(found).for_each(|(cell, value)| *cell = value);
                }
            },
        );
        values
    }
}

/// For each unknown: its value, and up to this order its gradient and then its whole Hessian.
pub(crate) fn jets(graph: &Graph, inputs: usize, unknowns: usize, order: usize) -> Vec<Expr> {
    let second =
        (0..inputs).flat_map(|i| (0..inputs).map(move |j| Derivative::Second(i.min(j), i.max(j))));
    let all =
        [Derivative::Value].into_iter().chain((0..inputs).map(Derivative::First)).chain(second);
    let wanted = all.filter(|derivative| derivative.order() <= order);
    let of_unknown = |unknown| {
        wanted.clone().map(move |derivative| graph.leaf(Leaf::Unknown(unknown, derivative)))
    };
    UnknownId::all(unknowns).flat_map(of_unknown).collect()
}

/// Networks as a solution to integrate. Its readers hold them.
pub struct Smooth;

impl Source for Smooth {
    type Reader = NetworkColumns<f64>;

    fn rows(&self, reader: &Self::Reader, points: &Points) -> Points {
        let terms = reader.evaluate(points);
        let count = reader.columns.outputs.len();
        let rows = points
            .iter()
            .zip(terms.chunks(count))
            .flat_map(|(point, terms)| [point, point, terms].concat());
        Points::new(2 * points.dimension() + count, rows.collect())
    }

    fn cuts(&self, _: usize, _: &[Interval]) -> Vec<f64> {
        Vec::new()
    }
}
