//! The methods that solve a problem.

use hcpinn_model::tiled::Elements;
use hcpinn_model::{Kind, Model};

/// With more coordinates, the number of tiles grows too fast. Time does not count where it can be stepped through.
pub(crate) const MOST_TILED_COORDINATES: usize = 3;

const REDUCED: &str = "hybrid high-order elements, reduced by Galerkin's projection";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// u = A + B·N, with one small network N for each unknown, trained on the residual.
    Network,
    /// Any of the classical methods whose solutions are stored on tiles.
    Tiles,
}

/// What made a model, in the words of summary.json.
pub fn method_name(model: &Model) -> &'static str {
    match model.kind {
        Kind::Networks { .. } if model.problem.has_soft_constraints() => "soft-constrained network",
        Kind::Networks { .. } => "hard-constrained network",
        Kind::Signals { ref dynamics, .. } if dynamics.is_projected => REDUCED,
        Kind::Device(ref device) if device.reduced.blocks[0].is_a_field => REDUCED,
        Kind::Device(_) => "implicit Runge–Kutta steps",
        Kind::Designs(_) => "a solve for each design, and sparse interpolation",
        Kind::Signals { .. } => "least-squares spectral elements with a rational fit in frequency",
        _ => match model.tiled().map(|tiled| tiled.elements).unwrap_or_default() {
            Elements::LeastSquares => "least-squares spectral elements",
            Elements::Hybrid | Elements::CutHybrid => "hybrid high-order elements",
            Elements::Volumes => "finite volumes",
            Elements::Fourier => "Fourier modes with exponential steps",
        },
    }
}
