//! Fits a reduced model to a device's log, by Levenberg–Marquardt on the misfits over the sensors' noise.
//!
//! A tracked value is taken to have had one value throughout the log, which is fitted too.

use hcpinn_algebra::random::Random;
use hcpinn_algebra::{Attempt, Damping, dot, norm, root_mean_square};
use hcpinn_device::Equations;
use hcpinn_device::dense::Rows;
use hcpinn_model::Verdict;
use hcpinn_model::device::{Device, PRIOR_DEVIATION};
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Problem, Signals};

use super::log::{Replay, Replayed};
use crate::parameter_fit::{self, NormalEquations, UNSETTLED};
use crate::verdict::{Judgement, fit};
use crate::{Measured, Observer};

/// The search takes about so many of a long log's first rows.
const SEARCHED_ROWS: usize = 4000;
const MOST_STEPS: usize = 60;
/// It has settled when a step would move the values by this share of their standard errors.
const SETTLED: f64 = 0.03;
/// No step changes a value by more than this share of its scale.
const LONGEST_STEP: f64 = 0.8;
const DAMPING: Damping =
    Damping { value: 1e-7, least: 1e-13, most: 1e6, easing: 10.0, growth: 10.0, escalation: 2.0 };
/// The step that tests for settling is all but undamped.
const TEST_DAMPING: f64 = 1e-11;
/// A misfit of so many times the noise is poor. The search then starts again from other values.
const POOR: f64 = 2.0;
const RESTARTS: usize = 4;
/// Those are within this factor of the guesses.
const RESTART_FACTOR: f64 = 10.0;
/// A reading is a spike if its misfit is so many deviations from the running median.
const SPIKE_DEVIATIONS: f64 = 8.0;
/// That median takes so many rows to either side.
const MEDIAN_REACH: usize = 4;
/// More than this share of the readings are not spikes but a misfit.
const MOST_SPIKES: f64 = 0.05;

pub struct Fitting<'a> {
    problem: &'a Problem,
    signals: &'a Signals,
    log: &'a Points,
    observer: &'a dyn Observer,
    /// Row by row, for each sensor. One that is missing or is left out is NaN.
    readings: Vec<f64>,
    spikes: usize,
    /// The tracked ones, and then the fitted ones.
    values: Vec<f64>,
    pub has_settled: bool,
    /// The last replay of the whole log, with its sensitivities.
    latest: Option<(Replayed, Rows)>,
}

impl<'a> Fitting<'a> {
    pub fn new(problem: &'a Problem, log: &'a Points, observer: &'a dyn Observer) -> Self {
        let (signals, tracked) = problem.signals_and_tracked();
        Self {
            problem,
            signals: problem.signals.as_ref().expect("it has signals"),
            log,
            observer,
            readings: log.iter().flat_map(|row| &row[1 + signals.len()..]).copied().collect(),
            spikes: 0,
            values: tracked
                .iter()
                .map(|axis| axis.at(0.5))
                .chain(problem.fitted_values())
                .collect(),
            has_settled: false,
            latest: None,
        }
    }

    pub fn fitted(&self) -> &[f64] {
        &self.values[self.signals.drifts.len()..]
    }

    fn scales(&self, values: &[f64]) -> Vec<f64> {
        let tracked = self.problem.signals_and_tracked().1;
        let fitted = values[tracked.len()..].iter().zip(&self.problem.fitted);
        let of_fitted = fitted.map(|(&value, fitted)| parameter_fit::scale(value, fitted));
        tracked.iter().map(|axis| PRIOR_DEVIATION * axis.length()).chain(of_fitted).collect()
    }

    /// Some changes of the readings, over the noise, where there is a reading. One for each tracked value follows.
    fn weighted(
        &self,
        changes: impl Iterator<Item = f64>,
        of_tracked: impl Fn(usize) -> f64,
    ) -> Vec<f64> {
        let each = changes.zip(&self.readings).zip(self.signals.sensors.iter().cycle());
        let read = each
            .filter(|((_, reading), _)| !reading.is_nan())
            .map(|((change, _), sensor)| change / sensor.noise);
        read.chain((0..self.signals.drifts.len()).map(of_tracked)).collect()
    }

    fn misfits(&self, values: &[f64], replayed: &Replayed) -> Vec<f64> {
        let tracked = self.problem.signals_and_tracked().1;
        let of_tracked = |at: usize| {
            (values[at] - tracked[at].at(0.5)) / (PRIOR_DEVIATION * tracked[at].length())
        };
        self.weighted(
            replayed.readings.iter().zip(&self.readings).map(|(found, read)| found - read),
            of_tracked,
        )
    }

    fn columns(&self, sensitivities: &Rows) -> Rows {
        let each = sensitivities.iter().enumerate();
        each.map(|(at, it)| self.weighted(it.iter().copied(), |tracked| f64::from(tracked == at)))
            .collect()
    }

    /// From the present values. Only the last fit takes the whole of a long log, and it makes no restarts.
    pub fn fit(&mut self, equations: &Equations, is_last: bool) {
        let whole = Replay::new(equations, self.signals, self.log);
        let replay = if is_last || whole.rows < 2 * SEARCHED_ROWS {
            whole
        } else {
            Replay { rows: SEARCHED_ROWS, ..whole }
        };
        if is_last && let Some(replayed) = whole.with(&self.values, None) {
            self.leave_out_spikes(&replayed);
        }
        let mut best = self.descend(replay);
        if is_last {
            return;
        }
        if let Some((replayed, _)) = self.latest.take() {
            self.leave_out_spikes(&replayed);
            if self.spikes > 0 {
                best = self.descend(replay);
            }
        }
        let (mut random, guesses) = (Random::new(0), self.problem.fitted_values());
        for _ in 0..RESTARTS {
            if best <= POOR {
                break;
            }
            let kept = self.values.clone();
            let fitted = self.values.iter_mut().skip(self.signals.drifts.len()).zip(&guesses);
            fitted.for_each(|(value, guess)| {
                *value = guess * libm::pow(RESTART_FACTOR, random.within(1.0))
            });
            match self.descend(replay) {
                misfit if misfit < 0.99 * best => best = misfit,
                _ => self.values = kept,
            }
        }
    }

    /// Returns the root mean square of the misfits.
    fn descend(&mut self, replay: Replay) -> f64 {
        (self.has_settled, self.latest) = (false, None);
        let Some(mut replayed) = replay.with(&self.values, None) else { return f64::INFINITY };
        let mut damping = DAMPING;
        for count in 1.. {
            let (scales, misfits) =
                (self.scales(&self.values), self.misfits(&self.values, &replayed));
            let Some(sensitivities) = replay.sensitivities(&self.values, &scales, &replayed) else {
                break;
            };
            let equations = NormalEquations::new(&self.columns(&sensitivities), &misfits);
            let misfit = root_mean_square(misfits.iter().copied());
            self.has_settled = equations.step(TEST_DAMPING).is_some_and(|step| {
                equations.predicted_decrease(&step) <= SETTLED * SETTLED * misfit * misfit
            });
            let is_over = self.has_settled || count > MOST_STEPS || self.observer.is_interrupted();
            let mut is_blocked = false;
            let attempt = |damping: f64| {
                let Some(step) = equations.step(damping) else { return Attempt::Rejected };
                let of_fitted = &step[self.signals.drifts.len()..];
                let share = parameter_fit::allowed_share(of_fitted, LONGEST_STEP);
                let values = parameter_fit::moved(&self.values, &scales, share, &step);
                let moved = replay.with(&values, None);
                is_blocked = moved.is_none();
                match moved {
                    Some(moved) if norm(&self.misfits(&values, &moved)) < norm(&misfits) => {
                        Attempt::Accepted((values, moved))
                    }
                    // The steps in time leave the misfit a little rough.
                    _ if equations.predicted_decrease(&step)
                        < 0.3 * misfit * misfit + 1e-6 * dot(&misfits, &misfits) =>
                    {
                        Attempt::Stop
                    }
                    _ => Attempt::Rejected,
                }
            };
            match (!is_over).then(|| damping.search(attempt)) {
                Some(Some(moved)) => (self.values, replayed) = moved,
                stopped => {
                    // Where even a short step leads to a model that cannot follow the log, this is no minimum.
                    self.has_settled |= stopped.is_some() && !is_blocked;
                    self.latest = Some((replayed, sensitivities));
                    return misfit;
                }
            }
        }
        f64::INFINITY
    }

    /// A logger writes such values when it misses a sensor.
    fn leave_out_spikes(&mut self, replayed: &Replayed) {
        let median = |mut values: Vec<f64>| {
            values.sort_by(f64::total_cmp);
            values.get(values.len() / 2).copied().unwrap_or(0.0)
        };
        for (at, sensor) in self.signals.sensors.iter().enumerate() {
            let places = (at..replayed.readings.len()).step_by(self.signals.sensors.len());
            let places = Vec::from_iter(places.filter(|&place| !self.readings[place].is_nan()));
            let misfits =
                Vec::from_iter(places.iter().map(|&it| replayed.readings[it] - self.readings[it]));
            let around = |row: usize| {
                misfits[row.saturating_sub(MEDIAN_REACH)..misfits.len().min(row + MEDIAN_REACH + 1)]
                    .to_vec()
            };
            let gaps = Vec::from_iter(
                (0..misfits.len()).map(|row| (misfits[row] - median(around(row))).abs()),
            );
            let deviation = sensor.noise.max(1.5 * median(gaps.clone()));
            let spikes = Vec::from_iter(
                places.iter().zip(&gaps).filter(|&(_, &gap)| gap > SPIKE_DEVIATIONS * deviation),
            );
            if spikes.len() as f64 <= MOST_SPIKES * places.len() as f64 {
                self.spikes += spikes.len();
                spikes.into_iter().for_each(|(&place, _)| self.readings[place] = f64::NAN);
            }
        }
    }

    /// Adds the fit to a judgement. For each sensor it returns the rows with a reading: the time, the signals, the model's value and that.
    pub fn conclude(self, device: &Device, judgement: &mut Judgement) -> Vec<Measured> {
        let (sensors, tracked) = (&self.signals.sensors, self.signals.drifts.len());
        let Some((replayed, sensitivities)) = &self.latest else {
            judgement.verdict = Verdict::Failed;
            judgement.advice = Some("the model cannot follow the log with these guesses; check their signs and units, and the log's".into());
            return Vec::new();
        };
        let of_sensor = |at: usize| {
            let each = self
                .log
                .iter()
                .zip((at..).step_by(sensors.len()))
                .filter(|&(_, place)| !self.readings[place].is_nan());
            let rows = each.flat_map(|(row, place)| {
                [
                    &row[..=self.signals.noises.len()],
                    &[replayed.readings[place], self.readings[place]],
                ]
                .concat()
            });
            Measured {
                unknown: UnknownId::at(at),
                points: Points::new(self.signals.noises.len() + 3, rows.collect()),
            }
        };
        let measurements =
            Vec::from_iter((0..sensors.len()).map(of_sensor).filter(|it| it.points.count() > 0));
        let series = Vec::from_iter(measurements.iter().map(|measured| {
            let in_time = measured.points.iter().flat_map(|row| [row[0], row[row.len() - 1]]);
            fit::Series {
                name: sensors[measured.unknown.position()].name.clone(),
                measured: Measured {
                    unknown: measured.unknown,
                    points: Points::new(2, in_time.collect()),
                },
                misfits: measured
                    .points
                    .iter()
                    .map(|row| row[row.len() - 2] - row[row.len() - 1])
                    .collect(),
            }
        }));
        let standard_errors = || {
            let misfits = self.misfits(&self.values, replayed);
            let (read, of_tracked) = misfits.split_at(misfits.len() - tracked);
            let spreads = series.iter().map(|it| {
                it.measured.spread() / sensors[it.measured.unknown.position()].noise
                    * (it.misfits.len() as f64).sqrt()
            });
            let scales = self.scales(&self.values);
            let in_scales =
                Vec::from_iter(self.values.iter().zip(&scales).map(|(value, scale)| value / scale));
            let errors = fit::from_sensitivities(
                &self.columns(sensitivities),
                &[read, &vec![1.0; of_tracked.len()]],
                &in_scales,
                spreads.fold(0.0, libm::hypot),
            );
            let each = errors.into_iter().zip(scales).skip(tracked).zip(&self.problem.fitted);
            each.map(|((error, scale), fitted)| error.map(|it| it * scale / fitted.unit)).collect()
        };
        let mut fits = fit::of_series(
            self.problem,
            self.fitted(),
            &series,
            &mut judgement.warnings,
            standard_errors,
        );
        // A model's error moves all the rows together. On a log it is far under its largest.
        let of_sensors = device.errors.iter().skip(self.signals.followed.len());
        fits.allow_for(
            0.1,
            &of_sensors.copied().chain(std::iter::repeat(0.0)).take(sensors.len()).collect(),
        );
        for (series, (name, misfit)) in series.iter().zip(&fits.misfits) {
            let noise = sensors[series.measured.unknown.position()].noise;
            judgement.warnings.extend((*misfit > POOR * noise).then(|| {
                format!("`{name}` misses its log by {}, and its `noise` is only {}; an observer would flag such readings", rounded(*misfit, 2), rounded(noise, 2))
            }));
        }
        judgement.warnings.extend((self.spikes > 0).then(|| {
            format!("{} readings of the log are lone spikes, and were left out", self.spikes)
        }));
        let unsettled = (!self.has_settled).then(|| UNSETTLED.to_owned());
        judgement.add_fit(fits, unsettled, "log a run in which each signal varies, give a value to each parameter that it cannot determine, or look for a term that the equation lacks");
        measurements
    }
}
