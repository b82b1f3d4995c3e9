//! Solves a problem: chooses a method (`solve`), trains a network (`train`) or refines tiles
//! (`tiled`), and judges the result (`verdict`, `audit`).

mod audit;
mod designs;
mod device;
pub use designs::AnyColumns;
mod doubt;
pub mod engine;
mod facts;
mod field;
mod fit_cache;
mod measured;
mod method;
mod observer;
mod parameter_fit;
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
mod verdict;

use doubt::Doubt;
pub use field::Field;
pub use fit_cache::{FitCache, NoCache};
pub use hcpinn_tiles::Progress as TileProgress;
pub use measured::Measured;
pub use method::method_name;
pub use observer::{Course, Observer, Record, Unobserved};
pub use results::{Band, Measure, Results, responses};
pub use solution::Solution;
