//! Solves a problem by spectral elements, called tiles, which split where the error is large.
//!
//! Each module uses only those above it in this list.
//!
//! | module | job |
//! |---|---|
//! | `work`, `weights`, `interpolation` | Counted work, and what every part computes with |
//! | `geometry` | The tree of tiles, the curves that cut them, and the order of elimination |
//! | `features` | Finds what is too narrow for a tile's points to see |
//! | `ranges` | The grid of values of the ranged parameters |
//! | `policy` | Every decision on accuracy and work, as functions of plain numbers |
//! | `newton` | Damped Newton steps |
//! | `statement` | The problem, compiled |
//! | `marching` | Implicit steps in time, for any equations |
//! | `refinement` | Passes to ever finer tolerances, by any `Discretisation` |
//! | `least_squares` | Least-squares spectral elements, with their solvers, their steps in time and their estimate |
//! | `hybrid` | Hybrid high-order elements, for parts |
//! | `grid` | Finite volumes for fronts on a line, and Fourier modes for periodic boxes |
//! | `choice` | Which of those solve a problem, and in which order |

mod choice;
mod features;
mod geometry;
mod grid;
mod hybrid;
mod interpolation;
mod least_squares;
mod marching;
mod newton;
mod policy;
mod ranges;
mod refinement;
mod statement;
mod weights;
mod work;

pub use features::{Candidate, Missed, MovingFeatures, Residual, resolving_boxes};
pub use geometry::Cloud;
pub use hybrid::{
    Discretised, Factored, FieldState, Grid, Held, Operator, Reader, Shared, SiteKind, SitePlace,
    SiteSamples, Template,
};
pub use policy::budget::effort_for;
pub use policy::passes::Limit;
pub use refinement::{Estimate, Pass, PassRecord, Refinement, Stability};
pub use statement::{Evolution, Located, Statement, advancing_front, evolution, guess};
pub use work::{Ending, Progress, Watcher, Work};
