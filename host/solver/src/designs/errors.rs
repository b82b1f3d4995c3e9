//! Interpolates each term over the designs so far, and estimates the error of that on those that were held out.

use hcpinn_model::designs::Interpolant;
use hcpinn_model::error_scale;
use hcpinn_problem::expr::Interval;

use super::goals::Goals;
use super::sampling::{Sampled, places};
use super::sparse;

/// The error is taken to be this many times what is seen of it, and that many more for each range: a few designs see less of more corners.
const MARGIN: [f64; 2] = [2.5, 0.4];
/// A term is a constant if it varies by less than so many times its solves' error. One that varies by little more is
/// not useless for that, so its errors count against that many times as much, up to its size.
const BY_ITS_ERROR: f64 = 4.0;
const NEARLY_CONSTANT: f64 = 200.0;
/// A constant may be zero, so it counts as at least so many times its solves' error.
const AS_IF_ZERO: f64 = 1e6;
/// A rougher polynomial has this share of the designs. The two are compared at so many places.
const ROUGHER: f64 = 0.7;
const COMPARED: usize = 400;

/// What the designs so far show of one term.
pub struct Extent {
    pub span: Interval,
    /// The largest error that a solve has stated for it.
    pub of_solves: f64,
}

impl Extent {
    pub fn is_constant(&self) -> bool {
        self.span.width() <= BY_ITS_ERROR * self.of_solves
    }

    /// Whether it may seem constant only because the solves hardly see it.
    pub fn is_unresolved(&self) -> bool {
        self.is_constant() && self.span.magnitude() < NEARLY_CONSTANT * self.of_solves
    }

    /// What its errors count against.
    pub fn scale(&self) -> f64 {
        let Self { span, of_solves } = *self;
        match self.is_constant() {
            true => span.magnitude().max(AS_IF_ZERO * of_solves).max(f64::MIN_POSITIVE),
            false => error_scale(span).max(span.magnitude().min(NEARLY_CONSTANT * of_solves)),
        }
    }

    /// What spans a wide ratio is wanted to the same digits where it is small.
    fn is_wide(&self) -> bool {
        self.span.low * self.span.high > 0.0 && self.span.width() > self.span.magnitude() / 2.0
    }
}

/// The basis's products at the designs that were held out, and at places with no design.
struct Checks<'a> {
    held_out: &'a [Vec<f64>],
    elsewhere: Vec<Vec<f64>>,
    margin: f64,
}

impl Checks<'_> {
    /// `values` start with the held-out ones. With a `scale`, an error counts for more where the term is smaller than that.
    fn error(&self, found: &Interpolant, values: &[f64], scale: Option<f64>) -> f64 {
        let all = found.amounts.len();
        let fewer = (ROUGHER * all as f64).ceil() as usize;
        let gap = |value: f64, other: f64| {
            (value - other).abs() * scale.map_or(1.0, |scale| (scale / other.abs()).max(1.0))
        };
        let miss = |count: usize| {
            let each = self.held_out.iter().zip(values);
            each.map(|(products, &value)| gap(sparse::value(found, &products[..count]), value))
                .fold(0.0, f64::max)
        };
        let changes = self.elsewhere.iter().map(|products| {
            gap(sparse::value(found, &products[..fewer]), sparse::value(found, products))
        });
        let change = changes.fold(0.0, f64::max);
        self.margin * miss(all).max((miss(all) / miss(fewer)).min(1.0) * change)
    }
}

impl Sampled {
    /// By term.
    pub(super) fn extents(&self) -> Vec<Extent> {
        let of_term = |term: usize| Extent {
            span: Interval::of(self.samples.iter().map(|sample| sample.terms[term])),
            of_solves: self.findings().map(|it| it.errors_of_terms[term]).fold(0.0, f64::max),
        };
        (0..self.interpolants.terms.len()).map(of_term).collect()
    }

    /// Returns the largest relative change that each product makes, and the largest ratio of a term's error to what is wanted of it.
    pub(super) fn interpolate(&mut self, held_out: usize, goals: &Goals) -> (Vec<f64>, f64) {
        let (basis, ranges) = (&self.interpolants, self.interpolants.is_logarithmic.len());
        let products = |place: &Vec<f64>| sparse::products(basis, place);
        let at_samples = Vec::from_iter(self.samples.iter().map(|it| products(&it.place)));
        let checks = Checks {
            held_out: &at_samples[..held_out],
            elsewhere: places(ranges, COMPARED, 1).iter().map(products).collect(),
            margin: MARGIN[0] + MARGIN[1] * ranges as f64,
        };
        let (mut changes, mut excess) = (vec![0.0_f64; basis.orders.len()], 0.0_f64);
        self.errors.clear();
        for (term, extent @ Extent { span, of_solves }) in self.extents().iter().enumerate() {
            let (values, scale) =
                (Vec::from_iter(self.samples.iter().map(|it| it.terms[term])), extent.scale());
            let mut candidates = sparse::interpolants(&at_samples[held_out..], &values[held_out..]);
            // A polynomial through the solves' errors can be far worse than none.
            let mut amounts = vec![0.0; changes.len()];
            amounts[0] = span.middle();
            candidates.extend(extent.is_constant().then_some(Interpolant { sign: 0.0, amounts }));
            let wide = Some(scale).filter(|_| extent.is_wide() && !extent.is_constant());
            let each = candidates.into_iter().map(|it| (checks.error(&it, &values, wide), it));
            let best = each.min_by(|a, b| a.0.total_cmp(&b.0));
            let best = best.filter(|_| values.iter().all(|value| value.is_finite()));
            if let Some((error, found)) = best.as_ref().filter(|_| !extent.is_constant()) {
                let unit = if found.sign == 0.0 { 1.0 } else { span.magnitude() } / scale;
                for (change, amount) in changes.iter_mut().zip(&found.amounts) {
                    *change = change.max(unit * amount.abs());
                }
                let least = of_solves + 1e-13 * span.magnitude();
                excess = excess.max(error / (goals.of_term(term, scale) - of_solves).max(least));
            }
            let error = best.as_ref().map(|(_, found)| checks.error(found, &values, None));
            self.errors.push([error.map_or(f64::INFINITY, |error| error + of_solves), scale]);
            self.interpolants.terms[term] = best.map(|(_, found)| found);
        }
        (changes, excess)
    }
}
