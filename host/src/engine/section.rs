//! One plan on one set of points, and the path through each of its networks.

use std::ops::Range;
use std::sync::Mutex;

use hcpinn_core::Real;
use rayon::prelude::*;

use super::pass::{Pass, Scratch};
use super::plan::Branch;
use super::record::Record;
use super::sample::{Inputs, Sample};
use super::{Architecture, Networks, Plan};
use crate::linalg::Float;
use crate::points::Points;

/// Multiply-adds that make a task worth handing to another thread.
const TASK_WORK: usize = 150_000;
/// The bytes that a layer's outputs may take in a pass, to stay in the first cache or else the second.
const ROOM: (usize, usize) = (32 << 10, 256 << 10);
const MOST_TOGETHER: usize = 8;

pub(super) struct Section<T> {
    pub plan: Plan,
    pub sample: Sample<T>,
    /// Among those of the engine.
    pub rows: Range<usize>,
    /// For each branch, its network and where that network's weights lie.
    networks: Vec<(Architecture, Range<usize>)>,
    /// Where the plan's fitted parameters lie among the weights.
    pub fitted: Vec<usize>,
    /// For each thread: the record of a pass that leaves nothing behind, and the rest that it needs.
    workspaces: Vec<Mutex<(Record<T>, Scratch<T>)>>,
}

/// A section, with one network singled out as the one to differentiate by.
#[derive(Clone, Copy)]
pub(super) struct Path<'a, T> {
    pub section: &'a Section<T>,
    pub branch: &'a Branch,
    pub inputs: &'a Inputs<T>,
    pub architecture: &'a Architecture,
    pub weights: &'a Range<usize>,
}

impl<T: Float> Section<T> {
    pub fn new(networks: &Networks, plan: Plan, points: &Points, first_row: usize) -> Self {
        let own = |branch: &Branch| {
            (networks.each[branch.unknown].clone(), networks.weights_of(branch.unknown))
        };
        Self {
            sample: Sample::new(&plan, points),
            rows: first_row..first_row + points.count(),
            networks: plan.branches.iter().map(own).collect(),
            fitted: plan
                .fitted
                .iter()
                .map(|index| networks.fitted_weights().start + index)
                .collect(),
            workspaces: (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect(),
            plan,
        }
    }

    pub fn path(&self, index: usize) -> Path<'_, T> {
        let (architecture, weights) = &self.networks[index];
        Path {
            section: self,
            branch: &self.plan.branches[index],
            inputs: &self.sample.inputs[index],
            architecture,
            weights,
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = Path<'_, T>> {
        (0..self.networks.len()).map(|index| self.path(index))
    }

    pub fn blocks(&self) -> usize {
        self.rows.len().div_ceil(T::LINE)
    }

    /// Writes the plan's outputs, point by point.
    pub fn evaluate<U: Real>(&self, weights: &[T], outputs: &mut [U]) {
        let (path, per_block) = (self.path(0), self.plan.outputs() * T::LINE);
        let (task, together) = (path.blocks_per_task(), path.blocks_per_pass(self.blocks()));
        outputs
            .par_chunks_mut(together * per_block)
            .enumerate()
            .with_min_len(task.div_ceil(together))
            .for_each(|(index, outputs)| {
                let blocks = index * together..index * together + outputs.len().div_ceil(per_block);
                path.with_pass(weights, blocks, |pass| pass.forward(outputs));
            });
    }

    /// Gives `visit` each row, the place of each fitted parameter, and the output's derivative by it there.
    pub fn visit_fitted(&self, weights: &[T], mut visit: impl FnMut(usize, usize, f64)) {
        if self.fitted.is_empty() {
            return;
        }
        for block in 0..self.blocks() {
            self.path(0).with_pass(weights, block..block + 1, |pass| {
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

    /// Runs `work`, which must not use other threads, in this thread's workspace.
    pub fn with_workspace(&self, work: impl FnOnce(&mut Record<T>, &mut Scratch<T>)) {
        let own =
            &self.workspaces[rayon::current_thread_index().unwrap_or(0) % self.workspaces.len()];
        let (record, scratch) = &mut *own.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        work(record, scratch);
    }
}

impl<T: Float> Path<'_, T> {
    /// The columns that one block takes up.
    pub fn span(self) -> usize {
        self.branch.channels() * T::LINE
    }

    pub fn blocks_per_task(self) -> usize {
        TASK_WORK.div_ceil(self.weights.len() * self.span())
    }

    /// How many blocks go through a layer together, of those that all the threads can share.
    /// More make fuller tiles, and fetch a wide layer's weights less often.
    pub fn blocks_per_pass(self, shared: usize) -> usize {
        let widest = self.architecture.sizes.iter().max().unwrap_or(&1);
        let bytes = widest * self.span() * size_of::<T>();
        let room = if bytes <= ROOM.0 { ROOM.0 } else { ROOM.1 };
        (room / bytes).min(shared.div_ceil(rayon::current_num_threads())).clamp(1, MOST_TOGETHER)
    }

    pub fn with_pass(self, weights: &[T], blocks: Range<usize>, work: impl FnOnce(&mut Pass<T>)) {
        self.section.with_workspace(|record, scratch| {
            work(&mut Pass::new(
                self,
                weights,
                blocks.start,
                record.blocks(self, blocks.len()),
                scratch,
            ))
        });
    }
}
