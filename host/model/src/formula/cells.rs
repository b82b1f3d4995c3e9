//! The cells that an integral or a search goes over: the tiles, cut at each plane where the body or the shape changes.

use std::collections::VecDeque;

use hcpinn_problem::Domain;
use hcpinn_problem::expr::{Derivative, Expr, Graph, Interval, Line};
use hcpinn_problem::points::Points;
use rayon::prelude::*;

use super::cut_rule::{Nodes, cut_at, halves, stretches};
use super::level::{Level, changes_sign};
use super::switches::Switches;
use super::{Grid, Source, Tile, column_of, variables};

/// A cell is judged this far inside its faces: beside its width, and beside the box. Planes that near are one.
const MARGIN_OF_A_CELL: f64 = 1e-9;
const MARGIN_OF_THE_BOX: f64 = 2e-12;
/// How many cells of one tile may close in on spikes.
const MOST_AT_SPIKES: usize = 4096;

/// What may cut the cells of one body.
pub struct Layout {
    /// The axes that it ranges along.
    pub free: Vec<usize>,
    switches: Switches,
    /// Those of the switches, and then those of the shape's borders.
    levels: Vec<Level>,
    first_border: usize,
    surface: Option<Level>,
    /// The levels that differ from the surface's by a constant. They never cross it, which bounds cannot show.
    parallel: Vec<usize>,
    is_clipped: bool,
}

pub struct Cell {
    /// Of a whole point, so with no width but along the free axes.
    pub bounds: Vec<Interval>,
    /// The levels that may cut it: the layout's, and then the solution's interfaces.
    curves: Vec<usize>,
    pub passes_a_row: bool,
}

/// Where a body is evaluated in one cell.
pub enum Sample {
    Grid(Grid),
    /// Whole points.
    Scattered(Points),
}

/// A layout, with a solution's own interfaces.
pub struct Cells<'a> {
    layout: &'a Layout,
    domain: &'a Domain,
    interfaces: Vec<Level>,
    /// Whether its points may lie at the ends of a cell, as a search's do. They are then kept on its side of every switch.
    keeps_clear: bool,
}

impl Layout {
    /// The first line is the innermost, and says whether it keeps to the shape or to a surface.
    pub fn new(graph: &Graph, domain: &Domain, body: Expr, lines: &[Line]) -> Self {
        let inputs = domain.dimension();
        let variables = variables(graph, inputs);
        let (switches, mut levels) = Switches::new(graph, body, inputs, &variables);
        let first_border = levels.len();
        levels.extend(domain.shape.iter().flat_map(|shape| &shape.borders).map(|it| it.level()));
        let slopes = |level: Expr| {
            Vec::from_iter((0..inputs).map(|axis| graph.derivative(level, Derivative::First(axis))))
        };
        let of_surface = lines[0].level.map(slopes);
        let is_parallel =
            |&at: &usize| of_surface.as_ref().is_some_and(|it| *it == slopes(levels[at]));
        let parallel = (0..levels.len()).filter(is_parallel).collect();
        let compiled = |level| Level::new(graph, level, inputs, &variables);
        let mut free = Vec::from_iter(lines.iter().filter_map(|it| column_of(it.variable, inputs)));
        free.sort_unstable();
        Self {
            free,
            switches,
            levels: levels.into_iter().map(compiled).collect(),
            first_border,
            surface: lines[0].level.map(compiled),
            parallel,
            is_clipped: !lines[0].clipped_by.is_empty(),
        }
    }

    pub fn on<'a>(
        &'a self,
        source: &impl Source,
        domain: &'a Domain,
        keeps_clear: bool,
    ) -> Cells<'a> {
        let graph = Graph::default();
        let inputs = graph.coordinates(domain.dimension());
        let levels =
            source.interfaces().map(|program| graph.decompile(program)).unwrap_or_default();
        let compiled = |level| Level::new(&graph, level, inputs.len(), &inputs);
        Cells {
            layout: self,
            domain,
            keeps_clear,
            interfaces: levels.into_iter().map(compiled).collect(),
        }
    }
}

impl Cells<'_> {
    pub fn free(&self) -> &[usize] {
        &self.layout.free
    }

    pub fn surface(&self) -> Option<&Level> {
        self.layout.surface.as_ref()
    }

    fn level(&self, index: usize) -> &Level {
        let levels = &self.layout.levels;
        levels.get(index).unwrap_or_else(|| &self.interfaces[index - levels.len()])
    }

    /// The box of whole points that the free axes span through one.
    pub fn region(&self, point: &[f64]) -> Vec<Interval> {
        let mut region = Vec::from_iter(point.iter().map(|&value| Interval::of([value])));
        self.free().iter().for_each(|&axis| region[axis] = self.domain.axes[axis].whole());
        region
    }

    /// Leaves out those outside the shape, and those in which the body is `nothing`.
    pub fn of_tiles(&self, tiles: Vec<Tile>, nothing: f64) -> Vec<Cell> {
        let cells: Vec<Cell> = (tiles.into_par_iter().with_min_len(64))
            .flat_map_iter(|tile| self.of_tile(tile, nothing))
            .collect();
        let middles = Points::from_fn(self.domain.dimension(), cells.len(), |index, axis| {
            cells[index].bounds[axis].middle()
        });
        let each = cells.into_iter().zip(self.are_kept(&middles));
        each.filter(|(cell, is_kept)| *is_kept || self.is_cut(cell)).map(|found| found.0).collect()
    }

    fn is_cut(&self, cell: &Cell) -> bool {
        !cell.curves.is_empty() || self.surface().is_some()
    }

    fn are_kept(&self, points: &Points) -> Vec<bool> {
        if self.layout.is_clipped {
            self.domain.in_shape(points)
        } else {
            vec![true; points.count()]
        }
    }

    fn of_tile(&self, tile: Tile, nothing: f64) -> Vec<Cell> {
        let (mut pending, mut cells) = (VecDeque::from([tile.bounds.clone()]), Vec::new());
        while let Some(bounds) = pending.pop_front() {
            let inner = self.inner(&bounds);
            if self.surface().is_some_and(|level| !level.bounds(&bounds)[0].contains(0.0)) {
                continue;
            }
            let survey = self.layout.switches.survey(&inner);
            if survey.values == Some(Interval::of([nothing])) {
                continue;
            }
            let mut curves = survey.levels;
            if let Some(shape) = self.domain.shape.as_ref().filter(|_| self.layout.is_clipped) {
                let borders = shape.borders_through(&inner).into_iter();
                curves.extend(borders.map(|border| self.layout.first_border + border));
            }
            curves.retain(|curve| !self.layout.parallel.contains(curve));
            let interfaces = (0..self.interfaces.len()).filter(|_| tile.has_an_interface);
            curves.extend(interfaces.map(|interface| self.layout.levels.len() + interface));
            let share = |axis: usize| bounds[axis].width() / self.domain.axes[axis].length();
            let at_a_spike = (survey.steep.into_iter())
                .filter(|&axis| {
                    share(axis) > MARGIN_OF_A_CELL && cells.len() + pending.len() < MOST_AT_SPIKES
                })
                .max_by(|&a, &b| share(a).total_cmp(&share(b)));
            match (self.plane_among(&mut curves, &inner), at_a_spike) {
                (Some((axis, at)), _) => pending.extend(cut_at(&bounds, axis, at)),
                (None, Some(axis)) => pending.extend(halves(&bounds, axis)),
                (None, None) => {
                    cells.push(Cell { bounds, curves, passes_a_row: survey.passes_a_row })
                }
            }
        }
        if self.keeps_clear {
            cells.iter_mut().for_each(|cell| self.keep_clear(cell, &tile.bounds));
        }
        cells
    }

    /// A point on a tile's face has its switches read a little way inside, which may be across a curve.
    fn keep_clear(&self, cell: &mut Cell, tile: &[Interval]) {
        let share = if self.is_cut(cell) { 2.0 * MARGIN_OF_A_CELL } else { 0.0 };
        for &axis in self.free() {
            cell.bounds[axis] = self.narrowed(cell.bounds[axis], axis, share * tile[axis].width());
        }
    }

    /// By a margin, or by what rounding may hide.
    fn narrowed(&self, span: Interval, axis: usize, margin: f64) -> Interval {
        let margin = margin
            .max(MARGIN_OF_THE_BOX * self.domain.axes[axis].length())
            .max(64.0 * f64::EPSILON * span.magnitude())
            .min(span.width() / 4.0);
        Interval { low: span.low + margin, high: span.high - margin }
    }

    fn inner(&self, bounds: &[Interval]) -> Vec<Interval> {
        let mut inner = bounds.to_vec();
        for &axis in self.free() {
            inner[axis] =
                self.narrowed(bounds[axis], axis, MARGIN_OF_A_CELL * bounds[axis].width());
        }
        inner
    }

    /// A plane in which one of some levels cuts a box. If there is none, only those that are curved are left.
    fn plane_among(&self, levels: &mut Vec<usize>, bounds: &[Interval]) -> Option<(usize, f64)> {
        levels.sort_unstable();
        levels.dedup();
        let point = Vec::from_iter(bounds.iter().map(|bounds| bounds.low));
        let mut curved = Vec::new();
        for &index in levels.iter() {
            let jet = self.level(index).bounds(bounds);
            let varying = self.free().iter().copied().filter(|&it| jet[1 + it].magnitude() > 0.0);
            match Vec::from_iter(varying)[..] {
                _ if !changes_sign(jet[0]) => {}
                [axis] if !changes_sign(jet[1 + axis]) => {
                    let zeros = self.level(index).zeros(&point, axis, bounds[axis], true);
                    if let Some(&at) = zeros.first() {
                        return Some((axis, at));
                    }
                }
                _ => curved.push(index),
            }
        }
        *levels = curved;
        None
    }

    /// The points of a rule in a cell, and their weights.
    pub fn sample(&self, cell: &Cell, nodes: &Nodes) -> (Sample, Vec<f64>) {
        if self.is_cut(cell) { self.scattered(cell, nodes) } else { self.grid(cell, nodes) }
    }

    /// The last axis runs fastest.
    fn grid(&self, cell: &Cell, nodes: &Nodes) -> (Sample, Vec<f64>) {
        let mut weights = vec![1.0];
        let mut along = |(axis, bounds): (usize, &Interval)| {
            if !self.free().contains(&axis) {
                return vec![bounds.low];
            }
            let shares =
                weights.iter().flat_map(|weight| nodes.iter().map(move |it| weight * it.1));
            weights = shares.map(|share| share * bounds.width()).collect();
            nodes.iter().map(|node| bounds.low + node.0 * bounds.width()).collect()
        };
        let axes = cell.bounds[..self.domain.dimension()].iter().enumerate().map(&mut along);
        (Sample::Grid(Grid { axes: axes.collect() }), weights)
    }

    fn scattered(&self, cell: &Cell, nodes: &Nodes) -> (Sample, Vec<f64>) {
        let levels = Vec::from_iter(cell.curves.iter().map(|&index| self.level(index)));
        let mut stretches = stretches(&cell.bounds, self.free(), self.surface(), &levels, nodes);
        if self.keeps_clear && self.surface().is_none() {
            stretches.retain_mut(|stretch| {
                let length = stretch.span.width();
                stretch.span = self.narrowed(stretch.span, stretch.axis, 0.0);
                stretch.span.width() > 0.6 * length
            });
        }
        let middles = Points::from_fn(self.domain.dimension(), stretches.len(), |index, axis| {
            let stretch = &stretches[index];
            if axis == stretch.axis { stretch.span.middle() } else { stretch.point[axis] }
        });
        let (mut points, mut weights) = (Points::new(cell.bounds.len(), Vec::new()), Vec::new());
        for (stretch, _) in stretches.iter().zip(self.are_kept(&middles)).filter(|found| found.1) {
            let mut point = stretch.point.clone();
            for (place, weight) in stretch.nodes(nodes) {
                point[stretch.axis] = place;
                points.extend(&point);
                weights.push(weight);
            }
        }
        (Sample::Scattered(points), weights)
    }
}

impl Cell {
    /// A part of it.
    pub fn with_bounds(&self, bounds: Vec<Interval>) -> Self {
        Self { bounds, curves: self.curves.clone(), passes_a_row: self.passes_a_row }
    }
}

impl Sample {
    /// The inputs of one of its points.
    pub fn point(&self, index: usize, inputs: usize) -> Vec<f64> {
        match self {
            Self::Grid(grid) => grid.point(index),
            Self::Scattered(points) => points.point(index)[..inputs].to_vec(),
        }
    }
}
