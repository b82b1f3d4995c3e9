//! A quantity as curves: one, a family, or against another.

use std::slice;

use hcpinn_algebra::statistics::extent;
use hcpinn_problem::points::Points;

use super::interfaces;
use super::page::Figure;
use super::plot::{Curve, Plot};
use super::quantity::Quantity;

/// The shares of the whole change at which a family has its members. They are uneven, so that
/// those of something that repeats or is symmetric do not lie on each other.
const MEMBERS: [f64; 6] = [0.0, 0.16, 0.34, 0.54, 0.76, 1.0];
/// Curves share a plot if their ranges are within this factor of the whole.
const MOST_UNLIKE: f64 = 30.0;
/// Curves that are closer than this, beside the whole, hide each other.
const HIDDEN: f64 = 1e-3;

pub fn trace(quantity: &Quantity, line: &Points, axis: usize) -> Curve {
    let mut values = quantity.values(line);
    if quantity.keeps_to_shape() {
        values = quantity.domain().blank_outside(line, values);
    }
    line.iter().map(|point| point[axis]).zip(values).collect()
}

/// With the interfaces marked. `shown` is its own axis, and any that its curves differ along.
fn empty_plot(quantity: &Quantity, caption: &str, lines: &[Points], shown: &[usize]) -> Plot {
    let axis = &quantity.domain().axes[shown[0]];
    let marks = interfaces::crossings(&quantity.model.problem, lines, shown[0], &shown[1..]);
    let note = match () {
        _ if marks.is_empty() => "",
        _ if axis.is_spatial() => ", with the interfaces",
        _ => ", with the switches",
    };
    let plot =
        Plot::new(format!("{caption}{}{note}", quantity.describe_held(shown)), &axis.name, "")
            .log_x(quantity.first_decade.is_some());
    marks.into_iter().fold(plot, |plot, place| plot.mark(place, ""))
}

pub fn single(quantity: &Quantity, axis: usize) -> Figure {
    let line = quantity.line_along(axis);
    let plot = empty_plot(quantity, &quantity.name, slice::from_ref(&line), &[axis])
        .line("model", trace(quantity, &line, axis));
    let exact =
        quantity.exact.map(|root| trace(&Quantity { root, ..quantity.clone() }, &line, axis));
    exact.into_iter().fold(plot, |plot, exact| plot.dashed("exact", exact)).draw()
}

/// A curve along one input for each of several values of another.
pub fn family(quantity: &Quantity, axis: usize, varied: usize) -> Figure {
    let domain = quantity.domain();
    let line = quantity.line_along(axis);
    let caption = match &domain.axes[varied] {
        range if range.is_time() => format!("{} at several times", quantity.name),
        range if range.is_spatial() => format!("{} at several places", quantity.name),
        range => format!("{} for several {}", quantity.name, range.name),
    };
    let values = quantity.telling_values(varied, &MEMBERS).into_iter();
    let lines = Vec::from_iter(values.map(|value| line.clone().with_coordinate(varied, value)));
    let traces = Vec::from_iter(lines.iter().map(|line| trace(quantity, line, axis)));
    let gap = HIDDEN * height(&traces);
    let mut members = Vec::<(String, Curve)>::new();
    // A line may miss the shape.
    for (line, curve) in
        lines.iter().zip(traces).filter(|(_, curve)| curve.iter().any(|point| point.1.is_finite()))
    {
        let name = domain.describe_along(line.point(0), |input| input == varied);
        let hides =
            |other: &[(f64, f64)]| curve.iter().zip(other).all(|(a, b)| (a.1 - b.1).abs() <= gap);
        match members.iter_mut().find(|member| hides(&member.1)) {
            Some(member) => member.0 += &format!(", {name}"),
            None => members.push((name, curve)),
        }
    }
    empty_plot(quantity, &caption, &lines, &[axis, varied]).family(members).draw()
}

fn height(traces: &[Curve]) -> f64 {
    let (low, high) = extent(traces.iter().flatten().map(|point| point.1));
    high - low
}

/// Whether one plot would flatten none of them.
pub fn are_alike(traces: &[Curve]) -> bool {
    traces.chunks(1).all(|curve| MOST_UNLIKE * height(curve) >= height(traces))
}

/// All in one plot, unless that would flatten some of them.
pub fn together(quantities: &[Quantity], axis: usize) -> Option<Figure> {
    let line = quantities[0].line_along(axis);
    let traces = Vec::from_iter(quantities.iter().map(|quantity| trace(quantity, &line, axis)));
    if !are_alike(&traces) {
        return None;
    }
    let names = Vec::from_iter(quantities.iter().map(|quantity| quantity.name.as_str()));
    let plot = empty_plot(&quantities[0], &names.join(", "), &[line], &[axis]);
    Some(plot.each(Plot::line, names.into_iter().zip(traces)).draw())
}

pub fn phase_portrait(across: &Quantity, up: &Quantity, time: usize) -> Figure {
    let line = across.line_along(time);
    let path = Vec::from_iter(across.values(&line).into_iter().zip(up.values(&line)));
    let start = across.domain().describe_along(line.point(0), |axis| axis == time);
    Plot::new(format!("phase portrait{}", across.describe_held(&[time])), &across.name, &up.name)
        .line("", path.iter().copied())
        .dots(&start, [path[0]])
        .draw()
}
