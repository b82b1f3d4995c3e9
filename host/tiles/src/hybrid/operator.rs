//! The elements' operator in space, R(u, u′) = 0, for whoever projects it onto a few fields.
//!
//! A field is one flat list, with the weights of each cell in turn. Its product with a residual is the weak form.

use std::collections::BTreeMap;

use hcpinn_model::formula::{self, Formula};
use hcpinn_model::tiled::{OnTiles, TileReader, Tiled};
use hcpinn_problem::Problem;
use hcpinn_problem::error::Result;
use hcpinn_problem::expr::{Expr, Interval};
use rayon::prelude::*;

use super::Hybrid;
use super::cell::Cell;
use super::frontal::Factors;
use super::indicators::Tally;
use super::sampled_form::Survey;
use super::system::System;
use super::transfer::degrees;
use crate::geometry::Layout;
use crate::policy::hp::{self, CellError};
use crate::ranges::{Instance, Instances, Step};
use crate::refinement::{Discretisation, Slab, Solution, Task};
use crate::statement::{self, Located, Statement};
use crate::weights::{Weights, add_weights};
use crate::work::{Ending, Watcher, Work};

/// A problem in space, on no elements yet.
pub struct Discretised<'a> {
    hybrid: Hybrid<'a>,
    instances: Instances,
}

/// Some elements, each with its degree.
pub struct Grid {
    layout: Layout,
    degrees: Vec<usize>,
}

pub struct Operator<'a> {
    hybrid: &'a Hybrid<'a>,
    pub(super) system: System<'a>,
    pub(super) survey: Survey,
    /// Where each cell's weights start in a field, and then their number.
    pub(super) starts: Vec<usize>,
}

/// The fields at one moment, and all else that their relations read.
pub struct FieldState {
    /// Without time.
    pub ranged: Vec<f64>,
    pub fitted: Vec<f64>,
    pub values: Vec<f64>,
    pub rates: Vec<f64>,
    /// One over the time in which they change.
    pub pace: f64,
}

pub struct Factored(Factors);

/// Takes totals of a field, such as its mean or its value at a point.
pub struct Reader(Formula<TileReader>);

impl Grid {
    /// On a line, the highest degree costs little beside one more round.
    fn new(mut degrees: Vec<usize>, layout: Layout) -> Self {
        if layout.bounds.len() == 1 {
            degrees.fill(hp::highest_degree(1, 1, 1));
        }
        Self { layout, degrees }
    }
}

impl Reader {
    pub fn new(problem: &Problem, totals: &[Expr]) -> Self {
        Self(statement::formula(problem, totals))
    }
}

impl Statement {
    /// Of the `fields` of a `DeviceForm`.
    pub fn of_fields(problem: &Problem) -> Result<Self> {
        problem.check_interfaces()?;
        Self::as_written(problem)
    }

    /// Or else what keeps hybrid elements from taking it.
    pub fn discretised(
        &self,
        fitted: &[f64],
    ) -> std::result::Result<Discretised<'_>, &'static str> {
        let form = self.weak_form.as_ref().map_err(|obstacle| *obstacle)?;
        if form.pressures().next().is_some() {
            return Err("an incompressible flow");
        }
        let mut hybrid = Hybrid::untried(self, self.of_space(), form);
        let fields = (0..self.unknowns).filter(|&unknown| form.has_faces(unknown)).count();
        hybrid.is_symmetric = !form.has_a_drift && fields == 1;
        let middles = self.domain.axes[self.orders.len()..].iter().map(|axis| axis.at(0.5));
        let mut instances = Instances::new(&self.domain, &[], fitted);
        instances.all = vec![Instance::new(middles.collect(), fitted.to_vec())];
        Ok(Discretised { hybrid, instances })
    }
}

impl Discretised<'_> {
    /// The coarsest that follows the part.
    pub fn first_grid(&self) -> Grid {
        let slab = self.hybrid.start(&self.instances.all[0]);
        Grid::new(degrees(&slab), slab.layout)
    }

    /// `tolerance` is the error that its refinement aims at.
    pub fn on<'a>(
        &'a self,
        Grid { layout, degrees }: &'a Grid,
        tolerance: f64,
        (work, watcher): (&'a Work, &'a dyn Watcher),
    ) -> std::result::Result<Operator<'a>, Ending> {
        let Self { hybrid, instances } = self;
        let allowances = hybrid.allowances();
        let (most_work, effort, places) = (f64::INFINITY, 1.0, &[]);
        let task = Task {
            instances,
            tolerance,
            work,
            most_work,
            allowances,
            effort,
            places,
            watcher,
            inherited: None,
        };
        let system = hybrid.system(task, &hybrid.spaces, layout, degrees)?;
        let ends = system.cells.iter().scan(0, |end, cell| {
            *end += cell.columns;
            Some(*end)
        });
        let starts = [0].into_iter().chain(ends).collect();
        let start = system.with_faces(&system.projected(&hybrid.start(&instances.all[0]))[0]);
        let survey = Survey::of(&system, &start).ok_or(Ending::Stalled)?;
        Ok(Operator { hybrid, system, survey, starts })
    }
}

impl Operator<'_> {
    pub fn cells(&self) -> usize {
        self.system.cells.len()
    }

    /// Of a field.
    pub fn weights(&self) -> usize {
        self.starts[self.cells()]
    }

    pub fn factors_that_fit(&self) -> usize {
        self.system.factors_that_fit()
    }

    fn by_cell(&self, field: &[f64]) -> Weights {
        self.starts.windows(2).map(|ends| field[ends[0]..ends[1]].to_vec()).collect()
    }

    /// With zeros for every other unknown.
    pub fn part_of(&self, field: &[f64], unknown: usize) -> Vec<f64> {
        let mut part = vec![0.0; field.len()];
        for (cell, start) in self.system.cells.iter().zip(&self.starts) {
            let of_sides = cell.sides.iter().flat_map(|side| {
                side.columns.iter().skip(unknown).step_by(self.system.setting.unknowns).cloned()
            });
            for columns in of_sides.chain([cell.of_unknown(unknown)]) {
                let columns = start + columns.start..start + columns.end;
                part[columns.clone()].copy_from_slice(&field[columns]);
            }
        }
        part
    }

    /// The field in which one unknown is nearest to a function of the place and the mesh's group.
    pub fn field_of(
        &self,
        unknown: usize,
        function: &(dyn Fn(&Located, usize) -> Vec<f64> + Sync),
    ) -> Vec<f64> {
        let of_cell = |cell: &Cell| {
            let space = &cell.element.space;
            let values =
                function(&cell.element.locate(&space.places).0, cell.element.outline.group());
            let mut weights = vec![0.0; cell.of_unknown(self.system.setting.unknowns).start];
            weights[cell.of_unknown(unknown)]
                .copy_from_slice(&space.moments(&values, space.functions()));
            weights
        };
        self.system.with_faces(&self.system.cells.par_iter().map(of_cell).collect()).concat()
    }

    /// An unknown's root mean square, and its span.
    pub fn extent(&self, field: &[f64], unknown: usize) -> (f64, Interval) {
        let weights = self.by_cell(field);
        (self.system.norm(&weights, unknown), self.system.span(&weights, unknown))
    }

    fn instance(&self, state: &FieldState) -> (Instance, Weights) {
        let weights = self.by_cell(&state.values);
        let mut past = weights.clone();
        add_weights(&mut past, -1.0 / state.pace, &self.by_cell(&state.rates));
        let step = Some(Step { rate: state.pace, past });
        (Instance { step, ..self.hybrid.instance(&state.ranged, &state.fitted) }, weights)
    }

    pub fn residual(&self, state: &FieldState) -> Vec<f64> {
        let (instance, weights) = self.instance(state);
        self.system.residuals(&instance, &weights).concat()
    }

    /// Of the matrix of an implicit step at the state's pace.
    pub fn factor(&self, state: &FieldState) -> std::result::Result<Factored, Ending> {
        let (instance, weights) = self.instance(state);
        self.system.factor(&instance, &weights).map(Factored)
    }

    pub fn solve(&self, Factored(factors): &Factored, residuals: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let sides = Vec::from_iter(residuals.iter().map(|residual| self.by_cell(residual)));
        self.system.solve_each(factors, &sides).iter().map(|change| change.concat()).collect()
    }

    fn slab(&self, weights: &Weights) -> Slab {
        let in_legendre =
            |(cell, weights): (&Cell, &Vec<f64>)| cell.in_legendre(self.system.setting, weights);
        Slab {
            layout: self.system.layout.clone(),
            weights: vec![self.system.cells.iter().zip(weights).map(in_legendre).collect()],
            start: None,
            least_sizes: self.system.statement.sizes_of_data.clone(),
        }
    }

    fn read<R>(
        &self,
        field: &[f64],
        read: impl FnOnce(&OnTiles, formula::Setting, &hcpinn_problem::points::Points) -> R,
    ) -> R {
        const WORK_A_WEIGHT: f64 = 3000.0;
        self.system.task.work.add(WORK_A_WEIGHT * field.len() as f64);
        let (domain, instance) = (&self.system.statement.domain, self.system.setting.instance);
        let tiled: Tiled =
            self.hybrid.stored(&Solution::of(vec![self.slab(&self.by_cell(field))])).swap_remove(0);
        let (tiled, point) = statement::with_all_axes(tiled, domain, &instance.ranged);
        let setting = formula::Setting {
            domain,
            fitted: &instance.fitted,
            tolerance: 1e-11,
            is_check: false,
        };
        read(&OnTiles { tiled: &tiled, axes: &domain.axes }, setting, &point)
    }

    pub fn totals(&self, Reader(formula): &Reader, field: &[f64]) -> Vec<f64> {
        self.read(field, |source, setting, point| formula.evaluate(source, setting, point))
    }

    /// The first total is a maximum: its value, and the inputs at which it lies.
    pub fn peak(&self, Reader(formula): &Reader, field: &[f64]) -> Option<(f64, Vec<f64>)> {
        self.read(field, |source, setting, point| {
            let place = formula.place_of_maximum(source, setting, point.point(0))?;
            Some((formula.evaluate(source, setting, point)[0], place))
        })
    }

    /// The relative error that the elements show in some states, and a grid on which it is smaller. The error is infinite if
    /// they may have missed a piece of the part, or a narrow feature in an unknown.
    pub fn refined(&self, states: &[FieldState]) -> (f64, Grid) {
        let Self { hybrid, system, .. } = self;
        let mut tally = Tally::new(system.setting.unknowns, self.cells());
        let mut extents = vec![(0.0f64, Interval::of([])); system.setting.unknowns];
        let (share, mut spans) = (1.0 / states.len() as f64, BTreeMap::new());
        for state in states {
            let (instance, weights) = self.instance(state);
            for (watched, span) in hybrid.spans(system, &instance, &weights) {
                spans
                    .entry(watched)
                    .and_modify(|all: &mut Interval| *all = all.hull(span))
                    .or_insert(span);
            }
            let iterate = system.iterate(&instance, weights);
            if iterate.residuals.iter().flatten().all(|entry| entry.is_finite()) {
                tally.add(
                    [share; 2],
                    hybrid.form,
                    &system.cells,
                    (&iterate.weights, &iterate.energies),
                );
            }
            for (unknown, (norm, span)) in extents.iter_mut().enumerate() {
                *norm = norm.max(system.norm(&iterate.weights, unknown));
                *span = span.hull(system.span(&iterate.weights, unknown));
            }
        }
        let spreads = system.sized(extents.into_iter());
        let mut errors = vec![CellError::default(); self.cells()];
        let worst = tally.add_to(&mut errors, 1.0, hybrid.form, &system.cells, &spreads);
        let is_blind =
            hybrid.is_blind || hybrid.may_step_over_a_feature(system.task, &spreads, &spans);
        let slab = self.slab(&self.by_cell(&states[0].values));
        let solution = Solution { errors, ..Solution::of(vec![slab]) };
        let task = Task { tolerance: system.task.tolerance.min(worst / 4.0), ..system.task };
        let (layout, degrees) = hybrid.refined(&solution, hp::MARKED_SHARES[1], task);
        (if is_blind { f64::INFINITY } else { worst }, Grid::new(degrees, layout))
    }
}
