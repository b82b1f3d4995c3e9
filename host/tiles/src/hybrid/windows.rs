//! Solves one window of time after another, each on elements of its own, so that those follow a source that moves.
//!
//! The estimate's rougher solution goes through the windows in turn too, so it gathers what each hands on to the next.

use hcpinn_model::tiled::Tiled;
use hcpinn_problem::expr::Interval;

use super::Hybrid;
use super::estimate::{coarser, largest_scale};
use super::system::sized;
use crate::policy::budget::Allowances;
use crate::ranges::Instances;
use crate::refinement::{Discretisation, Estimate, Pass, Slab, Solution, Task};
use crate::statement::Statement;
use crate::weights::{Sizes, Spread, worse};
use crate::work::{Ending, Work};

pub struct Windows<'a>(Vec<Hybrid<'a>>);

impl<'a> Windows<'a> {
    /// They take the kind of matrix that suits the elements for all of time.
    pub fn new(for_all_time: &Hybrid<'a>) -> Option<Self> {
        let &Hybrid { whole, is_well_posed, is_exact, is_symmetric, .. } = for_all_time;
        let of_window = |window: &'a Statement| {
            let hybrid = Hybrid::untried(whole, window, window.weak_form.as_ref().ok()?);
            Some(Hybrid { is_well_posed, is_exact, is_symmetric, ..hybrid })
        };
        let each = whole.windows.iter().map(of_window).collect::<Option<Vec<_>>>()?;
        (!each.is_empty()).then_some(Self(each))
    }

    /// Runs a task with an equal share of its work and of what that is worth, so that the first windows leave some to the last.
    fn with_a_share<R>(&self, task: Task, spent: f64, run: impl FnOnce(Task) -> R) -> R {
        let (share, work) = (1.0 / self.0.len() as f64, &Work::default());
        work.add(share * spent);
        let before = work.spent();
        let found = run(Task {
            work,
            most_work: share * task.most_work,
            effort: share * task.effort,
            ..task
        });
        task.work.add(work.spent() - before);
        found
    }

    /// From a solution for each of the first windows. The last of those is held until the end.
    fn joined<'b>(&self, each: impl Iterator<Item = &'b Solution>, instances: &Instances) -> Tiled {
        let each = self.0.iter().zip(each).map(|(window, it)| window.separated(it, instances));
        Tiled::in_turn(each.collect(), &self.0[0].whole.domain)
    }

    /// Each window's share of the time.
    fn shares(&self) -> Vec<f64> {
        let widths = Vec::from_iter(self.0.iter().map(|window| window.span().width()));
        widths.iter().map(|width| width / widths.iter().sum::<f64>()).collect()
    }

    /// Each unknown's, over all of time.
    fn spreads(&self, windows: &[Solution]) -> Vec<Spread> {
        let of_unknown = |unknown: usize| {
            let each = windows.iter().map(|it| it.spreads[0][unknown]).zip(self.shares());
            each.fold((0.0, Interval::of([])), |(norm, span), (spread, share)| {
                (libm::hypot(norm, share.sqrt() * spread.norm), span.hull(spread.span))
            })
        };
        sized(self.0[0].form, (0..self.0[0].statement.unknowns).map(of_unknown))
    }

    /// From that of each window, whose errors count against that window's own sizes.
    fn combined(&self, windows: &[Solution], each: Vec<Estimate>) -> Estimate {
        let spreads = self.spreads(windows);
        let mut whole = Estimate {
            sizes: spreads.iter().map(|spread| spread.size).collect(),
            norms: spreads.iter().map(|spread| spread.norm.max(spread.size)).collect(),
            errors: spreads.iter().map(|_| 0.0).collect(),
            ..Estimate::default()
        };
        let mut worst = -1.0;
        for ((part, solution), share) in each.into_iter().zip(windows).zip(self.shares()) {
            let ratio = |scale: fn(&Spread) -> f64| {
                let each = solution.spreads[0].iter().zip(&spreads);
                each.map(|(here, in_all)| scale(here) / scale(in_all)).fold(0.0, worse)
            };
            let weight = share.sqrt() * ratio(|spread| spread.size);
            whole.error = libm::hypot(whole.error, weight * part.error);
            whole.residual = libm::hypot(whole.residual, weight * part.residual);
            whole.largest_error =
                worse(whole.largest_error, ratio(largest_scale) * part.largest_error);
            whole.imbalance = worse(whole.imbalance, part.imbalance);
            whole.join_error = worse(whole.join_error, part.join_error);
            whole.gain = worse(whole.gain, part.gain);
            let errors = whole.errors.iter().zip(&part.errors);
            whole.errors = errors.map(|(&sum, it)| libm::hypot(sum, share.sqrt() * it)).collect();
            if weight * part.error > worst {
                (worst, whole.worst_place) = (weight * part.error, part.worst_place);
            }
            for (table, span) in part.tables_at_contacts {
                let all = whole.tables_at_contacts.entry(table).or_insert(span);
                *all = all.hull(span);
            }
        }
        whole
    }
}

/// What the last of some windows hands on.
fn last_state(windows: &[Solution]) -> Option<&Slab> {
    windows.last().map(|window| &window.slabs[0])
}

impl Discretisation for Windows<'_> {
    fn allowances(&self) -> Allowances {
        self.0[0].allowances()
    }

    fn work_exponent(&self) -> f64 {
        self.0[0].work_exponent()
    }

    fn weights_and_points(&self, solution: &Solution) -> (usize, usize) {
        let each = self.0.iter().zip(&solution.windows).map(|(of, it)| of.weights_and_points(it));
        each.fold((0, 0), |sums, (weights, points)| (sums.0 + weights, sums.1 + points))
    }

    fn tiled(&self, solution: &Solution, instances: &Instances) -> Vec<Tiled> {
        vec![self.joined(solution.windows.iter(), instances)]
    }

    fn solve(&self, task: Task, earlier: Option<&Pass>) -> Solution {
        let (spent, mut windows) = (task.work.spent(), Vec::<Solution>::new());
        let (mut ending, mut ended_at) = (Ending::Reached, None);
        for (index, window) in self.0.iter().enumerate() {
            let task = Task { inherited: last_state(&windows), ..task };
            let solved = self.with_a_share(task, spent, |task| {
                let before =
                    earlier.and_then(|pass| Some((pass, pass.solution.windows.get(index)?)));
                window.solve_from(task, before.map(|(pass, it)| (it, pass.error())))
            });
            if solved.ending != Ending::Reached && ending.is_usable() {
                ending = solved.ending;
            }
            ended_at = solved.ended_at.or(solved.is_cut_short().then_some(window.span().low));
            if ended_at.is_none() {
                windows.push(solved);
                continue;
            }
            ending = solved.ending;
            match windows.last_mut().filter(|_| solved.family.is_none()) {
                // This one holds only the guess, so the one before is held in its place.
                Some(before) => before.ended_at = ended_at,
                None => windows.push(solved),
            }
            break;
        }
        Solution {
            ending,
            ended_at,
            worst: windows.iter().map(|it| it.worst).fold(0.0, worse),
            work_of_a_round: windows.iter().map(|it| it.work_of_a_round).sum(),
            slabs: windows.iter().map(|it| it.slabs[0].clone()).collect(),
            windows,
            ..Solution::of(Vec::new())
        }
    }

    fn solve_like(&self, task: Task, _: &Solution) -> Solution {
        self.solve(task, None)
    }

    fn march(&self, task: Task, earlier: Option<&Pass>, _: &Sizes, _: f64) -> Solution {
        self.solve(task, earlier)
    }

    /// A problem with a fitted parameter has no windows.
    fn on_same_tiles(&self, _: Task, solution: &Solution) -> Result<Solution, Ending> {
        Ok(solution.clone())
    }

    fn estimate(&self, task: Task, solution: &Solution) -> Result<Estimate, Ending> {
        let (mut seconds, mut each) = (Vec::new(), Vec::new());
        for (window, first) in self.0.iter().zip(&solution.windows) {
            let task = Task { inherited: last_state(&seconds), ..task };
            let second = window.with_lower_degrees(task, first)?;
            each.push(window.compared(task, first, &second)?);
            seconds.push(second);
        }
        let mut whole = self.combined(&solution.windows, each);
        if self.0[0].whole.has_outputs {
            whole.second = vec![self.joined(seconds.iter(), task.instances)];
            let rougher = solution.windows.iter().map(|it| coarser(it).unwrap_or(it));
            whole.coarser = Some(self.joined(rougher, task.instances));
        }
        Ok(whole)
    }

    fn resonance(&self, _: Task, _: &Solution) -> Option<(usize, f64)> {
        None
    }
}
