//! Every decision on accuracy and work. Each is a function of plain numbers, so it is tested without a solve.

pub mod bdf;
pub mod budget;
pub mod degrees;
pub mod estimate;
pub mod grids;
pub mod hp;
pub mod krylov;
pub mod marking;
pub mod newton;
pub mod passes;
pub mod probing;
pub mod ranges;
pub mod rounds;
pub mod shifts;
pub mod steps;
