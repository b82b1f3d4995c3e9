//! Solves designs until polynomials in the ranges predict others that they were not made from.

use std::f64::consts::PI;

use hcpinn_algebra::random::Random;
use hcpinn_model::designs::{Interpolant, Interpolants};
use hcpinn_problem::{Designs, Problem};
use rayon::prelude::*;

use super::errors::Extent;
use super::goals::{Goals, ROUGH_AT_ONCE};
use super::samples::{Failure, Fidelity, Findings, Sample, Sampler};
use super::{crossings, sparse};
use crate::Observer;

/// The designs start again with finer solves at most so often.
const MOST_RESTARTS: usize = 2;
/// Shared elements may move a term by this share of its goal, or by so many times its solves' error.
const BY_SHARING: [f64; 2] = [0.1, 2.0];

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
        for _ in (0..MOST_RESTARTS).filter(|_| solved.is_ok()) {
            let (extents, mut again) = (sampled.extents(), empty());
            let Some(mut finer) = goals.finer(&fidelity, &extents) else { break };
            let is_solved = again.take_the_first_round(sampler, goals, &mut finer).is_ok();
            if !(is_solved && goals.has_gained(&extents, &again.extents())) {
                break;
            }
            (sampled, fidelity) = (again, finer);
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
        goals: &Goals,
        fidelity: &mut Fidelity,
    ) -> Result<(), Failure> {
        let (effort, ranges) = (goals.effort, sampler.designs.ranges.len());
        let held_out = held_out_places(sampler, effort.held_out + ranges);
        sampler.add(&mut self.samples, &held_out, (fidelity, effort.at_once))?;
        let orders = on_the_axes(ranges);
        let nodes = nodes_of(sampler, &orders);
        let (middle, template) = sampler.alone(&nodes[0], fidelity)?;
        self.samples.push(middle);
        fidelity.template = template;
        // With rough solves, only the few on the axes would share these elements, which is not worth a trial.
        if goals.rough(ranges).is_none() && !self.suits_the_held_out(sampler, goals, fidelity) {
            fidelity.template = None;
        }
        let solved = sampler.add(&mut self.samples, &nodes[1..], (fidelity, effort.at_once));
        let known = self.samples.len() - held_out.len();
        self.interpolants.orders.extend(orders.into_iter().take(known));
        solved
    }

    /// Whether the designs so far give the same terms on a fidelity's template. An output may need detail that the middle lacks.
    fn suits_the_held_out(&self, sampler: Sampler, goals: &Goals, fidelity: &Fidelity) -> bool {
        let allowed = |(term, extent): (usize, &Extent)| {
            let [of_the_goal, of_the_solves] = BY_SHARING;
            (of_the_goal * goals.of_term(term, extent.scale()))
                .max(of_the_solves * extent.of_solves)
        };
        let allowed = Vec::from_iter(self.extents().iter().enumerate().map(allowed));
        let is_moved = |alone: &Sample| {
            sampler.on_the_template(&alone.place, fidelity).is_some_and(|shared| {
                let each = shared.terms.iter().zip(&alone.terms).zip(&allowed);
                each.into_iter().any(|((shared, alone), &allowed)| (shared - alone).abs() > allowed)
            })
        };
        let (_middle, held_out) = self.samples.split_last().expect("the middle has been solved");
        !held_out.chunks(goals.effort.at_once).any(|some| some.par_iter().any(is_moved))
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
                let nodes = nodes_of(sampler, &self.interpolants.orders);
                let (middle, template) = sampler.alone(&nodes[0], &rough)?;
                let mut again = vec![middle];
                (rough.template, at_once) = (template, ROUGH_AT_ONCE * at_once);
                sampler.add(&mut again, &nodes[1..], (&rough, at_once))?;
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
}
