//! Which stages run, for how long, and what is tried when they stall.
//!
//! Budgets are counted in multiply-adds, never in seconds, so that every machine takes the same
//! steps.

use super::history::Observer;
use super::judge::judge;
use super::optimizers::cost;
use super::session::{Ending, Session};
use super::stop::{CLEAR_OVERFIT, OVERFIT, Rule, Stop, goal};
use super::{Setup, Solution};
use crate::engine::Architecture;
use crate::error::Result;
use crate::linalg::Float;
use crate::problem::{Init, Method, PointSource, Problem, Stage};
use crate::trial::Trial;

/// The multiply-adds that Gauss–Newton may spend, in up to two dimensions and in more: a few
/// seconds on two cores.
const BUDGETS: (f64, f64) = (9e10, 1.5e11);
const FIRST_ORDER_STEPS: usize = 10_000;
const LBFGS_STEPS: usize = 500;
/// A Gauss–Newton stage is allowed steps by the budget, within these bounds.
const LM_STEPS: (usize, usize) = (100, 1500);
const BANDED_STEPS: (usize, usize) = (30, 200);
/// The defaults leave `banded` out when it would take more memory than this.
const DEFAULT_BANDED_BYTES: f64 = 400e6;
/// Growing is worth it while the budget has this many `banded` steps left at the new size.
const STEPS_WORTH_GROWING: f64 = 14.0;
/// A wider network must cut the held-out residual this many times, or no wider one is tried.
const GAIN_WORTH_WIDENING: f64 = 4.0;
const MOST_ROUNDS: usize = 8;

pub struct Schedule<'a, T> {
    session: Session<'a, T>,
    stages: Vec<Stage>,
    may_adapt: bool,
    /// The multiply-adds that are left.
    budget: f64,
    /// Those that any one stage may take, whatever it was told.
    most_work: f64,
}

impl<'a, T: Float> Schedule<'a, T> {
    pub fn new(problem: &'a Problem, trial: &'a Trial, setup: Setup) -> Result<Self> {
        let (training, is_fresh) = (&problem.training, setup.is_fresh);
        problem.check_trainable()?;
        let mut session = Session::<T>::new(problem, trial, setup)?;
        let stages = training.stages.clone().unwrap_or_else(|| default_stages(&mut session));
        stages.iter().try_for_each(|stage| cost(stage.method, &session.engine).map(drop))?;
        if is_fresh && problem.network.init == Init::Auto && !stages.is_empty() {
            session.try_a_alone();
        }
        let may_adapt = training.adapt && training.stages.is_none() && stages.len() > 1;
        let budget = if problem.domain.dimension() <= 2 { BUDGETS.0 } else { BUDGETS.1 };
        Ok(Self { session, stages, may_adapt, budget, most_work: f64::INFINITY })
    }

    /// Takes no more than about this many multiply-adds, shared among the stages.
    pub fn cut_short(&mut self, work: f64) {
        if self.stages.is_empty() {
            self.stages = default_stages(&mut self.session);
        }
        self.may_adapt = false;
        self.most_work = work / self.stages.len() as f64;
    }

    pub fn solve(mut self, observer: &dyn Observer) -> Solution {
        let ending = match self.session.begin(self.stages.first().map(|stage| stage.method)) {
            Ending::Spent if self.may_adapt => self.run_and_grow(observer),
            Ending::Spent => self.run(0, observer),
            ending => ending,
        };
        let (problem, trial) = (self.session.problem, self.session.trial);
        let trained = self.session.finish(ending);
        Solution { judgement: judge(problem, trial, &trained), trained }
    }

    /// Runs the stages once.
    fn run(&mut self, round: usize, observer: &dyn Observer) -> Ending {
        for index in 0..self.stages.len() {
            let (stage, next) =
                (self.stages[index], self.stages.get(index + 1).map(|next| next.method));
            let before = self.session.steps();
            let ending = self.session.run(&stage, self.stop(&stage, next, round), observer);
            self.budget -= (self.session.steps() - before) as f64 * self.work(stage.method);
            if ending != Ending::Spent {
                return ending;
            }
            if next.is_some()
                && self.may_add_points(round)
                && self.session.overfit() > CLEAR_OVERFIT
            {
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

    /// Runs the stages, and while they stall short of the goal, again with more points or neurons.
    fn run_and_grow(&mut self, observer: &dyn Observer) -> Ending {
        let problem = self.session.problem;
        let mut before_widening = f64::INFINITY;
        for round in 0..MOST_ROUNDS {
            let ending = self.run(round, observer);
            if ending != Ending::Spent {
                return ending;
            }
            let (best, points) = (self.session.best().relative, self.session.engine.points());
            let may_widen =
                problem.network.hidden.is_none() && GAIN_WORTH_WIDENING * best < before_widening;
            let (architecture, count) = if best < goal(T::EPSILON) {
                break;
            } else if self.may_add_points(round) && self.session.overfit() > OVERFIT {
                (self.session.architecture.clone(), 2 * points)
            } else if may_widen && self.can_afford(round, 3.5) {
                before_widening = best;
                (widened(&self.session.architecture), points * 3 / 2)
            } else {
                break;
            };
            let is_free = matches!(problem.training.points, PointSource::Auto);
            self.session.grow(
                architecture,
                is_free.then(|| problem.training.sampling.points(&problem.domain, count)),
            );
        }
        self.session.restore_best();
        Ending::Spent
    }

    fn stop(&self, stage: &Stage, next: Option<Method>, round: usize) -> Stop {
        let affordable = |share: f64, (fewest, most): (usize, usize)| {
            ((share * self.budget / self.work(stage.method)) as usize)
                .clamp(if round == 0 { fewest } else { 1 }, most)
        };
        let (rule, steps) = match (stage.steps, stage.method, next) {
            (Some(steps), ..) => (Rule::Fixed, steps),
            (_, Method::Adam | Method::Sgd, _) => (Rule::Fixed, FIRST_ORDER_STEPS),
            (_, Method::Lbfgs, _) => (Rule::Fixed, LBFGS_STEPS),
            (_, Method::LevenbergMarquardt, Some(Method::Banded)) => {
                (Rule::HandOver, affordable(0.25, LM_STEPS))
            }
            (_, Method::LevenbergMarquardt, _) => (Rule::Descend, affordable(1.0, LM_STEPS)),
            (_, Method::Banded, _) => (Rule::Polish, affordable(1.0, BANDED_STEPS)),
        };
        let steps = steps.min((self.most_work / self.work(stage.method)) as usize);
        Stop::new(rule, steps, self.may_add_points(round), T::EPSILON)
    }

    fn work(&self, method: Method) -> f64 {
        cost(method, &self.session.engine).map_or(f64::INFINITY, |cost| cost.work)
    }

    fn may_add_points(&self, round: usize) -> bool {
        self.may_adapt
            && matches!(self.session.problem.training.points, PointSource::Auto)
            && self.can_afford(round, 2.0)
    }

    /// Whether another round fits, if its steps cost this many times more.
    fn can_afford(&self, round: usize, growth: f64) -> bool {
        round + 1 < MOST_ROUNDS
            && self.budget > STEPS_WORTH_GROWING * growth * self.work(Method::Banded)
    }
}

fn default_stages<T: Float>(session: &mut Session<T>) -> Vec<Stage> {
    let mut stages = vec![Stage::of(Method::LevenbergMarquardt)];
    if cost(Method::Banded, &session.engine).is_ok_and(|cost| cost.bytes <= DEFAULT_BANDED_BYTES) {
        stages.push(Stage::of(Method::Banded));
    } else {
        let warning = "only `lm` ran, as the Jacobian is too large for `banded`; \
            a smaller network or fewer points would reach more digits sooner";
        session.warnings.push(warning.into());
    }
    stages
}

fn widened(architecture: &Architecture) -> Architecture {
    let hidden: Vec<usize> =
        architecture.hidden().iter().map(|width| width + width.div_ceil(3)).collect();
    Architecture::new(architecture.sizes[0], &hidden, architecture.activation)
}
