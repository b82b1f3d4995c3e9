//! Runs `kernel`.

use std::path::Path;
use std::time::Instant;

use hcpinn_analysis::{Explanation, Kernels, Kind, TERMS};
use hcpinn_problem::error::Result;
use hcpinn_problem::table::Table;
use hcpinn_solver::FitCache;
use serde_json::{Map, Value as Json, json};

use super::{Case, Loaded};
use crate::files::{self, Folder};
use crate::report::kernel_report;

const OUTPUTS: [&str; 7] =
    ["kn.csv", "kt.csv", "kr.csv", "spectrum.csv", "prediction.csv", "summary.json", "report.html"];

/// `rate` is that of the gradient descent to predict. Returns the summary too.
pub fn run(
    case: &Case,
    rate: Option<f64>,
    out: &Path,
    cache: &dyn FitCache,
) -> Result<(Json, Explanation)> {
    let started = Instant::now();
    let loaded = case.load_with(cache)?;
    let explanation =
        Explanation::of(Kernels { probe: loaded.probe(), points: &loaded.setup.points }, rate)?;
    let outputs =
        Vec::from_iter(OUTPUTS.into_iter().chain(explanation.depth.as_ref().map(|_| "kd.csv")));
    let mut folder = loaded.claim(out, "kernel", &outputs)?;
    let summary = write(&mut folder, &case.name, &loaded, &explanation)?;
    let summary = folder.add_summary(summary, started)?;
    folder.commit(case.settings(json!({ "rate": rate })))?;
    Ok((summary, explanation))
}

/// Adds every file but the summary, which it returns.
fn write(
    folder: &mut Folder,
    title: &str,
    loaded: &Loaded,
    explanation: &Explanation,
) -> Result<Json> {
    let points = loaded.setup.points.count();
    let prediction = &explanation.prediction;
    for (key, _, (matrix, _)) in explanation.matrices() {
        folder.add(&format!("{key}.csv"), files::bare_matrix(matrix.view()))?;
    }
    let indices = Vec::from_iter(0..explanation.kernels[Kind::Residual as usize].0.rows());
    let mut summary = json!({ "points": points });
    let mut spectra = Table::of(&indices).count("index", 0);
    for (key, _, spectrum) in explanation.spectra() {
        spectra =
            spectra.column(key, |&index| spectrum.values.get(index).copied().unwrap_or(f64::NAN));
        summary[key] = json!(spectrum.summary);
    }
    folder.add("spectrum.csv", files::to_csv(&spectra.finish()))?;
    let curve = prediction.curve();
    let curve = Table::of(&curve).column("step", |point| point.0).column("loss", |point| point.1);
    folder.add("prediction.csv", files::to_csv(&curve.finish()))?;
    folder.add("report.html", kernel_report(title, &loaded.problem, explanation))?;

    let share = |pair: usize| {
        let a = pair / TERMS.len();
        let b = pair % TERMS.len();
        (format!("{}_{}", TERMS[a], TERMS[b]), json!(explanation.shares[a][b]))
    };
    summary["shares"] = Map::from_iter((0..TERMS.len().pow(2)).map(share)).into();
    // In a system, each of these is a list, by unknown or by equation.
    let each =
        |values: Vec<Json>| <[Json; 1]>::try_from(values).map_or_else(Json::from, |[only]| only);
    summary["features"] =
        each(explanation.features.iter().map(|features| json!(features)).collect());
    summary["prediction"] = json!({
        "rate": prediction.rate,
        "stable_rate": prediction.stable_rate,
        "initial_loss": prediction.loss(0.0),
        "time_to_converge": prediction.time_to_converge,
    });
    summary["network_scale"] =
        each(loaded.trial.parts.iter().map(|part| part.scale.into()).collect());
    summary["residual_unit"] = each(loaded.trial.units.iter().map(|&unit| unit.into()).collect());
    summary["warnings"] = json!(explanation.warnings);
    Ok(summary)
}
