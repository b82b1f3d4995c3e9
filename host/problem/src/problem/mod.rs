//! A problem file, read and checked.

mod ambiguity;
mod axis;
mod budget;
mod conditions;
mod continuity;
mod declarations;
mod document;
mod domain;
mod epoch;
mod equations;
mod far_field;
mod functions;
mod integrals;
mod jumps;
mod kirchhoff;
mod length_scale;
mod lowering;
mod modes;
mod overrides;
mod pieces;
pub mod sampling;
mod sequences;
mod settings;
mod shape;
mod signals;
mod sites;
mod stages;
mod tables;
mod trial_settings;

pub use axis::{Axis, Face, Open, Role};
pub use budget::Budget;
pub use conditions::{Condition, Form, NONLOCAL};
pub use continuity::Normal;
pub use declarations::{Fitted, MOST_UNKNOWNS};
pub use document::{Value, choose};
pub use domain::{Domain, MOST_INPUTS, Site};
pub use functions::UnknownFunction;
pub use jumps::{find_jump, scan_lines};
pub use kirchhoff::Kirchhoff;
pub use lowering::Lowering;
pub use modes::{EIGENVALUE, Modes};
pub use overrides::split_assignment;
pub use pieces::Pieces;
pub use settings::{
    ACTIVATIONS, Init, Inputs, Network, PointSource, Precision, Training, check_size,
};
pub use shape::{Kind as BorderKind, Polygon, Shape};
pub use signals::Signals;
pub use sites::normal;
pub use stages::{Method, Stage};
pub use tables::TableFile;
pub use trial_settings::{Boundary, TrialSettings};

use std::sync::Arc;

use crate::error::{Error, Result, Source, Text};
use crate::expr::{Derivative, Expr, Graph, Leaf, Scope};
use crate::ids::{Each, EquationId, UnknownId};
use equations::{read_equations, read_exact, read_outputs};

/// The keys that must stand above the first table.
const PLAIN_KEYS: [&str; 5] = ["equation", "unknowns", "exact", "data", "complex"];
const TABLES: [&str; 7] =
    ["domain", "conditions", "parameters", "outputs", "trial", "network", "training"];
/// An unbounded axis is sampled as far as this many times its scale, until a solution shows how far it reaches.
const SAMPLED_SCALES: f64 = 4.0;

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
    pub at_infinity: Vec<Condition>,
    /// They come first among the graph's fitted values.
    pub fitted: Vec<Fitted>,
    pub functions: Vec<UnknownFunction>,
    pub modes: Option<Modes>,
    /// With these, it is the problem of where the solution settles, and its ranged parameters are the signals.
    pub signals: Option<Signals>,
    /// A complex one is two.
    pub outputs: Vec<(String, Expr)>,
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

    /// Its tables must have their rows.
    pub fn from_document(document: Value) -> Result<Self> {
        let problem = Self::read(document, &[], None)?;
        if let Some(signals) = Signals::of(&problem)? {
            return signals
                .problem_at(0.0)
                .map(|steady| Self { document: problem.document, ..steady });
        }
        let leading =
            problem.functions.iter().filter(|function| function.is_a_leading_coefficient(&problem));
        let names = Vec::from_iter(leading.map(|function| function.name.value.clone()));
        if names.is_empty() { Ok(problem) } else { Self::read(problem.document, &names, None) }
    }

    fn read(
        document: Value,
        keeping_signs: &[String],
        frequency: Option<(&Signals, f64)>,
    ) -> Result<Self> {
        let top = document.table()?;
        top.allow_only(&[PLAIN_KEYS.as_slice(), &TABLES].concat(), "the problem file")?;
        for name in TABLES {
            // A parameter could always have that name.
            top.table(name)?
                .refuse_strays(&PLAIN_KEYS[..if name == "parameters" { 4 } else { 5 }], name)?;
        }
        let (mut scope, sought) = declarations::read(top, keeping_signs)?;
        if let Some((signals, radians)) = frequency {
            scope.transform_time(radians, signals.starts_in(&scope.graph));
        }
        let domain = Domain::read(top, &scope)?;
        scope.domain.get_or_init(|| domain.clone());
        // A mistake in a parameter counts even where nothing uses it.
        top.table("parameters")?.0.iter().try_for_each(|(name, _)| scope.check(name))?;
        let (equations, residuals) = read_equations(top, &scope, &domain)?;
        let exact = read_exact(top.get("exact"), &scope)?.into();
        let (at_infinity, conditions) =
            conditions::read(top.table("conditions")?, &scope, &domain, &residuals)?
                .into_iter()
                .partition(|set| matches!(set.site, Site::Face(face) if domain.is_open(face)));
        let mut problem = Self {
            exact,
            conditions,
            at_infinity,
            data: top.read("data", Value::text)?,
            trial: TrialSettings::read_all(top.table("trial")?, &scope)?.into(),
            network: Network::read(top.table("network")?, domain.dimension())?,
            training: Training::read(top.table("training")?)?,
            outputs: read_outputs(top.table("outputs")?, &scope)?,
            scope,
            domain,
            equations: equations.into(),
            residuals: residuals.into(),
            fitted: sought.fitted,
            functions: sought.functions,
            modes: sought.modes,
            signals: frequency.map(|found| found.0.clone()),
            document,
        };
        problem.scope.keep_inputs(problem.domain.dimension());
        problem.settle().map(|()| problem)
    }

    /// Works out and checks what rests on the whole of it.
    fn settle(&mut self) -> Result<()> {
        if let Some(modes) = self.modes.clone() {
            self.modes = Some(Modes { power: modes::check(self, &modes)?, ..modes });
        }
        self.check_fitted()?;
        functions::set_ranges(self);
        if self.is_unbounded() {
            let scale = length_scale::find(self);
            for axis in &mut self.domain.axes {
                axis.open.iter_mut().for_each(|open| open.scale = scale.unwrap_or(open.scale));
                axis.show(SAMPLED_SCALES);
            }
            functions::set_ranges(self);
            far_field::check(self)?;
        }
        tables::check_ranges(self)?;
        self.lowered().map(drop)
    }

    fn check_fitted(&self) -> Result<()> {
        let graph = self.graph();
        let relations = graph.with_bodies(&self.relations());
        let used = graph.leaves(&relations);
        let numbers = self
            .fitted
            .iter()
            .enumerate()
            .map(|(index, number)| (&number.name, used.contains(&Leaf::Fitted(index))));
        let functions = self
            .functions
            .iter()
            .map(|function| (&function.name, function.is_in(graph, &relations)));
        for (name, is_used) in numbers.chain(functions) {
            let refuse = |why: &str, help: &str| {
                Err(name
                    .place
                    .error(format!("`{}` cannot be fitted: {why}", name.value))
                    .help(help))
            };
            if self.data.is_none() {
                let help = format!(
                    "add `data = \"measurements.csv\"` at the top, or give it a value; for an eigenvalue, write `{} = {{ eigenvalues = 6 }}`",
                    name.value
                );
                return refuse("there is no `data`", &help);
            } else if !is_used {
                return refuse("no equation or condition uses it", "use it, or remove it");
            }
        }
        Ok(())
    }

    /// Whether anything is fitted to data.
    pub fn has_a_fit(&self) -> bool {
        !self.fitted.is_empty() || !self.functions.is_empty()
    }

    /// Those of its keys that say how to train, and so ask for one network.
    pub fn keys_for_one_network(&self) -> Vec<String> {
        let document = self.document.to_json();
        let network = document["network"].as_object().into_iter().flat_map(|table| table.keys());
        let training = ["stages", "points", "sampling", "precision"].into_iter();
        let training = training.filter(|key| !document["training"][key].is_null());
        let mut keys = Vec::from_iter(network.map(|key| format!("network.{key}")));
        keys.extend(training.map(|key| format!("training.{key}")));
        if self.trial.iter().any(|trial| !matches!(trial.b, Boundary::Built)) {
            keys.push(
                if document["trial"]["family"].is_null() { "trial.b" } else { "trial.family" }
                    .into(),
            );
        }
        keys
    }

    /// What it has that only tiles can solve.
    pub fn beyond_one_network(&self) -> Option<&'static str> {
        let reasons = [
            (self.is_unbounded(), "an unbounded axis"),
            (self.modes.is_some(), "an eigenproblem"),
            (self.signals.is_some(), "signals"),
            (!self.functions.is_empty(), "an unknown function"),
            (
                self.outputs.iter().any(|output| self.graph().highest_order(output.1) > 2),
                "an output with a derivative above the second",
            ),
            (
                !self.graph().nonlocals_in(&self.relations()).is_empty(),
                "a nonlocal term (`integral`, `mean` or `at`) in an equation or a condition",
            ),
        ];
        reasons.into_iter().find(|reason| reason.0).map(|reason| reason.1)
    }

    /// Each condition's mismatch, as it is on its face.
    pub fn conditions_on_their_sites(&self) -> Vec<Expr> {
        self.conditions
            .iter()
            .map(|set| set.site.restricted(self.graph(), &self.domain, set.mismatch))
            .collect()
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
            .chain(
                self.conditions.iter().chain(&self.at_infinity).map(|condition| condition.mismatch),
            )
            .collect()
    }

    /// The unknowns and their derivatives, as far as the equations hold them.
    pub fn derivatives(&self) -> Vec<(UnknownId, Derivative)> {
        self.graph().derivatives_in(&self.residuals)
    }

    /// How many times the equations differentiate an unknown along an axis.
    pub fn order_along(&self, unknown: UnknownId, axis: usize) -> usize {
        let terms = self.derivatives().into_iter().filter(|found| found.0 == unknown);
        terms.map(|(_, derivative)| derivative.order_along(axis)).max().unwrap_or(0)
    }

    /// An unknown to which any constant could be added, as nothing holds its value, not even being `measured`.
    pub fn floating_unknown(&self, measured: impl Iterator<Item = UnknownId>) -> Option<UnknownId> {
        let held = self
            .graph()
            .derivatives_in(&self.graph().with_bodies(&self.relations()))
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

    /// The parameters, and then what unknown functions are made of, or an eigenvalue.
    pub fn fitted_values(&self) -> Vec<f64> {
        self.graph().fitted_values()
    }

    /// The parameters, each in the unit that it has as a weight.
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
        if let Some(what) = self.beyond_one_network() {
            return Err(Error::input(format!("one network cannot take {what}")).help(
                "`solve` uses tiles for this, in up to three coordinates, unless a key under [network] or [training] says how to train, or `data` has nothing to fit",
            ));
        }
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
}
