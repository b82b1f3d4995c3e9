//! What training makes small: the residuals, what is left of each imposed condition, and the misfit to the data.

use hcpinn_algebra::Float;
use hcpinn_model::Networks;
use hcpinn_problem::ids::{Each, EquationId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Domain, Problem, Site, sampling};

use crate::Measured;
use crate::engine::{Engine, Plan};
use crate::trial::Trial;

/// How much more an imposed condition counts than an equation.
pub const IMPOSED_WEIGHT: f64 = 3.0;
/// A site gets this many times as many points as lie on one face of a grid.
const SITE_DENSITY: f64 = 3.0;

/// A plan and its points.
pub type Rows = (Plan, Points);

pub struct Objective {
    pub unknowns: usize,
    pub equations: Each<EquationId, Plan>,
    imposed: Vec<(Plan, Site)>,
    data: Vec<(Plan, Measured)>,
}

impl Objective {
    pub fn new(problem: &Problem, trial: &Trial, measurements: &[Measured]) -> Self {
        let graph = problem.graph();
        let spare = problem.domain.dimension();
        let plan = |output| Plan::for_training(graph, trial, output);
        // A row's weight is its point's last column, so that one plan serves for any number of points.
        let imposed = trial.imposed().zip(&trial.imposed_units).map(|(index, unit)| {
            let condition = &problem.conditions[index];
            let mismatch = graph.scale(1.0 / unit, trial.in_weights(graph, condition.mismatch));
            (plan(graph.mul(graph.input(spare), mismatch)), condition.site.clone())
        });
        let data = measurements.iter().map(|measured| {
            let misfit = graph
                .sub(trial.in_weights(graph, graph.unknown(measured.unknown)), graph.input(spare));
            (plan(graph.mul(graph.input(spare + 1), misfit)), measured.clone())
        });
        Self {
            unknowns: problem.unknowns().len(),
            equations: problem
                .residuals
                .ids()
                .map(|equation| plan(trial.residual(problem, equation)))
                .collect(),
            imposed: imposed.collect(),
            data: data.collect(),
        }
    }

    /// The equations on these points, then the imposed conditions, then the data.
    pub fn engine<T: Float>(
        &self,
        networks: &Networks,
        domain: &Domain,
        points: &Points,
        data_weight: f64,
    ) -> Engine<T> {
        let count = points.count();
        let dimension = domain.dimension() as f64;
        let on_site = (SITE_DENSITY * libm::pow(count as f64, 1.0 - 1.0 / dimension)) as usize;
        let others = [
            self.imposed_rows(count, |site| sampling::training_on(domain, site, on_site)),
            self.data_rows(count, data_weight),
        ]
        .concat();
        let equations = self.equations.iter().map(|plan| (plan.clone(), points));
        Engine::stacked(
            networks,
            equations.chain(others.iter().map(|(plan, points)| (plan.clone(), points))),
        )
    }

    /// For each imposed condition, rows whose squares sum to `count` times its share of the loss.
    pub fn imposed_rows(&self, count: usize, points_on: impl Fn(&Site) -> Points) -> Vec<Rows> {
        let rows = self
            .imposed
            .iter()
            .map(|(plan, site)| (plan.clone(), weighted(&points_on(site), IMPOSED_WEIGHT, count)));
        rows.filter(|rows| rows.1.count() > 0).collect()
    }

    /// The same for each measured unknown.
    pub fn data_rows(&self, count: usize, weight: f64) -> Vec<Rows> {
        self.data
            .iter()
            .map(|(plan, measured)| {
                (plan.clone(), weighted(&measured.points, weight / measured.spread(), count))
            })
            .collect()
    }

    pub fn has_data(&self) -> bool {
        !self.data.is_empty()
    }
}

fn weighted(points: &Points, weight: f64, count: usize) -> Points {
    points.with_column(weight * (count as f64 / points.count() as f64).sqrt())
}
