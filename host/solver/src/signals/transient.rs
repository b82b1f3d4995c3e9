//! An independent check of the modes: one rough solve in time, under signals that jump.

use hcpinn_model::Model;
use hcpinn_model::dynamics::{Course, Dynamics, shares};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Problem, sampling};
use hcpinn_tiles::{Ending, Refinement, Statement};

use crate::method::MOST_TILED_COORDINATES;
use crate::tiled::Watching;
use crate::{Field, Observer};

/// The signals jump at the start, and again after this share of the time.
const JUMP: f64 = 0.6;
/// Times are looked at this ratio apart, from this share of the shortest step.
const RATIO: f64 = 1.4;
const EARLIEST: f64 = 1e-4;
/// The solve may be off by this many times its difference to the second solution.
const MARGIN: f64 = 10.0;
/// Shares of an output's scale that a miss must exceed: at the steps that the verdict is on, and at shorter ones.
const LEAST_MISS: f64 = 1e-3;
const LEAST_EARLY_MISS: f64 = 0.03;

pub struct Transient {
    /// What the response's columns are multiplied by, before the jump and after it.
    shares: [Vec<f64>; 2],
    jump: f64,
    /// Whether each is after the jump, and the time since that or the start.
    times: Vec<(bool, f64)>,
    /// For each output and time, its value and how far that may be off.
    outputs: Vec<Vec<[f64; 2]>>,
}

/// Where the modes miss the solve in time by more than both errors.
pub struct Miss {
    pub output: usize,
    /// Since the last jump.
    pub time: f64,
    /// Over the output's scale.
    pub share: f64,
}

impl Transient {
    /// `None` if it takes more work than that to bring the residual under `most_residual`.
    pub fn solve(
        settled: &Problem,
        duration: f64,
        shortest_step: f64,
        most_residual: f64,
        most_work: f64,
        observer: &dyn Observer,
    ) -> Option<Self> {
        let axes = &settled.domain.axes[settled.domain.coordinates()..];
        // No two signals move alike, so that their errors cannot cancel.
        let levels = [[0.95, 0.618], [0.1, 0.414]].map(|[first, stride]| {
            let level = |(place, axis): (usize, &hcpinn_problem::Axis)| {
                axis.at((first + stride * place as f64).fract())
            };
            Vec::from_iter(axes.iter().enumerate().map(level))
        });
        let jump = JUMP * duration;
        let (problem, roots) = settled.in_time(&levels, jump, duration).ok()?;
        let mut statement = Statement::new(&problem)
            .ok()
            .filter(|_| problem.domain.coordinates() <= MOST_TILED_COORDINATES)?;
        // That keeps the second solution.
        statement.has_outputs = true;
        let mut refinement = Refinement::new(&statement, Vec::new(), 0.0, &Watching(observer));
        refinement.effort = hcpinn_tiles::effort_for(most_work);
        while refinement
            .best()
            .and_then(|pass| pass.estimate.as_ref())
            .is_none_or(|estimate| estimate.residual > most_residual)
        {
            refinement
                .take_pass(&Watching(observer))
                .filter(|&ending| ending == Ending::Reached)?;
        }
        let pass = refinement.best()?;
        let estimate = pass.estimate.as_ref()?;

        let times = times(duration, shortest_step);
        let (axis, centre) = (problem.domain.time()?, sampling::centre(&problem.domain));
        let points = Points::from_fn(centre.dimension(), times.len(), |index, other| {
            let (is_after, time) = times[index];
            let time = problem.domain.axes[axis].low + f64::from(is_after) * jump + time;
            if other == axis { time } else { centre.point(0)[other] }
        });
        let [first, second] = [refinement.tiled(pass), estimate.second.clone()].map(|mut tiled| {
            Field::columns(
                &&Model::on_tiles(problem.clone(), tiled.swap_remove(0)),
                &roots,
                &points,
            )
        });
        let outputs =
            first.iter().zip(&second).map(|(first, second)| with_errors(first, second)).collect();
        Some(Self { shares: levels.map(|levels| shares(axes, &levels)), jump, times, outputs })
    }

    /// The largest.
    pub fn miss(&self, dynamics: &Dynamics, shortest_step: f64) -> Option<Miss> {
        let response = &dynamics.response;
        let [sizes, scales] = response.sizes_and_scales(shortest_step);
        let stated = dynamics.error(shortest_step);
        let mut misses = Vec::new();
        for (index, &(is_after, time)) in self.times.iter().enumerate() {
            let mut course = Course::new(response);
            let mut found =
                course.hold(self.shares[0].clone(), if is_after { self.jump } else { time });
            if is_after {
                found = course.hold(self.shares[1].clone(), time);
            }
            let is_early = time < shortest_step;
            for (output, found) in found.into_iter().enumerate() {
                let [value, error] = self.outputs[output][index];
                let share = (found - value).abs() / scales[output];
                let least = if is_early { LEAST_EARLY_MISS } else { LEAST_MISS };
                // A flux can grow without end towards a jump, which no modes follow.
                let is_bounded = !is_early || value.abs() < 1.5 * sizes[output];
                if is_bounded && share > error / scales[output] + stated + least {
                    misses.push(Miss { output, time, share });
                }
            }
        }
        misses.into_iter().max_by(|a, b| a.share.total_cmp(&b.share))
    }
}

/// Where the outputs are compared, as `Transient::times` has them.
fn times(duration: f64, shortest_step: f64) -> Vec<(bool, f64)> {
    let since = |first: f64, last: f64| {
        std::iter::successors(Some(first), |time| Some(time * RATIO))
            .take_while(move |&time| time < last)
    };
    let jump = JUMP * duration;
    let before = since(EARLIEST * shortest_step, jump).map(|time| (false, time));
    let after = since(1e-3 * duration, duration - jump).map(|time| (true, time));
    before.chain(after).collect()
}

/// Each value of the second solution with its error, from the times near it, as the two can cross at any one.
fn with_errors(first: &[f64], second: &[f64]) -> Vec<[f64; 2]> {
    let apart = |index: usize| {
        let near = index.saturating_sub(4)..(index + 5).min(first.len());
        near.map(|index| (first[index] - second[index]).abs()).fold(0.0, f64::max)
    };
    (0..first.len()).map(|index| [second[index], MARGIN * apart(index)]).collect()
}
