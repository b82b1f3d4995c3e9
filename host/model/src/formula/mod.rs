//! Expressions in a solution, with their nonlocal terms: integrals, maxima, and values at other points.

mod breaks;
mod by_cells;
mod cells;
mod cubature;
mod cut_rule;
mod factors;
mod grid;
mod level;
mod line;
mod part;
mod progress;
mod rule;
mod sampled;
mod scan;
mod search;
mod segment;
mod superposition;
mod switches;

use hcpinn_problem::expr::{Derivative, Expr, Graph, Interval, Leaf, MOST_DUMMIES, Program};
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Domain, Role};
use rayon::prelude::*;

use crate::on_mesh::MeshFormula;
use crate::tiled::Tiled;
pub use cut_rule::{Stretch, stretches};
pub use factors::{affine_factors, factors_in_time};
pub use grid::Grid;
pub use level::{Level, changes_sign};
pub use part::Part;
use part::Taken;
pub(crate) use switches::Switches;

const POINTS_PER_TASK: usize = 256;

/// Some derivatives of the unknowns.
pub type Terms = Vec<(UnknownId, Derivative)>;

/// A solution that a formula reads: networks, or tiles.
pub trait Source: Sync {
    /// What reads some terms.
    type Reader: Sync;

    /// A row for each point: the point, the same moved just to the side of any switch that it counts as on, and the terms.
    fn rows(&self, reader: &Self::Reader, points: &Points) -> Points;

    /// The places along an axis at which its pieces meet, within a box of the coordinates.
    fn cuts(&self, axis: usize, region: &[Interval]) -> Vec<f64>;

    /// `rows`, for grids of so many inputs that each lie in one tile with no interface.
    fn rows_on_grids(&self, reader: &Self::Reader, grids: &[&Grid], inputs: usize) -> Points {
        self.rows(reader, &Grid::points(grids, inputs))
    }

    /// If it lies on a mesh.
    fn on_mesh(&self) -> Option<&Tiled> {
        None
    }

    /// If it can list its tiles.
    fn resolution(&self) -> Option<Resolution> {
        None
    }

    /// Their parts of a box of whole points.
    fn tiles(&self, _region: &[Interval]) -> Vec<Tile> {
        Vec::new()
    }

    /// From the inputs, the levels of the curved interfaces within tiles.
    fn interfaces(&self) -> Option<&Program> {
        None
    }

    /// If it is a sum of fixed fields: their amounts at each point's time. They are NaN at a time when it is not.
    /// A reader adds the fields by which it builds in the conditions.
    fn amounts(&self, _reader: Option<&Self::Reader>, _points: &Points) -> Option<Points> {
        None
    }
}

#[derive(Clone, Copy)]
pub struct Resolution {
    pub patches: usize,
    /// Whether they have been halved until each curved surface is a graph in them, however small it is.
    pub follow_curves: bool,
    /// Whether they hold a sum of fields. Its polynomial is made anew at each change of patch, so it is cheapest cell by cell.
    pub are_separated: bool,
    /// The highest along any axis of space.
    pub degree: usize,
}

pub struct Tile {
    pub bounds: Vec<Interval>,
    pub has_an_interface: bool,
}

/// How to evaluate.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub domain: &'a Domain,
    /// All the graph's.
    pub fitted: &'a [f64],
    /// No integral need be closer than this, beside that of its absolute value.
    pub tolerance: f64,
    /// Integrals then take other points, so that the difference shows their own error too.
    pub is_check: bool,
}

pub struct Formula<R> {
    reader: Option<R>,
    /// From a row of the source's, the dummies and the fitted values that it holds, and each part.
    program: Program,
    /// The places of those dummies and fitted values in a whole point.
    extras: Vec<usize>,
    parts: Vec<Part<R>>,
    /// On a mesh, this takes the place of all that, unless it reads other times or other values of a range.
    on_mesh: Option<Box<MeshFormula>>,
}

/// What a whole point has: the inputs, the dummies and the fitted values.
fn variables(graph: &Graph, inputs: usize) -> Vec<Expr> {
    let others = (0..MOST_DUMMIES)
        .map(Leaf::Dummy)
        .chain((0..graph.fitted_values().len()).map(Leaf::Fitted));
    (0..inputs).map(Leaf::Input).chain(others).map(|leaf| graph.leaf(leaf)).collect()
}

impl Setting<'_> {
    /// One of those, of a point that may have only its inputs.
    fn variable(&self, point: &[f64], column: usize) -> f64 {
        let fitted = column
            .checked_sub(self.domain.dimension() + MOST_DUMMIES)
            .map(|index| self.fitted[index]);
        fitted.or(point.get(column).copied()).unwrap_or(0.0)
    }
}

fn column_of(variable: Leaf, inputs: usize) -> Option<usize> {
    match variable {
        Leaf::Input(axis) => Some(axis),
        Leaf::Dummy(dummy) => Some(inputs + dummy),
        Leaf::Fitted(index) => Some(inputs + MOST_DUMMIES + index),
        _ => None,
    }
}

impl<R: Sync> Formula<R> {
    pub fn new(
        graph: &Graph,
        domain: &Domain,
        roots: &[Expr],
        reader: &dyn Fn(Terms) -> R,
    ) -> Self {
        Self::within(0, graph, domain, roots, reader)
    }

    fn within(
        outer_lines: usize,
        graph: &Graph,
        domain: &Domain,
        roots: &[Expr],
        reader: &dyn Fn(Terms) -> R,
    ) -> Self {
        let inputs = domain.dimension();
        if domain.mesh().is_some_and(|mesh| !graph.reads_along(roots, mesh.dimension)) {
            let program = graph.compile(&vec![graph.constant(0.0); roots.len()], &[]);
            let on_mesh = Some(Box::new(MeshFormula::new(graph, roots)));
            return Self { reader: None, program, extras: Vec::new(), parts: Vec::new(), on_mesh };
        }
        let terms = graph.derivatives_in(roots);
        // On an interface, `k*u_x` must take both factors from one side, whichever that is.
        let has_slope =
            |root| graph.derivatives_in(&[root]).iter().any(|found| found.1 != Derivative::Value);
        let sided = Vec::from_iter(
            roots
                .iter()
                .map(|&root| if has_slope(root) { graph.one_sided(root, inputs) } else { root }),
        );
        let extras = Vec::from_iter(
            graph
                .leaves(roots)
                .into_iter()
                .filter(|leaf| matches!(leaf, Leaf::Dummy(_) | Leaf::Fitted(_))),
        );
        let nonlocals = graph.nonlocals_in(roots);
        let mut columns = graph.coordinates_and(2 * inputs, &terms);
        columns.extend(extras.iter().map(|&leaf| graph.leaf(leaf)));
        columns.extend(nonlocals.iter().map(|found| found.0));
        Self {
            program: graph.compile(&sided, &columns),
            extras: extras.into_iter().filter_map(|extra| column_of(extra, inputs)).collect(),
            parts: nonlocals
                .iter()
                .map(|found| Part::within(outer_lines, graph, domain, &found.1, reader))
                .collect(),
            reader: (!terms.is_empty()).then(|| reader(terms)),
            on_mesh: None,
        }
    }

    /// Whether it reads no unknown, anywhere.
    fn is_given(&self) -> bool {
        self.reader.is_none() && self.parts.iter().all(|part| part.body.is_given())
    }

    /// Any that it has, however deep.
    fn a_reader(&self) -> Option<&R> {
        self.reader.as_ref().or_else(|| self.parts.iter().find_map(|part| part.body.a_reader()))
    }

    /// The inputs at which its first term, a maximum, is reached, through one point.
    pub fn place_of_maximum(
        &self,
        source: &impl Source<Reader = R>,
        setting: Setting,
        point: &[f64],
    ) -> Option<Vec<f64>> {
        if let Some((formula, tiled)) = self.on_mesh.as_ref().zip(source.on_mesh()) {
            return formula.place_of_maximum(tiled, setting.is_check, point);
        }
        let part = self.parts.first()?;
        let Taken::Largest(plan) = &part.taken else { return None };
        let whole =
            Vec::from_iter((0..part.places.inputs).map(|column| setting.variable(point, column)));
        part.search(plan, source, setting, &whole).map(|peak| peak.place)
    }

    /// Point by point. Only the body of a part is given whole points.
    pub fn evaluate(
        &self,
        source: &impl Source<Reader = R>,
        setting: Setting,
        points: &Points,
    ) -> Vec<f64> {
        if let Some((formula, tiled)) = self.on_mesh.as_ref().zip(source.on_mesh()) {
            return formula.evaluate(tiled, setting.is_check, points);
        }
        let inputs = setting.domain.dimension();
        let parts = Vec::from_iter(
            self.parts.iter().map(|part| part.evaluate(source, setting, points, Interval::ANY)),
        );
        let task = |first: usize| {
            let batch = points.part(first..points.count().min(first + POINTS_PER_TASK));
            let is_body = batch.dimension() > inputs;
            let held = if is_body { brought_inside(setting.domain, &batch) } else { batch.clone() };
            let rows = match &self.reader {
                Some(reader) => source.rows(reader, &held),
                None => unmoved_rows(&batch, inputs),
            };
            if !is_body && parts.is_empty() && self.extras.is_empty() {
                return self.program.evaluate(&rows);
            }
            let mut columns = Vec::with_capacity(batch.count() * self.program.inputs);
            for (index, (point, row)) in batch.iter().zip(rows.iter()).enumerate() {
                columns.extend(point[..inputs].iter().chain(&row[inputs..]));
                columns.extend(self.extras.iter().map(|&extra| setting.variable(point, extra)));
                columns.extend(parts.iter().map(|values| values[first + index]));
            }
            self.program.evaluate(&Points::new(self.program.inputs, columns))
        };
        (0..points.count()).into_par_iter().step_by(POINTS_PER_TASK).flat_map_iter(task).collect()
    }
}

/// What stands for a source's rows where no unknown is read.
fn unmoved_rows(points: &Points, inputs: usize) -> Points {
    Points::from_fn(2 * inputs, points.count(), |index, column| {
        points.point(index)[column % inputs]
    })
}

/// The inputs of whole points. Past the end of a range the solution holds its value there, or else repeats.
fn brought_inside(domain: &Domain, points: &Points) -> Points {
    Points::from_fn(domain.dimension(), points.count(), |index, axis| {
        let value = points.point(index)[axis];
        let range = &domain.axes[axis];
        match range.role {
            Role::Periodic if !range.contains(value) => {
                range.low + (value - range.low).rem_euclid(range.length())
            }
            _ => value.clamp(range.whole().low, range.whole().high),
        }
    })
}
