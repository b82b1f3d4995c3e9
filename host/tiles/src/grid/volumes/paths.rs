//! The mean of a relation along the straight path between two states of the unknowns.
//!
//! The path is cut at fixed values of each unknown, which lie close wherever a coefficient changes quickly, and on both sides of
//! each jump. So no step passes over a latent heat, and the means add up to a conserved quantity as the grid gets finer.

use hcpinn_core::Op;
use hcpinn_problem::expr::{Interval, Program};

use super::Setting;
use crate::grid::columns::{Columns, each_zipped, run};
use crate::statement::{FIRST_VALUE, Inputs};

/// Between two cuts, no part of a relation passes through more than this many elements' share of its range.
const ELEMENTS: f64 = 8.0;
const COARSEST: f64 = 0.05;
/// A coefficient of one sign that spans one of these ratios has a peak; with more, it vanishes. The flanks are slight beside
/// the top, but not beside the foot.
/// So between two cuts it changes by no more of itself than that many times the root of the share.
const PEAKS: std::ops::Range<f64> = 100.0..1e9;
const ON_A_FLANK: f64 = 2.0;
/// A jump is located to this share of the unknown's range.
const NARROWEST: f64 = 1e-12;
/// Cuts lie at least this many times the rounding apart, where nothing changes quickly.
const FEWEST: f64 = 100.0;
const MOST_CUTS: usize = 40_000;
/// A relation is searched in so many of the line's pieces.
const MOST_PIECES: usize = 16;
/// Where no coarser grid has shown an unknown's range, the cuts reach this share of it beyond what has been seen.
const MARGIN: f64 = 0.25;
/// One of Newton's steps may take an unknown through this share of any part's range.
const LONGEST_STEP: f64 = 0.5;
const WORK_A_BOUND: f64 = 150.0;
const WORK_A_LANE: f64 = 60.0;

pub struct Paths<'a> {
    setting: Setting<'a>,
    programs: Vec<&'a Program>,
    share: f64,
    /// By unknown.
    spans: Vec<Interval>,
    cuts: Vec<Vec<f64>>,
    /// Each as the cuts on its two sides.
    jumps: Vec<Vec<Interval>>,
    pub has_a_peak: bool,
}

impl<'a> Paths<'a> {
    pub fn new(setting: Setting<'a>, programs: Vec<&'a Program>, elements: usize) -> Self {
        let unknowns = setting.form.unknowns;
        let mut paths = Self {
            share: if elements > 1 { ELEMENTS / elements as f64 } else { setting.aim.sqrt() }
                .min(COARSEST),
            spans: vec![Interval::of([]); unknowns],
            cuts: vec![Vec::new(); unknowns],
            jumps: vec![Vec::new(); unknowns],
            has_a_peak: false,
            setting,
            programs,
        };
        if let Some(level) = setting.coarser {
            paths.spans = level.solved.spans.clone();
            (0..unknowns).for_each(|unknown| paths.cut(unknown));
        }
        paths
    }

    /// On the first grid, lets the cuts reach some values.
    pub fn cover(&mut self, values: &[Vec<f64>]) {
        if self.setting.coarser.is_some() {
            return;
        }
        let mut grown = Vec::new();
        for (unknown, (span, values)) in self.spans.iter_mut().zip(values).enumerate() {
            let both = span.hull(Interval::of(values.iter().copied()));
            if both != *span && both.width().is_finite() {
                // Many coefficients have no value beyond zero.
                let margin = MARGIN * both.width();
                let widened =
                    |end: f64, by: f64| if end * (end + by) > 0.0 { end + by } else { end };
                *span = Interval::of([widened(both.low, -margin), widened(both.high, margin)]);
                grown.push(unknown);
            }
        }
        grown.into_iter().for_each(|unknown| self.cut(unknown));
    }

    /// Bounds on a table are far too wide to show a peak, so the first cuts look for one.
    fn cut(&mut self, unknown: usize) {
        let peaks = self.cut_beside(unknown, &[]);
        if peaks.iter().any(Option::is_some) {
            self.has_a_peak = true;
            self.cut_beside(unknown, &peaks);
        }
    }

    /// Marches through an unknown's range, in the longest steps that bounds on each part allow.
    /// For each part, `peaks` has the foot of its peak, if it is a coefficient with one. It returns the same.
    fn cut_beside(&mut self, unknown: usize, peaks: &[Option<f64>]) -> Vec<Option<f64>> {
        let Setting { form, task, .. } = self.setting;
        let (span, input) = (self.spans[unknown], FIRST_VALUE + unknown);
        let reads_it = |program: &&&Program| program.ops.contains(&Op::Input(input as u32));
        let programs = Vec::from_iter(self.programs.iter().filter(reads_it));
        let (mut cuts, mut jumps) = (Vec::new(), Vec::new());
        let mut places = Vec::from_iter(
            form.in_time.boxes.iter().map(|it| it.first().map_or(0.5, |it| it.middle())),
        );
        let varies = programs.iter().any(|program| program.ops.contains(&Op::Input(0)));
        places = places
            .iter()
            .copied()
            .step_by(places.len().div_ceil(if varies { MOST_PIECES } else { 1 }))
            .collect();
        let middles = Vec::from_iter(self.spans.iter().map(|span| vec![span.middle()]));
        let (ones, time) = (vec![vec![1.0]; form.unknowns], form.in_time.timetable.span.middle());
        let others =
            Inputs { time, values: &middles, slopes: &ones, rates: &ones, ..Inputs::default() };
        let others = others.columns(form.unknowns).into_iter();
        let others = Vec::from_iter(
            others.map(|column| Interval::of([column.first().copied().unwrap_or(1.0)])),
        );
        // Of each part, with whether that is a whole coefficient.
        let bounds = |within: Interval| {
            let mut bounds = Vec::new();
            for (&place, program) in
                places.iter().flat_map(|place| programs.iter().map(move |it| (place, it)))
            {
                let mut inputs = others.clone();
                (inputs[0], inputs[input]) = (Interval::of([place]), within);
                let is_whole = (0..).map(|op| program.outputs.contains(&op));
                bounds.extend(program.bounds(&inputs).into_iter().zip(is_whole));
            }
            task.work.add(WORK_A_BOUND * bounds.len() as f64);
            bounds
        };
        let rounding = (4.0 * f64::EPSILON * span.magnitude()).max(f64::MIN_POSITIVE);
        let (wholes, narrowest) = (bounds(span), (NARROWEST * span.width()).max(rounding));
        let least = |bounds: Interval| bounds.low.max(-bounds.high);
        // In a range that is little more than rounding, any change would look like a jump.
        let is_worth_cutting =
            !programs.is_empty() && self.share * span.width() > FEWEST * rounding;
        let used = |low: f64, high: f64| {
            let of_part = |(index, (part, _)): (usize, (Interval, bool))| {
                let on_a_flank = |foot: f64| ON_A_FLANK * self.share.sqrt() * least(part).max(foot);
                let most = peaks.get(index).copied().flatten().map_or(f64::INFINITY, on_a_flank);
                part.width() / (self.share * wholes[index].0.width()).min(most)
            };
            bounds(Interval { low, high }).into_iter().enumerate().map(of_part).fold(0.0, f64::max)
        };
        let (mut at, mut step) = (span.low, self.share * span.width());
        while at < span.high && cuts.len() < MOST_CUTS && is_worth_cutting {
            let (mut good, mut bad, mut tried) =
                (at, f64::INFINITY, (at + step.max(narrowest)).min(span.high));
            loop {
                let used = used(at, tried);
                *(if used <= 1.0 { &mut good } else { &mut bad }) = tried;
                if (0.4..=1.0).contains(&used) || good == span.high || bad - good <= narrowest {
                    break;
                }
                tried = if bad.is_finite() {
                    (good + bad) / 2.0
                } else {
                    (2.0 * tried - at).min(span.high)
                };
            }
            if bad - good <= narrowest {
                jumps.push(Interval { low: good, high: bad });
                cuts.push(good);
                at = bad;
            } else {
                (step, at) = (good - at, good);
            }
            cuts.push(at);
        }
        if cuts.len() >= MOST_CUTS && self.share < 1.0 {
            // They must reach through the whole range, or a jump beyond the last would be passed over.
            self.share *= 4.0;
            return self.cut_beside(unknown, peaks);
        }
        let mut seen = vec![Interval::of([]); wholes.len()];
        for &cut in [span.low].iter().chain(&cuts).filter(|_| peaks.is_empty()) {
            seen.iter_mut()
                .zip(bounds(Interval::of([cut])))
                .for_each(|(seen, at)| *seen = seen.hull(at.0));
        }
        cuts.pop_if(|last| *last == span.high);
        (self.cuts[unknown], self.jumps[unknown]) = (cuts, jumps);
        let foot = |(seen, whole): (Interval, &(Interval, bool))| {
            Some(least(seen)).filter(|foot| whole.1 && PEAKS.contains(&(seen.magnitude() / foot)))
        };
        seen.into_iter().zip(&wholes).map(foot).collect()
    }

    /// Where a step of an unknown must end: just past the first jump, and before any coefficient has changed too much.
    pub fn end_of_a_step(&self, unknown: usize, from: f64, to: f64) -> f64 {
        let (cuts, jumps) = (&self.cuts[unknown], &self.jumps[unknown]);
        let most = (LONGEST_STEP / self.share) as usize;
        if cuts.len() < 4 * most && jumps.is_empty() {
            return to;
        }
        // A relation with many parts that change has as many more cuts.
        let (next, most) = (cuts.partition_point(|&cut| cut <= from), most.max(cuts.len() / 8));
        if to > from {
            let jump =
                jumps.get(jumps.partition_point(|jump| jump.high <= from)).map(|jump| jump.high);
            jump.into_iter().chain(cuts.get(next + most).copied()).fold(to, f64::min)
        } else {
            let jump =
                jumps[..jumps.partition_point(|jump| jump.low < from)].last().map(|jump| jump.low);
            jump.into_iter().chain(next.checked_sub(most + 1).map(|it| cuts[it])).fold(to, f64::max)
        }
    }

    /// At each point, from the values of the `inputs` to some others.
    pub fn mean(&self, program: &Program, inputs: Inputs, to: &[Vec<f64>]) -> Columns {
        let (from, Setting { form, task, .. }) = (inputs.values, self.setting);
        let middles = each_zipped(from, to, |from, to| (from + to) / 2.0);
        let mut means = self.setting.run(program, Inputs { values: &middles, ..inputs });
        let mut crossings = Vec::new();
        let is_read =
            |&unknown: &usize| program.ops.contains(&Op::Input((FIRST_VALUE + unknown) as u32));
        for unknown in (0..form.unknowns).filter(is_read) {
            let (cuts, mut next) = (&self.cuts[unknown], 0);
            for (point, (&from, &to)) in from[unknown].iter().zip(&to[unknown]).enumerate() {
                let [low, high] = [from.min(to), from.max(to)];
                // The next point's values are mostly between the same two cuts.
                if cuts.get(next).is_some_and(|&cut| cut <= low)
                    || (next > 0 && cuts[next - 1] > low)
                {
                    next = cuts.partition_point(|&cut| cut <= low);
                }
                let between = cuts[next..].iter().take_while(|&&cut| cut < high);
                crossings.extend(between.map(|cut| (point, (cut - from) / (to - from))));
            }
            task.work.add(WORK_A_LANE * from[unknown].len() as f64);
        }
        crossings.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        // Each with its point, and the shares of the path at which it starts and ends.
        let mut pieces = Vec::new();
        for of_point in crossings.chunk_by(|a, b| a.0 == b.0) {
            let (point, ends) = (of_point[0].0, of_point.iter().map(|it| it.1));
            pieces.extend(
                [0.0]
                    .into_iter()
                    .chain(ends.clone())
                    .zip(ends.chain([1.0]))
                    .map(|(a, b)| (point, a, b)),
            );
            means.iter_mut().for_each(|means| means[point] = 0.0);
        }
        if pieces.is_empty() {
            return means;
        }
        task.work.add(8.0 * WORK_A_LANE * pieces.len() as f64);
        let of_input =
            |(input, column): (usize, &[f64])| match to.get(input.wrapping_sub(FIRST_VALUE)) {
                Some(to) => pieces
                    .iter()
                    .map(|&(at, a, b)| column[at] + (a + b) / 2.0 * (to[at] - column[at]))
                    .collect(),
                None if column.len() > 1 => pieces.iter().map(|piece| column[piece.0]).collect(),
                None => column.to_vec(),
            };
        let gathered: Columns =
            inputs.columns(form.unknowns).into_iter().enumerate().map(of_input).collect();
        let found = run(program, &Vec::from_iter(gathered.iter().map(Vec::as_slice)), task.work);
        for (means, found) in means.iter_mut().zip(found) {
            pieces
                .iter()
                .zip(found)
                .for_each(|(&(point, a, b), value)| means[point] += (b - a) * value);
        }
        means
    }
}
