//! The training loop: one network on one set of points, with its history and its best iterate.

use super::history::{Observer, Record};
use super::holdout::{Holdout, Measure};
use super::judge::Probe;
use super::optimizers::{mean_square, start_optimizer};
use super::stop::{Standing, Stop, floor};
use super::{Setup, Trained};
use crate::engine::{Architecture, Engine, Plan};
use crate::error::{Error, Result};
use crate::linalg::Float;
use crate::points::Points;
use crate::problem::{Method, Problem, Stage, sampling};
use crate::trial::Trial;

const HELD_OUT_POINTS: usize = 1024;
/// A first-order step costs less than a look at the held-out points, so those are rarer.
const STEPS_BETWEEN_LOOKS: usize = 100;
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

pub struct Session<'a, T> {
    pub problem: &'a Problem,
    pub trial: &'a Trial,
    plan: Plan,
    pub architecture: Architecture,
    pub engine: Engine<T>,
    points: Points,
    holdout: Holdout<T>,
    weights: Vec<T>,
    best: (Measure, Vec<T>),
    history: Vec<Record>,
    pub warnings: Vec<String>,
}

fn narrow<T: Float>(weights: &[f64]) -> Vec<T> {
    weights.iter().map(|&weight| T::from_f64(weight)).collect()
}

impl<'a, T: Float> Session<'a, T> {
    pub fn new(problem: &'a Problem, trial: &'a Trial, setup: Setup) -> Result<Self> {
        let Setup { architecture, weights, points, .. } = setup;
        let plan = Plan::for_training(problem.graph(), trial, trial.residual(problem));
        if points.count() * plan.numbers_per_point() > MOST_NUMBERS {
            let message = format!("{} points are too many for this equation", points.count());
            return Err(Error::input(message)
                .help(format!("use at most {}", MOST_NUMBERS / plan.numbers_per_point())));
        }
        let engine = Engine::new(&architecture, plan.clone(), &points);
        let mut holdout = Holdout::new(
            problem,
            trial,
            &architecture,
            &sampling::held_out(&problem.domain, HELD_OUT_POINTS),
        );
        let weights = narrow(&weights);
        let best = (holdout.measure(&weights), weights.clone());
        let (history, warnings) = (Vec::new(), problem.warnings());
        Ok(Self {
            problem,
            trial,
            plan,
            architecture,
            engine,
            points,
            holdout,
            weights,
            best,
            history,
            warnings,
        })
    }

    /// Silences the network if A alone solves the equation, which training would only creep up on.
    pub fn try_a_alone(&mut self) {
        let mut silent = self.weights.clone();
        silent[self.architecture.output_layer().all()].fill(T::ZERO);
        let measure = self.holdout.measure(&silent);
        if measure.relative <= floor(f64::EPSILON) {
            (self.best, self.weights) = ((measure, silent.clone()), silent);
        }
    }

    /// Records the start, and says whether there is nothing to go on with.
    pub fn begin(&mut self, method: Option<Method>) -> Ending {
        let loss = self.loss();
        self.record(method, loss, Some(self.best.0));
        self.ending(loss, self.best.0).unwrap_or(Ending::Spent)
    }

    pub fn run(&mut self, stage: &Stage, mut stop: Stop, observer: &dyn Observer) -> Ending {
        let is_gauss_newton = matches!(stage.method, Method::LevenbergMarquardt | Method::Banded);
        let between_looks = match (is_gauss_newton, self.problem.training.tolerance) {
            (true, _) => 1,
            (false, Some(_)) => STEPS_BETWEEN_LOOKS / 10,
            (false, None) => STEPS_BETWEEN_LOOKS,
        };
        let mut optimizer = start_optimizer(stage, &mut self.engine, &self.weights);
        self.history.reserve(stop.most_steps);
        for step in 1..=stop.most_steps {
            let Some(loss) = optimizer.step(&mut self.engine, &mut self.weights) else { break };
            let is_last = step == stop.most_steps || !loss.is_finite() || observer.is_interrupted();
            let measure = (is_last || step % between_looks == 0).then(|| self.look());
            let record = self.record(Some(stage.method), loss, measure);
            observer.progress(&record, step, stop.most_steps);
            let Some(measure) = measure else { continue };
            if let Some(ending) = self.ending(loss, measure) {
                return ending;
            }
            if observer.is_interrupted() {
                self.restore_best();
                self.warnings.push("interrupted; the best model so far was saved".into());
                return Ending::Interrupted;
            }
            if stop.is_due(Standing {
                training: loss.sqrt(),
                held_out: measure.absolute,
                best: self.best.0.relative,
            }) {
                break;
            }
        }
        Ending::Spent
    }

    /// Measures the present weights, and keeps them if they are the best so far.
    fn look(&mut self) -> Measure {
        let measure = self.holdout.measure(&self.weights);
        if measure.absolute < self.best.0.absolute
            || (self.best.0.absolute.is_nan() && measure.absolute.is_finite())
        {
            self.best.0 = measure;
            self.best.1.copy_from_slice(&self.weights);
        }
        measure
    }

    fn ending(&mut self, loss: f64, measure: Measure) -> Option<Ending> {
        if !loss.is_finite() {
            let weights = self.weights_as_f64();
            let probe = Probe::new(self.problem, self.trial, &self.architecture, &weights);
            let cause =
                probe.first_not_finite(&self.points).unwrap_or("the loss overflowed".into());
            self.warnings
                .push(format!("training stopped at iteration {}: {cause}", self.history.len() - 1));
            self.restore_best();
            Some(Ending::NotFinite)
        } else if measure.relative
            <= self.problem.training.tolerance.unwrap_or(0.0).max(floor(T::EPSILON))
        {
            Some(Ending::Reached)
        } else {
            None
        }
    }

    fn record(&mut self, method: Option<Method>, loss: f64, measure: Option<Measure>) -> Record {
        let holdout_residual = measure.map(|measure| measure.relative);
        let record = Record {
            method,
            loss,
            holdout_residual,
            points: self.points.count(),
            weights: self.weights.len(),
        };
        self.history.push(record);
        record
    }

    pub fn loss(&self) -> f64 {
        let mut residuals = vec![T::ZERO; self.points.count()];
        self.engine.evaluate(&self.weights, &mut residuals);
        mean_square(&residuals)
    }

    pub fn steps(&self) -> usize {
        self.history.len() - 1
    }

    pub fn best(&self) -> Measure {
        self.best.0
    }

    /// The held-out residual of the present weights over their training residual.
    pub fn overfit(&mut self) -> f64 {
        self.look().absolute / self.loss().sqrt()
    }

    pub fn restore_best(&mut self) {
        self.weights.copy_from_slice(&self.best.1);
    }

    fn weights_as_f64(&self) -> Vec<f64> {
        self.weights.iter().map(|weight| weight.to_f64()).collect()
    }

    /// Goes on from the best weights, with a network at least as wide, and other points if given.
    pub fn grow(&mut self, architecture: Architecture, points: Option<Points>) {
        self.restore_best();
        let points = points.unwrap_or_else(|| self.points.clone());
        let (init, seed) = (
            self.problem.network.init,
            self.problem.training.seed.wrapping_add(self.history.len() as u64),
        );
        self.weights = narrow(&super::init::widen(
            &self.architecture,
            &self.weights_as_f64(),
            &architecture,
            init,
            seed,
        ));
        self.best.1 = self.weights.clone();
        self.engine = Engine::new(&architecture, self.plan.clone(), &points);
        let held_out = sampling::held_out(&self.problem.domain, HELD_OUT_POINTS);
        self.holdout = Holdout::new(self.problem, self.trial, &architecture, &held_out);
        (self.architecture, self.points) = (architecture, points);
    }

    pub fn finish(mut self, ending: Ending) -> Trained {
        Trained {
            weights: self.weights_as_f64(),
            points: self.points.count(),
            loss: self.loss(),
            overfit: self.overfit(),
            holdout_residual: self.holdout.measure(&self.weights).relative,
            was_interrupted: ending == Ending::Interrupted,
            architecture: self.architecture,
            history: self.history,
            warnings: self.warnings,
        }
    }
}
