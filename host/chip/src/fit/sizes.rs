//! Searches the sizes: a few networks grow side by side until one is good enough, and that is then pruned.

use hcpinn_algebra::random::Random;
use rayon::prelude::*;

use super::minimax::{self, Data, Effort};
use super::network::Network;

/// Those that the search starts from. So many are fitted side by side, whatever the threads.
const FIRST_SIZES: [&[usize]; 4] = [&[1], &[2, 1], &[2, 2], &[2, 2, 2]];
const MOST_WEIGHTS: usize = 1200;
/// One that is this many times worse than the best, and no longer tiny, is replaced by a copy of the best.
const BEHIND: (f64, usize) = (3.0, 70);
/// Growing ends when so many rounds have not halved the error.
const IDLE_ROUNDS: usize = 5;
/// Pruning one network ends after so many rounds in vain.
const FAILED_ROUNDS: usize = 2;
const MOST_STARTS: usize = 12;

#[derive(Clone)]
pub struct Tried {
    pub network: Network,
    pub error: f64,
}

pub struct Search<'a> {
    pub pool: &'a Data,
    /// Its `most_work` is what is left.
    pub effort: Effort,
    /// The largest error on the pool, in the chip's tried arithmetic.
    pub measure: &'a (dyn Fn(&Network) -> f64 + Sync),
    pub random: Random,
}

impl Search<'_> {
    /// Those that meet the goal, the cheapest first; or else the best.
    pub fn run(&mut self, is_thorough: bool) -> Vec<Tried> {
        let inputs = self.pool.features.len();
        let line = Network::new(inputs, &[], &mut self.random);
        let mut found = self.fit_all(vec![line], false, 1.0);
        let mut starts = if self.passes(&found[0]) {
            0
        } else if is_thorough {
            MOST_STARTS
        } else {
            1
        };
        let whole = self.effort.most_work;
        while starts > 0 && self.effort.most_work > 0.1 * whole {
            starts -= 1;
            let cheapest = found
                .iter()
                .filter(|tried| self.passes(tried))
                .map(|tried| tried.network.cost())
                .min();
            let first =
                FIRST_SIZES.map(|hidden| Network::new(inputs, hidden, &mut self.random)).into();
            let grown = self.grow(first, cheapest.map_or(usize::MAX, |cost| cost * 3 / 2));
            found.push(grown.clone());
            if !self.passes(&grown) && cheapest.is_none() {
                break;
            } else if self.passes(&grown) && is_thorough {
                found.extend(self.prune(grown));
            }
        }
        found.sort_by(|a, b| a.error.total_cmp(&b.error));
        let passing = found.iter().take_while(|tried| self.passes(tried)).count();
        found.truncate(passing.max(1));
        found.sort_by_key(|tried| tried.network.cost());
        found
    }

    /// Fits it again, and grows it if it must.
    pub fn refit(&mut self, network: &Network, most_cost: usize) -> Tried {
        let grown = network.grown(&mut self.random);
        self.grow(vec![network.clone(), grown], most_cost)
    }

    fn passes(&self, tried: &Tried) -> bool {
        tried.error <= self.effort.goal
    }

    /// Together they may take a `share` of the work that is left.
    pub fn fit_all(&mut self, networks: Vec<Network>, persists: bool, share: f64) -> Vec<Tried> {
        let Self { pool, measure, .. } = *self;
        let effort = Effort {
            most_work: share * self.effort.most_work / networks.len() as f64,
            ..self.effort
        };
        let fit = |network| {
            let (network, work) = minimax::fit(network, pool, effort, persists, |network| {
                measure(network) <= effort.goal
            });
            let in_f64 = pool.errors(&network).into_iter().map(f64::abs).fold(0.0, f64::max);
            let error = if persists || in_f64 <= effort.goal { measure(&network) } else { in_f64 };
            (Tried { error, network }, work)
        };
        let (tried, works): (Vec<_>, Vec<f64>) = networks.into_par_iter().map(fit).unzip();
        self.effort.most_work -= works.iter().sum::<f64>();
        tried
    }

    /// The cheapest of the first that pass, or else the best.
    fn grow(&mut self, mut networks: Vec<Network>, most_cost: usize) -> Tried {
        let whole = self.effort.most_work;
        let mut records: Vec<Tried> = Vec::new();
        loop {
            let mut tried = self.fit_all(networks, false, 0.5);
            if let Some(cheapest) = tried
                .iter()
                .filter(|tried| self.passes(tried))
                .min_by_key(|tried| tried.network.cost())
            {
                return cheapest.clone();
            }
            tried.sort_by(|a, b| a.error.total_cmp(&b.error));
            let best = tried[0].clone();
            records.push(
                records.last().filter(|last| last.error < best.error).unwrap_or(&best).clone(),
            );
            let so_far = &records[records.len() - 1];
            let is_idle = best.network.count() > 2 * BEHIND.1
                && records
                    .iter()
                    .rev()
                    .nth(IDLE_ROUNDS)
                    .is_some_and(|old| old.error < 2.0 * so_far.error);
            if best.network.cost() > most_cost {
                return best;
            } else if is_idle
                || best.network.count() > MOST_WEIGHTS
                || self.effort.most_work < 0.3 * whole
            {
                return self.fit_all(vec![so_far.network.clone()], true, 0.5).swap_remove(0);
            }
            let is_behind = |tried: &Tried| {
                tried.error > BEHIND.0 * best.error && best.network.count() > BEHIND.1
            };
            // A large network takes every thread by itself.
            tried.truncate(if best.network.count() > 4 * BEHIND.1 { 2 } else { FIRST_SIZES.len() });
            networks = tried
                .iter()
                .map(|tried| {
                    if is_behind(tried) { &best } else { tried }.network.grown(&mut self.random)
                })
                .collect();
        }
    }

    /// Each smaller one that passed.
    fn prune(&mut self, mut tried: Tried) -> Vec<Tried> {
        let mut passed = Vec::new();
        loop {
            let data = self.pool.at(&self.pool.enough_for(&tried.network));
            let harm = |network: Network| (hcpinn_algebra::norm(&data.errors(&network)), network);
            let mut choices =
                Vec::from_iter(tried.network.pruned(&data.features).into_iter().map(harm));
            choices.sort_by(|a, b| a.0.total_cmp(&b.0));
            let next = choices.chunks(FIRST_SIZES.len()).take(FAILED_ROUNDS).find_map(|round| {
                let fitted =
                    self.fit_all(round.iter().map(|choice| choice.1.clone()).collect(), false, 0.3);
                fitted
                    .into_iter()
                    .filter(|tried| self.passes(tried))
                    .min_by(|a, b| a.error.total_cmp(&b.error))
            });
            let Some(next) = next else { return passed };
            passed.push(next.clone());
            tried = next;
        }
    }
}
