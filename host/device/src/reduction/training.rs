//! A basis in training on one grid: the courses that its model follows, and the snapshots that are taken from those.

use hcpinn_algebra::norm;
use hcpinn_algebra::random::Random;
use hcpinn_problem::Problem;
use hcpinn_problem::expr::{Expr, Interval};
use hcpinn_problem::points::Points;
use hcpinn_tiles::{FieldState, Operator, Work};

use super::assembly::Assembled;
use super::basis::{Basis, Snapshot};
use super::integrands::{Factors, Integrands};
use super::sums::place_of;
use super::symbols::Symbols;
use crate::courses::{self, Course, Moment, Ranges};
use crate::equations::{self, Equations};

/// The steps in time aim at this share of the aim.
pub const IN_TIME: f64 = 0.1;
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
        work: &'a Work,
        aim: f64,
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
        if let Some(operator) = operator {
            training.read_sites(operator);
        }
        training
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

    /// What the problem observes, lowered.
    pub fn observed(&self) -> Vec<Expr> {
        self.symbols.form.observed.iter().map(|&root| self.symbols.lowered(root)).collect()
    }
}
