//! Runs a routine on the host. Its loops and calls are unrolled into plain operations on one list of numbers.

use std::collections::HashMap;
use std::ops::Range;

use hcpinn_core::{Lookup, Real};

use super::{Code, NOT_FINITE, Node, Statement};

/// The first operand is where the result goes.
#[derive(Clone)]
enum Operation {
    Copy([u32; 2]),
    Negate([u32; 2]),
    Add([u32; 3]),
    Subtract([u32; 3]),
    Multiply([u32; 3]),
    Divide([u32; 3]),
    /// The first term plus the product of the others, each rounded.
    AddProduct([u32; 4]),
    IfLess([u32; 5]),
    PowerOfTwo([u32; 2]),
    Exponent([u32; 2]),
    Lookup(Lookup, u32, [u32; 2]),
    Flag(u32, [u32; 2]),
    Refuse(u32),
    Repeat(usize, Box<[Operation]>),
}

#[derive(Clone)]
pub struct Machine<T> {
    operations: Vec<Operation>,
    numbers: Vec<T>,
    tables: Vec<T>,
    parameters: Vec<Range<usize>>,
}

struct Unrolling<'a> {
    code: &'a Code,
    numbers: Vec<f64>,
    /// Where each array starts. The locals come first, and then a result for each node.
    starts: Vec<usize>,
    constants: HashMap<u64, u32>,
}

impl Unrolling<'_> {
    fn element(&self, array: usize, index: super::Index, counters: &[isize]) -> u32 {
        (self.starts[array] as isize + index.at(counters)) as u32
    }

    /// Where its value will be. That is `wanted`, unless it is somewhere already.
    fn value(
        &mut self,
        node: usize,
        wanted: Option<u32>,
        counters: &[isize],
        into: &mut Vec<Operation>,
    ) -> u32 {
        let (code, to) = (self.code, wanted.unwrap_or((self.code.locals + node) as u32));
        let mut of = |node: usize| self.value(node, None, counters, into);
        let operation = match code.nodes[node] {
            Node::Constant(value) => {
                return *self.constants.entry(value.to_bits()).or_insert_with(|| {
                    self.numbers.push(value);
                    self.numbers.len() as u32 - 1
                });
            }
            Node::Local(local) => return local as u32,
            Node::Element(array, index) => return self.element(array, index, counters),
            Node::Negated(a) => Operation::Negate([to, of(a)]),
            Node::Arithmetic('+', a, b) => match code.nodes[b] {
                Node::Arithmetic('*', c, d) => Operation::AddProduct([to, of(a), of(c), of(d)]),
                _ => Operation::Add([to, of(a), of(b)]),
            },
            Node::Arithmetic('-', a, b) => Operation::Subtract([to, of(a), of(b)]),
            Node::Arithmetic('*', a, b) => Operation::Multiply([to, of(a), of(b)]),
            Node::Arithmetic(_, a, b) => Operation::Divide([to, of(a), of(b)]),
            Node::IfLess([a, b, c, d]) => Operation::IfLess([to, of(a), of(b), of(c), of(d)]),
            Node::PowerOfTwo(a) => Operation::PowerOfTwo([to, of(a)]),
            Node::Exponent(a) => Operation::Exponent([to, of(a)]),
            Node::Lookup(lookup, column, a) => Operation::Lookup(lookup, column, [to, of(a)]),
            Node::Call(function, argument) => {
                let function = &code.functions[function];
                self.assign(function.argument as u32, argument, counters, into);
                self.statements(&function.body, &[], into);
                self.assign(to, function.result, &[], into);
                return to;
            }
        };
        into.push(operation);
        to
    }

    fn assign(&mut self, to: u32, node: usize, counters: &[isize], into: &mut Vec<Operation>) {
        let from = self.value(node, Some(to), counters, into);
        into.extend((from != to).then_some(Operation::Copy([to, from])));
    }

    fn statements(&mut self, body: &[Statement], counters: &[isize], into: &mut Vec<Operation>) {
        for statement in body {
            match *statement {
                Statement::Let(local, node) => self.assign(local as u32, node, counters, into),
                Statement::Store(array, index, node) => {
                    self.assign(self.element(array, index, counters), node, counters, into)
                }
                Statement::For { from, to, ref body } => (from.at(counters)..to.at(counters))
                    .for_each(|it| self.statements(body, &[counters, &[it]].concat(), into)),
                Statement::Repeat(count, ref body) => {
                    let mut repeated = Vec::new();
                    self.statements(body, counters, &mut repeated);
                    into.push(Operation::Repeat(count, repeated.into()));
                }
                Statement::Call(routine, ref arguments) => {
                    let routine = &self.code.routines[routine];
                    routine
                        .parameters
                        .iter()
                        .zip(arguments)
                        .for_each(|(&it, &argument)| self.starts[it] = self.starts[argument]);
                    self.statements(&routine.body, &[], into);
                }
                Statement::Flag(bit, both) => {
                    let both = both.map(|node| self.value(node, None, counters, into));
                    into.push(Operation::Flag(bit, both));
                }
                Statement::Refuse(node) => {
                    let value = self.value(node, None, counters, into);
                    into.push(Operation::Refuse(value));
                }
            }
        }
    }
}

impl<T: Real> Machine<T> {
    /// `None` if there is no routine of that name.
    pub fn new(code: &Code, name: &str) -> Option<Self> {
        let (routine, mut numbers, mut starts) =
            (code.routine(name)?, vec![0.0; code.locals + code.nodes.len()], Vec::new());
        for array in &code.arrays {
            starts.push(numbers.len());
            numbers.extend(array.entries.iter().flatten());
            numbers.resize(starts[starts.len() - 1] + array.length, 0.0);
        }
        let parameters = routine
            .parameters
            .iter()
            .map(|&it| starts[it]..starts[it] + code.arrays[it].length)
            .collect();
        let (mut unrolling, mut operations) =
            (Unrolling { code, numbers, starts, constants: HashMap::new() }, Vec::new());
        unrolling.statements(&routine.body, &[], &mut operations);
        let narrowed = |numbers: &[f64]| numbers.iter().copied().map(T::from_f64).collect();
        Some(Self {
            operations,
            numbers: narrowed(&unrolling.numbers),
            tables: narrowed(&code.tables),
            parameters,
        })
    }

    /// About the instructions that a chip with floats takes.
    pub fn cost(&self) -> usize {
        fn of(operations: &[Operation]) -> usize {
            let each = operations.iter().map(|operation| match operation {
                Operation::Repeat(count, body) => count * of(body),
                Operation::Lookup(..) => 20,
                Operation::IfLess(_) | Operation::Flag(..) => 5,
                Operation::AddProduct(_) => 3,
                _ => 2,
            });
            each.sum()
        }
        of(&self.operations)
    }

    pub fn run(&mut self, arguments: &mut [&mut [T]]) -> u32 {
        let Self { operations, numbers, tables, parameters } = self;
        parameters
            .iter()
            .zip(&*arguments)
            .for_each(|(place, it)| numbers[place.start..][..it.len()].copy_from_slice(it));
        let mut status = 0;
        if run(operations, numbers, tables, &mut status).is_none() {
            status |= NOT_FINITE;
        }
        parameters
            .iter()
            .zip(arguments)
            .for_each(|(place, it)| it.copy_from_slice(&numbers[place.start..][..it.len()]));
        status
    }
}

/// `None` if it refuses.
fn run<T: Real>(
    operations: &[Operation],
    numbers: &mut [T],
    tables: &[T],
    status: &mut u32,
) -> Option<()> {
    for operation in operations {
        let at = |place: u32| numbers[place as usize];
        let (to, value) = match *operation {
            Operation::AddProduct([to, a, b, c]) => (to, at(a) + at(b) * at(c)),
            Operation::Copy([to, a]) => (to, at(a)),
            Operation::Negate([to, a]) => (to, -at(a)),
            Operation::Add([to, a, b]) => (to, at(a) + at(b)),
            Operation::Subtract([to, a, b]) => (to, at(a) - at(b)),
            Operation::Multiply([to, a, b]) => (to, at(a) * at(b)),
            Operation::Divide([to, a, b]) => (to, at(a) / at(b)),
            Operation::IfLess([to, a, b, c, d]) => (to, if at(a) < at(b) { at(c) } else { at(d) }),
            Operation::PowerOfTwo([to, a]) => {
                (to, T::from_f64(libm::ldexp(1.0, at(a).to_f64() as i32)))
            }
            Operation::Exponent([to, a]) => {
                (to, T::from_f64(libm::ilogb(at(a).to_f64()).clamp(-1023, 1024).into()))
            }
            Operation::Lookup(lookup, column, [to, a]) => (to, lookup.apply(tables, column, at(a))),
            Operation::Flag(bit, [a, b]) => {
                *status |= if at(a) < at(b) { bit } else { 0 };
                continue;
            }
            Operation::Refuse(a) if at(a).to_f64().is_finite() => continue,
            Operation::Refuse(_) => return None,
            Operation::Repeat(count, ref body) => {
                (0..count).try_for_each(|_| run(body, numbers, tables, status))?;
                continue;
            }
        };
        numbers[to as usize] = value;
    }
    Some(())
}
