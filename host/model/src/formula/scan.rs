//! A scan along one input: for a body's largest value, the place of that, or the first place at which it is positive.
//!
//! Each smooth stretch is sampled, however short it is. Every peak between samples that could matter is then closed in on.

use hcpinn_problem::Domain;
use hcpinn_problem::expr::{Graph, Interval, Line, Nonlocal, Over, Sought};
use hcpinn_problem::points::Points;

use super::Setting;
use super::breaks::Cuts;
use super::line::{Body, LinePlan};
use super::segment::Segment;
use super::superposition::{Amounts, Superposition};

/// The steps in a stretch, for a body that is read at points.
const STEPS: usize = 24;
/// The same for one that takes in all of space.
const COSTLY_STEPS: usize = 4;
/// On the whole line.
const LEAST_STEPS: usize = 64;
/// The first place is sought among so many samples at a time.
const BATCH: usize = 32;
/// Between samples, a peak may rise by this share of what it stands above the lower of its neighbours.
const OVERSHOOT: f64 = 0.5;
const MOST_PEAKS: usize = 8;
/// Golden sections. They leave 1e-8 of a step, where a smooth peak is level to rounding.
const SECTIONS: usize = 40;
/// A parabola through points this share of a step apart then locates it closer, if it agrees to that share.
const PARABOLA_STEP: f64 = 1e-4;
const PARABOLA_AGREEMENT: f64 = 1e-6;
const MOST_SECANTS: usize = 80;
/// Samples keep this share of a stretch from its ends, where the body may jump.
const CLEARANCE: f64 = 1e-13;

pub struct Scan {
    plan: LinePlan,
    sought: Sought,
    /// Whether the body takes in all of space.
    is_costly: bool,
    superposition: Option<Superposition>,
}

#[derive(Clone, Copy)]
struct Reading {
    place: f64,
    value: f64,
}

/// The body at some places on the line. Where it has no value, that is −∞.
type Reader<'a> = &'a dyn Fn(&[f64]) -> Vec<Reading>;

impl Scan {
    pub fn new(
        graph: &Graph,
        domain: &Domain,
        nonlocal: &Nonlocal,
        line: &Line,
        sought: Sought,
    ) -> Self {
        let inner = graph.nonlocals_in(&graph.with_bodies(&[nonlocal.body]));
        let is_costly = inner.iter().any(|(_, inner)| !matches!(inner.over, Over::Point(_)));
        let plan = LinePlan::new(graph, domain, nonlocal, line, 0);
        let may_superpose = is_costly && domain.time() == Some(plan.column);
        let superposition =
            may_superpose.then(|| Superposition::of(graph, domain, nonlocal.body)).flatten();
        Self { plan, sought, is_costly, superposition }
    }

    /// Along the line through a whole point.
    pub fn through(
        &self,
        point: &[f64],
        (body, amounts): (Body, Amounts),
        cuts: Cuts,
        setting: Setting,
    ) -> f64 {
        let points_at = |places: &[f64]| {
            Points::from_fn(point.len(), places.len(), |index, column| {
                if column == self.plan.column { places[index] } else { point[column] }
            })
        };
        let runs = self.samples(point, cuts, setting);
        let superposed = (self.superposition.as_ref())
            .and_then(|it| it.through(&points_at(&runs.concat()), body, amounts));
        let read = |places: &[f64]| {
            let points = points_at(places);
            let values = superposed.as_ref().map_or_else(|| body(&points), |it| it.at(&points));
            let each = places.iter().zip(values);
            Vec::from_iter(
                each.map(|(&place, value)| Reading { place, value: value.max(f64::NEG_INFINITY) }),
            )
        };
        let highest = || {
            let tops = runs.iter().filter_map(|places| highest(&read, places));
            tops.reduce(|top, next| if next.value > top.value { next } else { top })
        };
        let found = match self.sought {
            Sought::Largest => highest().map(|top| top.value),
            Sought::PlaceOfLargest => highest().map(|top| top.place),
            Sought::FirstPositive => runs.iter().find_map(|places| first_positive(&read, places)),
        };
        // A sample stands just off each end of the range.
        let axis = &setting.domain.axes[self.plan.column];
        let is_near = |end: &f64| found.is_some_and(|place| (place - end).abs() <= axis.slack());
        let end = [axis.low, axis.high]
            .into_iter()
            .find(is_near)
            .filter(|_| self.sought != Sought::Largest);
        end.or(found).unwrap_or(f64::NAN)
    }

    /// In order, for each run of stretches that no gap in the shape parts.
    fn samples(
        &self,
        point: &[f64],
        cuts: Cuts,
        Setting { domain, is_check, .. }: Setting,
    ) -> Vec<Vec<f64>> {
        let (axis, scale) = (self.plan.column, Segment::scale_in(domain));
        let mut ends = vec![domain.axes[axis].whole().low, domain.axes[axis].whole().high];
        // A line follows only the cuts along coordinates by itself.
        if axis >= domain.coordinates() {
            // One network has none.
            ends = Some(cuts(axis, &domain.spans())).filter(|it| !it.is_empty()).unwrap_or(ends);
            ends.sort_by(f64::total_cmp);
        }
        let here = Points::new(point.len(), point.to_vec());
        let stretches = Vec::from_iter(ends.windows(2).flat_map(|ends| {
            let segment =
                Segment { span: Interval::of([ends[0], ends[1]]), scale, is_graded: false };
            self.plan.stretches(cuts, domain, &here, segment)
        }));
        let steps = (if self.is_costly { COSTLY_STEPS } else { STEPS })
            .max(LEAST_STEPS.div_ceil(stretches.len().max(1)))
            + usize::from(is_check);
        let of_stretch = |stretch: &Segment| {
            let fraction =
                |step: usize| (step as f64 / steps as f64).clamp(CLEARANCE, 1.0 - CLEARANCE);
            Vec::from_iter((0..=steps).map(|step| stretch.at(fraction(step)).0))
        };
        let runs = stretches.chunk_by(|a, b| a.span.high == b.span.low);
        let mut runs: Vec<Vec<f64>> =
            runs.map(|run| run.iter().flat_map(of_stretch).collect()).collect();
        // Just after a start from zero, a solution is all rounding, and no integral of that would settle.
        let starts = self.is_costly && domain.axes[axis].is_time();
        if let Some(first) = runs.first_mut().filter(|_| starts) {
            first[0] = stretches[0].span.low;
        }
        runs
    }
}

/// If a sample is a peak: the readings on either side of it, and the most that it may rise to between those.
/// Two stretches each have a sample where they meet, and those count as one.
fn peak_at(readings: &[Reading], index: usize) -> Option<([Reading; 2], f64)> {
    let top = readings[index];
    let [first, last] = [index.saturating_sub(2), (index + 2).min(readings.len() - 1)];
    let is_apart = |other: &&Reading| {
        (other.place - top.place).abs() > 1e-9 * (readings[last].place - readings[first].place)
    };
    let before = readings[first..index].iter().rev().find(is_apart).unwrap_or(&top);
    let after = readings[index + 1..=last].iter().find(is_apart).unwrap_or(&top);
    let rise = top.value - before.value.min(after.value);
    (top.value >= before.value.max(after.value) && rise > 0.0)
        .then_some(([*before, *after], top.value + OVERSHOOT * rise))
}

fn highest(read: Reader, places: &[f64]) -> Option<Reading> {
    let readings = read(places);
    let higher = |top: Reading, next: Reading| if next.value > top.value { next } else { top };
    let mut best =
        readings.iter().copied().reduce(higher).filter(|top| top.value > f64::NEG_INFINITY)?;
    let mut peaks =
        Vec::from_iter((0..readings.len()).filter_map(|index| peak_at(&readings, index)));
    peaks.sort_by(|a, b| b.1.total_cmp(&a.1));
    peaks.dedup_by(|a, b| a.0[0].place == b.0[0].place);
    for (sides, bound) in peaks.into_iter().take(MOST_PEAKS) {
        if bound > best.value {
            best = higher(best, top_between(read, sides));
        }
    }
    Some(best)
}

fn top_between(read: Reader, sides: [Reading; 2]) -> Reading {
    let [mut low, mut high] = sides.map(|side| side.place);
    let (width, share) = (high - low, (3.0 - 5f64.sqrt()) / 2.0);
    let mut top = read(&[low + share * width])[0];
    for _ in 0..SECTIONS {
        let far = if top.place - low > high - top.place { low } else { high };
        let mut other = read(&[top.place + share * (far - top.place)])[0];
        if other.value > top.value {
            std::mem::swap(&mut top, &mut other);
        }
        *(if other.place < top.place { &mut low } else { &mut high }) = other.place;
    }
    let (step, agreement) = (PARABOLA_STEP * width, PARABOLA_AGREEMENT * width);
    if top.place - step > sides[0].place && top.place + step < sides[1].place {
        let near = read(&[top.place - step, top.place + step]);
        let [before, after] = [near[0].value, near[1].value];
        let shift = step * (after - before) / (2.0 * (2.0 * top.value - before - after));
        top.place += if shift.abs() < agreement { shift } else { 0.0 };
    }
    top
}

fn first_positive(read: Reader, places: &[f64]) -> Option<f64> {
    let mut readings: Vec<Reading> = Vec::new();
    for index in 0..places.len() {
        if readings.len() < places.len().min(index + 3) {
            readings
                .extend(read(&places[readings.len()..places.len().min(readings.len() + BATCH)]));
        }
        if readings[index].value > 0.0 {
            return Some(root_between(read, readings[index.saturating_sub(1)], readings[index]));
        } else if let Some((sides, _)) = peak_at(&readings, index).filter(|&(_, bound)| bound > 0.0)
        {
            let top = top_between(read, sides);
            if top.value > 0.0 {
                return Some(root_between(read, sides[0], top));
            }
        }
    }
    None
}

/// By false position, in which an end that stays counts for ever less (the Illinois method).
fn root_between(read: Reader, mut before: Reading, mut after: Reading) -> f64 {
    let mut was_positive = None;
    for _ in 0..MOST_SECANTS {
        let width = after.place - before.place;
        let is_between = |place: &f64| before.place < *place && *place < after.place;
        let secant = before.place + width * before.value / (before.value - after.value);
        let Some(place) = [secant, before.place + width / 2.0].into_iter().find(is_between) else {
            break;
        };
        let reading = read(&[place])[0];
        let is_positive = reading.value > 0.0;
        let [moved, kept] =
            if is_positive { [&mut after, &mut before] } else { [&mut before, &mut after] };
        *moved = reading;
        kept.value /=
            if was_positive.replace(is_positive) == Some(is_positive) { 2.0 } else { 1.0 };
    }
    after.place
}
