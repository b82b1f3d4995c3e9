//! Pushes the networks' values and derivatives through them for many points at once, and back.
//!
//! Points go in blocks of one SIMD line. Within a block, a layer's outputs are a matrix with a row
//! for each neuron and a line for each channel, so a layer is one product whatever the channels.

mod activation;
mod blocks;
mod gradient;
mod jacobian;
mod kernel;
mod layers;
mod layout;
mod pass;
mod plan;
mod record;
mod sample;
mod section;
mod stack;
mod tail;
mod terms;
#[cfg(test)]
mod tests;

pub use plan::Plan;
pub use stack::Engine;
