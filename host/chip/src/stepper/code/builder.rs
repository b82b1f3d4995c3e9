//! Writes routines as ordinary arithmetic on handles.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::{Add, Div, Mul, Neg, Sub};

use hcpinn_core::{Binary, Unary};
use hcpinn_problem::expr::{self, Expr, Graph};

use super::{Array, Code, Function, Index, Node, Routine, Statement};

#[derive(Default)]
pub struct Builder {
    code: RefCell<Code>,
    /// The bodies that are open, the innermost last.
    bodies: RefCell<Vec<Vec<Statement>>>,
    scratch: RefCell<Vec<usize>>,
    loops: Cell<usize>,
    /// Whether it is for `f64`.
    pub is_wide: bool,
}

#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub(super) builder: &'a Builder,
    node: usize,
}

#[derive(Clone, Copy)]
pub struct Slice<'a> {
    builder: &'a Builder,
    array: usize,
}

impl Builder {
    pub fn new(is_wide: bool) -> Self {
        Self { is_wide, ..Self::default() }
    }

    pub fn finish(self) -> Code {
        self.code.into_inner()
    }

    pub(super) fn node(&self, node: Node) -> Value<'_> {
        let nodes = &mut self.code.borrow_mut().nodes;
        nodes.push(node);
        Value { builder: self, node: nodes.len() - 1 }
    }

    pub fn constant(&self, value: f64) -> Value<'_> {
        self.node(Node::Constant(value))
    }

    fn state(&self, statement: Statement) {
        self.bodies.borrow_mut().last_mut().expect("a routine is open").push(statement);
    }

    fn body<R>(&self, write: impl FnOnce() -> R) -> (Vec<Statement>, R) {
        self.bodies.borrow_mut().push(Vec::new());
        let result = write();
        (self.bodies.borrow_mut().pop().unwrap_or_default(), result)
    }

    fn array(&self, name: &'static str, length: usize, entries: Option<Vec<f64>>) -> Slice<'_> {
        let arrays = &mut self.code.borrow_mut().arrays;
        // C has no empty arrays.
        arrays.push(Array { name, length: length.max(1), entries, is_written: false });
        Slice { builder: self, array: arrays.len() - 1 }
    }

    /// In flash. A routine cannot be given one.
    pub fn table(&self, name: &'static str, entries: Vec<f64>) -> Slice<'_> {
        self.array(name, entries.len(), Some(entries))
    }

    pub fn scratch(&self, name: &'static str, length: usize) -> Slice<'_> {
        let slice = self.array(name, length, None);
        self.scratch.borrow_mut().push(slice.array);
        slice
    }

    /// Each parameter has its name and its length. Returns what calls it.
    pub fn routine<'a, const N: usize>(
        &'a self,
        name: &'static str,
        parameters: [(&'static str, usize); N],
        write: impl FnOnce([Slice<'a>; N]),
    ) -> usize {
        let slices = parameters.map(|(name, length)| self.array(name, length, None));
        let (body, ()) = self.body(|| write(slices));
        let routines = &mut self.code.borrow_mut().routines;
        routines.push(Routine {
            name,
            parameters: slices.map(|it| it.array).into(),
            scratch: self.scratch.take(),
            body,
        });
        routines.len() - 1
    }

    pub fn call(&self, routine: usize, arguments: &[Slice]) {
        let Code { arrays, routines, .. } = &mut *self.code.borrow_mut();
        for (argument, &parameter) in arguments.iter().zip(&routines[routine].parameters) {
            arrays[argument.array].is_written |= arrays[parameter].is_written;
        }
        self.state(Statement::Call(routine, arguments.iter().map(|it| it.array).collect()));
    }

    /// A function of one number, which is written when it is first called.
    pub(super) fn function<'a>(
        &'a self,
        name: &'static str,
        argument: Value<'a>,
        write: impl FnOnce(Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        let known = self.code.borrow().functions.iter().position(|function| function.name == name);
        let function = known.unwrap_or_else(|| {
            let local = self.local();
            let (body, result) = self.body(|| write(self.node(Node::Local(local))));
            let functions = &mut self.code.borrow_mut().functions;
            functions.push(Function { name, argument: local, body, result: result.node });
            functions.len() - 1
        });
        self.node(Node::Call(function, argument.node)).kept()
    }

    fn local(&self) -> usize {
        let locals = &mut self.code.borrow_mut().locals;
        *locals += 1;
        *locals - 1
    }

    pub fn between(&self, from: impl Into<Index>, to: impl Into<Index>, write: impl FnOnce(Index)) {
        let (mut counter, depth) = (Index::default(), self.loops.get());
        counter.strides[depth] = 1;
        self.loops.set(depth + 1);
        let (body, ()) = self.body(|| write(counter));
        self.loops.set(depth);
        let (from, to) = (from.into(), to.into());
        if from != to {
            self.state(Statement::For { from, to, body });
        }
    }

    pub fn each(&self, count: usize, write: impl FnOnce(Index)) {
        self.between(0, count, write);
    }

    pub fn repeat(&self, count: usize, write: impl FnOnce()) {
        if count == 1 { write() } else { self.state(Statement::Repeat(count, self.body(write).0)) }
    }

    pub fn flag_if_less(&self, bit: u32, a: Value, b: Value) {
        self.state(Statement::Flag(bit, [a.node, b.node]));
    }

    pub fn refuse_unless_finite(&self, value: Value) {
        self.state(Statement::Refuse(value.node));
    }

    /// In order, with no leading zero.
    pub fn sum<'a>(&'a self, terms: impl IntoIterator<Item = Value<'a>>) -> Value<'a> {
        terms.into_iter().reduce(|sum, term| sum + term).unwrap_or_else(|| self.constant(0.0))
    }

    /// Some expressions, given the values of some of their parts, which cover their leaves.
    pub fn expressions<'a>(
        &'a self,
        graph: &Graph,
        roots: &[Expr],
        mut known: HashMap<Expr, Value<'a>>,
    ) -> Vec<Value<'a>> {
        for part in graph.walk_until(roots, |part| known.contains_key(&part)) {
            let value = match graph.node(part) {
                _ if known.contains_key(&part) => continue,
                expr::Node::Constant(bits) => self.constant(f64::from_bits(bits)),
                expr::Node::Unary(Unary::Negate, a) => -known[&a],
                expr::Node::Unary(function, a) => known[&a].unary(function),
                expr::Node::Binary(Binary::Add, a, b) => known[&a] + known[&b],
                expr::Node::Binary(Binary::Subtract, a, b) => known[&a] - known[&b],
                expr::Node::Binary(Binary::Multiply, a, b) => known[&a] * known[&b],
                expr::Node::Binary(Binary::Divide, a, b) => known[&a] / known[&b],
                expr::Node::Binary(function, a, b) => known[&a].binary(function, known[&b]),
                expr::Node::Lookup(lookup, column, a) => {
                    self.code.borrow_mut().tables = graph.tables().to_vec();
                    self.node(Node::Lookup(lookup, column, known[&a].node))
                }
                expr::Node::Leaf(leaf) => unreachable!("{leaf:?} is not known"),
            };
            known.insert(part, value.kept());
        }
        roots.iter().map(|root| known[root]).collect()
    }
}

impl<'a> Value<'a> {
    /// Evaluated once, here.
    pub fn kept(self) -> Self {
        let builder = self.builder;
        if matches!(builder.code.borrow().nodes[self.node], Node::Constant(_) | Node::Local(_)) {
            return self;
        }
        let local = builder.local();
        builder.state(Statement::Let(local, self.node));
        builder.node(Node::Local(local))
    }

    pub fn if_less(
        self,
        other: impl Operand<'a>,
        yes: impl Operand<'a>,
        no: impl Operand<'a>,
    ) -> Self {
        let builder = self.builder;
        builder.node(Node::IfLess([
            self.node,
            other.of(builder).node,
            yes.of(builder).node,
            no.of(builder).node,
        ]))
    }

    pub(super) fn mapped(self, node: fn(usize) -> Node) -> Self {
        self.builder.node(node(self.node))
    }

    /// A NaN is passed on.
    pub fn within(self, low: impl Operand<'a>, high: impl Operand<'a>) -> Self {
        let [value, low, high] =
            [self, low.of(self.builder), high.of(self.builder)].map(Self::kept);
        value.if_less(low, low, high.if_less(value, high, value)).kept()
    }

    pub fn abs(self) -> Self {
        let value = self.kept();
        value.if_less(0.0, -value, value).kept()
    }

    pub fn squared(self) -> Self {
        let value = self.kept();
        value * value
    }
}

impl<'a> Slice<'a> {
    pub fn at(self, index: impl Into<Index>) -> Value<'a> {
        self.builder.node(Node::Element(self.array, index.into()))
    }

    pub fn set(self, index: impl Into<Index>, value: impl Operand<'a>) {
        let value = value.of(self.builder);
        self.builder.code.borrow_mut().arrays[self.array].is_written = true;
        self.builder.state(Statement::Store(self.array, index.into(), value.node));
    }

    /// So many from an index on, each read once. A compiler keeps those in registers.
    pub fn kept(self, first: impl Into<Index>, count: usize) -> Vec<Value<'a>> {
        let first = first.into();
        (0..count).map(|at| self.at(first + at).kept()).collect()
    }

    /// The product of some values with its entries from an index on.
    pub fn dot(self, first: impl Into<Index>, values: &[Value<'a>]) -> Value<'a> {
        let first = first.into();
        self.builder.sum(values.iter().enumerate().map(|(at, &value)| self.at(first + at) * value))
    }
}

/// A value, or a constant.
pub trait Operand<'a> {
    fn of(self, builder: &'a Builder) -> Value<'a>;
}

impl<'a> Operand<'a> for Value<'a> {
    fn of(self, _: &'a Builder) -> Self {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn of(self, builder: &'a Builder) -> Value<'a> {
        builder.constant(self)
    }
}

macro_rules! arithmetic {
    ($($Trait:ident $method:ident $sign:literal),*) => {$(
        impl<'a, Other: Operand<'a>> $Trait<Other> for Value<'a> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                let other = other.of(self.builder);
                self.builder.node(Node::Arithmetic($sign, self.node, other.node))
            }
        }
    )*};
}

arithmetic!(Add add '+', Sub sub '-', Mul mul '*', Div div '/');

impl Neg for Value<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.mapped(Node::Negated)
    }
}
