//! What a pressure needs beside its rows: its level, and a check that the fluid can keep its volume.

use hcpinn_algebra::{dot, norm};
use hcpinn_problem::expr::Derivative;
use rayon::prelude::*;

use super::cell::{Cell, Setting};
use super::system::System;
use crate::geometry::Cloud;
use crate::ranges::Instance;
use crate::statement::{Gauge, Located};
use crate::weights::{Weights, worse};

impl System<'_> {
    /// Takes out of a step what it would add to the level of each pressure that a gauge fixes. Nothing in the matrix holds that.
    pub fn keep_the_gauges(&self, change: &mut Weights) {
        for &Gauge { unknown, .. } in &self.setting.form.gauges {
            let volume: f64 = self.cells.iter().map(|cell| cell.element.volume).sum();
            let sum: f64 = self
                .cells
                .iter()
                .zip(&*change)
                .map(|(cell, it)| cell.element.volume * it[cell.of_unknown(unknown).start])
                .sum();
            self.shift(change, unknown, -sum / volume);
        }
    }

    /// Gives each of those pressures its level.
    pub fn meet_the_gauges(&self, instance: &Instance, weights: &mut Weights) {
        for Gauge { unknown, point, condition } in &self.setting.form.gauges {
            let material = self.statement.geometry.classes(1, |_, axis| point[axis])[0];
            let cell = &self.cells[self.layout.tiling.locate(point, material.unwrap_or(0))];
            let place = Cloud::line(point, 0, &point[..1]);
            let functions =
                cell.element.space.at(&place.map(|axis, at| cell.element.patch.place_of(axis, at)));
            let value = dot(&functions.entries(), &weights[cell.index][cell.of_unknown(*unknown)]);
            let located = Located { points: place.axes.clone(), sides: place.axes };
            let found = &condition.at(&located, instance, &[vec![value]])[0];
            self.shift(weights, *unknown, -found.values[0] / found.slopes[0][0]);
        }
    }

    fn shift(&self, weights: &mut Weights, unknown: usize, by: f64) {
        self.cells
            .iter()
            .zip(weights)
            .for_each(|(cell, weights)| weights[cell.of_unknown(unknown).start] += by);
    }

    /// What the held velocities bring into a closed vessel, beside what such velocities would carry through it. No steps can remove that.
    pub fn net_inflow(&self, instance: &Instance, weights: &Weights) -> f64 {
        let setting = Setting { instance, ..self.setting };
        let length = self.layout.bounds.iter().map(|span| span.width()).fold(0.0, f64::max);
        let of_gauge = |&Gauge { unknown, .. }: &Gauge| {
            let of_cell = |(cell, weights): (&Cell, &Vec<f64>)| {
                let Some(found) = cell.evaluate(setting, weights) else { return [f64::NAN; 2] };
                let (space, row) = (&cell.element.space, found.equations.source(unknown));
                let slopes =
                    found.equations.held(row).filter(|held| matches!(held.1, Derivative::First(_)));
                let carried = slopes.map(|(of, _, slopes)| {
                    space.mean(slopes).abs() * norm(&weights[cell.of_unknown(of)])
                });
                [space.mean(found.equations.values(row)), carried.sum::<f64>() / length]
                    .map(|mean| cell.element.volume * mean)
            };
            let each: Vec<_> = self.cells.par_iter().zip(weights).map(of_cell).collect();
            let [net, gross] = [0, 1].map(|kind| each.iter().map(|sums| sums[kind]).sum::<f64>());
            if net == 0.0 { 0.0 } else { net.abs() / gross }
        };
        self.setting.form.gauges.iter().map(of_gauge).fold(0.0, worse)
    }
}
