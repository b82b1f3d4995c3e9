//! A problem file, read and checked.

mod conditions;
mod declarations;
mod document;
mod domain;
mod jumps;
mod overrides;
pub mod sampling;
mod settings;
mod stages;
mod trial_settings;

pub use conditions::Condition;
pub use document::{Value, choose};
pub use domain::{Axis, Domain, Face, MOST_COORDINATES};
pub use jumps::{find_jump, scan_lines};
pub use overrides::split_assignment;
pub use settings::{
    ACTIVATIONS, Init, Inputs, Network, PointSource, Precision, Training, check_size,
};
pub use stages::{Method, Stage};
pub use trial_settings::{Boundary, TrialSettings};

use std::sync::Arc;

use crate::error::{Error, Result, Source, Text};
use crate::expr::{Derivative, Expr, Graph, Scope};
use document::{Kind, Table};

/// The keys that must stand above the first table.
const PLAIN_KEYS: [&str; 4] = ["equation", "unknowns", "exact", "data"];
const TABLES: [&str; 6] = ["domain", "conditions", "parameters", "trial", "network", "training"];

pub struct Problem {
    /// The file with its overrides.
    pub document: Value,
    pub scope: Scope,
    pub domain: Domain,
    pub equation: Text,
    /// The equation's left side minus its right.
    pub residual: Expr,
    pub exact: Option<Expr>,
    pub conditions: Vec<Condition>,
    pub trial: TrialSettings,
    pub network: Network,
    pub training: Training,
}

impl Problem {
    /// Reads a TOML file, with `KEY=VALUE` overrides.
    pub fn parse(source: &Arc<Source>, overrides: &[String]) -> Result<Self> {
        Self::from_document(Value::read(source, overrides)?)
    }

    pub fn from_document(document: Value) -> Result<Self> {
        let top = document.table()?;
        top.allow_only(&[PLAIN_KEYS.as_slice(), &TABLES].concat(), "the problem file")?;
        TABLES.iter().try_for_each(|name| top.table(name)?.refuse_strays(&PLAIN_KEYS, name))?;
        if let Some(data) = top.get("data") {
            return Err(unsupported(
                data,
                "fitting to `data`",
                "remove `data`, and give every parameter a value",
            ));
        }
        let scope = declarations::read(top)?;
        let domain = Domain::read(top.table("domain")?, &scope)?;
        let (equation, residual) = read_equation(top, &scope)?;
        let exact = top.get("exact").map(|exact| read_exact(exact, &scope)).transpose()?;
        Ok(Self {
            conditions: conditions::read(top.table("conditions")?, &scope, &domain)?,
            trial: TrialSettings::read(top.table("trial")?, &scope)?,
            network: Network::read(top.table("network")?, domain.dimension())?,
            training: Training::read(top.table("training")?)?,
            scope,
            domain,
            equation,
            residual,
            exact,
            document,
        })
    }

    pub fn graph(&self) -> &Graph {
        &self.scope.graph
    }

    /// The derivatives of the unknown that the equation holds.
    pub fn derivatives(&self) -> Vec<Derivative> {
        self.graph().derivatives_of_unknown(&[self.residual])
    }

    /// How many times the equation differentiates the unknown along an axis.
    pub fn order_along(&self, axis: usize) -> usize {
        let order =
            |derivative: Derivative| derivative.axes().filter(|&along| along == axis).count();
        self.derivatives().into_iter().map(order).max().unwrap_or(0)
    }

    pub fn conditions_on(&self, face: Face) -> impl Iterator<Item = &Condition> {
        self.conditions.iter().filter(move |condition| condition.face == face)
    }

    /// Refuses what would train to a wrong answer with a small loss.
    pub fn check_trainable(&self) -> Result<()> {
        self.check_jumps()?;
        self.network.check_smoothness(&self.derivatives())
    }

    pub fn check_jumps(&self) -> Result<()> {
        jumps::check(self)
    }

    pub fn warnings(&self) -> Vec<String> {
        let has_radius = self.domain.axes.iter().any(|axis| axis.name == "r");
        let cartesian = "`laplacian` treats `r` as a Cartesian coordinate; \
            for a rod or a sphere, write `u_rr + u_r/r` or `u_rr + 2*u_r/r`";
        Vec::from_iter((has_radius && self.scope.has_laplacian()).then(|| cartesian.to_owned()))
    }
}

fn unsupported(value: &Value, what: &str, help: &str) -> Error {
    value.place.error(format!("this version does not support {what}")).help(help)
}

fn read_equation(top: Table, scope: &Scope) -> Result<(Text, Expr)> {
    let value = top.get("equation").ok_or_else(|| {
        Error::input("the problem has no `equation`")
            .help("begin the file with a line like `equation = \"-u_xx = 1\"`")
    })?;
    let [equation] = value.one_or_many() else {
        return Err(value
            .place
            .error("one unknown needs exactly one equation")
            .help("write `equation = \"left = right\"`"));
    };
    let text = equation.text()?;
    let (left, right) = scope.relation(&text)?;
    let residual = scope.refuse_normal(scope.graph.sub(left, right), &text.place)?;
    if scope.graph.is_known(residual) {
        let error =
            text.place.error(format!("the equation does not depend on `{}`", scope.unknown()));
        return Err(
            error.help("check its coefficients for a zero, or name another unknown in `unknowns`")
        );
    }
    Ok((text, residual))
}

fn read_exact(value: &Value, scope: &Scope) -> Result<Expr> {
    let Kind::Table(_) = value.kind else { return value.known_expression(scope) };
    value.table()?.allow_only(&[scope.unknown()], "`exact`")?;
    value.table()?.get(scope.unknown()).unwrap_or(value).known_expression(scope)
}
