//! The names that a problem declares, and what they mean in an expression.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::f64::consts::{E, PI};
use std::ops::Range;

use super::names::function_named;
use super::parser::Parser;
use super::{Derivative, Expr, Graph, Leaf};
use crate::error::{Error, Place, Result, Text, quoted_list};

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

/// One use of `diff` or `laplacian`, kept so that its argument can be checked for jumps.
#[derive(Clone)]
pub struct Differentiation {
    pub argument: Expr,
    pub axis: usize,
    pub place: Place,
}

#[derive(Clone)]
pub struct Scope {
    pub graph: Graph,
    coordinates: Vec<String>,
    unknown: String,
    parameters: BTreeMap<String, Parameter>,
    differentiations: RefCell<Vec<Differentiation>>,
    has_laplacian: Cell<bool>,
}

impl Scope {
    /// The names must differ from each other.
    pub fn new(coordinates: Vec<String>, unknown: String) -> Self {
        Self {
            graph: Graph::default(),
            coordinates,
            unknown,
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

    pub fn unknown(&self) -> &str {
        &self.unknown
    }

    pub fn is_derivative(&self, name: &str) -> bool {
        self.suffix_of(name)
            .is_some_and(|suffix| suffix == "n" || !self.readings(suffix).is_empty())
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

    /// Passes on an expression that is for the inside of the domain.
    pub fn refuse_normal(&self, expr: Expr, place: &Place) -> Result<Expr> {
        if self.graph.leaves(&[expr]).contains(&Leaf::Normal) {
            let error = place.error("an outward derivative has a meaning only in a condition");
            return Err(error.help("name a coordinate after the `_`"));
        }
        Ok(expr)
    }

    /// The meaning of the name at `bytes` of `text`.
    pub(super) fn resolve(&self, text: &Text, bytes: Range<usize>, depth: usize) -> Result<Expr> {
        let name = &text.value[bytes.clone()];
        let error = |message: String| text.place_of(bytes.clone()).error(message);
        if let Some(axis) = self.coordinates.iter().position(|coordinate| coordinate == name) {
            return Ok(self.graph.leaf(Leaf::Input(axis)));
        }
        if let Some(parameter) = self.parameters.get(name) {
            return self.value_of(parameter, depth)?.ok_or_else(|| {
                error(format!("`{name}` is defined in a circle"))
                    .label("its own definition needs this")
                    .help("give one of the parameters in the circle a value")
            });
        }
        match (name, self.suffix_of(name)) {
            _ if name == self.unknown => Ok(self.graph.unknown()),
            ("pi" | "π", _) => Ok(self.graph.constant(PI)),
            ("e", _) => Ok(self.graph.constant(E)),
            (_, Some(suffix)) => self.derivative_named(suffix, &text.place_of(bytes.clone())),
            _ if function_named(name).is_some() => {
                Err(error(format!("`{name}` needs an argument"))
                    .help(format!("write `{name}(...)`")))
            }
            _ => {
                let declared =
                    self.coordinates.iter().chain(self.parameters.keys()).chain([&self.unknown]);
                let known = declared.map(String::as_str).chain(["pi"]);
                Err(error(format!("unknown name `{name}`"))
                    .label("not a coordinate, an unknown or a parameter")
                    .suggest(name, known, self.how_to_declare(name)))
            }
        }
    }

    fn how_to_declare(&self, name: &str) -> String {
        let derivative =
            name.strip_prefix(&self.unknown).filter(|suffix| !self.readings(suffix).is_empty());
        match derivative {
            Some(suffix) => format!("for the derivative, write `{}_{suffix}`", self.unknown),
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

    fn suffix_of<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(&self.unknown)?.strip_prefix('_')
    }

    /// The ways to read a suffix as a run of up to six coordinates, the shortest first.
    fn readings(&self, suffix: &str) -> Vec<Vec<usize>> {
        let (mut complete, mut partial) = (Vec::new(), vec![(Vec::new(), suffix)]);
        for _ in 0..6 {
            for (axes, rest) in std::mem::take(&mut partial) {
                for (axis, coordinate) in self.coordinates.iter().enumerate() {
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

    fn derivative_named(&self, suffix: &str, place: &Place) -> Result<Expr> {
        let name = format!("{}_{suffix}", self.unknown);
        match self.readings(suffix).as_slice() {
            [] if suffix == "n" => Ok(self.graph.leaf(Leaf::Normal)),
            [] => {
                let coordinates = quoted_list(self.coordinates.iter().map(String::as_str));
                Err(place
                    .error(format!("unknown name `{name}`"))
                    .label(format!("`{suffix}` is not a run of coordinates"))
                    .help(format!("[domain] has {coordinates}; add a coordinate there, or `{name} = 1.0` under [parameters]")))
            }
            [_, other, ..] if other.len() <= 2 => Err(place
                .error(format!("`{name}` can be read as two different derivatives"))
                .help("write it with `diff`, or rename a coordinate")),
            [axes, ..] => {
                let derivative =
                    axes.iter().try_fold(Derivative::Value, |order, &axis| order.then(axis));
                Ok(self.graph.leaf(Leaf::Unknown(derivative.ok_or_else(|| too_high(place))?)))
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
        if order > 2 {
            return Err(too_high(place));
        }
        (0..order).try_fold(root, |argument, _| {
            self.differentiations.borrow_mut().push(Differentiation {
                argument,
                axis,
                place: place.clone(),
            });
            self.graph.along(argument, axis).ok_or_else(|| too_high(place))
        })
    }

    pub(super) fn laplacian(&self, root: Expr, place: &Place) -> Result<Expr> {
        self.has_laplacian.set(true);
        let spatial =
            (0..self.coordinates.len()).filter(|&axis| !Self::is_time(&self.coordinates[axis]));
        let terms = spatial
            .map(|axis| self.differentiate(root, axis, 2, place))
            .collect::<Result<Vec<_>>>()?;
        if terms.is_empty() {
            let error = place.error("`laplacian` has no spatial coordinate to act on");
            return Err(
                error.help("`t` is time; for its second derivative, write `diff(..., t, 2)`")
            );
        }
        Ok(self.graph.sum(terms))
    }

    pub fn is_time(coordinate: &str) -> bool {
        coordinate == TIME
    }
}

fn too_high(place: &Place) -> Error {
    place
        .error("a derivative of the third order or higher")
        .label("derivatives go up to the second order")
        .help("lower the order: integrate the equation once, or solve first for w = u_xx and then for u")
}
