//! An unknown function, with its band.

use hcpinn_problem::expr::Interval;
use hcpinn_solver::Band;

use super::frame::PlotAxis;
use super::heat_map::HeatMap;
use super::page::Figure;
use super::plot::Plot;
use super::scale::Scale;

pub fn band(band: &Band) -> Vec<Figure> {
    let Band { name, arguments, points, values } = band;
    if let [argument] = &arguments[..] {
        let curve = |errors: f64| {
            points
                .iter()
                .zip(values)
                .map(move |(point, estimate)| (point[0], estimate.value + errors * estimate.error))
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
        map(name.clone(), values.iter().map(|estimate| estimate.value).collect()),
        map(
            format!("standard error of {name}"),
            values.iter().map(|estimate| estimate.error).collect(),
        ),
    ]
}
