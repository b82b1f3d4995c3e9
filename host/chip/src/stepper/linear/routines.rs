//! The routines of a linear model's step in floats. Its numbers are the states, and then their carries.

use hcpinn_problem::Axis;

use super::super::admitted_time;
use super::super::code::{Builder, Code, Slice, Value};
use super::rows::Rows;

/// A mode that a step leaves little of is known only at the step's end. An early tick takes it for at most e to this power times that.
const MOST_UNDONE: f64 = 3.5;

#[derive(Clone, Copy)]
struct Writer<'a> {
    builder: &'a Builder,
    rows: &'a Rows,
    axes: &'a [Axis],
}

pub fn code(rows: &Rows, axes: &[Axis], step: f64, is_wide: bool) -> Code {
    let builder = Builder::new(is_wide);
    let (writer, count) = (Writer { builder: &builder, rows, axes }, rows.starts.len());
    let (numbers, signals, out) =
        (("numbers", 2 * count), ("signals", axes.len()), ("out", rows.outputs.len()));
    builder.routine("step", [numbers, signals, out], |[numbers, signals, out]| {
        let (signals, states) = (writer.centred(signals), numbers.kept(0, count));
        let gaps = writer.gaps(&signals, &states);
        let changes = rows.rates.iter().map(|(first, rates)| writer.sum(rates, &gaps[*first..]));
        writer.conclude([&signals, &states, &states], changes.collect(), [numbers, out]);
    });
    builder.routine(
        "step_by",
        [numbers, ("dt", 1), signals, out],
        |[numbers, dt, signals, out]| {
            let steps = (admitted_time(&builder, dt.at(0), step) / step).kept();
            let (signals, states) = (writer.centred(signals), numbers.kept(0, count));
            let gaps = writer.gaps(&signals, &states);
            let (mut changes, mut read) = (Vec::new(), Vec::new());
            for &(first, logarithm) in &rows.logarithms {
                let gaps = &gaps[first..][..rows.rates[first].1.len()];
                // A mode that changes its sign at each step stands for nothing between steps.
                let turn = if gaps.len() > 1 { logarithm.im } else { 0.0 };
                let steps = if turn == logarithm.im { steps } else { builder.constant(1.0) };
                let later = (steps - 1.0).within(MOST_UNDONE / logarithm.re, f64::from(f32::MAX));
                changes.extend(match turn == logarithm.im {
                    true => closed(gaps, [steps * logarithm.re, steps * turn]),
                    false => vec![writer.sum(&rows.rates[first].1, gaps)],
                });
                // The outputs are those of a whole step from one step before its end.
                read.extend(
                    closed(gaps, [later * logarithm.re, later * turn])
                        .into_iter()
                        .zip(&states[first..])
                        .map(|(it, &state)| (state + it).kept()),
                );
            }
            writer.conclude([&signals, &read, &states], changes, [numbers, out]);
        },
    );
    builder.routine("settle", [numbers, signals], |[numbers, signals]| {
        let signals = writer.centred(signals);
        for (at, factors) in rows.targets.iter().enumerate() {
            numbers.set(at, writer.sum(factors, &signals));
            numbers.set(count + at, 0.0);
        }
    });
    builder.finish()
}

/// How much of a mode's gaps is closed, where the exponential of this complex number is left.
fn closed<'a>(gaps: &[Value<'a>], [real, imaginary]: [Value<'a>; 2]) -> Vec<Value<'a>> {
    let less_one = real.expm1();
    let &[first, second] = gaps else { return vec![-less_one * gaps[0]] };
    let along = ((imaginary * 0.5).sin().squared() * 2.0 - less_one * imaginary.cos()).kept();
    let across = (-(less_one + 1.0) * imaginary.sin()).kept();
    vec![along * first - across * second, across * first + along * second]
}

impl<'a> Writer<'a> {
    fn centred(self, signals: Slice<'a>) -> Vec<Value<'a>> {
        self.axes
            .iter()
            .enumerate()
            .map(|(at, axis)| (signals.at(at) - axis.at(0.5)).kept())
            .collect()
    }

    /// From the last term on, since the states' are mostly the smaller.
    fn sum(self, factors: &[f64], values: &[Value<'a>]) -> Value<'a> {
        self.builder.sum(factors.iter().zip(values).rev().map(|(&factor, &value)| value * factor))
    }

    fn gaps(self, signals: &[Value<'a>], states: &[Value<'a>]) -> Vec<Value<'a>> {
        self.rows
            .targets
            .iter()
            .zip(states)
            .map(|(factors, &state)| (self.sum(factors, signals) - state).kept())
            .collect()
    }

    /// A carry keeps what rounding took from its state's last change (Kahan), so a slow mode neither stalls nor drifts.
    fn conclude(
        self,
        [signals, read, states]: [&[Value<'a>]; 3],
        changes: Vec<Value<'a>>,
        [numbers, out]: [Slice<'a>; 2],
    ) {
        let known = [signals, read].concat();
        let outputs = Vec::from_iter(
            self.rows
                .outputs
                .iter()
                .map(|(constant, factors)| (self.sum(factors, &known) + *constant).kept()),
        );
        let moved = Vec::from_iter(changes.into_iter().zip(states).enumerate().map(
            |(at, (change, &state))| {
                let added = (change + numbers.at(states.len() + at)).kept();
                let new = (state + added).kept();
                (new, (added - (new - state)).kept())
            },
        ));
        // A sum is finite only if each term is.
        self.builder.refuse_unless_finite(
            self.builder.sum(outputs.iter().copied().chain(moved.iter().map(|it| it.0))),
        );
        for (at, (new, carry)) in moved.into_iter().enumerate() {
            numbers.set(at, new);
            numbers.set(states.len() + at, carry);
        }
        outputs.into_iter().enumerate().for_each(|(at, output)| out.set(at, output));
    }
}
