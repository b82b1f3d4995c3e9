//! Collects the names that a problem declares: its coordinates, its unknowns and its parameters.

use std::collections::HashSet;

use super::document::{Kind, Table, Value};
use super::domain;
use crate::error::{Result, Text};
use crate::expr::{Definition, Leaf, Scope, is_name};

pub const MOST_UNKNOWNS: usize = 8;
const MOST_FITTED: usize = 32;

/// A parameter that is fitted to data.
#[derive(Clone)]
pub struct Fitted {
    pub name: Text,
    /// The power of two in which training measures it.
    pub unit: f64,
}

pub(super) fn read(top: Table) -> Result<(Scope, Vec<Fitted>)> {
    let coordinates = domain::coordinates(top.table("domain")?)?;
    let unknowns = top
        .read("unknowns", read_unknowns)?
        .unwrap_or_else(|| vec![Text::standalone("unknowns", "u")]);
    let parameters = top.table("parameters")?;
    let names = |entries: &[&(Text, Value)]| {
        Vec::from_iter(entries.iter().map(|(name, _)| name.value.clone()))
    };
    let mut scope = Scope::new(
        names(&coordinates),
        names(&domain::ranged(parameters)?),
        unknowns.iter().map(|name| name.value.clone()).collect(),
        domain::geometry(top.table("domain")?)?,
    );
    let declared = coordinates.into_iter().chain(parameters.0).map(|(name, _)| name);
    check_names(unknowns.iter().chain(declared), &scope)?;

    let mut guesses = Vec::new();
    for (name, value) in parameters.0 {
        let definition = match (&value.kind, value.number()) {
            (_, Some(number)) => Definition::Number(number),
            (Kind::Text(_), _) => Definition::Expression(value.text()?),
            (Kind::List(_), _) => continue,
            (Kind::Table(_), _) => {
                guesses.push((name, read_guess(value, guesses.len())?));
                Definition::Built(scope.graph.leaf(Leaf::Fitted(guesses.len() - 1)))
            }
            _ => return Err(value.expected("a number, an expression, a range or a guess", "0.01")),
        };
        scope.declare(&name.value, definition);
    }
    // A mistake in a parameter counts even where nothing uses it.
    parameters.0.iter().try_for_each(|(name, _)| scope.expression(name).map(drop))?;

    let values =
        guesses.iter().map(|(_, guess)| guess.constant(&scope)).collect::<Result<Vec<_>>>()?;
    let fitted = guesses.iter().zip(&values).map(|(&(name, _), &guess)| Fitted {
        name: name.clone(),
        unit: if guess == 0.0 { 1.0 } else { libm::ldexp(1.0, libm::ilogb(guess)) },
    });
    let fitted = fitted.collect();
    scope.graph.set_fitted(values);
    Ok((scope, fitted))
}

fn check_names<'a>(names: impl Iterator<Item = &'a Text>, scope: &Scope) -> Result<()> {
    let mut taken = HashSet::new();
    for name in names {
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
                "coordinates, unknowns and parameters each need a name of their own",
            );
        } else if scope.is_derivative(&name.value) {
            return refuse("is a derivative of an unknown", "choose another name for this");
        }
    }
    Ok(())
}

fn read_unknowns(value: &Value) -> Result<Vec<Text>> {
    match value.one_or_many() {
        [] => Err(value.expected("the names of the unknowns", "[\"u\", \"v\"]")),
        names if names.len() > MOST_UNKNOWNS => Err(value
            .place
            .error(format!("a system has at most {MOST_UNKNOWNS} unknowns"))
            .help("solve the parts that are not coupled on their own")),
        names => names.iter().map(Value::text).collect(),
    }
}

fn read_guess(value: &Value, earlier: usize) -> Result<&Value> {
    if earlier == MOST_FITTED {
        return Err(value
            .place
            .error(format!("a problem has at most {MOST_FITTED} fitted parameters"))
            .help("give the others one value each"));
    }
    value.table()?.allow_only(&["guess"], "a fitted parameter")?;
    value.table()?.get("guess").ok_or_else(|| value.expected("a guess", "{ guess = 1 }"))
}
