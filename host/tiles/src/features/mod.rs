//! Finds what a tile's points would miss, such as a source that is narrower than their spacing.

mod given;
mod moving;
mod path;
mod search;

pub use given::{Features, MOST_PIECES, resolving_boxes};
pub use moving::{Candidate, Missed, MovingFeatures, Residual, SLIVER};
