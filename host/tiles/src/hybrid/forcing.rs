//! Data that are sums of a few functions of time, each times something fixed. At any time, they are then a sum of the data at a few times.

use hcpinn_algebra::{dot, norm};
use hcpinn_problem::expr::Program;
use hcpinn_problem::points::Points;

use crate::ranges::Instance;
use crate::refinement::Basis;
use crate::statement::Timetable;

/// A function counts as a sum of the others within this share of its largest value.
const DEPENDENT: f64 = 1e-11;

pub struct Forcing<'a> {
    factors: &'a Program,
    /// The program's inputs, and the place of time among them.
    inputs: (Vec<f64>, usize),
    /// Each function's largest value.
    scales: Vec<f64>,
    /// Those few, each with the amounts of the directions in its functions' values. The last of those is its own direction's.
    pub times: Vec<(f64, Vec<f64>)>,
    directions: Basis,
}

impl<'a> Forcing<'a> {
    /// `None` unless the data are such sums, and finite.
    pub fn new(timetable: &'a Timetable, instance: &Instance, coordinates: usize) -> Option<Self> {
        let factors = timetable.factors.as_ref()?;
        let inputs = (
            [&vec![0.0; coordinates][..], &instance.ranged, &instance.fitted].concat(),
            coordinates,
        );
        let scales = vec![1.0; factors.outputs.len()];
        let mut forcing =
            Self { factors, inputs, scales, times: Vec::new(), directions: Basis::default() };
        let times = timetable.telling_times();
        let values = Points::new(factors.outputs.len(), forcing.values(&times));
        values.iter().flatten().all(|value| value.is_finite()).then_some(())?;
        let largest = |factor: usize| {
            values.iter().map(|values| values[factor].abs()).fold(f64::MIN_POSITIVE, f64::max)
        };
        forcing.scales = (0..factors.outputs.len()).map(largest).collect();
        let values = Points::new(factors.outputs.len(), forcing.values(&times));
        // Each time is that whose data the earlier ones miss most, so no sum takes much more than one of each.
        loop {
            let missed = |values: &[f64]| {
                let mut left = values.to_vec();
                forcing.directions.take_out_of(&mut left);
                norm(&left)
            };
            let each = times
                .iter()
                .zip(values.iter())
                .map(|(&time, values)| (missed(values), time, values));
            let (miss, time, values) = each.max_by(|a, b| a.0.total_cmp(&b.0))?;
            if miss <= DEPENDENT {
                return Some(forcing);
            }
            forcing.times.push((time, forcing.directions.take_in(values.to_vec(), 0.0)));
        }
    }

    /// Time by time, each over its scale.
    fn values(&self, times: &[f64]) -> Vec<f64> {
        let (inputs, time) = &self.inputs;
        let points = Points::from_fn(inputs.len(), times.len(), |index, input| {
            if input == *time { times[index] } else { inputs[input] }
        });
        self.factors
            .evaluate(&points)
            .into_iter()
            .zip(self.scales.iter().cycle())
            .map(|(value, scale)| value / scale)
            .collect()
    }

    /// Of the data at each of its times, in those at this one. They add up to 1.
    pub fn shares(&self, time: f64) -> Vec<f64> {
        if self.times.len() == 1 {
            return vec![1.0];
        }
        let values = self.values(&[time]);
        let mut shares =
            Vec::from_iter(self.directions.fields.iter().map(|direction| dot(direction, &values)));
        for (index, (_, amounts)) in self.times.iter().enumerate().rev() {
            shares[index] /= amounts[index];
            (0..index).for_each(|earlier| shares[earlier] -= shares[index] * amounts[earlier]);
        }
        shares
    }
}
