//! A measurement with its uncertainty over seeds.

use std::fmt;

use hcpinn_algebra::statistics::{deviation, mean, slope};
use hcpinn_problem::error::Result;
use hcpinn_problem::format::rounded;
use hcpinn_solver::Observer;
use rayon::prelude::*;

use crate::report::Plot;

#[derive(Clone, Copy)]
pub struct Estimate {
    pub mean: f64,
    pub standard_error: f64,
}

impl Estimate {
    pub fn of(values: &[f64]) -> Self {
        Self {
            mean: mean(values),
            standard_error: deviation(values) / ((values.len() - 1) as f64).sqrt(),
        }
    }

    /// The p of value ∝ placeᵖ, fitted for each seed. `values` has a row of seeds for each place.
    pub fn of_exponent(places: &[usize], values: &[Vec<f64>]) -> Self {
        let logarithms: Vec<f64> = places.iter().map(|&place| libm::log(place as f64)).collect();
        let exponent = |seed: usize| {
            slope(&logarithms, &Vec::from_iter(values.iter().map(|row| libm::log(row[seed]))))
        };
        Self::of(&Vec::from_iter((0..values[0].len()).map(exponent)))
    }

    /// Two standard errors below the mean.
    pub fn low(self) -> f64 {
        self.mean - 2.0 * self.standard_error
    }

    pub fn high(self) -> f64 {
        self.mean + 2.0 * self.standard_error
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ± {}", rounded(self.mean, 3), rounded(self.standard_error, 2))
    }
}

/// A measurement for each seed, side by side.
pub fn for_seeds<R: Send>(
    seeds: usize,
    observer: &dyn Observer,
    measure: impl Fn(u64) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    (0..seeds as u64)
        .into_par_iter()
        .map(|seed| observer.check().and_then(|()| measure(seed)))
        .collect()
}

/// Adds the means, with dashes two standard errors to each side.
pub fn with_spread(plot: Plot, name: &str, places: &[usize], values: &[Vec<f64>]) -> Plot {
    let along = |part: fn(Estimate) -> f64| {
        places.iter().zip(values).map(move |(&place, row)| (place as f64, part(Estimate::of(row))))
    };
    plot.linked(name, along(|estimate| estimate.mean))
        .echo(along(Estimate::low))
        .echo(along(Estimate::high))
}
