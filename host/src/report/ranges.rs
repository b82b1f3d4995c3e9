//! Each output against each of its ranges, and which of those matter most.

use hcpinn_model::Model;
use hcpinn_problem::expr::{Expr, Interval};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Role, sampling};
use hcpinn_solver::Field;

use super::page::Page;
use super::plot::{Curve, Plot};
use crate::files;

/// The points of a curve, in a model of designs and in any other, where each takes a solution.
const POINTS_OF_DESIGNS: usize = 81;
const POINTS: usize = 17;
const ROWS_OF_A_TABLE: usize = 200;

/// With the other ranges in their middles.
fn along(model: &Model, root: Expr, input: usize) -> Curve {
    let domain = &model.problem.domain;
    let count = if model.problem.designs.is_some() { POINTS_OF_DESIGNS } else { POINTS };
    let centre = sampling::centre(domain);
    let points = Points::from_fn(domain.dimension(), count, |row, axis| match axis == input {
        true => domain.axes[axis].at(row as f64 / (count - 1) as f64),
        false => centre.point(0)[axis],
    });
    points.iter().map(|point| point[input]).zip(model.values(root, &points)).collect()
}

/// For each output that depends on ranges alone. With only one, a model that has a field draws it among its outputs.
pub fn add_to(page: &mut Page, model: &Model) {
    let (problem, axes) = (&model.problem, &model.problem.domain.axes);
    for (name, root) in &problem.outputs {
        let inputs = problem.inputs_of(*root);
        if inputs.len() < 1 + usize::from(problem.designs.is_none())
            || inputs.iter().any(|&input| axes[input].role != Role::Parameter)
        {
            continue;
        }
        let width = |curve: &Curve| {
            Interval::of(curve.iter().map(|point| point.1).filter(|value| value.is_finite()))
                .width()
                .max(0.0)
        };
        let mut curves = Vec::from_iter(
            inputs.iter().map(|&input| (&axes[input].name, along(model, *root, input))),
        );
        curves.sort_by(|a, b| width(&b.1).total_cmp(&width(&a.1)));
        page.heading(&format!("{name} over the ranges"));
        if curves.len() > 1 {
            page.paragraph("plain", "The ranges are in the order of how far each moves it, with the others in their middles.");
            page.facts(&Vec::from_iter(curves.iter().map(|(range, curve)| {
                (
                    range.as_str(),
                    format!("moves it by {}", hcpinn_problem::format::rounded(width(curve), 3)),
                )
            })));
        }
        page.figures(curves.into_iter().map(|(range, curve)| {
            Plot::new(format!("{name} against {range}"), range, "").line("", curve).draw()
        }));
    }
}

/// The outputs of a model of many designs, at designs that are spread over the ranges.
pub fn table_of_designs(model: &Model) -> Vec<u8> {
    let (domain, first) = (&model.problem.domain, model.problem.domain.coordinates());
    let (names, roots): (Vec<_>, Vec<_>) =
        model.problem.outputs.iter().map(|(name, root)| (name.as_str(), *root)).unzip();
    let points = sampling::held_out(domain, ROWS_OF_A_TABLE);
    if roots.is_empty() {
        return files::header(domain.names().into_iter().skip(first));
    }
    let columns = model.columns(&roots, &points);
    let designs = Points::from_fn(domain.dimension() - first, points.count(), |row, axis| {
        points.point(row)[first + axis]
    });
    let values = Vec::from_iter(
        (0..points.count()).flat_map(|row| columns.iter().map(move |column| column[row])),
    );
    [
        files::header(domain.names().into_iter().skip(first).chain(names)),
        files::rows(&designs, &values),
    ]
    .concat()
}
