//! How the outputs of a problem with signals move: each is a sum of modes that die away.

use hcpinn_problem::Axis;
use hcpinn_problem::expr::Interval;
use num_complex::Complex64;
use serde::{Deserialize, Serialize};

/// A mode is gone after this many of its time constants.
const LIFETIMES: f64 = 30.0;
/// Times are looked at this share apart, and no more than this many radians of any mode that lives.
const SHARE_APART: f64 = 0.03;
const RADIANS_APART: f64 = 0.15;
const MOST_TIMES: usize = 50_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Dynamics {
    pub response: Response,
    /// Its entries at the start, before any signal has acted.
    pub start: Vec<f64>,
    /// What may be wrong with it.
    pub doubt: Response,
    /// What may be wrong beside that, over an output's largest value.
    pub noise: f64,
    /// Whether its modes are those of a reduced operator. Otherwise they are fitted to solves at some frequencies.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_projected: bool,
}

/// Each entry is settled + Σ Re(amount·exp(pole·t)). An output has `columns` of them: its course with every signal held at the
/// middle of its range, and then what a step of each by half its range adds to that.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Response {
    pub columns: usize,
    pub settled: Vec<f64>,
    pub modes: Vec<Decay>,
}

/// A complex pole stands for its conjugate too.
#[derive(Clone, Serialize, Deserialize)]
pub struct Decay {
    pub pole: Complex64,
    pub amounts: Vec<Complex64>,
}

pub fn length(number: Complex64) -> f64 {
    libm::hypot(number.re, number.im)
}

/// exp(z) − 1, which keeps its digits near 0.
pub fn exp_less_one(z: Complex64) -> Complex64 {
    let half = libm::sin(z.im / 2.0);
    Complex64::new(
        libm::expm1(z.re) * libm::cos(z.im) - 2.0 * half * half,
        libm::exp(z.re) * libm::sin(z.im),
    )
}

/// What a response's columns are multiplied by, for these values of the signals.
pub fn shares(signals: &[Axis], values: &[f64]) -> Vec<f64> {
    let share = |(axis, value): (&Axis, &f64)| (value - axis.at(0.5)) / (axis.length() / 2.0);
    [1.0].into_iter().chain(signals.iter().zip(values).map(share)).collect()
}

impl Response {
    pub fn outputs(&self) -> usize {
        self.settled.len() / self.columns
    }

    pub fn at(&self, time: f64) -> Vec<f64> {
        let mut entries = self.settled.clone();
        for Decay { pole, amounts } in
            self.modes.iter().filter(|mode| -mode.pole.re * time < 1.5 * LIFETIMES)
        {
            let left = exp_less_one(pole * time) + 1.0;
            entries
                .iter_mut()
                .zip(amounts)
                .for_each(|(entry, amount)| *entry += (amount * left).re);
        }
        entries
    }

    /// s times each entry's Laplace transform at s = iω, less where it settles.
    pub fn change_at(&self, radians: f64) -> Vec<Complex64> {
        let s = Complex64::new(0.0, radians);
        let mut entries = vec![Complex64::ZERO; self.settled.len()];
        for Decay { pole, amounts } in &self.modes {
            let [direct, mirrored] = [*pole, pole.conj()].map(|pole| s / (s - pole) / 2.0);
            entries
                .iter_mut()
                .zip(amounts)
                .for_each(|(entry, amount)| *entry += amount * direct + amount.conj() * mirrored);
        }
        entries
    }

    pub fn only(&self, outputs: &[usize]) -> Self {
        let entries =
            || outputs.iter().flat_map(|output| output * self.columns..(output + 1) * self.columns);
        let decay = |mode: &Decay| Decay {
            pole: mode.pole,
            amounts: entries().map(|entry| mode.amounts[entry]).collect(),
        };
        Self {
            columns: self.columns,
            settled: entries().map(|entry| self.settled[entry]).collect(),
            modes: self.modes.iter().map(decay).collect(),
        }
    }

    pub fn less(&self, other: &Self) -> Self {
        let negated = other.modes.iter().map(|mode| Decay {
            pole: mode.pole,
            amounts: mode.amounts.iter().map(|amount| -amount).collect(),
        });
        Self {
            columns: self.columns,
            settled: self
                .settled
                .iter()
                .zip(&other.settled)
                .map(|(value, other)| value - other)
                .collect(),
            modes: self.modes.iter().cloned().chain(negated).collect(),
        }
    }

    /// The largest that each output can be at the end of a step, for any signals within their ranges.
    pub fn largest(&self, step: f64) -> Vec<f64> {
        self.extremes(step).into_iter().map(|[low, high]| high.max(-low)).collect()
    }

    /// The same, and what each one's errors count against.
    pub fn sizes_and_scales(&self, step: f64) -> [Vec<f64>; 2] {
        let each = self.extremes(step).into_iter();
        each.map(|[low, high]| (high.max(-low), Interval { low, high }.error_scale(high.max(-low))))
            .unzip::<_, _, Vec<_>, Vec<_>>()
            .into()
    }

    /// The worst signal swings between its ends in time with each rise and fall of the response to it, and so collects them all.
    fn extremes(&self, step: f64) -> Vec<[f64; 2]> {
        let mut extremes = vec![[f64::INFINITY, f64::NEG_INFINITY]; self.outputs()];
        let mut swings = vec![0.0; self.outputs()];
        let mut before = vec![0.0; self.settled.len()];
        let mut visit = |now: Vec<f64>, rest: &[f64]| {
            for (output, (now, before)) in
                now.chunks(self.columns).zip(before.chunks(self.columns)).enumerate()
            {
                swings[output] += now
                    .iter()
                    .zip(before)
                    .skip(1)
                    .map(|(now, before)| (now - before).abs())
                    .sum::<f64>();
                let reach = swings[output] + rest.get(output).unwrap_or(&0.0);
                let [low, high] = extremes[output];
                extremes[output] = match (now[0] + reach).is_nan() {
                    true => [f64::NEG_INFINITY, f64::INFINITY],
                    false => [low.min(now[0] - reach), high.max(now[0] + reach)],
                };
            }
            before = now;
        };
        let mut time = step;
        for _ in 0..MOST_TIMES {
            visit(self.at(time), &[]);
            let living = self.modes.iter().filter(|mode| -mode.pole.re * time < LIFETIMES);
            let Some(fastest) = living.map(|mode| mode.pole.im.abs()).reduce(f64::max) else {
                break;
            };
            time +=
                step * ((SHARE_APART * time).min(RADIANS_APART / fastest) / step).floor().max(1.0);
        }
        visit(self.at(time), &self.still_to_swing(time));
        extremes
    }

    /// A bound for each output.
    fn still_to_swing(&self, time: f64) -> Vec<f64> {
        let mut bounds = vec![0.0; self.outputs()];
        for Decay { pole, amounts } in &self.modes {
            let factor = libm::exp(pole.re * time) * length(*pole) / -pole.re;
            for (bound, amounts) in bounds.iter_mut().zip(amounts.chunks(self.columns)) {
                *bound += factor * amounts.iter().copied().map(length).sum::<f64>();
            }
        }
        bounds
    }

    fn is_sound(&self, columns: usize, outputs: usize) -> bool {
        let entries = columns * outputs;
        self.columns == columns
            && self.settled.len() == entries
            && self.modes.iter().all(|mode| mode.pole.re < 0.0 && mode.amounts.len() == entries)
    }
}

/// The worst output's error over its largest value.
pub fn worst_share(errors: &[f64], largest: &[f64]) -> f64 {
    errors
        .iter()
        .zip(largest)
        .map(|(&error, size)| if error == 0.0 { 0.0 } else { error / size })
        .fold(0.0, f64::max)
}

impl Dynamics {
    /// The largest error over the smaller of an output's size and its range, with steps of this length.
    pub fn error(&self, step: f64) -> f64 {
        let [sizes, scales] = self.response.sizes_and_scales(step);
        let errors = self.doubt.largest(step).into_iter().zip(sizes);
        worst_share(&Vec::from_iter(errors.map(|(doubt, size)| doubt + self.noise * size)), &scales)
    }

    pub(crate) fn is_sound(&self, signals: usize, outputs: usize) -> bool {
        [&self.response, &self.doubt].iter().all(|response| response.is_sound(1 + signals, outputs))
            && self.start.len() == self.response.settled.len()
            && self.noise >= 0.0
    }

    /// The outputs before the first step.
    pub fn outputs_at_the_start(&self, shares: &[f64]) -> Vec<f64> {
        self.start.chunks(shares.len()).map(|entries| weighed(entries, shares)).collect()
    }
}

fn weighed(entries: &[f64], shares: &[f64]) -> f64 {
    entries.iter().zip(shares).map(|(entry, share)| entry * share).sum()
}

/// Follows signals that are held for any lengths of time.
pub struct Course<'a> {
    response: &'a Response,
    held: Vec<f64>,
    /// For each mode and output, what is still to die away.
    left: Vec<Complex64>,
}

impl<'a> Course<'a> {
    pub fn new(response: &'a Response) -> Self {
        let left = vec![Complex64::ZERO; response.modes.len() * response.outputs()];
        Self { response, held: vec![0.0; response.columns], left }
    }

    /// The outputs after these `shares` have been held for a time.
    pub fn hold(&mut self, shares: Vec<f64>, time: f64) -> Vec<f64> {
        let Response { columns, settled, modes } = self.response;
        let mut outputs =
            Vec::from_iter(settled.chunks(*columns).map(|entries| weighed(entries, &shares)));
        for (mode, left) in modes.iter().zip(self.left.chunks_mut(outputs.len())) {
            let change = exp_less_one(mode.pole * time);
            for ((left, amounts), output) in
                left.iter_mut().zip(mode.amounts.chunks(*columns)).zip(&mut outputs)
            {
                *left += amounts
                    .iter()
                    .zip(shares.iter().zip(&self.held))
                    .map(|(amount, (new, old))| amount * (new - old))
                    .sum::<Complex64>();
                *left += change * *left;
                *output += left.re;
            }
        }
        self.held = shares;
        outputs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It rings as 1 − exp(−t/4)·cos(t) after a step of its one signal.
    fn ringing() -> Response {
        let mode = Decay {
            pole: Complex64::new(-0.25, 1.0),
            amounts: vec![Complex64::ZERO, -Complex64::ONE],
        };
        Response { columns: 2, settled: vec![3.0, 1.0], modes: vec![mode] }
    }

    #[test]
    fn the_largest_value_is_what_the_worst_signal_reaches() {
        let response = ringing();
        let step = 0.05;
        let rise = |steps: usize| response.at(steps as f64 * step)[1];
        let mut course = Course::new(&response);
        let worst = (1..3000)
            .rev()
            .map(|ago| course.hold(vec![1.0, (rise(ago) - rise(ago - 1)).signum()], step)[0]);
        let reached = worst.fold(0.0, f64::max);
        assert!(
            reached > 5.0 && (response.largest(step)[0] / reached - 1.0).abs() < 1e-2,
            "{reached}"
        );
    }

    #[test]
    fn the_transform_is_that_of_the_course() {
        let s = Complex64::new(0.0, 0.7);
        let expected = -s * (s + 0.25) / ((s + 0.25) * (s + 0.25) + 1.0);
        assert!(length(ringing().change_at(0.7)[1] - expected) < 1e-15);
    }
}
