//! The steps in time of a whole system, with as few factorisations as will serve.

mod linear;
mod masses;

pub use masses::Masses;

use super::frontal::Factors;
use super::record::Record;
use super::system::System;
use crate::marching::{Evolving, Solved};
use crate::policy::bdf;
use crate::ranges::{Instance, Step};
use crate::statement::{Nature, Timetable};
use crate::weights::{Weights, add_weights, worse};
use crate::work::Ending;
use linear::Linear;

/// The elements' errors are measured after so many steps, and after this share of the time.
const MEASURED_EVERY: (usize, f64) = (6, 0.04);
/// Newton's steps end when what is left of a step's solution is this share of its tolerance.
const OF_THE_TOLERANCE: f64 = 0.1;
const MOST_ITERATIONS: usize = 10;
/// With a larger contraction they give up. With one that is this much above that of new factors, those are renewed.
const DIVERGING: f64 = 0.7;
const STALE: f64 = 0.1;
/// A contraction that is not measured in a step is taken to grow by this factor, from at least that.
const AGEING: [f64; 2] = [2.0, 1e-3];
/// A rate that is this near its level's is that one, but for the rounding of the time.
const SAME_RATE: f64 = 1e-6;
/// The factors of so many levels are kept: where the steps mostly grow, and where they shrink again at many switches.
const KEPT: [usize; 2] = [2, 24];
const MANY_SWITCHES: usize = 4;
/// So many steps with no solution, within that share of the time, are stuck at a switch.
const CHATTER: (usize, f64) = (100, 0.02);

struct Level {
    level: i32,
    factors: Factors,
    /// When they were new, and by now.
    contractions: [f64; 2],
}

pub struct Implicit<'a, 'b> {
    system: &'a System<'a>,
    timetable: &'a Timetable,
    record: &'b mut Record<'a>,
    /// Its place among the record's.
    course: usize,
    /// At the time that was last solved for.
    pub instance: Instance,
    linear: Option<Linear<'a>>,
    /// The latest to be used is the last.
    levels: Vec<Level>,
    most_levels: usize,
    /// The time of the last measurement, and the steps since.
    unmeasured: (f64, usize),
    /// Since when so many steps have had no solution.
    failures: (f64, usize),
}

impl Evolving for Implicit<'_, '_> {
    fn solve(
        &mut self,
        time: f64,
        step: &Step,
        forecast: Weights,
    ) -> Result<Option<Weights>, Ending> {
        self.system.task.check()?;
        (self.instance.ranged[0], self.instance.step) = (time, Some(step.clone()));
        self.linear.iter_mut().for_each(|linear| linear.update(&self.instance));
        let rate = step.rate * self.timetable.span.width();
        let level = bdf::level_of(rate);
        let excess = libm::ldexp(rate, -level);
        let mut kept =
            self.levels.iter().position(|it| it.level == level).map(|at| self.levels.remove(at));
        loop {
            let is_new = kept.is_none();
            let mut used =
                match kept.take().map_or_else(|| self.factored((level, excess), &forecast), Ok) {
                    Err(Ending::Stalled) => return Ok(None),
                    found => found?,
                };
            let solution = self.iterate((&mut used, excess), &forecast);
            if solution.is_some() || is_new {
                solution.as_ref().map_or_else(|| self.count_a_failure(time), |_| Ok(()))?;
                let [when_new, now] = &mut used.contractions;
                *when_new = when_new.min(*now);
                self.levels
                    .extend((solution.is_some() && *now < *when_new + STALE).then_some(used));
                return Ok(solution);
            }
        }
    }

    /// A pressure only follows the rates of the others, so it does not count.
    fn length(&self, change: &Weights, only_stored: bool) -> f64 {
        let form = self.system.setting.form;
        let counts = |&it: &usize| {
            form.natures[it] != Nature::Pressure && (form.is_stored[it] || !only_stored)
        };
        let each = (0..form.natures.len()).filter(counts);
        each.map(|unknown| {
            self.system.norm(change, unknown)
                / bdf::tolerance(self.record.aim, self.record.sizes[unknown])
        })
        .fold(0.0, worse)
    }

    fn notice(&mut self, weights: &Weights) {
        self.record.take_sizes(weights, 0.0);
    }

    fn keep(
        &mut self,
        Solved { time, read_at, step, weights }: &Solved,
        order: usize,
    ) -> Result<(), Ending> {
        let ((since, steps), span) = (self.unmeasured, self.timetable.span);
        (self.instance.ranged[0], self.instance.step) = (*read_at, Some(step.clone()));
        self.record.update_totals(&mut self.instance, weights);
        let share = (time - since) / span.width();
        let is_measured = steps + 1 >= MEASURED_EVERY.0
            || share > MEASURED_EVERY.1
            || self.timetable.is_read(*time)
            || since == span.low
            || *time == span.high;
        self.unmeasured = if is_measured { (*time, 0) } else { (since, steps + 1) };
        let mended = match &mut self.linear {
            Some(linear) => {
                linear.update(&self.instance);
                linear.mended(&self.instance, weights)?
            }
            None => self.record.mended(&self.instance, weights)?,
        };
        self.record.add(
            (self.course, &self.instance),
            (*time, order),
            [weights, &mended],
            is_measured.then_some(share),
        )
    }
}

impl<'a, 'b> Implicit<'a, 'b> {
    pub fn new(
        system: &'a System<'a>,
        timetable: &'a Timetable,
        record: &'b mut Record<'a>,
        (course, instance): (usize, Instance),
        start: &Weights,
    ) -> Self {
        let most_levels =
            system.factors_that_fit().min(KEPT[usize::from(timetable.stops.len() > MANY_SWITCHES)]);
        Self {
            linear: Linear::new(system, timetable, (&instance, start), record.aim),
            system,
            timetable,
            record,
            course,
            instance,
            levels: Vec::new(),
            most_levels,
            unmeasured: (timetable.span.low, 0),
            failures: (timetable.span.low, 0),
        }
    }

    /// A step has no solution where a switch throws it back from either side, and each that follows has none too.
    fn count_a_failure(&mut self, time: f64) -> Result<(), Ending> {
        let (since, count) = self.failures;
        let is_soon = time - since < CHATTER.1 * self.timetable.span.width();
        self.failures = if is_soon { (since, count + 1) } else { (time, 0) };
        let is_stuck = count > CHATTER.0 && self.system.statement.jumps_with_an_unknown;
        if is_stuck { Err(Ending::Sliding) } else { Ok(()) }
    }

    fn factored(
        &mut self,
        (level, excess): (i32, f64),
        weights: &Weights,
    ) -> Result<Level, Ending> {
        self.levels.drain(..(self.levels.len() + 1).saturating_sub(self.most_levels));
        self.record.update_totals(&mut self.instance, weights);
        let mut instance = self.instance.clone();
        instance.step.iter_mut().for_each(|step| step.rate /= excess);
        Ok(Level {
            level,
            factors: self.system.factor(&instance, weights)?,
            contractions: [DIVERGING; 2],
        })
    }

    /// The step's rate is `excess` times that of the factors.
    fn iterate(
        &mut self,
        (used, excess): (&mut Level, f64),
        forecast: &Weights,
    ) -> Option<Weights> {
        let system = self.system;
        let is_of_its_level = (excess - 1.0).abs() < SAME_RATE;
        // Between what suits the slow parts of a solution and the fast ones. It would spoil what a pressure enforces.
        let share = if system.setting.form.pressures().next().is_some() {
            1.0
        } else {
            2.0 / (1.0 + excess)
        };
        let by_the_rate = (share - 1.0).abs().max((share * excess - 1.0).abs());
        let [ageing, least] = AGEING;
        let mut contraction = match system.is_exact_at_all_times() {
            true => 0.0,
            false => (ageing * used.contractions[1].max(least)).min(DIVERGING),
        };
        let (mut weights, mut before) = (forecast.clone(), None);
        for _ in 0..MOST_ITERATIONS {
            self.record.update_totals(&mut self.instance, &weights);
            let change = match self.linear.as_ref().zip(self.instance.step.as_ref()) {
                Some((linear, step)) => {
                    linear.change(step, (&used.factors, step.rate / excess), &weights)
                }
                None => system
                    .solve_each(&used.factors, &[system.residuals(&self.instance, &weights)])
                    .remove(0),
            };
            let length = share * self.length(&change, false);
            add_weights(&mut weights, -share, &change);
            if let Some(before) = before.replace(length) {
                contraction = length / before;
                // Under the tolerance, a change may be all rounding.
                (contraction < DIVERGING || length < OF_THE_TOLERANCE).then_some(())?;
                contraction = contraction.min(DIVERGING);
            }
            let slowest = contraction.max(by_the_rate);
            if length * slowest / (1.0 - slowest) <= OF_THE_TOLERANCE {
                used.contractions[1] =
                    if is_of_its_level { contraction } else { used.contractions[1] };
                system.meet_the_gauges(&self.instance, &mut weights);
                return Some(weights);
            }
            length.is_finite().then_some(())?;
        }
        None
    }
}
