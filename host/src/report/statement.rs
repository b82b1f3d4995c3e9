//! A problem as its file states it, with every `--set` applied.

use hcpinn_problem::Problem;
use hcpinn_problem::format::exact;
use serde_json::Value as Json;

/// These say how to solve it.
const SETTINGS: [&str; 3] = ["network", "training", "trial"];
/// Of a longer list of rows or vertices, only the first are shown.
const MOST_ROWS: usize = 12;

pub fn statement(problem: &Problem) -> String {
    let document = problem.document.to_json();
    let stated = entries(&document).filter(|(key, _)| !SETTINGS.contains(&key.as_str()));
    let (tables, plain): (Vec<_>, Vec<_>) = stated.partition(|(_, value)| value.is_object());
    let mut lines = Vec::from_iter(plain.into_iter().map(assignment));
    for (name, table) in tables {
        lines.push(format!("\n[{name}]"));
        lines.extend(entries(table).map(assignment));
    }
    lines.join("\n")
}

fn entries(table: &Json) -> impl Iterator<Item = (&String, &Json)> {
    // The rows that were read from a table's file.
    let is_loaded = |key: &str| key == "rows" && table.get("table").is_some();
    table.as_object().into_iter().flatten().filter(move |(key, _)| !is_loaded(key))
}

fn assignment((key, value): (&String, &Json)) -> String {
    let is_bare = key.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let key = if is_bare { key.clone() } else { Json::from(key.as_str()).to_string() };
    format!("{key} = {}", written(value))
}

fn written(value: &Json) -> String {
    match value {
        Json::Object(_) => {
            format!("{{ {} }}", Vec::from_iter(entries(value).map(assignment)).join(", "))
        }
        Json::Array(items) if items.len() > MOST_ROWS && items[0].is_array() => {
            format!("[{}, {}, … {} in all]", written(&items[0]), written(&items[1]), items.len())
        }
        Json::Array(items) => {
            let items = Vec::from_iter(items.iter().map(written));
            match items.concat().len() {
                ..60 => format!("[{}]", items.join(", ")),
                _ => format!("[\n  {},\n]", items.join(",\n  ")),
            }
        }
        _ => value.as_f64().map_or_else(|| value.to_string(), exact),
    }
}
