//! One solve of the whole problem, to one tolerance.

use std::collections::BTreeMap;
use std::ops::Range;

use hcpinn_model::tiled::{Node, Tiled, Tiling};
use hcpinn_problem::expr::Interval;
use rayon::prelude::*;

use crate::basis::Basis;
use crate::elsewhere::Past;
use crate::instances::{Division, Instances};
use crate::layout::Layout;
use crate::mesh::Mesh;
use crate::newton::{self, Effort, Solved};
use crate::relations::Instance;
use crate::rows::Sizes;
use crate::stability::Stability;
use crate::statement::Statement;
use crate::system::{Case, System, Weights};
use crate::transfer::Source;
use crate::work::Work;
use crate::{Watcher, between};

/// Systems up to this size are factored side by side.
const SMALL_FACTORS: usize = 1_000_000;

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
    /// What one system may take.
    pub most_bytes: f64,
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
    /// The solution stays at a switch, which throws it back from either side.
    Sliding,
    /// Finer tiles only hide the same leak in less room.
    Unbalanced,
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
    /// Those of the modes, which then stand in the place of the instances.
    pub eigenvalues: Vec<f64>,
    /// The real and the imaginary part of one that belongs among them, and could not be taken in.
    pub missed: Option<[f64; 2]>,
    /// The largest error that a tile seems to have. The tolerance bounds it.
    pub worst: f64,
    /// What the moving features that it has stepped over add to its error.
    pub imbalance: f64,
    pub stability: Stability,
    /// What its largest system takes.
    pub bytes: f64,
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
        // Its blocks alone could pass the limit, before its factors are counted.
        let least =
            self.basis.solved.len() * self.basis.inside.count() * self.statement.unknowns.pow(2);
        if (8 * least * layout.patches().len()) as f64 > self.most_bytes {
            return Err(Ending::OutOfMemory);
        }
        let system = System::new(self, layout, start).ok_or(Ending::Stalled)?;
        if system.bytes() > self.most_bytes { Err(Ending::OutOfMemory) } else { Ok(system) }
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

    /// One instance, after the `earlier` slabs of its way.
    pub fn case<'b>(
        self,
        system: &System,
        index: usize,
        earlier: &[Slab],
        least_sizes: &'b Sizes,
    ) -> Case<'b> {
        let instance = &self.instances[index];
        let start = earlier
            .last()
            .map(|before| before.source(self.basis, index).start_of(system, instance));
        Case {
            start: start.unwrap_or_default(),
            past: Past::new(system, earlier, index, instance),
            ..Case::alone(instance, least_sizes)
        }
    }

    /// Solves every instance, from its guess and from the slabs before. After an interrupt, some are missing.
    pub fn solve(
        self,
        system: &System,
        earlier: &[Slab],
        least_sizes: &Sizes,
        effort: Effort,
        guess: impl Fn(usize) -> Weights + Sync,
    ) -> Vec<Solved> {
        let case = |index| self.case(system, index, earlier, least_sizes);
        let solve = |kin: &Vec<usize>| {
            if self.watcher.is_interrupted() {
                return Vec::new();
            }
            let (first, factors) = newton::solve(system, &case(kin[0]), guess(kin[0]), effort);
            let again = |&index: &usize| {
                let case = case(index);
                factors
                    .as_ref()
                    .and_then(|at| {
                        newton::solve_with(system, &case, guess(index), effort, at, first.gain)
                    })
                    .unwrap_or_else(|| newton::solve(system, &case, guess(index), effort).0)
            };
            let others = kin[1..].par_iter().filter(|_| !self.watcher.is_interrupted());
            let others: Vec<_> = others.map(again).collect();
            let mut all =
                Vec::from_iter(kin.iter().copied().zip([first].into_iter().chain(others)));
            for (index, solved) in &mut all {
                between::examine(system, &self.instances[*index], solved);
            }
            all
        };
        let kins = self.alike_but_for_sources();
        // Side by side, each would hold factors of its own.
        let together = if system.front.entries > SMALL_FACTORS { kins.len() } else { 1 };
        let mut solved: Vec<_> =
            kins.par_iter().with_min_len(together).flat_map_iter(solve).collect();
        solved.sort_by_key(|found| found.0);
        solved.into_iter().map(|found| found.1).collect()
    }

    /// The instances, in groups that one factorisation serves.
    fn alike_but_for_sources(self) -> Vec<Vec<usize>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, instance) in self.instances.iter().enumerate() {
            let values = instance.ranged.iter().zip(&self.statement.superposes);
            let others =
                values.filter(|found| !found.1).map(|found| found.0).chain(&instance.fitted);
            groups
                .entry(Vec::from_iter(others.map(|value| value.to_bits())))
                .or_default()
                .push(index);
        }
        groups.into_values().collect()
    }
}

/// What the worst instance has stepped over.
pub fn imbalance(solved: &[Solved]) -> f64 {
    let total = |solved: &Solved| solved.fits.iter().map(|fit| fit.missed.imbalance).sum();
    solved.iter().map(total).fold(0.0, f64::max)
}

impl Slab {
    /// Those that lead to it, among the ones before it in a pass.
    pub fn way_in<'a>(&self, before: &'a [Self]) -> &'a [Self] {
        let first =
            before.iter().rposition(|slab| slab.start.is_none()).filter(|_| self.start.is_some());
        &before[first.unwrap_or(before.len())..]
    }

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
            eigenvalues: Vec::new(),
            missed: None,
            worst: 0.0,
            imbalance: 0.0,
            bytes: 0.0,
            stability: Stability::Unremarkable,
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
        let mut stepped_over = 0.0;
        for slab in &self.slabs {
            let system = context.system(&slab.layout, slab.start)?;
            let solved = context.solve(
                &system,
                slab.way_in(&slabs),
                &slab.least_sizes,
                context.effort(8, false),
                |instance| slab.weights[instance].clone(),
            );
            context.check()?;
            stepped_over += imbalance(&solved);
            solved.iter().all(|own| own.has_settled).then_some(()).ok_or(Ending::Stalled)?;
            slabs.push(Slab {
                weights: solved.into_iter().map(|own| own.weights).collect(),
                ..slab.clone()
            });
        }
        Ok(Self { imbalance: stepped_over, ..Self::of(slabs) })
    }

    pub fn tiles(&self) -> usize {
        self.slabs.iter().map(|slab| slab.layout.tiling.tiles()).sum()
    }

    /// One for each mode, or else just one.
    pub fn to_tiled(
        &self,
        statement: &Statement,
        basis: &Basis,
        instances: &Instances,
    ) -> Vec<Tiled> {
        let of_instances = |own: Range<usize>| {
            let weights = |slab: &Slab| {
                let of_patch = |patch: usize| {
                    let by_instance = Vec::from_iter(
                        slab.weights[own.clone()].iter().flat_map(|own| &own[patch]).copied(),
                    );
                    instances.weights_of(&by_instance)
                };
                // A run that failed still leaves a model that opens.
                (0..slab.layout.patches().len())
                    .flat_map(of_patch)
                    .map(|weight| if weight.is_finite() { weight } else { 0.0 })
                    .collect()
            };
            let slabs = self.slabs.iter().map(|slab| (&slab.layout, weights(slab))).collect();
            let mut tiled = assemble(statement, slabs, basis.neurons.clone());
            for Division { neurons, breaks } in instances.divisions() {
                tiled.degrees.push(neurons);
                tiled.breaks.push(breaks);
            }
            tiled
        };
        let count = instances.all.len();
        (0..self.slabs[0].weights.len())
            .step_by(count)
            .map(|first| of_instances(first..first + count))
            .collect()
    }
}

/// From slabs in any order, each with its patches' weights.
pub fn assemble(
    statement: &Statement,
    mut slabs: Vec<(&Layout, Vec<f64>)>,
    neurons: Vec<usize>,
) -> Tiled {
    let axis = statement.evolution.map_or(0, |own| own.axis);
    slabs.sort_by(|a, b| a.0.bounds[axis].low.total_cmp(&b.0.bounds[axis].low));
    let (layouts, weights): (Vec<_>, Vec<_>) = slabs.into_iter().unzip();
    let mut tiling = Tiling::default();
    stack(&layouts, axis, &mut tiling);
    Tiled {
        tiling,
        materials: statement.geometry.materials.clone(),
        degrees: neurons,
        breaks: Vec::new(),
        weights: weights.concat(),
    }
}

/// Joins the slabs' trees under a balanced one.
fn stack(slabs: &[&Layout], axis: usize, whole: &mut Tiling) {
    let first = whole.nodes.len();
    if let [slab] = slabs {
        let Tiling { nodes, patches } = &slab.tiling;
        whole.nodes.extend(nodes.iter().map(|node| match *node {
            Node::Cut { axis, at, high } => Node::Cut { axis, at, high: first + high },
            Node::Tile(ref own) => {
                Node::Tile(whole.patches.len() + own.start..whole.patches.len() + own.end)
            }
        }));
        return whole.patches.extend_from_slice(patches);
    }
    let (low, high) = slabs.split_at(slabs.len() / 2);
    let Interval { low: at, .. } = high[0].bounds[axis];
    whole.nodes.push(Node::Tile(0..0));
    stack(low, axis, whole);
    whole.nodes[first] = Node::Cut { axis, at, high: whole.nodes.len() };
    stack(high, axis, whole);
}
