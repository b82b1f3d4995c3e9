//! Takes a section's blocks of points through passes, on all threads.

use std::ops::Range;

use hcpinn_algebra::{Float, ViewMut};
use hcpinn_core::Real;
use rayon::prelude::*;

use super::pass::Pass;
use super::record::Record;
use super::section::{Route, Section};

impl<T: Float> Section<T> {
    /// Writes the plan's outputs, point by point.
    pub fn evaluate<U: Real>(&self, weights: &[T], outputs: &mut [U]) {
        let route = self.route(0);
        let per_block = self.plan.outputs() * T::LINE;
        let task = route.blocks_per_task();
        let together = route.blocks_per_pass(self.blocks());
        outputs
            .par_chunks_mut(together * per_block)
            .enumerate()
            .with_min_len(task.div_ceil(together))
            .for_each(|(index, outputs)| {
                let blocks = index * together..index * together + outputs.len().div_ceil(per_block);
                route.with_pass(weights, blocks, |pass| pass.forward(outputs));
            });
    }

    /// Gives `visit` each row, the place of each fitted parameter, and the output's derivative by it there.
    pub fn visit_fitted(&self, weights: &[T], mut visit: impl FnMut(usize, usize, f64)) {
        if self.fitted.is_empty() {
            return;
        }
        for block in 0..self.blocks() {
            self.route(0).with_pass(weights, block..block + 1, |pass| {
                pass.forward::<T>(&mut []);
                pass.seed(block);
                for (index, &weight) in self.fitted.iter().enumerate() {
                    let rows = self.rows.clone().skip(block * T::LINE);
                    rows.zip(pass.seeds(self.plan.channels() + index))
                        .for_each(|(row, &slope)| visit(row, weight, slope));
                }
            });
        }
    }
}

impl<T: Float> Route<'_, T> {
    pub fn with_pass(self, weights: &[T], blocks: Range<usize>, work: impl FnOnce(&mut Pass<T>)) {
        self.section.with_workspace(|record, scratch| {
            work(&mut Pass::new(
                self,
                weights,
                blocks.start,
                self.room(record, blocks.len()),
                scratch,
            ))
        });
    }
}

impl<T: Float> Record<T> {
    /// Records the blocks from `first` on, as far as `outputs` reaches, and writes those outputs.
    /// A pass takes `together` of them. Each point's adjoints are multiplied by `cotangent(point, output)`.
    pub fn fill(
        &mut self,
        route: Route<T>,
        weights: &[T],
        (first, together): (usize, usize),
        outputs: &mut [T],
        cotangent: impl Fn(usize, T) -> f64 + Sync,
    ) -> ViewMut<'_, T> {
        let span = route.span();
        let task = route.blocks_per_task().next_multiple_of(together);
        let mut record = route.room(self, outputs.len().div_ceil(T::LINE));
        let rows = record.rows();
        let tiles = record.reborrow().par_tiles(rows, task * span);
        tiles.zip(outputs.par_chunks_mut(task * T::LINE)).for_each(
            |((_, column, mut tile), outputs)| {
                route.section.with_workspace(|_, scratch| {
                    for (outputs, offset) in
                        outputs.chunks_mut(together * T::LINE).zip((0..).step_by(together))
                    {
                        let block = first + column / span + offset;
                        let end = offset + outputs.len().div_ceil(T::LINE);
                        let record = tile.reborrow().part(0..rows, offset * span..end * span);
                        let mut pass = Pass::new(route, weights, block, record, scratch);
                        pass.forward(outputs);
                        pass.reverse(|point, _| cotangent(block * T::LINE + point, outputs[point]));
                    }
                });
            },
        );
        record
    }
}
