//! Runs `advise`.

use std::path::Path;
use std::time::Instant;

use hcpinn_analysis::{Advice, Candidate, Pilots, Summary, advise};
use hcpinn_problem::error::Result;
use hcpinn_problem::table::Table;
use hcpinn_solver::Observer;
use serde_json::{Value as Json, json};

use super::Case;
use crate::files::{self, Folder};
use crate::report::advise_report;

const OUTPUTS: [&str; 3] = ["candidates.csv", "summary.json", "report.html"];

/// Returns the summary too.
pub fn run(
    case: &Case,
    seeds: usize,
    out: &Path,
    observer: &dyn Observer,
) -> Result<(Json, Advice)> {
    let started = Instant::now();
    let mut loaded = case.load()?;
    let advice = advise(&mut loaded.problem, &loaded.setup, seeds, observer)?;
    let mut folder = loaded.claim(out, "advise", &OUTPUTS)?;
    let mut summary = write(&mut folder, &case.name, &advice)?;
    summary["seeds"] = seeds.into();
    let summary = folder.add_summary(summary, started)?;
    folder.commit(case.settings(json!({ "seeds": seeds })))?;
    Ok((summary, advice))
}

/// Adds every file but the summary, which it returns.
fn write(folder: &mut Folder, title: &str, advice: &Advice) -> Result<Json> {
    let table = Table::of(&advice.candidates)
        .count("rank", 1)
        .column("b", |candidate| candidate.b.as_str())
        .column("name", |candidate| candidate.name.as_str())
        .column("family", |candidate| candidate.member.map_or("", |member| member.0))
        .column("alpha", |candidate| candidate.member.map_or(f64::NAN, |member| member.1))
        .columns("kr_", &Summary::KEYS, |candidate, key| candidate.summary.get(key))
        .column("mean_effective_rank", Candidate::mean_rank)
        .column("effective_rank_deviation", Candidate::rank_deviation)
        .column("pilot_error", |candidate| {
            candidate.pilots.as_ref().map_or(f64::NAN, Pilots::error)
        })
        .column("pilot_scatter", |candidate| {
            candidate.pilots.as_ref().map_or(f64::NAN, Pilots::scatter)
        })
        .column("reason", |candidate| candidate.reason.as_str())
        .finish();
    folder.add("candidates.csv", files::to_csv(&table))?;
    folder.add("report.html", advise_report(title, advice, &table))?;
    let best = &advice.candidates[0];
    Ok(json!({
        "best": best.name,
        "b": best.b,
        "trial": advice.to_paste,
        "reason": best.reason,
        "is_clear": advice.is_clear,
        "finding": advice.finding,
        "candidates": advice.candidates.len(),
        "warnings": advice.warnings,
    }))
}
