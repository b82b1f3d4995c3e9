//! Solves a problem: builds its trial function, trains the networks in it, and judges the result.

pub mod engine;
mod state_dict;
pub mod stored;
#[cfg(test)]
mod testing;
pub mod train;
pub mod trial;
