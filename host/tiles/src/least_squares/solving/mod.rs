//! Solves the rows on one layout, and finds how well each tile meets them.

pub mod balance;
mod between;
pub mod capacity;
mod gcr;
mod indicators;
mod instances;
mod newton;
mod residuals;

pub use gcr::Gcr;
pub use indicators::{indicators, indicators_of_weights, tails};
pub use instances::{on_same_tiles, solve_instances};
pub use newton::{Stopping, remaining_steps};
pub use residuals::{Solved, imbalance, residuals};
