//! Runs the stages again with more points or more neurons, as the policy says.

use hcpinn_algebra::Float;
use hcpinn_problem::ids::{Id, NetworkId};
use hcpinn_problem::{Method, PointSource};

use super::Schedule;
use crate::Observer;
use crate::train::policy::{self, Action, Halving, Round, TUNING};
use crate::train::session::Ending;
use crate::train::{init, refine};

impl<T: Float> Schedule<'_, T> {
    pub(super) fn run_and_grow(&mut self, observer: &dyn Observer) -> Ending {
        let mut halving = Halving::START;
        let mut before_widening = f64::INFINITY;
        loop {
            let ending = self.run(observer);
            if ending != Ending::Spent {
                return ending;
            }
            let best = self.session.best();
            halving = halving.after(best.relative);
            // Under the misfit to the data, a smaller residual changes nothing.
            let goal = policy::goal(T::EPSILON)
                .max(f64::from(self.session.objective.has_data()) * best.absolute.min(1e-4) / 10.0);
            let round = Round {
                best: best.relative,
                goal,
                before_widening,
                idle: halving.idle,
                may_add_points: self.may_add_points(),
                may_widen: self.may_widen(),
                overfit: self.session.overfit(),
            };
            match policy::next(round) {
                Action::Finish => break,
                Action::AddPoints => self.grow(false),
                Action::Widen => {
                    before_widening = best.relative;
                    self.grow(true);
                }
            }
            self.round += 1;
            // A hard problem's round gets a hundred steps.
            let drawn =
                (100.0 * self.work(Method::Banded) - self.budget).clamp(0.0, self.open_reserve());
            self.budget += drawn;
            self.reserve -= drawn;
        }
        self.session.restore_best();
        Ending::Spent
    }

    /// Goes on from the best weights, with more points if those are ours to choose.
    fn grow(&mut self, widen: bool) {
        let problem = self.session.problem;
        let mut task = self.session.task().clone();
        if matches!(problem.training.points, PointSource::Auto) {
            // The latest weights show best where the points let the residual slip through.
            let weights = self.session.weights();
            task.points.append(&refine::where_residual_is_large(
                self.session.probe(&weights),
                &problem.domain,
                task.points.count() / 2,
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

    fn open_reserve(&self) -> f64 {
        if self.session.best().relative > TUNING.hard.max(1e3 * T::EPSILON) {
            self.reserve
        } else {
            0.0
        }
    }

    pub(super) fn may_add_points(&self) -> bool {
        let task = self.session.task();
        self.may_adapt
            && matches!(self.session.problem.training.points, PointSource::Auto)
            && self.can_afford(2.0)
            && task.points.count()
                < TUNING.most_points_per_weight * task.networks.weights_of(NetworkId::FIRST).len()
    }

    fn may_widen(&self) -> bool {
        self.session.problem.network.hidden.is_none() && self.can_afford(3.5)
    }

    /// Whether another round fits, if its steps cost this many times more.
    fn can_afford(&self, growth: f64) -> bool {
        self.round + 1 < TUNING.most_rounds
            && self.budget + self.open_reserve()
                > TUNING.steps_worth_growing * growth * self.work(Method::Banded)
    }
}
