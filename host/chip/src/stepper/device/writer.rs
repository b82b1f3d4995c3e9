//! Writes the inner routines of a device's step: the loads, one substep's change, and what is read of a state.

use std::collections::HashMap;

use hcpinn_problem::expr::Expr;

use super::givens;
use super::layout::{Layout, Limit};
use super::scheme::{Scheme, Stages};
use super::tangent::Tangent;
use crate::stepper::code::{Builder, Index, OUTSIDE, Slice, Value};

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

/// What calls each inner routine.
pub struct Routines {
    pub drive: usize,
    pub forcing: usize,
    pub change: usize,
    /// By Euler's scheme where that serves an observer, and else the same routine.
    pub rough_change: usize,
    pub observe: usize,
    /// That of the loads, where an observer can use it.
    pub tangent: Option<Tangent>,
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

    pub fn fill_coefficients(self, coefficients: Slice<'a>, length: Value<'a>) {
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
                    .filter(|&(_, weight)| weight != 0.0)
                    .map(|(&phi, weight)| phi * weight);
                coefficients.set(mode * self.per_mode() + at, builder.sum(terms) * length);
            }
        });
    }

    pub fn drive(self) -> usize {
        let Self { builder, layout, driven, .. } = self;
        let count = layout.decays.len();
        builder.routine(
            "drive",
            [("signals", layout.ranges.signals), ("drive", self.drive_length())],
            |[signals, drive]| {
                let loads = Vec::from_iter(
                    layout.loads.iter().filter(|load| layout.is_driven(load.factor)),
                );
                let known = (0..layout.ranges.signals)
                    .map(|at| (layout.graph.input(at), signals.at(at).kept()));
                let roots = Vec::from_iter(
                    loads.iter().map(|load| load.factor).chain(driven.iter().copied()),
                );
                let values = builder.expressions(layout.graph, &roots, known.collect());
                let table = builder
                    .table("driven", Layout::by_mode(loads.iter().map(|load| &load.weights)));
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
            .filter(|(part, _)| parts.contains(part))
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
    pub fn forcing(self) -> usize {
        let Self { builder, layout, .. } = self;
        let [count, all] = layout.counts();
        builder.routine(
            "forcing",
            [("state", all), ("drive", self.drive_length()), ("forcing", count)],
            |[state, drive, forcing]| {
                let loads = layout.state_loads();
                let roots = Vec::from_iter(
                    loads
                        .iter()
                        .map(|load| load.factor)
                        .chain(layout.masses.iter().map(|mass| mass.factor)),
                );
                let values = self.values(&roots, (state, None), drive);
                if loads.is_empty() {
                    builder.each(count, |mode| forcing.set(mode, drive.at(mode)));
                } else {
                    let table = builder
                        .table("loads", Layout::by_mode(loads.iter().map(|load| &load.weights)));
                    let sum = |mode: Index| {
                        (0..loads.len()).fold(drive.at(mode), |sum, at| {
                            sum + table.at(mode * loads.len() + at) * values[at]
                        })
                    };
                    builder.each(count, |mode| forcing.set(mode, sum(mode)));
                }
                if !layout.masses.is_empty() {
                    self.solve_for_rates(&values[loads.len()..], state, forcing);
                }
            },
        )
    }

    /// Corrects the `forcing` for masses with these factors, by solving (I + Σ c·b·rowᵀ)·x′ = N − λ·x.
    fn solve_for_rates(self, factors: &[Value<'a>], state: Slice<'a>, forcing: Slice<'a>) {
        let Self { builder, layout, .. } = self;
        let (count, masses) = (layout.decays.len(), &layout.masses);
        let (decays, system) = (self.decays(), builder.scratch("system", count * (count + 1)));
        let columns = builder.table("masses", Layout::by_mode(masses.iter().map(|it| &it.column)));
        let rows = builder.table("masses", Layout::by_mode(masses.iter().map(|it| &it.row)));
        let width = masses.len();
        builder.each(count, |row| {
            let weighted = Vec::from_iter(
                (0..width).map(|at| (columns.at(row * width + at) * factors[at]).kept()),
            );
            builder.each(count, |column| {
                system.set(row * (count + 1) + column, rows.dot(column * width, &weighted))
            });
            system.set(row * (count + 2), system.at(row * (count + 2)) + 1.0);
            system.set(row * (count + 1) + count, forcing.at(row) - decays.at(row) * state.at(row));
        });
        givens::solve(builder, system, count);
        builder.each(count, |row| {
            forcing.set(row, system.at(row * (count + 1) + count) + decays.at(row) * state.at(row))
        });
    }

    /// What one substep adds to a state, by a scheme whose coefficients start at `first` among a mode's.
    pub fn change(self, name: &'static str, forcing: usize, scheme: Scheme, first: usize) -> usize {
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
                    let each = terms.iter().zip(next..).map(|(&(stage, _), at)| {
                        coefficients.at(mode * self.per_mode() + at)
                            * (forcings[stage].at(mode) - decay)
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
    pub fn observe(self, forcing: usize) -> usize {
        let Self { builder, layout, .. } = self;
        let ([count, all], roots) = (layout.counts(), layout.observed_and_watched());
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
        for (Limit { range, .. }, at) in layout.watched.iter().zip(layout.observed.len()..) {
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
}
