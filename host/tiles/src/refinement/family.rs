//! The solutions for many times and instances on one layout, as sums of a few fields.

use hcpinn_algebra::add_scaled;
use hcpinn_model::tiled::Degrees;
use rayon::prelude::*;

use crate::weights::Weights;

pub struct Family {
    pub degrees: Degrees,
    /// By unknown and by field: the weights of Legendre's on each patch in turn. They are orthonormal, and a constant 1 has a norm of 1.
    pub fields: Vec<Vec<Vec<f64>>>,
    /// By instance.
    pub courses: Vec<Course>,
    /// The relative error that its steps in time and its fields were chosen for.
    pub aim: f64,
}

/// One instance, at the end of each step. A steady one has a single moment.
#[derive(Clone, Default)]
pub struct Course(pub Vec<Moment>);

#[derive(Clone)]
pub struct Moment {
    pub time: f64,
    /// Up to this time, the solution is the polynomial through this moment and so many before it. With none, it is the next moment's.
    pub order: usize,
    /// By unknown, of each field.
    pub amounts: Weights,
}

impl Course {
    /// At a time, the solution is that of one moment, and a share of each of some others' changes from that.
    /// So an offset brings no rounding. Past the last moment it stays as it is.
    pub fn shares_at(&self, time: f64) -> (&Moment, Vec<(&Moment, f64)>) {
        let moments = &self.0;
        let mut last = moments.partition_point(|moment| moment.time < time);
        last += usize::from(moments.get(last).is_some_and(|moment| moment.order == 0));
        let Some(&Moment { order, .. }) = moments.get(last) else {
            return (&moments[moments.len() - 1], Vec::new());
        };
        let through = &moments[last.saturating_sub(order)..=last];
        let share = |moment: &Moment| {
            let others = through.iter().filter(|other| other.time != moment.time);
            others.map(|other| (time - other.time) / (moment.time - other.time)).product()
        };
        (&moments[last], through[..through.len() - 1].iter().map(|it| (it, share(it))).collect())
    }

    /// The amounts.
    pub fn at(&self, time: f64) -> Weights {
        let (base, others) = self.shares_at(time);
        let mut sums = base.amounts.clone();
        for (moment, share) in others {
            for (sums, (amounts, base)) in
                sums.iter_mut().zip(moment.amounts.iter().zip(&base.amounts))
            {
                let each = sums.iter_mut().zip(amounts.iter().zip(base));
                each.for_each(|(sum, (amount, base))| *sum += share * (amount - base));
            }
        }
        sums
    }

    /// Those of its moments that lie strictly within a stretch of time.
    pub fn within(&self, [from, to]: [f64; 2]) -> &[Moment] {
        let later = &self.0[self.0.partition_point(|moment| moment.time <= from)..];
        &later[..later.partition_point(|moment| moment.time < to)]
    }
}

impl Family {
    /// For each patch, each unknown's weights in turn.
    pub fn weights(&self, amounts: &Weights) -> Weights {
        let of_patch = |patch: usize| {
            let functions = self.degrees.functions_of(patch);
            let mut weights = vec![0.0; self.fields.len() * functions.len()];
            for ((weights, fields), amounts) in
                weights.chunks_mut(functions.len()).zip(&self.fields).zip(amounts)
            {
                fields.iter().zip(amounts).for_each(|(field, &amount)| {
                    add_scaled(weights, amount, &field[functions.clone()])
                });
            }
            weights
        };
        (0..self.degrees.each.len()).into_par_iter().with_min_len(16).map(of_patch).collect()
    }
}
