//! Follows a log as an export would, with any readings correcting its state.

use hcpinn_chip::{Arithmetic, OUTSIDE, Origin, Request, Running, Stepper, UNEXPLAINED};
use hcpinn_model::Model;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::format::{exact, rounded};
use hcpinn_problem::points::Points;
use hcpinn_solver::stored;

use super::super::export::doubt;
use super::{Followed, follow, holds};

/// A gap between rows may miss a whole number of steps by this share of one.
const JITTER: f64 = 1e-3;
const MOST_STEPS: f64 = 1e9;

/// The shortest gap if every gap is a multiple of that, and else the median. With no gap, any will do.
fn usual_step(log: &Points, span: f64) -> f64 {
    let mut gaps = Vec::from_iter(holds(log).map(|hold| hold.1).filter(|&gap| gap > 0.0));
    gaps.sort_by(f64::total_cmp);
    let Some(&shortest) = gaps.first() else { return span / 1000.0 };
    let is_even = gaps[gaps.len() / 2] < 100.0 * shortest
        && gaps.iter().all(|gap| whole(gap / shortest).is_some());
    let step = if is_even { shortest } else { gaps[gaps.len() / 2] };
    rounded(step, 8).parse().unwrap_or(step)
}

fn whole(steps: f64) -> Option<u64> {
    (steps.round() >= 1.0 && (steps - steps.round()).abs() <= JITTER)
        .then_some(steps.round() as u64)
}

/// By whole steps, and a late or an early tick for what is left. Integers have none of those.
fn hold(running: &mut Running, signals: &[f64], time: f64, step: f64) -> Option<(Vec<f64>, u32)> {
    if let Some(count) = whole(time / step) {
        return Some(running.step(signals, count));
    }
    let count = ((time / step).floor() - 1.0).max(0.0);
    let before = if count > 0.0 { running.step(signals, count as u64).1 } else { 0 };
    running
        .call("step_by", &[&[time - count * step], signals])
        .map(|(values, status)| (values, status | before))
}

impl Followed {
    /// Returns the relative error of the solution.
    pub(super) fn on_a_chip(
        &mut self,
        model: &Model,
        log: &Points,
        request: Request,
        has_readings: bool,
    ) -> Result<f64> {
        let (signals, count) = (super::of(model)?, model.problem.signals_and_tracked().0.len());
        let step = request.step.unwrap_or_else(|| usual_step(log, signals.time.length()));
        if holds(log).map(|hold| hold.1).sum::<f64>() > MOST_STEPS * step {
            return Err(Error::input(format!("the log is more than {MOST_STEPS:e} steps long"))
                .help("take a longer `--step`, or leave that and `--precision` out"));
        } else if has_readings && request.precision == Arithmetic::Fixed {
            return Err(Error::input("integers have no observer, so they take no readings")
                .help("use `--precision f32`, or remove the sensors' columns"));
        }
        let origin = Origin {
            assessment: stored::assessment(model)?,
            sha256: String::new(),
            name: String::new(),
        };
        let request = Request { step: Some(step), ..request };
        let stepper = Stepper::new(model, &request, origin)?;
        self.warnings.extend(doubt(&request, &stepper.heading));
        let (mut running, is_observed) =
            (stepper.running(), has_readings || !signals.drifts.is_empty());
        self.names = stepper.heading.outputs.clone();
        self.names.extend(
            stepper
                .heading
                .outputs
                .iter()
                .filter(|_| is_observed)
                .map(|name| format!("sd({name})")),
        );
        let (mut flagged, mut last) = ([Vec::new(), Vec::new()], Vec::new());
        let first = (&log.point(0)[1..], 0.0);
        for (at, (row, (held, time))) in
            log.iter().zip([first].into_iter().chain(holds(log))).enumerate()
        {
            let (mut values, mut status) = match time == 0.0 && !is_observed {
                true if at > 0 => (last, 0),
                true => {
                    let start = Points::from_fn(log.dimension(), 1, |_, column| row[column]);
                    (follow(model, &start, Request { outputs: request.outputs.clone(), precision: Arithmetic::F64, ..Request::default() })?.values, 0)
                }
                false => hold(&mut running, &held[..count], time, step).ok_or_else(|| {
                    let (from, time, step) = (exact(row[0] - time), rounded(time, 8), exact(step));
                    Error::input(format!("the row at t = {from} is held for {time}, which is no whole number of steps of {step}"))
                        .help("give a `--step` that divides every gap; or use floats, which take any gaps")
                })?,
            };
            values.truncate(stepper.heading.outputs.len());
            if let Some((corrected, bits)) =
                has_readings.then(|| running.call("correct", &[&row[1 + count..]])).flatten()
            {
                (values, status) = (corrected, status | bits);
            }
            values.extend(
                is_observed
                    .then(|| running.call("deviations", &[]))
                    .flatten()
                    .into_iter()
                    .flat_map(|it| it.0),
            );
            flagged
                .iter_mut()
                .zip([OUTSIDE, UNEXPLAINED])
                .for_each(|(times, bit)| times.extend((status & bit != 0).then_some(row[0])));
            self.values.extend(&values);
            last = values;
        }
        let what = [
            "an unknown is past the limits that the model was made for",
            "a reading was left out, as the model cannot explain it",
        ];
        for (times, what) in flagged.iter().zip(what).filter(|it| !it.0.is_empty()) {
            let [first, last] = [times[0], times[times.len() - 1]].map(exact);
            self.warnings.push(format!(
                "in {} of {} rows, from t = {first} to {last}, {what}",
                times.len(),
                log.count()
            ));
        }
        Ok(stepper.heading.estimate())
    }
}
