//! Reads `network.shortcuts` and `network.spacing`.

use super::{MOST_LAYERS, check_size};
use crate::document::{Table, Value};
use crate::error::Result;

const DEFAULT_SPACING: usize = 2;
const DEFAULT_WIDTH: usize = 10;

/// The width of every hidden layer, and the layers from one shortcut to the next. `hidden` is as written.
pub(super) fn read(
    table: Table,
    hidden: Option<&[usize]>,
    inputs: usize,
) -> Result<Option<(Vec<usize>, usize)>> {
    let count = |value: &Value| Ok(value.whole_number(1..=MOST_LAYERS as u64)? as usize);
    let Some(shortcuts) = table.get("shortcuts") else {
        return table.get("spacing").map_or(Ok(None), |spacing| {
            let error =
                spacing.error("`spacing` counts the layers between shortcuts, and there are none");
            Err(error.help("add `shortcuts = 4`, or remove it"))
        });
    };
    let spacing = table.read("spacing", count)?.unwrap_or(DEFAULT_SPACING);
    let width = match hidden.zip(table.get("hidden")) {
        None => DEFAULT_WIDTH,
        Some((&[width], _)) => width,
        Some((widths, value)) => {
            return Err(value.error("a network with shortcuts has one width").help(format!(
                "write `hidden = [{}]`; it has `shortcuts` times `spacing` layers of that",
                widths[0]
            )));
        }
    };
    let layers = vec![width; count(shortcuts)? * spacing];
    check_size(&[&[inputs], layers.as_slice(), &[1]].concat(), |message| {
        shortcuts.error(message).label(format!("it has {} layers of {width}", layers.len()))
    })?;
    Ok(Some((layers, spacing)))
}
