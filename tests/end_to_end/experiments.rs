//! The experiments that go on from the two papers.

mod many_coordinates;
mod shortcuts;
mod soft;
mod watching;
