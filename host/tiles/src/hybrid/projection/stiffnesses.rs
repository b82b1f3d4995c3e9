//! The stiffness matrix of a linear problem, times one field after another.
//!
//! A cell keeps its matrix if that is small. A product with it costs far less than evaluating the cell does.

use hcpinn_algebra::random::Random;
use hcpinn_algebra::{Matrix, add_scaled, norm};
use rayon::prelude::*;

use crate::hybrid::cell::{Cell, Setting};
use crate::hybrid::legendre::times;
use crate::hybrid::stiffness::stiffness;
use crate::hybrid::system::System;
use crate::policy::budget;
use crate::ranges::Instance;
use crate::weights::Weights;

/// A matrix may have so many columns, and all of them may take that share of the memory.
const MOST_COLUMNS: usize = 160;
const OF_THE_MEMORY: f64 = 0.1;
/// Weights this large swamp the data, and a matrix may miss their residual by that share.
const SWAMPING: f64 = 1e40;
const ROUNDING: f64 = 1e-12;
const WORK_A_PRODUCT: f64 = 0.4;
const WORK_AN_ENTRY: f64 = 6.0;

pub struct Stiffnesses(Vec<Option<Matrix<f64>>>);

impl Stiffnesses {
    /// The instance has no step, and `start` are any weights.
    pub fn new(system: &System, instance: &Instance, start: &Weights) -> Self {
        let setting = Setting { instance, ..system.setting };
        let is_small = |cell: &Cell| cell.columns <= MOST_COLUMNS;
        let entries: usize =
            system.cells.iter().filter(|it| is_small(it)).map(|it| it.columns.pow(2)).sum();
        let fits = 8.0 * entries as f64
            <= OF_THE_MEMORY * budget::most_bytes(system.statement.budget.bytes);
        let of_cell = |(cell, weights): (&Cell, &Vec<f64>)| {
            (fits && is_small(cell)).then(|| whole_matrix(system, setting, cell, weights))?
        };
        Self(system.cells.par_iter().zip(start).map(of_cell).collect())
    }

    /// `load` is the residual of the start. Beside that, a field is `scale` times as large, so that the difference has all its digits.
    pub fn times(
        &self,
        system: &System,
        instance: &Instance,
        [start, load, field]: [&Weights; 3],
        scale: f64,
    ) -> Weights {
        let setting = Setting { instance, ..system.setting };
        let of_cell = |(cell, matrix): (&Cell, &Option<Matrix<f64>>)| {
            if let Some(matrix) = matrix {
                system.task.work.add(WORK_AN_ENTRY * cell.columns.pow(2) as f64);
                return times(matrix, &field[cell.index]);
            }
            system.count_an_evaluation(cell);
            let mut moved = start[cell.index].clone();
            add_scaled(&mut moved, scale, &field[cell.index]);
            let residual = cell
                .evaluate(setting, &moved)
                .map(|found| cell.residual(setting.form, &moved, &found));
            let residual = residual.unwrap_or_else(|| vec![f64::NAN; cell.columns]);
            residual.iter().zip(&load[cell.index]).map(|(sum, load)| (sum - load) / scale).collect()
        };
        system.cells.par_iter().zip(&self.0).map(of_cell).collect()
    }
}

/// `None` unless it is the whole of the cell's form. A symmetric one leaves out a drift, which may be too slight to have shown in a step.
pub fn whole_matrix(
    system: &System,
    setting: Setting,
    cell: &Cell,
    weights: &[f64],
) -> Option<Matrix<f64>> {
    (0..2).for_each(|_| system.count_an_evaluation(cell));
    let (mut matrix, products) = stiffness(cell, &cell.evaluate(setting, weights)?, setting);
    system.task.work.add(WORK_A_PRODUCT * products as f64);
    if setting.is_symmetric {
        matrix.mirror_upper();
    }
    let mut random = Random::new(0);
    let any = Vec::from_iter((0..cell.columns).map(|_| SWAMPING * random.normal()));
    let residual = cell.residual(setting.form, &any, &cell.evaluate(setting, &any)?);
    let mut miss = times(&matrix, &any);
    add_scaled(&mut miss, -1.0, &residual);
    (norm(&miss) <= ROUNDING * norm(&residual)).then_some(matrix)
}
