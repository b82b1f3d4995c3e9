//! The cyclic Jacobi eigensolver for symmetric matrices.

use crate::{Error, Real};

/// Enough sweeps for any matrix that has been tried; most take under 12.
pub const JACOBI_SWEEPS: usize = 60;

/// Finds a symmetric matrix's eigenvalues, in descending order, and returns the sweeps taken.
///
/// `matrix` has n² entries, of which the upper triangle counts, and is overwritten. Row k of
/// `vectors`, if given, becomes the unit eigenvector of `values[k]`. The matrix is scaled by a
/// power of two first, so its units do not matter, and small eigenvalues of a graded positive
/// matrix keep their relative accuracy. After `most_sweeps` it gives up with
/// [`Error::NotConverged`], and leaves its best estimates in place.
pub fn jacobi<T: Real>(
    matrix: &mut [T],
    values: &mut [T],
    vectors: Option<&mut [T]>,
    most_sweeps: usize,
) -> Result<usize, Error> {
    let size = values.len();
    if size.checked_mul(size) != Some(matrix.len())
        || vectors.as_ref().is_some_and(|vectors| vectors.len() != matrix.len())
    {
        return Err(Error::Matrix);
    }
    let exponent = scale_and_mirror(matrix, size)?;
    let vectors = vectors.unwrap_or_default();
    for (index, entry) in vectors.iter_mut().enumerate() {
        *entry = if index % (size + 1) == 0 { T::ONE } else { T::ZERO };
    }
    let sweeps = (1..=most_sweeps).find(|_| !sweep(matrix, vectors, size));

    for (value, diagonal) in values.iter_mut().zip(matrix.iter().step_by(size + 1)) {
        *value = T::from_f64(libm::ldexp(diagonal.to_f64(), exponent));
    }
    for place in 0..size {
        let largest =
            (place..size).fold(place, |best, k| if values[k] > values[best] { k } else { best });
        values.swap(place, largest);
        (0..size.min(vectors.len()))
            .for_each(|k| vectors.swap(place * size + k, largest * size + k));
    }
    sweeps.ok_or(Error::NotConverged)
}

/// Brings the largest entry near 1, and returns the power of two that undoes it.
fn scale_and_mirror<T: Real>(matrix: &mut [T], size: usize) -> Result<i32, Error> {
    let upper = || (0..size).flat_map(|i| (i..size).map(move |j| (i, j)));
    let largest = upper().try_fold(0.0, |largest: f64, (i, j)| {
        let entry = matrix[i * size + j].to_f64();
        if entry.is_finite() { Ok(largest.max(entry.abs())) } else { Err(Error::NotFinite) }
    })?;
    let exponent = libm::frexp(largest).1;
    for (i, j) in upper() {
        matrix[i * size + j] = T::from_f64(libm::ldexp(matrix[i * size + j].to_f64(), -exponent));
        matrix[j * size + i] = matrix[i * size + j];
    }
    Ok(exponent)
}

/// Rotates away each entry that is not negligible beside its two diagonal ones; false if none was.
fn sweep<T: Real>(matrix: &mut [T], vectors: &mut [T], size: usize) -> bool {
    let mut has_rotated = false;
    for (p, q) in (0..size).flat_map(|p| (p + 1..size).map(move |q| (p, q))) {
        let first = matrix[p * size + p];
        let second = matrix[q * size + q];
        let off = matrix[p * size + q];
        let scale = T::sqrt(T::fabs(first)) * T::sqrt(T::fabs(second));
        if T::fabs(off) <= T::from_f64(T::EPSILON) * scale + T::TINY {
            continue;
        }
        has_rotated = true;
        // The smaller root of t² + 2θt = 1, with θ = gap/off, in a form that cannot overflow.
        let gap = (second - first) * T::from_f64(0.5);
        let larger = if T::fabs(gap) > T::fabs(off) { T::fabs(gap) } else { T::fabs(off) };
        let gap = gap / larger;
        let ratio = off / larger;
        let root = T::sqrt(gap * gap + ratio * ratio);
        let tangent = ratio / if gap < T::ZERO { gap - root } else { gap + root };
        let cosine = T::ONE / T::sqrt(T::ONE + tangent * tangent);

        rotate_rows(matrix, size, (p, q), cosine, tangent * cosine);
        rotate_rows(vectors, size, (p, q), cosine, tangent * cosine);
        (matrix[p * size + p], matrix[p * size + q]) = (first - tangent * off, T::ZERO);
        (matrix[q * size + q], matrix[q * size + p]) = (second + tangent * off, T::ZERO);
        for k in 0..size {
            matrix[k * size + p] = matrix[p * size + k];
            matrix[k * size + q] = matrix[q * size + k];
        }
    }
    has_rotated
}

fn rotate_rows<T: Real>(matrix: &mut [T], size: usize, (p, q): (usize, usize), cosine: T, sine: T) {
    let Some((above, below)) = matrix.split_at_mut_checked(q * size) else { return };
    for (a, b) in above[p * size..][..size].iter_mut().zip(below) {
        (*a, *b) = (cosine * *a - sine * *b, sine * *a + cosine * *b);
    }
}
