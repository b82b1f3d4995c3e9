//! Keeps just as many of the steps as a polynomial in time needs, and turns those into a few fields on tiles.

use hcpinn_algebra::{add_scaled, norm};
use hcpinn_model::tiled::{Degrees, Elements, Patch, Tiled, indices};
use hcpinn_problem::expr::Interval;
use rayon::prelude::*;

use super::Setting;
use super::tiles::{Tiles, onto_tiles};
use crate::geometry::{Layout, Mesh};
use crate::grid::columns::Columns;
use crate::interpolation::transform;
use crate::policy::budget;
use crate::policy::grids::ROUNDING;
use crate::ranges::Instances;
use crate::refinement::{Basis, Course, Family, Intake, Moment, assemble, separated};
use crate::weights::worse;
use crate::work::Ending;

/// The order of the polynomials through the moments, which miss within their last step about that share of what they do a step beyond.
const ORDER: usize = 7;
const OF_THE_FORECAST: f64 = 0.03;
/// Those, the fields and the tiles may each miss by this share of what the storing may lose.
const OF_THE_AIM: f64 = 0.2;
/// From one moment to the next, their distance changes by a factor between these.
const CHANGES: [f64; 2] = [0.4, 1.15];
/// A polynomial through moments that part so quickly amplifies what the fields miss of each about this many times.
const AMPLIFICATION: f64 = 10.0;
/// A moment at which the polynomial misses by this many times what it may is too far from the last.
const MOST_MISS: f64 = 4.0;
/// The fields are kept in several levels and in the model, so one set may take this share of the memory.
const OF_THE_MEMORY: f64 = 0.1;
/// The fields of a model have at most so many weights, times the effort.
const MOST_WEIGHTS: f64 = 5.5e6;
const WORK_AN_ENTRY: f64 = 4.0;

pub struct Record<'a> {
    setting: Setting<'a>,
    bases: Vec<Basis>,
    course: Course,
    intake: Intake,
    /// The moments that a polynomial reaches back through, each with its time.
    latest: Vec<(f64, Columns)>,
    pub spans: Vec<Interval>,
    /// For each mode, its mean square over time and the unknowns, beside what the storing may lose.
    pub powers: Vec<f64>,
}

/// Whether a moment is near enough to the last, and what the distance to the next should be multiplied by.
pub struct Pushed {
    pub is_kept: bool,
    pub change: f64,
}

impl<'a> Record<'a> {
    pub fn new(setting: Setting<'a>) -> Self {
        let unknowns = setting.statement.unknowns;
        let bases = (0..unknowns).map(|_| Basis::default()).collect();
        Self {
            setting,
            bases,
            course: Course::default(),
            intake: Intake::default(),
            latest: Vec::new(),
            powers: Vec::new(),
            spans: vec![Interval::of([]); setting.form.linear.len()],
        }
    }

    /// What an unknown's errors count against, and the least that rounding leaves of them.
    pub fn tolerance(&self, unknown: usize) -> f64 {
        let Setting { form, aim, coarser, .. } = self.setting;
        let least =
            form.in_time.least_size(unknown, self.spans.len(), |it| self.spans[it].magnitude());
        let largest = self.spans[unknown].magnitude().max(least);
        let size = coarser
            .map_or(if largest > 0.0 && largest.is_finite() { largest } else { 1.0 }, |level| {
                level.spreads[unknown].size
            });
        (aim * size).max(ROUNDING * largest)
    }

    /// The equation amplifies a step's errors, but not those of the storing.
    pub fn may_lose(&self, unknown: usize) -> f64 {
        self.setting.slack * self.tolerance(unknown)
    }

    /// No polynomial reaches back past the last moment.
    pub fn start_afresh(&mut self) {
        self.latest.drain(..self.latest.len().saturating_sub(1));
    }

    pub fn push(&mut self, time: f64, mut values: Columns) -> Result<Pushed, Ending> {
        for (span, values) in self.spans.iter_mut().zip(&values) {
            *span = span.hull(Interval::of(values.iter().copied()));
            span.width().is_finite().then_some(()).ok_or(Ending::Stalled)?;
        }
        let root = (values[0].len() as f64).sqrt();
        values.truncate(self.bases.len());
        values.iter_mut().flatten().for_each(|value| *value /= root);
        let miss = |(unknown, values): (usize, &Vec<f64>)| {
            let mut miss = values.clone();
            for (at, earlier) in &self.latest {
                let others = self.latest.iter().filter(|other| other.0 != *at);
                let share: f64 = others.map(|other| (time - other.0) / (at - other.0)).product();
                add_scaled(&mut miss, -share, &earlier[unknown]);
            }
            OF_THE_FORECAST * norm(&miss) / (OF_THE_AIM * self.may_lose(unknown))
        };
        let (miss, kept) =
            (values.iter().enumerate().map(miss).fold(0.0, worse), self.latest.len());
        self.setting
            .task
            .work
            .add(WORK_AN_ENTRY * (Basis::BATCH * values.len() * values[0].len()) as f64);
        let change =
            if kept > ORDER { 0.9 * libm::pow(miss, -1.0 / (ORDER + 1) as f64) } else { 1.0 };
        let is_kept = kept <= ORDER || miss <= MOST_MISS;
        if is_kept {
            self.course.0.push(Moment { time, order: kept.min(ORDER), amounts: Vec::new() });
            let tolerances = (0..values.len())
                .map(|unknown| OF_THE_AIM / AMPLIFICATION * self.may_lose(unknown));
            let fields = values.iter().cloned().zip(tolerances).collect();
            if self.intake.hold((std::slice::from_ref(&self.course), 0), fields) {
                self.take_in();
            }
            self.latest.drain(..kept.saturating_sub(ORDER));
            self.latest.push((time, values));
        }
        let entries: usize = self.bases.iter().flat_map(|basis| &basis.fields).map(Vec::len).sum();
        let amounts =
            self.course.0.len() * self.bases.iter().map(|basis| basis.fields.len()).sum::<usize>();
        let fits = 8.0 * (entries + amounts) as f64
            <= OF_THE_MEMORY * budget::most_bytes(self.setting.statement.budget.bytes);
        let change = change.clamp(CHANGES[0], CHANGES[1]);
        fits.then_some(Pushed { is_kept, change }).ok_or(Ending::OutOfMemory)
    }

    fn take_in(&mut self) {
        let work = self.intake.empty(&mut self.bases, std::slice::from_mut(&mut self.course));
        self.setting.task.work.add(work);
    }

    /// `nodes` are the grid's, by axis, and `radians` are each mode's from one to the next. It also returns the relative error that the storing adds.
    pub fn into_tiled(mut self, nodes: &[Vec<f64>], radians: &[Vec<f64>]) -> (Tiled, f64) {
        let Setting { statement, form, aim, slack, task, .. } = self.setting;
        let space = &form.in_time.space;
        self.take_in();
        let mut bases = Vec::new();
        for unknown in 0..self.bases.len() {
            let tolerance = OF_THE_AIM * self.may_lose(unknown);
            let amounts =
                self.course.0.iter_mut().map(|moment| &mut moment.amounts[unknown]).collect();
            bases.push(self.bases[unknown].thinned(amounts, tolerance));
            task.work.add(
                WORK_AN_ENTRY
                    * (bases[unknown].fields.len().pow(2)
                        * (self.course.0.len() + radians[0].len() / 2))
                        as f64,
            );
        }
        let room = statement.budget.effort.max(1.0) * MOST_WEIGHTS
            / bases.iter().map(|it| it.fields.len()).sum::<usize>() as f64;
        let Tiles { points, degree, loss } =
            Tiles::cheapest(nodes, (radians, &self.powers), OF_THE_AIM, room);
        let cuts = |(span, nodes): (&Interval, &Vec<f64>)| {
            let tiles = nodes.len() / points;
            Vec::from_iter(
                (1..tiles).map(|tile| span.low + span.width() * tile as f64 / tiles as f64),
            )
        };
        let planes = Vec::from_iter(space.iter().zip(nodes).map(cuts));
        let whole = |tile: &[Interval]| (vec![Patch { bounds: tile.to_vec(), material: 0 }], false);
        let layout = Layout::by(whole, Mesh::along(&planes, space), space.clone());
        let degrees = Degrees::new(space.len(), vec![degree; layout.patches().len()]);
        let maps = Vec::from_iter(
            space.iter().zip(nodes).map(|(&span, nodes)| onto_tiles(span, nodes, points, degree)),
        );
        let mut places = Vec::new();
        for patch in layout.patches() {
            let first = |axis: usize| {
                planes[axis].partition_point(|&at| at <= patch.bounds[axis].low) * (degree + 1)
            };
            let place = |index: &[usize; 3]| {
                (0..space.len())
                    .fold(0, |place, axis| place * maps[axis].columns() + first(axis) + index[axis])
            };
            places.extend(indices(space.len())[..degrees.functions_of(0).len()].iter().map(place));
        }
        let in_legendre = |field: &Vec<f64>| {
            let (root, all) = ((field.len() as f64).sqrt(), transform(field, &maps));
            task.work.add((all.len() * maps[0].rows()) as f64);
            places.iter().map(|&place| root * all[place]).collect()
        };
        let fields =
            bases.iter().map(|basis| basis.fields.par_iter().map(in_legendre).collect()).collect();
        let sizes =
            Vec::from_iter((0..self.bases.len()).map(|unknown| self.tolerance(unknown) / aim));
        let family = Family { degrees, fields, courses: vec![self.course], aim: 4.0 * aim * slack };
        let (domain, timetable) = (&statement.domain, Some(&form.in_time.timetable));
        let separated = separated(
            domain,
            timetable,
            (&family, &family.courses),
            &sizes,
            &Instances::new(domain, &[], &[]),
        );
        let bare = Tiled {
            elements: Elements::Fourier,
            ..assemble(statement, vec![(&layout, Vec::new())], &[])
        };
        (
            bare.with_time_inserted(domain).with_separated(separated, domain),
            aim * slack * loss.max(OF_THE_AIM),
        )
    }
}
