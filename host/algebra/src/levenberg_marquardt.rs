//! Levenberg–Marquardt: Gauss–Newton steps, damped until one lowers the loss.
//!
//! `Damping` is the search for λ. `LevenbergMarquardt` adds geodesic acceleration (Transtrum and Sethna), which costs a
//! second evaluation for each attempt. A caller for whom that is a whole solve uses `Damping` alone.

use super::{Float, add_scaled, norm};

/// The fraction of a step at which the residuals' curvature along it is measured.
const PROBE: f64 = 0.1;

/// λ, in any unit that suits the caller, and how it changes.
#[derive(Clone, Copy)]
pub struct Damping {
    pub value: f64,
    pub least: f64,
    /// With this much, the search gives up.
    pub most: f64,
    /// What an accepted step divides it by.
    pub easing: f64,
    /// What a rejected step multiplies it by, and what each further one in a row multiplies that factor by.
    pub growth: f64,
    pub escalation: f64,
}

pub enum Attempt<R> {
    Accepted(R),
    Rejected,
    /// No other λ is worth trying.
    Stop,
}

impl Damping {
    /// Raises λ until an attempt with it is accepted, and then lowers it for the next step.
    pub fn search<R>(&mut self, mut attempt: impl FnMut(f64) -> Attempt<R>) -> Option<R> {
        let mut growth = self.growth;
        while self.value < self.most {
            match attempt(self.value) {
                Attempt::Accepted(result) => {
                    self.value = (self.value / self.easing).max(self.least);
                    return Some(result);
                }
                Attempt::Rejected => self.value *= growth,
                Attempt::Stop => break,
            }
            growth *= self.escalation;
        }
        None
    }
}

/// A least-squares problem, with its Jacobian J at the weights that a step starts from.
pub trait Linearised<T> {
    /// Prepares to solve with this λ; false if it is too small for the precision.
    fn damp(&mut self, damping: f64) -> bool;

    /// Writes the δ that minimises ‖Jδ + b‖² + λ‖δ‖² to `step`, and replaces b by Jδ.
    fn solve(&mut self, b: &mut [T], step: &mut [T]);

    /// The same where Jδ is not needed.
    fn solve_for_step(&mut self, b: &mut [T], step: &mut [T]) {
        self.solve(b, step);
    }

    fn evaluate(&mut self, weights: &[T], residuals: &mut [T]);

    /// Of the latest evaluation.
    fn loss(&self, residuals: &[T]) -> f64;
}

pub struct LevenbergMarquardt<T> {
    damping: Damping,
    vectors: Vectors<T>,
    most_bend: f64,
}

/// They keep their memory from one step to the next.
#[derive(Default)]
struct Vectors<T> {
    predicted: Vec<T>,
    moved: Vec<T>,
    velocity: Vec<T>,
    acceleration: Vec<T>,
    candidate: Vec<T>,
}

impl<T: Float> LevenbergMarquardt<T> {
    /// The correction for curvature counts while it is at most `most_bend` times the step.
    pub fn new(damping: Damping, most_bend: f64) -> Self {
        Self { damping, vectors: Vectors::default(), most_bend }
    }

    /// New weights and their loss, from weights with these residuals and this loss; `None` if no step lowers it.
    pub fn step(
        &mut self,
        problem: &mut impl Linearised<T>,
        weights: &[T],
        residuals: &[T],
        loss: f64,
    ) -> Option<(&[T], f64)> {
        let new_loss = self.damping.search(|damping| {
            match problem
                .damp(damping)
                .then(|| self.vectors.propose(problem, weights, residuals, self.most_bend))
            {
                Some(new_loss) if new_loss < loss => Attempt::Accepted(new_loss),
                _ => Attempt::Rejected,
            }
        })?;
        Some((&self.vectors.candidate, new_loss))
    }
}

impl<T: Float> Vectors<T> {
    /// The loss at the candidate that the present damping gives.
    fn propose(
        &mut self,
        problem: &mut impl Linearised<T>,
        weights: &[T],
        residuals: &[T],
        most_bend: f64,
    ) -> f64 {
        let Self { predicted, moved, velocity, acceleration, candidate } = self;
        moved.resize(residuals.len(), T::ZERO);
        velocity.resize(weights.len(), T::ZERO);
        acceleration.resize(weights.len(), T::ZERO);
        residuals.clone_into(predicted);
        problem.solve(predicted, velocity);

        weights.clone_into(candidate);
        add_scaled(candidate, T::from_f64(PROBE), velocity);
        problem.evaluate(candidate, moved);
        // Half the residuals' second derivative along the velocity.
        let inverse = T::from_f64(1.0 / PROBE);
        for ((moved, &residual), &predicted) in moved.iter_mut().zip(residuals).zip(&*predicted) {
            *moved = ((*moved - residual) * inverse - predicted) * inverse;
        }
        problem.solve_for_step(moved, acceleration);

        weights.clone_into(candidate);
        add_scaled(candidate, T::ONE, velocity);
        // Where the correction is large it is no guide: either the step is too long, which the
        // loss will show, or it is so short that the curvature is rounding noise.
        if norm(acceleration) <= most_bend * norm(velocity) {
            add_scaled(candidate, T::ONE, acceleration);
        }
        problem.evaluate(candidate, moved);
        problem.loss(moved)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{LeastSquares, Matrix, dot};

    const DAMPING: Damping =
        Damping { value: 1.0, least: 1e-12, most: 1e12, easing: 5.0, growth: 2.0, escalation: 2.0 };

    /// Two residuals in two unknowns, with their derivatives by each unknown in turn.
    type Function = fn(f64, f64) -> [[f64; 2]; 3];

    struct Problem {
        function: Function,
        slopes: [[f64; 2]; 2],
        damping: f64,
    }

    impl Linearised<f64> for Problem {
        fn damp(&mut self, damping: f64) -> bool {
            self.damping = damping;
            true
        }

        fn solve(&mut self, b: &mut [f64], step: &mut [f64]) {
            let columns = Matrix::from_fn(2, 4, |unknown, row| match row {
                0 | 1 => self.slopes[unknown][row],
                _ => f64::from(row == 2 + unknown) * self.damping.sqrt(),
            });
            step.copy_from_slice(
                &LeastSquares::new(columns.view(), &[-b[0], -b[1], 0.0, 0.0]).amounts,
            );
            (0..2).for_each(|row| b[row] = dot(&self.slopes.map(|slopes| slopes[row]), step));
        }

        fn evaluate(&mut self, weights: &[f64], residuals: &mut [f64]) {
            residuals.copy_from_slice(&(self.function)(weights[0], weights[1])[0]);
        }

        fn loss(&self, residuals: &[f64]) -> f64 {
            dot(residuals, residuals)
        }
    }

    fn assert_reaches(function: Function, mut weights: [f64; 2], expected: [f64; 2], steps: usize) {
        let mut optimizer = LevenbergMarquardt::new(DAMPING, 0.4);
        for _ in 0..steps {
            let [residuals, slopes @ ..] = function(weights[0], weights[1]);
            let mut problem = Problem { function, slopes, damping: 0.0 };
            let loss = problem.loss(&residuals);
            let Some((next, _)) = optimizer.step(&mut problem, &weights, &residuals, loss) else {
                break;
            };
            weights.copy_from_slice(next);
        }
        hcpinn_testing::assert_close(&weights, &expected, 1e-5);
    }

    #[test]
    fn it_follows_rosenbrock_s_valley() {
        let rosenbrock: Function =
            |x, y| [[10.0 * (y - x * x), 1.0 - x], [-20.0 * x, -1.0], [10.0, 0.0]];
        assert_reaches(rosenbrock, [-1.2, 1.0], [1.0, 1.0], 20);
    }

    /// The Jacobian is singular at this minimum, and the residuals are not zero.
    #[test]
    fn it_finds_the_local_minimum_of_freudenstein_and_roth() {
        let function: Function = |x, y| {
            let residuals =
                [x - 13.0 + ((5.0 - y) * y - 2.0) * y, x - 29.0 + ((y + 1.0) * y - 14.0) * y];
            [residuals, [1.0, 1.0], [(10.0 - 3.0 * y) * y - 2.0, (3.0 * y + 2.0) * y - 14.0]]
        };
        assert_reaches(function, [0.5, -2.0], [11.412_779, -0.896_805], 100);
    }

    #[test]
    fn the_damping_grows_ever_faster_and_eases_after_a_success() {
        let mut damping = DAMPING;
        let above_five =
            |value| if value > 5.0 { Attempt::Accepted(value) } else { Attempt::Rejected };
        assert_eq!((damping.search(above_five), damping.value), (Some(8.0), 1.6));
        assert_eq!((damping.search(|_| Attempt::<()>::Stop), damping.value), (None, 1.6));
        assert_eq!(damping.search(|_| Attempt::<()>::Rejected), None);
    }
}
