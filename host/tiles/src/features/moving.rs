//! Features whose place is not known before a solve, as it depends on an unknown or on a parameter:
//! a band of temperatures in which a body melts, or a source at a place that is a range.
//!
//! A solution can step over one and meet every row. So each is sought in the solution, and what the
//! relations leave there is integrated. That imbalance is the size of the error which it causes.

use std::collections::BTreeSet;

use hcpinn_core::{Binary, Lookup, Unary};
use hcpinn_problem::Problem;
use hcpinn_problem::expr::{Expr, Graph, Interval, Leaf, Node};

use super::search::{Outlier, Parts, Search, Terms};
use crate::geometry::Cloud;

/// A line is first looked at in this many steps, and each step that holds an event in this many more.
const FIRST_STEPS: usize = 32;
const STEPS: usize = 8;
/// With these, an event is located to the last bit.
const LEVELS: usize = 17;
const MOST_EVENTS: usize = 64;
/// The share of an unknown that rounding decides.
const LAST_BITS: f64 = 8.0 * f64::EPSILON;
/// An event this near a line's end, beside its length, lies on it.
const ON_THE_END: f64 = 1e-9;
/// No point of a tile lies within this share of its ends, so no second solution shows how much an equation
/// amplifies what is missed there. It counts that many times.
pub const SLIVER: f64 = 3e-3;
const UNSEEN_GAIN: f64 = 100.0;
/// Each two of so many switches may enclose a band.
const MOST_PAIRED: usize = 12;
/// The points at which the residual is read across a feature.
const ACROSS: usize = 8;
/// Up to this many times its median, a residual is the ordinary one that the rows show.
const ORDINARY: f64 = 10.0;
/// That median is taken on so many points along each axis, clear of the faces.
const TYPICAL_SAMPLES: usize = 7;

/// One relation at some points.
pub struct Residual {
    pub values: Vec<f64>,
    /// What it would come to if the unknowns changed by their size across the domain.
    pub strengths: Vec<f64>,
    /// What rounding alone may leave.
    pub rounding: f64,
}

/// A solution within a box.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    /// Of all the inputs. It may be flat along some.
    pub region: &'a [Interval],
    /// The range of each coordinate.
    pub whole: &'a [Interval],
    /// The values of `MovingFeatures::leaves`.
    pub terms: Terms<'a>,
    pub residuals: &'a dyn Fn(&Cloud) -> Vec<Residual>,
}

impl Candidate<'_> {
    fn axes(&self) -> Vec<usize> {
        (0..self.region.len()).filter(|&axis| self.region[axis].width() > 0.0).collect()
    }
}

/// What a solution has stepped over.
#[derive(Clone, Default)]
pub struct Missed {
    /// As a relative error.
    pub imbalance: f64,
    pub place: Vec<f64>,
    /// Those across which it is narrow.
    pub axes: Vec<usize>,
    /// Where a switch changes along that axis, in order, if there is no other.
    pub events: Vec<f64>,
}

impl Missed {
    pub(crate) fn or_worse(self, other: Self) -> Self {
        if other.imbalance > self.imbalance { other } else { self }
    }
}

pub struct MovingFeatures {
    /// From the inputs, and then these leaves.
    parts: Parts,
    pub leaves: Vec<Leaf>,
    /// The operations that say which piece of a switch or a table holds.
    classes: Vec<usize>,
}

/// The parts that move, and that can change much more between samples than across them.
fn able_to_hide(graph: &Graph, roots: &[Expr], moves: impl Fn(Expr) -> bool) -> BTreeSet<Expr> {
    let mut able = BTreeSet::new();
    for part in graph.walk(roots) {
        let is_constant = |operand| graph.as_constant(operand).is_some();
        let can_hide = match graph.node(part) {
            Node::Unary(Unary::Negate | Unary::Sin | Unary::Cos | Unary::Abs, a) => {
                able.contains(&a)
            }
            Node::Unary(..) | Node::Lookup(Lookup::Pick, ..) => true,
            // Two steps of opposite signs make a band.
            Node::Binary(Binary::Add | Binary::Subtract, a, b) => {
                able.contains(&a) && able.contains(&b)
            }
            Node::Binary(Binary::Multiply, a, b) => [(a, b), (b, a)]
                .iter()
                .any(|&(a, b)| able.contains(&a) && (a == b || is_constant(b))),
            Node::Binary(Binary::Divide, a, b) if is_constant(b) => able.contains(&a),
            // Its numerator may be a whole term, whose bounds say nothing.
            Node::Binary(Binary::Divide, _, b) => {
                able.extend(moves(b).then(|| graph.div(graph.constant(1.0), b)));
                false
            }
            Node::Binary(function, ..) => function != Binary::Gate,
            _ => false,
        };
        able.extend((can_hide && moves(part)).then_some(part));
    }
    able
}

fn is_coordinate(problem: &Problem, leaf: Leaf) -> bool {
    matches!(leaf, Leaf::Input(axis) if axis < problem.domain.coordinates())
}

impl MovingFeatures {
    /// Those of some relations that a solution for one value of each range can step over, and that read no other point.
    /// A smooth source that moves with time is left to `Features`, which fits the tiles and the steps to it or says that it cannot.
    pub fn in_one_instance(problem: &Problem, roots: &[Expr]) -> Option<Self> {
        let (graph, domain) = (problem.graph(), &problem.domain);
        let time = domain.coordinates();
        let is_stepped =
            !problem.starts.is_empty() && domain.dimension() == time + 1 && domain.mesh().is_none();
        let travels = |level| {
            graph.varies_along(level, time) && (0..time).any(|axis| graph.varies_along(level, axis))
        };
        let tables = graph.searches_in(roots).into_iter().map(|(_, argument)| argument);
        let is_left = is_stepped
            && !graph
                .switches(roots)
                .into_iter()
                .chain(graph.jumps_in(roots))
                .chain(tables)
                .any(travels);
        Self::local(problem, roots, |leaves| {
            !is_left || !leaves.iter().all(|leaf| matches!(leaf, Leaf::Input(_)))
        })
    }

    /// The same with every source, as a grid is not fitted to one.
    pub fn on_a_grid(problem: &Problem, roots: &[Expr]) -> Option<Self> {
        Self::local(problem, roots, |_| true)
    }

    fn local(
        problem: &Problem,
        roots: &[Expr],
        counts: impl Fn(&BTreeSet<Leaf>) -> bool,
    ) -> Option<Self> {
        let graph = problem.graph();
        Self::of(problem, roots, |leaves| {
            let varies =
                |&leaf: &Leaf| !graph.is_given(graph.leaf(leaf)) || is_coordinate(problem, leaf);
            leaves.iter().any(varies)
                && counts(leaves)
                && !leaves.iter().any(|leaf| matches!(leaf, Leaf::Nonlocal(_)))
        })
    }

    /// All of them, with those along the ranges alone.
    pub fn across_ranges(problem: &Problem, roots: &[Expr]) -> Option<Self> {
        Self::of(problem, roots, |leaves| {
            leaves.iter().any(|leaf| !matches!(leaf, Leaf::Fitted(_)))
        })
    }

    fn of(
        problem: &Problem,
        roots: &[Expr],
        counts: impl Fn(&BTreeSet<Leaf>) -> bool,
    ) -> Option<Self> {
        let graph = problem.graph();
        let moves = |part: Expr| {
            let leaves = graph.leaves(&[part]);
            counts(&leaves) && !leaves.iter().all(|&leaf| is_coordinate(problem, leaf))
        };
        let mut hiding = able_to_hide(graph, roots, moves);
        let jumps = Vec::from_iter(graph.jumps_in(roots).into_iter().filter(|&level| moves(level)));
        let signs = Vec::from_iter(
            jumps.iter().take(MOST_PAIRED).map(|&level| graph.unary(Unary::Sign, level)),
        );
        for (index, &sign) in signs.iter().enumerate() {
            hiding.extend(signs[..index].iter().map(|&other| graph.mul(sign, other)));
        }
        let levels = graph.switches(roots).into_iter().chain(jumps);
        let rows = graph.searches_in(roots).into_iter();
        let classes = BTreeSet::from_iter(
            levels
                .map(|level| graph.is_positive(level))
                .chain(rows.map(|(origins, of)| graph.lookup(Lookup::Find, origins, of)))
                .filter(|&class| moves(class)),
        );
        let outputs = Vec::from_iter(hiding.union(&classes).copied());
        outputs.first()?;
        let mut leaves = Vec::from_iter(graph.leaves(&outputs));
        leaves.retain(|leaf| !matches!(leaf, Leaf::Input(_)));
        let mut inputs = graph.coordinates(problem.domain.dimension());
        inputs.extend(leaves.iter().map(|&leaf| graph.leaf(leaf)));
        let all = graph.walk(&outputs);
        // A function's values are of order 1. Nothing is known of the others' size.
        let size = |part: &Expr| match graph.node(*part) {
            _ if !hiding.contains(part) => 0.0,
            Node::Unary(..) => 1.0,
            _ => f64::MIN_POSITIVE,
        };
        Some(Self {
            parts: Parts {
                program: graph.compile(&outputs, &inputs),
                sizes: all.iter().map(size).collect(),
                curves: Vec::new(),
            },
            leaves,
            classes: (0..all.len()).filter(|&index| classes.contains(&all[index])).collect(),
        })
    }

    /// Whether any is a switch, or a row of a table.
    pub(crate) fn has_events(&self) -> bool {
        !self.classes.is_empty()
    }

    /// Whether any may be narrow in a box, if each leaf can take any value of its span. One with no span may.
    pub(crate) fn may_be_narrow(
        &self,
        bounds: &[Interval],
        span: impl Fn(Leaf) -> Option<Interval>,
    ) -> bool {
        let Some(spans) = self.leaves.iter().copied().map(span).collect::<Option<Vec<_>>>() else {
            return true;
        };
        let is_narrow = |margin: f64| {
            let widened = |span: &Interval| {
                Interval::of([span.low - margin * span.width(), span.high + margin * span.width()])
            };
            self.is_narrow_among(bounds, &Vec::from_iter(spans.iter().map(widened)))
        };
        // A solution that rests at a switch has only a sliver of its values beyond that.
        is_narrow(0.0) && (is_narrow(0.1) || is_narrow(-0.1))
    }

    fn is_narrow_among(&self, bounds: &[Interval], spans: &[Interval]) -> bool {
        // Each leaf runs through its span along one of the axes.
        let terms = &|points: &Cloud| {
            let of_leaf = |(span, (places, side)): (&Interval, (&Vec<f64>, &Interval))| {
                places
                    .iter()
                    .map(|at| span.low + (at - side.low) / side.width() * span.width())
                    .collect()
            };
            spans.iter().zip(points.axes.iter().zip(bounds).cycle()).map(of_leaf).collect()
        };
        let axes = &Vec::from_iter(0..bounds.len());
        Search { parts: &self.parts, region: bounds, axes, terms, seeks_peaks: true }
            .outliers()
            .next()
            .is_some()
    }

    /// The worst of them in a patch's solution. Along a line, every switch is located.
    /// `usual` may give each relation's strength in the rest of the domain, which a lost flux must pass through.
    pub(crate) fn missed_by(&self, candidate: Candidate, usual: &[f64]) -> Missed {
        let Candidate { region, terms, .. } = candidate;
        let mut missed = Missed::default();
        if let [axis] = candidate.axes()[..] {
            let search =
                Search { parts: &self.parts, region, axes: &[axis], terms, seeks_peaks: true };
            let events = self.events(search, axis, LEVELS);
            if !events.is_empty() {
                missed = Typical::of(candidate, search).at_events(axis, &events, usual);
                missed.imbalance *= f64::from(!self.is_crossed_by_rounding(search, axis));
            }
            let Interval { low, high } = region[axis];
            let is_inner = |at: &f64| (at - low).min(high - at) > ON_THE_END * (high - low);
            if missed.events.iter().any(is_inner) {
                return missed;
            }
        }
        missed.or_worse(self.worst_outlier(candidate))
    }

    /// The worst of those that samples of a candidate do not show.
    pub fn worst_outlier(&self, candidate: Candidate) -> Missed {
        let Candidate { region, terms, .. } = candidate;
        let axes = &candidate.axes();
        if axes.is_empty() {
            return Missed::default();
        }
        let search = Search { parts: &self.parts, region, axes, terms, seeks_peaks: true };
        let typical = std::cell::LazyCell::new(|| Typical::of(candidate, search));
        let each = search.outliers().map(|outlier| typical.across(search, outlier));
        each.fold(Missed::default(), Missed::or_worse)
    }

    /// Whether a solution would cross no switch if its last bits were others. No shorter step could place that event better.
    fn is_crossed_by_rounding(&self, search: Search, axis: usize) -> bool {
        [1.0 - LAST_BITS, 1.0 + LAST_BITS].into_iter().any(|factor| {
            let terms = &|points: &Cloud| {
                let mut columns = (search.terms)(points);
                columns.iter_mut().flatten().for_each(|value| *value *= factor);
                columns
            };
            self.events(Search { terms, ..search }, axis, 1).is_empty()
        })
    }

    /// The two neighbouring places between which each change of a class lies.
    fn events(&self, search: Search, axis: usize, levels: usize) -> Vec<Interval> {
        let corner = Vec::from_iter(search.region.iter().map(|span| span.low));
        let mut brackets = vec![search.region[axis]];
        for level in 0..if self.classes.is_empty() { 0 } else { levels } {
            let steps = if level == 0 { FIRST_STEPS } else { STEPS };
            let places = Vec::from_iter(brackets.iter().flat_map(|span| {
                let inner = (0..steps)
                    .map(move |step| span.low + span.width() * step as f64 / steps as f64);
                inner.chain([span.high])
            }));
            let values = search.values(&Cloud::line(&corner, axis, &places));
            let changes = |&before: &usize| {
                before % (steps + 1) < steps
                    && self.classes.iter().any(|class| {
                        let pair = &values[class * places.len() + before..][..2];
                        pair[0] != pair[1]
                    })
            };
            let found = (0..places.len()).filter(changes).take(MOST_EVENTS);
            brackets = found.map(|at| Interval { low: places[at], high: places[at + 1] }).collect();
            if brackets.iter().all(|span| span.low.next_up() >= span.high) {
                break;
            }
        }
        if self.classes.is_empty() { Vec::new() } else { brackets }
    }
}

/// The medians of each relation's residual and strength in a candidate's box.
struct Typical<'a> {
    candidate: Candidate<'a>,
    medians: Vec<[f64; 2]>,
}

impl<'a> Typical<'a> {
    fn of(candidate: Candidate<'a>, search: Search) -> Self {
        let median = |values: Vec<f64>| {
            let mut sizes =
                Vec::from_iter(values.into_iter().map(f64::abs).filter(|size| *size > 0.0));
            sizes.sort_by(f64::total_cmp);
            sizes.get(sizes.len() / 2).copied().unwrap_or(0.0)
        };
        let found = (candidate.residuals)(&search.samples(candidate.region, TYPICAL_SAMPLES, 0.04));
        let of_relation = |Residual { values, strengths, rounding }| {
            let zeros = values.iter().filter(|&&value| value == 0.0).count();
            [
                if 2 * zeros > values.len() { 0.0 } else { median(values) } + rounding,
                median(strengths),
            ]
        };
        Self { candidate, medians: found.into_iter().map(of_relation).collect() }
    }

    /// What the worst relation leaves on a line of points, beside its strength, by some measure.
    fn worst(&self, line: &Cloud, measure: impl Fn(&[f64], f64) -> f64) -> f64 {
        let found = (self.candidate.residuals)(line).into_iter().zip(&self.medians);
        let each =
            found.map(|(found, &[usual, strength])| measure(&found.values, usual) / strength);
        each.filter(|share| share.is_finite()).fold(0.0, f64::max)
    }

    /// The mean over a stretch of what is beyond the ordinary.
    fn beyond_ordinary(&self, point: &[f64], axis: usize, span: Interval) -> f64 {
        let places: [f64; ACROSS] = std::array::from_fn(|step| {
            span.low + span.width() * (step as f64 + 0.5) / ACROSS as f64
        });
        self.worst(&Cloud::line(point, axis, &places), |values, usual| {
            values.iter().map(|value| value.abs() - ORDINARY * usual).sum::<f64>() / ACROSS as f64
        })
    }

    /// A length's share of its coordinate. Every value of a ranged parameter counts in full.
    fn share(&self, axis: usize, length: f64) -> f64 {
        self.candidate.whole.get(axis).map_or(1.0, |whole| length / whole.width())
    }

    /// The longest piece between events is the one that a solution follows. Each other has the wrong equation.
    fn at_events(&self, axis: usize, events: &[Interval], usual: &[f64]) -> Missed {
        let ratios = self.medians.iter().zip(usual).map(|([_, strength], usual)| strength / usual);
        let peak = ratios.filter(|ratio| ratio.is_finite()).fold(1.0, f64::max);
        let span = self.candidate.region[axis];
        let mut place = Vec::from_iter(self.candidate.region.iter().map(|span| span.low));
        let inner = Vec::from_iter(events.iter().map(|event| event.high));
        let ends = [&[span.low], &inner[..], &[span.high]].concat();
        let length = |piece: usize| ends[piece + 1] - ends[piece];
        let longest = (0..=events.len()).max_by(|&a, &b| length(a).total_cmp(&length(b)));
        let of_event = |(index, event): (usize, &Interval)| {
            let piece = index + usize::from(Some(index) >= longest);
            let sides = Cloud::line(&place, axis, &[event.low, event.high]);
            let jump = self.worst(&sides, |sides, _| (sides[1] - sides[0]).abs());
            let stretch = Interval { low: ends[piece], high: ends[piece + 1] };
            let gain = if length(piece) < SLIVER * span.width() { UNSEEN_GAIN } else { 1.0 };
            gain.max(peak)
                * jump.max(self.beyond_ordinary(&place, axis, stretch))
                * self.share(axis, length(piece))
        };
        let imbalance = events.iter().enumerate().map(of_event).sum();
        place[axis] = inner[0];
        Missed { imbalance, place, axes: vec![axis], events: inner }
    }

    /// A feature is taken for a sheet that crosses the box, as thick as it is at half its height.
    fn across(&self, search: Search, outlier: Outlier) -> Missed {
        let Candidate { region, whole, .. } = self.candidate;
        let point = &outlier.point;
        let coordinates = search.axes.iter().filter(|&&axis| axis < whole.len());
        let thinnest =
            coordinates.map(|&axis| (axis, search.thickness(&outlier, axis))).min_by(|a, b| {
                (a.1.width() / region[a.0].width()).total_cmp(&(b.1.width() / region[b.0].width()))
            });
        let (axis, span) = thinnest.unwrap_or((0, region[0]));
        let extent = |&other: &usize| {
            self.share(other, if other == axis { span } else { region[other] }.width())
        };
        Missed {
            imbalance: self.beyond_ordinary(point, axis, span)
                * search.axes.iter().map(extent).product::<f64>(),
            axes: search.narrow_axes(&outlier),
            place: outlier.point,
            events: Vec::new(),
        }
    }
}
