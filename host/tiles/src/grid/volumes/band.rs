//! A banded system, solved by Gauss's elimination with partial pivoting.

pub struct Band {
    /// How far a row's entries reach from the diagonal. Pivoting doubles that above it.
    reach: usize,
    entries: Vec<f64>,
    pub right: Vec<f64>,
}

impl Band {
    pub fn new(size: usize, reach: usize) -> Self {
        Self { reach, entries: vec![0.0; size * (3 * reach + 1)], right: vec![0.0; size] }
    }

    fn place(&self, row: usize, column: usize) -> usize {
        row * 3 * self.reach + self.reach + column
    }

    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        let place = self.place(row, column);
        self.entries[place] += value;
    }

    pub fn clear(&mut self, row: usize) {
        self.entries[row * (3 * self.reach + 1)..][..3 * self.reach + 1].fill(0.0);
        self.right[row] = 0.0;
    }

    /// A singular one gives numbers that are not finite.
    pub fn solved(mut self) -> Vec<f64> {
        let (size, reach) = (self.right.len(), self.reach);
        for pivot in 0..size {
            let (below, width) =
                (pivot + 1..size.min(pivot + reach + 1), (2 * reach + 1).min(size - pivot));
            let size_in = |row: usize| self.entries[self.place(row, pivot)].abs();
            let best = below
                .clone()
                .fold(pivot, |best, row| if size_in(row) > size_in(best) { row } else { best });
            let [top, other] = [pivot, best].map(|row| self.place(row, pivot));
            if best != pivot {
                (0..width).for_each(|column| self.entries.swap(top + column, other + column));
                self.right.swap(pivot, best);
            }
            let inverse = 1.0 / self.entries[top];
            self.entries[top] = inverse;
            for row in below {
                let first = self.place(row, pivot);
                let (above, rest) = self.entries.split_at_mut(first);
                let factor = rest[0] * inverse;
                rest[1..width]
                    .iter_mut()
                    .zip(&above[top + 1..])
                    .for_each(|(entry, known)| *entry -= factor * known);
                self.right[row] -= factor * self.right[pivot];
            }
        }
        for pivot in (0..size).rev() {
            let row =
                &self.entries[self.place(pivot, pivot)..][..(2 * reach + 1).min(size - pivot)];
            let known: f64 = row[1..]
                .iter()
                .zip(&self.right[pivot + 1..])
                .map(|(entry, known)| entry * known)
                .sum();
            self.right[pivot] = (self.right[pivot] - known) * row[0];
        }
        self.right
    }
}

#[cfg(test)]
mod tests {
    use hcpinn_algebra::random::Random;

    use super::*;

    #[test]
    fn it_solves_a_system_with_nothing_on_its_diagonal() {
        let mut random = Random::new(1);
        let answer = Vec::from_iter((0..30).map(|_| random.normal()));
        let mut band = Band::new(30, 3);
        for (row, column) in (0..30usize).flat_map(|row| (0..30).map(move |column| (row, column))) {
            if (1..=3).contains(&row.abs_diff(column)) {
                let entry = random.normal();
                band.add(row, column, entry);
                band.right[row] += entry * answer[column];
            }
        }
        assert!(
            band.solved().iter().zip(answer).all(|(found, truth)| (found - truth).abs() < 1e-9)
        );
    }
}
