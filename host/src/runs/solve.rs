//! Runs `solve`.

use std::path::Path;
use std::time::Instant;

use hcpinn_core::Math;
use hcpinn_model::{Columns, VerdictWords};
use hcpinn_problem::error::Result;
use hcpinn_problem::format::name_of;
use hcpinn_problem::{ACTIVATIONS, Domain, Init, Inputs, Precision, sampling};
use hcpinn_solver::trial::Trial;
use hcpinn_solver::{Measure, Observer, Results, Solution};
use serde_json::{Map, Value as Json, json};

use super::Case;
use super::history::history_table;
use super::rerun::{self, Placed};
use crate::files::{self, Folder, MODEL, sha256};
use crate::report::{HeldCourses, solve_report, table_of_designs};

pub const OUTPUTS: [&str; 5] =
    [MODEL, "solution.csv", "history.csv", "summary.json", "report.html"];
/// The points along each axis of solution.csv, by the number of inputs.
const GRID: [usize; 12] = [1001, 101, 21, 11, 6, 5, 4, 3, 3, 3, 2, 2];
/// With more inputs, or many coordinates, a grid would lie on the boundary, so it has this many points inside.
const SCATTERED_POINTS: usize = 1024;

/// Solves, and writes every file whatever the verdict. Returns the summary too.
pub fn run(case: &Case, out: &Path, observer: &dyn Observer) -> Result<(Json, Solution, Placed)> {
    let started = Instant::now();
    let loaded = case.load()?;
    let prepared = loaded.prepare()?;
    let mut folder = loaded.claim(out, "solve", &OUTPUTS)?;
    let solution = prepared.solve(observer);
    let Written { summary, settings } =
        write(&mut folder, &case.name, &solution, &loaded.trial, started)?;
    let placed = rerun::commit(folder, case.settings(settings), &solution)?;
    Ok((summary, solution, placed))
}

pub struct Written {
    pub summary: Json,
    /// What run.json adds to the case's.
    pub settings: Json,
}

/// Adds a solution's files to the folder.
pub fn write(
    folder: &mut Folder,
    title: &str,
    solution: &Solution,
    trial: &Trial,
    started: Instant,
) -> Result<Written> {
    // Much of drawing runs on one thread, so the largest table is made beside it.
    let model = &solution.model;
    let (domain, unknowns) = (&model.problem.domain, model.problem.unknowns());
    let mut table = Vec::new();
    let report = rayon::in_place_scope(|scope| {
        match HeldCourses::of(model) {
            Some(courses) => table = courses.table(),
            None if model.interpolants().is_some() => table = table_of_designs(model),
            None => {
                let (columns, table) = (Columns::<f64>::jet(model, 0, Math::Exact), &mut table);
                scope.spawn(move |_| *table = solution_table(&columns, domain, unknowns));
            }
        }
        solve_report(title, solution, trial)
    });
    let model_file = model.to_bytes();
    folder.add("history.csv", history_table(&solution.course.history))?;
    folder.add("solution.csv", table)?;
    folder.add(MODEL, &model_file)?;
    folder.add("report.html", report)?;
    let mut settings = json!({ "resolved": resolved_settings(solution) });
    if solution.course.was_interrupted {
        settings["interrupted"] = true.into();
    }
    let summary = folder.add_summary(summary(solution, &sha256(&model_file)), started)?;
    Ok(Written { summary, settings })
}

pub fn summary(solution: &Solution, model_sha256: &str) -> Json {
    let course = &solution.course;
    let judgement = &solution.judgement;
    let fitted = judgement.fits.each.iter().map(|fit| {
        (fit.name.clone(), json!({ "value": fit.value, "standard_error": fit.standard_error }))
    });
    let mut summary = json!({ "verdict": judgement.verdict.name(),
        "method": hcpinn_solver::method_name(&solution.model),
        "loss": course.loss,
        "holdout_residual": course.holdout_residual,
        "estimated_error": judgement.estimated_error,
        "estimated_max_error": judgement.estimated_max_error,
        "condition_error": judgement.condition_error,
        "relative_l2_error": judgement.relative_l2_error,
        "iterations": course.history.len() - 1,
        "tiles": solution.tiles(),
        "join_error": course.join_error,
        "fitted": Map::from_iter(fitted),
        "warnings": solution.warnings().collect::<Vec<_>>(),
        "advice": judgement.advice,
        "model_sha256": model_sha256,
    });
    for (name, misfit) in &judgement.fits.misfits {
        summary["data_misfit"][name] = json!(misfit);
    }
    if let Some(device) = solution.model.device() {
        summary["states"] = device.reduced.states().into();
    } else if solution.model.interpolants().is_some() {
        summary["designs"] = course.points.into();
    }
    for (name, span, error) in solution.output_ranges() {
        summary["output_ranges"][name] = json!(span);
        summary["output_errors"][name] = json!(error);
    }
    add_results(&mut summary, &solution.results);
    for (name, place) in &solution.results.places {
        let axes = solution
            .model
            .problem
            .domain
            .axes
            .iter()
            .zip(place)
            .filter(|(axis, _)| axis.is_spatial());
        summary["output_places"][name] = axes.map(|(axis, &at)| (axis.name.clone(), at)).collect();
    }
    summary
}

fn add_results(summary: &mut Json, results: &Results) {
    let split = |all: &[Measure]| -> (Vec<_>, Vec<_>) {
        all.iter().map(|measure| (measure.value, measure.error)).unzip()
    };
    for (name, output) in &results.outputs {
        summary["outputs"][name] = json!(output.value);
        summary["output_errors"][name] = json!(output.error);
    }
    if !results.eigenvalues.is_empty() {
        let (values, errors) = split(&results.eigenvalues);
        summary["eigenvalues"] = json!(values);
        summary["eigenvalue_errors"] = json!(errors);
    }
    for band in &results.functions {
        let (values, errors) = split(&band.values);
        let arguments = band.arguments.iter().enumerate().map(|(index, name)| {
            (name.clone(), band.points.iter().map(|point| point[index]).collect())
        });
        summary["functions"][&band.name] =
            json!({ "at": Map::from_iter(arguments), "value": values, "standard_error": errors });
    }
}

fn solution_table(columns: &Columns<f64>, domain: &Domain, unknowns: &[String]) -> Vec<u8> {
    let mut table =
        files::header(domain.names().into_iter().chain(unknowns.iter().map(String::as_str)));
    let per_axis = GRID.get(domain.dimension() - 1).filter(|_| !domain.has_many_coordinates());
    let scattered = per_axis.is_none().then(|| sampling::held_out(domain, SCATTERED_POINTS));
    let grid = per_axis.into_iter().flat_map(|&per_axis| sampling::closed_grid(domain, per_axis));
    for points in grid.chain(scattered) {
        table.extend(files::rows(&points, &columns.evaluate(&points)));
    }
    table
}

/// What the defaults came to, for run.json.
fn resolved_settings(solution: &Solution) -> Json {
    let problem = &solution.model.problem;
    let Some((networks, _)) = &solution.networks else {
        let degrees = solution.model.tiled().map(|tiled| &tiled.degrees);
        return json!({ "tiles": solution.tiles(), "neurons": degrees, "points": solution.course.points, "tolerance": problem.training.tolerance });
    };
    let network = &problem.network;
    let training = &problem.training;
    let course = &solution.course;
    let stages = course.history[1..]
        .chunk_by(|a, b| (a.method, a.points, a.weights) == (b.method, b.points, b.weights));
    let stages = stages.map(|steps| json!({ "optimizer": steps[0].method.map(|method| method.name()), "steps": steps.len() }));
    let mut settings = json!({
        "hidden": networks.hidden(),
        "activation": name_of(network.activation, ACTIVATIONS),
        "inputs": name_of(network.inputs, Inputs::NAMES),
        "init": name_of(network.init, Init::NAMES),
        "seed": training.seed,
        "precision": name_of(training.precision, Precision::NAMES),
        "points": course.points,
        "sampling": name_of(training.sampling, sampling::Sampling::NAMES),
        "tolerance": training.tolerance,
        "adapt": training.adapt,
        "stages": stages.collect::<Vec<_>>(),
    });
    if let Some(spacing) = networks.spacing() {
        settings["spacing"] = spacing.into();
    }
    settings
}
