//! Reads `[trial]`.

use super::document::{Kind, Table, Value};
use crate::error::{Place, Result, Text};
use crate::expr::{Expr, Scope};

const KEYS: [&str; 4] = ["a", "b", "family", "alpha"];

/// An expression that the user gave, with where.
pub type Given = (Expr, Place);

/// How B is chosen.
#[derive(Clone, Debug)]
pub enum Boundary {
    Built,
    Given(Given),
    Family { name: Text, alphas: Option<(Vec<f64>, Place)> },
}

#[derive(Clone, Debug)]
pub struct TrialSettings {
    pub a: Option<Given>,
    pub b: Boundary,
    /// The lines of TOML that give A, and those that choose B.
    pub written_a: Vec<String>,
    pub written_b: Vec<String>,
}

impl TrialSettings {
    pub(super) fn read(table: Table, scope: &Scope) -> Result<Self> {
        let table = match table.0 {
            [(name, inner)]
                if name.value == scope.unknown() && matches!(inner.kind, Kind::Table(_)) =>
            {
                inner.table()?
            }
            _ => table,
        };
        table.allow_only(&KEYS, "[trial]")?;
        let given = |value: &Value| Ok((value.known_expression(scope)?, value.place.clone()));
        let alphas = table.read("alpha", |value| {
            let alphas = value.one_or_many().iter().map(|alpha| alpha.constant(scope));
            Ok((alphas.collect::<Result<_>>()?, value.place.clone()))
        })?;
        let b = match (table.read("b", given)?, table.read("family", Value::text)?, alphas) {
            (None, None, None) => Boundary::Built,
            (Some(b), None, None) => Boundary::Given(b),
            (None, Some(name), alphas) => Boundary::Family { name, alphas },
            (Some((_, place)), ..) => {
                return Err(place
                    .error("B is chosen twice")
                    .help("keep either `b`, or `family` and `alpha`"));
            }
            (None, None, Some((_, place))) => {
                return Err(place
                    .error("`alpha` needs a `family`")
                    .help("add `family = \"power\"`"));
            }
        };
        // JSON's strings, numbers and lists are TOML too.
        let written = |keys: &[&str]| {
            keys.iter()
                .filter_map(|key| Some(format!("{key} = {}", table.get(key)?.to_json())))
                .collect()
        };
        Ok(Self {
            a: table.read("a", given)?,
            b,
            written_a: written(&KEYS[..1]),
            written_b: written(&KEYS[1..]),
        })
    }
}
