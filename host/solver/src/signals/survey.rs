//! Which frequencies to solve at: wherever the last two fits disagree, and beyond both ends while the response still moves there.

use hcpinn_model::dynamics::{Decay, Response, length};
use num_complex::Complex64;

use super::poles::{self, Data, distance};

/// So many are solved side by side, whatever the threads.
const BATCH: usize = 4;
/// Above this many radians in the time that matters, an error counts for ever less.
const FASTEST_THAT_MATTERS: f64 = 1e4;
/// No frequency is further than this ratio from one radian in that time.
const WIDEST: f64 = 1e9;
/// The time that matters is the problem's range, or this many of its slowest time constant if that is less.
const TIME_CONSTANTS: f64 = 10.0;

pub struct Survey {
    radians: Vec<f64>,
    changes: Vec<Vec<Complex64>>,
    span: f64,
    pub best: Response,
    /// The fit before the latest samples.
    earlier: Response,
    pub misfit: f64,
}

impl Survey {
    /// `steady` has no modes, and `span` is the length of the problem's range of time.
    pub fn new(steady: Response, span: f64) -> Self {
        Self {
            radians: Vec::new(),
            changes: Vec::new(),
            span,
            best: steady.clone(),
            earlier: steady,
            misfit: f64::INFINITY,
        }
    }

    pub fn count(&self) -> usize {
        self.radians.len()
    }

    /// Each sample is its frequency and its entries.
    pub fn take(&mut self, samples: impl Iterator<Item = (f64, Vec<Complex64>)>, goal: f64) {
        for (radians, entries) in samples {
            let place = self.radians.partition_point(|&other| other < radians);
            self.radians.insert(place, radians);
            self.changes.insert(
                place,
                entries
                    .iter()
                    .zip(&self.best.settled)
                    .map(|(entry, settled)| entry - settled)
                    .collect(),
            );
        }
        let data = Data {
            radians: &self.radians,
            changes: &self.changes,
            sizes: &self.sizes(),
            goal: goal / 10.0,
        };
        let fit = poles::fit(&self.best, &data);
        self.misfit = fit.misfit.0;
        self.earlier = std::mem::replace(&mut self.best, fit.response);
    }

    /// For each sample and entry: its output's size up to there, as a flux grows without end. The slower half all count as one.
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
                sizes.fill(size.max(sizes[0]));
            }
            so_far.clone()
        };
        let sizes = Vec::from_iter(self.changes.iter().map(up_to));
        (0..sizes.len()).map(|sample| sizes[sample.max(sizes.len() / 2)].clone()).collect()
    }

    pub fn time_that_matters(&self) -> f64 {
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

    /// None once no doubt is above the goal.
    pub fn next(&self, goal: f64) -> Vec<f64> {
        let Some(top) = self.count().checked_sub(1) else {
            return (0..BATCH).map(|decade| libm::exp10(decade as f64) / self.span).collect();
        };
        let sizes = self.sizes();
        let time = self.time_that_matters();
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
        let tail = self.tail().amounts;
        doubts.push((
            distance(&tail, &vec![Complex64::ZERO; tail.len()], &sizes[top]),
            self.radians[top] * 10.0,
        ));
        for (doubt, radians) in &mut doubts {
            let share = (FASTEST_THAT_MATTERS / (*radians * time)).min(1.0);
            *doubt *=
                share * share * f64::from((1.0 / WIDEST..WIDEST).contains(&(*radians * time)));
        }
        doubts.sort_by(|a, b| b.0.total_cmp(&a.0));
        doubts.into_iter().take(BATCH).filter(|found| found.0 > goal).map(|found| found.1).collect()
    }

    /// What may lie beyond the highest frequency: about as much as the response moves just below it.
    fn tail(&self) -> Decay {
        let top = self.radians[self.count() - 1];
        let [near, far] = [top / 3.0, top].map(|radians| self.best.change_at(radians));
        Decay {
            pole: Complex64::from(-top / 2.0),
            amounts: near.iter().zip(far).map(|(near, far)| length(far - near).into()).collect(),
        }
    }

    pub fn doubt(&self) -> Response {
        let mut doubt = self.best.less(&self.earlier);
        doubt.modes.extend((self.count() > 0).then(|| self.tail()));
        doubt
    }
}
