//! The error of a value that an output takes at a point, from the solution round that point.
//!
//! At the point itself, a built-in condition can make two solutions agree on a value that the true one never nears.

use hcpinn_algebra::root_mean_square;
use hcpinn_core::Math;
use hcpinn_model::{Columns, Model, Verdict};
use hcpinn_problem::expr::{Expr, Graph, Interval, Leaf, Nonlocal, Over};
use hcpinn_problem::ids::Id;
use hcpinn_problem::points::Points;

use crate::Field;

/// The neighbours lie these shares of a tile away, and then that many times as far.
const NEAR: [f64; 2] = [0.02, 0.3];
const FARTHER: f64 = 16.0;
/// A value has no limit where the near ones differ this much beside the far ones,
const NO_CLOSER: f64 = 0.9;
/// in a tile that is this small beside the domain, and cannot hold that to this share.
const SMALL_TILE: f64 = 0.04;
const SMALL_ON_A_LINE: f64 = 1e-6;
const UNRESOLVED: f64 = 0.01;
/// With a largest error above this, a maximum is off by at least that share of what the largest error, with its margin, would do.
const UNRESOLVED_ANYWHERE: f64 = 0.1;
const OF_THE_LARGEST: f64 = 0.1;
/// A tile's error may turn this many radians across it.
const RADIANS_IN_A_TILE: f64 = 60.0;
/// A search stops short of a cut tile's edge, which costs this share of the spread there.
const SHORT_OF_THE_EDGE: f64 = 1e-7;
/// One network is looked at from a tenth of the domain away, down to this power of ten.
const DECADES: i32 = 12;

/// `at(body, place)`, within an output.
pub struct PointValue {
    pub leaf: Leaf,
    body: Expr,
    pub place: Vec<f64>,
}

pub struct LocalError {
    pub error: f64,
    pub has_a_limit: bool,
}

/// What `at` takes, with each `at` within it undone, if they all name one finite place.
fn taken_at_one_point(
    graph: &Graph,
    nonlocal: &Nonlocal,
    place: &mut [Option<f64>],
) -> Option<Expr> {
    let Over::Point(held) = &nonlocal.over else { return None };
    for &(axis, at) in held {
        let at = graph.as_constant(at).filter(|at| at.is_finite())?;
        (*place[axis].get_or_insert(at) == at).then_some(())?;
    }
    graph.nonlocals_in(&[nonlocal.body]).into_iter().try_fold(
        nonlocal.body,
        |body, (leaf, inner)| {
            let inner = taken_at_one_point(graph, &inner, place)?;
            Some(graph.replace(body, |part| (part == leaf).then_some(inner)))
        },
    )
}

impl PointValue {
    pub fn all_in(model: &Model, output: Expr) -> Vec<Self> {
        let graph = model.problem.graph();
        let of_leaf = |leaf| {
            let (_, nonlocal) = graph.nonlocals_in(&[graph.leaf(leaf)]).pop()?;
            let mut place = vec![None; model.problem.domain.dimension()];
            let body = taken_at_one_point(graph, &nonlocal, &mut place)?;
            Some(Self { leaf, body, place: place.into_iter().collect::<Option<_>>()? })
        };
        graph.leaves(&[output]).into_iter().filter_map(of_leaf).collect()
    }

    /// Points of the domain in every direction, at each of these multiples of a length along each coordinate.
    fn neighbours(&self, model: &Model, lengths: &[f64], multiples: &[f64]) -> Points {
        let domain = &model.problem.domain;
        let moved = domain.coordinates().min(3);
        let directions = 3usize.pow(moved as u32);
        let points =
            Points::from_fn(self.place.len(), directions * multiples.len(), |index, axis| {
                let way = if axis < moved {
                    (index / 3usize.pow(axis as u32) % 3) as f64 - 1.0
                } else {
                    0.0
                };
                self.place[axis] + way * multiples[index / directions] * lengths[axis]
            });
        let is_in = domain.in_shape(&points);
        points.filter(|index| {
            let point = points.point(index);
            let is_within = |(axis, &at): (&hcpinn_problem::Axis, &f64)| axis.whole().contains(at);
            is_in[index] && point != self.place && domain.axes.iter().zip(point).all(is_within)
        })
    }

    /// `second` is a finer solution. With none, the model's `largest_error` must serve, with each unknown's scale.
    /// A maximum, which `is_extreme` says that it is, may lie anywhere along a singular edge.
    pub fn error(
        &self,
        model: &Model,
        second: Option<&Model>,
        largest_errors: &[f64],
        is_extreme: bool,
    ) -> LocalError {
        let field: &dyn Field = &model;
        let whole = Vec::from_iter(model.problem.domain.axes.iter().map(|axis| axis.length()));
        if model.tiled().is_none() {
            return LocalError { error: self.by_residual(model, &whole), has_a_limit: true };
        }
        // The smallest of the tiles that meet there.
        let mut widths = whole.clone();
        // Far from the origin, a share of the box could round to no step at all.
        let reaches = whole.iter().zip(&self.place).map(|(length, at)| length.max(at.abs()));
        let mut nearest = self.neighbours(model, &Vec::from_iter(reaches), &[1e-14]);
        // A point of the true surface may lie just outside a mesh.
        if model.problem.domain.mesh().is_some() {
            nearest.extend(&self.place);
        }
        for found in field.tile_widths(&nearest) {
            widths.iter_mut().zip(found).for_each(|(width, found)| *width = width.min(found));
        }
        let body = field.reader(vec![self.body]);
        // The body of a maximum is −∞ outside its place.
        let round = |lengths: &[f64], times: f64| {
            let points = self.neighbours(model, lengths, &NEAR.map(|near| times * near));
            let values = body(&points).concat();
            points.filter(|index| !is_extreme || values[index].is_finite())
        };
        let near = round(&widths, 1.0);
        let values = body(&near).concat();
        let error = match second {
            Some(second) => {
                let columns = Columns::<f64>::compile(
                    second,
                    model.problem.graph(),
                    &[self.body],
                    Math::Exact,
                );
                let differences = columns.evaluate(&near).into_iter().zip(&values);
                2.0 * differences.map(|(second, first)| (second - first).abs()).fold(0.0, f64::max)
            }
            None => self.by_waves(model, &widths, largest_errors),
        };
        // Where some place is not resolved at all, as at a jump in a held value, its overshoot may be the maximum.
        let is_anywhere = is_extreme
            && model.problem.graph().highest_order(self.body) == 0
            && model
                .assessment
                .is_some_and(|found| found.estimated_max_error > UNRESOLVED_ANYWHERE);
        let of_overshoot = if is_anywhere {
            OF_THE_LARGEST * self.by_waves(model, &widths, largest_errors)
        } else {
            0.0
        };
        let domain = &model.problem.domain;
        let small = if domain.coordinates() == 1 { SMALL_ON_A_LINE } else { SMALL_TILE };
        let is_small = |axis: usize| widths[axis] < small * whole[axis];
        let small_axes = (0..domain.coordinates()).filter(|&axis| is_small(axis)).count();
        let is_along_an_edge = is_extreme && small_axes == 2 && domain.coordinates() == 3;
        let across =
            |axis: usize| if is_small(axis) || !is_along_an_edge { widths[axis] } else { 0.0 };
        let across = Vec::from_iter((0..widths.len()).map(across));
        let spread = |times: f64| Interval::of(body(&round(&across, times)).concat()).width();
        let is_singular = (small_axes == domain.coordinates() || is_along_an_edge)
            && (self.is_at_a_corner(model)
                || model.assessment.is_some_and(|of| of.verdict == Verdict::Converged))
            && error > UNRESOLVED * spread(1.0)
            && spread(1.0) > NO_CLOSER * spread(FARTHER);
        let of_search = if is_extreme { SHORT_OF_THE_EDGE * spread(1.0).max(0.0) } else { 0.0 };
        LocalError { error: error.max(of_overshoot) + of_search, has_a_limit: !is_singular }
    }

    /// Elsewhere, tiles that have not converged may only be too coarse for a singularity nearby.
    fn is_at_a_corner(&self, model: &Model) -> bool {
        if let Some(mesh) = model.problem.domain.mesh() {
            return mesh.is_on_an_edge(mesh.place_of(&self.place));
        }
        let is_an_end = |(span, at): (&Interval, &f64)| [span.low, span.high].contains(at);
        let mut patches = model.patches().iter();
        patches.any(|patch| patch.bounds.iter().zip(&self.place).all(is_an_end))
    }

    /// What short waves in its tile would do, each as large as the model's largest error.
    fn by_waves(&self, model: &Model, widths: &[f64], largest_errors: &[f64]) -> f64 {
        let graph = model.problem.graph();
        let terms = graph.derivatives_in(&[self.body]);
        let slopes = terms.iter().map(|&(of, by)| graph.partial(self.body, Leaf::Unknown(of, by)));
        let place = Points::new(self.place.len(), self.place.clone());
        let slopes = Field::columns(&model, &Vec::from_iter(slopes), &place).concat();
        let each = terms.iter().zip(slopes).map(|(&(unknown, derivative), slope)| {
            let waves: f64 =
                derivative.axes().map(|axis| RADIANS_IN_A_TILE / widths[axis]).product();
            slope.abs() * waves * largest_errors[unknown.position()]
        });
        each.sum()
    }

    /// Near a singular corner, one network's residual hardly counts. The value is then no better than the equations hold round it.
    fn by_residual(&self, model: &Model, whole: &[f64]) -> f64 {
        let graph = model.problem.graph();
        let multiples = Vec::from_iter((1..=DECADES).map(|decade| libm::exp10(f64::from(-decade))));
        let points = self.neighbours(model, whole, &multiples);
        let size = |values: Vec<f64>| {
            root_mean_square(values.into_iter().filter(|value| value.is_finite()))
        };
        let share = |&residual: &Expr| {
            let roots = [residual, graph.size_of_terms(residual)];
            let mut sizes = Field::columns(&model, &roots, &points).into_iter().map(size);
            // Where all the terms vanish, as in `u_xx = 0`, the residual is the only one.
            sizes
                .next()
                .zip(sizes.next())
                .map(|(left, terms)| left / terms)
                .filter(|&share| share < 0.1)
        };
        let place = Points::new(self.place.len(), self.place.clone());
        let worst = model.problem.residuals.iter().filter_map(share).fold(0.0, f64::max);
        4.0 * worst * Field::values(&model, self.body, &place)[0].abs()
    }
}
