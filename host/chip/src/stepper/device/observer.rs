//! An extended Kalman filter on the states and the tracked values. Its covariance is kept as a square root S, which
//! rounding cannot make indefinite. Each column of S moves as a small change of the state would.

use super::super::code::{Index, Slice, UNEXPLAINED, Value};
use super::layout::PRIOR;
use super::routines::{Routines, Writer};
use super::tangent::Tangent;

/// A column is tried at this length, where the model is nearly linear and `f32` still has digits.
const NUDGE: f64 = 1.0 / 64.0;
/// A reading is unexplained if it is off by so many deviations, or the running mean of those is above that. Noise does either
/// about once in a million readings.
const GATE: f64 = 5.0;
const BIAS: f64 = 1.25;
const OF_THE_LATEST: f64 = 0.1;
/// A sensor is stuck if a reading that repeats has held the estimate back by so many times its noise.
const HELD_BACK: f64 = 6.0;
/// While readings are unexplained, each widens the deviations by this factor, so that a true change is followed in the end.
const WIDENING: f64 = 1.1;
/// A square under this is zero.
const TINY: f64 = 1e-30;

pub struct Observer<'a> {
    writer: Writer<'a>,
    routines: &'a Routines,
    /// For each output, tracked value and sensor: the variance of the model's own error.
    variances: Vec<f64>,
    /// Where these start among the numbers: the last signals; each sensor's last reading, running mean and what it has held back; and S, by rows.
    signals: usize,
    sensors: usize,
    root: usize,
}

/// S during a step, by rows, with a further column for each source of noise.
pub struct Spread<'a> {
    rows: Slice<'a>,
    width: usize,
    /// For each noisy signal: the drive with that one deviation higher.
    drives: Vec<Slice<'a>>,
}

impl<'a> Observer<'a> {
    pub fn new(writer: Writer<'a>, routines: &'a Routines, errors: &[f64]) -> Self {
        let layout = writer.layout;
        let signals = layout.counts().iter().sum::<usize>();
        let sensors = signals + layout.ranges.signals;
        let errors = [
            &errors[..layout.outputs],
            &vec![0.0; layout.tracked.len()],
            &errors[layout.outputs..],
        ]
        .concat();
        Self {
            writer,
            routines,
            variances: errors.iter().map(|it| it * it).collect(),
            signals,
            sensors,
            root: sensors + 3 * layout.sensors.len(),
        }
    }

    pub fn start(&self) -> Vec<f64> {
        let layout = self.writer.layout;
        let [count, all] = layout.counts();
        let entry = |at: usize| match (at / all, (at % all).checked_sub(count)) {
            (row, Some(tracked)) if row < count => layout.tracked[tracked].0[row],
            (row, Some(tracked)) if row == count + tracked => PRIOR,
            _ => 0.0,
        };
        let sensors = layout.sensors.iter().flat_map(|_| [1e30, 0.0, 0.0]);
        layout
            .ranges
            .middles()
            .into_iter()
            .take(layout.ranges.signals)
            .chain(sensors)
            .chain((0..all * all).map(entry))
            .collect()
    }

    pub fn keep_signals(&self, numbers: Slice<'a>, signals: Slice<'a>) {
        self.writer.builder.each(self.writer.layout.ranges.signals, |at| {
            numbers.set(at + self.signals, signals.at(at))
        });
    }

    /// The step takes the square of `root_of_time`.
    pub fn begin_step(
        &self,
        numbers: Slice<'a>,
        signals: Slice<'a>,
        root_of_time: Value<'a>,
    ) -> Spread<'a> {
        let Writer { builder, layout, .. } = self.writer;
        let [count, all] = layout.counts();
        let noisy = Vec::from_iter(layout.noises.iter().enumerate().filter(|it| *it.1 > 0.0));
        let wandering = Vec::from_iter((count..).zip(&layout.tracked).filter(|it| it.1.1 > 0.0));
        let width = all + noisy.len() + wandering.len();
        let rows = builder.scratch("spread", all * width);
        builder.each(all, |row| {
            (0..all).for_each(|column| {
                rows.set(row * width + column, numbers.at(row * all + self.root + column))
            });
            (all..width).for_each(|column| rows.set(row * width + column, 0.0));
        });
        for ((row, (_, wanders)), column) in wandering.into_iter().zip(all + noisy.len()..) {
            rows.set(row * width + column, root_of_time * *wanders);
        }
        let drives = noisy.into_iter().map(|(noisy, &noise)| {
            let (moved, drive) = (
                builder.scratch("moved_signals", layout.noises.len()),
                builder.scratch("moved_drive", self.writer.drive_length()),
            );
            builder.each(layout.noises.len(), |at| moved.set(at, signals.at(at)));
            moved.set(noisy, signals.at(noisy) + noise);
            builder.call(self.routines.drive, &[moved, drive]);
            drive
        });
        Spread { rows, width, drives: drives.collect() }
    }

    /// Moves a state along a column, whose entries are so far apart. Returns the column's length over that move's.
    fn nudged(
        &self,
        [state, moved]: [Slice<'a>; 2],
        rows: Slice<'a>,
        (first, apart): (Index, usize),
    ) -> Value<'a> {
        let (builder, [_, all]) = (self.writer.builder, self.writer.layout.counts());
        let column = Vec::from_iter((0..all).map(|row| rows.at(first + row * apart).kept()));
        let ratio =
            ((builder.sum(column.iter().map(|&it| it * it)) + TINY).sqrt() * (1.0 / NUDGE)).kept();
        let inverse = (builder.constant(1.0) / ratio).kept();
        column
            .into_iter()
            .enumerate()
            .for_each(|(row, entry)| moved.set(row, state.at(row) + entry * inverse));
        ratio
    }

    /// Through one substep from this state, whose own `change` is known.
    pub fn follow(
        &self,
        spread: &Spread<'a>,
        [state, drive, coefficients, change]: [Slice<'a>; 4],
    ) {
        let (builder, [count, all]) = (self.writer.builder, self.writer.layout.counts());
        let (&Spread { rows, width, .. }, [whole, rough]) = (spread, self.routines.changes);
        let (moved, of_moved) =
            (builder.scratch("moved", all), builder.scratch("moved_change", count));
        let change = if rough == whole { change } else { builder.scratch("rough_change", count) };
        if rough != whole {
            builder.call(rough, &[state, drive, coefficients, change]);
        }
        let add = |column: Index, ratio: Value<'a>| {
            builder.each(count, |row| {
                rows.set(
                    row * width + column,
                    rows.at(row * width + column) + (of_moved.at(row) - change.at(row)) * ratio,
                )
            });
        };
        match &self.routines.tangent {
            Some(tangent) => {
                tangent.follow(self.writer, (rows, width), [state, drive, coefficients])
            }
            None => builder.each(all, |column| {
                let ratio = self.nudged([state, moved], rows, (column, width));
                builder.call(rough, &[moved, drive, coefficients, of_moved]);
                add(column, ratio);
            }),
        }
        for (&drive, column) in spread.drives.iter().zip(all..) {
            builder.each(all, |row| moved.set(row, state.at(row) + rows.at(row * width + column)));
            builder.call(rough, &[moved, drive, coefficients, of_moved]);
            add(column.into(), builder.constant(1.0));
        }
    }

    /// Makes S square again, by Gram and Schmidt's method on its rows.
    pub fn end_step(
        &self,
        &Spread { rows, width, .. }: &Spread<'a>,
        numbers: Slice<'a>,
        signals: Slice<'a>,
    ) {
        let (builder, [_, all]) = (self.writer.builder, self.writer.layout.counts());
        // A compiler keeps this in registers.
        let rest = builder.scratch("rest", width);
        builder.each(all, |row| {
            (0..width).for_each(|at| rest.set(at, rows.at(row * width + at)));
            builder.between(0, row, |earlier| {
                let (entries, direction) = (rest.kept(0, width), rows.kept(earlier * width, width));
                let along =
                    builder.sum(entries.iter().zip(&direction).map(|(&a, &b)| a * b)).kept();
                entries
                    .into_iter()
                    .zip(direction)
                    .enumerate()
                    .for_each(|(at, (entry, it))| rest.set(at, entry - along * it));
                numbers.set(row * all + earlier + self.root, along);
                numbers.set(earlier * all + row + self.root, 0.0);
            });
            let entries = rest.kept(0, width);
            let square = builder.sum(entries.iter().map(|&it| it * it)).kept();
            let length = square.sqrt();
            let inverse = square.if_less(TINY, 0.0, builder.constant(1.0) / length).kept();
            entries
                .into_iter()
                .enumerate()
                .for_each(|(at, entry)| rows.set(row * width + at, entry * inverse));
            numbers.set(row * (all + 1) + self.root, length);
        });
        self.keep_signals(numbers, signals);
    }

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
                let read =
                    [layout.observed.clone(), layout.watched.iter().map(|it| it.0).collect()]
                        .concat();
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
                    let both = [
                        readings.at(sensor),
                        values.at(place),
                        noises.at(sensor * 2),
                        noises.at(sensor * 2 + 1),
                    ]
                    .map(Value::kept);
                    self.take_in(
                        both,
                        &found.kept(place * all, all),
                        (numbers, sensor * 3 + self.sensors),
                        state,
                    );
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

    /// Potter's update by one reading, unless that is missing or unexplained. The sensor's own numbers start at `first`.
    fn take_in(
        &self,
        [reading, expected, variance, most_held]: [Value<'a>; 4],
        effects: &[Value<'a>],
        (numbers, first): (Slice<'a>, Index),
        state: Slice<'a>,
    ) {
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
        let wandering = (count..).zip(&layout.tracked).filter(|it| it.1.1 > 0.0).map(|(row, _)| {
            numbers.dot(row * all + self.root, &numbers.kept(row * all + self.root, all)).kept()
        });
        let narrowest = wandering.reduce(|a, b| a.if_less(b, a, b).kept());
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
