//! The methods that solve a problem.

/// With more coordinates, the number of tiles grows too fast.
pub(crate) const MOST_TILED_COORDINATES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// u = A + B·N, with one small network N for each unknown, trained on the residual.
    Network,
    /// Least-squares spectral elements on an adaptive mesh.
    Tiles,
}
