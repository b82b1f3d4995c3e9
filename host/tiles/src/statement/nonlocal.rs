//! The nonlocal terms of some relations: integrals, and values at other points.

use hcpinn_model::formula::Part;
use hcpinn_model::tiled::{Jets, TileReader};
use hcpinn_problem::Problem;
use hcpinn_problem::expr::{Expr, Line, Over};

use super::start::Evolution;

pub struct NonlocalTerm {
    pub part: Part<TileReader>,
    /// Whether it is an integral over time, whose share from the earlier slabs is settled.
    pub is_a_memory: bool,
    /// Whether it holds no unknown, as the measure that a mean divides by.
    pub is_given: bool,
}

impl NonlocalTerm {
    /// Those in some roots of the `lowered` problem.
    pub fn all_in(
        problem: &Problem,
        lowered: &Problem,
        roots: &[Expr],
        evolution: Option<Evolution>,
    ) -> Vec<Self> {
        let graph = lowered.graph();
        let reader = |terms| TileReader::new(problem, lowered, terms, Jets::uncorrected);
        let each = graph.nonlocals_in(roots).into_iter().map(|(_, nonlocal)| {
            let is_a_memory = match (&nonlocal.over, evolution) {
                (Over::Line(line @ Line { level: None, .. }), Some(Evolution { axis, .. })) => {
                    let reads =
                        graph.reads(nonlocal.body, problem.domain.coordinates(), &|inner| {
                            inner.limits.into()
                        });
                    !reads.is_empty()
                        && reads.iter().all(|read| read[axis] == graph.leaf(line.variable))
                }
                _ => false,
            };
            Self {
                part: Part::new(graph, &problem.domain, &nonlocal, &reader),
                is_a_memory,
                is_given: graph.derivatives_in(&graph.with_bodies(&[nonlocal.body])).is_empty(),
            }
        });
        each.collect()
    }
}
