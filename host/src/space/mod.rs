//! A problem as it lies in space, for those who draw it: the report and ParaView's files.

mod cut;
mod mesh;
mod placement;
mod vectors;

pub use mesh::{GridLine, Mesh};
pub use placement::Placement;
pub use vectors::{Meaning, SystemVector};
