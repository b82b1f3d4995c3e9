//! Expressions as a graph: differentiating, simplifying, bounding and compiling them.

mod calculus;
mod complex;
mod derivative;
mod frequency;
mod geometry;
mod graph;
mod interval;
mod mesh;
mod names;
mod nonlocal;
mod print;
mod program;
mod simplify;
mod switches;
mod table;

pub(crate) use complex::Complex;
pub use derivative::Derivative;
pub use frequency::Frequency;
pub use geometry::Geometry;
pub(crate) use geometry::{AZIMUTHS, POLAR_ANGLES};
pub use graph::{
    Expr, Graph, Leaf, Line, MeshPlace, Node, Nonlocal, Over, OverMesh, Search, Sought,
};
pub use interval::Interval;
pub(crate) use names::continues_name;
pub use names::{BINARY_NAMES, UNARY_NAMES, is_name};
pub use nonlocal::MOST_DUMMIES;
pub use program::Program;
pub use table::{Interpolation, Tabulated};
