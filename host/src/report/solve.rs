//! The report of `solve`.

use super::frame::PlotAxis;
use super::heat_map::HeatMap;
use super::page::{Figure, Page};
use super::plot::Plot;
use super::scale::Scale;
use crate::expr::Expr;
use crate::format::{exact, rounded};
use crate::points::Points;
use crate::problem::{Axis, Problem};
use crate::train::{Probe, Record, Solution};
use crate::trial::Trial;

const LINE_POINTS: usize = 600;
const MAP_CELLS: usize = 96;
const SLICE_CELLS: usize = 56;
/// Where the third coordinate is cut. Any further ones are held at their middle.
const SLICES: [f64; 3] = [0.25, 0.5, 0.75];

pub fn solve_report(title: &str, problem: &Problem, trial: &Trial, solution: &Solution) -> String {
    let (trained, judgement) = (&solution.trained, &solution.judgement);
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

    page.heading("Solution");
    let probe = Probe::new(problem, trial, &trained.architecture, &trained.weights);
    match problem.domain.axes.as_slice() {
        [axis] => page.figures(line_plots(probe, axis)),
        [_, _] => page.figures(heat_maps(probe, MAP_CELLS, 0.0)),
        _ => SLICES.into_iter().for_each(|cut| page.figures(heat_maps(probe, SLICE_CELLS, cut))),
    }
    page.heading("Training");
    page.figures([loss_curve(&trained.history)]);
    page.finish()
}

pub(super) fn statement(problem: &Problem) -> String {
    let ranges = problem
        .domain
        .axes
        .iter()
        .map(|axis| format!("{} in [{}, {}]", axis.name, exact(axis.low), exact(axis.high)));
    let conditions = problem
        .conditions
        .iter()
        .map(|condition| condition.describe(&problem.domain).replace('`', ""));
    let lines = [
        problem.equation.value.trim().to_owned(),
        ranges.collect::<Vec<_>>().join(", "),
        conditions.collect::<Vec<_>>().join(";  "),
    ];
    lines.join("\n")
}

/// The solution, the residual and, where there is an exact solution, the error.
fn quantities(problem: &Problem) -> (Vec<String>, Vec<Expr>) {
    let (graph, name) = (problem.graph(), problem.scope.unknown());
    let error = problem
        .exact
        .map(|exact| (format!("error, {name} − exact"), graph.sub(graph.unknown(), exact)));
    [(format!("solution {name}"), graph.unknown()), ("residual".to_owned(), problem.residual)]
        .into_iter()
        .chain(error)
        .unzip()
}

fn line_plots(probe: Probe, axis: &Axis) -> Vec<Figure> {
    let points =
        Points::from_fn(1, LINE_POINTS + 1, |index, _| axis.at(index as f64 / LINE_POINTS as f64));
    let along = |values: Vec<f64>| points.iter().map(|x| x[0]).zip(values);
    let (captions, expressions) = quantities(probe.problem);
    let mut exact = probe.problem.exact.map(|exact| probe.problem.graph().values(exact, &points));
    let plots =
        captions.into_iter().zip(probe.columns(&expressions, &points)).map(|(caption, values)| {
            let plot = Plot::new(caption, &axis.name, "").line("network", along(values));
            exact
                .take()
                .into_iter()
                .fold(plot, |plot, exact| plot.dashed("exact", along(exact)))
                .draw()
        });
    plots.collect()
}

/// Maps over the first two coordinates, taking time last.
fn heat_maps(probe: Probe, cells: usize, cut: f64) -> Vec<Figure> {
    let axes = &probe.problem.domain.axes;
    let mut order: Vec<usize> = (0..axes.len()).collect();
    order.sort_by_key(|&axis| axes[axis].is_time());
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
    let (captions, expressions) = quantities(probe.problem);
    let maps = captions.into_iter().zip(probe.columns(&expressions, &points)).enumerate().map(
        |(index, (caption, values))| {
            HeatMap {
                x: plot_axis(order[0]),
                y: plot_axis(order[1]),
                values: &values,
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
    let starts_stage =
        |&index: &usize| index == 0 || history[index].method != history[index - 1].method;
    let stages = (0..history.len())
        .filter(starts_stage)
        .filter_map(|index| Some((index.saturating_sub(1) as f64, history[index].method?.name())));
    stages
        .fold(Plot::new("loss curve", "iteration", "").log_y(true).wide(), |plot, (at, name)| {
            plot.mark(at, name)
        })
        .line("loss", series(|record| Some(record.loss)))
        .line("held-out residual", series(|record| record.holdout_residual))
        .draw()
}
