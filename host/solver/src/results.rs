//! What a user asked of a solution, each with an estimate of its error.

use hcpinn_core::{Math, Unary};
use hcpinn_model::{Columns, Model};
use hcpinn_problem::expr::{Expr, Leaf};
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::points::Points;
use hcpinn_problem::sampling;

use crate::Field;

/// An output whose error is above this share of it earns a warning.
const ROUGH: f64 = 1e-3;
/// The radians of the waves that stand for a network's error, across each range. Its slope is then overstated if anything.
const RADIANS: f64 = 60.0;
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
    pub eigenvalues: Vec<Measure>,
    pub functions: Vec<Band>,
}

impl Results {
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.outputs.iter().filter_map(|(name, Measure { value, error })| match () {
            _ if !value.is_finite() => Some(format!("the output `{name}` has no finite value")),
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

/// A second, finer solution shows each one's error. With none, that is what errors of the model's own size could do.
pub fn outputs(model: &Model, second: Option<&Model>) -> Vec<(String, Measure)> {
    let found = scalar_outputs(model);
    let checked = second.map_or_else(
        || values(model, &scalars(model), true),
        |second| values(second, &scalars(second), true),
    );
    let [mean_error, largest_error] = model
        .assessment
        .map_or([f64::INFINITY; 2], |own| [own.estimated_error, own.estimated_max_error]);
    let more = match second {
        // The two can agree by chance.
        Some(_) => Vec::from_iter(found.iter().map(|value| 0.1 * value.abs() * mean_error)),
        None => responses(model, &scalars(model), &sampling::centre(&model.problem.domain))
            .into_iter()
            .map(|response| response * largest_error)
            .collect(),
    };
    let each = model.problem.scalar_outputs().enumerate().map(|(index, (name, _))| {
        let value = found[index];
        let error =
            4.0 * (checked[index] - value).abs() + more[index] + 8.0 * f64::EPSILON * value.abs();
        (name.clone(), Measure { value, error: if error.is_nan() { f64::INFINITY } else { error } })
    });
    each.collect()
}

/// How much each output changes at each point, for a change of the unknowns by their own size: a constant, or a wave.
pub fn responses(model: &Model, outputs: &[Expr], points: &Points) -> Vec<f64> {
    let at_the_points = |roots: &[Expr]| {
        if roots.is_empty() { Vec::new() } else { Field::columns(&model, roots, points).concat() }
    };
    let found = at_the_points(outputs);
    let problem = &model.problem;
    let graph = problem.graph();
    let mut responses = vec![0.0; found.len()];
    for unknown in problem.unknowns().ids().filter(|_| !found.is_empty()) {
        let spread = Field::values(
            &model,
            graph.unknown(unknown),
            &sampling::held_out(&problem.domain, 256),
        );
        let size = spread.into_iter().map(f64::abs).fold(0.0, f64::max);
        let turns = problem
            .domain
            .axes
            .iter()
            .enumerate()
            .map(|(axis, range)| graph.scale(RADIANS / range.length(), graph.input(axis)));
        let phase = graph.sum(turns);
        for shape in
            [graph.constant(1.0), graph.unary(Unary::Sin, phase), graph.unary(Unary::Cos, phase)]
        {
            let roots =
                Vec::from_iter(outputs.iter().map(|&root| {
                    disturbed(model, root, unknown, graph.scale(SMALL * size, shape))
                }));
            for ((response, new), old) in
                responses.iter_mut().zip(at_the_points(&roots)).zip(&found)
            {
                *response = libm::hypot(*response, (new - old) / SMALL);
            }
        }
    }
    responses
}

fn disturbed(model: &Model, root: Expr, unknown: UnknownId, change: Expr) -> Expr {
    let graph = model.problem.graph();
    graph.substitute_throughout(root, &|leaf| match leaf {
        Leaf::Unknown(own, derivative) if own == unknown => {
            Some(graph.add(graph.leaf(leaf), graph.derivative(change, derivative)))
        }
        _ => None,
    })
}
