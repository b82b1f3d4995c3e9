//! Evaluates a model through the core, so with the bits that a microcontroller gives.

use std::array;

use hcpinn_core::{Dual, Math, Mlp, Number, Real, Trial};
use rayon::prelude::*;

use super::Model;
use crate::engine::Architecture;
use crate::error::{Result, Text};
use crate::expr::{Definition, Derivative, Expr, Graph, Leaf, Program};
use crate::points::Points;

const POINTS_PER_TASK: usize = 64;
const CHECKED: &str = "a model is checked when it is made";

/// Expressions in a model's solution, ready to evaluate in one precision.
pub struct Columns<T> {
    trial: Program<T>,
    math: Math,
    architecture: Architecture,
    weights: Vec<T>,
    /// Its inputs are the coordinates, then these derivatives of u.
    columns: Program<T>,
    derivatives: Vec<Derivative>,
}

impl<T: Real> Columns<T> {
    /// Beside the problem's own names, a column can use `residual` and `exact`.
    pub fn new(model: &Model, columns: &[Text]) -> Result<Self> {
        let (problem, mut scope) = (&model.problem, model.problem.scope.clone());
        scope.declare("residual", Definition::Built(problem.residual));
        problem
            .exact
            .into_iter()
            .for_each(|exact| scope.declare("exact", Definition::Built(exact)));
        let read = |text| {
            scope.expression(text).and_then(|column| scope.refuse_normal(column, &text.place))
        };
        let roots = columns.iter().map(read).collect::<Result<Vec<_>>>()?;

        Ok(Self::compile(model, &scope.graph, &roots, Math::Exact))
    }

    /// The value, and up to this order the whole gradient and then the whole Hessian.
    pub fn jet(model: &Model, order: usize, math: Math) -> Self {
        let (graph, axes) = (model.problem.graph(), 0..model.problem.domain.dimension());
        let second = axes
            .clone()
            .flat_map(|i| axes.clone().map(move |j| Derivative::Second(i.min(j), i.max(j))));
        let all = [Derivative::Value]
            .into_iter()
            .chain(axes.clone().map(Derivative::First))
            .chain(second);
        let wanted = all.filter(|derivative| derivative.axes().count() <= order);
        Self::compile(
            model,
            graph,
            &Vec::from_iter(wanted.map(|derivative| graph.leaf(Leaf::Unknown(derivative)))),
            math,
        )
    }

    fn compile(model: &Model, graph: &Graph, roots: &[Expr], math: Math) -> Self {
        let derivatives = graph.derivatives_of_unknown(roots);
        let mut inputs = graph.coordinates(model.problem.domain.dimension());
        inputs.extend(derivatives.iter().map(|&derivative| graph.leaf(Leaf::Unknown(derivative))));
        let (trial, architecture, weights) = model.parts();
        Self {
            trial,
            math,
            architecture,
            weights,
            columns: graph.compile(roots, &inputs).cast(),
            derivatives,
        }
    }

    /// The columns' values, point by point.
    pub fn evaluate(&self, points: &Points) -> Vec<T> {
        if self.derivatives.iter().all(|&derivative| derivative == Derivative::Value) {
            return self.run(points, |point, numbers| numbers.extend_from_slice(point), |&u, _| u);
        }
        match points.dimension() {
            1 => self.run_with_derivatives::<1>(points),
            2 => self.run_with_derivatives::<2>(points),
            3 => self.run_with_derivatives::<3>(points),
            _ => self.run_with_derivatives::<{ crate::problem::MOST_COORDINATES }>(points),
        }
    }

    /// `D` may exceed the dimension: a derivative's bits do not depend on the others.
    fn run_with_derivatives<const D: usize>(&self, points: &Points) -> Vec<T> {
        let lift = |point: &[T], numbers: &mut Vec<Dual<T, D>>| {
            let padded = array::from_fn(|axis| point.get(axis).copied().unwrap_or(T::ZERO));
            numbers.extend(&Dual::variables(padded)[..point.len()]);
        };
        self.run(points, lift, |u, derivative| match derivative {
            Derivative::Value => u.value,
            Derivative::First(i) => u.gradient[i],
            Derivative::Second(i, j) => u.hessian[i][j],
        })
    }

    fn run<N: Number<Real = T>>(
        &self,
        points: &Points,
        lift: impl Fn(&[T], &mut Vec<N>) + Sync,
        pick: impl Fn(&N, Derivative) -> T + Sync,
    ) -> Vec<T> {
        let network =
            Mlp::new(&self.architecture.sizes, &self.weights, self.architecture.activation)
                .expect(CHECKED);
        let trial = Trial::new(self.trial.tape().expect(CHECKED).with_math(self.math), network)
            .expect(CHECKED);
        let columns = self.columns.tape().expect(CHECKED);
        let mut values = vec![T::ZERO; points.count() * columns.outputs()];
        values.par_chunks_mut(POINTS_PER_TASK * columns.outputs()).enumerate().for_each(
            |(task, rows)| {
                let (mut scratch, mut slots) = (
                    vec![N::constant(T::ZERO); trial.scratch_len()],
                    vec![T::ZERO; columns.scratch_len()],
                );
                let (mut inputs, mut numbers) = (Vec::new(), Vec::new());
                for (offset, row) in rows.chunks_mut(columns.outputs()).enumerate() {
                    inputs.clear();
                    numbers.clear();
                    inputs.extend(
                        points
                            .point(task * POINTS_PER_TASK + offset)
                            .iter()
                            .map(|&x| T::from_f64(x)),
                    );
                    lift(&inputs, &mut numbers);
                    let u = trial.eval(&numbers, &mut scratch).expect(CHECKED);
                    inputs.extend(self.derivatives.iter().map(|&derivative| pick(&u, derivative)));
                    row.iter_mut()
                        .zip(columns.run(&inputs, &mut slots).expect(CHECKED))
                        .for_each(|(cell, value)| *cell = value);
                }
            },
        );
        values
    }
}
