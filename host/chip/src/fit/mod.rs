//! Finds a small network for each root of a truth, whose largest error in the chip's own arithmetic meets a goal.

mod frame;
mod minimax;
mod network;
mod points;
mod sizes;

pub use network::tanh_of_each;
pub use points::spread;

use hcpinn_algebra::random::Random;
use hcpinn_core::{Math, Real};
use hcpinn_model::{NetworkColumns, Unknown};
use hcpinn_problem::Axis;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::points::Points;

use crate::integers::Code;
use crate::truth::Truth;
use crate::{Arithmetic, Request};
use frame::Frame;
use minimax::Effort;
use network::Network;
use sizes::Search;

const POOL: usize = 8000;
const CHECKED_POINTS: usize = 40_000;
/// For all the roots together, in multiply-adds: about half a minute on two cores.
const WORK: f64 = 5e11;
/// What the pool may miss of the largest error.
const MARGIN: f64 = 0.96;
/// More points would find a larger rounding error, by at most this share of the largest one seen.
const UNSEEN_ROUNDING: f64 = 0.2;
/// A weight of 1 counts as this share of the goal, at least.
const DECAY: f64 = 3e-3;
/// Frames are compared on a network of this size.
const PILOT: [usize; 2] = [6, 5];

/// Of one root.
#[derive(Clone)]
pub struct Found {
    /// The largest anywhere, over the largest value.
    pub error: f64,
    pub largest: f64,
    pub drops_conditions: bool,
    /// In fixed point.
    pub code: Option<Code>,
}

/// The goal where nobody asks for the smallest, and the size of rounding.
fn goal_and_rounding(precision: Arithmetic) -> (f64, f64) {
    match precision {
        Arithmetic::F64 => (1e-7, 1e-15),
        Arithmetic::F32 => (1e-5, 5e-8),
        Arithmetic::Fixed => (4e-4, 1e-5),
    }
}

/// `estimate` is the solution's own error, which has its part of `max_error`.
pub fn search(
    truth: &Truth,
    request: &Request,
    math: Math,
    estimate: f64,
) -> Result<Vec<(Unknown, Found)>> {
    let (usual, rounding) = goal_and_rounding(request.precision);
    let allowed = request.max_error.map(|most| most - estimate);
    let goal = match allowed {
        // Nothing can meet it, so any network will do to say so.
        Some(allowed) if allowed <= 0.0 => 1.0,
        Some(allowed) if request.smallest => allowed,
        _ => allowed.unwrap_or(usual).min(usual.max(estimate)),
    };
    let share = if request.smallest || allowed.is_some() { 1.0 } else { 0.4 };
    let effort = Effort {
        goal: MARGIN * goal,
        decay: rounding.max(DECAY * goal),
        most_work: share * WORK / truth.roots.len() as f64,
    };
    let axes = Vec::from_iter(
        truth.inputs.iter().map(|&axis| truth.model.problem.domain.axes[axis].clone()),
    );
    let pool = spread(truth.model, truth.affordable(POOL).max(400), 0);
    let search = |root: usize| {
        let values = truth.column(root, &pool);
        let largest = values
            .iter()
            .map(|value| value.abs())
            .filter(|size| size.is_finite())
            .fold(0.0, f64::max);
        let chip = Chip {
            precision: request.precision,
            math,
            axes: &axes,
            points: &truth.projected(&pool),
            largest: if largest > 0.0 { largest } else { 1.0 },
            goal,
        };
        let frame =
            best_frame(frame::frames(truth, root)?, chip, &values, effort).ok_or_else(|| {
                Error::input(format!("`{}` has no finite values to fit", truth.names[root])).help(
                    "check its expression for a division by zero, or a root of something negative",
                )
            })?;
        let tried =
            with_search(&frame, chip, &values, effort, |search| search.run(request.smallest))
                .unwrap_or_default();
        let mut checked = tried.iter().map(|own| check(truth, root, &frame, chip, &own.network));
        let first = checked.next().expect("the frame has been tried");
        Ok(if first.1.error <= goal {
            first
        } else {
            checked.find(|found| found.1.error <= goal).unwrap_or(first)
        })
    };
    (0..truth.roots.len()).map(search).collect()
}

/// How a chip computes one root.
#[derive(Clone, Copy)]
struct Chip<'a> {
    precision: Arithmetic,
    math: Math,
    axes: &'a [Axis],
    /// They show how large each value gets.
    points: &'a Points,
    largest: f64,
    goal: f64,
}

impl Chip<'_> {
    fn code(&self, network: &Unknown) -> Option<Code> {
        (self.precision == Arithmetic::Fixed)
            .then(|| Code::new(network, self.axes, self.points, self.goal))
            .flatten()
    }

    fn values(&self, network: &Unknown, points: &Points) -> Vec<f64> {
        match self.precision {
            Arithmetic::F64 => in_floats::<f64>(network, self.math, points),
            Arithmetic::F32 => in_floats::<f32>(network, self.math, points),
            Arithmetic::Fixed => self
                .code(network)
                .map_or(vec![f64::NAN; points.count()], |code| code.values(self.axes, points)),
        }
    }

    fn errors(&self, found: &[f64], expected: &[f64]) -> Vec<f64> {
        let each = found
            .iter()
            .zip(expected)
            .map(|(found, expected)| (found - expected).abs() / self.largest);
        each.map(|error| if error.is_nan() { f64::INFINITY } else { error }).collect()
    }

    /// The largest error of rounding alone.
    fn rounding(&self, network: &Unknown, points: &Points) -> f64 {
        largest(
            &self.errors(
                &self.values(network, points),
                &in_floats::<f64>(network, Math::Exact, points),
            ),
        )
    }
}

fn in_floats<T: Real>(network: &Unknown, math: Math, points: &Points) -> Vec<f64> {
    NetworkColumns::<T>::jet(std::slice::from_ref(network), 0, math)
        .evaluate(points)
        .into_iter()
        .map(T::to_f64)
        .collect()
}

fn largest(errors: &[f64]) -> f64 {
    errors.iter().copied().fold(0.0, f64::max)
}

fn whole(frame: &Frame, network: &Network) -> Unknown {
    let (architecture, weights) = network.to_core();
    Unknown { trial: frame.trial.clone(), scale: 1.0, architecture, weights }
}

/// The points that count, with their values.
fn counted(frame: &Frame, points: &Points, values: &[f64]) -> (Points, Vec<f64>) {
    let counts = frame.counts(points, values);
    (
        points.filter(|index| counts[index]),
        (0..values.len()).filter(|&index| counts[index]).map(|index| values[index]).collect(),
    )
}

/// `None` if no point counts.
fn with_search<R>(
    frame: &Frame,
    chip: Chip,
    values: &[f64],
    effort: Effort,
    work: impl FnOnce(&mut Search) -> R,
) -> Option<R> {
    let (points, values) =
        Some(counted(frame, chip.points, values)).filter(|found| !found.1.is_empty())?;
    let measure = |network: &Network| {
        let network = whole(frame, network);
        let found = chip.values(&network, &points);
        let rounding = chip.errors(&found, &in_floats::<f64>(&network, Math::Exact, &points));
        largest(&chip.errors(&found, &values)) + UNSEEN_ROUNDING * largest(&rounding)
    };
    Some(work(&mut Search {
        pool: &frame.data(&points, &values, chip.largest),
        effort,
        measure: &measure,
        random: Random::new(0),
    }))
}

/// One that keeps the conditions, unless rounding spoils those; and a later one only if it is far better.
fn best_frame(frames: Vec<Frame>, chip: Chip, values: &[f64], effort: Effort) -> Option<Frame> {
    let piloted = frames.into_iter().filter_map(|frame| {
        let pilot = Network::new(frame.trial.outputs.len() - 2, &PILOT, &mut Random::new(0));
        let tried = with_search(&frame, chip, values, effort, |search| {
            search.fit_all(vec![pilot], true, 1.0)
        })?
        .swap_remove(0);
        let rounding =
            chip.rounding(&whole(&frame, &tried.network), &counted(&frame, chip.points, values).0);
        tried.error.is_finite().then_some((frame, tried.error, rounding))
    });
    let best = piloted.reduce(|best, next| {
        let is_better = match next.0.drops_conditions && !best.0.drops_conditions {
            true => best.2 > 0.7 * chip.goal && next.2 < best.2 / 2.0,
            false => next.1 < best.1 / 2.0,
        };
        if is_better { next } else { best }
    });
    best.map(|best| best.0)
}

/// On points that no fit has seen.
fn check(
    truth: &Truth,
    root: usize,
    frame: &Frame,
    chip: Chip,
    network: &Network,
) -> (Unknown, Found) {
    let network = whole(frame, network);
    let errors = |points: &Points| {
        let values = truth.column(root, points);
        let points = truth.projected(points);
        let errors = chip.errors(&chip.values(&network, &points), &values);
        errors
            .into_iter()
            .zip(frame.counts(&points, &values))
            .map(|(error, counts)| if counts { error } else { 0.0 })
            .collect()
    };
    let points = spread(truth.model, truth.affordable(CHECKED_POINTS), 1);
    let projected = truth.projected(&points);
    let rounding =
        chip.rounding(&network, &counted(frame, &projected, &vec![0.0; points.count()]).0);
    let error = points::peak(&truth.model.problem.domain, points, errors)
        + UNSEEN_ROUNDING / 2.0 * rounding;
    let found = Found {
        error,
        largest: chip.largest,
        drops_conditions: frame.drops_conditions,
        code: chip.code(&network),
    };
    (network, found)
}
