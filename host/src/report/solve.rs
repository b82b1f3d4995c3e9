//! The report of `solve`.

use hcpinn_algebra::statistics::extent;
use hcpinn_model::{VerdictWords, residual_names};
use hcpinn_problem::expr::Expr;
use hcpinn_problem::format::{exact, rounded};
use hcpinn_problem::ids::{EquationId, Id, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, Condition, Problem, Role, Site};
use hcpinn_solver::train::{Measured, Probe, Record, Solution, Trained};
use hcpinn_solver::trial::Trial;

use super::frame::PlotAxis;
use super::heat_map::HeatMap;
use super::page::{Figure, Page};
use super::plot::Plot;
use super::scale::Scale;

const LINE_POINTS: usize = 600;
const DATA_DOTS: usize = 1000;
const MAP_CELLS: usize = 96;
const SLICE_CELLS: usize = 56;
/// Where the third coordinate is cut. Any further ones are held at their middle.
const SLICES: [f64; 3] = [0.25, 0.5, 0.75];

/// A trained model's rows of figures, under their headings.
pub struct Pictures([(&'static str, Vec<Vec<Figure>>); 3]);

impl Pictures {
    pub fn of(problem: &Problem, trial: &Trial, trained: &Trained) -> Self {
        let probe = Probe::new(problem, trial, &trained.networks, &trained.weights);
        let solution = problem.unknowns().ids().flat_map(|unknown| {
            let shown = quantities(problem, unknown);
            match problem.domain.axes.as_slice() {
                [axis] => vec![line_plots(probe, axis, unknown, &shown)],
                [_, _] => vec![heat_maps(probe, &shown, MAP_CELLS, 0.0)],
                _ => SLICES.map(|cut| heat_maps(probe, &shown, SLICE_CELLS, cut)).into(),
            }
        });
        let data = trained.measurements.iter().map(|measured| data_plots(probe, measured).into());
        Self([
            ("Solution", solution.collect()),
            ("Data", data.collect()),
            ("Training", vec![vec![loss_curve(&trained.history)]]),
        ])
    }
}

pub fn solve_report(
    title: &str,
    problem: &Problem,
    solution: &Solution,
    pictures: Pictures,
) -> String {
    let judgement = &solution.judgement;
    let mut page = Page::new(title);
    page.paragraph(
        judgement.verdict.name(),
        &format!("{}: {}", judgement.verdict.name(), judgement.verdict.meaning()),
    );
    page.code(&statement(problem));
    page.facts(&solution.facts());
    solution.warnings().for_each(|warning| page.paragraph("note", &format!("Warning: {warning}.")));
    judgement
        .advice
        .iter()
        .for_each(|advice| page.paragraph("note", &format!("What to try: {advice}.")));

    for (heading, rows) in pictures.0.into_iter().filter(|(_, rows)| !rows.is_empty()) {
        page.heading(heading);
        rows.into_iter().for_each(|row| page.figures(row));
    }
    page.finish()
}

pub(super) fn statement(problem: &Problem) -> String {
    let range = |axis: &Axis| {
        let note = if axis.role == Role::Periodic { " (periodic)" } else { "" };
        format!("{} in [{}, {}]{note}", axis.name, exact(axis.low), exact(axis.high))
    };
    let written =
        Vec::from_iter(problem.conditions.iter().filter(|condition| !condition.is_implied));
    // One relation on many edges of a polygon is said once.
    let is_alike = |a: &&Condition, b: &&Condition| {
        a.text.value == b.text.value
            && matches!((&a.site, &b.site), (Site::Border(_), Site::Border(_)))
    };
    let conditions = written.chunk_by(is_alike).flat_map(|run| match run.len() {
        ..=2 => run
            .iter()
            .map(|condition| condition.describe(&problem.domain).replace('`', ""))
            .collect(),
        count => vec![format!("{} on {count} borders", run[0].text.value.trim())],
    });
    let equations = problem.equations.iter().map(|equation| equation.value.trim().to_owned());
    let lines = [
        Vec::from_iter(problem.domain.axes.iter().map(range)).join(", "),
        Vec::from_iter(conditions).join(";  "),
    ];
    Vec::from_iter(equations.chain(lines)).join("\n")
}

/// Captions, and the expressions that they belong to.
type Shown = (Vec<String>, Vec<Expr>);

/// An unknown, the residual of the equation in the same place and, where there is an exact solution, the error.
fn quantities(problem: &Problem, unknown: UnknownId) -> Shown {
    let graph = problem.graph();
    let name = &problem.unknowns()[unknown];
    let error = problem.exact[unknown]
        .map(|exact| (format!("error, {name} − exact"), graph.sub(graph.unknown(unknown), exact)));
    // The equation that stands in the same place is shown beside it.
    let place = unknown.position();
    let residual = (
        residual_names(problem)[place].replace('_', " "),
        problem.residuals[EquationId::at(place)],
    );
    [(format!("solution {name}"), graph.unknown(unknown)), residual]
        .into_iter()
        .chain(error)
        .unzip()
}

/// The model against the measurements, and what it misses them by over time, or else the first coordinate.
fn data_plots(probe: Probe, Measured { unknown, points }: &Measured) -> [Figure; 2] {
    let domain = &probe.problem.domain;
    let name = &probe.problem.unknowns()[*unknown];
    let points = points.filter(|index| index % points.count().div_ceil(DATA_DOTS) == 0);
    let found = probe.values(probe.problem.graph().unknown(*unknown), &points);
    let pairs = || {
        points.iter().zip(&found).map(|(point, &found)| (point, point[domain.dimension()], found))
    };
    let (low, high) = extent(pairs().map(|pair| pair.1));
    let axis = domain.time().unwrap_or(0);
    [
        Plot::new(format!("{name}, model against data"), "measured", "")
            .dots("", pairs().map(|(_, measured, found)| (measured, found)))
            .dashed("equal", [(low, low), (high, high)])
            .draw(),
        Plot::new(format!("misfit, {name} − measured"), &domain.axes[axis].name, "")
            .dots("", pairs().map(|(point, measured, found)| (point[axis], found - measured)))
            .draw(),
    ]
}

fn line_plots(
    probe: Probe,
    axis: &Axis,
    unknown: UnknownId,
    (captions, expressions): &Shown,
) -> Vec<Figure> {
    let points =
        Points::from_fn(1, LINE_POINTS + 1, |index, _| axis.at(index as f64 / LINE_POINTS as f64));
    let along = |values: Vec<f64>| {
        points.iter().map(|x| x[0]).zip(probe.problem.domain.blank_outside(&points, values))
    };
    let mut exact = probe.problem.exact[unknown].map(|exact| probe.values(exact, &points));
    let plots = captions.iter().cloned().zip(probe.columns(expressions, &points)).map(
        |(caption, values)| {
            let plot = Plot::new(caption, &axis.name, "").line("network", along(values));
            exact
                .take()
                .into_iter()
                .fold(plot, |plot, exact| plot.dashed("exact", along(exact)))
                .draw()
        },
    );
    plots.collect()
}

/// Maps over the first two coordinates, taking time and then the ranged parameters last.
fn heat_maps(probe: Probe, (captions, expressions): &Shown, cells: usize, cut: f64) -> Vec<Figure> {
    let axes = &probe.problem.domain.axes;
    let mut order: Vec<usize> = (0..axes.len()).collect();
    order.sort_by_key(|&axis| (axes[axis].role == Role::Parameter, axes[axis].is_time()));
    let points = Points::from_fn(axes.len(), cells * cells, |index, axis| {
        axes[axis].at(match order.iter().position(|&other| other == axis) {
            Some(0) => ((index % cells) as f64 + 0.5) / cells as f64,
            Some(1) => ((index / cells) as f64 + 0.5) / cells as f64,
            Some(2) => cut,
            _ => 0.5,
        })
    });
    let held: String = order[2..]
        .iter()
        .map(|&axis| format!(", {} = {}", axes[axis].name, rounded(points.point(0)[axis], 6)))
        .collect();
    let plot_axis = |axis: usize| {
        PlotAxis::new(&axes[axis].name, Scale::linear(axes[axis].low, axes[axis].high))
    };

    let maps = captions.iter().cloned().zip(probe.columns(expressions, &points)).enumerate().map(
        |(index, (caption, values))| {
            HeatMap {
                x: plot_axis(order[0]),
                y: plot_axis(order[1]),
                values: &probe.problem.domain.blank_outside(&points, values),
                columns: cells,
                is_signed: index > 0,
            }
            .draw(caption + &held)
        },
    );
    maps.collect()
}

fn loss_curve(history: &[Record]) -> Figure {
    let series = |value: fn(&Record) -> Option<f64>| {
        history
            .iter()
            .enumerate()
            .filter_map(move |(iteration, record)| Some((iteration as f64, value(record)?)))
    };
    let change = |index: usize| {
        let before = history[index.saturating_sub(1)];
        let now = history[index];
        match now.method {
            _ if now.time_window < before.time_window
                && before.time_window == history[0].time_window =>
            {
                Some("time windows")
            }
            _ if now.weights != before.weights => Some("neurons"),
            _ if now.points != before.points => Some("points"),
            Some(method) if index == 0 || before.method != now.method => Some(method.name()),
            _ => None,
        }
    };
    let stages = (0..history.len())
        .filter_map(|index| Some((index.saturating_sub(1) as f64, change(index)?)));
    stages
        .fold(Plot::new("loss curve", "iteration", "").log_y(true).wide(), |plot, (at, name)| {
            plot.mark(at, name)
        })
        .line("loss", series(|record| Some(record.loss)))
        .line("held-out residual", series(|record| record.holdout_residual))
        .draw()
}
