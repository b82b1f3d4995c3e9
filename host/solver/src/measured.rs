//! The data that a solution is fitted to.

use hcpinn_algebra::spread;
use hcpinn_problem::expr::{Expr, Graph};
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::points::Points;

use crate::Field;

/// The measurements of one unknown.
#[derive(Clone)]
pub struct Measured {
    pub unknown: UnknownId,
    /// Each with its value as one more coordinate.
    pub points: Points,
}

impl Measured {
    pub fn values(&self) -> impl Iterator<Item = f64> + Clone {
        self.points.iter().map(|point| point[point.len() - 1])
    }

    /// The unknown less the measured value, at `points`.
    pub fn misfit(&self, graph: &Graph) -> Expr {
        graph.sub(graph.unknown(self.unknown), graph.input(self.points.dimension() - 1))
    }

    /// The same as numbers.
    pub fn misfits(&self, field: &dyn Field) -> Vec<f64> {
        let found = field.values(field.problem().graph().unknown(self.unknown), &self.points);
        found.into_iter().zip(self.values()).map(|(found, measured)| found - measured).collect()
    }

    /// How much the values vary, or else how large they are.
    pub fn spread(&self) -> f64 {
        let spread = spread(self.values());
        if spread > 0.0 { spread } else { 1.0 }
    }
}
