//! Kernels and their eigenvectors as nalgebra's fixed-size matrices.

use nalgebra::{SMatrix, SVector};

use crate::{Dual, Error, FixedTrial, JACOBI_SWEEPS, Kernel, Metrics, Number, Real, jacobi};

impl<T: Real, const D: usize, const SCRATCH: usize> FixedTrial<'_, T, D, SCRATCH> {
    /// A kernel on `N` points. `SCRATCH` must reach [`kernel_scratch_len`](crate::Trial::kernel_scratch_len).
    pub fn kernel<const N: usize>(
        &self,
        kind: Kernel<T, D>,
        points: &[[T; D]; N],
    ) -> Result<SMatrix<T, N, N>, Error> {
        let mut matrix = SMatrix::<T, N, N>::repeat(T::ZERO);
        self.0.kernel(
            kind,
            points,
            matrix.as_mut_slice(),
            &mut [Dual::constant(T::ZERO); SCRATCH],
        )?;
        Ok(matrix)
    }
}

/// The eigenvalues and eigenvectors of a symmetric matrix, by [`jacobi`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Eigen<T: Real, const N: usize> {
    /// In descending order.
    pub values: SVector<T, N>,
    /// A column for each value.
    pub vectors: SMatrix<T, N, N>,
}

impl<T: Real, const N: usize> Eigen<T, N> {
    /// Reads the lower triangle.
    pub fn of(mut matrix: SMatrix<T, N, N>) -> Result<Self, Error> {
        let mut values = SVector::<T, N>::repeat(T::ZERO);
        let mut vectors = SMatrix::<T, N, N>::repeat(T::ZERO);
        jacobi(
            matrix.as_mut_slice(),
            values.as_mut_slice(),
            Some(vectors.as_mut_slice()),
            JACOBI_SWEEPS,
        )?;
        Ok(Self { values, vectors })
    }

    /// The spectral metrics.
    pub fn metrics(&self) -> Metrics<T> {
        Metrics::of(self.values.as_slice())
    }
}
