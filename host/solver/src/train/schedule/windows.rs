//! Trains on a time window that grows, which leads past the false minima of an initial-value problem.

use hcpinn_algebra::Float;
use hcpinn_problem::{Method, PointSource, Stage};

use super::Schedule;
use crate::train::history::Observer;
use crate::train::session::{Ending, Task};
use crate::train::stop::{OVERFIT, Rule};

struct Window {
    /// Strides are shares of the whole time.
    first_stride: f64,
    shortest_stride: f64,
    /// The held-out residual that a window is trained to, and the one with which it passes.
    aimed_residual: f64,
    passing_residual: f64,
    most_steps: usize,
    /// A window that took fewer is followed by a longer stride.
    easy_steps: usize,
}

const WINDOW: Window = Window {
    first_stride: 1.0 / 16.0,
    shortest_stride: 1.0 / 256.0,
    aimed_residual: 1e-4,
    passing_residual: 1e-3,
    most_steps: 120,
    easy_steps: 20,
};

const MOST_WINDOWS: usize = 200;

impl<T: Float> Schedule<'_, T> {
    pub(super) fn may_use_windows(&self) -> bool {
        let problem = self.session.problem;
        let has_own_points = matches!(problem.training.points, PointSource::File(_));
        problem.evolution_axis().is_some_and(|axis| !problem.domain.is_shaped(axis))
            && !has_own_points
            && !self.session.objective.has_data()
    }

    /// Starts afresh, and ends on the whole time.
    pub(super) fn train_on_windows(&mut self, observer: &dyn Observer) -> Ending {
        self.start_afresh(0);
        // The points that were added for the stalled attempt go with it.
        let mut weights = self.session.weights();
        let base = self.session.first_points();
        self.session.switch(
            Task {
                points: self.session.task().points.clone().first(base),
                ..self.session.task().clone()
            },
            &weights,
        );
        let mut reached = 0.0;
        let mut stride = WINDOW.first_stride;
        let mut has_failed = false;
        let mut ending = Ending::Spent;
        for _ in 0..MOST_WINDOWS {
            let end = f64::min(reached + stride, 1.0);
            let before = self.session.steps();
            self.session.switch(self.window(end), &weights);
            self.draw_on_reserve(WINDOW.most_steps as f64 * self.work(Method::LevenbergMarquardt));
            ending = self.run_stage(
                &Stage::of(Method::LevenbergMarquardt),
                Rule::Approach(WINDOW.aimed_residual),
                WINDOW.most_steps,
                observer,
            );
            if matches!(ending, Ending::NotFinite | Ending::Interrupted) {
                break;
            }
            let has_passed = self.session.best().relative < WINDOW.passing_residual;
            if has_passed {
                self.session.restore_best();
                (reached, weights) = (end, self.session.weights());
                stride *= if self.session.steps() - before < WINDOW.easy_steps { 1.5 } else { 1.0 };
            } else if reached == 0.0 && has_failed {
                // What cannot even start has another trouble.
                break;
            } else if self.may_add_points() && self.session.overfit() > OVERFIT {
                self.grow(false);
            } else if has_failed && self.may_widen() {
                self.grow(true);
                weights = self.session.weights();
            } else {
                stride /= 2.0;
            }
            has_failed = !has_passed && !has_failed;
            if reached == 1.0
                || stride < WINDOW.shortest_stride
                || self.budget + self.reserve <= 0.0
            {
                break;
            }
        }
        self.session.switch(self.window(1.0), &weights);

        if ending == Ending::Reached { Ending::Spent } else { ending }
    }

    /// The present task, on this share of the time. The points that were added stay where they are.
    fn window(&self, share: f64) -> Task {
        let whole = &self.session.problem.domain;
        let mut task = self.session.task().clone();
        let Some(axis) = whole.time() else { return task };
        let base = self.session.first_points();
        let end = whole.axes[axis].at(share);
        let added =
            task.points.filter(|index| index >= base && task.points.point(index)[axis] < end);
        task.domain.axes[axis].high = end;
        task.points = self.session.problem.training.sampling.points(&task.domain, base);
        task.points.append(&added);
        task
    }
}
