//! What can go wrong.

use core::fmt;

/// Why the parts of a model or the slices passed to it do not fit, or a spectrum was not found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A network needs an input size and an output size, and no layer may be empty. With
    /// shortcuts, it has one output, and their spacing divides the number of hidden layers.
    Layers,
    /// The layer sizes call for another number of weights.
    Weights,
    /// This operation of a tape reads a missing input, or a slot that is not yet written.
    Operation(usize),
    /// A tape's outputs are missing, or are not A, B and one feature for each network input.
    Outputs,
    /// The point has another number of inputs than the model.
    Inputs,
    /// The scratch must hold at least this many numbers.
    Scratch(usize),
    /// A matrix needs n² entries for n points or eigenvalues, and Kr an operator for each point.
    Matrix,
    /// An entry of the matrix is NaN or infinite.
    NotFinite,
    /// The eigensolver used up its sweeps.
    NotConverged,
    /// The bytes are not a model, or are cut off, or fail their checksum.
    Damaged,
    /// The bytes are from a later version of the format.
    Version,
    /// The bytes hold a model in the other precision.
    Precision,
    /// The model is larger than the room for it.
    Capacity,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Layers => f.write_str(
                "a network needs two or more sizes, none of them zero, that fit any shortcuts",
            ),
            Self::Weights => f.write_str("the number of weights does not match the layer sizes"),
            Self::Operation(index) => write!(f, "operation {index} reads a missing value"),
            Self::Outputs => f.write_str("the tape's outputs do not match the network"),
            Self::Inputs => f.write_str("the number of inputs does not match the model"),
            Self::Matrix => f.write_str("the matrix or the operators do not match the points"),
            Self::NotFinite => f.write_str("an entry of the matrix is not finite"),
            Self::NotConverged => f.write_str("the eigensolver did not converge"),
            Self::Damaged => f.write_str("the bytes are not a whole model"),
            Self::Version => f.write_str("the model is from a later version"),
            Self::Precision => f.write_str("the model is in the other precision"),
            Self::Capacity => f.write_str("the model is larger than the room for it"),
            Self::Scratch(needed) => write!(f, "the scratch must hold {needed} numbers"),
        }
    }
}

impl core::error::Error for Error {}
