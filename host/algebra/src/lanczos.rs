//! The largest eigenvalue of a symmetric matrix, by Lanczos iteration with full reorthogonalisation.

use hcpinn_core::Error;

use crate::random::Random;
use crate::{Matrix, View, add_scaled, dot, eigenvalues, norm};

/// A tangent kernel's spectrum falls so fast that far fewer would reach rounding.
const MOST_STEPS: usize = 48;

/// It costs as the square of the size, where the whole spectrum costs as the cube.
pub fn largest_eigenvalue(symmetric: View<f64>) -> Result<f64, Error> {
    let size = symmetric.rows();
    let mut random = Random::new(0);
    let mut next = Vec::from_iter((0..size).map(|_| random.within(1.0)));
    let mut basis: Vec<Vec<f64>> = Vec::new();
    let mut images: Vec<Vec<f64>> = Vec::new();
    while basis.len() < MOST_STEPS.min(size) {
        let before = norm(&next);
        // Twice, as the first pass leaves rounding that is large beside what remains.
        for earlier in basis.iter().chain(&basis) {
            let share = dot(earlier, &next);
            add_scaled(&mut next, -share, earlier);
        }
        let length = norm(&next);
        if length <= 100.0 * f64::EPSILON * before {
            break;
        }
        let direction = Vec::from_iter(next.iter().map(|entry| entry / length));
        next = (0..size).map(|row| dot(symmetric.row(row), &direction)).collect();
        basis.push(direction);
        images.push(next.clone());
    }
    let projected =
        Matrix::from_fn(basis.len(), basis.len(), |i, j| dot(&basis[i.min(j)], &images[i.max(j)]));
    Ok(eigenvalues(projected.view(), &mut [])?[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_first_of_the_whole_spectrum() {
        for (size, reach) in [(1, 1.0), (7, 2.0), (200, 1e9), (200, 40.0), (200, 8.0)] {
            let entry = |i: usize, j: usize| libm::exp(-(i.abs_diff(j) as f64) / reach);
            let kernel = Matrix::from_fn(size, size, entry);
            let expected = eigenvalues(kernel.view(), &mut []).unwrap()[0];
            let found = largest_eigenvalue(kernel.view()).unwrap();
            assert!((found / expected - 1.0).abs() < 1e-12, "{found}, not {expected}");
        }
        assert_eq!(largest_eigenvalue(Matrix::zeros(5, 5).view()), Ok(0.0));
    }
}
