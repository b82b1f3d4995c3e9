//! The names that a problem declares, and what they mean in an expression.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::f64::consts::{E, PI};
use std::ops::Range;

use super::names::function_named;
use super::parser::Parser;
use super::{Derivative, Expr, Geometry, Graph, Leaf};
use crate::error::{Error, Place, Result, Text, quoted_list};
use crate::ids::{Each, Id, UnknownId};

const TIME: &str = "t";

/// What a parameter stands for.
#[derive(Clone)]
pub enum Definition {
    Number(f64),
    Expression(Text),
    /// One that is already in the graph.
    Built(Expr),
}

#[derive(Clone)]
struct Parameter {
    definition: Definition,
    state: Cell<State>,
}

#[derive(Clone, Copy)]
enum State {
    Unread,
    Reading,
    Read(Expr),
}

/// One use of `diff` or `laplacian`, kept because its argument is a flux where it jumps.
#[derive(Clone)]
pub struct Differentiation {
    pub argument: Expr,
    pub axis: usize,
    pub result: Expr,
    pub place: Place,
}

#[derive(Clone)]
pub struct Scope {
    pub graph: Graph,
    /// The coordinates, and then the ranged parameters.
    inputs: Vec<String>,
    pub(super) coordinates: usize,
    pub(super) geometry: Geometry,
    unknowns: Each<UnknownId, String>,
    parameters: BTreeMap<String, Parameter>,
    differentiations: RefCell<Vec<Differentiation>>,
    pub(super) has_laplacian: Cell<bool>,
}

impl Scope {
    /// The names must differ from each other.
    pub fn new(
        coordinates: Vec<String>,
        ranged: Vec<String>,
        unknowns: Vec<String>,
        geometry: Geometry,
    ) -> Self {
        Self {
            graph: Graph::default(),
            coordinates: coordinates.len(),
            inputs: [coordinates, ranged].concat(),
            geometry,
            unknowns: unknowns.into(),
            parameters: BTreeMap::new(),
            differentiations: RefCell::default(),
            has_laplacian: Cell::new(false),
        }
    }

    /// Adds a parameter, unless the name is taken. Its expression is read at its first use, so
    /// order does not matter.
    pub fn declare(&mut self, name: &str, definition: Definition) {
        self.parameters
            .entry(name.into())
            .or_insert(Parameter { definition, state: Cell::new(State::Unread) });
    }

    pub fn unknowns(&self) -> &Each<UnknownId, String> {
        &self.unknowns
    }

    pub(super) fn declares(&self, name: &str) -> bool {
        self.inputs
            .iter()
            .chain(self.parameters.keys())
            .chain(&self.unknowns)
            .any(|known| known == name)
    }

    pub(super) fn input_name(&self, axis: usize) -> &str {
        &self.inputs[axis]
    }

    /// Whether it reads as a derivative by the coordinates.
    pub fn is_derivative(&self, name: &str) -> bool {
        let is_by_coordinates =
            |axes: &Vec<usize>| axes.iter().all(|&axis| axis < self.coordinates);
        self.suffixes_of(name)
            .any(|(_, suffix)| suffix == "n" || self.readings(suffix).iter().any(is_by_coordinates))
    }

    pub fn differentiations(&self) -> Vec<Differentiation> {
        self.differentiations.borrow().clone()
    }

    pub fn has_laplacian(&self) -> bool {
        self.has_laplacian.get()
    }

    pub fn expression(&self, text: &Text) -> Result<Expr> {
        Parser::new(self, text, 0)?.whole_expression()
    }

    /// The two sides of `left = right`.
    pub fn relation(&self, text: &Text) -> Result<(Expr, Expr)> {
        Parser::new(self, text, 0)?.whole_relation()
    }

    /// The two sides of each of `a = b, c = d`.
    pub fn relations(&self, text: &Text) -> Result<Vec<(Expr, Expr)>> {
        Parser::new(self, text, 0)?.whole_relations()
    }

    /// The smaller and the larger side of each comparison in a chain like `1 < r < 2`.
    pub fn comparisons(&self, text: &Text) -> Result<Vec<(Expr, Expr)>> {
        Parser::new(self, text, 0)?.whole_comparisons()
    }

    /// Passes on an expression that is for the inside of the domain.
    pub fn refuse_normal(&self, expr: Expr, place: &Place) -> Result<Expr> {
        if self.graph.leaves(&[expr]).iter().any(|leaf| matches!(leaf, Leaf::Normal(_))) {
            let error =
                place.error("an outward derivative has a meaning only on a face or a border");
            return Err(error.help("name a coordinate after the `_`"));
        }
        Ok(expr)
    }

    /// The meaning of the name at `bytes` of `text`.
    pub(super) fn resolve(&self, text: &Text, bytes: Range<usize>, depth: usize) -> Result<Expr> {
        let name = &text.value[bytes.clone()];
        let error = |message: String| text.place_of(bytes.clone()).error(message);
        if let Some(axis) = self.inputs.iter().position(|input| input == name) {
            return Ok(self.graph.input(axis));
        }
        if let Some(index) = self.unknowns.iter().position(|unknown| unknown == name) {
            return Ok(self.graph.unknown(UnknownId::at(index)));
        }
        if let Some(parameter) = self.parameters.get(name) {
            return self.value_of(parameter, depth)?.ok_or_else(|| {
                error(format!("`{name}` is defined in a circle"))
                    .label("its own definition needs this")
                    .help("give one of the parameters in the circle a value")
            });
        }
        // Of `T` and `T_wall`, the longer one owns `T_wall_x`.
        match (name, self.suffixes_of(name).min_by_key(|(_, suffix)| suffix.len())) {
            ("pi" | "π", _) => Ok(self.graph.constant(PI)),
            ("e", _) => Ok(self.graph.constant(E)),
            (_, Some((unknown, suffix))) => {
                self.derivative_named(unknown, suffix, &text.place_of(bytes.clone()))
            }
            _ if function_named(name).is_some() => {
                Err(error(format!("`{name}` needs an argument"))
                    .help(format!("write `{name}(...)`")))
            }
            _ => {
                let declared =
                    self.inputs.iter().chain(self.parameters.keys()).chain(&self.unknowns);
                let known = declared.map(String::as_str).chain(["pi"]);
                Err(error(format!("unknown name `{name}`"))
                    .label("not a coordinate, an unknown or a parameter")
                    .suggest(name, known, self.how_to_declare(name)))
            }
        }
    }

    fn how_to_declare(&self, name: &str) -> String {
        let mut splits =
            self.unknowns.iter().filter_map(|unknown| Some((unknown, name.strip_prefix(unknown)?)));
        match splits.find(|(_, suffix)| !self.readings(suffix).is_empty()) {
            Some((unknown, suffix)) => format!("for the derivative, write `{unknown}_{suffix}`"),
            None if [TIME, "x", "y", "z"].contains(&name) => {
                format!("add `{name} = [0, 1]` under [domain]")
            }
            None => format!("add `{name} = 1.0` under [parameters]"),
        }
    }

    /// `None` while the parameter's own definition is being read.
    fn value_of(&self, parameter: &Parameter, depth: usize) -> Result<Option<Expr>> {
        let expr = match (parameter.state.get(), &parameter.definition) {
            (State::Reading, _) => return Ok(None),
            (State::Read(expr), _) | (_, &Definition::Built(expr)) => expr,
            (State::Unread, Definition::Number(value)) => self.graph.constant(*value),
            (State::Unread, Definition::Expression(text)) => {
                parameter.state.set(State::Reading);
                Parser::new(self, text, depth)?.whole_expression()?
            }
        };
        parameter.state.set(State::Read(expr));
        Ok(Some(expr))
    }

    /// Each unknown that `name` starts with, and what follows its `_`.
    fn suffixes_of<'a>(&self, name: &'a str) -> impl Iterator<Item = (UnknownId, &'a str)> {
        let unknowns = self.unknowns.entries();
        unknowns.filter_map(|(index, unknown)| {
            Some((index, name.strip_prefix(unknown)?.strip_prefix('_')?))
        })
    }

    /// The ways to read a suffix as a run of up to six coordinates, the shortest first.
    fn readings(&self, suffix: &str) -> Vec<Vec<usize>> {
        let mut complete = Vec::new();
        let mut partial = vec![(Vec::new(), suffix)];
        for _ in 0..6 {
            for (axes, rest) in std::mem::take(&mut partial) {
                for (axis, coordinate) in self.inputs.iter().enumerate() {
                    match rest.strip_prefix(coordinate) {
                        Some("") => complete.push([axes.as_slice(), &[axis]].concat()),
                        Some(rest) => partial.push(([axes.as_slice(), &[axis]].concat(), rest)),
                        None => {}
                    }
                }
            }
        }
        complete
    }

    fn derivative_named(&self, unknown: UnknownId, suffix: &str, place: &Place) -> Result<Expr> {
        let name = format!("{}_{suffix}", self.unknowns[unknown]);
        match self.readings(suffix).as_slice() {
            [] if suffix == "n" => Ok(self.graph.leaf(Leaf::Normal(unknown))),
            [] => {
                let coordinates =
                    quoted_list(self.inputs[..self.coordinates].iter().map(String::as_str));
                Err(place
                    .error(format!("unknown name `{name}`"))
                    .label(format!("`{suffix}` is not a run of coordinates"))
                    .help(format!("[domain] has {coordinates}; add a coordinate there, or `{name} = 1.0` under [parameters]")))
            }
            [_, other, ..] if other.len() <= 2 => Err(place
                .error(format!("`{name}` can be read as two different derivatives"))
                .help("write it with `diff`, or rename a coordinate")),
            [axes, ..] if axes.len() > Derivative::HIGHEST => Err(too_high(place)),
            [axes, ..] => {
                Ok(self.graph.leaf(Leaf::Unknown(unknown, Derivative::of(axes.iter().copied()))))
            }
        }
    }

    pub(super) fn differentiate(
        &self,
        root: Expr,
        axis: usize,
        order: usize,
        place: &Place,
    ) -> Result<Expr> {
        let held = self.graph.derivatives_in(&[root]).into_iter().map(|found| found.1.order());
        if order.saturating_add(held.max().unwrap_or(0)) > Derivative::HIGHEST {
            return Err(too_high(place));
        }
        (0..order).try_fold(root, |argument, _| {
            let result = self.graph.along(argument, axis).ok_or_else(|| {
                let error = place.error("an outward derivative cannot be differentiated");
                error.help("name a coordinate after the `_`")
            })?;
            let used = Differentiation { argument, axis, result, place: place.clone() };
            self.differentiations.borrow_mut().push(used);
            Ok(result)
        })
    }

    pub fn is_time(coordinate: &str) -> bool {
        coordinate == TIME
    }
}

fn too_high(place: &Place) -> Error {
    place.error("a derivative of the fifth order or higher").label("derivatives go up to the fourth order")
        .help("write it as a system, with a derivative of `u` as one more unknown: `unknowns = [\"u\", \"w\"]` and `u_xx = w`")
}
