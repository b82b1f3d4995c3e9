//! Warns where a solution needs a table, or itself, past the end of its range.

use hcpinn_problem::expr::{Expr, Interval, Leaf, Line};
use hcpinn_problem::format::rounded;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Role, sampling};

use crate::Field;

pub fn warnings(field: &dyn Field) -> Vec<String> {
    let problem = field.problem();
    let domain = &problem.domain;
    if problem.scope.tables().next().is_none()
        && problem.graph().nonlocals_in(&problem.relations()).is_empty()
    {
        return Vec::new();
    }
    let everywhere = sampling::spanning(domain);
    let inside = problem.residuals.iter().chain(problem.outputs.iter().map(|output| &output.1));
    let on_sites =
        problem.conditions.iter().map(|set| (set.mismatch, sampling::on_site(domain, &set.site)));
    let mut warnings = Vec::new();
    for (root, points) in inside.map(|&root| (root, everywhere.clone())).chain(on_sites) {
        for (subject, warning) in
            of_tables(field, root, &points).into_iter().chain(of_unknowns(field, root, &points))
        {
            if warnings.iter().all(|(earlier, _)| *earlier != subject) {
                warnings.push((subject, warning));
            }
        }
    }
    warnings.into_iter().map(|found| found.1).collect()
}

fn at_its_limits(line: &Line) -> Vec<Expr> {
    line.limits.into()
}

/// Each with the name of its table.
fn of_tables(field: &dyn Field, root: Expr, points: &Points) -> Vec<(String, String)> {
    let problem = field.problem();
    let graph = problem.graph();
    let of_table = |(name, table): (&str, &hcpinn_problem::expr::Tabulated)| {
        let arguments = |part| {
            let is_checked = |argument: &Expr| {
                part == root && graph.is_known(*argument) && problem.relations().contains(&root)
            };
            table
                .arguments_in(graph, &[part])
                .into_iter()
                .filter(|own| !is_checked(own))
                .map(|own| vec![own])
                .collect()
        };
        let needed = graph
            .gathered(root, &arguments, &at_its_limits)
            .into_iter()
            .flat_map(|own| field.values(own[0], points));
        let worst = needed
            .filter(|&value| table.excess(value) > 0.0)
            .max_by(|a, b| table.excess(*a).total_cmp(&table.excess(*b)))?;
        let range = table.describe_range();
        Some((
            name.to_owned(),
            format!(
                "the table `{name}` runs {range}, but is needed at {}; past its end it holds the end value",
                rounded(worst, 6)
            ),
        ))
    };
    problem.scope.tables().filter_map(of_table).collect()
}

/// Each with the name of its axis. An `if` may keep a value from counting.
fn of_unknowns(field: &dyn Field, root: Expr, points: &Points) -> Vec<(String, String)> {
    let problem = field.problem();
    let graph = problem.graph();
    let coordinates = problem.domain.coordinates();
    let mut found = Vec::new();
    for (leaf, _) in graph.nonlocals_in(&[root]) {
        let [with, without] = [f64::NAN, 0.61].map(|own| {
            let stand_in = |other| {
                let value = if graph.leaf(other) == leaf { own } else { 0.61 };
                matches!(other, Leaf::Unknown(..) | Leaf::Nonlocal(_))
                    .then(|| graph.constant(value))
            };
            graph.values(graph.substitute(root, stand_in), points)
        });
        let counting = points.filter(|index| with[index].is_nan() && !without[index].is_nan());
        for (place, axis) in graph
            .reads(leaf, coordinates, &at_its_limits)
            .iter()
            .flat_map(|read| read.iter().zip(&problem.domain.axes))
        {
            let Interval { low, high } = Interval::of(graph.values(*place, &counting));
            let outside = [low, high]
                .into_iter()
                .find(|&end| low <= high && !axis.contains(end) && axis.role != Role::Periodic);
            found.extend(outside.map(|end| {
                let warning = format!("an unknown is needed at {} = {}, outside the domain; there it counts as holding its value at the end", axis.name, rounded(end, 6));
                (axis.name.clone(), warning)
            }));
        }
    }
    found
}
