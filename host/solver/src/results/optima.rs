//! Says when an optimum along a range lies on its end.

use hcpinn_model::Model;
use hcpinn_problem::expr::{Leaf, Over, Sought};
use hcpinn_problem::format::exact;
use hcpinn_problem::{Role, sampling};

use crate::Field;

/// So many values of the other ranges are tried, where that takes no solution; and else so many.
const TRIED: [usize; 2] = [64, 6];
const AT_AN_END: f64 = 1e-6;

pub fn optima_at_ends(model: &Model) -> Vec<String> {
    let (problem, graph) = (&model.problem, model.problem.graph());
    let warning = |(name, root): &(String, _)| {
        graph.nonlocals_in(&[*root]).into_iter().find_map(|(leaf, nonlocal)| {
            let Over::Scan(line, Sought::PlaceOfLargest) = nonlocal.over else { return None };
            let Leaf::Input(along) = line.variable else { return None };
            let (axis, is_a_number) = (Some(&problem.domain.axes[along]).filter(|axis| axis.role == Role::Parameter)?, problem.inputs_of(leaf).is_empty());
            let points = sampling::held_out(&problem.domain, if is_a_number { 1 } else { TRIED[usize::from(problem.designs.is_none())] });
            let found = model.values(leaf, &points);
            let end = [axis.low, axis.high].into_iter().find(|end| found.iter().any(|at| (at - end).abs() <= AT_AN_END * axis.length()))?;
            let when = if is_a_number { "" } else { " for some values of the other inputs" };
            Some(format!("the optimum in `{name}` lies on the end of its range{when}, at {} = {}, so a better one may lie beyond", axis.name, exact(end)))
        })
    };
    problem.outputs.iter().filter_map(warning).collect()
}
