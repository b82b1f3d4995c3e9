//! Measures a network's largest error on far more points than it was fitted to.

use hcpinn_model::Unknown;
use hcpinn_problem::points::Points;

use super::chip::Chip;
use super::frame::Frame;
use super::network::Network;
use super::{Found, UNSEEN_ROUNDING};
use crate::probes::worst;
use crate::reference::{Misses, Reference};

/// Beside the local maxima, a failed check gives so many of its points to the next fit.
const WORST_POINTS: usize = 100;

pub struct Check<'a> {
    reference: &'a Reference<'a>,
    root: usize,
    pub frame: &'a Frame,
    /// Those on which rounding is measured, as the chip's inputs.
    counted: Points,
}

pub struct Checked {
    pub whole: Unknown,
    pub network: Network,
    pub found: Found,
    /// Where the error is largest, as the chip's inputs, with the true values.
    pub worst: (Points, Vec<f64>),
}

impl<'a> Check<'a> {
    pub fn new(reference: &'a Reference<'a>, root: usize, frame: &'a Frame) -> Self {
        let counted = reference.for_rounding(root, &frame.trial);
        Self { reference, root, frame, counted }
    }

    pub fn of(&self, chip: Chip, network: &Network) -> Checked {
        let Self { reference, root, frame, .. } = *self;
        let whole = frame.around(network);
        let Misses { largest, place, maxima: mut places, at_probes } =
            reference.check(root, &whole.trial, |points| chip.values(&whole, points));
        worst(&at_probes, WORST_POINTS)
            .into_iter()
            .for_each(|index| places.extend(reference.probes.points.point(index)));
        let found = Found {
            error: largest
                + UNSEEN_ROUNDING / 2.0 * chip.rounding(&whole, &self.counted)
                + chip.last_digit,
            place,
            drops_conditions: frame.drops_conditions,
            folded: frame.folded,
            code: chip.code(&whole),
        };
        let worst = (reference.projected(&places), reference.column(root, &places));
        Checked { whole, network: network.clone(), found, worst }
    }
}
