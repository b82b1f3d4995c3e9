//! Evaluates a hard-constrained network, u = A(x) + B(x) · N(φ(x)), with its gradient and Hessian.
//!
//! Nothing here allocates, and nothing fuses a multiply with an add, so a microcontroller and a
//! host give the same bits. Algorithms borrow their weights and take their scratch as a slice;
//! [`FixedMlp`] and [`FixedTrial`] supply that scratch from the stack. [`StoredModel`] takes a
//! model from bytes at run time, and [`run_integers`] and [`step_integers`] need no floating point.
//!
//! [`Trial::kernel`] assembles the neural tangent kernels, [`jacobi`] finds their spectra, and
//! [`Metrics`] sums those up. The default feature `nalgebra` wraps them in fixed-size matrices.
//!
//! ```
//! use hcpinn_core::{Activation, Binary, FixedTrial, Mlp, Op, Tape, Trial};
//!
//! // A = 1, B = x², φ = x, and N(φ) = 2φ + 3, so u = 1 + 2x³ + 3x².
//! let ops = [Op::Input(0), Op::Constant(1.0), Op::Binary(Binary::Multiply, 0, 0)];
//! let tape = Tape::new(1, &ops, &[1, 2, 0])?;
//! let network = Mlp::new(&[1, 1], &[2.0, 3.0], Activation::Tanh)?;
//! let model = FixedTrial::<f32, 1, 8>::new(Trial::new(tape, network)?)?;
//!
//! let u = model.derivatives([1.0]);
//! assert_eq!((u.value, u.gradient, u.hessian), (6.0, [12.0], [[18.0]]));
//! # Ok::<(), hcpinn_core::Error>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]
#![deny(missing_docs)]

mod activation;
mod blob;
mod dual;
mod error;
mod fixed;
#[cfg(feature = "nalgebra")]
mod fixed_matrix;
mod function;
mod integer;
mod jacobi;
mod kernel;
mod lookup;
mod math;
mod metrics;
mod mlp;
mod number;
mod operation;
mod outside;
mod rational;
mod real;
mod tanh;
mod tape;
mod trial;

pub use activation::Activation;
pub use blob::StoredModel;
#[doc(hidden)]
pub use blob::write_blob;
pub use dual::Dual;
pub use error::Error;
pub use fixed::{FixedMlp, FixedTrial};
#[cfg(feature = "nalgebra")]
pub use fixed_matrix::Eigen;
pub use integer::{run_integers, step_integers};
pub use jacobi::{JACOBI_SWEEPS, jacobi};
pub use kernel::{Kernel, Operator};
pub use lookup::Lookup;
pub use math::Math;
pub use metrics::Metrics;
pub use mlp::Mlp;
pub use number::Number;
pub use operation::{Binary, Unary};
pub use outside::Outside;
pub use real::Real;
pub use tanh::tanh;
pub use tape::{Op, Tape};
pub use trial::Trial;

/// The modules that an export which stands alone takes with it, by name.
#[doc(hidden)]
pub const SOURCES: [(&str, &str); 10] = [
    ("integer", include_str!("integer.rs")),
    ("activation", include_str!("activation.rs")),
    ("dual", include_str!("dual.rs")),
    ("function", include_str!("function.rs")),
    ("lookup", include_str!("lookup.rs")),
    ("number", include_str!("number.rs")),
    ("operation", include_str!("operation.rs")),
    ("rational", include_str!("rational.rs")),
    ("real", include_str!("real.rs")),
    ("tanh", include_str!("tanh.rs")),
];
