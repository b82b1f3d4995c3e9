//! The report of `solve`.

use hcpinn_algebra::statistics::extent;
use hcpinn_model::tiled::Patch;
use hcpinn_model::{VerdictWords, residual_names};
use hcpinn_problem::expr::Expr;
use hcpinn_problem::format::{exact, rounded};
use hcpinn_problem::ids::{EquationId, Id, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, Condition, Problem, Role, Site};
use hcpinn_solver::train::{Measured, Record};
use hcpinn_solver::trial::Trial;
use hcpinn_solver::{Field, Solution};

use super::frame::PlotAxis;
use super::heat_map::HeatMap;
use super::page::{Figure, Page};
use super::plot::Plot;
use super::results;
use super::scale::Scale;

const LINE_POINTS: usize = 600;
const POINTS_PER_PATCH: usize = 12;
const MOST_LINE_POINTS: usize = 6000;
/// More tiles than these would hide the residual that they are drawn over.
const MOST_JOINS: usize = 150;
const MOST_OUTLINES: usize = 3000;
/// Its place among what is shown of an unknown.
const RESIDUAL: usize = 1;
const DATA_DOTS: usize = 1000;
const MAP_CELLS: usize = 96;
const SLICE_CELLS: usize = 56;
/// Where the third coordinate is cut. Any further ones are held at their middle.
const SLICES: [f64; 3] = [0.25, 0.5, 0.75];

/// The rows of figures, under their headings.
fn pictures(solution: &Solution, field: &dyn Field) -> [(&'static str, Vec<Vec<Figure>>); 6] {
    let problem = &solution.model.problem;
    let patches = solution.model.tiled.as_ref().map_or(&[][..], |tiled| &tiled.tiling.patches);
    let unknowns = problem.unknowns().ids().flat_map(|unknown| {
        let shown = quantities(problem, unknown);
        match problem.domain.axes.as_slice() {
            [axis] => vec![line_plots(field, patches, axis, unknown, &shown)],
            [_, _] => vec![heat_maps(field, patches, &shown, MAP_CELLS, 0.0)],
            _ => SLICES.map(|cut| heat_maps(field, patches, &shown, SLICE_CELLS, cut)).into(),
        }
    });
    let data =
        solution.course.measurements.iter().map(|measured| data_plots(field, measured).into());
    [
        ("Modes", results::modes(&solution.model)),
        ("Outputs", results::outputs(&&solution.model)),
        ("Fitted functions", solution.results.functions.iter().map(results::band).collect()),
        ("Solution", unknowns.collect()),
        ("Data", data.collect()),
        ("Training", vec![vec![loss_curve(&solution.course.history)]]),
    ]
}

pub fn solve_report(title: &str, solution: &Solution, trial: &Trial) -> String {
    let problem = &solution.model.problem;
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

    for (heading, rows) in
        pictures(solution, &*solution.field(trial)).into_iter().filter(|(_, rows)| !rows.is_empty())
    {
        page.heading(heading);
        rows.into_iter().for_each(|row| page.figures(row));
    }
    page.finish()
}

pub(super) fn statement(problem: &Problem) -> String {
    let range = |axis: &Axis| {
        let note = if axis.role == Role::Periodic { " (periodic)" } else { "" };
        format!(
            "{} in [{}, {}]{note}",
            axis.name,
            exact(axis.whole().low),
            exact(axis.whole().high)
        )
    };
    let mut written = Vec::from_iter(
        problem
            .conditions
            .iter()
            .chain(&problem.at_infinity)
            .filter(|condition| !condition.is_implied),
    );
    // The two parts of what is complex have one text.
    written.dedup_by_key(|set| (&set.text.value, &set.site, set.part));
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
    let equations = problem.equations.iter().step_by(1 + usize::from(problem.scope.is_complex()));
    let equations = equations.map(|equation| equation.value.trim().to_owned());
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
fn data_plots(field: &dyn Field, Measured { unknown, points }: &Measured) -> [Figure; 2] {
    let domain = &field.problem().domain;
    let name = &field.problem().unknowns()[*unknown];
    let points = points.filter(|index| index % points.count().div_ceil(DATA_DOTS) == 0);
    let found = field.values(field.problem().graph().unknown(*unknown), &points);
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
    field: &dyn Field,
    patches: &[Patch],
    axis: &Axis,
    unknown: UnknownId,
    (captions, expressions): &Shown,
) -> Vec<Figure> {
    // Each tile gets points of its own, so that a thin layer or a long run of cycles is drawn whole.
    let per_patch = (MOST_LINE_POINTS / patches.len().max(1)).clamp(1, POINTS_PER_PATCH);
    let in_patches =
        patches.iter().step_by(patches.len().div_ceil(MOST_LINE_POINTS).max(1)).flat_map(|patch| {
            (0..per_patch)
                .map(move |step| patch.value_at(0, (2 * step + 1) as f64 / per_patch as f64 - 1.0))
        });
    let mut places = Vec::from_iter(
        (0..=LINE_POINTS).map(|index| axis.at(index as f64 / LINE_POINTS as f64)).chain(in_patches),
    );
    places.sort_by(f64::total_cmp);
    let points = Points::new(1, places);
    let joins = Vec::from_iter(
        patches
            .iter()
            .skip(1)
            .filter(|_| patches.len() <= MOST_JOINS)
            .map(|patch| (patch.bounds[0].low, 0.0)),
    );
    let along = |values: Vec<f64>| {
        points.iter().map(|x| x[0]).zip(field.problem().domain.blank_outside(&points, values))
    };
    let mut exact = field.problem().exact[unknown].map(|exact| field.values(exact, &points));
    let plots = captions.iter().cloned().zip(field.columns(expressions, &points)).enumerate().map(
        |(index, (caption, values))| {
            let plot = Plot::new(caption, &axis.name, "").line("network", along(values));
            let plot = if index == RESIDUAL && !joins.is_empty() {
                plot.dots("joins of tiles", joins.clone())
            } else {
                plot
            };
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
fn heat_maps(
    field: &dyn Field,
    patches: &[Patch],
    (captions, expressions): &Shown,
    cells: usize,
    cut: f64,
) -> Vec<Figure> {
    let axes = &field.problem().domain.axes;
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
    let is_cut = |patch: &&Patch| {
        order[2..].iter().all(|&axis| {
            patch.bounds.get(axis).is_none_or(|span| span.contains(points.point(0)[axis]))
        })
    };
    let span = |patch: &Patch, axis: usize| {
        patch
            .bounds
            .get(axis)
            .map_or([axes[axis].low, axes[axis].high], |span| [span.low, span.high])
    };
    let mut outlines = Vec::from_iter(
        patches.iter().filter(is_cut).map(|patch| [span(patch, order[0]), span(patch, order[1])]),
    );
    outlines.truncate(if outlines.len() > MOST_OUTLINES { 0 } else { MOST_OUTLINES });
    let plot_axis = |axis: usize| {
        PlotAxis::new(&axes[axis].name, Scale::linear(axes[axis].low, axes[axis].high))
    };

    let maps = captions.iter().cloned().zip(field.columns(expressions, &points)).enumerate().map(
        |(index, (caption, values))| {
            HeatMap {
                x: plot_axis(order[0]),
                y: plot_axis(order[1]),
                values: &field.problem().domain.blank_outside(&points, values),
                columns: cells,
                is_signed: index > 0,
                outlines: if index == RESIDUAL { &outlines } else { &[] },
            }
            .draw(
                caption
                    + &held
                    + if index == RESIDUAL && !outlines.is_empty() {
                        ", with the tiles"
                    } else {
                        ""
                    },
            )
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
            _ if now.is_tiled => None,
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
