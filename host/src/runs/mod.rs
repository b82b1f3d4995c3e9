//! Runs one problem from its files into a folder: the part that commands, sweeps and studies share.

pub mod advise;
mod case;
pub mod depth;
mod depth_data;
pub mod export;
pub mod kernel;
mod measurements;
pub mod solve;

pub use case::{Case, Loaded};
