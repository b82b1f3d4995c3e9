//! Reports: one HTML file each, with inline SVG and no script.
//!
//! The plots are written here because their colours follow the reader's theme through CSS, and
//! because plotting libraries place ticks with the platform's `log10`, which would let the bytes vary.

mod advise;
mod depth;
mod frame;
mod heat_map;
mod kernel;
mod page;
mod plot;
mod results;
mod scale;
mod solve;

pub use advise::advise_report;
pub use depth::{DepthResults, depth_report, errors_in_band, predictions};
pub use heat_map::matrix_map;
pub use kernel::kernel_report;
pub use page::{Figure, Page, escape};
pub use plot::{Plot, histogram};
pub use solve::solve_report;
