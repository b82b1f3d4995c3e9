//! What a user states: expressions, and the problem file that holds them. Also what every other part
//! of hcpinn speaks in: errors that show their place, points, tables and numbers as text.

pub mod error;
pub mod expr;
pub mod format;
pub mod ids;
pub mod points;
mod problem;
pub mod table;

pub use problem::*;
