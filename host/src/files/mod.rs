//! Reads the files that users give, and writes the ones that they get.

mod folder;
mod input;
mod numerals;
mod table_in;
mod table_out;

pub use folder::{Folder, Run, sha256};
pub use input::Input;
pub use table_in::read_points;
pub use table_out::{header, rows};
