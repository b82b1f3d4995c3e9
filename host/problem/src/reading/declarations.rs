//! Collects the names that a problem declares: its coordinates, its unknowns and its parameters.

use std::collections::HashSet;

use super::modes::MOST_MODES;
use super::regions::{self, Property};
use super::{domain, tables, time_alone};
use crate::document::inputs::{SIGNAL, TRACKED, coordinates, ranged, varying_range};
use crate::document::{Kind, Table, Value};
use crate::domain::MOST_INPUTS;
use crate::error::{Result, Text};
use crate::expr::{Graph, Leaf, is_name};
use crate::problem::{EIGENVALUE, Fitted, MOST_UNKNOWNS, Modes, UnknownFunction};
use crate::scope::{Definition, Scope};

const MOST_FITTED: usize = 32;
const MOST_FUNCTIONS: usize = 3;
const EIGENVALUES: &str = "eigenvalues";

/// What the solve is to find, beside the unknowns.
#[derive(Default)]
pub(super) struct Sought {
    pub fitted: Vec<Fitted>,
    pub functions: Vec<UnknownFunction>,
    pub modes: Option<Modes>,
}

/// The unknown functions that are named keep the signs of their guesses.
pub(super) fn read(top: Table, keeping_signs: &[String]) -> Result<(Scope, Sought)> {
    let properties = regions::properties(top)?;
    let mut scope = new_scope(top, &properties)?;
    for Property { name, values } in properties {
        let elsewhere =
            top.table("parameters")?.read(&name.value, |value| match value.number() {
                Some(number) => Ok(Definition::Number(number)),
                None => value.text().map(Definition::Expression).map_err(|_| {
                    let error = value.error(format!(
                        "regions give `{}` values, so here it is a number or an expression",
                        name.value
                    ));
                    error.help(format!(
                        "give this another name, and write `{0} = \"{0}1\"`",
                        name.value
                    ))
                }),
            })?;
        let key = name.value.clone();
        scope.declare(
            &key,
            Definition::ByRegion { name, values, elsewhere: elsewhere.map(Box::new) },
        );
    }
    let mut sought = Sought::default();
    let mut guesses = Vec::new();
    let mut functions = Vec::new();
    for (name, value) in top.table("parameters")?.0 {
        let definition = match (&value.kind, value.number()) {
            (_, Some(number)) => Definition::Number(number),
            (Kind::Text(_), _) => Definition::Expression(value.text()?),
            (Kind::List(_), _) => continue,
            _ if varying_range(value).is_some() => continue,
            (Kind::Table(_), _) if tables::is_table(value.table()?) => {
                Definition::Table(tables::read(value, &scope.graph)?)
            }
            (Kind::Table(_), _) if value.table()?.get(EIGENVALUES).is_some() => {
                sought.modes = Some(read_modes(name, value, sought.modes.is_some())?);
                Definition::Built(scope.graph.leaf(EIGENVALUE))
            }
            (Kind::Table(_), _) => {
                let guess = read_guess(value, guesses.len())?;
                if let Some(of) = value.table()?.get("of") {
                    functions.push((name, of, guess));
                    continue;
                }
                guesses.push((name, guess));
                Definition::Built(scope.graph.leaf(Leaf::Fitted(guesses.len() - 1)))
            }
            _ => return Err(value.expected("a number, an expression, a range or a guess", "0.01")),
        };
        scope.declare(&name.value, definition);
    }
    for (name, value) in top.table("outputs")?.0 {
        scope.declare(&name.value, Definition::Expression(value.text()?));
    }

    let mut values =
        guesses.iter().map(|(_, guess)| guess.constant(&scope)).collect::<Result<Vec<_>>>()?;
    sought.fitted.extend(guesses.iter().zip(&values).map(|(&(name, _), &guess)| Fitted {
        name: name.clone(),
        unit: if guess == 0.0 { 1.0 } else { libm::ldexp(1.0, libm::ilogb(guess)) },
    }));
    for (name, of, guess) in functions {
        if sought.functions.len() == MOST_FUNCTIONS {
            let error =
                name.error(format!("a problem has at most {MOST_FUNCTIONS} unknown functions"));
            return Err(error.help("give the others as tables or expressions"));
        }
        let keeps_its_sign = keeping_signs.contains(&name.value);
        let function = UnknownFunction::read(
            name,
            of,
            guess.constant(&scope)?,
            keeps_its_sign,
            values.len(),
            &scope,
        )?;
        let arguments = function.arguments.iter().map(|argument| argument.1).collect();
        scope.declare(&name.value, Definition::Function { body: function.body, arguments });
        values.resize(function.amounts().end, 0.0);
        sought.functions.push(function);
    }
    values.extend(sought.modes.as_ref().map(|_| 0.0));
    scope.graph.set_fitted(values);
    Ok((scope, sought))
}

/// With the inputs and the unknowns, and every name checked.
fn new_scope(top: Table, properties: &[Property]) -> Result<Scope> {
    let coordinates = coordinates(top.table("domain")?)?;
    let is_complex = top.read("complex", Value::boolean)?.unwrap_or(false);
    let unknowns = top
        .read("unknowns", |value| read_unknowns(value, is_complex))?
        .unwrap_or_else(|| vec![Text::standalone("unknowns", "u")]);
    let (unknowns, of_time_alone): (Vec<_>, Vec<_>) =
        unknowns.into_iter().map(time_alone::name_in).collect::<Result<_>>()?;
    let parameters = top.table("parameters")?;
    let outputs = top.table("outputs")?;
    let names = |entries: &[&(Text, Value)]| {
        Vec::from_iter(entries.iter().map(|(name, _)| name.value.clone()))
    };
    let ranged = ranged(parameters)?;
    if let Some((extra, _)) = ranged.get(MOST_INPUTS - coordinates.len()) {
        let message =
            format!("a problem has at most {MOST_INPUTS} coordinates and ranges together");
        let label =
            format!("there are {} coordinates, and {} ranges", coordinates.len(), ranged.len());
        return Err(extra
            .error(message)
            .label(label)
            .help("give some of the ranges one value each"));
    }
    let mut scope = Scope::new(
        names(&coordinates),
        names(&ranged),
        unknowns.iter().map(|name| name.value.clone()).collect(),
        domain::geometry(top.table("domain")?)?,
    );
    if let Some(file) = top.table("domain")?.mesh() {
        scope.graph = Graph::on_mesh(file.mesh.clone());
    }
    if is_complex {
        scope.make_complex();
    }
    for (index, name) in unknowns.iter().enumerate().filter(|(index, _)| of_time_alone[*index]) {
        time_alone::declare(&mut scope, index, name, top)?;
    }
    let declared =
        coordinates.into_iter().chain(parameters.0).chain(outputs.0).map(|(name, _)| name);
    let in_regions = properties.iter().map(|property| &property.name);
    let in_regions = in_regions.filter(|name| parameters.get(&name.value).is_none());
    check_names(unknowns.iter().chain(declared).chain(in_regions), &scope)?;
    Ok(scope)
}

fn read_modes(name: &Text, value: &Value, is_second: bool) -> Result<Modes> {
    value.table()?.allow_only(&[EIGENVALUES], "an eigenvalue")?;
    if is_second {
        return Err(name
            .error("a problem has one eigenvalue at most")
            .help("give this one a value"));
    }
    let count =
        value.table()?.read(EIGENVALUES, |count| count.whole_number(1..=MOST_MODES as u64))?;
    Ok(Modes { name: name.clone(), count: count.unwrap_or(1) as usize, power: 1.0 })
}

fn check_names<'a>(names: impl Iterator<Item = &'a Text>, scope: &Scope) -> Result<()> {
    let mut taken = HashSet::new();
    for name in names {
        let refuse =
            |why: &str, help| Err(name.error(format!("`{}` {why}", name.value)).help(help));
        if !is_name(&name.value) {
            return refuse(
                "cannot be a name",
                "begin with a letter, and go on with letters, digits and `_`",
            );
        } else if !taken.insert(&name.value) {
            return refuse(
                "names two things",
                "coordinates, unknowns, parameters and outputs each need a name of their own",
            );
        } else if scope.is_derivative(&name.value) {
            return refuse("is a derivative of an unknown", "choose another name for this");
        }
    }
    Ok(())
}

fn read_unknowns(value: &Value, is_complex: bool) -> Result<Vec<Text>> {
    match value.one_or_many() {
        [] => Err(value.expected("the names of the unknowns", "[\"u\", \"v\"]")),
        names if names.len() * (1 + usize::from(is_complex)) > MOST_UNKNOWNS => Err(value
            .error(format!(
                "a system has at most {MOST_UNKNOWNS} unknowns, of which a complex one is two"
            ))
            .help("solve the parts that are not coupled on their own")),
        names => names.iter().map(Value::text).collect(),
    }
}

fn read_guess(value: &Value, earlier: usize) -> Result<&Value> {
    if earlier == MOST_FITTED {
        return Err(value
            .error(format!("a problem has at most {MOST_FITTED} fitted parameters"))
            .help("give the others one value each"));
    }
    value
        .table()?
        .allow_only(&["guess", "of", EIGENVALUES, "table", SIGNAL, TRACKED], "a parameter")?;
    value.table()?.get("guess").ok_or_else(|| value.expected("a guess", "{ guess = 1 }"))
}
