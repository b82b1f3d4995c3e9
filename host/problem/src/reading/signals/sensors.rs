//! Reads what a device measures, what it tracks, and what its unknowns stay within.

use super::checks;
use crate::document::inputs::{SIGNAL, TRACKED, is_tracked, ranged};
use crate::document::{Table, Value};
use crate::error::{Result, Text, quoted_list};
use crate::expr::{Interval, is_name};
use crate::problem::{Problem, Signals};

const MOST_SENSORS: usize = 16;
/// A tracked value wanders by this share of its range, unless it says otherwise.
const USUAL_DRIFT: f64 = 0.1;
const ADD_A_SIGNAL: &str =
    "declare what changes while the device runs, as in `power = { signal = [0, 5] }`";

pub fn refuse_without_signals(top: Table) -> Result<()> {
    for table in ["sensors", "limits"] {
        if let Some((name, _)) = top.table(table)?.0.first() {
            let error = name.error(format!("[{table}] is for a problem with signals"));
            return Err(error.help(format!("{ADD_A_SIGNAL}; or remove it")));
        }
    }
    Ok(())
}

/// Each signal's noise, and each tracked value's drift.
pub fn noises_and_drifts(problem: &Problem, first: &Text) -> Result<[Vec<f64>; 2]> {
    let mut both = [Vec::new(), Vec::new()];
    let declared = ranged(problem.document.table()?.table("parameters")?)?;
    let axes = &problem.domain.axes[problem.domain.coordinates()..];
    for ((_, value), axis) in declared.into_iter().zip(axes) {
        let (keys, owner, usual) = match is_tracked(value) {
            true => ([TRACKED, "drift"], "a tracked value", USUAL_DRIFT * axis.length()),
            false => ([SIGNAL, "noise"], "a signal", 0.0),
        };
        value.table()?.allow_only(&keys, owner)?;
        let given =
            value.table()?.read(keys[1], |size| match size.constant(&problem.scope)? {
                size if size >= 0.0 && size.is_finite() => Ok(size),
                _ => Err(size.expected("a number that is not negative", "0.1")),
            })?;
        both[usize::from(is_tracked(value))].push(given.unwrap_or(usual));
    }
    if both[0].is_empty() {
        let error = first.error(format!("`{}` is tracked, but there is no signal", first.value));
        return Err(error.help(ADD_A_SIGNAL));
    }
    Ok(both)
}

/// By unknown.
pub fn limits(problem: &Problem) -> Result<Vec<Option<Interval>>> {
    let table = problem.document.table()?.table("limits")?;
    let names = Vec::from_iter(problem.unknowns().iter().map(String::as_str));
    table.allow_only(&names, "[limits], which names unknowns")?;
    let range = |value: &Value| {
        let ends = value.one_or_many().iter().map(|end| end.constant(&problem.scope));
        match ends.collect::<Result<Vec<_>>>()?[..] {
            [low, high] if low < high && (high - low).is_finite() => Ok(Interval { low, high }),
            _ => Err(value.expected("a low end and a higher one", "[0, 1]")),
        }
    };
    names.iter().map(|name| table.read(name, range)).collect()
}

/// Gives the signals their sensors.
pub fn read(problem: &Problem, time: usize, signals: &mut Signals) -> Result<()> {
    let axes = &problem.domain.axes;
    for (name, value) in problem.document.table()?.table("sensors")?.0 {
        if signals.sensors.len() == MOST_SENSORS {
            let error = name.error(format!("a device has at most {MOST_SENSORS} sensors"));
            return Err(error.help("keep those that say most"));
        } else if !is_name(&name.value) || axes.iter().any(|axis| axis.name == name.value) {
            let taken = quoted_list(problem.domain.names());
            let error = name.error(format!("`{}` cannot be a sensor's name", name.value));
            return Err(error.help(format!(
                "it heads a column of the log, so use a plain name other than {taken}"
            )));
        }
        let example = "{ reads = \"at(T, x = 0)\", noise = 0.1 }";
        let expected = || value.expected("what it reads, and its noise", example);
        let table = value.table().map_err(|_| expected())?;
        table.allow_only(&["reads", "noise"], "a sensor")?;
        let reads = table.read("reads", Value::text)?.ok_or_else(expected)?;
        let noise = table.read("noise", |noise| match noise.constant(&problem.scope)? {
            size if size > 0.0 && size.is_finite() => Ok(size),
            _ => Err(noise.expected("a standard deviation above zero", "0.1")),
        })?;
        let root = problem.scope.refuse_normal(problem.scope.expression(&reads)?, &reads.place)?;
        if problem.inputs_of(root).into_iter().any(|axis| axes[axis].is_spatial()) {
            let error =
                reads.error("a sensor gives one number, and this varies from place to place");
            return Err(error.help("say where it is, with `at` or `mean`"));
        }
        checks::same_at_all_times(problem, time, root, &reads.place)?;
        signals.sensors.push(Signals::sensor(name, reads, noise.ok_or_else(expected)?));
    }
    let add_one = "add what the device measures under [sensors], as in `skin = { reads = \"at(T, x = 0)\", noise = 0.1 }`";
    match (&problem.data, ranged(problem.document.table()?.table("parameters")?)?.last()) {
        _ if !signals.sensors.is_empty() => Ok(()),
        (Some(data), _) => Err(data
            .error("with signals, `data` is a log of the sensors, and there are none")
            .help(add_one)),
        (_, Some((name, value))) if is_tracked(value) => Err(name
            .error(format!("`{}` is tracked, but no sensor could show it", name.value))
            .help(add_one)),
        _ => Ok(()),
    }
}
