//! The little arithmetic on complex numbers that roots and eigenvalues need, with the same bits everywhere.

pub type Complex = [f64; 2];

#[inline]
pub fn times(a: Complex, b: Complex) -> Complex {
    [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]]
}

pub fn length(a: Complex) -> f64 {
    libm::hypot(a[0], a[1])
}
