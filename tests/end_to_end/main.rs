//! Runs the release build of `hcpinn` as its users do.

mod bad_input;
mod determinism;
mod eval;
mod examples;
mod folders;
mod optimizers;
mod reference;
mod stored;
mod support;
mod verdict;
