//! The weak form on one layout, and its solution by Newton's method.

use hcpinn_algebra::dot;
use hcpinn_problem::expr::Interval;
use rayon::prelude::*;

use super::cell::{Cell, Setting, squared};
use super::equilibration::mismatches;
use super::faces::Faces;
use super::frontal_cholesky::{Factors, cost, most_entries};
use super::indicators::Energies;
use super::legendre::{count, times};
use super::stiffness::stiffness;
use crate::geometry::{Front, Layout, bisected};
use crate::newton::{Descent, Goal, Step};
use crate::policy::budget;
use crate::policy::newton::{self as policy, Outcome};
use crate::refinement::{Slab, Solution, Task};
use crate::statement::Statement;
use crate::weights::{Sizes, Weights, add_weights, worse};
use crate::work::Ending;

/// What these count as, in the multiply-adds of the allowances. Large products run several times as fast as those.
const WORK_OF_A_PRODUCT: f64 = 0.2;
const WORK_AN_ENTRY: f64 = 40.0;
const WORK_A_SIDE: f64 = 2e4;
const WORK_A_POINT: f64 = 300.0;
/// What a number of the factors takes, with its row's padding and the allocator's slack.
const BYTES_A_NUMBER: f64 = 9.0;
/// Subtrees with less than one over this of the factors are counted as if each were factored by one thread.
const MOST_AT_ONCE: usize = 32;
/// An unknown counts as at least this share of those in its flux. Any other may be in different units.
const LEAST_SIZE: f64 = 1e-3;
/// However small an unknown's range is, its errors count against this share of its size. Below that is rounding.
const FINEST_SCALE: f64 = 1e-6;
/// Flat tiles and high contrasts amplify rounding, so a step this short may be followed by no shorter one.
const ROUNDING: f64 = 1e-9;

pub struct System<'a> {
    pub setting: Setting<'a>,
    pub task: Task<'a>,
    pub cells: Vec<Cell<'a>>,
    /// For each cell's joins, the cell on their first side, and which of that one's sides they are.
    first_sides: Vec<Vec<(usize, usize)>>,
    front: Front,
    pub bytes: f64,
}

/// Each cell's weights, with its residual and its energies there.
pub struct Iterate {
    pub weights: Weights,
    residuals: Weights,
    pub energies: Vec<Energies>,
}

/// An unknown's values.
#[derive(Clone, Copy)]
pub struct Spread {
    pub norm: f64,
    pub span: Interval,
    /// What its errors count against.
    pub size: f64,
}

impl<'a> System<'a> {
    pub fn new(
        statement: &'a Statement,
        setting: Setting<'a>,
        task: Task<'a>,
        layout: &'a Layout,
        degrees: &[usize],
    ) -> Result<Self, Ending> {
        let Setting { spaces, unknowns, .. } = setting;
        let faces = Faces::new(statement, &setting.form.contacts, layout, degrees)
            .ok_or(Ending::Stalled)?;
        let joins = Vec::from_iter(faces.joins.iter().map(|join| {
            (join.patches, join.slot(unknowns, 0) * count(spaces.dimension - 1, join.degree))
        }));
        let weights = Vec::from_iter(
            degrees.iter().map(|degree| unknowns * count(spaces.dimension, degree + 1)),
        );
        let tree = bisected(layout.patches(), &joins).ok_or(Ending::Stalled)?;
        let front = Front::new(&tree, &weights, &joins, &|front| front.eliminated);
        let bytes = BYTES_A_NUMBER * most_entries(&front, front.entries / MOST_AT_ONCE) as f64;
        if bytes > budget::most_bytes(statement.budget.bytes) {
            return Err(Ending::OutOfMemory);
        }
        let mut leaves = front.leaves();
        leaves.sort_by_key(|&(patch, _)| patch);
        let cell = |(patch, joins): &(usize, Vec<usize>)| {
            let mut cell = Cell::new(setting, &layout.patches()[*patch], degrees[*patch]);
            for join in joins.iter().map(|&join| &faces.joins[join]) {
                cell.add_join(setting, join, usize::from(join.patches[1] == *patch));
            }
            faces.boundary[*patch]
                .iter()
                .for_each(|(piece, conditions)| cell.add_boundary(setting, piece, conditions));
            cell
        };
        let first_side = |join: &usize| {
            let first = faces.joins[*join].patches[0];
            (first, leaves[first].1.iter().take_while(|&other| other != join).count())
        };
        let first_sides =
            leaves.iter().map(|(_, joins)| joins.iter().map(first_side).collect()).collect();
        Ok(Self {
            setting,
            task,
            cells: leaves.par_iter().map(cell).collect(),
            first_sides,
            front,
            bytes,
        })
    }

    /// From each cell's polynomials. A join takes the trace of its first side's.
    fn with_faces(&self, polynomials: &Weights) -> Weights {
        let of_cell = |(index, cell): (usize, &Cell)| {
            let mut weights = polynomials[index].clone();
            weights.resize(cell.columns, 0.0);
            for (side, &(first, its_side)) in cell.sides.iter().zip(&self.first_sides[index]) {
                for (slot, columns) in side.columns.iter().enumerate() {
                    let polynomial = &polynomials[first]
                        [self.cells[first].of_unknown(slot % self.setting.unknowns)];
                    weights[columns.clone()].copy_from_slice(&times(
                        &self.cells[first].sides[its_side].trace,
                        polynomial,
                    ));
                }
            }
            weights
        };
        self.cells.par_iter().enumerate().map(of_cell).collect()
    }

    /// Where the conditions cannot be read, the residual is NaN.
    fn iterate(&self, weights: Weights) -> Iterate {
        let of_cell = |(cell, weights): (&Cell<'a>, &Vec<f64>)| {
            let points = cell.space.places.count() as f64
                * (WORK_A_POINT + 3.0 * cell.space.indices.len() as f64);
            self.task.work.add(
                self.setting.unknowns as f64 * (points + WORK_A_SIDE * cell.sides.len() as f64),
            );
            match cell.evaluate(self.setting, weights) {
                Some(found) => (cell.residual(&found), Energies::of(cell, &found)),
                None => (vec![f64::NAN; cell.columns], Energies::default()),
            }
        };
        let (residuals, energies) = self.cells.par_iter().zip(&weights).map(of_cell).unzip();
        Iterate { weights, residuals, energies }
    }

    fn factor(&self, weights: &Weights) -> Result<Factors, Ending> {
        let Task { work, watcher, .. } = self.task;
        work.add(WORK_OF_A_PRODUCT * cost(&self.front) + WORK_AN_ENTRY * self.front.entries as f64);
        Factors::new(&self.front, &|patch| {
            (!watcher.is_interrupted()).then_some(()).ok_or(Ending::Interrupted)?;
            let cell = &self.cells[patch];
            let (matrix, products) = stiffness(
                cell,
                &cell.evaluate(self.setting, &weights[patch]).ok_or(Ending::Stalled)?,
            );
            work.add(2.0 * WORK_OF_A_PRODUCT * products as f64);
            Ok(matrix)
        })
    }

    /// Whether one step from any weights would be the last, but for rounding.
    pub fn is_solved_by_one_step(&self, weights: &Weights) -> Result<bool, Ending> {
        let iterate = self.iterate(self.with_faces(weights));
        let steps = Steps {
            system: self,
            factors: self.factor(&iterate.weights)?,
            sizes: Default::default(),
        };
        let step = steps.step_from(&iterate);
        Ok(steps.step_from(&steps.moved(&iterate, &step, 1.0)).length <= ROUNDING * step.length)
    }

    /// From a guess at each cell's polynomials.
    pub fn solve(&self, guess: &Weights) -> Result<Iterate, Ending> {
        let mut iterate = self.iterate(self.with_faces(guess));
        for _ in 0..policy::STEADY_FACTORISATIONS {
            let goal = Goal {
                aim: policy::aim(self.task.tolerance),
                rounding: ROUNDING,
                is_exact: self.setting.is_exact,
            };
            let steps = Steps {
                system: self,
                factors: self.factor(&iterate.weights)?,
                sizes: Default::default(),
            };
            match steps.descend(&mut iterate, goal) {
                Outcome::Settled => return Ok(iterate),
                Outcome::Slowed => {}
                Outcome::Stuck => break,
            }
        }
        Err(Ending::Stalled)
    }

    /// The solution, with no weights of joins. `least_sizes` are what its errors count against.
    pub fn solution(&self, layout: &Layout, mut weights: Weights, least_sizes: Sizes) -> Solution {
        let of_cell = |(cell, weights): (&Cell<'a>, &mut Vec<f64>)| {
            let found = cell
                .evaluate(self.setting, weights)
                .map(|found| mismatches(self.setting.form, cell, weights, &found));
            weights.truncate(cell.of_unknown(self.setting.unknowns).start);
            found.unwrap_or_default()
        };
        let mismatches = self.cells.par_iter().zip(&mut weights).map(of_cell).collect();
        let slab =
            Slab { layout: layout.clone(), weights: vec![weights], start: None, least_sizes };
        Solution { mismatches, bytes: self.bytes, ..Solution::of(vec![slab]) }
    }

    /// The root mean square of an unknown.
    pub fn norm(&self, weights: &Weights, unknown: usize) -> f64 {
        let volumes = Vec::from_iter(self.cells.iter().map(Cell::volume));
        let squares = Vec::from_iter(
            self.cells
                .iter()
                .zip(weights)
                .map(|(cell, weights)| squared(&weights[cell.of_unknown(unknown)])),
        );
        (dot(&volumes, &squares) / volumes.iter().sum::<f64>()).sqrt()
    }

    pub fn span(&self, weights: &Weights, unknown: usize) -> Interval {
        let of_cell = |(cell, weights): (&Cell, &Vec<f64>)| {
            Interval::of(cell.space.values(&weights[cell.of_unknown(unknown)]))
        };
        self.cells.par_iter().zip(weights).map(of_cell).reduce(|| Interval::of([]), Interval::hull)
    }

    pub fn spreads(&self, weights: &Weights) -> Vec<Spread> {
        let mut spreads = Vec::from_iter((0..self.setting.unknowns).map(|unknown| {
            let (norm, span) = (self.norm(weights, unknown), self.span(weights, unknown));
            Spread { norm, span, size: span.error_scale(norm).max(FINEST_SCALE * norm) }
        }));
        let sizes = Vec::from_iter(spreads.iter().map(|spread| spread.size));
        for (unknown, (spread, coupled)) in
            spreads.iter_mut().zip(&self.setting.form.coupled).enumerate()
        {
            // A flux that holds only other unknowns says nothing of this one's units.
            let least = coupled
                .iter()
                .filter(|_| coupled.contains(&unknown))
                .map(|&other| LEAST_SIZE * sizes[other]);
            let size = least.fold(spread.size, f64::max);
            spread.size = if size > 0.0 { size } else { 1.0 };
        }
        spreads
    }
}

struct Steps<'a> {
    system: &'a System<'a>,
    factors: Factors,
    /// After the first step, which may be the first to show them.
    sizes: std::cell::OnceCell<Vec<Spread>>,
}

impl Descent for Steps<'_> {
    type Iterate = Iterate;

    fn step_from(&self, iterate: &Iterate) -> Step {
        let system = self.system;
        system.task.work.add(WORK_AN_ENTRY / 4.0 * system.front.entries as f64);
        let change = self
            .factors
            .solve(&system.front, &Vec::from_iter(iterate.residuals.iter().map(Vec::as_slice)));
        let spreads = self.sizes.get_or_init(|| {
            let mut after = iterate.weights.clone();
            add_weights(&mut after, -1.0, &change);
            system.spreads(&after)
        });
        let lengths = spreads
            .iter()
            .enumerate()
            .map(|(unknown, spread)| system.norm(&change, unknown) / spread.size);
        Step { length: lengths.fold(0.0, worse), change, mismatch: 0.0 }
    }

    fn moved(&self, iterate: &Iterate, step: &Step, share: f64) -> Iterate {
        let mut weights = iterate.weights.clone();
        add_weights(&mut weights, -share, &step.change);
        self.system.iterate(weights)
    }
}
