//! Solves designs until polynomials in the ranges predict others that they were not made from.

use std::f64::consts::PI;

use hcpinn_algebra::random::Random;
use hcpinn_model::designs::{Interpolant, Interpolants};
use hcpinn_model::{Verdict, error_scale};
use hcpinn_problem::expr::Interval;
use hcpinn_problem::{Designs, Problem};
use rayon::prelude::*;

use super::{Quiet, solved, sparse};
use crate::{Measure, Observer};

struct Effort {
    /// The relative error that is aimed at.
    goal: f64,
    /// That of each design, where the usual is not right.
    tolerance: Option<f64>,
    most_designs: f64,
    held_out: usize,
    /// So many are in memory at once.
    at_once: usize,
}

/// By the number of coordinates.
const EFFORTS: [Effort; 3] = [
    Effort { goal: 1e-8, tolerance: None, most_designs: 1000.0, held_out: 16, at_once: 256 },
    Effort { goal: 2e-6, tolerance: Some(5e-7), most_designs: 200.0, held_out: 8, at_once: 16 },
    Effort { goal: 5e-4, tolerance: Some(2e-4), most_designs: 100.0, held_out: 6, at_once: 8 },
];
/// The error is taken to be this many times what is seen of it.
const MARGIN: f64 = 3.0;
/// A rougher polynomial has this share of the designs. The two are compared at so many places.
const ROUGHER: f64 = 0.7;
const COMPARED: usize = 400;

/// What is kept of one design.
pub struct Sample {
    pub place: Vec<f64>,
    pub terms: Vec<Measure>,
    /// Of its fields.
    pub error: f64,
    pub against_exact: Option<f64>,
    pub warnings: Vec<String>,
}

pub struct Sampled {
    pub interpolants: Interpolants,
    /// The designs that were held out, and then those of the products.
    pub samples: Vec<Sample>,
    /// For each term, its absolute error and what that counts against.
    pub errors: Vec<[f64; 2]>,
    /// For each round: the designs so far, and the largest relative error.
    pub rounds: Vec<(usize, f64)>,
    /// Why a design has no solution.
    pub failure: Option<String>,
}

/// They crowd towards the ends of the ranges, where polynomials are worst.
pub fn places(ranges: usize, count: usize, seed: u64) -> Vec<Vec<f64>> {
    let mut random = Random::new(seed);
    let columns = Vec::from_iter((0..ranges).map(|_| {
        let mut column = Vec::from_iter((0..count).map(|at| libm::cos(PI * (at as f64 + 0.5 + random.within(0.4)) / count as f64)));
        random.shuffle(&mut column);
        column
    }));
    // With one range, its ends are nodes.
    let is_a_corner = |at: usize| ranges > 1 && at.is_multiple_of(3);
    (0..count).map(|at| columns.iter().map(|column| if is_a_corner(at) { column[at].signum() } else { column[at] }).collect()).collect()
}

impl Sampled {
    pub fn of(problem: &Problem, designs: &Designs, observer: &dyn Observer) -> Self {
        let (effort, count) = (&EFFORTS[problem.domain.coordinates().min(3) - 1], designs.ranges.len());
        let bounded = |term: usize| {
            let root = problem.scope.expression(&hcpinn_problem::error::Text::standalone("", &Designs::name_of(term))).ok();
            problem.accuracy.iter().filter(move |bound| Some(problem.outputs[bound.0].1) == root).map(|bound| bound.1)
        };
        let goal = |term: usize, scale: f64| bounded(term).fold(problem.training.tolerance.unwrap_or(effort.goal) * scale, f64::min);
        let tolerance = problem.training.tolerance.map(|it| 0.3 * it).or(effort.tolerance.filter(|_| problem.accuracy.is_empty()));
        let most = (effort.most_designs * problem.training.budget.effort) as usize + 3 * count;
        let interpolants = Interpolants { terms: vec![None; designs.terms.len()], ..sparse::basis_for(&designs.ranges) };
        let mut sampled = Self { interpolants, samples: Vec::new(), errors: Vec::new(), rounds: Vec::new(), failure: None };
        let held_out = places(count, effort.held_out + count, 0);
        let solve = |sampled: &mut Self, places: &[Vec<f64>]| {
            for some in places.chunks(effort.at_once) {
                observer.finished(sampled.samples.len(), sampled.samples.len() + some.len());
                let each = some.par_iter().map(|place| sampled.sample(designs, place, tolerance, observer));
                for found in each.collect::<Vec<_>>() {
                    sampled.samples.push(found.map_err(|cause| sampled.failure = cause).ok()?);
                }
            }
            Some(())
        };
        let mut next = vec![vec![0; count]];
        let mut goes_on = solve(&mut sampled, &held_out).is_some();
        while goes_on {
            let nodes = Vec::from_iter(next.iter().map(|orders| sparse::node_of(&sampled.interpolants, orders)));
            goes_on = solve(&mut sampled, &nodes).is_some();
            let basis = &mut sampled.interpolants;
            basis.orders.extend(next);
            basis.orders.truncate(sampled.samples.len() - held_out.len());
            let known = basis.orders.len();
            if known == 0 {
                break;
            }
            let (changes, floors) = sampled.interpolate(held_out.len());
            let misses = |(term, ([error, scale], floor)): (usize, (&[f64; 2], f64))| error.is_finite() && *error > goal(term, *scale).max(floor);
            let is_met = known > 2 * count && !sampled.errors.iter().zip(floors).enumerate().any(misses);
            sampled.rounds.push((sampled.samples.len(), sampled.error()));
            let batch = (known / 6).max(4).min(most.saturating_sub(known));
            let counts = if known <= 2 * count { [0, 2 * count + 1 - known] } else { [batch - batch / 4, batch / 4] };
            next = sparse::next_orders(&sampled.interpolants, &changes, counts);
            goes_on &= !(is_met || next.is_empty() || designs.terms.is_empty());
        }
        let highest = sampled.interpolants.orders.iter().flatten().copied().max().unwrap_or(0);
        sampled.interpolants.nodes.truncate(highest + 1);
        sampled
    }

    /// The largest of the terms that have values, each over its scale.
    pub fn error(&self) -> f64 {
        let terms = self.errors.iter().zip(&self.interpolants.terms).filter(|it| it.1.is_some());
        terms.map(|([error, scale], _)| error / scale).fold(0.0, f64::max)
    }

    pub fn values_at(&self, designs: &Designs, place: &[f64]) -> Vec<f64> {
        designs.ranges.iter().zip(place).enumerate().map(|(at, (axis, &place))| self.interpolants.value_at(at, axis, place)).collect()
    }

    /// Or why it has no solution. An interrupted one has no such cause.
    fn sample(&self, designs: &Designs, place: &[f64], tolerance: Option<f64>, observer: &dyn Observer) -> Result<Sample, Option<String>> {
        let values = self.values_at(designs, place);
        let with_values = |text: &str| {
            let named = designs.terms.iter().enumerate();
            let text = named.fold(text.to_owned(), |text, (at, term)| text.replace(&Designs::name_of(at), term.value.trim()));
            format!("with {}, {text}", designs.describe(&values))
        };
        let mut problem = designs.design_or_limit(&values).map_err(|error| Some(error.brief()))?;
        problem.training.tolerance = tolerance;
        // The others are only there to be named.
        problem.outputs.drain(..problem.outputs.len() - designs.terms.len());
        observer.check().map_err(|_| None)?;
        let solution = solved(&problem, &Quiet(observer)).map_err(|error| Some(with_values(&error.brief())))?;
        let judgement = &solution.judgement;
        if solution.course.was_interrupted {
            return Err(None);
        } else if judgement.verdict == Verdict::Failed {
            return Err(Some(with_values(&format!("the solve failed: {}", judgement.advice.as_deref().unwrap_or_default()))));
        }
        Ok(Sample {
            place: place.to_vec(),
            terms: solution.results.outputs.iter().map(|output| output.1).collect(),
            error: judgement.estimated_error,
            against_exact: judgement.relative_l2_error,
            warnings: solution.warnings().map(with_values).collect(),
        })
    }

    /// Returns the largest relative change that each product makes, and for each term the error that its designs' own errors explain.
    fn interpolate(&mut self, held_out: usize) -> (Vec<f64>, Vec<f64>) {
        let basis = &self.interpolants;
        let at_samples = Vec::from_iter(self.samples.iter().map(|it| sparse::products(basis, &it.place)));
        let elsewhere = Vec::from_iter(places(basis.is_logarithmic.len(), COMPARED, 1).iter().map(|it| sparse::products(basis, it)));
        let (all, fewer) = (basis.orders.len(), (ROUGHER * basis.orders.len() as f64).ceil() as usize);
        let (mut changes, mut floors) = (vec![0.0_f64; all], Vec::new());
        self.errors.clear();
        for term in 0..basis.terms.len() {
            let values = Vec::from_iter(self.samples.iter().map(|it| it.terms[term].value));
            let (span, own) = (Interval::of(values.iter().copied()), self.samples.iter().map(|it| it.terms[term].error).fold(0.0, f64::max));
            // What varies by less than its error is a constant.
            let scale = if span.width() > 4.0 * own { error_scale(span) } else { span.magnitude().max(1e6 * own).max(f64::MIN_POSITIVE) };
            let miss = |found: &Interpolant, count: usize| {
                let each = at_samples.iter().zip(&values).take(held_out);
                each.map(|(products, value)| (sparse::value(found, &products[..count]) - value).abs()).fold(0.0, f64::max)
            };
            let error = |found: &Interpolant| {
                let each = elsewhere.iter().map(|products| (sparse::value(found, products) - sparse::value(found, &products[..fewer])).abs());
                let gain = (miss(found, all) / miss(found, fewer)).min(1.0);
                MARGIN * miss(found, all).max(gain * each.fold(0.0, f64::max)) + own
            };
            let candidates = sparse::interpolants(&at_samples[held_out..], &values[held_out..]).into_iter().map(|found| (error(&found), found));
            let best = candidates.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| values.iter().all(|value| value.is_finite()));
            if let Some((_, Interpolant { sign, amounts })) = &best {
                let unit = if *sign == 0.0 { 1.0 } else { span.magnitude() } / scale;
                changes.iter_mut().zip(amounts).for_each(|(change, amount)| *change = change.max(unit * amount.abs()));
            }
            self.errors.push([best.as_ref().map_or(f64::INFINITY, |best| best.0), scale]);
            floors.push(2.0 * own + 1e-13 * span.magnitude());
            self.interpolants.terms[term] = best.map(|best| best.1);
        }
        (changes, floors)
    }
}
