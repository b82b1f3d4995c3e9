//! Hyper-reduction by empirical cubature: the integrands that are not linear become loads at a few weighted points.

use std::collections::HashMap;

use hcpinn_algebra::add_scaled;
use hcpinn_problem::expr::Expr;
use rayon::prelude::*;

use super::Assembly;
use crate::cubature;
use crate::dense::{Rows, scaled};
use crate::load_response::LoadResponse;
use crate::reduction::integrands::{Integrands, Term};
use crate::reduction::sums::{Candidate, Sampled, Sums};

/// The cubature may add this share of the aim, with at most so many points.
const OF_THE_AIM: f64 = 0.05;
const MOST_POINTS: usize = 400;

impl Assembly<'_> {
    /// Chooses the points whose loads move each snapshot's states as the whole integrals would. Returns their number.
    pub(super) fn add_sampled(
        &mut self,
        sums: &Sums,
        kinds: &[Integrands],
        liftings: &[Expr],
        aim: f64,
    ) -> usize {
        let (basis, fields) = (self.basis, self.basis.fields.len());
        let candidates = Vec::from_iter(sums.candidates.iter().filter(|candidate| {
            candidate.sampled.iter().flat_map(|it| &it.remainders).any(|&it| it != 0.0)
        }));
        if candidates.is_empty() {
            return 0;
        }
        let factors = self.values(&Vec::from_iter(self.terms.iter().map(|it| it.0)));
        let terms = Vec::from_iter(self.terms.iter().map(|it| &it.1));
        let responses =
            Vec::from_iter(basis.snapshots.iter().zip(factors).map(|(snapshot, factors)| {
                LoadResponse::new(&terms, &factors, snapshot.pace, &basis.blocks(), fields)
            }));
        let column = |candidate: &&Candidate| {
            let of_snapshot = |(at, response): (usize, &LoadResponse)| {
                let mut load = vec![0.0; fields];
                for ((test, _), sampled) in
                    kinds[candidate.kind].sampled.iter().zip(&candidate.sampled)
                {
                    add_scaled(
                        &mut load,
                        sampled.remainders[at],
                        &candidate.terms[test.unknown][test.part][..fields],
                    );
                }
                response.to(&load)
            };
            Vec::from_iter(responses.iter().enumerate().flat_map(of_snapshot))
        };
        let columns: Rows = candidates.par_iter().map(column).collect();
        let whole = |(at, response): (usize, &LoadResponse)| {
            response.to(&Vec::from_iter((0..fields).map(|row| sums.sampled.row(row)[at])))
        };
        let target = Vec::from_iter(responses.iter().enumerate().flat_map(whole));
        let rule = cubature::choose(
            &columns,
            &target,
            OF_THE_AIM * aim * (responses.len() as f64).sqrt(),
            MOST_POINTS,
        );
        for &(at, weight) in &rule {
            self.add_point(candidates[at], &kinds[candidates[at].kind], liftings, weight);
        }
        rule.len()
    }

    /// Adds a load for each sampled integrand at one point, less the part that the fixed matrices hold.
    fn add_point(
        &mut self,
        candidate: &Candidate,
        kind: &Integrands,
        liftings: &[Expr],
        weight: f64,
    ) {
        let (graph, fields, point) =
            (self.symbols.graph, self.basis.fields.len(), self.loads.len());
        let mut term = |term: Term| {
            let values = &candidate.terms[term.unknown][term.part];
            let lifted = liftings.iter().zip(&values[fields..]).filter(|_| !term.is_of_rates);
            graph.add(
                self.reading(&values[..fields], term.is_of_rates),
                graph.sum(lifted.map(|(&it, &gain)| graph.scale(gain, it))),
            )
        };
        let mut known: HashMap<Expr, Expr> =
            kind.terms.iter().map(|&(it, leaf)| (leaf, term(it))).collect();
        let leading = Vec::from_iter(kind.sampled.iter().zip(&candidate.sampled).map(
            |((test, _), &Sampled { slope, .. })| {
                if slope > 0.0 {
                    graph.scale(slope, term(test.leading()))
                } else {
                    graph.constant(0.0)
                }
            },
        ));
        known.extend(
            self.symbols
                .place()
                .into_iter()
                .zip(candidate.place.iter().map(|&it| graph.constant(it))),
        );
        known.extend(kind.numbers.iter().map(|&number| (number, self.resolved(number))));
        for (&(test, integrand), fixed) in kind.sampled.iter().zip(leading) {
            let factor = graph.sub(
                graph.substitute(integrand, |leaf| known.get(&graph.leaf(leaf)).copied()),
                fixed,
            );
            let weights = scaled(&candidate.terms[test.unknown][test.part][..fields], weight);
            self.add_load(factor, &weights, Some(point));
        }
    }
}
