//! The studies of arXiv 2512.23295, on the kernels of hard-constrained networks.

pub mod activations;
pub mod diffusion;
pub mod dynamics;
mod ensemble;
mod exponents;
pub mod layers;
pub mod residual_kernel;
pub mod seeds;
pub mod setting;
pub mod trial_kernel;
pub mod widths;
