//! Pictures of what a problem asked for: its modes, its outputs and its unknown functions.

use hcpinn_model::Model;
use hcpinn_problem::Role;
use hcpinn_problem::expr::{Expr, Interval};
use hcpinn_problem::format::rounded;
use hcpinn_problem::points::Points;
use hcpinn_solver::{Band, Field};

use super::frame::PlotAxis;
use super::heat_map::HeatMap;
use super::page::Figure;
use super::plot::Plot;
use super::scale::Scale;

/// Along a line, and along each side of a map; by how many integrals lie within each other.
const POINTS: [[usize; 2]; 3] = [[400, 80], [200, 32], [24, 6]];
/// Not the middle, where many modes have a node.
const HELD_AT: f64 = 0.4;
const IN_A_ROW: usize = 3;

fn in_rows(figures: impl Iterator<Item = Figure>) -> Vec<Vec<Figure>> {
    let mut figures = figures.peekable();
    std::iter::from_fn(|| {
        figures.peek().is_some().then(|| figures.by_ref().take(IN_A_ROW).collect())
    })
    .collect()
}

pub fn modes(model: &Model) -> Vec<Vec<Figure>> {
    let problem = &model.problem;
    let name = problem.modes.as_ref().map_or("", |modes| &modes.name.value);
    in_rows((0..model.modes.len()).filter_map(|index| Some((index, model.mode(index)?))).flat_map(
        |(index, mode)| {
            let eigenvalue = rounded(mode.modes[0].eigenvalue, 6);
            problem.unknowns().entries().filter_map(move |(unknown, own)| {
                let caption = format!("mode {}, {name} = {eigenvalue}: {own}", index + 1);
                picture(&&mode, caption, mode.problem.graph().unknown(unknown), true)
            })
        },
    ))
}

/// Those that depend on some input.
pub fn outputs(field: &dyn Field) -> Vec<Vec<Figure>> {
    in_rows(
        field
            .problem()
            .outputs
            .iter()
            .filter_map(|(name, root)| picture(field, name.clone(), *root, false)),
    )
}

/// Over the first one or two inputs that it depends on, taking time and then the ranged parameters last.
fn picture(field: &dyn Field, caption: String, root: Expr, is_signed: bool) -> Option<Figure> {
    let problem = field.problem();
    let axes = &problem.domain.axes;
    let mut inputs = problem.inputs_of(root);
    inputs.sort_by_key(|&axis| (axes[axis].role == Role::Parameter, axes[axis].is_time()));
    let first = *inputs.first()?;
    let second = inputs.get(1).copied();
    let along =
        POINTS[problem.graph().nesting(root).min(POINTS.len() - 1)][usize::from(second.is_some())];
    let points = Points::from_fn(axes.len(), along * second.map_or(1, |_| along), |index, axis| {
        axes[axis].at(match second {
            None if axis == first => index as f64 / (along - 1) as f64,
            Some(_) if axis == first => ((index % along) as f64 + 0.5) / along as f64,
            Some(second) if axis == second => ((index / along) as f64 + 0.5) / along as f64,
            _ => HELD_AT,
        })
    });
    let mut values = field.values(root, &points);
    if problem
        .domain
        .shape
        .as_ref()
        .is_some_and(|shape| shape.axes.iter().all(|axis| inputs.contains(axis)))
    {
        values = problem.domain.blank_outside(&points, values);
    }
    let held = inputs
        .iter()
        .skip(2)
        .map(|&axis| format!(", {} = {}", axes[axis].name, rounded(points.point(0)[axis], 6)));
    let caption = caption + &String::from_iter(held);
    let plot_axis = |axis: usize| {
        PlotAxis::new(&axes[axis].name, Scale::linear(axes[axis].low, axes[axis].high))
    };
    Some(match second {
        None => Plot::new(caption, &axes[first].name, "")
            .line("", points.iter().map(|point| point[first]).zip(values))
            .draw(),
        Some(second) => HeatMap {
            x: plot_axis(first),
            y: plot_axis(second),
            values: &values,
            columns: along,
            is_signed,
            outlines: &[],
        }
        .draw(caption),
    })
}

pub fn band(band: &Band) -> Vec<Figure> {
    let Band { name, arguments, points, values } = band;
    if let [argument] = &arguments[..] {
        let curve = |errors: f64| {
            points
                .iter()
                .zip(values)
                .map(move |(point, own)| (point[0], own.value + errors * own.error))
        };
        let plot =
            Plot::new(format!("{name}, with two standard errors on either side"), argument, "");
        return vec![plot.line("", curve(0.0)).echo(curve(2.0)).echo(curve(-2.0)).draw()];
    }
    let plot_axis = |index: usize| {
        let range = Interval::of(points.iter().map(|point| point[index]));
        PlotAxis::new(&arguments[index], Scale::linear(range.low, range.high))
    };
    let map = |caption: String, values: Vec<f64>| {
        HeatMap {
            x: plot_axis(0),
            y: plot_axis(1),
            values: &values,
            columns: values.len().isqrt(),
            is_signed: false,
            outlines: &[],
        }
        .draw(caption)
    };
    vec![
        map(name.clone(), values.iter().map(|own| own.value).collect()),
        map(format!("standard error of {name}"), values.iter().map(|own| own.error).collect()),
    ]
}
