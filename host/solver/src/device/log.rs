//! What a reduced model's sensors read over a log, and how that moves with the values that are held throughout.

use hcpinn_algebra::dot;
use hcpinn_algebra::random::Random;
use hcpinn_device::dense::{Lu, Rows, unit};
use hcpinn_device::{Equations, Stepping};
use hcpinn_model::device::PRIOR_DEVIATION;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Problem, Signals};
use rayon::prelude::*;

/// Of each step in time.
const TOLERANCE: f64 = 1e-5;
/// The forward differences move a value by this share of its scale.
const NUDGE: f64 = 1e-3;
/// The sensors are tried on a made-up log of so many rows.
const TRIAL_ROWS: usize = 1000;
const ROWS_BETWEEN_JUMPS: usize = 40;
/// They do not determine a tracked value if this share of its first deviation is left after those.
const UNDETERMINED: f64 = 0.5;

#[derive(Clone, Copy)]
pub struct Replay<'a> {
    pub equations: &'a Equations,
    pub signals: usize,
    pub sensors: usize,
    /// Each row has the time, and then the signals.
    pub log: &'a Points,
    pub rows: usize,
}

pub struct Replayed {
    /// Row by row, for each sensor.
    pub readings: Vec<f64>,
    /// The lengths of the steps in time.
    steps: Vec<f64>,
    /// For each row, how many of those come before it.
    ends: Vec<usize>,
}

impl<'a> Replay<'a> {
    pub fn new(equations: &'a Equations, signals: &Signals, log: &'a Points) -> Self {
        Self {
            equations,
            signals: signals.noises.len(),
            sensors: signals.sensors.len(),
            log,
            rows: log.count(),
        }
    }

    /// With these tracked and fitted values, and in the steps of another replay if there is one.
    pub fn with(self, values: &[f64], like: Option<&Replayed>) -> Option<Replayed> {
        let mut inputs = [&self.log.point(0)[1..=self.signals], values].concat();
        let mut stepping = Stepping::new(self.equations, &inputs, TOLERANCE);
        let mut found = Replayed { readings: Vec::new(), steps: Vec::new(), ends: vec![0] };
        for row in 0..self.rows {
            if let Some(before) = row.checked_sub(1).map(|it| self.log.point(it)) {
                inputs[..self.signals].copy_from_slice(&before[1..=self.signals]);
                match like {
                    Some(Replayed { steps, ends, .. }) => {
                        stepping.retrace(&inputs, &steps[ends[row - 1]..ends[row]])?
                    }
                    None => {
                        stepping.hold(&inputs, self.log.point(row)[0] - before[0])?;
                        found.steps.extend(&stepping.steps);
                        found.ends.push(found.steps.len());
                    }
                }
            }
            let observed = stepping.watched().observed;
            found.readings.extend(&observed[observed.len() - self.sensors..]);
        }
        found.readings.iter().all(|reading| reading.is_finite()).then_some(found)
    }

    /// For each value, what a change by its scale does to the readings.
    pub fn sensitivities(self, values: &[f64], scales: &[f64], base: &Replayed) -> Option<Rows> {
        let of_value = |at: usize| {
            let mut nudged = values.to_vec();
            nudged[at] += NUDGE * scales[at];
            let each = self.with(&nudged, Some(base))?.readings.into_iter().zip(&base.readings);
            Some(each.map(|(moved, base)| (moved - base) / NUDGE).collect())
        };
        (0..values.len()).into_par_iter().map(of_value).collect()
    }
}

/// Warns of each tracked value that the sensors cannot determine, on a made-up log; and of sensors that have nothing to correct.
pub fn undetermined(problem: &Problem, equations: &Equations) -> Vec<String> {
    let (Some(signals), (ranges, tracked)) = (&problem.signals, problem.signals_and_tracked())
    else {
        return Vec::new();
    };
    if tracked.is_empty() {
        let is_idle = !signals.sensors.is_empty()
            && problem.data.is_none()
            && signals.noises.iter().all(|&it| it == 0.0);
        let warning = "nothing is tracked and no signal has a `noise`, so the sensors only check the model and never correct it";
        return Vec::from_iter(is_idle.then(|| warning.into()));
    }
    let mut random = Random::new(0);
    let levels = Vec::from_iter((0..TRIAL_ROWS * ranges.len()).map(|_| 0.5 + random.within(0.4)));
    let log =
        Points::from_fn(1 + ranges.len(), TRIAL_ROWS, |row, column| match column.checked_sub(1) {
            Some(signal) => {
                ranges[signal].at(levels[row / ROWS_BETWEEN_JUMPS * ranges.len() + signal])
            }
            None => signals.time.at(row as f64 / TRIAL_ROWS as f64),
        });
    let values =
        Vec::from_iter(tracked.iter().map(|axis| axis.at(0.5)).chain(problem.fitted_values()));
    let scales = Vec::from_iter(
        tracked.iter().map(|axis| PRIOR_DEVIATION * axis.length()).chain(problem.fitted_values()),
    );
    let replay = Replay::new(equations, signals, &log);
    let found =
        replay.with(&values, None).and_then(|base| replay.sensitivities(&values, &scales, &base));
    let mut effects = found.unwrap_or_default();
    effects.truncate(tracked.len());
    for effect in &mut effects {
        effect
            .iter_mut()
            .zip(signals.sensors.iter().cycle())
            .for_each(|(it, sensor)| *it /= sensor.noise);
    }
    let information = (0..effects.len()).map(|a| {
        Vec::from_iter(
            (0..effects.len()).map(|b| dot(&effects[a], &effects[b]) + f64::from(a == b)),
        )
    });
    let Some(information) = Lu::new(information.collect()) else { return Vec::new() };
    let is_open =
        |&at: &usize| information.solve(&unit(effects.len(), at))[at].sqrt() > UNDETERMINED;
    let warning = |at: usize| {
        let why = match dot(&effects[at], &effects[at]).sqrt() < 1.0 / UNDETERMINED {
            true => "it has too little effect on what they read",
            false => "other tracked values can make up for a change in it",
        };
        format!(
            "the sensors cannot determine `{}`: {why}; its deviation will stay wide",
            tracked[at].name
        )
    };
    (0..effects.len()).filter(is_open).map(warning).collect()
}
