//! Sets a stepper beside the whole model, on courses of the signals.

use hcpinn_device::courses::{self, Course, Ranges};
use hcpinn_device::{Equations, Modal, Stepping};
use rayon::prelude::*;

use super::layout::Layout;
use crate::stepper::{Form, Running};

/// About so much arithmetic goes into one trial. What does not fit of the long holds is taken by exact steps of the same small model.
const MOST_WORK: f64 = 4e8;
const LEAST_STEPS_A_HOLD: usize = 6;

pub struct Trial<'a> {
    small: Equations,
    courses: &'a [Course],
    /// The places of the outputs and the sensors, among what the whole model observes.
    places: Vec<usize>,
    ranges: &'a Ranges,
    /// Where the tracked values are among what a stepper observes.
    tracked: std::ops::Range<usize>,
    /// As in `Layout`.
    centres: Vec<f64>,
    units: Vec<f64>,
}

/// For each output and sensor. They are infinite if it breaks down.
pub struct Misses {
    pub largest: Vec<f64>,
    pub typical: Vec<f64>,
}

impl<'a> Trial<'a> {
    pub fn new(
        modal: &Modal,
        layout: &Layout,
        courses: &'a [Course],
        places: Vec<usize>,
        ranges: &'a Ranges,
    ) -> Self {
        let (centres, units, tracked) = (
            layout.centres.clone(),
            layout.units.clone(),
            layout.outputs..layout.outputs + layout.tracked.len(),
        );
        Self { small: modal.draft.equations(), courses, places, ranges, tracked, centres, units }
    }

    fn compared(&self, follow: impl Fn(&Course) -> Vec<Vec<f64>> + Sync + Send) -> Misses {
        let found: Vec<_> = self.courses.par_iter().map(follow).collect();
        let is_whole = found
            .iter()
            .zip(self.courses)
            .all(|(found, course)| found.len() == course.moments.len());
        let gaps = |at: usize| {
            let each = found.iter().flatten().zip(courses::moments(self.courses));
            each.map(move |(found, moment)| (found[at] - moment.observed[self.places[at]]).abs())
                .map(|it| if is_whole && !it.is_nan() { it } else { f64::INFINITY })
        };
        Misses {
            largest: (0..self.places.len())
                .map(|at| gaps(at).fold(if is_whole { 0.0 } else { f64::INFINITY }, f64::max))
                .collect(),
            typical: (0..self.places.len())
                .map(|at| hcpinn_algebra::root_mean_square(gaps(at)))
                .collect(),
        }
    }

    /// What the small model misses by itself.
    pub fn of_exact_steps(&self, goal: f64) -> Misses {
        self.compared(|course| {
            course
                .again(&self.small, 0.1 * goal)
                .moments
                .into_iter()
                .map(|it| it.observed)
                .collect()
        })
    }

    pub fn misses(&self, form: &Form) -> Misses {
        let running = form.running(Running::BARE);
        let (most, _) = self.steps_a_hold(running.cost());
        self.compared(|course| self.follow(course, running.clone(), most))
    }

    /// For a step of this cost: the most that are taken in one hold, and the arithmetic of the whole trial.
    pub fn steps_a_hold(&self, cost: usize) -> (usize, f64) {
        let counts = Vec::from_iter(
            courses::moments(self.courses).map(|it| (it.held_for / self.ranges.briefest).round()),
        );
        let work = |most: usize| {
            counts.iter().map(|count| count.min(most as f64)).sum::<f64>() * cost as f64
        };
        let most = (0..24)
            .map(|doublings| LEAST_STEPS_A_HOLD << doublings)
            .take_while(|&it| work(it) < MOST_WORK)
            .last()
            .unwrap_or(LEAST_STEPS_A_HOLD);
        (most, work(most))
    }

    fn follow(&self, course: &Course, mut running: Running, most: usize) -> Vec<Vec<f64>> {
        let Some(first) = course.moments.first() else { return Vec::new() };
        let (signals, mut exact) =
            (self.ranges.signals, Stepping::new(&self.small, &first.inputs, 1e-7));
        let in_units = |state: &[f64]| {
            Vec::from_iter(
                (0..state.len()).map(|at| (state[at] - self.centres[at]) / self.units[at]),
            )
        };
        let tracked =
            first.inputs.iter().zip(&self.ranges.inputs).skip(signals).take(self.tracked.len());
        running.set_states(
            &[
                in_units(&exact.state),
                tracked
                    .map(|(value, range)| (value - range.middle()) / (range.width() / 2.0))
                    .collect(),
            ]
            .concat(),
        );
        let hold = |moment: &courses::Moment| {
            let count = (moment.held_for / self.ranges.briefest).round() as usize;
            if count > most {
                let states = running.states(self.units.len()).into_iter().enumerate();
                exact.state =
                    states.map(|(at, state)| self.centres[at] + self.units[at] * state).collect();
                exact.hold(&moment.inputs, (count - most) as f64 * self.ranges.briefest)?;
                running.set_states(&in_units(&exact.state));
            }
            let mut observed = running.step(&moment.inputs[..signals], count.min(most) as u64).0;
            observed.drain(self.tracked.clone());
            Some(observed)
        };
        course.moments.iter().map_while(hold).collect()
    }
}
