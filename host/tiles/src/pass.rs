//! One solve of the whole problem, to one tolerance.

use hcpinn_model::tiled::{Node, Tiled, Tiling};
use hcpinn_problem::expr::Interval;
use rayon::prelude::*;

use crate::Watcher;
use crate::basis::{Basis, transform};
use crate::instances::Instances;
use crate::layout::Layout;
use crate::mesh::Mesh;
use crate::newton::{self, Effort, Solved};
use crate::relations::Instance;
use crate::rows::Sizes;
use crate::statement::Statement;
use crate::system::{Case, System, Weights};
use crate::transfer::Source;
use crate::work::Work;

/// The most numbers that the factors of one system may take, and those of a whole solution.
pub const MOST_FACTORS: usize = 100_000_000;
pub const MOST_WEIGHTS: usize = 25_000_000;

/// What every step of a pass needs.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub statement: &'a Statement,
    pub basis: &'a Basis,
    pub instances: &'a [Instance],
    pub tolerance: f64,
    pub work: &'a Work,
    /// It ends when the work reaches this.
    pub most_work: f64,
    /// The ratio of the error to the worst tile's, where an earlier pass has shown it.
    pub expected: Option<f64>,
    pub watcher: &'a dyn Watcher,
}

/// What is solved at once: a stretch of time, or all of a steady problem.
#[derive(Clone)]
pub struct Slab {
    pub layout: Layout,
    /// Where it goes on from the slab before it in the list.
    pub start: Option<(usize, f64)>,
    /// By instance.
    pub weights: Vec<Weights>,
    pub least_sizes: Sizes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Reached,
    /// Another round would cost more than the error that is expected is worth.
    Enough,
    /// Newton's method found no solution, or the steps became too short.
    Stalled,
    OutOfWork,
    OutOfMemory,
    Interrupted,
}

#[derive(Clone)]
pub struct Pass {
    pub slabs: Vec<Slab>,
    pub ending: Ending,
    /// The time at which it ended too soon. Beyond that, the solution is only held constant.
    pub ended_at: Option<f64>,
    /// By instance.
    pub gains: Vec<f64>,
    /// The largest error that a tile seems to have. The tolerance bounds it.
    pub worst: f64,
    /// For a steady problem, what a finer pass would start on, and what its error is estimated on.
    pub next_mesh: Option<Mesh>,
    pub testing_mesh: Option<Mesh>,
}

impl<'a> Context<'a> {
    pub fn system(
        self,
        layout: &'a Layout,
        start: Option<(usize, f64)>,
    ) -> Result<System<'a>, Ending> {
        let system =
            System::new(self.statement, self.basis, layout, start, self.tolerance, self.work)
                .ok_or(Ending::Stalled)?;
        if system.front.entries > MOST_FACTORS { Err(Ending::OutOfMemory) } else { Ok(system) }
    }

    pub fn check(self) -> Result<(), Ending> {
        match () {
            _ if self.watcher.is_interrupted() => Err(Ending::Interrupted),
            _ if self.work.spent() > self.most_work => Err(Ending::OutOfWork),
            _ => Ok(()),
        }
    }

    pub fn effort(self, most_factorisations: usize, finds_gain: bool) -> Effort {
        Effort { aim: (1e-4 * self.tolerance).max(1e-16), most_factorisations, finds_gain }
    }

    /// Solves every instance, from its guess and from the slab before.
    pub fn solve(
        self,
        system: &System,
        before: Option<&Slab>,
        least_sizes: &Sizes,
        effort: Effort,
        guess: impl Fn(usize) -> Weights + Sync,
    ) -> Vec<Solved> {
        let solve = |(index, instance): (usize, &Instance)| {
            let start = before.map_or(Vec::new(), |before| {
                before.source(self.basis, index).start_of(system, instance)
            });
            newton::solve(system, &Case { instance, start, least_sizes }, guess(index), effort)
        };
        // Side by side, each would hold factors of its own.
        let together =
            if system.front.entries > MOST_FACTORS / 100 { self.instances.len() } else { 1 };
        self.instances.par_iter().enumerate().with_min_len(together).map(solve).collect()
    }
}

impl Slab {
    pub fn source<'a>(&'a self, basis: &'a Basis, instance: usize) -> Source<'a> {
        Source { layout: &self.layout, basis, weights: &self.weights[instance] }
    }
}

impl Pass {
    pub fn of(slabs: Vec<Slab>) -> Self {
        Self {
            slabs,
            ending: Ending::Reached,
            ended_at: None,
            gains: Vec::new(),
            worst: 0.0,
            next_mesh: None,
            testing_mesh: None,
        }
    }

    pub fn gain(&self) -> f64 {
        self.gains.iter().copied().fold(0.0, f64::max)
    }

    /// The same slabs, solved again for other instances.
    pub fn again(&self, context: Context) -> Result<Self, Ending> {
        let mut slabs: Vec<Slab> = Vec::new();
        for slab in &self.slabs {
            let system = context.system(&slab.layout, slab.start)?;
            let before = slabs.last().filter(|_| slab.start.is_some());
            let solved = context.solve(
                &system,
                before,
                &slab.least_sizes,
                context.effort(8, false),
                |instance| slab.weights[instance].clone(),
            );
            solved.iter().all(|own| own.has_settled).then_some(()).ok_or(Ending::Stalled)?;
            slabs.push(Slab {
                weights: solved.into_iter().map(|own| own.weights).collect(),
                ..slab.clone()
            });
        }
        Ok(Self::of(slabs))
    }

    pub fn tiles(&self) -> usize {
        self.slabs.iter().map(|slab| slab.layout.tiling.tiles()).sum()
    }

    pub fn to_tiled(&self, statement: &Statement, basis: &Basis, instances: &Instances) -> Tiled {
        let axis = statement.evolution.map_or(0, |own| own.axis);
        let mut slabs = Vec::from_iter(&self.slabs);
        slabs.sort_by(|a, b| a.layout.bounds[axis].low.total_cmp(&b.layout.bounds[axis].low));
        let mut tiling = Tiling::default();
        stack(&slabs, axis, &mut tiling);
        let mut weights = Vec::new();
        for slab in slabs {
            for patch in 0..slab.layout.patches().len() {
                let by_instance =
                    Vec::from_iter(slab.weights.iter().flat_map(|own| &own[patch]).copied());
                weights.extend(transform(
                    &by_instance,
                    instances.lines.iter().map(|line| line.cardinals()),
                ));
            }
        }
        // A run that failed still leaves a model that opens.
        weights.iter_mut().filter(|weight| !weight.is_finite()).for_each(|weight| *weight = 0.0);
        let neurons = basis.neurons.iter().copied().chain(instances.neurons()).collect();
        Tiled { tiling, materials: statement.geometry.materials.clone(), neurons, weights }
    }
}

/// Joins the slabs' trees under a balanced one.
fn stack(slabs: &[&Slab], axis: usize, whole: &mut Tiling) {
    let first = whole.nodes.len();
    if let [slab] = slabs {
        let Tiling { nodes, patches } = &slab.layout.tiling;
        whole.nodes.extend(nodes.iter().map(|node| match *node {
            Node::Cut { axis, at, high } => Node::Cut { axis, at, high: first + high },
            Node::Tile(ref own) => {
                Node::Tile(whole.patches.len() + own.start..whole.patches.len() + own.end)
            }
        }));
        return whole.patches.extend_from_slice(patches);
    }
    let (low, high) = slabs.split_at(slabs.len() / 2);
    let Interval { low: at, .. } = high[0].layout.bounds[axis];
    whole.nodes.push(Node::Tile(0..0));
    stack(low, axis, whole);
    whole.nodes[first] = Node::Cut { axis, at, high: whole.nodes.len() };
    stack(high, axis, whole);
}
