//! Pushes the network's value and derivatives through it for many points at once, and back.
//!
//! Points go in blocks of one SIMD line. Within a block, a layer's outputs are a matrix with a row
//! for each neuron and a line for each channel, so a layer is one product whatever the channels.

mod activation;
mod architecture;
mod gradient;
mod jacobian;
mod kernel;
mod pass;
mod plan;
mod record;
mod sample;
mod tail;
mod terms;
#[cfg(test)]
mod tests;

pub use architecture::{Architecture, Layer};
pub use plan::Plan;

use std::sync::Mutex;

use hcpinn_core::Real;
use rayon::prelude::*;

use crate::linalg::Float;
use crate::points::Points;
use gradient::Group;
use pass::Pass;
use record::Record;
use sample::Sample;

/// Multiply-adds that make a task worth handing to another thread.
const TASK_WORK: usize = 150_000;

/// Evaluates a plan on one set of points, for any weights. It allocates on first use only.
pub struct Engine<T> {
    shared: Shared<T>,
    groups: Vec<Group<T>>,
    /// All the points at once, for the kernel.
    record: Record<T>,
}

/// What every thread reads.
struct Shared<T> {
    architecture: Architecture,
    plan: Plan,
    sample: Sample<T>,
    /// One for each thread.
    workspaces: Vec<Mutex<Workspace<T>>>,
}

#[derive(Default)]
struct Workspace<T> {
    /// For a pass that leaves nothing behind.
    record: Record<T>,
    slots: Vec<f64>,
}

impl<T: Float> Engine<T> {
    pub fn new(architecture: &Architecture, plan: Plan, points: &Points) -> Self {
        let sample = Sample::new(&plan, points);
        let workspaces = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        Self {
            shared: Shared { architecture: architecture.clone(), plan, sample, workspaces },
            groups: Vec::new(),
            record: Record::default(),
        }
    }

    pub fn points(&self) -> usize {
        self.shared.sample.points
    }

    pub fn weight_count(&self) -> usize {
        self.shared.architecture.weight_count()
    }

    /// The multiply-adds in one forward pass over all the points.
    pub fn work_per_pass(&self) -> f64 {
        (self.points() * self.shared.plan.channels()) as f64 * self.weight_count() as f64
    }

    /// Writes the plan's outputs, point by point.
    pub fn evaluate<U: Real>(&self, weights: &[T], outputs: &mut [U]) {
        let shared = &self.shared;
        let (per_block, task) = (shared.plan.outputs() * T::LINE, shared.blocks_per_task());
        assert_eq!(outputs.len(), self.points() * shared.plan.outputs());
        outputs.par_chunks_mut(task * per_block).enumerate().for_each(|(index, outputs)| {
            shared.with_pass(weights, |pass| {
                for (offset, outputs) in outputs.chunks_mut(per_block).enumerate() {
                    pass.forward(index * task + offset, outputs);
                }
            });
        });
    }

    /// The plan's outputs, point by point.
    pub fn outputs(&self, weights: &[T]) -> Vec<f64> {
        let mut outputs = vec![0.0; self.points() * self.shared.plan.outputs()];
        self.evaluate(weights, &mut outputs);
        outputs
    }
}

impl<T: Float> Shared<T> {
    /// The columns that one block takes up.
    fn span(&self) -> usize {
        self.plan.channels() * T::LINE
    }

    fn blocks(&self) -> usize {
        self.sample.points.div_ceil(T::LINE)
    }

    fn blocks_per_task(&self) -> usize {
        TASK_WORK.div_ceil(self.architecture.weight_count() * self.span())
    }

    /// Runs `work`, which must not use other threads, in this thread's workspace.
    fn with_workspace(&self, work: impl FnOnce(&mut Workspace<T>)) {
        let own =
            &self.workspaces[rayon::current_thread_index().unwrap_or(0) % self.workspaces.len()];
        let mut own = own.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        own.slots.resize(self.plan.values.ops.len().max(self.plan.seeds.ops.len()) * T::LINE, 0.0);
        work(&mut own);
    }

    fn with_pass(&self, weights: &[T], work: impl FnOnce(&mut Pass<T>)) {
        self.with_workspace(|Workspace { record, slots }| {
            work(&mut Pass::new(self, weights, record.blocks(self, 1), slots))
        });
    }
}
