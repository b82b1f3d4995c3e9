//! A model as a small function for a microcontroller, and that as source or as bytes.
//!
//! A `Request` picks the `Truth` to follow. A `Function` is networks that follow it: the model's own, or ones that `fit` finds.
//! In floats that is a `Surrogate`, and else `Integers`. A problem with signals becomes a `Stepper`. `write` has the languages.

mod accuracy;
mod fit;
mod footprint;
mod function;
mod heading;
mod integers;
mod names;
mod request;
mod savings;
mod stepper;
mod surrogate;
mod truth;
mod write;

pub use accuracy::Accuracy;
pub use footprint::Footprint;
pub use function::Function;
pub use heading::{Heading, Origin};
pub use integers::Integers;
pub use request::{Arithmetic, Request};
pub use savings::instructions_saved;
pub use stepper::Stepper;
pub use surrogate::Surrogate;
pub use truth::chosen;
pub use write::{Exported, Target, dependency_line};
