//! Writes a model for ParaView: a mesh over space, and a file for each value of what is not space.

mod arrays;
mod cells;
mod destination;
mod xml;

use std::path::{Path, PathBuf};

use hcpinn_model::Model;
use hcpinn_problem::error::{Error, Result, Text, quoted_list};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, Domain, Precision, Problem, Role};
use hcpinn_solver::FitCache;
use hcpinn_solver::stored::network_for_tiles;

use crate::space::{ElementPoints, Grid, GridLine, Mesh, Placement};
use arrays::{Array, Arrays};
use cells::Cells;
use destination::Destination;

/// A file is put together in memory.
const MOST_POINTS: usize = 5_000_000;
const MOST_STEPS: usize = 10_000;

pub struct Request<'a> {
    /// The points along each input.
    pub counts: Vec<usize>,
    /// None stands for the unknowns and the outputs.
    pub columns: Vec<Text>,
    pub precision: Precision,
    pub out: &'a Path,
}

pub struct Written {
    /// The file to open.
    pub path: PathBuf,
    pub warnings: Vec<String>,
}

/// What becomes of each input.
struct Layout {
    /// Those that the mesh extends along.
    lines: Vec<GridLine>,
    /// The others, with time last.
    stepped: Vec<GridLine>,
    placement: Placement,
}

pub fn write(model: &Model, request: &Request, cache: &dyn FitCache) -> Result<Written> {
    let layout = Layout::new(&model.problem.domain, &request.counts)?;
    let modes = Vec::from_iter((0..model.modes().len()).filter_map(|index| model.mode(index)));
    let models = if modes.is_empty() { vec![model] } else { modes.iter().collect() };
    let steps = layout.steps(models.len())?;
    let destination = Destination::claim(request.out, models.len() * steps.len())?;
    let mut not_finite = None;
    let mut times = Vec::new();
    for &model in &models {
        // A chip has the network that is fitted to tiles, and never the tiles themselves.
        let network = match request.precision {
            Precision::F32 => network_for_tiles(model, Precision::F32, cache)?,
            Precision::F64 => None,
        };
        let arrays = Arrays::new(network.as_ref().unwrap_or(model), request, &layout.lines)?;
        for held in &steps {
            let cells = layout.cells(&model.problem, held)?;
            let (at_points, of_whole) = arrays.evaluate(&cells.read_at, &layout.placement);
            not_finite = not_finite.or_else(|| first_not_finite(model, &cells.points, &at_points));
            let of_whole = Vec::from_iter(layout.labels(model, held).chain(of_whole));
            let regions = model.problem.regions();
            let text = xml::grid(&cells, &layout.placement, regions, &at_points, &of_whole);
            destination.write_step(times.len(), &text)?;
            let counted = (times.len() + 1) as f64;
            times.push(layout.time(held).filter(|_| models.len() == 1).unwrap_or(counted));
        }
    }
    Ok(Written { path: destination.finish(&times)?, warnings: Vec::from_iter(not_finite) })
}

fn first_not_finite(model: &Model, points: &Points, arrays: &[Array]) -> Option<String> {
    arrays.iter().find_map(|array| {
        let index = array.values.iter().position(|value| !value.is_finite())?;
        let point = model.problem.domain.describe_point(points.point(index / array.components));
        Some(format!("`{}` is not finite at {point}, and perhaps elsewhere", array.name))
    })
}

/// The places of `eval --grid`.
fn places(axis: &Axis, count: usize) -> Vec<f64> {
    let fraction = |index: usize| if count > 1 { index as f64 / (count - 1) as f64 } else { 0.5 };
    (0..count).map(|index| axis.at(fraction(index))).collect()
}

impl Layout {
    fn new(domain: &Domain, counts: &[usize]) -> Result<Self> {
        let axes = &domain.axes;
        // With no space, time is laid along x.
        let has_space = axes.iter().any(Axis::is_spatial);
        let is_space = |axis: &Axis| axis.is_spatial() || (axis.is_time() && !has_space);
        let (shown, mut stepped): (Vec<_>, Vec<_>) =
            (0..axes.len()).partition(|&axis| is_space(&axes[axis]) && counts[axis] > 1);
        stepped.sort_by_key(|&axis| axes[axis].role != Role::Parameter);
        let placement = Placement::new(domain, &shown);
        if shown.is_empty() || shown.len() > 3 || !shown.iter().all(|&axis| placement.has(axis)) {
            let space = axes.iter().filter(|axis| is_space(axis)).map(|axis| axis.name.as_str());
            return Err(Error::input("a mesh extends along one to three axes of space").help(
                format!(
                    "in `--grid`, give that many of {} two or more points, and the others 1",
                    quoted_list(space)
                ),
            ));
        }
        let product = |axes: &[usize]| axes.iter().map(|&axis| counts[axis]).product::<usize>();
        if product(&shown) > MOST_POINTS {
            return Err(too_many_points());
        } else if product(&stepped) > MOST_STEPS {
            return Err(too_many_steps());
        }
        let [lines, stepped] = [shown, stepped].map(|chosen| {
            let line = |axis: usize| GridLine { axis, places: places(&axes[axis], counts[axis]) };
            Vec::from_iter(chosen.into_iter().map(line))
        });
        Ok(Self { lines, stepped, placement })
    }

    /// The inputs of each file of one mode.
    fn steps(&self, modes: usize) -> Result<Vec<Vec<f64>>> {
        let held = vec![0.0; self.lines.len() + self.stepped.len()];
        let steps = Mesh::grid(&self.stepped, &held);
        if modes * steps.count() > MOST_STEPS {
            return Err(too_many_steps());
        }
        Ok(steps.iter().map(Vec::from).collect())
    }

    fn cells(&self, problem: &Problem, held: &[f64]) -> Result<Cells> {
        if let Some(points) = ElementPoints::of(problem, held)
            && points.mesh.dimension == self.lines.len()
        {
            return Ok(Cells::of_elements(points));
        }
        let grid = Grid::new(problem, &self.lines);
        if grid.point_count() > MOST_POINTS {
            return Err(too_many_points());
        }
        let cells = Cells::of_solid(grid.cells(held), &self.placement);
        // A shape that changes from step to step may be absent from some.
        let changes = self.varying().any(|line| problem.domain.is_shaped(line.axis));
        if cells.kinds.is_empty() && !changes {
            return Err(Error::input("no cell of the grid lies in the shape")
                .help("give `--grid` more points"));
        }
        Ok(cells)
    }

    fn varying(&self) -> impl Iterator<Item = &GridLine> {
        self.stepped.iter().filter(|line| line.places.len() > 1)
    }

    /// The input that tells the steps apart, if one alone does.
    fn time(&self, held: &[f64]) -> Option<f64> {
        let [only] = Vec::from_iter(self.varying())[..] else { return None };
        Some(held[only.axis])
    }

    /// What a step stands for.
    fn labels(&self, model: &Model, held: &[f64]) -> impl Iterator<Item = Array> {
        let problem = &model.problem;
        let inputs =
            self.stepped.iter().map(|line| (&problem.domain.axes[line.axis].name, held[line.axis]));
        let modes = problem.modes.iter().zip(model.modes());
        let eigenvalue = modes.map(|(modes, mode)| (&modes.name.value, mode.eigenvalue));
        inputs.chain(eigenvalue).map(|(name, value)| Array::of_numbers(name, vec![value]))
    }
}

fn too_many_points() -> Error {
    Error::input(format!("`--grid` makes more than {MOST_POINTS} points in space"))
        .help("choose smaller counts")
}

fn too_many_steps() -> Error {
    Error::input(format!("`--grid` makes a series of more than {MOST_STEPS} files")).help(
        "give time and each ranged parameter a small count of its own, as in `--grid x=101,t=11`",
    )
}
