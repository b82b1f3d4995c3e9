//! Estimates a pass's error, by solving again on its tiles at a higher degree and at other points.
//!
//! Each slab of that second solution starts from the second solution's last, so the difference carries
//! the earlier errors forward as the equation does. What both could step over or leak is added.

mod comparison;
mod spectra;

use hcpinn_problem::sampling;

use super::discretisation::{Basis, Case, Context, Interpolant, Past, System};
use super::modes;
use super::solving::{Stopping, imbalance, solve_instances};
use crate::geometry::{Mesh, share};
use crate::policy::newton::ESTIMATE_FACTORISATIONS;
use crate::policy::{budget, estimate as policy};
use crate::ranges::{Instance, Instances};
use crate::refinement::{Estimate, Slab, Solution};
use crate::statement::Statement;
use crate::weights::{Sizes, Weights, worse};
use crate::work::Ending;
use comparison::Comparison;

/// `context` is that of the pass.
pub fn estimate(
    context: Context,
    finer: &Basis,
    instances: &Instances,
    first: &Solution,
) -> Result<Estimate, Ending> {
    let statement = context.statement;
    let tried = match statement.modes {
        Some(_) => first.eigenvalues.iter().copied().map(Instance::of_eigenvalue).collect(),
        None => held_out(statement, instances),
    };
    let mut second = SecondSolution {
        context: Context {
            basis: finer,
            instances: &tried,
            most_work: f64::INFINITY,
            most_bytes: budget::most_bytes(statement.budget.bytes),
            tolerance: context.tolerance / 10.0,
            ..context
        },
        first,
        first_basis: context.basis,
        first_instances: instances,
        is_kept: instances.ranges.is_empty()
            && (statement.has_outputs || statement.modes.is_some()),
        slabs: Vec::new(),
        comparison: Comparison::new(statement.unknowns),
    };
    second.comparison.found.imbalance = first.imbalance;
    let mut mesh = first.estimate_mesh.clone();
    if let Some((mesh, probed)) = mesh.as_mut().zip(first.probe_mesh.as_ref()) {
        mesh.overlay(&statement.bounds(), probed);
    }
    first.slabs.iter().try_for_each(|slab| second.add(slab, mesh.as_ref()))?;
    // An interrupt leaves integrals unfinished.
    if statement.is_nonlocal() {
        second.context.check()?;
    }
    let mut found = second.comparison.conclude();
    found.is_unbalanced =
        policy::is_unbalanced(found.leak, found.error, statement.has_point_condition);
    let has_stalled = first.ending == Ending::Stalled && statement.modes.is_none();
    found.widen(policy::shared_error(found.leak, found.error, has_stalled));
    if second.is_kept {
        found.second = Solution::of(second.slabs).to_tiled(statement, &finer.degrees, instances);
    }
    found.add_spectra(spectra::spectra(context, instances, first, &found.sizes));
    Ok(found)
}

/// Values of the ranged parameters that no pass solves for.
fn held_out(statement: &Statement, instances: &Instances) -> Vec<Instance> {
    let domain = &statement.domain;
    let count: usize = statement.superposes.iter().copied().map(policy::held_out_values).sum();
    let fitted = &instances.all[0].fitted;
    let at = |point: &[f64]| Instance::new(point[domain.coordinates()..].to_vec(), fitted.clone());
    sampling::held_out(domain, count.max(1)).iter().map(at).collect()
}

struct SecondSolution<'a> {
    context: Context<'a>,
    first: &'a Solution,
    first_basis: &'a Basis,
    first_instances: &'a Instances,
    /// Whether outputs or eigenvalues will be checked against it.
    is_kept: bool,
    slabs: Vec<Slab>,
    comparison: Comparison,
}

impl SecondSolution<'_> {
    /// Solves the next slab and compares it, on the finer mesh if that fits in the memory.
    fn add(&mut self, slab: &Slab, finer: Option<&Mesh>) -> Result<(), Ending> {
        let context @ Context { statement, instances, .. } = self.context;
        context.check()?;
        let finer = finer.map(|mesh| slab.layout.remeshed(&statement.geometry, mesh.clone()));
        let mut system = match finer.as_ref().map(|layout| System::new(context, layout, slab.start))
        {
            Some(Ok(system)) => system,
            _ => System::new(context, &slab.layout, slab.start)?,
        };
        system.is_check = true;
        let firsts =
            Vec::from_iter((0..instances.len()).map(|index| self.first_on(&system, slab, index)));
        let earlier = slab.predecessors(&self.slabs);
        let seconds = match &statement.modes {
            None => {
                let stopping = Stopping {
                    most_factorisations: ESTIMATE_FACTORISATIONS,
                    finds_gain: slab.start.is_none(),
                };
                let guess = |index: usize| firsts[index].clone();
                solve_instances(context, &system, earlier, &slab.least_sizes, stopping, guess)
            }
            Some(bounds) => {
                let modes =
                    modes::solve(context, bounds, &system, &firsts, &self.first.eigenvalues);
                self.comparison.found.eigenvalues = modes.eigenvalues;
                modes.solved
            }
        };
        context.check()?;
        self.comparison.found.imbalance += imbalance(&seconds);
        let part = share(&slab.layout.bounds, &statement.bounds()) / instances.len() as f64;
        let mut slab_error = 0.0;
        for (index, (first, second)) in firsts.into_iter().zip(&seconds).enumerate() {
            let past = Past::new(&system, earlier, index, &instances[index]);
            let case = Case { past, ..Case::alone(&instances[index], &slab.least_sizes) };
            let error = self.comparison.add(&system, &case, first, second, part);
            self.comparison.found.by_mode.extend(statement.modes.map(|_| error));
            slab_error = worse(slab_error, error);
        }
        let start = statement.evolution.map(|time| slab.start.map_or(time.origin, |(_, at)| at));
        self.comparison.found.by_time.extend(start.map(|start| (start, slab_error)));
        // Else only the last slab is needed, to go on from.
        let keeps_all = self.is_kept || statement.is_nonlocal();
        if !keeps_all {
            self.slabs.clear();
        }
        self.slabs.push(Slab {
            weights: seconds.into_iter().map(|second| second.weights).collect(),
            layout: system.layout.clone(),
            start: slab.start.filter(|_| keeps_all),
            least_sizes: Sizes::default(),
        });
        Ok(())
    }

    /// The first solution, for one of the second's instances or modes.
    fn first_on(&self, system: &System, slab: &Slab, index: usize) -> Weights {
        let ranged = &self.context.instances[index].ranged;
        let between = system
            .statement
            .modes
            .is_none()
            .then(|| self.first_instances.between(ranged, &slab.weights));
        let weights = between.as_ref().unwrap_or_else(|| &slab.weights[index]);
        Interpolant { layout: &slab.layout, basis: self.first_basis, weights }.onto_system(system)
    }
}
