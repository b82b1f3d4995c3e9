//! The totals in a problem's relations, such as a mean temperature, as its solution moves in time.
//!
//! An integral takes far longer than a step. So those that are linear are taken only of a few fields, whose sums the solutions are.

use hcpinn_algebra::add_scaled;

use super::Hybrid;
use super::cell::Cell;
use super::system::System;
use crate::ranges::Instance;
use crate::refinement::{Basis, Slab};
use crate::weights::{Spread, Weights, zeros_like};

/// The fields may miss a solution by this share of the aim.
const OF_THE_AIM: f64 = 1e-3;
const WORK_A_WEIGHT: f64 = 3000.0;

pub struct RunningTotals<'a> {
    hybrid: &'a Hybrid<'a>,
    system: &'a System<'a>,
    /// By unknown: its fields, and what each adds to the totals.
    fields: Vec<(Basis, Vec<Vec<f64>>)>,
    /// The totals with every unknown at zero.
    at_zero: Option<Vec<f64>>,
}

impl<'a> RunningTotals<'a> {
    pub fn new(hybrid: &'a Hybrid<'a>, system: &'a System<'a>) -> Self {
        let fields = (0..system.setting.unknowns).map(|_| Default::default()).collect();
        Self { hybrid, system, fields, at_zero: None }
    }

    /// Gives an instance those of some weights, for a solve with this aim.
    pub fn update(
        &mut self,
        instance: &mut Instance,
        weights: &Weights,
        (aim, sizes): (f64, &[Spread]),
    ) {
        let Self { hybrid, system, .. } = *self;
        let Some(totals) = hybrid.form.totals.as_ref().filter(|totals| totals.varies) else {
            return;
        };
        let integrated = |weights: &Weights| {
            let in_legendre =
                |(cell, weights): (&Cell, &Vec<f64>)| cell.in_legendre(system.setting, weights);
            let weights: Weights = system.cells.iter().zip(weights).map(in_legendre).collect();
            system
                .task
                .work
                .add(WORK_A_WEIGHT * weights.iter().map(Vec::len).sum::<usize>() as f64);
            let least_sizes = system.statement.sizes_of_data.clone();
            let slab = Slab {
                layout: system.layout.clone(),
                weights: vec![weights],
                start: None,
                least_sizes,
            };
            Vec::from_iter(hybrid.totals_in(&slab, instance).into_iter().map(|total| total.1))
        };
        let zeros = || zeros_like(weights);
        let mut values = match totals.superposes {
            true => self.at_zero.get_or_insert_with(|| integrated(&zeros())).clone(),
            false => integrated(weights),
        };
        for (unknown, (basis, gains)) in
            self.fields.iter_mut().enumerate().filter(|_| totals.superposes)
        {
            let each = system.cells.iter().zip(weights);
            let field = Vec::from_iter(
                each.flat_map(|(cell, weights)| &weights[cell.of_unknown(unknown)]).copied(),
            );
            let amounts = basis.take_in(
                field,
                (OF_THE_AIM * aim * sizes[unknown].size).max(1e-13 * sizes[unknown].norm),
            );
            for field in &basis.fields[gains.len()..] {
                let (mut alone, mut rest, scale) = (zeros(), &field[..], sizes[unknown].size);
                for (cell, weights) in system.cells.iter().zip(&mut alone) {
                    let columns = cell.of_unknown(unknown);
                    add_scaled(
                        &mut weights[columns.clone()],
                        scale,
                        rest.split_off(..columns.len()).unwrap_or_default(),
                    );
                }
                let each = integrated(&alone).into_iter().zip(self.at_zero.iter().flatten());
                gains.push(each.map(|(total, at_zero)| (total - at_zero) / scale).collect());
            }
            amounts
                .iter()
                .zip(&*gains)
                .for_each(|(&amount, gains)| add_scaled(&mut values, amount, gains));
        }
        instance.totals = totals.leaves.iter().copied().zip(values).collect();
    }
}
