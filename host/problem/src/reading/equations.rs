//! Reads the equations, the outputs and the exact solution.

use crate::conditions::refuse_parameter_derivatives;
use crate::document::{Kind, Table, Value};
use crate::domain::Domain;
use crate::error::{Error, Result, Text, quoted_list};
use crate::expr::Expr;
use crate::scope::Scope;

pub(super) fn read_equations(
    top: Table,
    scope: &Scope,
    domain: &Domain,
) -> Result<(Vec<Text>, Vec<Expr>)> {
    let value = top.get("equation").ok_or_else(|| {
        Error::input("the problem has no `equation`")
            .help("begin the file with a line like `equation = \"-u_xx = 1\"`")
    })?;
    let graph = &scope.graph;
    let unknowns = scope.written_unknowns();
    let wrong_count = |count: usize| {
        let plural = |count: usize, what: &str| {
            format!("{count} {what}{}", if count == 1 { "" } else { "s" })
        };
        value.error(format!("{} for {}", plural(count, "equation"), plural(unknowns.len(), "unknown")))
            .label(format!("`unknowns` has {}", quoted_list(unknowns.iter().map(String::as_str))))
            .help("give one equation for each unknown, and name them all: `unknowns = [\"u\", \"v\"]`. One between vectors counts for each component")
    };
    if value.one_or_many().len() > unknowns.len() {
        return Err(wrong_count(value.one_or_many().len()));
    }
    let mut texts = Vec::new();
    let mut residuals = Vec::new();
    for equation in value.one_or_many() {
        let text = equation.text()?;
        for residual in scope.relation(&text)? {
            refuse_parameter_derivatives(
                graph,
                scope.refuse_normal(residual, &text.place)?,
                domain,
                &text,
            )?;
            if graph.derivatives_in(&[residual]).is_empty() {
                return Err(no_unknown(&text, residual, scope));
            }
            texts.push(text.clone());
            residuals.push(residual);
        }
    }
    if residuals.len() != scope.unknowns().len() {
        return Err(wrong_count(residuals.len() / (1 + usize::from(scope.is_complex()))));
    }
    let held = graph.derivatives_in(&residuals);
    match scope
        .unknowns()
        .entries()
        .find(|&(unknown, _)| held.iter().all(|found| found.0 != unknown))
    {
        Some((_, absent)) => Err(value
            .error(format!("no equation depends on `{absent}`"))
            .help("check the equations, or remove it from `unknowns`")),
        None => Ok((texts, residuals)),
    }
}

fn no_unknown(text: &Text, residual: Expr, scope: &Scope) -> Error {
    let graph = &scope.graph;
    if !graph.derivatives_in(&graph.with_bodies(&[residual])).is_empty() {
        let error = text.error("an equation of the first kind, with the unknown only inside `integral`, `mean` or `at`, is ill-posed");
        return error.help("differentiate it until the unknown stands outside too, or fit the unknown as a function: `f = { guess = 1, of = [\"x\"] }`");
    }
    let names = quoted_list(scope.written_unknowns().iter().map(String::as_str));
    let what = if scope.is_complex() {
        "the real or the imaginary part of the equation"
    } else {
        "the equation"
    };
    let error = text.error(format!("{what} does not depend on {names}"));
    error.help("check its coefficients for a zero, or name another unknown in `unknowns`")
}

pub(super) fn read_outputs(table: Table, scope: &Scope) -> Result<Vec<(String, Expr)>> {
    let read = |(name, value): &(Text, Value)| {
        scope.named_parts(&name.value, scope.any_expression(name)?, &value.place)
    };
    Ok(table.0.iter().map(read).collect::<Result<Vec<_>>>()?.concat())
}

/// Each output that `[accuracy]` names, by its place, with its bound. That of a complex one is for both parts.
pub(super) fn read_accuracy(top: Table, outputs: &[(String, Expr)]) -> Result<Vec<(usize, f64)>> {
    let mut bounds = Vec::new();
    for (name, bound) in top.table("accuracy")?.0 {
        let declared = top.table("outputs")?;
        if declared.get(&name.value).is_none() {
            let error = name.error(format!("`{}` is not an output", name.value));
            let known = declared.0.iter().map(|entry| entry.0.value.as_str());
            return Err(error.suggest(
                &name.value,
                known,
                "add it under [outputs], or remove it here",
            ));
        }
        let bound = bound.positive_number()?;
        let parts = Scope::names_of_parts(&name.value);
        let is_named = |&at: &usize| outputs[at].0 == name.value || parts.contains(&outputs[at].0);
        bounds.extend((0..outputs.len()).filter(is_named).map(|at| (at, bound)));
    }
    Ok(bounds)
}

pub(super) fn read_exact(value: Option<&Value>, scope: &Scope) -> Result<Vec<Option<Expr>>> {
    let names = Vec::from_iter(scope.written_unknowns().iter().map(String::as_str));
    let each = match value {
        None => vec![None; names.len()],
        Some(value @ Value { kind: Kind::Table(_), .. }) => {
            let table = value.table()?;
            table.allow_only(&names, "`exact`")?;
            names.iter().map(|name| table.get(name)).collect()
        }
        Some(value) if names.len() == 1 => vec![Some(value)],
        Some(value) => {
            let example = format!("{{ {} = \"...\", {} = \"...\" }}", names[0], names[1]);
            return Err(value.expected("a solution for each unknown", &example));
        }
    };
    let parts = |value: Option<&Value>| match value {
        Some(value) => Ok(value.given_parts(scope)?.into_iter().map(Some).collect()),
        None => Ok(vec![None; 1 + usize::from(scope.is_complex())]),
    };
    Ok(each.into_iter().map(parts).collect::<Result<Vec<Vec<_>>>>()?.concat())
}
