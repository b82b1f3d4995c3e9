//! Expressions: reading, differentiating, simplifying and evaluating them.

mod calculus;
mod graph;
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

pub use graph::{Derivative, Expr, Graph, Leaf, Node};
pub use laplacian::Geometry;
pub use lexer::is_name;
pub use names::{BINARY_NAMES, UNARY_NAMES};
pub use program::Program;
pub use scope::{Definition, Scope};
