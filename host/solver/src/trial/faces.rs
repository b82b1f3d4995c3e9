//! Distances from the faces of the box, and values on them.

use hcpinn_problem::expr::Expr;
use hcpinn_problem::{Face, Problem};

/// How far a point is from each end of an axis, as a fraction of its length. Each is exactly 0 at
/// its own end, and exactly 1 at the other.
#[derive(Clone, Copy)]
pub(super) struct Fractions {
    pub from_low: Expr,
    pub from_high: Expr,
}

impl Fractions {
    pub fn of(problem: &Problem, index: usize) -> Self {
        let graph = problem.graph();
        let axis = &problem.domain.axes[index];
        let x = graph.input(index);
        let length = graph.constant(axis.length());
        Self {
            from_low: graph.div(graph.sub(x, graph.constant(axis.low)), length),
            from_high: graph.div(graph.sub(graph.constant(axis.high), x), length),
        }
    }
}

/// How far a point is from a face, as a fraction of that axis.
pub(super) fn away_from(problem: &Problem, face: Face) -> Expr {
    let fractions = Fractions::of(problem, face.axis);
    if face.is_high { fractions.from_high } else { fractions.from_low }
}

/// A function's values on a face.
pub(super) fn on_face(problem: &Problem, function: Expr, face: Face) -> Expr {
    problem.graph().restrict(function, face.axis, problem.domain.position(face))
}
