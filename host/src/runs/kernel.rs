//! The files that `kernel` writes.

use serde_json::{Map, Value as Json, json};

use super::Loaded;
use crate::analysis::{Explanation, Kind, TERMS};
use crate::error::Result;
use crate::files::{self, Folder};
use crate::report::kernel_report;
use crate::table::Table;

pub const OUTPUTS: [&str; 7] =
    ["kn.csv", "kt.csv", "kr.csv", "spectrum.csv", "prediction.csv", "summary.json", "report.html"];

/// Adds every file but the summary, which it returns.
pub fn write(
    folder: &mut Folder,
    title: &str,
    loaded: &Loaded,
    explanation: &Explanation,
) -> Result<Json> {
    let (points, prediction) = (loaded.setup.points.count(), &explanation.prediction);
    let (indices, mut summary) = (Vec::from_iter(0..points), json!({ "points": points }));
    let mut spectra = Table::of(&indices).count("index", 0);
    for (kind, (matrix, spectrum)) in Kind::ALL.into_iter().zip(&explanation.kernels) {
        folder.add(&format!("{}.csv", kind.key()), files::bare_matrix(matrix.view()))?;
        spectra = spectra.column(kind.key(), |&index| spectrum.values[index]);
        summary[kind.key()] = json!(spectrum.summary);
    }
    folder.add("spectrum.csv", files::to_csv(&spectra.finish()))?;
    let curve = prediction.curve();
    let curve = Table::of(&curve).column("step", |point| point.0).column("loss", |point| point.1);
    folder.add("prediction.csv", files::to_csv(&curve.finish()))?;
    folder.add("report.html", kernel_report(title, &loaded.problem, explanation))?;

    let share = |pair: usize| {
        let (a, b) = (pair / TERMS.len(), pair % TERMS.len());
        (format!("{}_{}", TERMS[a], TERMS[b]), json!(explanation.shares[a][b]))
    };
    summary["shares"] = Map::from_iter((0..TERMS.len().pow(2)).map(share)).into();
    summary["features"] = json!(explanation.features);
    summary["prediction"] = json!({
        "rate": prediction.rate,
        "stable_rate": prediction.stable_rate,
        "initial_loss": prediction.loss(0.0),
        "time_to_converge": prediction.time_to_converge,
    });
    summary["network_scale"] = loaded.trial.scale.into();
    summary["residual_unit"] = loaded.trial.residual_unit.into();
    summary["warnings"] = json!(explanation.warnings);
    Ok(summary)
}
