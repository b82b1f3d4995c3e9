//! Solves differential equations with hard-constrained physics-informed networks.
//!
//! This library does what the `hcpinn` command does, with the same bits, and writes no files: read a
//! [`Problem`], solve it, and evaluate, analyse or export its [`Model`]. The work runs on rayon's
//! current thread pool. To evaluate a model without the standard library, see `hcpinn-core`.
//!
//! ```
#![doc = include_str!("../examples/fin.rs")]
//! ```

mod analysis;
mod api;
mod cli;
mod depth;
mod engine;
mod error;
mod export;
mod expr;
mod files;
mod format;
mod fuzzing;
mod linalg;
mod model;
mod points;
mod problem;
mod random;
mod report;
mod runs;
mod starter;
mod study;
mod table;
#[cfg(test)]
mod testing;
mod threads;
mod train;
mod trial;
mod verify;

pub use api::{Error, Export, Kernel, Model, Problem, Solution, Verdict};

/// For the binary, the benchmarks and the fuzzer. Any release may change this.
#[doc(hidden)]
pub mod internals {
    pub use crate::analysis::{Kernels, Kind};
    pub use crate::cli::main;
    pub use crate::depth::{Draw, Factors, Network, Scaling, Shortcuts};
    pub use crate::engine::{Engine, Plan};
    pub use crate::error::Source;
    pub use crate::fuzzing::PARSERS;
    pub use crate::linalg::{Float, Isa, Matrix, Update, gemm, tanh_in_place};
    pub use crate::points::Points;
    pub use crate::problem::{Method, Problem, Stage};
    pub use crate::threads::with_threads;
    pub use crate::train::{Probe, Setup, Unobserved, prepare, start_optimizer};
    pub use crate::trial::Trial;
}
