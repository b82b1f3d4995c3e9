//! Turns the steps on a line into tiles as they come, a slab of time at once. The tiles close in on each front.

use hcpinn_algebra::{gauss, root_mean_square};
use hcpinn_model::tiled::{Elements, Patch, Tiled};
use hcpinn_problem::expr::Interval;

use super::Setting;
use crate::geometry::{Layout, Mesh, halves_of, share};
use crate::grid::columns::Columns;
use crate::interpolation::{Line, transform};
use crate::policy::bdf::HIGHEST_ORDER;
use crate::policy::budget;
use crate::policy::grids::ROUNDING;
use crate::refinement::{Course, Gridded, Moment, assemble};
use crate::weights::Weights;
use crate::work::{Ending, Progress};

/// It is the steps' highest order, so that a tile holds any one step.
const DEGREE: usize = HIGHEST_ORDER;
/// A slab has so many steps, or fewer if those would have more than that many values.
const STEPS: usize = 256;
const MOST_VALUES: usize = 1 << 21;
/// A tile may miss by this share of the aim. One with less than that share of the domain may miss by as much more as adds no more.
const OF_THE_AIM: f64 = 0.1;
const SMALL: f64 = 3e-3;
/// But even a tiny one may miss by no more than this share of an unknown, or an output would see a crossing where there is none.
const MOST_MISS: f64 = 5e-3;
const WORK_A_SAMPLE: f64 = 80.0;
const WORK_A_TILE: f64 = 2e5;

pub struct History<'a> {
    setting: Setting<'a>,
    places: Vec<f64>,
    /// The steps since the last slab's end, with those that they are interpolated from.
    course: Course,
    from: f64,
    slabs: Vec<(Layout, Weights)>,
    bytes: f64,
    spans: Vec<Interval>,
    line: Line,
    /// The ξ at which any tile is checked, beside its nodes and its steps.
    checks: Vec<f64>,
}

impl<'a> History<'a> {
    pub fn new(setting: Setting<'a>, places: Vec<f64>, start: Columns) -> Self {
        let from = setting.form.in_time.timetable.span.low;
        Self {
            setting,
            places,
            spans: start.iter().map(|values| Interval::of(values.iter().copied())).collect(),
            course: Course(vec![Moment { time: from, order: 0, amounts: start }]),
            from,
            slabs: Vec::new(),
            bytes: 0.0,
            line: Line::new(DEGREE),
            checks: gauss(DEGREE + 2).into_iter().map(|(place, _)| place).collect(),
        }
    }

    /// `order` is as in a `Moment`.
    pub fn push(&mut self, time: f64, order: usize, values: Columns) -> Result<(), Ending> {
        let Setting { statement, form, task, .. } = self.setting;
        let spans = Vec::from_iter(
            values
                .iter()
                .zip(&self.spans)
                .map(|(it, span)| span.hull(Interval::of(it.iter().copied()))),
        );
        spans.iter().all(|span| span.width().is_finite()).then_some(()).ok_or(Ending::Stalled)?;
        self.spans = spans;
        self.course.0.push(Moment { time, order, amounts: values });
        let timetable = &form.in_time.timetable;
        let is_full = self.course.0.len()
            >= STEPS.min(MOST_VALUES / (self.places.len() * form.unknowns)).max(4 * DEGREE);
        if is_full || timetable.stops.binary_search_by(|stop| stop.total_cmp(&time)).is_ok() {
            self.end_a_slab(time);
            let time = Some((time, (time - timetable.span.low) / timetable.span.width()));
            task.watcher.progress(Progress {
                tiles: self.places.len() - 1,
                tolerance: task.tolerance,
                time,
            });
        }
        (self.bytes < statement.budget.bytes).then_some(()).ok_or(Ending::OutOfMemory)
    }

    /// If the steps have ended too soon, their last values are held from there.
    pub fn finish(mut self, nodes: Vec<f64>, ending: Result<(), Ending>) -> Gridded {
        let Setting { statement, form, aim, .. } = self.setting;
        let reached = self.course.0[self.course.0.len() - 1].time;
        [reached, form.in_time.timetable.span.high]
            .into_iter()
            .for_each(|time| self.end_a_slab(time));
        let slabs = self.slabs.iter().map(|(layout, weights)| (layout, weights.concat())).collect();
        let tiled = assemble(statement, slabs, &vec![DEGREE; statement.orders.len()]);
        let ended = ending.err().map(|ending| (reached, ending));
        Gridded {
            tiled: Tiled { elements: Elements::Volumes, ..tiled },
            nodes: vec![nodes],
            aim,
            least_error: 0.0,
            spans: self.spans,
            ended,
        }
    }

    /// The problem's axis of time.
    fn time(&self) -> usize {
        self.setting.statement.domain.time().unwrap_or_default()
    }

    fn end_a_slab(&mut self, until: f64) {
        if until <= self.from {
            return;
        }
        let (statement, time) = (self.setting.statement, self.time());
        let (mut bounds, mut planes) = (statement.bounds(), statement.planes.clone());
        (bounds[time], planes[time]) = (Interval { low: self.from, high: until }, Vec::new());
        let (mut mesh, mut weights) = (Mesh::along(&planes, &bounds), Vec::new());
        mesh.refine(&bounds, &mut |tile| {
            let (mesh, of_tiles) = self.fitted(tile);
            weights.extend(of_tiles);
            mesh
        });
        self.bytes += budget::bytes_kept(weights.iter().map(Vec::len));
        let whole = |tile: &[Interval]| (vec![Patch { bounds: tile.to_vec(), material: 0 }], false);
        self.slabs.push((Layout::by(whole, mesh, bounds), weights));
        self.course.0.drain(..self.course.0.len().saturating_sub(HIGHEST_ORDER));
        self.from = until;
    }

    /// Tiles for a box, each with its weights.
    fn fitted(&self, bounds: &[Interval]) -> (Mesh, Weights) {
        let (patch, axes) = (&Patch { bounds: bounds.to_vec(), material: 0 }, 0..bounds.len());
        // The nodes or the steps within it.
        let inner = Vec::from_iter(axes.clone().map(|axis| {
            let Interval { low, high } = bounds[axis];
            match axis == self.time() {
                true => {
                    Vec::from_iter(self.course.within([low, high]).iter().map(|moment| moment.time))
                }
                false => {
                    let later = &self.places[self.places.partition_point(|&place| place <= low)..];
                    later[..later.partition_point(|&place| place < high)].to_vec()
                }
            }
        }));
        let grids = self.sampled(patch, &vec![&self.line.nodes[..]; bounds.len()]);
        let weights = Vec::from_iter(
            grids.iter().map(|it| transform(it, vec![self.line.cardinals(); bounds.len()])),
        );
        let tolerances = self.tolerances(patch);
        let worst = |of: &dyn Fn(usize) -> f64| {
            (0..weights.len()).map(|it| of(it) / tolerances[it]).fold(0.0, f64::max)
        };
        let is_missed = |axis: usize| {
            // A value that is held at an end is built into the whole of the tile there, so that tile must reach it.
            let ends = [self.places[0], self.places[self.places.len() - 1]].into_iter();
            let ends = ends.filter(|&at| axis != self.time() && bounds[axis].contains(at));
            let all = Vec::from_iter(
                (inner[axis].iter().copied().chain(ends))
                    .map(|at| patch.place_of(axis, at))
                    .chain(self.checks.iter().copied()),
            );
            let places = Vec::from_iter(
                axes.clone().map(|other| if other == axis { &all[..] } else { &self.checks }),
            );
            let tables = Vec::from_iter(places.iter().map(|places| self.line.family.at(places, 0)));
            let truth = self.sampled(patch, &places);
            worst(&|unknown| {
                let misses = transform(&weights[unknown], &tables).into_iter().zip(&truth[unknown]);
                root_mean_square(misses.map(|(value, truth)| value - truth))
            }) > 1.0
        };
        // The weights of the two highest degrees along an axis.
        let tail = |&axis: &usize| {
            let stride = if axis + 1 < bounds.len() { DEGREE + 1 } else { 1 };
            let is_high = |(index, _): &(usize, &f64)| index / stride % (DEGREE + 1) + 1 >= DEGREE;
            worst(&|unknown| {
                weights[unknown].iter().enumerate().filter(is_high).map(|it| it.1.abs()).sum()
            })
        };
        let cuttable =
            axes.clone().filter(|&axis| inner[axis].len() > usize::from(axis != self.time()));
        let along = cuttable.max_by(|a, b| tail(a).total_cmp(&tail(b)));
        let is_to_blame =
            |axis: &usize| axes.clone().all(|other| 30.0 * tail(axis) >= tail(&other));
        self.setting.task.work.add(WORK_A_TILE);
        let Some(axis) = along.filter(is_to_blame).filter(|_| axes.clone().any(is_missed)) else {
            let finite = |weight: f64| if weight.is_finite() { weight } else { 0.0 };
            let stored = weights.into_iter().take(self.setting.statement.unknowns);
            return (Mesh::Tile, vec![stored.flatten().map(finite).collect()]);
        };
        let at = inner[axis][inner[axis].len() / 2];
        let [low, high] = halves_of(bounds, axis, at);
        let (low, high) = rayon::join(|| self.fitted(&low), || self.fitted(&high));
        (
            Mesh::Cut { axis, at, is_fixed: false, halves: Box::new([low.0, high.0]) },
            [low.1, high.1].concat(),
        )
    }

    /// By unknown.
    fn tolerances(&self, patch: &Patch) -> Vec<f64> {
        let share = share(&patch.bounds, &self.setting.statement.bounds());
        let of_unknown = |(unknown, span): (usize, &Interval)| {
            let size = self.setting.size(unknown, &[span.low, span.high]);
            (OF_THE_AIM * self.setting.aim * size * (SMALL / share).max(1.0).sqrt())
                .min(MOST_MISS * size)
                .max(ROUNDING * span.magnitude())
        };
        self.spans.iter().enumerate().map(of_unknown).collect()
    }

    /// Each unknown on a grid of ξ in a patch, the last axis fastest.
    fn sampled(&self, patch: &Patch, places: &[&[f64]]) -> Columns {
        let time = self.time();
        let between = |&place: &f64| {
            let at = patch.value_at(1 - time, place);
            let node =
                self.places.partition_point(|&node| node <= at).clamp(1, self.places.len() - 1) - 1;
            (node, (at - self.places[node]) / (self.places[node + 1] - self.places[node]))
        };
        let in_space = places
            .get(1 - time)
            .map_or(vec![(0, 0.0)], |places| places.iter().map(between).collect());
        let strides = if time == 0 { [in_space.len(), 1] } else { [1, places[time].len()] };
        let mut grids = vec![vec![0.0; in_space.len() * places[time].len()]; self.spans.len()];
        for (step, &place) in places[time].iter().enumerate() {
            let (base, others) = self.course.shares_at(patch.value_at(time, place));
            for (unknown, grid) in grids.iter_mut().enumerate() {
                for (index, &(node, share)) in in_space.iter().enumerate() {
                    let value = |moment: &Moment| {
                        let ends = &moment.amounts[unknown][node..node + 2];
                        ends[0] + share * (ends[1] - ends[0])
                    };
                    let changes =
                        others.iter().map(|(moment, share)| share * (value(moment) - value(base)));
                    grid[step * strides[0] + index * strides[1]] =
                        value(base) + changes.sum::<f64>();
                }
            }
        }
        self.setting.task.work.add(WORK_A_SAMPLE * (grids.len() * grids[0].len()) as f64);
        grids
    }
}
