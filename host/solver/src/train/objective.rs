//! What training makes small: the residuals, what is left of each imposed condition, and the misfit to the data.

use hcpinn_algebra::Float;
use hcpinn_model::Networks;
use hcpinn_problem::expr::Expr;
use hcpinn_problem::ids::{Each, EquationId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Domain, Problem, Site, sampling};

use super::Probe;
use crate::Measured;
use crate::engine::{Engine, Plan};
use crate::trial::Trial;

/// How much more an imposed condition's mean square counts than an equation's.
const DEFAULT_PENALTY: f64 = 9.0;
/// A site gets this many times as many points as lie on one face of a grid.
const SITE_DENSITY: f64 = 3.0;

/// A plan and its points.
pub type Rows = (Plan, Points);

pub struct Objective {
    pub unknowns: usize,
    pub equations: Each<EquationId, Plan>,
    /// The root of the penalty.
    pub imposed_weight: f64,
    imposed: Vec<(Plan, Site)>,
    data: Vec<(Plan, Measured)>,
}

impl Objective {
    pub fn new(problem: &Problem, trial: &Trial, measurements: &[Measured]) -> Self {
        let graph = problem.graph();
        let spare = problem.domain.dimension();
        let plan = |output| Plan::for_training(graph, trial, output);
        let imposed = imposed_terms(problem, trial, |mismatch| trial.in_weights(graph, mismatch));
        let imposed = imposed.map(|(term, site)| (plan(term), site.clone()));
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
            imposed_weight: imposed_weight(problem),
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
        let others = [
            self.imposed_rows(count, |site| on_site(domain, site, count)),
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
        let rows = self.imposed.iter().map(|(plan, site)| {
            (plan.clone(), weighted(&points_on(site), self.imposed_weight, count))
        });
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

impl Probe<'_> {
    /// What Kr is the kernel of: each equation on these points, and then any soft conditions, as training weighs them.
    pub fn residual_engine(&self, points: &Points) -> Engine<f64> {
        let Self { problem, trial, networks, .. } = *self;
        let graph = problem.graph();
        let plan = |term| Plan::for_training(graph, trial, self.settled(term));
        let equations = Vec::from_iter(problem.residuals.entries().map(|(equation, &residual)| {
            trial.weigh(graph, equation, trial.lower(graph, residual))
        }));
        let mut rows =
            Vec::from_iter(equations.into_iter().map(|term| (plan(term), points.clone())));
        if problem.has_soft_constraints() {
            let count = points.count();
            for (term, site) in imposed_terms(problem, trial, |term| trial.lower(graph, term)) {
                let points = on_site(&problem.domain, site, count);
                rows.push((plan(term), weighted(&points, imposed_weight(problem), count)));
            }
            rows.retain(|(_, points)| points.count() > 0);
        }
        Engine::stacked(networks, rows.iter().map(|(plan, points)| (plan.clone(), points)))
    }
}

fn imposed_weight(problem: &Problem) -> f64 {
    problem.training.penalty.unwrap_or(DEFAULT_PENALTY).sqrt()
}

/// Each imposed condition's mismatch in its unit, which `lower` writes in the networks. A row's
/// weight is its point's last column, so that one plan serves for any number of points.
fn imposed_terms<'a>(
    problem: &'a Problem,
    trial: &'a Trial,
    lower: impl Fn(Expr) -> Expr,
) -> impl Iterator<Item = (Expr, &'a Site)> {
    let graph = problem.graph();
    trial.imposed().zip(&trial.imposed_units).map(move |(index, unit)| {
        let condition = &problem.conditions[index];
        let mismatch = graph.scale(1.0 / unit, lower(condition.mismatch));
        (graph.mul(graph.input(problem.domain.dimension()), mismatch), &condition.site)
    })
}

/// The training points on a site, for this many inside.
fn on_site(domain: &Domain, site: &Site, count: usize) -> Points {
    let on_a_face = libm::pow(count as f64, 1.0 - 1.0 / domain.dimension() as f64);
    // With many coordinates, a face of a grid holds about as many points as the inside does.
    let most = if domain.has_many_coordinates() {
        count.div_ceil(domain.coordinates())
    } else {
        usize::MAX
    };
    sampling::training_on(domain, site, ((SITE_DENSITY * on_a_face) as usize).min(most))
}

fn weighted(points: &Points, weight: f64, count: usize) -> Points {
    points.with_column(weight * (count as f64 / points.count() as f64).sqrt())
}
