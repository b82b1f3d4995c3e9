//! Solves a linear problem for all of time at once, by Galerkin's projection onto a few dozen fields.
//!
//! Those span rational Krylov spaces: each is the response of an implicit step to the one before. That takes two or three
//! factorisations, where stepping the whole system takes twenty. Fields are added until the solution no longer changes.

mod stiffnesses;

pub use stiffnesses::whole_matrix;

use hcpinn_algebra::{Matrix, add_scaled, dot, norm};
use rayon::prelude::*;

use super::Hybrid;
use super::forcing::Forcing;
use super::frontal::Factors;
use super::implicit::Masses;
use super::record::Record;
use super::reduced::Reduced;
use super::system::System;
use crate::marching::March;
use crate::policy::{bdf, budget, krylov};
use crate::ranges::{Instance, Step};
use crate::refinement::Basis;
use crate::refinement::{Course, Moment};
use crate::statement::Timetable;
use crate::weights::{Spread, Weights, add_weights, worse};
use crate::work::Ending;
use stiffnesses::Stiffnesses;

/// A response adds nothing if only this share of it is new.
const DEPENDENT: f64 = 1e-11;
/// The fields, with M and K times each, may take this share of the memory.
const OF_THE_MEMORY: f64 = 0.3;

/// Every list of weights here is flat, with those of each cell in turn.
struct Projection<'a> {
    system: &'a System<'a>,
    /// At the first of the forcing's times.
    instance: Instance,
    start: &'a Weights,
    /// The residual of the start at each of those times.
    loads: Vec<Vec<f64>>,
    masses: Masses,
    stiffnesses: Stiffnesses,
    basis: Basis,
    /// M and K times each field.
    products: Vec<[Vec<f64>; 2]>,
    /// A field is this many times as large while it is beside the start, so that the difference has all its digits.
    scale: f64,
}

/// The responses at one rate.
struct Chain {
    factors: Factors,
    next_loads: Vec<Vec<f64>>,
}

impl Hybrid<'_> {
    /// Adds an instance's course to the record, and returns its last weights. `None` if it must be stepped through whole.
    pub(super) fn project(
        &self,
        system: &System,
        record: &mut Record,
        (course, instance): (usize, &Instance),
        start: &Weights,
    ) -> Result<Option<Weights>, Ending> {
        let (form, unknowns) = (self.form, self.statement.unknowns);
        // The projection is stable only if the symmetric part of the matrix is positive.
        let is_stable = self.is_symmetric || unknowns == 1;
        let suits = is_stable && system.is_exact_at_all_times() && !form.has_a_rate_in_a_condition;
        let timetable = form.timetable.as_ref().filter(|_| suits);
        let Some((timetable, forcing)) =
            timetable.and_then(|it| Some((it, Forcing::new(it, instance, self.spaces.dimension)?)))
        else {
            return Ok(None);
        };
        let Ok(mut projection) = Projection::new(system, instance, start, (&forcing, timetable))
        else {
            return Ok(None);
        };
        let reduced = match self.converged(&mut projection, timetable, &forcing, record) {
            Err(Ending::Stalled) => return Ok(None),
            found => found?,
        };
        let at = |time: f64| at_time(instance, time);
        for (time, share) in self.times_in(&reduced) {
            record.measure(
                &at(time - timetable.slack),
                &projection.weights(&reduced.at(time)[0]),
                share,
            )?;
        }
        // The mended solution is the same sum, of the mended fields and of the mended start at each of the forcing's times.
        let mut amounts_of = |instance: &Instance, weights: &Weights| {
            record.amounts_of(&record.mended(instance, weights)?, 0.0)
        };
        let of_times = forcing
            .times
            .iter()
            .map(|&(time, _)| amounts_of(&at(time), start))
            .collect::<Result<Vec<_>, _>>()?;
        let of_field = |field: &Vec<f64>| {
            let mut amounts = amounts_of(
                &projection.instance,
                &projection.beside_the_start(field, projection.scale),
            )?;
            add_padded(&mut amounts, -1.0, &of_times[0]);
            Ok(amounts)
        };
        let of_fields =
            projection.basis.fields.iter().map(of_field).collect::<Result<Vec<_>, _>>()?;
        for Moment { time, order, amounts: reduced } in &reduced.0 {
            let mut amounts = vec![Vec::new(); unknowns];
            reduced[0].iter().zip(&of_fields).for_each(|(amount, of_field)| {
                add_padded(&mut amounts, amount / projection.scale, of_field)
            });
            reduced[1]
                .iter()
                .zip(&of_times)
                .for_each(|(&share, of_time)| add_padded(&mut amounts, share, of_time));
            record.push(course, Moment { time: *time, order: *order, amounts });
        }
        Ok(Some(projection.weights(&reduced.at(timetable.span.high)[0])))
    }

    /// The course of the fields' amounts, once there are enough of those.
    fn converged(
        &self,
        projection: &mut Projection,
        timetable: &Timetable,
        forcing: &Forcing,
        record: &Record,
    ) -> Result<Course, Ending> {
        let system = projection.system;
        let briefest =
            timetable.read.iter().map(|read| (read - timetable.span.low) / timetable.span.width());
        let briefest = briefest.fold(timetable.briefest_stretch(), f64::min);
        let chain = |rate: f64| projection.chain(rate / timetable.span.width());
        let mut chains = krylov::rates(briefest, system.factors_that_fit())
            .into_iter()
            .map(chain)
            .collect::<Result<Vec<_>, _>>()?;
        let mut sizes = projection.take_scale(&chains[0]);
        sizes
            .iter_mut()
            .zip(&record.earlier_sizes)
            .for_each(|(spread, &earlier)| spread.size = earlier);
        let (mut before, mut links) = (None::<Course>, 0);
        loop {
            let count = projection.basis.fields.len();
            let wanted = krylov::links_after(links, chains.len(), record.aim);
            while links < wanted {
                system.task.check()?;
                chains.iter_mut().try_for_each(|chain| projection.extend(chain))?;
                links += 1;
            }
            let reduced = projection.reduced(forcing, &sizes, record.aim);
            let mut march =
                March::new(reduced, timetable, vec![vec![0.0; projection.basis.fields.len()]]);
            march.run()?;
            let reduced = march.equations;
            let change = |before: &Course| {
                let mut squares = vec![0.0; sizes.len()];
                for (time, share) in self.times_in(&reduced.course) {
                    let mut change = reduced.course.at(time).swap_remove(0);
                    add_scaled(&mut change[..count], -1.0, &before.at(time)[0]);
                    let share = share + f64::from(timetable.is_read(time));
                    squares
                        .iter_mut()
                        .zip(reduced.norms_of(&change))
                        .for_each(|(sum, norm)| *sum += share * norm * norm);
                }
                squares
                    .iter()
                    .zip(&sizes)
                    .map(|(square, spread)| square.sqrt() / spread.size)
                    .fold(0.0, worse)
            };
            let is_whole = chains.iter().all(|chain| chain.next_loads.is_empty());
            if is_whole
                || before
                    .as_ref()
                    .is_some_and(|before| krylov::has_converged(change(before), record.aim))
            {
                return Ok(reduced.course);
            }
            (links < krylov::MOST_LINKS).then_some(()).ok_or(Ending::Stalled)?;
            before = Some(reduced.course);
        }
    }
}

fn at_time(instance: &Instance, time: f64) -> Instance {
    let mut moved = instance.clone();
    moved.ranged[0] = time;
    moved
}

/// The fields that came after a list of amounts have none in it.
fn add_padded(sums: &mut Weights, factor: f64, terms: &Weights) {
    for (sums, terms) in sums.iter_mut().zip(terms) {
        sums.resize(sums.len().max(terms.len()), 0.0);
        add_scaled(&mut sums[..terms.len()], factor, terms);
    }
}

impl<'a> Projection<'a> {
    fn new(
        system: &'a System<'a>,
        instance: &Instance,
        start: &'a Weights,
        (forcing, timetable): (&Forcing, &Timetable),
    ) -> Result<Self, Ending> {
        let load = |&(time, _): &(f64, Vec<f64>)| {
            system.residuals(&at_time(instance, time), start).concat()
        };
        let instance = at_time(instance, forcing.times[0].0);
        Ok(Self {
            system,
            masses: Masses::new(system, &instance, start, timetable.span.width())?,
            stiffnesses: Stiffnesses::new(system, &instance, start),
            instance,
            start,
            loads: forcing.times.iter().map(load).collect(),
            basis: Basis::default(),
            products: Vec::new(),
            scale: 1.0,
        })
    }

    fn by_cell(&self, mut flat: &[f64]) -> Weights {
        self.start
            .iter()
            .map(|cell| flat.split_off(..cell.len()).unwrap_or_default().to_vec())
            .collect()
    }

    fn beside_the_start(&self, change: &[f64], factor: f64) -> Weights {
        let mut weights = self.start.clone();
        add_weights(&mut weights, factor, &self.by_cell(change));
        weights
    }

    /// The start, with these amounts of the fields.
    fn weights(&self, amounts: &[f64]) -> Weights {
        let mut change = vec![0.0; self.loads[0].len()];
        self.basis.add_to(&mut change, amounts);
        self.beside_the_start(&change, 1.0)
    }

    fn chain(&self, rate: f64) -> Result<Chain, Ending> {
        let step = Some(Step { rate, past: self.start.clone() });
        let factors =
            self.system.factor(&Instance { step, ..self.instance.clone() }, self.start)?;
        Ok(Chain { factors, next_loads: self.loads.clone() })
    }

    fn responses(&self, Chain { factors, next_loads, .. }: &Chain) -> Vec<Vec<f64>> {
        let loads = Vec::from_iter(next_loads.iter().map(|load| self.by_cell(load)));
        self.system.solve_each(factors, &loads).iter().map(|response| response.concat()).collect()
    }

    /// From the first responses, which also show about how large the unknowns are.
    fn take_scale(&mut self, chain: &Chain) -> Vec<Spread> {
        let responses = self.responses(chain);
        let largest = responses
            .iter()
            .map(|response| norm(response))
            .fold(norm(&self.start.concat()), f64::max);
        self.scale = if largest > 0.0 { largest } else { 1.0 };
        let states = Vec::from_iter(
            responses.iter().map(|it| self.system.spreads(&self.beside_the_start(it, -1.0))),
        );
        let extent = |unknown: usize| {
            let each = states.iter().map(|spreads| spreads[unknown]);
            each.fold((0.0, self.system.span(self.start, unknown)), |(norm, span), it| {
                (it.norm.max(norm), span.hull(it.span))
            })
        };
        self.system.sized((0..self.system.setting.unknowns).map(extent))
    }

    /// By one link.
    fn extend(&mut self, chain: &mut Chain) -> Result<(), Ending> {
        let responses =
            if chain.next_loads.is_empty() { Vec::new() } else { self.responses(chain) };
        chain.next_loads.clear();
        for response in responses {
            let (count, tolerance) = (self.basis.fields.len(), DEPENDENT * norm(&response));
            self.basis.take_in(response, tolerance);
            let Some(field) = self.basis.fields.get(count) else { continue };
            let [load, field] = [&self.loads[0], field].map(|it| self.by_cell(it));
            let mass = self.masses.times(self.system, &field).concat();
            let stiffness = self
                .stiffnesses
                .times(self.system, &self.instance, [self.start, &load, &field], self.scale)
                .concat();
            chain.next_loads.push(mass.clone());
            self.products.push([mass, stiffness]);
        }
        let bytes = 3.0 * 8.0 * (self.products.len() * self.loads[0].len()) as f64;
        self.system.task.work.add(bytes / 2.0);
        (bytes <= OF_THE_MEMORY * budget::most_bytes(self.system.statement.budget.bytes))
            .then_some(())
            .ok_or(Ending::OutOfMemory)
    }

    fn reduced<'b>(&'b self, forcing: &'b Forcing, sizes: &[Spread], aim: f64) -> Reduced<'b> {
        let (fields, system) = (&self.basis.fields, self.system);
        let projected = |columns: Vec<&Vec<f64>>| {
            let rows: Vec<Vec<f64>> = fields
                .par_iter()
                .map(|field| columns.iter().map(|column| dot(field, column)).collect())
                .collect();
            system.task.work.add(3.0 * (fields.len() * columns.len() * self.loads[0].len()) as f64);
            Matrix::from_fn(fields.len(), columns.len(), |row, column| rows[row][column])
        };
        let [mass, stiffness] =
            [0, 1].map(|kind| projected(self.products.iter().map(|both| &both[kind]).collect()));
        let volume: f64 = system.cells.iter().map(|cell| cell.element.volume).sum();
        let norm_of = |(unknown, &spread): (usize, &Spread)| {
            let weighted = |field: &Vec<f64>| {
                let cells = system.cells.iter().zip(self.by_cell(field));
                Vec::from_iter(cells.flat_map(|(cell, weights)| {
                    let each = weights.into_iter().enumerate();
                    each.map(move |(column, it)| {
                        f64::from(cell.of_unknown(unknown).contains(&column))
                            * it
                            * cell.element.volume
                            / volume
                    })
                }))
            };
            let weighted: Vec<_> = fields.par_iter().map(weighted).collect();
            (
                projected(weighted.iter().collect()),
                bdf::tolerance(aim, spread),
                system.setting.form.is_stored[unknown],
            )
        };
        Reduced {
            mass,
            stiffness,
            loads: projected(self.loads.iter().collect()),
            forcing,
            norms: sizes.iter().enumerate().map(norm_of).collect(),
            task: system.task,
            factors: Default::default(),
            course: Course::default(),
        }
    }
}
