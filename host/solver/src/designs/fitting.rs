//! Fits parameters of which one is a dimension, by Levenberg–Marquardt with a whole solve for each design.

use hcpinn_algebra::{Attempt, Damping, dot, norm};
use hcpinn_device::dense::Lu;
use hcpinn_model::{Admitted, Verdict};
use hcpinn_problem::Designs;
use rayon::prelude::*;

use super::Quiet;
use crate::solve::on_tiles;
use crate::verdict::fit;
use crate::{Measured, Observer, Solution};

const MOST_STEPS: usize = 30;
/// A value is moved by this share of itself, to either side, to find its effect. No step changes it by more than that share.
const NUDGE: f64 = 3e-3;
const LONGEST_STEP: f64 = 0.5;
/// It has settled when a step would move the values by this share of their standard errors, or of themselves.
const SETTLED: [f64; 2] = [0.03, 1e-7];

struct Fitting<'a> {
    designs: &'a Designs,
    measurements: &'a [Measured],
    observer: Quiet<'a>,
}

struct Tried {
    values: Vec<f64>,
    solution: Solution,
    /// For each measured unknown, over its spread.
    misfits: Vec<Vec<f64>>,
}

impl Fitting<'_> {
    fn tried(&self, values: Vec<f64>) -> Option<Tried> {
        let solution = on_tiles(&self.designs.design(&values).ok()?, &self.observer).ok()?;
        let misfits = |measured: &Measured| {
            measured
                .misfits(&&solution.model)
                .into_iter()
                .map(|misfit| misfit / measured.spread())
                .collect()
        };
        Some(Tried { misfits: self.measurements.iter().map(misfits).collect(), values, solution })
    }

    fn sound(&self, values: Vec<f64>) -> Option<Tried> {
        self.tried(values).filter(|it| {
            it.solution.judgement.verdict != Verdict::Failed
                && norm(&it.misfits.concat()).is_finite()
        })
    }

    fn scales(&self, values: &[f64]) -> Vec<f64> {
        values
            .iter()
            .zip(&self.designs.fitted)
            .map(|(value, fitted)| value.abs().max(0.05 * fitted.0.unit))
            .collect()
    }

    /// For each value, what a change by its scale does to the misfits and then to the outputs.
    fn sensitivities(&self, values: &[f64]) -> Option<Vec<Vec<f64>>> {
        let scales = self.scales(values);
        let of_value = |at: usize| {
            let moved = |by: f64| {
                let Tried { misfits, solution, .. } = self.sound(
                    [&values[..at], &[values[at] + by * scales[at]], &values[at + 1..]].concat(),
                )?;
                Some(Vec::from_iter(
                    misfits
                        .concat()
                        .into_iter()
                        .chain(solution.results.outputs.iter().map(|output| output.1.value)),
                ))
            };
            let (low, high) = rayon::join(|| moved(-NUDGE), || moved(NUDGE));
            Some(
                high?
                    .into_iter()
                    .zip(low?)
                    .map(|(high, low)| (high - low) / (2.0 * NUDGE))
                    .collect(),
            )
        };
        (0..values.len()).into_par_iter().map(of_value).collect()
    }

    /// The best design, and its sensitivities if the fit has settled there.
    fn descend(&self, mut best: Tried) -> (Tried, Option<Vec<Vec<f64>>>) {
        let mut damping = Damping {
            value: 1e-6,
            least: 1e-12,
            most: 1e3,
            easing: 10.0,
            growth: 30.0,
            escalation: 2.0,
        };
        for count in 0..MOST_STEPS {
            self.observer.0.finished(count, count + 1);
            let Some(effects) = self.sensitivities(&best.values) else { break };
            let (scales, misfits) = (self.scales(&best.values), best.misfits.concat());
            let columns = Vec::from_iter(effects.iter().map(|effect| &effect[..misfits.len()]));
            let slopes = Vec::from_iter(columns.iter().map(|column| -dot(column, &misfits)));
            let largest =
                columns.iter().map(|column| dot(column, column)).fold(f64::MIN_POSITIVE, f64::max);
            let step = |damping: f64| {
                let row = |a: usize| {
                    (0..columns.len())
                        .map(|b| {
                            dot(columns[a], columns[b]) + f64::from(a == b) * damping * largest
                        })
                        .collect()
                };
                Some(Lu::new((0..columns.len()).map(row).collect())?.solve(&slopes))
            };
            let variance = dot(&misfits, &misfits) / misfits.len() as f64;
            let error = best.solution.judgement.estimated_error;
            let noise = error * error * misfits.len() as f64;
            if step(1e-10).is_some_and(|step| {
                dot(&step, &slopes) <= SETTLED[0] * SETTLED[0] * variance + noise
                    || norm(&step) < SETTLED[1]
            }) {
                return (best, Some(effects));
            }
            let attempt = |damping: f64| {
                let Some(step) = step(damping) else { return Attempt::Rejected };
                let share =
                    step.iter().fold(1.0, |share: f64, it| share.min(LONGEST_STEP / it.abs()));
                match self.sound(
                    (0..step.len())
                        .map(|at| best.values[at] + share * step[at] * scales[at])
                        .collect(),
                ) {
                    Some(moved) if norm(&moved.misfits.concat()) < norm(&misfits) => {
                        Attempt::Accepted(moved)
                    }
                    _ if self.observer.is_interrupted() => Attempt::Stop,
                    _ => Attempt::Rejected,
                }
            };
            let Some(moved) = damping.search(attempt) else { break };
            best = moved;
        }
        (best, None)
    }
}

/// The model is that of the best design, with the fitted values written into its problem.
pub fn fit(designs: &Designs, measurements: Vec<Measured>, observer: &dyn Observer) -> Solution {
    let fitting = Fitting { designs, measurements: &measurements, observer: Quiet(observer) };
    let (Tried { values, mut solution, misfits }, effects) =
        fitting.descend(fitting.tried(designs.guesses()).expect("the guesses were checked"));
    let rows = misfits.concat().len();
    let columns = effects
        .as_ref()
        .map(|all| Vec::from_iter(all.iter().map(|effect| effect[..rows].to_vec())));
    let mut problem = solution.model.problem.clone();
    problem.fitted = designs.fitted.iter().map(|it| it.0.clone()).collect();
    let series =
        Vec::from_iter(measurements.iter().zip(&misfits).map(|(measured, misfits)| fit::Series {
            name: problem.unknowns()[measured.unknown].clone(),
            measured: measured.clone(),
            misfits: misfits.iter().map(|misfit| misfit * measured.spread()).collect(),
        }));
    let standard_errors = || {
        let Some(columns) = &columns else {
            return vec![Err("the fit has not settled"); values.len()];
        };
        let rows = Vec::from_iter(misfits.iter().map(Vec::as_slice));
        let errors = fit::from_sensitivities(
            columns,
            &rows,
            &vec![1.0; values.len()],
            (columns[0].len() as f64).sqrt(),
        );
        errors
            .into_iter()
            .zip(fitting.scales(&values))
            .zip(&problem.fitted)
            .map(|((error, scale), fitted)| error.map(|it| it * scale / fitted.unit))
            .collect()
    };
    let judgement = &mut solution.judgement;
    let mut fits =
        fit::of_series(&problem, &values, &series, &mut judgement.warnings, standard_errors);
    let spread = |unknown| {
        measurements.iter().find(|it| it.unknown == unknown).map_or(0.0, Measured::spread)
    };
    fits.allow_for(judgement.estimated_error, &problem.unknowns().ids().map(spread).collect());
    let domain = &problem.domain;
    let mut points = measurements.iter().flat_map(|measured| measured.points.iter());
    let stray =
        points.find_map(|point| Admitted::describe_stray(domain, &point[..domain.dimension()]));
    let stray = stray.map(|how| {
        format!("a measurement lies outside the fitted shape: {how}; try other guesses")
    });
    let unsettled = columns
        .is_none()
        .then(|| "the fit has not settled; try guesses nearer to the truth".to_owned());
    if let Some(cause) = fits
        .ruled_out
        .map(String::from)
        .or(unsettled)
        .or(stray)
        .filter(|_| judgement.verdict != Verdict::Failed)
    {
        (judgement.verdict, judgement.advice) = (Verdict::Failed, Some(cause));
    } else if fits.is_doubtful && judgement.verdict == Verdict::Converged {
        judgement.verdict = Verdict::Approximate;
        judgement.advice = Some("give a value to each parameter that the data cannot determine, or look for a term that the equation lacks".into());
    }
    // No correlation between the values can make more of their errors than the sum.
    let shares = Vec::from_iter(
        fits.each
            .iter()
            .zip(fitting.scales(&values))
            .map(|(fit, scale)| fit.standard_error.map_or(f64::INFINITY, |it| it / scale)),
    );
    for (at, (_, output)) in solution.results.outputs.iter_mut().enumerate() {
        let sum = |all: &Vec<Vec<f64>>| {
            all.iter().zip(&shares).map(|(effect, share)| effect[rows + at].abs() * share).sum()
        };
        output.error +=
            effects.as_ref().map(sum).filter(|it: &f64| !it.is_nan()).unwrap_or(f64::INFINITY);
    }
    judgement.fits = fits;
    solution.course.was_interrupted = observer.is_interrupted();
    solution.course.measurements = measurements;
    solution
}
