//! How far a solution is from a rougher one.

use hcpinn_algebra::{Matrix, add_scaled, cholesky, cholesky_solve, dot};
use rayon::prelude::*;

use super::Hybrid;
use super::element::{rule, sum_of_products};
use super::transfer::{Transfer, degrees};
use crate::geometry::Cloud;
use crate::refinement::{Slab, Solution};
use crate::weights::worse;

/// Modes are told apart if their eigenvalues differ by more than this many times what those have moved, and that share of themselves.
const APART: [f64; 2] = [10.0, 1e-9];
/// Each takes as much memory as a solution.
const SAMPLES_AT_ONCE: usize = 24;

/// On one patch: a rule, and by list of weights and by unknown the values at its points, for the solution and the rougher one.
type Samples = (Cloud, [Vec<Vec<Vec<f64>>>; 2]);

impl Hybrid<'_> {
    /// For each wanted mode or the one solution, and for each unknown: the root mean square of the difference, and the largest.
    pub(super) fn differences(
        &self,
        solution: &Solution,
        rougher: &Solution,
    ) -> Vec<Vec<[f64; 2]>> {
        let (Some(fine), Some(rough)) = (&solution.family, &rougher.family) else {
            return self.differences_of_lists(
                [&solution.slabs[0], &rougher.slabs[0]],
                [solution, rougher],
            );
        };
        let mut totals = vec![[0.0; 2]; self.statement.unknowns];
        for samples in self.samples(fine).chunks(SAMPLES_AT_ONCE) {
            let slabs =
                [self.sampled(solution, fine, samples), self.sampled(rougher, rough, samples)];
            for (sample, each) in
                samples.iter().zip(self.differences_of_lists(slabs.each_ref(), [solution, rougher]))
            {
                for ([mean, largest], difference) in totals.iter_mut().zip(each) {
                    (*mean, *largest) = (
                        libm::hypot(*mean, sample.share.sqrt() * difference[0]),
                        worse(*largest, difference[1]),
                    );
                }
            }
        }
        vec![totals]
    }

    /// The same for each list of weights in two slabs of those solutions.
    fn differences_of_lists(
        &self,
        slabs: [&Slab; 2],
        [solution, rougher]: [&Solution; 2],
    ) -> Vec<Vec<[f64; 2]>> {
        let (layout, degrees) = (&slabs[0].layout, degrees(slabs[0]));
        let both = slabs.map(|slab| Transfer::new(&self.spaces, slab, layout));
        let samples = || {
            degrees.par_iter().enumerate().map(|(patch, degree)| {
                let places =
                    rule(&self.statement.geometry, &self.spaces, layout, patch, degree + 1);
                let values = both.each_ref().map(|it| it.values(patch, degree + 1, &places));
                (places, values)
            })
        };
        let matches = match solution.eigenvalues.is_empty() {
            true => (0..slabs[0].weights.len()).map(|list| vec![(list, 1.0)]).collect(),
            false => {
                matching_modes(solution, rougher, &samples().map(products).collect::<Vec<_>>())
            }
        };
        let of_patch = |(places, [fine, rough]): Samples| {
            let of_unknown =
                |(terms, unknown, mut values): (&Vec<(usize, f64)>, usize, Vec<f64>)| {
                    terms.iter().for_each(|&(other, share)| {
                        add_scaled(&mut values, -share, &rough[other][unknown])
                    });
                    let squares = dot(&places.weights, &sum_of_products([(&values, &values)]));
                    [squares, values.into_iter().map(f64::abs).fold(0.0, worse)]
                };
            let each = matches.iter().zip(fine).flat_map(|(terms, values)| {
                values
                    .into_iter()
                    .enumerate()
                    .map(move |(unknown, values)| (terms, unknown, values))
            });
            (places.measure(), Vec::from_iter(each.map(of_unknown)))
        };
        let found: Vec<_> = samples().map(of_patch).collect();
        let volume: f64 = found.iter().map(|(volume, _)| volume).sum();
        let total = |index: usize| {
            let each = || found.iter().map(|(_, sums)| sums[index]);
            let squares: f64 = each().map(|[squares, _]| squares).sum();
            [(squares / volume).sqrt(), each().map(|[_, largest]| largest).fold(0.0, worse)]
        };
        let totals = Vec::from_iter((0..found[0].1.len()).map(total));
        totals.chunks(self.statement.unknowns).map(<[_]>::to_vec).collect()
    }
}

/// The integrals of each rougher mode times each mode: the solution's, and then the rougher one's.
fn products((places, [fine, rough]): Samples) -> Matrix<f64> {
    let all = Vec::from_iter(fine.iter().chain(&rough));
    Matrix::from_fn(all.len(), rough.len(), |row, column| {
        dot(&places.weights, &sum_of_products(all[row].iter().zip(&rough[column])))
    })
}

/// For each wanted mode, the nearest sum of the rougher modes that share its eigenvalue: each of those with its share.
fn matching_modes(
    solution: &Solution,
    rougher: &Solution,
    products: &[Matrix<f64>],
) -> Vec<Vec<(usize, f64)>> {
    let [fine, rough] = [solution, rougher].map(|it| [&it.eigenvalues[..], &it.guards].concat());
    let product =
        |row: usize, column: usize| products.iter().map(|it| it.row(row)[column]).sum::<f64>();
    let largest = fine.iter().fold(0.0, |largest, value| value.abs().max(largest));
    let of_mode = |mode: usize| {
        let shares_it = |&other: &usize| {
            let moved = (fine[mode] - rough[mode]).abs().max((fine[other] - rough[other]).abs());
            (fine[mode] - fine[other]).abs() <= APART[0] * moved + APART[1] * largest
        };
        let others = Vec::from_iter((0..rough.len()).filter(shares_it));
        let mut gram = Matrix::from_fn(others.len(), others.len(), |a, b| {
            product(fine.len() + others[a], others[b])
        });
        let mut shares = Vec::from_iter(others.iter().map(|&other| product(mode, other)));
        match cholesky(&mut gram) {
            Ok(()) => cholesky_solve(gram.view(), &mut shares),
            Err(_) => shares.fill(0.0),
        }
        others.into_iter().zip(shares).collect()
    };
    (0..solution.eigenvalues.len()).map(of_mode).collect()
}
