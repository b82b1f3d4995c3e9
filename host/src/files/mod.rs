//! Reads the files that users give, and writes the ones that they get.

mod cache;
mod clock;
mod dataset;
mod dates;
mod first_columns;
mod fmu;
mod folder;
mod function_table;
mod idx;
mod input;
mod lock;
mod log;
mod manifest;
mod numerals;
mod ownership;
mod staging;
mod table_header;
mod table_in;
mod table_layout;
mod table_out;
mod table_row;
mod table_stream;
mod text;

pub use cache::CacheFolder;
pub use clock::Clock;
pub use dataset::Dataset;
pub use fmu::Fmu;
pub use folder::{Folder, write_whole};
pub use function_table::read_function;
pub use idx::{items as idx_items, read_images};
pub use input::Input;
pub use log::{log_columns, read_log};
pub use manifest::{Manifest, is_bare_name, sha256};
pub use staging::write_new;
pub use table_in::{read_dates, read_measured, read_points};
pub use table_out::{bare_matrix, header, rows, to_csv};
pub use table_stream::stream_points;

/// The name of the model in a solve's folder.
pub const MODEL: &str = "model.safetensors";
