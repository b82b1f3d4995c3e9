//! Studies that go on from the two papers. Each trains over several seeds, and compares seed by seed.

pub mod deep_or_wide;
pub mod soft_constraints;
mod trained;
pub mod tuned_boundary;
