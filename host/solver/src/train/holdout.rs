//! Measures the residual on points that training never sees.

use hcpinn_algebra::{Float, norm, root_mean_square, spread};
use hcpinn_core::Unary;
use hcpinn_model::Networks;
use hcpinn_problem::expr::{Derivative, Expr, Interval, Leaf};
use hcpinn_problem::ids::{EquationId, Id, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Domain, Problem, sampling};

use super::objective::{Objective, Rows};
use crate::engine::{Engine, Plan};
use crate::trial::Trial;

#[derive(Clone, Copy, Debug, Default)]
pub struct HoldoutResidual {
    /// The root of the loss. Iterates are compared by this, as dividing by the size of the terms
    /// would reward a solution for blowing up.
    pub absolute: f64,
    /// The worst equation's residual over the size of its terms, so free of units; or what is
    /// left of an imposed condition, if that is worse.
    pub relative: f64,
}

/// The plan of what is measured: each unknown, and then for each equation its residual, the size
/// of its terms and of those with derivatives, and its gains from each unknown's derivatives and from its value.
pub fn plan(problem: &Problem, trial: &Trial) -> Plan {
    let graph = problem.graph();
    let unknowns = problem.unknowns().ids();
    let mut outputs = Vec::from_iter(
        unknowns.clone().map(|unknown| trial.in_weights(graph, graph.unknown(unknown))),
    );
    for (equation, &residual) in problem.residuals.entries() {
        // What the terms would come to if an unknown varied by 1 across the domain.
        let gain = |unknown: UnknownId| -> Expr {
            let derivatives = graph
                .derivatives_in(&[residual])
                .into_iter()
                .filter(|&found| found.0 == unknown && found.1 != Derivative::Value);
            graph.sum(derivatives.map(|(_, derivative)| {
                let coefficient = graph.partial(residual, Leaf::Unknown(unknown, derivative));
                graph.scale(1.0 / trial.stretch(derivative), graph.size_of_terms(coefficient))
            }))
        };
        let slope =
            |unknown, derivative| graph.partial(residual, Leaf::Unknown(unknown, derivative));
        let rates = graph
            .derivatives_in(&[residual])
            .into_iter()
            .filter(|term| term.1 != Derivative::Value);
        let rates = graph.sum(rates.map(|(unknown, derivative)| {
            let term = graph
                .mul(slope(unknown, derivative), graph.leaf(Leaf::Unknown(unknown, derivative)));
            graph.unary(Unary::Abs, term)
        }));
        let gains =
            unknowns.clone().flat_map(|unknown| [gain(unknown), slope(unknown, Derivative::Value)]);
        let terms = [residual, graph.size_of_terms(residual), rates].into_iter().chain(gains);
        outputs
            .extend(terms.map(|term| trial.weigh(graph, equation, trial.in_weights(graph, term))));
    }
    Plan::for_values(graph, trial, &outputs)
}

pub struct Holdout<T> {
    unknowns: usize,
    equations: usize,
    engine: Engine<T>,
    outputs: Vec<f64>,
    imposed: Vec<Engine<T>>,
    imposed_weight: f64,
    data: Vec<Engine<T>>,
}

impl<T: Float> Holdout<T> {
    pub fn new(
        plan: &Plan,
        objective: &Objective,
        networks: &Networks,
        domain: &Domain,
        points: &Points,
        data_weight: f64,
    ) -> Self {
        let unknowns = objective.unknowns;
        let equations = objective.equations.len();
        let engines = |rows: Vec<Rows>| {
            rows.into_iter().map(|(plan, points)| Engine::new(networks, plan, &points)).collect()
        };
        Self {
            unknowns,
            equations,
            engine: Engine::new(networks, plan.clone(), points),
            outputs: vec![0.0; (unknowns + equations * (3 + 2 * unknowns)) * points.count()],
            imposed: engines(
                objective
                    .imposed_rows(1, |site| sampling::held_out_on(domain, site, points.count())),
            ),
            imposed_weight: objective.imposed_weight,
            data: engines(objective.data_rows(1, data_weight)),
        }
    }

    pub fn measure(&mut self, weights: &[T]) -> HoldoutResidual {
        self.engine.evaluate(weights, &mut self.outputs);
        let size = |engine: &Engine<T>| norm(&engine.outputs(weights));
        let equations = EquationId::all(self.equations).map(|equation| self.of_equation(equation));
        let imposed = self
            .imposed
            .iter()
            .map(size)
            .map(|absolute| HoldoutResidual { absolute, relative: absolute / self.imposed_weight });
        let data =
            self.data.iter().map(size).map(|absolute| HoldoutResidual { absolute, relative: 0.0 });
        let worse = |a: f64, b: f64| if b > a || b.is_nan() { b } else { a };
        let both = |a: HoldoutResidual, b: HoldoutResidual| HoldoutResidual {
            absolute: libm::hypot(a.absolute, b.absolute),
            relative: worse(a.relative, b.relative),
        };
        equations.chain(imposed).chain(data).reduce(both).unwrap_or_default()
    }

    fn of_equation(&self, equation: EquationId) -> HoldoutResidual {
        let rows =
            self.outputs.chunks_exact(self.unknowns + self.equations * (3 + 2 * self.unknowns));
        let column = |index: usize| rows.clone().map(move |outputs| outputs[index]);
        let first = self.unknowns + equation.position() * (3 + 2 * self.unknowns);
        let absolute = root_mean_square(column(first));
        let mut terms = root_mean_square(column(first + 1));
        // An offset of 300 K must not count among the terms.
        let scales = (0..self.unknowns).map(|unknown| {
            let size = root_mean_square(column(unknown));
            (size, Interval::of(column(unknown)).error_scale(size))
        });
        if scales.clone().any(|(size, scale)| scale < size) {
            let values = scales.enumerate().map(|(unknown, (_, scale))| {
                scale * root_mean_square(column(first + 4 + 2 * unknown))
            });
            terms = terms.min(2.0 * (root_mean_square(column(first + 2)) + values.sum::<f64>()));
        }
        // In `u_xx = 0` the one term is the residual itself. Then u's variation sets the size.
        let by_variation = |unknown: usize| {
            spread(column(unknown)) * root_mean_square(column(first + 3 + 2 * unknown))
        };
        let mut size = if terms > 100.0 * absolute {
            terms
        } else {
            (0..self.unknowns).map(by_variation).fold(terms, f64::max)
        };
        // In a system, all of an equation's terms may vanish at the solution. Its unit is 1.
        if self.unknowns > 1 {
            size = size.max(1e-3);
        }
        HoldoutResidual { absolute, relative: if absolute == 0.0 { 0.0 } else { absolute / size } }
    }
}
