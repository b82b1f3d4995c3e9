//! A few orthonormal fields whose sums come near to each of many solutions, found as those come in.

use hcpinn_algebra::{add_scaled, dot, norm};
use rayon::prelude::*;

/// So many entries make a thread's task.
const ENTRIES: usize = 4096;

#[derive(Default)]
pub struct Basis {
    pub fields: Vec<Vec<f64>>,
}

impl Basis {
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
