//! A body that is affine in a sum of fields is affine in their amounts. So it is taken at one time for each field,
//! and at any other time it is a sum of those values.

use hcpinn_algebra::{add_scaled, dot, norm};
use hcpinn_problem::Domain;
use hcpinn_problem::expr::{Expr, Graph, Program};
use hcpinn_problem::points::Points;

use super::factors::affine_factors;
use super::line::Body;
use super::variables;

/// Amounts are a sum of others to within this: among the samples, and between them.
const DEPENDENT_AT_SAMPLES: f64 = 1e-14;
const DEPENDENT_BETWEEN: f64 = 1e-13;
/// A direction's value is known only as well as its sample showed it. So a sum may take at most this many times as much of it.
const MOST_GAIN: f64 = 100.0;

/// As `Source::amounts`.
pub type Amounts<'a> = &'a (dyn Fn(&Points) -> Option<Points> + Sync);

/// From a whole point: the functions of time in the body itself.
pub struct Superposition(Program);

pub struct Superposed<'a> {
    factors: &'a Program,
    body: Body<'a>,
    amounts: Amounts<'a>,
    /// Of each of the factors and the amounts.
    scales: Vec<f64>,
    directions: Vec<Direction>,
}

/// One of an orthonormal basis of the amounts.
struct Direction {
    amounts: Vec<f64>,
    /// How much of it the sample that gave it holds.
    length: f64,
    /// The body's.
    value: f64,
}

impl Superposition {
    pub fn of(graph: &Graph, domain: &Domain, body: Expr) -> Option<Self> {
        let factors = affine_factors(graph, domain, &[body])?;
        Some(Self(graph.compile(&factors, &variables(graph, domain.dimension()))))
    }

    /// Takes the body at a few of some samples, which differ only in their times. `None` unless that saves half of them.
    pub fn through<'a>(
        &'a self,
        samples: &Points,
        body: Body<'a>,
        amounts: Amounts<'a>,
    ) -> Option<Superposed<'a>> {
        let mut found = Superposed {
            factors: &self.0,
            body,
            amounts,
            scales: Vec::new(),
            directions: Vec::new(),
        };
        let mut left = found.unscaled(samples)?;
        let count = left.first()?.len();
        // One that is no sum takes no part.
        left.iter_mut().filter(|it| !norm(it).is_finite()).for_each(|it| it.fill(0.0));
        let largest = |column: usize| {
            left.iter().map(|it| it[column].abs()).fold(f64::MIN_POSITIVE, f64::max)
        };
        found.scales = (0..count).map(largest).collect();
        left.iter_mut().for_each(|it| found.scale(it));
        let (all, mut chosen) = (left.clone(), Vec::new());
        // Each is the sample that the earlier ones miss most, so no sum takes much more than one of each.
        loop {
            let lengths = left.iter().map(|it| norm(it)).enumerate();
            let (worst, _) = lengths.max_by(|a, b| a.1.total_cmp(&b.1))?;
            let mut new = left[worst].clone();
            found.take_out_of(&mut new);
            let length = norm(&new);
            if length <= DEPENDENT_AT_SAMPLES {
                break;
            }
            (2 * chosen.len() < samples.count()).then_some(())?;
            new.iter_mut().for_each(|amount| *amount /= length);
            for left in &mut left {
                let share = dot(left, &new);
                add_scaled(left, -share, &new);
            }
            found.directions.push(Direction { amounts: new, length, value: 0.0 });
            chosen.push(worst);
        }
        let points = Points::from_fn(samples.dimension(), chosen.len(), |index, column| {
            samples.point(chosen[index])[column]
        });
        for (index, (value, sample)) in body(&points).into_iter().zip(chosen).enumerate() {
            let shares = found.take_out_of(&mut all[sample].clone());
            found.directions[index].value = (value - found.sum(&shares)) / shares[index];
        }
        found.directions.iter().all(|it| it.value.is_finite()).then_some(found)
    }
}

impl Superposed<'_> {
    /// Where the amounts are no sum of the samples', the body itself is taken.
    pub fn at(&self, points: &Points) -> Vec<f64> {
        let Some(all) = self.unscaled(points) else { return (self.body)(points) };
        let summed = |mut left: Vec<f64>| {
            self.scale(&mut left);
            let shares = self.take_out_of(&mut left);
            let is_shown = |(share, direction): (&f64, &Direction)| {
                share.abs() <= MOST_GAIN * direction.length
            };
            (norm(&left) <= DEPENDENT_BETWEEN && shares.iter().zip(&self.directions).all(is_shown))
                .then(|| self.sum(&shares))
        };
        let sums = Vec::from_iter(all.into_iter().map(summed));
        let others = points.filter(|index| sums[index].is_none());
        let mut taken =
            if others.count() > 0 { (self.body)(&others) } else { Vec::new() }.into_iter();
        sums.into_iter().filter_map(|sum| sum.or_else(|| taken.next())).collect()
    }

    /// By point: the factors, and then the amounts.
    fn unscaled(&self, points: &Points) -> Option<Vec<Vec<f64>>> {
        let (amounts, factors) = ((self.amounts)(points)?, self.factors.evaluate(points));
        let each = factors.chunks(self.factors.outputs.len()).zip(amounts.iter());
        Some(each.map(|(factors, amounts)| [factors, amounts].concat()).collect())
    }

    fn scale(&self, amounts: &mut [f64]) {
        amounts.iter_mut().zip(&self.scales).for_each(|(amount, scale)| *amount /= scale);
    }

    /// Leaves what the directions miss of some amounts, and returns their shares.
    fn take_out_of(&self, left: &mut [f64]) -> Vec<f64> {
        let of_direction = |Direction { amounts, .. }: &Direction| {
            let share = dot(left, amounts);
            add_scaled(left, -share, amounts);
            share
        };
        self.directions.iter().map(of_direction).collect()
    }

    fn sum(&self, shares: &[f64]) -> f64 {
        shares.iter().zip(&self.directions).rev().map(|(share, it)| share * it.value).sum()
    }
}
