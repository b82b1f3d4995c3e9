//! Finds the first difference between two output folders, `seconds` aside.

use std::fs;
use std::path::Path;

use hcpinn_problem::error::{Error, Result};
use serde_json::Value as Json;

use crate::files::Manifest;

const HISTORY: &str = "history.csv";
const LONGEST_QUOTE: usize = 80;

/// Causes come before their effects: training before its model.
pub fn folders(stored: &Path, new: &Path) -> Result<Option<String>> {
    let unreadable = |cause| Error::surroundings(format!("cannot read the new run: {cause}"));
    let mut names: Vec<String> = Manifest::read(new)?
        .into_iter()
        .flat_map(|manifest| manifest.outputs.into_keys().chain(manifest.kept))
        .collect();
    names.sort_by_key(|name| {
        (name != HISTORY, ["summary.json", "report.html"].iter().position(|last| last == name))
    });
    for name in names.iter().map(String::as_str).chain([Manifest::NAME]) {
        let new = fs::read(new.join(name)).map_err(unreadable)?;
        let difference = fs::read(stored.join(name))
            .map_or(Some("is missing".into()), |stored| files(name, &stored, &new));
        if let Some(difference) = difference {
            return Ok(Some(format!("{name} {difference}")));
        }
    }
    Ok(None)
}

fn files(name: &str, stored: &[u8], new: &[u8]) -> Option<String> {
    if stored == new {
        return None;
    }
    let by_bytes = || {
        format!("differs at byte {}", stored.iter().zip(new).take_while(|(a, b)| a == b).count())
    };
    let json = |bytes| serde_json::from_slice::<Json>(bytes).ok();
    match (name, json(stored).zip(json(new))) {
        ("summary.json", Some((stored, new))) => values(&stored, &new, &["seconds"]),
        (Manifest::NAME, Some((stored, new))) => {
            values(&stored, &new, &["version", "kept", "kept_sha256", "originals"])
        }
        _ if name.ends_with(".fmu") && crate::files::Fmu::are_alike([stored, new]) => None,
        ("runs.csv", _) => rows(stored, new, |row| format!("row {row}")),
        (HISTORY, _) => rows(stored, new, |row| format!("iteration {}", row.saturating_sub(1)))
            .or_else(|| Some(by_bytes())),
        _ if name.ends_with(".csv") => {
            rows(stored, new, |row| format!("line {}", row + 1)).or_else(|| Some(by_bytes()))
        }
        _ => Some(by_bytes()),
    }
}

/// The first key whose values differ, some keys aside.
fn values(stored: &Json, new: &Json, aside: &[&str]) -> Option<String> {
    let mut keys =
        [new, stored].into_iter().filter_map(Json::as_object).flat_map(|object| object.keys());
    let key =
        keys.find(|&key| !aside.contains(&key.as_str()) && stored.get(key) != new.get(key))?;
    Some(format!(
        "differs at `{key}`: {}",
        contrast(&stored[key].to_string(), &new[key].to_string())
    ))
}

/// The first cell that differs, outside a column of `seconds`.
fn rows(stored: &[u8], new: &[u8], place: impl Fn(usize) -> String) -> Option<String> {
    let read = |bytes| {
        let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(bytes);
        reader.into_byte_records().map_while(|row| row.ok())
    };
    let mut stored = read(stored);
    let mut new = read(new);
    let mut timed = None;
    for row in 0.. {
        let (stored, new) = match (stored.next(), new.next()) {
            (None, None) => break,
            (stored, new) => (stored.unwrap_or_default(), new.unwrap_or_default()),
        };
        timed = if row == 0 { new.iter().position(|name| name == b"seconds") } else { timed };
        let differs = |&column: &usize| {
            stored.get(column) != new.get(column) && (row == 0 || Some(column) != timed)
        };
        if let Some(column) = (0..stored.len().max(new.len())).find(differs) {
            let [stored, new] = [&stored, &new]
                .map(|row| String::from_utf8_lossy(row.get(column).unwrap_or(b"nothing")));
            return Some(format!("differs at {}: {}", place(row), contrast(&stored, &new)));
        }
    }
    None
}

fn contrast(stored: &str, new: &str) -> String {
    format!("it has {stored:.LONGEST_QUOTE$}, and the new run {new:.LONGEST_QUOTE$}")
}
