//! Expressions in a solution on tiles.

use std::sync::Arc;

use hcpinn_problem::Problem;
use hcpinn_problem::expr::{Derivative, Expr, Graph, Leaf, Program};
use hcpinn_problem::points::Points;
use rayon::prelude::*;

use super::{Jets, Tiled};

const POINTS_PER_TASK: usize = 256;

pub struct TiledColumns {
    tiled: Arc<Tiled>,
    jets: Jets,
    /// From a row of the jets.
    columns: Program,
}

impl TiledColumns {
    /// `graph` is the problem's, or a copy that has grown.
    pub fn new(problem: &Problem, tiled: &Arc<Tiled>, graph: &Graph, roots: &[Expr]) -> Self {
        let inputs = problem.domain.dimension();
        let held = graph.derivatives_in(roots);
        // On an interface, `k*u_x` must take both factors from one side, whichever that is.
        let has_slope =
            |root| graph.derivatives_in(&[root]).iter().any(|found| found.1 != Derivative::Value);
        let roots = Vec::from_iter(
            roots
                .iter()
                .map(|&root| if has_slope(root) { graph.one_sided(root, inputs) } else { root }),
        );
        let leaves = held
            .iter()
            .map(|&(unknown, derivative)| graph.leaf(Leaf::Unknown(unknown, derivative)));
        let columns = graph.compile(
            &roots,
            &Vec::from_iter(graph.coordinates(2 * inputs).into_iter().chain(leaves)),
        );
        Self { tiled: tiled.clone(), jets: Jets::new(problem, held), columns }
    }

    /// Point by point.
    pub fn evaluate(&self, points: &Points) -> Vec<f64> {
        let part = |first: usize| {
            self.columns.evaluate(&self.jets.rows(
                &self.tiled,
                &points.part(first..points.count().min(first + POINTS_PER_TASK)),
            ))
        };
        (0..points.count()).into_par_iter().step_by(POINTS_PER_TASK).flat_map_iter(part).collect()
    }
}
