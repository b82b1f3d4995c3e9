//! Runs the release build of `hcpinn` as its users do.

mod advise;
mod bad_input;
mod chip;
mod conditions;
mod depth;
mod determinism;
mod eval;
mod examples;
mod export;
mod firmware;
mod folders;
mod golden;
mod inverse;
mod kernel;
mod optimizers;
mod reference;
mod rescue;
mod shapes;
mod stored;
mod study;
mod support;
mod sweep;
mod systems;
mod verdict;
mod verify;
