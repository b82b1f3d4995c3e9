//! A problem that has been read and checked, and what can be asked of it.

mod functions;
mod reductions;
mod signals;

pub use functions::UnknownFunction;
pub use signals::Signals;

use crate::conditions::{Condition, Contact, SITE_POINTS};
use crate::document::Value;
use crate::domain::{Domain, Face, Region, Site, sampling};
use crate::error::Text;
use crate::expr::{Derivative, Expr, Graph, Leaf};
use crate::ids::{Each, EquationId, UnknownId};
use crate::scope::Scope;
use crate::settings::{Boundary, Network, Training, TrialSettings};

pub const MOST_UNKNOWNS: usize = 8;
/// An eigenproblem has no other fitted value.
pub const EIGENVALUE: Leaf = Leaf::Fitted(0);

#[derive(Clone)]
pub struct Modes {
    pub name: Text,
    pub count: usize,
    /// 2 for a frequency that stands as its square.
    pub power: f64,
}

/// A parameter that is fitted to data.
#[derive(Clone)]
pub struct Fitted {
    pub name: Text,
    /// The power of two in which training measures it.
    pub unit: f64,
}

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
    pub contacts: Vec<Contact>,
    /// The initial values and rates, in what `in_space` makes. Any other problem has those among its conditions.
    pub starts: Vec<(UnknownId, Expr)>,
    pub start_rates: Vec<(UnknownId, Expr)>,
    /// They come first among the graph's fitted values.
    pub fitted: Vec<Fitted>,
    pub functions: Vec<UnknownFunction>,
    pub modes: Option<Modes>,
    /// With these, it is the problem of where the solution settles, and its ranged parameters are the signals.
    pub signals: Option<Signals>,
    /// With these, it stands for many problems. It is that of the guesses, or has only the inputs and the outputs of them all.
    pub designs: Option<std::sync::Arc<crate::Designs>>,
    /// A complex one is two.
    pub outputs: Vec<(String, Expr)>,
    /// Some outputs' places in that list, each with the error that it may have, in its own units.
    pub accuracy: Vec<(usize, f64)>,
    /// The path of the measurements, relative to the problem file.
    pub data: Option<Text>,
    pub trial: Each<UnknownId, TrialSettings>,
    pub network: Network,
    pub training: Training,
}

impl Problem {
    /// Whether anything is fitted to data.
    pub fn has_a_fit(&self) -> bool {
        !self.fitted.is_empty() || !self.functions.is_empty()
    }

    /// Those of its keys that say how to train, and so ask for one network.
    pub fn keys_for_one_network(&self) -> Vec<String> {
        let document = self.document.to_json();
        let network = document["network"].as_object().into_iter().flat_map(|table| table.keys());
        let training =
            ["stages", "points", "sampling", "precision", "penalty", "kernel_every"].into_iter();
        let training = training.filter(|key| !document["training"][key].is_null());
        let mut keys = Vec::from_iter(network.map(|key| format!("network.{key}")));
        keys.extend(training.map(|key| format!("training.{key}")));
        if self.trial.iter().any(|trial| !matches!(trial.b, Boundary::Built)) {
            keys.push(
                if document["trial"]["family"].is_null() { "trial.b" } else { "trial.family" }
                    .into(),
            );
        }
        keys.extend(document["trial"].get("constraints").map(|_| "trial.constraints".into()));
        keys
    }

    /// Whether u = N, with the conditions as terms of the loss.
    pub fn has_soft_constraints(&self) -> bool {
        self.trial.iter().any(|trial| trial.is_soft)
    }

    /// What it has that only tiles can solve.
    pub fn beyond_one_network(&self) -> Option<&'static str> {
        let reasons = [
            (self.designs.is_some(), "a dimension that varies, or more than six ranges"),
            (self.is_unbounded(), "an unbounded axis"),
            (self.domain.mesh().is_some(), "a mesh"),
            (!self.contacts.is_empty(), "a contact"),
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

    /// An expression as it is in one group of a mesh's elements, where each region's value is plain.
    pub fn in_group(&self, root: Expr, group: usize) -> Expr {
        self.graph().in_group(root, group)
    }

    /// In the file's order, and then any others that a mesh has.
    pub fn regions(&self) -> &[Region] {
        self.scope.regions()
    }

    pub fn unknowns(&self) -> &Each<UnknownId, String> {
        self.scope.unknowns()
    }

    /// Each equation's text and its residual.
    pub(crate) fn written_equations(&self) -> impl Iterator<Item = (&Text, Expr)> {
        self.equations.iter().zip(self.residuals.iter().copied())
    }

    /// Those at infinity too.
    pub(crate) fn all_conditions(&self) -> impl Iterator<Item = &Condition> + Clone {
        self.conditions.iter().chain(&self.at_infinity)
    }

    /// What must vanish: each equation's residual, and then each condition's mismatch.
    pub fn relations(&self) -> Vec<Expr> {
        self.residuals
            .iter()
            .copied()
            .chain(self.all_conditions().map(|condition| condition.mismatch))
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

    /// Over space, or over time where that is the only coordinate.
    pub fn integral(&self, body: Expr) -> Expr {
        self.scope.over_domain(body, &self.domain)
    }

    /// The inputs that an expression depends on.
    pub fn inputs_of(&self, root: Expr) -> Vec<usize> {
        let variables = self.graph().variables_of(root, self.domain.dimension());
        (0..self.domain.dimension())
            .filter(|&axis| variables.contains(&Leaf::Input(axis)))
            .collect()
    }

    /// The outputs that depend on none.
    pub fn scalar_outputs(&self) -> impl Iterator<Item = &(String, Expr)> {
        self.outputs.iter().filter(|output| self.inputs_of(output.1).is_empty())
    }

    /// The fewest conditions that hold at any point of a site.
    pub fn fewest_conditions_on(&self, site: &Site) -> usize {
        let graph = self.graph();
        let on_site = self.conditions.iter().filter(|set| set.site == *site);
        let count = graph.sum(on_site.map(|set| set.part.unwrap_or(graph.constant(1.0))));
        let counts =
            || graph.values(count, &sampling::held_out_on(&self.domain, site, SITE_POINTS));
        graph
            .as_constant(count)
            .unwrap_or_else(|| counts().into_iter().fold(f64::INFINITY, f64::min)) as usize
    }
}
