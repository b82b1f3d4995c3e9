//! Some relations at an element's points, with their slopes by each term.

use hcpinn_problem::expr::Derivative;
use hcpinn_problem::ids::Id;

use super::element::{Metric, sum_of_products};
use crate::ranges::Instance;
use crate::statement::{Located, Relations};

pub struct Fields {
    rows: Vec<Row>,
    coordinates: usize,
}

struct Row {
    values: Vec<f64>,
    /// By the terms that it depends on at these points.
    slopes: Vec<(usize, Derivative, Vec<f64>)>,
}

impl Fields {
    /// `term` gives the values of a derivative of an unknown. On a surface, `normal` has the parts of that.
    pub fn new(
        relations: &Relations,
        located: &Located,
        instance: &Instance,
        term: impl Fn(usize, Derivative) -> Vec<f64>,
        normal: &[Vec<f64>],
    ) -> Self {
        let terms = relations.terms.iter().map(|&(unknown, by)| term(unknown.position(), by));
        let totals = relations.nonlocal_leaves.iter().map(|leaf| {
            let total = instance.totals.iter().find(|(other, _)| other == leaf);
            vec![total.map_or(f64::NAN, |&(_, value)| value); located.points[0].len()]
        });
        let normal = normal.iter().filter(|_| relations.reads_the_normal).cloned();
        let found =
            relations.at(located, instance, &Vec::from_iter(terms.chain(totals).chain(normal)));
        let rows = found.into_iter().zip(&relations.held).map(|(row, held)| {
            let each = held.iter().map(|&term| relations.terms[term]).zip(row.slopes);
            let each = each.filter(|(_, slopes)| slopes.iter().any(|&slope| slope != 0.0));
            let slopes = each.map(|((unknown, by), slopes)| (unknown.position(), by, slopes));
            let row = Row { values: row.values, slopes: slopes.collect() };
            let rate = instance.step.as_ref().map_or(0.0, |step| step.rate);
            row.in_a_step(Derivative::First(located.points.len()), rate)
        });
        Self { rows: rows.collect(), coordinates: located.points.len() }
    }

    /// The fluxes and the sources in a leaf's reference coordinates, by Piola's transformation.
    pub fn pulled_back(self, metric: &Metric) -> Self {
        let axes = || 0..self.coordinates;
        let factors = Vec::from_iter(metric.inverse.iter().map(|slopes| {
            Vec::from_iter(slopes.iter().map(|it| sum_of_products([(it, &metric.density)])))
        }));
        let mut rows = Vec::new();
        for equation in self.rows.chunks(self.coordinates + 1) {
            let by_reference = Vec::from_iter(equation.iter().map(|row| row.by_reference(metric)));
            for factors in &factors {
                rows.push(Row::sum(axes().map(|axis| (&factors[axis][..], &by_reference[axis]))));
            }
            rows.push(Row::sum(
                [(&metric.density[..], &by_reference[self.coordinates])].into_iter(),
            ));
        }
        Self { rows, ..self }
    }

    /// An equation's flux along a normal, as a row of its own.
    pub fn along(&self, equation: usize, normal: &[Vec<f64>]) -> Self {
        let parts = normal.iter().enumerate().filter(|(_, part)| part.iter().any(|&it| it != 0.0));
        let terms = parts.map(|(axis, part)| (&part[..], &self.rows[self.flux(equation, axis)]));
        Self { rows: vec![Row::sum(terms)], ..*self }
    }

    pub fn count(&self) -> usize {
        self.rows.len()
    }

    pub fn points(&self) -> usize {
        self.rows[0].values.len()
    }

    pub fn values(&self, row: usize) -> &[f64] {
        &self.rows[row].values
    }

    /// The terms that a row depends on at these points, each with its slopes.
    pub fn held(&self, row: usize) -> impl Iterator<Item = (usize, Derivative, &[f64])> {
        self.rows[row].slopes.iter().map(|(unknown, by, slopes)| (*unknown, *by, &slopes[..]))
    }

    pub fn slope(&self, row: usize, unknown: usize, derivative: Derivative) -> Option<&[f64]> {
        self.held(row)
            .find(|held| (held.0, held.1) == (unknown, derivative))
            .map(|(.., slopes)| slopes)
    }

    /// By an unknown's derivative along a normal.
    pub fn slope_along(&self, row: usize, unknown: usize, normal: &[Vec<f64>]) -> Vec<f64> {
        let of_axis =
            |(axis, part)| Some((self.slope(row, unknown, Derivative::First(axis))?, part));
        let mut slopes = sum_of_products(normal.iter().enumerate().filter_map(of_axis));
        slopes.resize(self.points(), 0.0);
        slopes
    }

    /// In the weak form, the row of an equation's flux along an axis, and of its source.
    pub fn flux(&self, equation: usize, axis: usize) -> usize {
        equation * (self.coordinates + 1) + axis
    }

    pub fn source(&self, equation: usize) -> usize {
        self.flux(equation, self.coordinates)
    }
}

impl Row {
    /// Of some rows, each times a factor at each point.
    fn sum<'a>(terms: impl Iterator<Item = (&'a [f64], &'a Self)> + Clone) -> Self {
        let mut sum = Self {
            values: sum_of_products(terms.clone().map(|(factors, row)| (factors, &row.values))),
            slopes: Vec::new(),
        };
        for (factors, row) in terms {
            row.slopes
                .iter()
                .for_each(|(unknown, by, slopes)| sum.add(*unknown, *by, factors, slopes));
        }
        sum
    }

    /// With its slopes by u_t as slopes by u, which moves that at this `rate`.
    fn in_a_step(mut self, by_time: Derivative, rate: f64) -> Self {
        for (unknown, _, slopes) in
            Vec::from_iter(self.slopes.extract_if(.., |held| held.1 == by_time))
        {
            self.add(unknown, Derivative::Value, &vec![rate; slopes.len()], &slopes);
        }
        self
    }

    /// With its slopes by the gradient along the reference coordinates.
    fn by_reference(&self, metric: &Metric) -> Self {
        let mut row = Self { values: self.values.clone(), slopes: Vec::new() };
        for (unknown, by, slopes) in &self.slopes {
            let Derivative::First(axis) = *by else {
                row.slopes.push((*unknown, *by, slopes.clone()));
                continue;
            };
            for (along, inverse) in metric.inverse.iter().enumerate() {
                row.add(*unknown, Derivative::First(along), &inverse[axis], slopes);
            }
        }
        row
    }

    fn add(&mut self, unknown: usize, by: Derivative, factors: &[f64], slopes: &[f64]) {
        match self.slopes.iter_mut().find(|held| (held.0, held.1) == (unknown, by)) {
            Some((.., sums)) => {
                let each = sums.iter_mut().zip(factors).zip(slopes);
                each.for_each(|((sum, factor), slope)| *sum += factor * slope);
            }
            None => self.slopes.push((unknown, by, sum_of_products([(factors, slopes)]))),
        }
    }
}
