//! Follows a reduced model while its inputs are held, by an L-stable method of fourth order (Hairer and Wanner's SDIRK4).
//!
//! A step that is too long is halved. Only the end of a hold is read, so an error that dies away before then does not count.

use crate::dense::{Lu, Rows, add_rows, add_scaled, difference, dot, scaled, times};
use crate::equations::{Equations, Watched};

const GAMMA: f64 = 0.25;
/// Below the diagonal. The last stage is the step's end.
const STAGES: [&[f64]; 5] = [
    &[],
    &[0.5],
    &[17.0 / 50.0, -1.0 / 25.0],
    &[371.0 / 1360.0, -137.0 / 2720.0, 15.0 / 544.0],
    &[25.0 / 24.0, -49.0 / 48.0, 125.0 / 16.0, -85.0 / 12.0],
];
/// The weights of that end, less those of one of third order.
const ERROR: [f64; 5] = [-3.0 / 16.0, -27.0 / 32.0, 25.0 / 32.0, 0.0, 0.25];
/// Newton's steps end when what is left is this share of the tolerance, times how far the step goes. It has the same sign
/// in step after step, so it adds up. Rounding may leave the second.
const OF_THE_TOLERANCE: f64 = 0.1;
const ROUNDING: f64 = 3e-12;
const MOST_ITERATIONS: usize = 12;
/// A step that may pass a narrow feature changes the states by at most this share of their sizes.
const ACROSS_A_FEATURE: f64 = 1e-5;
const MOST_HALVINGS: usize = 60;
const MOST_ATTEMPTS: usize = 200_000;
/// However small a state's range is, its errors count against this share of it.
const FINEST_SCALE: f64 = 1e-4;
/// An unknown with no rate follows the others within so short a time that nothing else moves.
const AN_INSTANT: f64 = 1e-30;

#[derive(Clone)]
pub struct Stepping<'a> {
    equations: &'a Equations,
    tolerance: f64,
    inputs: Vec<f64>,
    start: Vec<f64>,
    pub state: Vec<f64>,
    pub rate: Vec<f64>,
    /// The lengths of the last hold's steps.
    pub steps: Vec<f64>,
    attempts: usize,
    /// How many residuals it has evaluated.
    pub evaluations: usize,
}

/// M/(γ·h) + J, for one length h.
struct Implicit {
    length: f64,
    mass: Rows,
    factors: Lu,
}

struct Attempt {
    state: Vec<f64>,
    rate: Vec<f64>,
    error: Vec<f64>,
}

fn norm(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

impl Implicit {
    /// What is left of an error after about a quarter of the step.
    fn damped(&self, error: &[f64]) -> Vec<f64> {
        self.factors.solve(&scaled(&times(&self.mass, error), 1.0 / (GAMMA * self.length)))
    }
}

impl<'a> Stepping<'a> {
    /// At the problem's start. Each step's error is about `tolerance` times the states' sizes at most.
    pub fn new(equations: &'a Equations, inputs: &[f64], tolerance: f64) -> Self {
        let start = equations.start(inputs);
        let mut stepping = Self {
            equations,
            tolerance,
            inputs: inputs.to_vec(),
            state: start.clone(),
            rate: vec![0.0; start.len()],
            start,
            steps: Vec::new(),
            attempts: 0,
            evaluations: 0,
        };
        let [_, mass] = equations.slopes(inputs, &stepping.state, &stepping.rate);
        if mass.iter().any(|row| row.iter().all(|&entry| entry == 0.0)) {
            // If that fails, so does the first hold.
            stepping.retrace(inputs, &[AN_INSTANT]);
            stepping.rate.fill(0.0);
        }
        stepping
    }

    /// `None` if the solution cannot be followed so far.
    pub fn hold(&mut self, inputs: &[f64], time: f64) -> Option<()> {
        self.inputs.copy_from_slice(inputs);
        self.steps.clear();
        self.attempts = 0;
        if time > 0.0 { self.advance(time, None, 0) } else { Some(()) }
    }

    /// The same in the steps that a similar course took, so that their difference is smooth.
    pub fn retrace(&mut self, inputs: &[f64], steps: &[f64]) -> Option<()> {
        self.inputs.copy_from_slice(inputs);
        let mut kept: Option<Implicit> = None;
        for &length in steps {
            kept = kept
                .filter(|it| it.length == length && self.equations.is_linear)
                .or_else(|| self.implicit(length));
            match kept.as_ref().and_then(|implicit| self.attempt(implicit)) {
                Some(Attempt { state, rate, .. }) => (self.state, self.rate) = (state, rate),
                None => self.hold(inputs, length)?,
            }
        }
        Some(())
    }

    pub fn watched(&self) -> Watched {
        self.equations.watched(&self.inputs, &self.state, &self.rate)
    }

    /// At least half of the step that is `to_come` follows this one.
    fn advance(&mut self, length: f64, to_come: Option<&Implicit>, halvings: usize) -> Option<()> {
        self.attempts += 1;
        (self.attempts < MOST_ATTEMPTS && halvings < MOST_HALVINGS).then_some(())?;
        let implicit = self.implicit(length);
        let attempt =
            implicit.as_ref().and_then(|implicit| Some((implicit, self.attempt(implicit)?)));
        if let Some((implicit, Attempt { state, rate, error })) = attempt {
            let error = to_come
                .into_iter()
                .fold(implicit.damped(&error), |it, later| later.damped(&later.damped(&it)));
            let is_blind = || {
                self.equations.may_pass_a_feature(&self.inputs, [&self.state, &state], &rate)
                    && self.length(&difference(&state, &self.state), &state) > ACROSS_A_FEATURE
                    && halvings < MOST_HALVINGS / 2
            };
            if self.length(&error, &state) <= self.tolerance && !is_blind() {
                (self.state, self.rate) = (state, rate);
                self.steps.push(length);
                return Some(());
            }
        }
        self.advance(length / 2.0, to_come.or(implicit.as_ref()), halvings + 1)?;
        self.advance(length / 2.0, to_come, halvings + 1)
    }

    fn implicit(&mut self, length: f64) -> Option<Implicit> {
        self.evaluations += 2 + self.state.len() / 6;
        let [mut matrix, mass] = self.equations.slopes(&self.inputs, &self.state, &self.rate);
        add_rows(&mut matrix, 1.0 / (GAMMA * length), &mass);
        Some(Implicit { length, mass, factors: Lu::new(matrix)? })
    }

    fn attempt(&mut self, implicit: &Implicit) -> Option<Attempt> {
        let pace = 1.0 / (GAMMA * implicit.length);
        // Changes from the step's start, so that an offset brings no rounding into the rates.
        let (mut rates, mut change) = (Rows::new(), vec![0.0; self.state.len()]);
        let moved =
            |from: &[f64], by: &[f64]| Vec::from_iter(from.iter().zip(by).map(|(a, b)| a + b));
        let mut contraction: f64 = if self.equations.is_linear { 0.0 } else { 0.5 };
        let mut allowed = None;
        for weights in STAGES {
            let mut known = vec![0.0; change.len()];
            rates
                .iter()
                .zip(weights)
                .for_each(|(rate, it)| add_scaled(&mut known, it * implicit.length, rate));
            let rate = |change: &[f64]| {
                Vec::from_iter(change.iter().zip(&known).map(|(a, b)| pace * (a - b)))
            };
            let mut before = None;
            for iteration in 0.. {
                self.evaluations += 1;
                let state = moved(&self.state, &change);
                let step = implicit.factors.solve(&self.equations.residual(
                    &self.inputs,
                    &state,
                    &rate(&change),
                ));
                add_scaled(&mut change, -1.0, &step);
                let state = difference(&state, &step);
                let allowed = *allowed.get_or_insert_with(|| {
                    (OF_THE_TOLERANCE
                        * self.tolerance
                        * self.length(&change, &state).clamp(1e-4, 0.3))
                    .max(ROUNDING)
                });
                let length = self.length(&step, &state) / allowed;
                contraction = before.replace(length).map_or(contraction, |before| length / before);
                if length * contraction <= 1.0 - contraction || length <= 1.0 {
                    break;
                }
                (contraction < 0.9 && iteration < MOST_ITERATIONS).then_some(())?;
            }
            contraction = (2.0 * contraction).min(0.5);
            rates.push(rate(&change));
        }
        let mut error = vec![0.0; change.len()];
        rates
            .iter()
            .zip(ERROR)
            .for_each(|(rate, it)| add_scaled(&mut error, it * implicit.length, rate));
        Some(Attempt { state: moved(&self.state, &change), rate: rates.pop()?, error })
    }

    /// Of a change that leads to a state, beside the sizes. It is NaN if either is not finite.
    fn length(&self, change: &[f64], state: &[f64]) -> f64 {
        let of_block = self.equations.reduced.ranges().map(|(block, states)| {
            let each = state[states.clone()].iter().zip(&self.start[states.clone()]);
            let travelled =
                each.map(|(now, start)| (now - start) * (now - start)).sum::<f64>().sqrt();
            let size = block.size.max(travelled).max(FINEST_SCALE * norm(&state[states.clone()]));
            norm(&change[states]) / size.max(f64::MIN_POSITIVE) + 0.0 * travelled
        });
        of_block.sum()
    }
}
