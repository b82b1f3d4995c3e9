//! Explicit steps for equations of the first order, whose shocks go at the speed that their conservation gives.
//!
//! Each cell's ends are reconstructed by WENO-Z (Borges and others), the faces take Lax and Friedrichs's flux along the way
//! between their two sides, and the steps are Shu and Osher's of the third order.

use hcpinn_algebra::{Matrix, add_scaled, all_eigenvalues, vectorised};
use hcpinn_core::Op;
use hcpinn_problem::expr::{Interval, Program};

use rayon::prelude::*;

use super::band::Band;
use super::history::History;
use super::paths::Paths;
use super::{Setting, spaced};
use crate::grid::columns::{Columns, add_products, applied, each_zipped, solved, zipped};
use crate::refinement::Gridded;
use crate::statement::{Entry, FIRST_VALUE, Inputs};
use crate::weights::{add_weights, worse};
use crate::work::Ending;

const COURANT: f64 = 0.8;
/// The first grid has so many cells, that many in its narrowest box, and at most that many.
const FIRST_CELLS: [f64; 3] = [64.0, 4.0, 2048.0];
/// So many points give a cell its initial mean.
const SAMPLES: usize = 16;
const GHOSTS: usize = 3;
/// The unknowns follow from what a cell has stored to this share of the aim, in so many tries.
const OF_THE_AIM: f64 = 1e-2;
const MOST_ITERATIONS: usize = 12;
/// The ends are checked after so many steps. A wave enters there if it has this share of the highest speed.
const CHECKED_EVERY: usize = 16;
const ENTERING: f64 = 0.02;
const WORK_A_CELL: f64 = 400.0;
const CELLS_OF_A_THREAD: usize = 1000;

struct Cells<'a> {
    setting: Setting<'a>,
    /// C, A and r.
    programs: [&'a Program; 3],
    paths: Paths<'a>,
    faces: Vec<f64>,
    middles: Vec<f64>,
    sizes: Vec<f64>,
    /// A sharp reconstruction can keep a shock that the entropy forbids, where one unknown's flux is not convex.
    is_cautious: bool,
}

/// On a grid that is twice as fine as one with some faces, or else on a first one.
pub fn solve(setting: Setting, programs: [&Program; 3], coarser: Option<&[f64]>) -> Gridded {
    let in_time = &setting.form.in_time;
    let first =
        (FIRST_CELLS[1] / in_time.finest_share(0)).clamp(FIRST_CELLS[0], FIRST_CELLS[2]) as usize;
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
        paths: Paths::new(setting, programs[..2].to_vec(), count),
        faces: spaced([(whole, count)].into_iter()),
        middles: middles(count),
        is_cautious: false,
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
                    self.is_cautious |= self.has_an_inflection(time, &padded);
                }
                for (unknown, (size, values)) in self.sizes.iter_mut().zip(&now).enumerate() {
                    *size = size.max(self.setting.size(unknown, values));
                }
                let (first, speed) = self.gains(time + timetable.slack, &now, None);
                // With nothing moving yet, the data still need steps that shrink with the cells.
                let longest =
                    timetable.longest_step(time) * FIRST_CELLS[0] / self.middles.len() as f64 / 4.0;
                let length = (COURANT * (self.faces[1] - self.faces[0]) / speed)
                    .min(longest)
                    .min(stop - time);
                let is_sound = length > timetable.slack.min((stop - time) / 2.0)
                    && (steps % CHECKED_EVERY > 0 || self.has_its_conditions(time, &now, speed));
                is_sound.then_some(()).ok_or(Ending::Stalled)?;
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
        let ([stored, carried, sources], count) = (self.programs, self.middles.len());
        let of_unknown = |(padded, size): (&Vec<f64>, &f64)| {
            // An unknown that starts from zero has no size yet.
            let size = size.max(1e-3 * Interval::of(padded.iter().copied()).width());
            reconstructed(padded, size, self.is_cautious).into()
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
            for (face, way) in [(0, 1.0), (1, -1.0)] {
                add_scaled(gains, rate / 2.0, &flux_jumps[unknown][face..count + face]);
                add_scaled(
                    gains,
                    way * speed * rate / 2.0,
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
                solved(&self.paths.mean(self.programs[0], inputs, &moved), gained.clone());
            let before = std::mem::replace(
                &mut moved,
                each_zipped(cells, &changes, |value, change| value + change),
            );
            if !holds_an_unknown(&self.programs[..1], cells.len())
                || self.is_negligible(&each_zipped(&moved, &before, |a, b| a - b))
            {
                break;
            }
        }
        moved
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
        let [capacities, slopes] =
            [0, 1].map(|program| self.setting.run(self.programs[program], inputs));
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
            let [capacities, slopes] =
                [0, 1].map(|program| self.setting.run(self.programs[program], inputs));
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

fn holds_an_unknown(programs: &[&Program], unknowns: usize) -> bool {
    let is_a_value = |op: &Op<f64>| matches!(*op, Op::Input(input) if (FIRST_VALUE..FIRST_VALUE + unknowns).contains(&(input as usize)));
    programs.iter().flat_map(|program| &program.ops).any(is_a_value)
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

/// The values on the low side of each face, and on the high side.
fn reconstructed(padded: &[f64], size: f64, is_cautious: bool) -> [Vec<f64>; 2] {
    let count = padded.len() + 1 - 2 * GHOSTS;
    let [mut left, mut right] = [vec![0.0; count], vec![0.0; count]];
    let (cells, unit) = ([0, 1, 2, 3, 4, 5].map(|first| &padded[first..first + count]), 1.0 / size);
    vectorised(
        #[inline(always)]
        || {
            for (face, (left, right)) in left.iter_mut().zip(&mut right).enumerate() {
                let rise = |cell: usize| (cells[cell + 1][face] - cells[cell][face]) * unit;
                let [a, b, c, d, e] = [rise(0), rise(1), rise(2), rise(3), rise(4)];
                let rises = if is_cautious {
                    [minmod(b, c), minmod(d, c)]
                } else {
                    [weno([a, b, c, d]), weno([e, d, c, b])]
                };
                (*left, *right) =
                    (cells[2][face] + size * rises[0], cells[3][face] - size * rises[1]);
            }
        },
    );
    [left, right]
}

/// From a cell's mean to its face, given the rises into that cell and across that face.
#[inline(always)]
fn minmod(into: f64, across: f64) -> f64 {
    (into.min(across).max(0.0) + into.max(across).min(0.0)) / 2.0
}

/// The same, given one more rise on either side.
#[inline(always)]
fn weno([a, b, c, d]: [f64; 4]) -> f64 {
    const LEVEL: f64 = 1e-24;
    let roughness = |bend: f64, slope: f64| 13.0 / 12.0 * bend * bend + slope * slope / 4.0;
    let [far, middle, near] =
        [roughness(b - a, 3.0 * b - a), roughness(c - b, b + c), roughness(d - c, 3.0 * c - d)];
    let weight =
        |share: f64, roughness: f64| share * (1.0 + (far - near).abs() / (roughness + LEVEL));
    let [first, second, third] = [weight(0.1, far), weight(0.6, middle), weight(0.3, near)];
    (first * (5.0 * b - 2.0 * a) + second * (b + 2.0 * c) + third * (4.0 * c - d))
        / (6.0 * (first + second + third))
}
