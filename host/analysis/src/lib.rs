//! Explains training through the neural tangent kernels.

mod advisor;
pub mod depth;
mod explanation;
mod features;
mod kernels;
mod prediction;
mod similarity;
#[cfg(test)]
mod tests;

pub use advisor::{Advice, Candidate, advise};
pub use explanation::{Explanation, TERMS};
pub use features::Features;
pub use kernels::{Kernels, Kind, Spectrum, Summary, thinned};
pub use prediction::Prediction;
pub use similarity::{alignment, normalised, variation};
