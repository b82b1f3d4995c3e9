//! Explicit steps for equations of the first order, whose shocks go at the speed that their conservation gives.
//!
//! Each cell's ends are reconstructed by WENO-Z (Borges and others), the faces take Lax and Friedrichs's flux along the straight path
//! between their two sides, and the steps are Shu and Osher's of the third order.

use hcpinn_algebra::{Matrix, add_scaled, all_eigenvalues};
use hcpinn_core::Op;
use hcpinn_problem::expr::{Interval, Program};
use rayon::prelude::*;

use super::band::Band;
use super::history::History;
use super::paths::Paths;
use super::reconstruction::{GHOSTS, reconstructed};
use super::{Setting, spaced};
use crate::grid::columns::{Columns, add_products, applied, each_zipped, solved, zipped};
use crate::refinement::Gridded;
use crate::statement::{Entry, FIRST_VALUE, Inputs};
use crate::weights::{add_weights, worse};
use crate::work::Ending;

const COURANT: f64 = 0.8;
/// The first grid has so many cells, that many in its narrowest box, and at most that many.
const LEAST_FIRST_CELLS: f64 = 64.0;
const IN_THE_NARROWEST: f64 = 4.0;
const MOST_FIRST_CELLS: f64 = 2048.0;
/// So many points give a cell its initial mean.
const SAMPLES: usize = 16;

/// The unknowns follow from what a cell has stored to this share of the aim, in so many tries.
const OF_THE_AIM: f64 = 1e-2;
const MOST_ITERATIONS: usize = 12;
/// The ends are checked after so many steps. A wave enters there if it has this share of the highest speed.
const CHECKED_EVERY: usize = 16;
const ENTERING: f64 = 0.02;
const WORK_A_CELL: f64 = 400.0;
const CELLS_OF_A_THREAD: usize = 1000;

/// C, A and r in C·u_t + A·u_x + r = 0.
#[derive(Clone, Copy)]
pub struct Programs<'a> {
    pub stored: &'a Program,
    pub carried: &'a Program,
    pub sources: &'a Program,
}

struct Cells<'a> {
    setting: Setting<'a>,
    programs: Programs<'a>,
    paths: Paths<'a>,
    faces: Vec<f64>,
    middles: Vec<f64>,
    sizes: Vec<f64>,
    /// A sharp reconstruction can keep a shock that the entropy forbids, where one unknown's flux is not convex.
    uses_minmod: bool,
}

/// On a grid that is twice as fine as one with some faces, or else on a first one.
pub fn solve(setting: Setting, programs: Programs, coarser: Option<&[f64]>) -> Gridded {
    let in_time = &setting.form.in_time;
    let first = (IN_THE_NARROWEST / in_time.finest_share(0))
        .clamp(LEAST_FIRST_CELLS, MOST_FIRST_CELLS) as usize;
    let (whole, count) = (in_time.space[0], coarser.map_or(first, |faces| 2 * (faces.len() - 1)));
    let middles = |count: usize| {
        let faces = spaced([(whole, count)].into_iter());
        zipped(&faces, &faces[1..], |low, high| (low + high) / 2.0)
    };
    let mean = |values: &Vec<f64>| {
        values.chunks(SAMPLES).map(|it| it.iter().sum::<f64>() / SAMPLES as f64).collect()
    };
    let start: Columns = setting.start(&middles(SAMPLES * count))[0].iter().map(mean).collect();
    let mut cells = Cells {
        setting,
        programs,
        paths: Paths::new(setting, vec![programs.stored, programs.carried], count),
        faces: spaced([(whole, count)].into_iter()),
        middles: middles(count),
        uses_minmod: false,
        sizes: start.iter().enumerate().map(|(unknown, it)| setting.size(unknown, it)).collect(),
    };
    let places = [&[whole.low], &cells.middles[..], &[whole.high]].concat();
    let mut history =
        History::new(setting, places, cells.with_ends(in_time.timetable.span.low, &start));
    let ending = cells.march(start, &mut history);
    history.finish(cells.faces, ending)
}

impl Cells<'_> {
    fn march(&mut self, mut now: Columns, history: &mut History) -> Result<(), Ending> {
        let timetable = &self.setting.form.in_time.timetable;
        let (mut time, mut steps) = (timetable.span.low, 0);
        for &stop in &timetable.stops {
            while time < stop {
                self.setting.task.check()?;
                if steps % CHECKED_EVERY == 0 {
                    let padded = self.padded(time + timetable.slack, &now);
                    self.paths.cover(&padded);
                    self.uses_minmod |= self.has_an_inflection(time, &padded);
                }
                for (unknown, (size, values)) in self.sizes.iter_mut().zip(&now).enumerate() {
                    *size = size.max(self.setting.size(unknown, values));
                }
                let (first, speed) = self.gains(time + timetable.slack, &now, None);
                // With nothing moving yet, the data still need steps that shrink with the cells.
                let longest = timetable.longest_step(time) * LEAST_FIRST_CELLS
                    / self.middles.len() as f64
                    / 4.0;
                let length = (COURANT * (self.faces[1] - self.faces[0]) / speed)
                    .min(longest)
                    .min(stop - time);
                let is_sound = length > timetable.slack.min((stop - time) / 2.0)
                    && (steps % CHECKED_EVERY > 0 || self.has_its_conditions(time, &now, speed));
                if !is_sound {
                    return Err(Ending::Stalled);
                }
                let end = if length == stop - time { stop } else { time + length };
                let (late, halfway) = (end - timetable.slack, time + length / 2.0);
                let after = |stages: &[(f64, &Columns)]| {
                    let mut gained = vec![vec![0.0; self.middles.len()]; now.len()];
                    stages
                        .iter()
                        .for_each(|(share, gains)| add_weights(&mut gained, share * length, gains));
                    self.advanced(halfway, &now, gained)
                };
                let second = self.gains(late, &after(&[(1.0, &first)]), Some(speed)).0;
                let third =
                    self.gains(halfway, &after(&[(0.25, &first), (0.25, &second)]), Some(speed)).0;
                now = after(&[(1.0 / 6.0, &first), (1.0 / 6.0, &second), (2.0 / 3.0, &third)]);
                (time, steps) = (end, steps + 1);
                history.push(time, 1, self.with_ends(late, &now))?;
            }
        }
        Ok(())
    }

    /// The state beyond an end: the last cell's, with what the conditions set.
    fn beyond(&self, end: usize, time: f64, cells: &[Vec<f64>]) -> Columns {
        let (rows, last) = (&self.setting.form.held[end], self.middles.len() - 1);
        let mut state = Vec::from_iter(cells.iter().map(|it| vec![it[end * last]]));
        for _ in (0..MOST_ITERATIONS).take_while(|_| !rows.entries.is_empty()) {
            let mut band = Band::new(state.len(), state.len() - 1);
            let is_free =
                |&unknown: &usize| rows.entries.iter().all(|entry| entry.row.1 != unknown);
            (0..state.len()).filter(is_free).for_each(|unknown| band.add(unknown, unknown, 1.0));
            let ramps = &Vec::from_iter(self.sizes.iter().map(|size| self.setting.aim * size));
            let places = &[self.faces[end * (last + 1)]];
            let inputs = Inputs {
                places,
                time,
                gains: [1.0, 0.0, 0.0],
                values: &state,
                ramps,
                ..Inputs::default()
            };
            for (&Entry { row, column }, found) in
                rows.entries.iter().zip(self.setting.run(&rows.program, inputs))
            {
                match column {
                    Some(column) => band.add(row.1, column.1, found[0]),
                    None => band.right[row.1] = found[0],
                }
            }
            let change = Vec::from_iter(band.solved().into_iter().map(|change| vec![change]));
            add_weights(&mut state, -1.0, &change);
            if self.is_negligible(&change) {
                break;
            }
        }
        state
    }

    fn is_negligible(&self, change: &[Vec<f64>]) -> bool {
        let is_small = |(change, size): (&Vec<f64>, &f64)| {
            change.iter().all(|it| it.abs() <= OF_THE_AIM * self.setting.aim * size)
        };
        change.iter().zip(&self.sizes).all(is_small)
    }

    /// With the cells beyond each end.
    fn padded(&self, time: f64, cells: &[Vec<f64>]) -> Columns {
        if self.setting.form.is_periodic {
            return cells
                .iter()
                .map(|it| [&it[it.len() - GHOSTS..], it, &it[..GHOSTS]].concat())
                .collect();
        }
        let [low, high] = [0, 1].map(|end| self.beyond(end, time, cells));
        (0..cells.len())
            .map(|it| [&low[it].repeat(GHOSTS)[..], &cells[it], &high[it].repeat(GHOSTS)].concat())
            .collect()
    }

    /// With a value at each end of the line.
    fn with_ends(&self, time: f64, cells: &[Vec<f64>]) -> Columns {
        let mut all = self.padded(time, cells);
        for values in &mut all {
            *values = values[GHOSTS - 1..=values.len() - GHOSTS].to_vec();
            let last = values.len() - 1;
            if self.setting.form.is_periodic {
                [values[0], values[last]] = [(values[0] + values[last]) / 2.0; 2];
            }
        }
        all
    }

    /// How fast what each cell stores grows, and the highest speed.
    fn gains(&self, time: f64, cells: &[Vec<f64>], speed: Option<f64>) -> (Columns, f64) {
        let (Programs { stored, carried, sources }, count) = (self.programs, self.middles.len());
        let of_unknown = |(padded, size): (&Vec<f64>, &f64)| {
            // An unknown that starts from zero has no size yet.
            let size = size.max(1e-3 * Interval::of(padded.iter().copied()).width());
            reconstructed(padded, size, self.uses_minmod).into()
        };
        let (padded, least) =
            (self.padded(time, cells), if count < CELLS_OF_A_THREAD { cells.len() } else { 1 });
        let (left, right): (Columns, Columns) =
            padded.par_iter().zip(&self.sizes).with_min_len(least).map(of_unknown).unzip();
        let across_the_faces = || {
            let at_faces = Inputs { places: &self.faces, time, values: &left, ..Inputs::default() };
            let [capacities, slopes] =
                [stored, carried].map(|program| self.paths.mean(program, at_faces, &right));
            let speed = speed.unwrap_or_else(|| highest_speed(&capacities, &slopes, cells.len()));
            let jumps = each_zipped(&right, &left, |right, left| right - left);
            ([&capacities, &slopes].map(|matrix| applied(matrix, &jumps)), speed)
        };
        let in_cells = Inputs { places: &self.middles, time, ..Inputs::default() };
        let across_the_cells = || {
            let lows = Vec::from_iter(right.iter().map(|it| it[..count].to_vec()));
            let highs = Vec::from_iter(left.iter().map(|it| it[1..].to_vec()));
            let slopes = self.paths.mean(carried, Inputs { values: &lows, ..in_cells }, &highs);
            applied(&slopes, &each_zipped(&highs, &lows, |high, low| high - low))
        };
        let (([stored_jumps, flux_jumps], speed), within) = match count < CELLS_OF_A_THREAD {
            true => (across_the_faces(), across_the_cells()),
            false => rayon::join(across_the_faces, across_the_cells),
        };
        let mut gains = self.setting.run(sources, Inputs { values: cells, ..in_cells });
        let rate = -1.0 / (self.faces[1] - self.faces[0]);
        for (unknown, gains) in gains.iter_mut().enumerate() {
            gains.iter_mut().for_each(|gain| *gain = -*gain);
            add_scaled(gains, rate, &within[unknown]);
            for (face, sign) in [(0, 1.0), (1, -1.0)] {
                add_scaled(gains, rate / 2.0, &flux_jumps[unknown][face..count + face]);
                add_scaled(
                    gains,
                    sign * speed * rate / 2.0,
                    &stored_jumps[unknown][face..count + face],
                );
            }
        }
        self.setting.task.work.add(WORK_A_CELL * (count * cells.len()) as f64);
        (gains, speed)
    }

    /// The unknowns in cells that have stored so much more.
    fn advanced(&self, time: f64, cells: &[Vec<f64>], gained: Columns) -> Columns {
        let inputs = Inputs { places: &self.middles, time, values: cells, ..Inputs::default() };
        let mut moved = cells.to_vec();
        for _ in 0..MOST_ITERATIONS {
            let changes =
                solved(&self.paths.mean(self.programs.stored, inputs, &moved), gained.clone());
            let before = std::mem::replace(
                &mut moved,
                each_zipped(cells, &changes, |value, change| value + change),
            );
            if !holds_an_unknown(self.programs.stored, cells.len())
                || self.is_negligible(&each_zipped(&moved, &before, |a, b| a - b))
            {
                break;
            }
        }
        moved
    }

    /// C and A.
    fn matrices(&self, inputs: Inputs) -> [Columns; 2] {
        [self.programs.stored, self.programs.carried]
            .map(|program| self.setting.run(program, inputs))
    }

    /// Whether one unknown's speed both rises and falls with it, among some values.
    fn has_an_inflection(&self, time: f64, values: &[Vec<f64>]) -> bool {
        let [values] = values else { return false };
        let (places, span) =
            (&[self.middles[self.middles.len() / 2]], Interval::of(values.iter().copied()));
        let inputs = Inputs {
            places,
            time,
            values: &[spaced([(span, 4 * SAMPLES)].into_iter())],
            ..Inputs::default()
        };
        let [capacities, slopes] = self.matrices(inputs);
        let speeds = solved(&capacities, slopes).swap_remove(0);
        let (rises, rounding) = (
            Interval::of(zipped(&speeds[1..], &speeds, |a, b| a - b)),
            1e-9 * Interval::of(speeds).magnitude(),
        );
        rises.low < -rounding && rises.high > rounding
    }

    /// Whether each end has a condition for each wave that enters by it.
    fn has_its_conditions(&self, time: f64, cells: &[Vec<f64>], speed: f64) -> bool {
        let (form, size) = (self.setting.form, cells.len());
        let is_met = |end: usize| {
            let places = &[self.faces[end * self.middles.len()]];
            let inputs = Inputs {
                places,
                time,
                values: &self.beyond(end, time, cells),
                ..Inputs::default()
            };
            let [capacities, slopes] = self.matrices(inputs);
            let speeds = speeds(&capacities, &slopes, size);
            let waves =
                all_eigenvalues(&Matrix::from_fn(size, size, |row, column| speeds[column][row][0]));
            let entering =
                waves.iter().filter(|wave| [1.0, -1.0][end] * wave[0] > ENTERING * speed);
            entering.count()
                <= form.held[end].entries.iter().filter(|entry| entry.column.is_none()).count()
        };
        form.is_periodic || (0..2).all(is_met)
    }
}

fn holds_an_unknown(program: &Program, unknowns: usize) -> bool {
    let is_a_value = |op: &Op<f64>| matches!(*op, Op::Input(input) if (FIRST_VALUE..FIRST_VALUE + unknowns).contains(&(input as usize)));
    program.ops.iter().any(is_a_value)
}

/// C⁻¹·A at each point, column by column.
fn speeds(capacities: &[Vec<f64>], slopes: &[Vec<f64>], size: usize) -> Vec<Columns> {
    (0..size)
        .map(|column| solved(capacities, slopes[column..].iter().step_by(size).cloned().collect()))
        .collect()
}

/// A bound that no choice of units changes: the fourth root of the sum of the speeds' fourth powers, which is a trace.
fn highest_speed(capacities: &[Vec<f64>], slopes: &[Vec<f64>], size: usize) -> f64 {
    let columns = speeds(capacities, slopes, size);
    let by_row =
        Vec::from_iter((0..size * size).map(|entry| columns[entry % size][entry / size].clone()));
    let squares = Vec::from_iter(columns.iter().map(|column| applied(&by_row, column)));
    let mut traces = vec![0.0; slopes[0].len()];
    for (a, b) in (0..size).flat_map(|a| (0..size).map(move |b| (a, b))) {
        add_products(&mut traces, 1.0, &squares[a][b], &squares[b][a]);
    }
    worse(0.0, Interval::of(traces).magnitude()).sqrt().sqrt()
}
