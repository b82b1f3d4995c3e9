//! The weak form on one layout: its cells, its residual and its factors.

use hcpinn_algebra::dot;
use hcpinn_problem::expr::Interval;
use rayon::prelude::*;

use super::balance::{balancing, is_sheared};
use super::cell::{Cell, Evaluated, Setting, squared};
use super::element::{Element, Outline};
use super::equilibration::{at_faces, is_mended_by_faces};
use super::faces::Survey;
use super::frontal::{Factors, cost, most_entries};
use super::indicators::Energies;
use super::legendre::{count, times};
use super::stiffness::stiffness;
use super::transfer::Transfer;
use crate::geometry::{Front, Layout, bisected};
use crate::policy::{budget, hp};
use crate::ranges::Instance;
use crate::refinement::{Slab, Solution, Task};
use crate::statement::{Statement, WeakForm};
use crate::weights::{Sizes, Spread, Weights, worse};
use crate::work::Ending;

/// What these count as, in the multiply-adds of the allowances. Large products run several times as fast as those.
const WORK_OF_A_PRODUCT: f64 = 0.2;
const WORK_AN_ENTRY: f64 = 40.0;
const WORK_A_SIDE: f64 = 2e4;
const WORK_A_POINT: f64 = 300.0;
/// What a number of the factors takes, with its row's padding and the allocator's slack.
const BYTES_A_NUMBER: f64 = 9.0;
/// About so many times the points of a box lie in what a surface leaves of one.
const GRIDS_IN_A_CUT_TILE: usize = 4;
/// Subtrees with less than one over this of the factors are counted as if each were factored by one thread.
const MOST_AT_ONCE: usize = 32;
/// An unknown counts as at least this share of its companions. Any other may be in different units.
const LEAST_SIZE: f64 = 1e-3;
/// However small an unknown's range is, its errors count against this share of its size. Below that is rounding.
const FINEST_SCALE: f64 = 1e-6;

pub struct System<'a> {
    pub setting: Setting<'a>,
    pub task: Task<'a>,
    pub statement: &'a Statement,
    pub layout: &'a Layout,
    pub cells: Vec<Cell<'a>>,
    /// For each cell's joins, the cell on their first side, and which of that one's sides they are.
    first_sides: Vec<Vec<(usize, usize)>>,
    front: Front,
    pub bytes: f64,
}

/// Each cell's weights, with its residual and its energies there.
pub struct Iterate {
    pub weights: Weights,
    pub residuals: Weights,
    pub energies: Vec<Energies>,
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
        let survey = Survey { statement, form: setting.form, spaces, layout, degrees };
        let faces = survey.faces().ok_or(Ending::Stalled)?;
        let joins = Vec::from_iter(faces.joins.iter().map(|join| {
            (
                join.patches,
                join.sets_before(setting.form, unknowns)
                    * join.piece.functions(spaces.dimension, join.degree),
            )
        }));
        let weights = Vec::from_iter(
            degrees.iter().map(|degree| unknowns * count(spaces.dimension, degree + 1)),
        );
        let tree = bisected(layout.patches(), &joins).ok_or(Ending::Stalled)?;
        let front = Front::new(&tree, &weights, &joins, &|front| front.eliminated);
        let cut = (0..degrees.len()).filter(|&patch| layout.tile_of(patch).is_cut);
        let tables = cut.map(|patch| {
            let points = spaces.points(degrees[patch] + 2, false).pow(spaces.dimension as u32);
            GRIDS_IN_A_CUT_TILE * points * weights[patch] / unknowns
        });
        let of_the_factors = most_entries(&front, front.entries / MOST_AT_ONCE)
            + usize::from(!setting.is_symmetric) * front.entries;
        let all_weights =
            weights.iter().sum::<usize>() + joins.iter().map(|join| join.1).sum::<usize>();
        let of_modes =
            statement.modes.map_or(0, |modes| hp::numbers_for_modes(modes.count)) * all_weights;
        let numbers = of_the_factors + of_modes + tables.sum::<usize>();
        let bytes = BYTES_A_NUMBER * numbers as f64;
        if bytes > budget::most_bytes(statement.budget.bytes) {
            return Err(Ending::OutOfMemory);
        }
        let mut leaves = front.leaves();
        leaves.sort_by_key(|&(patch, _)| patch);
        let cell = |(patch, joins): &(usize, Vec<usize>)| {
            let element =
                Element::new(&statement.geometry, spaces, layout, *patch, degrees[*patch])?;
            if let Outline::Cut = element.outline {
                let [functions, points] = [element.space.functions(), element.space.places.count()];
                task.work.add(points as f64 * (WORK_A_POINT + (functions * functions) as f64));
            }
            let mut cell = Cell::new(setting, *patch, element);
            for join in joins.iter().map(|&join| &faces.joins[join]) {
                cell.add_join(setting, join, usize::from(join.patches[1] == *patch));
            }
            faces.boundary[*patch]
                .iter()
                .for_each(|(piece, conditions)| cell.add_boundary(setting, piece, conditions));
            Some(cell)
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
            statement,
            layout,
            cells: leaves.par_iter().map(cell).collect::<Option<_>>().ok_or(Ending::Stalled)?,
            first_sides,
            front,
            bytes,
        })
    }

    /// For each of a slab's lists of weights, each cell's polynomials. Its elements are no finer.
    pub fn projected(&self, slab: &Slab) -> Vec<Weights> {
        let transfer = Transfer::new(self.setting.spaces, slab, self.layout);
        let of_cell = |(patch, cell): (usize, &Cell)| -> Vec<Vec<f64>> {
            let Element { space, degree, .. } = &cell.element;
            let padded = |weights: &[f64]| {
                Vec::from_iter(
                    weights.iter().copied().chain(std::iter::repeat(0.0)).take(space.functions()),
                )
            };
            let moments = |values: Vec<f64>| space.moments(&values, space.functions());
            match transfer.unchanged(patch) {
                Some(all) => all
                    .into_iter()
                    .map(|each| each.into_iter().flat_map(padded).collect())
                    .collect(),
                None => (transfer.values(patch, degree + 1, &space.places).into_iter())
                    .map(|each| each.into_iter().flat_map(moments).collect())
                    .collect(),
            }
        };
        let mut cells: Vec<_> = self.cells.par_iter().enumerate().map(of_cell).collect();
        let of_list =
            |list: usize| cells.iter_mut().map(|all| std::mem::take(&mut all[list])).collect();
        (0..slab.weights.len()).map(of_list).collect()
    }

    /// From each cell's polynomials. A join takes the trace of its first side's.
    pub fn with_faces(&self, polynomials: &Weights) -> Weights {
        let of_cell = |(index, cell): (usize, &Cell)| {
            let mut weights = polynomials[index].clone();
            weights.resize(cell.columns, 0.0);
            for (side, &(first, its_side)) in cell.sides.iter().zip(&self.first_sides[index]) {
                for (slot, columns) in
                    side.columns.iter().enumerate().filter(|(_, it)| !it.is_empty())
                {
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
    pub fn iterate(&self, instance: &Instance, weights: Weights) -> Iterate {
        let (residuals, energies) = self.residuals_with(instance, &weights, |cell, found| {
            Energies::of(self.setting.form, cell, found)
        });
        Iterate { weights, residuals, energies }
    }

    pub fn residuals(&self, instance: &Instance, weights: &Weights) -> Weights {
        self.residuals_with(instance, weights, |_, _| ()).0
    }

    fn residuals_with<T: Default + Send>(
        &self,
        instance: &Instance,
        weights: &Weights,
        more: impl Fn(&Cell, &Evaluated) -> T + Sync,
    ) -> (Weights, Vec<T>) {
        let setting = Setting { instance, ..self.setting };
        let of_cell = |(cell, weights): (&Cell<'a>, &Vec<f64>)| {
            self.count_an_evaluation(cell);
            match cell.evaluate(setting, weights) {
                Some(found) => (cell.residual(setting.form, weights, &found), more(cell, &found)),
                None => (vec![f64::NAN; cell.columns], T::default()),
            }
        };
        self.cells.par_iter().zip(weights).map(of_cell).unzip()
    }

    /// How many sets of factors may be kept at once.
    pub fn factors_that_fit(&self) -> usize {
        ((budget::most_bytes(self.statement.budget.bytes) / self.bytes / 1.5) as usize).max(1)
    }

    /// Whether it is linear, with one matrix for each rate.
    pub fn is_exact_at_all_times(&self) -> bool {
        let form = self.setting.form;
        self.setting.is_exact
            && !form.changes_the_matrix[0]
            && form.totals.as_ref().is_none_or(|it| !it.varies)
    }

    pub fn count_an_evaluation(&self, Cell { element, sides, .. }: &Cell) {
        let points = element.space.places.count() as f64
            * (WORK_A_POINT + 3.0 * element.space.functions() as f64);
        self.task
            .work
            .add(self.setting.unknowns as f64 * (points + WORK_A_SIDE * sides.len() as f64));
    }

    pub fn factor(&self, instance: &Instance, weights: &Weights) -> Result<Factors, Ending> {
        let setting @ Setting { is_symmetric, .. } = Setting { instance, ..self.setting };
        let Task { work, watcher, .. } = self.task;
        let of_cholesky =
            WORK_OF_A_PRODUCT * cost(&self.front) + WORK_AN_ENTRY * self.front.entries as f64;
        work.add(if is_symmetric { of_cholesky } else { 2.0 * of_cholesky });
        Factors::new(&self.front, is_symmetric, &|patch| {
            (!watcher.is_interrupted()).then_some(()).ok_or(Ending::Interrupted)?;
            let cell = &self.cells[patch];
            let (matrix, products) = stiffness(
                cell,
                &cell.evaluate(setting, &weights[patch]).ok_or(Ending::Stalled)?,
                setting,
            );
            work.add(2.0 * WORK_OF_A_PRODUCT * products as f64);
            Ok(matrix)
        })
    }

    /// For each of some right sides.
    pub fn solve_each(&self, factors: &Factors, sides: &[Weights]) -> Vec<Weights> {
        let of_an_entry = WORK_AN_ENTRY / 5.0 + 2.0 * sides.len() as f64;
        self.task.work.add(of_an_entry * self.front.entries as f64);
        let mut changes = factors.solve(&self.front, sides);
        changes.iter_mut().for_each(|change| self.keep_the_gauges(change));
        changes
    }

    /// From each instance with its weights. `least_sizes` are what the errors count against.
    pub fn solution(&self, each: Vec<(Instance, Weights)>, least_sizes: Sizes) -> Solution {
        let kept = each.into_iter().map(|(instance, weights)| self.kept(&instance, weights));
        let (weights, mismatches) = kept.unzip();
        let slab = Slab { layout: self.layout.clone(), weights, start: None, least_sizes };
        Solution { mismatches, bytes: self.bytes, ..Solution::of(vec![slab]) }
    }

    /// The polynomials as weights of Legendre's, and what would give them the conserved fluxes: more such weights, and then any `at_faces`.
    fn kept(&self, instance: &Instance, weights: Weights) -> (Weights, Weights) {
        let setting = Setting { instance, ..self.setting };
        let of_cell = |(cell, weights): (&Cell<'a>, Vec<f64>)| {
            let in_legendre = |weights: &[f64]| cell.in_legendre(setting, weights);
            let is_read = cell.sides.iter().any(|side| side.rule.is_some());
            let found = is_read.then(|| cell.evaluate(setting, &weights)).flatten();
            let mut mismatches = vec![0.0; cell.of_unknown(setting.unknowns).start];
            match found {
                Some(found) if is_mended_by_faces(cell) && !is_sheared(setting, cell) => {
                    mismatches.extend(at_faces(cell, &weights, &found))
                }
                Some(found) => {
                    mismatches = in_legendre(&balancing(setting, cell, &weights, &found))
                }
                None => {}
            }
            (in_legendre(&weights), mismatches)
        };
        self.cells.par_iter().zip(weights).map(of_cell).unzip()
    }

    /// Of a change, beside the unknowns' sizes.
    pub fn length(&self, change: &Weights, spreads: &[Spread]) -> f64 {
        let each = spreads.iter().enumerate();
        each.map(|(unknown, spread)| self.norm(change, unknown) / spread.size).fold(0.0, worse)
    }

    /// The root mean square of an unknown.
    pub fn norm(&self, weights: &Weights, unknown: usize) -> f64 {
        let volumes = Vec::from_iter(self.cells.iter().map(|cell| cell.element.volume));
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
            Interval::of(cell.element.space.values(&weights[cell.of_unknown(unknown)]))
        };
        self.cells.par_iter().zip(weights).map(of_cell).reduce(|| Interval::of([]), Interval::hull)
    }

    pub fn spreads(&self, weights: &Weights) -> Vec<Spread> {
        self.sized(
            (0..self.setting.unknowns)
                .map(|unknown| (self.norm(weights, unknown), self.span(weights, unknown))),
        )
    }

    /// From each unknown's norm and span.
    pub fn sized(&self, each: impl Iterator<Item = (f64, Interval)>) -> Vec<Spread> {
        sized(self.setting.form, each)
    }
}

/// From each unknown's norm and span.
pub fn sized(form: &WeakForm, each: impl Iterator<Item = (f64, Interval)>) -> Vec<Spread> {
    let spread = |(norm, span): (f64, Interval)| Spread {
        norm,
        span,
        size: span.error_scale(norm).max(FINEST_SCALE * norm),
    };
    let mut spreads = Vec::from_iter(each.map(spread));
    let sizes = Vec::from_iter(spreads.iter().map(|spread| spread.size));
    for (spread, companions) in spreads.iter_mut().zip(&form.companions) {
        let least = companions.iter().map(|&(other, factor)| LEAST_SIZE * factor * sizes[other]);
        let size = least.fold(spread.size, f64::max);
        spread.size = if size > 0.0 { size } else { 1.0 };
    }
    spreads
}
