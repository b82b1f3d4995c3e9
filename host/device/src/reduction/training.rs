//! Finds the fields of a reduced model on one grid.
//!
//! The model so far follows some new courses. At a few of their moments, an implicit step of the whole operator corrects it,
//! and those corrections become its next fields. For a linear problem that makes rational Krylov spaces.

use hcpinn_algebra::random::Random;
use hcpinn_algebra::{add_scaled, dot, norm};
use hcpinn_problem::Problem;
use hcpinn_problem::expr::{Expr, Interval, Leaf};
use hcpinn_problem::ids::Id;
use hcpinn_problem::points::Points;
use hcpinn_tiles::{Ending, Factored, FieldState, Operator, Watcher, Work};

use super::assembly::Assembled;
use super::basis::{Basis, Snapshot};
use super::integrands::{Factors, Integrands};
use super::sums::{place_of, run};
use super::symbols::{Piece, Symbols};
use crate::courses::{self, Course, Moment, Ranges};
use crate::dense::{difference, unit};
use crate::equations::{self, Equations};

const COURSES: usize = 4;
/// So many moments are corrected at a time, and so many are kept to choose points on.
const CORRECTED: usize = 14;
const KEPT: usize = 56;
/// A correction becomes a field if it is at least this share of the largest, and that share of the aim.
const OF_THE_LARGEST: f64 = 0.03;
const OF_THE_AIM: f64 = 0.25;
/// The steps in time aim at this share of the aim.
pub const IN_TIME: f64 = 0.1;
/// It ends after so many turns that have not halved the corrections.
const IDLE_TURNS: usize = 3;
const MOST_TURNS: usize = 30;
const MOST_FIELDS: usize = 150;
/// The paces of two successive factors are about this far apart.
const BETWEEN_PACES: f64 = 25.0;
/// A kind of site is looked at in so many places.
const EXAMPLES: usize = 48;

pub struct Training<'a> {
    pub symbols: &'a Symbols<'a>,
    /// A problem in time alone has none.
    pub operator: Option<&'a Operator<'a>>,
    pub ranges: &'a Ranges,
    pub limits: &'a [Option<Interval>],
    pub work: &'a Work,
    /// The error of the fields, over their sizes.
    pub aim: f64,
    pub basis: Basis,
    pub kinds: Vec<Integrands>,
    pub factors: Factors,
    /// Some from each site.
    pub places: Vec<Vec<f64>>,
    /// The number of the next course.
    pub drawn: usize,
}

impl<'a> Training<'a> {
    /// With a constant for each field, and the start.
    pub fn new(
        problem: &'a Problem,
        symbols: &'a Symbols<'a>,
        operator: Option<&'a Operator<'a>>,
        ranges: &'a Ranges,
        (work, aim): (&'a Work, f64),
    ) -> Self {
        let mut training = Self {
            symbols,
            operator,
            ranges,
            limits: &problem.signals.as_ref().expect("it has signals").limits,
            work,
            aim,
            basis: Basis::new(symbols),
            kinds: Vec::new(),
            factors: Factors::default(),
            places: Vec::new(),
            drawn: 0,
        };
        training.add_the_start();
        training.add_starts_as_snapshots();
        operator.into_iter().for_each(|operator| training.read_sites(operator));
        training
    }

    fn add_the_start(&mut self) {
        let (symbols, graph) = (self.symbols, self.symbols.graph);
        let problem = &symbols.form.fields;
        for slot in 0..self.basis.slots.len() {
            let (unknown, order) = (self.basis.slots[slot].unknown, self.basis.slots[slot].order);
            let given = if order == Some(1) { &problem.start_rates } else { &problem.starts };
            let start = given
                .iter()
                .find(|it| it.0 == unknown)
                .map_or(graph.constant(0.0), |it| symbols.lowered(it.1));
            let Some(operator) = self.operator.filter(|_| order.is_none()) else {
                self.basis.starts.push((start, Vec::new()));
                continue;
            };
            self.basis.add(
                slot,
                operator
                    .field_of(unknown.position(), &|located, _| vec![1.0; located.points[0].len()]),
            );
            for Piece { factor, local } in symbols.pieces(start) {
                let local = if symbols.holds_a_number(local) {
                    symbols.refuse("a start that is no sum of tracked values times shapes")
                } else {
                    local
                };
                let inputs =
                    [graph.coordinates(2 * symbols.coordinates), vec![graph.leaf(Leaf::Group)]]
                        .concat();
                let program =
                    graph.compile(&[graph.one_sided(local, symbols.coordinates)], &inputs);
                let field = operator.field_of(unknown.position(), &|located, group| {
                    run(
                        &program,
                        &place_of(located, &[vec![group as f64]]),
                        located.points[0].len(),
                    )
                    .remove(0)
                });
                let mut left = field.clone();
                self.basis.take_out_of(&mut left);
                if norm(&left) > 1e-12 * norm(&field) {
                    self.basis.add(slot, left);
                }
                let amounts = self.basis.take_out_of(&mut field.clone());
                self.basis.starts.push((factor, amounts));
            }
        }
        let (states, lumped) = (self.basis.states(), self.basis.fields.len()..);
        let of_lumped = self.basis.starts.iter_mut().filter(|it| it.1.is_empty());
        of_lumped.zip(lumped).for_each(|(start, state)| start.1 = unit(states, state));
    }

    fn add_starts_as_snapshots(&mut self) {
        let (symbols, graph) = (self.symbols, self.symbols.graph);
        let numbers = Vec::from_iter((0..symbols.inputs).map(|it| graph.leaf(Leaf::Channel(it))));
        let factors =
            graph.compile(&Vec::from_iter(self.basis.starts.iter().map(|it| it.0)), &numbers);
        for share in [0.5, 0.1, 0.9] {
            let inputs =
                Vec::from_iter(self.ranges.inputs.iter().map(|it| it.low + share * it.width()));
            let rate = vec![0.0; self.basis.states()];
            let mut state = rate.clone();
            let each = self.basis.starts.iter().zip(equations::run(&factors, &inputs));
            each.for_each(|(start, factor)| add_scaled(&mut state, factor, &start.1));
            self.basis.snapshots.push(Snapshot {
                inputs,
                state,
                rate,
                pace: 1.0 / self.ranges.span,
            });
        }
    }

    fn read_sites(&mut self, operator: &Operator) {
        let mut by_kind = vec![Vec::new(); operator.kinds().len()];
        for cell in 0..operator.cells() {
            for site in operator.sampled(cell, (&[], 0), &|_, _, _| Vec::new()).0 {
                let (place, count) = (place_of(&site.located, &site.normal), site.weights.len());
                let points =
                    (cell % count..count).step_by((count * operator.cells() / 400).max(1) | 1);
                by_kind[site.kind]
                    .extend(points.map(|at| Vec::from_iter(place.iter().map(|values| values[at]))));
            }
        }
        for (kind, places) in operator.kinds().iter().zip(&by_kind) {
            let examples = places.iter().step_by(places.len() / EXAMPLES + 1).flatten().copied();
            let examples = Points::new(3 * self.symbols.coordinates, examples.collect());
            self.kinds.push(self.symbols.integrands(kind, &examples, &mut self.factors));
        }
        self.places = by_kind.concat();
    }

    /// Follows some new courses, and lets the sizes grow with them.
    pub fn follow(&mut self, equations: &Equations, count: usize) -> Vec<Course> {
        let courses =
            self.ranges.courses(equations, self.drawn..self.drawn + count, IN_TIME * self.aim);
        self.drawn += count;
        self.work.add(courses.iter().map(|course| course.work).sum());
        let whole =
            courses.iter().filter(|course| course.breakdown.is_none()).flat_map(|it| &it.moments);
        for (at, slot) in self.basis.slots.iter_mut().enumerate() {
            slot.span = slot.span.hull(Interval::of(
                whole.clone().flat_map(|it| &it.bounded[2 * at..][..2]).copied(),
            ));
        }
        courses
    }

    /// Adds fields until the corrections meet the aim. Returns the root mean square of the last ones, over the fields' sizes.
    pub fn enrich(&mut self, watcher: &dyn Watcher) -> Result<f64, Ending> {
        let Some(operator) = self.operator else {
            let equations = Equations::new(self.symbols.graph, self.assembled(&[]).reduced);
            self.follow(&equations, COURSES);
            return Ok(0.0);
        };
        let (mut factors, mut least, mut idle) = (Vec::new(), f64::INFINITY, 0);
        let mut has_met_the_aim = false;
        for turn in 0.. {
            self.work.check(f64::INFINITY, watcher)?;
            let assembled = self.assembled(&[]);
            self.symbols.obstacle.borrow().is_none().then_some(()).ok_or(Ending::Stalled)?;
            let equations = Equations::new(self.symbols.graph, assembled.reduced.clone());
            if factors.is_empty() {
                factors = self.factors_at_each_pace(
                    operator,
                    &self.field_state(&assembled, &equations, &self.basis.snapshots[0]),
                )?;
            }
            let courses = self.follow(&equations, COURSES);
            let mut snapshots = self.chosen(&courses, CORRECTED);
            snapshots.extend(self.basis.snapshots.iter().filter(|_| turn == 0).cloned());
            let corrections =
                self.corrections(operator, (&assembled, &equations), &factors, &mut snapshots);
            let [mean, miss] = self.take_in(operator, snapshots, corrections);
            idle = if miss < least / 2.0 { 0 } else { idle + 1 };
            least = if idle == 0 { miss } else { least };
            let is_spent =
                idle >= IDLE_TURNS || turn >= MOST_TURNS || self.basis.fields.len() >= MOST_FIELDS;
            // One turn sees only some corners, so it must be well under the aim to be the last by itself.
            let is_done =
                turn > 0 && miss < if has_met_the_aim { 2.0 * self.aim } else { self.aim / 2.0 };
            has_met_the_aim = miss < 2.0 * self.aim;
            if is_done || is_spent {
                return Ok(mean);
            }
        }
        unreachable!("the last turn returns")
    }

    /// So many moments of some courses, with every time since a jump among them.
    pub fn chosen(&self, courses: &[Course], count: usize) -> Vec<Snapshot> {
        let mut moments = Vec::from_iter(courses::moments(courses));
        Random::new(self.drawn as u64).shuffle(&mut moments);
        let Ranges { span, briefest, .. } = *self.ranges;
        let nearest = |at: usize| {
            let lag = briefest * libm::pow(span / briefest, at as f64 / (count - 1) as f64);
            let gap = |moment: &Moment| libm::log(moment.lag / lag).abs().round();
            // Every other one is that which moves fastest, as after the largest jump.
            let slowness = |moment: &Moment| {
                if at.is_multiple_of(2) {
                    -norm(&moment.rate[..self.basis.fields.len()])
                } else {
                    0.0
                }
            };
            let order = |a: &Moment, b: &Moment| {
                gap(a).total_cmp(&gap(b)).then(slowness(a).total_cmp(&slowness(b)))
            };
            let best = (0..moments.len()).min_by(|&a, &b| order(moments[a], moments[b]))?;
            let Moment { inputs, state, rate, lag, .. } = moments.swap_remove(best).clone();
            Some(Snapshot { inputs, state, rate, pace: 1.0 / lag })
        };
        (0..count).filter_map(nearest).collect()
    }

    pub fn field_state(
        &self,
        assembled: &Assembled,
        equations: &Equations,
        snapshot: &Snapshot,
    ) -> FieldState {
        let Snapshot { inputs, state, rate, pace } = snapshot;
        let (ranged, fitted) =
            inputs.split_at(inputs.len() - self.symbols.form.fields.fitted.len());
        let exchanged =
            equations::run(&assembled.exchanged, &equations.variables(inputs, state, rate));
        FieldState {
            ranged: ranged.to_vec(),
            fitted: [fitted, &exchanged].concat(),
            values: self.basis.field(state),
            rates: self.basis.field(rate),
            pace: *pace,
        }
    }

    fn factors_at_each_pace(
        &self,
        operator: &Operator,
        start: &FieldState,
    ) -> Result<Vec<(f64, Factored)>, Ending> {
        let Ranges { span, briefest, .. } = *self.ranges;
        let [slowest, fastest] = [3.0 / span, 1.0 / briefest];
        let wanted = (libm::log(fastest / slowest) / libm::log(BETWEEN_PACES)).round() as usize + 1;
        let count = wanted.min(operator.factors_that_fit());
        let mut factors = Vec::new();
        for at in 0..count {
            let pace = slowest
                * libm::pow(
                    fastest / slowest,
                    if count > 1 { at as f64 / (count - 1) as f64 } else { 0.4 },
                );
            let state = FieldState {
                ranged: start.ranged.clone(),
                fitted: start.fitted.clone(),
                values: start.values.clone(),
                rates: start.rates.clone(),
                pace,
            };
            match operator.factor(&state) {
                // A source that feeds on itself may outweigh a slow pace.
                Err(Ending::Stalled) => {}
                found => factors.push((pace, found?)),
            }
        }
        if factors.is_empty() { Err(Ending::Stalled) } else { Ok(factors) }
    }

    /// What one implicit step of the whole operator would take from each snapshot's fields. Each gets that step's pace.
    fn corrections(
        &self,
        operator: &Operator,
        (assembled, equations): (&Assembled, &Equations),
        factors: &[(f64, Factored)],
        snapshots: &mut [Snapshot],
    ) -> Vec<Vec<f64>> {
        for snapshot in snapshots.iter_mut() {
            let gap = |pace: f64| libm::log(pace / snapshot.pace).abs();
            snapshot.pace = factors
                .iter()
                .map(|it| it.0)
                .min_by(|&a, &b| gap(a).total_cmp(&gap(b)))
                .unwrap_or(0.0);
        }
        snapshots.sort_by(|a, b| a.pace.total_cmp(&b.pace));
        let of_pace = |(pace, factors): &(f64, Factored)| {
            let each = snapshots.iter().filter(|it| it.pace == *pace);
            let residuals = Vec::from_iter(
                each.map(|it| operator.residual(&self.field_state(assembled, equations, it))),
            );
            if residuals.is_empty() { residuals } else { operator.solve(factors, &residuals) }
        };
        factors.iter().flat_map(of_pace).collect()
    }

    /// Makes fields of the corrections, and keeps the corrected snapshots. Returns the largest correction over its field's size: its
    /// root mean square, and a measure between that and its largest value.
    fn take_in(
        &mut self,
        operator: &Operator,
        snapshots: Vec<Snapshot>,
        corrections: Vec<Vec<f64>>,
    ) -> [f64; 2] {
        let (snapshots, corrections): (Vec<_>, Vec<_>) =
            snapshots.into_iter().zip(corrections).filter(|it| norm(&it.1).is_finite()).unzip();
        let mut worst = [if snapshots.is_empty() { f64::INFINITY } else { 0.0 }; 2];
        let first = self.basis.snapshots.len();
        self.basis.snapshots.extend(snapshots);
        for slot in 0..self.basis.slots.iter().take_while(|slot| slot.order.is_none()).count() {
            let unknown = self.basis.slots[slot].unknown.position();
            let mut parts =
                Vec::from_iter(corrections.iter().map(|it| operator.part_of(it, unknown)));
            let extents = Vec::from_iter(parts.iter().map(|part| operator.extent(part, unknown)));
            let size = extents
                .iter()
                .map(|it| it.1.magnitude())
                .fold(self.basis.slots[slot].size(), f64::max)
                .max(f64::MIN_POSITIVE);
            for (mean, span) in extents {
                worst = [
                    worst[0].max(mean / size),
                    worst[1].max((mean * span.magnitude()).sqrt() / size),
                ];
            }
            parts.iter_mut().for_each(|part| drop(self.basis.take_out_of(part)));
            let largest = parts.iter().map(|part| norm(part)).fold(0.0, f64::max);
            let enough = (OF_THE_LARGEST * largest)
                .max(OF_THE_AIM * self.aim * size * self.basis.length(slot));
            while let Some(next) = parts
                .iter()
                .max_by(|a, b| norm(a).total_cmp(&norm(b)))
                .filter(|it| norm(it) > enough)
            {
                let field = self.basis.add(slot, next.clone());
                parts.iter_mut().for_each(|part| {
                    let along = dot(field, part) / dot(field, field);
                    add_scaled(part, -along, field)
                });
            }
        }
        self.work
            .add(20.0 * (corrections.len() * self.basis.fields.len() * operator.weights()) as f64);
        for (at, mut correction) in (first..).zip(corrections) {
            let amounts = self.basis.take_out_of(&mut correction);
            let snapshot = &mut self.basis.snapshots[at];
            snapshot.state = difference(&snapshot.state, &amounts);
            add_scaled(&mut snapshot.rate, -snapshot.pace, &amounts);
        }
        self.basis.snapshots.drain(..self.basis.snapshots.len().saturating_sub(KEPT));
        worst
    }

    /// What the problem observes, lowered.
    pub fn observed(&self) -> Vec<Expr> {
        self.symbols.form.observed.iter().map(|&root| self.symbols.lowered(root)).collect()
    }
}
