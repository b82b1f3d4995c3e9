//! Carries a solution to other patches, or to another basis.

use hcpinn_algebra::add_scaled;
use hcpinn_model::tiled::Patch;
use hcpinn_problem::expr::Interval;

use super::basis::Basis;
use super::blocks::Kind;
use super::rows::evaluate;
use super::system::System;
use crate::geometry::{Cloud, Layout};
use crate::interpolation::transform;
use crate::ranges::Instance;
use crate::refinement::Slab;
use crate::statement::{Located, Statement};
use crate::weights::Weights;

/// The multiply-adds that carrying one patch counts as.
const WORK_A_PATCH: usize = 100_000;
const WORK_A_WEIGHT: usize = 300;

/// A solution on a layout.
#[derive(Clone, Copy)]
pub struct Interpolant<'a> {
    pub layout: &'a Layout,
    pub basis: &'a Basis,
    pub weights: &'a Weights,
}

impl<'a> Interpolant<'a> {
    pub fn of(slab: &'a Slab, basis: &'a Basis, instance: usize) -> Self {
        Self { layout: &slab.layout, basis, weights: &slab.weights[instance] }
    }

    /// The weights of the same function in another basis, on a patch of this tile. Along an axis
    /// that the source has no cuts in, that may lie beyond it.
    pub fn onto(self, tile: &[Interval], patch: &Patch, basis: &Basis) -> Vec<f64> {
        let mut sources = self.layout.overlapping(tile);
        let is_single = sources.iter().all(|&index| {
            self.layout.tile_of(index).bounds == self.layout.tile_of(sources[0]).bounds
        });
        if is_single {
            sources = Vec::from_iter(
                sources
                    .iter()
                    .copied()
                    .min_by_key(|&index| self.layout.patches()[index].material != patch.material),
            );
        }
        let unknowns = self.weights[0].len() / self.basis.functions();
        let mut weights = vec![0.0; unknowns * basis.functions()];
        for index in sources {
            let source = &self.layout.patches()[index];
            let maps = Vec::from_iter(basis.lines.iter().enumerate().map(|(axis, line)| {
                let places = Vec::from_iter(line.nodes.iter().map(|&node| {
                    // From end to end, as the points of a thin patch are too close for their digits.
                    let [low, high] = [patch.bounds[axis].low, patch.bounds[axis].high]
                        .map(|end| source.place_of(axis, end));
                    (low + high) / 2.0 + node * (high - low) / 2.0
                }));
                let mut values = self.basis.lines[axis].family.at(&places, 0);
                let is_shared = !is_single && source.bounds[axis] != self.layout.bounds[axis];
                for (node, _) in places
                    .iter()
                    .enumerate()
                    .filter(|(_, place)| is_shared && !(-1.0..1.0).contains(*place))
                {
                    (0..values.rows()).for_each(|row| values.row_mut(row)[node] = 0.0);
                }
                line.weights_of(&values)
            }));
            for (target, of_unknown) in weights
                .chunks_mut(basis.functions())
                .zip(self.weights[index].chunks(self.basis.functions()))
            {
                add_scaled(target, 1.0, &transform(of_unknown, &maps));
            }
        }
        basis.truncate(weights)
    }

    pub fn onto_system(self, system: &System) -> Weights {
        system.work.add(
            (WORK_A_PATCH + WORK_A_WEIGHT * self.weights[0].len()) as f64
                * system.layout.patches().len() as f64,
        );
        system.each_patch(|patch| {
            self.onto(
                &system.layout.tile_of(patch).bounds,
                &system.layout.patches()[patch],
                system.basis,
            )
        })
    }

    /// What the `Start` block of each patch must come to.
    pub fn start_of(self, system: &System, instance: &Instance) -> Vec<Vec<f64>> {
        system.each_patch(|patch| {
            let Some(block) =
                system.blocks.each[patch].iter().find(|block| block.kind == Kind::Start)
            else {
                return Vec::new();
            };
            let target = &system.layout.patches()[patch];
            let count = block.sample.count();
            let point =
                |index: usize| Vec::from_iter(block.located.sides.iter().map(|axis| axis[index]));
            let holders = Vec::from_iter(
                (0..count).map(|index| self.layout.tiling.locate(&point(index), target.material)),
            );
            let mut values = vec![0.0; block.rows()];
            for &holder in std::collections::BTreeSet::from_iter(&holders) {
                let source = &self.layout.patches()[holder];
                let indices = Vec::from_iter((0..count).filter(|&index| holders[index] == holder));
                let mut places = Cloud::empty(target.bounds.len());
                for &index in &indices {
                    let place = |(axis, place): (usize, f64)| {
                        if source.bounds[axis] == target.bounds[axis] {
                            place
                        } else {
                            source.place_of(axis, block.located.points[axis][index])
                        }
                    };
                    places.push(block.sample.places.point(index).enumerate().map(place), 1.0);
                }
                let located = Located::in_patch(source, &places);
                let found = evaluate(
                    block.relations,
                    &self.basis.sample(places),
                    &located,
                    source,
                    &self.weights[holder],
                    instance,
                    &[],
                );
                for (values, found) in values.chunks_mut(count).zip(found.relations) {
                    indices
                        .iter()
                        .zip(found.values)
                        .for_each(|(&index, value)| values[index] = value);
                }
            }
            values
        })
    }
}

/// The statement's guess, on each patch.
pub fn guess(
    statement: &Statement,
    basis: &Basis,
    layout: &Layout,
    instance: &Instance,
) -> Weights {
    let nodes = Cloud::grid(&Vec::from_iter(
        basis.lines.iter().map(|line| line.nodes.iter().map(|&node| (node, 1.0)).collect()),
    ));
    Vec::from_iter(layout.patches().iter().map(|patch| {
        let values = statement.values.guess_at(&Located::in_patch(patch, &nodes), instance);
        // A constant must have no slope at all, not even rounding.
        let of_unknown = |values: &Vec<f64>| {
            let mut weights =
                basis.interpolate(&Vec::from_iter(values.iter().map(|value| value - values[0])));
            weights[0] += values[0];
            weights
        };
        basis.truncate(values.iter().flat_map(of_unknown).collect())
    }))
}
