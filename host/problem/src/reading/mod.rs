//! From a document to a problem: reads each table in turn, and then checks the whole.

mod declarations;
mod designs;
mod domain;
mod equations;
mod far_field;
mod length_scale;
mod mesh;
mod modes;
mod regions;
mod sets;
mod shape;
mod signals;
mod tables;
mod time_alone;

pub use designs::Designs;
pub use signals::DeviceForm;
pub use tables::TableFile;

use std::sync::Arc;

use crate::conditions::read_conditions;
use crate::document::Value;
use crate::domain::{Domain, Site, sampling};
use crate::error::{Result, Source};
use crate::expr::{Interval, Leaf};
use crate::problem::{Modes, Problem, Signals};
use crate::scope::Scope;
use crate::settings::{Network, Training, TrialSettings};
use equations::{read_accuracy, read_equations, read_exact, read_outputs};

/// The keys that must stand above the first table.
const PLAIN_KEYS: [&str; 5] = ["equation", "unknowns", "exact", "data", "complex"];
const TABLES: [&str; 11] = [
    "domain",
    "regions",
    "conditions",
    "parameters",
    "outputs",
    "accuracy",
    "sensors",
    "limits",
    "trial",
    "network",
    "training",
];
/// An unbounded axis is sampled as far as this many times its scale, until a solution shows how far it reaches.
const SAMPLED_SCALES: f64 = 4.0;

impl Problem {
    /// Reads a TOML file, with `KEY=VALUE` overrides.
    pub fn parse(source: &Arc<Source>, overrides: &[String]) -> Result<Self> {
        Self::from_document(Value::read(source, overrides)?)
    }

    /// Its tables must have their rows, and any mesh must have been read.
    pub fn from_document(document: Value) -> Result<Self> {
        Self::or_by_designs(&document, Self::on_one_mesh(document.clone()))
    }

    fn on_one_mesh(document: Value) -> Result<Self> {
        let problem = Self::read(document, &[], None)?;
        if let Some(signals) = Signals::of(&problem)? {
            return match signals.is_linear() {
                true => Ok(Self { document: problem.document, ..signals.problem_at(0.0)? }),
                false => Ok(Self { signals: Some(signals), ..problem }),
            };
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
        Self::read_with(document, keeping_signs, frequency, &|_| {})
    }

    fn read_with(
        document: Value,
        keeping_signs: &[String],
        frequency: Option<(&Signals, f64)>,
        declare_more: &dyn Fn(&mut Scope),
    ) -> Result<Self> {
        let top = document.table()?;
        top.allow_only(&[PLAIN_KEYS.as_slice(), &TABLES].concat(), "the problem file")?;
        for name in TABLES {
            // A parameter could always have that name.
            top.table(name)?
                .refuse_strays(&PLAIN_KEYS[..if name == "parameters" { 4 } else { 5 }], name)?;
        }
        let (mut scope, sought) = declarations::read(top, keeping_signs)?;
        declare_more(&mut scope);
        if let Some((signals, radians)) = frequency {
            scope.transform_time(radians, signals.starts_in(&scope.graph));
        }
        let domain = Domain::read(top, &scope)?;
        scope.domain.get_or_init(|| domain.clone());
        // A mistake in a parameter counts even where nothing uses it.
        top.table("parameters")?.0.iter().try_for_each(|(name, _)| scope.check(name))?;
        regions::properties(top)?.iter().try_for_each(|property| scope.check(&property.name))?;
        let (equations, residuals) = read_equations(top, &scope, &domain)?;
        let exact = read_exact(top.get("exact"), &scope)?.into();
        let (conditions, contacts) =
            read_conditions(top.table("conditions")?, &scope, &domain, &residuals)?;
        let (at_infinity, conditions) = conditions
            .into_iter()
            .partition(|set| matches!(set.site, Site::Face(face) if domain.is_open(face)));
        let mut problem = Self {
            exact,
            conditions,
            at_infinity,
            contacts,
            starts: Vec::new(),
            start_rates: Vec::new(),
            accuracy: Vec::new(),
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
            designs: None,
            document,
        };
        problem.accuracy = read_accuracy(problem.document.table()?, &problem.outputs)?;
        problem.scope.keep_inputs(problem.domain.dimension());
        problem.settle().map(|()| problem)
    }

    /// Works out and checks what rests on the whole of it.
    fn settle(&mut self) -> Result<()> {
        if let Some(modes) = self.modes.clone() {
            modes::check(self, &modes)?;
            self.modes = Some(Modes { power: modes::power(self, &modes)?, ..modes });
        }
        self.check_unknowns_of_time_alone()?;
        self.check_relations_on_a_mesh()?;
        self.check_fitted()?;
        set_function_ranges(self);
        if self.is_unbounded() {
            let scale = length_scale::find(self);
            for axis in &mut self.domain.axes {
                axis.open.iter_mut().for_each(|open| open.scale = scale.unwrap_or(open.scale));
                axis.show(SAMPLED_SCALES);
            }
            set_function_ranges(self);
            far_field::check(self)?;
        }
        tables::check_ranges(self)?;
        self.lowered().map(drop)
    }

    fn check_fitted(&self) -> Result<()> {
        let graph = self.graph();
        let in_contacts = self.contacts.iter().flat_map(|contact| contact.relations.clone());
        let relations = Vec::from_iter(self.relations().into_iter().chain(in_contacts));
        let relations = graph.with_bodies(&relations);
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
                Err(name.error(format!("`{}` cannot be fitted: {why}", name.value)).help(help))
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
}

/// Gives each argument its range over the domain. That of an unknown is left to the fit.
fn set_function_ranges(problem: &mut Problem) {
    let graph = problem.graph();
    let mut fitted = graph.fitted_values();
    for function in &problem.functions {
        for (index, &(_, argument)) in function.arguments.iter().enumerate() {
            function.set_range(index, Interval::of([0.0, 1.0]), &mut fitted);
            if graph.is_known(argument) {
                let range =
                    Interval::of(graph.values(argument, &sampling::spanning(&problem.domain)));
                function.set_range(index, range, &mut fitted);
            }
        }
    }
    problem.scope.graph.set_fitted(fitted);
}
