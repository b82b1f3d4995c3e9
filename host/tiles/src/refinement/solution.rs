//! A solution of the whole problem, to one tolerance.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use hcpinn_model::tiled::{Elements, Tiled, Tiling};
use hcpinn_problem::expr::Interval;

use super::family::Family;
use super::level::Level;
use crate::geometry::{Layout, Mesh};
use crate::policy::hp::CellError;
use crate::ranges::{Division, Instances};
use crate::statement::{Statement, Watched};
use crate::weights::{Sizes, Spread, Weights};
use crate::work::Ending;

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

#[derive(Clone)]
pub struct Solution {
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
    pub estimate_mesh: Option<Mesh>,
    /// Tiles that resolve what the equation amplifies, whether or not this solution holds any of it.
    pub probe_mesh: Option<Mesh>,
    /// Whether some function is amplified more than any tiles within the limits can show.
    pub has_a_free_function: bool,
    /// For each hybrid element, its error; and for each list of weights, what the faces have that the polynomials lack.
    pub errors: Vec<CellError>,
    pub mismatches: Vec<Weights>,
    /// For each list of weights, by unknown.
    pub spreads: Vec<Vec<Spread>>,
    pub spans: BTreeMap<Watched, Interval>,
    /// The eigenvalues of the modes that follow the wanted ones among its weights.
    pub guards: Vec<f64>,
    /// For hybrid elements with time or ranges. The one slab then has only the last weights that were solved for.
    pub family: Option<Arc<Family>>,
    /// Where hybrid elements follow a moving source: the solution in each window of time that was reached.
    pub windows: Vec<Solution>,
    /// Some earlier rounds of hybrid tiles, the latest last.
    pub earlier: Vec<Solution>,
    /// What its last round took, where a finer pass would go on from there with more like it.
    pub work_of_a_round: Option<f64>,
    /// For a method on grids, these stand in the place of the slabs. The finest is the last.
    pub levels: Vec<Arc<Level>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stability {
    /// No disturbance was found to grow, or the question does not apply.
    Unremarkable,
    /// The solution nearest to the start was unstable, and this one is stable.
    Replaced,
    Unstable,
}

impl Slab {
    /// Those that lead to it, among the ones before it in a pass.
    pub fn predecessors<'a>(&self, before: &'a [Self]) -> &'a [Self] {
        let first =
            before.iter().rposition(|slab| slab.start.is_none()).filter(|_| self.start.is_some());
        &before[first.unwrap_or(before.len())..]
    }
}

impl Solution {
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
            estimate_mesh: None,
            probe_mesh: None,
            has_a_free_function: false,
            errors: Vec::new(),
            mismatches: Vec::new(),
            spreads: Vec::new(),
            spans: BTreeMap::new(),
            guards: Vec::new(),
            family: None,
            windows: Vec::new(),
            earlier: Vec::new(),
            levels: Vec::new(),
            work_of_a_round: None,
        }
    }

    /// For hybrid elements: whether it has no state at the end of its time that another window could go on from.
    pub fn is_cut_short(&self) -> bool {
        self.ended_at.is_some() || self.errors.is_empty() || self.ending == Ending::Interrupted
    }

    pub fn gain(&self) -> f64 {
        self.gains.iter().copied().fold(0.0, f64::max)
    }

    /// That of the worst tile, which is never under rounding.
    pub fn worst_error(&self) -> f64 {
        self.worst.max(1e-15)
    }

    pub fn patches(&self) -> usize {
        self.slabs.iter().map(|slab| slab.layout.patches().len()).sum()
    }

    pub fn tiles(&self) -> usize {
        let all = self.slabs.iter().flat_map(|slab| &slab.layout.tiles);
        let of_a_grid = self.levels.last().map_or(0, |level| level.solved.tiled.tiling.tiles());
        all.filter(|tile| !tile.patches.is_empty()).count() + of_a_grid
    }

    /// One for each mode, or else just one.
    pub fn to_tiled(
        &self,
        statement: &Statement,
        degrees: &[usize],
        instances: &Instances,
    ) -> Vec<Tiled> {
        let of_instances = |chosen: Range<usize>| {
            let weights = |slab: &Slab| {
                let of_patch = |patch: usize| {
                    let by_instance = Vec::from_iter(
                        slab.weights[chosen.clone()]
                            .iter()
                            .flat_map(|weights| &weights[patch])
                            .copied(),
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
            let mut tiled = assemble(statement, slabs, degrees);
            for Division { degree, breaks } in instances.divisions() {
                tiled.degrees.push(degree);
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
    degrees: &[usize],
) -> Tiled {
    let axis = statement.evolution.map_or(0, |time| time.axis);
    slabs.sort_by(|a, b| a.0.bounds[axis].low.total_cmp(&b.0.bounds[axis].low));
    let (layouts, weights): (Vec<_>, Vec<_>) = slabs.into_iter().unzip();
    // One slab of space alone has no such axis.
    let start = |layout: &Layout| layout.bounds.get(axis).map_or(0.0, |span| span.low);
    let each = Vec::from_iter(layouts.iter().map(|layout| (&layout.tiling, start(layout))));
    let tiling = Tiling::stacked(&each, axis);
    Tiled {
        mesh: None,
        separated: None,
        tiling,
        materials: statement.geometry.materials.clone(),
        degrees: degrees.to_vec(),
        breaks: Vec::new(),
        weights: weights.concat(),
        elements: Elements::LeastSquares,
    }
}
