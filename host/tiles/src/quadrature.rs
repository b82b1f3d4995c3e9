//! Gauss's points, and grids of them.

use std::f64::consts::PI;

/// Places in [−1, 1], each with its share of the interval.
pub type Rule = Vec<(f64, f64)>;

pub fn gauss(count: usize) -> Rule {
    let n = count as f64;
    let root = |index: usize| {
        let mut x = -libm::cos(PI * (index as f64 + 0.75) / (n + 0.5));
        let mut slope = 1.0;
        for _ in 0..6 {
            let [before, value] = (1..count).fold([1.0, x], |[before, now], k| {
                [now, ((2 * k + 1) as f64 * x * now - k as f64 * before) / (k + 1) as f64]
            });
            slope = n * (x * value - before) / (x * x - 1.0);
            x -= value / slope;
        }
        (x, 1.0 / ((1.0 - x * x) * slope * slope))
    };
    (0..count).map(root).collect()
}

/// Points with weights. It has a list of coordinates for each axis.
#[derive(Clone)]
pub struct Cloud {
    pub axes: Vec<Vec<f64>>,
    pub weights: Vec<f64>,
}

impl Cloud {
    pub fn empty(dimension: usize) -> Self {
        Self { axes: vec![Vec::new(); dimension], weights: Vec::new() }
    }

    /// Every combination of a point of each rule, the last one fastest.
    pub fn grid(rules: &[Rule]) -> Self {
        let count = rules.iter().map(Vec::len).product();
        let mut cloud = Self { axes: Vec::new(), weights: vec![1.0; count] };
        let mut stride = count;
        for rule in rules {
            stride /= rule.len();
            let own = |index: usize| rule[index / stride % rule.len()];
            cloud.axes.push((0..count).map(|index| own(index).0).collect());
            cloud
                .weights
                .iter_mut()
                .enumerate()
                .for_each(|(index, weight)| *weight *= own(index).1);
        }
        cloud
    }

    pub fn count(&self) -> usize {
        self.weights.len()
    }

    pub fn point(&self, index: usize) -> impl Iterator<Item = f64> {
        self.axes.iter().map(move |axis| axis[index])
    }

    pub fn push(&mut self, point: impl IntoIterator<Item = f64>, weight: f64) {
        self.axes.iter_mut().zip(point).for_each(|(axis, value)| axis.push(value));
        self.weights.push(weight);
    }

    pub fn map(&self, of: impl Fn(usize, f64) -> f64) -> Self {
        let axes = self
            .axes
            .iter()
            .enumerate()
            .map(|(axis, values)| values.iter().map(|&value| of(axis, value)).collect());
        Self { axes: axes.collect(), weights: self.weights.clone() }
    }
}
