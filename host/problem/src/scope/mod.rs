//! The names that a problem declares, and what they mean in an expression.

mod clause;
mod derivatives;
mod integrals;
mod location;
mod mesh;
mod names;
mod operators;
mod parser;
pub(crate) use parser::outline::{Call, calls_in, names_in};
mod regions;
mod scalars;
mod sites;
mod small_box;
mod space;
mod tensors;
#[cfg(test)]
mod tests;

pub(crate) use clause::{Clause, Comparison};
pub use location::Location;
pub(crate) use location::Named;
pub(crate) use mesh::{EMPTY_GROUP, only_planes};
pub use sites::normal;
pub(crate) use sites::{named_by, with_normal};
pub(crate) use space::Reduction;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::domain::{Domain, Regions, TIME};
use crate::error::{Place, Result, Text};
use crate::expr::{Expr, Frequency, Geometry, Graph, Leaf, Tabulated};
use crate::ids::{Each, UnknownId};
use parser::{Parser, misuse};

/// What a parameter stands for.
#[derive(Clone)]
pub enum Definition {
    Number(f64),
    Expression(Text),
    /// One that is already in the graph.
    Built(Expr),
    Table(Tabulated),
    /// An expression in dummies, and what those stand for where it is given no arguments.
    Function {
        body: Expr,
        arguments: Vec<Expr>,
    },
    /// Numbers or expressions: one for each of some regions, and perhaps one for the others.
    ByRegion {
        name: Text,
        values: Vec<(usize, Definition)>,
        elsewhere: Option<Box<Definition>>,
    },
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
    /// Once an unbounded axis is mapped, how fast the new coordinate changes with the one that this differentiates by.
    pub rate: Option<Expr>,
}

#[derive(Clone)]
pub struct Scope {
    pub graph: Graph,
    /// So many of its operations were not written by the user, and count against no limit.
    pub(crate) built_operations: usize,
    /// The coordinates, and then the ranged parameters.
    inputs: Vec<String>,
    coordinates: usize,
    geometry: Geometry,
    /// As the file names them.
    written: Vec<String>,
    /// The same, or the two parts of each if they are complex.
    unknowns: Each<UnknownId, String>,
    /// What an integral ranges over. It is set as soon as it has been read.
    pub(crate) domain: OnceCell<Domain>,
    /// Likewise, if there are any, or the shape has a union.
    pub(crate) regions: OnceCell<Arc<Regions>>,
    /// Those whose zeros are, or bound, the places that integrals and maxima are over.
    named_levels: RefCell<Vec<Expr>>,
    /// The integrals and the maxima that are over a contact.
    over_contacts: RefCell<Vec<Expr>>,
    /// The unknowns that stand as a vector's component along `r`.
    pub(crate) radial: RefCell<Vec<UnknownId>>,
    has_tensors: Cell<bool>,
    /// Each `abs` of a vector or of something complex.
    lengths: RefCell<Vec<Expr>>,
    parameters: BTreeMap<String, Parameter>,
    differentiations: RefCell<Vec<Differentiation>>,
    has_laplacian: Cell<bool>,
    /// For a problem with signals.
    pub(crate) frequency: Option<Frequency>,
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
            built_operations: 0,
            coordinates: coordinates.len(),
            inputs: [coordinates, ranged].concat(),
            geometry,
            unknowns: unknowns.clone().into(),
            written: unknowns,
            domain: OnceCell::new(),
            regions: OnceCell::new(),
            named_levels: RefCell::default(),
            over_contacts: RefCell::default(),
            radial: RefCell::default(),
            has_tensors: Cell::new(false),
            lengths: RefCell::default(),
            parameters: BTreeMap::new(),
            differentiations: RefCell::default(),
            has_laplacian: Cell::new(false),
            frequency: None,
        }
    }

    /// From here on, relations and named results are read at this frequency.
    pub(crate) fn transform_time(&mut self, radians: f64, starts: Vec<Vec<Expr>>) {
        self.inputs.extend(self.input_named(TIME).is_none().then(|| TIME.into()));
        self.frequency = self.input_named(TIME).map(|axis| Frequency { axis, radians, starts });
    }

    /// Once the file is read, no name may stand for more than the domain's inputs.
    pub(crate) fn keep_inputs(&mut self, count: usize) {
        self.inputs.truncate(count);
    }

    /// `one_or_both_parts`, as the solver takes them.
    pub(crate) fn solved_parts(&self, expr: Expr, place: &Place) -> Result<Vec<Expr>> {
        let transformed = |part| {
            self.frequency
                .as_ref()
                .map_or(part, |frequency| frequency.transformed(&self.graph, part))
        };
        Ok(self.one_or_both_parts(expr, place)?.into_iter().map(transformed).collect())
    }

    /// Makes each unknown two.
    pub fn make_complex(&mut self) {
        self.unknowns = self.written.iter().flat_map(|name| Self::names_of_parts(name)).collect();
    }

    pub fn is_complex(&self) -> bool {
        self.unknowns.len() > self.written.len()
    }

    pub fn written_unknowns(&self) -> &[String] {
        &self.written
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

    pub(crate) fn declares(&self, name: &str) -> bool {
        self.inputs
            .iter()
            .chain(self.parameters.keys())
            .chain(&self.written)
            .any(|known| known == name)
    }

    fn input_named(&self, name: &str) -> Option<usize> {
        self.inputs.iter().position(|input| input == name)
    }

    fn takes_arguments(&self, name: &str) -> bool {
        let definition = self.parameters.get(name).map(|parameter| &parameter.definition);
        matches!(definition, Some(Definition::Table(_) | Definition::Function { .. }))
    }

    /// A declared function of these arguments.
    fn call(&self, name: &str, given: &[Expr], place: &Place) -> Result<Expr> {
        let given =
            given.iter().map(|&argument| self.real(argument, place)).collect::<Result<Vec<_>>>()?;
        match (self.parameters.get(name).map(|parameter| &parameter.definition), &given[..]) {
            (Some(Definition::Table(table)), &[argument]) => {
                // A constant is folded away, so the later check of the ranges would miss it.
                match self.graph.as_constant(argument) {
                    Some(value) if !table.may_be_exceeded && table.excess(value) > 0.0 => {
                        Err(table.not_covered(name, value, place))
                    }
                    _ => Ok(table.at(&self.graph, argument)),
                }
            }
            (Some(Definition::Function { body, arguments }), _)
                if arguments.len() == given.len() =>
            {
                Ok(self.graph.with_dummies(*body, &given))
            }
            (Some(Definition::Function { arguments, .. }), _) if arguments.len() > 1 => {
                Err(misuse(name, "a, b", place))
            }
            _ => Err(misuse(name, "a", place)),
        }
    }

    pub fn tables(&self) -> impl Iterator<Item = (&str, &Tabulated)> {
        self.parameters.iter().filter_map(|(name, parameter)| {
            let Definition::Table(table) = &parameter.definition else { return None };
            Some((name.as_str(), table))
        })
    }

    pub(crate) fn input_name(&self, axis: usize) -> &str {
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

    /// Follows a rewriting of the equations.
    pub fn rewrite_differentiations(&mut self, rewritten: impl Fn(&Graph, Expr) -> Expr) {
        for used in self.differentiations.get_mut() {
            used.argument = rewritten(&self.graph, used.argument);
            used.result = rewritten(&self.graph, used.result);
        }
    }

    pub fn set_rates(&mut self, of_axis: impl Fn(&Graph, usize) -> Option<Expr>) {
        for used in self.differentiations.get_mut() {
            used.rate = of_axis(&self.graph, used.axis);
        }
    }

    pub fn has_laplacian(&self) -> bool {
        self.has_laplacian.get()
    }

    /// A real one.
    pub fn expression(&self, text: &Text) -> Result<Expr> {
        self.real(self.any_expression(text)?, &text.place)
    }

    /// It may be complex, or a vector.
    pub fn any_expression(&self, text: &Text) -> Result<Expr> {
        Parser::new(self, text, 0)?.whole_expression()
    }

    /// The left side less the right, for each component: its two parts if the unknowns are complex.
    pub fn relation(&self, text: &Text) -> Result<Vec<Expr>> {
        self.relation_by_components(text).map(|components| components.concat())
    }

    /// A component that says nothing, or what an earlier one says, is left out.
    pub(crate) fn relation_by_components(&self, text: &Text) -> Result<Vec<Vec<Expr>>> {
        let (left, right) = Parser::new(self, text, 0)?.whole_relation()?;
        if self.graph.has_a_search(self.graph.sub(left, right)) {
            let error = text.error(
                "`maximum`, `minimum`, `argmax`, `argmin` and `when` may stand only in an output",
            );
            return Err(error.help("use `mean`, or `at` the place that matters; the larger of two numbers is `max(a, b)`"));
        }
        let mut components = Vec::new();
        for component in self.entries(self.graph.sub(left, right), &text.place)? {
            if !self.graph.is_zero(component) && !components.contains(&component) {
                components.push(component);
            }
        }
        components.resize(components.len().max(1), self.graph.constant(0.0));
        components.into_iter().map(|component| self.solved_parts(component, &text.place)).collect()
    }

    pub fn location(&self, text: &Text) -> Result<Location> {
        Parser::new(self, text, 0)?.whole_location()
    }

    /// Reads a parameter, for its mistakes.
    pub fn check(&self, name: &Text) -> Result<()> {
        if self.takes_arguments(&name.value) { Ok(()) } else { self.any_expression(name).map(drop) }
    }

    pub(crate) fn inequalities(&self, text: &Text) -> Result<Clause> {
        Parser::new(self, text, 0)?.whole_inequalities()
    }

    /// 1 where they hold, and else 0.
    pub fn condition(&self, text: &Text) -> Result<Expr> {
        self.inequalities(text).map(|clause| clause.indicator(&self.graph))
    }

    pub(crate) fn named_levels(&self) -> Vec<Expr> {
        self.named_levels.borrow().clone()
    }

    /// Passes on an expression that is for the inside of the domain.
    pub fn refuse_normal(&self, expr: Expr, place: &Place) -> Result<Expr> {
        // An integral over the faces of a mesh keeps the normal in its body.
        let is_mesh = self.graph.mesh().is_some();
        let leaves =
            self.graph.leaves(&if is_mesh { vec![expr] } else { self.graph.with_bodies(&[expr]) });
        self.refuse_jump(expr, place)?;
        if leaves.iter().any(|leaf| matches!(leaf, Leaf::Normal(_))) {
            let error =
                place.error("an outward derivative has a meaning only on a face or a border");
            return Err(error.help("name a coordinate after the `_`"));
        } else if leaves.iter().any(|leaf| matches!(leaf, Leaf::Outward(_))) {
            let error = place.error("the normal has a meaning only on a face or a border");
            return Err(error.help(
                "use it in a condition, or in an integral such as `integral(n_x*u, x = 1)`; if `n` is a number, add `n = 1.0` under [parameters]",
            ));
        }
        Ok(expr)
    }

    pub fn is_time(coordinate: &str) -> bool {
        coordinate == TIME
    }
}
