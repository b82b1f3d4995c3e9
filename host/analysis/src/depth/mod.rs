//! The shortcut network, its depth-induced kernel, and kernel regression.

mod factors;
mod fit;
mod network;
mod of_trial;
mod ridge;
#[cfg(test)]
mod tests;
mod training;

pub use factors::Factors;
pub use fit::{KernelFit, Samples, Targets};
pub use network::{Draw, Network, Scaling, Shortcuts};
pub use of_trial::depth_kernel;
pub use training::{Lessons, train};
