//! Reads `[trial]`.

use crate::document::{Kind, Table, Value};
use crate::error::{Place, Result, Text};
use crate::expr::Expr;
use crate::scope::Scope;

const KEYS: [&str; 4] = ["a", "b", "family", "alpha"];
/// It holds for all the unknowns.
const CONSTRAINTS: &str = "constraints";

/// An expression that the user gave, with where.
pub type Given = (Expr, Place);

/// How B is chosen.
#[derive(Clone, Debug)]
pub enum Boundary {
    Built,
    Given(Given),
    Family {
        name: Text,
        alphas: Option<(Vec<f64>, Place)>,
        /// Whether it is for all of a system's unknowns, so that it need not suit each.
        is_shared: bool,
    },
}

#[derive(Clone, Debug)]
pub struct TrialSettings {
    /// Whether u = N, and the conditions are terms of the loss.
    pub is_soft: bool,
    pub a: Option<Given>,
    pub b: Boundary,
    /// The lines of TOML that give A, and those that choose B.
    pub written_a: Vec<String>,
    pub written_b: Vec<String>,
}

impl TrialSettings {
    /// For each unknown: its own `[trial.NAME]`, or else the family that `[trial]` gives to all.
    pub(crate) fn read_all(table: Table, scope: &Scope) -> Result<Vec<Self>> {
        let is_table = |(_, value): &(Text, Value)| matches!(value.kind, Kind::Table(_));
        let (by_unknown, mut common): (Vec<_>, Vec<_>) =
            table.0.iter().cloned().partition(is_table);
        Table(&common).allow_only(&[KEYS.as_slice(), &[CONSTRAINTS]].concat(), "[trial]")?;
        let kinds = [("hard", false), ("soft", true)];
        let is_soft =
            Table(&common).choice(CONSTRAINTS, "kind of constraints", &kinds)? == Some(true);
        common.retain(|(key, _)| key.value != CONSTRAINTS);
        let names = Vec::from_iter(scope.unknowns().iter().map(String::as_str));
        Table(&by_unknown)
            .allow_only(&names, "[trial], whose tables are named after the unknowns")?;
        let is_misplaced = |key: &&Text| {
            by_unknown.len() == names.len()
                || (names.len() > 1 && KEYS[..2].contains(&key.value.as_str()))
        };
        if let Some(key) = common.iter().map(|(key, _)| key).find(is_misplaced) {
            let error = key.error(format!("`{}` does not say which unknown it is for", key.value));
            return Err(error.help(format!("put it under `[trial.{}]`", names[0])));
        }
        let read = |name: &&str| {
            let table = Table(&by_unknown).read(name, Value::table)?;
            let is_shared = names.len() > 1 && table.is_none();
            Self::read(table.unwrap_or(Table(&common)), is_shared, is_soft, scope)
        };
        names.iter().map(read).collect()
    }

    fn read(table: Table, is_shared: bool, is_soft: bool, scope: &Scope) -> Result<Self> {
        table.allow_only(&KEYS, "[trial]")?;
        if let Some((key, _)) = table.0.first().filter(|_| is_soft) {
            return Err(key
                .error(format!("soft constraints have no use for `{}`", key.value))
                .label("with them, u is the network alone")
                .help("remove it, or choose `constraints = \"hard\"`"));
        }
        let given = |value: &Value| Ok((value.given_expression(scope)?, value.place.clone()));
        let alphas = table.read("alpha", |value| {
            let alphas = value.one_or_many().iter().map(|alpha| alpha.constant(scope));
            Ok((alphas.collect::<Result<_>>()?, value.place.clone()))
        })?;
        let b = match (table.read("b", given)?, table.read("family", Value::text)?, alphas) {
            (None, None, None) => Boundary::Built,
            (Some(b), None, None) => Boundary::Given(b),
            (None, Some(name), alphas) => Boundary::Family { name, alphas, is_shared },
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
            is_soft,
            a: table.read("a", given)?,
            b,
            written_a: written(&KEYS[..1]),
            written_b: written(&KEYS[1..]),
        })
    }
}
