//! One expression in a model's solution, ready for any number of points.

use hcpinn_model::{Columns, Model};
use hcpinn_problem::error::{Result, Text};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Domain, Role, sampling};

use super::guarded;
use crate::threads::cores;

/// For fewer points, one more thread takes longer to start than it saves.
const POINTS_PER_THREAD: usize = 1024;

pub struct Column {
    /// For each input: if the column does not depend on it, a value that may stand in for it.
    pub stand_ins: Vec<Option<f64>>,
    /// One, or those of a real and an imaginary part.
    pub names: Vec<String>,
    compiled: Columns<f64>,
    domain: Domain,
}

impl Column {
    pub(super) fn new(model: &Model, expression: &str) -> Result<Self> {
        let text = Text::standalone("column", expression.trim());
        let (names, compiled) = Columns::new(model, std::slice::from_ref(&text))?;
        let problem = model.problem.clone();
        // This fails only for `residual` and `exact`, which then need every input.
        let needed = problem.scope.any_expression(&text).ok().map(|root| problem.inputs_of(root));
        let is_spare = |input| needed.as_ref().is_some_and(|needed| !needed.contains(&input));
        let centre = sampling::centre(&problem.domain);
        let stand_ins = centre.point(0).iter().enumerate();
        let stand_ins = stand_ins.map(|(input, &value)| is_spare(input).then_some(value)).collect();
        Ok(Self { stand_ins, names, compiled, domain: problem.domain })
    }

    /// The values point by point, and a warning each for the first point that is outside the domain,
    /// and for the first value that is not finite.
    pub fn evaluate(
        &self,
        points: &Points,
        threads: Option<usize>,
    ) -> Result<(Vec<f64>, [Option<String>; 2])> {
        let useful = points.count().div_ceil(POINTS_PER_THREAD);
        let threads = if useful > 1 { useful.min(threads.unwrap_or_else(cores)) } else { 1 };
        guarded(Some(threads), || {
            let values = self.compiled.evaluate(points);
            let warnings = [self.outside(points), self.not_finite(points, &values)];
            Ok((values, warnings))
        })
    }

    fn outside(&self, points: &Points) -> Option<String> {
        let axes = &self.domain.axes;
        let is_in_box = |point: &[f64]| axes.iter().zip(point).all(|(axis, &x)| axis.contains(x));
        // A stand-in may lie in a hole, where it does no harm.
        let has_place = self.stand_ins.iter().zip(axes).all(|(stand_in, axis)| {
            stand_in.is_none() || axis.is_time() || axis.role == Role::Parameter
        });
        // These two tests are far quicker than a description, and no more lenient.
        let suspects = points.iter().zip(self.domain.in_shape(points));
        let suspects =
            suspects.filter(|&(point, is_in)| !is_in_box(point) || (has_place && !is_in));
        let how =
            suspects.into_iter().find_map(|(point, _)| self.domain.describe_outside(point))?;
        Some(format!("a point lies outside the domain, where the model only extrapolates: {how}"))
    }

    fn not_finite(&self, points: &Points, values: &[f64]) -> Option<String> {
        let index = values.iter().position(|value| !value.is_finite())?;
        let name = &self.names[index % self.names.len()];
        let point = self.domain.describe_point(points.point(index / self.names.len()));
        Some(format!("`{name}` is not finite at {point}, and perhaps elsewhere"))
    }
}
