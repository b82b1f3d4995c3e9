//! Empirical cubature: a few points with positive weights that give some integrals, by Lawson and Hanson's
//! non-negative least squares. Positive weights keep what dissipates dissipating.

use hcpinn_algebra::{add_scaled, dot, norm};
use rayon::prelude::*;

/// A column adds nothing if only this share of it is new.
const DEPENDENT: f64 = 1e-10;

/// The chosen columns, with their QR factors.
#[derive(Default)]
struct Chosen {
    places: Vec<usize>,
    directions: Vec<Vec<f64>>,
    /// By column of R.
    amounts: Vec<Vec<f64>>,
}

impl Chosen {
    fn add(&mut self, place: usize, column: &[f64]) -> bool {
        let (mut left, mut amounts) = (column.to_vec(), vec![0.0; self.places.len()]);
        for _ in 0..2 {
            for (direction, amount) in self.directions.iter().zip(&mut amounts) {
                let along = dot(direction, &left);
                add_scaled(&mut left, -along, direction);
                *amount += along;
            }
        }
        let length = norm(&left);
        let is_new = length > DEPENDENT * norm(column);
        if is_new {
            amounts.push(length);
            self.places.push(place);
            self.amounts.push(amounts);
            self.directions.push(left.into_iter().map(|entry| entry / length).collect());
        }
        is_new
    }

    /// Givens's rotations make R triangular again.
    fn remove(&mut self, at: usize) {
        self.places.remove(at);
        self.amounts.remove(at);
        for column in at..self.amounts.len() {
            let [a, b] = [self.amounts[column][column], self.amounts[column][column + 1]];
            let [cosine, sine] = [a, b].map(|it| it / libm::hypot(a, b));
            let turn = |x: f64, y: f64| (cosine * x + sine * y, cosine * y - sine * x);
            for later in &mut self.amounts[column..] {
                (later[column], later[column + 1]) = turn(later[column], later[column + 1]);
            }
            self.amounts[column].pop();
            let (first, second) = self.directions.split_at_mut(column + 1);
            let both = first[column].iter_mut().zip(&mut second[0]);
            both.for_each(|(x, y)| (*x, *y) = turn(*x, *y));
        }
        self.directions.pop();
    }

    fn least_squares(&self, target: &[f64]) -> Vec<f64> {
        let mut weights = Vec::from_iter(self.directions.iter().map(|it| dot(it, target)));
        for (column, amounts) in self.amounts.iter().enumerate().rev() {
            weights[column] /= amounts[column];
            let weight = weights[column];
            add_scaled(&mut weights[..column], -weight, &amounts[..column]);
        }
        weights
    }
}

/// At most `most` columns, each with its weight, whose sum is within `tolerance` of the target if that can be.
pub fn choose(
    columns: &[Vec<f64>],
    target: &[f64],
    tolerance: f64,
    most: usize,
) -> Vec<(usize, f64)> {
    let mut lengths = Vec::from_iter(columns.iter().map(|column| norm(column)));
    let (mut chosen, mut weights, mut left) = (Chosen::default(), Vec::new(), target.to_vec());
    for _ in 0..3 * most {
        let gain = |(column, &length): (&Vec<f64>, &f64)| {
            if length > 0.0 { dot(column, &left) / length } else { 0.0 }
        };
        let gains: Vec<f64> = columns.par_iter().zip(&lengths).with_min_len(64).map(gain).collect();
        let is_open = |&place: &usize| gains[place] > 0.0 && !chosen.places.contains(&place);
        let best = (0..gains.len()).filter(is_open).max_by(|&a, &b| gains[a].total_cmp(&gains[b]));
        let is_wanted = norm(&left) > tolerance && weights.len() < most;
        let Some(best) = best.filter(|_| is_wanted) else { break };
        if !chosen.add(best, &columns[best]) {
            lengths[best] = 0.0;
            continue;
        }
        weights.push(0.0);
        loop {
            let free = chosen.least_squares(target);
            let reach = |at: usize| weights[at] / (weights[at] - free[at]).max(f64::MIN_POSITIVE);
            let negative = (0..free.len()).filter(|&at| free[at] <= 0.0);
            let Some(first) = negative.min_by(|&a, &b| reach(a).total_cmp(&reach(b))) else {
                weights = free;
                break;
            };
            let share = reach(first);
            weights
                .iter_mut()
                .zip(&free)
                .for_each(|(weight, free)| *weight += share * (free - *weight));
            if chosen.places[first] == best {
                lengths[best] = 0.0;
            }
            weights.remove(first);
            chosen.remove(first);
        }
        left = target.to_vec();
        chosen
            .places
            .iter()
            .zip(&weights)
            .for_each(|(&at, weight)| add_scaled(&mut left, -weight, &columns[at]));
    }
    chosen.places.into_iter().zip(weights).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_of_many_points_integrate_each_power() {
        let places = Vec::from_iter((0..=400).map(|point| f64::from(point) / 400.0));
        let powers = |x: f64| Vec::from_iter((0..8).map(|power| libm::pow(x, power.into())));
        let target = Vec::from_iter((1..=8).map(|power| 1.0 / f64::from(power)));
        let rule = choose(&Vec::from_iter(places.iter().copied().map(powers)), &target, 1e-9, 50);
        assert!(rule.len() <= 8 && rule.iter().all(|point| point.1 > 0.0), "{rule:?}");
        let integral: f64 = rule.iter().map(|&(at, weight)| weight * libm::exp(places[at])).sum();
        assert!((integral - (std::f64::consts::E - 1.0)).abs() < 1e-7, "{integral}");
    }
}
