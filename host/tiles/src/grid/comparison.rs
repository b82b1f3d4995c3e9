//! Compares the solutions on two grids as they are stored, so that what the storing loses counts too.

use hcpinn_algebra::random::Random;
use hcpinn_model::tiled::Tiled;
use hcpinn_problem::expr::Interval;
use hcpinn_problem::points::Points;
use rayon::prelude::*;

use crate::policy::grids::{FINEST_SCALE, ROUNDING};
use crate::refinement::{Gridded, Level};
use crate::statement::InTime;
use crate::weights::{Spread, worse};

/// Each patch gets so many points, and all of them at least that many. The patches are small wherever there is something to see.
const POINTS: [usize; 2] = [12, 3000];
const BATCH: usize = 256;

impl Level {
    pub(super) fn beside(
        in_time: &InTime,
        solved: Gridded,
        coarser: Option<&Self>,
        work: f64,
    ) -> Self {
        let (points, shares) = scattered(&solved.tiled);
        let read = |tiled: &Tiled| -> Vec<f64> {
            let of_batch = |first: usize| {
                let rows = in_time
                    .values
                    .rows(tiled, &points.part(first..(first + BATCH).min(points.count())));
                Vec::from_iter(rows.iter().flat_map(|row| &row[2 * points.dimension()..]).copied())
            };
            (0..points.count()).into_par_iter().step_by(BATCH).flat_map_iter(of_batch).collect()
        };
        let (values, unknowns) = (read(&solved.tiled), solved.spans.len() - in_time.rates.0.len());
        let spread = |(unknown, &span): (usize, &Interval)| {
            let each = values[unknown..].iter().step_by(unknowns).zip(&shares);
            let norm = each.map(|(value, share)| share * value * value).sum::<f64>().sqrt();
            let size = span.error_scale(norm).max(FINEST_SCALE * norm);
            Spread { norm, span, size: if size > 0.0 && size.is_finite() { size } else { 1.0 } }
        };
        let mut spreads = Vec::from_iter(solved.spans[..unknowns].iter().enumerate().map(spread));
        // A rate that is stepped is not stored, so only its span shows its size.
        for (rate, &span) in solved.spans.iter().enumerate().skip(unknowns) {
            let least = in_time.least_size(rate, solved.spans.len(), |it| spreads[it].size);
            spreads.push(Spread {
                norm: span.magnitude(),
                span,
                size: span.magnitude().max(least),
            });
        }
        let mut level = Self {
            spreads,
            difference: f64::INFINITY,
            largest_difference: 0.0,
            coarser_aim: coarser.map_or(1.0, |level| level.solved.aim),
            coarser_difference: coarser.map_or(f64::INFINITY, |level| level.difference),
            worst_place: points.point(0).to_vec(),
            work,
            solved,
        };
        let Some(coarser) = coarser.filter(|it| it.solved.ended.or(level.solved.ended).is_none())
        else {
            return level;
        };
        let (mut squares, mut worst) = (vec![0.0; unknowns], 0.0);
        for (index, (value, other)) in values.iter().zip(read(&coarser.solved.tiled)).enumerate() {
            let (point, Spread { span, size, .. }) =
                (index / unknowns, level.spreads[index % unknowns]);
            let square = shares[point] * ((value - other) / size) * ((value - other) / size);
            squares[index % unknowns] += square;
            let of_the_largest =
                (value - other).abs() / span.error_scale(span.magnitude()).max(size);
            level.largest_difference = worse(level.largest_difference, of_the_largest);
            if square > worst {
                (worst, level.worst_place) = (square, points.point(point).to_vec());
            }
        }
        level.difference = squares.into_iter().fold(0.0, worse).sqrt();
        level
    }

    /// An offset brings its own rounding.
    pub(super) fn least_error(&self) -> f64 {
        self.spreads
            .iter()
            .map(|spread| ROUNDING * spread.norm / spread.size)
            .fold(ROUNDING.max(self.solved.least_error), f64::max)
    }
}

/// Points in every patch, each with the share of the domain that it stands for.
fn scattered(tiled: &Tiled) -> (Points, Vec<f64>) {
    let (patches, mut random) = (&tiled.tiling.patches, Random::new(0));
    let each = POINTS[0].max(POINTS[1].div_ceil(patches.len()));
    let volume: f64 = patches.iter().map(|patch| patch.volume()).sum();
    let (mut points, mut shares) = (Vec::new(), Vec::new());
    for patch in patches.iter().flat_map(|patch| std::iter::repeat_n(patch, each)) {
        points.extend((0..patch.bounds.len()).map(|axis| patch.value_at(axis, random.within(1.0))));
        shares.push(patch.volume() / volume / each as f64);
    }
    (Points::new(patches[0].bounds.len(), points), shares)
}
