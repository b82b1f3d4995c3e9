//! Where a device settles, by a fixed number of ever longer implicit steps.

use super::givens;
use super::writer::{Routines, Writer};
use crate::stepper::code::Slice;

/// The first step is this share of the range of time, and each is that many times the one before.
const FIRST: f64 = 1e-3;
const GROWTH: f64 = 1.6;
const STEPS: usize = 36;
/// A state is moved by this much, to find the slopes.
const NUDGE: f64 = 1.0 / 128.0;

/// An integrator, such as a charge, stays as it is.
pub fn write<'a>(writer: Writer<'a>, routines: &Routines, numbers: Slice<'a>, signals: Slice<'a>) {
    let Writer { builder, layout, .. } = writer;
    let [count, all] = layout.counts();
    let arrays = [
        ("drive", writer.drive_length()),
        ("state", all),
        ("forcing", count),
        ("moved", count),
        ("system", count * (count + 1)),
        ("pace", 1),
    ];
    let [drive, state, forcing, moved, system, pace] =
        arrays.map(|(name, length)| builder.scratch(name, length));
    let (decays, bounds) = (writer.decays(), writer.bounds());
    // Each row is over its mode's own rate, so that all are of one size.
    let weight = |(&decay, &is_kept): (&f64, &bool)| {
        f64::from(!is_kept) / (decay.abs() + 1.0 / layout.ranges.span)
    };
    let weights = builder
        .table("weights", layout.decays.iter().zip(&layout.is_integrator).map(weight).collect());
    builder.call(routines.drive, &[signals, drive]);
    builder.each(all, |at| state.set(at, numbers.at(at)));
    pace.set(0, 1.0 / (FIRST * layout.ranges.span));
    builder.repeat(STEPS, || {
        builder.call(routines.forcing, &[state, drive, forcing]);
        builder.each(count, |column| {
            let kept = state.at(column).kept();
            state.set(column, kept + NUDGE);
            builder.call(routines.forcing, &[state, drive, moved]);
            state.set(column, kept);
            builder.each(count, |row| {
                system.set(
                    row * (count + 1) + column,
                    weights.at(row) * (forcing.at(row) - moved.at(row)) / NUDGE,
                )
            });
        });
        builder.each(count, |row| {
            let (weight, diagonal) = (weights.at(row).kept(), row * (count + 2));
            system.set(
                diagonal,
                (-weight).if_less(
                    0.0,
                    system.at(diagonal) + weight * (decays.at(row) + pace.at(0)),
                    1.0,
                ),
            );
            system.set(
                row * (count + 1) + count,
                weight * (forcing.at(row) - decays.at(row) * state.at(row)),
            );
        });
        givens::solve(builder, system, count);
        builder.each(count, |mode| {
            let new = (-weights.at(mode)).if_less(
                0.0,
                state.at(mode) + system.at(mode * (count + 1) + count),
                state.at(mode),
            );
            state.set(mode, writer.bounded(new, mode, bounds));
        });
        pace.set(0, pace.at(0) / GROWTH);
    });
    writer.conclude(
        routines,
        [state, drive, writer.new_values(), builder.scratch("out", writer.shown)],
    );
    builder.each(count, |mode| numbers.set(mode, state.at(mode)));
}
