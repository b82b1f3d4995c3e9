//! What a user asked of a solution, each with an estimate of its error.

mod at_points;
mod extremes;
mod optima;

pub use optima::optima_at_ends;

use std::cell::LazyCell;

use hcpinn_core::{Math, Unary};
use hcpinn_model::{Columns, Model, Verdict};
use hcpinn_problem::expr::{Expr, Interval, Leaf, Node};
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, Domain, sampling};

use crate::Field;
use at_points::PointValue;
use extremes::{Extreme, Pinned};

/// An output whose error is above this share of it earns a warning.
const ROUGH: f64 = 1e-3;
/// The radians of the waves that stand for a network's error, across each range. Its slope is then overstated if anything.
const RADIANS: f64 = 60.0;
/// On tiles, the largest error is itself a difference of two solutions, at only a few values of the ranges.
const MARGIN_IN_A_FAMILY: f64 = 10.0;
/// Those of waves that stand for the solution itself, which show how large an output would naturally be.
const FEW_RADIANS: f64 = 2.0;
/// In a solution that has converged, an output that is in doubt by this share of itself and of that size does not.
const UNSETTLED: f64 = 0.02;
/// What varies by less than this share of that size may be rounding.
const NOISE: f64 = 1e-4;
/// A maximum that is within this share of the box from a notch lies at it.
const BESIDE: f64 = 1e-3;
/// A search finds a maximum to this share of it.
const SEARCHED: f64 = 1e-10;
/// Each side of a contact is read a little way off it, which changes an output by up to this share.
const BESIDE_A_CONTACT: f64 = 3e-10;
/// Their size, at which an output answers linearly.
const SMALL: f64 = 1e-9;

#[derive(Clone, Copy)]
pub struct Measure {
    pub value: f64,
    /// Absolute; infinite where nothing bounds it.
    pub error: f64,
}

impl Measure {
    /// One that is zero to many digits is known well enough.
    pub fn is_rough(self) -> bool {
        self.error > ROUGH * self.value.abs() && self.error < 0.3 * self.value.abs()
    }
}

/// An unknown function, on a grid of its arguments.
#[derive(Clone)]
pub struct Band {
    pub name: String,
    pub arguments: Vec<String>,
    pub points: Points,
    /// With their standard errors.
    pub values: Vec<Measure>,
}

#[derive(Default)]
pub struct Results {
    /// Those that depend on no input.
    pub outputs: Vec<(String, Measure)>,
    /// Those of them that have no value to converge to, and so are NaN, each with the reason.
    pub unsettled: Vec<(String, String)>,
    /// Those of them that rest on one maximum or minimum, each with the inputs at which that lies.
    pub places: Vec<(String, Vec<f64>)>,
    /// For each of them, the points at which it reads the solution, with the places of its maxima.
    pub(crate) read_at: Vec<Vec<Vec<f64>>>,
    pub eigenvalues: Vec<Measure>,
    pub functions: Vec<Band>,
}

impl Results {
    /// Where those outputs read the solution that `is_wanting` picks.
    pub(crate) fn places_read_by(
        &self,
        is_wanting: impl Fn(&str, Measure) -> bool,
    ) -> Vec<Vec<f64>> {
        let each = self.outputs.iter().zip(&self.read_at);
        each.filter(|((name, measure), _)| is_wanting(name, *measure))
            .flat_map(|(_, places)| places.clone())
            .collect()
    }

    /// " at x = 0.5, y = 1", or nothing.
    pub fn describe_place(&self, output: &str, domain: &Domain) -> String {
        let place = self.places.iter().find(|found| found.0 == output);
        place.map_or(String::new(), |(_, place)| format!(" at {}", describe(domain, place)))
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.outputs.iter().filter_map(|(name, measure @ Measure { value, error })| match () {
            _ if !value.is_finite() => {
                let reason = self.unsettled.iter().find(|found| found.0 == *name);
                Some(match reason {
                    Some((_, reason)) => {
                        format!("the output `{name}` has no value to converge to: {reason}")
                    }
                    None => format!("the output `{name}` has no finite value"),
                })
            }
            _ if measure.is_rough() => Some(format!(
                "the output `{name}` is known only to {} of itself",
                rounded(error / value.abs(), 1)
            )),
            _ => None,
        })
    }
}

fn describe(domain: &Domain, place: &[f64]) -> String {
    domain.describe_along(place, |axis| domain.axes[axis].is_spatial())
}

fn values(model: &Model, roots: &[Expr], is_check: bool) -> Vec<f64> {
    if roots.is_empty() {
        return Vec::new();
    }
    let mut columns = Columns::<f64>::compile(model, model.problem.graph(), roots, Math::Exact);
    columns.is_check = is_check;
    columns.evaluate(&sampling::centre(&model.problem.domain))
}

fn scalars(model: &Model) -> Vec<Expr> {
    model.problem.scalar_outputs().map(|output| output.1).collect()
}

pub fn scalar_outputs(model: &Model) -> Vec<f64> {
    values(model, &scalars(model), false)
}

/// A second, finer solution shows each one's error, but for the relative error that is `unseen` by both.
/// With none, that is what errors of the model's own size could do.
pub fn outputs(model: &Model, second: Option<&Model>, unseen: f64) -> Results {
    let pinned = Vec::from_iter(scalars(model).into_iter().map(|root| Pinned::new(model, root)));
    let roots = Vec::from_iter(pinned.iter().map(|output| output.root));
    let found = values(model, &roots, false);
    let checked = second.map_or_else(
        || values(model, &roots, true),
        |second| values(second, &scalars(second), true),
    );
    let [mean_error, largest_error] = model
        .assessment
        .map_or([f64::INFINITY; 2], |found| [found.estimated_error, found.estimated_max_error]);
    let centre = sampling::centre(&model.problem.domain);
    let margin = if model.tiled().is_some() { MARGIN_IN_A_FAMILY } else { 1.0 };
    let as_waves = if second.is_some() { unseen } else { margin * largest_error };
    let responses =
        if as_waves > 0.0 { responses(model, &roots, &centre) } else { vec![0.0; roots.len()] };
    let natural = LazyCell::new(|| responses_to_waves(model, &roots, &centre, FEW_RADIANS));
    let unknowns = model.problem.unknowns().ids().filter(|_| !roots.is_empty());
    let extents = Vec::from_iter(unknowns.map(|unknown| extent(model, unknown)));
    let largest_errors =
        Vec::from_iter(extents.iter().map(|(_, scale)| margin * scale * largest_error));
    let has_an_offset = extents.iter().any(|(largest, scale)| *largest > 2.0 * scale);
    let has_converged = model.assessment.is_some_and(|found| found.verdict == Verdict::Converged);
    let mut results = Results::default();
    for (index, (name, root)) in model.problem.scalar_outputs().enumerate() {
        let least_share = if model.problem.scope.reads_a_contact(*root) {
            BESIDE_A_CONTACT
        } else {
            8.0 * f64::EPSILON
        };
        let value = found[index];
        let difference = 4.0 * (checked[index] - value).abs();
        let place = place_of(model, &pinned[index]);
        let (at_points, mut reason) = match mean_error.is_finite() {
            true => {
                error_at_points(model, second, &pinned[index], &largest_errors, &|| natural[index])
            }
            false => (0.0, None),
        };
        if has_converged
            && difference > UNSETTLED * value.abs()
            && difference > UNSETTLED * natural[index]
        {
            reason.get_or_insert_with(|| match &place {
                Some(place) => singular_at(model, place, true),
                None => "it changes with every finer solution, as a total does that takes in a singular corner".into(),
            });
        }
        // The two solutions can agree by chance.
        let size = if has_an_offset { value.abs().min(natural[index]) } else { value.abs() };
        let by_chance = if second.is_some() { 0.1 * size * mean_error } else { 0.0 };
        // No error stays as large all the way to infinity as a wave does.
        let is_unbounded = model.problem.is_unbounded() && second.is_some();
        let response = if is_unbounded {
            responses[index].min(RADIANS * value.abs())
        } else {
            responses[index]
        };
        let shifts = extents
            .iter()
            .map(|(largest, scale)| scale * mean_error + 4.0 * f64::EPSILON * largest);
        let thrown = thrown_by(model, roots[index], value, shifts);
        let error = difference.max(at_points).max(thrown)
            + by_chance
            + response * as_waves
            + least_share * value.abs();
        let measure = match reason {
            Some(_) => Measure { value: f64::NAN, error: f64::INFINITY },
            None => Measure { value, error: if error.is_nan() { f64::INFINITY } else { error } },
        };
        results.outputs.push((name.clone(), measure));
        results
            .read_at
            .push(PointValue::all_in(model, roots[index]).into_iter().map(|it| it.place).collect());
        results.places.extend(place.map(|place| (name.clone(), place)));
        results.unsettled.extend(reason.map(|reason| (name.clone(), reason)));
    }
    results
}

/// How far an output that switches on the solution moves, if an unknown is off by its shift. Two solutions can rest on the same side
/// of a switch, as they do under an ideal thermostat.
fn thrown_by(model: &Model, root: Expr, value: f64, shifts: impl Iterator<Item = f64>) -> f64 {
    let graph = model.problem.graph();
    let levels = graph.jumps_in(&graph.with_bodies(&[root]));
    let read = graph.derivatives_in(&graph.with_bodies(&levels));
    let each = model.problem.unknowns().ids().zip(shifts);
    let counted = each
        .filter(|(unknown, shift)| shift.is_finite() && read.iter().any(|term| term.0 == *unknown));
    let roots = counted.flat_map(|(unknown, shift)| {
        [-shift, shift].map(|by| disturbed(model, root, unknown, graph.constant(by)))
    });
    values(model, &Vec::from_iter(roots), false)
        .iter()
        .map(|it| (it - value).abs())
        .fold(0.0, f64::max)
}

fn slope(model: &Model, root: Expr, term: Expr) -> f64 {
    let graph = model.problem.graph();
    let Node::Leaf(leaf) = graph.node(term) else { return f64::from(root == term) };
    values(model, &[graph.partial(root, leaf)], false)[0]
}

/// That of the one maximum that an output rests on. Of several surfaces that tie, the first counts.
fn place_of(model: &Model, output: &Pinned) -> Option<Vec<f64>> {
    let is_counted = |extreme: &&Extreme| {
        output.extremes.len() == 1 || slope(model, output.root, extreme.term) != 0.0
    };
    let counted = Vec::from_iter(output.extremes.iter().filter(is_counted));
    let found = values(model, &Vec::from_iter(counted.iter().map(|extreme| extreme.term)), false);
    let first = counted.first().filter(|_| found.iter().all(|&value| value == found[0]))?;
    // A search stops just short of the box's ends.
    let snapped = |(axis, &at): (&Axis, &f64)| {
        let mut ends = [axis.low, axis.high].into_iter();
        ends.find(|end| (end - at).abs() < 1e-8 * axis.length()).unwrap_or(at)
    };
    Some(model.problem.domain.axes.iter().zip(&first.place).map(snapped).collect())
}

fn singular_at(model: &Model, place: &[f64], is_extreme: bool) -> String {
    let domain = &model.problem.domain;
    match is_extreme {
        true => format!(
            "the solution is singular at {}. Round that corner, or leave it out, as in `maximum(E, x > 0.1)`",
            describe(domain, place)
        ),
        false => format!(
            "the solution is singular at {}. Take it a little way off, or round that corner",
            domain.describe_point(place)
        ),
    }
}

/// What the values that an output takes at points add to its error, and why it has no value, if one of them has none.
fn error_at_points(
    model: &Model,
    second: Option<&Model>,
    output: &Pinned,
    largest_errors: &[f64],
    natural_size: &dyn Fn() -> f64,
) -> (f64, Option<String>) {
    let graph = model.problem.graph();
    let (mut total, mut reason) = (0.0, None);
    for term in PointValue::all_in(model, output.root) {
        let leaf = graph.leaf(term.leaf);
        let is_extreme = output.extremes.iter().any(|extreme| extreme.term == leaf);
        let weight = slope(model, output.root, leaf).abs();
        if is_extreme && weight == 0.0 {
            continue;
        }
        let local = term.error(model, second, largest_errors, is_extreme);
        let error = local.error * weight;
        total += error;
        let size = LazyCell::new(|| weight * values(model, &[leaf], false)[0].abs());
        if is_extreme {
            total += SEARCHED * *size;
        }
        let is_an_unsure_slope =
            is_extreme && graph.highest_order(leaf) > 0 && error > NOISE * *size;
        if let Some(notch) = is_an_unsure_slope.then(|| notch_at(model, &term.place)).flatten() {
            reason = Some(singular_at(model, &notch, is_extreme));
        } else if !local.has_a_limit && error > NOISE * natural_size() {
            reason = Some(singular_at(model, &term.place, is_extreme));
        }
    }
    (total, reason)
}

/// The sharp inner corner at a place, or just beside it, where a tile's polynomial may peak instead.
fn notch_at(model: &Model, place: &[f64]) -> Option<Vec<f64>> {
    let domain = &model.problem.domain;
    if let Some(mesh) = domain.mesh() {
        let notch = mesh.notch_near(mesh.place_of(place), BESIDE * mesh.bounds.diagonal());
        return notch.map(|notch| notch[..mesh.dimension].to_vec());
    }
    let corners = model.patches().iter().filter_map(|patch| {
        let each = || patch.bounds.iter().zip(place).zip(&domain.axes);
        let ends = Vec::from_iter(each().map(|((span, at), axis)| {
            [span.low, span.high].into_iter().find(|end| (end - at).abs() < BESIDE * axis.length())
        }));
        let is_corner = ends.len() == place.len() && ends.iter().flatten().count() >= 2;
        is_corner.then(|| ends.iter().zip(place).map(|(end, &at)| end.unwrap_or(at)).collect())
    });
    std::iter::once(place.to_vec()).chain(corners).find(|corner| domain.is_reentrant(corner))
}

/// An unknown's largest value, and the smaller of that and its range.
fn extent(model: &Model, unknown: UnknownId) -> (f64, f64) {
    let points = sampling::held_out(&model.problem.domain, 256);
    let span = Interval::of(Field::values(&model, model.problem.graph().unknown(unknown), &points));
    let largest = span.high.max(-span.low);
    (largest, span.error_scale(largest))
}

/// How much each output changes at each point, for a change of the unknowns by what their errors count against: a constant, or a wave.
pub fn responses(model: &Model, outputs: &[Expr], points: &Points) -> Vec<f64> {
    responses_to_waves(model, outputs, points, RADIANS)
}

fn responses_to_waves(model: &Model, outputs: &[Expr], points: &Points, radians: f64) -> Vec<f64> {
    let at_the_points = |roots: &[Expr]| Field::columns(&model, roots, points).concat();
    let found = at_the_points(outputs);
    let problem = &model.problem;
    let graph = problem.graph();
    let mut responses = vec![0.0; found.len()];
    for unknown in problem.unknowns().ids().filter(|_| !found.is_empty()) {
        let (size, scale) = extent(model, unknown);
        for shape in [graph.constant(1.0)].into_iter().chain(waves(model, radians)) {
            let roots =
                Vec::from_iter(outputs.iter().map(|&root| {
                    disturbed(model, root, unknown, graph.scale(SMALL * size, shape))
                }));
            let share = if size > 0.0 { scale / size } else { 0.0 };
            for ((response, new), old) in
                responses.iter_mut().zip(at_the_points(&roots)).zip(&found)
            {
                *response = libm::hypot(*response, share * (new - old) / SMALL);
            }
        }
    }
    responses
}

/// A sine and a cosine across all the ranges. Beside a sum of fields, each is such a sum too, so that a scan through time stays quick.
fn waves(model: &Model, radians: f64) -> [Expr; 2] {
    let (graph, domain) = (model.problem.graph(), &model.problem.domain);
    let time = domain.time().filter(|_| model.tiled().is_some_and(|it| it.separated.is_some()));
    let turn = |axis: usize| graph.scale(radians / domain.axes[axis].length(), graph.input(axis));
    let both = |phase| [Unary::Sin, Unary::Cos].map(|function| graph.unary(function, phase));
    let [sin, cos] =
        both(graph.sum((0..domain.dimension()).filter(|&it| Some(it) != time).map(turn)));
    time.map(turn).map(both).map_or([sin, cos], |[sin_t, cos_t]| {
        [
            graph.add(graph.mul(sin, cos_t), graph.mul(cos, sin_t)),
            graph.sub(graph.mul(cos, cos_t), graph.mul(sin, sin_t)),
        ]
    })
}

fn disturbed(model: &Model, root: Expr, unknown: UnknownId, change: Expr) -> Expr {
    let graph = model.problem.graph();
    graph.substitute_throughout(root, &|leaf| match leaf {
        Leaf::Unknown(held, derivative) if held == unknown => {
            Some(graph.add(graph.leaf(leaf), graph.derivative(change, derivative)))
        }
        _ => None,
    })
}
