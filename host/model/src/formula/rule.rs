//! Gauss's rule on one piece of a line, with an estimate of its error.

use hcpinn_algebra::{dot, gauss};

/// Probes this near its ends, beside a piece, find a kink that lies outside the outermost points.
const PROBE: f64 = 1e-5;

pub struct Rule {
    /// In [0, 1], and then the two probes if it has those.
    pub places: Vec<f64>,
    weights: Vec<f64>,
    /// What takes the values to their coefficient of each of Legendre's polynomials.
    spectrum: Vec<Vec<f64>>,
}

/// What a piece comes to, for a length of 1.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub value: f64,
    /// Of the absolute values.
    pub size: f64,
    pub error: f64,
}

pub fn legendre(place: f64) -> impl Iterator<Item = f64> + Clone {
    let next = move |&(degree, before, now): &(f64, f64, f64)| {
        Some((
            degree + 1.0,
            now,
            ((2.0 * degree + 1.0) * place * now - degree * before) / (degree + 1.0),
        ))
    };
    std::iter::successors(Some((0.0, 0.0, 1.0)), next).map(|(_, _, value)| value)
}

impl Rule {
    pub fn new(count: usize, has_probes: bool) -> Self {
        let (places, weights): (Vec<_>, Vec<_>) = gauss(count).into_iter().unzip();
        let values =
            Vec::from_iter(places.iter().map(|&place| Vec::from_iter(legendre(place).take(count))));
        let of_degree = |degree: usize| {
            values
                .iter()
                .zip(&weights)
                .map(|(values, weight)| (2 * degree + 1) as f64 * weight * values[degree])
                .collect()
        };
        let probes = [PROBE, 1.0 - PROBE].into_iter().filter(|_| has_probes);
        Self {
            places: places.iter().map(|place| (1.0 + place) / 2.0).chain(probes).collect(),
            spectrum: (0..count).map(of_degree).collect(),
            weights,
        }
    }

    pub fn sum(&self, values: &[f64]) -> Sum {
        let count = self.weights.len();
        let (values, probed) = values.split_at(count);
        let coefficients = Vec::from_iter(self.spectrum.iter().map(|row| dot(row, values)));
        let pair = |end: usize| coefficients[end - 2].abs() + coefficients[end - 1].abs();
        let tail = pair(count);
        // The rule is exact to twice that degree, and the coefficients go on falling as they have.
        let fall = (2.0 * tail / pair(count / 2 + 1)).min(1.0);
        let probe_errors = probed.iter().zip(&self.places[count..]).map(|(value, place)| {
            let interpolated: f64 = legendre(2.0 * place - 1.0)
                .zip(&coefficients)
                .map(|(polynomial, coefficient)| polynomial * coefficient)
                .sum();
            ((value - interpolated).abs() - 10.0 * tail).max(0.0) * self.places[0]
        });
        Sum {
            value: dot(&self.weights, values),
            size: self.weights.iter().zip(values).map(|(weight, value)| weight * value.abs()).sum(),
            error: tail * fall * fall / count as f64 + probe_errors.sum::<f64>(),
        }
    }
}
