//! Applies `--set KEY=VALUE` to a document.

use std::sync::Arc;

use super::{Kind, Table, Value};
use crate::error::{Result, Source, Text, quoted_list};

const ORIGIN: &str = "--set";

impl Value {
    /// Reads a TOML file, with `KEY=VALUE` overrides.
    pub fn read(source: &Arc<Source>, overrides: &[String]) -> Result<Self> {
        let document = Self::parse(source)?.with(overrides)?;
        document.check_readable().map(|()| document)
    }

    pub fn with(mut self, overrides: &[String]) -> Result<Self> {
        overrides.iter().try_for_each(|assignment| apply(&mut self, assignment))?;
        Ok(self)
    }
}

/// The key and the value as written. A quoted key may hold an `=`, so the key ends at the first one that completes it.
pub fn split_assignment(assignment: &str) -> Option<(&str, &str)> {
    let mut splits = assignment
        .match_indices('=')
        .take(8)
        .map(|(at, _)| (&assignment[..at], &assignment[at + 1..]));
    splits.find(|(key, _)| skeleton(key).is_ok())
}

/// A document with only this key.
fn skeleton(key: &str) -> Result<Value> {
    Value::parse(&Source::new(ORIGIN, format!("{key}=0")))
}

fn apply(document: &mut Value, assignment: &str) -> Result<()> {
    let (path, value) = parse(assignment)?;
    let parameters = document.table()?.table("parameters")?;
    match path.as_slice() {
        [table, name, ..] if table.value == "parameters" => check_declared(parameters, name)?,
        [name] if parameters.get(&name.value).is_some() => {
            let error = name.error(format!("unknown key `{}`", name.value));
            return Err(error
                .help(format!("for the parameter, write `--set parameters.{}=...`", name.value)));
        }
        _ => {}
    }
    let mut target = document;
    for key in path {
        let Kind::Table(entries) = &mut target.kind else {
            let error =
                key.error(format!("`{}` cannot be set, as what holds it is no table", key.value));
            return Err(error.help("set the whole value instead"));
        };
        let position =
            entries.iter().position(|(name, _)| name.value == key.value).unwrap_or_else(|| {
                let empty = Value { kind: Kind::Table(Vec::new()), place: key.place.clone() };
                entries.push((key, empty));
                entries.len() - 1
            });
        target = &mut entries[position].1;
    }
    *target = value;
    Ok(())
}

fn check_declared(parameters: Table, name: &Text) -> Result<()> {
    if parameters.get(&name.value).is_some() {
        return Ok(());
    }
    let declared = || parameters.0.iter().map(|(key, _)| key.value.as_str());
    let fallback = match declared().next() {
        Some(_) => format!("it declares {}", quoted_list(declared())),
        None => "add it under [parameters] first".to_owned(),
    };
    let error = name.error(format!("the problem declares no parameter `{}`", name.value));
    Err(error.suggest(&name.value, declared(), fallback))
}

/// The keys from the top down, and the value: TOML where it parses as such, else a string.
fn parse(assignment: &str) -> Result<(Vec<Text>, Value)> {
    let source = Source::new(ORIGIN, assignment);
    let malformed = || {
        let error = source.place(0..assignment.len()).error("expected KEY=VALUE");
        error.help("for example, `--set training.seed=3`; quote a face: `--set 'conditions.\"x = 0\"=u = 1'`")
    };
    let (key, _) = split_assignment(assignment).ok_or_else(malformed)?;
    let at = key.len();
    let skeleton = skeleton(key)?;

    let mut keys = Vec::new();
    let mut level = &skeleton;
    while let Ok(Table([(key, inner)])) = level.table() {
        keys.push(key.clone());
        level = inner;
    }
    if keys.is_empty() || level.number().is_none() {
        return Err(malformed());
    }
    let Ok(document) = Value::parse(&source) else {
        let text = assignment[at + 1..].trim().to_owned();
        return Ok((
            keys,
            Value { kind: Kind::Text(text), place: source.place(at + 1..assignment.len()) },
        ));
    };
    let mut value = &document;
    for key in &mut keys {
        let Table([(written, inner)]) = value.table()? else { return Err(malformed()) };
        (*key, value) = (written.clone(), inner);
    }
    Ok((keys, value.clone()))
}
