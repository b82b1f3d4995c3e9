//! Fits parameters to data, by Levenberg–Marquardt over whole solutions.
//!
//! The tiles stay as they are while the parameters move, so that the misfit is smooth in them.
//! Then they are made anew for the values that were reached, until those no longer move.

use hcpinn_algebra::{LeastSquares, Matrix, norm};
use hcpinn_model::Model;
use hcpinn_tiles::Ladder;

use super::Run;
use crate::train::judge::fit::from_sensitivities;

const MOST_MESHES: usize = 6;
const MOST_STEPS: usize = 30;
/// The tiles for a fit are made to this error.
const FINE_ENOUGH: f64 = 1e-7;
/// A parameter's derivative is taken over this share of it.
const DIFFERENCE: f64 = 1e-5;
/// It has settled after a step of this share, and needs no new tiles after a change of that one.
const SETTLED: f64 = 1e-8;
const NEAR: f64 = 0.05;
/// No step changes it by more than this share, so that it keeps its sign unless the data insist.
const LONGEST_STEP: f64 = 0.75;

/// For each measured unknown, its misfits over its spread and the root of their number.
type Misfits = Vec<Vec<f64>>;
/// For each parameter, or why it has none.
type StandardErrors = Vec<Result<f64, &'static str>>;

impl Run<'_> {
    /// Leaves the ladder at the fitted values, and returns their standard errors.
    pub(super) fn fit(&mut self) -> StandardErrors {
        let mut errors =
            vec![Err("the problem could not be solved near its guess"); self.problem.fitted.len()];
        for _ in 0..MOST_MESHES {
            while self.ladder.best().is_none_or(|rung| rung.error() > FINE_ENOUGH) && self.climb() {
            }
            let start = self.ladder.fitted.clone();
            let Some((values, found)) =
                self.descend(start.clone()).filter(|_| self.objection.is_none())
            else {
                break;
            };
            errors = found;
            self.ladder = Ladder::new(self.statement, values.clone(), self.ladder.enough);
            if self.change(&start, &values) < NEAR || self.watcher.0.is_interrupted() {
                break;
            }
        }
        errors
    }

    /// The size that a change of a parameter counts against.
    fn size(&self, values: &[f64], index: usize) -> f64 {
        values[index].abs().max(1e-3 * self.problem.fitted[index].unit)
    }

    fn change(&self, from: &[f64], to: &[f64]) -> f64 {
        (0..from.len())
            .map(|index| (to[index] - from[index]).abs() / self.size(from, index))
            .fold(0.0, f64::max)
    }

    fn misfits(&self, values: &[f64]) -> Option<Misfits> {
        let mut problem = self.problem.clone();
        problem.scope.graph.set_fitted(values.to_vec());
        let model = Model::on_tiles(problem, self.ladder.again(values, &self.watcher)?);
        let each = self.measurements.iter().map(|measured| {
            let unit = measured.spread() * (measured.points.count() as f64).sqrt();
            measured.misfits(&&model).into_iter().map(|misfit| misfit / unit).collect()
        });
        Some(each.collect())
    }

    fn descend(&self, mut values: Vec<f64>) -> Option<(Vec<f64>, StandardErrors)> {
        let count = values.len();
        let mut misfits = self.misfits(&values)?;
        let mut damping = 1e-3;
        for step in 0.. {
            let rows = misfits.concat();
            // By each parameter in its own unit.
            let sensitivity = |index: usize| {
                let mut moved = values.clone();
                moved[index] += DIFFERENCE
                    * self.size(&values, index).max(1e-2 * self.problem.fitted[index].unit);
                let factor = self.problem.fitted[index].unit / (moved[index] - values[index]);
                Some(Vec::from_iter(
                    self.misfits(&moved)?
                        .concat()
                        .into_iter()
                        .zip(&rows)
                        .map(|(new, old)| factor * (new - old)),
                ))
            };
            let sensitivities = (0..count).map(sensitivity).collect::<Option<Vec<_>>>()?;
            let longest =
                sensitivities.iter().map(|own| norm(own)).fold(f64::MIN_POSITIVE, f64::max);
            let mut better = None;
            while better.is_none()
                && damping < 1e4
                && step < MOST_STEPS
                && !self.watcher.0.is_interrupted()
            {
                let damped = |index: usize, row: usize| {
                    sensitivities[index].get(row).copied().unwrap_or(
                        f64::from(row == rows.len() + index)
                            * damping
                            * norm(&sensitivities[index]).max(1e-6 * longest),
                    )
                };
                let amounts = LeastSquares::new(
                    Matrix::from_fn(count, rows.len() + count, damped).view(),
                    &[rows.clone(), vec![0.0; count]].concat(),
                )
                .amounts;
                let moved = |share: f64| {
                    Vec::from_iter((0..count).map(|index| {
                        values[index] - share * amounts[index] * self.problem.fitted[index].unit
                    }))
                };
                let change = self.change(&values, &moved(1.0));
                if change < SETTLED || change.is_nan() {
                    break;
                }
                let moved = moved(
                    (LONGEST_STEP * if step > MOST_STEPS / 3 { 4.0 } else { 1.0 } / change)
                        .min(1.0),
                );
                better = self
                    .misfits(&moved)
                    .filter(|new| norm(&new.concat()) < norm(&rows))
                    .map(|new| (moved, new));
                damping = if better.is_some() { (damping / 5.0).max(1e-6) } else { damping * 10.0 };
            }
            let Some(better) = better else {
                let in_units = Vec::from_iter(
                    values
                        .iter()
                        .zip(&self.problem.fitted)
                        .map(|(value, fitted)| value / fitted.unit),
                );
                return Some((
                    values,
                    from_sensitivities(
                        &sensitivities,
                        &Vec::from_iter(misfits.iter().map(Vec::as_slice)),
                        &in_units,
                        1.0,
                    ),
                ));
            };
            (values, misfits) = better;
        }
        None
    }
}
