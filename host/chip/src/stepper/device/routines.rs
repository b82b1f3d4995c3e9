//! The routines that a device's firmware calls: `step`, `step_by`, `settle`, and an observer's.
//!
//! Its numbers are the states and the tracked values, each state's carry, and then whatever an observer keeps.

use super::layout::Layout;
use super::observer::Observer;
use super::scheme::{EULER, Stages};
use super::settling;
use super::tangent::Tangent;
use super::writer::{Routines, Writer};
use crate::stepper::admitted_time;
use crate::stepper::code::{Builder, Code, Slice};

/// With the numbers that it starts as. `errors` has the deviation of the model's own error in each output and sensor.
/// Without those it has no observer, and what the sensors read follows its outputs.
pub fn code(
    layout: &Layout,
    stages: Stages,
    is_wide: bool,
    errors: Option<&[f64]>,
) -> (Code, Vec<f64>) {
    let (builder, graph) = (Builder::new(is_wide), layout.graph);
    let loads = layout.state_loads().into_iter().map(|load| load.factor);
    let errors = errors.filter(|_| !layout.sensors.is_empty());
    // Where nothing can ring, a deviation needs no more than Euler's step.
    let is_rough = errors.is_some() && layout.has_one_block;
    let tangent = Tangent::of(layout, &Vec::from_iter(loads.clone()));
    let tangent = tangent.filter(|it| {
        is_rough && layout.is_linear && layout.masses.is_empty() && !it.slopes.is_empty()
    });
    let loads = loads.chain(tangent.iter().flat_map(|it| it.slopes.clone()));
    let others = layout
        .masses
        .iter()
        .map(|mass| mass.factor)
        .chain(layout.watched.iter().map(|limit| limit.root));
    let mut driven = graph
        .walk_until(&Vec::from_iter(loads.chain(others).chain(layout.observed.clone())), |it| {
            layout.is_driven(it)
        });
    driven.retain(|&it| layout.is_driven(it) && graph.as_constant(it).is_none());
    let writer = Writer {
        builder: &builder,
        layout,
        driven: &driven,
        stages,
        shown: layout.observed.len() - errors.map_or(0, |_| layout.sensors.len()),
    };
    let forcing = writer.forcing();
    let change = writer.change("change", forcing, stages.scheme, 0);
    let tries_changes = tangent.is_none() || layout.noises.iter().any(|&noise| noise > 0.0);
    let rough_change = match is_rough && tries_changes && stages.scheme != EULER {
        true => writer.change("rough_change", forcing, EULER, writer.per_mode() - 1),
        false => change,
    };
    let routines = Routines {
        drive: writer.drive(),
        forcing,
        change,
        rough_change,
        observe: writer.observe(forcing),
        tangent,
    };
    let observer = errors.map(|errors| Observer::new(writer, &routines, errors));
    let start = [
        layout.start.clone(),
        vec![0.0; layout.decays.len()],
        observer.iter().flat_map(Observer::start).collect(),
    ]
    .concat();
    let (numbers, signals, out) =
        (("numbers", start.len()), ("signals", layout.ranges.signals), ("out", writer.shown));
    let advance = builder.routine(
        "advance",
        [numbers, signals, ("coefficients", writer.coefficients()), ("time", 1), out],
        |slices| writer.advance(&routines, observer.as_ref(), slices),
    );
    builder.routine("step", [numbers, signals, out], |[numbers, signals, out]| {
        let length = layout.ranges.briefest / stages.substeps as f64;
        let table = builder.table(
            "of_a_step",
            layout.decays.iter().flat_map(|&it| stages.scheme.coefficients(it, length)).collect(),
        );
        let (coefficients, time) =
            (builder.scratch("coefficients", writer.coefficients()), builder.scratch("time", 1));
        builder.each(writer.coefficients(), |at| coefficients.set(at, table.at(at)));
        time.set(0, layout.ranges.briefest.sqrt());
        builder.call(advance, &[numbers, signals, coefficients, time, out]);
    });
    builder.routine(
        "step_by",
        [numbers, ("dt", 1), signals, out],
        |[numbers, dt, signals, out]| {
            // In two halves, so that none is longer than a step.
            let half = (admitted_time(&builder, dt.at(0), layout.ranges.briefest) * 0.5).kept();
            let (coefficients, time) = (
                builder.scratch("coefficients", writer.coefficients()),
                builder.scratch("time", 1),
            );
            writer.fill_coefficients(coefficients, (half / stages.substeps as f64).kept());
            time.set(0, half.sqrt());
            builder
                .repeat(2, || builder.call(advance, &[numbers, signals, coefficients, time, out]));
        },
    );
    builder.routine("settle", [numbers, signals], |[numbers, signals]| {
        settling::write(writer, &routines, numbers, signals);
        observer.iter().for_each(|observer| observer.keep_signals(numbers, signals));
    });
    observer.iter().for_each(|observer| observer.write_entries(numbers, out));
    drop(observer);
    (builder.finish(), start)
}

impl<'a> Writer<'a> {
    /// The substeps of one step. `time` has the root of the time that it takes.
    fn advance(
        self,
        routines: &Routines,
        observer: Option<&Observer<'a>>,
        [numbers, signals, coefficients, time, out]: [Slice<'a>; 5],
    ) {
        let (builder, [count, all]) = (self.builder, self.layout.counts());
        let [drive, state, carries, change] =
            [("drive", self.drive_length()), ("state", all), ("carries", count), ("change", count)]
                .map(|(name, length)| builder.scratch(name, length));
        builder.call(routines.drive, &[signals, drive]);
        builder.each(all, |at| state.set(at, numbers.at(at)));
        builder.each(count, |mode| carries.set(mode, numbers.at(mode + all)));
        let spread = observer.map(|it| (it, it.begin_step(numbers, signals, time.at(0))));
        let bounds = self.bounds();
        builder.repeat(self.stages.substeps, || {
            builder.call(routines.change, &[state, drive, coefficients, change]);
            spread.iter().for_each(|(observer, spread)| {
                observer.propagate(spread, [state, drive, coefficients, change])
            });
            // A carry keeps what rounding took from its state's last change (Kahan), so a slow mode neither stalls nor drifts.
            builder.each(count, |mode| {
                let (old, added) =
                    (state.at(mode).kept(), (change.at(mode) + carries.at(mode)).kept());
                let new = (old + added).kept();
                carries.set(mode, added - (new - old));
                state.set(mode, self.bounded(new, mode, bounds));
            });
        });
        self.conclude(routines, [state, drive, self.new_values(), out]);
        spread.iter().for_each(|(observer, spread)| observer.end_step(spread, numbers, signals));
        builder.each(count, |mode| {
            numbers.set(mode, state.at(mode));
            numbers.set(mode + all, carries.at(mode));
        });
    }
}
