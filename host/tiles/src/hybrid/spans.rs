//! The values that a solution's slopes and jumps take, and whether a relation has a narrow feature among those.

use std::collections::{BTreeMap, BTreeSet};

use hcpinn_problem::expr::{Derivative, Interval, Leaf};
use hcpinn_problem::ids::Id;
use rayon::prelude::*;

use super::Hybrid;
use super::cell::{Cell, Setting};
use super::system::System;
use crate::ranges::Instance;
use crate::refinement::Task;
use crate::statement::Watched;
use crate::weights::{Spread, Weights};

impl Hybrid<'_> {
    /// Of each slope that a feature moves with, and of all that the contacts watch.
    pub(super) fn spans(
        &self,
        system: &System,
        instance: &Instance,
        weights: &Weights,
    ) -> BTreeMap<Watched, Interval> {
        let leaves = self.statement.moving_features().flat_map(|features| &features.leaves);
        let slopes = BTreeSet::from_iter(leaves.filter_map(|leaf| {
            let &Leaf::Unknown(unknown, Derivative::First(axis)) = leaf else { return None };
            (axis < self.spaces.dimension).then_some((unknown.position(), axis))
        }));
        let setting = Setting { instance, ..system.setting };
        let of_cell = |(cell, weights): (&Cell, &Vec<f64>)| {
            let of_slope = |&(unknown, axis)| {
                (Watched::Slope(unknown, axis), span_of_slope(cell, weights, unknown, axis))
            };
            Vec::from_iter(slopes.iter().map(of_slope).chain(at_contacts(setting, cell, weights)))
        };
        let mut spans = BTreeMap::new();
        for (watched, span) in
            system.cells.par_iter().zip(weights).flat_map_iter(of_cell).collect::<Vec<_>>()
        {
            spans
                .entry(watched)
                .and_modify(|all: &mut Interval| *all = all.hull(span))
                .or_insert(span);
        }
        spans
    }

    /// Whether a relation has a narrow feature among the values that the unknowns take. No element here follows one.
    pub(super) fn may_step_over_a_feature(
        &self,
        task: Task,
        spreads: &[Spread],
        spans: &BTreeMap<Watched, Interval>,
    ) -> bool {
        let span = |leaf: Leaf| match leaf {
            Leaf::Unknown(unknown, Derivative::Value) => Some(spreads[unknown.position()].span),
            Leaf::Jump(unknown) => spans.get(&Watched::Jump(unknown.position())).copied(),
            Leaf::Unknown(unknown, Derivative::First(axis)) => {
                spans.get(&Watched::Slope(unknown.position(), axis)).copied()
            }
            Leaf::Outward(_) => Some(Interval::of([-1.0, 1.0])),
            Leaf::Fitted(index) => Some(Interval::of([task.instances.all[0].fitted[index]])),
            _ => None,
        };
        self.statement
            .moving_features()
            .any(|features| features.may_be_narrow(&self.statement.domain.spans(), span))
    }
}

fn span_of_slope(cell: &Cell, weights: &[f64], unknown: usize, axis: usize) -> Interval {
    let (element, polynomial) = (&cell.element, &weights[cell.of_unknown(unknown)]);
    let along = |axis| element.space.values(&element.slope(polynomial, axis));
    Interval::of(match element.locate(&element.space.places).1 {
        Some(metric) => metric.in_space(&Vec::from_iter((0..element.dimension()).map(along)), axis),
        None => along(axis),
    })
}

fn at_contacts(setting: Setting, cell: &Cell, weights: &[f64]) -> Vec<(Watched, Interval)> {
    let mut spans = Vec::new();
    for side in &cell.sides {
        let contact = side.conditions.as_ref().and_then(|conditions| conditions.contact);
        let (Some(contact), Some(rule)) = (contact, &side.rule) else { continue };
        let relations = [&contact.watched_values[cell.element.outline.group()]];
        let slopes = cell.slopes(setting.unknowns, weights);
        let ([found], _) = cell.on_side(setting, (side, rule), relations, weights, &slopes);
        let span = |(row, &watched)| (watched, Interval::of(found.values(row).iter().copied()));
        spans.extend(contact.watched.iter().enumerate().map(span));
    }
    spans
}
