//! The steps of a linear problem whose data change in only a few cells at once, as under a source that moves.
//!
//! With d the change from the start, a step solves K·d + M·u_t + load = 0. The factors hold K, so only the load is evaluated,
//! and only in the cells where interval arithmetic cannot show that it is as it was.

use hcpinn_algebra::{Matrix, add_scaled};
use hcpinn_problem::expr::{Interval, Program};
use hcpinn_problem::points::Points;
use rayon::prelude::*;

use super::Masses;
use crate::hybrid::cell::{Cell, Setting};
use crate::hybrid::element::Outline;
use crate::hybrid::frontal::Factors;
use crate::hybrid::legendre::add_transposed;
use crate::hybrid::projection::whole_matrix;
use crate::hybrid::record::mended;
use crate::hybrid::system::System;
use crate::ranges::{Instance, Step};
use crate::statement::Timetable;
use crate::weights::{Weights, add_weights};
use crate::work::Ending;

/// A step is solved for whole, not as a correction, so the factors' rounding stays in it. That is harmless down to this aim.
const FINEST_AIM: f64 = 3e-7;
/// Data are as they were within this share of their largest value so far.
const UNCHANGED: f64 = 1e-13;
/// A cell with more weights than this has too large a matrix for its mending.
const MOST_COLUMNS: usize = 200;
/// A weight this large swamps all else in a cell.
const SWAMPING: f64 = 1e40;
const WORK_A_BOUND: f64 = 150.0;
const WORK_AN_ENTRY: f64 = 4.0;

pub struct Linear<'a> {
    system: &'a System<'a>,
    varying: &'a Program,
    start: Weights,
    masses: Masses,
    /// Of each of the varying parts.
    sizes: Vec<f64>,
    time: Option<f64>,
    cells: Vec<Known>,
}

/// What is known of a cell, while its data stay within some bounds.
#[derive(Default)]
struct Known {
    bounds: Vec<Interval>,
    /// The residual of the start.
    load: Vec<f64>,
    /// The mended start.
    mended: Option<Vec<f64>>,
    /// How often it has been mended directly. That is affine, and once it has cost as much as its matrix would, it gets that:
    /// a row for each weight.
    mendings: usize,
    slopes: Option<Matrix<f64>>,
}

impl<'a> Linear<'a> {
    /// `None` unless the problem suits it.
    pub fn new(
        system: &'a System<'a>,
        timetable: &'a Timetable,
        (instance, start): (&Instance, &Weights),
        aim: f64,
    ) -> Option<Self> {
        let (form, varying) = (system.setting.form, timetable.varying.as_ref()?);
        let is_plain = form.pressures().next().is_none() && !form.has_a_rate_in_a_condition;
        (is_plain && system.is_exact_at_all_times() && aim >= FINEST_AIM).then_some(())?;
        // No later step makes up for what symmetric factors leave out.
        let setting = Setting { instance, ..system.setting };
        let is_whole = |(cell, start): (&Cell, &Vec<f64>)| {
            whole_matrix(system, setting, cell, start).is_some()
        };
        let are_whole =
            || system.cells.par_iter().zip(start).filter(|&it| !is_whole(it)).count() == 0;
        (!setting.is_symmetric || (setting.unknowns == 1 && are_whole())).then_some(())?;
        Some(Self {
            system,
            varying,
            start: start.clone(),
            masses: Masses::new(system, instance, start, timetable.span.width()).ok()?,
            sizes: vec![0.0; varying.outputs.len()],
            time: None,
            cells: system.cells.iter().map(|_| Known::default()).collect(),
        })
    }

    /// Takes the data of an instance's time.
    pub fn update(&mut self, instance: &Instance) {
        let Self { system, varying, .. } = *self;
        if self.time.replace(instance.ranged[0]) == Some(instance.ranged[0]) {
            return;
        }
        let middle = |cell: &Cell| {
            Vec::from_iter(
                cell.element
                    .patch
                    .bounds
                    .iter()
                    .map(|it| it.middle())
                    .chain(instance.ranged.iter().copied()),
            )
        };
        // The middle of a cut tile may lie in a void, where the data may have no bound.
        let boxes = system.cells.iter().filter(|cell| matches!(cell.element.outline, Outline::Box));
        let values =
            varying.evaluate(&Points::new(varying.inputs, boxes.flat_map(middle).collect()));
        for (index, value) in values.into_iter().enumerate().filter(|it| it.1.is_finite()) {
            let size = &mut self.sizes[index % varying.outputs.len()];
            *size = size.max(value.abs());
        }
        system.task.work.add(WORK_A_BOUND * (varying.ops.len() * system.cells.len()) as f64);
        let setting = Setting { instance: &at_rest(instance), ..system.setting };
        let of_cell = |((known, cell), start): ((&mut Known, &Cell), &Vec<f64>)| {
            let ranged = instance.ranged.iter().map(|&it| Interval::of([it]));
            let all = varying
                .bounds(&Vec::from_iter(cell.element.patch.bounds.iter().copied().chain(ranged)));
            let bounds = Vec::from_iter(varying.outputs.iter().map(|&part| all[part as usize]));
            let mut each = bounds.iter().zip(&known.bounds).zip(&self.sizes);
            let is_unchanged = each.all(|((now, then), size)| {
                now.width() >= 0.0 && now.hull(*then).width() <= UNCHANGED * size
            });
            if !is_unchanged || known.load.is_empty() {
                system.count_an_evaluation(cell);
                let residual = |found| cell.residual(setting.form, start, &found);
                known.load =
                    cell.evaluate(setting, start).map_or(vec![f64::NAN; cell.columns], residual);
                (known.bounds, known.mended) = (bounds, None);
            }
        };
        self.cells.par_iter_mut().zip(&system.cells).zip(&self.start).for_each(of_cell);
    }

    /// Newton's step from some weights, which is to be subtracted. The factors are those of a step with their own rate.
    pub fn change(
        &self,
        Step { rate, past }: &Step,
        (factors, their_rate): (&Factors, f64),
        weights: &Weights,
    ) -> Weights {
        let [mut change, mut rates] = [weights.clone(), weights.clone()];
        add_weights(&mut change, -1.0, &self.start);
        add_weights(&mut rates, -1.0, past);
        rates.iter_mut().flatten().for_each(|it| *it *= rate);
        add_weights(&mut rates, -their_rate, &change);
        let mut sides = self.masses.times(self.system, &rates);
        sides
            .iter_mut()
            .zip(&self.cells)
            .for_each(|(side, known)| add_scaled(side, 1.0, &known.load));
        add_weights(&mut change, 1.0, &self.system.solve_each(factors, &[sides])[0]);
        change
    }

    /// As `Record::mended`, for an instance of the time that it was last updated to.
    pub fn mended(&mut self, instance: &Instance, weights: &Weights) -> Result<Weights, Ending> {
        let system = self.system;
        let setting = Setting { instance: &at_rest(instance), ..system.setting };
        let of_cell = |(known, cell): (&mut Known, &Cell)| {
            let (weights, start) = (&weights[cell.index], &self.start[cell.index]);
            let directly = |weights: &[f64]| mended(system, setting, cell, weights);
            let is_read = cell.sides.iter().any(|side| side.rule.is_some());
            let is_quiet = known
                .bounds
                .iter()
                .zip(&self.sizes)
                .all(|(it, size)| it.width() <= UNCHANGED * size);
            known.mendings += usize::from(is_quiet && is_read && cell.columns <= MOST_COLUMNS);
            if !is_quiet || 2 * known.mendings < cell.columns {
                return directly(weights);
            }
            if known.slopes.is_none() {
                let of_weight = |column: usize| {
                    directly(&Vec::from_iter(
                        (0..cell.columns).map(|it| SWAMPING * f64::from(it == column)),
                    ))
                };
                let rows = (0..cell.columns).map(of_weight).collect::<Option<Vec<_>>>()?;
                known.slopes = Some(Matrix::from_fn(rows.len(), rows[0].len(), |row, column| {
                    rows[row][column] / SWAMPING
                }));
            }
            known.mended = known.mended.take().or_else(|| directly(start));
            let (mut sums, mut change) = (known.mended.clone()?, weights.clone());
            add_scaled(&mut change, -1.0, start);
            add_transposed(&mut sums, 1.0, known.slopes.as_ref()?, &change);
            system.task.work.add(WORK_AN_ENTRY * (sums.len() * change.len()) as f64);
            Some(sums)
        };
        let each = self.cells.par_iter_mut().zip(&system.cells);
        each.map(of_cell).collect::<Option<_>>().ok_or(Ending::Stalled)
    }
}

/// With no step.
fn at_rest(Instance { ranged, fitted, totals, .. }: &Instance) -> Instance {
    Instance { totals: totals.clone(), ..Instance::new(ranged.clone(), fitted.clone()) }
}
