//! Builds the trial function u = A + B·N(φ) for each unknown of a problem.

mod blend;
mod build;
mod checks;
mod constraints;
mod corners;
mod data;
mod ends;
mod faces;
mod family;
mod function;
mod interpolant;
mod many_axes;
mod model;
mod scale;
mod singular;
mod sorting;
#[cfg(test)]
mod tests;
mod tolerance;
mod vanishing;

pub use constraints::Constraints;
pub use ends::End;
pub use function::{Part, Trial};
pub(crate) use model::to_model;
