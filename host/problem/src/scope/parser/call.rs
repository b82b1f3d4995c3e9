//! A function's name, with its arguments in brackets.

use std::ops::Range;

use hcpinn_core::{Binary, Unary};

use super::functions::{Function, functions, hint_for};
use super::lexer::Kind;
use super::{Parser, function_named};
use crate::domain::TIME;
use crate::error::{Error, Place, Result};
use crate::expr::{Expr, Leaf, MOST_DUMMIES, Node, Sought};
use crate::scope::space::Reduction;

impl Parser<'_> {
    pub(super) fn call(&mut self, name_bytes: Range<usize>) -> Result<Expr> {
        let name = &self.text.value[name_bytes.clone()];
        let is_declared = self.scope.takes_arguments(name);
        let function = function_named(name).filter(|_| !is_declared);
        if function.is_none() && !is_declared {
            return Err(self.unknown_function(name_bytes));
        }
        let start = name_bytes.start;
        let opening = self.peek().bytes;
        self.next += 1;
        let result = match function {
            Some(Function::At) => self.value_at_point(start, opening)?,
            Some(Function::Integral) => self.integral(start, opening, false)?,
            Some(Function::Mean) => self.integral(start, opening, true)?,
            Some(Function::Maximum) => self.extreme(start, opening, 1.0)?,
            Some(Function::Minimum) => self.extreme(start, opening, -1.0)?,
            Some(Function::Argmax) => self.place_of_extreme(start, opening, ("argmax", 1.0))?,
            Some(Function::Argmin) => self.place_of_extreme(start, opening, ("argmin", -1.0))?,
            Some(Function::When) => self.event(start, opening)?,
            _ => {
                let first = if let Some(Function::If) = function {
                    self.condition()
                } else {
                    self.expression(0)
                };
                let mut arguments = vec![first?];
                while self.accept(',') {
                    arguments.push(self.expression(0)?);
                }
                let place = self.close_call(start, opening)?;
                match function {
                    Some(function) => self.apply(name, function, &arguments, &place)?,
                    None => self.scope.call(name, &arguments, &place)?,
                }
            }
        };
        self.checked(result, start)
    }

    /// Returns the place of the whole call.
    fn close_call(&mut self, start: usize, opening: Range<usize>) -> Result<Place> {
        self.close_bracket(opening).map(|()| self.text.place_of(self.since(start)))
    }

    fn unknown_function(&self, bytes: Range<usize>) -> Error {
        let name = &self.text.value[bytes.clone()];
        let error = self.error(bytes.clone(), format!("unknown function `{name}`"));
        let names = || functions().map(|(name, _)| name);
        match (self.scope.resolve(self.text, bytes, self.depth), hint_for(name)) {
            (Ok(value), _) if !self.scope.graph.is_given(value) => error.help(format!(
                "`{name}` takes no arguments; for its value at another point, write `at({name}, {} = ...)`, and for a product `{name}*(...)`",
                self.scope.input_name(0)
            )),
            (Ok(_), _) => {
                error.help(format!("`{name}` takes no arguments; for a product, write `{name}*(...)`"))
            }
            (_, Some(hint)) => error.help(hint),
            _ => error.suggest(name, names(), format!("there are: {}", Vec::from_iter(names()).join(" "))),
        }
    }

    fn apply(
        &self,
        name: &str,
        function: Function,
        arguments: &[Expr],
        place: &Place,
    ) -> Result<Expr> {
        let scope = self.scope;
        let graph = &scope.graph;
        match (function, arguments) {
            (Function::Div, &[vector]) => return scope.divergence(vector, place),
            (Function::Dot, &[a, b]) => return scope.dot(a, b, place),
            (Function::Inner, &[a, b]) => return scope.inner(a, b, place),
            (Function::Sym, &[a]) => return scope.symmetric_part(a, place),
            (Function::Dev, &[a]) => return scope.deviator(a, place),
            (Function::Trace, &[a]) => return scope.trace(a, place),
            (Function::Transpose, &[a]) => return scope.transpose(a, place),
            (Function::Norm, &[a]) => return scope.length(a, place),
            (Function::Jump, &[a]) => return scope.jump(a, place),
            (Function::Laplacian, &[a]) => return scope.laplacian(a, place),
            (Function::Grad, &[a]) => return scope.gradient(a, place),
            (Function::Diff | Function::Dot | Function::Inner, _) => {}
            (Function::Unary(Unary::Abs), &[a]) if scope.is_vector(a) || graph.is_complex(a) => {
                return scope.length(a, place);
            }
            (Function::If, &[condition, yes, no]) => return Ok(graph.choose(condition, yes, no)),
            _ => arguments.iter().try_for_each(|&argument| scope.refuse_vector(argument, place))?,
        }
        let parts = |a| scope.parts(a, place);
        Ok(match (function, arguments) {
            (Function::Unary(function), &[a]) => graph.unary(function, a),
            (Function::Binary(function), &[a, b]) => graph.binary(function, a, b),
            (Function::Binary(function @ (Binary::Min | Binary::Max)), &[a, ref rest @ ..])
                if !rest.is_empty() =>
            {
                rest.iter().fold(a, |a, &b| graph.binary(function, a, b))
            }
            (Function::Re, &[a]) => parts(a)?[0],
            (Function::Im, &[a]) => parts(a)?[1],
            (Function::Arg, &[a]) => {
                parts(a).map(|[re, im]| graph.binary(Binary::Atan2, im, re))?
            }
            (Function::Conj, &[a]) => parts(a).map(|[re, im]| graph.joined([re, graph.neg(im)]))?,
            (Function::Diff, &[a, by, ref order @ ..]) if order.len() <= 1 => {
                let order = order.first().map_or(Some(1.0), |&order| graph.as_constant(order));
                match (graph.node(by), order) {
                    (Node::Leaf(Leaf::Input(axis)), Some(order))
                        if order >= 1.0 && order.fract() == 0.0 =>
                    {
                        scope.differentiate_any(a, axis, order as usize, place)?
                    }
                    _ => {
                        return Err(misuse(name, "EXPRESSION, COORDINATE, 2", place)
                            .label("it needs a coordinate and a whole order"));
                    }
                }
            }
            (Function::If, _) => return Err(misuse(name, "CONDITION, a, b", place)),
            (Function::Binary(_) | Function::Dot | Function::Inner, _) => {
                return Err(misuse(name, "a, b", place));
            }
            (Function::Diff, _) => return Err(misuse(name, "EXPRESSION, COORDINATE", place)),
            _ => return Err(misuse(name, "a", place)),
        })
    }

    fn value_at_point(&mut self, start: usize, opening: Range<usize>) -> Result<Expr> {
        let body = self.expression(0)?;
        if !(self.accept(',') && self.is_relation_next()) {
            let form = format!("EXPRESSION, {} = 0", self.scope.input_name(0));
            return Err(misuse("at", &form, &self.text.place_of(self.since(start))));
        }
        let location = self.location()?;
        let place = self.close_call(start, opening)?;
        self.scope.by_parts(body, &place, |part| self.scope.at(part, &location, &place))
    }

    fn integral(&mut self, start: usize, opening: Range<usize>, is_mean: bool) -> Result<Expr> {
        let scope = self.scope;
        let graph = &scope.graph;
        let variable = self.open_variable()?;
        let body = self.expression(0)?;
        self.dummies.truncate(if let Some(Leaf::Dummy(dummy)) = variable {
            dummy
        } else {
            usize::MAX
        });
        let mut limits = Vec::new();
        let mut location = None;
        if variable.is_some() && self.accept(',') {
            self.next += 1;
            while self.accept(',') {
                limits.push(self.limit()?);
            }
        } else if self.accept(',') {
            location = Some(self.location()?);
        }
        let place = self.close_call(start, opening)?;
        let integral = |body: Expr| match (variable, &limits[..]) {
            (None, _) => scope.over_space(Reduction::Integral, body, location.as_ref(), &place),
            (Some(variable), &[from, to]) => scope.along_line(body, variable, [from, to], &place),
            _ => Err(misuse(
                if is_mean { "mean" } else { "integral" },
                "EXPRESSION, VARIABLE, FROM, TO",
                &place,
            )),
        };
        let whole = scope.by_parts(body, &place, integral)?;
        Ok(if is_mean { graph.div(whole, integral(graph.constant(1.0))?) } else { whole })
    }

    /// The largest value of a `sign` times the body, times that sign.
    fn extreme(&mut self, start: usize, opening: Range<usize>, sign: f64) -> Result<Expr> {
        let graph = &self.scope.graph;
        let body = graph.scale(sign, self.real_expression()?);
        if let Some(axis) = self.last_input() {
            let place = self.close_call(start, opening)?;
            return Ok(graph.scale(sign, self.scope.scan(body, axis, Sought::Largest, &place)?));
        }
        let has_place = self.accept(',');
        if has_place && !self.is_location_next() {
            let error = self.error(self.peek().bytes, "expected a place");
            return Err(error.help("write `maximum(E)`, `maximum(E, x = 0)`, `maximum(E, REGION)` or `maximum(E, t)`; the larger of two numbers is `max(a, b)`"));
        }
        let location = has_place.then(|| self.location()).transpose()?;
        let place = self.close_call(start, opening)?;
        let largest = self.scope.over_space(Reduction::Largest, body, location.as_ref(), &place)?;
        Ok(graph.scale(sign, largest))
    }

    fn place_of_extreme(
        &mut self,
        start: usize,
        opening: Range<usize>,
        (name, sign): (&str, f64),
    ) -> Result<Expr> {
        let body = self.scope.graph.scale(sign, self.real_expression()?);
        let Some(axis) = self.last_input() else {
            let form = format!("EXPRESSION, {}", self.scope.input_name(0));
            let error = misuse(name, &form, &self.text.place_of(self.since(start)));
            return Err(error.label("it goes along one coordinate or ranged parameter"));
        };
        let place = self.close_call(start, opening)?;
        self.scope.scan(body, axis, Sought::PlaceOfLargest, &place)
    }

    fn event(&mut self, start: usize, opening: Range<usize>) -> Result<Expr> {
        let margin = self.disjunction()?.margin(&self.scope.graph);
        let Some(axis) = self.last_input().or(self.scope.input_named(TIME)) else {
            let form = format!("CONDITION, {}", self.scope.input_name(0));
            let error = misuse("when", &form, &self.text.place_of(self.since(start)));
            return Err(error.label("there is no time here, so it needs the input to go along"));
        };
        let place = self.close_call(start, opening)?;
        self.scope.scan(margin, axis, Sought::FirstPositive, &place)
    }

    /// Takes a last argument that is the name of an input.
    fn last_input(&mut self) -> Option<usize> {
        let [comma, name, after, ..] = &self.tokens[self.next..] else { return None };
        let is_alone = [comma.kind, name.kind, after.kind]
            == [Kind::Symbol(','), Kind::Name, Kind::Symbol(')')];
        let axis =
            self.scope.input_named(&self.text.value[name.bytes.clone()]).filter(|_| is_alone)?;
        self.next += 2;
        Some(axis)
    }

    /// Looks past the integrand for a lone name, which that may already use.
    fn open_variable(&mut self) -> Result<Option<Leaf>> {
        let [comma, name, after, ..] = &self.tokens[self.clause_ends().0..] else {
            return Ok(None);
        };
        if (comma.kind, name.kind) != (Kind::Symbol(','), Kind::Name)
            || !matches!(after.kind, Kind::Symbol(',' | ')'))
        {
            return Ok(None);
        }
        let word = &self.text.value[name.bytes.clone()];
        if self.scope.place_names().iter().any(|name| name == word) {
            return Ok(None);
        } else if let Some(axis) = self.scope.input_named(word) {
            return Ok(Some(Leaf::Input(axis)));
        } else if after.kind == Kind::Symbol(')') && self.scope.has_named_places() {
            return Err(self.no_region(name.bytes.clone()));
        } else if self.scope.declares(word) {
            let error = self.error(
                name.bytes.clone(),
                format!("`{word}` cannot be the variable of an integral"),
            );
            return Err(error.help("use a coordinate, or a name that stands for nothing else"));
        } else if self.dummies.len() == MOST_DUMMIES {
            let error = self.error(
                name.bytes.clone(),
                format!("more than {MOST_DUMMIES} integrals with kernels lie within each other"),
            );
            return Err(error.help("make an inner one an unknown, with an equation of its own"));
        }
        self.dummies.push(word);
        Ok(Some(Leaf::Dummy(self.dummies.len() - 1)))
    }
}

pub(in crate::scope) fn misuse(name: &str, form: &str, place: &Place) -> Error {
    place.error(format!("wrong arguments for `{name}`")).help(format!("write `{name}({form})`"))
}
