//! Solves differential equations with hard-constrained physics-informed networks.
//!
//! This library does what the `hcpinn` command does, with the same bits, and writes no files: read a
//! [`Problem`], solve it, and evaluate, analyse or export its [`Model`]. The work runs on rayon's
//! current thread pool. To evaluate a model without the standard library, see `hcpinn-core`.
//!
//! ```
#![doc = include_str!("../examples/fin.rs")]
//! ```

mod api;
mod cli;
mod embedded;
mod files;
mod fuzzing;
mod panics;
mod paraview;
mod report;
mod runs;
mod space;
mod starter;
mod study;
mod threads;
mod verify;

pub use api::{Error, Export, Kernel, Model, Outside, Problem, Solution, Verdict};

/// For the binary, the Python package, the benchmarks and the fuzzer. Any release may change this.
#[doc(hidden)]
pub mod internals {
    pub use crate::cli::{command, main};
    pub use crate::embedded::{Column, Given, Opened, Request, Solved, Solving};
    pub use crate::files::Input;
    pub use crate::fuzzing::PARSERS;
    pub use crate::threads::with_threads;
    pub use hcpinn_algebra::{Float, Isa, Matrix, Update, gemm, tanh_in_place};
    pub use hcpinn_analysis::depth::{Draw, Factors, Network, Scaling, Shortcuts};
    pub use hcpinn_analysis::{Kernels, Kind};
    pub use hcpinn_model::{Columns, Model};
    pub use hcpinn_problem::error::{Error, Fault, Source, Text};
    pub use hcpinn_problem::ids::{EquationId, Id};
    pub use hcpinn_problem::points::Points;
    pub use hcpinn_problem::{Method, Problem, Stage};
    pub use hcpinn_solver::Unobserved;
    pub use hcpinn_solver::engine::{Engine, Plan};
    pub use hcpinn_solver::solve::prepare;
    pub use hcpinn_solver::train::{Probe, Setup, start_optimizer};
    pub use hcpinn_solver::trial::Trial;
}
