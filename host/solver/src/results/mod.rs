//! What a user asked of a solution, each with an estimate of its error.

mod at_points;

use std::cell::LazyCell;

use hcpinn_core::{Math, Unary};
use hcpinn_model::{Columns, Model, Verdict};
use hcpinn_problem::expr::{Expr, Interval, Leaf};
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::points::Points;
use hcpinn_problem::sampling;

use crate::Field;
use at_points::PointValue;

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
/// Their size, at which an output answers linearly.
const SMALL: f64 = 1e-9;

#[derive(Clone, Copy)]
pub struct Measure {
    pub value: f64,
    /// Absolute; infinite where nothing bounds it.
    pub error: f64,
}

/// An unknown function, on a grid of its arguments.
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
    pub eigenvalues: Vec<Measure>,
    pub functions: Vec<Band>,
}

impl Results {
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.outputs.iter().filter_map(|(name, Measure { value, error })| match () {
            _ if !value.is_finite() => {
                let reason = self.unsettled.iter().find(|found| found.0 == *name);
                Some(match reason {
                    Some((_, reason)) => {
                        format!("the output `{name}` has no value to converge to: {reason}")
                    }
                    None => format!("the output `{name}` has no finite value"),
                })
            }
            // One that is zero to many digits is known well enough.
            _ if error.is_finite()
                && *error > ROUGH * value.abs()
                && *error < 0.3 * value.abs() =>
            {
                Some(format!(
                    "the output `{name}` is known only to {} of itself",
                    rounded(error / value.abs(), 1)
                ))
            }
            _ => None,
        })
    }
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
    let roots = scalars(model);
    let found = scalar_outputs(model);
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
        let value = found[index];
        let difference = 4.0 * (checked[index] - value).abs();
        let mut at_points = 0.0;
        let mut reason = None;
        for term in PointValue::all_in(model, *root).into_iter().filter(|_| mean_error.is_finite())
        {
            let local = term.error(model, second, &largest_errors);
            let slope = model.problem.graph().partial(*root, term.leaf);
            let error = local.error * values(model, &[slope], false)[0].abs();
            at_points += error;
            if !local.has_a_limit && error > NOISE * natural[index] {
                let place = model.problem.domain.describe_point(&term.place);
                reason = Some(format!(
                    "the solution is singular at {place}. Take it a little way off, or round that corner"
                ));
            }
        }
        if has_converged
            && difference > UNSETTLED * value.abs()
            && difference > UNSETTLED * natural[index]
        {
            reason.get_or_insert("it changes with every finer solution, as a total does that takes in a singular corner".into());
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
        let error = difference.max(at_points)
            + by_chance
            + response * as_waves
            + 8.0 * f64::EPSILON * value.abs();
        let measure = match reason {
            Some(_) => Measure { value: f64::NAN, error: f64::INFINITY },
            None => Measure { value, error: if error.is_nan() { f64::INFINITY } else { error } },
        };
        results.outputs.push((name.clone(), measure));
        results.unsettled.extend(reason.map(|reason| (name.clone(), reason)));
    }
    results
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
        let turns = problem
            .domain
            .axes
            .iter()
            .enumerate()
            .map(|(axis, range)| graph.scale(radians / range.length(), graph.input(axis)));
        let phase = graph.sum(turns);
        for shape in
            [graph.constant(1.0), graph.unary(Unary::Sin, phase), graph.unary(Unary::Cos, phase)]
        {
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

fn disturbed(model: &Model, root: Expr, unknown: UnknownId, change: Expr) -> Expr {
    let graph = model.problem.graph();
    graph.substitute_throughout(root, &|leaf| match leaf {
        Leaf::Unknown(held, derivative) if held == unknown => {
            Some(graph.add(graph.leaf(leaf), graph.derivative(change, derivative)))
        }
        _ => None,
    })
}
