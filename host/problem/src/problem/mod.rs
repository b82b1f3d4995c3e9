//! A problem file, read and checked.

mod axis;
mod conditions;
mod continuity;
mod declarations;
mod document;
mod domain;
mod jumps;
mod overrides;
mod pieces;
pub mod sampling;
mod sequences;
mod settings;
mod shape;
mod sites;
mod stages;
mod trial_settings;

pub use axis::{Axis, Face, Role};
pub use conditions::{Condition, Form};
pub use continuity::Normal;
pub use declarations::{Fitted, MOST_UNKNOWNS};
pub use document::{Value, choose};
pub use domain::{Domain, MOST_INPUTS, Site};
pub use jumps::{find_jump, scan_lines};
pub use overrides::split_assignment;
pub use pieces::Pieces;
pub use settings::{
    ACTIVATIONS, Init, Inputs, Network, PointSource, Precision, Training, check_size,
};
pub use shape::{Kind as BorderKind, Polygon, Shape};
pub use sites::normal;
pub use stages::{Method, Stage};
pub use trial_settings::{Boundary, TrialSettings};

use std::sync::Arc;

use crate::error::{Error, Result, Source, Text, quoted_list};
use crate::expr::{Derivative, Expr, Geometry, Graph, Leaf, Scope};
use crate::ids::{Each, EquationId, UnknownId};
use document::{Kind, Table};

/// The keys that must stand above the first table.
const PLAIN_KEYS: [&str; 4] = ["equation", "unknowns", "exact", "data"];
const TABLES: [&str; 6] = ["domain", "conditions", "parameters", "trial", "network", "training"];

#[derive(Clone)]
pub struct Problem {
    /// The file with its overrides.
    pub document: Value,
    pub scope: Scope,
    pub domain: Domain,
    pub equations: Each<EquationId, Text>,
    /// Each equation's left side minus its right.
    pub residuals: Each<EquationId, Expr>,
    pub exact: Each<UnknownId, Option<Expr>>,
    pub conditions: Vec<Condition>,
    pub fitted: Vec<Fitted>,
    /// The path of the measurements, relative to the problem file.
    pub data: Option<Text>,
    pub trial: Each<UnknownId, TrialSettings>,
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
        let (scope, fitted) = declarations::read(top)?;
        let domain = Domain::read(top, &scope)?;
        let (equations, residuals) = read_equations(top, &scope, &domain)?;
        let problem = Self {
            exact: read_exact(top.get("exact"), &scope)?.into(),
            conditions: conditions::read(top.table("conditions")?, &scope, &domain, &residuals)?,
            data: top.read("data", Value::text)?,
            trial: TrialSettings::read_all(top.table("trial")?, &scope)?.into(),
            network: Network::read(top.table("network")?, domain.dimension())?,
            training: Training::read(top.table("training")?)?,
            scope,
            domain,
            equations: equations.into(),
            residuals: residuals.into(),
            fitted,
            document,
        };
        problem.check_fitted().map(|()| problem)
    }

    fn check_fitted(&self) -> Result<()> {
        let used = self.graph().leaves(&self.relations());
        for (index, Fitted { name, .. }) in self.fitted.iter().enumerate() {
            let refuse = |why: &str, help| {
                Err(name
                    .place
                    .error(format!("`{}` cannot be fitted: {why}", name.value))
                    .help(help))
            };
            if self.data.is_none() {
                return refuse(
                    "there is no `data`",
                    "add `data = \"measurements.csv\"` at the top, or give it a value",
                );
            } else if !used.contains(&Leaf::Fitted(index)) {
                return refuse("no equation or condition uses it", "use it, or remove it");
            }
        }
        Ok(())
    }

    pub fn graph(&self) -> &Graph {
        &self.scope.graph
    }

    pub fn unknowns(&self) -> &Each<UnknownId, String> {
        self.scope.unknowns()
    }

    /// What must vanish: each equation's residual, and then each condition's mismatch.
    pub fn relations(&self) -> Vec<Expr> {
        self.residuals
            .iter()
            .copied()
            .chain(self.conditions.iter().map(|condition| condition.mismatch))
            .collect()
    }

    /// The unknowns and their derivatives, as far as the equations hold them.
    pub fn derivatives(&self) -> Vec<(UnknownId, Derivative)> {
        self.graph().derivatives_in(&self.residuals)
    }

    /// How many times the equations differentiate an unknown along an axis.
    pub fn order_along(&self, unknown: UnknownId, axis: usize) -> usize {
        let own = self.derivatives().into_iter().filter(|found| found.0 == unknown);
        own.map(|(_, derivative)| derivative.order_along(axis)).max().unwrap_or(0)
    }

    /// An unknown to which any constant could be added, as nothing holds its value, not even being `measured`.
    pub fn floating_unknown(&self, measured: impl Iterator<Item = UnknownId>) -> Option<UnknownId> {
        let held = self
            .graph()
            .derivatives_in(&self.relations())
            .into_iter()
            .filter(|found| found.1 == Derivative::Value);
        let held = Vec::from_iter(held.map(|found| found.0).chain(measured));
        self.unknowns().ids().find(|unknown| !held.contains(unknown))
    }

    /// Whether an equation is nonlinear in the unknowns.
    pub fn is_nonlinear(&self) -> bool {
        let graph = self.graph();
        graph.derivatives_in(&self.residuals).into_iter().any(|(unknown, order)| {
            let slope = |&residual: &Expr| graph.partial(residual, Leaf::Unknown(unknown, order));
            self.residuals.iter().map(slope).any(|slope| !graph.is_given(slope))
        })
    }

    pub fn fitted_values(&self) -> Vec<f64> {
        (0..self.fitted.len()).map(|index| self.graph().fitted_value(index)).collect()
    }

    /// The same, each in the unit that it has as a weight.
    pub fn fitted_weights(&self) -> impl Iterator<Item = f64> {
        self.fitted_values()
            .into_iter()
            .zip(&self.fitted)
            .map(|(value, fitted)| value / fitted.unit)
    }

    /// The values that such weights stand for.
    pub fn fitted_from(&self, weights: &[f64]) -> Vec<f64> {
        weights.iter().zip(&self.fitted).map(|(weight, fitted)| weight * fitted.unit).collect()
    }

    /// The time axis of an initial-value problem: one whose conditions in time are all at its start.
    pub fn evolution_axis(&self) -> Option<usize> {
        let axis = self.domain.time()?;
        let is_set = |is_high| {
            self.conditions
                .iter()
                .any(|condition| condition.site == Site::Face(Face { axis, is_high }))
        };
        (is_set(false) && !is_set(true)).then_some(axis)
    }

    /// Refuses what would train to a wrong answer with a small loss.
    pub fn check_trainable(&self) -> Result<()> {
        self.check_jumps()?;
        self.network.check_smoothness(&self.derivatives())
    }

    /// Refuses what one network cannot stand for: a derivative above the second, or one across a jump.
    pub fn check_jumps(&self) -> Result<()> {
        let texts = self.equations.iter().chain(self.conditions.iter().map(|set| &set.text));
        let is_high = |relation| {
            self.graph().derivatives_in(&[relation]).iter().any(|found| found.1.order() > 2)
        };
        if let Some((text, _)) =
            texts.zip(self.relations()).find(|&(_, relation)| is_high(relation))
        {
            let error = text.place.error("one network takes derivatives up to the second order");
            return Err(error.help("`solve` uses tiles for this, unless a key under [network] or [training] says how to train; \
                or write it as a system, as in `[\"u_xx = w\", \"w_xx = f\"]`"));
        }
        jumps::check(self)
    }

    pub fn warnings(&self) -> Vec<String> {
        let has_radius =
            self.domain.axes.iter().any(|axis| axis.is_spatial() && axis.name == Geometry::RADIUS);
        let is_doubtful =
            has_radius && self.domain.geometry == Geometry::Cartesian && self.scope.has_laplacian();
        let cartesian = "`laplacian` treats `r` as a Cartesian coordinate; \
            for a rod or a sphere, set `geometry = \"cylindrical\"` or `\"spherical\"` under [domain]";
        is_doubtful
            .then(|| cartesian.to_owned())
            .into_iter()
            .chain(self.doubtful_interfaces())
            .collect()
    }
}

fn read_equations(top: Table, scope: &Scope, domain: &Domain) -> Result<(Vec<Text>, Vec<Expr>)> {
    let value = top.get("equation").ok_or_else(|| {
        Error::input("the problem has no `equation`")
            .help("begin the file with a line like `equation = \"-u_xx = 1\"`")
    })?;
    let graph = &scope.graph;
    let unknowns = scope.unknowns();
    let count = value.one_or_many().len();
    if count != unknowns.len() {
        let plural = |count: usize, what: &str| {
            format!("{count} {what}{}", if count == 1 { "" } else { "s" })
        };
        return Err(value.place.error(format!("{} for {}", plural(count, "equation"), plural(unknowns.len(), "unknown")))
            .label(format!("`unknowns` has {}", quoted_list(unknowns.iter().map(String::as_str))))
            .help("give one equation for each unknown, and name them all: `unknowns = [\"u\", \"v\"]`"));
    }
    let read = |equation: &Value| {
        let text = equation.text()?;
        let (left, right) = scope.relation(&text)?;
        let residual = scope.refuse_normal(graph.sub(left, right), &text.place)?;
        refuse_parameter_derivatives(graph, residual, domain, &text)?;
        if graph.is_given(residual) {
            let error = text.place.error(format!(
                "the equation does not depend on {}",
                quoted_list(unknowns.iter().map(String::as_str))
            ));
            return Err(error
                .help("check its coefficients for a zero, or name another unknown in `unknowns`"));
        }
        Ok((text, residual))
    };
    let (texts, residuals): (Vec<_>, Vec<_>) =
        value.one_or_many().iter().map(read).collect::<Result<_>>()?;
    let held = graph.derivatives_in(&residuals);
    match unknowns.ids().find(|&unknown| held.iter().all(|found| found.0 != unknown)) {
        Some(absent) => Err(value
            .place
            .error(format!("no equation depends on `{}`", unknowns[absent]))
            .help("check the equations, or remove it from `unknowns`")),
        None => Ok((texts, residuals)),
    }
}

fn refuse_parameter_derivatives(
    graph: &Graph,
    relation: Expr,
    domain: &Domain,
    text: &Text,
) -> Result<()> {
    let mut axes =
        graph.derivatives_in(&[relation]).into_iter().flat_map(|(_, derivative)| derivative.axes());
    let Some(axis) = axes.find(|&axis| domain.axes[axis].role == Role::Parameter) else {
        return Ok(());
    };
    let error = text
        .place
        .error(format!("this differentiates by the parameter `{}`", domain.axes[axis].name));
    Err(error.help("if it is a coordinate, move its range to [domain]"))
}

fn read_exact(value: Option<&Value>, scope: &Scope) -> Result<Vec<Option<Expr>>> {
    let names = Vec::from_iter(scope.unknowns().iter().map(String::as_str));
    match value {
        None => Ok(vec![None; names.len()]),
        Some(value @ Value { kind: Kind::Table(_), .. }) => {
            value.table()?.allow_only(&names, "`exact`")?;
            names
                .iter()
                .map(|name| value.table()?.read(name, |exact| exact.given_expression(scope)))
                .collect()
        }
        Some(value) if names.len() == 1 => Ok(vec![Some(value.given_expression(scope)?)]),
        Some(value) => Err(value.expected(
            "a solution for each unknown",
            &format!("{{ {} = \"...\", {} = \"...\" }}", names[0], names[1]),
        )),
    }
}
