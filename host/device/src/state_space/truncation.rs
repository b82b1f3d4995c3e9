//! Balanced truncation of a state space, by the square roots of its Gramians, with a bound on the error that it adds.

use hcpinn_algebra::{add_scaled, norm, orthogonalise};

use super::settling::LONG;
use super::{StateSpace, doubled, exponential};
use crate::courses::Ranges;
use crate::dense::{
    self, Rows, add_rows, difference, identity, product, scaled, times, transposed,
};

/// A sum over steps is doubled so often, which reaches far past any range of time.
const DOUBLINGS: usize = 50;

impl StateSpace {
    /// The fewest states that keep each output within its allowance at the ends of steps, by balanced truncation.
    /// The start and the drift count as further inputs. With it comes what each output is then off by, for any signals in range.
    pub fn truncated(self, ranges: &Ranges, allowances: &[f64]) -> (Self, Vec<f64>) {
        let count = self.a.len();
        let (change, integral) = exponential(&self.a, ranges.briefest);
        let halves = ranges.inputs.iter().map(|range| range.width() / 2.0);
        let mut inputs = Vec::from_iter(
            transposed(&self.b)
                .iter()
                .zip(halves)
                .map(|(it, half)| scaled(&times(&integral, it), half)),
        );
        inputs.push(times(&integral, &self.drift));
        let mut start = scaled(&self.start, ranges.briefest / ranges.span);
        add_scaled(&mut start, -1.0, &times(&change, &self.start));
        inputs.push(start);
        let outputs = Vec::from_iter(
            self.c.iter().zip(allowances).map(|(row, allowance)| scaled(row, 1.0 / allowance)),
        );
        // An integrator would have no Gramian, so all fades over many ranges of time.
        let fading = ranges.briefest / (1e3 * ranges.span);
        let [reached, seen] = [(change.clone(), inputs), (transposed(&change), outputs)]
            .map(|(change, it)| root_of_gramian(change, fading, it));
        let mut pairs =
            Vec::from_iter(reached.iter().map(|vector| [times(&seen, vector), vector.clone()]));
        orthogonalise(&mut pairs, 0.0);
        let values = Vec::from_iter(pairs.iter().map(|pair| norm(&pair[0])));
        let usable = values
            .iter()
            .take_while(|value| value.is_normal())
            .count()
            .min(count.saturating_sub(1));
        let (trials, tests): (Rows, Rows) = (pairs.iter().zip(&values).take(usable))
            .map(|([image, vector], value)| {
                (
                    scaled(vector, 1.0 / value.sqrt()),
                    scaled(&dense::combined(&seen, image), 1.0 / (value * value.sqrt())),
                )
            })
            .unzip();
        let whole = self.responses(ranges);
        for kept in
            (1..=usable).filter(|&kept| values.get(kept).is_none_or(|&left_out| left_out <= 1.0))
        {
            let (trials, tests) = (&trials[..kept], &tests[..kept]);
            let smaller = Self {
                a: product(tests, &self.a).iter().map(|row| times(trials, row)).collect(),
                b: product(tests, &self.b),
                c: self.c.iter().map(|row| times(trials, row)).collect(),
                drift: times(tests, &self.drift),
                start: times(tests, &self.start),
                ..self.clone()
            };
            let errors = variations(&whole, &smaller.responses(ranges));
            if errors.iter().zip(allowances).all(|(error, allowance)| error <= allowance) {
                return (smaller, errors);
            }
        }
        (self, vec![0.0; allowances.len()])
    }

    /// At ever later times, for the start with the drift and then for a jump of each signal across its range: the outputs.
    fn responses(&self, ranges: &Ranges) -> Vec<Rows> {
        const STEPS_A_DOUBLING: usize = 8;
        let jumps = transposed(&self.b)
            .into_iter()
            .zip(&ranges.inputs)
            .map(|(column, range)| scaled(&column, range.width()));
        let pushes = Vec::from_iter([self.drift.clone()].into_iter().chain(jumps));
        let mut states = vec![vec![0.0; self.a.len()]; pushes.len()];
        states[0].clone_from(&self.start);
        let (mut step, mut all) = (ranges.briefest, Vec::new());
        let (mut change, mut integral) = exponential(&self.a, step);
        while step * (STEPS_A_DOUBLING as f64) < LONG * ranges.span {
            for _ in 0..STEPS_A_DOUBLING {
                for (state, push) in states.iter_mut().zip(&pushes) {
                    let moved = times(&change, state);
                    add_scaled(state, 1.0, &moved);
                    add_scaled(state, 1.0, &times(&integral, push));
                }
                all.push(states.iter().map(|state| times(&self.c, state)).collect());
            }
            [integral, change] = [&integral, &change].map(|it| doubled(&change, it));
            step *= 2.0;
        }
        all
    }
}

/// For each output, how far the difference of two systems' `responses` travels in all. No signals can make more of it.
fn variations(ours: &[Rows], theirs: &[Rows]) -> Vec<f64> {
    let gaps = Vec::from_iter(
        ours.iter().zip(theirs).map(|(ours, theirs)| difference(&ours.concat(), &theirs.concat())),
    );
    let outputs = ours[0][0].len();
    let travel = |at: usize| {
        gaps[0][at].abs()
            + gaps.windows(2).map(|pair| (pair[1][at] - pair[0][at]).abs()).sum::<f64>()
    };
    (0..outputs).map(|output| (output..gaps[0].len()).step_by(outputs).map(travel).sum()).collect()
}

/// Vectors whose outer products add up to those of the given ones after any number of steps, which are 1 + `change` less a `fading`.
fn root_of_gramian(mut change: Rows, fading: f64, mut vectors: Rows) -> Rows {
    let before = change.clone();
    add_rows(&mut change, -fading, &before);
    add_rows(&mut change, -fading, &identity(before.len()));
    for _ in 0..DOUBLINGS {
        let later = Vec::from_iter(
            vectors.iter().map(|it| difference(it, &scaled(&times(&change, it), -1.0))),
        );
        if norm(&later.concat()) < 1e-9 * norm(&vectors.concat()) {
            break;
        }
        let mut pairs =
            Vec::from_iter(vectors.into_iter().chain(later).map(|vector| [vector, Vec::new()]));
        orthogonalise(&mut pairs, 0.0);
        let largest = norm(&pairs[0][0]);
        vectors = pairs
            .into_iter()
            .map(|[vector, _]| vector)
            .filter(|it| norm(it) > 1e-14 * largest)
            .collect();
        change = doubled(&change, &change);
    }
    vectors
}
