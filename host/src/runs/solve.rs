//! Runs `solve`.

use std::path::Path;
use std::time::Instant;

use hcpinn_core::Math;
use hcpinn_model::{Columns, Model, VerdictWords};
use hcpinn_problem::error::Result;
use hcpinn_problem::format::{exact, name_of};
use hcpinn_problem::{ACTIVATIONS, Init, Inputs, MOST_INPUTS, Precision, Problem, sampling};
use hcpinn_solver::train::{self, Observer, Record, Solution, Trained, Unjudged};
use hcpinn_solver::trial::Trial;
use serde_json::{Map, Value as Json, json};

use super::Case;
use super::rerun::{self, Placed};
use crate::files::{self, Folder, sha256};
use crate::report::{Pictures, solve_report};

pub const MODEL: &str = "model.safetensors";
pub const OUTPUTS: [&str; 5] =
    [MODEL, "solution.csv", "history.csv", "summary.json", "report.html"];
/// The points along each axis of solution.csv, by the number of inputs.
const GRID: [usize; MOST_INPUTS] = [1001, 101, 21, 11, 6, 5, 4, 3, 3, 3, 2, 2];

/// Trains, and writes every file whatever the verdict. Returns the summary too.
pub fn run(case: &Case, out: &Path, observer: &dyn Observer) -> Result<(Json, Solution, Placed)> {
    let started = Instant::now();
    let loaded = case.load()?;
    let training = train::prepare(&loaded.problem, &loaded.trial, loaded.setup.clone())?;
    let mut folder = loaded.claim(out, "solve", &OUTPUTS)?;
    let Written { solution, summary, settings } =
        write(&mut folder, &case.name, training.train(observer), started)?;
    let placed = rerun::commit(folder, case.settings(settings), &solution)?;
    Ok((summary, solution, placed))
}

pub struct Written {
    pub solution: Solution,
    pub summary: Json,
    /// What run.json adds to the case's.
    pub settings: Json,
}

/// Judges a run, and adds its files to the folder.
pub fn write(folder: &mut Folder, title: &str, run: Unjudged, started: Instant) -> Result<Written> {
    // Much of judging runs on one thread, so all that needs no verdict is made beside it.
    let copy = run.problem.clone();
    let trial = run.trial;
    let trained = &run.trained;
    let mut made = None;
    let judgement = rayon::in_place_scope(|scope| {
        scope.spawn(|_| made = Some(add_tables(folder, copy, trial, trained)));
        run.judgement()
    });
    let (mut model, pictures) = made.expect("the scope has ended")?;
    model.assessment = Some(judgement.assessment());
    let model_file = model.to_bytes();
    folder.add(MODEL, &model_file)?;
    let solution = Solution { trained: run.trained, judgement };
    folder.add("report.html", solve_report(title, run.problem, &solution, pictures))?;
    let mut settings = json!({ "resolved": resolved_settings(run.problem, &solution) });
    if solution.trained.was_interrupted {
        settings["interrupted"] = true.into();
    }
    let summary = folder.add_summary(summary(&solution, &sha256(&model_file)), started)?;
    Ok(Written { solution, summary, settings })
}

/// Adds the tables. Returns the model and its pictures.
fn add_tables(
    folder: &mut Folder,
    problem: Problem,
    trial: &Trial,
    trained: &Trained,
) -> Result<(Model, Pictures)> {
    let model =
        hcpinn_solver::stored::to_model(problem, trial, &trained.networks, &trained.weights);
    let pictures = Pictures::of(&model.problem, trial, trained);
    folder.add("history.csv", history_table(&trained.history))?;
    folder.add("solution.csv", solution_table(&model))?;
    Ok((model, pictures))
}

fn summary(solution: &Solution, model_sha256: &str) -> Json {
    let trained = &solution.trained;
    let judgement = &solution.judgement;
    let fitted = judgement.fits.each.iter().map(|fit| {
        (fit.name.clone(), json!({ "value": fit.value, "standard_error": fit.standard_error }))
    });
    let mut summary = json!({ "verdict": judgement.verdict.name(),
        "loss": trained.loss,
        "holdout_residual": trained.holdout_residual,
        "estimated_error": judgement.estimated_error,
        "estimated_max_error": judgement.estimated_max_error,
        "condition_error": judgement.condition_error,
        "relative_l2_error": judgement.relative_l2_error,
        "iterations": trained.history.len() - 1,
        "fitted": Map::from_iter(fitted),
        "warnings": solution.warnings().collect::<Vec<_>>(),
        "advice": judgement.advice,
        "model_sha256": model_sha256,
    });
    for (name, misfit) in &judgement.fits.misfits {
        summary["data_misfit"][name] = json!(misfit);
    }
    summary
}

fn solution_table(model: &Model) -> Vec<u8> {
    let columns = Columns::<f64>::jet(model, 0, Math::Exact);
    let domain = &model.problem.domain;
    let unknowns = model.problem.unknowns();
    let mut table =
        files::header(domain.names().into_iter().chain(unknowns.iter().map(String::as_str)));
    for points in sampling::closed_grid(domain, GRID[domain.dimension() - 1]) {
        table.extend(files::rows(&points, &columns.evaluate(&points)));
    }
    table
}

fn history_table(history: &[Record]) -> Vec<u8> {
    let mut table = files::header([
        "iteration",
        "optimizer",
        "loss",
        "holdout_residual",
        "points",
        "weights",
        "time_window",
    ]);
    for (iteration, &Record { method, loss, holdout_residual, points, weights, time_window }) in
        history.iter().enumerate()
    {
        let optimizer = method.map_or("none", |method| method.name());
        let [held_out, window] =
            [holdout_residual, time_window].map(|figure| figure.map(exact).unwrap_or_default());
        table.extend(
            format!(
                "{iteration},{optimizer},{},{held_out},{points},{weights},{window}\n",
                exact(loss)
            )
            .bytes(),
        );
    }
    table
}

/// What the defaults came to, for run.json.
fn resolved_settings(problem: &Problem, solution: &Solution) -> Json {
    let network = &problem.network;
    let training = &problem.training;
    let trained = &solution.trained;
    let stages = trained.history[1..]
        .chunk_by(|a, b| (a.method, a.points, a.weights) == (b.method, b.points, b.weights));
    let stages = stages.map(|steps| json!({ "optimizer": steps[0].method.map(|method| method.name()), "steps": steps.len() }));
    json!({
        "hidden": trained.networks.hidden(),
        "activation": name_of(network.activation, ACTIVATIONS),
        "inputs": name_of(network.inputs, Inputs::NAMES),
        "init": name_of(network.init, Init::NAMES),
        "seed": training.seed,
        "precision": name_of(training.precision, Precision::NAMES),
        "points": trained.points,
        "sampling": name_of(training.sampling, sampling::Sampling::NAMES),
        "tolerance": training.tolerance,
        "adapt": training.adapt,
        "stages": stages.collect::<Vec<_>>(),
    })
}
