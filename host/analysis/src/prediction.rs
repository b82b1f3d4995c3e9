//! How gradient descent would go if Kr stayed as it is: dR/dt = −(2η/n) Kr R.

use super::Spectrum;

const STEPS_PER_DECADE: f64 = 10.0;

pub struct Prediction {
    /// η.
    pub rate: f64,
    /// n/λ_max, at and above which the steps overshoot and grow.
    pub stable_rate: f64,
    /// n/(2ηλ_min): the steps in which the slowest mode above the rounding floor shrinks by e.
    pub time_to_converge: Option<f64>,
    /// For each mode, 2ηλ/n and the initial residual's coordinate c.
    modes: Vec<(f64, f64)>,
    /// n.
    points: f64,
}

impl Prediction {
    /// `coordinates` are the residual's along Kr's eigenvectors. The default rate is a tenth of the
    /// stable one, where steps follow the flow closely.
    pub fn new(spectrum: &Spectrum, coordinates: &[f64], points: usize, rate: Option<f64>) -> Self {
        let summary = spectrum.summary;
        let count = points as f64;
        let stable_rate = count / summary.lambda_max;
        let rate = rate.unwrap_or(if stable_rate.is_finite() { stable_rate / 10.0 } else { 1.0 });
        let decay = |&value: &f64| {
            if value > summary.rounding_floor { 2.0 * rate * value / count } else { 0.0 }
        };
        Self {
            rate,
            stable_rate,
            points: count,
            time_to_converge: summary.lambda_min.map(|least| 1.0 / decay(&least)),
            modes: spectrum.values.iter().map(decay).zip(coordinates.iter().copied()).collect(),
        }
    }

    /// The residual's coordinate along a mode, after some steps.
    pub fn mode(&self, index: usize, steps: f64) -> f64 {
        let (decay, start) = self.modes[index];
        start * libm::exp(-decay * steps)
    }

    pub fn loss(&self, steps: f64) -> f64 {
        let coordinates = (0..self.modes.len()).map(|index| self.mode(index, steps));
        coordinates.map(|c| c * c).sum::<f64>() / self.points
    }

    /// The loss at whole steps, evenly spaced in their logarithm, until no mode moves any more.
    pub fn curve(&self) -> Vec<(f64, f64)> {
        let decades = libm::log10(10.0 * self.time_to_converge.unwrap_or(1.0)).clamp(1.0, 30.0);
        let later = (0..=(decades * STEPS_PER_DECADE) as u32)
            .map(|i| libm::exp10(f64::from(i) / STEPS_PER_DECADE).round());
        let mut steps: Vec<f64> = [0.0].into_iter().chain(later).collect();
        steps.dedup();
        steps.into_iter().map(|steps| (steps, self.loss(steps))).collect()
    }
}
