//! A tile's basis functions along one axis, for ξ in [−1, 1]: Chebyshev's polynomials, to four digits or more.
//!
//! The basis of degree n spans a constant and the n functions tanh(wξ + bⱼ), with fixed, small w and bⱼ.
//! With T = tanh(wξ) and tⱼ = tanh bⱼ, such a function is (T + tⱼ)/(1 + tⱼT). So they span exactly the
//! polynomials of degree n in T over Q = Π(1 + tⱼT). Their own coefficients would be huge and cancel;
//! those of Chebyshev's polynomials in T over Q do not.

use hcpinn_algebra::{Matrix, add_scaled};
use hcpinn_problem::Axis;

/// The biases are spread evenly within this.
const BIAS: f64 = 0.1;
/// A parameter that ranges over this ratio or more is taken by its logarithm.
pub const WIDE_RANGE: f64 = 20.0;

#[derive(Clone)]
pub struct Family {
    degree: usize,
    steepness: f64,
    /// tⱼ², for each pair of biases ±bⱼ.
    squares: Vec<f64>,
}

/// A function's Taylor coefficients, each at every point.
type Series = Vec<Vec<f64>>;

impl Family {
    pub fn new(degree: usize) -> Self {
        // The steepest power of two with which the basis still holds a straight line to rounding.
        // What it misses of that goes as the first even power of the steepness which is no less than the degree.
        let power = degree.next_multiple_of(2).max(2);
        let steepness = libm::ldexp(1.0, -(52usize.div_ceil(power).max(3) as i32));
        let squares =
            (0..degree / 2).map(|pair| libm::tanh(bias(pair, degree))).map(|t| t * t).collect();
        Self { degree, steepness, squares }
    }

    /// The first is the constant 1, and the k-th is close to Chebyshev's k-th polynomial.
    pub fn functions(&self) -> usize {
        self.degree + 1
    }

    /// A column for each ξ. A row for each function, and then the same for each derivative up to `order`.
    pub fn at(&self, places: &[f64], order: usize) -> Matrix<f64> {
        let count = places.len();
        let zero = || vec![vec![0.0; count]; order + 1];
        let mut tanh = zero();
        tanh[0] = places.iter().map(|place| libm::tanh(self.steepness * place)).collect();
        let mut square = zero();
        for k in 0..=order {
            (0..=k).for_each(|i| add_product(&mut square[k], 1.0, &tanh[i], &tanh[k - i]));
            if k < order {
                let factor = self.steepness / (k + 1) as f64;
                tanh[k + 1] =
                    square[k].iter().map(|square| factor * (f64::from(k == 0) - square)).collect();
            }
        }
        let mut denominator = zero();
        denominator[0].fill(1.0);
        let mut scratch = zero();
        for &t in &self.squares {
            scratch.clone_from(&denominator);
            add_series_product(&mut denominator, -t, &scratch, &square);
        }
        let mut now = zero();
        now[0] = denominator[0].iter().map(|value| 1.0 / value).collect();
        for k in 1..=order {
            let mut sum = vec![0.0; count];
            (0..k).for_each(|i| add_product(&mut sum, -1.0, &now[i], &denominator[k - i]));
            now[k] = sum.iter().zip(&now[0]).map(|(sum, inverse)| sum * inverse).collect();
        }

        let reach = libm::tanh(self.steepness);
        tanh.iter_mut().flatten().for_each(|value| *value /= reach);
        let mut table = Matrix::zeros((order + 1) * self.functions(), count);
        table.row_mut(0).fill(1.0);
        let mut before = zero();
        for function in 1..self.functions() {
            before.iter_mut().flatten().for_each(|value| *value = -*value);
            add_series_product(&mut before, if function == 1 { 1.0 } else { 2.0 }, &tanh, &now);
            std::mem::swap(&mut before, &mut now);
            let mut factorial = 1.0;
            for (k, coefficients) in now.iter().enumerate() {
                let row = table.row_mut(k * self.functions() + function);
                row.iter_mut()
                    .zip(coefficients)
                    .for_each(|(entry, value)| *entry = factorial * value);
                factorial *= (k + 1) as f64;
            }
        }
        table
    }

    /// The same, with the derivatives by what changes ξ at these rates.
    pub(super) fn at_rates(&self, places: &[f64], rates: &[f64], order: usize) -> Matrix<f64> {
        let mut table = self.at(places, order);
        for times in 1..=order {
            for row in times * self.functions()..table.rows() {
                table.row_mut(row).iter_mut().zip(rates).for_each(|(entry, rate)| *entry *= rate);
            }
        }
        table
    }

    /// The same at some values of a parameter, each on the scale of its piece, with the derivatives by that parameter.
    pub(super) fn at_values(&self, values: &[f64], scales: &[Scale], order: usize) -> Matrix<f64> {
        let each = scales
            .iter()
            .zip(values)
            .map(|(scale, &value)| (scale.place_of(value), 1.0 / scale.half));
        let (places, rates): (Vec<_>, Vec<_>) = each.unzip();
        let (count, mut table) = (self.functions(), self.at_rates(&places, &rates, order));
        for index in (0..scales.len()).filter(|&index| order > 0 && scales[index].is_logarithmic) {
            // mᵏ·dᵏ/dmᵏ = D(D − 1)…(D − k + 1), where D is by the logarithm of m.
            for shift in 1..order {
                for row in ((shift + 1) * count..table.rows()).rev() {
                    let lower = table.row(row - count)[index];
                    add_scaled(&mut table.row_mut(row)[index..=index], -(shift as f64), &[lower]);
                }
            }
            for row in (1..=order).flat_map(|times| times * count..(order + 1) * count) {
                table.row_mut(row)[index] /= values[index];
            }
        }
        table
    }
}

fn bias(index: usize, degree: usize) -> f64 {
    BIAS * ((2 * index + 1) as f64 / degree as f64 - 1.0)
}

fn add_product(sums: &mut [f64], factor: f64, a: &[f64], b: &[f64]) {
    sums.iter_mut().zip(a.iter().zip(b)).for_each(|(sum, (a, b))| *sum += factor * a * b);
}

fn add_series_product(sums: &mut Series, factor: f64, a: &Series, b: &Series) {
    for (k, sums) in sums.iter_mut().enumerate() {
        (0..=k).for_each(|i| add_product(sums, factor, &a[i], &b[k - i]));
    }
}

/// Which piece of a range holds a value.
pub fn piece_of(breaks: &[f64], value: f64) -> usize {
    breaks.partition_point(|&first| first <= value)
}

/// How a piece of a parameter's range maps to ξ.
#[derive(Clone, Copy)]
pub struct Scale {
    pub is_logarithmic: bool,
    middle: f64,
    pub half: f64,
}

impl Scale {
    /// For each piece. Degree 1 is a straight line, for a parameter that the solution is linear in.
    pub fn of_pieces(axis: &Axis, breaks: &[f64], degree: usize) -> Vec<Self> {
        (0..=breaks.len()).map(|piece| Self::of_piece(axis, breaks, degree, piece)).collect()
    }

    pub fn of_piece(axis: &Axis, breaks: &[f64], degree: usize, piece: usize) -> Self {
        let low = piece.checked_sub(1).map_or(axis.low, |before| breaks[before]);
        Self::between([low, breaks.get(piece).copied().unwrap_or(axis.high)], degree)
    }

    pub fn between(ends: [f64; 2], degree: usize) -> Self {
        let is_logarithmic = degree > 1 && ends[0] > 0.0 && ends[1] >= WIDE_RANGE * ends[0];
        let [low, high] = ends.map(|end| if is_logarithmic { libm::log(end) } else { end });
        Self { is_logarithmic, middle: low + (high - low) / 2.0, half: (high - low) / 2.0 }
    }

    pub fn place_of(self, value: f64) -> f64 {
        ((if self.is_logarithmic { libm::log(value) } else { value }) - self.middle) / self.half
    }

    pub fn value_at(self, place: f64) -> f64 {
        let value = self.middle + self.half * place;
        if self.is_logarithmic { libm::exp(value) } else { value }
    }
}

/// Σ weight · Π factor, taken along one axis after another. It keeps each stage, as the next point of a grid shares the first ones.
#[derive(Default)]
pub struct Contraction(Vec<Vec<f64>>);

impl Contraction {
    /// Given each axis's count of functions and their values. Those of the first `shared` axes, and the weights, are as in the last call.
    pub fn sum(
        &mut self,
        weights: &[f64],
        counts: &[usize],
        shared: usize,
        factor: impl Fn(usize, usize) -> f64,
    ) -> f64 {
        self.0.resize(counts.len(), Vec::new());
        for (axis, &count) in counts.iter().enumerate().skip(shared) {
            let (before, after) = self.0.split_at_mut(axis);
            let terms = before.last().map_or(weights, Vec::as_slice);
            let sums = &mut after[0];
            sums.clear();
            sums.resize(terms.len() / count, 0.0);
            // The highest functions first, as they are the smallest.
            for (function, part) in terms.chunks_exact(sums.len()).enumerate().rev() {
                let factor = factor(axis, function);
                sums.iter_mut().zip(part).for_each(|(sum, weight)| *sum += factor * weight);
            }
        }
        self.0[counts.len() - 1][0]
    }
}

#[cfg(test)]
mod tests {
    use hcpinn_algebra::LeastSquares;

    use super::*;

    fn distance_from_span(family: &Family, function: impl Fn(f64) -> f64) -> f64 {
        let places = Vec::from_iter(
            (0..=80).map(|step| libm::cos(f64::from(step) * std::f64::consts::PI / 80.0)),
        );
        let target = Vec::from_iter(places.iter().copied().map(function));
        LeastSquares::new(family.at(&places, 0).view(), &target).left_over
    }

    #[test]
    fn it_spans_its_tanh_functions_and_a_straight_line() {
        for degree in [1, 2, 5, 12, 23] {
            // Steep tanh functions are far from polynomials, so here only the right span can pass.
            let steep = Family { steepness: 3.0, ..Family::new(degree) };
            for index in 0..degree {
                let distance =
                    distance_from_span(&steep, |x| libm::tanh(3.0 * x + bias(index, degree)));
                assert!(distance < 1e-12, "function {index} of {degree}: {distance}");
            }
            assert!(distance_from_span(&steep, |x| x) > 1e-4);
            assert!(distance_from_span(&Family::new(degree), |x| x) < 1e-13);
        }
    }

    #[test]
    fn each_derivative_is_the_slope_of_the_one_before() {
        let table = Family::new(9).at(&[0.3 - 1e-5, 0.3, 0.3 + 1e-5], 5);
        for row in 0..50 {
            let slope = (table.row(row)[2] - table.row(row)[0]) / 2e-5;
            let expected = table.row(row + 10)[1];
            assert!((slope - expected).abs() < 1e-6 * (1.0 + expected.abs()), "row {row}");
        }
    }
}
