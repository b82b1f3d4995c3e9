//! A solid in three coordinates: shaded views, and cuts through the place where a quantity is largest.

use std::slice;

use hcpinn_core::Math;
use hcpinn_model::Columns;
use hcpinn_problem::Axis;
use hcpinn_problem::expr::Geometry;
use hcpinn_solver::Field;
use rayon::prelude::*;

use super::field_map::{Sampled, Shared};
use super::page::Figure;
use super::quantity::{Quantity, SNAPSHOTS};
use super::regions;
use super::shaded_view::View;
use super::sheet::THIN_LAYERS;
use super::stretch::Stretch;
use crate::space::{Grid, GridLine, Meaning, Placement, Solid, Surfaces, SystemVector};

/// The steps of a surface's grid along the longest side, and the fewest along any.
const STEPS: f64 = 28.0;
const FEWEST_STEPS: f64 = 3.0;
/// A solid whose planes make more points than this gets no shaded view.
const MOST_POINTS: usize = 1_000_000;
/// About how long its longest side is drawn.
const PIXELS: f64 = 220.0;

/// A quantity on the outside of the solid.
struct OnSurface {
    surface: Solid,
    values: Vec<f64>,
    /// For a displacement, each point's in x, y and z.
    moves: Vec<[f64; 3]>,
}

pub fn figures(
    quantity: &Quantity,
    axes: [usize; 3],
    vector: Option<&SystemVector>,
) -> Vec<Figure> {
    if let Some(time) = quantity.domain().time().filter(|time| quantity.inputs.contains(time)) {
        return in_time(quantity, axes, time, vector);
    }
    let held = place_of_largest(quantity).unwrap_or(quantity.held.clone());
    let quantity = &Quantity { held, ..quantity.clone() };
    let [first, second, third] = axes;
    let planes = [[first, second], [first, third], [second, third]].into_iter();
    let cuts = Vec::from_iter(planes.filter_map(|axes| Sampled::new(quantity, axes, vector)));
    let outside = quantity.is_leading.then(|| OnSurface::new(quantity, axes, vector)).flatten();
    let shared = Shared::new(&cuts, outside.as_ref().map_or(&[], |it| &it.values), vector);
    let mut figures = outside.map_or(Vec::new(), |outside| outside.views(quantity, axes, &shared));
    figures.extend(cuts.iter().map(|cut| cut.draw(&shared, shared.scales(slice::from_ref(cut)))));
    if quantity.is_leading {
        figures.extend(cuts.iter().filter_map(|cut| regions::map(quantity, &cut.sheet)));
    }
    figures
}

/// At a few times, on one scale of colours: the cut across the shortest side, and the better of the shaded views.
fn in_time(
    quantity: &Quantity,
    axes: [usize; 3],
    time: usize,
    vector: Option<&SystemVector>,
) -> Vec<Figure> {
    let times = quantity.telling_values(time, &SNAPSHOTS);
    let middle = quantity.with(time, times[times.len() / 2]);
    let quantity =
        Quantity { held: place_of_largest(&middle).unwrap_or(middle.held.clone()), ..middle };
    let moments = Vec::from_iter(times.into_iter().map(|value| quantity.with(time, value)));
    let proportions = proportions(&quantity, axes);
    let shortest =
        (0..3).rev().min_by(|&a, &b| proportions[a].total_cmp(&proportions[b])).unwrap_or(2);
    let plane = [[1, 2], [0, 2], [0, 1]][shortest].map(|side: usize| axes[side]);
    let cuts =
        Vec::from_iter(moments.iter().filter_map(|moment| Sampled::new(moment, plane, vector)));
    let leading = moments.iter().filter(|_| quantity.is_leading);
    let outsides = Vec::from_iter(
        leading.filter_map(|moment| Some((moment, OnSurface::new(moment, axes, vector)?))),
    );
    let shared = Shared::new(
        &cuts,
        &Vec::from_iter(outsides.iter().flat_map(|(_, it)| &it.values).copied()),
        vector,
    );
    let mut views = Vec::from_iter(
        outsides.iter().map(|(moment, outside)| outside.views(moment, axes, &shared)),
    );
    let of_regions = views.last_mut().map_or(Vec::new(), |views| views.split_off(2));
    let scales = shared.scales(&cuts);
    let views = views.into_iter().filter_map(|views| views.into_iter().next());
    views.chain(cuts.iter().map(|cut| cut.draw(&shared, scales))).chain(of_regions).collect()
}

fn place_of_largest(quantity: &Quantity) -> Option<Vec<f64>> {
    let problem = &quantity.model.problem;
    let search = problem.maximum(quantity.root)?;
    Columns::<f64>::compile(quantity.model, problem.graph(), &[search], Math::Exact)
        .place_of_maximum(&quantity.held)
}

/// How long each axis is beside the longest. Lengths cannot be compared with angles.
fn proportions(quantity: &Quantity, axes: [usize; 3]) -> [f64; 3] {
    let domain = quantity.domain();
    let lengths = axes.map(|axis| domain.axes[axis].length());
    let longest = lengths.into_iter().fold(0.0, f64::max);
    lengths
        .map(|length| if domain.geometry == Geometry::Cartesian { length / longest } else { 1.0 })
}

impl OnSurface {
    fn new(quantity: &Quantity, axes: [usize; 3], vector: Option<&SystemVector>) -> Option<Self> {
        let problem = &quantity.model.problem;
        let line = |(axis, proportion): (usize, f64)| {
            let steps = (STEPS * proportion).round().max(FEWEST_STEPS);
            let fractions = (0..=steps as usize).map(|step| step as f64 / steps);
            GridLine {
                axis,
                places: fractions.map(|at| problem.domain.axes[axis].at(at)).collect(),
            }
        };
        let lines = Vec::from_iter(axes.into_iter().zip(proportions(quantity, axes)).map(line));
        let grid = Some(Grid::new(problem, &lines)).filter(|it| it.point_count() <= MOST_POINTS)?;
        let surface = Some(grid.surface(&quantity.held)).filter(|it| !it.regions.is_empty())?;
        let components = vector.filter(|vector| vector.meaning == Meaning::Displacement);
        let components = components.map_or(&[][..], |vector| &vector.components);
        let roots = components.iter().map(|&(_, unknown)| problem.graph().unknown(unknown));
        let roots = Vec::from_iter(roots.chain([quantity.root]));
        let mut columns = quantity.model.columns(&roots, &surface.read_at);
        let values = columns.pop()?;
        let placement = Placement::new(&problem.domain, &axes);
        let moves = surface.mesh.points.iter().enumerate().map(|(index, point)| {
            let parts = components.iter().zip(&columns);
            placement.vector(point, parts.map(|(&(axis, _), column)| (axis, column[index])))
        });
        Some(Self { moves: moves.collect(), surface, values })
    }

    /// Where each point is drawn, and whether any layer is widened for that.
    fn positions(
        &self,
        quantity: &Quantity,
        axes: [usize; 3],
        factor: f64,
    ) -> (Vec<[f64; 3]>, bool) {
        let domain = quantity.domain();
        let planes = Surfaces::of(&quantity.model.problem).planes;
        let fraction = |range: &Axis, at: f64| (at - range.low) / range.length();
        let stretch = |(axis, proportion): (usize, f64)| {
            let fractions = planes[axis].iter().map(|&at| fraction(&domain.axes[axis], at));
            Stretch::widening(fractions, PIXELS * proportion)
        };
        let stretches =
            Vec::from_iter(axes.into_iter().zip(proportions(quantity, axes)).map(stretch));
        let placement = Placement::new(domain, &axes);
        let mut points = self.surface.mesh.points.clone();
        let positions = points.iter_mut().zip(&self.moves).map(|(point, moves)| {
            for (&axis, stretch) in axes.iter().zip(&stretches) {
                let range = &domain.axes[axis];
                point[axis] = range.at(stretch.apply(fraction(range, point[axis])));
            }
            let at_rest = placement.position(point);
            [0, 1, 2]
                .map(|k| at_rest[k] + if moves[k].is_finite() { factor * moves[k] } else { 0.0 })
        });
        (positions.collect(), stretches.iter().any(Stretch::widens))
    }

    /// From two opposite sides, with the one that shows more edges first.
    fn views(&self, quantity: &Quantity, axes: [usize; 3], shared: &Shared) -> Vec<Figure> {
        let Self { surface, values, .. } = self;
        let (positions, is_stretched) =
            self.positions(quantity, axes, shared.magnification.unwrap_or(0.0));
        let view =
            |is_from_above| View::new(surface, &positions, is_from_above, shared.colours.room());
        let mut views = <[View; 2]>::from(rayon::join(|| view(true), || view(false)));
        views.sort_by_key(|view| std::cmp::Reverse(view.raster.edge_count()));
        let layers = if is_stretched { THIN_LAYERS } else { "" };
        let side = |view: &View| if view.is_from_above { "from above" } else { "from below" };
        let name = quantity.name.clone() + &quantity.describe_held(&axes);
        let draw = |view: &View| {
            let caption = format!("{name} {}{}{layers}", side(view), shared.describe(values));
            view.of_values(values, &shared.colours, caption)
        };
        let mut figures = views.par_iter().map(draw).collect::<Vec<_>>();
        let problem = &quantity.model.problem;
        if regions::are_several(surface) {
            let series = surface.regions.iter().map(|&region| regions::series_of(problem, region));
            let caption = format!("regions {}{layers}", side(&views[0]));
            let figure = views[0].of_regions(&Vec::from_iter(series), caption);
            figures.push(Figure { legend: regions::legend(problem, surface), ..figure });
        }
        figures
    }
}
