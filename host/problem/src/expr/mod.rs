//! Expressions: reading, differentiating, simplifying and evaluating them.

mod calculus;
mod derivative;
mod graph;
mod interval;
mod laplacian;
mod lexer;
mod names;
mod parser;
mod print;
mod program;
mod scope;
mod simplify;
#[cfg(test)]
mod tests;

pub use derivative::Derivative;
pub use graph::{Expr, Graph, Leaf, Node};
pub use interval::Interval;
pub use laplacian::Geometry;
pub use lexer::is_name;
pub use names::{BINARY_NAMES, UNARY_NAMES};
pub use program::Program;
pub use scope::{Definition, Scope};
