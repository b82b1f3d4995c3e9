//! The contents of the files that `solve` writes.

use std::time::Instant;

use serde_json::{Value as Json, json};

use crate::error::{Result, Text};
use crate::files::{self, sha256};
use crate::format::{exact, name_of};
use crate::model::{Columns, Model};
use crate::problem::{ACTIVATIONS, Init, Inputs, MOST_COORDINATES, Precision, Problem, sampling};
use crate::report::solve_report;
use crate::train::{Record, Solution};
use crate::trial::Trial;

pub const OUTPUTS: [&str; 5] =
    ["model.safetensors", "solution.csv", "history.csv", "summary.json", "report.html"];
/// The points along each axis of solution.csv, by dimension.
const GRID: [usize; MOST_COORDINATES] = [1001, 101, 21, 11, 6, 5];

pub struct Outputs {
    /// In the order of `OUTPUTS`, each with its hash.
    pub files: Vec<(Vec<u8>, String)>,
    pub summary: String,
}

pub fn render(
    name: &str,
    problem: Problem,
    trial: &Trial,
    solution: &Solution,
    started: Instant,
) -> Result<Outputs> {
    let (trained, judgement) = (&solution.trained, &solution.judgement);
    let hashed = |bytes: Vec<u8>| {
        let hash = sha256(&bytes);
        (bytes, hash)
    };
    let report = hashed(solve_report(name, &problem, trial, solution).into_bytes());
    let model = Model::new(problem, trial, trained.architecture.clone(), trained.weights.clone());
    let (model_file, table) = (hashed(model.to_bytes()), hashed(solution_table(&model)?));
    let mut summary = json!({
        "verdict": judgement.verdict.name(),
        "loss": trained.loss,
        "holdout_residual": trained.holdout_residual,
        "estimated_error": judgement.estimated_error,
        "condition_error": judgement.condition_error,
        "relative_l2_error": judgement.relative_l2_error,
        "iterations": trained.history.len() - 1,
        "fitted": {},
        "warnings": solution.warnings().collect::<Vec<_>>(),
        "advice": judgement.advice,
        "model_sha256": model_file.1,
    });
    // Hashed before the time goes in, so that run.json is the same on every run.
    let summary_hash = sha256(format!("{summary:#}\n").as_bytes());
    summary["seconds"] = (started.elapsed().as_millis() as f64 / 1e3).into();
    let summary = format!("{summary:#}\n");
    let files = vec![
        model_file,
        table,
        hashed(history_table(&trained.history)),
        (summary.clone().into_bytes(), summary_hash),
        report,
    ];
    Ok(Outputs { files, summary })
}

fn solution_table(model: &Model) -> Result<Vec<u8>> {
    let (domain, unknown) = (&model.problem.domain, model.problem.scope.unknown());
    let columns = Columns::<f64>::new(model, &[Text::standalone("unknowns", unknown)])?;
    let mut table = files::header(domain.names().into_iter().chain([unknown]));
    for points in sampling::closed_grid(domain, GRID[domain.dimension() - 1]) {
        table.extend(files::rows(&points, &columns.evaluate(&points)));
    }
    Ok(table)
}

fn history_table(history: &[Record]) -> Vec<u8> {
    let mut table =
        files::header(["iteration", "optimizer", "loss", "holdout_residual", "points", "weights"]);
    for (iteration, &Record { method, loss, holdout_residual, points, weights }) in
        history.iter().enumerate()
    {
        let (optimizer, held_out) = (
            method.map_or("none", |method| method.name()),
            holdout_residual.map(exact).unwrap_or_default(),
        );
        table.extend(
            format!("{iteration},{optimizer},{},{held_out},{points},{weights}\n", exact(loss))
                .bytes(),
        );
    }
    table
}

/// What the defaults came to, for run.json.
pub fn resolved_settings(problem: &Problem, solution: &Solution) -> Json {
    let (network, training, trained) = (&problem.network, &problem.training, &solution.trained);
    let stages = trained.history[1..]
        .chunk_by(|a, b| (a.method, a.points, a.weights) == (b.method, b.points, b.weights));
    let stages = stages.map(|steps| json!({ "optimizer": steps[0].method.map(|method| method.name()), "steps": steps.len() }));
    json!({
        "hidden": trained.architecture.hidden(),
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
