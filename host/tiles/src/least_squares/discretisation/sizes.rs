//! How large a system's unknowns are, which is what their errors count against.

use hcpinn_algebra::dot;
use hcpinn_problem::expr::{Derivative, Interval};
use hcpinn_problem::ids::{Each, UnknownId};

use super::linearisation::Case;
use super::rows::Evaluated;
use super::system::{ByBlock, System};
use crate::statement::rate;
use crate::weights::{Sizes, Weights, worse};

/// In a system, an unknown counts as at least this share of the size at which it would matter to the others.
const LEAST_SIZE: f64 = 1e-3;

/// However small an unknown's range is, its errors count against this share of its size. Below that is rounding.
const FINEST_SCALE: f64 = 1e-6;
/// Rows can be divided by such a size, with no overflow.
const USABLE: std::ops::Range<f64> = 1e-290..1e290;

/// An unknown's values on a patch.
#[derive(Clone, Copy)]
pub struct Measure {
    pub root_mean_square: f64,
    pub largest: f64,
    pub span: Interval,
}

impl System<'_> {
    /// For each patch and unknown.
    pub fn measures(&self, weights: &Weights) -> Vec<Vec<Measure>> {
        self.each_patch(|patch| {
            let sample = &self.blocks.each[patch][0].sample;
            Vec::from_iter(weights[patch].chunks(self.basis.functions()).map(|weights| {
                let values = sample.values(weights, Derivative::Value);
                let largest = values.iter().fold(0.0, |largest, value| worse(largest, value.abs()));
                let rows = Vec::from_iter(
                    values
                        .iter()
                        .zip(&sample.roots)
                        .map(|(value, root)| value * root / largest.max(f64::MIN_POSITIVE)),
                );
                let root_mean_square = largest * dot(&rows, &rows).sqrt();
                Measure { root_mean_square, largest, span: Interval::of(values) }
            }))
        })
    }

    /// Each unknown's root mean square.
    pub fn norms(&self, weights: &Weights) -> Sizes {
        self.spreads(weights).map(|spread| spread.0)
    }

    /// The same, each with the span of its values.
    pub fn spreads(&self, weights: &Weights) -> Each<UnknownId, (f64, Interval)> {
        let measures = self.measures(weights);
        let total: f64 = (0..measures.len()).map(|patch| self.volume(patch)).sum();
        let of_unknown = |unknown: usize| {
            let each = measures.iter().map(|of_patch| of_patch[unknown]).enumerate();
            each.fold((0.0, Interval::of([])), |(norm, span), (patch, found)| {
                let part = found.root_mean_square * (self.volume(patch) / total).sqrt();
                (libm::hypot(norm, part), span.hull(found.span))
            })
        };
        (0..self.statement.unknowns).map(of_unknown).collect()
    }

    /// What each unknown's errors are measured against.
    pub fn sizes(&self, case: &Case, weights: &Weights, evaluated: &ByBlock<Evaluated>) -> Sizes {
        let spreads = self.spreads(weights);
        let norms = Sizes::from_iter(spreads.entries().map(|(unknown, &(norm, span))| {
            // In a short enough step anything looks constant, but not beside the range that it is known to have.
            let known = span.hull(Interval::of([span.low + case.least_sizes[unknown]]));
            known.error_scale(norm).max(FINEST_SCALE * norm)
        }));
        let equations = &self.statement.equations;
        let mut least = norms.map(|_| f64::INFINITY);
        for (relation, held) in equations.held.iter().enumerate().filter(|_| norms.len() > 1) {
            let mut gains = norms.map(|_| 0.0);
            let mut source = 0.0;
            for (patch, found) in evaluated.iter().enumerate() {
                let inside = &self.blocks.each[patch][0];
                let mean = |values: &[f64]| {
                    self.volume(patch) * inside.mean(values.iter().map(|value| value.abs()))
                };
                let linearised = &found[0].relations[relation];
                source += mean(&linearised.values);
                for (slopes, &term) in linearised.slopes.iter().zip(held) {
                    let (unknown, derivative) = equations.terms[term];
                    gains[unknown] += mean(slopes) * rate(&self.layout.bounds, derivative);
                }
            }
            for unknown in norms.ids() {
                let others: f64 = norms
                    .ids()
                    .filter(|&other| other != unknown)
                    .map(|other| gains[other] * norms[other])
                    .sum();
                least[unknown] = least[unknown].min(
                    Some((others + source) / gains[unknown])
                        .filter(|&size| size > 0.0)
                        .unwrap_or(f64::INFINITY),
                );
            }
        }
        let sizes = Sizes::from_iter(norms.entries().map(|(unknown, &norm)| {
            norm.max(case.least_sizes[unknown]).max(if least[unknown].is_finite() {
                LEAST_SIZE * least[unknown]
            } else {
                0.0
            })
        }));
        let usable = |size: &f64| USABLE.contains(size);
        let fallback = sizes.iter().copied().filter(usable).reduce(f64::max).unwrap_or(1.0);
        sizes.map(|size| if usable(size) { *size } else { fallback })
    }
}
