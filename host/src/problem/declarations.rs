//! Collects the names that a problem declares: its coordinates, its unknown and its parameters.

use std::collections::HashSet;

use super::document::{Kind, Table, Value};
use super::{domain, unsupported};
use crate::error::{Result, Text};
use crate::expr::{Definition, Scope, is_name};

pub(super) fn read(top: Table) -> Result<Scope> {
    let coordinates = domain::coordinates(top.table("domain")?)?;
    let unknown =
        top.read("unknowns", read_unknown)?.unwrap_or_else(|| Text::standalone("unknowns", "u"));
    let parameters = top.table("parameters")?.0;

    let names = coordinates.iter().map(|(name, _)| name.value.clone()).collect();
    let mut scope = Scope::new(names, unknown.value.clone());
    let mut taken = HashSet::new();
    let declared = coordinates.into_iter().chain(parameters).map(|(name, _)| name);
    for name in [&unknown].into_iter().chain(declared) {
        let refuse =
            |why: &str, help| Err(name.place.error(format!("`{}` {why}", name.value)).help(help));
        if !is_name(&name.value) {
            return refuse(
                "cannot be a name",
                "begin with a letter, and go on with letters, digits and `_`",
            );
        } else if !taken.insert(&name.value) {
            return refuse(
                "names two things",
                "coordinates, the unknown and parameters each need a name of their own",
            );
        } else if scope.is_derivative(&name.value) {
            return refuse("is a derivative of the unknown", "choose another name for this");
        }
    }
    for (name, value) in parameters {
        scope.declare(&name.value, read_definition(value)?);
    }
    // A mistake in a parameter counts even where nothing uses it.
    parameters.iter().try_for_each(|(name, _)| scope.expression(name).map(drop))?;
    Ok(scope)
}

fn read_unknown(value: &Value) -> Result<Text> {
    match value.one_or_many() {
        [name] => name.text(),
        [] => Err(value.expected("the name of the unknown", "[\"u\"]")),
        _ => Err(unsupported(value, "systems of equations", "give one unknown and one equation")),
    }
}

fn read_definition(value: &Value) -> Result<Definition> {
    match (&value.kind, value.number()) {
        (_, Some(number)) => Ok(Definition::Number(number)),
        (Kind::Text(_), _) => value.text().map(Definition::Expression),
        (Kind::List(_), _) => {
            Err(unsupported(value, "ranged parameters", "give one value, and vary it with `--set`"))
        }
        (Kind::Table(_), _) => Err(unsupported(value, "fitted parameters", "give one value")),
        _ => Err(value.expected("a number or an expression", "0.01")),
    }
}
