//! Solves a problem with signals by a reduced model, and fits that to the device's log.

mod fitting;
mod log;
mod verdict;

use hcpinn_device::courses::Ranges;
use hcpinn_device::{Equations, Plan, Reduction};
use hcpinn_model::{Kind, Model};
use hcpinn_problem::Problem;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::expr::Interval;
use hcpinn_problem::points::Points;

use crate::observer::INTERRUPTED;
use crate::tiled::Watching;
use crate::{Course, Observer, Record, Results, Solution};
use fitting::Fitting;

/// A model for the search holds for each parameter within this factor of its value, and has about this error.
const SEARCH_FACTOR: f64 = 2.0;
const SEARCH_ERROR: f64 = 1e-3;
/// The last model holds within this factor.
const LAST_FACTOR: f64 = 1.05;
/// The fit on that must end within this factor.
const SETTLED_FACTOR: f64 = 1.3;
const MOST_MODELS: usize = 6;

pub struct PreparedDevice<'a> {
    problem: &'a Problem,
    plan: Plan<'a>,
    /// Each row has the time, the signals and the readings, of which any may be NaN.
    log: Option<&'a Points>,
}

fn around(problem: &Problem, values: &[f64], factor: f64) -> Vec<Interval> {
    let range = |(&value, unit): (&f64, f64)| match value == 0.0 {
        true => Interval::of([1.0 - factor, factor - 1.0].map(|it| it * unit)),
        false => Interval::of([value / factor, value * factor]),
    };
    values.iter().zip(problem.fitted.iter().map(|it| it.unit)).map(range).collect()
}

impl<'a> PreparedDevice<'a> {
    pub fn new(problem: &'a Problem, log: Option<&'a Points>) -> Result<Self> {
        if let Some(key) = problem.keys_for_one_network().first() {
            let error =
                Error::input(format!("`{key}` asks for one network, which cannot follow signals"));
            return Err(error.help("remove it; `export --step` makes the model for a chip"));
        }
        Ok(Self { problem, plan: Plan::new(problem)?, log })
    }

    pub fn solve(self, observer: &dyn Observer) -> Solution {
        let Self { problem, log, .. } = self;
        let mut fitting = log.map(|log| Fitting::new(problem, log, observer));
        let Reduction { device, error, rounds, shortfall } = self.reduced(&mut fitting, observer);
        let mut solved = problem.clone();
        fitting.iter().for_each(|it| solved.scope.graph.set_fitted(it.fitted().to_vec()));
        let equations = Equations::new(problem.graph(), device.reduced.clone());
        let mut judgement = verdict::judge(&solved, &device, error, shortfall);
        let measurements = fitting.map_or(Vec::new(), |it| it.conclude(&device, &mut judgement));
        if error.is_finite() {
            judgement.warnings.extend(log::undetermined(&solved, &equations));
        }
        let record = |correction: f64, points, weights| Record {
            is_tiled: true,
            loss: correction * correction,
            holdout_residual: Some(correction).filter(|it| it.is_finite()),
            points,
            weights,
            ..Record::default()
        };
        let history =
            rounds.iter().map(|round| record(round.correction, round.weights, round.states));
        let history = Vec::from_iter([record(1.0, 0, 0)].into_iter().chain(history));
        let (last, was_interrupted) = (history[history.len() - 1], observer.is_interrupted());
        let course = Course {
            points: last.points,
            loss: last.loss,
            holdout_residual: last.loss.sqrt(),
            join_error: 0.0,
            history,
            measurements,
            was_interrupted,
            warnings: Vec::from_iter(was_interrupted.then(|| INTERRUPTED.into())),
        };
        let mut model = Model::new(solved, Kind::Device(device.into()));
        model.assessment = Some(judgement.assessment());
        let mut solution =
            Solution { model, judgement, course, results: Results::default(), networks: None };
        solution.model.warnings = solution.warnings().map(String::from).collect();
        solution
    }

    /// With a log, rough models serve the search, and the last is made for the values that it finds.
    fn reduced(&self, fitting: &mut Option<Fitting>, observer: &dyn Observer) -> Reduction {
        let Self { problem, plan, .. } = self;
        let enough = problem.training.tolerance.unwrap_or(0.0);
        let reduce = |values: &[f64], factor, enough| {
            plan.reduce(
                &Ranges::of(problem, &around(problem, values, factor)),
                enough,
                &Watching(observer),
            )
        };
        let Some(fitting) = fitting else { return reduce(&[], 1.0, enough) };
        let mut is_near = problem.fitted.is_empty();
        for count in 1.. {
            let (values, is_last) = (fitting.fitted().to_vec(), is_near || count >= MOST_MODELS);
            let reduction = if is_last {
                reduce(&values, LAST_FACTOR, enough)
            } else {
                reduce(&values, SEARCH_FACTOR, SEARCH_ERROR)
            };
            fitting
                .fit(&Equations::new(problem.graph(), reduction.device.reduced.clone()), is_last);
            let within =
                around(problem, &values, if is_last { SETTLED_FACTOR } else { SEARCH_FACTOR });
            is_near =
                within.iter().zip(fitting.fitted()).all(|(range, &value)| range.contains(value));
            if is_last && (is_near || count > MOST_MODELS || observer.is_interrupted()) {
                fitting.has_settled &= is_near;
                return reduction;
            }
        }
        unreachable!("the last model returns")
    }
}
