//! Solves differential equations with hard-constrained physics-informed networks.
//!
//! The product is the `hcpinn` command; this library has no public interface. To evaluate a
//! network without the standard library, see `hcpinn-core`.

mod analysis;
mod cli;
mod depth;
mod engine;
mod error;
mod export;
mod expr;
mod files;
mod format;
mod linalg;
mod model;
mod points;
mod problem;
mod random;
mod report;
mod runs;
mod study;
mod table;
#[cfg(test)]
mod testing;
mod threads;
mod train;
mod trial;
mod verify;

/// For the binary and the benchmarks. Any release may change this.
#[doc(hidden)]
pub mod internals {
    pub use crate::analysis::{Kernels, Kind};
    pub use crate::cli::main;
    pub use crate::depth::{Draw, Factors, Network, Scaling, Shortcuts};
    pub use crate::engine::{Engine, Plan};
    pub use crate::error::Source;
    pub use crate::linalg::{Float, Isa, Matrix, Update, gemm, tanh_in_place};
    pub use crate::points::Points;
    pub use crate::problem::{Method, Problem, Stage};
    pub use crate::train::{Probe, Setup, Unobserved, prepare, start_optimizer};
    pub use crate::trial::Trial;
}
