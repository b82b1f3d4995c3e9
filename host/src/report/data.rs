//! Measurements with the fit through them, and what it misses them by.

use std::collections::{BTreeMap, BTreeSet};

use hcpinn_algebra::statistics::extent;
use hcpinn_model::Model;
use hcpinn_problem::points::Points;
use hcpinn_solver::Measured;

use super::curves::trace;
use super::page::Figure;
use super::plot::Plot;
use super::quantity::Quantity;

const MOST_DOTS: usize = 1000;
const MOST_SERIES: usize = 6;
/// With fewer points to a series than this, on average, the data are scattered.
const SHORTEST_SERIES: usize = 3;

/// A measurement: where it was taken, its value, and the model's.
struct Reading<'a> {
    point: &'a [f64],
    measured: f64,
    found: f64,
}

pub fn plots(model: &Model, Measured { unknown, points }: &Measured) -> [Figure; 2] {
    let problem = &model.problem;
    let domain = &problem.domain;
    let name = &problem.unknowns()[*unknown];
    let quantity = Quantity::new(model, name, problem.graph().unknown(*unknown));
    let readings =
        Vec::from_iter(points.iter().zip(quantity.values(points)).map(|(row, found)| {
            let (point, measured) = row.split_at(domain.dimension());
            Reading { point, measured: measured[0], found }
        }));
    let axis = abscissa(points, domain.time());
    let axis_name = &domain.axes[axis].name;
    let misfit = |reading: &&Reading| (reading.point[axis], reading.found - reading.measured);
    let zero = <[f64; 2]>::from(extent(readings.iter().map(|reading| reading.point[axis])))
        .map(|end| (end, 0.0));
    let mut misfits = Plot::new(format!("residuals, {name} − measured"), axis_name, "");

    let all = series(&readings, axis);
    if all.len() > 1 && readings.len() < SHORTEST_SERIES * all.len() {
        let shown = thinned(readings.iter().collect(), MOST_DOTS);
        let (low, high) = extent(shown.iter().map(|reading| reading.measured));
        let fit = Plot::new(format!("{name}, model against data"), "measured", "")
            .dots("", shown.iter().map(|reading| (reading.measured, reading.found)))
            .guide([(low, low), (high, high)]);
        return [fit, misfits.dots("", shown.iter().map(misfit)).guide(zero)].map(Plot::draw);
    }
    let count = all.len();
    let shown = thinned(all, MOST_SERIES);
    let part = if shown.len() < count {
        format!(", in {} of {count} series", shown.len())
    } else {
        String::new()
    };
    let mut fit = Plot::new(format!("{name}, the data and the fit{part}"), axis_name, "");
    let dots = MOST_DOTS / shown.len().max(1);
    for series in shown.into_iter().map(|series| thinned(series, dots)) {
        let label = domain.describe_along(series[0].point, |other| other != axis);
        let line = Quantity { held: series[0].point.to_vec(), ..quantity.clone() }.line_along(axis);
        fit = fit
            .line(&label, trace(&quantity, &line, axis))
            .beads(series.iter().map(|reading| (reading.point[axis], reading.measured)));
        misfits = misfits.dots(&label, series.iter().map(misfit));
    }
    [fit, misfits.guide(zero)].map(Plot::draw)
}

/// The input that takes the most values: time for a few thermometers, and space for a few scans.
fn abscissa(points: &Points, time: Option<usize>) -> usize {
    let distinct =
        |axis: usize| BTreeSet::from_iter(points.iter().map(|row| row[axis].to_bits())).len();
    let inputs = (0..points.dimension() - 1).rev();
    inputs.max_by_key(|&axis| (distinct(axis), Some(axis) == time)).unwrap_or(0)
}

/// Those that differ only along the axis, in the order of the file.
fn series<'a>(readings: &'a [Reading], axis: usize) -> Vec<Vec<&'a Reading<'a>>> {
    let mut places = BTreeMap::new();
    let mut all = Vec::<Vec<_>>::new();
    for reading in readings {
        let mut key =
            Vec::from_iter(reading.point.iter().map(|coordinate| (coordinate + 0.0).to_bits()));
        key.remove(axis);
        let place = *places.entry(key).or_insert(all.len());
        all.resize_with(all.len().max(place + 1), Vec::new);
        all[place].push(reading);
    }
    all
}

fn thinned<T>(all: Vec<T>, most: usize) -> Vec<T> {
    let step = all.len().div_ceil(most).max(1);
    all.into_iter().step_by(step).collect()
}
