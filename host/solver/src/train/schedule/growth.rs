//! What is tried when the stages stall short of the goal: more points, a third layer, a growing
//! time window, more neurons.

use hcpinn_algebra::Float;
use hcpinn_problem::ids::{Id, NetworkId};
use hcpinn_problem::{Method, PointSource};

use super::Schedule;
use crate::train::history::Observer;
use crate::train::holdout::Measure;
use crate::train::session::{Ending, Task};
use crate::train::setup::drawn;
use crate::train::stop::{OVERFIT, PLATEAU, goal};
use crate::train::{init, refine};

/// The further multiply-adds for a problem that stays above `HARD`: under a minute on two cores.
pub(super) const RESERVE: f64 = 1e12;
const HARD: f64 = 1e-6;
/// A first round that ends above this has found nothing to keep, and the problem needs a deeper network.
const FAR: f64 = 1e-2;
/// Growing is worth it while the budget has this many `banded` steps left at the new size.
const STEPS_WORTH_GROWING: f64 = 14.0;
/// A hard problem's round gets this many.
const STEPS_OF_A_ROUND: f64 = 100.0;
/// A wider network must cut the held-out residual this many times, or no wider one is tried.
const GAIN_WORTH_WIDENING: f64 = 4.0;
const MOST_ROUNDS: usize = 16;
/// How many rounds in a row may fail to halve the residual: on a plateau, and below it.
const IDLE_ON_A_PLATEAU: usize = 5;
const IDLE_BELOW_IT: usize = 2;
/// With this many points for each weight, what a network lacks is neurons.
const MOST_POINTS_PER_WEIGHT: usize = 6;
/// Each step of growth adds this share of points.
const MORE_POINTS: f64 = 0.5;

/// A task, its best weights, and their held-out residual.
pub(super) type Attempt = (Task, Vec<f64>, f64);

impl<T: Float> Schedule<'_, T> {
    /// Runs the stages, and again after each step of growth.
    pub(super) fn run_and_grow(&mut self, observer: &dyn Observer) -> Ending {
        let ending = self.rounds(observer);
        if ending == Ending::Spent {
            self.session.restore_best();
        }
        let is_no_better = |attempt: &Attempt| {
            self.session.best().relative > attempt.2 || self.session.best().relative.is_nan()
        };
        if let Some((task, weights, _)) = self.aside.take().filter(is_no_better) {
            self.session.switch(task, &weights);
        }
        ending
    }

    fn rounds(&mut self, observer: &dyn Observer) -> Ending {
        let mut before_widening = f64::INFINITY;
        let mut may_use_windows = self.may_use_windows();
        let mut mark = f64::INFINITY;
        let mut idle = 0;
        loop {
            let ending = self.run(observer);
            let Measure { absolute, relative: best } = self.session.best();
            (mark, idle) = if best < mark / 2.0 { (best, 0) } else { (mark, idle + 1) };
            // Under the misfit to the data, a smaller residual changes nothing.
            let goal = goal(T::EPSILON).max(if self.session.objective.has_data() {
                absolute.min(1e-4) / 10.0
            } else {
                0.0
            });
            if ending != Ending::Spent
                || best < goal
                || idle == if best > PLATEAU { IDLE_ON_A_PLATEAU } else { IDLE_BELOW_IT }
            {
                return ending;
            }

            // On a false minimum, the residual slips between any number of points.
            let is_stuck = may_use_windows && best > PLATEAU && idle > 2;
            if self.may_add_points() && self.session.overfit() > OVERFIT && !is_stuck {
                self.grow(false);
                if self.round == 0 && best > FAR && self.may_widen() {
                    self.start_afresh(1);
                }
            } else if may_use_windows && best > PLATEAU && (self.round == 0 || idle > 0) {
                may_use_windows = false;
                let ending = self.train_on_windows(observer);
                if ending != Ending::Spent {
                    return ending;
                }
                (mark, idle) = (f64::INFINITY, 0);
            } else if self.may_widen() && GAIN_WORTH_WIDENING * best < before_widening {
                before_widening = best;
                self.grow(true);
            } else {
                return ending;
            }
            self.round += 1;
            self.draw_on_reserve(STEPS_OF_A_ROUND * self.work(Method::Banded));
        }
    }

    /// Sets the best weights aside, and draws new ones for a network with this many more layers.
    pub(super) fn start_afresh(&mut self, more_layers: usize) {
        self.session.restore_best();
        let task = self.session.task().clone();
        let best = self.session.best().relative;
        if self.aside.as_ref().is_none_or(|earlier| best < earlier.2) {
            self.aside = Some((task.clone(), self.session.weights(), best));
        }
        let hidden = task.networks.hidden();
        let (networks, weights) = drawn(
            self.session.problem,
            self.session.trial,
            &[hidden, &hidden[..more_layers]].concat(),
        );
        self.session.switch(Task { networks, ..task }, &weights);
    }

    /// Goes on from the best weights, with more points if those are ours to choose.
    pub(super) fn grow(&mut self, widen: bool) {
        let problem = self.session.problem;
        let mut task = self.session.task().clone();
        if matches!(problem.training.points, PointSource::Auto) {
            // The latest weights show best where the points let the residual slip through.
            let weights = self.session.weights();
            let count = (MORE_POINTS * task.points.count() as f64) as usize;
            task.points.append(&refine::where_residual_is_large(
                self.session.probe(&weights),
                &task.domain,
                count,
                self.session.steps(),
            ));
            task.held_out_points = task.held_out_points.max(3 * task.points.count());
        }
        self.session.restore_best();
        let mut weights = self.session.weights();
        if widen {
            let wider = task.networks.with_hidden(&Vec::from_iter(
                task.networks.hidden().iter().map(|width| width + width.div_ceil(3)),
            ));
            let seed = problem.training.seed.wrapping_add(self.session.steps() as u64 + 1);
            weights = init::widen(&task.networks, &weights, &wider, problem.network.init, seed);
            task.networks = wider;
        }
        self.session.switch(task, &weights);
    }

    fn is_hard(&self) -> bool {
        self.session.best().relative > HARD.max(1e3 * T::EPSILON)
    }

    /// Tops the budget up to this much, if the problem is hard.
    pub(super) fn draw_on_reserve(&mut self, wanted: f64) {
        let drawn =
            if self.is_hard() { (wanted - self.budget).clamp(0.0, self.reserve) } else { 0.0 };
        (self.budget, self.reserve) = (self.budget + drawn, self.reserve - drawn);
    }

    pub(super) fn may_add_points(&self) -> bool {
        self.may_adapt
            && matches!(self.session.problem.training.points, PointSource::Auto)
            && self.can_afford(2.0)
            && self.session.task().points.count()
                < MOST_POINTS_PER_WEIGHT
                    * self.session.task().networks.weights_of(NetworkId::FIRST).len()
    }

    pub(super) fn may_widen(&self) -> bool {
        self.session.problem.network.hidden.is_none() && self.can_afford(3.5)
    }

    /// Whether another round fits, if its steps cost this many times more.
    fn can_afford(&self, growth: f64) -> bool {
        let left = self.budget + if self.is_hard() { self.reserve } else { 0.0 };
        self.round + 1 < MOST_ROUNDS
            && left > STEPS_WORTH_GROWING * growth * self.work(Method::Banded)
    }
}
