//! Solves a problem: builds its trial function, trains the networks in it, and judges the result.

mod audit;
pub mod engine;
mod field;
mod fit_cache;
mod refit;
mod results;
mod signals;
mod solution;
pub mod solve;
mod state_dict;
pub mod stored;
mod surrogate;
#[cfg(test)]
mod testing;
mod tiled;
pub mod train;
pub mod trial;

pub use field::Field;
pub use fit_cache::{FitCache, NoCache};
pub use hcpinn_tiles::Progress as TileProgress;
pub use results::{Band, Measure, Results, responses};
pub use solution::{Course, Solution};
