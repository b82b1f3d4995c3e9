//! The times and the instances at which two families are compared, and what the grid of instances shows of its interpolation.

use hcpinn_algebra::{add_scaled, norm};

use super::Hybrid;
use crate::ranges::{Instances, Spectrum};
use crate::refinement::{Course, Family, Slab, Solution};
use crate::statement::Timetable;
use crate::weights::{Weights, add_weights, worse};

/// Time is parted into about so many stretches with equal numbers of steps, and so many of equal length.
const BY_STEPS: usize = 10;
const BY_LENGTH: usize = 5;
/// Each is read this share of the way through. Its middle could keep pace with a period of the data.
const READ_AT: [f64; 3] = [0.37, 0.55, 0.71];

/// A time in one instance, and the share of all that it stands for.
#[derive(Clone, Copy)]
pub struct Sample {
    course: usize,
    time: f64,
    pub share: f64,
}

impl Hybrid<'_> {
    /// Of the probes.
    pub(super) fn samples(&self, family: &Family) -> Vec<Sample> {
        let probes = self.probes().len();
        let of_course = |course: usize| {
            let times = self.times_in(&family.courses[course]).into_iter();
            times.map(move |(time, share)| Sample { course, time, share: share / probes as f64 })
        };
        (0..probes).flat_map(of_course).collect()
    }

    /// Each with its share. The end has none, nor has a time that an output reads, so those count only for the largest error.
    pub(super) fn times_in(&self, Course(moments): &Course) -> Vec<(f64, f64)> {
        let Some(&Timetable { span, ref read, .. }) = self.form.timetable.as_ref() else {
            return vec![(0.0, 1.0)];
        };
        let by_steps = moments
            .iter()
            .step_by(moments.len().div_ceil(BY_STEPS))
            .skip(1)
            .map(|moment| moment.time);
        let by_length =
            (0..=BY_LENGTH).map(|part| span.low + span.width() * part as f64 / BY_LENGTH as f64);
        let mut ends = Vec::from_iter(by_steps.chain(by_length));
        ends.sort_by(f64::total_cmp);
        let each = ends.windows(2).zip(READ_AT.iter().cycle());
        let times = each.map(|(ends, share)| {
            (ends[0] + share * (ends[1] - ends[0]), (ends[1] - ends[0]) / span.width())
        });
        let read = read.iter().copied().filter(|&time| time < span.high);
        times.chain(read.chain([span.high]).map(|time| (time, 0.0))).collect()
    }

    /// With a list of weights for each sample.
    pub(super) fn sampled(&self, solution: &Solution, family: &Family, samples: &[Sample]) -> Slab {
        let Slab { layout, least_sizes, .. } = &solution.slabs[0];
        let weights =
            samples.iter().map(|it| family.weights(&family.courses[it.course].at(it.time)));
        Slab {
            layout: layout.clone(),
            weights: weights.collect(),
            start: None,
            least_sizes: least_sizes.clone(),
        }
    }

    /// How the weights fall along each range, and the most by which the grid misses a probe, beside the unknowns' sizes.
    pub(super) fn interpolation(
        &self,
        family: &Family,
        instances: &Instances,
        sizes: &[f64],
    ) -> (Vec<Spectrum>, f64) {
        let times = self.times_in(&family.courses[0]);
        let of_course = |course: &Course| {
            let mut all: Weights = vec![Vec::new(); sizes.len()];
            for &(time, share) in &times {
                for ((all, amounts), size) in all.iter_mut().zip(course.at(time)).zip(sizes) {
                    let first = all.len();
                    all.resize(first + amounts.len(), 0.0);
                    add_scaled(&mut all[first..], share.sqrt() / size, &amounts);
                }
            }
            all
        };
        let grid = Vec::from_iter(self.grid_of(family).iter().map(of_course));
        let mut squares =
            Vec::from_iter(instances.ranges.iter().map(|range| vec![0.0; range.division.values()]));
        let by_instance = Vec::from_iter(grid.iter().flatten().flatten().copied());
        if !by_instance.is_empty() {
            instances.add_spectra(&by_instance, 1.0, &mut squares);
        }
        let miss = |(ranged, course): (Vec<f64>, &Course)| {
            let mut between = instances.between(&ranged, &grid);
            add_weights(&mut between, -1.0, &of_course(course));
            between.iter().map(|miss| norm(miss)).fold(0.0, worse)
        };
        let worst = self.probes().into_iter().zip(&family.courses).map(miss).fold(0.0, worse);
        (instances.spectra(squares, &self.whole.superposes), worst)
    }
}
