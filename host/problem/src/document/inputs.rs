//! Which entries of a document declare inputs: the coordinates, and the ranged parameters and signals.

use super::mesh::is_about_a_mesh;
use super::{Kind, MESH, Table, Value};
use crate::domain::{MOST_COORDINATES, MOST_RANGED, TIME};
use crate::error::{Error, Result, Text};

pub(crate) const SIGNAL: &str = "signal";
pub(crate) const TRACKED: &str = "tracked";
pub(super) const EPOCH: &str = "epoch";
/// The keys of `[domain]` that name no coordinate.
pub(crate) const RESERVED: [&str; 4] = ["geometry", "inside", "polygon", EPOCH];

/// The entries of `[domain]` that declare a coordinate.
pub(crate) fn coordinates(table: Table<'_>) -> Result<Vec<&(Text, Value)>> {
    if let Some(file) = table.mesh() {
        let time = table.0.iter().filter(|(key, _)| key.value == TIME);
        return Ok(file.coordinates.iter().chain(time).collect());
    } else if let Some((key, _)) = table.0.iter().find(|entry| is_about_a_mesh(entry)) {
        return Err(match table.get(MESH) {
            Some(path) => {
                path.error("the mesh has not been read").help("open the problem by its path")
            }
            None => {
                key.error("`scale` is for a mesh").help("add `mesh = \"part.msh\"`, or remove it")
            }
        });
    }
    let is_coordinate = |entry: &&(Text, Value)| match entry.0.value.as_str() {
        EPOCH => !is_epoch(entry),
        key => !RESERVED.contains(&key),
    };
    let found: Vec<_> = table.0.iter().filter(is_coordinate).collect();
    if let Some((extra, _)) = found.get(MOST_COORDINATES) {
        let error = extra.error(format!("a domain has at most {MOST_COORDINATES} coordinates"));
        return Err(error.help("make the others constants under [parameters]"));
    }
    if found.is_empty() {
        return Err(Error::input("the problem has no coordinates")
            .help("add `[domain]`, and below it `x = [0, 1]`"));
    }
    Ok(found)
}

/// The entries of `[parameters]` that declare a range or a signal, and then those that are tracked.
pub(crate) fn ranged(table: Table<'_>) -> Result<Vec<&(Text, Value)>> {
    let has_range =
        |value: &Value| matches!(value.kind, Kind::List(_)) || varying_range(value).is_some();
    let mut found: Vec<_> = table.0.iter().filter(|(_, value)| has_range(value)).collect();
    found.sort_by_key(|(_, value)| is_tracked(value));
    match found.get(MOST_RANGED) {
        Some((extra, _)) => Err(extra
            .error(format!("a problem has at most {MOST_RANGED} ranged parameters or signals"))
            .help("give the others one value each")),
        None => Ok(found),
    }
}

/// That of a signal, or of a tracked value.
pub(crate) fn varying_range(parameter: &Value) -> Option<&Value> {
    let table = parameter.table().ok()?;
    table.get(SIGNAL).or(table.get(TRACKED))
}

pub(crate) fn is_tracked(parameter: &Value) -> bool {
    parameter.table().is_ok_and(|table| table.get(TRACKED).is_some())
}

/// With a range, it is a coordinate of that name.
pub(super) fn is_epoch((key, value): &(Text, Value)) -> bool {
    key.value == EPOCH && !matches!(value.kind, Kind::List(_))
}
