//! Made-up courses of the inputs: corners of their ranges that are held for long, swings between those, and jumps at random.
//!
//! They keep within the declared limits, as a device in use does.

use hcpinn_algebra::norm;
use hcpinn_algebra::random::Random;
use hcpinn_model::device::Limit;
use hcpinn_problem::Problem;
use hcpinn_problem::expr::Interval;
use rayon::prelude::*;

use crate::dense::difference;
use crate::equations::{Equations, Watched};
use crate::stepping::Stepping;
use crate::windows;

/// By the coordinates of space: the share of the range of time that the briefest lag takes.
const BRIEFEST: [f64; 4] = [1e-5, 1e-5, 2e-4, 5e-4];
/// Each moment after a jump is this many times as late as the one before.
const LATER: f64 = 3.0;
const SWINGS: usize = 4;
const JUMPS: usize = 6;
/// A hold that would pass a limit is halved so often.
const APPROACHES: usize = 5;
/// Under signals that are held, a solution runs away if it gets this many times as far in `LATER` times the time.
const RUNAWAY: f64 = 200.0;
/// Up to so many inputs, successive courses start at each corner in turn.
const MOST_IN_TURN: usize = 5;

/// What the courses are drawn from.
#[derive(Clone)]
pub struct Ranges {
    /// The signals come first. The others keep their values through a course.
    pub inputs: Vec<Interval>,
    pub signals: usize,
    /// For each signal and tracked value, some values that must be tried.
    pub windows: Vec<Vec<f64>>,
    /// The longest time for which the signals are held, and the shortest. Each is a multiple of that.
    pub span: f64,
    pub briefest: f64,
}

/// The end of a hold.
#[derive(Clone)]
pub struct Moment {
    pub inputs: Vec<f64>,
    pub held_for: f64,
    /// The time since the signals jumped.
    pub lag: f64,
    pub state: Vec<f64>,
    pub rate: Vec<f64>,
    pub bounded: Vec<f64>,
    pub observed: Vec<f64>,
}

impl Moment {
    fn of(stepping: &Stepping, inputs: &[f64], held_for: f64, lag: f64) -> Self {
        let Watched { bounded, observed } = stepping.watched();
        let (state, rate) = (stepping.state.clone(), stepping.rate.clone());
        Self { inputs: inputs.to_vec(), held_for, lag, state, rate, bounded, observed }
    }
}

#[derive(Default)]
pub struct Course {
    pub moments: Vec<Moment>,
    /// The inputs under which the solution ran away or could not be followed, which ended it.
    pub breakdown: Option<Vec<f64>>,
    /// In multiply-adds.
    pub work: f64,
}

/// The farthest that anything is past its declared limit, as a share of that range.
pub fn excess(limits: &[Limit], bounded: &[f64]) -> f64 {
    let each = limits.iter().zip(bounded.chunks(2)).filter(|(limit, _)| limit.is_declared);
    let past = each.map(|(Limit { range: [low, high], .. }, ends)| {
        (low - ends[0]).max(ends[1] - high) / (high - low)
    });
    past.fold(0.0, f64::max)
}

struct Drawing<'a> {
    ranges: &'a Ranges,
    limits: &'a [Limit],
    stepping: Stepping<'a>,
    course: Course,
}

impl Drawing<'_> {
    /// Holds some inputs for a time, or until a limit. `None` if it breaks down.
    fn hold(&mut self, inputs: &[f64], time: f64) -> Option<()> {
        let whole =
            |time: f64| (time / self.ranges.briefest).round().max(1.0) * self.ranges.briefest;
        let (mut lag, mut approaches) = (0.0, 0);
        let mut held_for = self.ranges.briefest;
        while lag + self.ranges.briefest / 2.0 < whole(time) && approaches <= APPROACHES {
            let before = self.stepping.clone();
            let allowed = excess(self.limits, &before.watched().bounded);
            let has_followed = self.stepping.hold(inputs, held_for).is_some();
            let moment = Moment::of(&self.stepping, inputs, held_for, lag + held_for);
            if excess(self.limits, &moment.bounded) > allowed {
                self.stepping = before;
                approaches += if held_for > self.ranges.briefest { 1 } else { APPROACHES + 1 };
                held_for = whole(held_for / 2.0);
                continue;
            } else if !has_followed || moment.observed.iter().any(|value| !value.is_finite()) {
                self.course.breakdown = Some(inputs.to_vec());
                return None;
            }
            lag = moment.lag;
            self.course.moments.push(moment);
            let next = if approaches == 0 { (LATER - 1.0) * lag } else { held_for };
            held_for = whole(next.min(time - lag));
        }
        Some(())
    }

    fn draw(&mut self, first: &[f64], random: &mut Random) -> Option<()> {
        let Ranges { inputs: ranges, signals, span, briefest, .. } = self.ranges;
        let start = self.stepping.state.clone();
        self.hold(first, *span)?;
        let travelled = |moment: &Moment| norm(&difference(&moment.state, &start));
        let moments = &self.course.moments;
        let earlier = moments
            .iter()
            .filter(|moment| moment.lag < span / 2.0)
            .map(travelled)
            .fold(0.0, f64::max);
        let has_limits = self.limits.iter().any(|limit| limit.is_declared);
        if !has_limits
            && earlier > 0.0
            && moments
                .last()
                .is_some_and(|last| travelled(last) > RUNAWAY * earlier.max(norm(&start)))
        {
            self.course.breakdown = Some(first.to_vec());
            return None;
        }
        let time =
            |random: &mut Random| briefest * libm::pow(span / briefest, 0.5 + random.within(0.5));
        let (mut inputs, half_period) = (first.to_vec(), time(random).min(span / 10.0));
        for jump in 0..SWINGS + JUMPS {
            for (input, range) in inputs.iter_mut().zip(ranges).take(*signals) {
                *input = match random.within(1.0) {
                    _ if jump < SWINGS && *input == range.low => range.high,
                    _ if jump < SWINGS => range.low,
                    ..-0.5 => range.low,
                    ..0.0 => range.high,
                    ..0.35 => *input,
                    _ => range.middle() + random.within(range.width() / 2.0),
                };
            }
            self.ranges.visit_windows(&mut inputs[..*signals], random);
            self.hold(&inputs, if jump < SWINGS { half_period } else { time(random) })?;
        }
        Some(())
    }
}

impl Ranges {
    /// Of a problem with signals, whose fitted parameters are in these ranges.
    pub fn of(problem: &Problem, fitted: &[Interval]) -> Self {
        let (signals, tracked) = problem.signals_and_tracked();
        let span = problem.signals.as_ref().expect("it has signals").time.length();
        let space = problem.domain.axes.iter().filter(|axis| axis.is_spatial()).count();
        Self {
            inputs: signals
                .iter()
                .chain(tracked)
                .map(|axis| axis.span())
                .chain(fitted.iter().copied())
                .collect(),
            signals: signals.len(),
            windows: (problem.domain.coordinates()..problem.domain.dimension())
                .map(|input| windows::along(problem, input))
                .collect(),
            span,
            briefest: span * BRIEFEST[space.min(3)],
        }
    }

    /// The same, with those at their values.
    pub fn of_fitted(problem: &Problem) -> Self {
        Self::of(
            problem,
            &Vec::from_iter(problem.fitted_values().into_iter().map(|it| Interval::of([it]))),
        )
    }

    pub fn middles(&self) -> Vec<f64> {
        self.inputs.iter().map(|range| range.middle()).collect()
    }

    /// A third of the time, for each input that has any.
    fn visit_windows(&self, inputs: &mut [f64], random: &mut Random) {
        for (input, values) in
            inputs.iter_mut().zip(&self.windows).filter(|(_, values)| !values.is_empty())
        {
            let at = (1.5 + random.within(1.5)) * values.len() as f64;
            *input = values.get(at as usize).copied().unwrap_or(*input);
        }
    }

    /// Each is the same whenever it has the same number.
    pub fn courses(
        &self,
        equations: &Equations,
        numbers: std::ops::Range<usize>,
        tolerance: f64,
    ) -> Vec<Course> {
        let course = |number: usize| {
            let mut random = Random::new(number as u64);
            // Neighbouring numbers lie far apart.
            let corner = number.wrapping_mul(11) ^ (number >> 1 & 1) << 2;
            let end = |(index, range): (usize, &Interval)| {
                let is_high = if index < MOST_IN_TURN {
                    corner >> index & 1 == 0
                } else {
                    random.within(1.0) > 0.0
                };
                if is_high { range.high } else { range.low }
            };
            let mut first = Vec::from_iter(self.inputs.iter().enumerate().map(end));
            self.visit_windows(&mut first, &mut random);
            let stepping = Stepping::new(equations, &first, tolerance);
            let limits = &equations.reduced.limits;
            let mut drawing = Drawing { ranges: self, limits, stepping, course: Course::default() };
            drawing.draw(&first, &mut random);
            Course {
                work: drawing.stepping.evaluations as f64 * equations.work(),
                ..drawing.course
            }
        };
        numbers.into_par_iter().map(course).collect()
    }

    /// So many successive courses start at every corner, or at many of them.
    pub fn corners(&self) -> usize {
        1 << self.inputs.len().clamp(4, MOST_IN_TURN)
    }
}

impl Course {
    /// The same holds, for another model of the same problem.
    pub fn again(&self, equations: &Equations, tolerance: f64) -> Self {
        let Some(first) = self.moments.first() else { return Self::default() };
        let (mut stepping, mut course) =
            (Stepping::new(equations, &first.inputs, tolerance), Self::default());
        for Moment { inputs, held_for, lag, .. } in &self.moments {
            if stepping.hold(inputs, *held_for).is_none() {
                course.breakdown = Some(inputs.clone());
                break;
            }
            course.moments.push(Moment::of(&stepping, inputs, *held_for, *lag));
        }
        Self { work: stepping.evaluations as f64 * equations.work(), ..course }
    }
}

pub fn moments(courses: &[Course]) -> impl Iterator<Item = &Moment> + Clone {
    courses.iter().flat_map(|course| &course.moments)
}

/// Some courses for another model, and the largest difference in each of so many that are observed. That is infinite if it breaks down.
pub fn compared(
    courses: &[Course],
    other: &Equations,
    observed: usize,
    tolerance: f64,
) -> (Vec<Course>, Vec<f64>) {
    let again: Vec<_> = courses.par_iter().map(|course| course.again(other, tolerance)).collect();
    let is_whole = again.iter().all(|course| course.breakdown.is_none());
    let largest = |at: usize| {
        let each =
            moments(courses).zip(moments(&again)).map(|(a, b)| a.observed[at] - b.observed[at]);
        if is_whole { Interval::of(each.chain([0.0])).magnitude() } else { f64::INFINITY }
    };
    let differences = (0..observed).map(largest).collect();
    (again, differences)
}
