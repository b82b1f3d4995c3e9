//! Solves designs until polynomials in the ranges predict others that they were not made from.

use std::f64::consts::PI;

use hcpinn_algebra::random::Random;
use hcpinn_model::designs::{Interpolant, Interpolants};
use hcpinn_model::error_scale;
use hcpinn_problem::expr::Interval;
use hcpinn_problem::{Designs, Problem};

use super::goals::{Goals, ROUGH_AT_ONCE};
use super::samples::{Failure, Fidelity, Findings, Sample, Sampler};
use super::{crossings, sparse};
use crate::Observer;

/// The error is taken to be this many times what is seen of it, and that many more for each range: a few designs see less of more corners.
const MARGIN: [f64; 2] = [2.5, 0.4];
/// A term is a constant if it varies by less than so many times its solves' error. One that varies by little more is
/// not useless for that, so its errors count against that many times as much, up to its size.
const BY_ITS_ERROR: f64 = 4.0;
const NEARLY_CONSTANT: f64 = 200.0;
/// A rougher polynomial has this share of the designs. The two are compared at so many places.
const ROUGHER: f64 = 0.7;
const COMPARED: usize = 400;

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
        let mut column = Vec::from_iter(
            (0..count)
                .map(|at| libm::cos(PI * (at as f64 + 0.5 + random.within(0.4)) / count as f64)),
        );
        random.shuffle(&mut column);
        column
    }));
    // With one range, its ends are nodes.
    let is_a_corner = |at: usize| ranges > 1 && at.is_multiple_of(3);
    (0..count)
        .map(|at| {
            columns
                .iter()
                .map(|column| if is_a_corner(at) { column[at].signum() } else { column[at] })
                .collect()
        })
        .collect()
}

/// The orders of the middle, and of the ends of each range.
fn on_the_axes(ranges: usize) -> Vec<Vec<usize>> {
    let on_an_axis = |at: usize| {
        (0..ranges).map(|along| if along == at % ranges { 1 + at / ranges } else { 0 }).collect()
    };
    [vec![0; ranges]].into_iter().chain((0..2 * ranges).map(on_an_axis)).collect()
}

fn nodes_of(sampler: Sampler, orders: &[Vec<usize>]) -> Vec<Vec<f64>> {
    orders.iter().map(|orders| sparse::node_of(sampler.basis, orders)).collect()
}

/// So many, and more wherever an edge passes another edge or a probe.
fn held_out_places(sampler: Sampler, count: usize) -> Vec<Vec<f64>> {
    let ranges = sampler.designs.ranges.len();
    let mut held_out = places(ranges, count, 0);
    let on_axes = (0..2 * ranges).map(|at| {
        Vec::from_iter((0..ranges).map(|along| f64::from(along == at / 2) * [-1.0, 1.0][at % 2]))
    });
    let ends = Vec::from_iter(on_axes.chain(held_out.iter().take(3 * (ranges - 1)).cloned()));
    let arrangement = |place: &[f64]| {
        let design = sampler.designs.design(&sampler.values_at(place));
        design.map_or(Vec::new(), |it| crossings::arrangement(&it))
    };
    held_out.extend(crossings::places(&ends, &arrangement));
    held_out
}

/// Adds the designs at some nodes, of which the middle is the first. That one gives a fidelity its template.
fn add_from_the_middle(
    sampler: Sampler,
    samples: &mut Vec<Sample>,
    nodes: &[Vec<f64>],
    (fidelity, at_once): (&mut Fidelity, usize),
) -> Result<(), Failure> {
    let (middle, template) = sampler.alone(&nodes[0], fidelity)?;
    samples.push(middle);
    fidelity.template = template;
    sampler.add(samples, &nodes[1..], (fidelity, at_once))
}

impl Sampled {
    pub fn of(problem: &Problem, designs: &Designs, observer: &dyn Observer) -> Self {
        let basis = &sparse::basis_for(&designs.ranges);
        let empty = || Self {
            interpolants: Interpolants { terms: vec![None; designs.terms.len()], ..basis.clone() },
            samples: Vec::new(),
            errors: Vec::new(),
            rounds: Vec::new(),
            failure: None,
        };
        let (sampler, goals) = (Sampler { designs, basis, observer }, &Goals::new(problem));
        let (mut sampled, mut fidelity) = (empty(), goals.fine());
        let mut solved = sampled.take_the_first_round(sampler, goals, &mut fidelity);
        let terms = (0..designs.terms.len()).map(|term| sampled.solves_and_span(term));
        let varying = terms.map(|(error, span)| match span.width() > BY_ITS_ERROR * error {
            true => [error, error_scale(span)],
            false => [0.0, 1.0],
        });
        if let Some(mut finer) = goals.finer(&fidelity, varying).filter(|_| solved.is_ok()) {
            let mut again = empty();
            if again.take_the_first_round(sampler, goals, &mut finer).is_ok() {
                (sampled, fidelity) = (again, finer);
            }
        }
        solved = sampled.take_more_rounds(sampler, goals, fidelity, solved);
        sampled.failure = solved.err().and_then(|failure| sampler.explained(failure));
        let highest = sampled.interpolants.orders.iter().flatten().copied().max().unwrap_or(0);
        sampled.interpolants.nodes.truncate(highest + 1);
        sampled
    }

    /// Of the designs that have a verdict.
    pub fn findings(&self) -> impl DoubleEndedIterator<Item = &Findings> {
        self.samples.iter().filter_map(|sample| sample.findings.as_ref())
    }

    /// The largest of the terms that have values, each over its scale.
    pub fn error(&self) -> f64 {
        let terms = self.errors.iter().zip(&self.interpolants.terms).filter(|it| it.1.is_some());
        terms.map(|([error, scale], _)| error / scale).fold(0.0, f64::max)
    }

    /// The held-out designs, and those on the axes. The first each have elements of their own, so they also show the error of
    /// those that the others share.
    fn take_the_first_round(
        &mut self,
        sampler: Sampler,
        Goals { effort, .. }: &Goals,
        fidelity: &mut Fidelity,
    ) -> Result<(), Failure> {
        let ranges = sampler.designs.ranges.len();
        let held_out = held_out_places(sampler, effort.held_out + ranges);
        sampler.add(&mut self.samples, &held_out, (fidelity, effort.at_once))?;
        let orders = on_the_axes(ranges);
        let nodes = nodes_of(sampler, &orders);
        let solved =
            add_from_the_middle(sampler, &mut self.samples, &nodes, (fidelity, effort.at_once));
        self.interpolants
            .orders
            .extend(orders.into_iter().take(self.samples.len() - held_out.len()));
        solved
    }

    /// Interpolates what has been `solved`, and adds designs while that is sound and too rough.
    fn take_more_rounds(
        &mut self,
        sampler: Sampler,
        goals: &Goals,
        mut fidelity: Fidelity,
        mut solved: Result<(), Failure>,
    ) -> Result<(), Failure> {
        let (effort, ranges) = (goals.effort, sampler.designs.ranges.len());
        let most =
            (effort.most_designs * goals.problem.training.budget.effort) as usize + 3 * ranges;
        let held_out = self.samples.len() - self.interpolants.orders.len();
        let (mut at_once, mut corrections) = (effort.at_once, Vec::new());
        while !self.interpolants.orders.is_empty() {
            let (changes, excess) = self.interpolate(held_out, goals);
            self.rounds.push((self.samples.len(), self.error()));
            let known = self.interpolants.orders.len();
            let batch = (known / 6).max(4).min(most.saturating_sub(known));
            let next =
                sparse::next_orders(&self.interpolants, &changes, [batch - batch / 4, batch / 4]);
            if solved.is_err() || excess <= 1.0 || next.is_empty() {
                break;
            }
            if let Some(mut rough) = goals.rough(ranges).filter(|_| !fidelity.is_rough) {
                let (mut again, nodes) = (Vec::new(), nodes_of(sampler, &self.interpolants.orders));
                at_once *= ROUGH_AT_ONCE;
                add_from_the_middle(sampler, &mut again, &nodes, (&mut rough, at_once))?;
                (fidelity, corrections) =
                    (rough, self.corrections(&self.samples[held_out..], &again));
            }
            let first = self.samples.len();
            solved =
                sampler.add(&mut self.samples, &nodes_of(sampler, &next), (&fidelity, at_once));
            for sample in &mut self.samples[first..] {
                let products = sparse::products(&self.interpolants, &sample.place);
                for (term, correction) in sample.terms.iter_mut().zip(&corrections) {
                    *term += sparse::value(correction, &products[..=2 * ranges]);
                }
            }
            self.interpolants.orders.extend(next.into_iter().take(self.samples.len() - first));
        }
        solved
    }

    /// The largest error that a solve has stated for a term, and the values that it takes.
    fn solves_and_span(&self, term: usize) -> (f64, Interval) {
        let errors = self.findings().map(|it| it.errors_of_terms[term]);
        (errors.fold(0.0, f64::max), Interval::of(self.samples.iter().map(|it| it.terms[term])))
    }

    /// For each term: what fine solves add to rough ones of the first designs, as a polynomial.
    fn corrections(&self, fine: &[Sample], rough: &[Sample]) -> Vec<Interpolant> {
        let at_nodes =
            Vec::from_iter(fine.iter().map(|it| sparse::products(&self.interpolants, &it.place)));
        let of_term = |term: usize| {
            let each =
                fine.iter().zip(rough).map(|(fine, rough)| fine.terms[term] - rough.terms[term]);
            sparse::interpolants(&at_nodes, &Vec::from_iter(each)).swap_remove(0)
        };
        (0..self.interpolants.terms.len()).map(of_term).collect()
    }

    /// Returns the largest relative change that each product makes, and the largest ratio of a term's error to what is wanted of it.
    fn interpolate(&mut self, held_out: usize, goals: &Goals) -> (Vec<f64>, f64) {
        let (basis, ranges) =
            (&self.interpolants.clone(), self.interpolants.is_logarithmic.len() as f64);
        let at_samples =
            Vec::from_iter(self.samples.iter().map(|it| sparse::products(basis, &it.place)));
        let elsewhere = Vec::from_iter(
            places(basis.is_logarithmic.len(), COMPARED, 1)
                .iter()
                .map(|it| sparse::products(basis, it)),
        );
        let (all, fewer) =
            (basis.orders.len(), (ROUGHER * basis.orders.len() as f64).ceil() as usize);
        let (mut changes, mut excess) = (vec![0.0_f64; all], 0.0_f64);
        self.errors.clear();
        for term in 0..basis.terms.len() {
            let values = Vec::from_iter(self.samples.iter().map(|it| it.terms[term]));
            let (of_solves, span) = self.solves_and_span(term);
            let scale = if span.width() > BY_ITS_ERROR * of_solves {
                error_scale(span).max(span.magnitude().min(NEARLY_CONSTANT * of_solves))
            } else {
                span.magnitude().max(1e6 * of_solves).max(f64::MIN_POSITIVE)
            };
            // What spans a wide ratio is wanted to the same digits where it is small.
            let is_wide = span.low * span.high > 0.0 && span.width() > span.magnitude() / 2.0;
            let error = |found: &Interpolant, is_relative: bool| {
                let gap = |value: f64, other: f64| {
                    (value - other).abs()
                        * if is_relative { (scale / other.abs()).max(1.0) } else { 1.0 }
                };
                let miss = |count: usize| {
                    let each = at_samples.iter().zip(&values).take(held_out);
                    each.map(|(products, &value)| {
                        gap(sparse::value(found, &products[..count]), value)
                    })
                    .fold(0.0, f64::max)
                };
                let each = elsewhere.iter().map(|products| {
                    gap(sparse::value(found, &products[..fewer]), sparse::value(found, products))
                });
                (MARGIN[0] + MARGIN[1] * ranges)
                    * miss(all).max((miss(all) / miss(fewer)).min(1.0) * each.fold(0.0, f64::max))
            };
            let candidates = sparse::interpolants(&at_samples[held_out..], &values[held_out..])
                .into_iter()
                .map(|found| (error(&found, is_wide), found));
            let best = candidates
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .filter(|_| values.iter().all(|value| value.is_finite()));
            if let Some((error, Interpolant { sign, amounts })) = &best {
                let unit = if *sign == 0.0 { 1.0 } else { span.magnitude() } / scale;
                changes
                    .iter_mut()
                    .zip(amounts)
                    .for_each(|(change, amount)| *change = change.max(unit * amount.abs()));
                excess = excess.max(
                    error
                        / (goals.of_term(term, scale) - of_solves)
                            .max(of_solves + 1e-13 * span.magnitude()),
                );
            }
            self.errors.push([
                best.as_ref().map_or(f64::INFINITY, |best| error(&best.1, false) + of_solves),
                scale,
            ]);
            self.interpolants.terms[term] = best.map(|best| best.1);
        }
        (changes, excess)
    }
}
