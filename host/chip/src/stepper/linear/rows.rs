//! A step in real numbers, and that as a table of integers.

use hcpinn_model::dynamics::{Decay, Response, length};
use hcpinn_problem::Axis;
use num_complex::Complex64;

use super::balance::Mode;
use crate::integers::Scale;

/// A state is within ±1, and in integers has this many bits on either side of its point.
const STATE: Scale = Scale(29);
/// What a mode is multiplied by at a step counts as at least this.
const LEAST_LEFT: f64 = 1e-9;

/// Signals are counted from the middles of their ranges.
pub struct Rows {
    pub starts: Vec<f64>,
    /// For each state, each signal's part in what it is drawn towards.
    pub targets: Vec<Vec<f64>>,
    /// For each state, the first of the states whose gaps move it, and by what shares.
    pub rates: Vec<(usize, Vec<f64>)>,
    /// For each mode, its first state, and the logarithm of what a step leaves of it.
    pub logarithms: Vec<(usize, Complex64)>,
    /// For each output, a constant, and the factors of the signals and then of the states.
    pub outputs: Vec<(f64, Vec<f64>)>,
    /// For each output, the sizes of its terms but the constant, each times what its mode makes of a rounding error.
    pub sensitivities: Vec<f64>,
}

/// What a mode can be at most, if what it is drawn towards is within ±1.
fn gain(mode: &Mode) -> f64 {
    let loss = (2.0 * mode.rate.re - mode.rate.norm_sqr()) / (1.0 + length(1.0 - mode.rate));
    if loss > 0.0 { length(mode.rate) / loss } else { f64::INFINITY }
}

/// What a step leaves of it, and the logarithm of that.
fn left_of(mode: &Mode) -> (Complex64, Complex64) {
    let left = 1.0 - mode.rate;
    let (left, logarithm) = match length(left) < LEAST_LEFT {
        true => (LEAST_LEFT.into(), libm::log(LEAST_LEFT)),
        false if length(left) < 0.5 => (left, libm::log(length(left))),
        false => (left, libm::log1p(mode.rate.norm_sqr() - 2.0 * mode.rate.re) / 2.0),
    };
    (left, Complex64::new(logarithm, libm::atan2(left.im, left.re)))
}

/// What these modes make of steps of the signals. They settle where `whole` does.
pub fn response(modes: &[Mode], whole: &Response, step: f64) -> Response {
    let decay = |mode: &Mode| {
        let (left, logarithm) = left_of(mode);
        let amounts = mode
            .shares
            .iter()
            .flat_map(|share| mode.gains.iter().map(move |gain| -share * gain / left));
        Decay { pole: logarithm / step, amounts: amounts.collect() }
    };
    Response { modes: modes.iter().map(decay).collect(), ..whole.clone() }
}

impl Rows {
    /// `None` unless every mode dies away.
    pub fn new(modes: &[Mode], whole: &Response, signals: &[Axis]) -> Option<Self> {
        let halves = Vec::from_iter(signals.iter().map(|axis| axis.length() / 2.0));
        let per_unit = |entries: &[f64]| {
            Vec::from_iter(entries.iter().zip(&halves).map(|(entry, half)| entry / half))
        };
        let mut rows = Self {
            starts: Vec::new(),
            targets: Vec::new(),
            rates: Vec::new(),
            logarithms: Vec::new(),
            outputs: Vec::new(),
            sensitivities: Vec::new(),
        };
        for (output, settled) in whole.settled.chunks(whole.columns).enumerate() {
            let through_states = |column: usize| {
                modes.iter().map(|mode| (mode.shares[output] * mode.gains[column]).re).sum::<f64>()
            };
            let direct = Vec::from_iter(
                (1..whole.columns).map(|column| settled[column] - through_states(column)),
            );
            rows.sensitivities.push(direct.iter().map(|factor| factor.abs()).sum::<f64>());
            rows.outputs.push((settled[0], per_unit(&direct)));
        }
        for mode in modes {
            let reach = length(mode.gains[0])
                + gain(mode) * mode.gains[1..].iter().copied().map(length).sum::<f64>();
            let unit = Some(1.01 * reach).filter(|unit| unit.is_normal())?;
            let first = rows.starts.len();
            rows.logarithms.push((first, left_of(mode).1));
            let parts =
                [Complex64::ONE, Complex64::I].into_iter().take(1 + usize::from(mode.is_pair));
            for part in parts.clone() {
                let gains =
                    Vec::from_iter(mode.gains.iter().map(|gain| (gain * part.conj()).re / unit));
                // It is counted from where the signals' middles would draw it.
                rows.starts.push(-gains[0]);
                rows.targets.push(per_unit(&gains[1..]));
                rows.rates.push((
                    first,
                    parts.clone().map(|gap| (mode.rate * gap * part.conj()).re).collect(),
                ));
                rows.outputs
                    .iter_mut()
                    .zip(&mode.shares)
                    .for_each(|(output, share)| output.1.push((share * part).re * unit));
            }
            rows.sensitivities
                .iter_mut()
                .zip(&mode.shares)
                .for_each(|(sum, &share)| *sum += length(share) * unit * gain(mode));
        }
        Some(rows)
    }

    /// For the core's `step_integers`, with these scales for the outputs.
    pub fn table(&self, signals: &[Axis], outputs: &[Scale], settles: bool) -> Vec<i32> {
        let scales =
            Vec::from_iter(signals.iter().map(Scale::of).chain(self.starts.iter().map(|_| STATE)));
        let mut table = Vec::from_iter(signals.iter().flat_map(|axis| {
            Scale::ends(axis).into_iter().chain([Scale::of(axis).integer(axis.at(0.5))])
        }));
        self.targets.iter().for_each(|factors| table.extend(sum(factors, &scales, STATE, 27)));
        for ((constant, factors), &scale) in self.outputs.iter().zip(outputs) {
            table.extend(
                [scale.integer(*constant)].into_iter().chain(sum(factors, &scales, scale, 27)),
            );
        }
        for (state, (first, rates)) in self.rates.iter().enumerate() {
            let whole = Vec::from_iter((0..rates.len()).map(|at| f64::from(first + at == state)));
            let rates = if settles { &whole } else { rates };
            table.extend([*first as i32, rates.len() as i32].into_iter().chain(sum(
                rates,
                &[STATE; 2],
                Scale(2 * STATE.0),
                31,
            )));
        }
        table
    }

    pub fn integer_starts(&self) -> Vec<i64> {
        self.starts.iter().map(|&start| libm::ldexp(start, 2 * STATE.0) as i64).collect()
    }
}

/// A shift, and factors of at most so many bits, from values in their scales to a result in its own.
fn sum(factors: &[f64], scales: &[Scale], result: Scale, bits: i32) -> Vec<i32> {
    let factors = Vec::from_iter(
        factors.iter().zip(scales).map(|(&factor, scale)| libm::ldexp(factor, result.0 - scale.0)),
    );
    let shift =
        Scale::within(factors.iter().fold(0.0, |largest, factor| factor.abs().max(largest)), bits)
            .0
            .clamp(0, 62);
    // Unless it is shifted, a factor may fill its word. The values are then far smaller than they could be.
    [shift]
        .into_iter()
        .chain(factors.into_iter().map(|factor| Scale(shift).integer(factor)))
        .collect()
}
