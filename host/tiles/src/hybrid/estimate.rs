//! Estimates a pass's error from two rougher solutions: one with each degree one less, and one of an earlier round.
//!
//! The first costs a quarter of a solve, where a higher degree would cost three, and the other is there already.
//! The indicators show how much rougher each is, and so what share of its difference the solution still lacks.
//! They are also the least that the error can be, since by symmetry a degree may add nothing to a tile.

use hcpinn_model::tiled::Patch;

use super::Hybrid;
use super::transfer::degrees;
use crate::policy::hp;
use crate::refinement::{Discretisation, Estimate, Slab, Solution, Task};
use crate::statement::Watched;
use crate::weights::{Spread, worse};
use crate::work::Ending;

pub fn coarser(solution: &Solution) -> Option<&Solution> {
    solution.earlier.first().filter(|earlier| earlier.worst > hp::COARSER * solution.worst)
}

/// What an unknown's largest error counts against.
pub fn largest_scale(Spread { span, size, .. }: &Spread) -> f64 {
    span.error_scale(span.magnitude()).max(*size)
}

/// The worst of some unknowns' errors: in the mean and the largest, each beside what it counts against.
fn relative(errors: &[[f64; 2]], spreads: &[Spread]) -> [f64; 2] {
    let each = errors
        .iter()
        .zip(spreads)
        .map(|([mean, largest], spread)| [mean / spread.size, largest / largest_scale(spread)]);
    each.fold([0.0; 2], |worst, errors| [0, 1].map(|kind| worse(worst[kind], errors[kind])))
}

/// Each eigenvalue, as far off as the rougher solutions or the indicators suggest that it is.
fn doubted_eigenvalues(solution: &Solution, rougher: &[&Solution]) -> Vec<f64> {
    let of_mode = |(mode, &value): (usize, &f64)| {
        let changes = rougher.iter().map(|rougher| {
            let share = hp::share_of_the_difference(solution.worst / rougher.worst);
            share.max(1.0) * (rougher.eigenvalues[mode] - value).abs()
        });
        value + changes.fold(solution.worst * value.abs(), worse)
    };
    solution.eigenvalues.iter().enumerate().map(of_mode).collect()
}

impl Hybrid<'_> {
    /// The relative error that the earlier rounds and the indicators show.
    pub(super) fn error_by_rounds(&self, solution: &Solution) -> f64 {
        let errors = self.errors_from(solution, &Vec::from_iter(coarser(solution)));
        let each = errors
            .iter()
            .zip(&solution.spreads)
            .map(|(errors, spreads)| relative(errors, spreads)[0]);
        each.fold(solution.worst_error(), worse)
    }

    /// For each mode or the one solution: the root mean square of each unknown's error and its largest, as some rougher solutions show them.
    fn errors_from(&self, solution: &Solution, rougher: &[&Solution]) -> Vec<Vec<[f64; 2]>> {
        let mut errors =
            vec![vec![[0.0; 2]; self.statement.unknowns]; solution.eigenvalues.len().max(1)];
        for rougher in rougher {
            let share = hp::share_of_the_difference(solution.worst / rougher.worst);
            let differences = self.differences(solution, rougher).into_iter().flatten().flatten();
            let each = errors.iter_mut().flatten().flatten().zip(differences);
            each.for_each(|(error, difference)| *error = worse(*error, share * difference));
        }
        errors
    }

    /// A patch's middle, by the problem's coordinates as far as those are of space.
    fn place_in(&self, patch: &Patch) -> Vec<f64> {
        let mut place = Vec::from_iter(patch.bounds.iter().map(|span| span.middle()));
        self.whole
            .domain
            .time()
            .filter(|&time| time < place.len())
            .inspect(|&time| place.insert(time, self.span().high));
        place
    }

    pub(super) fn compare_with_rougher_solutions(
        &self,
        task: Task,
        first: &Solution,
    ) -> Result<Estimate, Ending> {
        let second = self.with_lower_degrees(task, first)?;
        let (has_outputs, has_modes) = (self.whole.has_outputs, self.statement.modes.is_some());
        let stored = |solution, is_needed: bool| {
            (is_needed && task.instances.ranges.is_empty())
                .then(|| self.tiled(solution, task.instances))
        };
        Ok(Estimate {
            second: stored(&second, has_outputs || has_modes).unwrap_or_default(),
            coarser: coarser(first).and_then(|it| stored(it, has_outputs && !has_modes)?.pop()),
            ..self.compared(task, first, &second)?
        })
    }

    /// The second solution.
    pub(super) fn with_lower_degrees(
        &self,
        task: Task,
        first: &Solution,
    ) -> Result<Solution, Ending> {
        let has_its_grid = first
            .family
            .as_ref()
            .is_none_or(|it| self.grid_of(it).len() == task.instances.all.len());
        // A pass that solved nothing holds only the guess.
        let is_solved = !first.errors.is_empty() && has_its_grid;
        (is_solved && (first.ending.is_usable() || task.instances.ranges.is_empty()))
            .then_some(())
            .ok_or(first.ending)?;
        let slab @ Slab { layout, .. } = &first.slabs[0];
        // It has been paid for, whatever is left.
        let task = Task { most_work: f64::INFINITY, ..task };
        let lower = Vec::from_iter(degrees(slab).into_iter().map(|degree| degree - 1));
        let aim = first.family.as_ref().map_or(0.0, |family| hp::ROUGHER_IN_TIME * family.aim);
        let second =
            self.solved(&self.system(task, &self.checking_spaces, layout, &lower)?, first, aim)?;
        second.ended_at.is_none().then_some(second).ok_or(Ending::Stalled)
    }

    /// With no stored solutions.
    pub(super) fn compared(
        &self,
        task: Task,
        first: &Solution,
        second: &Solution,
    ) -> Result<Estimate, Ending> {
        let layout = &first.slabs[0].layout;
        let each = first.errors.iter().zip(layout.patches());
        let (_, worst) = each.max_by(|a, b| a.0.error.total_cmp(&b.0.error)).ok_or(first.ending)?;
        let rougher = Vec::from_iter([second].into_iter().chain(coarser(first)));
        let errors = self.errors_from(first, &rougher);
        let relative =
            Vec::from_iter(errors.iter().zip(&first.spreads).map(|(a, b)| relative(a, b)));
        let worst_of = |kind: usize| relative.iter().map(|it| it[kind]).fold(first.worst, worse);
        let (spreads, has_modes) = (&first.spreads[0], self.statement.modes.is_some());
        let has_ranges = !task.instances.ranges.is_empty();
        let in_table = |(watched, span): (&Watched, &_)| match *watched {
            Watched::Table(table) => Some((table, *span)),
            Watched::Slope(..) | Watched::Jump(_) => None,
        };
        let mut found = Estimate {
            error: worst_of(0),
            largest_error: worst_of(1),
            residual: first.worst,
            join_error: first.errors.iter().map(|cell| cell.jump).fold(0.0, f64::max),
            gain: if self.is_well_posed { 0.0 } else { f64::INFINITY },
            sizes: spreads.iter().map(|spread| spread.size).collect(),
            norms: spreads.iter().map(|spread| spread.norm.max(spread.size)).collect(),
            errors: errors[0].iter().map(|[mean, _]| *mean).collect(),
            worst_place: self.place_in(worst),
            by_mode: relative.iter().filter(|_| has_modes).map(|[mean, _]| *mean).collect(),
            eigenvalues: doubted_eigenvalues(first, &rougher),
            tables_at_contacts: first.spans.iter().filter_map(in_table).collect(),
            ..Estimate::default()
        };
        if let Some(family) = first.family.as_ref().filter(|_| has_ranges) {
            let (spectra, missed) = self.interpolation(family, task.instances, &found.sizes);
            found.add_spectra(spectra);
            found.error = worse(found.error, hp::OF_THE_MISS_AT_A_PROBE * missed);
            found.largest_error = worse(found.largest_error, missed);
        }
        let offset = spreads.iter().map(|spread| spread.norm / spread.size).fold(1.0, f64::max);
        let shares =
            worst.bounds.iter().zip(&layout.bounds).map(|(it, all)| it.width() / all.width());
        let is_blind = self.is_blind
            || hp::has_stalled(first.worst, shares)
            || self.may_step_over_a_feature(task, spreads, &first.spans);
        let give = f64::from(self.form.has_a_roller) * 3.0 * hp::GIVE_OF_A_ROLLER;
        found.widen(if is_blind { f64::INFINITY } else { offset * f64::EPSILON + give });
        Ok(found)
    }
}
