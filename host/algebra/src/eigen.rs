//! Eigenvalues of a symmetric matrix: by the core's Jacobi where that is quick, and beyond that by
//! QL iteration on the tridiagonal form.

use hcpinn_core::{Error, JACOBI_SWEEPS, jacobi};

use super::tridiagonal::tridiagonalise;
use super::{Matrix, View, dot};

const LARGEST_FOR_JACOBI: usize = 48;
/// An eigenvalue takes two or three.
const MOST_ITERATIONS: usize = 100;

/// The eigenvalues, in descending order. Each of `vectors` becomes its coordinates along the
/// eigenvectors, which are never formed.
pub fn eigenvalues(symmetric: View<f64>, vectors: &mut [Vec<f64>]) -> Result<Vec<f64>, Error> {
    let size = symmetric.rows();
    let entries = || (0..size).flat_map(|row| symmetric.row(row).iter().copied());
    if size <= LARGEST_FOR_JACOBI {
        let mut values = vec![0.0; size];
        let mut basis = vec![0.0; size * size];
        jacobi(&mut Vec::from_iter(entries()), &mut values, Some(&mut basis), JACOBI_SWEEPS)?;
        for vector in vectors {
            *vector = basis.chunks(size).map(|direction| dot(direction, vector)).collect();
        }
        return Ok(values);
    }
    if !entries().all(f64::is_finite) {
        return Err(Error::NotFinite);
    }
    let largest = entries().fold(f64::MIN_POSITIVE, |largest, entry| largest.max(entry.abs()));
    let unit = libm::ldexp(1.0, libm::ilogb(largest));
    let mut matrix = Matrix::from(symmetric);
    (0..size).for_each(|row| matrix.row_mut(row).iter_mut().for_each(|entry| *entry /= unit));

    let (mut diagonal, mut beside) = tridiagonalise(&mut matrix, vectors);
    diagonalise(&mut diagonal, &mut beside, vectors)?;
    let mut order = Vec::from_iter(0..size);
    order.sort_by(|&a, &b| diagonal[b].total_cmp(&diagonal[a]));
    for vector in vectors {
        *vector = order.iter().map(|&index| vector[index]).collect();
    }
    Ok(order.iter().map(|&index| diagonal[index] * unit).collect())
}

/// QL with Wilkinson's shift. The shift is explicit: an implicit one is lost on its way through
/// the long run of rounding noise that a kernel's tridiagonal form ends in.
fn diagonalise(d: &mut [f64], e: &mut [f64], vectors: &mut [Vec<f64>]) -> Result<(), Error> {
    let negligible = f64::EPSILON
        * d.iter().zip(&*e).fold(0.0, |norm, (d, e)| f64::max(norm, d.abs() + e.abs()));
    for low in 0..d.len() {
        for iteration in 0.. {
            let high =
                (low..d.len() - 1).find(|&k| e[k].abs() <= negligible).unwrap_or(d.len() - 1);
            if high == low {
                break;
            } else if iteration == MOST_ITERATIONS {
                return Err(Error::NotConverged);
            }
            let gap = (d[low + 1] - d[low]) / (2.0 * e[low]);
            let shift = d[low] - e[low] / (gap + libm::hypot(gap, 1.0).copysign(gap));
            let mut sine = 0.0;
            let mut cosine = 1.0;
            let mut pivot = d[high] - shift;
            for k in (low..high).rev() {
                let shifted = d[k] - shift;
                let beside = cosine * e[k];
                let scaled_pivot = cosine * pivot;
                let length = libm::hypot(pivot, e[k]);
                e[k + 1] = sine * length;
                (sine, cosine) = (e[k] / length, pivot / length);
                pivot = cosine * shifted - sine * beside;
                d[k + 1] = scaled_pivot + sine * (cosine * beside + sine * shifted) + shift;
                for x in &mut *vectors {
                    (x[k], x[k + 1]) =
                        (cosine * x[k] - sine * x[k + 1], sine * x[k] + cosine * x[k + 1]);
                }
            }
            (d[low], e[low]) = (cosine * pivot + shift, sine * pivot);
        }
    }
    Ok(())
}
