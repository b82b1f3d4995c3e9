//! Which stages run, and for how long.

mod fitting;
mod growth;

use std::ops::RangeInclusive;

use hcpinn_algebra::Float;
use hcpinn_problem::error::Result;
use hcpinn_problem::{Init, Method, Problem, Stage};

use super::optimizers::{check_size, cost};
use super::policy::{Rule, Stop, TUNING};
use super::session::{Ending, Session};
use super::{Setup, Unjudged};
use crate::Observer;
use crate::trial::Trial;

const FIRST_ORDER_STEPS: usize = 10_000;
const LBFGS_STEPS: usize = 500;
/// The defaults leave `banded` out when it would take more memory than this.
const DEFAULT_BANDED_BYTES: f64 = 400e6;

pub struct Schedule<'a, T> {
    session: Session<'a, T>,
    stages: Vec<Stage>,
    may_adapt: bool,
    /// How many times the task has grown.
    round: usize,
    /// Whether `banded` gained nothing when it last ran, so that `lm` must do the work.
    has_banded_failed: bool,
    /// The multiply-adds that are left, and those that only a hard problem may draw on.
    budget: f64,
    reserve: f64,
    /// Those that any one stage may take, whatever it was told.
    most_work: f64,
}

impl<'a, T: Float> Schedule<'a, T> {
    pub fn new(
        problem: &'a Problem,
        trial: &'a Trial,
        setup: Setup,
        is_last_resort: bool,
    ) -> Result<Self> {
        let training = &problem.training;
        let is_fresh = setup.is_fresh;
        problem.check_trainable()?;
        for stage in training.stages.as_deref().unwrap_or(&[Stage::of(Method::LevenbergMarquardt)])
        {
            check_size::<T>(
                stage.method,
                setup.weights.len(),
                setup.points.count() * problem.residuals.len(),
                training.budget,
            )?;
        }
        let is_determined = problem
            .floating_unknown(setup.measurements.iter().map(|measured| measured.unknown))
            .is_none();
        let mut session = Session::<T>::new(problem, trial, setup, fitting::first_weight(problem))?;
        let stages = training.stages.clone().unwrap_or_else(|| default_stages(&mut session));
        stages
            .iter()
            .try_for_each(|stage| cost(stage.method, &session.engine, training.budget).map(drop))?;
        if is_fresh && problem.network.init == Init::Auto && !stages.is_empty() {
            session.try_a_alone();
        }
        let may_adapt =
            training.adapt && training.stages.is_none() && stages.len() > 1 && is_determined;
        let budget = if problem.domain.dimension() <= 2 {
            TUNING.budget
        } else {
            TUNING.budget_with_more_inputs
        };
        Ok(Self {
            session,
            stages,
            may_adapt,
            round: 0,
            has_banded_failed: false,
            budget: training.budget.effort * budget,
            reserve: if is_last_resort { training.budget.effort * TUNING.reserve } else { 0.0 },
            most_work: f64::INFINITY,
        })
    }

    /// Takes no more than about this many multiply-adds, shared among the stages.
    pub fn cut_short(&mut self, work: f64) {
        if self.stages.is_empty() {
            self.stages = default_stages(&mut self.session);
        }
        self.may_adapt = false;
        self.most_work = work / self.stages.len() as f64;
    }

    pub fn train(mut self, observer: &dyn Observer) -> Unjudged<'a> {
        let mut ending = self.session.begin(self.stages.first().map(|stage| stage.method));
        if ending == Ending::Spent {
            ending = self.approach_data(observer);
        }
        if ending == Ending::Spent {
            ending = if self.may_adapt { self.run_and_grow(observer) } else { self.run(observer) };
        }
        let problem = self.session.problem;
        let trial = self.session.trial;
        let (trained, objective) = self.session.finish(ending);
        Unjudged { problem, trial, trained, objective }
    }

    /// Runs the stages once.
    fn run(&mut self, observer: &dyn Observer) -> Ending {
        for index in 0..self.stages.len() {
            let stage = self.stages[index];
            let next = self.stages.get(index + 1).map(|next| next.method);
            let (rule, steps) = self.rule(&stage, next);
            let before = self.session.best().absolute;
            let ending = self.run_stage(&stage, rule, steps, observer);
            if stage.method == Method::Banded {
                self.has_banded_failed = 4.0 * self.session.best().absolute > before;
            }
            if ending != Ending::Spent {
                return ending;
            }
            // While the answer is still rough, `banded` would only fit too few points better.
            let too_few = if self.session.best().relative > TUNING.rough {
                TUNING.overfit
            } else {
                TUNING.clear_overfit
            };
            if next.is_some() && self.may_add_points() && self.session.overfit() > too_few {
                break;
            }
            // Gauss–Newton never ends worse than it has been. The others end where they were told to.
            if stage.method == Method::Banded
                || (stage.method == Method::LevenbergMarquardt && next.is_none())
            {
                self.session.restore_best();
            }
        }
        Ending::Spent
    }

    fn run_stage(
        &mut self,
        stage: &Stage,
        rule: Rule,
        steps: usize,
        observer: &dyn Observer,
    ) -> Ending {
        let before = self.session.steps();
        let work = self.work(stage.method);
        let stop = Stop::new(
            rule,
            steps.min((self.most_work / work) as usize),
            self.may_add_points(),
            T::EPSILON,
        );
        let ending = self.session.run(stage, stop, observer);
        self.budget -= (self.session.steps() - before) as f64 * work;
        ending
    }

    /// When a stage ends, and after how many steps at most.
    fn rule(&self, stage: &Stage, next: Option<Method>) -> (Rule, usize) {
        let affordable = |share: f64, steps: RangeInclusive<usize>| {
            let (fewest, most) = steps.into_inner();
            ((share * self.budget / self.work(stage.method)) as usize)
                .clamp(if self.round == 0 { fewest } else { 1 }, most)
        };
        match (stage.steps, stage.method, next) {
            (Some(steps), ..) => (Rule::Fixed, steps),
            (_, Method::Adam | Method::Sgd, _) => (Rule::Fixed, FIRST_ORDER_STEPS),
            (_, Method::Lbfgs, _) => (Rule::Fixed, LBFGS_STEPS),
            (_, Method::LevenbergMarquardt, Some(Method::Banded)) if self.has_banded_failed => {
                (Rule::HandOver { has_banded_failed: true }, affordable(0.7, TUNING.lm_steps))
            }
            (_, Method::LevenbergMarquardt, Some(Method::Banded)) => {
                (Rule::HandOver { has_banded_failed: false }, affordable(0.25, TUNING.lm_steps))
            }
            (_, Method::LevenbergMarquardt, _) => (Rule::Descend, affordable(1.0, TUNING.lm_steps)),
            (_, Method::Banded, _) => (Rule::LastDigits, affordable(1.0, TUNING.banded_steps)),
        }
    }

    fn work(&self, method: Method) -> f64 {
        cost(method, &self.session.engine, self.session.problem.training.budget)
            .map_or(f64::INFINITY, |cost| cost.work)
    }
}

fn default_stages<T: Float>(session: &mut Session<T>) -> Vec<Stage> {
    let mut stages = vec![Stage::of(Method::LevenbergMarquardt)];
    if cost(Method::Banded, &session.engine, session.problem.training.budget)
        .is_ok_and(|cost| cost.bytes <= DEFAULT_BANDED_BYTES)
    {
        stages.push(Stage::of(Method::Banded));
    } else {
        let warning = "only `lm` ran, as the Jacobian is too large for `banded`; \
            a smaller network or fewer points would reach more digits sooner";
        session.warnings.push(warning.into());
    }
    stages
}
