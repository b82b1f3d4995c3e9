//! Hybrid high-order elements (Di Pietro and Ern), for problems of second order in two and three coordinates of space.
//!
//! An element has a polynomial of degree k + 1, and each piece of a face between two has one of degree k. Elements
//! are coupled only through those, so a face may hang, each element has its own degree, and each conserves its flux.
//! An element is a tile, what curved surfaces leave of one, or a leaf of a mesh.

mod balance;
mod cell;
mod cutting;
mod difference;
mod element;
mod equilibration;
mod estimate;
mod faces;
mod family;
mod fields;
mod forcing;
mod frontal;
mod handover;
mod implicit;
mod indicators;
mod legendre;
mod modes;
mod operator;
mod pressure;
mod projection;
mod record;
mod reduced;
mod rounds;
mod running_totals;
mod sampled_form;
mod samples;
mod side;
mod singular;
mod space;
mod spaces;
mod spans;
mod splitting;
mod steps;
mod stiffness;
mod stored;
mod stored_family;
mod suitability;
mod surface;
mod system;
mod template;
#[cfg(test)]
mod tests;
mod totals;
mod transfer;
mod windows;

use hcpinn_model::tiled::Tiled;
use hcpinn_problem::expr::Interval;
use rayon::prelude::*;

use crate::geometry::Layout;
use crate::policy::budget::Allowances;
use crate::policy::hp::{self, LEAST_DEGREE};
use crate::ranges::{Instance, Instances};
use crate::refinement::{Discretisation, Estimate, Pass, Slab, Solution, Task};
use crate::statement::{Statement, WeakForm};
use crate::weights::Sizes;
use crate::work::Ending;
use cell::Setting;
use element::Element;
pub use operator::{Discretised, Factored, FieldState, Grid, Operator, Reader};
pub use sampled_form::{Held, SiteKind, SitePlace, SiteSamples};
use spaces::Spaces;
use splitting::Splitter;
pub use suitability::Probe;
use system::System;
pub use template::{Shared, Template};
use transfer::degrees;
pub use windows::Windows;

/// Data that vary are read at so many points along each axis, which see all that `Features` leaves unresolved.
const POINTS_FOR_DATA: usize = 10;
/// The power of the tolerance by which the work grows, beside edges.
const WORK_EXPONENT: f64 = 0.6;

pub struct Hybrid<'a> {
    /// The problem, and the same in space alone, for all of its time or for one window.
    whole: &'a Statement,
    statement: &'a Statement,
    form: &'a WeakForm,
    spaces: Spaces,
    /// The second solution reads the data at other points.
    checking_spaces: Spaces,
    /// Only these need to see what varies in the initial values.
    starting_spaces: Spaces,
    first_layout: Layout,
    /// Whether that may have missed a piece of the part.
    is_blind: bool,
    /// For a mesh.
    splitter: Option<Splitter>,
    /// Whether the first tiles have one solution, which is stable.
    pub is_well_posed: bool,
    /// As in `Setting`.
    is_exact: bool,
    is_symmetric: bool,
}

impl<'a> Hybrid<'a> {
    pub fn new(whole: &'a Statement, form: &'a WeakForm, probe: Probe) -> Self {
        let mut hybrid = Self::untried(whole, whole.of_space(), form);
        hybrid.choose_the_matrix(probe);
        hybrid
    }

    /// With a symmetric matrix, which may not suit.
    fn untried(whole: &'a Statement, statement: &'a Statement, form: &'a WeakForm) -> Self {
        let spaces = |fewer: usize| {
            let points =
                form.has_varying_data.map(|it| usize::from(it) * (POINTS_FOR_DATA - fewer));
            Spaces::new(statement.orders.len(), points)
        };
        let splitter = statement.domain.mesh().map(|mesh| Splitter::new(mesh, statement.unknowns));
        let (first_layout, is_blind) = match statement.domain.mesh().zip(splitter.as_ref()) {
            Some((mesh, splitter)) => splitter.first_leaves(statement, mesh),
            None => cutting::first_tiles(statement, form),
        };
        Self {
            first_layout,
            is_blind,
            whole,
            statement,
            form,
            starting_spaces: Spaces::new(statement.orders.len(), [POINTS_FOR_DATA; 2]),
            spaces: spaces(0),
            checking_spaces: spaces(1),
            splitter,
            is_well_posed: false,
            is_exact: false,
            is_symmetric: true,
        }
    }

    /// The guess, on the coarsest elements that follow the part.
    fn start(&self, instance: &Instance) -> Slab {
        let layout = &self.first_layout;
        let degree = match () {
            _ if self.splitter.is_some() => hp::first_degree_of_leaves(layout.tiles.len()),
            _ if self.statement.is_a_line() && self.is_needed() => hp::FIRST_DEGREE_ON_A_LINE,
            _ => LEAST_DEGREE,
        };
        self.guessed_on(layout, &vec![degree; layout.patches().len()], instance)
    }

    /// In time, the guess is the initial values.
    fn guessed_on(&self, layout: &Layout, degrees: &[usize], instance: &Instance) -> Slab {
        let statement = self.statement;
        let spaces =
            if self.form.has_a_varying_start { &self.starting_spaces } else { &self.spaces };
        let of_patch = |(patch, &degree): (usize, &usize)| {
            let on_box = spaces.on_box(degree + 1);
            let Some(element) = Element::new(&statement.geometry, spaces, layout, patch, degree)
            else {
                return vec![0.0; statement.unknowns * on_box.functions()];
            };
            let (space, (located, _)) = (&element.space, element.locate(&element.space.places));
            let guesses = statement.values.guess_at(&located, instance).into_iter();
            guesses
                .flat_map(|it| space.in_legendre(on_box, &space.moments(&it, space.functions())))
                .collect()
        };
        let weights = vec![degrees.par_iter().enumerate().map(of_patch).collect()];
        Slab {
            layout: layout.clone(),
            weights,
            start: None,
            least_sizes: statement.sizes_of_data.map(|_| 0.0),
        }
    }

    /// From the guess, or from an earlier pass's solution and its estimated error.
    fn solve_from(&self, task: Task, earlier: Option<(&Solution, f64)>) -> Solution {
        let Some((solution, error)) = earlier else {
            let guess = Solution::of(vec![self.start(&self.first_instance(task))]);
            return self.refine(task, guess, 1.0);
        };
        // A rough pass says little of how the two estimates will compare.
        let correction = error / self.error_by_rounds(solution);
        let is_telling = error < 10.0 * self.allowances().first_goal();
        self.refine(task, solution.clone(), if is_telling { correction.max(1.0) } else { 1.0 })
    }

    /// Of the time that it steps through.
    fn span(&self) -> Interval {
        self.form.timetable.as_ref().map_or(Interval::of([0.0]), |timetable| timetable.span)
    }

    /// The first that a task has.
    fn first_instance(&self, task: Task) -> Instance {
        self.instance(&self.probes()[0], &task.instances.all[0].fitted)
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
            is_symmetric: self.is_symmetric,
        };
        System::new(self.statement, setting, task, layout, degrees)
    }
}

impl Discretisation for Hybrid<'_> {
    fn allowances(&self) -> Allowances {
        match self.form.timetable {
            Some(_) => hp::ALLOWANCES_IN_TIME,
            None => hp::allowances(self.whole.has_pieces || self.splitter.is_some()),
        }
    }

    fn work_exponent(&self) -> f64 {
        WORK_EXPONENT
    }

    fn weights_and_points(&self, solution: &Solution) -> (usize, usize) {
        let slab = &solution.slabs[0];
        let points =
            degrees(slab).into_iter().map(|degree| self.spaces.on_box(degree + 1).places.count());
        (slab.weights[0].iter().map(Vec::len).sum(), points.sum())
    }

    fn tiled(&self, solution: &Solution, instances: &Instances) -> Vec<Tiled> {
        if self.is_a_family() {
            vec![self.separated(solution, instances)]
        } else {
            self.stored(solution)
        }
    }

    fn solve(&self, task: Task, earlier: Option<&Pass>) -> Solution {
        self.solve_from(task, earlier.map(|pass| (&pass.solution, pass.error())))
    }

    fn solve_like(&self, task: Task, other: &Solution) -> Solution {
        self.refine(task, Solution { errors: Vec::new(), ..other.clone() }, 1.0)
    }

    fn march(&self, task: Task, earlier: Option<&Pass>, _: &Sizes, _: f64) -> Solution {
        self.solve(task, earlier)
    }

    fn on_same_tiles(&self, task: Task, solution: &Solution) -> Result<Solution, Ending> {
        if self.is_a_family() {
            return Some(self.for_the_grid(task, solution)?)
                .filter(|it| it.ended_at.is_none())
                .ok_or(Ending::Stalled);
        }
        let slab = &solution.slabs[0];
        let system = self.system(task, &self.spaces, &slab.layout, &degrees(slab))?;
        let (solved, instance) =
            self.solved_alone(&system, solution, &system.projected(slab)[0])?;
        (instance.nonlinearity == 1.0).then_some(()).ok_or(Ending::Stalled)?;
        Ok(system.solution(vec![(instance, solved.weights)], slab.least_sizes.clone()))
    }

    fn estimate(&self, task: Task, solution: &Solution) -> Result<Estimate, Ending> {
        self.compare_with_rougher_solutions(task, solution)
    }

    fn template(&self, solution: &Solution) -> Option<Template> {
        self.template_from(solution)
    }

    fn resonance(&self, _: Task, _: &Solution) -> Option<(usize, f64)> {
        None
    }
}
