//! The routines of a stepper in floats, as loops over small arrays. The host runs the very operations that C and Rust are written with,
//! and they call no library, so all three have the same bits.

mod builder;
mod elementary;
mod machine;

pub use builder::{Builder, Slice, Value};
pub use machine::Machine;

use std::ops::{Add, Mul, Sub};

use hcpinn_core::Lookup;

/// The bits of a status.
pub const OUTSIDE: u32 = 1;
pub const NOT_FINITE: u32 = 2;
pub const UNEXPLAINED: u32 = 4;

#[derive(Debug, Default)]
pub struct Code {
    pub nodes: Vec<Node>,
    pub arrays: Vec<Array>,
    pub locals: usize,
    /// Each calls only those before it.
    pub functions: Vec<Function>,
    pub routines: Vec<Routine>,
    /// The columns that lookups read.
    pub tables: Vec<f64>,
}

/// A constant, and a multiple of each counter of the loops round it, from the outermost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Index {
    pub base: isize,
    pub strides: [isize; 4],
}

/// Operands are earlier nodes. A node is evaluated anew wherever it is used.
#[derive(Clone, Copy, Debug)]
pub enum Node {
    Constant(f64),
    Local(usize),
    Element(usize, Index),
    Negated(usize),
    /// One of `+`, `-`, `*` and `/`.
    Arithmetic(char, usize, usize),
    /// The third if the first is less than the second, and else the fourth.
    IfLess([usize; 4]),
    /// 2 to a whole power that a normal number can have, and the power of a positive normal number.
    PowerOfTwo(usize),
    Exponent(usize),
    Lookup(Lookup, u32, usize),
    Call(usize, usize),
}

#[derive(Debug)]
pub enum Statement {
    Let(usize, usize),
    Store(usize, Index, usize),
    /// Its counter is the next of the strides.
    For {
        from: Index,
        to: Index,
        body: Vec<Statement>,
    },
    Repeat(usize, Vec<Statement>),
    Call(usize, Vec<usize>),
    /// Sets a bit of the status if the first is less than the second.
    Flag(u32, [usize; 2]),
    /// Returns at once unless it is finite.
    Refuse(usize),
}

#[derive(Debug)]
pub struct Array {
    pub name: &'static str,
    pub length: usize,
    /// For one in flash.
    pub entries: Option<Vec<f64>>,
    pub is_written: bool,
}

/// Of one number, which is a local.
#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub argument: usize,
    pub body: Vec<Statement>,
    pub result: usize,
}

/// It returns a status.
#[derive(Debug)]
pub struct Routine {
    pub name: &'static str,
    pub parameters: Vec<usize>,
    /// Its own arrays, which it fills before it reads them.
    pub scratch: Vec<usize>,
    pub body: Vec<Statement>,
}

impl Code {
    pub fn routine(&self, name: &str) -> Option<&Routine> {
        self.routines.iter().find(|routine| routine.name == name)
    }

    /// The numbers in flash.
    pub fn constants(&self) -> usize {
        let in_tables =
            self.arrays.iter().flat_map(|array| &array.entries).map(Vec::len).sum::<usize>();
        in_tables
            + self.tables.len()
            + self.nodes.iter().filter(|node| matches!(node, Node::Constant(_))).count()
    }
}

impl Index {
    pub fn at(self, counters: &[isize]) -> isize {
        self.base
            + self
                .strides
                .iter()
                .zip(counters)
                .map(|(stride, counter)| stride * counter)
                .sum::<isize>()
    }
}

impl From<usize> for Index {
    fn from(base: usize) -> Self {
        Self { base: base as isize, strides: [0; 4] }
    }
}

impl<Other: Into<Index>> Add<Other> for Index {
    type Output = Self;

    fn add(self, other: Other) -> Self {
        let other: Self = other.into();
        Self {
            base: self.base + other.base,
            strides: std::array::from_fn(|at| self.strides[at] + other.strides[at]),
        }
    }
}

impl Sub for Index {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            base: self.base - other.base,
            strides: std::array::from_fn(|at| self.strides[at] - other.strides[at]),
        }
    }
}

impl Mul<usize> for Index {
    type Output = Self;

    fn mul(self, factor: usize) -> Self {
        Self {
            base: self.base * factor as isize,
            strides: self.strides.map(|stride| stride * factor as isize),
        }
    }
}
