//! Reduces a problem with signals to a few states, and follows those through time.
//!
//! Each module uses only those above it in this list.
//!
//! | module | job |
//! |---|---|
//! | `dense`, `cubature` | Small matrices, and the few points that integrate as well as many |
//! | `equations` | A reduced model, compiled |
//! | `load_response` | How far a load moves the states, which is the cubature's measure |
//! | `stepping` | Implicit steps with error control |
//! | `windows`, `courses` | Made-up signals, to train and to test on |
//! | `reduction` | From the problem's operator to a reduced model, with its error |
//! | `modal`, `state_space` | A linear one as decaying modes, and any one as matrices |
//! | `shrinking` | A smaller one for a chip |

pub mod courses;
mod cubature;
pub mod dense;
mod equations;
mod load_response;
pub mod modal;
mod reduction;
mod shrinking;
mod state_space;
mod stepping;
mod windows;

pub use equations::{Equations, Parts, Watched, is_affine};
pub use reduction::{Plan, Reduction, Round, Shortfall};
pub use shrinking::{Draft, Modal, Shrinker};
pub use state_space::StateSpace;
pub use stepping::Stepping;
