//! One plan on one set of points, and the route through each of its networks.

use std::ops::Range;
use std::sync::Mutex;

use hcpinn_algebra::{Float, ViewMut};
use hcpinn_model::{Architecture, Networks};
use hcpinn_problem::points::Points;

use super::plan::{Branch, Plan};
use super::record::{Record, Scratch};
use super::sample::{Inputs, Sample};

/// Multiply-adds that make a task worth handing to another thread.
const TASK_WORK: usize = 150_000;
/// The bytes that a layer's outputs may take in a pass, to stay in the first cache or else the second.
const FIRST_CACHE_ROOM: usize = 32 << 10;
const SECOND_CACHE_ROOM: usize = 256 << 10;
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
pub(super) struct Route<'a, T> {
    pub section: &'a Section<T>,
    pub branch: &'a Branch,
    pub inputs: &'a Inputs<T>,
    pub architecture: &'a Architecture,
    pub weights: &'a Range<usize>,
}

impl<T: Float> Section<T> {
    pub fn new(networks: &Networks, plan: Plan, points: &Points, first_row: usize) -> Self {
        let network = |branch: &Branch| {
            (networks.each[branch.network].clone(), networks.weights_of(branch.network))
        };
        Self {
            sample: Sample::new(&plan, points),
            rows: first_row..first_row + points.count(),
            networks: plan.branches.iter().map(network).collect(),
            fitted: plan
                .fitted
                .iter()
                .map(|index| networks.fitted_weights().start + index)
                .collect(),
            workspaces: (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect(),
            plan,
        }
    }

    pub fn route(&self, index: usize) -> Route<'_, T> {
        let (architecture, weights) = &self.networks[index];
        Route {
            section: self,
            branch: &self.plan.branches[index],
            inputs: &self.sample.inputs[index],
            architecture,
            weights,
        }
    }

    pub fn routes(&self) -> impl Iterator<Item = Route<'_, T>> {
        (0..self.networks.len()).map(|index| self.route(index))
    }

    pub fn blocks(&self) -> usize {
        self.rows.len().div_ceil(T::LINE)
    }

    /// Runs `work`, which must not use other threads, in this thread's workspace.
    pub fn with_workspace(&self, work: impl FnOnce(&mut Record<T>, &mut Scratch<T>)) {
        let workspace =
            &self.workspaces[rayon::current_thread_index().unwrap_or(0) % self.workspaces.len()];
        let (record, scratch) =
            &mut *workspace.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        work(record, scratch);
    }
}

impl<T: Float> Route<'_, T> {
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
        let room = if bytes <= FIRST_CACHE_ROOM { FIRST_CACHE_ROOM } else { SECOND_CACHE_ROOM };
        (room / bytes).min(shared.div_ceil(rayon::current_num_threads())).clamp(1, MOST_TOGETHER)
    }

    /// Room in a record for this many blocks.
    pub fn room(self, record: &mut Record<T>, blocks: usize) -> ViewMut<'_, T> {
        record.room(self.architecture, blocks * self.span())
    }
}
