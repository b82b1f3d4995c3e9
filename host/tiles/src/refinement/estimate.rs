//! What a second, finer solution shows of a pass's error.

use std::collections::BTreeMap;

use hcpinn_model::tiled::Tiled;
use hcpinn_problem::expr::Interval;

use crate::ranges::Spectrum;
use crate::weights::Sizes;

#[derive(Clone, Default)]
pub struct Estimate {
    /// In the L2 norm, for the worst unknown, against the smaller of its size and its range.
    pub error: f64,
    /// The largest error, over the smaller of the largest value and the range.
    pub largest_error: f64,
    /// The part of both that the two solutions share, as from the moving features which they step over.
    pub imbalance: f64,
    /// What even the second solution does not conserve, and the place that loses most.
    pub leak: f64,
    pub leak_place: Vec<f64>,
    /// Whether that is more than coarse tiles explain, so that nothing bounds the error.
    pub is_unbalanced: bool,
    /// Whether a shock seems to form, in equations that do not say how fast it goes.
    pub has_a_shock_with_no_speed: bool,
    /// The error that comes from rounding the points at which steep sources are read, or on a grid from its aim.
    /// Two solutions can share it by chance.
    pub rounding: f64,
    /// The residual on the second solution's points, over the size of the equations' terms.
    pub residual: f64,
    /// The largest mismatch across a join, beside the unknowns' sizes.
    pub join_error: f64,
    /// What each unknown's error is measured against.
    pub sizes: Sizes,
    /// The root mean square of each unknown, and of its error.
    pub norms: Sizes,
    pub errors: Sizes,
    /// The gain of the second solution's system.
    pub gain: f64,
    /// The point that meets its row worst, in the patch that does.
    pub worst_place: Vec<f64>,
    /// For each slab, the time at which it starts and its relative error.
    pub by_time: Vec<(f64, f64)>,
    /// For each ranged parameter.
    pub spectra: Vec<Spectrum>,
    /// Each mode's relative error.
    pub by_mode: Vec<f64>,
    /// The second solution, with its eigenvalues, if outputs or those are to be checked against it. It has no ranges.
    pub second: Vec<Tiled>,
    pub eigenvalues: Vec<f64>,
    /// A solution on coarser tiles, whose error is at least three times as large, if there is one.
    pub coarser: Option<Tiled>,
    /// The tables that contacts read, by their places in the problem, each with the span that it is read in.
    pub tables_at_contacts: BTreeMap<usize, Interval>,
}

impl Estimate {
    /// With what the degrees along the ranges leave out.
    pub(crate) fn add_spectra(&mut self, spectra: Vec<Spectrum>) {
        self.error = spectra.iter().map(Spectrum::remainder).fold(self.error, f64::max);
        self.largest_error = spectra.iter().map(Spectrum::tail).fold(self.largest_error, f64::max);
        self.spectra = spectra;
    }

    /// Adds an error that the two solutions share.
    pub(crate) fn widen(&mut self, shared: f64) {
        [&mut self.error, &mut self.largest_error, &mut self.imbalance]
            .into_iter()
            .for_each(|error| *error += shared);
    }
}
