//! What a name in an expression stands for.

use std::f64::consts::{E, PI};
use std::ops::Range;

use super::parser::{Parser, function_named};
use super::{Definition, Parameter, Scope, State};
use crate::domain::TIME;
use crate::error::{Place, Result, Text};
use crate::expr::{Derivative, Expr, Leaf};
use crate::ids::{Id, UnknownId};

impl Scope {
    /// The meaning of the name at `bytes` of `text`.
    pub(super) fn resolve(&self, text: &Text, bytes: Range<usize>, depth: usize) -> Result<Expr> {
        let graph = &self.graph;
        let name = &text.value[bytes.clone()];
        let error = |message: String| text.place_of(bytes.clone()).error(message);
        if let Some(axis) = self.input_named(name) {
            return Ok(graph.input(axis));
        }
        if let Some(index) = self.written.iter().position(|unknown| unknown == name) {
            return Ok(self.of_unknown(index, |unknown| Leaf::Unknown(unknown, Derivative::Value)));
        }
        if let Some(parameter) = self.parameters.get(name) {
            return self.value_of(name, parameter, &text.place_of(bytes.clone()), depth);
        }
        let outward = |axis| graph.leaf(Leaf::Outward(axis));
        let component =
            self.space().find(|&axis| name.strip_prefix("n_") == Some(&self.inputs[axis]));
        // Of `T` and `T_wall`, the longer one owns `T_wall_x`.
        match (name, self.suffixes_of(name).min_by_key(|(_, suffix)| suffix.len()), component) {
            ("pi" | "π", ..) => Ok(graph.constant(PI)),
            ("e", ..) => Ok(graph.constant(E)),
            ("i", ..) if self.is_complex() => Ok(graph.leaf(Leaf::Imaginary)),
            (_, Some((unknown, suffix)), _) => {
                self.derivative_named(unknown, suffix, &text.place_of(bytes.clone()))
            }
            (.., Some(axis)) => Ok(outward(axis)),
            ("n", ..) if self.space().next().is_some() => self.vector(|axis| Ok(outward(axis))),
            ("identity", ..) if self.space().next().is_some() => self.identity(),
            ("inf" | "∞", ..) => Err(error(format!("`{name}` is not a finite number"))
                .help("it may stand alone as the end of a coordinate's range, as a face, or as a limit of an integral")),
            _ if function_named(name).is_some() => {
                Err(error(format!("`{name}` needs an argument"))
                    .help(format!("write `{name}(...)`")))
            }
            _ if self.region_named(name).is_some() => Err(error(format!("`{name}` is a region, and no number"))
                .help(format!("it may stand as a place, as in `mean(u, {name})`"))),
            _ => {
                let declared =
                    self.inputs.iter().chain(self.parameters.keys()).chain(&self.written);
                let known = declared.map(String::as_str).chain(["pi"]);
                Err(error(format!("unknown name `{name}`"))
                    .label("not a coordinate, an unknown or a parameter")
                    .suggest(name, known, self.how_to_declare(name)))
            }
        }
    }

    /// Some leaf of the unknown that the file names in this place.
    pub(super) fn of_unknown(&self, index: usize, leaf: impl Fn(UnknownId) -> Leaf) -> Expr {
        let part = |position| self.graph.leaf(leaf(UnknownId::at(position)));
        if self.is_complex() {
            self.graph.joined([2 * index, 2 * index + 1].map(part))
        } else {
            part(index)
        }
    }

    fn how_to_declare(&self, name: &str) -> String {
        let mut splits =
            self.written.iter().filter_map(|unknown| Some((unknown, name.strip_prefix(unknown)?)));
        match splits.find(|(_, suffix)| !self.readings(suffix).is_empty()) {
            Some((unknown, suffix)) => format!("for the derivative, write `{unknown}_{suffix}`"),
            None if [TIME, "x", "y", "z"].contains(&name) => {
                format!("add `{name} = [0, 1]` under [domain]")
            }
            None if name == "i" => "for the imaginary unit, add `complex = true` at the top; or add `i = 1.0` under [parameters]".into(),
            None if name == "j" && self.is_complex() => "the imaginary unit is `i`".into(),
            None => match name.rsplit_once('_').filter(|found| !self.readings(found.1).is_empty()) {
                Some((stem, _)) => format!("if it is a derivative, list `{stem}` in `unknowns = [...]`; or add `{name} = 1.0` under [parameters]"),
                None => format!("add `{name} = 1.0` under [parameters]"),
            },
        }
    }

    pub(super) fn value_of(
        &self,
        name: &str,
        parameter: &Parameter,
        place: &Place,
        depth: usize,
    ) -> Result<Expr> {
        let expr = match parameter.state.replace(State::Reading) {
            State::Reading => Err(place
                .error(format!("`{name}` is defined in a circle"))
                .label("its own definition needs this")
                .help("give one of the parameters in the circle a value")),
            State::Read(expr) => Ok(expr),
            State::Unread => self.defined_as(name, &parameter.definition, place, depth),
        };
        parameter.state.set(expr.as_ref().map_or(State::Unread, |&expr| State::Read(expr)));
        expr
    }

    fn defined_as(
        &self,
        name: &str,
        definition: &Definition,
        place: &Place,
        depth: usize,
    ) -> Result<Expr> {
        Ok(match definition {
            &Definition::Built(expr) => expr,
            Definition::Table(_) => {
                let error = place.error(format!("the table `{name}` needs an argument"));
                return Err(
                    error.help(format!("write `{name}({})`", self.inputs[self.coordinates - 1]))
                );
            }
            Definition::Function { body, arguments } => self.graph.with_dummies(*body, arguments),
            Definition::Number(value) => self.graph.constant(*value),
            Definition::Expression(text) => Parser::new(self, text, depth)?.whole_expression()?,
            Definition::ByRegion { name, values, elsewhere } => {
                let read = |value: &Definition| self.defined_as(&name.value, value, place, depth);
                let values = values.iter().map(|(region, value)| Ok((*region, read(value)?)));
                let elsewhere = elsewhere.as_deref().map(read).transpose()?;
                self.by_region(name, &values.collect::<Result<Vec<_>>>()?, elsewhere, place)?
            }
        })
    }
}
