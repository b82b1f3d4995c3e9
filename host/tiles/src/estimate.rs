//! Estimates a pass's error, by solving again on its tiles with more neurons and at other points.
//!
//! Each slab of that second solution starts from its own last one, so the difference carries the
//! earlier errors forward as the equation does.

use hcpinn_algebra::add_scaled;
use hcpinn_model::tiled::Tiled;
use hcpinn_problem::ids::{Each, Id, UnknownId};
use hcpinn_problem::sampling;

use crate::basis::Basis;
use crate::elsewhere::Past;
use crate::instances::Instances;
use crate::layout::{Layout, share};
use crate::pass::{Context, Ending, Pass, Slab};
use crate::relations::Instance;
use crate::rows::{Sizes, worse};
use crate::system::{Case, System};
use crate::transfer::Source;
use crate::{modes, newton};

/// How many sets of values of the ranged parameters are tried, for each of them; and for one that the solution is linear in.
const TRIED_PER_RANGE: usize = 8;
const TRIED_PER_SOURCE: usize = 2;
/// An unknown that stays this far under the size that it is solved at is zero, and its error counts against that size.
const NEGLIGIBLE: f64 = 1e-3;
/// The share of what even the second solution leaves of its rows that counts as error.
const UNMET: f64 = 0.1;
const MOST_FACTORISATIONS: usize = 5;

#[derive(Clone)]
pub struct Estimate {
    /// Relative, in the L2 norm, for the worst unknown.
    pub error: f64,
    /// The largest error over the largest value.
    pub largest_error: f64,
    /// The residual on the second solution's points, over the size of the equations' terms.
    pub residual: f64,
    /// The largest mismatch across a join, beside the unknowns' sizes.
    pub join_error: f64,
    /// What each unknown's error is measured against.
    pub sizes: Sizes,
    /// Those errors, as root mean squares.
    pub errors: Sizes,
    /// The gain of the second solution's system.
    pub gain: f64,
    /// The middle of the patch that meets its rows worst.
    pub worst_place: Vec<f64>,
    /// For each slab, the time at which it starts and its own relative error.
    pub by_time: Vec<(f64, f64)>,
    /// For each ranged parameter, the size of the weights of each of its functions.
    pub spectra: Vec<Vec<f64>>,
    /// Each mode's own relative error.
    pub by_mode: Vec<f64>,
    /// The second solution, with its eigenvalues, if outputs or those are to be checked against it. It has no ranges.
    pub second: Vec<Tiled>,
    pub eigenvalues: Vec<f64>,
}

/// The sums that an unknown's error is made of.
#[derive(Clone, Copy, Default)]
struct Totals {
    difference: f64,
    norm: f64,
    size: f64,
    largest_difference: f64,
    largest_value: f64,
}

/// `context` is the pass's own.
pub fn estimate(
    context: Context,
    finer: &Basis,
    instances: &Instances,
    pass: &Pass,
) -> Result<Estimate, Ending> {
    let Context { statement, basis, .. } = context;
    let domain = &statement.domain;
    let ranges = instances.lines.len();
    let tries = |&is_linear: &bool| if is_linear { TRIED_PER_SOURCE } else { TRIED_PER_RANGE };
    let points =
        sampling::held_out(domain, statement.superposes.iter().map(tries).sum::<usize>().max(1));
    let at_point = |point: &[f64]| Instance {
        ranged: point[domain.coordinates()..].to_vec(),
        ..instances.all[0].clone()
    };
    let tried = match statement.modes {
        Some(_) => Vec::from_iter(pass.eigenvalues.iter().copied().map(modes::instance)),
        None => points.iter().map(at_point).collect(),
    };
    let is_kept = ranges == 0 && (statement.has_outputs || statement.modes.is_some());
    let second = Context {
        basis: finer,
        instances: &tried,
        most_work: f64::INFINITY,
        tolerance: context.tolerance / 10.0,
        ..context
    };
    let whole = statement.bounds();

    let mut totals: Each<UnknownId, Totals> =
        UnknownId::all(statement.unknowns).map(|_| Totals::default()).collect();
    let mut found = Estimate {
        error: 0.0,
        largest_error: 0.0,
        residual: 0.0,
        join_error: 0.0,
        sizes: Sizes::default(),
        errors: Sizes::default(),
        gain: 0.0,
        worst_place: Vec::new(),
        by_time: Vec::new(),
        spectra: Vec::new(),
        by_mode: Vec::new(),
        second: Vec::new(),
        eigenvalues: Vec::new(),
    };
    let mut terms = 0.0;
    let mut unmet = 0.0;
    let mut worst = -1.0;
    let mut volume = 0.0;
    let mut slabs: Vec<Slab> = Vec::new();
    for slab in &pass.slabs {
        second.check()?;
        let layout = pass.testing_mesh.as_ref().map_or_else(
            || slab.layout.clone(),
            |mesh| Layout::new(&statement.geometry, mesh.clone(), slab.layout.bounds.clone()),
        );
        let mut system = System::new(second, &layout, slab.start).ok_or(Ending::Stalled)?;
        system.is_check = true;
        let first = Vec::from_iter(tried.iter().enumerate().map(|(index, own)| {
            let between =
                statement.modes.is_none().then(|| instances.between(&own.ranged, &slab.weights));
            let weights = between.as_ref().unwrap_or_else(|| &slab.weights[index]);
            Source { layout: &slab.layout, basis, weights }.onto_system(&system)
        }));
        let effort = second.effort(MOST_FACTORISATIONS, slab.start.is_none());
        let earlier = slab.way_in(&slabs);
        let solved = match &statement.modes {
            None => second
                .solve(&system, earlier, &slab.least_sizes, effort, |index| first[index].clone()),
            Some(outline) => {
                let modes = modes::solve(second, outline, &system, &first, &pass.eigenvalues, true);
                second.check()?;
                found.eigenvalues = modes.eigenvalues;
                modes.solved
            }
        };
        let part = share(&slab.layout.bounds, &whole) / tried.len() as f64;
        let mut own_error = 0.0;
        for (index, (mut difference, solved)) in first.into_iter().zip(&solved).enumerate() {
            let instance = &tried[index];
            let case = Case {
                past: Past::new(&system, earlier, index, instance),
                ..Case::alone(instance, &slab.least_sizes)
            };
            let held_out =
                newton::fits(&system, &case, &system.evaluate(&case, &difference), &solved.sizes);
            let values = system.measures(&difference);
            difference
                .iter_mut()
                .zip(&solved.weights)
                .for_each(|(own, second)| add_scaled(own, -1.0, second));
            let mut local = totals.map(|_| 0.0);
            for (patch, differences) in system.measures(&difference).into_iter().enumerate() {
                let root = (part * system.volume(patch)).sqrt();
                volume += root * root;
                for (unknown, (difference, value)) in
                    totals.ids().zip(differences.into_iter().zip(&values[patch]))
                {
                    let own = &mut totals[unknown];
                    own.difference = libm::hypot(own.difference, root * difference[0]);
                    own.norm = libm::hypot(own.norm, root * value[0]);
                    own.size = libm::hypot(own.size, root * solved.sizes[unknown]);
                    own.largest_difference = worse(own.largest_difference, difference[1]);
                    own.largest_value = own.largest_value.max(value[1]);
                    local[unknown] = libm::hypot(
                        local[unknown],
                        system.volume(patch).sqrt() * difference[0] / solved.sizes[unknown],
                    );
                }
                found.residual = libm::hypot(
                    found.residual,
                    root * held_out[patch].inside / held_out[patch].zoom,
                );
                terms = libm::hypot(terms, root * held_out[patch].terms / held_out[patch].zoom);
                found.join_error =
                    found.join_error.max(held_out[patch].between_patches / held_out[patch].zoom);
                // Conditions that cannot all hold leave a mismatch in both solutions, which may hide in a thin tile.
                let bounds = &layout.patches()[patch].bounds;
                let thinnest = bounds
                    .iter()
                    .zip(&whole)
                    .map(|(own, whole)| own.width() / whole.width())
                    .fold(1.0, f64::min);
                let left = solved.fits[patch].mismatch / solved.fits[patch].zoom * root * root
                    / if statement.evolution.is_some() { 1.0 } else { thinnest };
                unmet += worse(0.0, left);
                if worse(0.0, left) > worst {
                    worst = worse(0.0, left);
                    found.worst_place = bounds
                        .iter()
                        .map(|span| span.low + span.width() / 2.0)
                        .chain(instance.ranged.iter().copied())
                        .collect();
                }
            }
            own_error = local.iter().copied().fold(own_error, worse);
            found.by_mode.extend(statement.modes.map(|_| local.iter().copied().fold(0.0, worse)));
            found.gain = found.gain.max(solved.gain);
        }
        found.by_time.extend(
            statement
                .evolution
                .map(|own| (slab.start.map_or(own.origin, |start| start.1), own_error)),
        );
        // Else only the last is needed, to go on from.
        let is_whole = is_kept || statement.is_nonlocal();
        if !is_whole {
            slabs.clear();
        }
        slabs.push(Slab {
            weights: solved.into_iter().map(|own| own.weights).collect(),
            layout: layout.clone(),
            start: slab.start.filter(|_| is_whole),
            least_sizes: Sizes::default(),
        });
    }
    // An interrupt leaves integrals unfinished.
    if statement.is_nonlocal() {
        second.check()?;
    }
    if is_kept {
        found.second = Pass::of(slabs).to_tiled(statement, finer, instances);
    }

    let against = totals.map(|own| {
        if own.norm > NEGLIGIBLE * own.size || totals.len() == 1 { own.norm } else { own.size }
    });
    let over = |error: f64, size: f64| if error == 0.0 { 0.0 } else { error / size };
    let floor = UNMET * unmet + f64::EPSILON / 2.0;
    found.error = totals
        .iter()
        .zip(&against)
        .map(|(own, &size)| over(own.difference, size))
        .chain(found.by_mode.iter().copied())
        .fold(0.0, worse)
        + floor;
    found.largest_error = totals
        .iter()
        .zip(&against)
        .map(|(own, &size)| {
            over(own.largest_difference, own.largest_value.max(size / volume.sqrt()))
        })
        .fold(0.0, worse)
        + floor;
    found.residual /= terms.max(1e-3 * volume.sqrt());
    found.sizes = against.map(|size| size / volume.sqrt());
    found.errors = totals.map(|own| own.difference / volume.sqrt());
    found.spectra = spectra(context, instances, pass, &found.sizes);
    Ok(found)
}

fn spectra(context: Context, instances: &Instances, pass: &Pass, sizes: &Sizes) -> Vec<Vec<f64>> {
    let mut spectra =
        Vec::from_iter(instances.lines.iter().map(|line| vec![0.0; line.nodes.len()]));
    let functions = context.basis.functions();
    for slab in pass.slabs.iter().filter(|_| !instances.lines.is_empty()) {
        let has_whole =
            slab.layout.tiles.iter().any(|tile| !tile.is_cut && !tile.patches.is_empty());
        for (patch, own) in slab
            .layout
            .patches()
            .iter()
            .enumerate()
            .filter(|found| !(has_whole && slab.layout.tile_of(found.0).is_cut))
        {
            let root = share(&own.bounds, &context.statement.bounds()).sqrt();
            for (unknown, size) in sizes.entries().filter(|found| *found.1 > 0.0) {
                let by_instance = Vec::from_iter(
                    slab.weights
                        .iter()
                        .flat_map(|own| &own[patch][unknown.position() * functions..][..functions])
                        .copied(),
                );
                instances.add_spectra(&by_instance, root / size, &mut spectra);
            }
        }
    }
    for (spectrum, &is_linear) in spectra.iter_mut().zip(&context.statement.superposes) {
        // A straight line leaves nothing out.
        spectrum
            .iter_mut()
            .for_each(|square| *square = if is_linear { 0.0 } else { square.sqrt() });
    }
    spectra
}
