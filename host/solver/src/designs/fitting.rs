//! Fits parameters of which one is a dimension, by Levenberg–Marquardt with a whole solve for each design.

use hcpinn_algebra::{Attempt, Damping, dot, norm};
use hcpinn_model::{Admitted, Verdict};
use hcpinn_problem::Designs;
use rayon::prelude::*;

use super::Quiet;
use crate::parameter_fit::{self, NormalEquations, UNSETTLED};
use crate::solve::on_tiles;
use crate::verdict::fit;
use crate::{Measured, Observer, Solution};

const MOST_STEPS: usize = 30;
/// The central differences move a value by this share of its scale.
const NUDGE: f64 = 3e-3;
/// No step changes a value by more than this share of its scale.
const LONGEST_STEP: f64 = 0.5;
/// It has settled when a step would move the values by this share of their standard errors, or of their scales.
const SETTLED_IN_ERRORS: f64 = 0.03;
const SETTLED_IN_SCALES: f64 = 1e-7;
const DAMPING: Damping =
    Damping { value: 1e-6, least: 1e-12, most: 1e3, easing: 10.0, growth: 30.0, escalation: 2.0 };
/// The step that tests for settling is all but undamped.
const TEST_DAMPING: f64 = 1e-10;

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

/// For each value, what a change by its scale does.
struct Sensitivities {
    misfits: Vec<Vec<f64>>,
    outputs: Vec<Vec<f64>>,
}

impl Fitting<'_> {
    fn tried(&self, values: Vec<f64>) -> Option<Tried> {
        let (solution, _) = on_tiles(&self.designs.design(&values).ok()?, &self.observer).ok()?;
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
            .map(|(&value, (fitted, _))| parameter_fit::scale(value, fitted))
            .collect()
    }

    fn sensitivities(&self, values: &[f64]) -> Option<Sensitivities> {
        let scales = self.scales(values);
        let slopes = |high: Vec<f64>, low: Vec<f64>| {
            Vec::from_iter(
                high.into_iter().zip(low).map(|(high, low)| (high - low) / (2.0 * NUDGE)),
            )
        };
        let outputs = |tried: &Tried| {
            Vec::from_iter(tried.solution.results.outputs.iter().map(|(_, output)| output.value))
        };
        let of_value = |at: usize| {
            let moved = |by: f64| {
                let mut values = values.to_vec();
                values[at] += by * scales[at];
                self.sound(values).map(|tried| (tried.misfits.concat(), outputs(&tried)))
            };
            let (low, high) = rayon::join(|| moved(-NUDGE), || moved(NUDGE));
            let ((low_misfits, low_outputs), (high_misfits, high_outputs)) = low.zip(high)?;
            Some((slopes(high_misfits, low_misfits), slopes(high_outputs, low_outputs)))
        };
        let each: Option<Vec<_>> = (0..values.len()).into_par_iter().map(of_value).collect();
        let (misfits, outputs) = each?.into_iter().unzip();
        Some(Sensitivities { misfits, outputs })
    }

    /// The best design, and its sensitivities if the fit has settled there.
    fn descend(&self, mut best: Tried) -> (Tried, Option<Sensitivities>) {
        let mut damping = DAMPING;
        for count in 0..MOST_STEPS {
            self.observer.0.finished(count, count + 1);
            let Some(effects) = self.sensitivities(&best.values) else { break };
            let (scales, misfits) = (self.scales(&best.values), best.misfits.concat());
            let equations = NormalEquations::new(&effects.misfits, &misfits);
            let variance = dot(&misfits, &misfits) / misfits.len() as f64;
            let error = best.solution.judgement.estimated_error;
            let noise = error * error * misfits.len() as f64;
            if equations.step(TEST_DAMPING).is_some_and(|step| {
                equations.predicted_decrease(&step)
                    <= SETTLED_IN_ERRORS * SETTLED_IN_ERRORS * variance + noise
                    || norm(&step) < SETTLED_IN_SCALES
            }) {
                return (best, Some(effects));
            }
            let attempt = |damping: f64| {
                let Some(step) = equations.step(damping) else { return Attempt::Rejected };
                let share = parameter_fit::allowed_share(&step, LONGEST_STEP);
                match self.sound(parameter_fit::moved(&best.values, &scales, share, &step)) {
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
    let scales = fitting.scales(&values);
    let mut problem = solution.model.problem.clone();
    problem.fitted = designs.fitted.iter().map(|(fitted, _)| fitted.clone()).collect();
    let series =
        Vec::from_iter(measurements.iter().zip(&misfits).map(|(measured, misfits)| fit::Series {
            name: problem.unknowns()[measured.unknown].clone(),
            measured: measured.clone(),
            misfits: misfits.iter().map(|misfit| misfit * measured.spread()).collect(),
        }));
    let standard_errors = || {
        let Some(Sensitivities { misfits: columns, .. }) = &effects else {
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
            .zip(&scales)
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
    let unsettled = effects.is_none().then(|| UNSETTLED.to_owned());
    judgement.add_fit(fits, unsettled.or(stray), "give a value to each parameter that the data cannot determine, or look for a term that the equation lacks");
    // No correlation between the values can make more of their errors than the sum.
    let each = judgement.fits.each.iter().zip(&scales);
    let shares = Vec::from_iter(
        each.map(|(fit, scale)| fit.standard_error.map_or(f64::INFINITY, |it| it / scale)),
    );
    for (at, (_, output)) in solution.results.outputs.iter_mut().enumerate() {
        let sum = |effects: &Sensitivities| {
            effects
                .outputs
                .iter()
                .zip(&shares)
                .map(|(effect, share)| effect[at].abs() * share)
                .sum()
        };
        output.error +=
            effects.as_ref().map(sum).filter(|it: &f64| !it.is_nan()).unwrap_or(f64::INFINITY);
    }
    solution.course.was_interrupted = observer.is_interrupted();
    solution.course.measurements = measurements;
    solution
}
