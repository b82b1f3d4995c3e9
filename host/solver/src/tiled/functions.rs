//! The range of an unknown function's arguments, and its values there.

use hcpinn_model::Model;
use hcpinn_problem::expr::{Interval, Leaf};
use hcpinn_problem::points::Points;
use hcpinn_problem::{UnknownFunction, sampling};

use crate::{Band, Field, Measure, Measured};

/// Along each argument, by the number of those.
const GRID: [usize; 2] = [101, 21];

/// The model's fitted values, with a new range for each function of an unknown whose range no longer suits that. Such
/// a function starts again from a constant.
pub fn with_ranges(model: &Model, measurements: &[Measured], is_first: bool) -> Option<Vec<f64>> {
    let problem = &model.problem;
    let graph = problem.graph();
    let mut fitted = problem.fitted_values();
    for function in &problem.functions {
        for (index, &(_, argument)) in function
            .arguments
            .iter()
            .enumerate()
            .filter(|(_, (_, argument))| !graph.is_known(*argument))
        {
            let measured =
                measurements.iter().filter(|measured| graph.unknown(measured.unknown) == argument);
            let values = Field::values(&model, argument, &sampling::spanning(&problem.domain));
            let needed =
                Interval::of(values.into_iter().chain(measured.flat_map(Measured::values)));
            let range = function.range(index, &fitted);
            let gap = (needed.low - range.low).abs().max((needed.high - range.high).abs());
            if is_first || gap > 0.15 * range.width() {
                function.set_range(index, needed, &mut fitted);
                fitted[function.amounts()][1..].fill(0.0);
            }
        }
    }
    (fitted != problem.fitted_values()).then_some(fitted)
}

/// `standard_errors` is given the derivatives of each value by all the model's fitted values.
pub fn band(
    model: &Model,
    function: &UnknownFunction,
    standard_errors: impl Fn(&[Vec<f64>]) -> Vec<f64>,
) -> Band {
    let graph = model.problem.graph();
    let fitted = model.problem.fitted_values();
    let count = function.arguments.len();
    let along = GRID[count - 1];
    let points = Points::from_fn(count, along.pow(count as u32), |index, argument| {
        let range = function.range(argument, &fitted);
        range.low
            + range.width() * (index / along.pow(argument as u32) % along) as f64
                / (along - 1) as f64
    });
    let body = graph.with_dummies(function.body, &graph.coordinates(count));
    let slopes =
        Vec::from_iter((0..fitted.len()).map(|index| graph.partial(body, Leaf::Fitted(index))));
    let gradients = graph.compile(&slopes, &graph.coordinates(count)).evaluate(&points);
    let errors =
        standard_errors(&Vec::from_iter(gradients.chunks(fitted.len()).map(<[f64]>::to_vec)));
    Band {
        name: function.name.value.clone(),
        arguments: function.arguments.iter().map(|(name, _)| name.clone()).collect(),
        values: graph
            .values(body, &points)
            .into_iter()
            .zip(errors)
            .map(|(value, error)| Measure { value, error })
            .collect(),
        points,
    }
}
