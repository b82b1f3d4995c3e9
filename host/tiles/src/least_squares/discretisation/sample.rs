//! A patch's functions at some points: the values of a combination of them, and their columns in a matrix.

use hcpinn_algebra::{Matrix, Update, View, add_scaled, dot, norm, product, vectorised};
use hcpinn_model::tiled::Family;
use hcpinn_problem::expr::Derivative;

use crate::geometry::Cloud;

/// The weight of the lowest moments, and over how many further degrees it fades to 1.
const HEAVY: f64 = 1e4;
const FADING: usize = 2;
/// A moment counts if this share of it is new, and if the points spread by more than that, which on a face they do not.
const INDEPENDENT: f64 = 1e-2;
const FLAT: f64 = 1e-9;

pub struct Sample {
    /// Each point's ξ.
    pub places: Cloud,
    /// The root of each point's share of them all.
    pub roots: Vec<f64>,
    /// Orthonormal rows, which take the low moments of a function times `roots`, each with its weight.
    moments: Vec<(Vec<f64>, f64)>,
    tables: Vec<Matrix<f64>>,
    counts: Vec<usize>,
}

impl Sample {
    /// With derivatives up to these orders.
    pub fn new(families: &[Family], orders: &[usize], places: Cloud) -> Self {
        let total: f64 = places.weights.iter().sum();
        let roots = Vec::from_iter(places.weights.iter().map(|weight| (weight / total).sqrt()));
        let moments =
            moments(&places, &roots, orders.iter().copied().max().unwrap_or(0).max(2) - 1);
        Self {
            tables: families
                .iter()
                .zip(orders)
                .zip(&places.axes)
                .map(|((family, &order), along)| family.at(along, order))
                .collect(),
            counts: families.iter().map(Family::functions).collect(),
            places,
            roots,
            moments,
        }
    }

    pub fn count(&self) -> usize {
        self.roots.len()
    }

    /// About how many numbers it holds.
    pub fn numbers(&self) -> usize {
        self.count() * (self.moments.len() + self.tables.iter().map(Matrix::rows).sum::<usize>())
    }

    /// How many weights an unknown has.
    pub fn functions(&self) -> usize {
        self.counts.iter().product()
    }

    fn factor(&self, axis: usize, derivative: Derivative, function: usize) -> &[f64] {
        self.tables[axis].row(derivative.order_along(axis) * self.counts[axis] + function)
    }

    /// A derivative by ξ of the function with these weights, at each point.
    pub fn values(&self, weights: &[f64], derivative: Derivative) -> Vec<f64> {
        let last = self.counts.len() - 1;
        let first = derivative.order_along(last) * self.counts[last];
        let table = self.tables[last].padded();
        let mut lines = weights.len() / self.counts[last];
        let mut partial = Matrix::zeros(lines, self.count());
        product(
            partial.padded_mut(),
            Update::Replace,
            View::new(weights, self.counts[last]),
            table.part(first..first + self.counts[last], 0..table.columns()),
        );
        let mut sums = Vec::new();
        for axis in (0..last).rev() {
            lines /= self.counts[axis];
            for line in 0..lines {
                sums.clear();
                sums.resize(self.count(), 0.0);
                for function in (0..self.counts[axis]).rev() {
                    add_products(
                        &mut sums,
                        partial.row(line * self.counts[axis] + function),
                        self.factor(axis, derivative, function),
                    );
                }
                partial.row_mut(line).copy_from_slice(&sums);
            }
        }
        partial.row(0).to_vec()
    }

    /// Σ coefficient·derivative, of each function in turn. They are given by their places in the whole grid, in order.
    pub fn apply(
        &self,
        operator: &[(Derivative, Vec<f64>)],
        functions: &[usize],
        mut visit: impl FnMut(usize, &mut [f64]),
    ) {
        let last = self.counts.len() - 1;
        let mut leading = vec![Vec::new(); operator.len()];
        let mut column = vec![0.0; self.count()];
        let mut line = usize::MAX;
        for (index, &function) in functions.iter().enumerate() {
            if line != function / self.counts[last] {
                line = function / self.counts[last];
                for (leading, (derivative, coefficients)) in leading.iter_mut().zip(operator) {
                    leading.clone_from(coefficients);
                    let mut rest = line;
                    for axis in (0..last).rev() {
                        leading
                            .iter_mut()
                            .zip(self.factor(axis, *derivative, rest % self.counts[axis]))
                            .for_each(|(entry, factor)| *entry *= factor);
                        rest /= self.counts[axis];
                    }
                }
            }
            column.fill(0.0);
            for (leading, &(derivative, _)) in leading.iter().zip(operator) {
                add_products(
                    &mut column,
                    leading,
                    self.factor(last, derivative, function % self.counts[last]),
                );
            }
            visit(index, &mut column);
        }
    }

    /// Multiplies the low moments of some rows by their weights, and leaves the rest of them.
    pub fn weight_moments(&self, rows: &mut [f64]) {
        for (moment, factor) in &self.moments {
            let amount = dot(moment, rows);
            add_scaled(rows, (factor - 1.0) * amount, moment);
        }
    }
}

/// Plain least squares loses some of what an equation conserves, at a singular corner.
/// So the moments below the equation's order count far more than the rest.
fn moments(places: &Cloud, roots: &[f64], conserved: usize) -> Vec<(Vec<f64>, f64)> {
    let mut moments = vec![(roots.to_vec(), HEAVY)];
    let mut newest = 0..1;
    for degree in 1..=conserved + FADING {
        let weight = if degree <= conserved {
            HEAVY
        } else {
            libm::pow(HEAVY, 1.0 - (degree - conserved) as f64 / (1 + FADING) as f64)
        };
        for (lower, along) in
            newest.clone().flat_map(|lower| places.axes.iter().map(move |along| (lower, along)))
        {
            let mut moment = Vec::from_iter(
                moments[lower].0.iter().zip(along).map(|(entry, place)| entry * (place - along[0])),
            );
            let whole = norm(&moment);
            for (earlier, _) in &moments {
                let overlap = dot(earlier, &moment);
                add_scaled(&mut moment, -overlap, earlier);
            }
            let left = norm(&moment);
            if left > INDEPENDENT * whole && left > FLAT {
                moments.push((moment.iter().map(|entry| entry / left).collect(), weight));
            }
        }
        newest = newest.end..moments.len();
    }
    moments
}

fn add_products(sums: &mut [f64], a: &[f64], b: &[f64]) {
    vectorised(
        #[inline(always)]
        || sums.iter_mut().zip(a.iter().zip(b)).for_each(|(sum, (a, b))| *sum += a * b),
    );
}
