//! Hybrid high-order elements (Di Pietro and Ern), for steady problems of second order in two and three coordinates.
//!
//! A tile has a polynomial of degree k + 1, and each piece of a face between two tiles has one of degree k. Tiles
//! are coupled only through those, so a face may hang, each tile has its own degree, and each conserves its flux.

mod cell;
mod equilibration;
mod estimate;
mod faces;
mod fields;
mod frontal_cholesky;
mod indicators;
mod legendre;
mod polynomials;
mod rounds;
mod stiffness;
mod suitability;
mod surface;
mod system;

use hcpinn_model::tiled::{Elements, Tiled};

use crate::geometry::{Layout, Mesh};
use crate::policy::budget::Allowances;
use crate::policy::hp::{self, LEAST_DEGREE};
use crate::ranges::Instances;
use crate::refinement::{Discretisation, Estimate, Pass, Slab, Solution, Task};
use crate::statement::{Statement, WeakForm};
use crate::weights::Sizes;
use crate::work::Ending;
use cell::Setting;
use legendre::Spaces;
use system::System;

/// Data that vary are read at so many points along each axis, which see all that `Features` leaves unresolved.
const POINTS_FOR_DATA: usize = 10;
/// The power of the tolerance by which the work grows, beside edges.
const WORK_EXPONENT: f64 = 0.6;

pub struct Hybrid<'a> {
    statement: &'a Statement,
    form: &'a WeakForm,
    spaces: Spaces,
    /// The second solution reads the data at other points.
    checking_spaces: Spaces,
    /// Whether the first tiles have one solution, which is stable.
    pub is_well_posed: bool,
    is_exact: bool,
}

impl<'a> Hybrid<'a> {
    pub fn new(statement: &'a Statement, form: &'a WeakForm, fitted: &[f64]) -> Self {
        let spaces = |fewer: usize| {
            Spaces::new(
                statement.orders.len(),
                usize::from(form.has_varying_data) * (POINTS_FOR_DATA - fewer),
            )
        };
        let mut hybrid = Self {
            statement,
            form,
            spaces: spaces(0),
            checking_spaces: spaces(1),
            is_well_posed: false,
            is_exact: false,
        };
        [hybrid.is_well_posed, hybrid.is_exact] = hybrid.disturb(fitted).unwrap_or_default();
        hybrid
    }

    /// The guess, on the coarsest tiles that follow the part.
    fn start(&self, task: Task) -> Slab {
        let statement = self.statement;
        let bounds = statement.bounds();
        let mut mesh = Mesh::along(&statement.planes, &bounds);
        mesh.refine(&bounds, &mut |tile| Mesh::along(&self.form.output_planes, tile));
        statement.features.resolve(&statement.domain, &mut mesh, &bounds, None);
        let layout = Layout::new(&statement.geometry, mesh, bounds);
        let weights = vec![polynomials::guess(
            statement,
            &self.spaces,
            &layout,
            LEAST_DEGREE,
            &task.instances.all[0],
        )];
        Slab { layout, weights, start: None, least_sizes: statement.sizes_of_data.map(|_| 0.0) }
    }

    fn system<'b>(
        &'b self,
        task: Task<'b>,
        spaces: &'b Spaces,
        layout: &'b Layout,
        degrees: &[usize],
    ) -> Result<System<'b>, Ending> {
        let setting = Setting {
            form: self.form,
            spaces,
            unknowns: self.statement.unknowns,
            instance: &task.instances.all[0],
            is_exact: self.is_exact,
        };
        System::new(self.statement, setting, task, layout, degrees)
    }
}

impl Discretisation for Hybrid<'_> {
    fn allowances(&self) -> Allowances {
        hp::allowances(self.statement.has_pieces)
    }

    fn work_exponent(&self) -> f64 {
        WORK_EXPONENT
    }

    fn weights_and_points(&self, solution: &Solution) -> (usize, usize) {
        let slab = &solution.slabs[0];
        let points = polynomials::degrees(&self.spaces, slab)
            .into_iter()
            .map(|degree| self.spaces.on_box(degree + 1).places.count());
        (slab.weights[0].iter().map(Vec::len).sum(), points.sum())
    }

    fn tiled(&self, solution: &Solution, instances: &Instances) -> Vec<Tiled> {
        let (stored, degree) = polynomials::stored(&self.spaces, solution);
        let each = stored.to_tiled(self.statement, &vec![degree; self.spaces.dimension], instances);
        each.into_iter().map(|tiled| Tiled { elements: Elements::Hybrid, ..tiled }).collect()
    }

    fn solve(&self, task: Task, earlier: Option<&Pass>) -> Solution {
        let Some(earlier @ Pass { solution, .. }) = earlier else {
            return self.refine(task, Solution::of(vec![self.start(task)]), 1.0);
        };
        // A rough pass says little of how the two estimates will compare.
        let correction = earlier.error() / self.error_by_rounds(solution);
        let is_telling = earlier.error() < 10.0 * self.allowances().first_goal();
        self.refine(task, solution.clone(), if is_telling { correction.max(1.0) } else { 1.0 })
    }

    fn solve_like(&self, task: Task, other: &Solution) -> Solution {
        self.refine(task, Solution { errors: Vec::new(), ..other.clone() }, 1.0)
    }

    fn march(&self, _: Task, _: &Sizes, _: f64) -> Solution {
        unreachable!("a weak form has no time")
    }

    fn on_same_tiles(&self, task: Task, solution: &Solution) -> Result<Solution, Ending> {
        let slab = &solution.slabs[0];
        let system = self.system(
            task,
            &self.spaces,
            &slab.layout,
            &polynomials::degrees(&self.spaces, slab),
        )?;
        Ok(system.solution(
            &slab.layout,
            system.solve(&slab.weights[0])?.weights,
            slab.least_sizes.clone(),
        ))
    }

    fn estimate(&self, task: Task, solution: &Solution) -> Result<Estimate, Ending> {
        self.compare_with_rougher_solutions(task, solution)
    }

    fn resonance(&self, _: Task, _: &Solution) -> Option<(usize, f64)> {
        None
    }
}
