//! Solves a problem for every combination of some settings.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use hcpinn_model::{Verdict, VerdictWords};
use hcpinn_problem::error::Result;
use hcpinn_problem::table::Table;
use hcpinn_solver::Observer;
use serde_json::json;

use super::batch::Batch;
use super::over::{self, Quartiles};
use super::solved::{self, Run, Solved};
use super::sweep_plots::{self, Row};
use super::vary::{self, Varied};
use super::{Outcome, Shard};
use crate::report::Page;
use crate::runs::Case;

const OUTPUTS: [&str; 3] = ["runs.csv", "summary.json", "report.html"];
/// The most runs that the report lists.
const LISTED_RUNS: usize = 500;
/// Those that it has beside the console's.
const LISTED_COLUMNS: [&str; 3] = ["run", "iterations", "reason"];

pub fn sweep(
    case: &Case,
    vary: &[String],
    over: Option<&str>,
    out: &Path,
    shard: Option<Shard>,
    observer: &dyn Observer,
) -> Result<Outcome> {
    let started = Instant::now();
    let varied = vary::read_all(vary)?;
    let over_index = over.map(|key| over::find(key, &varied)).transpose()?;
    let combinations = vary::combinations(&varied);
    let mut runs = combinations
        .iter()
        .map(|choice| plan(case, &varied, choice))
        .collect::<Result<Vec<_>>>()?;
    // When no run can start, the mistake is in the call and not in one of the values.
    if runs.iter().all(|run| run.check().is_err()) {
        runs[0].check()?;
    }

    let outputs = [&OUTPUTS[..], if over.is_some() { &over::FILES } else { &[] }].concat();
    let mut batch = Batch::open(out, "sweep", &outputs, shard, observer)?;
    runs.iter().try_for_each(|run| run.case.copy_to(&mut batch.folder))?;
    let rows: Vec<Row> = match solved::solve_all(&batch, &mut runs) {
        Ok(results) => {
            combinations.into_iter().zip(results).map(|(choice, run)| Row { choice, run }).collect()
        }
        Err(halt) => return batch.halted(halt),
    };
    let tally = batch.tally();
    let mut folder = batch.folder;

    let table = tabulate(&varied, &rows);
    let has_exact = rows.iter().any(|row| !row.run.number("relative_l2_error").is_nan());
    let error = if has_exact { "relative_l2_error" } else { "estimated_error" };
    let is_shown = |column: &str| {
        ["verdict", error, "kr_effective_rank"].contains(&column)
            || ["fitted.", "outputs.", "eigenvalues."].iter().any(|start| column.starts_with(start))
            || varied.iter().any(|key| key.key == column)
    };

    let count =
        |verdict: Verdict| rows.iter().filter(|row| row.run.verdict() == verdict.name()).count();
    let counts = [Verdict::Converged, Verdict::Approximate, Verdict::Failed]
        .map(|verdict| (verdict.name(), count(verdict)));
    let judged = rows.iter().map(|row| &row.run).filter(|run| !run.number(error).is_nan());
    let best =
        judged.min_by(|a, b| a.number(error).total_cmp(&b.number(error))).map(|run| &run.name);
    let mut summary = json!({ "runs": rows.len() });
    counts.iter().for_each(|&(verdict, count)| summary[verdict] = count.into());
    summary["best"] = json!(best);

    let mut page = Page::new(&format!("{}: sweep", case.name));
    page.facts(&counts.map(|(verdict, count)| (verdict, count.to_string())));
    let mut printed = table.select(is_shown);
    let mut settings = json!({ "vary": vary });
    if let Some(index) = over_index {
        let quartiles = Quartiles::new(&varied, index, &rows);
        let table = quartiles.table();
        let [csv, tex] = over::FILES;
        folder.add(csv, crate::files::to_csv(&table))?;
        folder.add(tex, quartiles.latex(is_shown))?;
        printed = table.select(|column| {
            let figure = column.rsplit_once('_').map_or(column, |(figure, _)| figure);
            ["runs", "failed"].contains(&column)
                || is_shown(column)
                || (is_shown(figure) && figure != "kr_effective_rank")
        });
        page.heading(&format!("The median and the quartiles over {}", varied[index].key));
        page.table(&printed);
        settings["over"] = json!(over);
    }
    sweep_plots::draw(&mut page, &varied, &rows, error);
    list_runs(
        &mut page,
        table.select(|column| is_shown(column) || LISTED_COLUMNS.contains(&column)),
    );

    folder.add("runs.csv", crate::files::to_csv(&table))?;
    folder.add("report.html", page.finish())?;
    let summary = folder.add_summary(summary, started)?;
    folder.commit(case.settings(settings))?;
    Ok(Outcome {
        summary,
        table: Some(printed),
        tally,
        warnings: other_runs(out, &rows).into_iter().chain(other_version(&rows)).collect(),
    })
}

fn list_runs(page: &mut Page, mut runs: Table) {
    let is_cut = runs.rows.len() > LISTED_RUNS;
    runs.rows.truncate(LISTED_RUNS);
    page.heading(&if is_cut { format!("The first {LISTED_RUNS} runs") } else { "Runs".into() });
    page.table(&runs);
}

/// A row for each run: its values of the keys, how it went, and its results.
fn tabulate(varied: &[Varied], rows: &[Row]) -> Table {
    let keys = varied
        .iter()
        .enumerate()
        .fold(Table::of(rows).column("run", |row| row.run.name.as_str()), |table, (index, key)| {
            table.column(&key.key, |row| key.values[row.choice[index]].as_str())
        });
    let mut results: Vec<String> = Vec::new();
    for (column, _) in rows.iter().flat_map(|row| row.run.results()) {
        results.extend((!results.contains(&column)).then_some(column));
    }
    let mut table = Solved::columns(keys, |row| &row.run);
    for column in &results {
        table = table.column(column, |row| {
            row.run
                .results()
                .into_iter()
                .find(|(name, _)| name == column)
                .map_or(f64::NAN, |(_, value)| value)
        });
    }
    table.finish()
}

fn plan(case: &Case, varied: &[Varied], choice: &[usize]) -> Result<Run> {
    let values: Vec<&str> =
        varied.iter().zip(choice).map(|(key, &index)| key.values[index].as_str()).collect();
    let mut case = case.clone();
    case.overrides
        .extend(varied.iter().zip(&values).map(|(key, value)| format!("{}={value}", key.key)));
    Run::new(case, &values.join(" "), true)
}

/// Tells of the finished runs in the folder that this sweep has no use for.
fn other_runs(out: &Path, rows: &[Row]) -> Option<String> {
    let ours: BTreeSet<&str> = rows.iter().map(|row| row.run.name.as_str()).collect();
    let count = solved::runs_in(out).iter().filter(|name| !ours.contains(name.as_str())).count();
    (count > 0).then(|| format!("the settings have changed: {count} earlier runs in `{}` are kept, but left out of the results", out.display()))
}

fn other_version(rows: &[Row]) -> Option<String> {
    let Row { run, .. } = rows.iter().find(|row| row.run.version != env!("CARGO_PKG_VERSION"))?;
    Some(format!(
        "some runs are from version {}, such as `{}`; to repeat them, choose a new `--out`",
        run.version, run.name
    ))
}
