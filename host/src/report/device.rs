//! A device's courses under signals that are held, and its log with the fit.

use hcpinn_device::courses::{Ranges, excess};
use hcpinn_device::{Equations, Stepping, Watched};
use hcpinn_model::Model;
use hcpinn_problem::format::exact;
use hcpinn_problem::ids::Id;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, Signals};
use hcpinn_solver::Measured;

use super::page::Figure;
use super::plot::{Curve, Plot};
use crate::files;

const TIMES: u32 = 200;
const TOLERANCE: f64 = 1e-7;
/// A longer log is drawn by the least and the largest value in each of so many stretches.
const STRETCHES: usize = 600;

pub struct HeldCourses<'a> {
    signals: &'a Signals,
    axes: &'a [Axis],
    ranges: Ranges,
    equations: Equations,
}

impl<'a> HeldCourses<'a> {
    pub fn of(model: &'a Model) -> Option<Self> {
        let problem = &model.problem;
        Some(Self {
            equations: Equations::new(problem.graph(), model.device()?.reduced.clone()),
            signals: problem.signals.as_ref()?,
            axes: problem.signals_and_tracked().0,
            ranges: Ranges::of_fitted(problem),
        })
    }

    /// Each row is a time and the outputs then, from the start until a limit. They are closer at first, where a surface answers as √t.
    fn course(&self, inputs: &[f64]) -> Vec<(f64, Vec<f64>)> {
        let mut stepping = Stepping::new(&self.equations, inputs, TOLERANCE);
        let lag = |step: u32| self.ranges.span * f64::from(step * step) / f64::from(TIMES * TIMES);
        let row = |step: u32| {
            stepping.hold(inputs, lag(step) - lag(step.saturating_sub(1)))?;
            let Watched { bounded, mut observed } = stepping.watched();
            observed.truncate(self.signals.followed.len());
            (step == 0 || excess(&self.equations.reduced.limits, &bounded) == 0.0)
                .then_some((self.signals.time.low + lag(step), observed))
        };
        (0..=TIMES).map_while(row).collect()
    }

    /// With every signal at the middle of its range.
    pub fn table(&self) -> Vec<u8> {
        let (times, values): (Vec<_>, Vec<_>) =
            self.course(&self.ranges.middles()).into_iter().unzip();
        let names = [&self.signals.time.name].into_iter().chain(&self.signals.followed);
        [
            files::header(names.map(String::as_str)),
            files::rows(&Points::new(1, times), &values.concat()),
        ]
        .concat()
    }

    /// For each output and signal: that at either end of its range and in the middle, with the others in the middle.
    pub fn figures(&self) -> Vec<Figure> {
        let middle = self.course(&self.ranges.middles());
        let mut figures = Vec::new();
        for (signal, axis) in self.axes.iter().enumerate() {
            let [low, high] = [axis.low, axis.high].map(|end| {
                let mut inputs = self.ranges.middles();
                inputs[signal] = end;
                self.course(&inputs)
            });
            let labels =
                [0.0, 0.5, 1.0].map(|share| format!("{} = {}", axis.name, exact(axis.at(share))));
            for (output, name) in self.signals.followed.iter().enumerate() {
                let curves = [&low, &middle, &high]
                    .map(|rows| Curve::from_iter(rows.iter().map(|row| (row.0, row.1[output]))));
                let is_moved = |curve: &Curve| {
                    curve.iter().zip(&curves[1]).any(|(a, b)| (a.1 - b.1).abs() > 1e-6 * b.1.abs())
                };
                if curves.iter().any(is_moved) {
                    let plot = Plot::new(
                        format!("{name} from the start, as {} is held", axis.name),
                        &self.signals.time.name,
                        "",
                    );
                    figures.push(plot.each(Plot::line, labels.iter().zip(curves)).draw());
                }
            }
        }
        figures
    }

    /// Each row of a sensor's has the time, the signals, the model's value and the reading.
    pub fn log(&self, measurements: &[Measured]) -> Vec<Figure> {
        let time = &self.signals.time.name;
        let of_sensor = |Measured { unknown, points }: &Measured| {
            let (name, last) =
                (&self.signals.sensors[unknown.position()].name, points.dimension() - 1);
            let fit = Plot::new(format!("{name}, the log and the fit"), time, "");
            let fit = fit
                .dots("log", thinned(points, |row| row[last]))
                .line("fit", thinned(points, |row| row[last - 1]));
            let misfits = Plot::new(format!("misfit, {name} − log"), time, "");
            let zero = [0, points.count() - 1].map(|row| (points.point(row)[0], 0.0));
            [fit, misfits.dots("", thinned(points, |row| row[last - 1] - row[last])).guide(zero)]
        };
        let of_signals = measurements.iter().take(1).flat_map(|Measured { points, .. }| {
            (1..).zip(self.axes).map(|(column, axis)| {
                Plot::new(format!("{} in the log", axis.name), time, "")
                    .line("", thinned(points, |row| row[column]))
            })
        });
        measurements.iter().flat_map(of_sensor).chain(of_signals).map(Plot::draw).collect()
    }
}

fn thinned(rows: &Points, value: impl Fn(&[f64]) -> f64) -> Curve {
    let all = Vec::from_iter(rows.iter().map(|row| (row[0], value(row))));
    let ends = all.chunks(all.len() / STRETCHES + 1).flat_map(|stretch| {
        let by_value = |a: &usize, b: &usize| stretch[*a].1.total_cmp(&stretch[*b].1);
        let both = (0..stretch.len())
            .min_by(by_value)
            .into_iter()
            .chain((0..stretch.len()).max_by(by_value));
        std::collections::BTreeSet::from_iter(both).into_iter().map(|at| stretch[at])
    });
    ends.collect()
}
