//! Where a problem's coefficients jump or kink, and what stays continuous there.

mod ambiguity;
mod continuity;
mod divergence;
mod floating;
mod jumps;
mod pieces;
mod seams;
mod spikes;

pub use divergence::Conservation;
pub use jumps::{find_jump, scan_lines};
pub use pieces::Pieces;
pub(crate) use pieces::changes;
