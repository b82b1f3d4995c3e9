//! Passes to ever finer tolerances. Nothing here depends on how an equation is discretised.

mod basis;
mod discretisation;
mod estimate;
mod family;
mod intake;
mod level;
mod marking;
mod methods;
mod passes;
mod separated;
mod solution;

pub use basis::Basis;
pub use discretisation::{Discretisation, Pass, Task};
pub use estimate::Estimate;
pub use family::{Course, Family, Moment};
pub use intake::Intake;
pub use level::{Gridded, Level};
pub use marking::{Indicators, TileError, halved_where_largest};
pub use methods::Method;
pub use passes::{PassRecord, Refinement};
pub use separated::separated;
pub use solution::{Slab, Solution, Stability, assemble};
