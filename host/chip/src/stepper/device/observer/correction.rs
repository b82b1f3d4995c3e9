//! The filter's measurement update, one sensor at a time, with the tests that reject a reading; and the outputs' deviations.

use super::{Observer, PER_SENSOR, TINY};
use crate::stepper::code::{Index, Slice, UNEXPLAINED, Value};
use crate::stepper::device::layout::PRIOR;
use crate::stepper::device::tangent::Tangent;
use crate::stepper::device::writer::Writer;

/// A reading is unexplained if it is off by so many deviations, or the running mean of those is above that. Noise does either
/// about once in a million readings.
const GATE: f64 = 5.0;
const BIAS: f64 = 1.25;
const OF_THE_LATEST: f64 = 0.1;
/// A sensor is stuck if a reading that repeats has held the estimate back by so many times its noise.
const HELD_BACK: f64 = 6.0;
/// While readings are unexplained, each widens the deviations by this factor, so that a true change is followed in the end.
const WIDENING: f64 = 1.1;

/// One sensor's reading, with what the filter knows of it.
struct Measurement<'a> {
    reading: Value<'a>,
    expected: Value<'a>,
    /// That of the sensor's noise and the model's error together.
    variance: Value<'a>,
    /// How far a reading that repeats may hold the estimate back.
    most_held: Value<'a>,
    /// What each column of S does to the expected reading.
    effects: Vec<Value<'a>>,
}

impl<'a> Observer<'a> {
    /// `correct` and `deviations`.
    pub fn write_entries(&self, numbers: (&'static str, usize), out: (&'static str, usize)) {
        let Writer { builder, layout, .. } = self.writer;
        let ([_, all], observed) = (layout.counts(), layout.observed.len());
        let (values, drive) =
            (("values", observed + layout.watched.len()), ("drive", self.writer.drive_length()));
        let recall = builder.routine(
            "recall",
            [numbers, ("state", all), drive],
            |[numbers, state, drive]| {
                let signals = builder.scratch("signals", layout.ranges.signals);
                builder.each(layout.ranges.signals, |at| {
                    signals.set(at, numbers.at(at + self.signals))
                });
                let read = layout.observed_and_watched();
                let parts = layout.graph.walk(&read);
                match self.writer.driven.iter().any(|it| parts.contains(it))
                    || layout.ports_in(&read).iter().any(|it| it.is_of_rates)
                {
                    true => builder.call(self.routines.drive, &[signals, drive]),
                    false => builder.each(self.writer.drive_length(), |at| drive.set(at, 0.0)),
                }
                builder.each(all, |at| state.set(at, numbers.at(at)));
            },
        );
        // For each that is observed: what each column of S does to it.
        let effects = builder.routine(
            "effects",
            [numbers, ("state", all), drive, values, ("effects", observed * all)],
            |[numbers, state, drive, values, effects]| {
                let (moved, of_moved) = (builder.scratch("moved", all), self.writer.new_values());
                builder.call(self.routines.observe, &[state, drive, values]);
                builder.each(all, |column| {
                    let ratio = self.nudged([state, moved], numbers, (column + self.root, all));
                    builder.call(self.routines.observe, &[moved, drive, of_moved]);
                    (0..observed).for_each(|at| {
                        effects.set(column + at * all, (of_moved.at(at) - values.at(at)) * ratio)
                    });
                });
            },
        );
        let scratch = || {
            [("state", all), drive, values, ("effects", observed * all)]
                .map(|(name, length)| builder.scratch(name, length))
        };
        builder.routine(
            "correct",
            [numbers, ("readings", layout.sensors.len()), out],
            |[numbers, readings, out]| {
                let [state, drive, values, found] = scratch();
                builder.call(recall, &[numbers, state, drive]);
                let each = layout.sensors.iter().zip(&self.variances[self.writer.shown..]);
                let noises = builder.table(
                    "noises",
                    each.flat_map(|(&noise, variance)| {
                        [noise * noise + variance, HELD_BACK * noise]
                    })
                    .collect(),
                );
                let gradients = Tangent::of(layout, &layout.observed[self.writer.shown..])
                    .and_then(|it| it.gradients(layout));
                let gradients = gradients.map(|entries| builder.table("gradients", entries));
                builder.each(layout.sensors.len(), |sensor| {
                    let place = sensor + self.writer.shown;
                    if let Some(gradient) = gradients.map(|it| it.kept(sensor * all, all)) {
                        builder.call(self.routines.observe, &[state, drive, values]);
                        builder.each(all, |column| {
                            let each = gradient.iter().enumerate().map(|(row, &it)| {
                                it * numbers.at(column + (row * all + self.root))
                            });
                            found.set(place * all + column, builder.sum(each));
                        });
                    } else {
                        builder.call(effects, &[numbers, state, drive, values, found]);
                    }
                    let [reading, expected, variance, most_held] = [
                        readings.at(sensor),
                        values.at(place),
                        noises.at(sensor * 2),
                        noises.at(sensor * 2 + 1),
                    ]
                    .map(Value::kept);
                    let effects = found.kept(place * all, all);
                    let measurement =
                        Measurement { reading, expected, variance, most_held, effects };
                    self.update(&measurement, numbers, sensor * PER_SENSOR + self.sensors, state);
                });
                self.writer.conclude(self.routines, [state, drive, values, out]);
                builder.each(all, |at| numbers.set(at, state.at(at)));
            },
        );
        builder.routine("deviations", [numbers, out], |[numbers, out]| {
            let ([state, drive, values, found], variances) =
                (scratch(), builder.table("variances", self.variances.clone()));
            builder.call(recall, &[numbers, state, drive]);
            builder.call(effects, &[numbers, state, drive, values, found]);
            builder.each(self.writer.shown, |at| {
                out.set(
                    at,
                    (found.dot(at * all, &found.kept(at * all, all)) + variances.at(at)).sqrt(),
                )
            });
        });
    }

    /// Potter's update by one reading, unless that is missing or unexplained. The sensor's numbers start at `first`.
    fn update(
        &self,
        measurement: &Measurement<'a>,
        numbers: Slice<'a>,
        first: Index,
        state: Slice<'a>,
    ) {
        let &Measurement { reading, expected, variance, most_held, ref effects } = measurement;
        let Writer { builder, layout, .. } = self.writer;
        let [count, all] = layout.counts();
        let [last, bias, held] = [0, 1, 2].map(|at| numbers.at(first + at).kept());
        // Every number but NaN is under 1 or above 0.
        let is_read = reading.if_less(1.0, 1.0, (-reading).if_less(0.0, 1.0, 0.0)).kept();
        let chosen = |yes: Value<'a>, no: Value<'a>| is_read.if_less(0.5, no, yes).kept();
        let reading = chosen(reading.within(-1e15, 1e15), expected);
        let (gap, inverse) = (
            (reading - expected).kept(),
            (builder.constant(1.0) / (builder.sum(effects.iter().map(|&it| it * it)) + variance))
                .kept(),
        );
        let deviations = gap * inverse.sqrt();
        let repeats = (reading - last).abs().if_less(TINY, 1.0, 0.0).kept();
        // The rounding of a reading that repeats is no bias.
        let bias = chosen(
            bias + (deviations.within(-GATE, GATE) - bias) * (-repeats + 1.0) * OF_THE_LATEST,
            bias,
        );
        let is_above = |value: Value<'a>, most: Value<'a>| most.if_less(value.abs(), 1.0, 0.0);
        let doubts = is_above(deviations, builder.constant(GATE))
            + is_above(bias, builder.constant(BIAS))
            + is_above(held * repeats, most_held);
        let doubts = (doubts * is_read).kept();
        builder.flag_if_less(UNEXPLAINED, builder.constant(0.5), doubts);
        let used = doubts.if_less(0.5, is_read, 0.0).kept();
        numbers.set(first, chosen(reading, last));
        numbers.set(first + 1, bias);
        numbers.set(
            first + 2,
            chosen((held + used * gap * (-(inverse * variance) + 1.0)) * repeats, held),
        );
        let drifting = layout.drifting().map(|(row, _)| {
            numbers.dot(row * all + self.root, &numbers.kept(row * all + self.root, all)).kept()
        });
        let narrowest = drifting.reduce(|a, b| a.if_less(b, a, b).kept());
        let widening = narrowest
            .map(|it| doubts.if_less(0.5, 1.0, it.if_less(PRIOR * PRIOR, WIDENING, 1.0)).kept());
        let (gain, shrinking) = (
            (used * inverse * gap).kept(),
            (used * inverse / ((inverse * variance).sqrt() + 1.0)).kept(),
        );
        builder.each(all, |row| {
            let entries = numbers.kept(row * all + self.root, all);
            let along = builder.sum(entries.iter().zip(effects).map(|(&a, &b)| a * b)).kept();
            state.set(row, state.at(row) + along * gain);
            let taken = (along * shrinking).kept();
            for (at, (entry, &effect)) in entries.into_iter().zip(effects).enumerate() {
                let entry = entry - taken * effect;
                numbers.set(row * all + self.root + at, widening.map_or(entry, |it| entry * it));
            }
        });
        (count..all).for_each(|at| state.set(at, state.at(at).within(-1.0, 1.0)));
    }
}
