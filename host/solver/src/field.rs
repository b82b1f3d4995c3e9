//! A solution that expressions can be evaluated in, whatever it is made of.

use hcpinn_core::Math;
use hcpinn_model::{Columns, Model};
use hcpinn_problem::Problem;
use hcpinn_problem::expr::Expr;
use hcpinn_problem::points::Points;

pub trait Field {
    fn problem(&self) -> &Problem;

    /// A column of values for each expression. A point may have more numbers than the problem has inputs.
    fn columns(&self, expressions: &[Expr], points: &Points) -> Vec<Vec<f64>>;

    fn values(&self, expression: Expr, points: &Points) -> Vec<f64> {
        self.columns(&[expression], points).swap_remove(0)
    }
}

impl Field for &Model {
    fn problem(&self) -> &Problem {
        &self.problem
    }

    fn columns(&self, expressions: &[Expr], points: &Points) -> Vec<Vec<f64>> {
        let points =
            Points::from_fn(self.problem.domain.dimension(), points.count(), |index, axis| {
                points.point(index)[axis]
            });
        let rows = Columns::<f64>::compile(self, self.problem.graph(), expressions, Math::Exact)
            .evaluate(&points);
        (0..expressions.len())
            .map(|column| rows.iter().skip(column).step_by(expressions.len()).copied().collect())
            .collect()
    }
}
