//! The studies of arXiv 2511.05585, on the depth-induced kernel of shortcut networks.

pub mod gaussian;
pub mod images;
pub mod invariance;
pub mod over_seeds;
pub mod sine;
pub mod spectrum;

use hcpinn_analysis::depth::{Scaling, Shortcuts};

/// The paper's spacing of 2, and its output scaled by 1/√M.
fn shape(width: usize, count: usize) -> Shortcuts {
    Shortcuts { width, count, spacing: 2, scaling: Scaling::Root }
}
