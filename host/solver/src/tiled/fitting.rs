//! Fits parameters and unknown functions to data, by Levenberg–Marquardt over whole solutions.
//!
//! The tiles stay as they are while the parameters move, so that the misfit is smooth in them.
//! Then they are made anew for the values that were reached, until those no longer move. The first are rough, and so cheap.

use hcpinn_algebra::{LeastSquares, Matrix, add_scaled, norm};
use hcpinn_model::tiled::Tiled;
use hcpinn_tiles::Refinement;
use rayon::prelude::*;

use super::evidence::{Evidence, Prior};
use super::{Run, functions};
use crate::verdict::fit::from_sensitivities;
use crate::verdict::pattern::{self, Pattern};
use crate::{Band, results};

const MOST_MESHES: usize = 6;
const MOST_STEPS: usize = 30;
const FIRST_DAMPING: f64 = 1e-3;
/// The first tiles are made to this error, and the later ones to that.
const ROUGH_ENOUGH: f64 = 1e-3;
const FINE_ENOUGH: f64 = 1e-7;
/// A parameter's derivative is taken over this share of it.
const DIFFERENCE: f64 = 1e-5;
/// It has settled after a step of this share, and needs no new tiles after a change of that one.
const SETTLED: f64 = 1e-8;
pub(super) const NEAR: f64 = 0.05;
/// A step of this many standard errors is the last, and needs no trial.
const WITHIN_THE_NOISE: f64 = 0.01;
/// The standard errors to either side, at which outputs are read again where a switch may bend them.
const SECANT: f64 = 3.0;
/// With an unknown function, a step is costly, and this is far within the band.
const SETTLED_WITH_FUNCTIONS: f64 = 1e-4;
/// After so many steps its smoothness is not chosen again, as two choices could take turns.
const CHOOSING_STEPS: usize = 8;
/// No step changes it by more than this share, so that it keeps its sign unless the data insist.
const LONGEST_STEP: f64 = 0.75;

#[derive(Default)]
pub struct Fit {
    /// For each parameter, in its unit, or why it has none.
    pub standard_errors: Vec<Result<f64, &'static str>>,
    pub bands: Vec<Band>,
    /// The standard error that the fit gives each scalar output.
    pub scatter_of_outputs: Vec<f64>,
    /// Says which other values fit as well.
    pub rival: Option<String>,
}

/// One of the graph's fitted values that the fit moves.
struct Knob {
    index: usize,
    unit: f64,
    /// A change counts against its value, or against this if that is larger.
    least_size: f64,
}

impl Knob {
    fn size(&self, values: &[f64]) -> f64 {
        values[self.index].abs().max(self.least_size)
    }
}

/// What a solution comes to.
struct Seen {
    /// For each measured unknown, its misfits over its spread and the root of their number.
    misfits: Vec<Vec<f64>>,
    outputs: Vec<f64>,
}

/// The derivatives of that by each knob, in its unit.
struct Sensitivities {
    misfits: Vec<Vec<f64>>,
    outputs: Vec<Vec<f64>>,
}

pub(super) struct Fitting<'a> {
    run: &'a Run<'a>,
    knobs: Vec<Knob>,
    priors: Vec<Prior>,
}

impl Run<'_> {
    /// Leaves the refinement at the fitted values.
    pub(super) fn fit(&mut self) -> Fit {
        let mut fit = self.fit_nearby();
        self.climb_to(FINE_ENOUGH);
        let outcome = self.search_elsewhere();
        if !self.is_stopped()
            && let Some(values) = outcome.better
        {
            self.start_from(values);
            fit = self.fit_nearby();
        }
        Fit { rival: outcome.rival, ..fit }
    }

    /// A fit that is cut short has no standing, however well its equations are solved.
    fn is_stopped(&mut self) -> bool {
        if self.watcher.0.is_interrupted() {
            self.was_interrupted = true;
            self.objection.get_or_insert_with(|| {
                (
                    "it was stopped before the fit had settled".into(),
                    "run it again with more time".into(),
                )
            });
        }
        self.was_interrupted
    }

    /// The minimum that the refinement's values lead down to.
    fn fit_nearby(&mut self) -> Fit {
        let mut fit = None;
        for mesh in 0..MOST_MESHES {
            let enough = if mesh == 0 { ROUGH_ENOUGH } else { FINE_ENOUGH };
            self.climb_to(enough);
            if let Some(values) =
                functions::with_ranges(&self.model(), self.measurements, mesh == 0)
                    .filter(|_| mesh < MOST_MESHES / 2 && !self.is_stopped())
            {
                self.start_from(values);
                self.climb_to(enough);
            }
            let fitting = Fitting::new(self);
            let Some((values, found)) = fitting.descend().filter(|_| self.objection.is_none())
            else {
                break;
            };
            let is_near = fitting.change(&self.refinement.fitted, &values) < NEAR
                && (mesh > 0 || self.has_reached(FINE_ENOUGH));
            fit = Some(found);
            // New tiles could not be solved any more.
            if self.is_stopped() {
                break;
            }
            self.start_from(values);
            if is_near {
                break;
            }
        }
        let why = if self.is_stopped() {
            "the run was stopped"
        } else {
            "the problem could not be solved near its guess"
        };
        fit.filter(|_| !self.was_interrupted).unwrap_or_else(|| Fit {
            standard_errors: vec![Err(why); self.problem.fitted.len()],
            bands: self
                .problem
                .functions
                .iter()
                .map(|own| {
                    functions::band(&self.model(), own, |each| vec![f64::INFINITY; each.len()])
                })
                .collect(),
            scatter_of_outputs: vec![f64::INFINITY; self.problem.outputs.len()],
            rival: None,
        })
    }

    pub(super) fn has_reached(&self, error: f64) -> bool {
        self.refinement.best().is_some_and(|pass| pass.error() <= error)
    }

    fn climb_to(&mut self, error: f64) {
        while !self.has_reached(error) && self.take_pass() {}
    }

    pub(super) fn start_from(&mut self, values: Vec<f64>) {
        self.refinement = Refinement::new(self.statement, values, self.refinement.enough_residual);
    }
}

impl<'a> Fitting<'a> {
    pub(super) fn new(run: &'a Run<'a>) -> Self {
        let numbers = run.problem.fitted.iter().enumerate();
        let numbers = numbers.map(|(index, own)| {
            (Knob { index, unit: own.unit, least_size: 1e-3 * own.unit }, Prior::Free)
        });
        let waves = run.problem.functions.iter().enumerate().flat_map(|(function, own)| {
            let largest =
                own.amounts().map(|index| run.refinement.fitted[index].abs()).fold(0.0, f64::max);
            let least_size = if own.has_a_size || largest == 0.0 { 1.0 } else { largest };
            let each = own.amounts().zip(own.wavenumbers());
            each.map(move |(index, wavenumbers)| {
                (Knob { index, unit: 1.0, least_size }, Prior::Wave(wavenumbers, function))
            })
        });
        let (knobs, priors) = numbers.chain(waves).unzip();
        Self { run, knobs, priors }
    }

    pub(super) fn change(&self, from: &[f64], to: &[f64]) -> f64 {
        self.knobs
            .iter()
            .map(|knob| (to[knob.index] - from[knob.index]).abs() / knob.size(from))
            .fold(0.0, f64::max)
    }

    fn in_units(&self, values: &[f64]) -> Vec<f64> {
        self.knobs.iter().map(|knob| values[knob.index] / knob.unit).collect()
    }

    fn seen_in(&self, values: &[f64], tiled: Vec<Tiled>) -> Seen {
        let model = self.run.model_of(values, tiled, &[]);
        let each = self.run.measurements.iter().map(|measured| {
            let unit = measured.spread() * (measured.points.count() as f64).sqrt();
            measured.misfits(&&model).into_iter().map(|misfit| misfit / unit).collect()
        });
        Seen { misfits: each.collect(), outputs: results::scalar_outputs(&model) }
    }

    fn seen(&self, values: &[f64]) -> Option<Seen> {
        self.run.watcher.0.check().ok()?;
        Some(self.seen_in(values, self.run.refinement.again(values, &self.run.watcher)?))
    }

    fn sensitivities(&self, values: &[f64], seen: &Seen) -> Option<Sensitivities> {
        let Run { refinement, watcher, .. } = self.run;
        let moved = Vec::from_iter(self.knobs.iter().map(|knob| {
            let mut moved = values.to_vec();
            moved[knob.index] +=
                DIFFERENCE * knob.size(values).max(10.0 * knob.least_size.min(1e-3 * knob.unit));
            moved
        }));
        let again = |moved: &Vec<f64>| {
            watcher.0.check().ok().and_then(|()| refinement.again(moved, watcher))
        };
        let together = moved.chunks(refinement.best()?.side_by_side(self.run.statement.budget));
        let solutions: Option<Vec<_>> = together
            .flat_map(|together| together.par_iter().map(again).collect::<Vec<_>>())
            .collect();
        let each = self.knobs.iter().zip(&moved).zip(solutions?).map(|((knob, moved), tiled)| {
            let factor = knob.unit / (moved[knob.index] - values[knob.index]);
            let slopes = |new: &[f64], old: &[f64]| {
                Vec::from_iter(new.iter().zip(old).map(|(new, old)| factor * (new - old)))
            };
            let new = self.seen_in(moved, tiled);
            (
                slopes(&new.misfits.concat(), &seen.misfits.concat()),
                slopes(&new.outputs, &seen.outputs),
            )
        });
        let (misfits, outputs) = each.unzip();
        Some(Sensitivities { misfits, outputs })
    }

    fn evidence(&self, values: &[f64], seen: &Seen, sensitivities: &Sensitivities) -> Evidence<'_> {
        let has_a_size = self.run.problem.functions.iter().all(|function| function.has_a_size);
        Evidence::new(
            &self.priors,
            has_a_size,
            &sensitivities.misfits,
            &seen.misfits.concat(),
            &self.in_units(values),
        )
    }

    /// What would be left of the misfit after one Gauss–Newton step from the refinement's values, if it were linear in them.
    pub(super) fn misfit_after_a_step(&self) -> Option<f64> {
        let values = &self.run.refinement.fitted;
        let seen = self.seen(values)?;
        let columns = self.sensitivities(values, &seen)?.misfits;
        let mut rows = seen.misfits.concat();
        for (amount, column) in
            damped_step(&columns, &rows, FIRST_DAMPING).into_iter().zip(&columns)
        {
            add_scaled(&mut rows, -amount, column);
        }
        Some(norm(&rows))
    }

    pub(super) fn descend(&self) -> Option<(Vec<f64>, Fit)> {
        let functions = &self.run.problem.functions;
        let settled = if functions.is_empty() { SETTLED } else { SETTLED_WITH_FUNCTIONS };
        let mut values = self.run.refinement.fitted.clone();
        let mut seen = self.seen(&values)?;
        let mut damping = FIRST_DAMPING;
        // Of the rows that hold the waves down.
        let mut weights = Vec::new();
        let mut sensitivities = self.sensitivities(&values, &seen)?;
        for step in 0.. {
            if !functions.is_empty() && step < CHOOSING_STEPS {
                weights = self.evidence(&values, &seen, &sensitivities).weights();
            }
            let rows_at = |values: &[f64], seen: &Seen| {
                let held =
                    weights.iter().zip(self.in_units(values)).map(|(weight, value)| weight * value);
                Vec::from_iter(seen.misfits.concat().into_iter().chain(held))
            };
            let rows = rows_at(&values, &seen);
            let columns =
                Vec::from_iter(sensitivities.misfits.iter().enumerate().map(|(knob, own)| {
                    let held = weights
                        .iter()
                        .enumerate()
                        .map(|(other, weight)| f64::from(other == knob) * weight);
                    Vec::from_iter(own.iter().copied().chain(held))
                }));
            // A function whose guess gives no size may be any size.
            let longest = match functions.iter().all(|function| function.has_a_size) {
                true => LONGEST_STEP * if step > MOST_STEPS / 3 { 4.0 } else { 1.0 },
                false => f64::INFINITY,
            };
            let mut better = None;
            while better.is_none()
                && damping < 1e4
                && step < MOST_STEPS
                && !self.run.watcher.0.is_interrupted()
            {
                let amounts = damped_step(&columns, &rows, damping);
                let moved = |share: f64| {
                    let mut moved = values.clone();
                    self.knobs
                        .iter()
                        .zip(&amounts)
                        .for_each(|(knob, amount)| moved[knob.index] -= share * amount * knob.unit);
                    moved
                };
                let change = self.change(&values, &moved(1.0));
                if change < settled || change.is_nan() {
                    break;
                }
                let moved = moved((longest / change).min(1.0));
                if damping <= FIRST_DAMPING
                    && change < NEAR
                    && in_standard_errors(&columns, &amounts, &rows) < WITHIN_THE_NOISE
                {
                    values = moved;
                    break;
                }
                better = self
                    .seen(&moved)
                    .filter(|new| norm(&rows_at(&moved, new)) < norm(&rows))
                    .map(|new| (moved, new));
                damping = if better.is_some() { (damping / 5.0).max(1e-6) } else { damping * 10.0 };
            }
            let Some(better) = better else { break };
            (values, seen) = better;
            // These tiles may not serve so far from where they were made. The next ones will.
            let Some(new) = self.sensitivities(&values, &seen) else { break };
            sensitivities = new;
        }
        let fit = self.conclude(&values, &seen, &sensitivities);
        Some((values, fit))
    }

    fn conclude(&self, values: &[f64], seen: &Seen, sensitivities: &Sensitivities) -> Fit {
        let problem = self.run.problem;
        let evidence = self.evidence(values, seen, sensitivities);
        let in_units = self.in_units(values);
        let errors = |gradients: &[Vec<f64>]| evidence.standard_errors(&in_units, gradients);
        let standard_errors = if problem.functions.is_empty() {
            let misfits = Vec::from_iter(seen.misfits.iter().map(Vec::as_slice));
            from_sensitivities(&sensitivities.misfits, &misfits, &in_units, 1.0)
        } else {
            let alone =
                |index: usize| (0..self.knobs.len()).map(|knob| f64::from(knob == index)).collect();
            let found = errors(&Vec::from_iter((0..problem.fitted.len()).map(alone))).into_iter();
            found
                .map(|error| {
                    Some(error)
                        .filter(|error| error.is_normal())
                        .ok_or("it has no effect on what was measured")
                })
                .collect()
        };
        // The parameters' own are widened with the verdict, as those of one network are.
        let patterns = self.run.measurements.iter().zip(&seen.misfits);
        let widening = pattern::widening(&Vec::from_iter(
            patterns.map(|(measured, misfits)| Pattern::of_misfits(measured, misfits)),
        ));
        let errors = |gradients: &[Vec<f64>]| {
            Vec::from_iter(errors(gradients).into_iter().map(|error| widening * error))
        };
        let of_output =
            |output: usize| sensitivities.outputs.iter().map(|own| own[output]).collect();
        let pass = self.run.refinement.best().expect("there has been a pass");
        let model = self.run.model_of(values, self.run.refinement.tiled(pass), &[]);
        let by_knobs = |gradient: &Vec<f64>| {
            self.knobs.iter().map(|knob| gradient[knob.index] * knob.unit).collect()
        };
        let band = |function| {
            functions::band(&model, function, |each| {
                errors(&Vec::from_iter(each.iter().map(by_knobs)))
            })
        };
        let mut scatter_of_outputs =
            errors(&Vec::from_iter((0..seen.outputs.len()).map(of_output)));
        if self.run.statement.jumps_with_an_unknown && !seen.outputs.is_empty() {
            self.widen_by_secants(values, seen, &standard_errors, &mut scatter_of_outputs);
        }
        Fit {
            standard_errors,
            bands: problem.functions.iter().map(band).collect(),
            scatter_of_outputs,
            rival: None,
        }
    }

    /// Past a switch, an output may follow a parameter far more steeply than it does here.
    fn widen_by_secants(
        &self,
        values: &[f64],
        seen: &Seen,
        standard_errors: &[Result<f64, &str>],
        scatter: &mut [f64],
    ) {
        for (knob, error) in self.knobs.iter().zip(standard_errors) {
            for reach in error.iter().flat_map(|error| [-SECANT * error, SECANT * error]) {
                let mut moved = values.to_vec();
                moved[knob.index] += reach * knob.unit;
                let outputs = self.seen(&moved).into_iter().flat_map(|seen| seen.outputs);
                for ((scatter, new), old) in scatter.iter_mut().zip(outputs).zip(&seen.outputs) {
                    *scatter = scatter.max((new - old).abs() / SECANT);
                }
            }
        }
    }
}

/// The length of a step, if the rows are all noise.
fn in_standard_errors(columns: &[Vec<f64>], amounts: &[f64], rows: &[f64]) -> f64 {
    let change = |row: usize| {
        columns.iter().zip(amounts).map(|(own, amount)| amount * own[row]).sum::<f64>()
    };
    norm(&Vec::from_iter((0..rows.len()).map(change))) * (rows.len() as f64).sqrt() / norm(rows)
}

fn damped_step(columns: &[Vec<f64>], rows: &[f64], damping: f64) -> Vec<f64> {
    let lengths = Vec::from_iter(columns.iter().map(|own| norm(own)));
    let longest = lengths.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let damped = |index: usize, row: usize| {
        let held =
            f64::from(row == rows.len() + index) * damping * lengths[index].max(1e-6 * longest);
        columns[index].get(row).copied().unwrap_or(held)
    };
    let matrix = Matrix::from_fn(columns.len(), rows.len() + columns.len(), damped);
    LeastSquares::new(matrix.view(), &[rows.to_vec(), vec![0.0; columns.len()]].concat()).amounts
}
