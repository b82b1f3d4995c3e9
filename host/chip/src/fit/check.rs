//! Measures a network's largest error on far more points than it was fitted to.

use hcpinn_model::Unknown;
use hcpinn_problem::points::Points;

use super::chip::Chip;
use super::frame::Frame;
use super::network::Network;
use super::points::{peaks, spread, worst};
use super::{Found, UNSEEN_ROUNDING};
use crate::truth::Truth;

const POINTS: usize = 40_000;
/// Beside the peaks, a failed check gives so many of its points to the next fit.
const WORST_POINTS: usize = 100;

pub struct Check<'a> {
    truth: &'a Truth<'a>,
    root: usize,
    pub frame: &'a Frame,
    points: Points,
    values: Vec<f64>,
    /// Those on which rounding is measured, as the chip's inputs.
    counted: Points,
}

pub struct Checked {
    pub whole: Unknown,
    pub cost: usize,
    pub found: Found,
    /// Where the error is largest, as the chip's inputs, with the true values.
    pub worst: (Points, Vec<f64>),
}

impl<'a> Check<'a> {
    pub fn new(truth: &'a Truth<'a>, root: usize, frame: &'a Frame) -> Self {
        let points = spread(truth.model, truth.affordable(POINTS), 1);
        let counted = frame.counted(&truth.projected(&points), &vec![0.0; points.count()]).0;
        Self { truth, root, frame, values: truth.column(root, &points), points, counted }
    }

    pub fn of(&self, chip: Chip, network: &Network) -> Checked {
        let Self { truth, root, frame, .. } = *self;
        let whole = frame.around(network);
        let errors = |points: &Points, values: &[f64]| {
            let points = truth.projected(points);
            let errors = chip.errors(&chip.values(&whole, &points), values).into_iter();
            let counts = frame.counts(&points, values);
            Vec::from_iter(
                errors.zip(counts).map(|(error, counts)| if counts { error } else { 0.0 }),
            )
        };
        let on_points = errors(&self.points, &self.values);
        let (peak, mut places) =
            peaks(&truth.model.problem.domain, &self.points, &on_points, |points| {
                errors(points, &truth.column(root, points))
            });
        worst(&on_points, WORST_POINTS)
            .into_iter()
            .for_each(|place| places.extend(self.points.point(place)));
        let found = Found {
            error: peak + UNSEEN_ROUNDING / 2.0 * chip.rounding(&whole, &self.counted),
            largest: chip.largest,
            drops_conditions: frame.drops_conditions,
            code: chip.code(&whole),
        };
        let worst = (truth.projected(&places), truth.column(root, &places));
        Checked { whole, cost: network.cost(), found, worst }
    }
}
