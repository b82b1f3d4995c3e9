//! One expression in a model's solution, ready for any number of points.

use hcpinn_core::Outside;
use hcpinn_model::{Admitted, Model};
use hcpinn_problem::error::{Result, Text};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Domain, sampling};
use hcpinn_solver::AnyColumns;

use super::guarded;
use crate::threads::cores;

/// For fewer points, one more thread takes longer to start than it saves.
const POINTS_PER_THREAD: usize = 1024;

pub struct Column {
    /// For each input: if the column does not depend on it, a value that may stand in for it.
    pub stand_ins: Vec<Option<f64>>,
    /// One, or those of a real and an imaginary part.
    pub names: Vec<String>,
    compiled: AnyColumns,
    domain: Domain,
}

impl Column {
    pub(super) fn new(model: &Model, expression: &str) -> Result<Self> {
        let text = Text::standalone("column", expression.trim());
        let (compiled, problem) = (AnyColumns::new(model, &[text])?, model.problem.clone());
        let is_spare = |input: usize| !compiled.needs[input];
        let centre = sampling::centre(&problem.domain);
        let stand_ins = centre.point(0).iter().enumerate();
        let stand_ins = stand_ins.map(|(input, &value)| is_spare(input).then_some(value)).collect();
        let mut domain = problem.domain;
        // A stand-in may lie in a hole, where it does no harm.
        domain.shape = domain.shape.filter(|shape| !shape.axes.iter().copied().any(is_spare));
        Ok(Self { stand_ins, names: compiled.names.clone(), compiled, domain })
    }

    /// The values point by point, and a warning each for the first point that is outside the domain,
    /// and for the first value that is not finite.
    pub fn evaluate(
        &self,
        points: &Points,
        outside: Outside,
        threads: Option<usize>,
    ) -> Result<(Vec<f64>, [Option<String>; 2])> {
        let useful = points.count().div_ceil(POINTS_PER_THREAD);
        let threads = if useful > 1 { useful.min(threads.unwrap_or_else(cores)) } else { 1 };
        guarded(Some(threads), || {
            let admitted = Admitted::new(&self.domain, points, outside);
            let values = admitted.blanked(self.compiled.evaluate(&admitted.points));
            let warnings = [
                admitted.warning(&self.domain, points, outside).or(self
                    .compiled
                    .doubt
                    .get()
                    .cloned()),
                admitted.not_finite(&self.domain, &self.names, &values),
            ];
            Ok((values, warnings))
        })
    }
}
