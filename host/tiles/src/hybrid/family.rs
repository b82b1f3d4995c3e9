//! Solves for all of time and for many instances, on one system.
//!
//! The rounds solve only a few instances, at the ends of the ranges, where the elements are mostly needed most. The grid
//! of instances is solved once those are good enough, and the few then show how well it interpolates.

use hcpinn_algebra::random::Random;
use hcpinn_problem::Axis;

use super::Hybrid;
use super::implicit::Implicit;
use super::record::Record;
use super::system::System;
use crate::marching::March;
use crate::ranges::Instance;
use crate::refinement::Solution;
use crate::weights::Weights;
use crate::work::Ending;

/// With more ranges than this, only some of their corners are tried.
const MOST_IN_FULL: usize = 3;
/// Where the instance within the ranges lies. No grid has it.
const WITHIN: f64 = 0.41;

impl Hybrid<'_> {
    pub(super) fn is_a_family(&self) -> bool {
        self.statement.domain.dimension() > self.spaces.dimension
    }

    /// The problem's own, without time.
    fn ranges(&self) -> &[Axis] {
        &self.whole.domain.axes[self.whole.domain.coordinates()..]
    }

    /// With any time at its start.
    pub(super) fn instance(&self, ranged: &[f64], fitted: &[f64]) -> Instance {
        let start = self.form.timetable.iter().map(|timetable| timetable.span.low);
        Instance::new(start.chain(ranged.iter().copied()).collect(), fitted.to_vec())
    }

    /// The values of the ranged parameters that every round solves for.
    pub(super) fn probes(&self) -> Vec<Vec<f64>> {
        let (ranges, mut random) = (self.ranges(), Random::new(0));
        let corners = (0..1usize << ranges.len().min(MOST_IN_FULL)).map(|corner| {
            let end = |(index, axis): (usize, &Axis)| match index < MOST_IN_FULL {
                true => axis.at((corner >> index & 1) as f64),
                false => axis.at(f64::from(random.within(1.0) > 0.0)),
            };
            ranges.iter().enumerate().map(end).collect()
        });
        let is_curved = self.whole.superposes.contains(&false);
        Vec::from_iter(
            corners.chain(is_curved.then(|| ranges.iter().map(|axis| axis.at(WITHIN)).collect())),
        )
    }

    /// For the probes, and then for each of a `grid`. Its steps in time and its fields `aim` at a relative error.
    /// Where one instance cannot be followed to its end, the solution has ended there.
    pub(super) fn solved_family<'a>(
        &'a self,
        system: &'a System<'a>,
        start: &Solution,
        grid: &[Instance],
        aim: f64,
    ) -> Result<Solution, Ending> {
        let fitted = &system.setting.instance.fitted;
        let totals = self.totals_in(&start.slabs[0], &self.instance(&self.probes()[0], fitted));
        let all =
            self.probes().into_iter().chain(grid.iter().map(|instance| instance.ranged.clone()));
        let all =
            all.map(|ranged| Instance { totals: totals.clone(), ..self.instance(&ranged, fitted) });
        let mut all = Vec::from_iter(all.enumerate());
        let mut record = Record::new(self, system, all.len(), start, aim);
        // Those that share their matrix follow each other.
        let matrix = |instance: &Instance| {
            let each = instance.ranged.iter().zip(&self.form.changes_the_matrix);
            Vec::from_iter(each.filter(|(_, changes)| **changes).map(|(value, _)| value.to_bits()))
        };
        if self.is_exact {
            all.sort_by_key(|(_, instance)| matrix(instance));
        }
        let mut latest = (all[0].1.clone(), system.projected(&start.slabs[0]).remove(0));
        let (mut factors, mut ended_at) = (None, None);
        for (course, instance) in all {
            system.task.check()?;
            if let Some(timetable) = &self.form.timetable {
                let start = self.initial_values(system, &instance);
                record.take_sizes(&start, 0.0);
                if let Some(last) =
                    self.project(system, &mut record, (course, &instance), &start)?
                {
                    latest = (instance, last);
                    continue;
                }
                let mut march = March::new(
                    Implicit::new(system, timetable, &mut record, (course, instance), &start),
                    timetable,
                    start,
                );
                match march.run() {
                    Err(Ending::Stalled) => ended_at = Some(march.time()),
                    other => other?,
                }
                latest = (march.equations.instance.clone(), march.latest().clone());
            } else {
                factors.take_if(|_| matrix(&instance) != matrix(&latest.0));
                let (iterate, instance) =
                    system.solve_by_degrees(&instance, (&latest.1, 1.0), &mut factors)?;
                let mended = record.mended(&instance, &iterate.weights)?;
                record.add(
                    (course, &instance),
                    (0.0, 0),
                    [&iterate.weights, &mended],
                    Some(1.0),
                )?;
                ended_at = Some(instance.nonlinearity).filter(|&share| share < 1.0);
                latest = (instance, iterate.weights);
            }
            if ended_at.is_some() {
                break;
            }
        }
        Ok(Solution { ended_at, ..record.into_solution(latest.0, latest.1)? })
    }

    /// With the faces' weights.
    pub(super) fn initial_values(&self, system: &System, instance: &Instance) -> Weights {
        if let Some(old) = system.task.inherited {
            return system.with_faces(&self.handed_over(old, system));
        }
        let slab = match self.form.has_a_varying_start {
            true => self.guessed_on(
                system.layout,
                &Vec::from_iter(system.cells.iter().map(|it| it.element.degree)),
                instance,
            ),
            false => self.start(instance),
        };
        system.with_faces(&system.projected(&slab)[0])
    }
}
