//! Reports: one HTML file each, with inline SVG and no script.
//!
//! The plots are written here because their colours follow the reader's theme through CSS, and
//! because plotting libraries place ticks with the platform's `log10`, which would let the bytes vary.

mod accuracy;
mod advise;
mod band;
mod colours;
mod contours;
mod curves;
mod data;
mod decades;
mod depth;
mod device;
#[cfg(test)]
mod drawn;
mod field_map;
mod flows;
mod frame;
mod heat_map;
mod interfaces;
mod kernel;
mod page;
mod part;
mod pictures;
mod plot;
mod png;
mod quantity;
mod ranges;
pub use ranges::table_of_designs;
mod raster;
mod regions;
mod responses;
mod scale;
mod shaded_view;
mod sheet;
mod solve;
mod spikes;
mod stand_alone;
mod statement;
mod streamlines;
mod stretch;
mod training;

pub use advise::advise_report;
pub use depth::{DepthResults, depth_report, errors_in_band, predictions};
pub use device::HeldCourses;
pub use heat_map::matrix_map;
pub use kernel::kernel_report;
pub use page::{Figure, Page, escape};
pub use pictures::leading_picture;
pub use plot::{Plot, histogram};
pub use solve::solve_report;
