//! Fourier modes with exponential steps in time, for a smooth evolution on a periodic box.

mod exponential;
mod modes;
mod record;
mod tiles;
mod transform;

use hcpinn_algebra::norm;
use hcpinn_problem::expr::Program;

use super::Scheme;
use super::columns::run;
use crate::policy::grids::{self, OF_FOURIER, Pace};
use crate::policy::passes::CONVERGED;
use crate::refinement::{Gridded, Level, Pass, Task};
use crate::statement::{InTime, SpectralForm, Statement};
use crate::weights::worse;
use crate::work::{Ending, Progress, Work};
use exponential::Exponential;
use modes::{BETWEEN, Modes, Spectrum};
use record::{Pushed, Record};

/// The first level's aim, the last's, and the factors between which it falls from one to the next.
const AIMS: [f64; 2] = [1e-3, 2e-14];
const FALLS: [f64; 2] = [10.0, 100.0];
/// A larger difference says nothing of how errors grow. Of those that have, the storing may lose one over that.
const TELLING: f64 = 0.05;
const SHARE_OF_STORING: f64 = 3.0;
/// A difference that keeps this share of the one before has stalled, if it is above that.
const STALLED: f64 = 0.5;
const ABOVE_ROUNDING: f64 = 1e-9;
/// The first grid is moved by this share of its spacing, and each later one by the golden section more, so that none is like the last.
const FIRST_SHIFT: f64 = 0.1;
/// Along each axis: at least, and at most by the number of those.
const LEAST_POINTS: usize = 16;
const MOST_POINTS: [usize; 3] = [1024, 384, 96];
/// The grid's shortest waves may hold so many times the aim.
const TAIL: f64 = 10.0;
/// Step lengths are the span of time over powers of √2: at first this one, and at most that. So many keep their coefficients.
const LEVELS: [i32; 2] = [30, 80];
const KEPT: usize = 3;
/// The first moments are joined by straight lines. A wave's are at this level, so that those show its initial rate too.
const FIRST_LEVEL_OF_A_WAVE: i32 = 52;
/// The longest step that serves is thought to have at most this share of the tolerance.
const SAFETY: f64 = 0.7;
/// A start is smooth if its shortest waves on the finest grid hold under this share of it.
const SMOOTH: f64 = 1e-13;
/// The data are searched for short waves at so many times, with this value for each term.
const LOOKS: usize = 8;
const ANY_VALUE: f64 = 0.7;

pub struct Fourier<'a> {
    pub statement: &'a Statement,
    pub form: &'a SpectralForm,
}

/// One solve, on one grid.
#[derive(Clone, Copy)]
struct Setting<'a> {
    statement: &'a Statement,
    form: &'a SpectralForm,
    task: Task<'a>,
    aim: f64,
    /// The storing may lose this many times the aim.
    slack: f64,
    coarser: Option<&'a Level>,
}

/// Why the steps did not reach the end of time.
enum Stop {
    /// The grid is too coarse along these axes.
    Unresolved(Vec<bool>),
    Ended(Ending),
}

/// The next of 16, 24, 32, 48 and so on.
fn more_than(count: usize) -> usize {
    if count.is_power_of_two() { count / 2 * 3 } else { count / 3 * 4 }
}

impl Fourier<'_> {
    /// So many points along each axis, moved by a share of their spacing. A wave that one grid takes for another then differs between two.
    fn nodes(&self, counts: &[usize], shift: f64) -> Vec<Vec<f64>> {
        let each = self.form.in_time.space.iter().zip(counts);
        each.map(|(span, &count)| {
            (0..count)
                .map(|node| span.low + span.width() * (node as f64 + shift) / count as f64)
                .collect()
        })
        .collect()
    }

    /// Whether the initial values on a line have no kink, not even across the period. Tiles reach many more digits of one that has.
    pub fn has_a_smooth_start(&self) -> bool {
        let work = &Work::default();
        let modes = Modes::new(self.form, &self.nodes(&MOST_POINTS[..1], 0.0), work);
        let start = modes.amplitudes(&run(&self.form.in_time.start, &[&modes.points[0]], work));
        start
            .chunks(modes.count())
            .all(|it| modes.tails(it)[0].sqrt() <= SMOOTH * norm(it.as_flattened()))
    }
}

impl Scheme for Fourier<'_> {
    const PACE: Pace = OF_FOURIER;

    fn in_time(&self) -> &InTime {
        &self.form.in_time
    }

    fn finer(&self, task: Task, coarser: Option<&Level>) -> Gridded {
        let (&Self { statement, form }, in_time) = (self, &self.form.in_time);
        // How much the equation has amplified the errors of the level before the last.
        let amplification = coarser
            .filter(|level| level.difference < TELLING)
            .map(|level| level.difference / level.coarser_aim);
        let aim = coarser.map_or(AIMS[0], |level| {
            let wanted =
                amplification.map_or(1.0, |it| task.tolerance.min(CONVERGED) / it.max(1.0));
            grids::next_aim(level.solved.aim, wanted, FALLS)
        });
        let slack = amplification.map_or(1.0, |it| (it / SHARE_OF_STORING).clamp(1.0, FALLS[0]));
        let first = |axis: usize| {
            let counts = std::iter::successors(Some(LEAST_POINTS), |&count| Some(more_than(count)));
            counts
                .take_while(|&count| count <= MOST_POINTS[in_time.space.len() - 1])
                .find(|&count| count as f64 * in_time.finest_share(axis) >= 8.0)
        };
        // Where the last two differ altogether, or shorter steps have not brought them nearer, the grid takes short waves for long ones.
        let again = |level: &Level, axis: usize| {
            let count = level.solved.nodes[axis].len();
            let has_stalled =
                level.difference > (STALLED * level.coarser_difference).max(ABOVE_ROUNDING);
            if (level.difference > 0.1 || has_stalled) && level.difference.is_finite() {
                more_than(count)
            } else {
                count
            }
        };
        let count = |axis| {
            coarser.map(|level| again(level, axis)).or_else(|| first(axis)).unwrap_or(usize::MAX)
        };
        let mut counts = Vec::from_iter((0..in_time.space.len()).map(count));
        let shift = coarser.map_or(FIRST_SHIFT, |level| {
            let (nodes, span) = (&level.solved.nodes[0], in_time.space[0]);
            ((nodes[0] - span.low) / span.width() * nodes.len() as f64 + BETWEEN).fract()
        });
        let setting = Setting { statement, form, task, aim, slack, coarser };
        loop {
            let fits = counts.iter().all(|&count| count <= MOST_POINTS[counts.len() - 1])
                && aim * FALLS[0] > AIMS[1];
            let nodes = self.nodes(
                &if fits { counts.clone() } else { vec![LEAST_POINTS; counts.len()] },
                shift,
            );
            let mut march = March::new(setting, &nodes);
            let ending = match march.start().and_then(|()| {
                if fits { march.run() } else { Err(Stop::Ended(Ending::OutOfMemory)) }
            }) {
                Err(Stop::Unresolved(axes)) if fits => {
                    counts
                        .iter_mut()
                        .zip(axes)
                        .filter(|it| it.1)
                        .for_each(|(count, _)| *count = more_than(*count));
                    continue;
                }
                Err(Stop::Ended(ending)) => Some(ending),
                found => found.err().map(|_| Ending::OutOfMemory),
            };
            let March { record, modes, time, .. } = march;
            let (spans, ended) = (record.spans.clone(), ending.map(|ending| (time, ending)));
            let (tiled, loss) = record.into_tiled(&nodes, &modes.radians());
            return Gridded { tiled, nodes, aim, least_error: aim.max(loss), spans, ended };
        }
    }

    /// Tiles can be small just where a layer is.
    fn gives_way(&self, latest: &Pass) -> bool {
        let is_full =
            |level: &std::sync::Arc<Level>| level.solved.points() >= MOST_POINTS[0] * 3 / 4;
        let is_beyond_the_grid = self.form.in_time.space.len() == 1
            && (latest.solution.ending == Ending::OutOfMemory
                || latest.solution.levels.last().is_some_and(is_full));
        latest.error() > if is_beyond_the_grid { 1e-10 } else { CONVERGED }
    }
}

struct March<'a> {
    setting: Setting<'a>,
    modes: Modes<'a>,
    record: Record<'a>,
    time: f64,
    amplitudes: Spectrum,
    /// By axis, the mean square over time of the shortest waves, beside what those may hold.
    tails: Vec<f64>,
}

impl<'a> March<'a> {
    fn new(setting: Setting<'a>, nodes: &[Vec<f64>]) -> Self {
        Self {
            setting,
            modes: Modes::new(setting.form, nodes, setting.task.work),
            record: Record::new(setting),
            time: setting.form.in_time.timetable.span.low,
            amplitudes: Vec::new(),
            tails: vec![0.0; nodes.len()],
        }
    }

    fn start(&mut self) -> Result<(), Stop> {
        let Setting { form, task, .. } = self.setting;
        let mut values = run(
            &form.in_time.start,
            &Vec::from_iter(self.modes.points.iter().map(Vec::as_slice)),
            task.work,
        );
        values.truncate(form.linear.len());
        self.amplitudes = self.modes.amplitudes(&values);
        // A run that failed still leaves a model that opens.
        values
            .iter_mut()
            .flatten()
            .filter(|value| !value.is_finite())
            .for_each(|value| *value = 0.0);
        self.record.push(self.time, values).map(drop).map_err(Stop::Ended)
    }

    /// The data may hold a wave so short that the grid takes it for a long one.
    fn check_the_data(&self) -> Result<(), Stop> {
        let Setting { form, task, aim, .. } = self.setting;
        let at = |program: &Program, others: Vec<f64>| {
            self.modes.aliased_axes(aim, |points| {
                let inputs = points.iter().map(Vec::as_slice).chain(others.chunks(1));
                run(program, &Vec::from_iter(inputs), task.work)
            })
        };
        let times = form.in_time.timetable.telling_times();
        let looks = if self.modes.has_data_in_time() { LOOKS } else { 1 };
        let mut axes = at(&form.in_time.start, Vec::new());
        for &time in times.iter().step_by(times.len().div_ceil(looks)) {
            let found = at(&form.rest, [vec![time], vec![ANY_VALUE; form.terms.len()]].concat());
            axes.iter_mut().zip(found).for_each(|(is_aliased, found)| *is_aliased |= found);
        }
        if axes.contains(&true) { Err(Stop::Unresolved(axes)) } else { Ok(()) }
    }

    fn run(&mut self) -> Result<(), Stop> {
        let (task, timetable) = (self.setting.task, &self.setting.form.in_time.timetable);
        self.check_the_data()?;
        let (linear, span) = (self.modes.linear_rates(), timetable.span.width());
        let length_of = |level: i32| span * libm::exp2(-f64::from(level) / 2.0);
        let first = if self.setting.form.in_time.rates.0.is_empty() {
            LEVELS[0]
        } else {
            FIRST_LEVEL_OF_A_WAVE
        };
        let mut kept = Vec::<Exponential>::new();
        for &stop in &timetable.stops {
            let mut rates = self.modes.other_rates(self.time + timetable.slack, &self.amplitudes);
            let (mut level, mut recorded, mut distance) =
                (first, self.time, length_of(first).min(timetable.longest_step(self.time)));
            let mut as_recorded = [self.amplitudes.clone(), rates.clone()];
            self.record.start_afresh();
            while self.time < stop {
                task.check().map_err(Stop::Ended)?;
                while length_of(level) > 1.01 * distance.min(timetable.longest_step(self.time))
                    && level <= LEVELS[1]
                {
                    level += 1;
                }
                (level <= LEVELS[1]).then_some(()).ok_or(Stop::Ended(Ending::Stalled))?;
                // Two equal steps reach a stop, so that no moment lies just before it.
                let left = stop - self.time;
                let length = if left < 2.0 * length_of(level) {
                    left / (left / length_of(level) - 0.01).ceil().max(1.0)
                } else {
                    length_of(level)
                };
                let found =
                    kept.iter().position(|it| it.length == length).map(|it| kept.remove(it));
                let exponential =
                    found.unwrap_or_else(|| Exponential::new(&linear, length, task.work));
                let end = if length == left { stop } else { self.time + length };
                let times = [
                    self.time + timetable.slack,
                    self.time + length / 2.0,
                    end.min(stop - timetable.slack),
                ];
                let stepped =
                    exponential.step(&self.modes, times, [&self.amplitudes, &rates], task.work);
                kept.push(exponential);
                kept.drain(..kept.len().saturating_sub(KEPT));
                let each = stepped.error.chunks(self.modes.count()).enumerate();
                let error = each
                    .map(|(unknown, it)| norm(it.as_flattened()) / self.record.tolerance(unknown))
                    .fold(0.0, worse);
                // A level more quarters the error.
                level += ((libm::log2(error / SAFETY) / 2.0).ceil().clamp(-1.0, 4.0)) as i32;
                if error > 1.0 {
                    continue;
                }
                (self.time, self.amplitudes, rates) = (end, stepped.amplitudes, stepped.rates);
                let is_due = end + length_of(level) > recorded + 1.01 * distance
                    && stop - end > distance / 3.0;
                if is_due || end == stop {
                    let values = self.modes.values(&self.amplitudes);
                    let Pushed { is_kept, change } =
                        self.record.push(end, values).map_err(Stop::Ended)?;
                    if !is_kept {
                        distance = change * distance.min(end - recorded);
                        (self.time, [self.amplitudes, rates]) = (recorded, as_recorded.clone());
                        continue;
                    }
                    self.check_the_grid((end - recorded) / span)?;
                    distance = (change * distance.min(2.0 * (end - recorded)))
                        .min(timetable.longest_step(end));
                    (recorded, as_recorded) = (end, [self.amplitudes.clone(), rates.clone()]);
                    let time = Some((end, (end - timetable.span.low) / span));
                    task.watcher.progress(Progress { tiles: 1, tolerance: task.tolerance, time });
                }
            }
        }
        Ok(())
    }

    /// The latest amplitudes stand for this share of the time.
    fn check_the_grid(&mut self, share: f64) -> Result<(), Stop> {
        for (unknown, amplitudes) in self.amplitudes.chunks(self.modes.count()).enumerate() {
            let (unit, powers) = (self.record.may_lose(unknown), &mut self.record.powers);
            powers.resize(amplitudes.len(), 0.0);
            let is_stored = unknown < self.setting.statement.unknowns;
            for (power, [real, imaginary]) in
                powers.iter_mut().zip(amplitudes).filter(|_| is_stored)
            {
                *power += share * (real * real + imaginary * imaginary) / (unit * unit);
            }
            let most = TAIL * self.record.tolerance(unknown);
            hcpinn_algebra::add_scaled(
                &mut self.tails,
                share / (most * most),
                &self.modes.tails(amplitudes),
            );
        }
        match self.tails.iter().any(|&tail| tail > 1.0) {
            true => Err(Stop::Unresolved(self.tails.iter().map(|&tail| tail > 0.01).collect())),
            false => Ok(()),
        }
    }
}
