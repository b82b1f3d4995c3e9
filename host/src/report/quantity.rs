//! Something to draw, and where to sample it.

use std::f64::consts::PI;

use hcpinn_core::Math;
use hcpinn_model::tiled::Elements;
use hcpinn_model::{Columns, Model};
use hcpinn_problem::expr::{Expr, Geometry, Nonlocal, Over};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Domain, Role, sampling};

use crate::space::{Grid, GridLine, Mesh, Solid};

/// The shares of the whole change at which a field in time is mapped. Its start is often level.
pub const SNAPSHOTS: [f64; 3] = [0.15, 0.5, 1.0];

/// How finely an axis is sampled.
#[derive(Clone, Copy)]
pub struct Detail {
    /// Steps, if there were no tiles.
    even: usize,
    /// Steps in each tile, so that a thin layer or a long run of cycles is drawn whole.
    per_tile: usize,
    /// Steps in all the tiles together.
    most: usize,
}

/// Along a line, and along each side of a map; by how many integrals lie within each other.
const DETAILS: [[Detail; 2]; 3] = [
    [Detail { even: 400, per_tile: 12, most: 6000 }, Detail { even: 56, per_tile: 4, most: 120 }],
    [Detail::even(80), Detail::even(24)],
    [Detail::even(12), Detail::even(5)],
];
/// Along each side of a map of a part, whose tiles are too many to take steps in.
const DETAIL_OF_PARTS: Detail = Detail { even: 40, per_tile: 1, most: 40 };
/// Along time or a range, for a total over a part.
const DETAIL_OF_TOTALS: Detail = Detail { even: 24, per_tile: 1, most: 24 };
/// A picture shows no more of an integral than this share.
const TOLERANCE: f64 = 1e-4;
const STEPS_IN_A_DECADE: f64 = 30.0;
/// The values of an input, and the points for each, that show where a quantity changes.
const PROBED_VALUES: usize = 48;
const PROBED_POINTS: usize = 16;
/// How much an input's own length counts, beside the change along it.
const EVEN_SHARE: f64 = 0.3;

impl Detail {
    const fn even(even: usize) -> Self {
        Self { even, per_tile: 0, most: 0 }
    }

    fn line(self, model: &Model, axis: usize) -> GridLine {
        let range = &model.problem.domain.axes[axis];
        let patches = model.patches().iter();
        let joins = patches.filter_map(|patch| Some(range.of_tiles(patch.bounds.get(axis)?.low)));
        let pieces =
            model.tiled().into_iter().flat_map(|tiled| &tiled.separated).flat_map(|it| &it.along);
        let joins = joins.chain(
            pieces
                .filter(|along| along.input == axis)
                .flat_map(|along| along.breaks.iter().copied()),
        );
        // Closer ones could not be told apart.
        let gap = range.length() / (4 * self.most) as f64;
        let mut ends =
            Vec::from_iter(joins.filter(|&join| range.low + gap < join && join < range.high - gap));
        ends.extend([range.low, range.high]);
        ends.sort_by(f64::total_cmp);
        ends.dedup_by(|next, kept| *next < range.high && *next - *kept < gap);
        let per_tile = (self.most / ends.len()).min(self.per_tile).max(1);
        let within = ends.windows(2).flat_map(|ends| {
            let length = ends[1] - ends[0];
            let steps = per_tile.max((length / range.length() * self.even as f64).round() as usize);
            (0..steps).map(move |step| ends[0] + length * step as f64 / steps as f64)
        });
        GridLine { axis, places: within.chain([range.high]).collect() }
    }
}

#[derive(Clone)]
pub struct Quantity<'a> {
    pub model: &'a Model,
    pub name: String,
    pub root: Expr,
    /// Those that it depends on: space, with a radius and its angle first; then time; then the ranged parameters.
    pub inputs: Vec<usize>,
    /// A value for every input, for the pictures that do not show it.
    pub held: Vec<f64>,
    /// Whether zero is the middle of its colours.
    pub is_signed: bool,
    /// Whether it is the first to be drawn, and so comes with the pictures of the solid itself.
    pub is_leading: bool,
    pub exact: Option<Expr>,
    /// With this, its curves have a logarithmic axis, which starts at this power of ten.
    pub first_decade: Option<f64>,
}

impl<'a> Quantity<'a> {
    pub fn new(model: &'a Model, name: &str, root: Expr) -> Self {
        let domain = &model.problem.domain;
        let mut inputs = model.problem.inputs_of(root);
        // With signals, the model is of where the solution settles.
        inputs.retain(|&axis| model.problem.signals.is_none() || !domain.axes[axis].is_time());
        inputs.sort_by_key(|&axis| {
            let range = &domain.axes[axis];
            let is_angle = domain.geometry.is_angle(&range.name);
            let is_polar = is_angle && Geometry::is_polar(&range.name);
            (
                range.role == Role::Parameter,
                range.is_time(),
                Some(axis) != domain.radius(),
                !is_angle,
                !is_polar,
            )
        });
        let held = sampling::centre(domain).point(0).to_vec();
        Self {
            model,
            name: name.into(),
            root,
            inputs,
            held,
            is_signed: false,
            is_leading: false,
            exact: None,
            first_decade: None,
        }
    }

    pub fn domain(&self) -> &'a Domain {
        &self.model.problem.domain
    }

    pub fn with(&self, axis: usize, value: f64) -> Self {
        let mut moved = self.clone();
        moved.held[axis] = value;
        moved
    }

    pub fn values(&self, points: &Points) -> Vec<f64> {
        let mut columns = Columns::<f64>::compile(
            self.model,
            self.model.problem.graph(),
            &[self.root],
            Math::Exact,
        );
        columns.tolerance = TOLERANCE;
        // A measurement has its value after its inputs.
        let inputs = self.domain().dimension();
        columns
            .evaluate(&Points::from_fn(inputs, points.count(), |at, input| points.point(at)[input]))
    }

    /// A mean over a shape, say, has a value where the shape is not.
    pub fn keeps_to_shape(&self) -> bool {
        self.domain().shape.is_some()
            && self.domain().shaped_space().all(|axis| self.inputs.contains(&axis))
    }

    /// Whether it varies all over a solid that has a shape or regions.
    fn fills_a_solid(&self) -> bool {
        let axes = self.domain().axes.iter().enumerate();
        (self.domain().shape.is_some() || !self.model.problem.regions().is_empty())
            && axes
                .filter(|(_, range)| range.is_spatial())
                .all(|(axis, _)| self.inputs.contains(&axis))
    }

    /// The axes of space, if it fills a solid in three, or a box in time, and is cheap to evaluate.
    pub fn axes_of_part(&self) -> Option<[usize; 3]> {
        let space =
            self.inputs.iter().copied().filter(|&axis| self.domain().axes[axis].is_spatial());
        Vec::from_iter(space).try_into().ok().filter(|_| {
            (self.fills_a_solid() || self.domain().time().is_some()) && self.nesting() == 0
        })
    }

    fn nesting(&self) -> usize {
        let graph = self.model.problem.graph();
        // A maximum, or an integral over a mesh, is worth its cost once but not at each point of a curve.
        let terms = graph.nonlocals_in(&graph.with_bodies(&[self.root]));
        let varies = |&(leaf, ref term): &(Expr, Nonlocal)| {
            !matches!(term.over, Over::Point(_)) && !self.model.problem.inputs_of(leaf).is_empty()
        };
        graph.nesting(self.root).max(usize::from(terms.iter().any(varies))).min(DETAILS.len() - 1)
    }

    pub fn line_along(&self, axis: usize) -> Points {
        let is_separated = self.model.tiled().is_some_and(|tiled| tiled.separated.is_some());
        let detail = if is_separated && self.nesting() > 0 {
            DETAIL_OF_TOTALS
        } else {
            DETAILS[self.nesting()][0]
        };
        let mut line = detail.line(self.model, axis);
        if let Some(first) = self.first_decade {
            let range = &self.domain().axes[axis];
            let places = (0..).map(|step| libm::exp10(first + f64::from(step) / STEPS_IN_A_DECADE));
            line.places.extend(
                places.take_while(|&place| place < range.high).filter(|&place| place > range.low),
            );
            line.places.sort_by(f64::total_cmp);
        }
        Mesh::grid(&[line], &self.held)
    }

    pub fn triangles_over(&self, axes: [usize; 2]) -> Solid {
        let is_of_boxes = self.model.tiled().is_some_and(|it| it.elements == Elements::Hybrid);
        let is_part = self.axes_of_part().is_some() || (is_of_boxes && self.fills_a_solid());
        let nesting = self.nesting();
        let detail = if is_part && nesting == 0 { DETAIL_OF_PARTS } else { DETAILS[nesting][1] };
        let lines = axes.map(|axis| detail.line(self.model, axis));
        match self.keeps_to_shape() || self.fills_a_solid() {
            true => Grid::new(&self.model.problem, &lines).simplices(&self.held),
            false => Solid::whole(Mesh::of_simplices(&lines, &self.held)),
        }
    }

    /// " at t = 2", for the inputs that a picture does not show.
    pub fn describe_held(&self, shown: &[usize]) -> String {
        let is_held = |axis| self.inputs.contains(&axis) && !shown.contains(&axis);
        let held = self.domain().describe_along(&self.held, is_held);
        if held.is_empty() { held } else { format!(" at {held}") }
    }

    /// Round values of an input, by which it has made these shares of its whole change. Even steps
    /// would show a quick decay as one curve and five flat lines.
    pub fn telling_values(&self, axis: usize, shares: &[f64]) -> Vec<f64> {
        let range = &self.domain().axes[axis];
        let course = self.course_along(axis);
        let mut values: Vec<f64> = Vec::new();
        for &share in shares {
            let next = course.partition_point(|step| step.1 < share).clamp(1, course.len() - 1);
            let [(from, before), (to, after)] = [course[next - 1], course[next]];
            let value = range.at(from + (to - from) * (share - before) / (after - before));
            let gap = value - values.last().unwrap_or(&range.low);
            let unit = libm::exp10(libm::log10(gap.min(range.high - value) / 2.0).floor());
            let is_end = share == 0.0 || share == 1.0;
            values.push(if is_end { range.at(share) } else { (value / unit).round() * unit });
        }
        values
    }

    /// Fractions of an input, each with the share of the change that is made by then.
    fn course_along(&self, axis: usize) -> Vec<(f64, f64)> {
        let even = vec![(0.0, 0.0), (1.0, 1.0)];
        if self.nesting() > 0 {
            return even;
        }
        let fraction =
            |step: usize| (1.0 - libm::cos(PI * step as f64 / PROBED_VALUES as f64)) / 2.0;
        let spread = sampling::held_out(self.domain(), PROBED_POINTS);
        let mut points = Points::new(spread.dimension(), Vec::new());
        for step in 0..=PROBED_VALUES {
            let value = self.domain().axes[axis].at(fraction(step));
            points.append(&spread.clone().with_coordinate(axis, value));
        }
        let values = self.domain().blank_outside(&points, self.values(&points));
        let mut changes = vec![0.0];
        for (before, after) in
            values.chunks(PROBED_POINTS).zip(values.chunks(PROBED_POINTS).skip(1))
        {
            let steps = before.iter().zip(after).map(|(before, after)| (after - before).abs());
            changes.push(
                changes[changes.len() - 1] + steps.filter(|step| step.is_finite()).sum::<f64>(),
            );
        }
        let whole = changes[PROBED_VALUES];
        let step = |(step, change): (usize, f64)| {
            (fraction(step), EVEN_SHARE * fraction(step) + (1.0 - EVEN_SHARE) * change / whole)
        };
        if whole.is_normal() { changes.into_iter().enumerate().map(step).collect() } else { even }
    }
}
