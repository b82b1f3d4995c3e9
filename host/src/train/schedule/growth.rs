//! What is tried when the stages stall short of the goal: more points, a growing time window, more neurons.

use super::Schedule;
use crate::linalg::Float;
use crate::problem::{Method, PointSource};
use crate::train::history::Observer;
use crate::train::session::Ending;
use crate::train::stop::{OVERFIT, PLATEAU, goal};
use crate::train::{init, refine};

/// The further multiply-adds for a problem that stays above `HARD`: under a minute on two cores.
pub(super) const RESERVE: f64 = 1e12;
const HARD: f64 = 1e-7;
/// Growing is worth it while the budget has this many `banded` steps left at the new size.
const STEPS_WORTH_GROWING: f64 = 14.0;
/// A hard problem's round gets this many.
const STEPS_OF_A_ROUND: f64 = 100.0;
/// A wider network must cut the held-out residual this many times, or no wider one is tried.
const GAIN_WORTH_WIDENING: f64 = 4.0;
const MOST_ROUNDS: usize = 12;

impl<T: Float> Schedule<'_, T> {
    /// Runs the stages, and again after each step of growth.
    pub(super) fn run_and_grow(&mut self, observer: &dyn Observer) -> Ending {
        let (mut before_widening, mut may_march) = (f64::INFINITY, self.may_march());
        loop {
            let mut ending = self.run(observer);
            let best = self.session.best().relative;
            if ending != Ending::Spent {
                return ending;
            }
            if best < goal(T::EPSILON) {
                break;
            }

            if self.may_add_points() && self.session.overfit() > OVERFIT {
                self.grow(false, 1.0);
            } else if may_march && best > PLATEAU {
                (may_march, ending) = (false, self.march(observer));
                if ending != Ending::Spent {
                    return ending;
                }
            } else if self.may_widen() && GAIN_WORTH_WIDENING * best < before_widening {
                before_widening = best;
                self.grow(true, 0.5);
            } else {
                break;
            }
            self.round += 1;
            self.draw_on_reserve(STEPS_OF_A_ROUND * self.work(Method::Banded));
        }
        self.session.restore_best();
        Ending::Spent
    }

    /// Goes on from the best weights, with this share more points, if those are ours to choose.
    pub(super) fn grow(&mut self, widen: bool, more_points: f64) {
        let (problem, mut task) = (self.session.problem, self.session.task().clone());
        if matches!(problem.training.points, PointSource::Auto) {
            // The latest weights show best where the points let the residual slip through.
            let (weights, count) =
                (self.session.weights(), (more_points * task.points.count() as f64) as usize);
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
