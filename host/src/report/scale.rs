//! Maps values to fractions of an axis, and chooses its ticks.

use hcpinn_algebra::statistics::extent;
use hcpinn_problem::format::rounded;

#[derive(Clone, Copy, Debug)]
pub struct Scale {
    /// In decades on a logarithmic scale.
    low: f64,
    high: f64,
    is_logarithmic: bool,
}

impl Scale {
    pub fn linear(low: f64, high: f64) -> Self {
        // A flat line still needs an axis around it.
        let size = low.abs().max(high.abs());
        let margin = if high - low > 1e-10 * size {
            0.0
        } else if size > 0.0 {
            size / 10.0
        } else {
            1.0
        };
        Self { low: low - margin, high: high + margin, is_logarithmic: false }
    }

    pub fn around(values: impl Iterator<Item = f64>, is_logarithmic: bool) -> Self {
        if !is_logarithmic {
            let (low, high) = extent(values);
            return Self::linear(low, high);
        }
        let (low, high) = extent(values.map(libm::log10));
        Self { low: low.floor(), high: high.ceil().max(low.floor() + 1.0), is_logarithmic }
    }

    /// With some room at both ends.
    pub fn padded(self) -> Self {
        let margin = (self.high - self.low) / 25.0;
        Self { low: self.low - margin, high: self.high + margin, ..self }
    }

    pub fn length(self) -> f64 {
        self.high - self.low
    }

    /// The inverse of `fraction`, on a linear scale.
    pub fn at(self, fraction: f64) -> f64 {
        self.low + fraction * self.length()
    }

    pub fn fraction(self, value: f64) -> f64 {
        ((if self.is_logarithmic { libm::log10(value) } else { value }) - self.low)
            / (self.high - self.low)
    }

    /// Round values, each as its fraction and its label.
    pub fn ticks(self, most: usize) -> Vec<(f64, String)> {
        let least_step = (self.high - self.low) / most as f64;
        let least_step = if self.is_logarithmic { least_step.max(1.0) } else { least_step };
        let decade = libm::exp10(libm::log10(least_step).floor());
        let step = [1.0, 2.0, 5.0]
            .map(|digit| digit * decade)
            .into_iter()
            .find(|&step| step >= least_step)
            .unwrap_or(10.0 * decade);
        let multiples =
            (0..=most).map(|index| ((self.low / step - 1e-6).ceil() + index as f64) * step);
        let tick = |at: f64| {
            let label =
                if self.is_logarithmic { format!("1e{}", at + 0.0) } else { self.label(at) };
            ((at - self.low) / (self.high - self.low), label)
        };
        multiples.map(tick).filter(|(fraction, _)| *fraction < 1.0 + 1e-6).collect()
    }

    fn label(self, value: f64) -> String {
        let plain = rounded(value, 13);
        let is_extreme = !(1e-2..1e6).contains(&self.low.abs().max(self.high.abs()));
        match plain.parse::<f64>() {
            Ok(value) if is_extreme && value != 0.0 => format!("{value:e}"),
            _ => plain,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: Scale) -> Vec<String> {
        scale.ticks(5).into_iter().map(|tick| tick.1).collect()
    }

    #[test]
    fn ticks_are_round_in_any_units() {
        assert_eq!(labels(Scale::linear(0.0, 1.0)), ["0", "0.2", "0.4", "0.6", "0.8", "1"]);
        assert_eq!(labels(Scale::linear(0.0, 2e-4)), ["0", "5e-5", "1e-4", "1.5e-4", "2e-4"]);
        assert_eq!(
            labels(Scale::around([300.0, f64::NAN].into_iter(), false)),
            ["280", "300", "320"]
        );
        assert_eq!(
            labels(Scale::around([0.0, 3e-12, 0.5].into_iter(), true)),
            ["1e-10", "1e-5", "1e0"]
        );
    }
}
