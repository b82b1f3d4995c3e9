//! `sweep --over`: the median and the quartiles over one key, for each setting of the others.

use std::collections::BTreeMap;

use hcpinn_algebra::statistics::quantile;
use hcpinn_model::{Verdict, VerdictWords};
use hcpinn_problem::error::{Result, Text, quoted_list};
use hcpinn_problem::table::Table;

use super::latex;
use super::solved::Solved;
use super::sweep_plots::Row;
use super::vary::Varied;

pub const FILES: [&str; 2] = ["table.csv", "table.tex"];
/// A run that lacks one of these counts as infinitely bad, so that failing does not improve a median.
const ERRORS: [&str; 4] = ["relative_l2_error", "estimated_error", "holdout_residual", "loss"];
const QUARTILES: [(&str, f64); 3] = [("median", 0.5), ("q1", 0.25), ("q3", 0.75)];

/// The place of `--over`'s key among those that are varied.
pub fn find(key: &str, varied: &[Varied]) -> Result<usize> {
    let keys = || varied.iter().map(|varied| varied.key.as_str());
    keys().position(|known| known == key.trim()).ok_or_else(|| {
        let help = format!("choose from {}, or add `--vary {key}=0..7`", quoted_list(keys()));
        Text::standalone("--over", key).error(format!("`{key}` is not varied")).suggest(
            key,
            keys(),
            help,
        )
    })
}

/// The runs that differ in that key alone.
struct Group<'a> {
    /// The value of each other key.
    setting: Vec<&'a str>,
    runs: Vec<&'a Solved>,
}

pub struct Quartiles<'a> {
    keys: Vec<&'a str>,
    groups: Vec<Group<'a>>,
    /// Those columns of runs.csv that some run has a number in.
    figures: Vec<String>,
}

impl<'a> Quartiles<'a> {
    pub fn new(varied: &'a [Varied], over: usize, rows: &'a [Row]) -> Self {
        let others = || (0..varied.len()).filter(move |&key| key != over);
        let mut groups = BTreeMap::<Vec<usize>, Group>::new();
        let mut figures = Vec::from_iter(
            ERRORS.into_iter().chain(["iterations", "kr_effective_rank"]).map(String::from),
        );
        for Row { choice, run } in rows {
            let setting = others().map(|key| varied[key].values[choice[key]].as_str()).collect();
            let group = groups.entry(others().map(|key| choice[key]).collect());
            group.or_insert(Group { setting, runs: Vec::new() }).runs.push(run);
            for (name, _) in run.results() {
                figures.extend((!figures.contains(&name)).then_some(name));
            }
        }
        figures.retain(|name| rows.iter().any(|row| !figure(&row.run, name).is_nan()));
        let keys = others().map(|key| varied[key].key.as_str()).collect();
        Self { keys, groups: groups.into_values().collect(), figures }
    }

    pub fn table(&self) -> Table {
        let mut table = Table::of(&self.groups);
        for (index, key) in self.keys.iter().enumerate() {
            table = table.column(*key, |group| group.setting[index]);
        }
        table = table.column("runs", |group| group.runs.len()).column("failed", Group::failed);
        for name in &self.figures {
            for (suffix, share) in QUARTILES {
                table =
                    table.column(format!("{name}_{suffix}"), |group| group.quantile(name, share));
            }
        }
        table.finish()
    }

    /// With the figures that `is_shown` accepts, each as its median and then its quartiles in brackets.
    pub fn latex(&self, is_shown: impl Fn(&str) -> bool) -> String {
        let figures =
            Vec::from_iter(self.figures.iter().map(String::as_str).filter(|name| is_shown(name)));
        let head = self.keys.iter().chain(&["runs", "failed"]).chain(&figures);
        let row = |group: &Group| {
            let cell = |name: &&str| {
                let quartiles = QUARTILES.map(|(_, share)| group.quantile(name, share));
                let [median, low, high] =
                    quartiles.map(|value| latex::number(value, digits(quartiles)));
                if quartiles[0].is_nan() {
                    String::new()
                } else {
                    format!("${median}$ $[{low},\\ {high}]$")
                }
            };
            let counts = [group.runs.len(), group.failed()].map(|count| count.to_string());
            let setting = group.setting.iter().map(|value| latex::escape(value));
            setting.chain(counts).chain(figures.iter().map(cell)).collect()
        };
        let head = head.map(|name| latex::escape(name)).collect();
        latex::tabular(&Vec::from_iter([head].into_iter().chain(self.groups.iter().map(row))))
    }
}

impl Group<'_> {
    fn failed(&self) -> usize {
        self.runs.iter().filter(|run| run.verdict() == Verdict::Failed.name()).count()
    }

    fn quantile(&self, name: &str, share: f64) -> f64 {
        let lacking = ERRORS.contains(&name).then_some(f64::INFINITY);
        let value =
            |run: &&Solved| Some(figure(run, name)).filter(|value| !value.is_nan()).or(lacking);
        quantile(&Vec::from_iter(self.runs.iter().filter_map(value)), share)
    }
}

/// A run's number in a column of runs.csv, or NaN.
fn figure(run: &Solved, name: &str) -> f64 {
    match name.strip_prefix("kr_") {
        Some(key) => run.kr(key),
        None => run
            .results()
            .into_iter()
            .find(|result| result.0 == name)
            .map_or(run.number(name), |result| result.1),
    }
}

/// Enough to tell the quartiles apart, within reason.
fn digits([median, low, high]: [f64; 3]) -> usize {
    (libm::log10(median.abs() / (high - low)).ceil() as usize).clamp(2, 7) + 1
}
