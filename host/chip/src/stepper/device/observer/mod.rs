//! An extended Kalman filter on the states and the tracked values. Its covariance is kept as a square root S, which
//! rounding cannot make indefinite. Each column of S moves as a small change of the state would.

mod correction;
mod prediction;

use super::layout::PRIOR;
use super::writer::{Routines, Writer};
use crate::stepper::code::{Index, Slice, Value};

/// A column is tried at this length, where the model is nearly linear and `f32` still has digits.
const NUDGE: f64 = 1.0 / 64.0;
/// A square under this is zero.
const TINY: f64 = 1e-30;
/// The numbers that each sensor keeps.
const PER_SENSOR: usize = 3;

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
            root: sensors + PER_SENSOR * layout.sensors.len(),
        }
    }

    pub fn start(&self) -> Vec<f64> {
        let layout = self.writer.layout;
        let [count, all] = layout.counts();
        let entry = |at: usize| match (at / all, (at % all).checked_sub(count)) {
            (row, Some(tracked)) if row < count => layout.tracked[tracked].effect_on_start[row],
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
}
