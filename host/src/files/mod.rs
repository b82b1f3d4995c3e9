//! Reads the files that users give, and writes the ones that they get.

mod dataset;
mod folder;
mod idx;
mod input;
mod manifest;
mod numerals;
mod table_in;
mod table_out;
mod table_stream;

pub use dataset::Dataset;
pub use folder::{Folder, write_new, write_whole};
pub use idx::{items as idx_items, read_images};
pub use input::Input;
pub use manifest::{Manifest, is_bare_name, sha256};
pub use table_in::{read_measured, read_points};
pub use table_out::{bare_matrix, header, rows, to_csv};
pub use table_stream::stream_points;
