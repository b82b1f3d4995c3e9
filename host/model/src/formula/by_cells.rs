//! The nonlocal terms that go cell by cell: a maximum, and an integral over all of two or three axes of space.

use hcpinn_core::Binary;
use hcpinn_problem::Domain;
use hcpinn_problem::expr::{Expr, Graph, Interval, Leaf, Line, Node, Nonlocal, Over};
use hcpinn_problem::points::Points;
use rayon::prelude::*;

use super::cells::{Cell, Cells, Layout, Sample};
use super::cubature::{self, Cubature};
use super::cut_rule::{cut_at, halves};
use super::sampled::Sampled;
use super::search::{Peak, Search};
use super::{Part, Setting, Source, Taken, Tile};

/// In two coordinates of space, nested lines are cheap on fewer patches than this.
const MANY_PATCHES: usize = 400;
/// Where a switch on the solution cuts a cell, its lines need be no closer than this.
const TOLERANCE_OF_LINES: f64 = 1e-9;
/// A search takes one network as so many cells, of this degree.
const CELLS_OF_A_NETWORK: usize = 64;
const DEGREE_OF_A_NETWORK: usize = 12;
/// An unbounded axis is searched to two to this power times its scale.
const FARTHEST_DOUBLING: i32 = 30;
/// Where a body divides by the radius, a search keeps this share of a tile from the axis.
const CLEAR_OF_THE_AXIS: f64 = 0.01;

pub struct ByCells {
    layout: Layout,
    /// The axis `r`, if the body has no value where that is zero.
    singular_axis: Option<usize>,
}

impl ByCells {
    /// If it is a nest of lines along whole axes of space.
    pub fn of_integral(graph: &Graph, domain: &Domain, nonlocal: &Nonlocal) -> Option<Self> {
        let (mut lines, mut inner) = (Vec::new(), Some(nonlocal.clone()));
        let mut body = nonlocal.body;
        while let Some(Nonlocal { body: within, over: Over::Line(line) }) = inner {
            let Leaf::Input(axis) = line.variable else { return None };
            let range = &domain.axes[axis];
            let is_whole =
                line.limits.map(|it| graph.as_constant(it)) == [range.low, range.high].map(Some);
            let is_nested = |outer: &Line| {
                outer.variable != line.variable
                    && outer.level.is_none()
                    && outer.clipped_by.is_empty()
            };
            (is_whole && range.is_spatial() && lines.iter().all(is_nested)).then_some(())?;
            lines.insert(0, line);
            body = within;
            let is_a_leaf = matches!(graph.node(body), Node::Leaf(_));
            inner = graph.nonlocals_in(&[body]).pop().filter(|_| is_a_leaf).map(|found| found.1);
        }
        // A surface that is flat, or has corners, may lie in the faces of cells.
        let is_curved = |level: Expr| {
            let varying = lines.iter().filter(|it| graph.leaves(&[level]).contains(&it.variable));
            graph.switches(&[level]).is_empty() && varying.count() > 1
        };
        let is_bounded = domain.axes.iter().all(|axis| axis.open.is_none());
        (lines.len() > 1 && is_bounded && lines[0].level.is_none_or(is_curved))
            .then(|| Self { layout: Layout::new(graph, domain, body, &lines), singular_axis: None })
    }

    pub fn of_search(graph: &Graph, domain: &Domain, body: Expr, lines: &[Line]) -> Self {
        let singular_axis = domain.centre().map(|face| face.axis).filter(|&axis| {
            let divides_by_zero = |part| match graph.node(part) {
                Node::Binary(Binary::Divide, _, divisor) => graph.is_zero(divisor),
                _ => graph.as_constant(part).is_some_and(|it| it.is_nan() || it == f64::INFINITY),
            };
            graph.walk(&[graph.restrict(body, axis, 0.0)]).into_iter().any(divides_by_zero)
        });
        Self { layout: Layout::new(graph, domain, body, lines), singular_axis }
    }

    pub fn suits(&self, source: &impl Source, domain: &Domain) -> bool {
        let space = domain.axes.iter().filter(|axis| axis.is_spatial()).count();
        source.resolution().is_some_and(|tiles| {
            space > 2 || tiles.follow_curves || tiles.are_separated || tiles.patches >= MANY_PATCHES
        })
    }
}

impl<R: Sync> Part<R> {
    /// So many lines in.
    fn inner(&self, lines: usize) -> &Self {
        (0..lines).fold(self, |part, _| &part.body.parts[0])
    }

    pub(super) fn integral_by_cells(
        &self,
        plan: &ByCells,
        source: &impl Source<Reader = R>,
        setting: Setting,
        point: &[f64],
    ) -> f64 {
        let domain = setting.domain;
        let cells = plan.layout.on(source, domain, false);
        let innermost = self.inner(cells.free().len() - 1);
        let region = cells.region(point);
        let (tiles, degree) = match (innermost.body.is_given(), source.resolution()) {
            (false, Some(resolution)) => (source.tiles(&region), resolution.degree),
            (true, Some(resolution)) if resolution.follow_curves => (source.tiles(&region), 2),
            _ => (vec![Tile { bounds: region, has_an_interface: false }], 2),
        };
        let all = cells.of_tiles(tiles, 0.0);
        let switching =
            innermost.switch_on_the_solution(&cells, &all, degree, source, setting, point);
        let (by_lines, smooth): (Vec<_>, Vec<_>) = all
            .into_iter()
            .zip(switching)
            .partition(|(cell, switches)| cell.passes_a_row || *switches);

        let sampled = Sampled::new(&innermost.body, source, setting, point, cells.free());
        let body =
            |samples: &[&Sample]| innermost.per_volume(&cells, samples, sampled.values(samples));
        let space = domain.axes.iter().filter(|axis| axis.is_spatial()).count();
        let cubature = Cubature {
            cells: &cells,
            body: &body,
            degree,
            lengths: domain.axes.iter().map(|axis| axis.length()).collect(),
            tolerance: cubature::tolerance(space).max(setting.tolerance),
            is_check: setting.is_check,
        };
        let loose = Setting { tolerance: setting.tolerance.max(TOLERANCE_OF_LINES), ..setting };
        let here = Points::new(point.len(), point.to_vec());
        let of_lines: Vec<f64> = (by_lines.par_iter())
            .map(|(cell, _)| {
                self.by_lines(cells.free().len(), source, loose, &here, &cell.bounds)[0]
            })
            .collect();
        cubature.integral(smooth.into_iter().map(|found| found.0).collect())
            + of_lines.iter().sum::<f64>()
    }

    /// A sum over the places where this line crosses a surface is ∫ body·δ(level)·|slope along the line|.
    fn per_volume(
        &self,
        cells: &Cells,
        samples: &[&Sample],
        mut values: Vec<Vec<f64>>,
    ) -> Vec<Vec<f64>> {
        let (Some(surface), Taken::Along(plan)) = (cells.surface(), &self.taken) else {
            return values;
        };
        let mut slots = Vec::new();
        for (sample, values) in samples.iter().zip(&mut values) {
            let Sample::Scattered(points) = sample else { continue };
            for (point, value) in points.iter().zip(values) {
                *value *= surface.at(point, plan.column, &mut slots)[1].abs();
            }
        }
        values
    }

    /// For each cell, whether such a switch of the body changes in it.
    fn switch_on_the_solution(
        &self,
        cells: &Cells,
        all: &[Cell],
        degree: usize,
        source: &impl Source<Reader = R>,
        setting: Setting,
        point: &[f64],
    ) -> Vec<bool> {
        let Some(classes) = &self.classes else { return vec![false; all.len()] };
        let sampled = Sampled::new(classes, source, setting, point, cells.free());
        let count = classes.program.outputs.len();
        let place = |step: usize| (step as f64 / (degree + 2) as f64).clamp(1e-9, 1.0 - 1e-9);
        let nodes = Vec::from_iter((0..degree + 3).map(|step| (place(step), 1.0)));
        let changes = |cell: &Cell| {
            let values = sampled.values(&[&cells.sample(cell, &nodes).0]).concat();
            values.chunks(count).any(|classes| *classes != values[..count])
        };
        all.par_iter().map(changes).collect()
    }

    /// So many nested lines, each within a box.
    fn by_lines(
        &self,
        lines: usize,
        source: &impl Source<Reader = R>,
        setting: Setting,
        points: &Points,
        bounds: &[Interval],
    ) -> Vec<f64> {
        let Taken::Along(plan) = &self.taken else { unreachable!("a nest holds only lines") };
        let limits = vec![[bounds[plan.column].low, bounds[plan.column].high]; points.count()];
        let body = |points: &Points| match lines {
            1 => self.body.evaluate(source, setting, points),
            _ => self.inner(1).by_lines(lines - 1, source, setting, points, bounds),
        };
        self.along(plan, &body, source, setting, points, &limits)
    }

    pub(super) fn search(
        &self,
        plan: &ByCells,
        source: &impl Source<Reader = R>,
        setting: Setting,
        point: &[f64],
    ) -> Option<Peak> {
        let domain = setting.domain;
        let cells = plan.layout.on(source, domain, true);
        let region = cells.region(point);
        let (mut tiles, degree) = match source.resolution() {
            Some(resolution) => (source.tiles(&region), resolution.degree),
            None => (even_tiles(region, cells.free()), DEGREE_OF_A_NETWORK),
        };
        for &axis in cells.free() {
            tiles = tiles.into_iter().flat_map(|tile| finite(tile, axis, domain)).collect();
        }
        if let Some(axis) = plan.singular_axis {
            let on_the_axis =
                tiles.iter_mut().map(|tile| &mut tile.bounds[axis]).filter(|it| it.low == 0.0);
            on_the_axis.for_each(|radii| radii.low = CLEAR_OF_THE_AXIS * radii.high);
        }
        let sampled = Sampled::new(&self.body, source, setting, point, cells.free());
        let body = |samples: &[&Sample]| sampled.values(samples);
        let search = Search { cells: &cells, body: &body, degree, inputs: domain.dimension() };
        search.largest(cells.of_tiles(tiles, f64::NEG_INFINITY))
    }
}

fn even_tiles(region: Vec<Interval>, free: &[usize]) -> Vec<Tile> {
    let axes = free.iter().cycle().take(CELLS_OF_A_NETWORK.ilog2() as usize);
    let boxes = axes.fold(vec![region], |boxes, &axis| {
        boxes.iter().flat_map(|bounds| halves(bounds, axis)).collect()
    });
    boxes.into_iter().map(|bounds| Tile { bounds, has_an_interface: false }).collect()
}

/// Along an unbounded axis, a tile in pieces that each reach twice as far as the last.
fn finite(mut tile: Tile, axis: usize, domain: &Domain) -> Vec<Tile> {
    let Some(open) = domain.axes[axis].open else { return vec![tile] };
    let at = |side: f64, doubling| open.origin + side * libm::ldexp(open.scale, doubling);
    let below = (0..=FARTHEST_DOUBLING).rev().map(|doubling| at(-1.0, doubling));
    let mut tiles = Vec::new();
    for cut in below.chain((0..=FARTHEST_DOUBLING).map(|doubling| at(1.0, doubling))) {
        if tile.bounds[axis].low < cut && cut < tile.bounds[axis].high {
            let [bounds, rest] = cut_at(&tile.bounds, axis, cut);
            tiles.push(Tile { bounds, ..tile });
            tile.bounds = rest;
        }
    }
    tiles.push(tile);
    tiles.retain(|tile| tile.bounds[axis].width().is_finite());
    tiles
}
