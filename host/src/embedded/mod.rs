//! The work of the commands, for a process that is not ours, such as Python's.
//!
//! Nothing here prints, touches a signal or lets a panic out. No thread outlives its work, so the
//! process may fork.

mod column;
mod opened;
mod solving;

pub use column::Column;
pub use opened::Opened;
pub use solving::{Given, Request, Solved, Solving};

use hcpinn_problem::error::Result;

use crate::panics;
use crate::threads::{cores, with_threads};

/// Runs `work` on threads like the command's, by default one for each core.
fn guarded<R: Send>(threads: Option<usize>, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    panics::as_errors(|| with_threads(threads.unwrap_or_else(cores), work))
}
