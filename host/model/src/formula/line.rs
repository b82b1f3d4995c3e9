//! Adaptive Gauss quadrature along many lines at once. Each line is cut at its breaks, and the pieces
//! with the largest errors are halved until the total error is small, or is only rounding.

use hcpinn_problem::Domain;
use hcpinn_problem::expr::{Graph, Interval, Line, Nonlocal};
use hcpinn_problem::points::Points;
use rayon::prelude::*;

use super::breaks::{Breaks, Classes, Cuts};
use super::progress::Progress;
use super::rule::{Rule, Sum};
use super::segment::Segment;
use super::{Setting, column_of};

struct Effort {
    points: usize,
    /// Beside the integral of the absolute value.
    tolerance: f64,
    /// So many rounds that hardly lessen the error show that it is rounding; and if it is `ROUGH`, as of waves that are not resolved yet.
    idle_rounds: [usize; 2],
}

/// By how many lines lie within each other, from 1. Each multiplies the cost.
const EFFORTS: [Effort; 3] = [
    Effort { points: 24, tolerance: 1e-14, idle_rounds: [2, 9] },
    Effort { points: 16, tolerance: 1e-12, idle_rounds: [2, 3] },
    Effort { points: 10, tolerance: 1e-8, idle_rounds: [2, 2] },
];
pub const ROUGH: f64 = 1e-7;
/// An integral that is left with this share of error may have no value at all.
pub const DIVERGENT: f64 = 1e-3;
/// A check keeps this far from a segment's ends, beside the place. That shows what rounding hides of a singularity there.
const CHECK_MARGIN: f64 = 256.0 * f64::EPSILON;
/// Of a piece that is halved, beside its place.
const NARROWEST: f64 = 4096.0 * f64::EPSILON;
/// Rounding can flip a switch without end, where a solution stays at its level.
const MOST_CHANGES: usize = 1024;
const MANY_PIECES: usize = 6;
const MOST_ROUNDS: usize = 60;
const LINES_PER_TASK: usize = 32;

pub type Body<'a> = &'a (dyn Fn(&Points) -> Vec<f64> + Sync);

pub struct LinePlan {
    pub column: usize,
    is_clipped: bool,
    is_sum: bool,
    is_innermost: bool,
    has_hidden_kinks: bool,
    effort: &'static Effort,
    breaks: Breaks,
    /// The usual one, and that of a check.
    rules: [Rule; 2],
}

#[derive(Clone, Copy)]
struct Piece {
    line: usize,
    segment: Segment,
    fractions: Interval,
    sum: Sum,
}

impl Piece {
    fn whole(line: usize, segment: Segment) -> Self {
        Self { line, segment, fractions: Interval::of([0.0, 1.0]), sum: Sum::default() }
    }

    /// Whether its halves would show more than the steps that rounding makes in the place.
    fn can_be_halved(&self) -> bool {
        let [low, high] =
            [self.fractions.low, self.fractions.high].map(|end| self.segment.at(end).0);
        high - low >= NARROWEST * low.abs().min(high.abs())
    }

    /// One that is halved a second time may have a singularity at an end.
    fn halves(mut self) -> [Self; 2] {
        let Interval { low, high } = self.fractions;
        if !self.segment.is_graded && high - low < 1.0 {
            let span = Interval::of([low, high].map(|end| self.segment.at(end).0));
            self = Self::whole(self.line, Segment { span, is_graded: true, ..self.segment });
        }
        let middle = self.fractions.middle();
        [Interval { high: middle, ..self.fractions }, Interval { low: middle, ..self.fractions }]
            .map(|fractions| Self { fractions, ..self })
    }
}

/// One line's integral so far.
#[derive(Clone)]
struct PartialIntegral {
    pieces: Vec<Piece>,
    progress: Progress,
}

impl PartialIntegral {
    fn total(&self, of: fn(&Sum) -> f64) -> f64 {
        self.pieces.iter().fold(0.0, |total, piece| total + of(&piece.sum))
    }

    /// A check puts one that may diverge off by all of its size.
    fn value(&self, is_check: bool) -> f64 {
        let [value, size] = [self.total(|sum| sum.value), self.total(|sum| sum.size)];
        if is_check && self.total(|sum| sum.error) > DIVERGENT * size {
            value + size.copysign(value)
        } else {
            value
        }
    }

    /// Takes out the pieces that are to be halved.
    fn worst(&mut self, plan: &LinePlan, tolerance: f64) -> Vec<Piece> {
        let error = self.total(|sum| sum.error);
        let share = error / self.total(|sum| sum.size);
        let is_short = share > plan.effort.tolerance.max(tolerance);
        let largest = self.pieces.iter().map(|piece| piece.sum.error).fold(0.0, f64::max);
        let is_bad = |piece: &Piece| piece.sum.error >= 0.02 * largest;
        // A few bad pieces may be closing in on kinks, however unevenly their errors fall.
        let may_be_kinks = plan.has_hidden_kinks
            && self.pieces.iter().filter(|piece| is_bad(piece)).count() < MANY_PIECES;
        let idle_rounds = self.progress.idle_rounds_with(error);
        let is_rounding =
            idle_rounds >= plan.effort.idle_rounds[usize::from(share > ROUGH)] && !may_be_kinks;
        self.pieces
            .extract_if(.., |piece| {
                is_short && !is_rounding && is_bad(piece) && piece.can_be_halved()
            })
            .collect()
    }
}

impl LinePlan {
    pub fn new(
        graph: &Graph,
        domain: &Domain,
        nonlocal: &Nonlocal,
        line: &Line,
        outer_lines: usize,
    ) -> Self {
        let column = column_of(line.variable, domain.dimension())
            .expect("a line runs along an input or a dummy");
        let inner_lines = graph.nesting(nonlocal.body);
        let effort = &EFFORTS[(outer_lines + inner_lines).min(EFFORTS.len() - 1)];
        let has_hidden_kinks = inner_lines > 0
            || graph
                .switches(&graph.with_bodies(&[nonlocal.body]))
                .into_iter()
                .any(|level| !graph.is_given(level));
        Self {
            column,
            is_clipped: !line.clipped_by.is_empty(),
            is_sum: line.level.is_some(),
            is_innermost: inner_lines == 0,
            has_hidden_kinks,
            effort,
            breaks: Breaks::new(graph, domain, nonlocal, line, column),
            rules: [0, 1].map(|fewer| Rule::new(effort.points - fewer, has_hidden_kinks)),
        }
    }

    /// Along the line through each point, between its limits.
    pub fn evaluate(
        &self,
        body: Body,
        of_solution: Option<Classes>,
        cuts: Cuts,
        setting: Setting,
        points: &Points,
        limits: &[[f64; 2]],
    ) -> Vec<f64> {
        let (axes, scale) = (&setting.domain.axes, Segment::scale_in(setting.domain));
        // A network that was fitted to an unbounded solution covers only a part of the axis.
        let reach = axes.get(self.column).map_or(Interval::ANY, |axis| axis.whole());
        let segment = |limits: &[f64; 2]| {
            let ends = limits
                .map(|end| if end.is_infinite() { end.clamp(reach.low, reach.high) } else { end });
            let Interval { low, high } = Interval::of(ends);
            // A surface may lie on the very end.
            let margin = if self.is_sum { 1e-12 * (high - low).min(f64::MAX) } else { 0.0 };
            Segment {
                span: Interval { low: low - margin, high: high + margin },
                scale,
                is_graded: false,
            }
        };
        let together = if self.is_innermost { LINES_PER_TASK } else { 1 };
        let task = |(task, limits): (usize, &[[f64; 2]])| {
            let points = points.part(task * together..task * together + limits.len());
            let segments = Vec::from_iter(limits.iter().map(segment));
            let sums = match self.is_sum {
                true => self.over_crossings(body, setting.domain, &points, &segments),
                false => self.integrals(
                    body,
                    setting,
                    &points,
                    self.pieces(of_solution, cuts, setting.domain, &points, &segments),
                ),
            };
            Vec::from_iter(
                sums.into_iter()
                    .zip(limits)
                    .map(|(sum, [from, to])| if to < from { -sum } else { sum }),
            )
        };
        limits.par_chunks(together).enumerate().flat_map_iter(task).collect()
    }

    /// The stretches of a segment through one point, on each of which the body is smooth, in order.
    pub fn stretches(
        &self,
        cuts: Cuts,
        domain: &Domain,
        point: &Points,
        segment: Segment,
    ) -> Vec<Segment> {
        self.pieces(None, cuts, domain, point, &[segment])
            .into_iter()
            .map(|piece| piece.segment)
            .collect()
    }

    fn are_kept(&self, domain: &Domain, points: &Points) -> Vec<bool> {
        if self.is_clipped { domain.in_shape(points) } else { vec![true; points.count()] }
    }

    fn over_crossings(
        &self,
        body: Body,
        domain: &Domain,
        points: &Points,
        segments: &[Segment],
    ) -> Vec<f64> {
        let changes = self.breaks.changes(points, segments).into_iter();
        let places = Vec::from_iter(
            changes
                .filter(|change| change.crosses_the_level)
                .map(|change| (change.line, change.place)),
        );
        let crossings = self.breaks.on_lines(points, &places);
        let is_kept = self.are_kept(domain, &crossings);
        let kept = places.iter().zip(&is_kept).filter(|found| *found.1);
        let mut sums = vec![0.0; points.count()];
        kept.zip(body(&crossings.filter(|index| is_kept[index])))
            .for_each(|((place, _), value)| sums[place.0] += value);
        sums
    }

    fn pieces(
        &self,
        of_solution: Option<Classes>,
        cuts: Cuts,
        domain: &Domain,
        points: &Points,
        segments: &[Segment],
    ) -> Vec<Piece> {
        let mut breaks = self.breaks.joins(points, segments, cuts, domain.coordinates());
        self.breaks
            .changes(points, segments)
            .into_iter()
            .chain(
                of_solution
                    .into_iter()
                    .flat_map(|of| self.breaks.changes_of(of, MOST_CHANGES, points, segments)),
            )
            .for_each(|change| breaks[change.line].push(change.place));
        let mut pieces = Vec::new();
        for (line, (mut places, segment)) in breaks.into_iter().zip(segments).enumerate() {
            places.retain(|&place| segment.span.contains(place));
            places.extend([segment.span.low, segment.span.high]);
            places.sort_by(f64::total_cmp);
            let spans = places
                .windows(2)
                .filter(|ends| ends[0] < ends[1])
                .map(|ends| Interval { low: ends[0], high: ends[1] });
            pieces.extend(spans.map(|span| Piece::whole(line, Segment { span, ..*segment })));
        }
        let middles =
            Vec::from_iter(pieces.iter().map(|piece| (piece.line, piece.segment.at(0.5).0)));
        let is_kept = self.are_kept(domain, &self.breaks.on_lines(points, &middles));
        pieces
            .into_iter()
            .zip(is_kept)
            .filter_map(|(piece, is_kept)| is_kept.then_some(piece))
            .collect()
    }

    fn integrals(
        &self,
        body: Body,
        setting: Setting,
        points: &Points,
        mut fresh: Vec<Piece>,
    ) -> Vec<f64> {
        let rule = &self.rules[usize::from(setting.is_check)];
        let margin = if setting.is_check { CHECK_MARGIN } else { 0.0 };
        let mut lines =
            vec![PartialIntegral { pieces: Vec::new(), progress: Progress::NONE }; points.count()];
        for round in 1.. {
            let (places, rates): (Vec<_>, Vec<_>) = fresh
                .iter()
                .flat_map(|piece| {
                    rule.places.iter().map(move |place| {
                        let Interval { low, high } = piece.segment.span;
                        let (place, rate) =
                            piece.segment.at(piece.fractions.low + place * piece.fractions.width());
                        // A point that is rounded onto an end may be where the body is singular.
                        let is_inside = (place - low).min(high - place) > margin * place.abs();
                        ((piece.line, place), is_inside.then_some(rate * piece.fractions.width()))
                    })
                })
                .unzip();
            let values = body(&self.breaks.on_lines(points, &places)).into_iter().zip(rates);
            let values =
                Vec::from_iter(values.map(|(value, rate)| rate.map_or(0.0, |rate| rate * value)));
            for (piece, values) in fresh.iter().zip(values.chunks(rule.places.len())) {
                lines[piece.line].pieces.push(Piece { sum: rule.sum(values), ..*piece });
            }
            let open = lines.iter_mut().filter(|_| round < MOST_ROUNDS);
            fresh = open
                .flat_map(|line| line.worst(self, setting.tolerance))
                .flat_map(Piece::halves)
                .collect();
            if fresh.is_empty() {
                break;
            }
        }
        lines.iter().map(|line| line.value(setting.is_check)).collect()
    }
}
