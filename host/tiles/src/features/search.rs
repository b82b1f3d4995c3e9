//! Branch and bound for a narrow feature within a box.
//!
//! Interval arithmetic bounds every part of the expressions over the box. Where the bounds reach far
//! past what the samples show, a search by halving looks for a point that really does.

use hcpinn_algebra::random::Random;
use hcpinn_problem::expr::{Interval, Program};

use crate::geometry::{Cloud, halves_of};

/// Samples along each axis. They are fewer than a tile's points, so what they see, those resolve.
/// There are two grids, as one may land on a feature by chance.
const SAMPLES: [usize; 2] = [9, 10];
/// Fewer bound the solution in a part of the box, where it is smoother.
const SAMPLES_OF_A_HALF: usize = 4;
/// Samples keep this share of their spacing clear of the faces, as a tile's points do. The survey for curves goes right up to them.
const CLEARANCE: f64 = 0.15;
const ON_THE_FACES: f64 = 1e-9;
/// Along more than three axes, so many scattered ones take the place of a grid.
const SCATTERED: usize = 256;
/// How many boxes one search looks at.
const MOST_BOXES: usize = 150;
/// After so many searches for a peak that find nothing, the bounds on the parts that are left are too loose to follow.
const MOST_IN_VAIN: usize = 8;
/// It halves no box that is this small beside the tile. A curve that only touches a tile is not in it.
const FINEST: f64 = 1e-13;
const FINEST_ON_A_CURVE: f64 = 1e-5;
/// A part is hidden where it passes its samples by this many times their spread,
const HIDDEN: f64 = 4.0;
/// and by this share of its size in the whole domain.
const NEGLIGIBLE: f64 = 1e-14;
/// A solution may pass its samples in a box by this share of their spread.
const OVERSHOOT: f64 = 0.05;

/// A program's inputs beyond the problem's, such as the unknowns: a column for each, at some points.
pub type Terms<'a> = &'a dyn Fn(&Cloud) -> Vec<Vec<f64>>;

/// Some expressions, with the operations in them that can hide a feature.
pub struct Parts {
    pub program: Program,
    /// For each operation, its size in the whole domain; or zero if it can hide nothing itself.
    pub sizes: Vec<f64>,
    /// The operations that tell the sides of a curve apart.
    pub curves: Vec<usize>,
}

/// A look at some parts within a box of the inputs.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub parts: &'a Parts,
    pub region: &'a [Interval],
    /// The axes that are searched. Along the others, only the ends are sampled.
    pub axes: &'a [usize],
    pub terms: Terms<'a>,
    /// Whether it goes on from the foot of a feature to its top.
    pub seeks_peaks: bool,
}

/// A point at which a part leaves the range that its samples show.
pub struct Outlier {
    pub part: usize,
    pub point: Vec<f64>,
    pub usual: Interval,
}

/// How far a value lies outside an interval, if that is positive.
fn excess(usual: Interval, values: Interval) -> f64 {
    (usual.low - values.low).max(values.high - usual.high)
}

impl Search<'_> {
    /// At most one for each part, the innermost first.
    pub fn outliers(self) -> impl Iterator<Item = Outlier> {
        let Parts { sizes, curves, .. } = self.parts;
        let samples = SAMPLES.map(|count| self.ranges_seen(count, CLEARANCE / count as f64));
        // A curve counts as seen if the survey of the tile finds it.
        let surveyed = std::cell::LazyCell::new(move || self.ranges_seen(SAMPLES[0], ON_THE_FACES));
        let bounds = self.bounds(self.region, SAMPLES[0]);
        // Every operation's value at each point that has been found. Most parts only repeat an earlier one's feature.
        let mut known: Vec<Vec<f64>> = Vec::new();
        let mut in_vain = 0;
        (0..bounds.len()).filter(|&part| sizes[part] > 0.0).filter_map(move |part| {
            let [first, second] = samples
                .each_ref()
                .map(|ranges| if curves.contains(&part) { surveyed[part] } else { ranges[part] });
            let seen = Interval::of([first.low.max(second.low), first.high.min(second.high)]);
            let margin = (HIDDEN * seen.width()).max(NEGLIGIBLE * sizes[part].max(seen.low.abs()));
            let usual = Interval { low: seen.low - margin, high: seen.high + margin };
            // What grows without bound is wide at its foot, and the residual shows it.
            bounds[part].width().is_finite().then_some(())?;
            let is_known = known.iter().any(|values| !usual.contains(values[part]));
            let is_in_doubt = excess(usual, bounds[part]) > 0.0 && !is_known;
            (is_in_doubt && (!self.seeks_peaks || in_vain < MOST_IN_VAIN)).then_some(())?;
            let found = self.find(part, usual, bounds[part]);
            in_vain += usize::from(found.is_none());
            let point = found?;
            known.push(self.values(&Cloud::line(&point, 0, &point[..1])));
            Some(Outlier { part, point, usual })
        })
    }

    /// So many points along each axis, which keep this share of a box clear of its faces.
    pub fn samples(self, within: &[Interval], count: usize, margin: f64) -> Cloud {
        let at = |span: &Interval, fraction: f64| {
            span.low + span.width() * (margin + (1.0 - 2.0 * margin) * fraction)
        };
        if self.axes.len() > 3 {
            let mut random = Random::new(count as u64);
            let mut cloud = Cloud::empty(within.len());
            for _ in 0..SCATTERED {
                cloud.push(within.iter().map(|span| at(span, 0.5 + random.within(0.5))), 1.0);
            }
            return cloud;
        }
        let along = |(axis, span): (usize, &Interval)| match self.axes.contains(&axis) {
            true => {
                (0..count).map(|step| (at(span, step as f64 / (count - 1) as f64), 1.0)).collect()
            }
            false if span.width() == 0.0 => vec![(span.low, 1.0)],
            false => vec![(span.low, 1.0), (span.high, 1.0)],
        };
        Cloud::grid(&Vec::from_iter(within.iter().enumerate().map(along)))
    }

    /// For each operation in turn, its value at each point.
    pub fn values(self, points: &Cloud) -> Vec<f64> {
        let program = &self.parts.program;
        let terms = (self.terms)(points);
        let mut slots = vec![0.0; points.count() * program.ops.len()];
        program.run(points.count(), &mut slots, |input, lanes| {
            let column = points.axes.get(input);
            lanes.copy_from_slice(column.unwrap_or_else(|| &terms[input - points.axes.len()]))
        });
        slots
    }

    /// One part's values, where a point is moved to these places along an axis.
    pub fn along(self, part: usize, point: &[f64], axis: usize, places: &[f64]) -> Vec<f64> {
        let values = self.values(&Cloud::line(point, axis, places));
        values[part * places.len()..][..places.len()].to_vec()
    }

    fn ranges_seen(self, count: usize, margin: f64) -> Vec<Interval> {
        let samples = self.samples(self.region, count, margin);
        let values = self.values(&samples);
        values.chunks(samples.count()).map(|values| Interval::of(values.iter().copied())).collect()
    }

    /// On every operation. A solution is smooth on a tile, so `count` samples along each axis bound it.
    fn bounds(self, within: &[Interval], count: usize) -> Vec<Interval> {
        let mut inputs = within.to_vec();
        if self.parts.program.inputs > inputs.len() {
            inputs.extend((self.terms)(&self.samples(within, count, 0.0)).into_iter().map(
                |values| {
                    let seen = Interval::of(values);
                    let margin = OVERSHOOT * seen.width();
                    Interval { low: seen.low - margin, high: seen.high + margin }
                },
            ));
        }
        self.parts.program.bounds(&inputs)
    }

    /// A point at which a part leaves its usual range.
    fn find(self, part: usize, usual: Interval, bounds: Interval) -> Option<Vec<f64>> {
        let finest = if self.parts.curves.contains(&part) { FINEST_ON_A_CURVE } else { FINEST };
        let mut pending = vec![(excess(usual, bounds), self.region.to_vec())];
        let (mut highest, mut found) = (0.0, None);
        for _ in 0..MOST_BOXES {
            // Of equals the last, which is the smallest.
            let best = (0..pending.len()).max_by(|&a, &b| pending[a].0.total_cmp(&pending[b].0));
            let Some(best) = best.filter(|&best| pending[best].0 > 2.0 * highest) else { break };
            let within = pending.remove(best).1;
            let middle = Vec::from_iter(within.iter().map(|span| span.middle()));
            let value = self.along(part, &middle, 0, &middle[..1])[0];
            if !value.is_nan() && excess(usual, Interval::of([value])) > highest {
                (highest, found) = (excess(usual, Interval::of([value])), Some(middle.clone()));
                if !self.seeks_peaks {
                    break;
                }
            }
            let share = |axis: usize| within[axis].width() / self.region[axis].width();
            let &axis = self.axes.iter().max_by(|&&a, &&b| share(a).total_cmp(&share(b)))?;
            if share(axis) < finest {
                continue;
            }
            for half in halves_of(&within, axis, middle[axis]) {
                pending.push((excess(usual, self.bounds(&half, SAMPLES_OF_A_HALF)[part]), half));
            }
        }
        found
    }

    /// The stretch of an axis round a feature's top, to where it has fallen to half.
    pub fn thickness(self, &Outlier { part, ref point, usual }: &Outlier, axis: usize) -> Interval {
        const HALVINGS: usize = 48;
        let height = |value: f64| excess(usual, Interval::of([value]));
        let top = height(self.along(part, point, 0, &point[..1])[0]);
        Interval::of([self.region[axis].low, self.region[axis].high].map(|end| {
            let places: [f64; HALVINGS] = std::array::from_fn(|step| {
                point[axis] + libm::ldexp(end - point[axis], step as i32 + 1 - HALVINGS as i32)
            });
            let values = self.along(part, point, axis, &places);
            values.iter().position(|&value| height(value) < top / 2.0).map_or(end, |at| places[at])
        }))
    }

    /// The axes along which a part changes most within a sample's spacing of the point.
    pub fn narrow_axes(self, Outlier { part, point, .. }: &Outlier) -> Vec<usize> {
        let change = |&axis: &usize| {
            let span = self.region[axis];
            let places = [-1.0, 1.0, 0.0].map(|side| {
                (point[axis] + side * span.width() / SAMPLES[0] as f64).clamp(span.low, span.high)
            });
            Interval::of(self.along(*part, point, axis, &places)).width()
        };
        let changes = Vec::from_iter(self.axes.iter().map(change));
        let most = changes.iter().copied().fold(0.0, f64::max);
        let narrow =
            self.axes.iter().zip(changes).filter(|found| most > 0.0 && found.1 >= most / 2.0);
        narrow.map(|found| *found.0).collect()
    }
}
