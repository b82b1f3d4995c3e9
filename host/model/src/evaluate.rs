//! Expressions in a model's solution.

use std::sync::Arc;

use hcpinn_core::{Math, Real};
use hcpinn_problem::error::{Result, Text};
use hcpinn_problem::expr::{Expr, Graph};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Definition, Domain, Problem, Scope};

use crate::formula::{Formula, Setting, Terms};
use crate::network_columns::{NetworkColumns, Smooth, jets};
use crate::tiled::{Jets, OnTiles, TileReader, Tiled};
use crate::{Kind, Model};

/// Expressions, compiled for one model and one precision.
pub struct Columns<T> {
    compiled: Compiled<T>,
    domain: Domain,
    fitted: Vec<f64>,
    /// Both as in `Setting`.
    pub is_check: bool,
    pub tolerance: f64,
}

enum Compiled<T> {
    Networks(NetworkColumns<T>),
    /// With nonlocal terms.
    NonlocalNetworks(Formula<NetworkColumns<f64>>),
    Tiles(Box<Formula<TileReader>>, Arc<Tiled>),
}

impl<T: Real> Columns<T> {
    /// Beside the problem's own names, a column can use `residual` and `exact`. In a system, those are
    /// `residual_1` for the first equation, and `exact_u` for an unknown `u`; `residual` is their root sum of squares.
    ///
    /// It returns their names too, since one that is complex becomes two.
    pub fn new(model: &Model, columns: &[Text]) -> Result<(Vec<String>, Self)> {
        model.check_field()?;
        let scope = scope_of_columns(&model.problem);
        let mut names = Vec::new();
        let mut roots = Vec::new();
        for text in columns {
            for (name, root) in column_parts(model, &scope, text, scope.any_expression(text)?)? {
                names.push(name);
                roots.push(root);
            }
        }
        Ok((names, Self::compile(model, &scope.graph, &roots, Math::Exact)))
    }

    /// For each unknown: its value, and up to this order the whole gradient and then the whole Hessian.
    pub fn jet(model: &Model, order: usize, math: Math) -> Self {
        let problem = &model.problem;
        let roots =
            jets(problem.graph(), problem.domain.dimension(), problem.unknowns().len(), order);
        Self::compile(model, problem.graph(), &roots, math)
    }

    /// `graph` is the problem's, or a copy that has grown. A model of one network has derivatives up to the second order.
    pub fn compile(model: &Model, graph: &Graph, roots: &[Expr], math: Math) -> Self {
        let problem = &model.problem;
        let mut domain = problem.domain.clone();
        let on_tiles = |tiled: &Arc<Tiled>| {
            let lowered = problem.lowered().expect("a problem is checked when it is read");
            let reader = |terms| TileReader::new(problem, &lowered, terms, Jets::new);
            Compiled::Tiles(
                Box::new(Formula::new(graph, &problem.domain, roots, &reader)),
                tiled.clone(),
            )
        };
        let compiled = match &model.kind {
            Kind::Tiles(tiled) | Kind::Signals { settled: tiled, .. } => on_tiles(tiled),
            Kind::Device(_) => unreachable!("`check_field` refuses it"),
            Kind::Designs(_) => {
                let reader = |_| unreachable!("the outputs of designs read no unknown");
                Compiled::NonlocalNetworks(Formula::new(graph, &domain, roots, &reader))
            }
            Kind::Modes(modes) => on_tiles(&modes[0].tiled),
            Kind::Networks { unknowns, .. } if graph.nonlocals_in(roots).is_empty() => {
                Compiled::Networks(NetworkColumns::new(unknowns, graph, roots, math))
            }
            Kind::Networks { unknowns, .. } => {
                domain.axes.iter_mut().for_each(|axis| axis.open = None);
                let reader = |terms: Terms| {
                    NetworkColumns::new(unknowns, graph, &graph.coordinates_and(0, &terms), math)
                };
                Compiled::NonlocalNetworks(Formula::new(graph, &domain, roots, &reader))
            }
        };
        Self { compiled, domain, fitted: graph.fitted_values(), is_check: false, tolerance: 0.0 }
    }

    /// The columns' values, point by point. Tiles and integrals are evaluated in `f64`, whatever they are rounded to.
    pub fn evaluate(&self, points: &Points) -> Vec<T> {
        let setting = self.setting();
        let values = match &self.compiled {
            Compiled::Networks(columns) => return columns.evaluate(points),
            Compiled::NonlocalNetworks(formula) => formula.evaluate(&Smooth, setting, points),
            Compiled::Tiles(formula, tiled) => {
                formula.evaluate(&OnTiles { tiled, axes: &self.domain.axes }, setting, points)
            }
        };
        values.into_iter().map(T::from_f64).collect()
    }

    /// If the one column is a maximum: the inputs at which it is reached, with the others as in a point.
    pub fn place_of_maximum(&self, point: &[f64]) -> Option<Vec<f64>> {
        match &self.compiled {
            Compiled::Networks(_) => None,
            Compiled::NonlocalNetworks(formula) => {
                formula.place_of_maximum(&Smooth, self.setting(), point)
            }
            Compiled::Tiles(formula, tiled) => formula.place_of_maximum(
                &OnTiles { tiled, axes: &self.domain.axes },
                self.setting(),
                point,
            ),
        }
    }

    fn setting(&self) -> Setting<'_> {
        Setting {
            domain: &self.domain,
            fitted: &self.fitted,
            tolerance: self.tolerance,
            is_check: self.is_check,
        }
    }
}

/// What a column that is written as `text` comes to: itself, or the two parts of one that is complex.
pub fn column_parts(
    model: &Model,
    scope: &Scope,
    text: &Text,
    column: Expr,
) -> Result<Vec<(String, Expr)>> {
    let parts = scope.named_parts(&text.value, column, &text.place)?;
    let kind =
        model.tiled().map_or(Some("is one network"), |it| it.mesh.as_ref().map(|_| "is on a mesh"));
    if let Some(kind) =
        kind.filter(|_| parts.iter().any(|part| scope.graph.highest_order(part.1) > 2))
    {
        let error =
            text.error(format!("this model {kind}, which has derivatives up to the second order"));
        return Err(error.help("use the equation to write this in lower ones"));
    }
    let graph = &scope.graph;
    let reads_the_mesh = |&(_, root): &(String, Expr)| {
        graph.differs_by_group(root) || !graph.nonlocals_in(&[root]).is_empty()
    };
    if model.tiled().is_none() && graph.mesh().is_some() && parts.iter().any(reads_the_mesh) {
        let error = text.error("this needs the mesh, which the network of an export does not hold");
        return Err(error.help("leave out `--precision f32`"));
    }
    Ok(parts)
}

/// The problem's names, with `residual` and `exact`.
pub fn scope_of_columns(problem: &Problem) -> Scope {
    let mut scope = problem.scope.clone();
    for (name, expr) in residual_names(problem).into_iter().zip(problem.residuals.iter().copied()) {
        scope.declare(&name, Definition::Built(expr));
    }
    let names = problem.scope.written_unknowns();
    for (name, parts) in names.iter().zip(problem.exact.chunks(problem.exact.len() / names.len())) {
        let exact = match *parts {
            [Some(exact)] => exact,
            [Some(re), Some(im)] => scope.graph.joined([re, im]),
            _ => continue,
        };
        let name = if names.len() > 1 { format!("exact_{name}") } else { "exact".into() };
        scope.declare(&name, Definition::Built(exact));
    }
    if problem.residuals.len() > 1 {
        let size = scope.graph.sqrt(scope.graph.sum_of_squares(problem.residuals.iter().copied()));
        scope.declare("residual", Definition::Built(size));
    }
    scope
}

/// What a column calls each equation's residual.
pub fn residual_names(problem: &Problem) -> Vec<String> {
    match problem.residuals.len() {
        1 => vec!["residual".into()],
        count => (1..=count).map(|number| format!("residual_{number}")).collect(),
    }
}
