//! The problem that stands for all the designs. It has their inputs and their outputs, and no equation worth solving.

use std::sync::Arc;

use super::Designs;
use super::mentions::Mentions;
use super::terms::READING_ELSEWHERE;
use crate::document::{Kind, Value};
use crate::error::{Result, Text};
use crate::expr::{Expr, Graph};
use crate::problem::Problem;
use crate::reading::equations::read_accuracy;
use crate::scope::{Definition, calls_in};

impl Designs {
    /// `term` makes one of the terms, from the ranges.
    pub fn answers(
        self: &Arc<Self>,
        term: &dyn Fn(&Graph, &[Expr], usize) -> Expr,
    ) -> Result<Problem> {
        let mut problem = Problem::read_with(self.document_of_answers()?, &[], None, &|scope| {
            let ranges = Vec::from_iter(
                (self.hull.len()..).take(self.ranges.len()).map(|axis| scope.graph.input(axis)),
            );
            for at in 0..self.terms.len() {
                scope.declare(
                    &Self::name_of(at),
                    Definition::Built(term(&scope.graph, &ranges, at)),
                );
            }
            scope.built_operations = scope.graph.size();
        })?;
        let reads_a_field = |root: Expr| {
            !problem.graph().derivatives_in(&problem.graph().with_bodies(&[root])).is_empty()
        };
        if let Some(at) = problem.outputs.iter().position(|output| reads_a_field(output.1)) {
            let error = self.of_all[at].1.error(
                "each design is solved apart, so only a number can be followed along a range",
            );
            return Err(error
                .help("say where and when the unknown is taken, with `at`, `mean` or `maximum`"));
        }
        problem.domain.axes[..self.hull.len()].clone_from_slice(&self.hull);
        problem.accuracy = read_accuracy(self.document.table()?, &problem.outputs)?;
        Ok(Problem { document: self.document.clone(), designs: Some(self.clone()), ..problem })
    }

    fn document_of_answers(&self) -> Result<Value> {
        let (top, mut document) = (self.document.table()?, self.document.clone());
        let (mentions, value) = (Mentions::of(top)?, |kind| self.document.holding(kind));
        let written =
            top.get("unknowns").map_or(vec![Text::standalone("", "u")], super::mentions::texts_of);
        let unknowns = Vec::from_iter(
            written.iter().filter_map(|name| name.value.split('(').next()).map(str::trim),
        );
        let list = |each: &dyn Fn(&str) -> String| {
            Some(Kind::List(unknowns.iter().map(|name| value(Kind::Text(each(name)))).collect()))
        };
        for key in ["exact", "complex", "regions", "conditions", "accuracy", "trial", "network"] {
            document.set(key, None);
        }
        document.set("unknowns", list(&|name| name.into()));
        document.set("equation", list(&|name| format!("{name} = 0")));
        document.set("outputs", Some(Kind::Table(self.of_all.clone())));
        let mut domain = value(Kind::Table(
            top.table("domain")?
                .0
                .iter()
                .filter(|entry| entry.0.value == "geometry")
                .cloned()
                .collect(),
        ));
        for axis in &self.hull {
            domain.set(
                &axis.name,
                Some(Kind::List([axis.low, axis.high].map(|end| value(Kind::Number(end))).into())),
            );
        }
        document.set("domain", Some(domain.kind));
        let parameters = top.table("parameters")?.0;
        let eigenvalues = parameters
            .iter()
            .filter(|entry| entry.1.table().is_ok_and(|table| table.get("eigenvalues").is_some()));
        let declared = eigenvalues
            .chain(mentions.of_regions(false))
            .chain(top.table("outputs")?.0)
            .map(|entry| entry.0.value.as_str());
        let of_a_design = Vec::from_iter(
            declared
                .chain(READING_ELSEWHERE)
                .chain(self.hull.iter().map(|axis| axis.name.as_str()))
                .chain(unknowns.iter().copied()),
        );
        let is_complex = top.read("complex", Value::boolean)?.unwrap_or(false);
        let needs_a_design = |name: &String| {
            of_a_design.contains(&name.as_str())
                || name.rsplit_once('_').is_some_and(|parts| unknowns.contains(&parts.0))
                || (is_complex && name == "i")
        };
        let shared = parameters
            .iter()
            .filter(|entry| !mentions.names(vec![entry.0.clone()]).iter().any(needs_a_design));
        document.set("parameters", Some(Kind::Table(shared.cloned().collect())));
        Ok(document)
    }

    /// The parts of the equations, the conditions and the terms that depend on the ranges alone, in the problem of the `answers`.
    pub fn given_parts(&self, answers: &Problem) -> Vec<(Text, Expr)> {
        let texts = self.document.table().and_then(Mentions::of).map_or(Vec::new(), |mentions| {
            [mentions.of_relations(), mentions.unfolded(self.terms.clone())].concat()
        });
        let mut parts = Vec::new();
        for text in &texts {
            for call in calls_in(text) {
                let condition = (call.name == "if").then(|| text.part(call.arguments[0].clone()));
                parts.extend(condition.map(|part| (answers.scope.condition(&part), part)));
                let whole = text.part(call.bytes);
                parts.push((answers.scope.expression(&whole), whole));
            }
        }
        let is_of_ranges = |root: &Expr| {
            answers.graph().nonlocals_in(&[*root]).is_empty()
                && answers.graph().is_given(*root)
                && answers.inputs_of(*root).first().is_some_and(|&axis| axis >= self.hull.len())
        };
        parts
            .into_iter()
            .filter_map(|(root, text)| Some((text, root.ok().filter(is_of_ranges)?)))
            .collect()
    }
}
