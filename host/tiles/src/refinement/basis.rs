//! A few orthonormal fields whose sums come near to each of many solutions, found as those come in.

use hcpinn_algebra::{Matrix, Update, View, add_scaled, dot, gemm, norm};
use rayon::prelude::*;

/// So many entries make a thread's task.
const ENTRIES: usize = 4096;
/// So many entries of each of many fields stay in the cache together.
const STRETCH: usize = 512;

#[derive(Default)]
pub struct Basis {
    pub fields: Vec<Vec<f64>>,
}

impl Basis {
    /// So many solutions are worth taking in at once.
    pub const BATCH: usize = 24;

    /// The amounts of its fields in a solution. It gains one if they would miss that by more than the tolerance.
    pub fn take_in(&mut self, mut solution: Vec<f64>, tolerance: f64) -> Vec<f64> {
        let mut amounts = self.take_out_of(&mut solution);
        if norm(&solution) > tolerance {
            // Twice is enough for Gram and Schmidt's method.
            add_scaled(&mut amounts, 1.0, &self.take_out_of(&mut solution));
            let length = norm(&solution);
            amounts.push(length);
            self.fields.push(solution.into_iter().map(|entry| entry / length).collect());
        }
        amounts
    }

    /// The same for several, each with its tolerance. Reading the fields takes most of the time, and this does so once for all of them.
    pub fn take_in_all(&mut self, all: Vec<(Vec<f64>, f64)>) -> Vec<Vec<f64>> {
        let (mut solutions, tolerances): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        let mut amounts = self.take_out_of_all(&mut solutions);
        // What rounding leaves of the old fields would grow as the solutions are taken out of each other.
        let again = self.take_out_of_all(&mut solutions);
        amounts.iter_mut().zip(again).for_each(|(amounts, again)| add_scaled(amounts, 1.0, &again));
        let (mut rough, mut new) = (Self::default(), Self::default());
        let each = solutions.into_iter().zip(tolerances);
        let of_rough = Vec::from_iter(each.map(|(left, tolerance)| rough.take_in(left, tolerance)));
        let of_old = self.take_out_of_all(&mut rough.fields);
        let of_new = Vec::from_iter(rough.fields.into_iter().map(|field| new.take_in(field, 0.0)));
        for (amounts, shares) in amounts.iter_mut().zip(of_rough) {
            amounts.resize(self.fields.len() + new.fields.len(), 0.0);
            let (old, added) = amounts.split_at_mut(self.fields.len());
            for (share, (of_old, of_new)) in shares.into_iter().zip(of_old.iter().zip(&of_new)) {
                add_scaled(old, share, of_old);
                add_scaled(&mut added[..of_new.len()], share, of_new);
            }
        }
        self.fields.append(&mut new.fields);
        amounts
    }

    fn take_out_of_all(&self, solutions: &mut [Vec<f64>]) -> Vec<Vec<f64>> {
        let (count, rank) = (solutions.len(), self.fields.len());
        if count == 0 || rank == 0 {
            return vec![Vec::new(); count];
        }
        let entries = self.fields[0].len();
        let width = |first: usize| STRETCH.min(entries - first);
        let stretch = |all: &[Vec<f64>], first: usize| {
            Vec::from_iter(all.iter().map(|it| &it[first..first + width(first)])).concat()
        };
        let of_task = |task: usize| {
            let mut sums = Matrix::zeros(rank, count);
            for first in (task..entries.min(task + ENTRIES)).step_by(STRETCH) {
                let both = [stretch(&self.fields, first), stretch(solutions, first)];
                let [fields, solutions] = both.each_ref().map(|it| View::new(it, width(first)));
                gemm(sums.view_mut(), Update::Add, fields, solutions.transposed());
            }
            sums
        };
        let parts: Vec<_> = (0..entries).into_par_iter().step_by(ENTRIES).map(of_task).collect();
        let amounts = Matrix::from_fn(count, rank, |solution, field| {
            parts.iter().map(|part| part.row(field)[solution]).sum::<f64>()
        });
        let sums_on = |first: usize| {
            let (mut sums, fields) =
                (Matrix::zeros(count, width(first)), stretch(&self.fields, first));
            gemm(
                sums.view_mut(),
                Update::Replace,
                amounts.view(),
                View::new(&fields, width(first)),
            );
            sums
        };
        let sums: Vec<_> = (0..entries).into_par_iter().step_by(STRETCH).map(sums_on).collect();
        solutions.par_iter_mut().enumerate().for_each(|(index, solution)| {
            for (part, sums) in solution.chunks_mut(STRETCH).zip(&sums) {
                add_scaled(part, -1.0, sums.row(index));
            }
        });
        (0..count).map(|solution| amounts.row(solution).to_vec()).collect()
    }

    /// Leaves what its fields miss of a solution, and returns their amounts.
    pub fn take_out_of(&self, solution: &mut [f64]) -> Vec<f64> {
        let each = self.fields.par_iter().with_min_len(4 * ENTRIES / solution.len().max(1) + 1);
        let amounts: Vec<_> = each.map(|field| dot(field, solution)).collect();
        self.add_to(solution, &Vec::from_iter(amounts.iter().map(|amount| -amount)));
        amounts
    }

    pub fn add_to(&self, sum: &mut [f64], amounts: &[f64]) {
        sum.par_chunks_mut(ENTRIES).enumerate().for_each(|(part, sum)| {
            for (field, &amount) in self.fields.iter().zip(amounts) {
                add_scaled(sum, amount, &field[part * ENTRIES..][..sum.len()]);
            }
        });
    }

    /// As few as serve for these amounts to the tolerance, which it changes to suit. Each is what the others miss of the worst served.
    pub fn thinned(&self, mut all: Vec<&mut Vec<f64>>, tolerance: f64) -> Self {
        let mut left = Vec::from_iter(all.iter_mut().map(|amounts| std::mem::take(*amounts)));
        left.iter_mut().for_each(|amounts| amounts.resize(self.fields.len(), 0.0));
        let mut kept = Self::default();
        while kept.fields.len() < self.fields.len() {
            let worst = left.iter().max_by(|a, b| norm(a).total_cmp(&norm(b)));
            let count = kept.fields.len();
            worst.into_iter().for_each(|worst| drop(kept.take_in(worst.clone(), tolerance)));
            let Some(direction) = kept.fields.get(count) else { break };
            left.par_iter_mut().zip(&mut all).with_min_len(64).for_each(|(left, amounts)| {
                amounts.push(dot(left, direction));
                add_scaled(left, -amounts[count], direction);
            });
        }
        let field = |amounts: &Vec<f64>| {
            let mut field = vec![0.0; self.fields[0].len()];
            self.add_to(&mut field, amounts);
            field
        };
        Self { fields: kept.fields.iter().map(field).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_give_back_every_solution_and_keep_the_fields_orthonormal() {
        let solution = |time: usize| {
            let spot =
                |at: usize| libm::exp(-libm::pow((at as f64 - 40.0 * time as f64) / 400.0, 2.0));
            Vec::from_iter((0..5000).map(|at| 300.0 + spot(at)))
        };
        let mut basis = Basis::default();
        for first in (0..96).step_by(Basis::BATCH) {
            let times = first..first + Basis::BATCH;
            let all = basis.take_in_all(times.clone().map(|time| (solution(time), 1e-9)).collect());
            for (time, amounts) in times.zip(all) {
                let mut left = Vec::from_iter(solution(time).into_iter().map(|value| -value));
                basis.add_to(&mut left, &amounts);
                assert!(norm(&left) < 1.1e-9);
            }
        }
        for (index, field) in basis.fields.iter().enumerate() {
            assert!((norm(field) - 1.0).abs() < 1e-12);
            assert!(basis.fields[..index].iter().all(|other| dot(field, other).abs() < 1e-12));
        }
    }

    #[test]
    fn a_few_fields_give_back_every_solution_to_the_tolerance() {
        let solution = |time: usize| {
            Vec::from_iter((0..200).map(|at| libm::exp(-f64::from(at) * time as f64 / 2000.0)))
        };
        let mut basis = Basis::default();
        let mut all = Vec::from_iter((0..100).map(|time| basis.take_in(solution(time), 1e-10)));
        let thinned = basis.thinned(all.iter_mut().collect(), 1e-6);
        assert!(thinned.fields.len() < basis.fields.len().min(12), "{}", thinned.fields.len());
        for (time, amounts) in all.iter().enumerate() {
            let mut left = Vec::from_iter(solution(time).into_iter().map(|value| -value));
            thinned.add_to(&mut left, amounts);
            assert!(norm(&left) < 1.001e-6);
        }
    }
}
