//! Explains training through the neural tangent kernels.

mod advisor;
pub mod depth;
mod explanation;
mod features;
mod kernels;
mod pilots;
mod prediction;
#[cfg(test)]
mod tests;

pub use advisor::{Advice, Candidate, advise};
pub use explanation::{Explanation, TERMS};
pub use features::Features;
pub use hcpinn_algebra::similarity::{alignment, normalised, variation};
pub use hcpinn_solver::train::thinned;
pub use kernels::{BLOCKS, Kernels, Kind, Spectrum, Summary};
pub use pilots::Pilots;
pub use prediction::Prediction;
