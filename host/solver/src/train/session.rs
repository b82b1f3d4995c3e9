//! The training loop, with its history and its best iterate.

use hcpinn_algebra::Float;
use hcpinn_model::Networks;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Domain, Method, Problem, Stage, sampling};

use super::holdout::{self, Holdout, HoldoutResidual};
use super::objective::Objective;
use super::optimizers::start_optimizer;
use super::policy::{Residuals, Stop, floor};
use super::watch::{KernelMetrics, Watch};
use super::{Probe, Setup, Trained};
use crate::engine::{Engine, Plan};
use crate::observer::INTERRUPTED;
use crate::trial::Trial;
use crate::{Course, Measured, Observer, Record};

const HELD_OUT_POINTS: usize = 1024;
/// A first-order step costs less than the held-out residual does, so that is taken less often.
const STEPS_BETWEEN_VALIDATIONS: usize = 100;
/// The most numbers that all the points together may need.
const MOST_NUMBERS: usize = 100_000_000;

/// Why a stage ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Its steps or its progress ran out, and another stage may do better.
    Spent,
    /// The tolerance is met, or nothing but rounding is left.
    Reached,
    NotFinite,
    Interrupted,
}

/// What the stages work on.
#[derive(Clone)]
pub struct Task {
    pub networks: Networks,
    pub points: Points,
    pub held_out_points: usize,
    /// How much the misfit to the data counts, beside the equations.
    pub data_weight: f64,
}

pub struct Session<'a, T> {
    pub problem: &'a Problem,
    pub trial: &'a Trial,
    pub objective: Objective,
    measurements: Vec<Measured>,
    holdout_plan: Plan,
    task: Task,
    pub engine: Engine<T>,
    holdout: Holdout<T>,
    weights: Vec<T>,
    best: HoldoutResidual,
    best_weights: Vec<T>,
    history: Vec<Record>,
    watch: Option<Watch>,
    pub warnings: Vec<String>,
}

fn convert<T: Float, U: Float>(weights: &[T]) -> Vec<U> {
    weights.iter().map(|weight| U::from_f64(weight.to_f64())).collect()
}

impl Task {
    fn engines<T: Float>(
        &self,
        domain: &Domain,
        objective: &Objective,
        holdout_plan: &Plan,
    ) -> (Engine<T>, Holdout<T>) {
        let Self { networks, points, held_out_points, data_weight } = self;
        let held_out = sampling::held_out(domain, *held_out_points);
        (
            objective.engine(networks, domain, points, *data_weight),
            Holdout::new(holdout_plan, objective, networks, domain, &held_out, *data_weight),
        )
    }
}

impl<'a, T: Float> Session<'a, T> {
    pub fn new(
        problem: &'a Problem,
        trial: &'a Trial,
        setup: Setup,
        data_weight: f64,
    ) -> Result<Self> {
        let Setup { networks, weights, points, measurements, .. } = setup;
        let objective = Objective::new(problem, trial, &measurements);
        let holdout_plan = holdout::plan(problem, trial);
        let per_point: usize = objective.equations.iter().map(Plan::numbers_per_point).sum();
        if points.count() * per_point > MOST_NUMBERS {
            let message = format!("{} points are too many for this equation", points.count());
            return Err(
                Error::input(message).help(format!("use at most {}", MOST_NUMBERS / per_point))
            );
        }
        let task = Task { networks, points, held_out_points: HELD_OUT_POINTS, data_weight };
        let (engine, mut holdout) = task.engines(&problem.domain, &objective, &holdout_plan);
        let weights = convert(&weights);
        let mut warnings = trial.warnings();
        if problem.training.penalty.is_some() && trial.imposed().next().is_none() {
            warnings
                .push("`training.penalty` has no effect, as every condition is built in".into());
        }
        Ok(Self {
            problem,
            trial,
            objective,
            measurements,
            holdout_plan,
            task,
            engine,
            best: holdout.measure(&weights),
            best_weights: weights.clone(),
            holdout,
            weights,
            history: Vec::new(),
            watch: None,
            warnings,
        })
    }

    pub fn task(&self) -> &Task {
        &self.task
    }

    /// Goes on with another task, from these weights.
    pub fn switch(&mut self, task: Task, weights: &[f64]) {
        (self.engine, self.holdout) =
            task.engines(&self.problem.domain, &self.objective, &self.holdout_plan);
        (self.task, self.weights) = (task, convert(weights));
        (self.best, self.best_weights) =
            (self.holdout.measure(&self.weights), self.weights.clone());
    }

    /// Sets the networks' outputs to zero if A alone solves the problem, as training would approach that only slowly.
    /// Shortcuts have no output layer to do that with.
    pub fn try_a_alone(&mut self) {
        if self.task.networks.spacing().is_some() {
            return;
        }
        let mut zeroed = self.weights.clone();
        let networks = &self.task.networks;
        networks
            .each
            .ids()
            .for_each(|network| networks.scale_output(&mut zeroed, network, T::ZERO));
        let residual = self.holdout.measure(&zeroed);
        if residual.relative <= floor(f64::EPSILON) && !self.objective.has_data() {
            (self.best, self.best_weights, self.weights) = (residual, zeroed.clone(), zeroed);
        }
    }

    /// Records the start, and says whether there is nothing to go on with.
    pub fn begin(&mut self, method: Option<Method>) -> Ending {
        let loss = self.loss();
        self.record(method, loss, Some(self.best));
        self.ending(loss, self.best).unwrap_or(Ending::Spent)
    }

    pub fn run(&mut self, stage: &Stage, mut stop: Stop, observer: &dyn Observer) -> Ending {
        let between_validations =
            match (stage.method.is_gauss_newton(), self.problem.training.tolerance) {
                (true, _) => 1,
                (false, Some(_)) => STEPS_BETWEEN_VALIDATIONS / 10,
                (false, None) => STEPS_BETWEEN_VALIDATIONS,
            };
        let mut optimizer = start_optimizer(stage, &mut self.engine, &self.weights);
        self.history.reserve(stop.most_steps);
        for step in 1..=stop.most_steps {
            let Some(loss) = optimizer.step(&mut self.engine, &mut self.weights) else { break };
            let is_last = step == stop.most_steps || !loss.is_finite() || observer.is_interrupted();
            let residual = (is_last || step % between_validations == 0).then(|| self.validate());
            let record = self.record(Some(stage.method), loss, residual);
            observer.progress(&record, step, stop.most_steps);
            let Some(residual) = residual else { continue };
            if let Some(ending) = self.ending(loss, residual) {
                return ending;
            }
            if observer.is_interrupted() {
                self.restore_best();
                self.warnings.push(INTERRUPTED.into());
                return Ending::Interrupted;
            }
            if stop.is_due(Residuals {
                training: loss.sqrt(),
                held_out: residual.absolute,
                best: self.best.relative,
            }) {
                break;
            }
        }
        Ending::Spent
    }

    /// Measures the present weights, and keeps them if they are the best so far.
    fn validate(&mut self) -> HoldoutResidual {
        let residual = self.holdout.measure(&self.weights);
        if residual.absolute < self.best.absolute
            || (self.best.absolute.is_nan() && residual.absolute.is_finite())
        {
            self.best = residual;
            self.best_weights.copy_from_slice(&self.weights);
        }
        residual
    }

    fn ending(&mut self, loss: f64, residual: HoldoutResidual) -> Option<Ending> {
        if !loss.is_finite() {
            let cause = self
                .probe(&self.weights())
                .first_not_finite(&self.task.points)
                .unwrap_or("the loss overflowed".into());
            self.warnings.push(format!("training stopped at iteration {}: {cause}", self.steps()));
            self.restore_best();
            return Some(Ending::NotFinite);
        }
        // A small residual says nothing of the fit to the data.
        let is_met = residual.relative
            <= self.problem.training.tolerance.unwrap_or(0.0).max(floor(T::EPSILON));
        (is_met && !self.objective.has_data()).then_some(Ending::Reached)
    }

    fn record(
        &mut self,
        method: Option<Method>,
        loss: f64,
        residual: Option<HoldoutResidual>,
    ) -> Record {
        let domain = &self.problem.domain;
        let record = Record {
            kr: self.kernel_if_due(),
            is_tiled: false,
            method,
            loss,
            holdout_residual: residual.map(|residual| residual.relative),
            points: self.task.points.count(),
            weights: self.weights.len(),
            time_window: domain.time().map(|axis| domain.axes[axis].high),
        };
        self.history.push(record);
        record
    }

    /// For the record that comes next.
    fn kernel_if_due(&mut self) -> Option<KernelMetrics> {
        self.problem
            .training
            .kernel_every
            .filter(|&every| self.history.len().is_multiple_of(every))?;
        let weights = self.weights();
        let probe = Probe::new(self.problem, self.trial, &self.task.networks, &weights);
        let watch = self.watch.get_or_insert_with(|| Watch::new(probe, &self.task.points));
        Some(watch.look(self.trial, &self.task.networks, &weights))
    }

    pub fn loss(&self) -> f64 {
        let mut residuals = vec![T::ZERO; self.engine.rows()];
        self.engine.evaluate(&self.weights, &mut residuals);
        self.engine.loss(&residuals)
    }

    pub fn steps(&self) -> usize {
        self.history.len() - 1
    }

    pub fn best(&self) -> HoldoutResidual {
        self.best
    }

    /// The held-out residual of the present weights over their training residual.
    pub fn overfit(&mut self) -> f64 {
        self.validate().absolute / self.loss().sqrt()
    }

    pub fn restore_best(&mut self) {
        self.weights.copy_from_slice(&self.best_weights);
    }

    pub fn weights(&self) -> Vec<f64> {
        convert(&self.weights)
    }

    pub fn probe<'b>(&'b self, weights: &'b [f64]) -> Probe<'b> {
        Probe::new(self.problem, self.trial, &self.task.networks, weights)
    }

    pub fn finish(mut self, ending: Ending) -> (Trained, Objective) {
        let loss = self.loss();
        let residual = self.validate();
        let (weights, overfit) = (self.weights(), residual.absolute / loss.sqrt());
        let course = Course {
            history: self.history,
            points: self.task.points.count(),
            loss,
            holdout_residual: residual.relative,
            join_error: 0.0,
            measurements: self.measurements,
            was_interrupted: ending == Ending::Interrupted,
            warnings: self.warnings,
        };
        let trained = Trained { networks: self.task.networks, weights, overfit, course };
        (trained, self.objective)
    }
}
