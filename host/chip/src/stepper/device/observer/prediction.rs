//! The filter's time update: S gains a column for each source of noise, follows the substeps, and is made square again.

use super::{Observer, TINY};
use crate::stepper::code::{Index, Slice, Value};
use crate::stepper::device::writer::{Routines, Writer};

/// S during a step, by rows, with a further column for each source of noise.
pub struct Spread<'a> {
    rows: Slice<'a>,
    width: usize,
    /// For each noisy signal: the drive with that one deviation higher.
    drives: Vec<Slice<'a>>,
}

impl<'a> Observer<'a> {
    /// The step takes the square of `root_of_time`.
    pub fn begin_step(
        &self,
        numbers: Slice<'a>,
        signals: Slice<'a>,
        root_of_time: Value<'a>,
    ) -> Spread<'a> {
        let Writer { builder, layout, .. } = self.writer;
        let [_, all] = layout.counts();
        let noisy =
            Vec::from_iter(layout.noises.iter().enumerate().filter(|&(_, &noise)| noise > 0.0));
        let drifting = Vec::from_iter(layout.drifting());
        let width = all + noisy.len() + drifting.len();
        let rows = builder.scratch("spread", all * width);
        builder.each(all, |row| {
            (0..all).for_each(|column| {
                rows.set(row * width + column, numbers.at(row * all + self.root + column))
            });
            (all..width).for_each(|column| rows.set(row * width + column, 0.0));
        });
        for ((row, tracked), column) in drifting.into_iter().zip(all + noisy.len()..) {
            rows.set(row * width + column, root_of_time * tracked.drift);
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

    /// Through one substep from this state, whose `change` is known.
    pub fn propagate(
        &self,
        spread: &Spread<'a>,
        [state, drive, coefficients, change]: [Slice<'a>; 4],
    ) {
        let (builder, [count, all]) = (self.writer.builder, self.writer.layout.counts());
        let &Spread { rows, width, .. } = spread;
        let &Routines { change: whole, rough_change: rough, .. } = self.routines;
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
                tangent.propagate(self.writer, (rows, width), [state, drive, coefficients])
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
}
