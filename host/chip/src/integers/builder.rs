//! Writes the operations of `run_integers`, each scaled so that nothing can wrap.
//!
//! A real value is a `Form`: a constant plus multiples of slots. Sums and constant factors therefore cost nothing until a product, a
//! curve or a neuron needs the value in one slot.

use std::collections::BTreeMap;

use hcpinn_problem::Axis;
use hcpinn_problem::expr::Interval;
use hcpinn_problem::points::Points;

use super::{Code, Scale};

/// The size of a slot's largest value, and of a weight's or a node's.
const FULL: f64 = 32768.0;
const LARGEST_WORD: f64 = i16::MAX as f64;
/// A sum's products lose this many bits before they are added, so this many of them leave half the room to the bias.
const HEADROOM: i32 = 8;
const MOST_TERMS: usize = 250;
/// The points may have missed this much of a value's size.
const MARGIN: f64 = 1.03;
/// A curve has 2 to these powers of parabolas.
const SEGMENTS: std::ops::RangeInclusive<i16> = 4..=10;

#[derive(Clone, Copy)]
enum Operation {
    Product,
    Curve,
    Sum,
    Tanh,
    Output,
}

#[derive(Clone, Default)]
pub struct Form {
    pub offset: f64,
    pub terms: BTreeMap<usize, f64>,
}

impl Form {
    pub fn constant(offset: f64) -> Self {
        Self { offset, terms: BTreeMap::new() }
    }

    fn of(offset: f64, factor: f64, slot: usize) -> Self {
        Self { offset, terms: [(slot, factor)].into() }
    }

    pub fn plus(mut self, factor: f64, other: &Self) -> Self {
        self.offset += factor * other.offset;
        other
            .terms
            .iter()
            .for_each(|(&slot, amount)| *self.terms.entry(slot).or_default() += factor * amount);
        self.terms.retain(|_, factor| *factor != 0.0);
        self
    }

    pub fn times(&self, factor: f64) -> Self {
        Self::default().plus(factor, self)
    }

    fn largest_factor(&self) -> f64 {
        self.terms.values().fold(0.0, |largest, factor| factor.abs().max(largest))
    }
}

/// How an input's range maps onto its slot, from −half on. Both ends are exact.
pub struct Input {
    ends: [i32; 2],
    shift: u32,
    top: i32,
}

impl Input {
    pub fn of(axis: &Axis) -> Self {
        let ends = Scale::ends(axis);
        let width = (ends[1] - ends[0]).max(1);
        let shift = (width as u32).next_power_of_two().ilog2().saturating_sub(16);
        Self { ends, shift, top: (width + (1 << shift >> 1)) >> shift }
    }

    pub fn words(&self) -> Vec<i16> {
        [[self.shift as i16, -(self.top / 2) as i16], halves(self.ends[0]), halves(self.ends[1])]
            .concat()
    }
}

fn halves(value: i32) -> [i16; 2] {
    [value as i16, (value >> 16) as i16]
}

pub struct Builder {
    words: Vec<i16>,
    /// That of each operation's words.
    slots: BTreeMap<Vec<i16>, usize>,
    /// Each slot's values at some points, nearly.
    samples: Vec<Vec<f64>>,
    pub inputs: Vec<Form>,
    /// What a curve may miss, of its size.
    tolerance: f64,
}

impl Builder {
    pub fn new(axes: &[Axis], points: &Points, tolerance: f64) -> Self {
        let input = |(slot, axis): (usize, &Axis)| {
            let Input { top, .. } = Input::of(axis);
            let step = axis.length() / f64::from(top);
            let offset = axis.low + step * f64::from(top / 2);
            (
                Form::of(offset, step, slot),
                points.iter().map(|point| (point[slot] - offset) / step).collect(),
            )
        };
        let (inputs, samples) = axes.iter().enumerate().map(input).unzip();
        Self {
            words: Vec::new(),
            slots: BTreeMap::new(),
            samples,
            inputs,
            tolerance: tolerance.max(1.0 / FULL),
        }
    }

    fn values(&self, form: &Form) -> Vec<f64> {
        let mut values = vec![form.offset; self.samples[0].len()];
        form.terms.iter().for_each(|(&slot, &factor)| {
            hcpinn_algebra::add_scaled(&mut values, factor, &self.samples[slot])
        });
        values
    }

    /// An operation that is there already is not repeated.
    fn push(&mut self, words: impl IntoIterator<Item = i16>, samples: Vec<f64>) -> Option<usize> {
        let slot = *self.slots.entry(words.into_iter().collect()).or_insert_with_key(|words| {
            self.words.extend(words);
            self.samples.push(samples);
            self.samples.len() - 1
        });
        Some(slot).filter(|&slot| slot < i16::MAX as usize)
    }

    /// `form` is in the result's own units. A neuron reads a run of slots, and any other sum names each of its own.
    fn sum(&mut self, operation: Operation, form: &Form, samples: Vec<f64>) -> Option<usize> {
        let fits = |&shift: &i32| {
            libm::ldexp(form.largest_factor(), HEADROOM + shift) <= LARGEST_WORD
                && libm::ldexp(form.offset.abs() + 1.0, shift) <= 1e9
        };
        let shift = (0..=24).rev().find(fits)?;
        let weight = |slot: usize| {
            libm::ldexp(form.terms.get(&slot).copied().unwrap_or(0.0), HEADROOM + shift).round()
                as i16
        };
        let first = form.terms.keys().next().copied().unwrap_or(0);
        let terms: Vec<i16> = match operation {
            Operation::Tanh => (first..form.terms.keys().next_back().map_or(0, |last| last + 1))
                .map(weight)
                .collect(),
            _ => form.terms.keys().flat_map(|&slot| [slot as i16, weight(slot)]).collect(),
        };
        if form.terms.len() > MOST_TERMS {
            return None;
        }
        let header = [operation as i16, first as i16, terms.len() as i16, shift as i16];
        let bias = libm::ldexp(form.offset, shift).round() as i32 + (1 << shift >> 1);
        self.push(header.into_iter().chain(halves(bias)).chain(terms), samples)
    }

    /// The slot of (form − offset)/unit.
    fn slot(&mut self, form: &Form, offset: f64, unit: f64) -> Option<usize> {
        let scaled = form.clone().plus(-offset, &Form::constant(1.0)).times(1.0 / unit);
        self.sum(Operation::Sum, &scaled, self.values(&scaled))
    }

    /// Its offset, its factor and its one slot. One that `keeps_zeros` has no offset, if it has any of those.
    fn single(&mut self, form: &Form, keeps_zeros: bool) -> Option<(f64, f64, usize)> {
        let range = Interval::of(self.values(form));
        let size = range.low.abs().max(range.high.abs());
        let has_zeros = keeps_zeros && range.low < 1e-3 * size && range.high > -1e-3 * size;
        let margin = match Vec::from_iter(&form.terms)[..] {
            [(&slot, &factor)] if !has_zeros || form.offset.abs() < 1e-12 * size => {
                return Some((f64::from(!has_zeros) * form.offset, factor, slot));
            }
            [(&slot, _)] if slot < self.inputs.len() => 1.0 - 1e-9,
            _ => MARGIN,
        };
        let (offset, unit) = match has_zeros {
            // With a power of two as its weight, a term cancels the bias exactly.
            true => (
                0.0,
                form.largest_factor()
                    * libm::exp2(libm::log2(margin * size / FULL / form.largest_factor()).ceil()),
            ),
            false => (range.middle(), margin * range.width().max(1e-6 * size) / 2.0 / FULL),
        };
        Some((offset, unit, self.slot(form, offset, unit)?))
    }

    /// With whether each factor must keep its zeros.
    pub fn product(&mut self, a: (&Form, bool), b: (&Form, bool)) -> Option<Form> {
        match (a.0.terms.is_empty(), b.0.terms.is_empty()) {
            (true, _) => return Some(b.0.times(a.0.offset)),
            (_, true) => return Some(a.0.times(b.0.offset)),
            _ => {}
        }
        let first = self.single(a.0, a.1)?;
        let second = if std::ptr::eq(a.0, b.0) { first } else { self.single(b.0, b.1)? };
        let products = Vec::from_iter(
            self.samples[first.2].iter().zip(&self.samples[second.2]).map(|(a, b)| a * b),
        );
        let size = products.iter().fold(1.0, |size, product| product.abs().max(size));
        let shift = libm::log2(MARGIN * size / FULL).ceil().clamp(0.0, 15.0);
        let words = [
            Operation::Product as i16,
            first.2.min(second.2) as i16,
            first.2.max(second.2) as i16,
            shift as i16,
        ];
        let slot = self.push(
            words,
            products.into_iter().map(|product| product / libm::exp2(shift)).collect(),
        )?;
        let whole = Form::of(first.0 * second.0, first.1 * second.1 * libm::exp2(shift), slot);
        Some(
            whole
                .plus(second.0, &Form::of(0.0, first.1, first.2))
                .plus(first.0, &Form::of(0.0, second.1, second.2)),
        )
    }

    /// Any function of one value, as parabolas.
    pub fn curve(
        &mut self,
        argument: &Form,
        keeps_zeros: bool,
        function: &dyn Fn(Vec<f64>) -> Vec<f64>,
    ) -> Option<Form> {
        let arguments = self.values(argument);
        let range = Interval::of(arguments.iter().copied());
        let nodes = |power: i16| {
            let last = 2 << power;
            function(
                (0..=last)
                    .map(|node| {
                        if node == last {
                            range.high
                        } else {
                            range.low + range.width() * f64::from(node) / f64::from(last)
                        }
                    })
                    .collect(),
            )
        };
        let is_enough = |&power: &i16| {
            let finer = nodes(power + 1);
            let allowed = self.tolerance * Interval::of(finer.iter().copied()).width();
            let missed = |five: &[f64]| {
                (five[1] - (3.0 * five[0] + 6.0 * five[2] - five[4]) / 8.0)
                    .abs()
                    .max((five[3] - (3.0 * five[4] + 6.0 * five[2] - five[0]) / 8.0).abs())
            };
            finer.windows(5).step_by(4).all(|five| missed(five) <= allowed)
        };
        let power = SEGMENTS.clone().find(is_enough).unwrap_or(*SEGMENTS.end());
        let nodes = Some(nodes(power)).filter(|nodes| nodes.iter().all(|node| node.is_finite()))?;
        let values = Interval::of(nodes.iter().copied());
        if values.width() == 0.0 {
            return Some(Form::constant(values.low));
        }
        let has_zeros = keeps_zeros
            && values.low < 1e-3 * values.width()
            && values.high > -1e-3 * values.width();
        let offset = if has_zeros { 0.0 } else { values.middle() };
        let unit = (values.high - offset).max(offset - values.low) / LARGEST_WORD;
        let place = self.slot(argument, range.middle(), range.width() / 2.0 / FULL)?;
        let header =
            [Operation::Curve as i16, place as i16, power - SEGMENTS.start(), nodes.len() as i16];
        let words = header
            .into_iter()
            .chain(nodes.iter().map(|node| ((node - offset) / unit).round() as i16));
        let samples = function(arguments)
            .into_iter()
            .map(|value| if value.is_finite() { (value - offset) / unit } else { 0.0 });
        Some(Form::of(offset, unit, self.push(words, samples.collect())?))
    }

    pub fn tanh(&mut self, argument: &Form) -> Option<Form> {
        let mut samples = hcpinn_algebra::tanh_of_each(self.values(argument));
        samples.iter_mut().for_each(|sample| *sample *= LARGEST_WORD);
        Some(Form::of(
            0.0,
            1.0 / LARGEST_WORD,
            self.sum(Operation::Tanh, &argument.times(FULL), samples)?,
        ))
    }

    /// An offset is added after the sum, so that it takes none of that sum's bits.
    pub fn output(mut self, form: &Form) -> Option<Code> {
        let range = Interval::of(self.values(form));
        let size = range.low.abs().max(range.high.abs());
        let swing = size.min(range.width()).max(libm::ldexp(form.largest_factor(), 16));
        let scale = Scale::of_output(size, swing, 22);
        let has_offset = size > 2.0 * swing;
        let offset = if has_offset { scale.integer(range.middle()) } else { 0 };
        let centred = form.clone().plus(-scale.value(offset), &Form::constant(1.0));
        let slots = 1 + self.sum(Operation::Output, &centred.times(scale.factor()), Vec::new())?;
        Some(Code { words: self.words, slots, scale, offset })
    }
}
