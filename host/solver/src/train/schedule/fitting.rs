//! How much the data counts.
//!
//! At first it counts as much as the equations, and draws the solution towards itself from a poor
//! guess. Then it counts less and less, so that noise cannot bend the equations, and what remains
//! is the least-squares fit among their solutions.

use hcpinn_algebra::Float;
use hcpinn_problem::{Method, Problem, Stage};

use super::Schedule;
use crate::Observer;
use crate::train::policy::Rule;
use crate::train::session::{Ending, Task};

const WEIGHTS: [f64; 4] = [1.0, 1e-1, 1e-2, 1e-3];
const STEPS: usize = 150;
/// A residual that is not this far under the weight would draw the parameters to where the equations
/// are easiest to solve. The weight then falls only while the residual falls with it.
const MARGIN: f64 = 30.0;

/// Stages that the user chose get one weight throughout.
pub(super) fn first_weight(problem: &Problem) -> f64 {
    WEIGHTS[usize::from(problem.training.stages.is_some())]
}

impl<T: Float> Schedule<'_, T> {
    pub(super) fn approach_data(&mut self, observer: &dyn Observer) -> Ending {
        if !self.session.objective.has_data() || self.session.problem.training.stages.is_some() {
            return Ending::Spent;
        }
        let mut before = f64::INFINITY;
        for data_weight in WEIGHTS[1..].iter().copied() {
            let ending = self.run_stage(
                &Stage::of(Method::LevenbergMarquardt),
                Rule::Approach,
                STEPS,
                observer,
            );
            if ending != Ending::Spent {
                return ending;
            }
            let residual = self.session.best().relative;
            if MARGIN * residual > data_weight && 3.0 * residual > before {
                break;
            }
            before = residual;
            self.session.restore_best();
            self.session.switch(
                Task { data_weight, ..self.session.task().clone() },
                &self.session.weights(),
            );
        }
        Ending::Spent
    }
}
