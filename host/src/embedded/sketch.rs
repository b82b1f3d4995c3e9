//! A page for a model that was read from its file, which holds too little for the report of `solve`.

use hcpinn_model::{Model, VerdictWords};
use hcpinn_problem::Axis;
use hcpinn_problem::error::Result;
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::points::Points;
use hcpinn_solver::{Field, stored};

use crate::report::{Figure, Page, Plot};

const STEPS: usize = 400;
/// Where the second input is held, in shares of its range. Any further ones are at their middle.
const CUTS: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

pub fn sketch(title: &str, model: &Model) -> Result<String> {
    let verdict = stored::assessment(model)?.verdict;
    let mut page = Page::new(title);
    page.paragraph(verdict.name(), &format!("{}: {}", verdict.name(), verdict.meaning()));
    page.figures(model.problem.unknowns().ids().map(|unknown| profiles(model, unknown)));
    Ok(page.finish())
}

/// An unknown along the first input, at several values of the second.
fn profiles(model: &Model, unknown: UnknownId) -> Figure {
    let domain = &model.problem.domain;
    let axes = &domain.axes;
    let held = |axis: usize, share: f64| {
        let named = |axis: &Axis| format!("{} = {}", axis.name, rounded(axis.at(share), 4));
        axes.get(axis).map(named)
    };
    let name = model.problem.unknowns()[unknown].clone();
    let caption = [name].into_iter().chain((2..).map_while(|axis| held(axis, 0.5)));
    let mut plot = Plot::new(Vec::from_iter(caption).join(", "), &axes[0].name, "").wide();
    for &cut in if axes.len() > 1 { &CUTS[..] } else { &CUTS[..1] } {
        let points = Points::from_fn(axes.len(), STEPS + 1, |step, axis| {
            axes[axis].at(match axis {
                0 => step as f64 / STEPS as f64,
                1 => cut,
                _ => 0.5,
            })
        });
        let values = model.values(model.problem.graph().unknown(unknown), &points);
        let curve = points.iter().map(|point| point[0]).zip(domain.blank_outside(&points, values));
        plot = plot.line(&held(1, cut).unwrap_or_default(), curve);
    }
    plot.draw()
}
