//! Passes to ever finer tolerances. Nothing here depends on how an equation is discretised.

mod discretisation;
mod estimate;
mod marking;
mod passes;
mod solution;

pub use discretisation::{Discretisation, Pass, Task};
pub use estimate::Estimate;
pub use marking::{Indicators, TileError, halved_where_largest};
pub use passes::{PassRecord, Refinement};
pub use solution::{Slab, Solution, Stability, assemble};
