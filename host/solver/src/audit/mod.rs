//! Judges a finished model against the problem as it is written, whatever has solved it.
//!
//! An estimate of the error reads the solver's own points, and is blind to what those miss. The
//! audit reads the model at points of its own, through nothing but the file's expressions.

mod boundary;
mod features;
mod kinks;
mod overreach;
mod solvability;

use std::f64::consts::PI;

use hcpinn_problem::expr::{Derivative, Expr, Leaf};
use hcpinn_problem::ids::{Each, UnknownId};
use hcpinn_problem::points::Points;

use crate::{Doubt, Field};
pub use overreach::check_spans;
pub use solvability::unbalanced;

/// What each unknown's errors count against.
pub type Scales = Each<UnknownId, f64>;

/// An error from here on would spoil `converged`.
const NOTABLE: f64 = 3e-5;
/// An estimate that is this many times under a finding has not seen its cause.
const UNSEEN: f64 = 10.0;

pub struct Finding {
    /// The relative error that it stands for.
    pub error: f64,
    pub doubt: Doubt,
}

impl Finding {
    /// Whether it shows the estimate to be blind, so that nothing bounds the error.
    pub fn refutes(&self, estimated_error: f64) -> bool {
        self.error > NOTABLE.max(UNSEEN * estimated_error)
    }
}

/// The worst that it finds in a model whose largest error is estimated at this.
pub fn audit(field: &dyn Field, scales: &Scales, largest_error: f64) -> Option<Finding> {
    let scales = &scales.map(|&scale| if scale > 0.0 { scale } else { 1.0 });
    let overreach = overreach::check(field, largest_error).err();
    let findings = [
        overreach.map(|doubt| Finding { error: f64::INFINITY, doubt }),
        boundary::lost_border(field.problem()),
        boundary::missed_condition(field, scales),
        features::stepped_over(field, scales),
        kinks::kept_wrongly(field, scales),
        solvability::bias(field, scales),
    ];
    findings.into_iter().flatten().max_by(|a, b| a.error.total_cmp(&b.error))
}

/// Reads a relation at points, with what it would come to if the unknowns changed by their scales.
struct Gauge<'a> {
    field: &'a dyn Field,
    scales: &'a Scales,
    terms: Vec<(UnknownId, Derivative)>,
    /// The relation, and then its slope by each term.
    reader: crate::field::Reader<'a>,
}

struct Reading {
    value: f64,
    /// For half a wave across the whole domain, and for one across the tile that holds the point.
    strength: f64,
    local_strength: f64,
}

impl<'a> Gauge<'a> {
    fn new(field: &'a dyn Field, scales: &'a Scales, relation: Expr) -> Self {
        let graph = field.problem().graph();
        let terms = graph.derivatives_in(&[relation]);
        let slopes = terms.iter().map(|&(of, by)| graph.partial(relation, Leaf::Unknown(of, by)));
        let reader = field.reader([relation].into_iter().chain(slopes).collect());
        Self { field, scales, terms, reader }
    }

    fn at(&self, points: &Points) -> Vec<Reading> {
        let columns = (self.reader)(points);
        let whole =
            Vec::from_iter(self.field.problem().domain.axes.iter().map(|axis| axis.length()));
        let reading = |(point, local): (usize, Vec<f64>)| {
            let strength = |lengths: &[f64]| {
                let each =
                    self.terms.iter().zip(&columns[1..]).map(|(&(unknown, derivative), slopes)| {
                        let length: f64 =
                            derivative.axes().map(|axis| lengths[axis] / PI).product();
                        slopes[point].abs() * self.scales[unknown] / length
                    });
                each.sum()
            };
            Reading {
                value: columns[0][point],
                strength: strength(&whole),
                local_strength: strength(&local),
            }
        };
        self.field.tile_widths(points).into_iter().enumerate().map(reading).collect()
    }
}
