//! Solves every instance on one system, with one factorisation for those that differ only in their sources.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::between;
use super::newton::{self, Stopping};
use super::residuals::{Solved, imbalance};
use crate::least_squares::discretisation::{Case, Context, Interpolant, Past, System};
use crate::policy::newton::RESTART_FACTORISATIONS;
use crate::refinement::{Slab, Solution};
use crate::weights::{Sizes, Weights};
use crate::work::Ending;

/// Systems up to this many entries are factored side by side. Each holds its factors meanwhile.
const SMALL_FACTORS: usize = 1_000_000;

/// Each starts from its guess, and goes on from the `earlier` slabs. After an interrupt, some are missing.
pub fn solve_instances(
    context: Context,
    system: &System,
    earlier: &[Slab],
    least_sizes: &Sizes,
    stopping: Stopping,
    guess: impl Fn(usize) -> Weights + Sync,
) -> Vec<Solved> {
    let Context { basis, instances, watcher, .. } = context;
    let case = |index: usize| {
        let instance = &instances[index];
        let start = earlier
            .last()
            .map(|before| Interpolant::of(before, basis, index).start_of(system, instance));
        let past = Past::new(system, earlier, index, instance);
        Case { start: start.unwrap_or_default(), past, ..Case::alone(instance, least_sizes) }
    };
    let solve_group = |group: &Vec<usize>| {
        if watcher.is_interrupted() {
            return Vec::new();
        }
        let (first, factors) = newton::solve(system, &case(group[0]), guess(group[0]), stopping);
        let again = |&index: &usize| {
            let case = case(index);
            let shared = factors
                .as_ref()
                .and_then(|at| newton::solve_with(system, &case, guess(index), at, first.gain));
            shared.unwrap_or_else(|| newton::solve(system, &case, guess(index), stopping).0)
        };
        let others: Vec<_> =
            group[1..].par_iter().filter(|_| !watcher.is_interrupted()).map(again).collect();
        let mut all = Vec::from_iter(group.iter().copied().zip([first].into_iter().chain(others)));
        all.iter_mut()
            .for_each(|(index, solved)| between::examine(system, &instances[*index], solved));
        all
    };
    let groups = alike_but_for_sources(context);
    let together = if system.front.entries > SMALL_FACTORS { groups.len() } else { 1 };
    let mut all: Vec<_> =
        groups.par_iter().with_min_len(together).flat_map_iter(solve_group).collect();
    all.sort_by_key(|&(index, _)| index);
    all.into_iter().map(|(_, solved)| solved).collect()
}

fn alike_but_for_sources(context: Context) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (index, instance) in context.instances.iter().enumerate() {
        let values = instance.ranged.iter().zip(&context.statement.superposes);
        let others = values.filter(|(_, is_a_source)| !**is_a_source).map(|(value, _)| value);
        let key = Vec::from_iter(others.chain(&instance.fitted).map(|value| value.to_bits()));
        groups.entry(key).or_default().push(index);
    }
    groups.into_values().collect()
}

/// The same slabs, solved again for the context's instances.
pub fn on_same_tiles(context: Context, solution: &Solution) -> Result<Solution, Ending> {
    let stopping = Stopping { most_factorisations: RESTART_FACTORISATIONS, finds_gain: false };
    let mut again = Solution::of(Vec::new());
    for slab in &solution.slabs {
        let system = System::new(context, &slab.layout, slab.start)?;
        let earlier = slab.predecessors(&again.slabs);
        let guess = |instance: usize| slab.weights[instance].clone();
        let all = solve_instances(context, &system, earlier, &slab.least_sizes, stopping, guess);
        context.check()?;
        again.imbalance += imbalance(&all);
        all.iter().all(|solved| solved.has_settled).then_some(()).ok_or(Ending::Stalled)?;
        again.slabs.push(Slab {
            weights: all.into_iter().map(|solved| solved.weights).collect(),
            ..slab.clone()
        });
    }
    Ok(again)
}
