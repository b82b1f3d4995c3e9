//! The routines of a device's step.
//!
//! Its numbers are the states and the tracked values, each state's carry, and then whatever an observer keeps.

use std::collections::HashMap;

use hcpinn_problem::expr::Expr;

use super::super::code::{Builder, Code, Index, OUTSIDE, Slice, Value};
use super::layout::Layout;
use super::observer::Observer;
use super::scheme::{EULER, Scheme};
use super::tangent::Tangent;
use super::{Stages, settling};

/// The routines that the others are made of.
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub builder: &'a Builder,
    pub layout: &'a Layout<'a>,
    /// The largest parts that hold signals alone. A step works those out once, and they follow the sum of their loads in its drive.
    pub driven: &'a [Expr],
    pub stages: Stages,
    /// How many of what is observed a step gives.
    pub shown: usize,
}

pub struct Routines {
    pub drive: usize,
    pub forcing: usize,
    /// By the whole scheme, and by Euler's.
    pub changes: [usize; 2],
    pub observe: usize,
    /// That of the loads, where an observer can use it.
    pub tangent: Option<Tangent>,
}

/// With the numbers that it starts as. `errors` has the deviation of the model's own error in each output and sensor.
/// Without those it has no observer, and what the sensors read follows its outputs.
pub fn code(
    layout: &Layout,
    stages: Stages,
    is_wide: bool,
    errors: Option<&[f64]>,
) -> (Code, Vec<f64>) {
    let (builder, graph) = (Builder::new(is_wide), layout.graph);
    let loads = layout.loads.iter().map(|it| it.0).filter(|&it| !layout.is_driven(it));
    let errors = errors.filter(|_| !layout.sensors.is_empty());
    // Where nothing can ring, a deviation needs no more than Euler's step.
    let is_rough = errors.is_some() && layout.has_one_block;
    let tangent = Tangent::of(layout, &Vec::from_iter(loads.clone()));
    let tangent = tangent.filter(|it| {
        is_rough && layout.is_linear && layout.masses.is_empty() && !it.slopes.is_empty()
    });
    let loads = loads.chain(tangent.iter().flat_map(|it| it.slopes.clone()));
    let others = layout.masses.iter().map(|it| it.0).chain(layout.watched.iter().map(|it| it.0));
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
    let whole = writer.change("change", forcing, stages.scheme, 0);
    let tries_changes = tangent.is_none() || layout.noises.iter().any(|&noise| noise > 0.0);
    let rough = match is_rough && tries_changes && stages.scheme != EULER {
        true => writer.change("rough_change", forcing, EULER, writer.per_mode() - 1),
        false => whole,
    };
    let routines = Routines {
        drive: writer.drive(),
        forcing,
        changes: [whole, rough],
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
            let half = (super::super::admitted_time(&builder, dt.at(0), layout.ranges.briefest)
                * 0.5)
                .kept();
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
    pub fn drive_length(self) -> usize {
        self.layout.decays.len() + self.driven.len()
    }

    pub fn per_mode(self) -> usize {
        self.stages.scheme.sums().count()
    }

    pub fn coefficients(self) -> usize {
        self.layout.decays.len() * self.per_mode()
    }

    pub fn decays(self) -> Slice<'a> {
        self.builder.table("decays", self.layout.decays.clone())
    }

    fn fill_coefficients(self, coefficients: Slice<'a>, length: Value<'a>) {
        let (builder, decays, scheme) = (self.builder, self.decays(), self.stages.scheme);
        builder.each(self.layout.decays.len(), |mode| {
            let exponent = (-decays.at(mode) * length).kept();
            let mut phis = exponent.phis().to_vec();
            phis.extend(
                scheme
                    .sums()
                    .any(|sum| sum[3] != 0.0)
                    .then(|| (exponent * 0.5).phis())
                    .into_iter()
                    .flatten(),
            );
            for (at, sum) in scheme.sums().enumerate() {
                let terms = phis
                    .iter()
                    .zip(sum)
                    .filter(|term| term.1 != 0.0)
                    .map(|(&phi, weight)| phi * weight);
                coefficients.set(mode * self.per_mode() + at, builder.sum(terms) * length);
            }
        });
    }

    fn drive(self) -> usize {
        let Self { builder, layout, driven, .. } = self;
        let count = layout.decays.len();
        builder.routine(
            "drive",
            [("signals", layout.ranges.signals), ("drive", self.drive_length())],
            |[signals, drive]| {
                let loads = Vec::from_iter(layout.loads.iter().filter(|it| layout.is_driven(it.0)));
                let known = (0..layout.ranges.signals)
                    .map(|at| (layout.graph.input(at), signals.at(at).kept()));
                let roots =
                    Vec::from_iter(loads.iter().map(|it| it.0).chain(driven.iter().copied()));
                let values = builder.expressions(layout.graph, &roots, known.collect());
                let table = builder.table("driven", Layout::by_mode(loads.iter().map(|it| &it.1)));
                // The first load's factor is 1.
                let sum = |mode: Index| {
                    (1..loads.len()).fold(table.at(mode * loads.len()), |sum, at| {
                        sum + table.at(mode * loads.len() + at) * values[at]
                    })
                };
                builder.each(count, |mode| drive.set(mode, sum(mode)));
                values[loads.len()..]
                    .iter()
                    .enumerate()
                    .for_each(|(at, &value)| drive.set(count + at, value));
            },
        )
    }

    /// Some expressions in a state. They hold rates only if those are given.
    pub fn values(
        self,
        roots: &[Expr],
        (state, rates): (Slice<'a>, Option<Slice<'a>>),
        drive: Slice<'a>,
    ) -> Vec<Value<'a>> {
        let Self { builder, layout, .. } = self;
        let (graph, count) = (layout.graph, layout.decays.len());
        let parts = graph.walk_until(roots, |part| self.driven.contains(&part));
        let of_the_drive =
            self.driven.iter().enumerate().map(|(at, &part)| (part, drive.at(count + at)));
        let tracked = (0..layout.tracked.len())
            .map(|at| (graph.input(layout.ranges.signals + at), state.at(count + at)));
        let mut known: HashMap<_, _> = of_the_drive
            .chain(tracked)
            .filter(|it| parts.contains(&it.0))
            .map(|(part, it)| (part, it.kept()))
            .collect();
        for (source, is_of_rates) in [(Some(state), false), (rates, true)] {
            let ports =
                layout.ports_in(roots).into_iter().filter(|port| port.is_of_rates == is_of_rates);
            let (lumped, dense): (Vec<_>, Vec<_>) =
                ports.partition(|port| port.weights.iter().filter(|&&it| it != 0.0).count() == 1);
            let Some(source) = source else { continue };
            for port in lumped {
                let at = port.weights.iter().position(|&it| it != 0.0).unwrap_or(0);
                known.insert(port.leaf, (source.at(at) * port.weights[at]).kept());
            }
            let Some(used) = dense
                .iter()
                .filter_map(|port| port.weights.iter().rposition(|&it| it != 0.0))
                .max()
            else {
                known.extend(dense.iter().map(|port| (port.leaf, builder.constant(0.0))));
                continue;
            };
            let table = builder.table(
                "ports",
                dense.iter().flat_map(|port| &port.weights[..=used]).copied().collect(),
            );
            let (amounts, read) = (source.kept(0, used + 1), builder.scratch("read", dense.len()));
            builder
                .each(dense.len(), |port| read.set(port, table.dot(port * (used + 1), &amounts)));
            known.extend(dense.iter().enumerate().map(|(at, port)| (port.leaf, read.at(at))));
        }
        builder.expressions(graph, roots, known)
    }

    /// N, for which the rates are N − λ·x.
    fn forcing(self) -> usize {
        let Self { builder, layout, .. } = self;
        let [count, all] = layout.counts();
        builder.routine(
            "forcing",
            [("state", all), ("drive", self.drive_length()), ("forcing", count)],
            |[state, drive, forcing]| {
                let loads =
                    Vec::from_iter(layout.loads.iter().filter(|it| !layout.is_driven(it.0)));
                let roots = Vec::from_iter(
                    loads.iter().map(|it| it.0).chain(layout.masses.iter().map(|it| it.0)),
                );
                let values = self.values(&roots, (state, None), drive);
                if loads.is_empty() {
                    builder.each(count, |mode| forcing.set(mode, drive.at(mode)));
                } else {
                    let table =
                        builder.table("loads", Layout::by_mode(loads.iter().map(|it| &it.1)));
                    let sum = |mode: Index| {
                        (0..loads.len()).fold(drive.at(mode), |sum, at| {
                            sum + table.at(mode * loads.len() + at) * values[at]
                        })
                    };
                    builder.each(count, |mode| forcing.set(mode, sum(mode)));
                }
                if layout.masses.is_empty() {
                    return;
                }
                let (decays, system, width) = (
                    self.decays(),
                    builder.scratch("system", count * (count + 1)),
                    layout.masses.len(),
                );
                let [columns, rows] = [0, 1].map(|side| {
                    builder.table(
                        "masses",
                        Layout::by_mode(layout.masses.iter().map(|it| &it.1[side])),
                    )
                });
                builder.each(count, |row| {
                    let weighted = Vec::from_iter((0..width).map(|at| {
                        (columns.at(row * width + at) * values[loads.len() + at]).kept()
                    }));
                    builder.each(count, |column| {
                        system.set(row * (count + 1) + column, rows.dot(column * width, &weighted))
                    });
                    system.set(row * (count + 2), system.at(row * (count + 2)) + 1.0);
                    system.set(
                        row * (count + 1) + count,
                        forcing.at(row) - decays.at(row) * state.at(row),
                    );
                });
                settling::solve(builder, system, count);
                builder.each(count, |row| {
                    forcing.set(
                        row,
                        system.at(row * (count + 1) + count) + decays.at(row) * state.at(row),
                    )
                });
            },
        )
    }

    /// What one substep adds to a state, by a scheme whose coefficients start at `first` among a mode's.
    fn change(self, name: &'static str, forcing: usize, scheme: Scheme, first: usize) -> usize {
        let (builder, [count, all]) = (self.builder, self.layout.counts());
        let parameters = [
            ("state", all),
            ("drive", self.drive_length()),
            ("coefficients", self.coefficients()),
            ("change", count),
        ];
        builder.routine(name, parameters, |[state, drive, coefficients, change]| {
            let (decays, stage) = (
                self.decays(),
                if scheme.0.len() > 1 { builder.scratch("stage", all) } else { state },
            );
            (count..all).filter(|_| scheme.0.len() > 1).for_each(|at| stage.set(at, state.at(at)));
            let (mut forcings, mut next) = (Vec::<Slice>::new(), first);
            for (index, terms) in scheme.0.iter().enumerate() {
                forcings.push(builder.scratch("forcing", count));
                builder.call(
                    forcing,
                    &[if index == 0 { state } else { stage }, drive, forcings[index]],
                );
                builder.each(count, |mode| {
                    let value = state.at(mode).kept();
                    let decay = (decays.at(mode) * value).kept();
                    let each = terms.iter().zip(next..).map(|(term, at)| {
                        coefficients.at(mode * self.per_mode() + at)
                            * (forcings[term.0].at(mode) - decay)
                    });
                    if index + 1 < scheme.0.len() {
                        stage.set(mode, value + builder.sum(each))
                    } else {
                        change.set(mode, builder.sum(each))
                    }
                });
                next += terms.len();
            }
        })
    }

    /// All that is observed, and then all that is watched.
    fn observe(self, forcing: usize) -> usize {
        let Self { builder, layout, .. } = self;
        let ([count, all], roots) = (
            layout.counts(),
            [layout.observed.clone(), layout.watched.iter().map(|it| it.0).collect()].concat(),
        );
        builder.routine(
            "observe",
            [("state", all), ("drive", self.drive_length()), ("values", roots.len())],
            |[state, drive, values]| {
                let rates =
                    layout.ports_in(&roots).iter().any(|port| port.is_of_rates).then(|| {
                        let (rates, decays) = (builder.scratch("rates", count), self.decays());
                        builder.call(forcing, &[state, drive, rates]);
                        builder.each(count, |mode| {
                            rates.set(mode, rates.at(mode) - decays.at(mode) * state.at(mode))
                        });
                        rates
                    });
                self.values(&roots, (state, rates), drive)
                    .into_iter()
                    .enumerate()
                    .for_each(|(at, value)| values.set(at, value));
            },
        )
    }

    pub fn new_values(self) -> Slice<'a> {
        self.builder.scratch("values", self.layout.observed.len() + self.layout.watched.len())
    }

    /// Refuses what is not finite, flags what is past a limit, and gives the outputs.
    pub fn conclude(self, routines: &Routines, [state, drive, values, out]: [Slice<'a>; 4]) {
        let Self { builder, layout, .. } = self;
        builder.call(routines.observe, &[state, drive, values]);
        // A sum is finite only if each term is.
        builder.refuse_unless_finite(
            builder.sum(
                (0..self.shown)
                    .map(|at| values.at(at))
                    .chain((0..layout.start.len()).map(|at| state.at(at))),
            ),
        );
        for ((_, range), at) in layout.watched.iter().zip(layout.observed.len()..) {
            builder.flag_if_less(OUTSIDE, values.at(at), builder.constant(range.low));
            builder.flag_if_less(OUTSIDE, builder.constant(range.high), values.at(at));
        }
        (0..self.shown).for_each(|at| out.set(at, values.at(at)));
    }

    /// A linear model is right at any size. Any other is held within its bounds, so that it cannot run away.
    pub fn bounded(self, value: Value<'a>, mode: Index, bounds: Option<Slice<'a>>) -> Value<'a> {
        bounds.map_or(value, |bounds| {
            let bound = bounds.at(mode).kept();
            value.within(-bound, bound)
        })
    }

    pub fn bounds(self) -> Option<Slice<'a>> {
        (!self.layout.is_linear).then(|| self.builder.table("bounds", self.layout.bounds.clone()))
    }

    /// `time` has the root of the time that it takes.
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
            builder.call(routines.changes[0], &[state, drive, coefficients, change]);
            spread.iter().for_each(|(observer, spread)| {
                observer.follow(spread, [state, drive, coefficients, change])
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
