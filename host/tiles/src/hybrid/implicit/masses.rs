//! The matrix of the rates in a linear problem, which couples only each cell's own polynomials.

use hcpinn_algebra::add_scaled;
use hcpinn_problem::expr::Derivative;
use rayon::prelude::*;

use crate::hybrid::cell::{Cell, Setting};
use crate::hybrid::legendre::times;
use crate::hybrid::space::Mass;
use crate::hybrid::system::System;
use crate::ranges::{Instance, Step};
use crate::weights::Weights;
use crate::work::Ending;

/// A step of the span of time over this has nothing else in its matrix.
const SWAMPING: f64 = 1e30;

pub struct Masses {
    /// By cell.
    blocks: Vec<Vec<Block>>,
    /// What the blocks are multiplied by.
    length: f64,
    entries: usize,
}

struct Block {
    equation: usize,
    unknown: usize,
    mass: Mass,
}

impl Masses {
    /// No condition may hold a rate. `start` are any weights.
    pub fn new(
        system: &System,
        instance: &Instance,
        start: &Weights,
        span: f64,
    ) -> Result<Self, Ending> {
        let step = Some(Step { rate: SWAMPING / span, past: start.clone() });
        let setting =
            Setting { instance: &Instance { step, ..instance.clone() }, ..system.setting };
        let of_cell = |(cell, weights): (&Cell, &Vec<f64>)| {
            system.count_an_evaluation(cell);
            let (found, space) = (cell.evaluate(setting, weights)?.equations, &cell.element.space);
            let stored = || (0..setting.unknowns).filter(|&it| setting.form.is_stored[it]);
            let pairs =
                (0..setting.unknowns).flat_map(|equation| stored().map(move |it| (equation, it)));
            let block = |(equation, unknown)| {
                let slopes = found.slope(found.source(equation), unknown, Derivative::Value)?;
                Some(Block { equation, unknown, mass: space.mass(slopes, [space.functions(); 2]) })
            };
            Some(Vec::from_iter(pairs.filter_map(block)))
        };
        let blocks: Option<Vec<_>> = system.cells.par_iter().zip(start).map(of_cell).collect();
        let blocks = blocks.ok_or(Ending::Stalled)?;
        let entries = |Block { mass, .. }: &Block| match mass {
            Mass::Constant(_) => 0,
            Mass::Varying(matrix) => matrix.rows() * matrix.columns(),
        };
        let entries = blocks.iter().flatten().map(entries).sum::<usize>()
            + start.iter().map(Vec::len).sum::<usize>();
        Ok(Self { blocks, length: span / SWAMPING, entries })
    }

    /// What some rates add to each cell's residual.
    pub fn times(&self, system: &System, rates: &Weights) -> Weights {
        system.task.work.add(10.0 * self.entries as f64);
        let of_cell = |((cell, blocks), rates): ((&Cell, &Vec<Block>), &Vec<f64>)| {
            let (mut sums, factor) = (vec![0.0; cell.columns], cell.element.volume * self.length);
            for Block { equation, unknown, mass } in blocks {
                let (sums, rates) =
                    (&mut sums[cell.of_unknown(*equation)], &rates[cell.of_unknown(*unknown)]);
                match mass {
                    Mass::Constant(value) => add_scaled(sums, factor * value, rates),
                    Mass::Varying(matrix) => add_scaled(sums, factor, &times(matrix, rates)),
                }
            }
            sums
        };
        system.cells.par_iter().zip(&self.blocks).zip(rates).with_min_len(64).map(of_cell).collect()
    }
}
