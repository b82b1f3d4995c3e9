//! Trains on a time window that grows, which leads past the false minima of an initial-value problem.

use super::Schedule;
use crate::linalg::Float;
use crate::problem::{Method, PointSource, Stage};
use crate::train::history::Observer;
use crate::train::session::{Ending, Task};

use crate::train::stop::{OVERFIT, Rule};

/// The first stride, and the shortest, as shares of the whole time.
const STRIDES: (f64, f64) = (1.0 / 16.0, 1.0 / 256.0);
/// A window is trained to the first held-out residual, and passes with the second.
const RESIDUALS: (f64, f64) = (1e-4, 1e-3);
/// A window gets the first number of steps, and is followed by a longer stride if it took under the second.
const STEPS: (usize, usize) = (120, 20);
const MOST_WINDOWS: usize = 200;

impl<T: Float> Schedule<'_, T> {
    pub(super) fn may_march(&self) -> bool {
        let problem = self.session.problem;
        let has_own_points = matches!(problem.training.points, PointSource::File(_));
        problem.marching_axis().is_some_and(|axis| !problem.domain.is_shaped(axis))
            && !has_own_points
            && !self.session.objective.has_data()
    }

    /// Starts afresh, and ends on the whole time.
    pub(super) fn march(&mut self, observer: &dyn Observer) -> Ending {
        self.start_afresh(0);
        // The points that were added for the stalled attempt go with it.
        let (mut weights, base) = (self.session.weights(), self.session.first_points());
        self.session.switch(
            Task {
                points: self.session.task().points.clone().first(base),
                ..self.session.task().clone()
            },
            &weights,
        );
        let (mut reached, mut stride, mut has_failed, mut ending) =
            (0.0, STRIDES.0, false, Ending::Spent);
        for _ in 0..MOST_WINDOWS {
            let (end, before) = (f64::min(reached + stride, 1.0), self.session.steps());
            self.session.switch(self.window(end), &weights);
            self.draw_on_reserve(STEPS.0 as f64 * self.work(Method::LevenbergMarquardt));
            ending = self.run_stage(
                &Stage::of(Method::LevenbergMarquardt),
                Rule::Approach(RESIDUALS.0),
                STEPS.0,
                observer,
            );
            if matches!(ending, Ending::NotFinite | Ending::Interrupted) {
                break;
            }
            let has_passed = self.session.best().relative < RESIDUALS.1;
            if has_passed {
                self.session.restore_best();
                (reached, weights) = (end, self.session.weights());
                stride *= if self.session.steps() - before < STEPS.1 { 1.5 } else { 1.0 };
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
            if reached == 1.0 || stride < STRIDES.1 || self.budget + self.reserve <= 0.0 {
                break;
            }
        }
        self.session.switch(self.window(1.0), &weights);

        if ending == Ending::Reached { Ending::Spent } else { ending }
    }

    /// The present task, on this share of the time. The points that were added stay where they are.
    fn window(&self, share: f64) -> Task {
        let (whole, mut task) = (&self.session.problem.domain, self.session.task().clone());
        let Some(axis) = whole.time() else { return task };
        let (base, end) = (self.session.first_points(), whole.axes[axis].at(share));
        let added =
            task.points.filter(|index| index >= base && task.points.point(index)[axis] < end);
        task.domain.axes[axis].high = end;
        task.points = self.session.problem.training.sampling.points(&task.domain, base);
        task.points.append(&added);
        task
    }
}
