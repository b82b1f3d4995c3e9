//! An adaptive frequency sweep. It solves wherever the last two fits disagree, and beyond both ends while the response still moves there.

use hcpinn_model::dynamics::{Decay, Dynamics, Response, length, worst_share};
use hcpinn_problem::expr::Interval;
use num_complex::Complex64;

use super::poles::{self, Data, distance};
use super::sample::Sample;

/// So many are solved between one fit and the next.
const BATCH: usize = 4;
const MOST_SAMPLES: usize = 80;
/// No error is worth reducing below this, or below so many times the error of the solves.
const GOAL: f64 = 1e-7;
const ABOVE_THE_SOLVES: f64 = 3.0;
/// A fit may miss the next decade by this many times what it missed the last one by.
const GROWTH_OF_A_MISS: f64 = 100.0;
/// Above this many radians in one time scale, an error counts for ever less.
const HIGHEST_FREQUENCY: f64 = 1e4;
/// No frequency is further than this ratio from one radian in that time.
const WIDEST: f64 = 1e9;
/// The time scale is the problem's range, or this many of its slowest time constant if that is less.
const TIME_CONSTANTS: f64 = 10.0;
/// The verdict is on steps of this share of that time, or longer.
const SHORTEST_STEP: f64 = 1e-3;
/// While more than this share of an output's change from its start lies beyond the highest frequency, the time scale
/// shrinks, to no less than that share of itself.
const UNSEEN: f64 = 0.02;
const MOST_SHRINKING: f64 = 1e-7;
/// Between its samples, a fit may be off by this many times its misfit.
const BETWEEN_SAMPLES: f64 = 30.0;
/// It stands for an error that nothing bounds, which JSON cannot hold.
const UNBOUNDED: f64 = 1e100;

pub struct FrequencySweep {
    radians: Vec<f64>,
    changes: Vec<Vec<Complex64>>,
    /// As each sample has them.
    unknowns: Vec<Vec<[f64; 2]>>,
    failed: Vec<f64>,
    /// How far each entry of the highest sample was from what had been expected.
    prediction_error: Vec<f64>,
    /// Each entry just after the start, where it is known not to jump there.
    starts: Vec<Option<f64>>,
    span: f64,
    /// The share of the time scale which is left, as faster parts of the response have shown.
    shrinking: f64,
    steady_error: f64,
    pub best: Response,
    /// The fit before the latest samples.
    earlier: Response,
    pub misfit: f64,
}

impl FrequencySweep {
    /// `steady` has no modes, and `span` is the length of the problem's range of time.
    pub fn new(steady: Response, starts: Vec<Option<f64>>, span: f64, steady_error: f64) -> Self {
        Self {
            radians: Vec::new(),
            changes: Vec::new(),
            unknowns: Vec::new(),
            failed: Vec::new(),
            prediction_error: Vec::new(),
            starts,
            span,
            shrinking: 1.0,
            steady_error,
            best: steady.clone(),
            earlier: steady,
            misfit: f64::INFINITY,
        }
    }

    pub fn count(&self) -> usize {
        self.radians.len()
    }

    /// Each comes with its frequency.
    pub fn take(&mut self, samples: impl Iterator<Item = (f64, Option<Sample>)>) {
        let before = self.count();
        for (radians, sample) in samples {
            let Some(Sample { entries, unknowns }) = sample else {
                self.failed.push(radians);
                continue;
            };
            let changes = Vec::from_iter(
                entries.iter().zip(&self.best.settled).map(|(entry, settled)| entry - settled),
            );
            let place = self.radians.partition_point(|&other| other < radians);
            if place == self.count() {
                let expected = self.best.change_at(radians).into_iter();
                self.prediction_error = expected
                    .zip(&changes)
                    .map(|(expected, found)| length(found - expected))
                    .collect();
            }
            self.radians.insert(place, radians);
            self.changes.insert(place, changes);
            self.unknowns.insert(place, unknowns);
        }
        if self.count() == before {
            return;
        }
        let data = Data {
            radians: &self.radians,
            changes: &self.changes,
            sizes: &self.sizes(),
            goal: self.goal() / 10.0,
        };
        let fit = poles::fit(&self.best, &data);
        self.misfit = fit.misfit;
        self.earlier = std::mem::replace(&mut self.best, fit.response);
        let top = self.count() - 1;
        let is_beyond = self.radians[top] * self.time_scale() >= HIGHEST_FREQUENCY;
        if is_beyond && self.largest_at_the_top(&self.unseen()) > UNSEEN {
            self.resolve_step(0.3 / self.radians[top]);
        }
    }

    /// Shrinks the time scale until the verdict covers steps of this length.
    pub fn resolve_step(&mut self, step: f64) {
        self.shrinking =
            (step / SHORTEST_STEP / self.duration()).clamp(MOST_SHRINKING, self.shrinking);
    }

    /// How far each entry's fit is from its known start. That much of it moves faster than the fit has seen.
    fn unseen(&self) -> Vec<f64> {
        let each = self.best.at(0.0).into_iter().zip(&self.starts);
        each.map(|(fitted, start)| start.map_or(0.0, |start| (fitted - start).abs())).collect()
    }

    /// Of an amount for each entry, beside its size at the highest frequency.
    fn largest_at_the_top(&self, amounts: &[f64]) -> f64 {
        worst_share(amounts, &self.sizes()[self.count() - 1])
    }

    /// The solves' typical error. One counts for less where both its unknowns and its outputs have died away, or beyond the frequencies that matter.
    pub fn noise(&self) -> f64 {
        let sizes = self.sizes();
        let time = self.time_scale();
        let of_sample = |sample: usize| {
            let nothing =
                Vec::from_iter(self.best.settled.iter().map(|settled| Complex64::from(-settled)));
            let of_outputs = distance(&self.changes[sample], &nothing, &sizes[sample]).min(1.0);
            let each = self.unknowns[sample].iter().enumerate().map(|(unknown, &[size, error])| {
                let largest =
                    self.unknowns.iter().map(|other| other[unknown][0]).fold(0.0, f64::max);
                if error > 0.0 { error / size * of_outputs.max(size / largest) } else { 0.0 }
            });
            each.fold(0.0, f64::max) * (HIGHEST_FREQUENCY / (self.radians[sample] * time)).min(1.0)
        };
        hcpinn_algebra::root_mean_square(
            (0..self.count()).map(of_sample).chain([self.steady_error]),
        )
    }

    fn goal(&self) -> f64 {
        GOAL.max(ABOVE_THE_SOLVES * self.noise())
    }

    /// For each sample and entry: its output's size or range up to there, as a flux grows without end. The slower half all count as one.
    fn sizes(&self) -> Vec<Vec<f64>> {
        let Response { columns, settled, .. } = &self.best;
        let mut so_far = vec![1e-150; settled.len()];
        let up_to = |changes: &Vec<Complex64>| {
            for ((sizes, changes), settled) in so_far
                .chunks_mut(*columns)
                .zip(changes.chunks(*columns))
                .zip(settled.chunks(*columns))
            {
                let size: f64 = changes
                    .iter()
                    .zip(settled)
                    .map(|(change, settled)| length(change + settled).max(settled.abs()))
                    .sum();
                let held = length(changes[0] + settled[0]).max(settled[0].abs());
                let range = Interval::of([0.0, 2.0 * (size - held) + length(changes[0])]);
                sizes.fill(range.error_scale(size).max(sizes[0]));
            }
            so_far.clone()
        };
        let sizes = Vec::from_iter(self.changes.iter().map(up_to));
        (0..sizes.len()).map(|sample| sizes[sample.max(sizes.len() / 2)].clone()).collect()
    }

    fn time_scale(&self) -> f64 {
        self.shrinking * self.duration()
    }

    /// The problem's range of time, or as much of it as the outputs take to settle.
    pub fn duration(&self) -> f64 {
        let Some(sizes) = self.sizes().into_iter().next() else { return self.span };
        let is_notable = |mode: &&Decay| {
            mode.amounts.iter().zip(&sizes).any(|(amount, size)| length(*amount) > 1e-3 * size)
        };
        let slowest = self
            .best
            .modes
            .iter()
            .filter(is_notable)
            .map(|mode| length(mode.pole))
            .reduce(f64::min);
        slowest.map_or(self.span, |rate| self.span.min(TIME_CONSTANTS / rate))
    }

    /// The frequencies to solve at next, where the fit is most in doubt. None once no doubt is above the goal.
    pub fn next(&self) -> Vec<f64> {
        let Some(top) = self.count().checked_sub(1) else {
            let first = (0..BATCH).map(|decade| libm::exp10(decade as f64) / self.span);
            return first.filter(|_| self.failed.is_empty()).collect();
        };
        if self.count() + self.failed.len() >= MOST_SAMPLES {
            return Vec::new();
        }
        let sizes = self.sizes();
        let time = self.time_scale();
        let apart = |radians: f64, sizes| {
            distance(&self.best.change_at(radians), &self.earlier.change_at(radians), sizes)
        };
        let mut doubts = Vec::from_iter((0..top).filter_map(|below| {
            let [low, high] = [self.radians[below], self.radians[below + 1]];
            let is_well_inside = |radians: &f64| (1.003 * low..high / 1.003).contains(radians);
            let ringing = self
                .best
                .modes
                .iter()
                .map(|mode| mode.pole)
                .filter(|pole| pole.im > -3.0 * pole.re)
                .map(|pole| pole.im);
            let places = [(low * high).sqrt()].into_iter().chain(ringing).filter(is_well_inside);
            places
                .map(|radians| (apart(radians, &sizes[below + 1]), radians))
                .max_by(|a, b| a.0.total_cmp(&b.0))
        }));
        // The part in phase falls as the square of the frequency, once that is below every mode.
        let in_phase =
            Vec::from_iter(self.changes[0].iter().map(|change| Complex64::from(change.re)));
        doubts.push((
            distance(&in_phase, &vec![Complex64::ZERO; in_phase.len()], &sizes[0]),
            self.radians[0] / 20.0,
        ));
        doubts.push(self.doubt_above(self.radians[top]));
        for (doubt, radians) in &mut doubts {
            let share = (HIGHEST_FREQUENCY / (*radians * time)).min(1.0);
            *doubt *=
                share * share * f64::from((1.0 / WIDEST..WIDEST).contains(&(*radians * time)));
        }
        let goal = self.goal();
        doubts.retain(|(doubt, radians)| *doubt > goal && !self.failed.contains(radians));
        doubts.sort_by(|a, b| b.0.total_cmp(&a.0));
        doubts.into_iter().take(BATCH).map(|found| found.1).collect()
    }

    /// The doubt above the highest frequency so far, and the frequency that would test it.
    fn doubt_above(&self, highest: f64) -> (f64, f64) {
        let time = self.time_scale();
        // A well predicted sample proves nothing of faster modes, which move the response only in proportion to the frequency.
        let unseen = if highest * time < HIGHEST_FREQUENCY && self.starts.contains(&None) {
            1.0
        } else {
            self.largest_at_the_top(&self.unseen())
                * libm::exp(-highest * self.shortest_step() / 2.0)
        };
        // The highest cost most, so beyond those that matter they come in smaller strides.
        let stride = (3.0 * HIGHEST_FREQUENCY / (highest * time)).clamp(3.0, 10.0);
        (self.largest_at_the_top(&self.tail()).max(unseen), highest * stride)
    }

    /// What may lie beyond the highest frequency: about as much as the response moves just below it, unless the fit predicted that.
    fn tail(&self) -> Vec<f64> {
        let top = self.radians[self.count() - 1];
        let [near, far] = [top / 3.0, top].map(|radians| self.best.change_at(radians));
        let each = near.iter().zip(far).zip(&self.prediction_error);
        each.map(|((near, far), prediction_error)| {
            length(far - near).min(GROWTH_OF_A_MISS * prediction_error)
        })
        .collect()
    }

    /// That, or what the fit misses of the start, as a mode.
    fn beyond_the_top(&self) -> Option<Decay> {
        let pole = Complex64::from(-self.radians.last()? / 2.0);
        let each = self.tail().into_iter().zip(self.unseen());
        Some(Decay { pole, amounts: each.map(|(tail, unseen)| tail.max(unseen).into()).collect() })
    }

    /// The part of the error that only short steps have.
    pub fn error_beyond_the_top(&self) -> f64 {
        let dynamics = self.dynamics();
        let doubt = Response { modes: Vec::from_iter(self.beyond_the_top()), ..dynamics.doubt };
        Dynamics { doubt, noise: 0.0, ..dynamics }.error(self.shortest_step())
    }

    /// With no start.
    pub fn dynamics(&self) -> Dynamics {
        let mut doubt = merged(self.best.less(&self.earlier));
        doubt.modes.extend(self.beyond_the_top());
        // The misfit is beside each output's scale, and the noise beside its size.
        let [sizes, scales] = self.best.sizes_and_scales(self.shortest_step());
        let share = if self.count() > 0 { worst_share(&scales, &sizes) } else { 1.0 };
        // Under the goal no frequency is added between the others, and two fits with no more modes agree whatever lies there.
        let has_grown = self.best.modes.len() > self.earlier.modes.len();
        let unchecked = if has_grown { 0.0 } else { GOAL.min(BETWEEN_SAMPLES * self.misfit) };
        let noise = (share * self.misfit.max(unchecked) + 3.0 * self.noise()).min(UNBOUNDED);
        Dynamics {
            response: self.best.clone(),
            start: Vec::new(),
            doubt,
            noise,
            is_projected: false,
        }
    }

    pub fn shortest_step(&self) -> f64 {
        SHORTEST_STEP * self.time_scale()
    }

    /// The largest over its output's scale, for any signals and steps no shorter than that.
    pub fn error(&self) -> f64 {
        if self.count() == 0 { f64::INFINITY } else { self.dynamics().error(self.shortest_step()) }
    }
}

/// Adds up the modes that share a pole. The bound on what rings for long would not see them cancel.
fn merged(response: Response) -> Response {
    let mut modes: Vec<Decay> = Vec::new();
    for mode in response.modes {
        let is_alike = |other: &&mut Decay| length(other.pole - mode.pole) < 1e-10 * -mode.pole.re;
        match modes.iter_mut().find(is_alike) {
            Some(other) => {
                other.amounts.iter_mut().zip(mode.amounts).for_each(|(sum, amount)| *sum += amount)
            }
            None => modes.push(mode),
        }
    }
    Response { modes, ..response }
}
