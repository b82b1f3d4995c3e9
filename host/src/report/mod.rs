//! Reports: one HTML file each, with inline SVG and no script.
//!
//! The plots are written here because their colours follow the reader's theme through CSS, and
//! because plotting libraries place ticks with the platform's `log10`, which would let the bytes vary.

mod frame;
mod heat_map;
mod lines;
mod page;
mod scale;
mod solve;

pub use solve::solve_report;
