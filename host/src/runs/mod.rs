//! Runs one problem from its files into a folder: the part that commands, sweeps and studies share.

pub mod advise;
mod case;
mod copies;
pub mod depth;
pub mod export;
mod history;
pub mod kernel;
mod loaded;
mod measurements;
mod rerun;
pub mod signals;
pub mod solve;

pub use case::Case;
pub use loaded::Loaded;
