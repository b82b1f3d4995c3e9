//! Keeps what one system's solutions for many times or instances have to show: their fields, their sizes and their errors.

use std::collections::BTreeMap;
use std::sync::Arc;

use hcpinn_algebra::add_scaled;
use hcpinn_model::tiled::Degrees;
use hcpinn_problem::expr::Interval;
use rayon::prelude::*;

use super::Hybrid;
use super::balance::balancing;
use super::cell::{Cell, Setting};
use super::indicators::{Energies, Tally};
use super::running_totals::RunningTotals;
use super::system::System;
use crate::policy::budget;
use crate::policy::hp::{self, CellError};
use crate::ranges::Instance;
use crate::refinement::Basis;
use crate::refinement::{Course, Family, Intake, Moment, Solution};
use crate::statement::Watched;
use crate::weights::{Spread, Weights};
use crate::work::{Ending, Progress};

/// The fields may miss a solution by this share of the aim: as it comes in, and in the end. With no time they are few, and miss that much less.
const OF_THE_AIM: [f64; 2] = [0.02, 0.05];
const IF_STEADY: f64 = 1e-3;
/// An earlier round gives an unknown its size, unless it grows to more than one over this of that.
const OF_THE_SIZE_SO_FAR: f64 = 0.03;
/// The fields are kept in several rounds' solutions and in the model, so one set may take this share of the memory.
const OF_THE_MEMORY: f64 = 0.1;
/// A time that an output reads counts for this share of all.
const OF_A_READING: f64 = 0.1;
/// Reading a field's entry twice takes as long as so many multiply-adds.
const WORK_AN_ENTRY: f64 = 6.0;

pub struct Record<'a> {
    hybrid: &'a Hybrid<'a>,
    system: &'a System<'a>,
    pub aim: f64,
    /// What each cell's weights are multiplied by in a field. Half of a cell's share is by its volume, so that small ones count too.
    roots: Vec<f64>,
    bases: Vec<Basis>,
    intake: Intake,
    courses: Vec<Course>,
    tally: Tally,
    /// Of the solutions that were measured: their shares, and by unknown the sum of their squares, their largest norm and their span.
    measured: f64,
    extents: Vec<(f64, f64, Interval)>,
    pub earlier_sizes: Vec<f64>,
    /// What each unknown's errors count against so far.
    pub sizes: Vec<Spread>,
    spans: BTreeMap<Watched, Interval>,
    net_inflow: f64,
    totals: RunningTotals<'a>,
}

impl<'a> Record<'a> {
    /// For so many instances. `earlier` is a solution on coarser elements, or the guess.
    pub fn new(
        hybrid: &'a Hybrid<'a>,
        system: &'a System<'a>,
        instances: usize,
        earlier: &Solution,
        aim: f64,
    ) -> Self {
        let (unknowns, cells) = (system.setting.unknowns, &system.cells);
        let volume: f64 = cells.iter().map(|cell| cell.element.volume).sum();
        let root =
            |cell: &Cell| ((cell.element.volume / volume + 1.0 / cells.len() as f64) / 2.0).sqrt();
        Self {
            hybrid,
            system,
            aim,
            roots: cells.iter().map(root).collect(),
            bases: (0..unknowns).map(|_| Basis::default()).collect(),
            intake: Intake::default(),
            courses: vec![Course::default(); instances],
            tally: Tally::new(unknowns, cells.len()),
            measured: 0.0,
            extents: vec![(0.0, 0.0, Interval::of([])); unknowns],
            earlier_sizes: earlier.spreads.iter().flatten().map(|spread| spread.size).collect(),
            sizes: Vec::new(),
            spans: BTreeMap::new(),
            net_inflow: 0.0,
            totals: RunningTotals::new(hybrid, system),
        }
    }

    /// Gives an instance the totals of some weights.
    pub fn update_totals(&mut self, instance: &mut Instance, weights: &Weights) {
        self.totals.update(instance, weights, (self.aim, &self.sizes));
    }

    /// Lets the sizes grow with a solution, which stands for this share of all.
    pub fn take_sizes(&mut self, weights: &Weights, share: f64) {
        self.measured += share;
        for (unknown, (squares, largest, span)) in self.extents.iter_mut().enumerate() {
            let norm = self.system.norm(weights, unknown);
            *squares += share * norm * norm;
            (*largest, *span) = (largest.max(norm), span.hull(self.system.span(weights, unknown)));
        }
        self.sizes =
            self.system.sized(self.extents.iter().map(|&(_, largest, span)| (largest, span)));
        for (spread, &earlier) in self.sizes.iter_mut().zip(&self.earlier_sizes) {
            let so_far = if spread.norm > 0.0 { OF_THE_SIZE_SO_FAR * spread.size } else { 0.0 };
            spread.size = earlier.max(so_far);
        }
    }

    /// Adds a moment to an instance's course, from its weights and those `mended`.
    /// If it stands for a `share` of that course, its errors are measured.
    pub fn add(
        &mut self,
        (course, instance): (usize, &Instance),
        (time, order): (f64, usize),
        [weights, polynomials]: [&Weights; 2],
        share: Option<f64>,
    ) -> Result<(), Ending> {
        share.into_iter().try_for_each(|share| self.measure(instance, weights, share))?;
        if self.bases.iter().all(|basis| basis.fields.len() < Basis::BATCH) {
            let amounts = self.amounts_of(polynomials, OF_THE_AIM[0])?;
            self.push(course, Moment { time, order, amounts });
            return Ok(());
        }
        self.push(course, Moment { time, order, amounts: Vec::new() });
        if self.intake.hold((&self.courses, course), self.fields_of(polynomials, OF_THE_AIM[0])) {
            self.system.task.work.add(self.intake.empty(&mut self.bases, &mut self.courses));
        }
        self.entries().map(drop)
    }

    pub fn push(&mut self, course: usize, moment: Moment) {
        let (task, tiles) = (self.system.task, self.system.cells.len());
        let domain = &self.hybrid.whole.domain;
        let axis = domain.time().filter(|_| self.hybrid.form.timetable.is_some());
        let span = axis.map(|axis| domain.axes[axis].span());
        let time = span.map(|span| (moment.time, (moment.time - span.low) / span.width()));
        task.watcher.progress(Progress { tiles, tolerance: task.tolerance, time });
        self.courses[course].0.push(moment);
    }

    /// Adds the elements' errors in a solution, which stands for this share of its instance's course.
    pub fn measure(
        &mut self,
        instance: &Instance,
        weights: &Weights,
        share: f64,
    ) -> Result<(), Ending> {
        let Self { hybrid, system, .. } = *self;
        let setting = Setting { instance, ..system.setting };
        let of_cell = |(cell, weights): (&Cell, &Vec<f64>)| {
            system.count_an_evaluation(cell);
            Some(Energies::of(setting.form, cell, &cell.evaluate(setting, weights)?))
        };
        let energies: Option<Vec<_>> = system.cells.par_iter().zip(weights).map(of_cell).collect();
        let shares = hybrid.form.timetable.as_ref().map_or([share; 2], |timetable| {
            let (time, span) = (instance.ranged[0], timetable.span);
            // An early error in the energy has died away by the later times.
            [share, share * ((time - span.low) / span.width()).sqrt()]
                .map(|it| it + f64::from(timetable.is_read(time)) * OF_A_READING)
        });
        let shares = shares.map(|share| share / self.courses.len() as f64);
        self.take_sizes(weights, shares[0]);
        self.tally.add(
            shares,
            setting.form,
            &system.cells,
            (weights, &energies.ok_or(Ending::Stalled)?),
        );
        self.net_inflow += shares[0] * system.net_inflow(instance, weights);
        for (watched, span) in hybrid.spans(system, instance, weights) {
            self.spans.entry(watched).and_modify(|all| *all = all.hull(span)).or_insert(span);
        }
        Ok(())
    }

    /// Each cell's polynomials, with the fluxes that the method conserves.
    pub fn mended(&self, instance: &Instance, weights: &Weights) -> Result<Weights, Ending> {
        let setting = Setting { instance, ..self.system.setting };
        let each = self.system.cells.par_iter().zip(weights);
        let each = each.map(|(cell, weights)| mended(self.system, setting, cell, weights));
        each.collect::<Option<_>>().ok_or(Ending::Stalled)
    }

    /// By unknown, those of its fields in some polynomials, to within this share of the aim.
    pub fn amounts_of(&mut self, polynomials: &Weights, share: f64) -> Result<Weights, Ending> {
        let each = self.fields_of(polynomials, share).into_iter().zip(&mut self.bases);
        let amounts =
            each.map(|((field, tolerance), basis)| basis.take_in(field, tolerance)).collect();
        self.system.task.work.add(WORK_AN_ENTRY * self.entries()? as f64);
        Ok(amounts)
    }

    /// By unknown, each with its tolerance.
    fn fields_of(&self, polynomials: &Weights, share: f64) -> Vec<(Vec<f64>, f64)> {
        let of_unknown = |unknown: usize| {
            let each = self.system.cells.iter().zip(polynomials).zip(&self.roots);
            let field = each.flat_map(|((cell, weights), root)| {
                weights[cell.of_unknown(unknown)].iter().map(move |it| root * it)
            });
            (field.collect(), self.tolerance(share, self.sizes[unknown]))
        };
        (0..self.bases.len()).map(of_unknown).collect()
    }

    /// Of all the fields, if those fit in the memory.
    fn entries(&self) -> Result<usize, Ending> {
        let entries: usize = self.bases.iter().flat_map(|basis| &basis.fields).map(Vec::len).sum();
        let most_bytes = OF_THE_MEMORY * budget::most_bytes(self.system.statement.budget.bytes);
        (8.0 * entries as f64 <= most_bytes).then_some(entries).ok_or(Ending::OutOfMemory)
    }

    fn tolerance(&self, share: f64, Spread { norm, size, .. }: Spread) -> f64 {
        let share = if self.hybrid.form.timetable.is_some() { share } else { IF_STEADY * share };
        (share * self.aim * size).max(hp::ROUNDING_OF_A_FIELD * norm)
    }

    /// `last` are the latest weights. An instance that has no course takes that of the first that has.
    pub fn into_solution(mut self, instance: Instance, last: Weights) -> Result<Solution, Ending> {
        let Self { hybrid, system, .. } = self;
        system.task.work.add(self.intake.empty(&mut self.bases, &mut self.courses));
        let first = self.courses.iter().find(|course| !course.0.is_empty()).cloned();
        let first = first.filter(|_| self.measured > 0.0).ok_or(Ending::Stalled)?;
        self.courses
            .iter_mut()
            .filter(|course| course.0.is_empty())
            .for_each(|course| *course = first.clone());
        let spreads = system.sized(
            self.extents.iter().map(|&(squares, _, span)| ((squares / self.measured).sqrt(), span)),
        );
        let mut errors = vec![CellError::default(); system.cells.len()];
        let worst = self.tally.add_to(&mut errors, 1.0, hybrid.form, &system.cells, &spreads)
            + self.net_inflow;
        let degrees = Degrees::new(
            hybrid.spaces.dimension,
            system.cells.iter().map(|cell| cell.element.degree + 1).collect(),
        );
        let mut fields = Vec::new();
        for (unknown, &spread) in spreads.iter().enumerate() {
            let tolerance = self.tolerance(OF_THE_AIM[1], spread);
            let moments = self.courses.iter_mut().flat_map(|course| &mut course.0);
            let thinned = self.bases[unknown]
                .thinned(moments.map(|it| &mut it.amounts[unknown]).collect(), tolerance);
            fields.push(
                thinned.fields.par_iter().map(|field| self.in_legendre(&degrees, field)).collect(),
            );
        }
        let family =
            Some(Arc::new(Family { degrees, fields, courses: self.courses, aim: self.aim }));
        let solution =
            system.solution(vec![(instance, last)], spreads.iter().map(|it| it.size).collect());
        Ok(Solution {
            errors,
            worst,
            spreads: vec![spreads],
            spans: self.spans,
            family,
            ..solution
        })
    }

    fn in_legendre(&self, degrees: &Degrees, field: &[f64]) -> Vec<f64> {
        let of_cell = |(cell, root): (&Cell, &f64)| {
            let weights = Vec::from_iter(
                field[degrees.functions_of(cell.index)].iter().map(|weight| weight / root),
            );
            cell.element
                .space
                .in_legendre(self.system.setting.spaces.on_box(cell.element.degree + 1), &weights)
        };
        self.system.cells.iter().zip(&self.roots).flat_map(of_cell).collect()
    }
}

/// One cell's polynomials, with the fluxes that the method conserves.
pub fn mended(system: &System, setting: Setting, cell: &Cell, weights: &[f64]) -> Option<Vec<f64>> {
    let mut polynomials = weights[..cell.of_unknown(setting.unknowns).start].to_vec();
    if cell.sides.iter().any(|side| side.rule.is_some()) {
        (0..2).for_each(|_| system.count_an_evaluation(cell));
        add_scaled(
            &mut polynomials,
            1.0,
            &balancing(setting, cell, weights, &cell.evaluate(setting, weights)?),
        );
    }
    Some(polynomials)
}
