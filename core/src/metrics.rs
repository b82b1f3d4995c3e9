//! What a kernel's spectrum says about it.

use crate::Real;

/// The spectral metrics of a positive semi-definite matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Metrics<T> {
    /// Σλ.
    pub trace: T,
    /// √Σλ².
    pub frobenius: T,
    /// (Σλ)²/Σλ², from 1 to n; 0 for a matrix of zeros.
    pub effective_rank: T,
    /// The largest eigenvalue.
    pub lambda_max: T,
    /// n·ε·λ_max. An eigenvalue at or below this is rounding noise.
    pub rounding_floor: T,
    /// How many eigenvalues lie above the floor.
    pub numerical_rank: usize,
    /// The least of those.
    pub lambda_min: Option<T>,
    /// λ_max/λ_min. Where the numerical rank is below n, the true one is larger, and unknown.
    pub condition_number: Option<T>,
}

impl<T: Real> Metrics<T> {
    /// The metrics of all n eigenvalues, in any order and any units.
    pub fn of(eigenvalues: &[T]) -> Self {
        let values = || eigenvalues.iter().copied();
        let lambda_max = values().fold(T::ZERO, |a, b| if b > a { b } else { a });
        let unit = if lambda_max > T::ZERO { lambda_max } else { T::ONE };
        let ratios = values().map(|value| value / unit);
        let (sum, squares) =
            ratios.fold((T::ZERO, T::ZERO), |(sum, squares), x| (sum + x, squares + x * x));
        let rounding_floor = T::from_f64(eigenvalues.len() as f64 * T::EPSILON) * lambda_max;
        let above = || values().filter(|&value| value > rounding_floor);
        let lambda_min = above().reduce(|a, b| if b < a { b } else { a });
        Self {
            trace: sum * unit,
            frobenius: T::sqrt(squares) * unit,
            effective_rank: if squares > T::ZERO { sum * sum / squares } else { T::ZERO },
            lambda_max,
            rounding_floor,
            numerical_rank: above().count(),
            lambda_min,
            condition_number: lambda_min.map(|least| lambda_max / least),
        }
    }
}
