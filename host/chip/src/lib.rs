//! A model as a small function for a microcontroller, and that as source or as bytes.
//!
//! A `Request` picks the `Reference` to follow. A `Function` is networks that follow it: the model's, or ones that `fit` finds.
//! Its error is measured at `probes`. In floats that is a `Surrogate`, and else `Integers`. A problem with signals becomes a `Stepper`, or `Matrices`. `write` has the languages.

mod accuracy;
mod counted;
mod fit;
mod function;
mod heading;
mod integers;
mod matrices;
mod names;
mod probes;
mod reference;
mod request;
mod savings;
mod shape;
mod stepper;
mod surrogate;
mod write;

pub use accuracy::Accuracy;
pub use function::Function;
pub use heading::{Heading, Origin, OutputError};
pub use integers::Integers;
pub use matrices::Matrices;
pub use request::{Arithmetic, Beyond, Request, chosen};
pub use savings::instructions_saved;
pub use stepper::{OUTSIDE, Running, Stepper, UNEXPLAINED, errors_of_device, errors_of_dynamics};
pub use surrogate::Surrogate;
pub use write::{Exported, Footprint, Project, Target, dependency_line, fmu_files};
