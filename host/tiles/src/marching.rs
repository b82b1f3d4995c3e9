//! Steps through all of time, by the formulas of `policy::bdf`.

use std::collections::VecDeque;

use hcpinn_algebra::add_scaled;
use rayon::prelude::*;

use crate::policy::bdf::{
    AT_A_JUMP, AT_THE_START, FIRST_LEVELS, HIGHEST_ORDER, LAST_LEVEL, Pace, Past,
};
use crate::ranges::Step;
use crate::statement::Timetable;
use crate::weights::{Weights, worse};
use crate::work::Ending;

/// A step is stretched by up to this factor to reach a stop, and else shortened so that two equal ones do.
const STRETCH: f64 = 1.1;
/// After so many steps that fail in a row, the formulas start afresh.
const MOST_FAILURES: usize = 4;

/// The equations that are stepped through.
pub trait Evolving {
    /// One implicit step, with the data of this time. `None` if a shorter one is needed.
    fn solve(
        &mut self,
        time: f64,
        step: &Step,
        forecast: Weights,
    ) -> Result<Option<Weights>, Ending>;

    /// Of a change, over a step's tolerance. `only_stored` leaves out the unknowns that have no rate.
    fn length(&self, change: &Weights, only_stored: bool) -> f64;

    /// Shows it a solution near the start, for the sizes of the unknowns.
    fn notice(&mut self, _weights: &Weights) {}

    /// `order` is as in a `Moment`.
    fn keep(&mut self, solved: &Solved, order: usize) -> Result<(), Ending>;
}

/// The end of a step.
pub struct Solved {
    pub time: f64,
    /// That of its data. At a stop, it is just before.
    pub read_at: f64,
    pub step: Step,
    pub weights: Weights,
}

pub struct March<'a, E> {
    pub equations: E,
    timetable: &'a Timetable,
    /// The latest solutions with their times, the last first, and how many have been kept since they started afresh.
    history: VecDeque<(f64, Weights)>,
    kept: usize,
    first_level: i32,
}

/// Over the tolerance: a step's error, and for some orders the divided difference that their errors go by.
struct Errors(f64, Vec<(usize, f64)>);

impl<'a, E: Evolving> March<'a, E> {
    pub fn new(equations: E, timetable: &'a Timetable, start: Weights) -> Self {
        Self {
            equations,
            timetable,
            history: [(timetable.span.low, start)].into(),
            kept: 0,
            first_level: FIRST_LEVELS[0],
        }
    }

    pub fn time(&self) -> f64 {
        self.history[0].0
    }

    pub fn latest(&self) -> &Weights {
        &self.history[0].1
    }

    /// It has `Stalled` if the steps became too short.
    pub fn run(&mut self) -> Result<(), Ending> {
        let mut pace = self.start_afresh(self.timetable.stops[0])?;
        let (mut unchanged, mut failures) = (0, 0);
        for &stop in &self.timetable.stops {
            let switch = self.time();
            while self.time() < stop {
                (pace.level <= LAST_LEVEL).then_some(()).ok_or(Ending::Stalled)?;
                let before = pace;
                let solved = self.solved(pace.order, self.end_of_a_step(pace, stop), stop)?;
                match solved.map(|solved| (self.errors(&solved, pace.order), solved)) {
                    Some((Errors(error, differences), solved)) if error <= 1.0 => {
                        self.accept(solved, pace.order)?;
                        (unchanged, failures) = (unchanged + 1, 0);
                        pace = pace.next(
                            Past(&self.backs()),
                            &differences,
                            unchanged,
                            self.longest_step(),
                        );
                    }
                    Some((Errors(error, differences), _))
                        if failures < MOST_FAILURES
                            && !(self.time() == switch && error > AT_A_JUMP) =>
                    {
                        (pace.level, failures) = (pace.level + 1, failures + 1);
                        pace = pace.next(Past(&self.backs()), &differences, 0, self.longest_step());
                    }
                    None if failures < MOST_FAILURES => {
                        (pace.level, failures) = (pace.level + 2, failures + 1)
                    }
                    _ => {
                        self.first_level = self.first_level.max(pace.level);
                        (pace, failures) = (self.start_afresh(stop)?, 0);
                    }
                }
                unchanged *= usize::from(pace == before);
            }
        }
        Ok(())
    }

    /// Three equal steps of the first order. The first takes up whatever in the start does not meet the equations, so it is not kept.
    fn start_afresh(&mut self, stop: f64) -> Result<Pace, Ending> {
        let (from, span) = (self.time(), self.timetable.span.width());
        let longest = self.longest_step().min((stop - from) / span) / 4.0;
        let mut level = (self.first_level - 2)
            .max(FIRST_LEVELS[0])
            .max(libm::log2(1.0 / longest).ceil() as i32);
        self.kept = 0;
        self.history.truncate(1);
        loop {
            (level <= LAST_LEVEL).then_some(()).ok_or(Ending::Stalled)?;
            let (step, mut steps) = (libm::ldexp(1.0, -level), Vec::new());
            for count in 1..=3 {
                let Some(solved) = self.solved(1, from + f64::from(count) * step * span, stop)?
                else {
                    break;
                };
                self.history.push_front((solved.time, solved.weights.clone()));
                steps.push(solved);
            }
            let error = (steps.len() == 3).then(|| self.error_of_the_start(step) / AT_THE_START);
            if error.is_some_and(|error| {
                error <= 1.0 || (error.is_finite() && level >= FIRST_LEVELS[1])
            }) {
                self.history.drain(..2);
                self.history.truncate(1);
                self.first_level = level;
                steps.into_iter().skip(1).try_for_each(|solved| self.accept(solved, 1))?;
                return Ok(Pace { order: 1, level });
            }
            self.history.drain(..steps.len());
            let halvings =
                error.map_or(3.0, |error| (libm::log2(error) / 2.0).ceil().clamp(1.0, 8.0));
            level = (level + halvings as i32).min(FIRST_LEVELS[1].max(level + 1));
        }
    }

    /// That of the third step; and for its short time, that of whatever has died away within the first.
    fn error_of_the_start(&mut self, step: f64) -> f64 {
        self.equations.notice(&self.history[0].1);
        let bend = |first: usize| {
            combination(self.history.range(first..).map(|it| &it.1).zip([0.5, -1.0, 0.5]))
        };
        worse(
            self.equations.length(&bend(0), false),
            step.sqrt() * self.equations.length(&bend(1), true),
        )
    }

    fn end_of_a_step(&self, pace: Pace, stop: f64) -> f64 {
        let (step, left) =
            (Past(&self.backs()).step(pace) * self.timetable.span.width(), stop - self.time());
        match () {
            _ if left < STRETCH * step => stop,
            _ if left < 2.0 * step => self.time() + left / 2.0,
            _ => self.time() + step,
        }
    }

    fn errors(&self, Solved { time, weights, .. }: &Solved, order: usize) -> Errors {
        let backs = self.backs();
        let (past, step) = (Past(&backs), (time - self.time()) / self.timetable.span.width());
        let difference = |order: usize| {
            let forecast = self
                .history
                .iter()
                .map(|it| &it.1)
                .zip(past.shares_in_the_forecast(order + 1, step));
            let miss = combination([(weights, -1.0)].into_iter().chain(forecast));
            (order, self.equations.length(&miss, false) / past.factors(order, step)[0])
        };
        let orders = (order - 1).max(1)..=(order + 1).min(HIGHEST_ORDER).min(backs.len() - 1);
        let differences = Vec::from_iter(orders.map(difference));
        let own = differences.iter().find(|it| it.0 == order).map_or(f64::INFINITY, |it| it.1);
        Errors(own * past.factors(order, step)[1], differences)
    }

    /// At a time, by a formula of this order.
    fn solved(&mut self, order: usize, time: f64, stop: f64) -> Result<Option<Solved>, Ending> {
        let (backs, span) = (self.backs(), self.timetable.span.width());
        let (past, length) = (Past(&backs), (time - self.time()) / span);
        let of_history =
            |shares: Vec<f64>| combination(self.history.iter().map(|it| &it.1).zip(shares));
        // The start itself may not meet the equations, so nothing is forecast from that.
        let known = if self.kept > 0 { backs.len().min(order + 1) } else { 1 };
        let forecast = of_history(past.shares_in_the_forecast(known, length));
        let step = Step {
            rate: past.rate(order, length) / span,
            past: of_history(past.shares_in_the_past(order, length)),
        };
        let read_at = time.min(stop - self.timetable.slack);
        Ok(self.equations.solve(read_at, &step, forecast)?.map(|weights| Solved {
            time,
            read_at,
            step,
            weights,
        }))
    }

    fn accept(&mut self, solved: Solved, order: usize) -> Result<(), Ending> {
        self.equations.keep(&solved, order.min(self.kept))?;
        self.kept += 1;
        self.history.push_front((solved.time, solved.weights));
        self.history.truncate(HIGHEST_ORDER + 1);
        Ok(())
    }

    /// As a `Past` has them.
    fn backs(&self) -> Vec<f64> {
        self.history
            .iter()
            .map(|(time, _)| (self.time() - time) / self.timetable.span.width())
            .collect()
    }

    fn longest_step(&self) -> f64 {
        self.timetable.longest_step(self.time()) / self.timetable.span.width()
    }
}

/// Of some solutions, each times a factor.
fn combination<'a>(terms: impl Iterator<Item = (&'a Weights, f64)>) -> Weights {
    let terms = Vec::from_iter(terms);
    let of_cell = |(cell, first): (usize, &Vec<f64>)| {
        let mut sum = vec![0.0; first.len()];
        terms.iter().for_each(|(weights, factor)| add_scaled(&mut sum, *factor, &weights[cell]));
        sum
    };
    terms[0].0.par_iter().enumerate().with_min_len(32).map(of_cell).collect()
}
