//! The multifrontal Cholesky factorisation of a sum of the tiles' matrices.

use hcpinn_algebra::{Matrix, add_scaled, dot, partial_cholesky};

use crate::geometry::{Front, Parts};
use crate::weights::Weights;
use crate::work::Ending;

pub struct Factors {
    /// The rows of R for the unknowns that the front eliminates.
    rows: Matrix<f64>,
    halves: Vec<Factors>,
}

/// R⁻ᵀb for each front, and then what it passes on.
struct Forward {
    entries: Vec<f64>,
    halves: Vec<Forward>,
}

/// The multiply-adds of the factorisation.
pub fn cost(front: &Front) -> f64 {
    let [all, left] =
        [front.columns(), front.columns() - front.eliminated].map(|count| count as f64);
    (all * all * all - left * left * left) / 6.0 + front.halves().iter().map(cost).sum::<f64>()
}

/// The most entries that the factorisation holds at once. Halves with under `small` entries take turns.
pub fn most_entries(front: &Front, small: usize) -> usize {
    let matrix = |front: &Front| front.columns().pow(2);
    let [low, high] = front.halves() else { return front.entries + matrix(front) };
    let [while_low, while_high] = [low, high].map(|half| most_entries(half, small));
    let below = if front.entries < small {
        while_low.max(low.entries + matrix(low) + while_high)
    } else {
        while_low + while_high
    };
    below.max(
        matrix(front) + front.entries.max(low.entries + high.entries + matrix(low) + matrix(high)),
    )
}

impl Factors {
    /// `matrix_of` gives the upper triangle of a patch's. A sum that is not positive definite ends `Stalled`.
    pub fn new(
        front: &Front,
        matrix_of: &(impl Fn(usize) -> Result<Matrix<f64>, Ending> + Sync),
    ) -> Result<Self, Ending> {
        Ok(Self::with_complement(front, matrix_of)?.0)
    }

    /// Also the front's matrix, whose last rows hold the Schur complement.
    fn with_complement(
        front: &Front,
        matrix_of: &(impl Fn(usize) -> Result<Matrix<f64>, Ending> + Sync),
    ) -> Result<(Self, Matrix<f64>), Ending> {
        let (mut matrix, halves) = match &front.parts {
            &Parts::Patch(patch) => (matrix_of(patch)?, Vec::new()),
            Parts::Halves(halves) => {
                let [low, high] =
                    front.both(|half| Self::with_complement(&halves[half], matrix_of));
                let mut matrix = Matrix::zeros(front.columns(), front.columns());
                let each =
                    [low?, high?].into_iter().zip(halves.iter()).map(|((factors, below), half)| {
                        add_complement(&mut matrix, &front.stretches_of(half), &below);
                        factors
                    });
                let halves = each.collect();
                (matrix, halves)
            }
        };
        partial_cholesky(&mut matrix, front.eliminated).map_err(|_| Ending::Stalled)?;
        let mut rows = Matrix::default();
        rows.assign(matrix.view().part(0..front.eliminated, 0..front.columns()));
        Ok((Self { rows, halves }, matrix))
    }

    /// From each patch's share of the right side, to its weights and those of its joins.
    pub fn solve(&self, front: &Front, shares: &[&[f64]]) -> Weights {
        let mut all = self.backward(front, self.forward(front, shares), &[]);
        all.sort_by_key(|&(patch, _)| patch);
        all.into_iter().map(|(_, weights)| weights).collect()
    }

    fn forward(&self, front: &Front, shares: &[&[f64]]) -> Forward {
        let mut found = Forward { entries: vec![0.0; front.columns()], halves: Vec::new() };
        match &front.parts {
            &Parts::Patch(patch) => found.entries.copy_from_slice(shares[patch]),
            Parts::Halves(halves) => {
                found.halves =
                    front.both(|half| self.halves[half].forward(&halves[half], shares)).into();
                for (half, below) in halves.iter().zip(&found.halves) {
                    for (from, to) in front.stretches_of(half) {
                        add_scaled(
                            &mut found.entries[to..to + from.len()],
                            1.0,
                            &below.entries[from],
                        );
                    }
                }
            }
        }
        for pivot in 0..front.eliminated {
            let row = self.rows.row(pivot);
            let known = found.entries[pivot] / row[pivot];
            found.entries[pivot] = known;
            add_scaled(&mut found.entries[pivot + 1..], -known, &row[pivot + 1..]);
        }
        found
    }

    fn backward(
        &self,
        front: &Front,
        Forward { mut entries, halves: below }: Forward,
        outer: &[f64],
    ) -> Vec<(usize, Vec<f64>)> {
        entries[front.eliminated..].copy_from_slice(outer);
        for pivot in (0..front.eliminated).rev() {
            let row = self.rows.row(pivot);
            entries[pivot] =
                (entries[pivot] - dot(&row[pivot + 1..], &entries[pivot + 1..])) / row[pivot];
        }
        let (Parts::Halves(halves), Ok([low, high])) = (&front.parts, <[_; 2]>::try_from(below))
        else {
            return front.leaves().into_iter().map(|(patch, _)| (patch, entries.clone())).collect();
        };
        let of_half = |half: usize, forward: Forward| {
            let stretches = front.stretches_of(&halves[half]).into_iter();
            let outer = Vec::from_iter(
                stretches.flat_map(|(from, to)| &entries[to..to + from.len()]).copied(),
            );
            self.halves[half].backward(&halves[half], forward, &outer)
        };
        let (mut all, rest) = rayon::join(|| of_half(0, low), || of_half(1, high));
        all.extend(rest);
        all
    }
}

/// Both have their unknowns in the same order, so an upper triangle goes onto an upper triangle.
fn add_complement(
    matrix: &mut Matrix<f64>,
    stretches: &[(std::ops::Range<usize>, usize)],
    below: &Matrix<f64>,
) {
    for (index, (rows, first_row)) in stretches.iter().enumerate() {
        for (row, target) in rows.clone().zip(*first_row..) {
            let (source, target) = (below.row(row), matrix.row_mut(target));
            for (columns, first) in &stretches[index..] {
                let skipped = row.saturating_sub(columns.start);
                let entries = &source[columns.start + skipped..columns.end];
                target[first + skipped..]
                    .iter_mut()
                    .zip(entries)
                    .for_each(|(sum, entry)| *sum += entry);
            }
        }
    }
}
